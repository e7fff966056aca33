"""Numbers and dates as people and programs spell them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import zip_longest

_SYMBOLS = str.maketrans({"−": "-", "–": "-", "D": "e", "d": "e"} | dict.fromkeys("$€£¥%"))
_PLAIN = re.compile(r"[-+]?\d+(\.\d*)?([eE][-+]?\d+)?")
_SPACED_THOUSANDS = re.compile(r"[-+]?\d{1,3}([ '’]\d{3})+([.,]\d*)?")
_MISSING = re.compile(r"|-+|[.?*–—]|[-+]?nan|n/?a|n\.a\.|null|none|missing|#n/a|#[\w/]+[!?]", re.IGNORECASE)
_WORD, _YEAR = r"[^\W\d_]{3,9}\.?", r"(1[5-9]|2\d)\d\d"
_DAYS = (
    r"\d{1,4}[-/.] ?\d\d?[-/.] ?\d{1,4}\.?",
    rf"{_YEAR}([-/M]\d\d?|[- ]?Q[1-4]|[-/ ]{_WORD}([-/ ]\d\d?)?|\d{{4}}(?=T))",
    rf"(\d\d?[-/]|Q[1-4][- ]?){_YEAR}",
    rf"({_WORD},? )?(\d\d?(st|nd|rd|th|\.)?[-/ ]{_WORD},?|{_WORD} \d\d?(st|nd|rd|th)?,?)[-/ ](\d\d){{1,2}}",
    rf"{_WORD}[-/ ]{_YEAR}|(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)-\d\d",
)
_DATE = re.compile(
    rf"({'|'.join(_DAYS)})(,?[ T]\d[\d:.,+ A-Z-]*)?|\d\d?:\d\d[\d:.]*( ?[AP]M)?", re.IGNORECASE
)
_THREE_DIGITS = re.compile(r"[-+]?[1-9]\d\d")
_OTHER_MARK = {".": ",", ",": "."}
_GROUPED = {
    decimal: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{group}]\d{{3}})+([{decimal}]\d*)?")
    for decimal, group in _OTHER_MARK.items()
}


def is_missing(cell: str) -> bool:
    """Whether the cell is empty, or says that it has no value."""
    return _MISSING.fullmatch(cell) is not None


def is_date(cell: str) -> bool:
    """Whether the cell looks like a date, a time of day or both."""
    return _DATE.fullmatch(cell) is not None and parse_number(cell) is None


def parse_number(cell: str, decimal: str = ".") -> float | None:
    """The number in a cell, or None. ``decimal`` settles the cells that can be read in two ways.

    >>> [parse_number(cell) for cell in ["1.5D+02", "−0,25", "1.234,5", "1,234", "1 234", "x"]]
    [150.0, -0.25, 1234.5, 1234.0, 1234.0, None]
    >>> parse_number("1,234", decimal=",")
    1.234
    """
    if decimal == "." and _PLAIN.fullmatch(cell):
        return float(cell)
    text = unicodedata.normalize("NFKC", cell).translate(_SYMBOLS).strip()
    if _SPACED_THOUSANDS.fullmatch(text):
        text = re.sub(r"[^-+\d.,]", "", text)
    elif _GROUPED[decimal].fullmatch(text):
        text = text.replace(_OTHER_MARK[decimal], "")
    elif text.count(".") + text.count(",") > 1 and _GROUPED[_OTHER_MARK[decimal]].fullmatch(text):
        text = text.replace(decimal, "")
    try:
        return None if "_" in text else float(text.replace(",", "."))
    except ValueError:
        return None


def decimal_mark(rows: Iterable[Sequence[str]], delimiter: str | None) -> str:
    """The decimal mark that these rows use. ValueError if 1,234 could mean either of two numbers."""
    columns = [
        [cell for cell in column if parse_number(cell) is not None]
        for column in zip_longest(*rows, fillvalue="")
    ]
    cells = [cell for column in columns for cell in column]
    certain = {_certain_mark(cell) for cell in cells if not _has_two_readings(cell)}
    for mark in ".,":
        if mark in certain:
            return mark
    for column in columns:
        if cell := next(filter(_has_two_readings, column), ""):
            # Beside 987, the cell 1.234 may well be a thousand and more.
            beside_hundreds = any(map(_THREE_DIGITS.fullmatch, column))
            mark = "," if "," in cell else "."
            if beside_hundreds if delimiter == ";" else mark == ",":
                raise ValueError(
                    f"{cell!r} could be {parse_number(cell, mark):g} or "
                    f"{parse_number(cell, _OTHER_MARK[mark]):g}: name the decimal mark, or save the file "
                    "with decimal points and no thousands separators"
                )
            return mark
    return "."


def _has_two_readings(cell: str) -> bool:
    return ("." in cell or "," in cell) and parse_number(cell, ".") != parse_number(cell, ",")


def _certain_mark(cell: str) -> str:
    marks = [character for character in cell if character in ".,"]
    if not marks:
        return ""
    return marks[-1] if marks.count(marks[-1]) == 1 else _OTHER_MARK[marks[-1]]
