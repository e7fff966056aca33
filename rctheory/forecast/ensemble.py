"""Many noisy paths from one start, and the expected value and the interval that they give."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import ndtri

from rctheory.forecast.baselines import persistence
from rctheory.forecast.noise import draw_shocks, even_noise
from rctheory.forecast.predictor import Predictor
from rctheory.forecast.rule import Indices, Noise
from rctheory.forecast.windows import learnable, unbroken
from rctheory.progress import progress_bar
from rctheory.validation import Array

LEVELS = (0.5, 0.9)
"""The levels at which intervals are calibrated. Others take their factors from these."""
BACKTEST = 16
TEAM = 3
_RESERVOIR_PATHS, _LINEAR_PATHS, _LEAST_PATHS = 128, 256, 40
_MOST_VALUES = 2 * 10**7
_BLOCK = 1000
_STRANGE_RATIO, _STRANGE_DISTANCE, _LINEAR_EXCESS = 3.0, 0.25, 1.2
# A size estimated from the few errors of the backtest is itself in doubt.
_BACKTEST_MARGIN = 1.2
_SETTLED = 0.05
_USUAL_RANGE, _RANGE_MARGIN = 3.0, 0.1


@dataclass(frozen=True)
class Calibration:
    """What held-out forecasts taught about the ensemble."""

    leads: Array
    factors: Array
    """By which the distance from the median to each edge is stretched, as (level, edge, lead, column)."""
    caution: Array
    """For each column, the error variance of the ensemble's mean, as a share of the paths' variance."""
    climate: Array
    """Evenly spaced quantiles (Q, d) of the series, or none if it is no guide to the far future."""

    @classmethod
    def none(cls, columns: int) -> "Calibration":
        return cls(
            np.ones(1), np.ones((len(LEVELS), 2, 1, columns)), np.full(columns, 0.05), np.empty((0, columns))
        )

    def at(self, level: float, leads: Indices) -> Array:
        share = np.interp(level, LEVELS, (0, 1))
        factors = (1 - share) * np.log(self.factors[0]) + share * np.log(self.factors[1])
        return np.exp(
            np.apply_along_axis(lambda each: np.interp(np.log(leads), np.log(self.leads), each), 1, factors)
        )


@dataclass(frozen=True)
class Ensemble:
    """Each path follows a few members of ``predictor``, with ``noise``. As they part, ``linear`` takes over."""

    predictor: Predictor
    linear: Predictor
    noise: Noise
    calibration: Calibration
    wanders: bool
    """Whether the series has a trend or a unit root, so that its forecasts never settle."""

    @property
    def memory(self) -> int:
        return max(self.predictor.memory, self.linear.memory)

    @property
    def reach(self) -> int:
        """The most past samples that a forecast makes use of. The second window lets gaps be bridged."""
        return max(self.predictor.dynamics.warm_up, 2 * self.memory) + BACKTEST

    @property
    def is_linear(self) -> bool:
        return self.predictor is self.linear

    def paths(
        self,
        window: Array,
        correction: Array,
        steps: int,
        count: int,
        rng: np.random.Generator,
        *,
        even: bool,
    ) -> Iterator[Array]:
        """``count`` paths from one launch, or from a window for each, in blocks (count, steps, d)."""
        teams = self._teams(count, rng)
        windows, corrections = window + np.zeros((count, 1)), np.tile(correction, (count, 1, 1))
        for done in range(0, steps, _BLOCK):
            shocks = draw_shocks(self.noise, count, min(_BLOCK, steps - done), rng, even=even)
            run = self.predictor.run(windows, corrections, shocks.shape[1], self.noise, shocks, teams)
            yield self.predictor.plain(run)

    def _teams(self, count: int, rng: np.random.Generator) -> Indices:
        members = self.predictor.dynamics.members
        return np.ascontiguousarray(rng.random((count, members)).argsort(axis=1)[:, : team_size(members)])

    def outlook(self, past: Array, steps: int, level: float | None, count: int | None = None) -> Array:
        """The expected values after ``past``, and the edges of their interval if there is a level: (3, steps, d)."""
        usual = _LINEAR_PATHS if self.is_linear else _RESERVOIR_PATHS
        count = count or int(np.clip(_MOST_VALUES // (steps * past.shape[1]), _LEAST_PATHS, usual))
        expected = linear = self.linear.forecast(past, np.array([len(past)]), steps)[0]
        found = self._simulated(past, linear, level, count) if level else None
        if not self.is_linear:
            # Errors that grow less than noise would are mostly the model's own. The members stand for those
            # already, and noise in their place pushes paths off the attractor, which biases the mean.
            feedback = self.noise.feedback
            if self.predictor.dynamics.filter_ratio is None and feedback.min() < 1:
                calm = self.noise._replace(feedback=feedback * np.minimum(feedback, 1))
                expected = replace(self, noise=calm)._simulated(past, linear, None, count // 2)[0]
            else:
                expected = (self._simulated(past, linear, None, count) if found is None else found)[0]
        if found is None:
            return np.array([expected] * 3)
        # A narrow interval of a skewed law may rightly miss its mean.
        if level and level >= 0.8:
            return np.array([expected, np.minimum(found[1], expected), np.maximum(found[2], expected)])
        return np.array([expected, *found[1:]])

    def _simulated(self, past: Array, linear: Array, level: float | None, count: int) -> Array:
        """The paths' relaxed mean and their calibrated edges, given the ``linear`` forecast (steps, d)."""
        # Each history has draws of its own, so that their luck averages out over many forecasts.
        rng = np.random.default_rng(zlib.crc32((np.nan_to_num(past[-2:]).round(3) + 0.0).tobytes()))
        steps, found, done = len(linear), np.empty((4, *linear.shape)), 0
        (window,), (correction,) = self.predictor.launch(past, np.array([len(past)]))
        gaps, first = np.isnan(past), 1
        if gaps[-self.predictor.memory :].any():
            # The paths have already run through the gaps, so they are calibrated as for a longer lead.
            window, first = window + self._doubts(past, count, rng), 1 + int(gaps.any(axis=1).sum())
        blocks = self.paths(window, correction, steps, count, rng, even=True)
        if steps > _BLOCK:
            blocks = progress_bar(blocks, total=-(-steps // _BLOCK), desc="Forecasting")
        for paths in blocks:
            leads = done + np.arange(paths.shape[1])
            mean, variance, done = paths.mean(axis=0), paths.var(axis=0), leads[-1] + 1
            found[:, leads] = (
                mean,
                variance,
                *(self._edges(paths, level, first + leads) if level else (mean, mean)),
            )
            settled = (mean.var(axis=0) <= _SETTLED * variance.mean(axis=0)).all()
            if settled and not self.wanders and done < steps:
                found[:, done:] = found[:, leads[_BLOCK // 2 :]].mean(axis=1, keepdims=True)
                found[0, done:] = linear[done:]
                break
        mean, variance, *edges = found
        found = np.array([relaxed(mean, variance, linear, self.calibration.caution), *edges])
        if len(climate := self.calibration.climate):
            usual = np.quantile(climate, 0.5 + np.array([-0.5, 0.5]) * (level or 0), axis=0)
            forgotten = np.array(np.broadcast_arrays(linear, *usual))
            found += _spent(mean - climate.mean(axis=0), variance) * (forgotten - found)
        return found

    def _doubts(self, past: Array, count: int, rng: np.random.Generator) -> Array:
        """For each path, by how much the gaps in the last window differ from the rule's own filling.

        The paths set out from the last unbroken window, and are put back on the history wherever it is known.
        """
        predictor, (memory, columns) = self.predictor, (self.predictor.memory, past.shape[1])
        own, whole = predictor.own(past), np.flatnonzero(unbroken(past) >= memory)
        filled, gaps = predictor.dynamics.bridged(own), np.isnan(own)
        begin = whole[-1] + 1 if len(whole) else memory
        # With no such window, a gap in the first is in doubt by the usual change for each step from a known value.
        rows = np.arange(len(own))
        away = np.array([np.abs(rows[:memory, None] - rows[~each]).min(axis=1) for each in gaps.T]).T
        changes = np.ma.masked_invalid(np.diff(own, axis=0) ** 2).mean(axis=0).filled(1.0) ** 0.5
        doubt = np.minimum(away * changes, 1) * (not len(whole))
        windows = (filled[begin - memory : begin] + doubt * rng.normal(size=(count, *doubt.shape))).reshape(
            count, -1
        )
        teams = self._teams(count, rng)
        for row in own[begin:]:
            shocks = draw_shocks(self.noise, count, 1, rng, even=False)
            predictor.run(windows, np.zeros((count, columns, 1)), 1, self.noise, shocks, teams)
            windows[:, -columns:] = np.where(np.isnan(row), windows[:, -columns:], row)
        centre = windows.mean(axis=0) if self.is_linear else filled[-memory:].ravel()
        return (windows - centre) * gaps[-memory:].ravel()

    def _edges(self, paths: Array, level: float, leads: Indices) -> Array:
        def reaches(level: float) -> Array:
            # Past the outermost paths, the tails are continued as a normal law's.
            seen = min(level, 1 - 2 / len(paths))
            edges = np.quantile(paths, [0.5 - seen / 2, 0.5 + seen / 2], axis=0, method="hazen")
            beyond = ndtri(0.5 - level / 2) / ndtri(0.5 - seen / 2) if seen < level else 1
            return np.abs(edges - median) * beyond * self.calibration.at(level, leads)

        median = np.median(paths, axis=0)
        below, above = np.max([reaches(each) for each in (*LEVELS, level) if each <= level], axis=0)
        return np.clip([median - below, median + above], *self._limits(paths))

    def _limits(self, paths: Array) -> tuple[Array, Array]:
        """Stretching takes no edge outside what is plausible, unless the paths go there themselves."""
        low, high = map(self.predictor.plain, self.predictor.guard[:2])
        return np.minimum(low, paths.min(axis=0)), np.maximum(high, paths.max(axis=0))

    def facing(self, past: Array) -> "Ensemble":
        """This ensemble; or, if it fails on the end of ``past``, one that expects errors as large as those."""
        predictor, columns = self.predictor, past.shape[1]
        rows = learnable(past, np.arange(len(past)), predictor.memory)[-BACKTEST:]
        if not len(rows):
            distance = self._distance_to_analogues(past)
            strange = distance > _STRANGE_DISTANCE + _STRANGE_RATIO * self.noise.scales.mean()
            return self._expecting(predictor, np.full(columns, distance)) if strange else self
        expected = predictor.next_values(past, rows)[1]
        errors = predictor.own(past[rows]) - expected
        scales = np.maximum(predictor.next_values(past, rows, self.noise)[1] - expected, 1e-15)
        usual = _size(
            sliding_window_view(self.noise.shocks, min(BACKTEST, len(self.noise.shocks)), axis=0), -1
        )
        rare = np.quantile(usual, 0.95, axis=0)
        # A linear rule errs alike in all states, so less of an excess shows that the history differs.
        limit = np.clip(_LINEAR_EXCESS * rare, 0, _STRANGE_RATIO) if self.is_linear else _STRANGE_RATIO
        facing, least = self, _size(past[rows] - predictor.plain(expected)).sum()
        if (_size(errors / scales) > np.maximum(rare, limit)).any():
            facing = self._expecting(predictor, _size(errors))
            if len(late := rows[rows >= self.linear.memory]):
                by_line = _size(past[late] - self.linear.next_values(past, late)[1])
                if by_line.sum() <= least:
                    facing, least = self._expecting(self.linear, by_line), by_line.sum()
        if self._is_displaced(past[rows]) and (changes := _size(past[rows] - past[rows - 1])).sum() < least:
            stay = Predictor.unguarded(persistence(columns))
            return replace(self._expecting(stay, changes), linear=stay, wanders=True)
        return facing

    def _is_displaced(self, recent: Array) -> bool:
        """Whether the samples sit at a level that the training series never reached, and so need not leave it."""
        climate = self.calibration.climate
        low, high = climate[[0, -1]] if len(climate) else (-_USUAL_RANGE, _USUAL_RANGE)
        beyond = np.abs(np.median(recent, axis=0) - (low + high) / 2) > (0.5 + _RANGE_MARGIN) * (high - low)
        return not self.wanders and bool(beyond.any())

    def _expecting(self, predictor: Predictor, errors: Array) -> "Ensemble":
        noise, calibration = even_noise(_BACKTEST_MARGIN * errors), Calibration.none(len(errors))
        return replace(self, predictor=predictor, noise=noise, calibration=calibration)

    def _distance_to_analogues(self, past: Array) -> float:
        """How far the last few samples are from the most similar in the training series."""
        recent, analogues = (
            self.predictor.own(past[-min(self.predictor.memory, 8) :]),
            self.predictor.guard.analogues,
        )
        if not len(analogues):
            return 0.0
        stretches = sliding_window_view(analogues, recent.size)[:: past.shape[1]]
        return float(_size(np.nan_to_num(stretches - recent.ravel()), -1).min())


def team_size(members: int) -> int:
    """How many of the members one path follows."""
    return min(TEAM, -(-members // 2))


def relaxed(mean: Array, variance: Array, linear: Array, caution: Array) -> Array:
    """The paths' ``mean``, drawn towards ``linear`` as far as their difference may be error. Leads are axis −2."""
    signal, doubt = _recent_sum((mean - linear) ** 2), caution * _recent_sum(variance)
    return mean + (linear - mean) * doubt / np.maximum(signal + doubt, np.finfo(float).tiny)


def _spent(anomaly: Array, variance: Array) -> Array:
    """From 0 to 1, how far the paths have forgotten their start: they are as wide as the series, about its mean."""
    leads = np.arange(len(variance))[:, None]
    signal, spread = (_recent_sum(each) / (leads + 1 - 2 * leads // 3) for each in (anomaly**2, variance))
    return (
        np.clip((0.12 - signal) / 0.1, 0, 1)
        * np.clip((spread - 0.5) / 0.25, 0, 1)
        * np.clip(leads / 4 - 1, 0, 1)
    )


def _recent_sum(values: Array) -> Array:
    """At each lead, the sum over the last third of the leads so far."""
    totals, leads = np.insert(values.cumsum(axis=-2), 0, 0, axis=-2), np.arange(values.shape[-2])
    return totals[..., leads + 1, :] - totals[..., 2 * leads // 3, :]


def _size(errors: Array, axis: int = 0) -> Array:
    return np.sqrt(np.mean(errors**2, axis=axis))
