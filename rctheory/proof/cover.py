"""A Taylor model on each cell of a tree, and the bounds that they give on pairs of cells."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rctheory.numerics.ball import Ball
from rctheory.numerics.powers import lengths
from rctheory.numerics.soundness import SLACK
from rctheory.proof import pairs
from rctheory.proof.budget import Budget
from rctheory.proof.enclosed import MOST_ROWS, EnclosedMap
from rctheory.proof.lanes import padded
from rctheory.proof.tape import compile_tapes
from rctheory.proof.tree import Indices, Tree, child_counts
from rctheory.validation import Array, whole_number

_PAIRS_AT_ONCE, _CELLS_AT_ONCE, _ROWS = 2**11, 2**12, 2**13


@dataclass(frozen=True)
class OpenPairs:
    """The pairs whose bound needs a leaf to be split, one row each."""

    rows: Array

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> OpenPairs:
        return OpenPairs(self.rows[index])

    def __add__(self, other: OpenPairs) -> OpenPairs:
        return OpenPairs(np.concatenate([self.rows, other.rows]))

    @property
    def cells(self) -> Indices:
        return self.rows[:, :2].astype(np.int64)

    @property
    def leaves(self) -> Indices:
        """Which of the two cells to split."""
        return self.rows[:, 2].astype(np.int64)

    @property
    def apart(self) -> NDArray[np.bool_]:
        return self.rows[:, 3] == pairs.APART

    @property
    def bounds(self) -> Array:
        """The bound that each pair has as it is, or 0."""
        return self.rows[:, 5]

    @property
    def distances(self) -> Array:
        return self.rows[:, 4]

    @property
    def effects(self) -> Array:
        return self.rows[:, 6:]


class Cover:
    """Models of an enclosed map on the cells of a tree, which are made when a bound first needs them.

    The models may end with ``measured`` further rows, those of a map H. Each bound is then on ‖ΔF‖/‖ΔH‖.
    """

    def __init__(
        self, source: EnclosedMap, budget: Budget, tree: Tree | None = None, measured: int = 0
    ) -> None:
        self.source, self.budget, self.tree = source, budget, tree or Tree(source.charts)
        m = whole_number("the number of rows of the whitening matrix", len(source.whitening), most=MOST_ROWS)
        m, self._measured = m + measured, measured
        self.models, self._shapes = np.empty((0, m, source.basis.rows)), np.empty((0, m, m))
        self._ranges, self._modelled = np.empty((0, m, 2)), 0
        self._local = threading.local()
        # With room for the copies made as the arrays grow.
        self._bytes_a_cell = 2.0 * 8 * (m * (source.basis.rows + m + 2) + 2 * source.basis.dimension + 4)
        # The first use compiles the kernels, which is not the proof's time.
        with budget.paused():
            compile_tapes()
            self._walk(np.zeros((0, 2), np.int64), 0.0, crossing=False)

    def __len__(self) -> int:
        return len(self.tree)

    def root_pairs(self, *, crossing: bool) -> Indices:
        every = np.ones((self.tree.roots, self.tree.roots))
        return np.argwhere(np.tril(every) if crossing else np.eye(self.tree.roots))

    def split(self, leaves: Indices, masks: Indices) -> None:
        self.tree.split(leaves, masks, self.budget, self._bytes_a_cell)

    def proves(self, target: float, *, crossing: bool) -> bool:
        """Whether every pair has a positive bound of at least ``target``, on the cells as they are."""
        pending = self.root_pairs(crossing=crossing)
        while len(found := self.bound(pending, target, crossing=crossing)[1]):
            # Other rounding can prefer the other cell of a near tie, so open the one that the search opened.
            others = found.cells.sum(axis=1) - found.leaves
            if not self.tree.masks[others].all():
                return False
            owners, children = self.tree.children_of(others)
            pending = np.stack([found.leaves[owners], children], axis=1)
        return True

    def bound(self, pending: Indices, target: float, *, crossing: bool) -> tuple[float, OpenPairs]:
        """The least bound, all at least ``target``, on the parts of ``pending`` that are not left open."""
        self._model_new_cells()
        return self._walk(pending, target, crossing=crossing)

    def _walk(self, pending: Indices, target: float, *, crossing: bool) -> tuple[float, OpenPairs]:
        basis, whitening, boxes = self.source.basis, self.source.whitening, self.tree.boxes
        with np.errstate(all="ignore"):
            gram = np.matmul(whitening, whitening.T, out=padded(len(whitening), len(whitening)))
        children, ranges = child_counts(self.tree.masks), self._ranges[: len(self)]
        if crossing:
            self._narrow(ranges)
        cells = pairs.Cells(
            *(boxes.poles, boxes.centres, boxes.halves, self.models, self._shapes, ranges),
            *(self.tree.first_child, children, self.tree.dropped, basis.weights, basis.even, whitening, gram),
        )
        found: list[int] = []

        def walk(start: Indices) -> tuple[float, list[Array]]:
            if not hasattr(self._local, "scratch"):
                self._local.scratch = pairs.scratch(cells, basis.dimension), pairs.scratch(cells, 1)
            near, far = self._local.scratch
            stack, least = start, np.inf
            left_open: list[Array] = []
            rows = np.empty((_ROWS, 6 + basis.dimension))
            while not left_open or len(stack):
                top = len(stack)
                self.budget.check_time()
                stack = np.concatenate([stack, np.empty((_ROWS, 2), np.int64)])
                top, count, bound = pairs.descend(cells, stack, top, float(target), crossing, near, far, rows)
                stack, least = stack[:top], min(least, bound)
                left_open.append(rows[:count].copy())
                found.append(count)
                self.budget.check_memory(self._bytes_a_cell * len(self) + 5 * rows[0].nbytes * sum(found))
            return least, left_open

        shares = max(-(-len(pending) // _PAIRS_AT_ONCE), min(len(pending) // 128, 16), 1)
        results = self.budget.map(walk, [pending[start::shares] for start in range(shares)])
        rows = np.concatenate([part for _, parts in results for part in parts])
        return min(least for least, _ in results), OpenPairs(rows)

    def _model_new_cells(self) -> None:
        start = self._modelled
        self.budget.check_memory(self._bytes_a_cell * len(self))
        if len(self) > len(self.models):
            # Pages that are never written take no memory.
            self.models, self._shapes, self._ranges = (
                _grown(old, start, 2 * len(self)) for old in (self.models, self._shapes, self._ranges)
            )
        for first in range(start, len(self), _CELLS_AT_ONCE):
            part = first + np.flatnonzero(~self.tree.dropped[first : first + _CELLS_AT_ONCE])
            models = self.models[part] = self.source.models(self.tree.boxes[part], self.budget)
            with np.errstate(all="ignore"):
                self._shapes[part], self._ranges[part] = self._shapes_of(models), self._ranges_of(models)
            self._modelled = min(first + _CELLS_AT_ONCE, len(self))

    def _narrow(self, ranges: Array) -> None:
        """Narrow the range of each cell to the hull of its children's, where its own model says less."""
        ranges[self.tree.dropped] = np.inf
        for parents, starts, children in reversed(self.tree.generations):
            ranges[parents] = np.maximum(ranges[parents], np.minimum.reduceat(ranges[children], starts))

    def _shapes_of(self, models: Array) -> Array:
        basis = self.source.basis
        curved = models[:, :, : basis.terms] * np.where(basis.degrees > 1, basis.degrees, 0)
        shapes = curved @ curved.swapaxes(1, 2)
        np.einsum("pii->pi", shapes)[:] += 4 * np.square(models[:, :, basis.terms + 1 :]).sum(axis=2)
        return shapes

    def _ranges_of(self, models: Array) -> Array:
        spread = abs(models[:, :, 1 : self.source.basis.terms + 1]).sum(axis=2) * SLACK
        units = np.append(lengths(self.source.whitening), np.ones(self._measured))
        values = Ball(models[:, :, 0], spread) / units
        return np.stack([values.lower, -values.upper], axis=2)


def _grown(array: Array, used: int, capacity: int) -> Array:
    larger = padded(capacity, *array.shape[1:])
    larger[:used] = array[:used]
    return larger
