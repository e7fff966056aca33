"""The compiled inner loops of the tanh reservoir."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rctheory.numerics.jit import kernel
from rctheory.validation import Array

_BAND = 32


class Weights(NamedTuple):
    """A reservoir as plain arrays, with A laid out in the order in which the loops read it.

    Rows go in groups of four, so that four sums run side by side. A dense A is in ``sweeps``. If that is
    empty, A is in the next three, with the rows of a group padded to one length and interleaved.
    """

    sweeps: Array
    entries: Array
    columns: NDArray[np.uint16]
    group_starts: NDArray[np.uint64]
    input_rows: Array
    bias: Array
    leak: Array

    @property
    def is_dense(self) -> bool:
        return len(self.sweeps) > 0


def pack(A: Any, C: Array, bias: Array, leak: Array) -> Weights:
    """Store A in whichever form is quicker to multiply by, whatever form it came in."""
    rest = (_padded(C.T), _padded(bias), _padded(leak))
    if (A.nnz if sparse.issparse(A) else np.count_nonzero(A)) > len(C) ** 2 / 7:
        unused = (np.empty(0), np.empty(0, np.uint16), np.empty(0, np.uint64))
        return Weights(_sweeps(A.toarray() if sparse.issparse(A) else A), *unused, *rest)
    return Weights(np.empty((0, 0, 0)), *_interleaved(sparse.csr_array(A)), *rest)


def _sweeps(A: Array) -> Array:
    """The tiles that ``_dense_step`` reads going down and going up, as (direction, row of a group, entry)."""
    A = np.pad(A, (0, -len(A) % 4))
    bands = [slice(top, top + _BAND) for top in range(0, len(A), _BAND)]
    down = [tile for band in bands for tile in (A[band, : band.start], A[band, band])]
    up = [tile for band in bands[::-1] for tile in (A[band, band.stop :], A[band, band])]
    return np.array(
        [
            [np.concatenate([tile[row::4].ravel() for tile in tiles]) for row in range(4)]
            for tiles in (down, up)
        ]
    )


def _interleaved(A: Any) -> tuple[Array, NDArray[np.uint16], NDArray[np.uint64]]:
    counts = np.diff(A.indptr)
    starts = np.r_[0, 4 * np.maximum.reduceat(counts, np.arange(0, len(counts), 4)).cumsum()]
    rows = np.repeat(np.arange(len(counts)), counts)
    places = starts[rows // 4] + 4 * (np.arange(A.nnz) - A.indptr[rows]) + rows % 4
    entries, columns = np.zeros(starts[-1]), np.zeros(starts[-1], np.uint16)
    entries[places], columns[places] = A.data, A.indices
    return entries, columns, starts.astype(np.uint64)


def _padded(array: Array) -> Array:
    """A copy whose last axis is filled with zeros to a multiple of four. Such nodes stay at zero."""
    *leading, size = array.shape
    padded = np.zeros((*leading, size + -size % 4))
    padded[..., :size] = array
    return padded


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
def activate(field: Array, state: Array, leak: Array) -> None:
    """Overwrite ``field`` with (1 − leak)·state + leak·tanh(field). All three are flat."""
    for node in range(len(field)):
        field[node] = (1 - leak[node]) * state[node] + leak[node] * _tanh(field[node])


@kernel(fastmath={"contract", "reassoc"})
def _add_tile(sweep: Array, at: int, old: Array, new: Array, old_sums: Array, new_sums: Array) -> int:
    """Add one tile times ``old`` to ``old_sums``, and times ``new`` to ``new_sums``. Return its end."""
    for row in range(0, len(old_sums), 4):
        a, b, c, d = sweep[0, at:], sweep[1, at:], sweep[2, at:], sweep[3, at:]
        a_old = b_old = c_old = d_old = a_new = b_new = c_new = d_new = 0.0
        for column in range(len(old)):
            a_old += a[column] * old[column]
            b_old += b[column] * old[column]
            c_old += c[column] * old[column]
            d_old += d[column] * old[column]
            a_new += a[column] * new[column]
            b_new += b[column] * new[column]
            c_new += c[column] * new[column]
            d_new += d[column] * new[column]
        _add_four(old_sums, row, a_old, b_old, c_old, d_old)
        _add_four(new_sums, row, a_new, b_new, c_new, d_new)
        at += len(old)
    return at


@kernel()
def _add_four(sums: Array, row: int, a: float, b: float, c: float, d: float) -> None:
    sums[row] += a
    sums[row + 1] += b
    sums[row + 2] += c
    sums[row + 3] += d


@kernel()
def _dense_step(
    weights: Weights, time: int, state: Array, field: Array, carried: Array, spare: Array
) -> None:
    """Finish the step in ``field`` while reading only half of A, since memory is what limits a large A.

    Going down, a band of rows needs only the tile left of the diagonal, because ``carried`` brought the
    rest. The new state is already known for those columns, so the same read gives their share of the next
    step, which is carried. The next step goes up and does the same with the tiles on the right.
    Time −1 leaves the state as it is, and only fills ``carried``.
    """
    size, downwards = len(state), time % 2 == 0
    sweep = weights.sweeps[time % 2]
    at: Any = np.int64(0)  # A literal would compile the callee twice.
    bands = (size + _BAND - 1) // _BAND
    for band in range(bands):
        top = _BAND * (band if downwards else bands - 1 - band)
        bottom = min(top + _BAND, size)
        left, right = (0, top) if downwards else (bottom, size)
        own, sums, carry = state[top:bottom], field[top:bottom], carried[top:bottom]
        for node in range(len(sums)):
            sums[node] += carry[node]
            carry[node] = 0.0
        new = field if time >= 0 else state
        at = _add_tile(sweep, at, state[left:right], new[left:right], sums, carry)
        at = _add_tile(sweep, at, own, own, sums, spare)
        activate(sums, own, weights.leak[top:bottom])


@kernel(fastmath={"contract", "reassoc"})
def _read_out(readout: Array, offset: Array, state: Array, output: Array) -> None:
    for channel in range(len(offset)):
        total = 0.0
        for node in range(len(state)):
            total += readout[channel, node] * state[node]
        output[channel] = total + offset[channel]


@kernel(fastmath={"contract"})
def _sparse_step(weights: Weights, state: Array, field: Array) -> None:
    entries, columns, starts = weights.entries, weights.columns, weights.group_starts
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    for group in range(len(starts) - 1):
        first = second = third = fourth = 0.0
        at = starts[group]
        while at < starts[group + 1]:
            first += entries[at] * state[columns[at]]
            second += entries[at + one] * state[columns[at + one]]
            third += entries[at + two] * state[columns[at + two]]
            fourth += entries[at + three] * state[columns[at + three]]
            at += four
        _add_four(field, 4 * group, first, second, third, fourth)
    activate(field, state, weights.leak)


def run(weights: Weights, start: Array, inputs: Array, readout: Array, offset: Array, states: Array) -> None:
    """Step from ``start``, once for each row of ``inputs``.

    If ``readout`` is empty, the inputs are read and the states recorded. Otherwise the loop is closed:
    each input is first written, as readout·state + offset.
    """
    state, field, carried, spare = np.zeros((4, len(weights.bias)))
    state[: len(start)] = start
    _run(weights, (state, field, carried, spare), inputs, _padded(readout), offset, states)


@kernel(fastmath={"contract"})
def _run(
    weights: Weights, work: tuple[Array, ...], inputs: Array, readout: Array, offset: Array, states: Array
) -> None:
    state, field, carried, spare = work
    if len(weights.sweeps):
        _dense_step(weights, np.int64(-1), state, field, carried, spare)
    for time in range(len(inputs)):
        _read_out(readout, offset, state, inputs[time])
        for node in range(len(state)):
            field[node] = weights.bias[node]
        for channel in range(inputs.shape[1]):
            value = inputs[time, channel]
            for node in range(len(state)):
                field[node] += weights.input_rows[channel, node] * value
        if len(weights.sweeps):
            _dense_step(weights, time, state, field, carried, spare)
        else:
            _sparse_step(weights, state, field)
        state, field = field, state
        for node in range(states.shape[1]):
            states[time, node] = state[node]
