"""Cells that arise from the charts by halving."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from rctheory.proof.atlas import FLAT, Boxes
from rctheory.proof.budget import Budget, Exhausted
from rctheory.proof.envelope import RejectedCertificate

Indices = NDArray[np.int64]


class Tree:
    """The leaves cover the charts by construction, since the tree grows only by halving leaves."""

    def __init__(self, charts: Boxes) -> None:
        self.boxes, self.roots = charts, len(charts)
        self.masks, self.first_child = np.zeros((2, self.roots), np.int64)
        self.parents = np.full(self.roots, -1)
        # Centres and half-widths stay exact in float64, with bits to spare.
        reach = abs(charts.centres[0]) + charts.halves[0]
        self._finest = 2.0**-40 * (reach if charts.poles[0] == FLAT else 1.0)

        self.dropped = np.zeros(self.roots, bool)
        """The cells that are known to hold no point that matters. No pair with one of them is bounded."""
        self.generations: list[tuple[Indices, Indices, slice]] = []
        """For each call of ``split``: the leaves, where the children of each start, and all the children."""

    def __len__(self) -> int:
        return len(self.boxes)

    def leaves(self) -> Indices:
        """The leaves that are not dropped."""
        return np.flatnonzero((self.masks == 0) & ~self.dropped)

    def split(self, leaves: Indices, masks: Indices, budget: Budget, bytes_a_cell: float = 200) -> None:
        """Halve each leaf along the axes whose bits are set in its mask. The children are numbered last."""
        if not len(leaves):
            return
        counts = child_counts(masks)
        if not counts.all() or self.masks[leaves].any():
            raise ValueError("only a leaf can be split, and along at least one axis")
        budget.check_cells(len(self) + counts.sum())
        budget.check_memory(bytes_a_cell * (len(self) + counts.sum()))
        children, starts = self.boxes[leaves].split(masks), np.cumsum(counts) - counts
        if (children.halves < self._finest).any():
            advice = "change the observation or the reservoir a little, or raise N"
            raise Exhausted("cells reached the smallest size that float64 can resolve", advice)
        self.masks[leaves], self.first_child[leaves] = masks, len(self) + starts
        self.generations.append((leaves, starts, slice(len(self), len(self) + len(children))))
        self.boxes += children
        parents, blank = leaves.repeat(counts), np.zeros(len(children), np.int64)
        self.masks, self.first_child = np.append(self.masks, blank), np.append(self.first_child, blank)
        self.parents, self.dropped = (
            np.append(self.parents, parents),
            np.append(self.dropped, self.dropped[parents]),
        )

    def drop(self, leaves: Indices) -> None:
        """Drop these leaves, and every cell that has no other child left. The caller vouches for that."""
        self.dropped[leaves] = True
        for parents, starts, children in reversed(self.generations):
            self.dropped[parents] = np.logical_and.reduceat(self.dropped[children], starts)

    def children_of(self, cells: Indices) -> tuple[Indices, Indices]:
        """For each child of these cells, the place of its parent in ``cells`` and its own number."""
        counts = child_counts(self.masks[cells])
        owners = np.repeat(np.arange(len(cells)), counts)
        return owners, (self.first_child[cells] - np.cumsum(counts) + counts)[owners] + np.arange(len(owners))

    def order(self) -> Indices:
        """Every cell, breadth first: the numbering in a tree that is grown from ``splits``."""
        levels = [np.arange(self.roots)]
        while len(levels[-1]):
            levels.append(self.children_of(levels[-1])[1])
        return np.concatenate(levels)

    def splits(self) -> list[int]:
        """The mask of every cell, breadth first."""
        return self.masks[self.order()].tolist()

    @classmethod
    def from_splits(cls, charts: Boxes, splits: list[int], budget: Budget) -> Tree:
        """The tree that a certificate stores."""
        most = 2 ** charts.centres.shape[1] - 1
        if not all(type(mask) is int and 0 <= mask <= most for mask in splits):
            raise RejectedCertificate(f"its cover must be a list of whole numbers from 0 to {most}")
        tree, masks, start = cls(charts), np.array(splits, dtype=np.int64), 0
        while start < len(tree):
            budget.check_time()
            if len(tree) > len(masks):
                raise RejectedCertificate("a cell is missing from its cover")
            halved, start = start + np.flatnonzero(masks[start : len(tree)]), len(tree)
            tree.split(halved, masks[halved], budget)
        if start < len(masks):
            raise RejectedCertificate("its cover lists more cells than its splits make")
        return tree


def child_counts(masks: Indices) -> Indices:
    return np.where(masks > 0, 1 << np.bitwise_count(masks).astype(np.int64), 0)
