"""Which columns of a table tell the time, rather than hold a series."""

import re
from itertools import pairwise

import numpy as np

from rctheory.files.layout import Column

_TIME_NAME = re.compile(
    r"(decimal[ _]?)?(t|time|date|datetime|time[ _]?stamp|year|yr|month|week|day|hour|seconds?|epoch)"
    r"([ _(\[].*)?",
    re.IGNORECASE,
)
_COUNTER_NAME = re.compile(r"|index|idx|id|i|k|n|no\.?|#|row|step|sample|obs|unnamed: 0", re.IGNORECASE)
_MONTH_NAME = re.compile(r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?", re.IGNORECASE)
# Parts of a date, coarsest first: their names and the range of their values.
_PARTS = (
    (r"y|yr|year|yyyy", 1000, 2999),
    (r"m|mo|mm|mon|month", 1, 12),
    (r"d|dd|dy|day", 1, 31),
    (r"h|hh|hr|hour", 0, 23),
    (r"mm|mn|min|minute", 0, 59),
)


def time_columns(columns: list[Column]) -> tuple[list[Column], list[Column]]:
    """The columns that together give each row's time, and all those that hold no series."""
    dates = [column for column in columns if column.kind == "date"]
    clocks = [column for column in dates if _is_clock(column)]
    days = [column for column in dates if column not in clocks]
    parts = _date_parts(columns)
    numeric = [column for column in columns if column.kind == "number" and column not in parts]
    counters = [column for column in numeric if _counts_time(column, leads=column is numeric[0])]
    counters += [
        column
        for column in numeric
        if column not in counters and parts and _is_decimal_year(column, parts[0])
    ]
    # Something must hold the values, unless it is plainly a list of years or times.
    if counters and len(counters) == len(numeric) and not _is_plainly_time(counters[-1]):
        counters.pop()
    timed = [column for column in counters if _TIME_NAME.fullmatch(column.name)]
    if days and ":" not in "".join(days[0].cells):
        days[1:1] = clocks
        chosen = days[: 2 if clocks else 1]
    else:
        chosen = days[:1] or parts or clocks[:1] or timed[:1] or counters[:1]
    return chosen, dates + parts + counters


def _is_clock(column: Column) -> bool:
    return bool(re.match(r"\d\d?:", next(filter(None, column.cells))))


def _finite(column: Column) -> np.ndarray:
    values = np.array(column.numbers, dtype=float)
    return values[np.isfinite(values)]


def _is_steady(column: Column) -> bool:
    steps = np.diff(_finite(column) / 4)
    unit = np.median(steps) if len(steps) else 0
    return bool(unit and np.mean(np.abs(steps - unit) <= 0.02 * abs(unit)) >= 0.6)


def _is_plainly_time(column: Column) -> bool:
    return bool(_TIME_NAME.fullmatch(column.name)) and _is_steady(column)


def _counts_time(column: Column, *, leads: bool) -> bool:
    if _TIME_NAME.fullmatch(column.name):
        values = _finite(column)
        rises, falls = (values[1:] > values[:-1]).sum(), (values[1:] < values[:-1]).sum()
        # T may be a temperature and "time" a duration, but neither keeps going one way.
        return bool(min(rises, falls) < 0.1 * max(rises, falls) or (leads and len(column.name) > 1))
    return bool(_is_steady(column) and (leads or (column.name and _COUNTER_NAME.fullmatch(column.name))))


def _is_decimal_year(column: Column, year: Column) -> bool:
    offsets = np.array(column.numbers, dtype=float) - np.array(year.numbers, dtype=float)
    return bool(np.mean((offsets >= 0) & (offsets <= 1)) > 0.9)


def _date_parts(columns: list[Column]) -> list[Column]:
    """Year, month and as many finer parts as it takes to tell the rows apart, each in its own column."""
    parts: list[Column] = []
    for name, least, most in _PARTS:
        if len(parts) > 1 and not _repeats(parts):
            break
        named = [column for column in columns if re.fullmatch(name, column.name, re.IGNORECASE)]
        unnamed = [column for column in columns[: len(parts) + 3] if not column.name]
        fitting = [
            column for column in named or unnamed if column not in parts and _within(column, least, most)
        ]
        if not fitting:
            break
        # A month changes more slowly than a day, whichever of them comes first.
        parts.append(min(fitting, key=lambda column: _changes(column) if len(parts) == 1 else 0))
    is_calendar = len(parts) > 1 and _changes(parts[0]) <= len(parts[0].cells) / 3
    return parts if is_calendar and not _repeats(parts) else []


def _within(column: Column, least: int, most: int) -> bool:
    if column.kind == "text":
        return most == 12 and all(map(_MONTH_NAME.fullmatch, column.cells[:10]))
    values = _finite(column)
    return len(values) > 0 and bool(((values >= least) & (values <= most) & (values % 1 == 0)).all())


def _changes(column: Column) -> int:
    return sum(before != after for before, after in pairwise(column.cells))


def _repeats(parts: list[Column]) -> bool:
    stamps = list(zip(*(column.cells for column in parts), strict=True))
    return len(set(stamps)) < 0.9 * len(stamps)
