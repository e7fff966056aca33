"""The rows of numbers in a text file, without its titles, headers, labels and index columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from rctheory.files.cells import is_missing, parse_number
from rctheory.files.matrix_names import INPUT_NAMES, STATE_NAMES, plain_name
from rctheory.files.table import Row, Table, read_table
from rctheory.validation import Array

MAX_LINES = 200_000

_NAMES = STATE_NAMES + INPUT_NAMES
_INDEX_HEADS = ("", "index", "idx", "id", "row", "unnamed0")


@dataclass(frozen=True)
class Line:
    """A row of the file that is not blank."""

    number: int
    values: Array
    """The cells after the label, with NaN where there is no number."""
    words: dict[int, str]
    """The cells that are not finite numbers, by their place in ``values``."""
    label: str
    """The text in front of the first number."""
    heading: tuple[str, ...] = ()
    """The cells of the text row or comment just above."""

    @property
    def name(self) -> str:
        """The matrix that its label or heading names, if any."""
        names = plain_name(self.label), plain_name(" ".join(self.heading))
        return next((name for name in names if name in _NAMES), "")


def readings(path: Path) -> Iterator[list[Line]]:
    """The rows of numbers: first as they stand, then without what may be a numbered header or index."""
    table = read_table(path)
    lines = [_parse(table, row) for row in islice(table.rows(), MAX_LINES + 1) if row.cells]
    if lines and lines[-1].number > MAX_LINES:
        raise ValueError(f"the file is past the limit of {MAX_LINES:,} lines for a reservoir")
    lines = _data_lines(table, _without_empty_columns(lines))
    if not lines:
        raise ValueError("the file holds no rows of numbers")
    for body in _with_and_without_header(lines):
        yield from _with_and_without_index(body)


def _parse(table: Table, row: Row) -> Line:
    values = np.array(table.numbers(row.cells), dtype=np.float64)
    words = {int(place): row.cells[place] for place in np.flatnonzero(~np.isfinite(values))}
    return Line(row.line, values, words, "")


def _without_empty_columns(lines: list[Line]) -> list[Line]:
    """Drop a spreadsheet's margins and spacer columns."""
    numeric = [line for line in lines if len(line.words) < len(line.values)]
    numeric = [line for line in numeric if sum(map(bool, line.words.values())) <= 1]
    spacers = {place for line in numeric for place, word in line.words.items() if not word}
    spacers = {p for p in spacers if all(line.words.get(p) == "" for line in numeric if p < len(line.values))}
    # One row alone may be missing a value, or be a header with an empty corner.
    spacers = {place for place in spacers if sum(place < len(line.values) for line in numeric) > 1}
    return [_without(line, {p for p in spacers if line.words.get(p) == ""}) for line in lines]


def _without(line: Line, places: set[int]) -> Line:
    if not places:
        return line
    words = {p - sum(gone < p for gone in places): word for p, word in line.words.items() if p not in places}
    return replace(line, values=np.delete(line.values, list(places)), words=words)


def _labelled(line: Line) -> Line:
    """The line with its leading text as a label, if only numbers follow."""
    count = len(line.words)
    leading = 0 < count < len(line.values) and max(line.words) == count - 1
    if leading and not any(is_missing(word) or _is_not_finite(word) for word in line.words.values()):
        return Line(line.number, line.values[count:], {}, " ".join(line.words.values()))
    return line


def _data_lines(table: Table, lines: list[Line]) -> list[Line]:
    labelled = [_labelled(line) for line in lines]
    widths = Counter((len(line.values), bool(line.label)) for line in labelled if not line.words)
    if not widths:
        width, has_labels = max((len(line.values) for line in lines), default=0), False
    else:
        width, has_labels = max(widths, key=lambda kind: kind[0] * widths[kind])
    data: list[Line] = []
    heading: tuple[str, ...] = ()
    for line, row in zip(lines, labelled, strict=True):
        indexed = has_labels and len(row.values) == width
        if row.words or (row.label and not indexed and not row.name):
            _refuse_damaged_row(line, width + has_labels)
            heading = tuple(line.words.get(place, "") for place in range(len(line.values)))
            continue
        # Only where a block can start, because finding a comment means reading the file again.
        gap = row.number > (data[-1].number if data else 0) + 1
        if gap and not heading and len(data) in (0, 1, width):
            heading = tuple(table.line(row.number - 1).replace(table.delimiter or " ", " ").split())
        data.append(replace(row, heading=heading))
        heading = ()
    return data


def _refuse_damaged_row(line: Line, width: int) -> None:
    """A row that is mostly numbers and as wide as the data is no title, and must not be passed over."""
    numbers = line.values[np.isfinite(line.values)]
    is_header = 0 in line.words and plain_name(line.words[0]) in _INDEX_HEADS and _counts(numbers)
    not_finite = any(map(_is_not_finite, line.words.values()))
    if not_finite or (2 * len(numbers) >= len(line.values) == width and not (is_header or _heads(line))):
        place, word = next(iter(line.words.items()))
        fault = f"{word[:30]!r} is not a finite number" if word else "a value is missing"
        raise ValueError(f"line {line.number}, column {place + 1}: {fault}")


def _is_not_finite(word: str) -> bool:
    return parse_number(word) is not None


def _heads(line: Line) -> bool:
    """Whether it is a header like 0, 1, 2, C."""
    named = all(plain_name(word) in INPUT_NAMES for word in line.words.values())
    return named and _counts(line.values[np.isfinite(line.values)])


def _counts(values: Array) -> bool:
    """Whether the numbers count up from 0 or 1, perhaps starting over once, as they do for A and then C."""
    runs = np.split(values, np.flatnonzero(np.diff(values) != 1) + 1)
    return (
        len(values) > 0
        and len(runs) <= 2
        and all(run[0] == values[0] for run in runs)
        and values[0] in (0, 1)
    )


def _stands_out(counter: Array, rest: list[Line]) -> bool:
    """Whether counting numbers are too unlike the other entries to be entries themselves."""
    return len(counter) > 2 and counter[2] > 1 and any((line.values % 1).any() for line in rest)


def _with_and_without_header(lines: list[Line]) -> Iterator[list[Line]]:
    first, *rest = lines
    numbered = bool(rest) and not first.label and _counts(first.values)
    if not (numbered and _stands_out(first.values, rest)):
        yield lines
    if numbered:
        yield rest


def _with_and_without_index(lines: list[Line]) -> Iterator[list[Line]]:
    column, heading = np.array([line.values[0] for line in lines]), lines[0].heading
    numbered = _counts(column) and all(len(line.values) > 1 and not line.label for line in lines)
    headed = len(heading) == len(lines[0].values) and plain_name(heading[0]) in _INDEX_HEADS
    if not (numbered and (headed or _stands_out(column, lines))):
        yield lines
    if numbered:
        yield [replace(line, values=line.values[1:], heading=line.heading[headed:]) for line in lines]


def as_matrix(lines: list[Line]) -> Array:
    """The rows as one matrix."""
    for before, line in pairwise(lines):
        if len(line.values) != len(before.values):
            raise ValueError(
                f"line {line.number} has {len(line.values)} numbers, but line {before.number} has "
                f"{len(before.values)}"
            )
    return np.array([line.values for line in lines])
