"""A fitted model, and its forecasts in the units of the data."""

from dataclasses import dataclass

import numpy as np

from rctheory.forecast.ensemble import Ensemble
from rctheory.forecast.lineup import Lineup
from rctheory.forecast.rule import Indices
from rctheory.forecast.screening import strays
from rctheory.forecast.skill import Skill
from rctheory.forecast.units import Units
from rctheory.validation import Array

METHODS = ("reservoir", "autoregression", "persistence", "mean")


@dataclass(frozen=True)
class Example:
    """One forecast of held-out samples: the first of the last block. Arrays are (time, d), in the data's units."""

    past: Array
    truth: Array
    outlook: Array
    """The expected value and the edges of the 90% interval, along a first axis."""
    baseline: Array
    """The forecast of the best baseline."""


@dataclass(frozen=True)
class Findings:
    """What fitting measured and chose."""

    method: str
    baseline: str
    """The best of the baselines that suit the series."""
    lineup: Lineup
    skill: dict[str, tuple[Skill, ...]]
    """For each method and column, in the units of the data."""
    relative_errors: dict[str, float]
    tolerances: Array
    """For each column, the error in standard deviations at which a forecast is no longer valid."""
    samples: int
    held_out: int
    blocks: int = 1
    outliers: int = 0
    filled: int = 0
    example: Example | None = None


@dataclass(frozen=True)
class Model:
    """Everything that fitting produces. The ensemble and the tail are standardised by ``units``."""

    units: Units
    ensemble: Ensemble
    findings: Findings
    tail: Array
    """The end of the training series, from which a forecast without a history continues."""
    ordinary: Array
    """(2, d): the standardised limits beyond which the training series had outliers."""
    floor: Array
    """The least value of each column that was never negative, and −∞ for the others."""
    switches: bool = False
    """Whether a run that leaves the guard goes on as the linear forecast, as in a file of version 1."""

    @property
    def columns(self) -> int:
        return self.tail.shape[1]

    def standardised(self, history: Array) -> Array:
        """As much of a history (T, d) as a forecast makes use of, in standard units."""
        return self.units.remove(history[-self.ensemble.reach - empty_rows(history) :])

    def path(self, history: Array, steps: int) -> Array:
        """One run of the closed loop after a standardised history (T, d)."""
        past, skipped = self._past(history)
        end, ensemble = np.array([len(past)]), self.ensemble
        path = (self._switching if self.switches else ensemble.predictor.forecast)(past, end, skipped + steps)
        return self.units.restore(path[0, skipped:])

    def outlook(self, history: Array, steps: int, level: float | None) -> Array:
        """The expected value and the edges of the interval, as (3, steps, d)."""
        past, skipped = self._past(history)
        facing = self.ensemble.facing(past)
        found = facing.outlook(past, skipped + steps, level)[:, skipped:]
        # At a level of its own, the history alone says whether a variable is positive.
        floor = self.floor if facing.wanders == self.ensemble.wanders else np.zeros(self.columns)
        was_negative = (past < self.units.remove(np.zeros(self.columns)) - 1e-9).any(axis=0)
        return floored(self.units.restore(found), np.where(was_negative, -np.inf, floor))

    def is_familiar(self, history: Array) -> bool:
        return self.ensemble.facing(self._past(history)[0]) is self.ensemble

    def _past(self, history: Array) -> tuple[Array, int]:
        """The samples that a forecast starts from, and the number of empty rows after them."""
        end = len(history) - empty_rows(history)
        past = history[max(end - self.ensemble.reach, 0) : end]
        if len(past) < self.ensemble.memory:
            raise ValueError(
                f"history has {len(past)} samples, but this model reads the last {self.ensemble.memory}"
            )
        past = np.where(strays(past, self.ordinary, at_end=not self.ensemble.wanders), np.nan, past)
        if (empty := np.isnan(past).all(axis=0)).any():
            raise ValueError(
                f"column {empty.argmax() + 1} has no value in the last {len(past)} rows of history"
            )
        return past, len(history) - end

    def _switching(self, past: Array, end: Indices, steps: int) -> Array:
        predictor = self.ensemble.predictor
        windows, corrections = predictor.launch(past, end)
        path, (low, high, leap, _) = (
            predictor.dynamics.run(windows, steps, corrections=corrections)[0],
            predictor.guard,
        )
        smooth = np.abs(np.diff(path, axis=1, prepend=windows[:, -1:, None])) <= leap
        plausible = np.logical_and.accumulate(smooth & (low <= path) & (path <= high), axis=1)
        return np.where(plausible, path, self.ensemble.linear.forecast(past, end, steps))


def floored(outlook: Array, floor: Array) -> Array:
    """No value below ``floor``. The upper edge rises with the expected value, so that the interval stays open."""
    expected, lower, upper = outlook
    return np.maximum([expected, lower, upper + np.maximum(floor - expected, 0)], floor)


def empty_rows(series: Array) -> int:
    """The number of rows at the end that hold no value."""
    if not np.isnan(series[-1:]).all():
        return 0
    return int(np.logical_and.accumulate(np.isnan(series[::-1]).all(axis=1)).sum())
