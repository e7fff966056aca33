"""What a linear model can say of a series: that it is regular, or that it is no more than filtered noise."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from rctheory.embedding.learned_map import LearnedMap, Shape
from rctheory.embedding.recording import delay_states, normal_scores, unbroken
from rctheory.validation import Array

SURROGATES = 19
FEWEST_WINDOWS = 48
_SHAPES = Shape(2, 0.7, 40), Shape(5, 0.8, 70)
_LONGEST_MEMORY, _LONGEST_LEAD = 80, 300


class Foresight(NamedTuple):
    """The errors of linear predictions from a long past, in standard deviations."""

    near: float
    """One lag ahead."""
    far: float
    lead: int
    """How far that is, in samples."""
    limit: float
    """A larger error could be luck, in a series of this length."""

    def lasts(self, best_near: float = np.inf) -> bool:
        """Whether the far future is known about as well as the near one is by the best model."""
        return self.far < 0.02 or self.far < min(self.limit, 1.25 * min(self.near, best_near))


def foresight(values: Array, lag: int) -> Foresight:
    steps = len(values) // lag
    memory, lead = min(_LONGEST_MEMORY, steps // 8), min(_LONGEST_LEAD, steps // 5)
    windows = delay_states(values, lead + memory, lag)[:, [0, *range(lead - 1, lead + memory)]]
    while len(unbroken(windows, 2000)) < max(FEWEST_WINDOWS, 4 * memory) and memory > 1:
        windows = windows[:, : 2 + (memory := memory // 2)]
    if len(rows := unbroken(windows, 2000)) < FEWEST_WINDOWS:
        return Foresight(1.0, 1.0, lead * lag, 0.0)
    near, far = (linear_error(windows[rows][:, [target, *range(2, 2 + memory)]]) for target in (1, 0))
    return Foresight(near, far, lead * lag, 0.75 if steps >= 1000 else 0.33)


def linear_error(windows: Array) -> float:
    """The held-out error of predicting column 0 linearly from the others."""
    return LearnedMap.fit(windows, Shape(windows.shape[1] - 1, 1.0, 0), np.random.default_rng(0)).error


class Surrogates(NamedTuple):
    """A test against linear Gaussian noise, seen through any increasing function."""

    ratio: float
    """The error of a nonlinear prediction over that of a linear one."""
    rejected: bool
    """No surrogate had so small a ratio, which has a chance of 1 in 20 for such noise."""


def surrogate_test(values: Array, lag: int, rng: np.random.Generator) -> Surrogates:
    """Surrogates have the spectrum of the values' normal scores, random phases, and the same gaps."""
    scores, gaps = normal_scores(values), np.isnan(values)
    ratio = _nonlinear_ratio(scores, lag)
    times = np.arange(len(scores))
    filled = np.interp(times, times[~gaps], scores[~gaps])
    # Mirrored, the series has no jump from its end to its start, which would pass for fast noise.
    spectrum = np.abs(fft.dct(filled))
    for _ in range(SURROGATES):
        surrogate = fft.idct(spectrum * rng.choice([-1, 1], len(spectrum)))
        if _nonlinear_ratio(normal_scores(np.where(gaps, np.nan, surrogate)), lag) <= ratio:
            return Surrogates(ratio, False)
    return Surrogates(ratio, True)


def _nonlinear_ratio(scores: Array, lag: int) -> float:
    ratios = [1.0]
    for shape in _SHAPES:
        windows = delay_states(scores, shape.size + 1, lag)
        if len(windows := windows[unbroken(windows, 1000)]) >= FEWEST_WINDOWS:
            nonlinear = LearnedMap.fit(windows, shape, np.random.default_rng(0)).error
            ratios.append(nonlinear / max(linear_error(windows), 1e-12))
    return min(ratios)
