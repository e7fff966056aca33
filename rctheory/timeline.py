"""The times of a series as places on an even grid, which may step by months or weekdays."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rctheory.validation import MAX_SERIES_LENGTH, whole_number

Places = NDArray[np.intp]
_SECOND, _DAY = 10**6, 86_400 * 10**6
_EPOCH = np.datetime64("1970-01-01")
_MONTH = np.timedelta64(1, "M")
_DURATIONS = {"day": _DAY, "hour": 3600 * _SECOND, "minute": 60 * _SECOND, "second": _SECOND}


@dataclass(frozen=True)
class Timeline:
    """Sample k is at ``start + k * step``, in a unit that counts from 1970 unless it is a plain number."""

    unit: Literal["number", "microsecond", "clock", "weekday", "month"]
    start: float
    step: float
    shift: int = 0
    """Microseconds into the weekday or month. Below zero, they count back from its end."""
    like: Any = None
    """An empty pandas index of the kind that the times came in."""
    is_local: bool = False
    """Whether the steps are taken on the clock of that index's zone, and not in UTC."""

    def labels(self, places: ArrayLike) -> list[str]:
        """The times of these places as text. They may lie past the end of the series.

        >>> Timeline("month", start=0, step=3).labels([0, 5])
        ['1970-01', '1971-04']
        """
        times = self.start + self.step * np.asarray(places)
        if self.unit == "number":
            digits = int(np.clip(np.log10(abs(self.start / self.step) + 1) + 3, 13, 17))
            return [
                f"{time:.0f}" if 1e15 < abs(time) < 1e20 else f"{time:.{digits}g}" for time in times.tolist()
            ]
        whole = (
            code for code, size in (("D", _DAY), ("s", _SECOND)) if self.start % size == self.step % size == 0
        )
        finest: Any = {"month": "M", "weekday": "D"}.get(self.unit) or next(whole, "us")
        if self.unit == "clock":
            return [text[11:] for text in np.datetime_as_string(self._stamps(times), finest).tolist()]
        return np.datetime_as_string(self._stamps(times), finest).tolist()

    def index(self, places: ArrayLike) -> Any:
        """The times of these places as a pandas index, of the kind that `on_grid` was given."""
        import pandas as pd

        times, like = self.start + self.step * np.asarray(places), self.like
        if isinstance(like, pd.PeriodIndex):
            return pd.PeriodIndex.from_ordinals(
                np.rint(times).astype("int64"), freq=like.freq, name=like.name
            )
        if self.unit == "number":
            return pd.Index(
                np.rint(times).astype("int64") if like.dtype.kind in "iu" else times, name=like.name
            )
        if self.unit == "clock":
            return pd.TimedeltaIndex(self._stamps(times) - _EPOCH, name=like.name).as_unit(like.unit)
        index = pd.DatetimeIndex(self._stamps(times), name=like.name).as_unit(like.unit)
        if self.is_local:
            return index.tz_localize(
                like.tz, ambiguous=np.ones(len(index), bool), nonexistent="shift_forward"
            )
        return index.tz_localize("UTC").tz_convert(like.tz)

    def describe_step(self) -> str:
        """The step in words, such as "15 minutes"."""
        if self.unit == "number":
            return f"{self.step:.6g}"
        count, name = self.step, str(self.unit)
        if self.unit in ("microsecond", "clock"):
            name = next((name for name, size in _DURATIONS.items() if self.step % size == 0), "second")
            count = self.step / _DURATIONS[name]
        return f"{count:.6g} {name}{'s' * (count != 1)}"

    def _stamps(self, times: NDArray[Any]) -> NDArray[Any]:
        counts, shift = np.rint(times).astype("int64"), np.timedelta64(self.shift, "us")
        if self.unit == "month":
            months = counts.astype("datetime64[M]")
            last_day = months + _MONTH + np.timedelta64(self.shift % _DAY - _DAY, "us")
            return np.minimum(months + (self.shift < 0) + shift, last_day)
        if self.unit == "weekday":
            return np.busday_offset(_EPOCH, counts) + shift
        return counts.astype("datetime64[us]")


