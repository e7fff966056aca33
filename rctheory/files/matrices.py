"""A user's reservoir from one or two files."""

import math
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from rctheory.files.matrix_archives import Contents, archive_contents
from rctheory.files.matrix_names import INPUT_NAMES, STATE_NAMES, plain_name
from rctheory.files.matrix_text import Line, as_matrix, readings
from rctheory.numerics.rational import exact_floats
from rctheory.reservoirs.linear import LinearReservoir, as_vector, square_size
from rctheory.validation import MAX_FILE_BYTES, MAX_SIZE, Array, whole_number

FilePath = str | os.PathLike[str]
Pair = tuple[Any, Any]


def read_reservoir(
    path: FilePath, c_path: FilePath | None = None, *, input_column: int | None = None
) -> LinearReservoir:
    """Read A and C from .npz, .npy, .mat, Matrix Market or delimited text.

    One file holds arrays named A and C (or W and Win, or A and B), the block [A | C], or A with C below it.
    With ``c_path``, each file holds one of the two. If C has a column for each of several inputs,
    ``input_column`` picks one, counting from 1. Any fault is a ValueError of one line that names the file.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     np.savetxt(f"{folder}/reservoir.txt", [[0.5, 0, 1], [1, 0.25, 0]])
    ...     reservoir = read_reservoir(f"{folder}/reservoir.txt")
    >>> reservoir.A.tolist(), reservoir.C.tolist()
    ([[0.5, 0.0], [1.0, 0.25]], [1.0, 0.0])
    """
    with _reading(path) as file:
        A, C = _read_pair(file) if c_path is None else (_read_one(file, STATE_NAMES, _square), None)
        size = square_size(A)
        if sparse.issparse(A):
            A = sparse.csr_array(A)
            A.data = exact_floats("A.data", A.data)
        else:
            A = exact_floats("A", A)

    def pick(inputs: Any) -> Array:
        return _input_vector(inputs, size, input_column)

    with _reading(path if c_path is None else c_path) as file:
        return LinearReservoir(A, pick(C) if c_path is None else _read_one(file, INPUT_NAMES, pick))


@contextmanager
def _reading(path: FilePath) -> Iterator[Path]:
    try:
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"the file is past the limit of {MAX_FILE_BYTES:,} bytes")
        yield Path(path)
    except (ValueError, OSError) as error:
        reason = getattr(error, "strerror", None) or str(error)
        raise ValueError(" ".join(f"{os.fspath(path)}: {reason}".splitlines())) from None


def _square(A: Any) -> Any:
    square_size(A)
    return A


def _input_vector(C: Any, size: int, column: int | None) -> Array:
    inputs = C.shape[1] if C.ndim == 2 and C.shape[0] == size else 1
    if inputs > 1 and column is None:
        raise ValueError(f"C has shape {C.shape}, not one column: choose an input column from 1 to {inputs}")
    if column is not None and whole_number("input_column", column, most=inputs) and inputs > 1:
        C = (sparse.csc_array(C) if sparse.issparse(C) else C)[:, [column - 1]]
    if sparse.issparse(C) and max(C.shape) <= size:
        C = C.toarray()
    return exact_floats("C", as_vector("C", C, size))


def _first_that_fits(path: Path, interpret: Callable[[list[Line]], Any]) -> Any:
    """The result for the first reading of a text file that has one, or else the fault in the first."""
    faults = []
    for lines in readings(path):
        try:
            return interpret(lines)
        except ValueError as fault:
            faults.append(fault)
    raise faults[0]


def _read_one(path: Path, names: tuple[str, ...], check: Callable[[Any], Any]) -> Any:
    contents = archive_contents(path)
    if contents is None:
        return _first_that_fits(path, lambda lines: check(as_matrix(lines)))
    return check(contents[next(iter(contents)) if len(contents) == 1 else _find(contents, names)]())


def _read_pair(path: Path) -> Pair:
    contents = archive_contents(path)
    if contents is None:
        return _first_that_fits(path, _split_text)
    if len(contents) == 1:
        return _split_block(next(iter(contents.values()))())
    A, C = contents[_find(contents, STATE_NAMES)](), contents[_find(contents, INPUT_NAMES)]()
    keys = {plain_name(key): key for key in contents}
    if {"b", "c"} <= set(keys):
        B = contents[keys["b"]]()
        if "d" in keys or (B.ndim == C.ndim == 2 and B.shape[0] == C.shape[1] > 1):
            raise ValueError(
                "it holds B and C of a state-space model, where B is the input and C the output: "
                "save A with the input matrix alone"
            )
    return A, C


