"""Searches for the points where a map comes closest to losing rank or to crossing itself.

A grid never lands on such a point, so its worst candidates are refined by least squares.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rctheory.embedding.survey import CANDIDATES, MOST_STARTS, ROUGH_TOL, Survey
from rctheory.embedding.whitened import Whitened
from rctheory.validation import Array

ZERO = 1e-9
"""In whitened coordinates, a residual below this is taken for a true zero."""
_CLOSEST_PAIR = 1e-3
_DIFFERENCE_STEP = 1e-6
# A residual this small is refined with the whole series.
_SUSPICIOUS, _FINE_TOL = 3e-2, 1e-15
_DEEP = 2e-2

# For candidates (K, m, d), of m points each: residuals (K, r) and their derivatives (K, r, m·q).
Problem = Callable[[Whitened, Array], tuple[Array, Array]]


@dataclass(frozen=True)
class Low:
    """The least residual found, and the point or pair where it is."""

    value: float
    points: Array


def lowest_singular_value(survey: Survey, *leads: Array) -> Low:
    """The least σ_min(Dg) found. Periodic points are always tried, since that is where theory expects trouble."""
    periodic = [orbit.point for orbit in survey.g.system.orbits[:CANDIDATES]]
    lowest = np.vstack([*leads, *periodic, survey.flattest[0]])[:, None]
    return _hunt(
        _flatness, survey.g, lowest, survey.steepest_dips(), MOST_STARTS[survey.manifold.dimension] // 32
    )


def lowest_stretch(survey: Survey, *leads: Array) -> Low:
    """The least ‖g(x) − g(y)‖ / dist(x, y) found. ``leads`` are more pairs to start from."""
    # A loop too small for the grid straddles a point where the map nearly stalls.
    centres, directions = (part[:6] for part in survey.flattest)
    loops = [
        np.stack([survey.manifold.move(centres, sign * reach * directions) for sign in (1, -1)], axis=1)
        for reach in (survey.spacing / 4, survey.spacing)
    ]
    closest, meeting = survey.closest_pairs()
    lowest = np.array([*leads, *closest, *np.vstack(loops)])
    return _hunt(_closeness, survey.g, lowest, meeting, MOST_STARTS[survey.manifold.dimension] // 12)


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


def _hunt(problem: Problem, g: Whitened, lowest: Array, crowd: Array, first: int) -> Low:
    """From the ``lowest`` and the ``first`` of a crowd. A map with one deep dip has more, so then from the rest."""
    low = _refine(problem, g, np.concatenate([lowest, crowd[:first]]))
    if ZERO < low.value < _DEEP and len(crowd) > first:
        return min(low, _refine(problem, g, crowd[first:]), key=lambda each: each.value)
    return low


def _refine(problem: Problem, g: Whitened, candidates: Array) -> Low:
    candidates, sizes = _descend(problem, g.shortened(ROUGH_TOL), candidates, 12)
    if sizes.min() < _SUSPICIOUS:
        candidates, sizes = _descend(problem, g.shortened(_FINE_TOL), candidates[np.argsort(sizes)[:12]], 80)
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
        # Of a crowd, only the most promising go on, and the lowest.
        ranks = np.minimum(promised.argsort().argsort(), 4 * sizes[live].argsort().argsort())
        hopeful &= ranks < max(CANDIDATES, 0.6 * len(live))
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
