"""How far a pair (A, C) is from one of lower Krylov rank, in float64 and O(N³).

Both functions take A and C of norm 1, and give the size of a change to them that lowers the rank.
"""

from typing import Any

import numpy as np
from scipy import linalg

from rctheory.validation import Array

# Eigenvalues examined for each sign of trouble, and how many of the worst are then refined.
_SCREENED = 16
_REFINED = 3


def staircase_distance(A: Array, C: Array, count: int) -> float:
    """An upper bound on the distance to a pair for which C, AC, …, A^(count−1)C are dependent.

    In the orthonormal basis of those vectors A is Hessenberg, and zeroing a subdiagonal entry ends the chain.

    >>> staircase_distance(np.array([[1, 0], [0.25, 0]]), np.array([1.0, 0]), 2)
    0.25
    """
    bordered = np.zeros((len(C) + 1, len(C) + 1))
    bordered[1:, 0], bordered[1:, 1:] = C, A
    return float(np.abs(linalg.hessenberg(bordered).diagonal(-1)[:count]).min())


def unreachable_distance(A: Array, C: Array) -> float:
    """An upper bound on the distance to an unreachable pair, which is the least σ_min[A − μI, C] over μ.

    See Eising, *Between controllable and uncontrollable* (1984). The search starts at eigenvalues of A.

    >>> round(unreachable_distance(np.diag([1, 0.999]), np.array([0.6, 0.8])), 5)
    0.00048
    """
    # With Aᵀ = Z T Zᴴ, the pencil has the singular values of the triangle T − μI with one more row.
    T, Z = linalg.rsf2csf(*linalg.schur(A.T))
    T, row = np.asfortranarray(T), C @ Z
    trials = sorted((_smallest_singular(T, row, shift) for shift in _suspects(T, row)), key=lambda t: t[0])
    refined = (_descend(T, row, *trial) for trial in trials[:_REFINED])
    return min(staircase_distance(A, C, len(C)), *refined)


def _suspects(T: Any, row: Any) -> Any:
    """The eigenvalues whose mode C barely reaches, and those that are closest to another."""
    eigenvalues, modes = linalg.eig(T)
    gaps = np.abs(eigenvalues[:, None] - eigenvalues)
    np.fill_diagonal(gaps, np.inf)
    worst = [np.argsort(sign)[:_SCREENED] for sign in (np.abs(row @ modes), gaps.min(axis=1))]
    return eigenvalues[np.union1d(*worst)]


def _descend(T: Any, row: Any, distance: float, shift: complex) -> float:
    """Follow Newton's steps while they help: a defective eigenvalue is computed far from its true place."""
    for _ in range(30):
        closer, shift = _smallest_singular(T, row, shift)
        if closer > 0.9 * distance:
            return min(closer, distance)
        distance = closer
    return distance


def _smallest_singular(T: Any, row: Any, shift: complex) -> tuple[float, complex]:
    """σ_min of [T − shift·I; row] from above, in O(N²), and the shift at which Newton puts its zero."""
    size, tiny = len(T), np.finfo(float).eps ** 2
    diagonal = np.diag_indices(size)
    R = T.copy(order="F")
    R[diagonal] -= shift
    R = linalg.lapack.ztpqrt(0, min(size, 8), R, row[None], overwrite_a=True)[0]
    R[diagonal] = np.where(np.abs(R[diagonal]) < tiny, tiny, R[diagonal])
    vector = np.exp(1j * np.arange(size) ** 2)
    for transposed in (2, 0) * 3:
        vector = linalg.lapack.ztrtrs(R, vector, trans=transposed)[0]
        if not np.isfinite(vector).all():
            return 0.0, shift
        vector /= linalg.norm(vector)
    residual = T @ vector - shift * vector
    distance = float(np.hypot(linalg.norm(residual), abs(row @ vector)))
    slope = np.vdot(residual, vector)
    return distance, shift + distance**2 / slope if abs(slope) > distance**2 / 4 else shift
