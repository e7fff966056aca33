"""A fitted model: the three methods, the choice among them, and the guard against runs that blow up."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from rctheory.forecast.baselines import autoregression, persistence
from rctheory.forecast.dynamics import Dynamics
from rctheory.forecast.kernels import Indices
from rctheory.forecast.memory import thinned
from rctheory.forecast.search import MAX_LEAD, Effort, Recipe, Search
from rctheory.forecast.skill import LEAST_ERROR, LOST_ERROR, Skill, errors_of, scores
from rctheory.forecast.units import Units
from rctheory.validation import Array

METHODS = ("reservoir", "autoregression", "persistence")
_MAX_HELD_OUT = 20_000
_HELD_OUT_STARTS = 100
_EXACT_DIGITS = 9
_CONFIDENCE = 0.99


@dataclass(frozen=True)
class Predictor:
    """``main`` while its run stays plausible, and from there on what ``fallback`` forecast at the launch."""

    main: Dynamics
    fallback: Dynamics
    middle: float = 0.0
    reach: float = np.inf
    """How far from ``middle`` a plausible value lies."""
    leap: float = np.inf
    """The largest plausible change in one step."""

    @classmethod
    def guarded(cls, main: Dynamics, fallback: Dynamics, series: Array) -> "Predictor":
        low, high = float(series.min()), float(series.max())
        leap = 2 * float(np.abs(np.diff(series)).max())
        return cls(main, fallback, (low + high) / 2, 0.75 * (high - low), leap)

    @property
    def memory(self) -> int:
        return max(self.main.memory, self.fallback.memory)

    @property
    def warm_up(self) -> int:
        return max(self.main.warm_up, self.fallback.memory)

    def forecast(self, series: Array, starts: Indices, steps: int) -> tuple[Array, Indices]:
        """The forecast from each start, and the number of its steps that came from ``main``."""
        windows, corrections = self.main.launch(series, starts), self.main.corrections(series, starts)
        paths, _ = self.main.run(windows, steps, np.full(steps, self.middle), None, self.reach, corrections)
        smooth = np.abs(np.diff(paths, prepend=windows[:, -1:])) <= self.leap
        plausible = np.logical_and.accumulate(smooth, axis=1)
        if (lost := ~plausible[:, -1]).any():
            spare, _ = self.fallback.run(self.fallback.launch(series, starts[lost]), steps)
            paths[lost] = np.where(plausible[lost], paths[lost], spare)
        return paths, plausible.sum(axis=1)


@dataclass(frozen=True)
class Model:
    """Everything that fitting produces. Only ``units`` and ``skill`` are in the units of the data."""

    units: Units
    method: str
    predictor: Predictor
    recipe: Recipe
    skill: dict[str, Skill]
    samples: int
    held_out: int
    tail: Array
    """The end of the training series, from which a forecast without a history continues."""


def fit_model(
    values: Array, effort: Effort, rng: np.random.Generator, report: Callable[[float], object]
) -> Model:
    """Choose settings on the early samples, measure them on the late ones, then fit to all."""
    units = Units.of(values)
    series = units.remove(values)
    held_out = min(len(series) // 5, _MAX_HELD_OUT)
    early = series[:-held_out]
    search = Search(early, effort, rng, lambda done: report(0.7 * done))
    differenced, exact = _choose_autoregression(early, search)
    recipe = search.choose(briefly=exact)
    report(0.8)

    def fit(method: str, known: Array) -> Predictor:
        rows = np.arange(len(known))
        if method == "persistence":
            return Predictor(persistence(), persistence())
        linear = autoregression(known, rows, search.memory, differenced=differenced)
        if method == "autoregression":
            return Predictor(linear, linear)
        return Predictor.guarded(recipe.fit(known, rows), linear, known)

    starts, steps = thinned(np.arange(len(early), len(series)), _HELD_OUT_STARTS), min(held_out, MAX_LEAD)
    forecasts = {method: fit(method, early).forecast(series, starts, steps)[0] for method in METHODS}
    errors = {method: errors_of(paths, series, starts) for method, paths in forecasts.items()}
    method = _best_method(errors, starts, search.folds[0].floor)
    report(0.9)
    predictor = fit(method, series)
    skill = {method: Skill.of(each).scaled(units.scale) for method, each in errors.items()}
    tail = series[-predictor.warm_up :].copy()
    report(1.0)
    return Model(units, method, predictor, recipe, skill, len(series), held_out, tail)


def _choose_autoregression(series: Array, search: Search) -> tuple[bool, bool]:
    """Whether to difference, and whether the linear rule is so exact that nothing is left to search for."""
    fold = replace(search.folds[0], floor=LEAST_ERROR)
    models = [autoregression(series, fold.rows, search.memory, differenced=each) for each in (False, True)]
    levels, changes = (fold.score(model)[0] for model in models)
    return changes > levels, fold.digits(max(levels, changes)) > _EXACT_DIGITS


def _best_method(errors: dict[str, Array], starts: Indices, floor: float) -> str:
    """The reservoir if it clearly leads both baselines, or else the more accurate baseline."""
    baselines = ("persistence", "autoregression")
    if all(_clearly_leads(errors["reservoir"], errors[method], starts, floor) for method in baselines):
        return "reservoir"
    return min(baselines, key=lambda method: _typical_error(errors[method]))


def _clearly_leads(ours: Array, theirs: Array, starts: Indices, floor: float) -> bool:
    """Whether the score is higher by more than chance, over whole forecasts or over their first steps.

    Forecasts that overlap in time share their luck, so only as many count as would fit end to end.
    """
    if (scores(ours, floor) - scores(theirs, floor)).mean() <= 0:
        return False
    for leads in (1, None):
        gains = scores(ours[:, :leads], floor) - scores(theirs[:, :leads], floor)
        alive = np.logical_and.accumulate(np.fmin(ours, theirs)[:, :leads] < LOST_ERROR, axis=1)
        count = min(len(starts), (np.ptp(starts) + 1) / max(alive.sum(axis=1).mean(), 1))
        if count >= 3 and gains.mean() > stdtrit(count - 1, _CONFIDENCE) * gains.std(ddof=1) / np.sqrt(count):
            return True
    return False


def _typical_error(errors: Array) -> float:
    """The logarithm of the root mean square error, summed over leads with equal weight on each decade."""
    rmse = Skill.of(errors).rmse
    return float(np.log(rmse + LEAST_ERROR) @ (1 / np.arange(1, len(rmse) + 1)))
