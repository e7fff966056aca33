"""The index of a pandas object read as times, however they were typed."""

import re
import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rctheory.timeline import Places, Timeline, on_grid

_FEW_DATES = 10
_YEARS = 1500, 2200
_UNEVEN = re.compile(r"\d*(B[MQY]|bh|SM|L?WOM|ns)")
_AS_THEY_COME = "or pass to_numpy() to take the rows as they come"


def placed(name: str, index: Any, earlier: Any = None) -> tuple[Places, Timeline, tuple[str, str] | None]:
    """The place of each row in time and the timeline; and a pandas frequency and last date, if only they fit.

    ``earlier`` are dates of the training series, which settle what a few dates cannot.

    >>> placed("series", pd.Index(["Apr 2020", "Feb 2020", "Jan 2020"]))[0].tolist()
    [3, 1, 0]
    """
    times, count = _times(name, index), len(index)
    if times is None:
        return np.arange(count), Timeline("number", 0, 1, like=pd.Index([], dtype="int64")), None
    if frequency := _uneven_frequency(times):
        timeline = Timeline("number", 0, 1, like=times[:0])
        return times.argsort().argsort(), timeline, (frequency, times.max().isoformat())
    if count <= _FEW_DATES and isinstance(earlier, pd.DatetimeIndex) and earlier.dtype == times.dtype:
        times = times.append(earlier.difference(times))
    try:
        places, timeline = on_grid(times)
    except ValueError as error:
        raise ValueError(
            f"{name} must be evenly sampled, but {error}; resample it, {_AS_THEY_COME}"
        ) from None
    first = int(places[:count].min())
    return places[:count] - first, replace(timeline, start=timeline.start + first * timeline.step), None


def dates_after(last: str, frequency: str, steps: int, like: Any) -> Any:
    start = pd.Timestamp(last)
    start = start.tz_convert(like.tz) if like.tz else start
    return pd.date_range(start, periods=steps + 1, freq=frequency, name=like.name, unit=like.unit)[1:]


def _times(name: str, index: Any) -> Any:
    """Dates, periods, durations or numbers; or None if the index only labels the rows."""
    if isinstance(index, pd.MultiIndex):
        levels = [each for each in map(index.get_level_values, range(index.nlevels)) if each.nunique() > 1]
        if len(levels) == 1:
            return _times(name, levels[0])
        if any(each.dtype.kind == "M" or isinstance(each, pd.PeriodIndex) for each in levels):
            raise ValueError(
                f"the index of {name} has several levels: pass a list of recordings, {_AS_THEY_COME}"
            )
    elif index.dtype.kind == "O" and not isinstance(index, pd.PeriodIndex | pd.IntervalIndex):
        index = _parsed(name, index)
    if index.dtype.kind in "fmM" or isinstance(index, pd.PeriodIndex):
        return index
    if index.dtype.kind in "iu":
        if (dates := _packed_dates(index)) is not None:
            return dates
        if index.name is not None or (index.is_monotonic_increasing and index.is_unique):
            return index
        # Unnamed whole numbers out of order are row numbers, left over from sorting or joining.
        may_be_years = index.is_unique and _YEARS[0] < index.min() <= index.max() < _YEARS[1]
        is_unclear = may_be_years or (index.min() > 1 and index.is_monotonic_decreasing)
    else:
        is_unclear = index.is_monotonic_decreasing and not index.is_monotonic_increasing
    if is_unclear:
        raise ValueError(f"the index of {name} falls: use sort_index() if it is time, and to_numpy() if not")
    return None


def _packed_dates(index: Any) -> Any:
    """Whole numbers such as 202012 or 20201231 as dates, and None for others."""
    for layout, year in (("%Y%m", 100), ("%Y%m%d", 10_000)):
        if not index.hasnans and _YEARS[0] < index.min() // year <= index.max() // year < _YEARS[1]:
            with suppress(ValueError):
                return pd.to_datetime(index.astype(str), format=layout)
    return None


def _parsed(name: str, index: Any) -> Any:
    """Text as numbers or dates, if it is either."""
    text = index.astype(str)
    if not (numbers := pd.to_numeric(text, errors="coerce")).hasnans:
        return numbers.rename("time") if numbers.name is None and numbers.min() > _YEARS[0] else numbers
    readings = [pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)]
    if readings[0].isna().all() and text.str.contains(r"\d{4}|\d+[-./]\w+[-./]\d\d").any():
        with warnings.catch_warnings(action="ignore"):
            readings = [
                pd.to_datetime(text, dayfirst=each, errors="coerce", utc=True) for each in (False, True)
            ]
    if whole := [each.tz_localize(None) for each in readings if not each.hasnans]:
        # With day and month swapped, evenly spaced dates leave gaps.
        return min(whole, key=_span)
    unread = min((each.isna() for each in readings), key=np.count_nonzero)
    if unread.mean() < 0.5:
        raise ValueError(f"the index of {name} holds dates, but also {index[unread][0]!r}")
    return index


def _span(times: Any) -> float:
    try:
        return float(on_grid(times)[0].max())
    except ValueError:
        return np.inf


def _uneven_frequency(times: Any) -> str | None:
    """The frequency of dates, such as business hours or half months, that no even grid holds."""
    if not isinstance(times, pd.DatetimeIndex) or times.hasnans:
        return None
    ordered = times.sort_values()
    if len(times) > _FEW_DATES and not ordered.freq:
        ordered = pd.DatetimeIndex(ordered, freq="infer")
    frequency = ordered.freqstr
    if not frequency or not _UNEVEN.match(frequency):
        return None
    # The name of a frequency leaves out its holidays and opening hours.
    named = dates_after(ordered[0].isoformat(), frequency, len(times) - 1, times)
    return str(frequency) if named.equals(ordered[1:]) else None
