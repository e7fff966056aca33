"""Rows put in the order of their times, where the times leave no doubt about it."""

import re
from typing import Any

import numpy as np
import pandas as pd

from rctheory.files.dates import as_times
from rctheory.files.table import ParsedTable
from rctheory.files.time_columns import Clock
from rctheory.timeline import Places, Timeline, on_grid
from rctheory.validation import Array

_AS_THEY_COME = 'or set time to "none" to take the rows as they come'
_CYCLIC = re.compile(r"(?i)week|month|day|hour")
_YEAR = re.compile(r"(?i)year|yr|jahr")


def in_order(
    table: ParsedTable, values: Array, clock: Clock, order: str | None, notes: list[str]
) -> tuple[Array, Places, Timeline]:
    """The values on the even grid of their times, and the row that each came from, or 0."""
    first = next(iter(clock.values()))
    # A row with neither a time nor a value is spacing.
    if (is_spacing := np.isnan(values).all(axis=1) & ~first.filled).any():
        table, values = table.only(~is_spacing), values[~is_spacing]
        clock = {part: each.only(~is_spacing) for part, each in clock.items()}
    times, rows = as_times(clock, order, notes), table.rows
    try:
        if times.hasnans:
            at = times.isna().argmax()
            cells = " ".join(str(each.cells[at]) for each in clock.values())
            raise ValueError(f"the time in row {rows[at]}, {cells[:40]!r}, cannot be read")
        places, timeline = on_grid(_spread_ticks(times, table, values, first.name, notes), rows)
        if timeline.unit in ("number", "clock") and not _YEAR.match(first.name):
            _require_no_restart(places, rows, first.name)
    except ValueError as error:
        raise ValueError(f"{error}: mend the file, {_AS_THEY_COME}") from None
    if (falls := np.diff(places) < 0).any():
        notes.append(
            f"the rows are {'newest first' if falls.all() else 'out of order'}, and were sorted by time"
        )
    if timeline.unit == "weekday":
        notes.append("there are no weekend dates, so a step is one weekday")
    origins = np.zeros(places.max() + 1, np.intp)
    gridded = np.full((len(origins), values.shape[1]), np.nan)
    gridded[places], origins[places] = values, rows
    return gridded, origins, timeline


def _require_no_restart(places: Places, rows: Places, name: str) -> None:
    falls = np.diff(places) < 0
    turns = np.flatnonzero(falls if 2 * falls.sum() <= len(falls) else ~falls)
    # A restart leaps from one end of the times to the other, which mixed-up rows seldom do just once.
    if len(turns) and (
        _CYCLIC.match(name) or (len(turns) == 1 and np.ptp(places[turns[0] :][:2]) == places.max())
    ):
        raise ValueError(f"the time starts over in row {rows[turns[0] + 1]}, or the rows are out of order")


def _spread_ticks(times: Any, table: ParsedTable, values: Array, name: str, notes: list[str]) -> Any:
    """Where a logger's clock is coarser than its samples, spread the rows of each tick evenly over it."""
    stamps = times.to_numpy()
    is_new, is_number = stamps[1:] != stamps[:-1], stamps.dtype.kind in "iuf"
    if not 2 < is_new.sum() < len(stamps) / 1.4:
        return times
    starts = np.flatnonzero(is_new) + 1
    ticks, counts = np.diff(stamps[np.r_[0, starts]]), np.diff(starts)
    rate, tick = counts.mean(), ticks.mean()
    if is_number:
        is_calendar = _YEAR.match(name) or _CYCLIC.match(name) or (abs(tick) == 1 and 1000 < stamps[0] < 3000)
    else:
        is_calendar = abs(tick) > np.timedelta64(1, "h")
    drift = starts - starts[0] - rate * np.arange(len(starts))
    is_even = np.ptp(drift) <= 2 and np.abs(ticks / tick - 1).max() < 0.01
    is_even &= max(starts[0], len(stamps) - starts[-1]) <= counts.max()
    # A few rows lost would look like a rate that is not quite whole.
    short = counts != np.median(counts)
    is_even &= rate % 1 == 0 or (short.sum() > 1 and short.mean() > 0.1)
    # Rows that were saved twice, or one for each of several sites, share their times too.
    is_doubled = (values[1:] == values[:-1])[~is_new].all()
    sites = [each.cells for each in table.columns if len(pd.unique(each.cells)) == counts.max()]
    if (
        is_calendar
        or not is_even
        or is_doubled
        or any((cells[1:] != cells[:-1])[~is_new].all() for cells in sites)
    ):
        return times
    notes.append(
        f"the clock is coarser than the samples, so the {rate:.4g} rows of each tick were spread evenly"
    )
    # Where the rows are newest first, a tick's own time belongs to the last of them.
    anchor = starts[0] - int(stamps[-1] < stamps[0])
    offsets = (np.arange(len(stamps)) - anchor) / rate
    if is_number:
        return pd.Index(times[anchor] + offsets * tick)
    return times[anchor] + pd.to_timedelta(np.rint(offsets * (tick / np.timedelta64(1, "us"))), "us")
