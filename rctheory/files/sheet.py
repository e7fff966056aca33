"""A text file, or a sheet of a workbook, as lines and the way to split them."""

import codecs
import csv
import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rctheory.files.cells import kind_of
from rctheory.validation import MAX_FILE_BYTES, MAX_SERIES_LENGTH, whole_number

COMMENT = "#"
"""What stands in `Sheet.text` for a line that holds no row."""
# A spreadsheet's #N/A or #DIV/0! is a cell, and so is a # or % that fills one.
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?])|%|//)(?![,;]\w)")
_MARK_AS_CELL = re.compile(r"(?m)^(#|%[^\t\n]*)(?=\t\w)")
_TRAILING_COMMENT = re.compile(r"(?<=\d)\s+#\s.*")
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 60, 20_000


def _as_latin(fault: Any) -> tuple[str, int]:
    return fault.object[fault.start : fault.end].decode("cp1252", "replace"), fault.end


codecs.register_error("rctheory-latin", _as_latin)


@dataclass(frozen=True)
class Sheet:
    text: str
    """One row to a line, so that line numbers are those of the file."""
    delimiter: str | None
    """None stands for runs of spaces and tabs."""
    comments: dict[int, str]
    """By line number. The mark is blanked, so that the words keep their places."""
    keeps_spelling: bool = True
    """Whether 3 can be told from 3.0, which it cannot in a workbook."""

    def split(self, line: str) -> list[str]:
        """The cells of a line, without spaces, quotes and empty cells at the end."""
        line = "" if line == COMMENT else line if self.delimiter else line.replace("\t", " ").strip()
        cells = list(
            map(str.strip, next(csv.reader([line], delimiter=self.delimiter or " ", skipinitialspace=True)))
        )
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def sample(self) -> list[str]:
        """Some filled lines from all over the file, in order."""
        text, reach = self.text, _SAMPLE_CHARACTERS
        starts = range(0, len(text), len(text) // 8 + 1) if len(text) > 8 * reach else ()
        lines = [line for at in starts for line in text[at : at + reach // 8].split("\n")[1:-1]]
        lines = [line for line in lines or text.split("\n", reach)[:reach] if line.strip(" \t,;|#")]
        return [line[:reach] for line in lines[:: len(lines) // _SAMPLE_LINES + 1]]

    def has_numbers(self) -> bool:
        return any("number" in map(kind_of, self.split(line)) for line in self.sample())


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Any fault in reading this file becomes a ValueError of one line that names it."""
    try:
        if path.is_fifo() or path.is_char_device():
            raise ValueError("a stream cannot be read twice, so save it to a file first")
        whole_number("its size in bytes", path.stat().st_size, least=0, most=MAX_FILE_BYTES)
        yield
    except (ValueError, OSError, csv.Error) as error:
        raise ValueError(
            " ".join(f"{path}: {getattr(error, 'strerror', None) or error}".splitlines())
        ) from None


def read_text(path: Path) -> str:
    raw = path.read_bytes()
    # Python's csv module on Windows ends lines like this, unless it is told not to.
    raw = raw.replace(b"\r\r\n", b"\n") if b"\r\r\n" in raw[:100_000] else raw
    text = io.TextIOWrapper(io.BytesIO(raw), json.detect_encoding(raw), "rctheory-latin").read()
    if "\0" in text:
        raise ValueError("the file is not text: save it as .xlsx, or as CSV")
    return text


def as_sheet(text: str, delimiter: str | None = None) -> Sheet:
    """Set the comments aside, and take the delimiter under which most cells are numbers or dates."""
    marked = max(text.rfind("#"), text.rfind("%"), text.rfind("//") if "/" in text else -1)
    lines, comments = text.split("\n", text.count("\n", 0, marked) + 1) if marked >= 0 else [], {}
    for index, line in enumerate(lines[: text.count("\n", 0, max(marked, 0)) + 1]):
        if mark := _COMMENT.match(line):
            lines[index], comments[index + 1] = COMMENT, " " * mark.end() + line[mark.end() :]
        elif "#" in line and '"' not in line:
            lines[index] = _TRAILING_COMMENT.sub("", line)
    text = "\n".join(lines) if lines else text
    sample = [line[:500] for line in Sheet(text, None, comments).sample()]

    def share_of_data(delimiter: str | None) -> float:
        rows = [list(map(kind_of, Sheet(text, delimiter, comments).split(line))) for line in sample]
        counts = [(row.count("number") + row.count("date"), row.count("text")) for row in rows]
        # A title that some delimiter happens to split counts for little.
        return sum((good / (good + bad)) ** 2 for good, bad in counts if good) + 0.3 * bool(delimiter)

    marks = [mark for mark in "\t;|," if any(mark in line for line in sample)]
    delimiter = delimiter or max([*marks, None], key=share_of_data)
    return Sheet(_one_row_to_a_line(text, delimiter or " ") if '"' in text else text, delimiter, comments)


def _one_row_to_a_line(text: str, delimiter: str) -> str:
    """Join the lines of each quoted cell that has several."""
    marks = text.encode().translate(None, bytes(set(range(256)) - set(b'"\n')))
    if marks.count(b'"') == 2 * marks.count(b'""'):
        return text
    lines, start = text.split("\n"), 0
    reader = csv.reader([f"{line}\n" for line in lines], delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        if any(
            re.search(rf"\n(\s*[-+\d.,]+\s*\n|.*(\d[{delimiter}]|[{delimiter}][-+]?\d))", cell)
            for cell in cells
        ):
            raise ValueError(f"a quote in row {start + 1} is left open, and hides the rows below it")
        spanned = lines[start : reader.line_num]
        lines[start : reader.line_num] = [" ".join(spanned), *[COMMENT] * (len(spanned) - 1)]
        start = reader.line_num
    return "\n".join(lines)


def is_workbook(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, "xl/workbook.xml").exists()


def read_workbook(path: Path) -> dict[str, Sheet]:
    """The sheets of an .xlsx file, with each formula's last value."""
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        whole_number(
            "its unpacked size", sum(each.file_size for each in archive.infolist()), most=MAX_FILE_BYTES
        )
    texts = {}
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            path.open("rb") as file,
            closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book,
        ):
            for sheet in book.worksheets:
                # The size that a file states is often wrong.
                sheet.reset_dimensions()
                rows = zip(range(MAX_SERIES_LENGTH), sheet.iter_rows(values_only=True), strict=False)
                csv.writer(buffer := io.StringIO(), delimiter="\t", lineterminator="\n").writerows(
                    row for _, row in rows
                )
                texts[sheet.title] = buffer.getvalue()
    # The library meets a damaged file with a dozen kinds of exception.
    except Exception as error:
        raise ValueError(f"the workbook is damaged ({error})") from None
    return {
        name: replace(as_sheet(_MARK_AS_CELL.sub(r'"\g<0>"', text), "\t"), keeps_spelling=False)
        for name, text in texts.items()
    }
