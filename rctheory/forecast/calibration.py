"""Fitting an ensemble's noise, spread and caution to the errors that it makes on held-out samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rctheory.forecast.ensemble import LEVELS, Calibration, Ensemble, relaxed, team_size
from rctheory.forecast.folds import Fold
from rctheory.forecast.noise import fit_noise
from rctheory.forecast.predictor import Predictor
from rctheory.forecast.rule import Noise, stepping_work
from rctheory.validation import Array

ONE_STEP_ROWS = 1500
PATHS, PILOT_PATHS = 20, 8
QUANTILES = (0.5, *(0.5 + side * level / 2 for level in LEVELS for side in (-1, 1)))
_STARTS = 15, 400
_CAUTIONS = np.array([0.06, 0.1, 0.2, 0.4, 1.0, 3.0])
_FEEDBACKS = np.array([1, 0.7, 1.4, 0.5, 0.35, 0.25, 0.15, 0.08, 0.03])
# The median of Student's ratio for so many paths.
_MEDIAN_RATIO = 0.75
_LOOKUP_WORK = 5e-7


@dataclass(frozen=True)
class Rehearsal:
    """A fold, and the predictors that were trained without its block."""

    fold: Fold
    predictor: Predictor
    linear: Predictor


def calibrated(
    final: tuple[Predictor, Predictor],
    rehearsals: Sequence[Rehearsal],
    series: Array,
    leads: int,
    *,
    wanders: bool,
    time_scale: int,
    work: float,
    rng: np.random.Generator,
) -> Ensemble:
    """The ensemble of the ``final`` predictor and linear rule, rehearsed up to ``leads`` for about ``work``."""
    noise = _held_out_noise(rehearsals, series, time_scale)
    ensemble = Ensemble(*final, noise, Calibration.none(series.shape[1]), wanders)
    dynamics = ensemble.predictor.dynamics
    step = stepping_work(dynamics.rule, team_size(dynamics.members) * dynamics.columns) + _LOOKUP_WORK
    reach = np.mean([np.minimum(each.fold.leads(each.fold.block), leads).mean() for each in rehearsals])
    starts = int(np.clip(work / (step * PATHS * reach + 1e-3), *_STARTS))
    if not ensemble.is_linear:
        muted = replace(ensemble, noise=noise._replace(feedback=0 * noise.feedback))
        (truth, mean, unfed, *_), (_, _, fed, *_) = (
            _rehearse(each, rehearsals, series, leads, starts * 2 // 5, PILOT_PATHS, rng)
            for each in (muted, ensemble)
        )
        by_column = np.moveaxis(np.array([np.abs(truth - mean), unfed, fed]), -1, 0)[..., 1:]
        ensemble = replace(
            ensemble, noise=noise._replace(feedback=np.array([_feedback(*c) for c in by_column]))
        )
    truth, mean, variance, linear, median, *edges = _rehearse(
        ensemble, rehearsals, series, leads, starts, PATHS, rng
    )
    span = sum(len(each.fold.block) for each in rehearsals)
    middles, factors = _factors(truth - median, np.array(edges) - median, span)
    caution, climate = _caution(truth, mean, variance, linear), ensemble.calibration.climate
    if not wanders:
        climate = np.nanquantile(series, np.linspace(0, 1, 1001), axis=0, method="weibull")
    return replace(ensemble, calibration=Calibration(middles, factors, caution, climate))


def _held_out_noise(rehearsals: Sequence[Rehearsal], series: Array, time_scale: int) -> Noise:
    parts, width = [], min(each.predictor.memory for each in rehearsals) * series.shape[1]
    for each in rehearsals[::-1]:
        rows = each.fold.starts(ONE_STEP_ROWS // len(rehearsals))
        windows, expected = each.predictor.next_values(series, rows)
        parts.append((windows[:, -width:], expected, each.predictor.own(series[rows]) - expected, rows))
    windows, expected, errors, rows = map(np.concatenate, zip(*parts, strict=True))
    return fit_noise(windows, expected, errors, rows, time_scale)


def _rehearse(
    ensemble: Ensemble,
    rehearsals: Sequence[Rehearsal],
    series: Array,
    leads: int,
    starts: int,
    count: int,
    rng: np.random.Generator,
) -> Array:
    """The truth, the paths' mean and variance, the linear forecast and the paths' quantiles, by start and lead."""
    found = []
    for each in rehearsals:
        rows, trained = (
            each.fold.starts(starts // len(rehearsals)),
            replace(ensemble, predictor=each.predictor),
        )
        lengths = np.minimum(each.fold.leads(rows), leads)
        paths = np.full((count, len(rows), leads, series.shape[1]), np.nan)
        for row, launch in enumerate(zip(*each.predictor.launch(series, rows), lengths, strict=True)):
            paths[:, row, : lengths[row]] = np.hstack(list(trained.paths(*launch, count, rng, even=False)))
        linear = np.full(paths.shape[1:], np.nan)
        linear[:, : lengths.max()] = each.linear.forecast(series, rows, lengths)
        # With these plotting positions, a fresh path falls below a quantile as often as its name says.
        quantiles = np.quantile(paths, QUANTILES, axis=0, method="weibull")
        truth = each.fold.truth(series, rows, leads)
        found.append([truth, paths.mean(axis=0), paths.var(axis=0, ddof=1), linear, *quantiles])
    return np.concatenate(found, axis=1)


def _feedback(errors: Array, unfed: Array, fed: Array) -> float:
    """The share of the noise to feed back, nearest to all, at which the paths spread as the errors typically grow.

    ``unfed`` and ``fed`` are the paths' variances with none of it and with all. Members that disagree spread
    them too, and what they explain is not noise.
    """
    growing = (unfed > 0) & (fed < 0.1) & ~np.isnan(errors)
    if np.count_nonzero(growing) < 20:
        return 1.0
    errors, unfed, fed = errors[growing], unfed[growing], fed[growing]
    spreads = np.sqrt(unfed + _FEEDBACKS[:, None] ** 2 * np.maximum(fed - unfed, 0))
    misses = np.abs(np.log(np.median(errors / spreads, axis=1) / _MEDIAN_RATIO + 1e-9))
    return float(_FEEDBACKS[np.argmax(misses <= misses.min() + 0.1)])


def _factors(errors: Array, reaches: Array, span: int) -> tuple[Array, Array]:
    """Leads, and for each the factors that make the edges hold their share of the errors.

    Where few forecasts fit end to end in the ``span`` of held-out samples, a share may be off by chance, and
    only the part of the miss that chance does not explain is made up for.
    """
    starts, leads, columns = errors.shape
    borders = np.unique(np.minimum(np.round(1.6 ** np.arange(20)), leads + 1)).astype(int)
    factors = np.ones((len(LEVELS), 2, len(borders) - 1, columns))
    for level, side, group, column in np.ndindex(factors.shape):
        first, last, share = borders[group], borders[group + 1], 0.5 + LEVELS[level] / 2
        place = np.s_[:, first - 1 : last - 1, column]
        known = ~np.isnan(errors[place])
        ratios = (
            (2 * side - 1) * errors[place] / np.maximum(np.abs(reaches[2 * level + side][place]), 1e-15)
        )[known]
        if len(ratios):
            held = np.mean(ratios <= 1)
            independent = min(len(ratios), 3 * starts, 2 * span / first)
            explained = share * (1 - share) / independent / max((share - held) ** 2, 1e-12)
            if explained < 1:
                factors[level, side, group, column] = np.quantile(ratios, share + explained * (held - share))
    return np.sqrt(borders[:-1] * (borders[1:] - 1)), np.clip(factors, 0.05, 100)


def _caution(truth: Array, mean: Array, variance: Array, linear: Array) -> Array:
    """The least caution that is within 2% of the best, less what the few paths of a rehearsal add to it."""
    losses = []
    for caution in _CAUTIONS:
        squares = np.nansum((truth - relaxed(mean, variance, linear, caution)) ** 2, axis=0)
        weights = 1 / np.sqrt(np.arange(1, len(squares) + 1))
        losses.append(weights @ np.log(squares + 1e-30) / weights.sum())
    return _CAUTIONS[np.argmax(losses <= np.min(losses, axis=0) + 0.02, axis=0)] - 1 / PATHS
