"""The cells of the time columns as a pandas index, with NaT where one cannot be read."""

import re
import warnings
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from rctheory.files.cells import MONTH
from rctheory.files.table import PLAIN_ISO, Column
from rctheory.files.time_columns import NUMBERED_PERIOD, Clock, part_numbers
from rctheory.timeline import on_grid

ORDERS = {"day-first": "%d", "month-first": "%m", "year-first": "%y"}
_ZONE = re.compile(r"(?<=[\dM]) ?(?:Z|(?:UTC|GMT)? ?([-+])(\d\d?):?(\d\d)?|(?![AP]M)[A-Z]{3,4})$")
_SHORT_YEAR = re.compile(
    rf"^(\d\d?[-/. ]\w+[-/. ]|\d\d[A-Za-z]{{3}}|{MONTH.pattern}[-/ ])(?=\d\d\b(?![-/,]| \d+\b(?!:)))"
)
_RANGE_END = re.compile(r"(?<=-\d\d)/\d{4}-.*| - \d.*")
_SEASON = re.compile(r"(\d{4})[-/](?:\d\d)?(\d\d)")
_SECONDS = {"yearday": 86_400, "day": 86_400, "hour": 3600, "minute": 60, "second": 1}
_COMPACT = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_IN_UTC = "the times have an offset, and are given in UTC"
_MOST_MIXED, _DAY = 20_000, 86_400 * 10**6


def as_times(clock: Clock, order: str | None, notes: list[str]) -> Any:
    first = next(iter(clock.values()))
    if "year" in clock:
        times = _from_parts(clock)
        return times + _durations(_joined(clock, "clock", "half")) if "clock" in clock else times
    if first.kind in ("number", "missing"):
        times = _from_numbers(first)
        if "clock" not in clock:
            return times
        days = times if isinstance(times, pd.DatetimeIndex) else pd.DatetimeIndex([pd.NaT] * len(times))
        return days + _durations(_joined(clock, "clock", "half"))
    if first.cells.dtype == object and list(clock) == ["date"] and all(map(_period_number, first.sample)):
        return pd.Index([float(_period_number(cell.strip()) or "nan") for cell in first.cells])
    if first.cells.dtype.kind in "mM" and "clock" not in list(clock)[1:]:
        times = pd.Index(first.cells)
        if getattr(times, "tz", None):
            times = _on_one_clock(times.tz_localize(None), times.tz_convert(None), notes)
    elif re.match(r"(?!\d{4}:\d\d?$)\d+(:| days? )", first.sample[0] if first.sample else ""):
        times = _durations(_joined(clock, "date", "clock", "half"))
        if not times.hasnans and times.max() < pd.Timedelta(days=1):
            times = pd.to_timedelta(np.unwrap(times.as_unit("us").asi8, period=_DAY), "us")
    else:
        times = _from_text(_joined(clock, "date", "clock", "half"), order, notes)
    return _with_parts(times, clock)


def _period_number(cell: str) -> str:
    """The number in FY2020 or Week 5, or the first year of a season such as 2020/21."""
    if (season := _SEASON.fullmatch(cell)) and (int(season[1]) + 1) % 100 == int(season[2]):
        return season[1]
    return match[2] if (match := NUMBERED_PERIOD.fullmatch(cell)) else ""


def _joined(clock: Clock, *parts: str) -> list[str]:
    columns = [clock[part].cells for part in parts if part in clock]
    texts = [
        (cells if cells.dtype == object else np.datetime_as_string(cells, "D")).tolist() for cells in columns
    ]
    return list(map(str.strip, texts[0] if len(texts) == 1 else map(" ".join, zip(*texts, strict=True))))


def _from_parts(clock: Clock) -> Any:
    numbers = {part: part_numbers(column) for part, column in clock.items() if part not in ("clock", "half")}
    counts = 12 * (numbers["year"] - 1970) + numbers.get("month", 3 * numbers.get("quarter", 1) - 2) - 1
    months = np.where(
        np.isnan(counts), np.datetime64("NaT", "M"), np.nan_to_num(counts).astype(int).astype("M8[M]")
    )
    if "week" in clock:
        fourth = months + np.timedelta64(3, "D")
        mondays = np.busday_offset(fourth, 0, "backward", "Mon")
        return pd.DatetimeIndex(mondays.astype("M8[s]")) + pd.to_timedelta(numbers["week"] - 1, "W").as_unit(
            "s"
        )
    days = months + np.nan_to_num(numbers.get("day", 1) - 1).astype("m8[D]")
    return _with_parts(pd.DatetimeIndex(months.astype("M8[s]")).where(days.astype("M8[M]") == months), clock)


