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
    # Rounding after the filling bends a line by up to two of the steps between levels.
    tolerance = rounding + 2.01 * step * (step < 0.02 * usual)
    # On coarse levels a smooth stretch looks straight too, so there its samples are not independent chances.
    chance = min(2 * max(tolerance, step) / usual, 0.9) ** (1 if step < 0.02 * usual else 1 / 3)
    first, last = np.flatnonzero(np.diff(bends <= tolerance, prepend=False)).reshape(-1, 2).T
    long = last - first >= np.log(_CHANCE / len(values)) / np.log(chance)
    kinked = np.fmax(bends[first - 1], bends[last]) > 3 * max(tolerance, step)
    first, last = first[long & kinked], last[long & kinked]
    # A ramp or a floor that recurs, like the nights of a solar panel, belongs to the dynamics.
    _, kinds, counts = np.unique(values[first].round(9), return_inverse=True, return_counts=True)
    inner = (np.nanmin(values) < values[first]) & (values[first] < np.nanmax(values))
    recurs = (counts[kinds] > 2) & ~(inner & (values[first] == values[last]))
    for begin, end in zip(first[~recurs], last[~recurs], strict=True):
        found[begin:end] = True
    return found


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
    if np.count_nonzero(rough) < _LEAST_ROUGH:
        return found
    levels = values[rough]
    first, last = np.flatnonzero(np.diff(jolts <= _POLYNOMIAL, prepend=False)).reshape(-1, 2).T
    step = np.diff(np.unique(levels)).min(initial=1)
    for begin, end in zip(first, last, strict=True):
        # Rounded values lie on a cubic by chance, but a spline's values fall between their levels.
        between = (values[begin - 1 : end + 1] - levels[0]) / step
        is_unrounded = np.abs(between - between.round()).max() > 0.01
        is_curved = np.abs(np.diff(values[begin - 1 : begin + 2], 2)) > _POLYNOMIAL
        if end - begin > 1 and is_unrounded and is_curved and np.fmax(jolts[begin - 1], jolts[end]) > _KINK:
            found[begin - 1 : end + 1] = True
    return found
