"""The bounds on a pair of cells equal closed forms, which a map inside the models attains."""

from types import SimpleNamespace

import numpy as np
import pytest

from rctheory.proof.atlas import FLAT, Boxes
from rctheory.proof.budget import Budget
from rctheory.proof.cover import Cover
from rctheory.proof.monomials import Monomials


def bound(boxes, models, whitening):
    """Of the first box with the last. Models are (cells, m, rows), of order 2."""
    models, basis = np.array(models, float), Monomials(boxes.centres.shape[1], 2)
    source = SimpleNamespace(
        basis=basis, charts=boxes, whitening=np.array(whitening, float), models=lambda *_: models
    )
    found = Cover(source, Budget(None, None, 1)).bound(
        np.array([[0, len(boxes) - 1]]), np.inf, crossing=True
    )[1]
    return found.bounds.item()


def intervals(pole, centres, halves):
    return Boxes(np.full(len(centres), pole, float), np.array(centres)[:, None], np.array(halves)[:, None])


def just_below(value, exact):
    return exact * (1 - 1e-6) < value <= exact


@pytest.mark.parametrize(("pole", "distance"), [(FLAT, 0.875), (0, 2 * np.pi * 0.375)])
@pytest.mark.parametrize(("curve", "gap"), [(1, 6.5), (-1, 4.5)])
def test_cells_apart(pole, distance, curve, gap):
    """The upper cell is 10 + t ± t² and the lower t/4 ∓ t², and t² can only widen or only narrow the gap."""
    models = [[[10, 1, curve, 2, 9]], [[0, 0.25, -curve, 0.25, 9]]]
    assert just_below(
        bound(intervals(pole, [0.125, 0.875], [0.0625] * 2), models, [[3, 4]]), gap / 5 / distance
    )


@pytest.mark.parametrize(("pole", "metric"), [(FLAT, 1), (0, 2 * np.pi), (1, 2 / (1 + 0.125**2))])
@pytest.mark.parametrize("order", [1, -1])
def test_cells_that_touch(pole, metric, order):
    """The least slopes are (4 − 2 − 1)/0.125 and (9 − 2 − 1)/0.25."""
    models = [[[0, 4, 1, 9, 1]], [[0, 9, -1, 9, 1]]][::order]
    boxes = intervals(pole, [0.25, 0.625][::order], [0.125, 0.25][::order])
    assert just_below(bound(boxes, models, [[3, 4]]), 8 / 5 / metric)


def test_cells_touch_across_a_whole_turn_and_do_not_separate_a_fold():
    boxes, rising, falling = intervals(0, [0.125, 0.875], [0.125] * 2), [[0, 2, 0, 0, 1]], [[0, -2, 0, 0, 1]]
    assert just_below(bound(boxes, [rising, rising], [[1]]), 8 / (2 * np.pi))
    assert bound(boxes, [rising, falling], [[1]]) == 0


@pytest.mark.parametrize("coupling", [0.25, 1.01])
def test_each_coordinate_may_depend_on_the_other_axis(coupling):
    """[[1, c], [c, 1]] lies in the model, and the bound is its least singular value over √2."""
    box = Boxes(np.array([FLAT]), np.zeros((1, 2)), np.ones((1, 2)))
    models = [[[0, 1, 0, 0, 0, 0, 9, 0, coupling], [0, 0, 1, 0, 0, 0, 9, coupling, 0]]]
    assert bound(box, models, np.eye(2)) == pytest.approx(max(1 - coupling, 0) / np.sqrt(2))


@pytest.mark.parametrize("unknown", [np.nan, np.inf])
@pytest.mark.parametrize("centre", [0.375, 0.75], ids=["touching", "apart"])
def test_a_cell_without_a_model_has_no_bound(unknown, centre):
    known, boxes = [[10, 1, 0, 0, 0]], intervals(FLAT, [0.125, centre], [0.125] * 2)
    for models in ([known, [[0, 1, 0, unknown, unknown]]], [[[0, 1, 0, unknown, unknown]], known]):
        assert bound(boxes, models, [[1]]) == 0
