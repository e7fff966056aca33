"""From recordings to a model: screen the samples, search, compare with the baselines, and calibrate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rctheory.forecast import baselines
from rctheory.forecast.calibration import Rehearsal, calibrated
from rctheory.forecast.comparison import EXACT, Record, clearly_leads, relative_errors
from rctheory.forecast.design import short_designs
from rctheory.forecast.dynamics import Dynamics
from rctheory.forecast.ensemble import Ensemble
from rctheory.forecast.folds import MAX_LEAD, Fold, longest_memory, make_folds
from rctheory.forecast.gaussian_process import GaussianProcess
from rctheory.forecast.lineup import Lineup
from rctheory.forecast.model import METHODS, Example, Findings, Model, empty_rows, floored
from rctheory.forecast.predictor import Predictor
from rctheory.forecast.rule import Indices
from rctheory.forecast.screening import Mask, filled_in, ordinary_range, splined, strays
from rctheory.forecast.search import Allowance, ShortTuner, Tuner
from rctheory.forecast.skill import COVERAGE, VALID_ERROR
from rctheory.forecast.units import Root, Units
from rctheory.forecast.windows import learnable, unbroken
from rctheory.validation import Array

MAX_TRAINING_SAMPLES = 250_000
SHORT = 3500
"""Up to this many samples, none can be spared, and every fifth is held out in turn."""
_MAX_HELD_OUT = 20_000
_CALIBRATING_SHARE, _LEAST_WORK = 0.22, 0.2
_ROOT_GAIN = 0.05


@dataclass(frozen=True)
class _Samples:
    """A standardised series whose recordings end at ``ends``, and what is known of it before any search."""

    series: Array
    ends: Indices
    memory: int
    wandering: Mask
    zero: Array
    """Where each column's 0 lies."""

    @property
    def rows(self) -> Indices:
        return np.flatnonzero(unbroken(self.series))

    def baseline(self, method: str, rows: Indices) -> Predictor:
        if method == "autoregression":
            return Predictor.unguarded(
                baselines.autoregression(self.series, rows, self.memory, self.wandering)
            )
        if method == "mean":
            return Predictor.unguarded(baselines.constant(self.series[rows].mean(axis=0)))
        return Predictor.unguarded(baselines.persistence(self.series.shape[1]))

    def guarded(self, dynamics: Dynamics, rows: Indices, root: Root | None = None) -> Predictor:
        return Predictor.guarded(dynamics, self.series, rows, np.where(self.wandering, 1.0, 0.25), root)


@dataclass(frozen=True)
class _Found:
    lineup: Lineup
    predictors: list[Predictor]
    """One for each fold."""
    final: Callable[[], Predictor]
    tuner: Tuner


