"""Where the data of a table starts, what its columns hold, and what they are called."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Literal

from rctheory.files.cells import is_date, is_missing
from rctheory.files.table import Row, Table, split_rows

HEAD_ROWS = 1000
Kind = Literal["number", "date", "text", "missing"]
_UNIT = re.compile(r"[(\[].*[)\]]|-*")
_WORD = re.compile(r"\S+")


@dataclass(frozen=True)
class Column:
    index: int
    name: str
    kind: Kind
    cells: Sequence[str]
    """The first ones."""
    numbers: Sequence[float | None]

    def __str__(self) -> str:
        return f"{self.index + 1} {self.name!r}" if self.name else str(self.index + 1)


def find_columns(table: Table) -> tuple[int, list[Column]]:
    """The line on which the data starts, below any titles and headers, and its columns."""
    head = list(islice((row for row in table.rows() if row.cells), HEAD_ROWS))
    kinds = [[_kind(table, cell) for cell in row.cells] for row in head]
    body = [row for row in kinds if "number" in row]
    if not body:
        raise ValueError("there are no numbers in it")
    body = body[len(body) // 2 :]
    width = Counter(map(len, body)).most_common(1)[0][0]
    usual = [_usual_kind(column) for column in zip_longest(*body, fillvalue="missing")]
    start = _first_data_row(head, kinds, usual, width)
    names = _names(table, head[:start], head[start], width)
    width = max(width, len(names))
    columns = list(zip_longest(*(row.cells for row in head[start:]), fillvalue=""))[:width]
    return head[start].line, [
        Column(index, name, _column_kind(kinds[start:], index), cells, table.numbers(cells))
        for index, (name, cells) in enumerate(zip_longest(names, columns, fillvalue=""))
    ]


def choose_column(columns: list[Column], wanted: str | int, argument: str) -> Column:
    """The column with this name, in any letter case, or else with this number, counted from 1."""
    text = str(wanted).strip()
    for matches in (
        [column for column in columns if column.name == wanted],
        [column for column in columns if column.name.casefold() == text.casefold()],
        [column for column in columns if str(column.index + 1) == text],
        [column for column in columns if re.split(r"\s*[(\[]", column.name)[0].casefold() == text.casefold()],
    ):
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise ValueError(f"{argument} {wanted!r} fits several, so give its number: {listed(matches)}")
    raise ValueError(f"{argument} {wanted!r} is not among its columns: {listed(columns)}")


def listed(columns: list[Column]) -> str:
    described = [
        f"{column} (starts {next(filter(None, column.cells), 'empty')[:20]})" for column in columns[:20]
    ]
    return ", ".join(described) + (f" and {len(columns) - 20} more" if len(columns) > 20 else "")


def _kind(table: Table, cell: str) -> Kind:
    if is_missing(cell):
        return "missing"
    return "number" if table.number(cell) is not None else "date" if is_date(cell) else "text"


def _usual_kind(kinds: Sequence[Kind]) -> Kind:
    counts = Counter(kind for kind in kinds if kind != "missing")
    return counts.most_common(1)[0][0] if counts else "missing"


def _column_kind(kinds: list[list[Kind]], index: int) -> Kind:
    return _usual_kind([row[index] for row in kinds if index < len(row)])


def _first_data_row(head: list[Row], kinds: list[list[Kind]], usual: list[Kind], width: int) -> int:
    # One column decides, so that a mistyped value is reported instead of passing for a header.
    key = next(index for index, kind in enumerate(usual) if kind in ("number", "date"))

    def fits(index: int) -> bool:
        cells, found = head[index].cells, kinds[index]
        is_rule = not "".join(cells).strip("-")
        # pandas heads unnamed columns with an empty cell and then 0, 1, 2…
        is_default_header = len(cells) > 1 and cells == ["", *map(str, range(len(cells) - 1))]
        if is_rule or is_default_header or len(found) <= key:
            return False
        if all(kind in (expected, "missing") for kind, expected in zip(found, usual, strict=False)):
            return len(found) >= width or index + 1 == len(head) or kinds[index + 1][key:][:1] == [usual[key]]
        return len(found) == width and found[key] == usual[key]

    return next(filter(fits, range(len(head))), 0)


def _names(table: Table, above: list[Row], first: Row, width: int) -> list[str]:
    headers = [row for row in above if not all(map(_UNIT.fullmatch, row.cells))]
    if headers:
        cells = headers[-1].cells
    elif first.line > 1:
        # numpy.savetxt writes its header as a comment.
        cells = next(split_rows([table.line(first.line - 1).strip(" ")], table.delimiter)).cells
    else:
        return []
    if width == 1 and table.delimiter is None:
        return [" ".join(cells)] if headers or len(cells) == 1 else []
    if table.delimiter is None and (aligned := _aligned_names(table, first)) and len(cells) != width:
        return aligned
    if len(cells) == width or (table.delimiter and headers and len(cells) > width):
        return cells
    # R leaves out the name of its row labels.
    return ["", *cells] if headers and len(cells) == width - 1 > 0 and first.cells[0] == "1" else []


def _aligned_names(table: Table, first: Row) -> list[str]:
    """Names in the two lines above aligned columns: parted by wide spaces, or else placed word by word."""
    for number in range(first.line - 1, max(first.line - 3, 0), -1):
        phrases = re.split(r"\s{2,}", table.line(number).strip("- "))
        if len(phrases) == len(first.cells):
            return phrases
    spans = [word.span() for word in _WORD.finditer(table.line(first.line).expandtabs())]
    names: list[list[str]] = [[] for _ in spans]
    for number in range(max(first.line - 2, 1), first.line):
        line = table.line(number).expandtabs()
        if "  " in line.strip("- ") and len(spans) == len(first.cells):
            for word in _WORD.finditer(line):
                distances = [max(left - word.end(), word.start() - right) for left, right in spans]
                names[distances.index(min(distances))].append(word.group())
    return [" ".join(words) for words in names] if any(names) else []
