"""Dynamics ready for use: on the scale they were learned on, and kept from leaving what they have seen."""

from dataclasses import dataclass

import numpy as np

from rctheory.forecast import kernels
from rctheory.forecast.dynamics import Dynamics
from rctheory.forecast.noise import even_noise
from rctheory.forecast.rule import Guard, Indices, Noise
from rctheory.forecast.units import Root
from rctheory.validation import Array

ANALOGUES = 1500


@dataclass(frozen=True)
class Predictor:
    """Windows, runs and the guard are on the rule's own scale, which is ``root`` of the series if there is one."""

    dynamics: Dynamics
    guard: Guard
    root: Root | None = None

    @classmethod
    def unguarded(cls, dynamics: Dynamics) -> "Predictor":
        free = np.full(dynamics.columns, np.inf)
        return cls(dynamics, Guard(-free, free, free, np.empty(0)))

    @classmethod
    def guarded(
        cls, dynamics: Dynamics, series: Array, rows: Indices, margin: Array, root: Root | None
    ) -> "Predictor":
        """Trusted up to ``margin`` times the range beyond ``series[rows]``, and to twice their largest change."""
        own = root.take(series) if root else series
        known, changes = own[rows], np.nan_to_num(np.diff(own, axis=0, prepend=own[:1])[rows])
        low, high = known.min(axis=0), known.max(axis=0)
        # The least margin is for a constant column, whose prediction is only right to rounding.
        reach, leap = margin * (high - low) + 1e-6, 2 * np.abs(changes).max(axis=0) + 1e-6
        analogues = known[-ANALOGUES - dynamics.memory :].flatten()
        return cls(dynamics, Guard(low - reach, high + reach, leap, analogues), root)

    @property
    def memory(self) -> int:
        return self.dynamics.memory

    def own(self, values: Array) -> Array:
        return self.root.take(values) if self.root else values

    def plain(self, values: Array) -> Array:
        return self.root.undo(values) if self.root else values

    def launch(self, series: Array, starts: Indices) -> tuple[Array, Array]:
        """The window and the correction for each start, in rising order."""
        past = self.dynamics.bridged(self.own(series[: starts[-1]]))
        return self.dynamics.launch(past, starts), self.dynamics.corrections(past, starts)

    def run(
        self,
        windows: Array,
        corrections: Array,
        steps: int,
        noise: Noise | None = None,
        shocks: Array | None = None,
        teams: Indices | None = None,
    ) -> Array:
        """The paths (P, steps, d) from the windows, which move on to the paths' ends."""
        outputs = np.empty((len(windows), steps, self.dynamics.columns))
        noise = noise or even_noise(np.zeros(self.dynamics.columns), points=1)
        shocks = np.empty((0, 0, 0)) if shocks is None else shocks
        teams = np.tile(np.arange(self.dynamics.members), (len(windows), 1)) if teams is None else teams
        kernels.simulate(self.dynamics.rule, self.guard, noise, windows, corrections, teams, shocks, outputs)
        return outputs

    def forecast(self, series: Array, starts: Indices, steps: int | Indices) -> Array:
        """One path from each start, as (starts, steps, d). Past a start's own number of steps it is NaN."""
        windows, corrections = self.launch(series, starts)
        paths = np.full((len(starts), np.max(steps), self.dynamics.columns), np.nan)
        for row, length in enumerate(np.full(len(starts), steps)):
            paths[row, :length] = self.run(windows[row : row + 1], corrections[row : row + 1], length)[0]
        return self.plain(paths)

    def next_values(self, series: Array, rows: Indices, noise: Noise | None = None) -> tuple[Array, Array]:
        """The window before each of ``rows`` and the prediction from it, which ``noise`` raises by its scale."""
        windows = self.dynamics.launch(self.dynamics.bridged(self.own(series[: rows[-1]])), rows)
        shocks = np.ones((len(rows), 1, self.dynamics.columns))
        return windows, self.run(
            windows.copy(), np.zeros((len(rows), self.dynamics.columns, 1)), 1, noise, shocks
        )[:, 0]
