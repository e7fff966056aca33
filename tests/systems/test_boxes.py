import numpy as np
import pytest
from series_oracle import mp

import rctheory as rc
from rctheory.numerics.ball import Ball
from rctheory.systems import Box, from_flow, from_map, get

SQUARE = [(-1, 1), (-1, 1)]


def test_a_cover_reaches_every_corner_and_no_further():
    box = Box([(0.1, 0.7), (-3, 1e3)])
    cells = box.cover(49)
    for point in [*box.sample(50, rng=0), box.lower, box.upper]:
        assert ((cells.lower <= point) & (point <= cells.upper)).all(axis=1).any()
    assert np.prod(2 * cells.rad, axis=1).sum() == pytest.approx(box.volume)
    assert box.contains(box.grid(49)).all()


def test_users_equations_give_the_systems_of_the_catalogue():
    def field(x, y, z):
        return np.array([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z])

    lorenz = get("lorenz", step=0.05, substeps=2)
    own = from_flow(field, step=0.05, substeps=2, region=lorenz.manifold.region)
    path = own.trajectory([1, 2, 20], 100)
    np.testing.assert_allclose(path, lorenz.trajectory([1, 2, 20], 100), atol=1e-9)
    np.testing.assert_allclose(
        path, rc.systems.lorenz(100, step=0.05, substeps=2, start=(1, 2, 20)), atol=1e-9
    )
    assert (own.name, own.time_step, own.psi, own.growth) == ("field", 0.05, None, None)


def test_a_flow_is_its_runge_kutta_map_and_not_the_exact_flow():
    decay, h = from_flow(lambda x: -x, step=0.9, substeps=3, region=[(-1, 1)]), -mp.mpf(0.9) / 3
    factor = (1 + h + h**2 / 2 + h**3 / 6 + h**4 / 24) ** 3
    for ball in decay.phi.jet(Ball([[1.0]]), 1):
        assert abs(factor - ball.mid.item()) <= ball.rad.item() < 1e-14
    (origin,) = decay.orbits
    assert abs(1 / factor - origin.multipliers[0]) <= origin.multiplier_error < 1e-13


@pytest.mark.parametrize("count", [64, 129, 300])
def test_jacobians_of_a_flow_do_not_depend_on_how_many_are_asked_for(count):
    system = get("rossler")
    points = system.manifold.sample(count, rng=0)
    for many, few in zip(system.phi.jet(points, 1), system.phi.jet(points[-9:], 1), strict=True):
        np.testing.assert_allclose(many[-9:], few, rtol=1e-12, atol=1e-13)


def test_henon_has_the_published_numbers_of_orbits():
    """Galias's counts, and the fixed point off the attractor."""
    assert np.bincount([orbit.period for orbit in get("henon").orbits]).tolist() == [
        0,
        2,
        1,
        0,
        1,
        0,
        2,
        4,
        7,
        6,
        10,
    ]


def test_the_full_logistic_map_has_every_orbit_of_the_tent_map():
    orbits = from_map(lambda x: 4 * x * (1 - x), [(-0.1, 1.1)], max_period=7).orbits
    assert np.bincount([orbit.period for orbit in orbits]).tolist() == [0, 2, 1, 2, 3, 6, 9, 18]
    for orbit in orbits[1:]:
        assert abs(abs(orbit.multipliers[0]) - 2.0**-orbit.period) <= orbit.multiplier_error < 1e-9


def test_the_multipliers_of_a_long_orbit_are_enclosed():
    orbit = get("henon").orbits[-1]

    def follow(x, y):
        product = mp.eye(2)
        for _ in range(orbit.period):
            x, y, product = 1 - 1.4 * x**2 + y, 0.3 * x, mp.matrix([[-2 * 1.4 * x, 1], [0.3, 0]]) * product
        return x, y, product

    point = mp.findroot(lambda x, y: [follow(x, y)[0] - x, follow(x, y)[1] - y], orbit.point.tolist())
    for value in mp.eig(follow(*point)[2], right=False):
        assert min(abs(1 / value - found) for found in orbit.multipliers) <= orbit.multiplier_error
    assert orbit.multiplier_error < 1e-6 * np.abs(orbit.multipliers).max()


