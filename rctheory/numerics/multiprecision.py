"""Singular values of matrices that float64 cannot resolve.

The matrix is formed at a working precision, which rises until two runs agree. The magnitudes are mpmath
numbers, from mpmath's SVD for a few columns. For more, FLINT's products reduce the work to float64.
"""

import math
from collections.abc import Callable
from typing import Any

import flint
import mpmath
import numpy as np

from rctheory.numerics.precision import arb_precision
from rctheory.numerics.rational import Exact, integer_matrix, integers_and_unit
from rctheory.validation import Array

AGREEMENT = 1e-9
"""The relative difference within which two runs agree."""

RESOLVED = 1e-5
"""A float64 SVD gives the singular values above this share of the largest to about 11 digits."""

_MPMATH_COLUMNS = 4
_MAX_BITS = 2**18
_LOG10_2 = math.log10(2)


def arb_matrix(values: Exact) -> flint.arb_mat:
    """An exact array at the working precision. A vector becomes a column."""
    if values.dtype != object:
        return flint.arb_mat(values.reshape(len(values), -1).tolist())
    integers, unit = integers_and_unit(values)
    return flint.arb_mat(integer_matrix(integers)) * flint.arb(flint.fmpq(unit.numerator, unit.denominator))


def until_stable(run: Callable[[], Array], bits: int) -> Array:
    """The base-10 logarithms that ``run`` computes in Arb, from the first two precisions that agree."""
    before, bits = None, max(bits, 96)
    while bits <= _MAX_BITS:
        with arb_precision(bits):
            try:
                logarithms = run()
            except ZeroDivisionError:
                logarithms = None
        if logarithms is not None and before is not None and agree(logarithms, before):
            return logarithms
        # A run that saw the whole spread needs only a little more to be confirmed.
        confirmable = logarithms is not None and np.ptp(logarithms) / _LOG10_2 + 48 < bits
        before, bits = logarithms, bits + max(32, bits // 8) if confirmable else 2 * bits
    raise ValueError(f"A and C have singular values that {_MAX_BITS:,} bits do not resolve")


def agree(logarithms: Array, others: Array) -> bool:
    """Whether two lists of base-10 logarithms stand for the same numbers."""
    return bool(np.abs(logarithms - others).max() * math.log(10) <= AGREEMENT)


def log10_singular_values(matrix: flint.arb_mat, count: int) -> Array:
    """The ``count`` largest. ZeroDivisionError if fewer are non-zero at the working precision.

    >>> with arb_precision(200):
    ...     log10_singular_values(arb_matrix(np.diag([1e-300, 1e300])), 2)
    array([ 300., -300.])
    """
    found: list[float] = []
    while len(found) < count:
        if min(matrix.nrows(), matrix.ncols()) <= _MPMATH_COLUMNS:
            found += _mpmath_values(matrix, count - len(found))
        else:
            resolved, matrix = _peel(matrix, count - len(found))
            found += resolved
    return np.sort(found)[::-1]


def log10_extremes(matrix: flint.arb_mat) -> Array:
    """The largest and smallest singular value of a square matrix, from its norm and its inverse's."""
    identity = arb_matrix(np.eye(matrix.nrows()))
    return np.array([_log10_norm(matrix), -_log10_norm(matrix.solve(identity, algorithm="approx"))])


def from_log10(logarithm: float) -> Any:
    """10 to this power: a float, or an mpmath number where no float is near.

    >>> from_log10(2), from_log10(-math.inf), mpmath.nstr(from_log10(-400))
    (100.0, 0.0, '1.0e-400')
    """
    if abs(logarithm) < 307 or math.isinf(logarithm):
        return 10.0 ** float(logarithm)
    return mpmath.mp.make_mpf(mpmath.MPContext().power(10, float(logarithm))._mpf_)


def _mpmath_values(matrix: flint.arb_mat, count: int) -> list[float]:
    context = mpmath.MPContext()
    context.prec = flint.ctx.prec
    rows = [[tuple(map(int, entry.mid().man_exp())) for entry in row] for row in matrix.tolist()]
    literal = context.matrix([[context.mpf(entry) for entry in row] for row in rows])
    values = sorted(context.svd_r(literal, compute_uv=False), reverse=True)[:count]
    if not values[-1]:
        raise ZeroDivisionError
    return [float(context.log10(value)) for value in values]


def _peel(matrix: flint.arb_mat, most: int) -> tuple[list[float], flint.arb_mat]:
    """The singular values that float64 resolves, and a smaller matrix that has the others.

    Float singular vectors are orthogonal to 1e-16, so changing to them moves every singular value by that
    share of itself. They also make the matrix nearly block diagonal, and a Schur complement does the rest.
    """
    floats, log10_scale = _to_floats(matrix)
    U, values, Vt = np.linalg.svd(floats)
    kept = min(most, int(np.count_nonzero(values > RESOLVED * values[0])))
    resolved = (np.log10(values[:kept]) + log10_scale).tolist()
    if kept == most:
        return resolved, matrix
    top, bottom = arb_matrix(U.T[:kept]), arb_matrix(U.T[kept:])
    left, right = (matrix * arb_matrix(Vt[:kept].T)).mid(), (matrix * arb_matrix(Vt[kept:].T)).mid()
    coupling = (top * left).solve(top * right, algorithm="approx")
    return resolved, (bottom * (right - left * coupling).mid()).mid()


def _log10_norm(matrix: flint.arb_mat) -> float:
    floats, log10_scale = _to_floats(matrix)
    return math.log10(np.linalg.norm(floats, 2)) + log10_scale


def _to_floats(matrix: flint.arb_mat) -> tuple[Array, float]:
    """The matrix scaled into the range of float64, and log₁₀ of the scale."""
    matrix = matrix.mid()
    mantissa, exponent = max(map(abs, matrix.entries())).mid().man_exp()
    if not mantissa:
        raise ZeroDivisionError
    shift = int(exponent) + mantissa.bit_length()
    floats = np.array(list(map(float, (matrix * flint.arb(2) ** -shift).entries())))
    return floats.reshape(matrix.nrows(), matrix.ncols()), shift * _LOG10_2
