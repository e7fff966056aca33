"""How many states it takes to unfold the attractor behind one observed series."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rctheory.embedding.linearity import foresight, linear_error, surrogate_test
from rctheory.embedding.recording import decorrelation_lag, delay_states, normal_scores, recorded, unbroken
from rctheory.embedding.sampled_map import Indices
from rctheory.numerics.jit import kernel
from rctheory.progress import progress_bar
from rctheory.validation import Array, whole_number
from rctheory.verdict import Basis, Outcome, Verdict

TOLERATED = 0.01
"""The share of false neighbours that still counts as unfolded."""
LARGEST_ERROR = 0.5
"""Neighbours must also predict each other with less than this share of the error of persistence."""
_FEWEST_STATES, _ENOUGH_SAMPLES = 25, 1000
_MOST_QUERIES, _MOST_ROWS = 2000, 40_000
_COARSEST_STEP, _LONGEST_SEASON = 0.2, 54
_FILTERED = "only as for linear noise with the same spectrum"
_SEASONAL = "a linear rule with a long memory predicts better than they do, as for seasonal noise"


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
    outliers: int = 0
    """How many values were left out as outliers."""


def false_neighbours(series: ArrayLike, *, max_size: int = 10, lag: int | None = None) -> FalseNeighbours:
    """Count the nearest neighbours among N delayed values that the next value pulls apart, for each N.

    A neighbour is false if that value differs by ten times their distance, or takes the distance past two
    standard deviations (the test of Kennel, Brown and Abarbanel). N unfolds the series if at most 1% are
    false, neighbours predict each other twice as well as persistence, and the series is not just linear noise.
    By default ``lag`` is where the autocorrelation falls to 0.7. States with a NaN or an outlier are left out.

    >>> false_neighbours(np.sin(np.arange(2000) / 7)).size
    2
    >>> print(false_neighbours(np.random.default_rng(0).normal(size=1000), max_size=5).size)
    None
    """
    scaled, outliers = recorded(series)
    max_size = whole_number("max_size", max_size, most=min(100, len(scaled) // 4))
    longest = len(scaled) // (4 * max_size)
    lag = decorrelation_lag(scaled, longest) if lag is None else whole_number("lag", lag, most=2 * longest)
    windows = delay_states(scaled, max_size + 1, lag)
    rows = np.arange(0, len(windows), max(lag // 8, -(-len(windows) // _MOST_ROWS)))
    known = scaled[~np.isnan(scaled)]
    levels = np.unique(known.round(8))
    step = float(np.diff(levels).min())
    # Exact copies of a state would pass for true neighbours at any N.
    distinct = _distinct(windows, rows) if len(levels) < len(known) / 2 else rows
    if repeats := 1 < len(distinct) < len(rows) / 2 and len(distinct) < 4 * len(levels):
        rows = distinct
    elif len(levels) < len(known) / 2:
        # Equal values of a quantised series are only known to be within a step of each other.
        scaled = scaled + np.random.default_rng(0).uniform(-step / 2, step / 2, len(scaled))
        windows = delay_states(scaled, max_size + 1, lag)
    columns = np.ascontiguousarray(windows[rows].T)
    asked = np.unique(np.linspace(0, len(rows) - 1, _MOST_QUERIES).astype(int))
    found = np.vstack(
        [
            _nearest(columns, rows, block, 0 if repeats else 2 * lag)
            for block in progress_bar(np.array_split(asked, 20), desc="finding neighbours")
        ]
    )
    pairs = [np.array([asked, each])[:, each >= 0] for each in found.T]
    shares, errors = np.transpose(
        [_measure(columns[: size + 2], each, repeats) for size, each in enumerate(pairs)]
    )
    unfolded = np.flatnonzero((shares <= TOLERATED) & (errors < LARGEST_ERROR))
    is_coarse = step > _COARSEST_STEP
    size = int(unfolded[0]) + 1 if len(unfolded) and not is_coarse else None
    if size and not repeats and (linear := _linear_noise(scaled, lag, columns[: size + 1], pairs[size - 1])):
        reason = f"few neighbours are false at N = {size}, but {linear}"
        outcome = Outcome.of(False if linear == _FILTERED and len(known) >= _ENOUGH_SAMPLES else None)
        verdict = Verdict(
            "unfolding", outcome, Basis.SAMPLED, reason, advice="use a longer or a cleaner series"
        )
        return FalseNeighbours(lag, shares, errors, None, verdict, outliers)
    verdict = _verdict(size, shares, errors, len(known), is_coarse)
    return FalseNeighbours(lag, shares, errors, size, verdict, outliers)


def _distinct(windows: Array, rows: Indices) -> Indices:
    whole = rows[~np.isnan(windows[rows].sum(axis=1))]
    return whole[np.sort(np.unique(windows[whole].round(8) + 0.0, axis=0, return_index=True)[1])]


@kernel(fastmath={"contract"})
def _nearest(columns: Array, rows: Indices, asked: Indices, apart: int) -> Indices:
    """For each state asked and each N, the nearest one more than ``apart`` samples away, or −1.

    Each further delay adds one term to every distance, so all N cost what the largest would alone.
    """
    found = np.full((len(asked), len(columns) - 1), -1)
    squares = np.empty(len(rows))
    # Floats that are not negative sort as their bits do, with NaN last, and integer minima are vectorised.
    bits, infinite = squares.view(np.uint64), np.full(1, np.inf).view(np.uint64)[0]
    for query, index in enumerate(asked):
        for other in range(len(rows)):
            is_near = abs(rows[other] - rows[index]) <= apart
            squares[other] = np.inf if is_near else 0 * (columns[0, other] - columns[0, index])
        best = 0
        for size in range(1, len(columns)):
            column, own, least = columns[size], columns[size, index], infinite
            for other in range(len(rows)):
                squares[other] += (column[other] - own) ** 2
            for other in range(len(rows)):
                least = min(least, bits[other])
            if least == infinite:
                break
            if bits[best] != least:
                best = 0
                while bits[best] != least:
                    best += 1
            found[query, size - 1] = best
    return found


def _measure(columns: Array, pairs: Indices, repeats: bool) -> tuple[float, float]:
    """The false share and the error, for states whose next value is in row 0. Too few states count as false."""
    if pairs.shape[1] < (1 if repeats else _FEWEST_STATES):
        return 1.0, 1.0
    differences = columns[:, pairs[0]] - columns[:, pairs[1]]
    distance, parting = np.linalg.norm(differences[1:], axis=0), np.abs(differences[0])
    is_false = (parting > 10 * distance + 1e-8) | (np.hypot(distance, parting) > 2)
    persistence = max(np.nanmean(np.abs(columns[0] - columns[1])), 1e-12)
    return float(is_false.mean()), 0.0 if repeats else float(parting.mean() / persistence)


def _linear_noise(scaled: Array, lag: int, columns: Array, pairs: Indices) -> str | None:
    """Why the neighbours show no attractor, if so. Filtered noise has true ones, and a linear rule as good as any."""
    scores = np.array([normal_scores(column) for column in columns[:, : 4 * _MOST_QUERIES]]).T
    following = normal_scores(columns[0])
    parting = np.sqrt(np.mean((following[pairs[0]] - following[pairs[1]]) ** 2))
    whole = scores[~np.isnan(scores.sum(axis=1))]
    short = linear_error(whole) if len(whole) >= _FEWEST_STATES else 0.0
    # A season that wanders looks nonlinear to any model whose memory is shorter than the season.
    is_seasonal = short > 0.7 and _long_memory_error(scaled, lag) < min(
        np.std(np.subtract(*columns[0, pairs])), short / 2
    )
    if parting < 0.4 * short and not is_seasonal:
        return None
    stride = max(lag // 16, 1)
    recent, lag = scaled[::stride][-20_000:], lag // stride
    if foresight(recent, lag).lasts() or foresight(normal_scores(recent), lag).lasts():
        return None
    test = surrogate_test(recent, lag, np.random.default_rng(0))
    if not test.rejected or test.ratio > 0.8:
        return _FILTERED
    return _SEASONAL if is_seasonal else None


def _long_memory_error(scaled: Array, lag: int) -> float:
    windows = delay_states(scaled, min(_LONGEST_SEASON, len(scaled) // lag // 8) + 2, lag)[-_MOST_ROWS:]
    rows = unbroken(windows, 600)
    return linear_error(windows[rows]) if len(rows) > 3 * windows.shape[1] else np.inf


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
