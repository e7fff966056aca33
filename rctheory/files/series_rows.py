"""The values and times in the rows of a text or NumPy file, before gaps and order are looked at."""

import re
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rctheory.files.cells import is_date, is_missing
from rctheory.files.layout import HEAD_ROWS, Column, choose_column, find_columns, listed
from rctheory.files.table import Row, Table, read_table
from rctheory.files.time_columns import time_columns
from rctheory.validation import MAX_SERIES_LENGTH, Array, whole_number

_NUMBER_WITHIN = re.compile(r"\d[.,]\d")
_MOST_FOOTER_ROWS = 20
Choice = str | int | None


@dataclass(frozen=True)
class Records:
    name: str
    values: Array
    """NaN where there is none."""
    lines: NDArray[Any]
    times: Array | list[str] | None = None
    notes: list[str] = field(default_factory=list)
    has_blank_rows: bool = False


def read_array(path: Path, column: Choice, time: Choice) -> Records:
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise ValueError(f"it is not a whole array of numbers: {error}") from None
    if array.dtype.names:
        named = [(name, array[name]) for name in array.dtype.names]
    elif (array := np.atleast_1d(array.squeeze())).ndim <= 2 and array.size:
        matrix = array.reshape(len(array), -1)
        named = [("", values) for values in (matrix.T if len(matrix) > matrix.shape[1] else matrix)]
    else:
        raise ValueError(f"the array must be a vector or a matrix with entries, but has shape {array.shape}")
    columns = []
    for index, (name, values) in enumerate(named):
        if values.dtype.kind in "biuf" and values.ndim == 1:
            numbers = values[:HEAD_ROWS].astype(float).tolist()
            columns.append(Column(index, name, "number", [f"{number:g}" for number in numbers], numbers))
    if not columns:
        raise ValueError(f"the array must hold real numbers, not {array.dtype}")
    chosen, timed = _choose(columns, column, time)
    length = whole_number("the length of the series", len(named[chosen.index][1]), most=MAX_SERIES_LENGTH)
    values, *parts = (np.array(named[each.index][1], dtype=float) for each in (chosen, *timed))
    times = _joined([[f"{cell:.0f}" for cell in part] for part in parts]) if len(parts) > 1 else None
    return Records(chosen.name, values, np.arange(1, length + 1), parts[0] if len(parts) == 1 else times)


def read_text(path: Path, column: Choice, time: Choice, decimal: str | None) -> Records:
    table = read_table(path, decimal=decimal)
    if max(table.text.count("\n"), table.text.count("\r")) > 2 * MAX_SERIES_LENGTH + HEAD_ROWS:
        raise ValueError(f"the series is past the limit of {MAX_SERIES_LENGTH:,} samples")
    filled = list(islice((row for row in table.rows() if row.cells), 3))
    if 0 < len(filled) < 3 and len(filled[-1].cells) > 10 * len(filled[0].cells) ** (len(filled) - 1):
        # A series saved as one long row.
        table = Table("\n".join(f'"{cell}"' for cell in filled[-1].cells), None, table.decimal)
    first_line, columns = find_columns(table)
    if table.comma_is_ambiguous and not time_columns(columns)[0]:
        if filled[0].line < first_line:
            # The header has no comma, so it names one column.
            return read_text(path, column, time, ",")
        raise ValueError(
            f"row {first_line}, {table.line(first_line).strip()!r}, could be one number with a decimal "
            'comma or two columns: set decimal to "," or "."'
        )
    return _collect(table, first_line, columns, *_choose(columns, column, time))


def _choose(columns: list[Column], column: Choice, time: Choice) -> tuple[Column, list[Column]]:
    timed, not_series = time_columns(columns)
    if str(time).casefold() == "none" and time is not None:
        timed = []
    elif time is not None:
        timed = [choose_column(columns, time, "time")]
    candidates = [each for each in columns if each.kind == "number" and each not in not_series + timed]
    if column is not None:
        chosen = choose_column(columns, column, "column")
        return chosen, [] if chosen in timed else timed
    if not candidates:
        raise ValueError(f"it has no column of values, only {listed(columns)}")
    if len(candidates) > 1:
        raise ValueError(f"it has several columns of values, so set column to one of {listed(candidates)}")
    return candidates[0], timed


class _Piece(NamedTuple):
    lines: NDArray[Any]
    blank: NDArray[np.bool_]
    numbers: list[Array]
    """The values, and then the times if they are numbers."""
    dates: list[list[str]]


