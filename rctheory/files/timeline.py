"""The times of a series as positions on an even grid."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rctheory.validation import MAX_SERIES_LENGTH, Array, whole_number

Unit = Literal["number", "second", "clock", "weekday", "month"]
_DAY = 86_400
_EPOCH = np.datetime64("1970-01-01")
_IGNORE_TIME = 'set time to "none" to take the rows as they come'


@dataclass(frozen=True)
class Timeline:
    """Sample k is at ``start + k * step``, in a unit that counts from 1970 unless it is a plain number."""

    unit: Unit
    start: float
    step: float

    def labels(self, samples: ArrayLike) -> list[str]:
        """The times of these samples, which may lie past the end of the series.

        >>> Timeline("month", start=0, step=3).labels([0, 5])
        ['1970-01', '1971-04']
        """
        times = self.start + self.step * np.asarray(samples)
        if self.unit == "number":
            return [f"{time:.0f}" if 1e12 < abs(time) < 1e20 else f"{time:.13g}" for time in times.tolist()]
        if self.unit == "month":
            return list(map(str, np.rint(times).astype("int64").astype("datetime64[M]")))
        if self.unit == "weekday":
            return list(map(str, np.busday_offset(_EPOCH, np.rint(times).astype("int64"))))
        coarsest: Any = next(
            (code for code, size in (("D", _DAY), ("s", 1)) if self.start % size == self.step % size == 0),
            "us",
        )
        stamps = np.datetime_as_string(
            np.rint(times * 1e6).astype("int64").astype("datetime64[us]"), coarsest
        )
        return [stamp.partition("T")[2] if self.unit == "clock" else str(stamp) for stamp in stamps]


def numeric_times(numbers: Array) -> tuple[Array, Unit]:
    """Numbers as times. Those like 20240131 or 202401 are dates, if all of them are."""
    if not (numbers % 1).any():
        for least, most, form in ((1500_01_01, 2999_12_31, "%Y%m%d"), (1500_01, 2999_12, "%Y%m")):
            if least <= numbers.min() and numbers.max() <= most and (numbers % 100 <= 31).all():
                seconds = _seconds(numbers.astype(int).astype(str), form)
                if np.isfinite(seconds).all():
                    return _in_calendar_units(seconds)
    return numbers, "number"


def date_times(cells: Sequence[str]) -> tuple[Array, Unit]:
    """Dates as times, with NaN where a cell is none.

    Whether the day or the month comes first is settled by which reading parses and is evenly spaced.
    """
    if ":" in cells[0][:3]:
        seconds = _best_seconds([f"1970-01-01 {cell}" for cell in cells])
        return np.unwrap(seconds, period=_DAY) if np.isfinite(seconds).all() else seconds, "clock"
    if re.search(r"Q\d", cells[0], re.IGNORECASE):
        cells = list(map(_first_month_of_quarter, cells))
    seconds = _best_seconds(cells)
    return _in_calendar_units(seconds) if np.isfinite(seconds).all() else (seconds, "second")


def on_grid(times: Array, unit: Unit, lines: NDArray[Any]) -> tuple[NDArray[np.int64], Timeline]:
    """The place of each row on the even grid that starts at the earliest time."""
    if len(times) == 1:
        return np.zeros(1, np.int64), Timeline(unit, times[0], 1.0)
    order = np.argsort(times, kind="stable")
    steps = np.diff(times[order])

    def refuse(faulty: NDArray[np.bool_], fault: str) -> None:
        if faulty.any():
            first, second = sorted(lines[order[faulty.argmax() :][:2]])
            raise ValueError(f"rows {first} and {second} {fault}: mend the file, or {_IGNORE_TIME}")

    refuse(steps == 0, "have the same time")
    usual = np.quantile(steps, 0.5, method="lower")
    # Times are often rounded, so the mean of the single steps is a finer measure than any one of them.
    usual = steps[np.abs(steps / usual - 1) < 0.6].mean()
    counts = np.rint(steps / usual)
    refuse((counts == 0) | (np.abs(steps / usual - counts) > 0.3), "break the even spacing of the times")
    refuse(counts > MAX_SERIES_LENGTH, "are too far apart in time")
    whole_number("the length of the series with its gaps", int(counts.sum()), most=MAX_SERIES_LENGTH)
    places = np.empty(len(times), np.int64)
    places[order] = np.r_[0, counts.cumsum()]
    return places, Timeline(unit, float(times.min()), float(np.ptp(times) / counts.sum()))


def _first_month_of_quarter(cell: str) -> str:
    year, quarter = re.search(r"\d{4}", cell), re.search(r"[Qq]([1-4])", cell)
    return f"{year[0]}-{3 * int(quarter[1]) - 2:02}" if year and quarter else ""


def _seconds(cells: Any, form: str, *, day_first: bool = False) -> Array:
    import pandas as pd  # Slow to load, and needed only for dates.

    stamps = pd.to_datetime(cells, format=form, dayfirst=day_first, errors="coerce", utc=True)
    return np.asarray((stamps.tz_localize(None).to_numpy() - _EPOCH) / np.timedelta64(1, "s"))


def _best_seconds(cells: Sequence[str]) -> Array:
    from pandas.tseries.api import guess_datetime_format

    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(cells[0], dayfirst=day_first) for day_first in (False, True)]
    short_years = [
        f"{order.replace(' ', mark)}{mark}%y" for order in ("%m %d", "%d %m", "%b") for mark in "/.-"
    ]
    forms = ["ISO8601"] if cells[0][:4].isdigit() else []
    forms += [form for form in guesses + short_years if form and not form.startswith(("%Y-%d", "%Y/%d"))]
    readings = []
    for form in forms:
        if np.isfinite(_seconds(cells[:1], form)[0]):
            readings.append(_unwrap_century(_seconds(cells, form), form))
            if form == "ISO8601" and np.isfinite(readings[0]).all():
                return readings[0]
    if not any(np.isfinite(reading).all() for reading in readings):
        readings += [_seconds(cells, "mixed", day_first=day_first) for day_first in (False, True)]
    return min(readings, key=_disorder)


def _unwrap_century(seconds: Array, form: str) -> Array:
    """Two-digit years are read as 1969 to 2068, which splits a series that runs through 1968."""
    if "%y" not in form or not np.isfinite(seconds).all() or np.abs(np.diff(seconds)).max(initial=0) < 3e9:
        return seconds
    stamps = seconds.astype("int64").astype("datetime64[s]")
    months = stamps.astype("datetime64[M]")
    split = int(np.abs(np.diff(seconds)).argmax()) + 1
    late = (np.arange(len(seconds)) < split) == (seconds[split - 1] > seconds[split])
    return np.asarray((months - 1200 * late + (stamps - months) - _EPOCH) / np.timedelta64(1, "s"))


def _disorder(seconds: Array) -> tuple[int, int]:
    unread = int(np.isnan(seconds).sum())
    if unread or len(seconds) < 2:
        return unread, 0
    steps = np.diff(_in_calendar_units(seconds)[0])
    return 0, int((steps != np.median(steps)).sum())


def _in_calendar_units(seconds: Array) -> tuple[Array, Unit]:
    """Count in months or in weekdays where those, not seconds, are evenly spaced."""
    step = np.median(np.diff(np.sort(seconds))) / _DAY if len(seconds) > 1 else 0
    days = (seconds // _DAY).astype("int64").astype("datetime64[D]")
    months = days.astype("datetime64[M]").astype("int64")
    if step > 28 and len(np.unique(months)) == len(months) and np.ptp(np.diff(seconds)) > 0:
        # A fixed number of days with a gap in it drifts through the month, unlike a monthly date.
        into_month = (days - days.astype("datetime64[M]")).astype("int64")
        if np.ptp(into_month) <= 6:
            return months.astype(float), "month"
    if step == 1 and len(days) > 10 and np.is_busday(days).all():
        return np.busday_count(_EPOCH, days).astype(float), "weekday"
    return seconds, "second"
