"""Ridge regression by orthogonal factorisation, streamed over blocks of rows."""

from collections.abc import Iterator

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from rctheory.validation import Array

_BLOCK_ENTRIES = 2**22
_PANEL = 32
_RIDGES = 10.0 ** np.arange(-12, 9)


def row_blocks(rows: int, columns: int, most: int = _BLOCK_ENTRIES) -> Iterator[slice]:
    """Slices of ``range(rows)`` of at ``most`` so many rows, and 32 MB of a matrix with ``columns`` columns."""
    height = min(max(1, _BLOCK_ENTRIES // max(columns, 1)), most)
    return (slice(start, min(start + height, rows)) for start in range(0, rows, height))


class RidgeProblem:
    """Minimise ‖X w − y‖² + ridge·‖w‖², for rows of X and y that arrive in blocks.

    Only the triangular factor R of [X y] = QR is kept, so memory does not grow with the rows, and any
    number of penalties is solved from that one pass. XᵀX is never formed: it would square the condition
    number, and reservoir states need all sixteen digits.

    >>> problem = RidgeProblem(features=1, targets=1)
    >>> problem.add(np.array([[1.0], [2.0]]), np.array([[2.0], [4.0]]))
    >>> problem.solve(0.0).round(12), problem.solve(5.0).round(12)
    (array([[2.]]), array([[1.]]))
    """

    def __init__(self, features: int, targets: int) -> None:
        self._features, self._rows = features, 0
        self._triangle = np.zeros((features + targets, features + targets), order="F")

    def add(self, features: Array, targets: Array) -> None:
        """Take in more rows: ``features`` is (rows, features) and ``targets`` is (rows, targets)."""
        block = np.empty((len(features), len(self._triangle)), order="F")
        block[:, : self._features] = features
        block[:, self._features :] = targets
        self._triangle = _absorb(self._triangle, block, triangular_rows=0)
        self._rows += len(features)

    def ridge_penalty(self, ridge: float, *, unpenalised: int = 0) -> "RidgeProblem":
        """A problem of this shape whose only term is ridge·‖w‖², the first ``unpenalised`` weights apart."""
        penalty = RidgeProblem(self._features, len(self._triangle) - self._features)
        penalised = np.arange(unpenalised, self._features)
        penalty._triangle[penalised, penalised] = np.sqrt(ridge)
        return penalty

    def solve(self, ridge: float, *, unpenalised: int = 0) -> Array:
        """The weights, (features, targets). The first ``unpenalised`` features escape the penalty.

        With ``ridge`` zero and dependent features, the answer is the one of least norm.
        """
        size = self._features
        if ridge == 0:
            return _least_norm(self._triangle[:size, :size], self._triangle[:size, size:], unpenalised)
        return self.solve_with(self.ridge_penalty(ridge, unpenalised=unpenalised), 1.0)

    def solve_with(self, penalty: "RidgeProblem", weight: float) -> Array:
        """The weights that minimise this sum of squares plus ``weight``² times that of ``penalty``."""
        size, rows = self._features, len(self._triangle)
        triangle = _absorb(self._triangle.copy(order="F"), weight * penalty._triangle, triangular_rows=rows)
        return linalg.solve_triangular(triangle[:size, :size], triangle[:size, size:], check_finite=False)

    def solve_by_evidence(self, *, unpenalised: int = 0) -> Array:
        """The weights, each target with the ridge from 10⁻¹² up that has the highest marginal likelihood."""
        size, rows = self._features, len(self._triangle)
        weights, least = np.zeros((size, rows - size)), np.full(rows - size, np.inf)
        for ridge in _RIDGES:
            penalty = self.ridge_penalty(ridge, unpenalised=unpenalised)._triangle
            triangle = _absorb(self._triangle.copy(order="F"), penalty, triangular_rows=rows)
            misfit = np.hypot.reduce(triangle[size:, size:], axis=0, initial=np.finfo(float).tiny)
            volume = np.log(np.abs(triangle.diagonal()[unpenalised:size]) / np.sqrt(ridge)).sum()
            cost = (self._rows - unpenalised) * np.log(misfit) + volume
            if (cost > least + 3).all():
                break
            solved = linalg.solve_triangular(
                triangle[:size, :size], triangle[:size, size:], check_finite=False
            )
            weights, least = np.where(cost < least, solved, weights), np.minimum(cost, least)
        return weights

    def residuals(self) -> Array:
        """Entry k is the least sum of squares for the first target that the first k features can reach."""
        return np.cumsum(self._triangle[self._features :: -1, self._features] ** 2)[::-1]


def _absorb(triangle: Array, block: Array, *, triangular_rows: int) -> Array:
    """The R factor of ``triangle`` stacked on ``block``. Both are overwritten."""
    panel = min(_PANEL, len(triangle))
    return lapack.dtpqrt(triangular_rows, panel, triangle, block, overwrite_a=True, overwrite_b=True)[0]


def _least_norm(triangle: Array, targets: Array, free: int) -> Array:
    cutoff = len(triangle) * np.finfo(float).eps
    tail = linalg.lstsq(triangle[free:, free:], targets[free:], cond=cutoff)[0]
    head = linalg.solve_triangular(triangle[:free, :free], targets[:free] - triangle[:free, free:] @ tail)
    return np.vstack([head, tail])
