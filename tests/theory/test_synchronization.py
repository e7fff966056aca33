from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse
from series_oracle import distance, inverse_map, jet_along, mp, series

import rctheory as rc
from rctheory.theory.delays import filtered_delays
from rctheory.theory.truncation import rounding_error

COSINE = rc.TrigObservation([[1]], [1.0], [0.3])
EXTENDED = np.finfo(np.longdouble).eps < 1e-18


def synchronization(name, reservoir=None, tol=1e-12, seed=0):
    system = rc.systems.get(name)
    reservoir = reservoir or rc.LinearReservoir.random(
        3, spectral_radius=0.4 / system.growth.rate**2, rng=seed
    )
    return rc.Synchronization(system, rc.systems.random_observation(system, rng=seed), reservoir, tol)


def rotation_series(reservoir, angle, order=0):
    """The closed form for COSINE."""
    resolvent = mp.eye(reservoir.size) - mp.expj(-1) * mp.matrix(reservoir.A.tolist())
    solution = resolvent**-1 * mp.matrix(reservoir.C.tolist())
    return (solution * 1j**order * mp.expj(mp.mpf(angle) + 0.3)).apply(mp.re)


@pytest.mark.parametrize("name", rc.systems.NAMES)
def test_f_and_its_derivatives_are_within_their_bounds(name):
    f = synchronization(name, tol=1e-9)
    point, direction = f.system.manifold.sample(1, rng=1), np.array([0.6, -0.8, 0.0])[: f.system.dimension]
    direction /= np.linalg.norm(direction)
    along = f.system.manifold.frame(point)[0] @ direction
    exact = jet_along(inverse_map(name), f.observation, f.reservoir, point[0], along, 40)
    computed = f(point)[0], f.jacobian(point)[0] @ direction, f.hessian(point)[0] @ direction @ direction
    for order in range(3):
        assert distance(exact[order], computed[order]) <= f.derivative_error_bound(order)
    assert f.tol / 100 < f.error_bound < f.tol


@pytest.mark.parametrize("name", ["rotation", "north-south", "mixed-periods", "loxodromic", "cat"])
@pytest.mark.parametrize("tol", [1e-4, 1e-13, 1e-20])
def test_the_bound_covers_rounding_and_stays_near_the_tolerance(name, tol):
    f = synchronization(name, tol=tol)
    point = f.system.manifold.sample(1, rng=2)
    error = distance(series(inverse_map(name), f.observation, f.reservoir, point[0], 60), f(point)[0])
    assert error <= f.error_bound <= 100 * max(tol, 1e-14 if EXTENDED else 1e-13)


@pytest.mark.parametrize("name", ["north-south", "cat"])
def test_the_bound_covers_errors_that_the_inverse_map_amplifies(name):
    f = synchronization(name, rc.LinearReservoir([[0.9]], [1.0]))
    # Beside the point that repels under ψ, where a rounding error grows for longest.
    point = np.full((1, f.system.dimension), 2 * np.pi)
    with mp.workdps(200):
        error = distance(series(inverse_map(name), f.observation, f.reservoir, point[0], 350), f(point)[0])
    assert error <= f.error_bound < f.truncation().tails[0] / 10


@pytest.mark.parametrize("order", [0, 1, 2])
def test_the_rounding_bound_covers_the_gap_between_two_precisions(order):
    from rctheory.theory.delays import filtered_delays

    for name in ("rotation", "skew", "north-south", "loxodromic", "cat"):
        system = rc.systems.get(name)
        f = synchronization(name, rc.LinearReservoir([[0.8 / system.growth.rate**order]], [1.0]), tol=1e-6)
        cut, points = f.truncation(order), system.manifold.sample(50, rng=0)
        single, double = (
            filtered_delays(
                system,
                f.observation,
                points.astype(np.float32).astype(kind),
                {order: cut.coefficients.mid},
                cut.rate,
            )[order]
            for kind in (np.float32, np.float64)
        )
        assert 0 < np.abs(single - double).max() <= rounding_error(system, f.observation, cut, np.float32)


