"""The compiled inner loops of the tanh reservoir."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rctheory.numerics.jit import kernel
from rctheory.validation import Array


class Weights(NamedTuple):
    """A reservoir as plain arrays. A is in ``dense``, or, if that is empty, in the next three.

    There its rows come in groups of four, padded with zeros to one length and interleaved, so that four
    sums run side by side.
    """

    dense: Array
    entries: Array
    columns: NDArray[np.uint16]
    group_starts: NDArray[np.uint64]
    input_rows: Array
    bias: Array
    leak: float


def pack(A: Any, C: Array, bias: Array, leak: float) -> Weights:
    """Store A in whichever form is quicker to multiply by, whatever form it came in."""
    rest = (C.T.copy(), bias.copy(), leak)
    size = len(C)
    if (A.nnz if sparse.issparse(A) else np.count_nonzero(A)) > size * size / 4:
        dense = A.toarray() if sparse.issparse(A) else A.view()
        dense.flags.writeable = False
        return Weights(dense, np.empty(0), np.empty(0, np.uint16), np.empty(0, np.uint64), *rest)
    A = sparse.csr_array(A)
    counts = np.diff(A.indptr)
    starts = np.r_[0, 4 * np.maximum.reduceat(counts, np.arange(0, size, 4)).cumsum()]
    rows = np.repeat(np.arange(size), counts)
    places = starts[rows // 4] + 4 * (np.arange(A.nnz) - A.indptr[rows]) + rows % 4
    entries, columns = np.zeros(starts[-1]), np.zeros(starts[-1], np.uint16)
    entries[places], columns[places] = A.data, A.indices
    # Read-only like a dense A, so that both forms share one compiled loop.
    nothing = np.empty((0, 0))
    nothing.flags.writeable = False
    return Weights(nothing, entries, columns, starts.astype(np.uint64), *rest)


_EXPM1_SERIES = tuple(1 / math.factorial(power) for power in range(13, 1, -1))
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
# Adding this rounds to a whole number, and leaves that number in the low bits.
_ROUNDER = 1.5 * 2.0**52


@kernel(fastmath={"contract"}, error_model="numpy", inline="always")
def _tanh(x: float) -> float:
    """tanh within a few units in the last place. Unlike the C library's, it vectorises."""
    doubled: Any = 40.0 if abs(x) > 20.0 else 2 * abs(x)
    shifted: Any = np.float64(doubled / math.log(2) + _ROUNDER)
    exponent = shifted - _ROUNDER
    rest = doubled - exponent * _LN2_HIGH - exponent * _LN2_LOW
    series = 0.0
    for coefficient in _EXPM1_SERIES:
        series = series * rest + coefficient
    power = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
    expm1 = power * (rest + rest * rest * series) + (power - 1)
    return math.copysign(expm1 / (expm1 + 2), x)


@kernel(fastmath={"contract"}, error_model="numpy")
def activate(field: Array, state: Array, leak: float) -> None:
    """Overwrite ``field`` with (1 − leak)·state + leak·tanh(field). Both are flat."""
    for node in range(len(field)):
        field[node] = (1 - leak) * state[node] + leak * _tanh(field[node])


@kernel(fastmath={"contract", "reassoc"})
def _dense_product(matrix: Array, vector: Array, out: Array) -> None:
    """Four rows at a time, which keeps more loads in flight than one."""
    blocked = len(matrix) // 4 * 4
    for row in range(0, blocked, 4):
        first = second = third = fourth = 0.0
        for column in range(len(vector)):
            first += matrix[row, column] * vector[column]
            second += matrix[row + 1, column] * vector[column]
            third += matrix[row + 2, column] * vector[column]
            fourth += matrix[row + 3, column] * vector[column]
        out[row], out[row + 1], out[row + 2], out[row + 3] = first, second, third, fourth
    for row in range(blocked, len(matrix)):
        total = 0.0
        for column in range(len(vector)):
            total += matrix[row, column] * vector[column]
        out[row] = total


@kernel(fastmath={"contract"})
def _sparse_product(weights: Weights, vector: Array, out: Array) -> None:
    entries, columns, starts = weights.entries, weights.columns, weights.group_starts
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    for group in range(len(starts) - 1):
        first = second = third = fourth = 0.0
        at = starts[group]
        while at < starts[group + 1]:
            first += entries[at] * vector[columns[at]]
            second += entries[at + one] * vector[columns[at + one]]
            third += entries[at + two] * vector[columns[at + two]]
            fourth += entries[at + three] * vector[columns[at + three]]
            at += four
        row = 4 * group
        out[row], out[row + 1], out[row + 2], out[row + 3] = first, second, third, fourth


@kernel(fastmath={"contract"})
def run(weights: Weights, state: Array, inputs: Array, readout: Array, offset: Array, states: Array) -> None:
    """Advance ``state`` in place, once for each row of ``inputs``.

    If ``readout`` is empty, the inputs are read and the states recorded. Otherwise the loop is closed:
    each input is first written, as readout·state + offset.
    """
    size = len(state)
    padded = np.empty(size + 3)
    field = padded[:size]
    for time in range(len(inputs)):
        if len(readout):
            _dense_product(readout, state, inputs[time])
            for channel in range(len(offset)):
                inputs[time, channel] += offset[channel]
        if len(weights.dense):
            _dense_product(weights.dense, state, field)
        else:
            _sparse_product(weights, state, padded)
        for node in range(size):
            field[node] += weights.bias[node]
        for channel in range(inputs.shape[1]):
            value = inputs[time, channel]
            for node in range(size):
                field[node] += weights.input_rows[channel, node] * value
        activate(field, state, weights.leak)
        for node in range(size):
            state[node] = field[node]
        if len(states):
            for node in range(size):
                states[time, node] = field[node]
