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

Lines = dict[int, list[str]]
MAX_LINES = 200_000
_ASSIGNMENT = re.compile(r"\s*([^\W\d][\w ()]*?)\s*[=:][\s,;]*(.*)")
_SETTING = re.compile(r"(?i)\b(leak\w*|lr|bias)\b( rate| of| is)*[ =:]+-?\.?\d")
_TRANSPOSED = re.compile(r"(?i:transpos)|^\W*(A|W\w*)('|\^T|\.T|ᵀ)\W*$")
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
    cells, names = _cells_and_names(sheet)
    decimal = decimal_mark((cell for row in cells.values() for cell in row), sheet.delimiter) or "."
    cells, corners = _without_margins(cells, left_out)
    if sheet.delimiter is None:
        # pandas prints the numbers of the columns, and nothing above those of the rows.
        tops = (n for n, row in cells.items() if row and len(cells.get(n + 1, ())) == len(row) + 1)
        corners |= {
            n
            for n in tops
            if _numbers_columns(cells[n]) and not any(map(is_numeric, cells.get(n - 1, [])[:1]))
        }
    found = {n: row for n in cells if n not in corners and (row := _row(n, cells[n], decimal))}
    shapes = Counter((len(row.values), bool(row.label)) for row in found.values())
    width, is_labelled = max(shapes, key=lambda shape: shape[0] * shapes[shape], default=(0, False))
    for number, row in list(found.items()):
        if not row.label or (is_labelled and len(row.values) == width):
            continue
        del found[number]
        if part_named(row.label):
            names[number], found[number] = row.label, row._replace(label="")
    blocks, last = [Block()], max(found, default=0)
    for number, line in cells.items():
        words = line or sheet.split(sheet.comments.get(number, "").strip(" ").replace('"', ""))
        if number in names:
            blocks.append(Block(names[number], word=" ".join(line).strip("'; ") * (number not in found)))
        if number in found:
            _add_row(blocks, found[number])
        elif number in names and (not line or part_named(names[number]) == "activation"):
            continue
        elif part_named(" ".join(words)) and not any(map(is_numeric, words)):
            blocks.append(Block(" ".join(words).strip(" =:")))
        elif words:
            is_numbered = number in corners or _numbers_columns(
                [w for w in words if plain_name(w) not in _INDEX_NAMES]
            )
            if line and not is_numbered:
                _require_title(
                    number,
                    line,
                    decimal,
                    width,
                    number - 1 in found and number + 1 in found and number - 1 not in names,
                )
            is_heading = number < last and _add_words(
                blocks, number, words, width, is_numbered, is_comment=not line
            )
            left_out += [f"{' '.join(line)[:30]!r} in line {number}"] * bool(line and not is_heading)
    if not found:
        raise ValueError("the file holds no rows of numbers")
    entries = [cell for number in sorted(found)[1:20] for cell in cells[number][:50]]
    is_like_pandas = bool(sheet.delimiter) and len({cell.lstrip("-").isdigit() for cell in entries}) == 1
    is_like_pandas |= not sheet.keeps_spelling
    return [
        _without_index(replace(each, is_like_pandas=is_like_pandas))
        for each in blocks
        if each.rows or each.word
    ]


def _cells_and_names(sheet: Sheet) -> tuple[Lines, dict[int, str]]:
    """The cells of each line, less the name of a part before "=" or ":"."""
    cells, names = {}, {}
    for number, line in enumerate(sheet.text.split("\n"), start=1):
        match = _ASSIGNMENT.match(sheet.comments.get(number, line))
        part = part_named(match[1]) if match else None
        # A comment such as "A: 3 by 3" is prose, but one such as "leak = 0.3" must not be lost.
        is_prose = number in sheet.comments and part in ("A", "C", "radius")
        if match and part and not is_prose and (part == "activation" or not match[2][:1].isalpha()):
            names[number], line = match.groups()
        cells[number] = sheet.split(line)
        if number not in names and not part_named("".join(cells[number][:1])):
            _require_no_setting(number, sheet.comments.get(number, line)[:200])
        if _TRANSPOSED.search(names.get(number) or sheet.comments.get(number, line)[:200]):
            raise ValueError(
                f"line {number} speaks of a transpose: save A as it acts in A x, without that line"
            )
    return cells, names


def _require_no_setting(number: int, words: str) -> None:
    if setting := _SETTING.search(words):
        raise ValueError(
            f'line {number} mentions {setting[1]}: give it a line of its own, like "{setting[1]} = 0.3", or remove it'
        )


def _add_row(blocks: list[Block], row: Row) -> None:
    last = blocks[-1]
    is_other = last.word or (last.rows and len(last.rows[0].values) != len(row.values))
    if is_other and part_named(last.name) not in (None, "A", "C"):
        blocks.append(Block())
    blocks[-1].rows.append(row)


def _add_words(
    blocks: list[Block], number: int, words: list[str], width: int, is_numbered: bool, *, is_comment: bool
) -> bool:
    """Take the words as the header of the rows below, if they can be, and tell whether they were."""
    fits = is_numbered or (max(width - 1, 2) <= len(words) <= width + 1 and not any(map(is_numeric, words)))
    names_parts, last = any(map(part_named, words)), blocks[-1]
    if last.rows and (not is_comment or (last.name and len(words) == 1)):
        if part_named(last.name) in (None, "A", "C") and not (
            fits and (is_numbered or names_parts or last.heading)
        ):
            raise ValueError(
                f"line {number}, {' '.join(words)[:30]!r}, stands between rows but names no part of a reservoir"
            )
        blocks.append(last := Block())
    # Names of parts outrank a row of units below them, and any header outranks a comment.
    is_outranked = any(map(part_named, last.heading)) or (is_comment and last.heading and not names_parts)
    if fits and not last.rows and not is_outranked:
        last.heading = words
    return last.heading is words


def _numbers_columns(cells: list[str]) -> bool:
    """Whether they are a header such as 0, 1, 2 or 0, 1, 2, C."""
    numbers = [cell for cell in cells if not part_named(cell)]
    return bool(numbers) and any(numbers == list(map(str, range(k, k + len(numbers)))) for k in (0, 1))


def _without_margins(cells: Lines, left_out: list[str]) -> tuple[Lines, set[int]]:
    """Drop empty columns and a last one of remarks. Also find the headers like ",0,1" that have an empty corner."""

    def column(place: int) -> list[str]:
        return [row[place] for row in cells.values() if place < len(row)]

    last = max(map(len, cells.values())) - 1
    if (
        last > 1
        and len(column(last)) > 2
        and all(kind_of(cell) == "text" and not is_numeric(cell) for cell in column(last))
    ):
        cells = {number: row[:last] for number, row in cells.items()}
        left_out.append(f"the words in column {last + 1}")
    corners = {number for number, row in cells.items() if row[:1] == [""] and _numbers_columns(row[1:])}
    corners = corners if any(row[0] for row in cells.values() if len(row) > 1) else set()
    empty = {place for row in cells.values() if "" in row for place, cell in enumerate(row) if not cell}
    # Labels may stand in the margin.
    spacers = {
        k for k in empty if len(column(k)) > 1 and not any(map(is_numeric if k == 0 else bool, column(k)))
    }
    if spacers:
        cells = {
            n: [cell for k, cell in enumerate(row) if cell or k not in spacers] for n, row in cells.items()
        }
    return cells, corners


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
