"""The states of x_t = A x_{t−1} + C z_t, as accurate as stepping one at a time and faster.

Two shortcuts turn the steps into matrix products. Each checks afterwards that its states obey the recurrence
to rounding, keeps the rows that do, and leaves the rest to plain stepping.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from rctheory.numerics.jit import kernel
from rctheory.numerics.soundness import EPS
from rctheory.validation import Array

Stepper = Callable[[Array, Array, Array], None]
"""Fills ``states`` from ``(z, initial, states)``."""

# Up to this size the compiled loop beats the shortcuts.
_SMALL = 32
# The cost of a multiplication in a dense and in a sparse step, relative to one in a matrix product.
_DENSE_COST, _SPARSE_COST = 3, 14


def linear_states(A: Any, C: Array, z: Array, initial: Array) -> Array:
    """Row t is A x + C z[t], where x is the row before, or ``initial``. C is (N, d) and z is (T, d).

    >>> linear_states(np.array([[0.5]]), np.eye(1), np.array([[4.0], [0], [1]]), np.zeros(1)).ravel()
    array([4., 2., 2.])
    """
    size, states, done = len(C), np.empty((len(z), len(C))), 0
    # One writable, contiguous type for each argument keeps each loop to one compilation.
    # From here on, C has a row for each input.
    C, z, initial = np.array(C.T, order="C"), np.array(z, order="C"), np.array(initial)
    step, cost = _stepper(A, C)
    with np.errstate(all="ignore"):
        if size > _SMALL:
            lanes_pay = len(z) >= 8 * size and cost > size**2
            if not initial.any():
                lags = min((size**2 if lanes_pay else cost // 2) // size, len(z) // 2)
                done = _convolve(_impulse_response(step, C, lags), z, states)
            if lanes_pay and len(z) - done >= 8 * size:
                state = states[done - 1] if done else initial
                done += _step_lanes(_transposed(A), C, z[done:], state, states[done:])
        step(z[done:], states[done - 1] if done else initial, states[done:])
    return states


def _stepper(A: Any, C: Array) -> tuple[Stepper, int]:
    """The quickest way to take single steps, and the cost of one."""
    size, entries = A.shape[0], A.nnz if sparse.issparse(A) else int(np.count_nonzero(A))
    if size > _SMALL and _SPARSE_COST * entries < _DENSE_COST * size**2:
        A = sparse.csr_array(A)
        arrays = A.indptr.astype(np.uint32), A.indices.astype(np.uint32), np.array(A.data)
        return partial(_step_sparse, *arrays, C), _SPARSE_COST * entries
    return partial(_step_dense, _transposed(A), C), _DENSE_COST * size**2


def _transposed(A: Any) -> Array:
    return np.array((A.toarray() if sparse.issparse(A) else A).T, order="C")


def _impulse_response(step: Stepper, C: Array, lags: int) -> Array | None:
    """C, AC, …, until each state is below the rounding of its peak, if that takes at most ``lags``."""
    chunk, (inputs, size) = 16, C.shape
    response, impulses = np.zeros((inputs, lags + 1, size)), np.zeros((inputs, lags + 1, inputs))
    impulses[:, 0], peaks = np.eye(inputs), np.zeros(size)
    for end in range(chunk, lags + 1, chunk):
        rows = slice(end - chunk, end)
        for impulse, states in zip(impulses, response, strict=True):
            step(impulse[rows], states[end - chunk - 1], states[rows])
        peaks = np.maximum(peaks, np.abs(response[:, rows]).max(axis=(0, 1)))
        if np.isfinite(peaks).all() and (np.abs(response[:, end - 1]) <= EPS * peaks).all():
            return response[:, :end]
    return None


def _convolve(response: Array | None, z: Array, states: Array) -> int:
    """x_t = Σ_{j<J} AʲC z_{t−j}, for a reservoir that forgets in J steps. Returns the number of rows filled.

    These states miss the recurrence by exactly AᴶC z_{t−J}, which must be rounding beside x_t. It is not when
    the input falls silent, and stepping then follows the decay.
    """
    if response is None:
        return 0
    lags, backwards = response.shape[1] - 1, np.concatenate(response[:, -2::-1])
    padded = np.vstack([np.zeros((lags, z.shape[1])), z])
    windows = sliding_window_view(padded[1:], lags, axis=0)
    peaks = np.maximum(np.abs(response).max(axis=(0, 1)), np.finfo(float).tiny)
    left_out = (np.abs(response[:, -1]) / peaks).max(axis=1)
    for start in range(0, len(z), 1024):
        rows = slice(start, min(start + 1024, len(z)))
        np.matmul(
            np.ascontiguousarray(windows[rows]).reshape(-1, len(backwards)), backwards, out=states[rows]
        )
        sizes = (np.abs(states[rows, :_SMALL]) / peaks[:_SMALL]).max(axis=1)
        accurate = np.abs(padded[rows]) @ left_out <= 16 * EPS * sizes
        if not accurate.all():
            return start + int(accurate.argmin())
    return len(z)


def _step_lanes(transposed: Array, C: Array, z: Array, initial: Array, states: Array) -> int:
    """Cut time into lanes and step them all with one matrix product. Returns the number of rows filled.

    Each lane's start comes from a power of A, which can be far less accurate than stepping. So a lane is
    kept only if its start agrees with the end of the lane before, to the rounding of that lane's steps.
    """
    length = 2 ** int(math.log2(len(z)) / 2 - 0.5)
    lanes = len(z) // length
    inputs = z[: lanes * length].reshape(lanes, length, -1)
    starts = _lane_starts(transposed, C, inputs, initial)
    # The last columns of `current` carry the input, so that one product makes the whole step.
    stacked, current = np.vstack([transposed, C]), np.column_stack([starts, inputs[:, 0]])
    filled = states[: lanes * length].reshape(lanes, length, -1)
    for step in range(length):
        current[:, -len(C) :] = inputs[:, step]
        current[:, : -len(C)] = np.matmul(current, stacked, out=filled[:, step])
    sizes = np.abs(np.column_stack([filled[:-1, -2], inputs[:-1, -1]])) @ np.abs(stacked)
    agree = (np.abs(filled[:-1, -1] - starts[1:]) <= length * EPS * sizes).all(axis=1)
    return length * (lanes if agree.all() else int(agree.argmin()) + 1)


def _lane_starts(transposed: Array, C: Array, inputs: Array, initial: Array) -> Array:
    lanes, inputs = len(inputs), inputs.reshape(len(inputs), -1)
    responses, power = C, transposed
    while len(responses) < inputs.shape[1]:
        responses, power = np.vstack([responses @ power, responses]), power @ power
    starts = np.vstack([initial, inputs[:-1] @ responses])
    for lane in range(1, lanes):
        starts[lane] += starts[lane - 1] @ power
    return starts


@kernel(fastmath={"contract"})
def _step_dense(transposed: Array, C: Array, z: Array, initial: Array, states: Array) -> None:
    size, M, x = len(initial), transposed, initial.copy()
    for t in range(len(z)):
        for i in range(size):
            states[t, i] = C[0, i] * z[t, 0]
        for channel in range(1, len(C)):
            for i in range(size):
                states[t, i] += C[channel, i] * z[t, channel]
        # Four columns at a time quarter the traffic to the new state.
        for block in range(size // 4):
            j = 4 * block
            a, b, c, d = x[j], x[j + 1], x[j + 2], x[j + 3]
            for i in range(size):
                states[t, i] += M[j, i] * a + M[j + 1, i] * b + M[j + 2, i] * c + M[j + 3, i] * d
        for j in range(size - size % 4, size):
            a = x[j]
            for i in range(size):
                states[t, i] += M[j, i] * a
        for i in range(size):
            x[i] = states[t, i]


@kernel(fastmath={"contract"})
def _step_sparse(
    starts: Any, columns: Any, values: Array, C: Array, z: Array, state: Array, states: Array
) -> None:
    for t in range(len(z)):
        for i in range(len(state)):
            total = C[0, i] * z[t, 0]
            for k in range(starts[i], starts[i + 1]):
                total += values[k] * state[columns[k]]
            states[t, i] = total
        for channel in range(1, len(C)):
            for i in range(len(state)):
                states[t, i] += C[channel, i] * z[t, channel]
        state = states[t]
