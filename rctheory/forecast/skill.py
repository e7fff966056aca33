"""How good forecasts are: the score that ranks them, and the horizon and error band that are reported."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import isotonic_regression

from rctheory.validation import Array

VALID_ERROR = 0.3
"""A forecast is valid until its error first exceeds this many standard deviations of the series."""
LOST_ERROR = 1.0
COVERAGE = 0.9
LEAST_ERROR = 1e-15
_LEAST_STARTS = 9


def resolution(series: Array) -> Array:
    """For each column, the error of rounding to the levels that it takes, which is negligible unless they are few."""
    gaps = [np.diff(np.unique(column[~np.isnan(column)])).min(initial=np.inf) for column in series.T]
    return np.where(np.isfinite(gaps), np.clip(gaps / np.sqrt(12), LEAST_ERROR, VALID_ERROR), LOST_ERROR)


def scores(errors: Array, floor: Array | float) -> Array:
    """For each start, Σ over leads of the digits to which the forecast has been right so far.

    This is the valid time averaged over all thresholds on a logarithmic scale, so it ranks forecasts of clean
    chaos and of noisy data alike. No error counts as less than ``floor``: on a series of few levels,
    persistence would otherwise earn fifteen digits for each repeated value.

    >>> scores(np.array([[0.01, 0.1, 0.01, 2.0, 0.01]]), LEAST_ERROR)
    array([4.])
    """
    worst = np.minimum(np.hypot(np.fmax.accumulate(errors, axis=1), floor), LOST_ERROR)
    return np.sum(np.log10(LOST_ERROR / worst), axis=1, where=~np.isnan(errors))


@dataclass(frozen=True)
class Skill:
    """What forecasts from many held-out starts achieved. Entry k of an array is for k + 1 steps ahead."""

    valid_horizon: int
    """The median number of steps before the error first exceeds 0.3 standard deviations."""
    horizon_is_lower_bound: bool
    """Whether most forecasts were still valid when the held-out data ran out."""
    band: Array
    """The absolute error that 90% of forecasts stayed within, smoothed so that it never falls."""
    rmse: Array

    @classmethod
    def of(cls, errors: Array, tolerance: float = VALID_ERROR) -> "Skill":
        """From absolute errors (starts, leads) in standard deviations, NaN where there is no truth.

        >>> Skill.of(np.array([[0.1, 0.2, 0.5]])).valid_horizon
        2
        """
        counts = np.isfinite(errors).sum(axis=0)
        leads = np.logical_and.accumulate(counts >= min(_LEAST_STARTS, (len(errors) + 1) // 2)).sum()
        errors, counts = errors[:, :leads], counts[:leads]
        # Among n errors, the one of rank ⌈0.9(n + 1)⌉ bounds a fresh one nine times in ten.
        ranks = np.minimum(np.ceil(COVERAGE * (counts + 1)).astype(int), counts) - 1
        quantiles = np.sort(errors, axis=0)[ranks, np.arange(leads)]
        band = isotonic_regression(quantiles, weights=counts).x
        horizon = int(np.count_nonzero(_survival(errors, tolerance) >= 0.5))
        return cls(horizon, bool(horizon == leads), band, np.sqrt(np.nanmean(errors**2, axis=0)))

    @classmethod
    def of_columns(cls, columns: Sequence["Skill"]) -> "Skill":
        """The shortest of the horizons, and arrays with a last axis for the columns if there are several."""
        if len(columns) == 1:
            return columns[0]
        least = min(columns, key=lambda skill: (skill.valid_horizon, skill.horizon_is_lower_bound))
        band, rmse = np.stack([(skill.band, skill.rmse) for skill in columns], axis=-1)
        return replace(least, band=band, rmse=rmse)

    def scaled(self, scale: float) -> "Skill":
        return replace(self, band=self.band * scale, rmse=self.rmse * scale)


def _survival(errors: Array, tolerance: float) -> Array:
    """The share of forecasts still valid at each lead (Kaplan–Meier, since the data cuts some short)."""
    valid = np.logical_and.accumulate(~(errors > tolerance), axis=1)
    at_risk = np.isfinite(errors)
    at_risk[:, 1:] &= valid[:, :-1]
    exposed = at_risk.sum(axis=0)
    return np.cumprod(1 - (at_risk & ~valid).sum(axis=0) / np.maximum(exposed, 1))
