"""The named columns of a series file. Each line is data, a header, or said to be left out."""

import io
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rctheory.files.cells import Kind, decimal_mark, is_numeric, kind_of, parse_numbers
from rctheory.files.header import find_header, footer_length, usual_kind
from rctheory.files.sheet import COMMENT, Sheet
from rctheory.validation import MAX_SERIES_LENGTH, Array, whole_number

_ONE_COMMA = re.compile(r"([-+−]?(?:\d{1,3}(?:\.\d{3})+|\d+))(,\d+)?([eE][-+]?\d+)?")
_NO_SECOND_COLUMN = re.compile(r"[^,]*|[-−]0,.*|.*,0\d.*|.*,\d+[eE].*")
PLAIN_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d[\d:.]*(Z|[-+]\d\d:?\d\d)?)?")
_MOST_FOOTER_LINES = 100


@dataclass(frozen=True, eq=False)
class Column:
    place: int
    """Counted from 1."""
    names: list[str]
    """Its name, and then its cells in the other rows of the header."""
    cells: NDArray[Any]
    """Numbers, times, or else text."""
    decimal: str | None = None
    delimiter: str | None = None

    @property
    def name(self) -> str:
        return self.names[0] if self.names else ""

    @cached_property
    def filled(self) -> NDArray[np.bool_]:
        return self.cells != "" if self.cells.dtype == object else self.cells == self.cells

    @cached_property
    def sample(self) -> list[str]:
        filled = self.cells[self.filled]
        return [str(cell).strip() for cell in filled[:: len(filled) // 50 + 1]]

    @cached_property
    def kind(self) -> Kind:
        return "date" if self.cells.dtype.kind in "mM" else usual_kind(list(map(kind_of, self.sample)))

    @cached_property
    def numbers(self) -> Array:
        """NaN where a cell holds none."""
        if self.cells.dtype != object:
            return self.cells.astype(float)
        cells = self.cells.tolist()
        return parse_numbers(cells, self.decimal or decimal_mark(cells, self.delimiter) or ".")

    def only(self, kept: NDArray[Any]) -> "Column":
        return replace(self, cells=self.cells[kept])

    def __str__(self) -> str:
        return f"{self.place} {self.name!r}" if self.name else str(self.place)


@dataclass(frozen=True)
class ParsedTable:
    columns: list[Column]
    rows: NDArray[Any]
    """The number of each in the file."""
    left_out: list[str] = field(default_factory=list)

    def only(self, kept: NDArray[Any]) -> "ParsedTable":
        return ParsedTable([each.only(kept) for each in self.columns], self.rows[kept], self.left_out)

    def values(self, column: Column) -> Array:
        """The numbers of a column, each cell of which must be one or say that it is missing."""
        if column.cells.dtype.kind in "mM":
            raise ValueError(f"column {column} holds times, not values")
        for index in np.flatnonzero(np.isnan(column.numbers)) if column.cells.dtype == object else ():
            if kind_of(cell := column.cells[index].strip()) != "missing":
                raise ValueError(
                    f"row {self.rows[index]} has {cell[:40]!r} in column {column}, which is not a number"
                )
        return column.numbers


def read_array(path: Path) -> ParsedTable:
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise ValueError(f"it is not a whole array of numbers: {error}") from None
    array = np.atleast_1d(array.squeeze())
    if array.ndim > (1 if array.dtype.names else 2) or not array.size:
        raise ValueError(f"the array must be a vector or a matrix with entries, but has shape {array.shape}")
    length = whole_number("the length of the series", max(array.shape), most=MAX_SERIES_LENGTH)
    fields = array.dtype.names or ()
    vectors = [array[name] for name in fields] or np.atleast_2d(array.T if len(array) == length else array)
    columns = []
    for k, cells in enumerate(vectors):
        if cells.dtype.kind not in "biufmMSU" or cells.ndim != 1:
            raise ValueError(f"column {k + 1} must hold real numbers, one to a row, not {cells.dtype}")
        kind = {"S": object, "U": object, "b": float}.get(cells.dtype.kind)
        columns.append(
            Column(
                k + 1, list(fields[k : k + 1]), np.array(cells.astype(str) if kind is object else cells, kind)
            )
        )
    return ParsedTable(columns, np.arange(1, length + 1))


def read_table(sheet: Sheet, decimal: str | None, header: bool | None) -> ParsedTable:
    sheet = _upright(_with_commas_settled(sheet, decimal))
    sample = list(map(sheet.split, sheet.sample()))
    head = find_header(sheet, sample, header)
    body = sheet.text[head.offset :].rstrip(" \t\n")
    lines, first = body.rsplit("\n", _MOST_FOOTER_LINES), sheet.split(body[:100_000].partition("\n")[0])
    end = len(lines) - footer_length(sheet, lines[1:], first, head.kinds)
    footer = [f"{' '.join(cells)[:30]!r} below the data" for cells in map(sheet.split, lines[end:]) if cells]
    body, left_out = "\n".join(lines[:end]), [*head.left_out, *footer]
    count = whole_number("the number of rows", body.count("\n") + 1, most=2 * MAX_SERIES_LENGTH)
    left_out += [
        f"the comment in row {row}"
        for row, text in sheet.comments.items()
        if row >= head.line - 1 and "number" in map(kind_of, sheet.split(text))
    ]
    try:
        late = (cell for row in sample[len(sample) // 3 :] for cell in row)
        decimal = decimal or decimal_mark(late, sheet.delimiter)
        as_text = decimal is None and sheet.delimiter == ";"
    except ValueError:
        # Each column may still settle it for itself.
        as_text = True
    parsed = _split_body(sheet, body, str(sample), head.kinds, decimal, as_text)
    names = [*head.names, *[[]] * len(parsed)]
    columns = [Column(k + 1, names[k], cells, decimal, sheet.delimiter) for k, cells in enumerate(parsed)]
    table = ParsedTable(columns, head.line + np.arange(count), left_out)
    if len(parsed[0]) != count:
        raise ValueError("its rows cannot be told apart: is a quote left open?")
    return _without_spacing(table, sheet, body, len(head.names))


def _with_commas_settled(sheet: Sheet, decimal: str | None) -> Sheet:
    """Rows like ``12,5`` are one number or two."""
    lines = [line.strip() for line in sheet.sample()]
    rows = [match for line in lines if (match := _ONE_COMMA.fullmatch(line))]
    others = [
        line
        for line in lines[len(lines) // 3 :]
        if kind_of(line) != "missing" and not _ONE_COMMA.fullmatch(line)
    ]
    if (
        sheet.delimiter not in (",", None)
        or any(re.search(r"\d,[-+]\d", line) for line in others)
        or len(others) > len(rows) / 10 + 1
        or not any(row[2] for row in rows)
    ):
        return sheet
    top = [line.strip() for line in sheet.text.split("\n", 1000)[:1000] if line.strip() not in ("", COMMENT)]
    above = next(
        (line for line, after in zip(["", *top], top, strict=False) if _ONE_COMMA.fullmatch(after)), ""
    )
    steps = np.diff(parse_numbers([row[1] for line in top if (row := _ONE_COMMA.fullmatch(line))], ","))
    is_counting = len(steps) > 2 and np.mean(steps == np.median(steps)) > 0.8 and np.median(steps) != 0
    is_one = bool(above) or any(_NO_SECOND_COLUMN.fullmatch(row[0]) for row in rows)
    if decimal == "." or ("," in above and decimal is None):
        return replace(sheet, delimiter="," if "," in above or all(row[2] for row in rows) else None)
    if decimal is None and (is_counting or not is_one):
        raise ValueError(
            f'{rows[0][0]!r} could be one number with a decimal comma or two columns: set decimal to "," or "."'
        )
    return replace(sheet, delimiter=None)


def _upright(sheet: Sheet) -> Sheet:
    """A series that was saved as one long row, perhaps below its times, as a column."""
    if len(sheet.sample()) <= 2:
        rows = [cells for line in sheet.text.split("\n") if (cells := sheet.split(line))]
        if 0 < len(rows) <= 2 and len(rows[-1]) > 3 and "date" not in map(kind_of, rows[-1][:50]):
            is_titled = len(rows[0]) != len(rows[-1])
            if not (is_titled and any(map(is_numeric, rows[0]))):
                lines = [[" ".join(rows[0])]] * is_titled + list(
                    map(list, zip(*rows[is_titled:], strict=True))
                )
                text = "\n".join(
                    (sheet.delimiter or " ").join(f'"{cell}"' for cell in line) for line in lines
                )
                return replace(sheet, text=text, comments={})
    return sheet


def _split_body(
    sheet: Sheet, body: str, sample: str, kinds: list[Kind], decimal: str | None, as_text: bool
) -> list[NDArray[Any]]:
    """The columns, with a row for each line: as numbers or times where all are spelled plainly, else as text."""
    if not any(mark in body for mark in ('"', " ", "\t", sheet.delimiter or " ")):
        # This spares the commonest file the time that pandas takes to load.
        with suppress(ValueError):
            if "_" not in body and decimal != "," and not as_text:
                return [np.fromiter(map(float, body.split("\n")), float)]
    import pandas as pd

    first = sheet.split(opening := body[:100_000].partition("\n")[0])
    iso = [k for k, cell in enumerate(first) if PLAIN_ISO.fullmatch(cell)]
    # Older pandas rounds some decimals wrongly unless told otherwise, and then takes 1.234 for 1,234.
    is_old = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
    as_text |= decimal == "," and is_old
    texts = [k for k, kind in enumerate(kinds) if k not in iso and (as_text or kind != "number")]
    # pandas gives up on a column whose offset changes, but only after a whole pass.
    if len(set(re.findall(r":\d\d([-+]\d\d:?\d\d)", sample))) > 1:
        texts, iso = texts + iso, []
    width = max(opening.count(sheet.delimiter) + 1 if sheet.delimiter else len(first), len(kinds))

    def read(width: int, texts: list[int], iso: list[int]) -> Any:
        with warnings.catch_warnings(action="ignore"):
            return pd.read_csv(
                io.BytesIO(f"{body}\n".encode()),
                sep=sheet.delimiter or r"\s+",
                names=range(width),
                header=None,
                index_col=False,
                decimal="." if as_text else decimal or ".",
                dtype=dict.fromkeys(texts, object),
                parse_dates=iso,
                date_format="ISO8601",
                keep_default_na=False,
                na_values=["", "NA", "NaN", "nan", "#N/A", COMMENT],
                skip_blank_lines=False,
                skipinitialspace=True,
                **({"float_precision": "round_trip"} if is_old else {}),
            )

    try:
        frame = read(width, texts, iso)
    except pd.errors.ParserError:
        width = max(line.count(sheet.delimiter or " ") + line.count("\t") for line in body.split("\n")) + 1
        frame = read(
            whole_number("the number of cells in a row", width, most=20 * len(kinds) + 100), texts, iso
        )
    return [_cells(column) for _, column in frame.items()]


def _cells(column: Any) -> NDArray[Any]:
    from pandas.api.types import infer_dtype

    if column.dtype.kind in "iufM":
        return column.array if hasattr(column.dtype, "tz") else column.to_numpy()
    # In a long file, the stretches that hold no word come as numbers.
    cells = column.to_numpy(object, na_value="")
    return cells if infer_dtype(cells) == "string" else np.array(list(map(str, cells)), object)


def _without_spacing(table: ParsedTable, sheet: Sheet, body: str, width: int) -> ParsedTable:
    """Drop comments, blank rows and empty columns, and refuse a row whose cells may have slipped."""
    filled = np.array([each.filled for each in table.columns])
    kept = np.ones(len(table.rows), bool)
    doubtful = ~filled[:width].all(axis=0)
    if sheet.delimiter and table.columns[0].cells.dtype != object:
        doubtful &= ~filled[0]
    doubtful |= filled[width:].any(axis=0)
    lines, blank = body.split("\n") if doubtful.any() else [], ~kept
    for index in np.flatnonzero(doubtful):
        line = lines[index]
        kept[index], blank[index] = line != COMMENT, not line.strip()
        if sheet.delimiter is None or filled[width:, index].any():
            cells = sheet.split(line)
            is_ragged = 0 < len(cells) < width or not "".join(["x", *cells[width:]]).isalpha()
            if (is_ragged and not sheet.delimiter) or any(map(is_numeric, cells[width:])):
                raise ValueError(
                    f"row {table.rows[index]} has {len(cells)} cells where the others have {width}"
                )
    # In a single column a blank row may be a missing value, unless one follows every value.
    if width > 1 or (blank[1::2].all() and len(blank) > 4):
        kept &= ~blank
    table = table if kept.all() else table.only(kept)
    return replace(table, columns=[each for each in table.columns[:width] if each.name or each.sample])
