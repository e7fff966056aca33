"""A delimited text file as rows of cells with their line numbers."""

from __future__ import annotations

import csv
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rctheory.files.cells import decimal_mark, is_date, is_missing, parse_number
from rctheory.validation import MAX_FILE_BYTES

_SAMPLE_CHARACTERS, _BLOCK_CHARACTERS = 20_000, 30_000
_LINE = re.compile(r"[^\r\n]*(?:\r+\n|\r|\n)|[^\r\n]+")
# A spreadsheet's #N/A or #DIV/0! is a cell, not a comment.
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?])|%|//)")
_TRAILING_COMMENT = re.compile(r"(?<=\d)\s+#\s.*")
_CLOCK = re.compile(r"\d\d?:\d\d[\d:.+Z-]*|[AP]M")
_ONE_COMMA = re.compile(r"[-+−]?(\d{1,3}(\.\d{3})+|\d+)(,\d+)?([eE][-+]?\d+)?")
_NO_SECOND_COLUMN = re.compile(r"[^,]*|[-−]0,.*|.*,0\d.*|.*,\d+[eE].*")


class Row(NamedTuple):
    line: int
    """Counted from 1, as an editor shows it."""
    cells: list[str]
    """Stripped of spaces and quotes, without trailing empty cells. A blank row has none."""


@dataclass(frozen=True)
class Table:
    """The text of a file and how to split it. Rows are made on demand, so large files stay small."""

    text: str
    delimiter: str | None
    """None stands for runs of spaces and tabs."""
    decimal: str
    comma_is_ambiguous: bool = False
    """Every row is like ``12,5``. It is split in two, but ``decimal=","`` would read it as one number."""
    first_line: int = 1

    def rows(self) -> Iterator[Row]:
        """Every row except comments: titles, headers and blank rows too."""
        return split_rows(self.lines(), self.delimiter, self.first_line)

    def blocks(self, line: int) -> Iterator[tuple[Table, bool]]:
        """The table from ``line`` on, in pieces of whole rows, each with whether it is the last.

        The last piece is never short, so a footer lies within it.
        """
        text = self.text
        start = stop = sum(map(len, islice(self.lines(), line - self.first_line)))
        filled, quotes = len(text.rstrip(' \t\r\n,;|"')), 0
        while (
            cut := _LINE.search(text, stop + _BLOCK_CHARACTERS)
        ) and cut.end() < filled - _BLOCK_CHARACTERS:
            quotes += text.count('"', stop, cut.end())
            stop = cut.end()
            # A quoted cell may run over several lines.
            if quotes % 2 == 0:
                block = replace(self, text=text[start:stop], first_line=line)
                yield block, False
                start, line = stop, line + block._line_count()
        yield replace(self, text=text[start:], first_line=line), True

    def plain_columns(self, width: int, numeric: Sequence[int]) -> list[NDArray[Any]] | None:
        """The columns, if every line is just ``width`` cells. Much faster than ``rows``.

        Those in ``numeric`` must be all numbers, and come as floats. The others come as unstripped text.
        """
        text = self.text
        has_comments = "#" in text or "%" in text or "//" in text
        has_odd_spacing = ' "' in text if self.delimiter else not text.isascii()
        if has_comments or has_odd_spacing or not text.endswith("\n") or text.isspace():
            return None
        lines = text.split("\n")[:-1]
        fields = [
            ("", float if index in numeric and self.decimal == "." else object) for index in range(width)
        ]
        try:
            rows = np.loadtxt(lines, fields, comments=None, delimiter=self.delimiter, quotechar='"', ndmin=1)
        except ValueError:
            return None
        columns = [rows[f"f{index}"].copy() for index in range(width)]
        for index in numeric if self.decimal == "," else ():
            columns[index] = np.array(self.numbers(columns[index].tolist()), dtype=float)
        is_whole = len(rows) == len(lines) and not any(np.isnan(columns[index]).any() for index in numeric)
        return columns if is_whole else None

    def _line_count(self) -> int:
        has_bare_returns = "\r" in self.text and self.text.count("\r") != self.text.count("\r\n")
        return len(_LINE.findall(self.text)) if has_bare_returns else self.text.count("\n")

    def lines(self) -> Iterator[str]:
        return map(re.Match.group, _LINE.finditer(self.text))

    def line(self, number: int) -> str:
        """One line as typed, with a comment mark blanked so that its words keep their places."""
        line = next(islice(self.lines(), number - self.first_line, None)).rstrip()
        marker = _COMMENT.match(line)
        return " " * marker.end() + line[marker.end() :] if marker else line

    def number(self, cell: str) -> float | None:
        """The number in a cell, which may be NaN or infinite, or None for anything else."""
        return parse_number(cell, self.decimal)

    def numbers(self, cells: Sequence[str]) -> list[float | None]:
        """``number`` of each cell, many times faster when all are spelled plainly."""
        joined = "".join(cells)
        if "_" not in joined and (self.decimal == "." or "." not in joined):
            with suppress(ValueError):
                plain = cells if self.decimal == "." else [cell.replace(",", ".") for cell in cells]
                return list(map(float, plain))
        return list(map(self.number, cells))