def fit_model(
    recordings: Sequence[Array],
    allowance: Allowance,
    rng: np.random.Generator,
    report: Callable[[float], object],
) -> Model:
    """The model of recordings (T, d), in which NaN is a gap."""
    values, ends = _end_to_end(recordings)
    longest_memory(values)  # Refuses a series that is mostly gaps.
    ordinary = np.array([ordinary_range(column / 4) for column in values.T]).T * 4
    outliers = strays(values, ordinary, at_end=True)
    filled = np.column_stack(
        [filled_in(column) | splined(column) for column in np.where(outliers, np.nan, values).T]
    )
    screened = np.where(outliers | filled, np.nan, values)
    memory, units = longest_memory(screened), Units.of_columns(screened)
    series = units.remove(screened)
    is_short = int(np.count_nonzero(unbroken(series) > 1)) <= SHORT
    memory = memory if is_short else min(memory, int(np.count_nonzero(unbroken(series))) // 10)
    wandering = np.array([baselines.wanders(column, memory) for column in series.T])
    samples = _Samples(series, ends, memory, wandering, units.remove(np.zeros(series.shape[1])))
    ensemble, findings = _fit(samples, _folds(samples, in_turn=is_short), allowance, rng, report)
    least = np.nanmin(screened, axis=0)
    # A law that holds exactly is followed through zero.
    is_exact = findings.method != "reservoir" and ensemble.noise.scales.max() < EXACT
    floor = np.where((least >= 0) & (not is_exact), least * 1e-9, -np.inf)
    skill = {
        m: tuple(map(lambda s, scale: s.scaled(scale), each, units.scale))
        for m, each in findings.skill.items()
    }
    example = findings.example and Example(*map(units.restore, vars(findings.example).values()))
    findings = replace(
        findings,
        skill=skill,
        example=example and replace(example, outlook=floored(example.outlook, floor)),
        samples=int(np.count_nonzero(unbroken(values))),
        outliers=int(outliers.sum()),
        filled=int(filled.sum()),
    )
    tail = units.remove(recordings[-1][-ensemble.reach - empty_rows(recordings[-1]) :])
    report(1.0)
    return Model(units, ensemble, findings, tail, units.remove(ordinary), floor)


def _end_to_end(recordings: Sequence[Array]) -> tuple[Array, Indices]:
    """The last samples of the recordings, with an empty row between them, and the row at which each ends."""
    gap = np.full((1, recordings[0].shape[1]), np.nan)
    kept = [each[: len(each) - empty_rows(each)][-MAX_TRAINING_SAMPLES:] for each in recordings]
    values = np.concatenate([part for each in kept for part in (gap, each)][1:])
    ends = np.cumsum([len(each) + 1 for each in kept]) - 1 - max(len(values) - MAX_TRAINING_SAMPLES, 0)
    return values[-MAX_TRAINING_SAMPLES:], ends


def _folds(samples: _Samples, *, in_turn: bool) -> list[Fold]:
    """Each fifth in turn, or else the last fifth alone."""
    series, rows = samples.series, samples.rows
    if in_turn:
        return make_folds(series, samples.ends, samples.memory, ShortTuner.blocks, MAX_LEAD, len(series))
    usable = learnable(series, rows, samples.memory)
    block = usable[-min(len(rows) // 5, len(usable) // 3, _MAX_HELD_OUT) :]
    return [Fold(rows[rows < block[0]], block, samples.ends, MAX_LEAD)]


def _fit(
    samples: _Samples,
    folds: list[Fold],
    allowance: Allowance,
    rng: np.random.Generator,
    report: Callable[[float], object],
) -> tuple[Ensemble, Findings]:
    """The ensemble and the findings, both in standard units."""
    series, wanders, span = (
        samples.series,
        bool(samples.wandering.any()),
        sum(len(fold.block) for fold in folds),
    )
    trained = {method: [samples.baseline(method, fold.rows) for fold in folds] for method in METHODS[1:]}
    records = {method: Record.of(folds, predictors, series) for method, predictors in trained.items()}
    exact = bool(records["autoregression"].first.max() < EXACT)
    found = _search(samples, folds, allowance, rng, lambda done: report(0.65 * done), briefly=exact)
    trained["reservoir"] = found.predictors
    records = {"reservoir": Record.of(folds, found.predictors, series)} | records
    report(0.75)
    errors = relative_errors(records)
    # Of equal errors, the first is the simpler method's.
    baseline = min(
        ("persistence" if wanders else "mean", "autoregression"), key=lambda m: round(errors[m], 12)
    )
    ours, theirs = records["reservoir"], records[baseline]
    wins = not exact and errors["reservoir"] < errors[baseline] and clearly_leads(ours, theirs, span)
    # Inside a trend a reservoir only has to interpolate, so it must also lead at the end.
    latest = slice(len(ours.first) // len(folds))
    wins = wins and not (wanders and np.median(ours.first[latest] - theirs.first[latest]) >= 0)
    method = "reservoir" if wins else baseline
    tolerances = _tolerances(series, records, method)
    skill = {each: record.skill(tolerances) for each, record in records.items()}
    linear = samples.baseline(baseline, samples.rows)
    final = found.final() if wins else linear
    report(0.85)
    rehearsals = list(map(Rehearsal, folds, trained[method], trained[baseline]))
    if not wins and len(folds) == 1 and len(series) <= _MAX_HELD_OUT:
        refits = [(fold, samples.baseline(method, fold.rows)) for fold in _folds(samples, in_turn=True)]
        rehearsals = [Rehearsal(fold, predictor, predictor) for fold, predictor in refits]
    leads = min(len(skill[method][0].band), 3 * max(each.valid_horizon for each in skill[method]) + 100)
    ensemble = calibrated(
        (final, linear),
        rehearsals,
        series,
        leads,
        wanders=wanders,
        time_scale=found.tuner.time_scale,
        work=max(_CALIBRATING_SHARE * found.tuner.work, _LEAST_WORK),
        rng=rng,
    )
    findings = Findings(
        method, baseline, found.lineup, skill, errors, tolerances, len(series), span, len(folds)
    )
    return ensemble, replace(findings, example=_example(ensemble, rehearsals[0], series, leads))


def _search(
    samples: _Samples,
    folds: list[Fold],
    allowance: Allowance,
    rng: np.random.Generator,
    report: Callable[[float], object],
    *,
    briefly: bool,
) -> _Found:
    series, rows = samples.series, samples.rows
    if len(folds) == 1:
        early = series[: folds[0].block[0]]
        tuner = Tuner(early, samples.ends, samples.memory, allowance, rng, report)
        lineup = tuner.choose(briefly=briefly)
        first = samples.guarded(lineup.fit(early, folds[0].rows), folds[0].rows)
        return _Found(lineup, [first], lambda: samples.guarded(lineup.fit(series, rows), rows), tuner)
    root = None if briefly else _better_root(samples)
    short = ShortTuner(
        root.take(series) if root else series, samples.ends, samples.memory, allowance, rng, report
    )
    low, high = np.nanmin(series) - samples.zero[0], np.nanmax(series) - samples.zero[0]
    may_be_symmetric = series.shape[1] == 1 and -3 * low > high > -low / 3
    lineup, learned = short.choose_and_fit(samples.zero[0] if may_be_symmetric else None, briefly=briefly)
    predictors = [samples.guarded(each, fold.rows, root) for each, fold in zip(learned, folds, strict=False)]
    return _Found(lineup, predictors, lambda: samples.guarded(learned[-1], rows, root), short)


def _better_root(samples: _Samples) -> Root | None:
    """The square root of a positive series with bursts, if a kernel readout finds the data likelier on that scale."""
    series, origin = samples.series, float(samples.zero[0])
    if series.shape[1] > 1 or np.nanmean(series**3) < 0.4 or not -1e-9 <= np.nanmin(series) - origin < 2:
        return None
    root, design = Root.of(series, origin - 0.01), short_designs("kernel", 1, 0)[0].within(samples.memory, 1)
    rows = learnable(series, samples.rows, design.memory)
    plain, rooted = (
        GaussianProcess(design, each, rows, 0, 0).surprise for each in (series, root.take(series))
    )
    stretch = -np.log(2 * root.spread * np.sqrt(series[rows] - root.origin)).mean()
    return root if rooted - stretch < plain - _ROOT_GAIN else None


def _tolerances(series: Array, records: dict[str, Record], method: str) -> Array:
    """Heavy tails swell the standard deviation until a constant stays valid, so the limit is tightened for them.

    A reservoir keeps the usual limit where it lasts more than twice as long as any constant.
    """
    (low, high), usual = np.nanquantile(series, [0.2, 0.8], axis=0), np.full(series.shape[1], VALID_ERROR)
    ours, *constants = (
        np.array([skill.valid_horizon for skill in records[each].skill(usual)])
        for each in ("reservoir", "persistence", "mean")
    )
    earned = (method == "reservoir") & (ours > 2 * np.max(constants, axis=0))
    return np.where(
        earned | (np.nanmax(np.abs(series), axis=0) == 0), usual, np.clip((high - low) / 3, EXACT, usual)
    )


def _example(ensemble: Ensemble, rehearsal: Rehearsal, series: Array, leads: int) -> Example:
    start, is_linear = rehearsal.fold.block[:1], ensemble.is_linear
    steps, past = min(leads, int(rehearsal.fold.leads(start)[0])), series[: start[0]][-ensemble.reach - 100 :]
    trained = replace(
        ensemble, predictor=rehearsal.predictor, linear=rehearsal.predictor if is_linear else rehearsal.linear
    )
    outlook = trained.outlook(past, steps, COVERAGE, count=None if steps < 300 else 24)
    baseline = rehearsal.linear.forecast(series, start, steps)[0]
    return Example(past[-100:], rehearsal.fold.truth(series, start, steps)[0], outlook, baseline)
