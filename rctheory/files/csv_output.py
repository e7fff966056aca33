"""Results as CSV. Every cell is a number or a time made here, so no user's text can act as a formula."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from rctheory.timeline import Timeline
from rctheory.validation import Array

Indices = NDArray[np.intp]
_BLOCK_CELLS = 2**17


def csv_blocks(
    header: Sequence[str], rows: Array, counts: Indices, timeline: Timeline | None, places: Indices
) -> Iterator[bytes]:
    """The file in pieces: a count named ``header[0]``, the time if there is one, and ``rows`` in full precision.

    >>> steps, months = np.array([1, 2]), Timeline("month", 0, 1)
    >>> blocks = csv_blocks(["step", "x"], np.array([[0.1], [np.nan]]), steps, months, steps + 4)
    >>> print(b"".join(blocks).decode())
    step,time,x
    1,1970-06,0.1
    2,1970-07,
    """
    yield _lines([[header[0], *(["time"] if timeline else []), *header[1:]]])
    height = _BLOCK_CELLS // rows.shape[1]
    for start in range(0, len(rows), height):
        block = slice(start, start + height)
        times = [timeline.labels(places[block])] if timeline else []
        columns = ([repr(x) if math.isfinite(x) else "" for x in column] for column in rows[block].T.tolist())
        yield _lines(zip(map(str, counts[block].tolist()), *times, *columns, strict=True))


def _lines(rows: Iterable[Iterable[str]]) -> bytes:
    return ("\n".join(map(",".join, rows)) + "\n").encode()
