"""What every system must satisfy: from the catalogue, generated or a user's; a map or a flow; in any space."""

import json
import pickle
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from series_oracle import inverse_map, mp

import rctheory as rc
from rctheory.numerics.ball import Ball
from rctheory.numerics.running_error import apply_to_ball
from rctheory.systems.formula import Formula
from rctheory.systems.periodic import find_orbits

ON_A_TORUS = {
    "arnold": lambda x: x + np.pi + 0.5 * np.sin(x),
    "coupled": lambda x, y: (
        x + 0.2 * np.sin(x) + 0.1 * np.sin(y),
        y + 0.3 * np.sin(y + 0.3) + 0.05 * np.cos(x),
    ),
}
IN_A_BOX = {
    "logistic": lambda: rc.systems.from_map(lambda x: 3.9 * x * (1 - x), [(0, 1)], max_period=3),
    "every-function": lambda: rc.systems.from_flow(
        lambda x, y: (
            y + np.tan(x / 4) - np.arctan(x),
            np.tanh(y) - np.exp(x / 2) + 1 - y * np.log(np.sqrt(9 + x)),
        ),
        step=0.2,
        substeps=2,
        region=[(-2, 2), (-2, 2)],
    ),
}
GENERATED = {f"random-{q}-{seed}": (q, seed) for q, seed in [(1, 0), (1, 5), (2, 1), (2, 4), (3, 0)]}
INVERTIBLE = [*rc.systems.NAMES, "locked-7", *ON_A_TORUS, *GENERATED]


@cache
def build(name):
    if name in ON_A_TORUS:
        return rc.systems.from_formula(ON_A_TORUS[name], max_period=2)
    if name in GENERATED:
        return rc.systems.random(GENERATED[name][0], rng=GENERATED[name][1])
    return IN_A_BOX[name]() if name in IN_A_BOX else rc.systems.get(name)


@pytest.fixture(params=[*INVERTIBLE, *rc.systems.BOX_NAMES, *IN_A_BOX])
def system(request):
    return build(request.param)


@pytest.fixture(params=INVERTIBLE)
def invertible(request):
    return build(request.param)


def maps_of(system):
    return [mapping for mapping in (system.phi, system.psi) if mapping is not None]


def check_orbits(system):
    manifold, starts = system.manifold, np.array([orbit.point for orbit in system.orbits])
    for orbit in system.orbits:
        path = system.trajectory(orbit.point, orbit.period + 1)
        gaps = manifold.distance(path[1:], path[:1])
        assert gaps[-1] < 1e-11
        assert (gaps[:-1] > 1e-4).all()
        product = np.eye(system.dimension)
        for step in system.forward_jacobian(path[:-1]):
            product = step @ product
        np.testing.assert_allclose(np.poly(product), np.poly(1 / orbit.multipliers), rtol=1e-9, atol=1e-9)
        assert orbit.distinct == (len(set(orbit.multipliers)) == system.dimension)
        assert (manifold.distance(path[:, None], starts).min(axis=0) < 1e-6).sum() == 1


def test_a_trajectory_is_the_map_repeated(system):
    path = system.settled_trajectory(100, rng=0)
    assert system.manifold.distance(system.forward(path[:-1]), path[1:]).max() < 1e-12
    np.testing.assert_array_equal(system.settled_trajectory(100, rng=0), path)


def test_the_exponents_add_up_to_the_mean_change_of_volume(system):
    start = system.settled_trajectory(1, rng=1)
    spectrum = rc.lyapunov_spectrum(system, steps=320, start=start, rng=0)
    volumes = np.linalg.slogdet(system.forward_jacobian(system.trajectory(start, 330)[10:]))[1]
    assert spectrum.exponents.sum() * (system.time_step or 1) == pytest.approx(volumes.mean(), abs=1e-6)


def test_the_same_map_runs_in_another_arithmetic(system):
    mapping = system.psi if system.name == "generated" else system.phi
    points = system.manifold.sample(5, rng=6)
    balls = Ball.stack(mapping.run(list(Ball(points.T)), lambda ball: ball, apply_to_ball), axis=1)
    assert (np.abs(balls.mid - mapping.jet(points, 0)[0]) <= 2 * balls.rad + 1e-15).all()
    assert balls.rad.max() < 1e-11


def test_a_random_observation_suits_it(system):
    omega = rc.systems.random_observation(system, rng=0)
    assert omega.on(system.manifold) is omega
    assert np.ptp(omega(system.manifold.sample(20, rng=0))) > 0.01


def test_forward_undoes_inverse(invertible):
    system = invertible
    points = system.manifold.sample(200, rng=0)
    assert system.manifold.distance(system.forward(system.inverse(points)), points).max() < 1e-13
    product = system.forward_jacobian(system.inverse(points)) @ system.inverse_jacobian(points)
    np.testing.assert_allclose(product, np.broadcast_to(np.eye(system.dimension), product.shape), atol=1e-12)


def test_each_derivative_is_the_slope_of_the_one_before(system):
    points, step = system.manifold.sample(20, rng=1) * 0.999, 1e-6
    for mapping in maps_of(system):
        jet = mapping.jet(points, 3)
        for axis, shift in enumerate(step * np.eye(points.shape[1])):
            around = zip(mapping.jet(points + shift, 2), mapping.jet(points - shift, 2), strict=True)
            for k, (after, before) in enumerate(around):
                slope = (after - before) / (2 * step)
                np.testing.assert_allclose(slope, jet[k + 1][..., axis], rtol=1e-6, atol=1e-6)


def test_orbits_and_multipliers(system):
    check_orbits(system)


