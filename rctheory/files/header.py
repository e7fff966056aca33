"""Where the data of a table starts, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from rctheory.files.cells import SUMMARY, Kind, is_numeric, kind_of, parse_numbers
from rctheory.files.sheet import Sheet

TIME_NAME = re.compile(
    r"(?i)(decimal[ _]?|elapsed[ _]?)?(t|time|date|date[ _/]?time|time[ _]?stamp|year|yr|month|week|day"
    r"|hour|sec(onds?)?|epoch|jahr|zeit|datum|année|temps|año|fecha|tiempo)([ _(\[/].*)?"
)
_UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|[-=:]*|[mµuk]?(m|s|v|a|g|w|hz|pa)|volts?|seconds?|hpa|ppm|%|°\w?|deg.*|units?|yyyy.*"
)
# The row below the names in the files of the US Geological Survey.
_FIELD_WIDTH = re.compile(r"\d+[sdn]")
_MOST_LINES = 2000


class Header(NamedTuple):
    line: int
    offset: int
    """The line and the character at which the data starts."""
    kinds: list[Kind]
    names: list[list[str]]
    left_out: list[str]


def usual_kind(kinds: Sequence[Kind]) -> Kind:
    return max(kinds, key=lambda kind: kind != "missing" and kinds.count(kind), default="missing")


def find_header(sheet: Sheet, sample: list[list[str]], header: bool | None) -> Header:
    """``header`` answers whether a first row with numbers in it is a header."""
    body = [kinds for cells in sample if "number" in (kinds := list(map(kind_of, cells)))]
    if not (body := body[len(body) // 3 :]):
        raise ValueError("there are no numbers in it")
    width = Counter(map(len, body)).most_common(1)[0][0]
    kinds = [usual_kind(column) for column in zip_longest(*body, fillvalue="missing")][:width]
    data = [index for index, kind in enumerate(kinds) if kind in ("number", "date")]
    lines = sheet.text.split("\n", _MOST_LINES)[:_MOST_LINES]

    def is_data(cells: list[str]) -> bool:
        # One column decides, so that a mistyped value is reported instead of passing for a header.
        found = [kind_of(cells[index]) for index in data if index < len(cells)]
        if found[:1] == ["missing"] and "text" not in found:
            return bool("".join(cells).strip("-=: ")) and (len(cells) == width or set(found) != {"missing"})
        is_title = len(cells) > width and (width == 1 or (cells[0].isdigit() and "text" in found))
        return found[:1] == [kinds[data[0]]] and not (is_title and "text" in map(kind_of, cells))

    def holds_numbers(cells: list[str]) -> bool:
        # A stray delimiter in a date or a number moves the later cells of its row to the right.
        shift = max(len(cells) - width, 0) * any(map(str.isdigit, "".join(cells[:1])))
        held = [cells[k + moved] for k in data for moved in (0, shift) if k < len(cells)]
        return any(map(is_numeric, [line := " ".join(cells), *line.split()[:1]] if width == 1 else held))

    above: dict[int, list[str]] = {}
    for start, line in enumerate(lines):
        cells = sheet.split(line)
        is_forced = header is False and holds_numbers(cells) and len(cells) == width
        # pandas writes "" for a missing value in a single column.
        is_gap = line == '""' and is_data(next(filter(None, map(sheet.split, lines[start:])), []))
        if is_data(cells) or is_forced or is_gap:
            break
        if cells:
            above[start] = cells
    else:
        raise ValueError(f"there is no row of data in its first {_MOST_LINES:,} lines")
    heads = {
        at: fitted
        for at in list(above)[-3:]
        if (fitted := _fitted(above[at], lines[at], cells, kinds, sheet))
    }
    worded = [at for at in heads if not holds_numbers(heads[at]) or TIME_NAME.fullmatch(heads[at][0])]
    best = max(worded, key=lambda at: (*_merit(heads[at]), at), default=-1)
    doubtful = [at for at in above if at > best and holds_numbers(above[at]) and len(above[at]) >= width]
    doubtful = [at for at in doubtful if sheet.delimiter or width in (1, len(above[at]))]
    doubtful = doubtful or [at for at in above if at > best and _could_be_row(above[at], kinds)]
    doubtful = [at for at in doubtful if width == 1 or not all(map(_FIELD_WIDTH.fullmatch, above[at]))]
    if [bool(line.strip()) for line in lines[max(start - 1, 0) : start + 2]] == [False, True, True]:
        doubtful = [at for at in doubtful if not _is_prose(above[at], kinds)]
    # What does not stand right above the data may be a title, so a header can still follow.
    is_open = not doubtful and (best < 0 or any(map(is_numeric, heads.get(start - 1, ["0"]))))
    if is_open and (_numbers_columns(sheet, lines, start, cells, kinds) if header is None else header):
        heads[start], best, start = cells, start, start + 1
    elif header and len(doubtful) == 1 and best < 0:
        heads[best := doubtful[0]] = above[doubtful[0]]
    elif doubtful:
        advice = "mend it, or put # before it" if best >= 0 else "mend it, or set header to yes"
        raise ValueError(
            f"row {doubtful[0] + 1}, {lines[doubtful[0]][:40]!r}, could be a damaged row or a header: {advice}"
        )
    rows = (
        [heads[best], *(heads[at] for at in heads if at != best)]
        if best >= 0
        else _loose_names(sheet, lines, start, kinds)
    )
    width = max([width, *map(len, rows[:1])])
    names = [[row[index] if index < len(row) else "" for row in rows] for index in range(width)]
    skipped = [
        f"{' '.join(above[at])[:30]!r} in row {at + 1}" for at in above if at != best and any(above[at])
    ]
    return Header(start + 1, sum(map(len, lines[:start])) + start, kinds, names, skipped)


def footer_length(sheet: Sheet, lines: list[str], first: list[str], kinds: list[Kind]) -> int:
    """How many of the last lines are no rows of the table that starts with the row ``first``."""
    rows = list(map(sheet.split, lines))
    end = len(rows)
    while end and _is_prose(rows[end - 1], kinds):
        end -= 1
    # Prose that a blank row sets apart may hold any numbers.
    if end < 4 or rows[end - 1] or not (rows[end - 2] and rows[end - 3]):
        end = len(rows)
    while end and lines[end - 1] != '""' and _is_footer(rows[end - 1], first, kinds):
        end -= 1
    return len(rows) - end


def _is_prose(cells: list[str], kinds: list[Kind]) -> bool:
    """Whether a line starts with a word, where a row would start with a number or a date."""
    word = "".join(cells[:1])
    is_word = word[:1].isalpha() and kind_of(word) == "text" and not is_numeric(word)
    return (
        is_word and kinds[0] in ("number", "date") and not (len(kinds) == 1 and is_numeric(" ".join(cells)))
    )


def _is_footer(cells: list[str], first: list[str], kinds: list[Kind]) -> bool:
    if not cells:
        return True
    place = cells.index(label := next(filter(None, cells)))
    data = [cell for cell, kind in zip_longest(cells, kinds, fillvalue="") if kind in ("number", "date")]
    if summary := SUMMARY.match(label):
        if first[place : place + 1] == [label]:
            return False
        if summary["statistic"] and all(kind_of(cell) in ("number", "date") for cell in data):
            raise ValueError(
                f"the row {' '.join(cells)[:30]!r} could be a summary or a sample: put # before it, or rename it"
            )
        return True
    is_data = any(is_numeric(cell) or kind_of(cell) == "date" for cell in [*data, " ".join(cells)])
    is_worded = kind_of(label) == "text" and (kinds[0] != "text" or len(cells) == 1)
    return is_worded and not is_data and not _could_be_row(cells, kinds)


def _could_be_row(cells: list[str], kinds: list[Kind]) -> bool:
    """Whether a line has the numbers of a row and hardly more words, however they are parted."""
    pieces = re.findall(r"[^\s,;|]+", " ".join(cells))
    numbers = [each for each in pieces if is_numeric(each) or kind_of(each) == "date" in kinds]
    wanted = kinds.count("number") + kinds.count("date")
    # One word and whole numbers make a title, such as "Run 7".
    spare = len(kinds) - wanted + (not all(map(str.isdigit, numbers)))
    return len(numbers) >= wanted and len(pieces) - len(numbers) <= spare


def _merit(cells: list[str]) -> tuple[bool, ...]:
    """Names are told from a row of units below them, and from a row of groups above."""
    is_units = all(_UNIT.fullmatch(cell) or is_numeric(cell) for cell in cells)
    return not is_units, any(map(TIME_NAME.fullmatch, cells)), len(set(filter(None, cells))) == len(cells)


def _fitted(cells: list[str], line: str, first: list[str], kinds: list[Kind], sheet: Sheet) -> list[str]:
    """A row's cells as one name for each column, or none if it is too short or too long for that."""
    if len(cells) == len(kinds) or (sheet.delimiter and len(cells) > len(kinds)):
        return cells
    if len(kinds) == 1:
        return [] if is_numeric(line.strip()) or re.search(r"[,;\t]\s*\d", line) else [" ".join(cells)]
    if (
        len(cells) == len(kinds) - 1
        and first[0] in ("0", "1")
        and not any(map(TIME_NAME.fullmatch, cells[:1]))
    ):
        # R, and pandas when it prints, leave out the name of the row labels.
        return ["", *cells]
    if sheet.delimiter:
        return []
    phrases = re.split(r"\s{2,}|\t", line.strip())
    # A space also parts a date from its time of day, and both have one name.
    for names in (phrases, cells):
        padded = list(names)
        for index, cell in enumerate(first):
            if index and len(padded) < len(kinds) and re.fullmatch(r"\d\d?:\d.*|[AP]M", cell):
                padded.insert(index, "")
        if len(padded) == len(kinds):
            return padded
    return []


