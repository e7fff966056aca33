"""How far noise on a reservoir's states moves the point that is recovered from them."""

from __future__ import annotations

import numpy as np

from rctheory.validation import Array

NOISE = 0.01
"""The standard deviation of the noise on each unit, over the root mean square of the units' own."""
_NEIGHBOURS = (40, 200)
_QUERIES, _MOST_DIRECTIONS, _MOST_ROWS = 400, 60, 40_000


def noise_gain(
    points: Array, states: Array, rng: np.random.Generator, extent: Array | float = 1.0
) -> float | None:
    """The root mean square error of the recovered point, in standard deviations, over the relative noise.

    Noise is added to states from the last tenth of the run. Each point is recovered by a ridge regression on
    the nearest 40, the nearest 200 or all of the other, clean states, whichever does best. Unlike a whitened
    margin, this shows directions of the state that are too faint to use.
    The error cannot much exceed the attractor's size, so 100 means lost. A coordinate is left out if it is at rest
    beside ``extent``, the size of the space along it.
    """
    points, states = points[-_MOST_ROWS:], states[-_MOST_ROWS:]
    spread, size = points.std(axis=0), np.abs(states - states[-1]).max()
    if not (moving := spread > 1e-9 * np.abs(points).max(axis=0) + 1e-12 * np.asarray(extent)).any():
        return None
    points, states = points[:, moving] / spread[moving], (states - states[-1]) / (size or 1.0)
    states = states - states.mean(axis=0)
    states = _leading(states / (NOISE * np.sqrt(np.mean(states**2)) or 1.0), rng)
    known = len(points) * 9 // 10
    queries = np.linspace(known, len(points) - 1, _QUERIES).astype(int)
    noisy = states[queries] + rng.normal(size=(_QUERIES, states.shape[1]))
    distances = np.sum(states[:known] ** 2, axis=1) - 2 * noisy @ states[:known].T
    order = np.argpartition(distances, [min(count, known - 1) for count in _NEIGHBOURS], axis=1)
    # Everything serves where the points are nearly a linear image of the states, and few neighbours elsewhere.
    choices = [np.arange(known)[None], *(order[:, :count] for count in _NEIGHBOURS)]
    errors = (_recovered(points[near], states[near], noisy) - points[queries] for near in choices)
    return float(min(np.sqrt(np.mean(error**2)) for error in errors) / NOISE)


def _recovered(points: Array, states: Array, noisy: Array) -> Array:
    """The Wiener filter of each neighbourhood, for noise of variance 1."""
    centres, count = states.mean(axis=1, keepdims=True), states.shape[1]
    offsets = (states - centres).swapaxes(1, 2)
    gram = offsets @ offsets.swapaxes(1, 2) + count * np.eye(states.shape[2])
    return points.mean(axis=1) + ((noisy[:, None] - centres) @ np.linalg.solve(gram, offsets @ points))[:, 0]


def _leading(states: Array, rng: np.random.Generator) -> Array:
    """The leading principal components, by a randomised range finder. The noise is the same along any axes."""
    if states.shape[1] <= _MOST_DIRECTIONS:
        return states
    sketch = states.T @ rng.normal(size=(len(states), _MOST_DIRECTIONS))
    return states @ np.linalg.qr(states.T @ (states @ np.linalg.qr(sketch)[0]))[0]