def test_bounds_hold_at_sampled_points(invertible):
    system = invertible
    points, growth = system.manifold.sample(2000, rng=2), system.growth
    for size, derivative in zip(system.psi.bounds(np.float64).size, system.psi.jet(points, 3), strict=True):
        assert np.linalg.norm(derivative.reshape(len(points), -1), axis=1).max() <= size
    rate, product = growth.rate * 1.02, np.eye(system.dimension)
    assert np.linalg.norm(system.inverse_jacobian(points), 2, axis=(1, 2)).max() <= growth.lipschitz
    points = np.array([*points[:200], *(orbit.point for orbit in system.orbits)])
    for steps in range(1, 30):
        points, product = system.inverse(points), system.inverse_jacobian(points) @ product
        assert np.linalg.norm(product, 2, axis=(1, 2)).max() <= growth.overshoot(rate) * rate**steps


def test_the_growth_rate_is_that_of_the_fastest_orbit(invertible):
    system = invertible
    fastest = max([1, *(np.abs(orbit.multipliers).max() ** (1 / orbit.period) for orbit in system.orbits)])
    assert (
        fastest
        <= system.growth.rate
        <= fastest * {"custom": 1.1, "generated": 1.15}.get(system.name, 1 + 1e-6)
    )


def test_enclosures_hold_the_values_at_their_points(system):
    centres, mapping = system.manifold.sample(50, rng=3), system.psi or system.phi
    inside = centres + np.random.default_rng(4).uniform(-1e-3, 1e-3, centres.shape)
    balls, values = mapping.jet(Ball(centres, 1e-3), 2), mapping.jet(inside, 2)
    gaps = [value - ball.mid for ball, value in zip(balls, values, strict=True)]
    if not isinstance(mapping, Formula) and system.psi:
        gaps[0] = system.manifold.wrap(gaps[0])
    assert all((np.abs(gap) <= ball.rad).all() for gap, ball in zip(gaps, balls, strict=True))
    assert balls[0].rad.max() < 0.03


def test_rebuilt_from_plain_data_or_pickled(system):
    points, stored = system.manifold.sample(5, rng=5), json.loads(json.dumps(system.to_dict()))
    for copy in (rc.systems.from_dict(stored), pickle.loads(pickle.dumps(system))):
        np.testing.assert_array_equal(copy.forward(points), system.forward(points))
        assert (copy.to_dict(), copy.manifold, repr(copy)) == (stored, system.manifold, repr(system))


@pytest.mark.parametrize(
    "name", ["north-south", "flip", "locked-3", "product", "quarter-turn", "mixed-periods"]
)
def test_an_interval_search_finds_exactly_the_listed_orbits(name):
    system = rc.systems.get(name)
    search = find_orbits(system.phi, 3)

    def summary(orbits):
        return sorted((orbit.period, *np.poly(orbit.multipliers).real.round(8)) for orbit in orbits)

    assert not search.unresolved
    assert summary(search.orbits) == summary(system.orbits)


@given(st.sampled_from(rc.systems.NAMES), st.integers(0, 2**32))
def test_any_parameters_agree_with_mpmath(name, seed):
    names = rc.systems.parameter_names(name)
    system = rc.systems.get(
        name, **dict(zip(names, np.random.default_rng(seed).uniform(0.6, 0.95, 2), strict=False))
    )
    point = system.manifold.sample(1, rng=seed)
    exact = inverse_map(system.name, **system.to_dict()["parameters"])(*map(mp.mpf, point[0]))
    for dtype in (np.float64, np.longdouble):
        computed = [
            mp.mpf(x.as_integer_ratio()[0]) / x.as_integer_ratio()[1]
            for x in system.psi.jet(point.astype(dtype), 0)[0][0]
        ]
        assert mp.norm(mp.matrix(computed) - mp.matrix(exact)) <= system.psi.bounds(dtype).rounding[0] < 1e-12
    check_orbits(system)


@pytest.mark.parametrize(
    ("name", "lcm", "least"), [("rotation", 1, 3), ("mixed-periods", 6, 7), ("quarter-turn", 2, 5)]
)
def test_periods_and_least_size(name, lcm, least):
    assert (build(name).period_lcm, build(name).least_size) == (lcm, least)


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("lorentz", {}, "must be one of rotation"),
        ("flip", {"nu": 0.5}, "no parameter nu"),
        ("flip", {"mu": 1}, "strictly between"),
        ("rotation", {"alpha": 0}, "not be zero"),
        ("locked-0", {}, "at least 1"),
        ("locked-900", {"mu": 0.1}, "past the range of float64"),
        ("henon", {"step": 0.1}, "no parameter step"),
        ("henon", {"max_period": 99}, "past the limit"),
        ("lorenz", {"step": 0}, "step must be positive"),
        ("lorenz", {"region": [(0, 1)]}, "must have 3 coordinates"),
    ],
)
def test_bad_names_and_parameters(name, parameters, message):
    with pytest.raises(ValueError, match=message):
        rc.systems.get(name, **parameters)


@pytest.mark.parametrize(
    ("name", "points", "message"),
    [
        ("cat", [[1, 2, 3]], "shape"),
        ("cat", [[1, np.nan]], "NaN"),
        ("loxodromic", [[1, 1, 1]], "unit vectors"),
    ],
)
def test_bad_points(name, points, message):
    with pytest.raises(ValueError, match=message):
        build(name).inverse(points)


def test_multipliers_are_distinct_even_where_their_floats_are_equal():
    close = rc.systems.get("product", mu=0.95, nu=np.nextafter(0.95, 1))
    assert all(orbit.distinct for orbit in close.orbits)
    assert all(orbit.distinct for orbit in rc.systems.get("loxodromic", mu=0.25, beta=5e-324).orbits)
    assert not any(orbit.distinct for orbit in rc.systems.get("loxodromic", beta=0).orbits)
