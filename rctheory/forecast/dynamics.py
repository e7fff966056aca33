"""A learned rule in use: launching from observed samples, running closed loop, and removing noise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rctheory.forecast import adaptation, kernels
from rctheory.forecast.kernels import Indices, Rule
from rctheory.validation import Array

_WARM_UP_WINDOWS = 6
_FILTER_BLOCK = 10_000


@dataclass(frozen=True)
class Dynamics:
    """A rule, and how far to trust it over the observations when a forecast is launched.

    ``drift`` is the variance of the rule's error over that of the observation noise. With None the
    observations are taken as they are; otherwise a Kalman filter cleans them first. An ``adaptive`` rule is
    corrected for the errors that it made on the history.

    >>> doubling = Dynamics(linear_rule(np.array([2.0])))
    >>> doubling.run(np.array([[1.0]]), steps=3)[0]
    array([[2., 4., 8.]])
    """

    rule: Rule
    drift: float | None = None
    adaptive: bool = False

    @property
    def memory(self) -> int:
        """The number of past samples that the rule reads."""
        return self.rule.taps.shape[2]

    @property
    def warm_up(self) -> int:
        """The most past samples that a launch makes use of."""
        return self.memory * (1 if self.drift is None else _WARM_UP_WINDOWS) + self.adaptive * adaptation.SPAN

    def launch(self, series: Array, starts: Indices) -> Array:
        """For each start, in rising order, the window that precedes it, estimated from the past alone."""
        if self.drift is None:
            return sliding_window_view(series, self.memory)[starts - self.memory]
        windows, done = np.empty((len(starts), self.memory)), -self.warm_up
        for row, start in enumerate(starts):
            if start - done >= self.warm_up:
                done = max(start - self.warm_up, 0) + self.memory
                window, covariance = series[done - self.memory : done], np.eye(self.memory)
            window = windows[row] = self._filter(window, covariance, series[done:start])[0]
            done = start
        return windows

    def corrections(self, series: Array, starts: Indices) -> Array | None:
        """For each start, in rising order, what `run` should add to the rule, judged from the past alone."""
        if not self.adaptive:
            return None
        known = series[max(starts[0] - self.warm_up, 0) : starts[-1]]
        windows = sliding_window_view(known, self.memory)[:-1]
        errors = known[self.memory :] - self.run(windows, 1)[0][:, 0]
        spans = [slice(max(end - adaptation.SPAN, 0), end) for end in starts - starts[-1] + len(errors)]
        return np.array([adaptation.correction(windows[s, -adaptation.LAGS :], errors[s]) for s in spans])

    def run(
        self,
        windows: Array,
        steps: int,
        guide: Array | None = None,
        starts: Indices | None = None,
        tolerance: float = np.inf,
        corrections: Array | None = None,
    ) -> tuple[Array, Indices]:
        """The closed loop from each window, and its length. Past that length a row is NaN.

        Row p stops before it strays more than ``tolerance`` from ``guide[starts[p]:]``, or where that ends.
        """
        paths = np.full((len(windows), self.memory + steps), np.nan)
        paths[:, : self.memory] = windows
        lengths = np.zeros(len(windows), dtype=np.int64)
        guide = np.zeros(steps) if guide is None else guide
        starts = np.zeros_like(lengths) if starts is None else starts
        corrections = np.zeros((len(windows), 1)) if corrections is None else corrections
        kernels.run(self.rule, paths, corrections, guide, starts, tolerance, lengths)
        return paths[:, self.memory :], lengths

    def denoise(self, series: Array) -> Array:
        """The series less its noise, as the rule estimates it from the samples before and after."""
        cleaned = series.copy()
        for begin in range(self.memory, len(series), _FILTER_BLOCK):
            first, end = max(begin - self.warm_up, self.memory), begin + _FILTER_BLOCK
            observed = series[first : end + self.warm_up]
            _, record = self._filter(series[first - self.memory : first], np.eye(self.memory), observed)
            noise = np.empty(len(observed))
            kernels.smoothed_noise(*record, noise)
            # Where the filter has lost track, the observations are the better estimate.
            noise[~(np.abs(noise) < 1)] = 0
            cleaned[begin:end] -= noise[begin - first : end - first]
        return cleaned

    def _filter(self, window: Array, covariance: Array, observed: Array) -> tuple[Array, tuple[Array, ...]]:
        path, shape = np.concatenate([window, observed]), (len(observed), self.memory)
        record = np.zeros(shape), np.zeros(shape), np.zeros(len(observed))
        kernels.kalman_filter(self.rule, self.drift, path, covariance, *record)
        return path[-self.memory :], record


def single_rule(*arrays: Array) -> Rule:
    """A rule of one member, from the arrays of `Rule` without their first axis."""
    return Rule(*(np.array(array[None], dtype=float, order="C") for array in arrays))


def linear_rule(coefficients: Array, constant: float = 0.0) -> Rule:
    """The rule constant + coefficients·window, with the newest sample last."""
    taps = np.array([coefficients])
    taps[0, -1] -= 1
    none, one = np.zeros((1, 0)), np.ones(1)
    return single_rule(taps, none, none[0], np.zeros((1, 1)), one, constant * one, one[None], none)


def average(rules: Sequence[Rule]) -> Rule:
    """One rule with the members of all, padded to a common shape."""
    sizes = np.max([(*rule.taps.shape[1:], *rule.amplitudes.shape[1:]) for rule in rules], axis=0)
    common = dict(zip("NLKM", sizes, strict=True))

    def pad(array: Array, axes: str) -> Array:
        for axis, name in enumerate(axes[1:], start=1):
            widths = [(0, 0)] * array.ndim
            widths[axis] = (common[name] - array.shape[axis], 0)
            # A spare patch repeats a real one; spare states, samples and waves have no weight.
            array = np.pad(array, widths, mode="edge") if name == "K" else np.pad(array, widths)
        return array

    fields = zip(kernels.AXES, *rules, strict=True)
    return Rule(*(np.concatenate([pad(array, axes) for array in arrays]) for axes, *arrays in fields))