def read_table(path: str | os.PathLike[str], *, decimal: str | None = None) -> Table:
    """Read text separated by tabs, semicolons, bars, commas or aligned spaces.

    Lines that start with ``#``, ``%`` or ``//`` are comments. ``decimal`` is "." or ",", and is needed only
    where the file does not show it. Errors do not name the file, which is left to the caller.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}')
    text = _read_text(Path(path))
    lines = _sample(text)
    delimiter = max(
        (mark for mark in ("\t", ";", "|", ",", None) if mark is None or any(mark in line for line in lines)),
        key=lambda mark: _share_of_data(lines, mark),
    )
    one_column = _commas_are_decimal(lines) if delimiter in (",", None) else False
    if one_column is not False and decimal:
        one_column = decimal == ","
    if one_column:
        return Table(text, None, ",")
    rows = [row.cells for row in split_rows(lines, delimiter)]
    return Table(text, delimiter, decimal or decimal_mark(rows, delimiter), one_column is None)


def split_rows(lines: Iterable[str], delimiter: str | None, first_line: int = 1) -> Iterator[Row]:
    """The rows in these lines, without the comments."""
    comments = set()

    def content() -> Iterator[str]:
        for number, line in enumerate(lines, start=1):
            if "#" in line or "%" in line or "//" in line:
                if _COMMENT.match(line):
                    comments.add(number)
                    line = ""
                line = _TRAILING_COMMENT.sub("", line)
            yield line if delimiter else line.replace("\t", " ").strip()

    reader = csv.reader(content(), delimiter=delimiter or " ", skipinitialspace=True)
    try:
        for raw in reader:
            cells = list(map(str.strip, raw))
            while cells and not cells[-1]:
                cells.pop()
            if delimiter is None and len(cells) > 1 and ":" in "".join(cells):
                cells = _join_clocks(cells)
            if reader.line_num not in comments:
                yield Row(first_line + reader.line_num - 1, cells)
    except csv.Error as error:
        line = first_line + reader.line_num - 1
        raise ValueError(f"line {line} cannot be split ({error}): is a quote left open?") from None


def _read_text(path: Path) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"the file is past the limit of {MAX_FILE_BYTES:,} bytes")
    raw = path.read_bytes()
    text = raw.decode(json.detect_encoding(raw), errors="replace")
    if "\0" in text:
        raise ValueError("the file is not text: save it as CSV in UTF-8")
    return text


def _sample(text: str) -> list[str]:
    """Whole lines from both ends of the text, without comments and blank lines."""
    if len(text) > 2 * _SAMPLE_CHARACTERS:
        head, tail = text[:_SAMPLE_CHARACTERS].splitlines(), text[-_SAMPLE_CHARACTERS:].splitlines()
        lines = (head[:-1] or head) + tail[1:]
    else:
        lines = text.splitlines()
    return [line for line in lines if line.strip() and not _COMMENT.match(line)]


def _share_of_data(lines: list[str], delimiter: str | None) -> float:
    """How well a delimiter fits: the share of cells that are numbers or dates, summed over the rows."""
    total = 0.0
    for row in split_rows(lines[:: len(lines) // 100 + 1], delimiter):
        cells = [cell for cell in row.cells[:50] if not is_missing(cell)]
        good = sum(parse_number(cell) is not None or is_date(cell) for cell in cells)
        # Titles and headers have no say.
        total += good / len(cells) if good else 0
    return total


def _commas_are_decimal(lines: list[str]) -> bool | None:
    """Whether the file is one column with decimal commas, or None if it could also be two of integers."""
    stripped = [line.strip() for line in lines if not is_missing(line.strip())]
    numeric = [index for index, line in enumerate(stripped) if _ONE_COMMA.fullmatch(line)]
    if not numeric:
        return False
    body = stripped[numeric[0] : numeric[-1] + 1]
    if len(numeric) < 0.9 * len(stripped[numeric[0] :]) - 1 or not any("," in line for line in body):
        return False
    header = stripped[numeric[0] - 1] if numeric[0] else ""
    if "," in header:
        return False
    return True if any(map(_NO_SECOND_COLUMN.fullmatch, body)) else None


def _join_clocks(cells: list[str]) -> list[str]:
    """Keep a date and its time of day in one cell, although a space parts them."""
    joined = cells[:1]
    for cell in cells[1:]:
        if _CLOCK.fullmatch(cell) and is_date(joined[-1]):
            joined[-1] += f" {cell}"
        else:
            joined.append(cell)
    return joined
