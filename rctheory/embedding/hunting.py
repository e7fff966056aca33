"""Searches for the points where a map comes closest to losing rank or to crossing itself.

A grid never lands on such a point, so its worst candidates are refined by least squares.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rctheory.embedding.whitened import Whitened
from rctheory.systems.manifolds import Manifold
from rctheory.validation import Array

ZERO = 1e-9
"""In whitened coordinates, a residual below this is taken for a true zero."""
_CANDIDATES = 24
_CLOSEST_PAIR = 1e-3
_DIFFERENCE_STEP = 1e-6
# A short series serves until a residual is this small. Most hunts never get there.
_ROUGH_TOL, _SUSPICIOUS, _FINE_TOL = 1e-4, 3e-2, 1e-15

# For candidates (K, m, d), of m points each: residuals (K, r) and their derivatives (K, r, m·q).
Problem = Callable[[Whitened, Array], tuple[Array, Array]]


@dataclass(frozen=True)
class Low:
    """The least residual found, and the point or pair where it is."""

    value: float
    points: Array


@dataclass(frozen=True)
class Survey:
    """A whitened map on a grid."""

    g: Whitened
    points: Array
    values: Array
    derivatives: Array

    @classmethod
    def of(cls, g: Whitened, points: Array) -> Survey:
        return cls(g, points, *g.shortened(_ROUGH_TOL).jet(points))

    @property
    def manifold(self) -> Manifold:
        return self.g.system.manifold

    @property
    def spacing(self) -> float:
        return (self.manifold.volume / len(self.points)) ** (1 / self.manifold.dimension)

    def flattest(self) -> tuple[Array, Array]:
        """Points far from each other where σ_min is lowest, and the direction that is shortened there."""
        squares, directions = np.linalg.eigh(self.derivatives.swapaxes(1, 2) @ self.derivatives)
        chosen = self._spread_out(self.points[:, None], squares[:, 0])
        return self.points[chosen], directions[chosen, :, 0]

    def closest_pairs(self) -> Array:
        """Pairs far from each other whose images are closest, for their distance on the manifold."""
        places, values = self.manifold.in_space(self.points), self.values - self.values.mean(axis=0)
        partners, ratios = np.empty(len(values), int), np.empty(len(values))
        for start in range(0, len(values), 64):
            rows = np.arange(start, min(start + 64, len(values)))
            block = _squared_distances(values, rows) / np.maximum(_squared_distances(places, rows), 1e-12)
            block[rows - start, rows] = np.inf
            partners[rows] = block.argmin(axis=1)
            ratios[rows] = block[rows - start, partners[rows]]
        pairs = np.sort(np.stack([np.arange(len(values)), partners], axis=1))
        return self.points[pairs[self._spread_out(self.points[pairs], ratios)]]

    def _spread_out(self, candidates: Array, scores: Array) -> list[int]:
        """The lowest scores, passing over candidates that would descend into the same dip as a better one."""
        waiting = np.argsort(scores)[: 40 * _CANDIDATES]
        chosen: list[int] = []
        while len(waiting) and len(chosen) < _CANDIDATES:
            chosen.append(waiting[0])
            gaps = self.manifold.distance(candidates[waiting], candidates[waiting[0]]).max(axis=1)
            waiting = waiting[gaps > 2.2 * self.spacing]
        return chosen


def _squared_distances(vectors: Array, rows: np.ndarray) -> Array:
    squares = np.einsum("pa,pa->p", vectors, vectors)
    distances = -2 * vectors[rows] @ vectors.T
    distances += squares
    distances += squares[rows, None]
    return distances


def lowest_singular_value(survey: Survey) -> Low:
    """The least σ_min(Dg) found. Periodic points are always tried, since that is where theory expects trouble."""
    periodic = [orbit.point for orbit in survey.g.system.orbits[:_CANDIDATES]]
    return _hunt(_flatness, survey.g, np.array([*periodic, *survey.flattest()[0]])[:, None])


def lowest_stretch(survey: Survey) -> Low:
    """The least ‖g(x) − g(y)‖ / dist(x, y) found."""
    # A loop too small for the grid straddles a point where the map nearly stalls.
    centres, directions = (part[:6] for part in survey.flattest())
    loops = [
        np.stack([survey.manifold.move(centres, sign * reach * directions) for sign in (1, -1)], axis=1)
        for reach in (survey.spacing / 4, survey.spacing)
    ]
    return _hunt(_closeness, survey.g, np.concatenate([survey.closest_pairs(), *loops]))


def _flatness(g: Whitened, candidates: Array) -> tuple[Array, Array]:
    """Dg·v for the direction v that Dg shortens most. D²f may not exist, so differences stand in for it."""
    manifold, q, points = g.system.manifold, g.system.dimension, candidates[:, 0]
    nudged = [manifold.move(points, np.tile(step, (len(points), 1))) for step in _DIFFERENCE_STEP * np.eye(q)]
    everywhere = np.concatenate([points, *nudged])
    # In the surrounding coordinates, because the sphere's frame jumps at the equator.
    frames = manifold.frame(everywhere)
    ambient = (g.jet(everywhere)[1] @ frames.swapaxes(1, 2)).reshape(
        q + 1, len(points), -1, manifold.coordinates
    )
    frames = frames[: len(points)]
    left, _, right = np.linalg.svd(ambient[0] @ frames, full_matrices=False)
    images = (ambient @ (frames @ right[:, -1, :, None]))[..., 0]
    slopes = np.moveaxis(images[1:] - images[0], 0, -1) / _DIFFERENCE_STEP
    # Turning v absorbs any change along the other left singular vectors.
    others = left[:, :, :-1]
    return images[0], slopes - others @ (others.swapaxes(1, 2) @ slopes)


def _closeness(g: Whitened, pairs: Array) -> tuple[Array, Array]:
    """(g(x) − g(y)) / dist(x, y). The division keeps the search from sliding to x = y."""
    manifold, (x, y) = g.system.manifold, pairs.swapaxes(0, 1)
    values, derivatives = g.jet(np.concatenate([x, y]))
    distances = manifold.distance(x, y)
    clipped = np.maximum(distances, _CLOSEST_PAIR)[:, None]
    residuals = (values[: len(x)] - values[len(x) :]) / clipped
    slopes = np.concatenate([derivatives[: len(x)], -derivatives[len(x) :]], axis=2)
    parting = -np.concatenate([manifold.heading(x, y), manifold.heading(y, x)], axis=1)
    slopes = (slopes - residuals[:, :, None] * parting[:, None]) / clipped[:, :, None]
    return np.where((distances < _CLOSEST_PAIR)[:, None], np.inf, residuals), slopes


def _hunt(problem: Problem, g: Whitened, candidates: Array) -> Low:
    candidates, sizes = _descend(problem, g.shortened(_ROUGH_TOL), candidates, 12)
    if sizes.min() < _SUSPICIOUS:
        candidates, sizes = _descend(problem, g.shortened(_FINE_TOL), candidates[np.argsort(sizes)[:8]], 80)
    return Low(float(sizes.min()), candidates[sizes.argmin()])


def _descend(problem: Problem, g: Whitened, candidates: Array, steps: int) -> tuple[Array, Array]:
    """Levenberg–Marquardt on all candidates at once, since each evaluation costs little more than one."""
    manifold, candidates = g.system.manifold, candidates.copy()
    residuals, slopes = problem(g, candidates)
    sizes, damping = np.linalg.norm(residuals, axis=1), np.full(len(candidates), 1e-3)
    live = np.flatnonzero(np.isfinite(sizes))
    for _ in range(steps):
        if not len(live) or sizes.min() < ZERO / 100:
            break
        normal = slopes[live].swapaxes(1, 2) @ slopes[live]
        ridge = damping[live] * np.trace(normal, axis1=1, axis2=2) + 1e-200
        gradient = slopes[live].swapaxes(1, 2) @ residuals[live, :, None]
        moves = -np.linalg.solve(normal + ridge[:, None, None] * np.eye(normal.shape[1]), gradient)[:, :, 0]
        promised = np.linalg.norm(residuals[live] + (slopes[live] @ moves[:, :, None])[:, :, 0], axis=1)
        # A candidate rests once even a bold step is not expected to gain much.
        hopeful = ((promised < 0.99 * sizes[live]) | (damping[live] > 1e-3)) & (damping[live] < 1e3)
        live, moves = live[hopeful], moves[hopeful].clip(-0.5, 0.5)
        if not len(live):
            break
        flat = candidates[live].reshape(-1, manifold.coordinates)
        trials = manifold.move(flat, moves.reshape(len(flat), -1)).reshape(len(live), *candidates.shape[1:])
        trial_residuals, trial_slopes = problem(g, trials)
        trial_sizes = np.linalg.norm(trial_residuals, axis=1)
        better = trial_sizes < sizes[live]
        damping[live] = np.where(better, np.maximum(damping[live] / 20, 1e-14), damping[live] * 30)
        won = live[better]
        candidates[won], sizes[won] = trials[better], trial_sizes[better]
        residuals[won], slopes[won] = trial_residuals[better], trial_slopes[better]
    return candidates, sizes
