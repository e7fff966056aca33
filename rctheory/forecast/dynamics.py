"""A learned rule in use: launching from observed samples, running closed loop, and removing noise."""

from dataclasses import dataclass

import numpy as np

from rctheory.forecast import adaptation, kernels
from rctheory.forecast.rule import Indices, Rule
from rctheory.forecast.windows import windows_before
from rctheory.validation import Array

_WARM_UP_WINDOWS = 6
_FILTER_BLOCK = 10_000


@dataclass(frozen=True)
class Dynamics:
    """A rule for a series (T, columns), and how far to trust it over the observations at a launch.

    ``filter_ratio`` is the variance of the rule's error over that of the observation noise. With None the
    observations are taken as they are; otherwise a Kalman filter cleans them first. An ``adaptive`` rule is
    corrected for the errors that it made on the history.

    >>> from rctheory.forecast.rule import linear_rule
    >>> Dynamics(linear_rule(np.array([2.0]))).run(np.array([[1.0]]), steps=3)[0].ravel()
    array([2., 4., 8.])
    """

    rule: Rule
    columns: int = 1
    filter_ratio: float | None = None
    adaptive: bool = False

    @property
    def memory(self) -> int:
        """The number of past samples that the rule reads."""
        return self.rule.taps.shape[2] // self.columns

    @property
    def members(self) -> int:
        """The number of members that predict each column."""
        return len(self.rule.taps) // self.columns

    @property
    def warm_up(self) -> int:
        """The most past samples that a launch makes use of."""
        windows = 1 if self.filter_ratio is None else _WARM_UP_WINDOWS
        return self.memory * windows + self.adaptive * adaptation.SPAN

    def bridged(self, series: Array) -> Array:
        """The series with the rule's predictions in its gaps, and straight lines in those of its first window."""
        gaps = np.isnan(series)
        if not gaps.any():
            return series
        filled, rows = series.copy(), np.arange(len(series))
        for column, known in enumerate(~gaps.T):
            filled[: self.memory, column] = np.interp(rows[: self.memory], rows[known], series[known, column])
        low, high = np.nanmin(series, axis=0), np.nanmax(series, axis=0)
        margin = np.maximum(high - low, 3.0)
        kernels.bridge(self.rule, filled.reshape(-1), low - margin, high + margin)
        return filled

    def launch(self, series: Array, starts: Indices) -> Array:
        """For each start, in rising order, the window that precedes it, estimated from the past alone."""
        if self.filter_ratio is None:
            return windows_before(series, starts, self.memory)
        windows, done = np.empty((len(starts), self.memory * self.columns)), -self.warm_up
        for row, start in enumerate(starts):
            if start - done >= self.warm_up:
                done = max(start - self.warm_up, 0) + self.memory
                window, covariance = series[done - self.memory : done], np.eye(windows.shape[1])
            window = windows[row] = self._filter(window, covariance, series[done:start])[0]
            done = start
        return windows

    def corrections(self, series: Array, starts: Indices) -> Array:
        """For each start, in rising order, what `run` should add to the rule, judged from the past alone."""
        if not self.adaptive:
            return np.zeros((len(starts), self.columns, 1))
        known = series[max(starts[0] - self.warm_up, 0) : starts[-1]]
        windows = windows_before(known, np.arange(self.memory, len(known)), self.memory)
        errors = known[self.memory :] - self.run(windows, 1)[0][:, 0]
        spans = [slice(max(end - adaptation.SPAN, 0), end) for end in starts - starts[-1] + len(errors)]
        recent = windows[:, -adaptation.LAGS :]
        return np.array([[adaptation.correction(recent[s], each) for each in errors[s].T] for s in spans])

    def run(
        self,
        windows: Array,
        steps: int | Indices,
        guide: Array | None = None,
        starts: Indices | None = None,
        tolerance: float = np.inf,
        corrections: Array | None = None,
    ) -> tuple[Array, Indices]:
        """The closed loop from each window, as (P, steps, columns), and its length. Past that a row is NaN.

        Row p stops before all its columns have strayed more than ``tolerance`` from ``guide[starts[p]:]``.
        """
        count, width, longest = *windows.shape, int(np.max(steps))
        paths = np.full((count, width + longest * self.columns), np.nan)
        paths[:, :width] = windows
        lengths = np.full(count, steps, dtype=np.int64)
        guide = np.zeros((longest, self.columns)) if guide is None else guide
        starts = np.zeros_like(lengths) if starts is None else starts
        corrections = np.zeros((count, self.columns, 1)) if corrections is None else corrections
        kernels.run(self.rule, paths, corrections, guide, starts, tolerance, lengths)
        return paths[:, width:].reshape(count, longest, self.columns), lengths

    def denoise(self, series: Array) -> Array:
        """The series less its noise, as the rule estimates it from the samples before and after."""
        cleaned, series = series.copy(), self.bridged(series)
        for begin in range(self.memory, len(series), _FILTER_BLOCK):
            first, end = max(begin - self.warm_up, self.memory), begin + _FILTER_BLOCK
            window, observed = series[first - self.memory : first], series[first : end + self.warm_up]
            _, record = self._filter(window, np.eye(window.size), observed)
            noise = np.empty(observed.shape)
            kernels.smoothed_noise(*record, noise.reshape(-1))
            # Where the filter has lost track, the observations are the better estimate.
            noise[~(np.abs(noise) < 1)] = 0
            cleaned[begin:end] -= noise[begin - first : end - first]
        return cleaned

    def _filter(self, window: Array, covariance: Array, observed: Array) -> tuple[Array, tuple[Array, ...]]:
        path, shape = np.append(window, observed), (observed.size, window.size)
        record = np.zeros(shape), np.zeros(shape), np.zeros(observed.size)
        kernels.kalman_filter(self.rule, self.columns, self.filter_ratio, path, covariance, *record)
        return path[-window.size :], record
