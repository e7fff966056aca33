"""The orbits that random systems list, against Newton's method from random points."""

import numpy as np
import pytest

import rctheory as rc


def iterated(system, points, times):
    slopes = np.eye(system.dimension)
    for _ in range(times):
        points, slope = system.psi.jet(points, 1)
        slopes = slope @ slopes
    return points, slopes


@pytest.mark.parametrize("dimension", [1, 2, 3])
@pytest.mark.parametrize("seed", range(6))
def test_a_search_finds_only_listed_orbits(dimension, seed):
    system = rc.systems.random(dimension, rng=seed)
    wrap, listed = system.manifold.wrap, [np.empty((0, dimension))]
    for orbit in system.orbits:
        visits = [iterated(system, orbit.point[None], k) for k in range(1, orbit.period + 1)]
        returns = [np.abs(wrap(point - orbit.point)).max() < 1e-8 for point, _ in visits]
        assert returns.index(True) == orbit.period - 1
        np.testing.assert_allclose(np.poly(visits[-1][1][0]), np.poly(orbit.multipliers), atol=1e-7)
        listed += [point for point, _ in visits]
    points = system.manifold.sample(300, rng=seed)
    for _ in range(14):
        images, slopes = iterated(system, points, 2 * system.period_lcm)
        misses = wrap(images - points)
        steps = np.linalg.pinv(slopes - np.eye(dimension)) @ misses[:, :, None]
        points = wrap(points - steps[:, :, 0].clip(-0.3, 0.3))
    found = points[np.abs(misses).max(axis=1) < 1e-11]
    assert bool(len(found)) == bool(system.orbits)
    gaps = np.abs(wrap(found[:, None] - np.vstack(listed))).max(axis=2)
    assert (gaps.min(axis=1, initial=np.inf) < 1e-6).all()
