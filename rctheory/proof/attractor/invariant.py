"""An outer cover of the points that have a whole past in the box, and a few steps of future there."""

from __future__ import annotations

from itertools import islice

import numpy as np

from rctheory.proof.attractor import transitions
from rctheory.proof.attractor.window import Observed, basis_of, extent, in_batches
from rctheory.proof.budget import Budget
from rctheory.proof.tape import compile_tapes
from rctheory.proof.tree import Indices, Tree, child_counts
from rctheory.validation import Array

_ORDER = 2
_PIECES_AT_ONCE = 2**20
_MOST_EVEN_HALVINGS = 12


class Empty(Exception):
    """No point has a whole past in the box."""


class InvariantTree(Tree):
    """A tree that, whenever it is split, drops the leaves that hold no point of S.

    S is the set of points with a whole past in the box whose next ``future`` images are in it too. Each point
    of S is the image under φ^stride of a point of S, so a leaf that no kept leaf maps into holds none.
    """

    def __init__(self, observed: Observed, stride: int, future: int) -> None:
        super().__init__(observed.charts)
        self.observed, self.stride, self.future = observed, stride, future
        q = observed.box.dimension
        self._basis = basis_of(q, _ORDER)
        self._images = np.full((1, 2 * q, q + 2), np.nan)
        self.edges = np.zeros((1, 2), np.int32)
        """Every pair of kept leaves such that the first may map into the second."""

    def split(self, leaves: Indices, masks: Indices, budget: Budget, bytes_a_cell: float = 200) -> None:
        if not len(leaves):
            return
        before, bytes_a_cell = len(self), bytes_a_cell + 2 * self._images[0].nbytes
        super().split(leaves, masks, budget, bytes_a_cell)
        self._images = np.concatenate([self._images, self._images_of(np.arange(before, len(self)), budget)])
        self._refine_edges(budget, bytes_a_cell * len(self))
        self._drop_unreached(budget)
        if self._drop_escaping(before + np.flatnonzero(~self.dropped[before:]), budget):
            self._drop_unreached(budget)

    def refine_evenly(self, budget: Budget) -> None:
        """Halve every leaf along every axis, until there are enough to follow the shape of the set."""
        q = self._basis.dimension
        for _ in range(_MOST_EVEN_HALVINGS):
            leaves = self.leaves()
            budget.report("covering", len(self))
            if not 0 < len(leaves) < min(32 * 4**q, 2 ** (15 - q)):
                break
            self.split(leaves, np.full(len(leaves), 2**q - 1), budget)

    def require_points(self) -> None:
        if self.dropped[0]:
            raise Empty

    def sizes(self, cells: Indices) -> Array:
        """The sides of each cell, as shares of those of the box."""
        return self.boxes.halves[cells] / self.boxes.halves[0]

    def coarse_sources(self, grading: int) -> tuple[Indices, Indices]:
        """Leaves that map into far smaller ones, which they could keep from being dropped, and how to halve them."""
        sizes = self.sizes(np.arange(len(self)))
        longest, (sources, targets) = sizes.max(axis=1), self.edges.T
        leaves = np.unique(sources[longest[sources] > grading * longest[targets]]).astype(np.int64)
        return leaves, (sizes[leaves] == longest[leaves, None]) @ (1 << np.arange(sizes.shape[1]))

    def _images_of(self, cells: Indices, budget: Budget) -> Array:
        boxes, images = self.boxes[cells], np.empty((len(cells), *self._images.shape[1:]))

        def fill(part: slice) -> None:
            orbit = self.observed.orbit(self._basis, boxes.centres[part], boxes.halves[part], budget)
            image = next(islice(orbit, self.stride, None))
            images[part] = transitions.slabs(self._basis, image, self.observed.widths)

        in_batches(fill, len(cells), budget)
        return images

    def _refine_edges(self, budget: Budget, other_bytes: float) -> None:
        split = self.masks > 0
        first = np.where(split, self.first_child, np.arange(len(self)))
        counts = np.maximum(child_counts(self.masks), 1)
        stale = split[self.edges[:, 0]] | split[self.edges[:, 1]]
        parts, pending = [self.edges[~stale]], self.edges[stale]
        out, batch = np.empty((_PIECES_AT_ONCE, 2), np.int32), _PIECES_AT_ONCE // 4**self._basis.dimension
        cells = first, counts, self._images, self.boxes.centres, self.boxes.halves
        for start in range(0, len(pending), batch):
            budget.check_time()
            parts.append(out[: transitions.refined(pending[start : start + batch], *cells, out)].copy())
            budget.check_memory(other_bytes + 5 * sum(part.nbytes for part in parts))
        self.edges = np.concatenate(parts)

    def _drop_unreached(self, budget: Budget) -> None:
        kept = (self.masks == 0) & ~self.dropped
        sources, targets = np.ascontiguousarray(self.edges.T)
        while True:
            budget.check_time()
            reached = np.zeros_like(kept)
            reached[targets[kept[sources]]] = True
            if not (kept & ~reached).any():
                break
            kept &= reached
        self.edges = self.edges[kept[sources] & kept[targets]]
        self.drop(np.flatnonzero((self.masks == 0) & ~kept))

    def _drop_escaping(self, cells: Indices, budget: Budget) -> bool:
        """Drop the cells that lie outside the box after some number of steps, up to ``future``."""
        box, boxes, gone = self.observed.box, self.boxes[cells], np.zeros(len(cells), bool)

        def mark(part: slice) -> None:
            # Only a cell whose centre leaves is worth enclosing.
            centres, leaving = boxes.centres[part], ~box.contains(boxes.centres[part])
            for points in islice(self.observed.tangents(centres, budget), self.future + 1):
                leaving |= ~box.contains(points[:, 0].T)
            if len(chosen := part.start + np.flatnonzero(leaving)):
                orbit = self.observed.orbit(self._basis, boxes.centres[chosen], boxes.halves[chosen], budget)
                for image in islice(orbit, self.future + 1):
                    lower, upper = extent(self._basis, image)
                    gone[chosen] |= ((box.upper < lower.T) | (box.lower > upper.T)).any(axis=1)

        in_batches(mark, len(cells), budget)
        self.drop(cells[gone])
        return bool(gone.any())


def compile_kernels(budget: Budget) -> None:
    """The first use compiles the kernels, which is not the proof's time."""
    edges, counts, rows = np.zeros((0, 2), np.int32), np.zeros(0, np.int64), np.ones((2, 1))
    with budget.paused():
        compile_tapes()
        transitions.refined(edges, counts, counts, np.zeros((0, 2, 3)), rows, rows, edges)
