"""A user's reservoir from one or two files."""

import operator
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from rctheory.files.matrix_archives import Contents, archive_contents
from rctheory.files.matrix_names import assign_parts, part_named, plain_name
from rctheory.files.matrix_shapes import NUMBERINGS, Arrays, split_block, split_text, without_numbering
from rctheory.files.matrix_text import Block, read_blocks
from rctheory.files.sheet import Sheet, as_sheet, is_workbook, read_text, read_workbook, reading
from rctheory.numerics.rational import exact_floats
from rctheory.reservoirs import Reservoir, from_weights
from rctheory.reservoirs.shapes import dense, input_columns, square_size
from rctheory.validation import whole_number

FilePath = str | os.PathLike[str]


def read_reservoir(
    path: FilePath,
    c_path: FilePath | None = None,
    *,
    input_column: int | None = None,
    activation: str | None = None,
    numbered: str | None = None,
    tell: Callable[[str], None] | None = None,
) -> Reservoir:
    """Read a reservoir from .npz, .npy, .mat, Matrix Market, .xlsx or delimited text.

    One file holds arrays named A and C (or W and Win, or A and B), the block [A | C], or A with C below it.
    With ``c_path``, each file holds one of the two. C may have a column for each of several inputs, and
    ``input_column`` keeps just one, counting from 1. Named arrays may also give a bias, a leak and an activation.

    The reservoir is a tanh network if the file has a bias or a leak, and otherwise linear, unless the file or
    ``activation`` says "tanh" or "identity". ``numbered`` is "columns", "rows" or "none", for when a first row or
    column 0, 1, 2… could also be entries. ``tell`` is given one line that says what was read and what was left out.
    Any fault is a ValueError of one line that names the file.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     np.savez(f"{folder}/esn.npz", W=[[0.5, 0], [1, 0.25]], Win=[1, 0], lr=0.3, seed=7)
    ...     reservoir = read_reservoir(f"{folder}/esn.npz", tell=print)
    a tanh network, as it has a leak, with N = 2 and 1 input, from W, Win, lr; left out seed
    """
    if numbered not in (None, *NUMBERINGS):
        raise ValueError(f"numbered must be one of {NUMBERINGS}, not {numbered!r}")
    left_out: list[str] = []

    def read(file: FilePath, alone: str | None, size: int | None = None) -> tuple[Arrays, dict[str, str]]:
        contents = None if is_workbook(Path(file)) else archive_contents(Path(file))
        if contents is None:
            contents = _text_contents(Path(file), alone, size, numbered, input_column, left_out)
        return _parts(contents, alone, left_out)

    with reading(Path(path)):
        parts, names = read(path, None if c_path is None else "A")
        size = square_size(A := parts["A"])
        if sparse.issparse(A):
            A = sparse.csr_array(A)
            A.data = exact_floats("A.data", A.data)
        else:
            A = exact_floats("A", A)
    with reading(Path(c_path or path)):
        if c_path is not None:
            left_out += [f"{names.pop('C')} of the first file"] if "C" in names else []
            more, more_names = read(c_path, "C", size)
            if twice := more.keys() & parts.keys() - {"A", "C"}:
                raise ValueError(f"both files hold a {twice.pop()}: keep one")
            parts, names = parts | more, more_names | names
        C = exact_floats("C", _inputs(parts["C"], size, input_column, left_out))
        extras = {
            part: exact_floats(names[part], dense(parts[part])) for part in ("bias", "leak") if part in parts
        }
        if "leak" in extras and plain_name(names["leak"]) in ("lr", "alpha") and extras["leak"].max() <= 0.01:
            raise ValueError(
                f'{names["leak"]} is so small that it could be a setting of the training: call it "leak", or remove it'
            )
        if "radius" in parts:
            _require_radius(from_weights(A, C).spectral_radius, names["radius"], parts["radius"])
        stored = "".join(np.ravel(parts["activation"]).astype(str)) if "activation" in parts else None
        reservoir = from_weights(
            A, C, activation=activation or stored or ("tanh" if extras else "identity"), **extras
        )
    if tell:
        kind = "a tanh network" if reservoir.activation == "tanh" else "a linear reservoir"
        if not (activation or stored):
            kind += (
                f", as it has a {' and a '.join(extras)},"
                if extras
                else ", as it has no bias, leak or activation,"
            )
        used = ", ".join(
            dict.fromkeys(
                names[part] for part in ("A", "C", *extras, "activation", "radius") if part in names
            )
        )
        shape = f"N = {size:,} and {reservoir.inputs} input{'s' * (reservoir.inputs > 1)}"
        rest = ", ".join(left_out[:12]) + f" and {len(left_out) - 12} more" * (len(left_out) > 12)
        tell(f"{kind} with {shape}, from {used}" + f"; left out {rest}" * bool(rest))
    return reservoir


