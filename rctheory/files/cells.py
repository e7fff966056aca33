"""What one cell holds. A number is parsed whole or not at all."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Literal

import numpy as np

from rctheory.validation import Array

Kind = Literal["number", "date", "text", "missing"]
MONTH = re.compile(
    r"(?i:(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|[eyt]|ust|t?[eo]m?ber)?\.?)"
)
_SYMBOLS = str.maketrans("−–－＋．，’\xa0\u2009\u202f", "---+.,'   ")
_NUMBER = {
    mark: re.compile(
        rf"([-+]?)[$€£¥]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+)(?:[{mark}](\d*))?"
        r"(?:[eEdD]([-+]?\d{1,4}))? ?([%$€£¥]?)"
    )
    for mark, group in (".,", ",.")
}
_MISSING = re.compile(
    r"(?i)|-+|\*+|[.?–—]|[-+]?(nan|inf|infinity)|n/?a|n\.a\.|null|none|missing|#n/a|#[\w/]+[!?]"
)
_DATE = re.compile(
    r"(?i)((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(\d+ ?[-/:年] ?\d|\d+\. ?\d+\. ?\d|\d\d?\w{0,2}\.?[-/ ][^\W\d]{3,9}\.?,?[-/ ]\d\d"
    rf"|\d*[-/ ]?{MONTH.pattern}[-/ ,']*\d|\d+[-/ ]{MONTH.pattern}$|\d{{4}}[- ]?[QMW]\d"
    r"|Q[1-4][-/ ]?\d\d|[1-4]Q\d\d|\d{8}T\d)"
)
_MORE_THAN_A_DATE = re.compile(r"[;|\t]|,\S(?<!:\d\d,\d)|\d[-/.:]\d+ +(?![-+]\d{4}$)-?[\d.]+$")
_DAMAGED = re.compile(
    r"(\w+\.?:?\s+|\W{1,2}|[OoIl]|ï»¿)?\d*[.,/]\d\S*( \w{1,3})?|-?\d+[.,]\d+ .*"
    r"|\W*\d+[^\w\s]*|[-+]?\d+\w|(about|approx|ca)\.? -?\d+|ERR|ERROR|OVF|Err:\d+"
    r"|-?\d[\d.,]*[;|\t ]+-?\d[-+\d.,;|\t ]*"
)
# What R prints above and beside a matrix.
_R_LABEL = re.compile(r"\[(\d+,|,\d+)\]")
SUMMARY = re.compile(
    r"(?i)((grand )?totals?|sum|summe|(?P<statistic>mean|average|median|min|max|count|std))\b"
)


def parse_number(cell: str, decimal: str = ".") -> float | None:
    """The number in a cell, or None. The mark that is not ``decimal`` can only part thousands.

    >>> [parse_number(cell) for cell in ["1.5D+02", "−.25", "1,234", "1 234", "7%", "1,5", "0.1-", "10²"]]
    [150.0, -0.25, 1234.0, 1234.0, 0.07, None, None, None]
    """
    if not (match := _NUMBER[decimal].fullmatch(cell.translate(_SYMBOLS).strip())):
        return None
    sign, whole, fraction, exponent, unit = match.groups("")
    return float(
        f"{sign}0{''.join(filter(str.isdigit, whole))}.{fraction}e{int(exponent or 0) - 2 * (unit == '%')}"
    )


def parse_numbers(cells: Sequence[str], decimal: str) -> Array:
    """`parse_number` of each cell, with NaN for None. Many times faster if all are spelled plainly."""
    joined = "\n".join(cells)
    if "_" not in joined and (decimal == "." or "." not in joined):
        with suppress(ValueError):
            plain = cells if decimal == "." else joined.replace(",", ".").split("\n")
            return np.fromiter(map(float, plain), float, len(cells))
    if len(cells) > 1000:
        return np.concatenate(
            [parse_numbers(cells[k : k + 1000], decimal) for k in range(0, len(cells), 1000)]
        )
    return np.array([parse_number(cell, decimal) for cell in cells], float)


def kind_of(cell: str) -> Kind:
    if _MISSING.fullmatch(cell):
        return "missing"
    if parse_number(cell) is not None or parse_number(cell, ",") is not None:
        return "number"
    return "date" if _DATE.match(cell) and not _MORE_THAN_A_DATE.search(cell) else "text"


def is_numeric(cell: str) -> bool:
    """Whether it is a number, or was meant as one: "O.5", "1/2" or "about 1.5", but not "PM2.5"."""
    return kind_of(cell) == "number" or bool(_DAMAGED.fullmatch(cell) and not _R_LABEL.fullmatch(cell))


def decimal_mark(cells: Iterable[str], delimiter: str | None) -> str | None:
    """The decimal mark that these cells show, if any. ValueError if 1,234 could be either of two numbers."""
    doubtful, has_hundreds = "", False
    for cell in cells:
        if cell.isdigit() and len(cell) != 3:
            continue
        point, comma = parse_number(cell), parse_number(cell, ",")
        if (point is None) != (comma is None):
            return "." if comma is None else ","
        doubtful = doubtful or (cell if point != comma else "")
        has_hundreds |= point == comma and 100 <= abs(point or 0) < 1000
    mark = "," if "," in doubtful else "."
    # Semicolons go with decimal commas. And beside 987, the cell 1.234 may well be a thousand and more.
    if doubtful and ((mark == ",") != (delimiter == ";") or (has_hundreds and delimiter != ",")):
        both = " or ".join(f"{parse_number(doubtful, each):g}" for each in (mark, ".,".replace(mark, "")))
        raise ValueError(f'{doubtful!r} could be {both}: set decimal to "," or "."')
    return mark if doubtful else None
