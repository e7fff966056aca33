"""A whitened map on a grid, and the places on it from which a hunt should start."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from rctheory.embedding.sampled_map import Indices, norm
from rctheory.embedding.whitened import Whitened
from rctheory.progress import progress_bar
from rctheory.systems.manifolds import Space
from rctheory.validation import Array

ROUGH_TOL = 1e-4
"""A series this short serves until a residual is small. Most hunts never get there."""
CANDIDATES = 24
MOST_STARTS = {1: 100, 2: 800, 3: 2400, 4: 4000}
"""By dimension. Near the least size that embeds, a map has hundreds of dips that are no defect."""


@dataclass(frozen=True)
class Survey:
    g: Whitened
    points: Array
    values: Array
    derivatives: Array

    @classmethod
    def of(cls, g: Whitened, points: Array) -> Survey:
        rough, blocks = g.shortened(ROUGH_TOL), np.array_split(points, len(points) // 4096 + 1)
        jets = [rough.jet(block) for block in progress_bar(blocks, desc="sampling f")]
        return cls(g, points, *map(np.concatenate, zip(*jets, strict=True)))

    @property
    def manifold(self) -> Space:
        return self.g.system.manifold

    @property
    def spacing(self) -> float:
        return (self.manifold.volume / len(self.points)) ** (1 / self.manifold.dimension)

    @cached_property
    def _weakest(self) -> tuple[Array, Array]:
        """σ_min at each point, and the direction that it shortens."""
        squares, directions = np.linalg.eigh(self.derivatives.swapaxes(1, 2) @ self.derivatives)
        return np.sqrt(np.abs(squares[:, 0])), directions[:, :, 0]

    @cached_property
    def flattest(self) -> tuple[Array, Array]:
        """Points far from each other where σ_min is lowest, and the direction that is shortened there."""
        chosen = self._spread_out(self.points[:, None], self._weakest[0])
        return self.points[chosen], self._weakest[1][chosen]

    def steepest_dips(self) -> Array:
        """Points where σ_min is low for how fast Df changes, so that it could vanish before the next point."""
        (lowest, directions), q = self._weakest, self.manifold.dimension
        places = self.manifold.in_space(self.points)
        beside = KDTree(places).query(places, np.arange(2, 2 * q + 2), eps=0.2)[1]
        images = np.einsum("pkni,pi->pkn", self.derivatives[beside] - self.derivatives[:, None], directions)
        steps = lowest / (norm(images).max(axis=1) + 1e-300)
        best = np.argsort(steps)[: np.count_nonzero(steps < 1)]
        return self._in_turn(self.points[best, None])[: MOST_STARTS[q] // 2]

    def closest_pairs(self) -> tuple[Array, Array]:
        """Pairs far from each other whose images are closest for their distance, and those heading to meet."""
        count = min(4 * self.manifold.dimension + 2, len(self.points))
        gaps, found = KDTree(self.values).query(self.values, count, eps=0.3)
        rows = np.arange(len(found)).repeat(count)
        pairs = np.c_[np.minimum(rows, found.ravel()), np.maximum(rows, found.ravel())]
        once = np.unique(pairs @ [len(found), 1], return_index=True)[1]
        once = once[pairs[once, 0] < pairs[once, 1]]
        ends, gaps, pairs = self.points[pairs[once]], gaps.ravel()[once], pairs[once]
        distances = self.manifold.distance(ends[:, 0], ends[:, 1])
        # Where f is nearly flat, close pairs have the least ratios, and would crowd out a wide crossing.
        meeting = self._meeting_places(pairs[distances > 1.9 * self.spacing])
        return ends[self._spread_out(ends, gaps / distances)], meeting

    def _meeting_places(self, pairs: Indices) -> Array:
        """Where the tangent planes of pairs come closest, without going much further than the next point."""
        manifold, (first, second), q = self.manifold, pairs.T, self.manifold.dimension
        gaps = (self.values[first] - self.values[second])[:, :, None]
        slopes = np.concatenate([self.derivatives[first], -self.derivatives[second]], axis=2)
        normal, gradient = slopes.swapaxes(1, 2) @ slopes, slopes.swapaxes(1, 2) @ gaps
        scales = np.trace(normal, axis1=1, axis2=2) / (2 * q) + 1e-200
        moves = -np.linalg.solve(
            normal + 0.1 * self.spacing**2 * scales[:, None, None] * np.eye(2 * q), gradient
        )
        left = np.abs((gaps**2).sum(axis=(1, 2)) + (gradient * moves).sum(axis=(1, 2))) / scales
        best = np.argsort(left)[: min(np.count_nonzero(left < self.spacing**2), 2 * MOST_STARTS[q])]
        ends = manifold.move(self.points[pairs[best].ravel()], moves[best].reshape(-1, q))
        ends = ends.reshape(-1, 2, manifold.coordinates)
        return self._in_turn(ends[manifold.distance(ends[:, 0], ends[:, 1]) > self.spacing])[: MOST_STARTS[q]]

    def _in_turn(self, candidates: Array) -> Array:
        """Ranked candidates, with the best of every region first, since one long valley could fill the list."""
        cells = np.floor(np.hstack(list(candidates.swapaxes(0, 1))) / (2 * self.spacing))
        regions = cells @ np.random.default_rng(0).random(cells.shape[1])
        order = np.argsort(regions, kind="stable")
        turns = np.empty(len(order), int)
        turns[order] = np.arange(len(order)) - np.searchsorted(regions[order], regions[order])
        return candidates[np.argsort(np.arange(1, len(turns) + 1) * 3.0 ** turns.clip(max=20), kind="stable")]

    def _spread_out(self, candidates: Array, scores: Array) -> list[int]:
        """The lowest scores, passing over candidates that would descend into the same dip as a better one."""
        waiting = np.argsort(scores)[: 40 * CANDIDATES]
        chosen: list[int] = []
        while len(waiting) and len(chosen) < CANDIDATES:
            chosen.append(waiting[0])
            gaps = self.manifold.distance(candidates[waiting], candidates[waiting[0]]).max(axis=1)
            waiting = waiting[gaps > 2.2 * self.spacing]
        return chosen
