"""The outer cover keeps every point of the invariant set, and little else."""

from fractions import Fraction
from itertools import islice, product

import numpy as np
import pytest
from attractor_cases import HENON, X, covered, escaping_orbits, exact, observed, unlimited

import rctheory as rc
from rctheory.proof.attractor import transitions
from rctheory.proof.attractor.invariant import InvariantTree
from rctheory.proof.attractor.window import basis_of, extent

CORNERS = np.array(list(product((-1, 0, 1), repeat=2)))


def cover_of(system, stride, future, observation=X):
    tree = InvariantTree(observed(system, observation), stride, future)
    tree.refine_evenly(unlimited())
    return tree.boxes[tree.leaves()]


# In the first case the remainder carries the bound, and in the last the rounding does.
@pytest.mark.parametrize("half", [0.25, 2.0**-10, 2.0**-70])
def test_slabs_hold_the_exact_image(half):
    centres, basis = np.vstack([[0, 0], np.random.default_rng(0).uniform(-0.5, 0.5, (12, 2))]), basis_of(2, 2)
    orbit = observed(HENON, X).orbit(basis, centres, np.full_like(centres, half), unlimited())
    image = next(islice(orbit, 3, None))
    slabs, (lower, upper) = transitions.slabs(basis, image, np.array([3.0, 1.0])), extent(basis, image)
    for cell, centre in enumerate(centres):
        x, y = (exact(centre) + exact(CORNERS * half)).T
        for _ in range(3):
            x, y = 1 - Fraction(1.4) * x**2 + y, Fraction(0.3) * x
        heights = np.stack([x, y], axis=1) @ exact(slabs[cell, :, :2]).T
        assert ((slabs[cell, :, 2] <= heights) & (heights <= slabs[cell, :, 3])).all()
        assert ((lower[:, cell] <= heights[:, :2]) & (heights[:, :2] <= upper[:, cell])).all()


def test_a_cell_that_touches_a_slab_only_in_exact_arithmetic_keeps_its_edge():
    normal, centre = np.array([0.1, 0.1]), np.array([[2.0**40 + 3, -(2.0**40)]])
    height = float(exact(normal) @ exact(centre[0]))

    def edges(lower, upper):
        images, one = np.tile([*normal, lower, upper], (1, 4, 1)), np.zeros((1, 2), np.int32)
        cell = np.zeros(1, np.int64), np.ones(1, np.int64)
        return transitions.refined(one, *cell, images, centre, np.full((1, 2), 2.0**-60), one.copy())

    assert (edges(height - 1e-12, height + 1e-12), edges(np.nan, np.nan), edges(1, 2), edges(-2, -1)) == (
        1,
        1,
        0,
        0,
    )


@pytest.mark.parametrize(("stride", "future"), [(1, 0), (2, 0), (3, 1), (1, 4)])
def test_the_cover_holds_the_attractor_the_saddles_and_orbits_that_will_leave(stride, future):
    boxes, leaving = cover_of(HENON, stride, future), escaping_orbits(5)
    assert leaving[:, -1, 0].min() < -1.49
    periodic = [orbit.point for orbit in rc.systems.get("henon", max_period=4).orbits]
    points = np.vstack([HENON.settled_trajectory(1000, rng=0), periodic, leaving[::3, -1 - future]])
    assert covered(boxes, points).all()
    assert (2 * boxes.halves).prod(axis=1).sum() < 0.2 * HENON.manifold.volume


def test_points_without_the_future_asked_for_are_dropped():
    edge = min(escaping_orbits(1)[:, 0], key=lambda point: point[0])
    assert [covered(cover_of(HENON, 1, future), [edge])[0] for future in (0, 1)] == [True, False]


@pytest.mark.parametrize("corner", [(0.0, 0.0), (0.1, 0.7), (-0.3, 1.0)])
def test_a_repeller_in_a_corner_of_the_box_is_kept(corner):
    a, b = corner
    system = rc.systems.from_map(lambda x, y: (a + 3 * (x - a), b - 2 * (y - b)), [(a, a + 1), (b - 1, b)])
    boxes = cover_of(system, 1, 3)
    assert covered(boxes, [corner]).all()
    assert not covered(boxes, [(a + 0.5, b - 0.5)]).any()


def test_a_flow_keeps_its_equilibria_and_its_attractor():
    lorenz = rc.systems.get("lorenz", step=0.05)
    boxes = cover_of(lorenz, 2, 2, rc.FormulaObservation(lambda x, y, z: x))
    wings = [(sign * 72**0.5, sign * 72**0.5, 27) for sign in (1, -1)]
    assert covered(boxes, [(0, 0, 0), *wings, *lorenz.settled_trajectory(500, rng=0)]).all()
    assert (2 * boxes.halves).prod(axis=1).sum() < 0.15 * lorenz.manifold.volume