def test_all_27_equilibria_of_thomas_are_found():
    def field(x, y, z):
        return np.sin(y) - 0.18 * x, np.sin(z) - 0.18 * y, np.sin(x) - 0.18 * z

    # An equilibrium is fixed by its x, which three steps of this map bring back.
    x = around = np.linspace(-6, 6, 10_000)
    for _ in range(3):
        around = np.sin(around) / 0.18
    crossings = np.count_nonzero(np.diff(np.sign(around - x)))
    assert len(from_flow(field, step=0.2, region=[(-6, 6)] * 3).orbits) == crossings == 27


def test_the_equilibria_of_lorenz():
    orbits, wing = get("lorenz").orbits, np.sqrt(8 / 3 * 27)
    expected = [[-wing, -wing, 27], [0, 0, 0], [wing, wing, 27]]
    np.testing.assert_allclose([orbit.point for orbit in orbits], expected, atol=1e-12)
    rates = [-8 / 3, (-11 + np.sqrt(1201)) / 2, (-11 - np.sqrt(1201)) / 2]
    np.testing.assert_allclose(np.sort(orbits[1].multipliers.real), np.sort(np.exp(-0.01 * np.array(rates))))


@pytest.mark.parametrize(
    "field", [lambda x: x * x + 1e-30, lambda x: 1 + 0 * x, lambda x: 0 * x, lambda x: x - 2]
)
def test_what_is_not_proved_to_be_an_equilibrium_in_the_box_is_not_listed(field):
    assert from_flow(field, step=0.1, region=[(-1, 1)]).orbits == ()


def test_a_collapsed_direction_has_an_infinite_multiplier():
    (orbit,) = from_map(lambda x, y: (x / 2, x), SQUARE, max_period=2).orbits
    assert (sorted(np.abs(orbit.multipliers)), orbit.multiplier_error) == ([2, np.inf], np.inf)


def test_leaving_the_box_is_an_error_that_says_where():
    doubling = from_map(lambda x: 2 * x, [(-1, 1)])
    assert doubling.trajectory([0.125], 4)[-1] == 1
    with pytest.raises(ValueError, match=r"leaves the box \[-1, 1\] at step 4, at \(2\)"):
        doubling.trajectory([0.125], 2000)
    with pytest.raises(ValueError, match="at step 0"):
        doubling.trajectory([3], 1)
    for system in (doubling, get("lorenz", rho=60), get("lorenz", region=[(-25, 25), (-32, 32), (-1, 40)])):
        with pytest.raises(ValueError, match=r"every orbit .* leaves the box"):
            system.settled_trajectory(10_000, rng=0)


@pytest.mark.parametrize("name", ["henon", "ikeda"])
def test_a_settled_trajectory_is_on_the_attractor_though_many_starts_escape(name):
    assert all(get(name).settled_trajectory(200, rng=seed)[:, 0].std() > 0.3 for seed in range(20))


def test_a_refusal_names_the_check_that_applies():
    with pytest.raises(ValueError, match="use check_synchronization"):
        get("henon").inverse([0, 0])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: from_map(lambda x, y: (y, x), [(-1, 1)]), "region has 1 coordinates"),
        (lambda: from_map(lambda x, y: x, SQUARE), "takes 2 and returns 1"),
        (lambda: from_map(lambda x: x, [(1, -1)]), "lower end below"),
        (lambda: from_map(lambda x: x, [0, 1, 2]), "one .lower, upper. pair"),
        (lambda: from_map(lambda x: x, [(0, np.inf)]), "must be finite"),
        (lambda: from_map(lambda x: 2 * x % (2 * np.pi), [(0, 7)]), "but not Mod"),
        (lambda: from_flow(lambda x: x, step=0.1, substeps=0, region=[(0, 1)]), "substeps must be at least"),
        (lambda: get("henon").trajectory([[0, 0], [0, 0]], 3), "one point"),
        (lambda: rc.systems.from_dict({"name": "s", "field": ["x"], "region": [[0, 1]]}), "malformed"),
        (lambda: rc.systems.from_dict({"name": "s", "forward": ["y"], "max_period": 1}), "coordinates x"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(ValueError, match=message):
        make()