def _with_parts(times: Any, clock: Clock) -> Any:
    for part in _SECONDS.keys() & clock.keys():
        times = times + pd.to_timedelta(
            (clock[part].numbers - ("day" in part)) * _SECONDS[part], "s"
        ).as_unit("us")
    return times


def _from_numbers(column: Column) -> Any:
    """Numbers like 20240131 or 202401 are dates, if all of them are, and so are a spreadsheet's in a date column."""
    numbers = np.where(np.isfinite(column.numbers), column.numbers, np.nan)
    numbers = column.cells if column.cells.dtype.kind in "iu" else numbers
    if re.match(r"(?i)date|datum", column.name) and 10_000 < numbers.min() <= numbers.max() < 80_000:
        return pd.to_datetime(numbers, unit="D", origin="1899-12-30").round("ms")
    first = f"{numbers[0]:.0f}"
    if (
        re.match(r"(1[5-9]|2[01])\d\d(0[1-9]|1[0-2])", first)
        and len(first) in _COMPACT
        and not (numbers % 1).any()
    ):
        with suppress(ValueError):
            if len(f"{numbers.min():.0f}") == len(f"{numbers.max():.0f}"):
                return pd.to_datetime(numbers.astype("int64").astype(str), format=_COMPACT[len(first)])
    return pd.Index(numbers)


def _durations(cells: list[str]) -> Any:
    if cells[0][-1:] in ("M", "m"):
        return pd.to_datetime(
            [f"1970-01-01 {cell}" for cell in cells], format="mixed", errors="coerce"
        ) - pd.Timestamp(0)
    # pandas would drop a decimal comma, and read 20,5 seconds as 205.
    cells = [cell.replace(",", ".") if "day" not in cell else cell for cell in cells]
    whole = [cell if cell.count(":") != 1 else f"0:{cell}" if "." in cell else f"{cell}:00" for cell in cells]
    return pd.to_timedelta(whole, errors="coerce")


def _from_text(cells: list[str], order: str | None, notes: list[str]) -> Any:
    if _RANGE_END.search(cells[0]):
        cells = [_RANGE_END.sub("", cell) for cell in cells]
    if " 24:00" in "".join(cells):
        ends_day = np.array([" 24:00" in cell for cell in cells]).astype("m8[D]")
        return _from_text([cell.replace(" 24:00", " 00:00") for cell in cells], order, notes) + ends_day
    if ":" not in cells[0] or not _ZONE.search(cells[0]):
        return _local_times(cells, order)
    is_frequent = len({cell[11:19] for cell in cells[:9]}) > 2
    if is_frequent and PLAIN_ISO.fullmatch(cells[0]) and cells[0][-1] != "Z":
        notes.append(_IN_UTC)
        return pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce", cache=False).tz_convert(
            None
        )
    codes, tails = pd.factorize(np.array([cell[-11:] for cell in cells], object))
    zones = [_ZONE.search(tail) for tail in tails]
    lengths = np.array([len(zone[0]) if zone else 0 for zone in zones])[codes].tolist()
    local = _local_times([cell[: len(cell) - n] for cell, n in zip(cells, lengths, strict=True)], order)
    east = np.array([int(f"{z[1]}1") * (60 * int(z[2]) + int(z[3] or 0)) if z and z[1] else 0 for z in zones])
    return _on_one_clock(local, local - east[codes].astype("m8[m]"), notes)


def _on_one_clock(local: Any, utc: Any, notes: list[str]) -> Any:
    """Steps of a day or more are taken on the file's own clock, and shorter ones in UTC."""
    if local.equals(utc) or np.ptp(local.as_unit("us").asi8 % _DAY) == 0:
        return local
    notes.append(_IN_UTC)
    return utc


