"""How far a pair (A, C) is from one of lower Krylov rank, in float64 and O(N³)."""

import math
from typing import Any

import numpy as np
from scipy import linalg

from rctheory.numerics.rational import Exact, scaled_floats
from rctheory.validation import Array

# Eigenvalues examined for each sign of trouble, and how many of the worst are then refined.
_SCREENED = 16
_REFINED = 3
# Above this size each of those costs enough that a quarter as many are examined.
_LARGE = 400


def krylov_distance(A: Exact, C: Exact) -> float:
    """A change to A and C, relative to their norms, that makes C, AC, …, A^(N−1)C dependent."""
    return _unreachable_distance(_unit(A)[0], _unit(C)[0])


def resolvent_distance(A: Exact, C: Exact, count: int, period: int) -> float:
    """A relative change to B = Aⁿ and v = (I + A + … + Aⁿ⁻¹) C that makes v, …, B^(count−1) v dependent."""
    (A, log_norm), (C, _) = _unit(A), _unit(C)
    v, B = _relative_sum(A, C, log_norm, period), _unit_power(A, period)
    length = float(np.linalg.norm(v))
    if not length:
        return 0.0
    if count == len(C):
        return min(length, _unreachable_distance(B, v / length))
    return min(length, _staircase_distance(B, v / length, count))


def _staircase_distance(A: Array, C: Array, count: int) -> float:
    """An upper bound on the distance to a pair for which C, AC, …, A^(count−1)C are dependent.

    In the orthonormal basis of those vectors A is Hessenberg, and zeroing a subdiagonal entry ends the chain.

    >>> _staircase_distance(np.array([[1, 0], [0.25, 0]]), np.array([1.0, 0]), 2)
    0.25
    """
    bordered = np.zeros((len(C) + 1, len(C) + 1))
    bordered[1:, 0], bordered[1:, 1:] = C, A
    return float(np.abs(linalg.hessenberg(bordered).diagonal(-1)[:count]).min())


def _unreachable_distance(A: Array, C: Array) -> float:
    """An upper bound on the distance to an unreachable pair, which is the least σ_min[A − μI, C] over μ.

    See Eising, *Between controllable and uncontrollable* (1984). The search starts at eigenvalues of A.

    >>> round(_unreachable_distance(np.diag([1, 0.999]), np.array([0.6, 0.8])), 5)
    0.00048
    """
    # With Aᵀ = Z T Zᴴ, the pencil has the singular values of the triangle T − μI and a row for each input.
    T, Z = linalg.rsf2csf(*linalg.schur(A.T))
    T, rows = np.asfortranarray(T), np.atleast_2d(C.T @ Z)
    trials = sorted((_smallest_singular(T, rows, shift) for shift in _suspects(T, rows)), key=lambda t: t[0])
    refined = (_descend(T, rows, *trial) for trial in trials[:_REFINED])
    return min(_staircase_distance(A, C, len(C)) if C.ndim == 1 else math.inf, *refined)


def _suspects(T: Any, rows: Any) -> Any:
    """The eigenvalues whose mode C barely reaches, and those that are closest to another."""
    eigenvalues, modes = linalg.eig(T)
    gaps = np.abs(eigenvalues[:, None] - eigenvalues)
    np.fill_diagonal(gaps, np.inf)
    count = _SCREENED if len(T) <= _LARGE else _SCREENED // 4
    worst = [np.argsort(sign)[:count] for sign in (linalg.norm(rows @ modes, axis=0), gaps.min(axis=1))]
    return eigenvalues[np.union1d(*worst)]


def _descend(T: Any, rows: Any, distance: float, shift: complex) -> float:
    """Follow Newton's steps while they help: a defective eigenvalue is computed far from its true place."""
    for _ in range(30):
        closer, shift = _smallest_singular(T, rows, shift)
        if closer > 0.9 * distance:
            return min(closer, distance)
        distance = closer
    return distance


def _smallest_singular(T: Any, rows: Any, shift: complex) -> tuple[float, complex]:
    """σ_min of [T − shift·I; rows] from above, in O(N²), and the shift at which Newton puts its zero."""
    size, tiny = len(T), np.finfo(float).eps ** 2
    diagonal = np.diag_indices(size)
    R = T.copy(order="F")
    R[diagonal] -= shift
    R = linalg.lapack.ztpqrt(0, min(size, 8), R, rows, overwrite_a=True)[0]
    R[diagonal] = np.where(np.abs(R[diagonal]) < tiny, tiny, R[diagonal])
    vector = np.exp(1j * np.arange(size) ** 2)
    for transposed in (2, 0) * 3:
        vector = linalg.lapack.ztrtrs(R, vector, trans=transposed)[0]
        if not np.isfinite(vector).all():
            return 0.0, shift
        vector /= linalg.norm(vector)
    residual = T @ vector - shift * vector
    distance = float(np.hypot(linalg.norm(residual), linalg.norm(rows @ vector)))
    slope = np.vdot(residual, vector)
    return distance, shift + distance**2 / slope if abs(slope) > distance**2 / 4 else shift


def _unit(values: Exact) -> tuple[Array, float]:
    """``values`` over their spectral or Euclidean norm, and the logarithm of that norm."""
    floats, exponent = scaled_floats(values)
    norm = _norm(floats) or 1.0
    return floats / norm, math.log(norm) + exponent * math.log(2)


def _norm(values: Array) -> float:
    if min(values.shape) <= _LARGE or values.ndim == 1:
        return float(np.linalg.norm(values, 2))
    # A few steps of the power method come within a few percent, which is all that a unit needs.
    vector = np.random.default_rng(0).normal(size=len(values))
    for _ in range(30):
        vector = values.T @ (values @ vector)
        vector /= np.linalg.norm(vector) or 1.0
    return float(np.linalg.norm(values @ vector))


def _unit_power(A: Array, power: int) -> Array:
    """The direction of A^power, however large or small it is."""
    if power == 1:
        return A
    half = _unit_power(A, power // 2)
    return _unit(half @ half @ A if power % 2 else half @ half)[0]


def _relative_sum(A: Array, C: Array, log_norm: float, terms: int) -> Array:
    """Σ AʳC over Σ ‖AʳC‖, which is small when the terms cancel. A comes as a direction and a log-norm."""
    directions, logarithms = [C], [0.0]
    while len(directions) < terms:
        direction, growth = _unit(A @ directions[-1])
        if not direction.any():
            break
        directions.append(direction)
        logarithms.append(logarithms[-1] + log_norm + growth)
    weights = np.exp(np.array(logarithms) - max(logarithms))
    return weights @ directions / weights.sum()