def _require_radius(found: float, name: str, stored: Any) -> None:
    if not np.allclose(found, stored, rtol=0.02, atol=0):
        raise ValueError(
            f"A has spectral radius {found:.4g}, but {name} is {np.ravel(stored)[0]}: "
            f"save A as it is used, or remove {name}"
        )


def _inputs(C: Any, size: int, column: int | None, left_out: list[str]) -> Any:
    # PyTorch and Keras disagree on which way the input weights lie.
    C = C.T if C.ndim == 2 and C.shape[0] != size == C.shape[1] else C
    C = input_columns(dense(C), size)
    if column is not None and C.shape[1] > 1:
        left_out.append(f"all of its {C.shape[1]} inputs but column {column}")
        C = C[:, [whole_number("input_column", column, most=C.shape[1]) - 1]]
    elif column is not None:
        whole_number("input_column", column, most=size + 1)
    return C[:, 0] if C.shape[1] == 1 else C


def _parts(contents: Contents, alone: str | None, left_out: list[str]) -> tuple[Arrays, dict[str, str]]:
    """The parts in a file, and the name of each. ``alone`` is the part that this one of two files is to hold."""
    if len(contents) == 1:
        ((name, load),) = contents.items()
        if not alone:
            return split_block(load()), dict.fromkeys("AC", f"the block {name or '[A | C]'}")
        if part_named(name) in (None, alone) or plain_name(name) == "arr0":
            return {alone: load()}, {alone: name or alone}
    names = assign_parts(contents)
    for part in alone or "AC":
        if part not in names:
            raise ValueError(f"it has no array named {part}, only {', '.join(contents)[:200] or 'none'}")
    if alone == "C":
        names.pop("A", None)
    left_out += [name for name in contents if name not in names.values()]
    return {part: contents[name]() for part, name in names.items()}, names


def _text_contents(
    path: Path,
    alone: str | None,
    size: int | None,
    numbered: str | None,
    input_column: int | None,
    left_out: list[str],
) -> Contents:
    blocks = _text_blocks(path, alone, left_out)
    named, nameless = [each for each in blocks if each.name], [each for each in blocks if not each.name]
    if len({plain_name(block.name) for block in named}) < len(named):
        raise ValueError(f"it labels two blocks alike, among {', '.join(block.name for block in named)}")
    labelled, arrays = {part_named(block.name) for block in named}, {}
    if nameless and not alone and not labelled & {"A", "C"}:
        arrays = split_text(nameless, numbered, input_column, left_out)
    elif nameless:
        if (missing := alone or ("C" if "A" in labelled else "A")) in labelled:
            raise ValueError(f"the rows from line {nameless[0].rows[0].line} on have no label")
        named.append(replace(nameless[0], name=missing, rows=[row for each in nameless for row in each.rows]))
    size = size or max(len(row.values) for block in blocks for row in block.rows)
    for block in named:
        fits = (
            operator.eq
            if part_named(block.name) == "A"
            else lambda rows, columns: size in (rows, rows * columns)
        )
        arrays[block.name] = without_numbering(block, fits, numbered, left_out)
    return {name: partial(np.asarray, array) for name, array in arrays.items()}


def _text_blocks(path: Path, alone: str | None, left_out: list[str]) -> list[Block]:
    if not is_workbook(path):
        sheet = as_sheet(read_text(path))
        # A vector has one number in each row, so there 0,5 is a half.
        cells = [sheet.split(line) for line in sheet.sample()]
        if alone == "C" and sheet.delimiter == "," and _is_one_column(cells):
            sheet = Sheet(sheet.text, None, sheet.comments)
        return read_blocks(sheet, left_out)
    sheets = {name: sheet for name, sheet in read_workbook(path).items() if sheet.has_numbers()}
    used = {name: sheet for name, sheet in sheets.items() if part_named(name) or len(sheets) == 1}
    if not used:
        raise ValueError(f"name its sheets A and C, or keep just one of {list(sheets)}")
    assign_parts(sheets)
    left_out += [f"sheet {name!r}" for name in sheets if name not in used]
    return [
        replace(block, name=block.name or name * (len(used) > 1))
        for name, sheet in used.items()
        for block in read_blocks(sheet, left_out)
    ]


def _is_one_column(rows: list[list[str]]) -> bool:
    """Whether rows like 0,5 have a decimal comma. ValueError if they could as well be two whole inputs."""
    if any(
        len(row) > 2 or "." in "".join(row) or (not row[-1].replace("e-", "").isdigit() and len(row) == 2)
        for row in rows
    ):
        return False
    if any(len(row) == 1 or row[0] == "-0" or (row[1][0] == "0" and len(row[1]) > 1) for row in rows):
        return True
    if len(rows) == 1 or all(cell.lstrip("-") in ("0", "1") for row in rows for cell in row):
        return False
    raise ValueError(
        f"{','.join(rows[0])!r} could be one number with a decimal comma or two inputs: save it with decimal points"
    )
