"""One evenly sampled series from a user's file."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from rctheory.files.gaps import Gaps, equal_to, likely_sentinels, mend, runs
from rctheory.files.series_rows import Choice, Records, read_array, read_text
from rctheory.files.timeline import Timeline, date_times, numeric_times, on_grid
from rctheory.validation import MAX_SERIES_LENGTH, Array, real_array, whole_number

_MOST_GAPS_NAMED = 8
_UTC_OFFSET = re.compile(r":\d\d(\.\d+)? ?[-+]\d\d")


@dataclass(frozen=True, eq=False)
class ObservedSeries:
    values: Array
    """Finite, and oldest first."""
    name: str
    notes: tuple[str, ...]
    """Everything that was done to the rows, for the user to see."""
    timeline: Timeline | None
    places: NDArray[np.intp]
    """Where each value is on the timeline, which counts the gaps too."""

    def times_after(self, steps: int) -> list[str] | None:
        """The times of the next samples, if the file had times."""
        following = self.places[-1] + 1 + np.arange(steps)
        return self.timeline.labels(following) if self.timeline else None


def read_series(
    path: str | os.PathLike[str],
    *,
    column: Choice = None,
    time: Choice = None,
    gaps: Gaps = "refuse",
    missing: Sequence[float] | None = None,
    decimal: str | None = None,
) -> ObservedSeries:
    """Read a series from delimited text or a ``.npy`` file.

    ``column`` and ``time`` are names, or numbers counted from 1. ``column`` is needed only if several
    columns hold values. The time column is found if there is one, and ``time="none"`` ignores it.

    Empty cells, NaN, skipped times and the values in ``missing`` are gaps. By default ``missing`` is the
    customary markers, such as −99.99, that stand apart from the series. ``gaps`` says what to do: "refuse",
    "interpolate" linearly, keep the "longest" or the "last" unbroken stretch, or "close" them up.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "level.csv")
    ...     _ = path.write_text("year;level\\n2004;4,5\\n2002;2,5\\n2001;1,5\\n")
    ...     series = read_series(path, gaps="interpolate")
    >>> series.name, series.values.tolist(), series.times_after(1)
    ('level', [1.5, 2.5, 3.5, 4.5], ['2005'])
    """
    if gaps not in get_args(Gaps):
        raise ValueError(f"gaps must be one of {get_args(Gaps)}, not {gaps!r}")
    markers = None if missing is None else real_array("missing", missing).ravel().tolist()
    path = Path(path)
    if path.is_fifo() or path.is_char_device():
        raise ValueError(f"{path}: a stream cannot be read twice, so save it to a file first")
    with path.open("rb") as file:
        is_array = file.read(6) == np.lib.format.MAGIC_PREFIX
    try:
        records = read_array(path, column, time) if is_array else read_text(path, column, time, decimal)
        whole_number("the length of the series", len(records.values), most=MAX_SERIES_LENGTH)
        return _evenly_sampled(records, gaps, markers)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _evenly_sampled(records: Records, gaps: Gaps, markers: list[float] | None) -> ObservedSeries:
    notes = list(records.notes)
    places, timeline = _places(records, notes)
    values, lines = np.full(places.max() + 1, np.nan), np.zeros(places.max() + 1, int)
    values[places], lines[places] = records.values, records.lines
    found = likely_sentinels(values) if markers is None else []
    for marker in markers or found:
        values[equal_to(values, marker)] = np.nan
    absent, places = ~np.isfinite(values), np.arange(len(values))
    if absent.all():
        raise ValueError("every value is missing")
    if absent.any():
        account = _describe_gaps(absent, lines, timeline, found)
        if gaps == "refuse":
            real = '; if such numbers are real values, set missing to "none"' if found else ""
            blank = '; a blank row may be a missing value, and "close" skips it' * records.has_blank_rows
            raise ValueError(
                f'{account}. Set gaps to "interpolate", "longest", "last" or "close"{real}{blank}'
            )
        values, places, done = mend(values, gaps)
        notes.append(f"{account}; {done}")
    return ObservedSeries(values, records.name, tuple(notes), timeline, places)


def _places(records: Records, notes: list[str]) -> tuple[NDArray[Any], Timeline | None]:
    if records.times is None:
        return np.arange(len(records.values)), None
    if isinstance(records.times, list):
        times, unit = date_times(records.times)
        if _UTC_OFFSET.search(records.times[0]):
            notes.append("the times have an offset, and are given in UTC")
    else:
        times, unit = records.times, "number"
    if not np.isfinite(times).all():
        raise ValueError(
            f"the time in row {records.lines[np.isfinite(times).argmin()]} cannot be read: mend the file, or "
            'set time to "none" to take the rows as they come'
        )
    if unit == "number":
        times, unit = numeric_times(times)
    places, timeline = on_grid(times, unit, records.lines)
    if (np.diff(places) < 0).any():
        order = "newest first" if (np.diff(places) < 0).all() else "out of order"
        notes.append(f"the rows are {order}, and were sorted by time")
    if unit == "weekday":
        notes.append("there are no weekend dates, so a step is one weekday")
    return places, timeline


def _describe_gaps(
    absent: NDArray[np.bool_], lines: NDArray[Any], timeline: Timeline | None, found: list[float]
) -> str:
    named = []
    # A row without a value and a time without a row are told apart, as the user has to find them.
    stretches = sorted(
        [
            *runs(absent & (lines > 0))[:_MOST_GAPS_NAMED].tolist(),
            *runs(lines == 0)[:_MOST_GAPS_NAMED].tolist(),
        ]
    )
    for start, stop in stretches[:_MOST_GAPS_NAMED]:
        if lines[start]:
            first, last = sorted(lines[[start, stop - 1]])
            named.append(f"row {first}" if first == last else f"rows {first} to {last}")
        elif timeline:
            skipped = " to ".join(timeline.labels(sorted({start, stop - 1})))
            named.append(
                f"{skipped} skipped between rows {' and '.join(map(str, sorted(lines[[start - 1, stop]])))}"
            )
    more = ", and more" if absent[stretches[:_MOST_GAPS_NAMED][-1][1] :].any() else ""
    marked = f", taking {' and '.join(f'{marker:.10g}' for marker in found)} as missing" if found else ""
    count = int(absent.sum())
    return f"{count} {'value is' if count == 1 else 'values are'} missing{marked}: {', '.join(named)}{more}"
