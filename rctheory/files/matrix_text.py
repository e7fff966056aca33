"""The blocks of numbers in a text file. Each line is a row, a label, a header, or said to be left out."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from rctheory.files.cells import decimal_mark, is_numeric, kind_of, parse_numbers
from rctheory.files.matrix_names import may_matter, part_named, plain_name
from rctheory.files.sheet import Sheet
from rctheory.validation import Array, whole_number

MAX_LINES = 200_000
_ASSIGNMENT = re.compile(r"\s*([^\W\d][\w ()]*?)\s*[=:][\s,;]*(.*)")
_INDEX_NAMES = ("", "index", "idx", "id", "row", "unnamed0", "node", "unit", "neuron")


class Row(NamedTuple):
    line: int
    label: str
    values: Array
    is_bare: bool
    """Whether every cell is spelled as an integer."""


@dataclass
class Block:
    name: str = ""
    heading: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    word: str = ""
    """What follows the name, if it is not a number."""
    is_like_pandas: bool = False
    """Whether the file is delimited, and spells whole numbers alike, as pandas does."""

    def matrix(self) -> Any:
        for before, row in zip(self.rows, self.rows[1:], strict=False):
            if len(row.values) != len(before.values):
                raise ValueError(
                    f"line {row.line} has {len(row.values)} numbers, but line {before.line} has {len(before.values)}"
                )
        return np.array([row.values for row in self.rows] or self.word)

    def runs(self) -> list["Block"]:
        """Its stretches of rows of one length."""
        return [Block(rows=list(rows)) for _, rows in groupby(self.rows, lambda row: len(row.values))]


def read_blocks(sheet: Sheet, left_out: list[str]) -> list[Block]:
    whole_number("the number of lines", sheet.text.count("\n"), least=0, most=MAX_LINES)
    lines, names = dict(enumerate(sheet.text.split("\n"), start=1)), {}
    for number, line in lines.items():
        match = _ASSIGNMENT.match(sheet.comments.get(number, line))
        part = part_named(match[1]) if match else None
        # A comment such as "A: 3 by 3" is prose, but one such as "leak = 0.3" must not be lost.
        is_prose = number in sheet.comments and part in ("A", "C")
        if match and part and not is_prose and (part == "activation" or not match[2][:1].isalpha()):
            names[number], lines[number] = match.groups()
    cells = {number: sheet.split(line) for number, line in lines.items()}
    decimal = decimal_mark((cell for row in cells.values() for cell in row), sheet.delimiter) or "."
    last = max(map(len, cells.values())) - 1
    remarks = {number: row[last] for number, row in cells.items() if last > 1 and row[last:]}
    if len(remarks) > 2 and all(
        kind_of(cell) == "text" and not is_numeric(cell) for cell in remarks.values()
    ):
        cells = {number: row[:last] for number, row in cells.items()}
        left_out.append(f"the words in column {last + 1}")
    has_corner = {number for number, row in cells.items() if row[:1] == [""] and _numbers_columns(row[1:])}
    cells, has_corner = _without_spacers(cells, has_corner)
    rows = {
        number: row for number in cells.keys() - has_corner if (row := _row(number, cells[number], decimal))
    }
    sizes: Counter[tuple[int, bool]] = Counter()
    for row in rows.values():
        sizes[len(row.values), bool(row.label)] += len(row.values)
    (width, is_labelled), _ = max(sizes.items(), key=lambda item: item[1], default=((0, False), 0))
    for number in [n for n in rows if n - 1 not in rows and n + 1 in rows and sheet.delimiter is None]:
        # pandas prints the numbers of the columns, and nothing above those of the rows.
        if _numbers_columns(cells[number]) and len(cells[number + 1]) == len(cells[number]) + 1:
            has_corner.add(rows.pop(number).line)
    blocks = [Block()]
    for number, row_cells in cells.items():
        comment = sheet.comments.get(number, "")
        words = row_cells or sheet.split(comment.strip(" ").replace('"', ""))
        row = rows.get(number)
        if number in names:
            blocks.append(Block(names[number], word="" if row else " ".join(row_cells).strip("'; ")))
        if row and (not row.label or (is_labelled and len(row.values) == width)):
            is_setting = part_named((last := blocks[-1]).name) in ("bias", "leak", "activation")
            if is_setting and (last.word or (last.rows and len(last.rows[0].values) != len(row.values))):
                blocks.append(Block())
            blocks[-1].rows.append(row)
        elif row and part_named(row.label):
            blocks.append(Block(row.label, rows=[row._replace(label="")]))
        elif number in names and (not row_cells or part_named(names[number]) == "activation"):
            continue
        elif part_named(" ".join(words)) and not any(map(is_numeric, words)):
            blocks.append(Block(" ".join(words).strip(" =:")))
        elif words:
            counted = [word for word in words if plain_name(word) not in _INDEX_NAMES]
            is_numbered = number in has_corner or _numbers_columns(counted)
            if row_cells and not is_numbered:
                is_among_rows = number - 1 in rows and number + 1 in rows and number - 1 not in names
                _require_title(number, row_cells, decimal, width, is_among_rows)
            fits = is_numbered or max(width - 1, 2) <= len(words) <= width + 1
            is_known = fits and (is_numbered or blocks[0].heading or any(map(part_named, words)))
            if (
                (row_cells or (len(words) == 1 and blocks[-1].name and blocks[-1].rows))
                and not is_known
                and min(rows, default=0) < number < max(rows, default=0)
            ):
                raise ValueError(
                    f"line {number}, {' '.join(words)[:30]!r}, stands between rows, but names no part of a reservoir"
                )
            blocks += [Block()] * bool(fits and row_cells and blocks[-1].rows)
            # Names of parts outrank a row of units below them, and any header outranks a comment.
            is_free = not (any(map(part_named, blocks[-1].heading)) if row_cells else blocks[-1].heading)
            if (
                fits
                and not blocks[-1].rows
                and (is_free or (not row_cells and any(map(part_named, words))))
                and number < max(rows, default=0)
            ):
                blocks[-1].heading = words
            elif row_cells:
                left_out.append(f"{' '.join(words)[:30]!r} in line {number}")
    if not rows:
        raise ValueError("the file holds no rows of numbers")
    entries = [cell for number in sorted(rows)[1:20] for cell in cells[number][:50]]
    is_like_pandas = bool(sheet.delimiter) and len({cell.lstrip("-").isdigit() for cell in entries}) == 1
    return [
        _without_index(replace(block, is_like_pandas=is_like_pandas))
        for block in blocks
        if block.rows or block.word
    ]


def _numbers_columns(cells: list[str]) -> bool:
    """Whether they are a header such as 0, 1, 2 or 0, 1, 2, C."""
    numbers = [cell for cell in cells if not part_named(cell)]
    return bool(numbers) and any(numbers == list(map(str, range(k, k + len(numbers)))) for k in (0, 1))


def _without_spacers(cells: dict[int, list[str]], corners: set[int]) -> tuple[dict[int, list[str]], set[int]]:
    """Drop a spreadsheet's margins and spacer columns, and tell which corners were more than a margin."""
    empty = {place for row in cells.values() if "" in row for place, cell in enumerate(row) if not cell}
    spacers = set()
    for place in empty:
        column = [row[place] for row in cells.values() if place < len(row)]
        if len(column) > 1 and not any(is_numeric(cell) if place == 0 else cell for cell in column):
            spacers.add(place)
    if not spacers:
        return cells, corners
    is_margin = 0 in spacers and not any(row[0] for row in cells.values() if len(row) > 1)
    kept = {
        n: [cell for place, cell in enumerate(row) if cell or place not in spacers]
        for n, row in cells.items()
    }
    return kept, set() if is_margin else corners


