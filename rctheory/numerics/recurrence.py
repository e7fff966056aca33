"""The states of x_t = A x_{t−1} + C z_t, as accurate as stepping one at a time and faster."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from rctheory.numerics.jit import kernel
from rctheory.validation import Array

# Above this share of non-zero entries, matrix products beat the sparse loop.
_SPARSE_DENSITY = 0.08
# Below this size the compiled loop beats a call to BLAS.
_SMALL = 32


def linear_states(A: Any, C: Array, z: Array, initial: Array) -> Array:
    """Row t is A x + C z[t], where x is the row before, or ``initial``.

    >>> linear_states(np.array([[0.5]]), np.array([1.0]), np.array([4.0, 0, 1]), np.zeros(1)).ravel()
    array([4., 2., 2.])
    """
    states = np.empty((len(z), len(C)))
    # One writable, contiguous type for each argument keeps each loop to one compilation.
    C, z, initial = np.array(C), np.array(z), np.array(initial)
    entries = A.nnz if sparse.issparse(A) else np.count_nonzero(A)
    if len(C) > _SMALL and entries <= _SPARSE_DENSITY * len(C) ** 2:
        A = sparse.csr_array(A)
        starts, columns = A.indptr.astype(np.uint32), A.indices.astype(np.uint32)
        _step_sparse(starts, columns, np.array(A.data), C, z, initial, states)
        return states
    transposed = np.array((A.toarray() if sparse.issparse(A) else A).T, order="C")
    with np.errstate(all="ignore"):
        done = _step_lanes(transposed, C, z, initial, states) if len(C) > _SMALL else 0
        step = _step_dense if len(C) <= 4 * _SMALL else _step_blas
        step(transposed, C, z[done:], states[done - 1] if done else initial, states[done:])
    return states


def _step_lanes(transposed: Array, C: Array, z: Array, initial: Array, states: Array) -> int:
    """Cut time into lanes and step them all with one matrix product. Returns the number of rows filled.

    Each lane's start comes from a power of A, which can be far less accurate than stepping. So a lane is
    kept only if its start agrees with the end of the lane before, to the rounding of that lane's steps.
    """
    if len(z) < 8 * len(C):
        return 0
    length = 2 ** int(math.log2(len(z)) / 2 - 0.5)
    lanes = len(z) // length
    inputs = z[: lanes * length].reshape(lanes, length)
    starts = _lane_starts(transposed, C, inputs, initial)
    # The last column of `current` carries the input, so that one product makes the whole step.
    stacked, current = np.vstack([transposed, C]), np.column_stack([starts, inputs[:, 0]])
    filled = states[: lanes * length].reshape(lanes, length, -1)
    for step in range(length):
        current[:, -1] = inputs[:, step]
        current[:, :-1] = np.matmul(current, stacked, out=filled[:, step])
    sizes = np.abs(np.column_stack([filled[:-1, -2], inputs[:-1, -1]])) @ np.abs(stacked)
    agree = (np.abs(filled[:-1, -1] - starts[1:]) <= length * np.finfo(float).eps * sizes).all(axis=1)
    return length * (lanes if agree.all() else int(agree.argmin()) + 1)


def _lane_starts(transposed: Array, C: Array, inputs: Array, initial: Array) -> Array:
    lanes, length = inputs.shape
    responses, power = C[None], transposed
    while len(responses) < length:
        responses, power = np.vstack([responses @ power, responses]), power @ power
    starts = np.vstack([initial, inputs[:-1] @ responses])
    for lane in range(1, lanes):
        starts[lane] += starts[lane - 1] @ power
    return starts


def _step_blas(transposed: Array, C: Array, z: Array, state: Array, states: Array) -> None:
    np.outer(z, C, out=states)
    for row in states:
        row += state @ transposed
        state = row


@kernel(fastmath={"contract"})
def _step_dense(transposed: Array, C: Array, z: Array, initial: Array, states: Array) -> None:
    state, size = initial.copy(), len(C)
    for t in range(len(z)):
        for i in range(size):
            states[t, i] = C[i] * z[t]
        for j in range(size):
            weight = state[j]
            for i in range(size):
                states[t, i] += transposed[j, i] * weight
        for i in range(size):
            state[i] = states[t, i]


@kernel(fastmath={"contract"})
def _step_sparse(
    starts: Any, columns: Any, values: Array, C: Array, z: Array, state: Array, states: Array
) -> None:
    for t in range(len(z)):
        for i in range(len(C)):
            total = C[i] * z[t]
            for k in range(starts[i], starts[i + 1]):
                total += values[k] * state[columns[k]]
            states[t, i] = total
        state = states[t]
