"""How good forecasts are: the score that ranks them, and the horizon and error band that are reported."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import isotonic_regression

from rctheory.forecast.kernels import Indices
from rctheory.validation import Array

VALID_ERROR = 0.3
"""A forecast is valid until its error first exceeds this many standard deviations of the series."""
LOST_ERROR = 1.0
COVERAGE = 0.9
LEAST_ERROR = 1e-15
_LEAST_STARTS = 9


def errors_of(forecasts: Array, series: Array, starts: Indices) -> Array:
    """The absolute errors of forecasts of ``series`` from ``starts``, NaN where either one has ended."""
    padded = np.append(series, np.nan)
    return np.abs(
        forecasts - padded[np.minimum(starts[:, None] + np.arange(forecasts.shape[1]), len(series))]
    )


def resolution(series: Array) -> float:
    """The error of rounding to the levels that ``series`` takes, which is negligible unless they are few."""
    gaps = np.diff(np.unique(series))
    return float(np.clip(gaps.min(initial=np.inf) / np.sqrt(12), LEAST_ERROR, VALID_ERROR))


def scores(errors: Array, floor: float) -> Array:
    """For each start, Σ over leads of the digits to which the forecast has been right so far.

    This is the valid time averaged over all thresholds on a logarithmic scale, so it ranks forecasts of clean
    chaos and of noisy data alike. No error counts as less than ``floor``: on a series of few levels,
    persistence would otherwise earn fifteen digits for each repeated value.

    >>> scores(np.array([[0.01, 0.1, 0.01, 2.0, 0.01]]), LEAST_ERROR)
    array([4.])
    """
    worst = np.minimum(np.hypot(np.maximum.accumulate(errors, axis=1), floor), LOST_ERROR)
    return np.nansum(np.log10(LOST_ERROR / worst), axis=1)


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
    def of(cls, errors: Array) -> "Skill":
        """From absolute errors (starts, leads) in standard deviations, NaN where the data has ended.

        >>> Skill.of(np.array([[0.1, 0.2, 0.5]])).valid_horizon
        2
        """
        counts = np.isfinite(errors).sum(axis=0)
        leads = np.count_nonzero(counts >= min(_LEAST_STARTS, (len(errors) + 1) // 2))
        errors, counts = errors[:, :leads], counts[:leads]
        # Among n errors, the one of rank ⌈0.9(n + 1)⌉ bounds a fresh one nine times in ten.
        ranks = np.minimum(np.ceil(COVERAGE * (counts + 1)).astype(int), counts) - 1
        quantiles = np.sort(errors, axis=0)[ranks, np.arange(leads)]
        band = isotonic_regression(quantiles, weights=counts).x
        horizon = int(np.count_nonzero(_survival(errors) >= 0.5))
        return cls(horizon, bool(horizon == leads), band, np.sqrt(np.nanmean(errors**2, axis=0)))

    def scaled(self, scale: float) -> "Skill":
        return replace(self, band=self.band * scale, rmse=self.rmse * scale)


def _survival(errors: Array) -> Array:
    """The share of forecasts still valid at each lead (Kaplan–Meier, since the data cuts some short)."""
    valid = np.logical_and.accumulate(errors <= VALID_ERROR, axis=1)
    at_risk = np.isfinite(errors)
    at_risk[:, 1:] &= valid[:, :-1]
    exposed = at_risk.sum(axis=0)
    return np.cumprod(1 - (exposed - valid.sum(axis=0)) / np.maximum(exposed, 1))
