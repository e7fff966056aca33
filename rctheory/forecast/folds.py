"""Closed-loop validation: train without one block of the series, then forecast inside that block."""

from dataclasses import dataclass

import numpy as np

from rctheory.forecast.design import MAX_MEMORY
from rctheory.forecast.dynamics import Dynamics
from rctheory.forecast.rule import Indices
from rctheory.forecast.skill import LOST_ERROR, scores
from rctheory.forecast.windows import thinned, unbroken
from rctheory.validation import Array

MAX_LEAD = 5000
LEAST_PAIRS = 15
_KEPT_SHARE = 0.3


@dataclass(frozen=True)
class Fold:
    """``rows`` are the samples to learn, and ``block`` those to forecast. Each of these follows a whole window."""

    rows: Indices
    block: Indices
    ends: Indices
    """Where each recording ends, and with it a forecast."""
    steps: int

    def starts(self, most: int) -> Indices:
        return thinned(self.block, most)

    def leads(self, starts: Indices) -> Indices:
        """How far the forecast from each start can be checked."""
        ends = np.minimum(self.ends[np.searchsorted(self.ends, starts, side="right")], self.block[-1] + 1)
        return np.minimum(ends - starts, self.steps)

    def truth(self, series: Array, starts: Indices, steps: int) -> Array:
        """What followed each start, as (starts, steps, d), with NaN where it is not known or not held out."""
        found = series[np.minimum(starts[:, None] + np.arange(steps), len(series) - 1)]
        found[(np.arange(steps) >= self.leads(starts)[:, None]) | np.isnan(found).any(axis=2)] = np.nan
        return found

    def score(self, dynamics: Dynamics, series: Array, count: int, floor: Array) -> tuple[float, int]:
        """The mean score of forecasts from ``count`` starts, and the number of steps that they took together."""
        starts = self.starts(count)
        past = dynamics.bridged(series) if dynamics.warm_up > dynamics.memory else series
        windows, corrections = dynamics.launch(past, starts), dynamics.corrections(past, starts)
        paths, lengths = dynamics.run(windows, self.leads(starts), series, starts, LOST_ERROR, corrections)
        longest = lengths.max()
        errors = np.abs(paths[:, :longest] - self.truth(series, starts, longest))
        return float(scores(errors, floor).mean()), int(lengths.sum())


def longest_memory(series: Array) -> int:
    """The most past samples that a rule may read, so that enough unbroken windows are left to learn from."""
    runs = np.sort(unbroken(series))[::-1]
    pairs = np.count_nonzero(runs > 1)
    if pairs < LEAST_PAIRS:
        raise ValueError(
            f"the series has too many gaps: only {pairs} samples follow another, and {LEAST_PAIRS} are needed"
        )
    allowed = runs[max(LEAST_PAIRS, int(_KEPT_SHARE * pairs)) - 1] - 1
    return int(max(1, min(np.count_nonzero(runs) // 8, MAX_MEMORY // series.shape[1], allowed)))


def make_folds(
    series: Array, ends: Indices, memory: int, count: int, steps: int, most_rows: int
) -> list[Fold]:
    """One fold for each of ``count`` equal blocks, latest first."""
    runs = unbroken(series)
    rows = np.flatnonzero(runs)
    return [
        Fold(thinned(rows[(rows < block[0]) | (rows > block[-1])], most_rows), block, ends, steps)
        for block in np.array_split(np.flatnonzero(runs > memory), count)[::-1]
    ]