def _find(contents: Contents, names: tuple[str, ...]) -> str:
    for name in names:
        keys = [key for key in contents if plain_name(key) == name]
        # A beside a, say a leak rate, is the matrix.
        keys = [key for key in keys if key == name.upper()] or keys
        if len(keys) > 1:
            raise ValueError(f"it holds both {keys[0]} and {keys[1]}: keep one of them")
        if keys:
            return keys[0]
    raise ValueError(f"it has no array named {names[0].upper()}, only {', '.join(contents)[:200] or 'none'}")


def _split_block(block: Any) -> Pair:
    """[A | C], or A with C as a last row."""
    if block.ndim == 2 and abs(block.shape[0] - block.shape[1]) == 1:
        size = whole_number("the size of A", min(block.shape), most=MAX_SIZE)
        block = sparse.csr_array(block) if sparse.issparse(block) else block
        return block[:size, :size], block[:, size:] if block.shape[0] == size else block[size:]
    if block.ndim == 2 and block.shape[0] == block.shape[1]:
        raise ValueError(f"it holds A, of shape {block.shape}, but no C: add it, or give it in a second file")
    raise ValueError(f"shape {block.shape} is neither [A | C], N×(N+1), nor A with C as a last row, (N+1)×N")


def _split_text(lines: list[Line]) -> Pair:
    named = [index for index, line in enumerate(lines) if line.name in STATE_NAMES]
    if named and lines[0].name in INPUT_NAMES:
        return as_matrix(lines[named[0] :]), as_matrix(lines[: named[0]])
    widths = [len(line.values) for line in lines]
    if len(set(widths)) == 1 and len(lines) <= widths[0] + 1:
        return _split_rectangle(lines)
    half = len(lines) // 2
    if half > 1 and widths == [1] * half + [half] * half:
        return as_matrix(lines[half:]), as_matrix(lines[:half])
    shapes = list(_stacked_shapes(widths))
    if len(shapes) != 1:
        return _split_block(as_matrix(lines))
    (size, inputs), values = shapes[0], np.concatenate([line.values for line in lines])
    return values[: size**2].reshape(size, size), values[size**2 : size * (size + inputs)].reshape(
        size, inputs
    )


def _split_rectangle(lines: list[Line]) -> Pair:
    block, heading = as_matrix(lines), [plain_name(word) for word in lines[0].heading]
    A, C = _split_block(block)
    if len(block) > len(A) > 1:
        gaps = [after.number > line.number + 1 for line, after in pairwise(lines)]
        if lines[0].name in INPUT_NAMES:
            return block[1:], block[0]
        if gaps[0] and not any(gaps[1:]) and not lines[0].name:
            raise ValueError(
                f"line {lines[0].number} stands apart and may be C: label A and C, or put C last"
            )
    elif len(heading) == len(A) + 1:
        return _split_block(block[:, _column_order(heading)])
    return A, C


def _column_order(heading: list[str]) -> list[int]:
    """The columns of [A | C] by their names: C may come first, and numbered ones like a2, a1 in any order."""
    places = list(range(len(heading)))
    inputs = [place for place in places if heading[place] in INPUT_NAMES]
    others = [re.fullmatch(r"(\D+)(\d+)", name) for name in heading if name not in INPUT_NAMES]
    numbered = [match for match in others if match]
    if len(inputs) == 1 and len(numbered) == len(others) and len({match[1] for match in numbered}) == 1:
        return sorted(
            places, key=lambda p: math.inf if p in inputs else int(heading[p][numbered[0].end(1) :])
        )
    return [*places[1:], 0] if inputs == [0] else places


def _stacked_shapes(widths: list[int]) -> Iterator[tuple[int, int]]:
    """Each (N, inputs) that fits N rows of A and then N rows of inputs, as in SLICOT's free format.

    A long row may wrap, if every row of its matrix takes as many lines. Rows of N outputs may follow.
    """
    for wrap, size in enumerate(accumulate(widths), start=1):
        if size * wrap >= len(widths):
            return
        if size == 1 or (np.reshape(widths[: size * wrap], (size, wrap)).sum(axis=1) != size).any():
            continue
        rest = widths[size * wrap :]
        for input_wrap in range(1, len(rest) // size + 1):
            row, outputs = rest[:input_wrap], rest[size * input_wrap :]
            # Inputs as wide as A could as well be more rows of one tall table.
            fits = sum(outputs) % size == 0 and sum(row) < size if outputs else sum(row) <= size
            if fits and rest[: size * input_wrap] == row * size and not _repeats(row):
                yield size, sum(row)


def _repeats(row: list[int]) -> bool:
    """Whether lines of these widths are likelier to be several rows than one that wraps."""
    return len(row) > 1 and len(set(row)) == 1
