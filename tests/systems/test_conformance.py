"""What every system must satisfy, whether it is from the catalogue or from a user's formula."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from series_oracle import inverse_map, mp

import rctheory as rc
from rctheory import strategies
from rctheory.numerics.ball import Ball
from rctheory.systems.periodic import find_orbits

CUSTOM = {
    "arnold": lambda x: x + np.pi + 0.5 * np.sin(x),
    "coupled": lambda x, y: (
        x + 0.2 * np.sin(x) + 0.1 * np.sin(y),
        y + 0.3 * np.sin(y + 0.3) + 0.05 * np.cos(x),
    ),
}


@cache
def build(name):
    return rc.systems.from_formula(CUSTOM[name], max_period=2) if name in CUSTOM else rc.systems.get(name)


@pytest.fixture(params=[*rc.systems.NAMES, "locked-7", *CUSTOM])
def system(request):
    return build(request.param)


def check_orbits(system):
    manifold = system.manifold
    for orbit in system.orbits:
        path = system.trajectory(orbit.point, orbit.period + 1)
        gaps = manifold.distance(path[1:], path[:1])
        assert gaps[-1] < 1e-12
        assert (gaps[:-1] > 0.1).all()
        product = np.eye(system.dimension)
        for step in system.inverse_jacobian([*path[1:-1], path[0]]):
            product = product @ step
        np.testing.assert_allclose(np.poly(product), np.poly(orbit.multipliers), atol=1e-11)
        assert orbit.distinct == (len(set(orbit.multipliers)) == system.dimension)
        others = np.array([other.point for other in system.orbits if other is not orbit] or [path[0] + 1])
        assert manifold.distance(path[:, None], others).min() > 0.1


def test_forward_undoes_inverse(system):
    points = system.manifold.sample(200, rng=0)
    assert system.manifold.distance(system.forward(system.inverse(points)), points).max() < 1e-13
    product = system.forward_jacobian(system.inverse(points)) @ system.inverse_jacobian(points)
    np.testing.assert_allclose(product, np.broadcast_to(np.eye(system.dimension), product.shape), atol=1e-12)


@pytest.mark.parametrize("direction", ["psi", "phi"])
def test_each_derivative_is_the_slope_of_the_one_before(system, direction):
    mapping, points, step = getattr(system, direction), system.manifold.sample(20, rng=1) * 0.999, 1e-6
    jet = mapping.jet(points, 3)
    for axis, shift in enumerate(step * np.eye(points.shape[1])):
        for k, (after, before) in enumerate(
            zip(mapping.jet(points + shift, 2), mapping.jet(points - shift, 2), strict=True)
        ):
            np.testing.assert_allclose((after - before) / (2 * step), jet[k + 1][..., axis], atol=1e-6)


def test_orbits_and_multipliers(system):
    check_orbits(system)


def test_bounds_hold_at_sampled_points(system):
    points, growth = system.manifold.sample(2000, rng=2), system.growth
    for size, derivative in zip(system.psi.bounds(np.float64).size, system.psi.jet(points, 3), strict=True):
        assert np.linalg.norm(derivative.reshape(len(points), -1), axis=1).max() <= size
    rate, product = growth.rate * 1.02, np.eye(system.dimension)
    assert np.linalg.norm(system.inverse_jacobian(points), 2, axis=(1, 2)).max() <= growth.lipschitz
    points = np.array([*points[:200], *(orbit.point for orbit in system.orbits)])
    for steps in range(1, 30):
        points, product = system.inverse(points), system.inverse_jacobian(points) @ product
        assert np.linalg.norm(product, 2, axis=(1, 2)).max() <= growth.overshoot(rate) * rate**steps


def test_the_growth_rate_is_that_of_the_fastest_orbit(system):
    fastest = max([1, *(np.abs(orbit.multipliers).max() ** (1 / orbit.period) for orbit in system.orbits)])
    assert fastest <= system.growth.rate <= fastest * (1.1 if system.name == "custom" else 1 + 1e-6)


def test_enclosures_hold_the_values_at_their_points(system):
    centres = system.manifold.sample(50, rng=3)
    inside = centres + np.random.default_rng(4).uniform(-0.01, 0.01, centres.shape)
    balls, values = system.psi.jet(Ball(centres, 0.01), 2), system.psi.jet(inside, 2)
    gaps = [value - ball.mid for ball, value in zip(balls, values, strict=True)]
    gaps[0] = rc.systems.Torus(1).wrap(gaps[0])
    assert all((np.abs(gap) <= ball.rad).all() for gap, ball in zip(gaps, balls, strict=True))
    assert balls[0].rad.max() < 0.2


def test_rebuilt_from_plain_data(system):
    copy, points = rc.systems.from_dict(system.to_dict()), system.manifold.sample(5, rng=5)
    np.testing.assert_array_equal(copy.inverse(points), system.inverse(points))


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


@given(strategies.systems(), strategies.seeds())
def test_any_parameters_agree_with_mpmath(system, seed):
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
