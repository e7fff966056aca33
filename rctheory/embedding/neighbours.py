"""How many states it takes to unfold the attractor behind one observed series."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from rctheory.embedding.sampled_map import Indices, standardised
from rctheory.validation import MAX_SERIES_LENGTH, Array, real_array, whole_number
from rctheory.verdict import Basis, Outcome, Verdict

TOLERATED = 0.01
"""The share of false neighbours that still counts as unfolded."""
LARGEST_ERROR = 0.5
"""Neighbours must also predict each other with less than this share of the error of persistence."""
FEWEST_SAMPLES, _ENOUGH_SAMPLES = 100, 1000
_MOST_QUERIES, _MOST_ROWS = 2000, 50_000
_COARSEST_STEP = 0.2


@dataclass(frozen=True, eq=False)
class FalseNeighbours:
    """Entry k of each array is for N = k + 1 states."""

    lag: int
    shares: Array
    """The share of nearest neighbours that are false."""
    errors: Array
    """How far neighbours part in one lag, relative to how far the series moves. Noise gives 1 or more."""
    size: int | None
    """The least N that unfolds the series, or None."""
    verdict: Verdict


def false_neighbours(series: ArrayLike, *, max_size: int = 10, lag: int | None = None) -> FalseNeighbours:
    """Count the nearest neighbours among N delayed values that the next value pulls apart, for each N.

    A neighbour is false if that value differs by ten times their distance, or takes the distance past two
    standard deviations (the test of Kennel, Brown and Abarbanel). N unfolds the series if at most 1% are
    false, and neighbours predict each other twice as well as persistence, which slow noise does not.
    By default ``lag`` is where the autocorrelation falls to 0.7.

    >>> false_neighbours(np.sin(np.arange(2000) / 7)).size
    2
    >>> print(false_neighbours(np.random.default_rng(0).normal(size=1000), max_size=5).size)
    None
    """
    scaled = _scaled(series)
    max_size = whole_number("max_size", max_size, most=min(100, len(scaled) // 4))
    longest = len(scaled) // (4 * max_size)
    lag = _lag(scaled, longest) if lag is None else whole_number("lag", lag, most=2 * longest)
    windows = delay_states(scaled, max_size + 1, lag)
    rows = np.arange(0, len(windows), max(lag // 8, len(windows) // _MOST_ROWS, 1))
    distinct = np.sort(np.unique(windows[rows].round(8) + 0.0, axis=0, return_index=True)[1])
    levels = np.unique(scaled.round(8))
    # Exact copies of a state would pass for true neighbours at any N.
    repeats = 1 < len(distinct) < len(rows) / 2 and len(distinct) < 4 * len(levels)
    rows, step = rows[distinct] if repeats else rows, float(np.diff(levels).min())
    if len(levels) < len(scaled) / 2 and not repeats:
        # Equal values of a quantised series are only known to be within a step of each other.
        blur = np.random.default_rng(0).uniform(-step / 2, step / 2, len(scaled))
        windows = delay_states(scaled + blur, max_size + 1, lag)
    apart = 0 if repeats else 2 * lag
    shares, errors = np.transpose(
        [_measure(windows[rows, : size + 1], rows, apart) for size in range(1, max_size + 1)]
    )
    errors *= not repeats
    unfolded = np.flatnonzero((shares <= TOLERATED) & (errors < LARGEST_ERROR))
    is_coarse = step > _COARSEST_STEP
    size = int(unfolded[0]) + 1 if len(unfolded) and not is_coarse else None
    return FalseNeighbours(lag, shares, errors, size, _verdict(size, shares, errors, len(scaled), is_coarse))


def delay_states(series: Array, size: int, lag: int) -> Array:
    """Rows of ``size`` values, ``lag`` apart and newest first: states of the Takens shift, read every lag.

    >>> delay_states(np.arange(5.0), 2, 3).tolist()
    [[3.0, 0.0], [4.0, 1.0]]
    """
    span = (whole_number("size", size) - 1) * whole_number("lag", lag) + 1
    if span > len(series):
        raise ValueError(f"size {size} at lag {lag} needs {span} samples, but the series has {len(series)}")
    return sliding_window_view(series, span)[:, ::-lag]


def _scaled(series: ArrayLike) -> Array:
    values = real_array("series", series)
    if values.shape[1:] not in ((), (1,)):
        raise ValueError(f"series must have shape (T,) or (T, 1), not {values.shape}")
    whole_number("the length of series", values.size, least=FEWEST_SAMPLES, most=MAX_SERIES_LENGTH)
    scaled = standardised(values.reshape(-1, 1))
    if not scaled.size:
        raise ValueError("series is constant, so there is no attractor to unfold")
    return scaled[:, 0]


def _lag(scaled: Array, longest: int) -> int:
    power = np.abs(np.fft.rfft(scaled[-(2**20) :], 2 * min(len(scaled), 2**20))) ** 2
    covariance = np.fft.irfft(power)[: longest + 1]
    low = np.flatnonzero(covariance <= 0.7 * covariance[0])
    return int(low[0]) if len(low) else longest


def _measure(windows: Array, rows: Indices, apart: int) -> tuple[float, float]:
    """The false share and the error, for states whose next value is in column 0."""
    following, states = windows[:, 0], windows[:, 1:]
    asked = np.unique(np.linspace(0, len(rows) - 1, _MOST_QUERIES).astype(int))
    # Enough neighbours that one of them is not just the same stretch of the series.
    count = min(2 * int(np.searchsorted(rows, apart, side="right")) + 1, len(rows))
    distances, found = KDTree(states).query(states[asked], np.arange(count) + 1)
    first = np.arange(len(asked)), (np.abs(rows[found] - rows[asked, None]) > apart).argmax(axis=1)
    distance, parting = distances[first], np.abs(following[found[first]] - following[asked])
    is_false = (parting > 10 * distance + 1e-8) | (np.hypot(distance, parting) > 2)
    return float(is_false.mean()), float(parting.mean() / max(np.abs(following - states[:, 0]).mean(), 1e-12))


def _verdict(size: int | None, shares: Array, errors: Array, samples: int, is_coarse: bool) -> Verdict:
    best = int(shares.argmin()) if size is None else size - 1
    evidence = f"{shares[best]:.1%} of neighbours are false at N = {best + 1}"
    noise = "; neighbours predict little, as for noise or a trend" if errors.min() >= LARGEST_ERROR else ""
    truth, reason, advice = None, evidence, ""
    if size is not None:
        truth = True
    elif is_coarse:
        reason, advice = "the series has too few levels to tell near from far", "record it with finer steps"
    elif samples < _ENOUGH_SAMPLES or (shares[best] < 5 * TOLERATED and errors[best] < LARGEST_ERROR):
        reason = f"no N up to {len(shares)} unfolds these {samples:,} samples; at best {evidence}{noise}"
        advice = "use a longer series" + (", and remove any trend" if noise else "")
    else:
        truth, reason = False, f"no N up to {len(shares)} unfolds the series; at best {evidence}{noise}"
        advice = "remove noise and trend, or allow more states"
    margin = TOLERATED - float(shares[best])
    return Verdict("unfolding", Outcome.of(truth), Basis.SAMPLED, reason, margin, advice=advice)
