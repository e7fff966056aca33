"""The next value of a series as a function of its last few, and the largest Lyapunov exponent of that map."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rctheory.embedding.recording import delay_states, unbroken
from rctheory.embedding.sampled_map import norm
from rctheory.numerics.ridge import RidgeProblem
from rctheory.validation import Array

_RIDGES = 10.0 ** np.arange(-17, -2, 2)
_BLOCKS = 16
_SIZES, _WIDTHS = (1, 2, 3, 4, 5, 6, 8, 12), (0.4, 1.0)
_EXACT = 3e-4
_RUNS, _SETTLING, _RUN_STEPS = 64, 20, 150


class Shape(NamedTuple):
    size: int
    """The number of delays."""
    width: float
    """That of each Gaussian bump, in standard deviations for each delay."""
    bumps: int


@dataclass(frozen=True)
class LearnedMap:
    """A constant, plus a linear function, plus Gaussian bumps on some states of the series."""

    centres: Array
    sharpness: float
    weights: Array
    error: float
    """The root mean square error on held-out stretches."""

    @classmethod
    def fit(
        cls, windows: Array, shape: Shape, rng: np.random.Generator, *, refit: bool = False
    ) -> LearnedMap:
        """Column 0 of ``windows`` is the target. A quarter is held out to choose the ridge, and ``refit`` adds it."""
        states, targets = windows[:, 1 : shape.size + 1], windows[:, :1]
        held = np.arange(len(windows)) * _BLOCKS // len(windows) % 4 == (rng.integers(4) if refit else 2)
        centres = rng.choice(states[~held], min(shape.bumps, len(states) // 4), replace=False)
        blank = cls(centres, 1 / (2 * shape.width**2 * shape.size), np.empty(0), np.inf)
        features = np.hstack([np.ones((len(states), 1)), states, blank._bumps(states)])
        problem = RidgeProblem(features.shape[1], 1)
        problem.add(features[~held], targets[~held])
        ridges = len(states) * _RIDGES[:: 1 if len(centres) else len(_RIDGES)]
        weights = np.hstack([problem.solve(ridge, unpenalised=1) for ridge in ridges])
        errors = np.sqrt(np.mean((features[held] @ weights - targets[held]) ** 2, axis=0))
        best = weights[:, errors.argmin()]
        if refit:
            problem.add(features[held], targets[held])
            best = problem.solve(ridges[errors.argmin()], unpenalised=1)[:, 0]
        return cls(centres, blank.sharpness, best, float(errors.min()))

    def _bumps(self, states: Array) -> Array:
        exponents = states @ (2 * self.sharpness * self.centres.T)
        exponents -= self.sharpness * norm(self.centres) ** 2
        exponents -= self.sharpness * norm(states)[:, None] ** 2
        return np.exp(exponents, out=exponents)

    def jet(self, states: Array) -> tuple[Array, Array]:
        """The next values (P,), and their gradients (P, size)."""
        linear, heights = np.split(self.weights[1:], [states.shape[1]])
        bumps = self._bumps(states) * heights
        total = bumps.sum(axis=1)
        gradients = linear + 2 * self.sharpness * (bumps @ self.centres - total[:, None] * states)
        return self.weights[0] + states @ linear + total, gradients

    def growth_along(self, values: Array, lag: int) -> Array:
        """The log growth of a tangent in each step of one lag along the series, averaged over a few phases."""
        states = delay_states(values, self.centres.shape[1], lag)
        phases = np.unique(np.linspace(0, lag - 1, 4).astype(int))
        rows = (np.arange(len(states) // lag)[:, None] * lag + phases)[-4000:]
        rows = rows[~np.isnan(states[rows].sum(axis=(1, 2)))]
        gradients = self.jet(states[rows.ravel()])[1].reshape(*rows.shape, -1)
        tangents, logs = np.ones_like(gradients[0]), np.empty(rows.shape)
        for step, gradient in enumerate(gradients):
            tangents, logs[step] = _stretched(tangents, gradient)
        return logs[min(_SETTLING, len(logs) // 4) :].mean(axis=1)

    def growth_in_runs(self, values: Array, lag: int, rng: np.random.Generator) -> tuple[float, float]:
        """The mean log growth in the free runs that keep to the series' range, and their share of all runs.

        They see more than a short series does. The share is 0 if they do not resemble it.
        """
        states = delay_states(values, self.centres.shape[1], lag)
        states = states[rng.choice(unbroken(states, 5000), _RUNS)]
        low, high = np.nanmin(values), np.nanmax(values)
        tangents, stays = rng.normal(size=states.shape), np.ones(_RUNS, bool)
        path, logs = np.empty((2, _SETTLING + _RUN_STEPS, _RUNS))
        for step in range(len(path)):
            following, gradients = self.jet(states)
            # A learned map can sit in a periodic window that the true one misses. A little noise closes it.
            following += 0.2 * self.error * rng.normal(size=_RUNS)
            stays &= np.abs(following - (low + high) / 2) < 0.6 * (high - low)
            path[step] = following.clip(low, high)
            states = np.c_[path[step], states[:, :-1]]
            tangents, logs[step] = _stretched(tangents, gradients)
        if not stays.any() or abs(path[-50:, stays].std() / np.nanstd(values) - 1) > 0.15:
            return np.nan, 0.0
        return float(logs[_SETTLING:, stays].mean()), float(stays.mean())


class Exponent(NamedTuple):
    """For one lag."""

    value: float
    low: float
    high: float
    size: int
    error: float
    """That of the best learned map, one lag ahead, in standard deviations."""
    is_faithful: bool
    """Most maps, run freely, make a series like the given one, and with about the same exponent."""


def largest_exponent(values: Array, lag: int, windows: Array, rng: np.random.Generator) -> Exponent:
    """The median over the maps that predict ``windows`` best, each learned again with more bumps.

    The interval spans those maps, and two standard errors of the growth along the series.
    """
    sizes = [size for size in _SIZES if size < windows.shape[1]]
    some = windows[unbroken(windows, 2000)]
    errors: dict[Shape, float] = {}
    for size in sizes:
        errors |= {
            shape: LearnedMap.fit(some, shape, rng).error for shape in (Shape(size, w, 120) for w in _WIDTHS)
        }
        if size > 3 and min(errors[Shape(size, w, 120)] for w in _WIDTHS) > 3 * min(errors.values()):
            break
    # Spare delays add directions that no data tests, so the fewer the better among maps that are as good.
    scores = {shape: (error + _EXACT) * shape.size**0.05 for shape, error in errors.items()}
    best = [
        shape
        for shape in sorted(scores, key=scores.__getitem__)
        if scores[shape] < 1.3 * min(scores.values())
    ][:3]
    # One more delay predicts no better, but filters more noise and unfolds the last near miss.
    deeper = best[0]._replace(size=min(best[0].size + 1, sizes[-1]))
    shapes = [deeper, deeper, *(best * 3)[:3]]
    maps = [LearnedMap.fit(windows, shape._replace(bumps=360), rng, refit=True) for shape in shapes]
    found, faithful = [], 0
    for learned in maps:
        logs = learned.growth_along(values, lag)
        along = float(logs.mean())
        doubt = 2.3 * float(np.std([block.mean() for block in np.array_split(logs, min(10, len(logs)))])) / 3
        free, share = learned.growth_in_runs(values, lag, rng)
        value = free if share > 0.9 and abs(free - along) < doubt else along
        faithful += share > 0.3 and abs(free - along) < doubt + 0.25 * abs(free)
        found.append((value, along - doubt, along + doubt))
    each, lows, highs = np.transpose(found)
    low, high = min(np.median(lows), each.min()), max(np.median(highs), each.max())
    error = float(np.median([learned.error for learned in maps]))
    # Noise makes the map smoother than the truth, and its exponent smaller.
    value = float(np.median(each))
    low, high = low - error * abs(value), high + 3 * error * abs(value)
    return Exponent(value, low, high, best[0].size, error, 2 * faithful > len(maps))


def _stretched(tangents: Array, gradients: Array) -> tuple[Array, Array]:
    """One step of unit tangents to the delay states, and the log of their growth."""
    moved = np.empty_like(tangents)
    moved[:, 0], moved[:, 1:] = np.einsum("pi,pi->p", tangents, gradients), tangents[:, :-1]
    lengths = norm(moved) + 1e-300
    return moved / lengths[:, None], np.log(lengths)
