"""A tree of cells that covers the manifold, with a Taylor model on each."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rctheory.numerics.ball import Ball
from rctheory.numerics.powers import lengths
from rctheory.numerics.soundness import SLACK
from rctheory.proof import atlas, pairs
from rctheory.proof.budget import Budget, Exhausted
from rctheory.proof.series import Series
from rctheory.validation import Array

Indices = NDArray[np.int64]

# Centres and half-widths stay exact in float64, with ten bits to spare.
FINEST = 2.0**-40
_PAIRS_AT_ONCE, _ROWS = 2**11, 2**13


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
    """The leaves cover the manifold by construction, since the tree grows only by halving leaves."""

    def __init__(self, series: Series, budget: Budget) -> None:
        self.series, self.budget = series, budget
        self.boxes = atlas.charts(series.f.system.manifold)
        self.roots = len(self.boxes)
        self.masks, self.first_child = np.zeros((2, self.roots), np.int64)
        m = len(series.whitening)
        self.models, self._shapes = np.empty((0, m, series.basis.rows)), np.empty((0, m, m))
        self._ranges, self._modelled = np.empty((0, m, 2)), 0
        self._generations: list[tuple[Indices, Indices, slice]] = []
        # The first use compiles the kernels, which is not the proof's time.
        with budget.paused():
            self.bound(self.root_pairs(crossing=False), 0.0, crossing=False)

    def __len__(self) -> int:
        return len(self.boxes)

    def root_pairs(self, *, crossing: bool) -> Indices:
        every = np.ones((self.roots, self.roots))
        return np.argwhere(np.tril(every) if crossing else np.eye(self.roots))

    def split(self, leaves: Indices, masks: Indices) -> None:
        """Halve each leaf along the axes whose bits are set in its mask."""
        if not len(leaves):
            return
        counts = _counts(masks)
        if not counts.all() or self.masks[leaves].any():
            raise ValueError("only a leaf can be split, and along at least one axis")
        self.budget.check_memory(self._bytes(len(self) + counts.sum()))
        children = self.boxes[leaves].split(masks)
        if (children.halves < FINEST).any():
            advice = "change the observation or the reservoir a little, or raise N"
            raise Exhausted("cells reached the smallest size that float64 can resolve", advice)
        self.masks[leaves], self.first_child[leaves] = masks, len(self) + np.cumsum(counts) - counts
        self._generations.append(
            (leaves, np.cumsum(counts) - counts, slice(len(self), len(self) + len(children)))
        )
        self.boxes += children
        self.masks, self.first_child = (
            np.pad(old, (0, len(children))) for old in (self.masks, self.first_child)
        )

    def splits(self) -> list[int]:
        """The mask of every cell, breadth first."""
        order, level = [], np.arange(self.roots)
        while len(level):
            order += self.masks[level].tolist()
            level = self.children_of(level)[1]
        return order

    def children_of(self, cells: Indices) -> tuple[Indices, Indices]:
        """For each child of these cells, the place of its parent in ``cells`` and its own number."""
        counts = _counts(self.masks[cells])
        owners = np.repeat(np.arange(len(cells)), counts)
        return owners, (self.first_child[cells] - np.cumsum(counts) + counts)[owners] + np.arange(len(owners))

    def bound(self, pending: Indices, target: float, *, crossing: bool) -> tuple[float, OpenPairs]:
        """The least bound, all at least ``target``, on the parts of ``pending`` that are not left open."""
        self._model_new_cells()
        basis, whitening, boxes = self.series.basis, self.series.whitening, self.boxes
        with np.errstate(all="ignore"):
            gram = whitening @ whitening.T
        children, ranges = _counts(self.masks), self._ranges[: len(self)]
        if crossing:
            self._narrow(ranges)
        cells = pairs.Cells(
            *(boxes.poles, boxes.centres, boxes.halves, self.models, self._shapes, ranges),
            *(self.first_child, children, basis.weights, basis.even, whitening, gram),
        )
        found: list[int] = []

        def walk(start: Indices) -> tuple[float, list[Array]]:
            near, far = pairs.scratch(cells, basis.dimension), pairs.scratch(cells, 1)
            stack, least, left_open = start, np.inf, []
            rows = np.empty((_ROWS, 6 + basis.dimension))
            while top := len(stack):
                self.budget.check_time()
                stack = np.concatenate([stack, np.empty((_ROWS, 2), np.int64)])
                top, count, bound = pairs.descend(cells, stack, top, float(target), crossing, near, far, rows)
                stack, least = stack[:top], min(least, bound)
                left_open.append(rows[:count].copy())
                found.append(count)
                self.budget.check_memory(self._bytes(len(self)) + 5 * rows[0].nbytes * sum(found))
            return least, left_open

        shares = max(-(-len(pending) // _PAIRS_AT_ONCE), min(len(pending) // 16, 16), 1)
        results = self.budget.map(walk, [pending[start::shares] for start in range(shares)])
        rows = np.concatenate([part for _, parts in results for part in parts])
        return min(least for least, _ in results), OpenPairs(rows)

    def _bytes(self, cells: int) -> float:
        """The models of this many cells, with room for the copies made as they grow."""
        m, basis = len(self.series.whitening), self.series.basis
        return 2.0 * 8 * cells * (m * (basis.rows + m + 2) + 2 * basis.dimension + 4)

    def _model_new_cells(self) -> None:
        start = self._modelled
        if len(self) > len(self.models):
            # Pages that are never written take no memory.
            self.models, self._shapes, self._ranges = (
                _grown(old, start, 2 * len(self)) for old in (self.models, self._shapes, self._ranges)
            )
        for first in range(start, len(self), _ROWS):
            part = slice(first, min(first + _ROWS, len(self)))
            models = self.models[part] = self.series.models(self.boxes[part], self.budget)
            with np.errstate(all="ignore"):
                self._shapes[part], self._ranges[part] = self._shapes_of(models), self._ranges_of(models)
            self._modelled = part.stop

    def _narrow(self, ranges: Array) -> None:
        """Narrow the range of each cell to the hull of its children's, where its own model says less."""
        for parents, starts, children in reversed(self._generations):
            ranges[parents] = np.maximum(ranges[parents], np.minimum.reduceat(ranges[children], starts))

    def _shapes_of(self, models: Array) -> Array:
        basis = self.series.basis
        curved = models[:, :, : basis.terms] * np.where(basis.degrees > 1, basis.degrees, 0)
        shapes = curved @ curved.swapaxes(1, 2)
        np.einsum("pii->pi", shapes)[:] += 4 * np.square(models[:, :, basis.terms + 1 :]).sum(axis=2)
        return shapes

    def _ranges_of(self, models: Array) -> Array:
        spread = abs(models[:, :, 1 : self.series.basis.terms + 1]).sum(axis=2) * SLACK
        values = Ball(models[:, :, 0], spread) / lengths(self.series.whitening)
        return np.stack([values.lower, -values.upper], axis=2)


def _counts(masks: Indices) -> Indices:
    return np.where(masks > 0, 1 << np.bitwise_count(masks).astype(np.int64), 0)


def _grown(array: Array, used: int, capacity: int) -> Array:
    larger = np.empty((capacity, *array.shape[1:]))
    larger[:used] = array[:used]
    return larger