def _numbers_columns(sheet: Sheet, lines: list[str], start: int, cells: list[str], kinds: list[Kind]) -> bool:
    """Whether the first row is the header 0, 1, 2… that pandas gives to columns without names."""
    first = cells.index("0") if "0" in cells else 0
    question = ValueError(
        f"row {start + 1}, {lines[start][:40]!r}, could be a header, such as pandas writes, or the first "
        "sample: set header to yes or no"
    )
    if any(cells[:first]) or cells[first:] != list(map(str, range(max(len(cells) - first, 1)))):
        if "".join(cells).isdigit() and _stands_apart(cells, list(map(sheet.split, lines[start + 1 :]))):
            raise question
        return False
    if first and kinds[first - 1] != "missing":
        return True
    rows = map(sheet.split, lines[start + 1 :])
    below = [row[first] for row in rows if row[first:] and kind_of(row[first]) == "number"]
    values = parse_numbers(below, "," if "," in "".join(below) else ".")
    bare = np.array([cell.lstrip("-").isdigit() for cell in below], bool)
    is_far = len(values) > 9 and np.abs(values).min() > 3 * np.ptp(values)
    # pandas writes a whole float as 3.0, where other programs write 3 and would write zero as 0.
    if not below or (sheet.keeps_spelling and bare.any() and (values % 1).any() and not is_far):
        return False
    if not bare.any() and (values % 1 == 0).any():
        return True
    raise question


