"""The methods side by side on held-out samples, and the choice among them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from rctheory.forecast.calibration import ONE_STEP_ROWS
from rctheory.forecast.folds import Fold
from rctheory.forecast.predictor import Predictor
from rctheory.forecast.skill import Skill
from rctheory.validation import Array

EXACT = 1e-9
"""Errors below this many standard deviations are not told apart."""
_STARTS = 100
_CONFIDENCE, _LEAST_COUNT = 0.998, 5
# Leads count while some method's error is below this share of the mean's.
_SKILFUL = 0.7


@dataclass(frozen=True)
class Record:
    """One method's absolute errors on held-out samples, the latest block first."""

    paths: Array
    """Of whole forecasts, as (start, lead, column)."""
    first: Array
    """Of many more forecasts of one step, as (start, column)."""

    @classmethod
    def of(cls, folds: Sequence[Fold], predictors: Sequence[Predictor], series: Array) -> "Record":
        paths, first, longest = [], [], max(fold.leads(fold.block).max() for fold in folds)
        for fold, predictor in zip(folds, predictors, strict=True):
            starts, rows = fold.starts(_STARTS // len(folds)), fold.starts(ONE_STEP_ROWS // len(folds))
            found, errors = (
                predictor.forecast(series, starts, fold.leads(starts)),
                fold.truth(series, starts, longest),
            )
            errors[:, : found.shape[1]] -= found
            paths.append(np.abs(errors))
            first.append(np.abs(predictor.plain(predictor.next_values(series, rows)[1]) - series[rows]))
        return cls(np.concatenate(paths), np.concatenate(first))

    def skill(self, tolerances: Array) -> tuple[Skill, ...]:
        return tuple(Skill.of(self.paths[..., column], each) for column, each in enumerate(tolerances))


def relative_errors(records: Mapping[str, Record]) -> dict[str, float]:
    """Each method's root mean square error over the mean's, at the leads where any method has skill.

    It is a geometric mean over those leads and the columns.
    """
    sizes = {}
    for method, record in records.items():
        rmse = np.array([skill.rmse for skill in record.skill(np.ones(record.first.shape[1]))])
        rmse[:, 0] = np.sqrt(np.mean(record.first**2, axis=0))
        sizes[method] = np.maximum(rmse, EXACT)
    ratios = np.array(list(sizes.values())) / sizes["mean"]
    counted = np.logical_and.accumulate(ratios.min(axis=0) < _SKILFUL, axis=1)
    counted[:, 0] = True
    logs = np.log(ratios).mean(axis=2, where=counted).mean(axis=1)
    return dict(zip(sizes, np.exp(logs).tolist(), strict=True))


def clearly_leads(ours: Record, theirs: Record, span: int) -> bool:
    """Whether ours are the smaller errors by more than chance, at any of the leads 1, 3, 9, 27 and so on.

    Forecasts that overlap in time share their luck, so only as many count as fit end to end in ``span`` samples.
    """
    pairs = {1: (ours.first, theirs.first)}
    for lead in (3**power for power in range(1, 8)):
        if lead <= ours.paths.shape[1]:
            known = ~np.isnan(ours.paths[:, lead - 1, 0])
            pairs[lead] = ours.paths[known, lead - 1], theirs.paths[known, lead - 1]
    for lead, (mine, other) in pairs.items():
        if (count := min(len(mine), span / lead)) >= _LEAST_COUNT:
            gains = ((other - mine) / (other + mine + other.mean(axis=0) + EXACT)).mean(axis=1)
            if gains.mean() > stdtrit(count - 1, _CONFIDENCE) * gains.std(ddof=1) / count**0.5:
                return True
    return False