def _row(number: int, cells: list[str], decimal: str) -> Row | None:
    """The line as a row, if it has nothing but numbers after its label."""
    start = next(
        (place for place, cell in enumerate(cells) if kind_of(cell) != "text" or is_numeric(cell)), len(cells)
    )
    values = parse_numbers(cells[start:], decimal)
    if not len(values) or not np.isfinite(values).all():
        return None
    if start == 1 and plain_name(cells[0]) in _INDEX_NAMES and _numbers_columns(cells[1:]):
        return None
    for place in np.flatnonzero(np.abs(values) >= 2**53):
        if (cell := cells[start + place]).lstrip("+-").isdigit() and int(cell) != float(values[place]):
            raise ValueError(f"line {number}: float64 would round {cell}")
    return Row(
        number, " ".join(cells[:start]), values, all(cell.lstrip("-").isdigit() for cell in cells[start:])
    )


def _require_title(number: int, cells: list[str], decimal: str, width: int, is_among_rows: bool) -> None:
    """Refuse a line that is no row, unless it is words and at most as many whole numbers, like "N = 3"."""
    numbers = [cell for cell in cells if is_numeric(cell)]
    is_worded = kind_of(first := next(filter(None, cells))) in ("text", "date") and not is_numeric(first)
    is_row_like = len(cells) == width and (is_among_rows or len(numbers) == width - 1 > 0)
    is_harmless = 2 * len(numbers) <= len(cells) and all(map(str.isdigit, numbers))
    if is_worded and is_harmless and not is_row_like and not (numbers and any(map(may_matter, cells))):
        return
    if not is_among_rows and not "".join(cells).strip("-*"):
        return
    faulty = ~np.isfinite(parse_numbers(cells, decimal))
    place, cell = faulty.argmax() + 1, cells[faulty.argmax()]
    fault = f"{cell[:30]!r} is not a finite number" if cell else "a value is missing"
    raise ValueError(
        f"line {number}, column {place}: {fault}. Mend the line, or put # before it if it is no part of a matrix"
    )


def _without_index(block: Block) -> Block:
    """Drop a first column of row numbers that the header leaves unnamed or calls an index."""
    if not block.rows:
        return block
    heading, width = block.heading, len(block.rows[0].values)
    if block.rows[0].label:
        return replace(block, heading=heading[-width:])
    is_index = len(heading) == width and plain_name(heading[0]) in _INDEX_NAMES
    if is_index or (
        len(heading) == width - 1 > 0 and counts(np.array([row.values[0] for row in block.rows]))
    ):
        if not counts(np.array([row.values[0] for row in block.rows])):
            raise ValueError(
                f"the first column from line {block.rows[0].line} on has no name, and does not number the rows in order"
            )
        rows = [row._replace(values=row.values[1:]) for row in block.rows]
        return replace(block, heading=heading[1 - width :], rows=rows)
    return block


def counts(values: Array) -> bool:
    """Whether the numbers count up from 0 or 1."""
    return values[0] in (0, 1) and bool((np.diff(values) == 1).all())