def _local_times(cells: list[str], order: str | None) -> Any:
    """The one reading of these dates that is whole and, if there are several, far the most evenly spaced."""
    if re.fullmatch(r"\d{4}:\d\d?", cells[0]):
        is_quarterly = all(re.fullmatch(r"\d{4}:0?[1-4]", cell) for cell in cells)
        cells = [re.sub(":0?", "Q" if is_quarterly else "M", cell) for cell in cells]
    if re.fullmatch(r"(?i)\d{4}\W?(Q[1-4]|M\d\d?)|(Q[1-4]|[1-4]Q)\W?\d{4}", cells[0]):
        cells = list(map(_first_month, cells))
    if re.match(r"\d{4}[年_]", cells[0]):
        cells = [cell.translate(str.maketrans("年月_", "---", "日")).rstrip("-") for cell in cells]
    if re.fullmatch(r"\d{4}-?W\d\d", cells[0]):
        return pd.to_datetime(
            [f"{cell.replace('-', '')}1" for cell in cells], format="%GW%V%u", errors="coerce"
        )
    forms = _formats(cells[0], order)
    # Feb 10 and Feb 11 are days without a year.
    if sum(a[:3] == b[:3] for a, b in pairwise(cells[:9])) > 1:
        forms = {form: name for form, name in forms.items() if not re.fullmatch("%[bB].%y", form)}
    tries: list[tuple[str, dict[str, Any]]] = [(name, {"format": form}) for form, name in forms.items()]
    readings = _whole_readings(cells, tries)
    if not readings and len(cells) <= _MOST_MIXED and all(re.search(r"\d{4}", cell) for cell in cells):
        names = [name for name in ("month-first", "day-first") if order in (None, name)]
        readings = _whole_readings(
            cells, [(name, {"format": "mixed", "dayfirst": name == "day-first"}) for name in names]
        )
    if not readings:
        partial = [
            pd.to_datetime(cells, format=form, errors="coerce", utc=True) for form in forms or ["ISO8601"]
        ]
        return min(partial, key=lambda times: times.isna().sum()).tz_localize(None)
    costs = (
        {name: _unevenness(times) for name, times in readings.items()}
        if len(readings) > 1
        else dict.fromkeys(readings, 0.0)
    )
    best, *others = sorted(readings, key=costs.__getitem__)
    if others and np.isfinite(costs[best]) and costs[others[0]] <= 4 * costs[best] + 0.1:
        at = (readings[best] != readings[others[0]]).argmax()
        both = " or ".join(str(readings[name][at].date()) for name in (best, others[0]))
        raise ValueError(f'{cells[at]!r} could be {both}: set dates to "{best}" or "{others[0]}"')
    return readings[best]


def _formats(cell: str, order: str | None) -> dict[str, str]:
    """The formats that fit a date, each with the order that it stands for."""
    if re.match(r"\d{4}([-/.]\d|\d{4}T)", cell) and cell[-1] not in "Mm":
        return {"ISO8601": "year-first"}
    spellings = [
        _SHORT_YEAR.sub(r"\g<0>20", cell),
        *[f"20{cell}"] * bool(re.match(r"\d\d[-/]\d\d[-/]\d\d\b", cell)),
    ]
    forms: dict[str, str] = {}
    for spelling in spellings:
        for day_first in (False, True):
            with warnings.catch_warnings(action="ignore"):
                form = guess_datetime_format(spelling, dayfirst=day_first) or ""
            if month := re.fullmatch(rf"{MONTH.pattern}([-/ ])\d{{4}}", spelling):
                form = f"%b{month[2]}%Y"
            form = form.replace("%Y", "%y") if spelling != cell else form
            form = (
                form.replace("%H", "%I").replace("AM", "%p").replace("PM", "%p")
                if cell[-2:] in ("AM", "PM")
                else form
            )
            name = next((name for name, code in ORDERS.items() if form.lower().startswith(code)), "")
            if (
                "%y" in form.lower()
                and not re.match("%[yY].%d", form)
                and (order in (None, name) or "%m" not in form)
            ):
                # May is both a short and a long name.
                forms |= dict.fromkeys([form, form.replace("%B", "%b"), form.replace("%b", "%B")], name)
    return forms


def _whole_readings(cells: list[str], tries: list[tuple[str, dict[str, Any]]]) -> dict[str, Any]:
    readings: dict[str, Any] = {}
    for name, options in tries:
        with suppress(ValueError, OverflowError), warnings.catch_warnings(action="ignore"):
            times = pd.to_datetime(cells, **options, cache=False)
            if isinstance(times, pd.DatetimeIndex) and times.tz is None:
                if "%y" in options["format"] and times.year.max() - times.year.min() > 90:
                    # Two-digit years are read as 1969 to 2068, which splits a series that runs through 1968.
                    years = np.unique(times.year)
                    is_late = times.year > years[np.diff(years).argmax()]
                    times = times.where(~is_late, times - pd.DateOffset(years=100))
                if not any(map(times.equals, readings.values())):
                    readings[name] = times
    return readings


def _unevenness(times: Any) -> float:
    try:
        steps = np.diff(on_grid(times.dropna().unique())[0])
    except ValueError:
        return np.inf
    return float(min(np.abs(steps - 1).sum(), np.abs(steps + 1).sum()) / len(times))


def _first_month(cell: str) -> str:
    year, part = re.search(r"\d{4}(?!\d)", cell), re.search(r"(?i)(^[1-4](?=Q)|(?<=Q)[1-4])|M(\d\d?)", cell)
    return f"{year[0]}-{int(part[2] or 3 * int(part[1]) - 2):02}" if year and part else ""
