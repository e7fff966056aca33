"""Forecasting problems, and the valid time by which forecasts of them are judged."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from reservoirpy.datasets import santafe_laser

from rctheory.systems import attractors
from rctheory.validation import Array

TRAINING = 20_000
WARM_UP = 1000
STARTS = 40
SPACING = 4000
LENGTH = TRAINING + WARM_UP + STARTS * SPACING + SPACING
"""Enough samples for the last start to run twice the spacing."""

Forecast = Callable[[int, Array], Array]
"""Takes a number of steps and histories (starts, T), and gives (starts, steps)."""


@dataclass(frozen=True)
class Problem:
    observed: Array
    clean: Array
    unit: float
    """The Lyapunov times in one step, or 1 where the valid time is counted in steps."""
    samples: int = TRAINING
    starts: range = range(TRAINING + WARM_UP, LENGTH - SPACING, SPACING)
    steps: int = 2 * SPACING

    @property
    def training(self) -> Array:
        return self.observed[: self.samples]

    def valid_times(self, forecast: Forecast) -> Array:
        """For each start, the time before the error first exceeds 0.3 standard deviations."""
        histories = np.array([self.observed[start - WARM_UP : start] for start in self.starts])
        truth = np.array([self.clean[start : start + self.steps] for start in self.starts])
        valid = np.abs(forecast(self.steps, histories) - truth) <= 0.3 * self.clean.std()
        return self.unit * np.logical_and.accumulate(valid, axis=1).sum(axis=1)


def lorenz(seed: int, noise: float = 0.0) -> Problem:
    rng = np.random.default_rng(seed)
    x = attractors.lorenz(LENGTH, start=rng.normal(size=3), discard=5000)[:, 0]
    return Problem(x + noise * x.std() * rng.normal(size=LENGTH), x, 0.01 * attractors.LORENZ_EXPONENT)


def rossler(seed: int) -> Problem:
    x = attractors.rossler(LENGTH, start=np.random.default_rng(seed).uniform(size=3), discard=5000)[:, 0]
    return Problem(x, x, 0.1 * attractors.ROSSLER_EXPONENT)


def laser(seed: int) -> Problem:
    """Series A of the Santa Fe competition, measured by Hübner, Abraham and Weiss. Every seed gives the same."""
    x = santafe_laser()[:, 0].astype(float)
    return Problem(x, x, 1.0, samples=4000, starts=range(5000, 9500, 100), steps=len(x) - 9400)
