"""Samples that say nothing of the dynamics: stray values, and stretches that were filled in."""

import numpy as np
from numpy.typing import NDArray

from rctheory.validation import Array

Mask = NDArray[np.bool_]
_CHANCE = 0.01
_LEAST_ROUGH = 15
# Fourth differences, as shares of the largest value.
_POLYNOMIAL, _KINK, _ROUGH = 1e-13, 1e-10, 1e-6


def ordinary_range(values: Array) -> tuple[float, float]:
    """Limits that cut off up to 1% of one column, where a void wider than the rest's range sets those apart.

    >>> ordinary_range(np.r_[np.arange(30.0), 255, np.arange(30.0)])
    (-inf, 57.0)
    """
    known = np.sort(values[~np.isnan(values)])
    most = _most_strays(len(known))
    if len(known) < 4 * most or not (width := known[-1 - most] - known[most]):
        return -np.inf, np.inf
    limits = []
    for sign, extremes in ((-1, known[most::-1]), (1, known[-1 - most :])):
        voids = np.abs(np.diff(extremes)) > width
        limits.append(float(extremes[voids.argmax()] + sign * width if voids.any() else sign * np.inf))
    onsets = np.flatnonzero(np.diff((values < limits[0]) | (values > limits[1]), prepend=False))[::2]
    is_rhythm = len(onsets) > 2 and np.ptp(np.diff(onsets)) <= 0.2 * np.diff(onsets).mean()
    return (-np.inf, np.inf) if is_rhythm else (limits[0], limits[1])


def strays(series: Array, limits: Array, *, at_end: bool) -> Mask:
    """The values outside ``limits`` (2, d), if they are few and the series comes back after them.

    With ``at_end``, it is taken to come back if it leaves only for its last two rows.
    """
    outside = (series < limits[0]) | (series > limits[1])
    returns = np.logical_or.accumulate((~outside & ~np.isnan(series))[::-1])[::-1]
    if at_end and len(series) > 2:
        returns[-2:] |= returns[-3]
    return outside & returns & (outside.sum(axis=0) <= 2 * _most_strays(len(series)))


def _most_strays(count: int) -> int:
    return max(2, count // 100)


def filled_in(values: Array) -> Mask:
    """The samples of one column that lie on straight stretches, too long for chance, in an otherwise rough series.

    >>> rough = np.random.default_rng(0).normal(size=100)
    >>> rough[10:15] = np.linspace(rough[10], rough[14], 5)
    >>> np.flatnonzero(filled_in(rough))
    array([11, 12, 13])
    """
    found, values = np.zeros(len(values), bool), values / (np.nanmax(np.abs(values)) or 1)
    bends, rounding = np.pad(np.abs(np.diff(values, 2)), 1, constant_values=np.nan), 16 * np.finfo(float).eps
    bent = bends > rounding
    if np.count_nonzero(bent[2:] & bent[1:-1] & bent[:-2]) < _LEAST_ROUGH:
        return found
    step, usual = np.diff(np.unique(values[bent])).min(initial=1), np.quantile(bends[bent], 0.75)
    # On coarse levels a smooth stretch looks straight too, so there its samples are not independent chances.
    is_fine = step < 0.02 * usual
    # Rounding after the filling bends a line by up to two of the steps between levels.
    for slack in [2.01 * step] if is_fine else [0, 2.01 * step] if step < 0.1 * usual else [0]:
        tolerance = rounding + slack
        chance = min(2 * max(tolerance, step) / usual, 0.9) ** (1 if is_fine else 1 / 3)
        least = np.log(_CHANCE / len(values)) / np.log(chance)
        for begin, end in _stretches(values, bends, tolerance, least, 3 * max(tolerance, step)):
            changes = np.diff(values[begin + 2 : end - 2])
            found[begin:end] |= is_fine or not (np.any(changes > rounding) and np.any(changes < -rounding))
    return found


def _stretches(values: Array, bends: Array, tolerance: float, least: float, kink: float) -> NDArray[np.intp]:
    """The begin and end of each run of at least ``least`` bends within ``tolerance`` that meets a ``kink``."""
    runs = np.flatnonzero(np.diff(bends <= tolerance, prepend=False)).reshape(-1, 2)
    first, last = runs.T
    runs = runs[(last - first >= least) & (np.fmax(bends[first - 1], bends[last]) > kink)]
    first, last = runs.T
    # A ramp or a floor that recurs, like the nights of a solar panel, belongs to the dynamics.
    _, kinds, counts = np.unique(values[first].round(9), return_inverse=True, return_counts=True)
    inner = (np.nanmin(values) < values[first]) & (values[first] < np.nanmax(values))
    return runs[(counts[kinds] <= 2) | (inner & (values[first] == values[last]))]


def splined(values: Array) -> Mask:
    """The samples of one column that lie exactly on cubics or parabolas, in an otherwise rough series.

    >>> rough = np.random.default_rng(0).normal(size=100)
    >>> rough[10:20] = np.polyval([0.01, -0.1, 0.2, 1], np.arange(10))
    >>> np.flatnonzero(splined(rough))
    array([11, 12, 13, 14, 15, 16, 17, 18])
    """
    found, values = np.zeros(len(values), bool), values / (np.nanmax(np.abs(values)) or 1)
    jolts = np.pad(np.abs(np.diff(values, 4)), 2, constant_values=np.nan)
    # One kink, like a bounce, jolts four samples in a row, and noise jolts them all.
    rough = np.convolve(jolts > _ROUGH, np.ones(7), "same") == 7
    # An ODE solver's output lies on cubics too. But only in noise do differences grow with their order.
    bends = np.pad(np.abs(np.diff(values, 2)), 1)
    if np.count_nonzero(rough) < _LEAST_ROUGH or np.median(jolts[rough]) < 2 * np.median(bends[rough]):
        return found
    first, last = np.flatnonzero(np.diff(jolts <= _POLYNOMIAL, prepend=False)).reshape(-1, 2).T
    step = jolts[jolts > _KINK].min()
    kept = (last - first > 3) & (np.fmax(jolts[first - 1], jolts[last]) > _KINK)
    for begin, end in zip(first[kept], last[kept], strict=True):
        # Rounded values lie on a cubic by chance, but then they bend by whole steps.
        bends = np.diff(values[begin - 1 : end + 1], 2) / step
        found[begin - 1 : end + 1] |= np.abs(bends - bends.round()).max() > 0.01
    return found
