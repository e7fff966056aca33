"""Proofs that a symmetric matrix is positive definite, and the bounds on singular values that follow."""

import numpy as np

from rctheory.numerics.ball import Ball
from rctheory.numerics.powers import lengths
from rctheory.numerics.soundness import EPS, SLACK
from rctheory.validation import Array


def is_positive_definite(matrix: Ball) -> bool:
    """Whether every symmetric matrix in the ball is proved to be positive definite.

    LAPACK only suggests L. Then Z = L Lᵀ + cI + E with ‖E‖ < c, where the bound on E includes all rounding.

    >>> is_positive_definite(Ball([[1, 0.9], [0.9, 1]], 0.01)), is_positive_definite(Ball([[1, 0.9], [0.9, 1]], 0.1))
    (True, False)
    """
    size, diagonal = len(matrix), matrix.mid.diagonal()
    if not (diagonal > 0).all():
        return False
    # Powers of two bring the diagonal near 1, and lose far less to underflow than the shift below.
    halves = -(np.frexp(diagonal)[1] // 2)
    with np.errstate(all="ignore"):
        mid, rad = (np.ldexp(part, halves[:, None] + halves) for part in (matrix.mid, matrix.rad))
        # Row sums bound the norm of a symmetric matrix, which the true E is.
        width = rad.sum(axis=1).max()
        # A small residual keeps the rows of L shorter than √2, and so the rounding of L Lᵀ below this.
        rounding = 4 * (size + 1) ** 2 * EPS
        shift = 1.01 * width + 2 * rounding
        mid[np.diag_indices(size)] -= shift
        try:
            root = np.linalg.cholesky(mid)
        except np.linalg.LinAlgError:
            return False
        residual = np.abs(mid - root @ root.T).sum(axis=1).max()
        return bool((width + rounding + residual) * SLACK < shift)


def singular_value_bounds(matrix: Array) -> tuple[float, float]:
    """A lower bound on the least singular value of a square matrix, and an upper bound on the largest.

    >>> np.round(singular_value_bounds(np.array([[0, 2.0], [0.5, 0]])), 5)
    array([0.5, 2. ])
    """
    values, gram = np.linalg.svd(matrix, compute_uv=False), Ball(matrix.T) @ matrix

    def excess(value: float) -> Ball:
        return gram - Ball(value * np.eye(len(matrix))) * value

    lows = (values[-1] * share for share in (1 - 1e-6, 0.5, 1e-6))
    low = next((value for value in lows if is_positive_definite(excess(value))), 0.0)
    high = values[0] * (1 + 1e-6)
    return float(low), float(high if is_positive_definite(-excess(high)) else lengths(lengths(matrix)))
