"""One observed series, made ready for the questions that are asked of it. NaN marks what is not known."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy.special import ndtri

from rctheory.embedding.sampled_map import Indices
from rctheory.validation import MAX_SERIES_LENGTH, Array, real_array, whole_number

FEWEST_SAMPLES = 100


def recorded(series: ArrayLike) -> tuple[Array, int]:
    """The values in time order with mean 0 and variance 1, and how many outliers were made gaps."""
    values = _in_time_order(series)
    gaps = np.isnan(values)
    whole_number("the length of series", values.size, least=FEWEST_SAMPLES, most=MAX_SERIES_LENGTH)
    if np.count_nonzero(~gaps) < FEWEST_SAMPLES:
        raise ValueError(f"series must have at least {FEWEST_SAMPLES} values that are not NaN")
    values = values / (np.abs(real_array("series", values[~gaps])).max() or 1)
    share = max(0.01, 2.5 / len(values))
    low, high = np.nanquantile(values[:: len(values) // 200_000 * 2 + 1], [share, 1 - share])
    outliers = (np.abs(values - (low + high) / 2) > 1.5 * (high - low)) & (high > low)
    # The top of a spike is no outlier, and it has company.
    outliers &= np.convolve(np.abs(values - (low + high) / 2) > (high - low) / 2, np.ones(7), "same") < 5
    values[outliers] = np.nan
    values /= np.nanmax(np.abs(values)) or 1
    if (spread := np.nanstd(values)) <= 1e-12:
        raise ValueError("series is constant, so there is no attractor to unfold")
    return (values - np.nanmean(values)) / spread, int(outliers.sum())


def _in_time_order(series: ArrayLike) -> Array:
    is_pandas = hasattr(series, "iloc")
    try:
        raw: Any = series.to_numpy(na_value=np.nan) if is_pandas else series  # type: ignore[union-attr]
        known = real_array("series", np.ma.filled(np.nan_to_num(raw, posinf=np.inf, neginf=-np.inf), 0))
        values = np.where(np.ma.getmaskarray(raw) | np.isnan(np.asarray(raw, float)), np.nan, known)
    except TypeError as error:
        raise ValueError(f"series must be an array of real numbers: {error}") from None
    if values.shape[1:] not in ((), (1,)):
        raise ValueError(f"series must have shape (T,) or (T, 1), not {values.shape}")
    if not is_pandas:
        return values.ravel()
    from rctheory.timeline import on_grid

    places = on_grid(series.index)[0]  # type: ignore[union-attr]
    ordered = np.full(
        whole_number("the length of series", int(places.max()) + 1, most=MAX_SERIES_LENGTH), np.nan
    )
    ordered[places] = values.ravel()
    return ordered


def decorrelation_lag(scaled: Array, longest: int) -> int:
    """Where the autocorrelation falls to 0.7, or ``longest``."""
    recent = scaled[-(2**20) :]
    is_known = ~np.isnan(recent)

    def products(values: Array) -> Array:
        return np.fft.irfft(np.abs(np.fft.rfft(values, 2 * len(values))) ** 2)[: longest + 1]

    covariance = products(np.where(is_known, recent, 0))
    if not is_known.all():
        covariance /= np.maximum(products(1.0 * is_known), 1)
    low = np.flatnonzero(covariance <= 0.7 * covariance[0])
    return int(low[0]) if len(low) else longest


def delay_states(series: Array, size: int, lag: int) -> Array:
    """Rows of ``size`` values, ``lag`` apart and newest first: states of the Takens shift, read every lag.

    >>> delay_states(np.arange(5.0), 2, 3).tolist()
    [[3.0, 0.0], [4.0, 1.0]]
    """
    span = (whole_number("size", size) - 1) * whole_number("lag", lag) + 1
    if span > len(series):
        raise ValueError(f"size {size} at lag {lag} needs {span} samples, but the series has {len(series)}")
    return sliding_window_view(series, span)[:, ::-lag]


def unbroken(windows: Array, most: int) -> Indices:
    """At most ``most`` evenly spread rows of ``windows`` that have no gap."""
    rows = np.flatnonzero(~np.isnan(windows.sum(axis=1)))
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).astype(int)]


def normal_scores(values: Array) -> Array:
    """The increasing function of the values that is normally distributed. Ties are broken at random."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(values)))
    scores = np.full(len(values), np.nan)
    scores[rows[np.argsort(values[rows], kind="stable")]] = ndtri((np.arange(len(rows)) + 0.5) / len(rows))
    return scores
