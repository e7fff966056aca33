"""Windows of past values in a series (T, d) that may have gaps."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rctheory.forecast.rule import Indices
from rctheory.validation import Array


def windows_before(series: Array, rows: Indices, memory: int, column: int = 0) -> Array:
    """The memory·d values that precede each of ``series[rows, column]``, reading row by row."""
    columns = series.shape[1]
    return sliding_window_view(series.ravel(), memory * columns)[(rows - memory) * columns + column]


def unbroken(series: Array) -> Indices:
    """For each row, the number of complete rows that end there.

    >>> unbroken(np.array([[1], [2], [np.nan], [4]]))
    array([1, 2, 0, 1])
    """
    rows = np.arange(len(series))
    return rows - np.maximum.accumulate(np.where(np.isnan(series).any(axis=1), rows, -1))


def learnable(series: Array, rows: Indices, memory: int) -> Indices:
    """Those of ``rows`` that are complete, and follow ``memory`` complete rows."""
    return rows[unbroken(series)[rows] > memory]


def thinned(rows: Indices, most: int) -> Indices:
    """At most ``most`` of the rows, evenly spread."""
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)]