def _stands_apart(cells: list[str], rows: list[list[str]]) -> bool:
    """Whether whole numbers, such as 1, 2, 3 or a year, are unlike the decimals in the rows below them."""
    places = [place for place, cell in enumerate(cells) if cell]
    head = parse_numbers([cells[place] for place in places], ".")
    below = [row[place].replace(",", ".") for row in rows if len(row) == len(cells) for place in places]
    values = parse_numbers(below, ".").reshape(-1, len(places))
    values = values[np.isfinite(values).all(axis=1)]
    if len(values) < 10 or ((values % 1 == 0).mean(axis=0) > 0.5).any():
        return False
    is_far = np.abs(head - np.median(values, axis=0)) > 3 * np.ptp(values, axis=0)
    return bool(is_far.all() or (len(head) > 1 and (np.diff(head) == 1).all()))


def _loose_names(sheet: Sheet, lines: list[str], start: int, kinds: list[Kind]) -> list[list[str]]:
    """Names in a comment, as NumPy writes them, or spread over two lines above aligned columns."""
    above = [sheet.comments.get(at + 1, lines[at]).expandtabs() for at in range(max(start - 2, 0), start)]
    if not above:
        return []
    for splitter in (sheet, Sheet("", None, {})):
        rows = [splitter.split(line.strip(" ")) for line in reversed(above)]
        fitting = [cells for cells in rows if len(cells) == len(kinds) and not any(map(is_numeric, cells))]
        if rows[0] in fitting:
            return fitting
    spans = [word.span() for word in re.finditer(r"\S+", lines[start].expandtabs())]
    names: list[list[str]] = [[] for _ in spans]
    for line in above if len(spans) == len(kinds) > 1 and not sheet.delimiter else ():
        for word in re.finditer(r"\S+", line) if "  " in line.strip() else ():
            distances = [max(left - word.end(), word.start() - right) for left, right in spans]
            names[distances.index(min(distances))].append(word[0])
    return [list(map(" ".join, names))] if any(names) else []