@pytest.mark.parametrize(
    "reservoir",
    [
        rc.LinearReservoir.random(3, spectral_radius=0.999, rng=0),
        rc.LinearReservoir(0.9 * np.eye(6) + np.eye(6, k=-1), np.eye(6)[0]),
        rc.LinearReservoir([[0.5, 1e8], [0, 0.5]], [0, 1e-8]),
        rc.LinearReservoir([[0.0]], [1.0]),
        rc.LinearReservoir([[0.5]], [5e-324]),
    ],
    ids=["radius 0.999", "Jordan block", "huge norm", "zero", "subnormal"],
)
def test_non_normal_and_slowly_contracting_reservoirs(reservoir):
    f = rc.Synchronization(rc.systems.get("rotation"), COSINE, reservoir, tol=1e-8)
    assert distance(rotation_series(reservoir, 2.0), f([2.0])[0]) <= f.error_bound < 1e-6


def test_huge_entries():
    reservoir = rc.LinearReservoir([[0.5]], [1e300])
    f = rc.Synchronization(rc.systems.get("rotation"), COSINE, reservoir)
    assert distance(rotation_series(reservoir, 2.0), f([2.0])[0]) <= f.error_bound < 1e286


@pytest.mark.parametrize("order", [0, 1, 2])
def test_the_tail_bound_is_attained_where_every_term_is_largest(order):
    """At the fixed point 0 of north-south, term j of the k-th derivative is ω⁽ᵏ⁾(0)·(a/μᵏ)ʲ."""
    omega = rc.TrigObservation([[1]], [3.0], [np.pi / 2 * (order == 1)])
    f = rc.Synchronization(rc.systems.get("north-south"), omega, rc.LinearReservoir([[0.3]], [2.0]))
    cut, ratio = f.truncation(order), 0.3 * 1.25**order
    true_tails = 6 * ratio ** np.arange(cut.terms + 1) / (1 - ratio)
    assert abs(f.derivative([0.0], order).item()) == pytest.approx(true_tails[0], abs=1e-11)
    assert abs(f.derivative([0.0], order, terms=1).item()) == pytest.approx(6)
    assert (true_tails <= cut.tails).all()
    assert cut.tails[0] < true_tails[0] * (1.001, 1.1, 3)[order]
    assert cut.tail <= f.tol / 2 < cut.tails[-2]


def test_the_second_derivative_on_a_fixed_point_includes_the_bending_of_the_map():
    """Where ω″ is negligible beside ω′·ψ″, the bound must come from the bending alone."""
    system = rc.systems.from_formula(lambda x: x + 0.02 * np.sin(20 * x + 1), max_period=0)
    f = rc.Synchronization(system, COSINE, rc.LinearReservoir([[0.1]], [1.0]), 1e-6)
    points, cut = system.manifold.grid(2000), f.truncation(2)
    assert (
        cut.tails[1] / 100
        < np.abs(f.hessian(points) - f.derivative(points, 2, terms=1)).max()
        <= cut.tails[1]
    )


def test_periodic_orbits_have_a_closed_form():
    f = synchronization("quarter-turn")
    orbit, (A, C) = f.system.orbits[2], (f.reservoir.A, f.reservoir.C)
    now, before = f.observation([orbit.point, *f.system.inverse(orbit.point)])
    np.testing.assert_allclose(
        f(orbit.point)[0], np.linalg.solve(np.eye(3) - A @ A, C * now + A @ C * before), atol=1e-11
    )


def test_every_synchronization_is_a_linear_image_of_a_delay_map():
    from scipy.signal import lfilter

    f = synchronization("translation-2")
    path, (A, C) = f.system.trajectory([0.1, 0.2], 80), (f.reservoir.A, f.reservoir.C)
    a = np.poly(A).real
    filtered = lfilter([1], a, f.observation(path))
    columns = [sum(a[i] * np.linalg.matrix_power(A, k - i) @ C for i in range(k + 1)) for k in range(3)]
    np.testing.assert_allclose(f(path[-1])[0], filtered[:-4:-1] @ columns, atol=1e-11)


@pytest.mark.parametrize(
    ("name", "radius", "order", "message"),
    [
        ("rotation", 1.0, 0, r"for f is not known to converge; use a spectral radius below 1 \(it is 1\)"),
        ("north-south", 0.8, 1, r"for Df is not known to converge; use a spectral radius below 0.8 \("),
        ("cat", 0.25, 2, r"for D²f is not known to converge; use a spectral radius below 0.1458 \("),
        (
            "rotation",
            1 - 1e-6,
            0,
            "does not settle within 1,048,576 terms; use a spectral radius further below 1 ",
        ),
    ],
)
def test_a_series_not_known_to_converge_is_refused(name, radius, order, message):
    with pytest.raises(ValueError, match=message):
        synchronization(name, rc.LinearReservoir([[radius]], [1])).derivative_error_bound(order)


