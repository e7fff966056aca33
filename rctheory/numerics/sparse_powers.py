"""Rigorous bounds on the spectral radius of a large sparse matrix, from its powers, which are never stored.

The columns of the identity go through A a few at a time, and only ‖Aᵏ‖_F and trace Aᵏ are kept. Then
(|trace Aᵏ|/N)^(1/k) ≤ ρ ≤ ‖Aᵏ‖_F^(1/k).
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rctheory.numerics.jit import kernel
from rctheory.numerics.powers import root_bounds
from rctheory.numerics.soundness import EPS, FLOOR, SLACK
from rctheory.progress import progress_bar
from rctheory.validation import Array

_WIDTH = 32
_MOST_POWERS = 2000
# Multiplications: so many are spent on tighter bounds in any case, and no more than the second on a decision.
_CHEAP_WORK, _MOST_WORK = 5e8, 7e10


def sparse_power_bounds(A: Any, error: Any, limits: Sequence[float]) -> tuple[float, float]:
    """Bounds that hold for every matrix within ``error`` of A, from enough powers to exclude the limits."""
    count, rate = _plan(A, limits)
    if not count:
        return 0.0, math.inf
    scaled, size = A.copy(), A.shape[0]
    scaled.data /= rate
    norms, traces = _norms_and_traces(scaled, count)
    rounding = (np.diff(A.indptr).max() + 2) * EPS * _norm(scaled)
    doubts = _doubts(norms, rounding + (0 if error is None else _norm(error) / rate))
    traces = np.abs(traces) - math.sqrt(size) * (doubts + size * EPS * norms) * SLACK
    bounds = [root_bounds(traces[k] / size, norms[k] + doubts[k], k, rate) for k in range(1, count + 1)]
    return max(lower for lower, _ in bounds), min(upper for _, upper in bounds)


def _plan(A: Any, limits: Sequence[float]) -> tuple[int, float]:
    """How many powers to take, and about how fast they grow, going by a few random vectors."""
    size, work = A.shape[0], A.nnz * A.shape[0]
    # Past 5N³ the dense methods are quicker.
    most = int(min(_MOST_POWERS, min(_MOST_WORK, 5 * size**3) / work))
    if most < 8:
        return 0, 1.0
    vectors, growths = np.random.default_rng(0).normal(size=(size, 4)) / 2, []
    with np.errstate(all="ignore"):
        for _ in range(most):
            vectors = A @ vectors
            growths.append(np.linalg.norm(vectors))
            vectors /= growths[-1]
        logs, powers = np.log(growths).cumsum(), np.arange(1, most + 1)
    if not np.isfinite(logs).all():
        return 0, 1.0
    slope, needed = np.log(growths[most // 2 :]).mean(), [min(most, int(_CHEAP_WORK / work))]
    for limit in np.log(limits):
        needed += powers[logs + 0.7 < powers * limit][:1].tolist()
        if most * (slope - limit) > math.log(size):
            # The eigenvalues at the rim can all but cancel in a trace, so it is given a wide margin.
            needed.append(min(most, math.ceil(math.log(1000 * size) / (slope - limit))))
    return max(needed), math.exp(slope)


def _norms_and_traces(A: Any, count: int) -> tuple[Array, Array]:
    """Of the powers 0 to ``count`` as float64 forms them. The norms are rounded up."""
    size, arrays = A.shape[0], (A.indptr.astype(np.uint32), A.indices.astype(np.uint32), A.data)
    squares, traces = np.zeros((2, count + 1))
    squares[0] = traces[0] = size
    for first in progress_bar(range(0, size, _WIDTH), desc="powers of A", unit="block"):
        block, spare = np.eye(size, _WIDTH, -first), np.empty((size, _WIDTH))
        for power in range(1, count + 1):
            squares[power] += _multiply(*arrays, block, spare)
            block, spare = spare, block
            traces[power] += block.trace(-first)
    return np.sqrt(squares) * SLACK + FLOOR, traces


def _doubts(norms: Array, step_error: float) -> Array:
    """How far each computed power is from the true one, in the Frobenius norm.

    Step j errs by at most step_error·norms[j], and the true power k − 1 − j carries that into power k.
    """
    doubts, residuals = np.zeros(len(norms)), step_error * norms * SLACK + FLOOR
    with np.errstate(over="ignore"):
        for power in range(1, len(norms)):
            doubts[power] = (norms[:power] + doubts[:power])[::-1] @ residuals[:power] * SLACK
    return doubts


def _norm(A: Any) -> float:
    """At least the spectral norm of |A|."""
    return math.sqrt(abs(A).sum(axis=0).max()) * math.sqrt(abs(A).sum(axis=1).max()) * SLACK


@kernel(fastmath={"contract", "reassoc"})
def _multiply(starts: Any, columns: Any, values: Array, block: Array, result: Array) -> float:
    """Put A·block in ``result``, and return the sum of its squares."""
    width, squares = block.shape[1], np.zeros(block.shape[1])
    for row in range(len(block)):
        at, end = np.int64(starts[row]), np.int64(starts[row + 1])
        for lane in range(width):
            result[row, lane] = 0.0
        # Four entries at a time quarter the traffic to the result.
        while at + 4 <= end:
            a, b, c, d = values[at], values[at + 1], values[at + 2], values[at + 3]
            i, j, k, m = columns[at], columns[at + 1], columns[at + 2], columns[at + 3]
            for lane in range(width):
                result[row, lane] += (
                    a * block[i, lane] + b * block[j, lane] + c * block[k, lane] + d * block[m, lane]
                )
            at += 4
        for rest in range(at, end):
            a, i = values[rest], columns[rest]
            for lane in range(width):
                result[row, lane] += a * block[i, lane]
        for lane in range(width):
            squares[lane] += result[row, lane] ** 2
    return squares.sum()
