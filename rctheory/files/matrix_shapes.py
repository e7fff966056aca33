"""Which part of a reservoir each block of numbers is, where no name says so."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from scipy import sparse

from rctheory.files.cells import SUMMARY
from rctheory.files.matrix_names import may_matter, part_named, plain_name
from rctheory.files.matrix_text import Block, counts
from rctheory.validation import MAX_SIZE, whole_number

Arrays = dict[str, Any]
NUMBERINGS = ("none", "columns", "rows")


def split_block(block: Any) -> Arrays:
    """[A | C], or A with C as a last row."""
    if block.ndim == 2 and abs(block.shape[0] - block.shape[1]) == 1:
        size = whole_number("the size of A", min(block.shape), most=MAX_SIZE)
        block = sparse.csr_array(block) if sparse.issparse(block) else block
        return {"A": block[:size, :size], "C": block[:, size:] if block.shape[0] == size else block[size:]}
    if block.ndim == 2 and block.shape[0] == block.shape[1]:
        raise ValueError(f"it holds A, of shape {block.shape}, but no C: add it, or give it in a second file")
    raise ValueError(f"shape {block.shape} is neither [A | C], N×(N+1), nor A with C as a last row, (N+1)×N")


def without_numbering(
    block: Block, fits: Callable[..., bool], numbered: str | None, left_out: list[str]
) -> Any:
    """The block as a matrix, less a first row or column 0, 1, 2… where that numbers the others.

    ``fits`` tells from a shape whether it could be the one meant.
    """
    matrix = block.matrix()
    if not block.rows:
        return matrix
    readings, is_headed = {"none": matrix}, len(block.heading) == matrix.shape[1]
    if (
        len(matrix) > 1
        and not (is_headed or block.rows[0].label)
        and block.rows[0].is_bare
        and counts(matrix[0])
    ):
        readings["columns"] = matrix[1:]
    if min(matrix.shape) > 1 and not is_headed and not block.rows[0].label and counts(matrix[:, 0]):
        readings["rows"] = matrix[:, 1:]
    fitting = [name for name in readings if fits(*readings[name].shape)] or ["none"]
    if numbered in fitting:
        fitting = [numbered]
    elif len(fitting) > 1 and fitting[0] == "none":
        counter = matrix[0] if fitting[1] == "columns" else matrix[:, 0]
        has_fractions = bool((matrix % 1).any())
        if len(counter) > 2 and has_fractions:
            del fitting[0]
        elif (
            len(counter) < 3 + counter[0]
            and (fitting[1] == "rows" or not block.is_like_pandas)
            and len(matrix) != 2 * matrix.shape[1]
        ):
            del fitting[1:]
    if len(fitting) > 1:
        what = "row" if "columns" in fitting else "column"
        raise ValueError(
            f"the first {what} could be entries, or could number the {fitting[1]}: "
            f'set numbered to "{fitting[0]}" or "{fitting[1]}"'
        )
    left_out += [f"the numbers of the {name}" for name in fitting if name != "none"]
    return readings[fitting[0]]


def split_text(
    blocks: list[Block], numbered: str | None, input_column: int | None, left_out: list[str]
) -> Arrays:
    """The parts of a whole reservoir, in blocks without names."""
    whole = Block(
        heading=blocks[0].heading,
        rows=[row for block in blocks for row in block.rows],
        is_like_pandas=blocks[0].is_like_pandas,
    )
    runs, widths = whole.runs(), [len(row.values) for row in whole.rows]
    if len(runs) == 1:
        matrix = without_numbering(
            whole, lambda rows, columns: abs(rows - columns) <= 1 or rows == 2 * columns, numbered, left_out
        )
        labels = [row.label for row in whole.rows]
        if len(matrix) > matrix.shape[1] and all(labels):
            parts = _by_names(matrix.T, labels, [], input_column)
            return {name: part.T if name == "A" else part for name, part in parts.items()}
        if len(whole.heading) == matrix.shape[1] > len(matrix):
            return _by_names(matrix, whole.heading, labels, input_column)
        if len(matrix) != 2 * matrix.shape[1] or len(matrix) == 2:
            gaps = [after.line > row.line + 1 for row, after in pairwise(whole.rows[-len(matrix) :])]
            if len(matrix) > max(matrix.shape[1], 2) and gaps[0] and not any(gaps[1:]):
                raise ValueError(
                    f"line {whole.rows[0].line} stands apart and may be C: label A and C, or put C last"
                )
            return split_block(matrix)
        return {"A": matrix[: len(matrix) // 2], "C": matrix[len(matrix) // 2 :]}
    if len(runs) == 2 and widths[0] == 1 and len(runs[0].rows) == len(runs[1].rows) == widths[-1]:
        return {"A": runs[1].matrix(), "C": runs[0].matrix()}
    if len(runs) == 2 and len(runs[0].rows) == len(runs[1].rows) == widths[0] + 1:
        # Two tables, each under the numbers of its columns.
        A, C = (without_numbering(run, lambda rows, _: rows == widths[0], numbered, left_out) for run in runs)
        return {"A": A, "C": C}
    if len(shapes := list(_stacked_shapes(widths))) != 1:
        return split_block(whole.matrix())
    (size, inputs), values = shapes[0], np.concatenate([row.values for row in whole.rows])
    A, C, outputs = np.split(values, [size**2, size * (size + inputs)])
    left_out += [f"the last {len(outputs)} numbers, as the outputs of a state-space model"] * bool(
        len(outputs)
    )
    return {"A": A.reshape(size, size), "C": C.reshape(size, inputs)}


def _by_names(matrix: Any, names: list[str], labels: list[str], input_column: int | None) -> Arrays:
    """The parts of a wide matrix, by the names of its columns."""
    size, stems = len(matrix), [re.sub(r"\W*\d+\W*$", "", name) for name in names]
    family = max(stems, key=stems.count)
    parts = [part_named(stem) if stem != family or stems.count(stem) != size else "A" for stem in stems]
    states = [place for place, part in enumerate(parts) if part in (None, "A")]
    if len(states) != size:
        if len(names) != size + 1:
            return split_block(matrix)
        odd = [place for place, stem in enumerate(stems) if stem != family]
        place = odd[0] if len(odd) == 1 and size > 1 else size
        if place != size and input_column not in (place + 1, size + 1):
            raise ValueError(
                f"the input could be the column {names[place]!r} or the last: "
                f"set input_column to {place + 1} or {size + 1}"
            )
        name = names[size]
        is_other = (
            SUMMARY.match(name) or may_matter(name) or plain_name(name) in ("wout", "output", "readout")
        )
        if is_other and input_column is None:
            raise ValueError(
                f"{name!r} stands where the input would: if it is that, set input_column to {size + 1}"
            )
        place = size if place == size or input_column is None else input_column - 1
        parts = ["C" if each == place else "A" for each in range(size + 1)]
        states = [each for each in range(size + 1) if each != place]
    if sorted(labels) == sorted(names[place] for place in states) and len(set(labels)) == size:
        states = [names.index(label) for label in labels]
    elif all(stems[place] == family != names[place] for place in states):
        states.sort(key=lambda place: int(re.findall(r"\d+", names[place])[-1]))
    others = {
        part: [place for place, each in enumerate(parts) if each == part]
        for part in parts
        if part and part != "A"
    }
    return {"A": matrix[:, states]} | {part: matrix[:, places] for part, places in others.items()}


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
            # Lines of one length are likelier to be several rows than one that wraps.
            is_row = (len(row) == 1 or len(set(row)) > 1) and sum(row) <= size
            are_outputs = not outputs or (sum(outputs) % size == 0 and outputs[0] > row[0] < size)
            if is_row and are_outputs and rest[: size * input_wrap] == row * size:
                yield size, sum(row)
