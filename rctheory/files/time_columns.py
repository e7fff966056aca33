"""Which columns of a table tell the time, rather than hold a series."""

import re
from dataclasses import replace

import numpy as np

from rctheory.files.cells import MONTH
from rctheory.files.header import TIME_NAME
from rctheory.files.table import Column, ParsedTable
from rctheory.validation import Array

Clock = dict[str, Column]
"""The columns that together give each row's time, by their part in it."""

_COUNTER_NAME = re.compile(
    r"(?i)index|idx|id|i|k|n|no\.?|nr\.?|#|row|step|sample|obs|iter(ation)?|frame|record|period|ts"
    r"|.*(time|date).*|unnamed: 0|"
)
_COMPACT_DATE = re.compile(r"(1[89]|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d\d){0,3}(\.0)?")
NUMBERED_PERIOD = re.compile(r"(?i)([fc]y|yr?|year|month|week|wk|day|step) ?(\d+)")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_SPELLED = {name: k % 12 + 1 for k, name in enumerate([*_MONTHS, "q1", "q2", "q3", "q4"])}
# Each part of a date: its names, its range, and the parts that it may follow.
_PARTS = {
    "year": (r"y|yr|year|yy|yyyy|jahr", 1000, 2999, [""]),
    "month": (r"m|mo|mm|mon|mnth|month|monat", 1, 12, ["year"]),
    "quarter": (r"q|qtr|quarter", 1, 4, ["year"]),
    "week": (r"w|wk|week", 1, 53, ["year"]),
    "yearday": (r"doy|day[ _]?of[ _]?year|yday|day", 1, 366, ["year"]),
    "day": (r"d|dd|dy|day|tag", 1, 31, ["month"]),
    "hour": (r"h|hh|hr|hour", 0, 24, ["day", "yearday", "date"]),
    "minute": (r"mm|mn|min|minute", 0, 59, ["hour"]),
    "second": (r"s|ss|sec|second", 0, 59, ["minute"]),
}


def time_columns(columns: list[Column]) -> tuple[Clock, list[Column]]:
    """The columns that give the time, and all those that hold no series."""
    dates = [each for each in columns if _holds_dates(each)]
    clocks = [
        each
        for each in dates
        if re.match(r"(?!\d{4}:\d\d?$)\d+:", each.sample[0]) or each.cells.dtype.kind == "m"
    ]
    numeric = [each for each in columns if each.kind == "number"]
    days = [each for each in dates if each not in clocks]
    days.sort(key=lambda each: (len(set(each.sample)) == 1, not TIME_NAME.fullmatch(each.name)))
    if clocks and not days:
        days = [each for each in numeric if each.name.lower() in ("date", "datum") or _is_compact(each)]
    is_dated = days and len(set(days[0].sample)) > 1
    clock = _date_parts(columns, clock_of(days) if is_dated else {}) or clock_of(days)
    has_hours = "hour" in clock or (days and re.search(r":(?!00)|[T ](?!00)\d\d:", "".join(days[0].sample)))
    if clocks and not has_hours:
        halves = [each for each in columns if each.sample and set(each.sample) <= {"AM", "PM"}]
        clock |= clock_of(clocks, "clock") | clock_of(halves, "half")
    numeric = [each for each in numeric if each not in clock.values()]
    named = [each for each in numeric if _is_time(each, leads=each is numeric[0] and not clock)]
    counters = [each for each in numeric if _COUNTER_NAME.fullmatch(each.name) and is_steady(each)]
    counters = [*named, *(each for each in counters if each.name or each is numeric[0])]
    if "year" in clock:
        counters += [
            each for each in numeric if (np.abs(each.numbers - clock["year"].numbers - 0.5) <= 0.5).all()
        ]
    # Something must hold the values, unless it is plainly a list of years or times.
    if numeric and set(numeric) <= set(counters) and not (numeric[-1] in named and is_steady(numeric[-1])):
        counters = [each for each in counters if each is not numeric[-1]]
    if counters and list(clock) == ["date"] and len(set(clock["date"].sample)) == 1:
        clock = {}
    labels = [
        each for each in clock.values() if each.kind == "text" and NUMBERED_PERIOD.match(each.sample[0])
    ]
    return clock_of(counters) if not clock or (labels and named) else clock, [
        *dates,
        *clock.values(),
        *counters,
    ]


def clock_of(columns: list[Column], part: str = "date") -> Clock:
    return {part: columns[0]} if columns else {}


def is_steady(column: Column) -> bool:
    """Whether most of its steps are alike."""
    steps = np.diff(column.numbers[np.isfinite(column.numbers)][:2000] / 4)
    usual = np.median(steps) if len(steps) else 0
    are_alike = usual != 0 and np.mean(np.abs(steps - usual) <= 0.15 * abs(usual)) >= 0.6
    return bool(are_alike and np.mean(np.sign(steps) == -np.sign(usual)) < 0.1)


def part_numbers(column: Column) -> Array:
    """The numbers of a part of a date, which may be spelled Mar or Q1."""
    if column.kind != "text":
        return column.numbers
    return np.array([_SPELLED.get(cell.strip().lower()[:3], np.nan) for cell in column.cells], float)


