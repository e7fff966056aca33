"""Missing values: the numbers that stand for them, and the ways to go on."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rctheory.timeline import Places, Timeline
from rctheory.validation import Array

Gaps = Literal["refuse", "keep", "interpolate", "longest", "last", "close"]

_NINES = [round(10.0**digits - 10.0**-places, places) for digits in range(1, 10) for places in range(5)]
_CODES = [-1, -777, -888, -7777, -8888, -32767, -32768, 32767, 65535, -(2.0**31)]
_FILL_VALUES = [1e20, 1e30, 1e35, 1e36, 1e37, 1e38, 9.96921e36, 3.4028235e38, 9.9e37]
_SUSPECTS = np.array([*_CODES, *(sign * value for sign in (-1, 1) for value in _NINES + _FILL_VALUES)])


def equal_to(values: Array, marker: float) -> NDArray[np.bool_]:
    """Where the values are this marker, also after a trip through float32 that keeps all its digits."""
    single = np.float32(marker if abs(marker) < 3.5e38 else 0)
    return (values == marker) | (values == float(single) if float(str(single)) == marker else False)


def likely_sentinels(values: Array) -> list[float]:
    """Customary markers of a missing value, such as −99.99, that stand apart from the other values.

    >>> wave = 300 + np.sin(np.arange(50))
    >>> likely_sentinels(np.r_[wave, -99.99]), likely_sentinels(np.r_[wave - 400, -99.99])
    ([-99.99], [])
    """
    ordered = np.sort(values[np.isfinite(values)])
    if not len(ordered):
        return []
    # Only the first value that is not below a suspect can be equal to it.
    places = np.searchsorted(ordered, np.r_[_SUSPECTS, _SUSPECTS.astype(np.float32)])
    nearest = ordered[np.minimum(places, len(ordered) - 1)]
    near = np.isin(_SUSPECTS, nearest) | np.isin(_SUSPECTS.astype(np.float32), nearest)
    present = [suspect for suspect in _SUSPECTS[near].tolist() if equal_to(nearest, suspect).any()]
    if not present:
        return []
    marked = {suspect: equal_to(values, suspect) for suspect in present}
    others = np.where(np.any(list(marked.values()), axis=0) | ~np.isfinite(values), np.nan, values)
    levels, counts = np.unique(others[np.isfinite(others)], return_counts=True)
    if len(levels) < 5:
        return []
    jumps = np.abs(np.diff(others[np.isfinite(others)]))
    leap = 3 * jumps.max()
    return [
        suspect
        for suspect, places in marked.items()
        if _is_outside(suspect, levels)
        or (abs(suspect) > 10 and _is_intruder(suspect, places, others, leap, levels, counts))
    ]


def _is_outside(suspect: float, levels: Array) -> bool:
    low, high = levels[0], levels[-1]
    if suspect <= -9 and low >= 0:
        return True
    # A series can well reach a small number like −1 or 9 in one spike.
    distance = (0.5 if abs(suspect) > 10 else 2) * (high - low)
    return bool(suspect < low - distance or suspect > high + distance or (suspect == -1 and low >= 5))


def _is_intruder(
    suspect: float,
    places: NDArray[np.bool_],
    others: Array,
    leap: float,
    levels: Array,
    counts: NDArray[np.intp],
) -> bool:
    """Within the range of the series, but far too frequent, or reached by a leap that it never makes."""
    nearest = np.argsort(np.abs(levels - suspect))[:10]
    beside = np.r_[others[:-1][places[1:]], others[1:][places[:-1]]]
    return bool(places.sum() > 3 * counts[nearest].max() + 1 or (np.abs(beside - suspect) > leap).any())


def runs(flags: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The start and stop of each run of true flags, one run to a row."""
    return np.flatnonzero(np.diff(np.r_[False, flags, False])).reshape(-1, 2)


def describe_gaps(
    absent: NDArray[np.bool_], rows: Places, timeline: Timeline | None, markers: list[float]
) -> str:
    count, is_short = int(absent.sum()), np.asarray(absent.any(axis=1))
    # A row without a value and a time without a row are told apart, as the user has to find them.
    stretches = sorted(
        span for flags in (is_short & (rows > 0), rows == 0) for span in runs(flags)[:9].tolist()
    )
    named = []
    for start, stop in stretches[:8]:
        if rows[start]:
            first, last = sorted(rows[[start, stop - 1]])
            named.append(f"row {first}" if first == last else f"rows {first} to {last}")
        elif timeline:
            before, after = sorted(rows[[start - 1, stop]])
            named.append(
                f"{' to '.join(timeline.labels(sorted({start, stop - 1})))} skipped between rows {before} and {after}"
            )
    marked = f", taking {' and '.join(f'{marker:.10g}' for marker in markers)} as missing" if markers else ""
    more = ", and more" * (len(stretches) > 8)
    return f"{count} {'value is' if count == 1 else 'values are'} missing{marked}: {', '.join(named)}{more}"


def mend(values: Array, gaps: Gaps) -> tuple[Array, Places, str]:
    """The rows of a (T, d) array that are left, their places, and what was done."""
    known = np.asarray(~np.isnan(values).any(axis=1))
    if known.all() or gaps == "keep":
        return values, np.arange(len(values)), "" if known.all() else "kept the gaps"
    if not len(places := np.flatnonzero(known)):
        raise ValueError("no row has a value in every column")
    if gaps == "close":
        return values[known], places, "closed the gaps, so the samples are no longer evenly spaced"
    if gaps == "interpolate":
        span = np.arange(places[0], places[-1] + 1)
        filled = np.column_stack([np.interp(span, np.flatnonzero(x == x), x[x == x]) for x in values.T])
        ends, done = len(values) - len(span), f"filled {np.isnan(values[span]).sum()} by straight lines"
        return filled, span, done + (f" and dropped {ends} at the ends" if ends else "")
    stretches = runs(known)[::-1]
    start, stop = stretches[np.diff(stretches).argmax() if gaps == "longest" else 0]
    done = f"kept the {gaps} unbroken stretch, samples {start + 1} to {stop} of {len(values)}"
    return values[start:stop], np.arange(start, stop), done