def on_grid(index: Any, rows: ArrayLike | None = None) -> tuple[Places, Timeline]:
    """The place of each time on the even grid that starts at the earliest, and that grid.

    ``index`` is a pandas index of dates, periods, durations or numbers, in any order. Steps of a day or more
    are taken in its own time zone. Repeated or uneven times are a ValueError, which names two of ``rows``.

    >>> import pandas as pd
    >>> places, timeline = on_grid(pd.to_datetime(["2023-12-31", "2024-01-31", "2024-03-31"]))
    >>> places.tolist(), str(timeline.index([2])[0].date())
    ([0, 1, 3], '2024-02-29')
    """
    rows = np.arange(1, len(index) + 1) if rows is None else np.asarray(rows)
    times, timeline = _counted(index)
    if len(times) == 1:
        return np.zeros(1, np.intp), replace(timeline, start=float(times[0]), like=index[:0])
    order = np.argsort(times, kind="stable")
    steps = np.diff(times[order]).astype(float)

    def refuse(faulty: NDArray[np.bool_], fault: str) -> None:
        if faulty.any():
            first, second = sorted(rows[order[faulty.argmax() :][:2]])
            raise ValueError(f"rows {first} and {second} {fault}")

    refuse(steps == 0, "have the same time")
    usual = np.quantile(steps, 0.5, method="lower")
    if usual % steps.min() == 0 and (timeline.unit in ("month", "weekday") or len(steps) < 5):
        usual = steps.min()
    # Times are often rounded, so the mean of the single steps is a finer measure than any one of them.
    ratios = steps / steps[np.abs(steps / usual - 1) < 0.6].mean()
    counts = np.rint(ratios)
    slack = 0.01 if timeline.unit == "month" else 0.3
    refuse((counts == 0) | (np.abs(ratios - counts) > slack), "break the even spacing of the times")
    refuse(counts > MAX_SERIES_LENGTH, "are too far apart in time")
    total = whole_number("the length of the series with its gaps", int(counts.sum()), most=MAX_SERIES_LENGTH)
    places = np.empty(len(times), np.intp)
    places[order] = np.r_[0, counts.cumsum()]
    step = float(times.max() - times.min()) / total
    if timeline.unit != "number" and usual % _SECOND == 0 and abs(step - usual) * total < 0.3 * usual:
        step = float(usual)
    return places, replace(timeline, start=float(times.min()), step=step, like=index[:0])


def _counted(index: Any) -> tuple[NDArray[Any], Timeline]:
    """The times as counts of the unit in which they are likeliest to be evenly spaced."""
    import pandas as pd

    if not len(index) or index.hasnans:
        raise ValueError("a time is missing")
    if isinstance(index, pd.PeriodIndex):
        return index.asi8, Timeline("number", 0, 1)
    if isinstance(index, pd.TimedeltaIndex):
        return index.as_unit("us").asi8, Timeline("clock", 0, _SECOND)
    if not isinstance(index, pd.DatetimeIndex):
        if index.dtype.kind not in "iuf":
            raise ValueError(f"times must be dates, periods, durations or numbers, not {index.dtype}")
        return index.to_numpy(float if index.dtype.kind == "f" else "int64"), Timeline("number", 0, 1)
    local = index.tz_localize(None).as_unit("us").asi8
    step = np.median(np.diff(np.sort(local))) / _DAY if len(local) > 1 else 1
    if step < 0.9:
        return index.as_unit("us").asi8, Timeline("microsecond", 0, _DAY)
    days, clock = (local // _DAY).astype("datetime64[D]"), int(local[local.argmax()] % _DAY)
    if step >= 28:
        months = days.astype("datetime64[M]")
        into, left = (days - months).astype(int), (days - (months + _MONTH)).astype(int)
        # A fixed number of days drifts through the month, unlike a monthly date.
        drift = min(np.ptp(into), np.ptp(left))
        if drift == 0 or (drift <= 6 and np.ptp(np.diff(local)) > 0):
            day = left.max() if np.ptp(left) < np.ptp(into) else into.max()
            return months.astype(int), Timeline("month", 0, 1, int(day) * _DAY + clock, is_local=True)
    if step < 1.1 and len(days) > 10 and np.is_busday(days).all():
        return np.busday_count(_EPOCH, days), Timeline("weekday", 0, 1, clock, is_local=True)
    is_local = bool(np.ptp(local % _DAY) == 0)
    return local if is_local else index.as_unit("us").asi8, Timeline(
        "microsecond", 0, _DAY, is_local=is_local
    )