def test_a_derivative_near_its_limit_does_not_overflow():
    f = synchronization("cat", rc.LinearReservoir([[0.375]], [1.0]), tol=1e-8)
    assert f.truncation(1).terms > 800
    gradient = f.observation.jet(np.zeros((1, 2)), 1)[1][0]
    exact = gradient @ np.linalg.inv(np.eye(2) - 0.375 * np.array([[1, -1], [-1, 2]]))
    np.testing.assert_allclose(f.jacobian([0, 0])[0, 0], exact, atol=1e-8)


def test_sparse_matrices_many_points_and_threads_change_nothing():
    dense = synchronization("quarter-turn")
    f = rc.Synchronization(
        dense.system,
        dense.observation,
        rc.LinearReservoir(sparse.csr_array(dense.reservoir.A), dense.reservoir.C),
    )
    points = f.system.manifold.sample(4100, rng=0)
    with ThreadPoolExecutor(4) as pool:
        pieces = list(pool.map(f.jacobian, np.split(points, 4)))
    np.testing.assert_allclose(np.concatenate(pieces), dense.jacobian(points), atol=1e-13)
    assert f(np.empty((0, 2))).shape == (0, 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"system": "rotation"}, "system must be a System"),
        ({"observation": np.cos}, "observation must be"),
        ({"reservoir": np.eye(2)}, "reservoir must be"),
        ({"tol": 0}, "tol must be positive"),
        ({"system": rc.systems.get("cat")}, "observation is defined on"),
    ],
)
def test_bad_arguments(change, message):
    arguments = {
        "system": rc.systems.get("rotation"),
        "observation": COSINE,
        "reservoir": rc.LinearReservoir.takens(2),
    }
    with pytest.raises(ValueError, match=message):
        rc.Synchronization(**arguments | change)


@pytest.mark.parametrize(
    ("order", "terms", "message"),
    [(3, None, "order"), (-1, None, "order"), (0, 1000, "terms"), (0, -1, "terms")],
)
def test_bad_orders_and_terms(order, terms, message):
    with pytest.raises(ValueError, match=message):
        synchronization("rotation").derivative([0.0], order, terms=terms)


@pytest.mark.skipif(not EXTENDED, reason="this platform's long double is float64")
def test_a_tolerance_below_float64_rounding_takes_extended_precision():
    plain, tight = (synchronization("quarter-turn", tol=tol) for tol in (1e-13, 1e-17))
    assert (
        tight.error_bound
        < rounding_error(plain.system, plain.observation, plain.truncation(), np.float64, np.float64) / 5
    )


@pytest.mark.parametrize("order", [0, 1, 2])
def test_the_tail_bound_is_attained_where_the_terms_add_up(order):
    system, omega = rc.systems.get("rotation", alpha=1e-3), rc.TrigObservation([[5]], [1.0], [0.0])
    f = rc.Synchronization(system, omega, rc.LinearReservoir([[0.5]], [1]))
    points = np.linspace(0, 2 * np.pi, 200)[:, None]
    largest = np.abs(f.derivative(points, order)).max()
    assert largest <= f.truncation(order).tails[0] <= 1.2 * largest
    assert not f.derivative(points, order, terms=0).any()


@pytest.mark.skipif(not EXTENDED, reason="this platform's long double is float64")
def test_terms_that_cancel_are_added_in_extended_precision():
    reservoir = rc.LinearReservoir([[-0.99]], [1])
    f = rc.Synchronization(rc.systems.get("rotation"), COSINE, reservoir, tol=1e-15)
    assert f._series(0)[0].sum_type is np.longdouble
    for angle in np.linspace(0, 6, 20):
        exact = rotation_series(reservoir, angle)[0]
        assert abs(f([[angle]]).item() - exact) <= f.error_bound


@pytest.mark.skipif(not EXTENDED, reason="this platform's long double is float64")
def test_orbits_keep_the_precision_of_their_points():
    system, terms = rc.systems.get("rotation"), np.array([[1.0], [-1.0]])
    points = np.array([[0.2]], np.longdouble) + np.longdouble(2) ** -58
    # cos(θ + 0.3) − cos(θ − 0.7) is zero at θ = 0.2, so the last bits of θ decide its value.
    [[value]] = filtered_delays(system, COSINE, points, {0: terms}, 1.0, np.longdouble)[0]
    angle = mp.mpf(0.2) + mp.mpf(2) ** -58 + 0.3
    assert abs(value - (mp.cos(angle) - mp.cos(angle - 1))) < 5e-19
