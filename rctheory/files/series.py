"""An evenly sampled series from a user's file."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from rctheory.files.gaps import Gaps, describe_gaps, equal_to, likely_sentinels, mend
from rctheory.files.sheet import as_sheet, is_workbook, read_text, read_workbook, reading
from rctheory.files.table import Column, ParsedTable, read_array, read_table
from rctheory.files.time_columns import Clock, by_month, clock_of, is_steady, months_run_back, time_columns
from rctheory.timeline import Places, Timeline
from rctheory.validation import MAX_SERIES_LENGTH, Array, real_array, whole_number

Choice = str | int
DateOrder = Literal["day-first", "month-first", "year-first"]


@dataclass(frozen=True, eq=False)
class ObservedSeries:
    values: Array
    """Oldest first, of shape (T,) or (T, d). Finite, unless gaps were kept."""
    names: tuple[str, ...]
    notes: tuple[str, ...]
    """Everything that was done to the rows, for the user to see."""
    timeline: Timeline | None
    places: Places
    """Where each row is on the timeline, which counts the gaps too."""
    interpolated: NDArray[np.bool_]
    """Which of the values were filled in."""
    summary: str
    """One line that says what was read, and what was left out."""

    @property
    def name(self) -> str:
        return ", ".join(filter(None, self.names))

    def times_after(self, steps: int) -> list[str] | None:
        """The times of the next samples, if the file had times."""
        following = self.places[-1] + 1 + np.arange(steps)
        return self.timeline.labels(following) if self.timeline else None


def read_series(
    path: str | os.PathLike[str],
    *,
    column: Choice | Sequence[Choice] | None = None,
    time: Choice | None = None,
    gaps: Gaps = "refuse",
    missing: Sequence[float] | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    dates: DateOrder | None = None,
    sheet: Choice | None = None,
) -> ObservedSeries:
    """Read a series from delimited text, ``.xlsx`` or ``.npy``.

    ``column``, ``time`` and ``sheet`` are names, or numbers counted from 1. ``column`` is needed only if several
    columns hold values; a list of columns, or "all", gives values of shape (T, d). The time column is found if
    there is one, and ``time="none"`` ignores it.

    Empty cells, NaN, skipped times and the values in ``missing`` are gaps. By default ``missing`` is the
    customary markers, such as −99.99, that stand apart from the series. ``gaps`` says what to do: "refuse",
    "keep" them as NaN, "interpolate" linearly, take the "longest" or the "last" unbroken stretch, or "close" them up.

    A file with two readings is a ValueError that names both and the argument that chooses: ``decimal``,
    ``header`` (whether a first row of numbers names the columns) or ``dates``.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "level.csv")
    ...     _ = path.write_text("year;level\\n2004;4,5\\n2002;2,5\\n2001;1,5\\n")
    ...     series = read_series(path, gaps="interpolate")
    >>> series.name, series.values.tolist(), series.times_after(1)
    ('level', [1.5, 2.5, 3.5, 4.5], ['2005'])
    >>> series.summary
    "4 values from column 2 'level'; time from column 1 'year', 2001 to 2004 in steps of 1"
    """
    for name, value, allowed in (
        ("gaps", gaps, get_args(Gaps)),
        ("decimal", decimal, (None, ".", ",")),
        ("header", header, (None, True, False)),
        ("dates", dates, (None, *get_args(DateOrder))),
    ):
        if value not in allowed:
            raise ValueError(f"{name} must be one of {allowed}, not {value!r}")
    markers = None if missing is None else real_array("missing", missing).ravel().tolist()
    with reading(path := Path(path)):
        table = _open(path, sheet, decimal, header)
        if (column is None or str(column) == "months") and time is None:
            table = by_month(table, column is not None) or table
        whole_number("the length of the series", len(table.rows), most=MAX_SERIES_LENGTH)
        chosen, clock = _choose(table.columns, column, time)
        notes: list[str] = []
        values = np.column_stack([table.values(each) for each in chosen])
        rows, timeline = table.rows, None
        if clock:
            # Not above, since it loads pandas.
            from rctheory.files.ordering import in_order

            values, rows, timeline = in_order(table, values, clock, dates, notes)
        _mark_gaps(values, rows, timeline, markers, gaps, notes)
        mended, places, done = mend(values, gaps)
        if done:
            notes[-1] += f"; {done}"
    filled = np.isnan(values[places]) & ~np.isnan(mended)
    is_flat = len(chosen) == 1 and (column is None or np.isscalar(column))
    summary = _summary(table, chosen, clock, timeline, places)
    names = tuple(each.name for each in chosen)
    mended, filled = (mended[:, 0], filled[:, 0]) if is_flat else (mended, filled)
    return ObservedSeries(mended, names, tuple(notes), timeline, places, filled, summary)


def _open(path: Path, wanted: Choice | None, decimal: str | None, header: bool | None) -> ParsedTable:
    if is_workbook(path):
        sheets = read_workbook(path)
        names = filled = [name for name in sheets if sheets[name].has_numbers()]
        if wanted is not None:
            names = [name for name in sheets if str(wanted).casefold() == name.casefold()]
            names = names or [name for k, name in enumerate(sheets, 1) if str(wanted) == str(k)]
        if len(names) != 1:
            raise ValueError(f"set sheet to one of {filled}" if filled else "there are no numbers in it")
        table = read_table(sheets[names[0]], decimal, header)
        table.left_out.extend(f"sheet {name!r}" for name in filled if name != names[0])
        return table
    if wanted is not None:
        raise ValueError("it is not a workbook, so it has no sheets")
    with path.open("rb") as file:
        is_array = file.read(6) == np.lib.format.MAGIC_PREFIX
    return read_array(path) if is_array else read_table(as_sheet(read_text(path)), decimal, header)


def _choose(
    columns: list[Column], column: Choice | Sequence[Choice] | None, time: Choice | None
) -> tuple[list[Column], Clock]:
    clock, not_series = time_columns(columns)
    if time is not None:
        timed = [] if str(time).casefold() == "none" else [_named(columns, time, "time")]
        # The name of one part, such as the date beside a time of day, stands for them all.
        clock = clock if timed and timed[0] in clock.values() else clock_of(timed)
    candidates = [
        each for each in columns if each.kind == "number" and each not in [*not_series, *clock.values()]
    ]
    wanted = [] if column is None else np.array(column, object).ravel().tolist()
    if len(wanted) == 1 and not _matches(columns, wanted[0]):
        wanted = [] if wanted == ["all"] else list(str(wanted[0]).split(","))
    chosen = [_named(columns, each, "column") for each in wanted] or candidates
    if not chosen:
        is_empty = any(each.kind == "missing" for each in columns)
        raise ValueError(
            "every value is missing" if is_empty else f"it has no column of values, only {_listed(columns)}"
        )
    if not clock and time is None and (months := next(filter(months_run_back, columns), None)):
        raise ValueError(
            f'the months in column {months} run backwards, and have no year: add it, or set time to "none"'
        )
    if not clock and time is None and len(candidates) > 1 and is_steady(first := candidates[0]):
        steps = np.diff(first.numbers)
        # Where it rises evenly all the way, the other columns are the same under both readings.
        if not wanted or (first not in chosen and not (0 < steps.max() < 1.5 * steps.min())):
            raise ValueError(
                f"column {first} moves in even steps, and could be the time or a series: "
                f'set time to {first.place} or to "none"'
            )
    if column is None and len(chosen) > 1:
        monthly = ', or to "months" for a table of years by months' if len(chosen) in (12, 13) else ""
        raise ValueError(
            f"it has several columns of values, so set column to one of {_listed(chosen)}{monthly}"
        )
    return chosen, {} if set(chosen) & set(clock.values()) else clock


def _matches(columns: list[Column], wanted: Choice) -> list[Column]:
    text = str(wanted).strip().casefold()
    return (
        [each for each in columns if each.name == wanted]
        or [each for each in columns if each.name.casefold() == text and isinstance(wanted, str)]
        or [each for each in columns if str(each.place) == text]
        or [
            each
            for each in columns
            if text in (re.split(r"\s*[(\[]", name)[0].casefold() for name in each.names)
        ]
    )


def _named(columns: list[Column], wanted: Choice, argument: str) -> Column:
    if len(matches := _matches(columns, wanted)) > 1:
        raise ValueError(f"{argument} {wanted!r} fits several, so give its number: {_listed(matches)}")
    if not matches:
        raise ValueError(f"{argument} {wanted!r} is not among its columns: {_listed(columns)}")
    return matches[0]


def _listed(columns: list[Column]) -> str:
    return _some([f"{each} (starts {(each.sample or ['empty'])[0][:20]})" for each in columns], 20)


def _some(items: list[str], most: int) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


def _mark_gaps(
    values: Array,
    rows: Places,
    timeline: Timeline | None,
    markers: list[float] | None,
    gaps: Gaps,
    notes: list[str],
) -> None:
    """Put NaN for each missing value, and tell of them."""
    found: list[float] = []
    for column in values.T:
        likely = likely_sentinels(column) if markers is None else []
        found += likely
        for marker in [*(markers or likely), np.inf, -np.inf]:
            column[equal_to(column, marker)] = np.nan
    absent = np.isnan(values)
    if absent.all(axis=0).any():
        raise ValueError("every value is missing")
    if absent.any():
        notes.append(describe_gaps(absent, rows, timeline, found))
        if gaps == "refuse":
            real = '; if such numbers are real values, set missing to "none"' if found else ""
            blank = "" if timeline or found else '; a blank row may be a missing value, and "close" skips it'
            raise ValueError(
                f'{notes[-1]}. Set gaps to "keep", "interpolate", "longest", "last" or "close"{real}{blank}'
            )


def _summary(
    table: ParsedTable, chosen: list[Column], clock: Clock, timeline: Timeline | None, places: Places
) -> str:
    def named(columns: Any) -> str:
        return f"column{'s' * (len(columns) > 1)} {_some(list(map(str, columns)), 8)}"

    shape = f"{len(places):,}" + f" × {len(chosen)}" * (len(chosen) > 1)
    parts = [f"{shape} values from {named(chosen)}", "no times, so the rows are taken as they come"]
    if timeline:
        span = " to ".join(timeline.labels(places[[0, -1]]))
        parts[1] = f"time from {named(clock.values())}, {span} in steps of {timeline.describe_step()}"
    unused = [each for each in table.columns if each not in [*chosen, *clock.values()]]
    if left_out := [*[named(unused)] * bool(unused), *table.left_out]:
        parts.append(f"left out {_some(left_out, 5)}")
    return "; ".join(parts)