def months_run_back(column: Column) -> bool:
    is_months = column.kind == "text" and _fits(column, "month")
    return bool(is_months and 2 * (np.diff(part_numbers(column)) % 12 > 6).sum() > len(column.cells))


def by_month(table: ParsedTable, is_asked: bool) -> ParsedTable | None:
    """A table with a row for each year and a column for each month, as one with a row for each month."""
    year, *others = table.columns
    months = [each for each in others if MONTH.fullmatch(each.name)] or others[:12]
    numbers = [
        int(digits[1])
        if (digits := re.fullmatch(r"[Mm]?(\d\d?)", name))
        else _SPELLED.get(name[:3].lower(), 0)
        for name in (each.name for each in months)
    ]
    is_named = sorted(numbers) == list(range(1, 13))
    if not (is_named or (is_asked and len(months) == 12)) or not _fits(year, "year"):
        return None
    if is_named and numbers[0] != 1 and (np.diff(numbers) % 12 == 1).all():
        raise ValueError(f"its years start in {months[0].name}, so save it with a row for each month")
    months = [months[k] for k in np.argsort(numbers)] if is_named else months
    values = np.column_stack([table.values(each) for each in months])
    # Rows may be newest first, while the months in each run forwards.
    order = np.argsort(table.values(year), kind="stable")
    cells = np.repeat(year.numbers[order], 12), np.tile(np.arange(1, 13), len(values)), values[order].ravel()
    columns = [Column(1, ["year"], cells[0]), Column(2, ["month"], cells[1]), Column(3, ["months"], cells[2])]
    left_out = [*table.left_out, *(f"column {each}" for each in others if each not in months)]
    known = np.flatnonzero(np.isfinite(cells[2]))
    long = replace(table, columns=columns, rows=np.repeat(table.rows[order], 12), left_out=left_out)
    return long.only(np.arange(known[0], known[-1] + 1)) if len(known) else long


def _holds_dates(column: Column) -> bool:
    if column.kind != "text":
        return column.kind == "date"
    # Dates in a spelling that is not known here must not be passed over as labels.
    pattern = r"\d" if TIME_NAME.fullmatch(column.name) else r"(?<![\da-zA-Z])(1[89]|20)\d\d(?!\d)"
    return len(set(column.sample)) > 1 and all(
        re.search(pattern, cell) or NUMBERED_PERIOD.fullmatch(cell) for cell in column.sample
    )


def _is_compact(column: Column) -> bool:
    return all(map(_COMPACT_DATE.fullmatch, column.sample))


def _is_time(column: Column, leads: bool) -> bool:
    if not TIME_NAME.fullmatch(column.name) or (column.name == "T" and not leads):
        return _is_compact(column)
    # T may be a temperature and "time" a duration, but neither keeps going one way.
    steps = np.diff(column.numbers)
    rises, falls = (steps > 0).sum(), (steps < 0).sum()
    return bool(min(rises, falls) < 0.1 * max(rises, falls) or (leads and column.name != "T"))


def _date_parts(columns: list[Column], clock: Clock) -> Clock:
    """Year, month and as many finer parts as it takes to tell the rows apart, each in its own column."""
    for part, (name, _, _, follows) in _PARTS.items():
        last = next(reversed(clock), "")
        if last not in follows or (last not in ("", "year") and _repeats(*clock.values()) <= 0.1):
            continue
        named = [each for each in columns if re.fullmatch(name, each.name, re.IGNORECASE)]
        unnamed = [each for each in columns[: max(len(clock) + 1, 3)] if not each.name and last != "date"]
        fitting = [each for each in named or unnamed if each not in clock.values() and _fits(each, part)]
        if fitting := [each for each in fitting if named or _is_unnamed_part(each, part, clock)]:
            # A month changes more slowly than a day, whichever of them comes first.
            clock[part] = max(fitting, key=_repeats) if part == "month" else fitting[0]
    return {} if list(clock) == ["year"] else clock


def _is_unnamed_part(column: Column, part: str, clock: Clock) -> bool:
    if part in ("year", "week", "yearday"):
        return part == "year" and _repeats(column) > 0.6
    is_quarterly = part_numbers(column).max() == 4 and np.ptp(clock["year"].numbers) > 0
    return part not in ("month", "quarter") or (part == "quarter") == is_quarterly


def _fits(column: Column, part: str) -> bool:
    if column.kind == "text":
        spelling = {"month": MONTH.pattern, "quarter": "[Qq][1-4]"}.get(part)
        return spelling is not None and all(re.fullmatch(spelling, cell) for cell in column.sample)
    values = column.numbers[~np.isnan(column.numbers)] if column.kind == "number" else np.zeros(0)
    _, least, most, _ = _PARTS[part]
    is_whole = part == "second" or (values == np.rint(values)).all()
    return len(values) > 0 and is_whole and least <= values.min() and values.max() < most + 1


def _repeats(*columns: Column) -> float:
    """The share of rows that are the same as the one before, in all these columns."""
    return np.all([each.cells[1:] == each.cells[:-1] for each in columns], axis=0).sum() / len(
        columns[0].cells
    )