def _collect(
    table: Table, first_line: int, columns: list[Column], chosen: Column, timed: list[Column]
) -> Records:
    notes: list[str] = []
    key = next(each for each in (*timed, chosen) if each.kind != "text" or each is chosen)
    has_dates = len(timed) > 1 or any(each.kind != "number" for each in timed)
    numeric, dated = ([chosen], timed) if has_dates else ([chosen, *timed], [])
    pieces, dates = [], []
    for block, is_last in table.blocks(first_line):
        piece = None if is_last else _plain_piece(block, len(columns), numeric, dated)
        if piece is None:
            rows = _without_footer(block, list(block.rows()), key, notes) if is_last else list(block.rows())
            if timed or len(columns) > 1:
                # Here a missing value leaves a time or a separator in its row, so a blank row is only spacing.
                hollow = set() if timed else _rows_of_separators(block)
                rows = [row for row in rows if row.cells or row.line in hollow]
            piece = _piece(block, rows, len(columns), numeric, dated)
        pieces.append((piece.lines, piece.blank, *piece.numbers))
        dates += _joined(piece.dates) if dated else []
    lines, blank, values, *times = map(np.concatenate, zip(*pieces, strict=True))
    kept = _without_spacing(blank)
    has_blanks = len(columns) == 1 and bool(blank[kept].any())
    if len(columns) == 1 and _NUMBER_WITHIN.search(chosen.name):
        notes.append(f"took {chosen.name[:40]!r} for a header, not a value")
    return Records(
        chosen.name, values[kept], lines[kept], times[0] if times else dates or None, notes, has_blanks
    )


def _plain_piece(block: Table, width: int, numeric: list[Column], dated: list[Column]) -> _Piece | None:
    """The short way through a block in which no row needs a second look."""
    if (cells := block.plain_columns(width, [each.index for each in numeric])) is None:
        return None
    numbers = [cells[each.index] for each in numeric]
    count, dates = len(cells[0]), [list(map(str.strip, cells[each.index])) for each in dated]
    return _Piece(block.first_line + np.arange(count), np.zeros(count, bool), numbers, dates)


def _piece(block: Table, rows: list[Row], width: int, numeric: list[Column], dated: list[Column]) -> _Piece:
    lines, blank = np.array([row.line for row in rows], int), np.array([not row.cells for row in rows], bool)
    _pad(block, rows, width)
    dates = [[row.cells[each.index] for row in rows] for each in dated]
    return _Piece(lines, blank, [_numbers(block, rows, each) for each in numeric], dates)


def _rows_of_separators(table: Table) -> set[int]:
    if not (mark := table.delimiter):
        return set()
    numbered = enumerate(table.lines(), start=table.first_line)
    return {number for number, line in numbered if mark in line and not line.strip(f'{mark}" \r\n')}


def _without_spacing(blank: NDArray[np.bool_]) -> Any:
    """A blank line after every value is spacing. Any other may be a missing value."""
    return slice(None, None, 2) if blank[1::2].all() and len(blank) > 4 else slice(None)


def _without_footer(table: Table, rows: list[Row], key: Column, notes: list[str]) -> list[Row]:
    """Drop the last rows while they are blank, or words such as a total."""
    words: list[int] = []
    while len(rows) > 1 and len(words) < _MOST_FOOTER_ROWS:
        if cells := rows[-1].cells:
            cell = cells[: key.index + 1][-1]
            if is_missing(cell) or is_date(cell) or table.number(cell) is not None or cell[0].isdigit():
                break
            words.append(rows[-1].line)
        rows.pop()
    if words:
        notes.append(f"ignored the text below the data, from row {words[-1]}")
    return rows


def _pad(table: Table, chunk: list[Row], width: int) -> None:
    for line, cells in chunk:
        if len(cells) == width:
            continue
        is_shifted = table.delimiter is None and 1 < len(cells) < width
        if is_shifted or any(table.number(cell) is not None for cell in cells[width:]):
            raise ValueError(f"row {line} has {len(cells)} cells where the others have {width}: {cells[:8]}")
        cells += [""] * (width - len(cells))


def _numbers(table: Table, chunk: list[Row], column: Column) -> Array:
    cells = [row.cells[column.index] for row in chunk]
    numbers = table.numbers(cells)
    if None in numbers:
        for row, cell, number in zip(chunk, cells, numbers, strict=True):
            if number is None and not is_missing(cell):
                raise ValueError(
                    f"row {row.line} has {cell[:40]!r} in column {column}, which is not a number"
                )
    return np.array(numbers, dtype=float)


def _joined(parts: list[list[str]]) -> list[str]:
    """One text for each row, from a date, a date and a time of day, or a year, a month and so on."""
    if len(parts) == 1:
        return parts[0]
    if ":" in "".join(parts[1]):
        return [f"{day} {clock}" for day, clock in zip(*parts, strict=True)]
    form = "".join(("{}", "-{:0>2}", "-{:0>2}", " {:0>2}", ":{:0>2}")[: len(parts)])
    whole = [[cell.partition(".")[0] for cell in part] for part in parts]
    return [form.format(*cells) for cells in zip(*whole, strict=True)]
