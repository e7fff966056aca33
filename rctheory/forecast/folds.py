"""Closed-loop validation: train without one block of the series, then forecast inside that block."""

from dataclasses import dataclass

import numpy as np

from rctheory.forecast.dynamics import Dynamics
from rctheory.forecast.kernels import Indices
from rctheory.forecast.memory import thinned
from rctheory.forecast.skill import LOST_ERROR, errors_of, resolution, scores
from rctheory.validation import Array

_BLOCKS = 4
_STARTS = 48


@dataclass(frozen=True)
class Fold:
    """``rows`` are the samples to learn. Forecasts run from ``starts`` up to the end of ``series``."""

    rows: Indices
    series: Array
    starts: Indices
    steps: int
    floor: float
    """The least error that counts."""

    def digits(self, score: float) -> float:
        """The mean number of correct digits, over all starts and leads, that ``score`` stands for."""
        return score / np.minimum(len(self.series) - self.starts, self.steps).mean()

    def score(self, dynamics: Dynamics) -> tuple[float, int]:
        """The mean score of forecasts from the starts, and the number of steps that they took together."""
        windows = dynamics.launch(self.series, self.starts)
        corrections = dynamics.corrections(self.series, self.starts)
        forecasts, lengths = dynamics.run(
            windows, self.steps, self.series, self.starts, LOST_ERROR, corrections
        )
        errors = errors_of(forecasts, self.series, self.starts)
        return float(scores(errors, self.floor).mean()), int(lengths.sum())


def make_folds(series: Array, memory: int, steps: int, most_rows: int) -> list[Fold]:
    """One fold for each quarter of the series, latest first. Every start has ``memory`` samples before it."""
    samples, floor = np.arange(len(series)), resolution(series)
    return [
        Fold(
            rows=thinned(np.delete(samples, block), most_rows),
            series=series[: block[-1] + 1],
            starts=thinned(block, _STARTS),
            steps=min(steps, len(block)),
            floor=floor,
        )
        for block in np.array_split(samples[memory:], _BLOCKS)[::-1]
    ]
