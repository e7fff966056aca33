"""Rigorous bounds on the powers of a matrix that need not be normal.

Everything rests on enclosures of B, B², B⁴, …, first in float64 and then in Arb where that is too loose.
Eigenvalues would not do: they say nothing about transient growth, and cannot be enclosed for a shift.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
from flint import arb_mat

from rctheory.numerics.ball import Ball
from rctheory.numerics.precision import arb_precision
from rctheory.numerics.rounding import inflated
from rctheory.numerics.soundness import EPS, FLOOR, ROUNDING
from rctheory.numerics.split_product import split_product
from rctheory.validation import Array

MAX_TERMS = 2**20
_MAX_ENTRIES = 2**26
# Bits of precision. The second is float64 with split products, and the others are Arb.
_FLOAT64, _SPLIT = 53, 54
_IN_ARB = (192, 768, 3072)
# The largest matrix for whose radius each precision is followed by the next.
_LARGEST_GIVEN_MORE = {192: 128, 768: 30}
_MOST_SQUARINGS = 32
# A squaring in Arb takes seconds beyond this size.
_LARGEST_QUICK_IN_ARB = 300
# There, this relative error in the terms is accepted rather than minutes spent on a smaller one.
_ENOUGH_WHEN_LARGE = 1e-7

Check = Callable[[float], None]
"""Called before each large step with the bytes that it will hold. It raises to stop the work."""


def unchecked(bytes_held: float) -> None:
    """The `Check` that stops nothing."""


def _lift(matrix: Any, bits: int) -> Any:
    return Ball.of(matrix) if bits <= _SPLIT else arb_mat(matrix.tolist())


def _enclosure(matrix: Any) -> Ball:
    return matrix if isinstance(matrix, Ball) else Ball.from_arb(matrix)


def _product(left: Any, right: Any, bits: int) -> Any:
    if bits <= _SPLIT:
        return left @ right if bits == _FLOAT64 else split_product(left, right)
    with arb_precision(bits):
        return left * right


def _stacked(top: Any, bottom: Any) -> Any:
    if isinstance(top, Ball):
        return Ball.concatenate([top, bottom])
    return arb_mat(2 * top.nrows(), top.ncols(), top.entries() + bottom.entries())


def _squares(A: Array | Ball, numerator: float, denominator: float, bits: int) -> Iterator[Any]:
    with arb_precision(bits):
        # A ball widens even when it is scaled by 1, and every squaring amplifies that.
        power = _lift(A, bits) * numerator if numerator != 1 else _lift(A, bits)
        power = power / denominator if denominator != 1 else power
    while True:
        yield power
        power = _product(power, power, bits)


def lengths(rows: Array) -> Array:
    """Upper bounds on the Euclidean lengths of the rows, free of overflow and underflow."""
    with np.errstate(over="ignore"):
        return inflated(np.hypot.reduce(rows, axis=-1, initial=0.0), 4 * rows.shape[-1])


def _norm(matrix: Ball) -> float:
    """At least the spectral norm."""
    moduli = matrix.magnitude
    with np.errstate(over="ignore"):
        by_sums = np.sqrt(moduli.sum(axis=0).max()) * np.sqrt(moduli.sum(axis=1).max())
        return float(min(inflated(by_sums, 2 * len(moduli) + 4), lengths(lengths(moduli))))


def moduli_norms(moduli: Array) -> Array:
    """Tight upper bounds on the spectral norms of a stack of matrices that have no negative entry.

    With S = MᵀM and any v > 0, ‖M‖² ≤ maxᵢ (Sv)ᵢ/vᵢ (Collatz and Wielandt), so LAPACK only has to suggest v.
    """
    frobenius, size = lengths(lengths(moduli)), moduli.shape[-1]
    with np.errstate(all="ignore"):
        gram = inflated(moduli.swapaxes(-1, -2) @ moduli, 2 * moduli.shape[-2])
        finite = np.nan_to_num(gram, posinf=0.0)
        above = np.linalg.eigvalsh(finite)[..., -1, None, None] * (1 + 1e-12) + 1e-100
        v = abs(np.linalg.solve(np.eye(size) - finite / above, np.ones((size, 1)))) + 0.5
        ratios = inflated(gram @ v, 2 * size) / v
        return np.fmin(inflated(np.sqrt(inflated(ratios.max(axis=(-1, -2))))), frobenius)


def _is_lost(matrix: Ball) -> bool:
    return bool(matrix.rad.max() > np.abs(matrix.mid).max())


def radius_below(A: Array, bound: float) -> bool | None:
    """Whether ρ(A) < ``bound``, with proof either way, or None. `radius_bounds` has more methods.

    >>> jordan = np.array([[0.5, 1e6], [0, 0.5]])
    >>> radius_below(jordan, 0.501), radius_below(jordan, 0.499)
    (True, False)
    """
    for lower, upper in chain(power_bounds(A, bound), power_bounds(A, bound, in_arb=True)):
        if upper < bound or lower >= bound:
            return upper < bound
    return None


def power_bounds(A: Array | Ball, scale: float, *, in_arb: bool = False) -> Iterator[tuple[float, float]]:
    """Bounds on ρ(A) from the traces and norms of B, B², B⁴, …, for B = A/scale. A ball needs float64."""
    size = len(A)
    for bits in (_FLOAT64,) if not in_arb else _IN_ARB if size <= _LARGEST_QUICK_IN_ARB else ():
        for count, power in enumerate(
            map(_enclosure, islice(_squares(A, 1.0, scale, bits), _MOST_SQUARINGS))
        ):
            trace = power[range(size), range(size)].sum().mignitude
            yield root_bounds(trace / size, _norm(power), 2**count, scale)
            if bits == _FLOAT64 and _is_lost(power):
                break
        # More digits help only if digits ran out, rather than squarings or the range of float64.
        if not (_is_lost(power) and size <= _LARGEST_GIVEN_MORE.get(bits, 0)):
            break


def root_bounds(below: Any, above: Any, power: int, scale: float) -> tuple[float, float]:
    """Bounds on scale·r, given that below ≤ r^power ≤ above to within a few roundings."""
    # The rounding of 1/power moves a root by up to 745 roundoffs, over the power.
    slack = 8 * ROUNDING
    lower = float(below) ** (1 / power) * (1 - slack) if FLOOR < below < math.inf else 0.0
    upper = float(above + FLOOR) ** (1 / power) * (1 + slack) if above < math.inf else math.inf
    return math.nextafter(lower * scale, 0), math.nextafter(upper * scale, math.inf)


@dataclass(frozen=True)
class KrylovSeries:
    """The vectors BʲC, for as long as they matter."""

    terms: Ball
    """Row j encloses BʲC."""
    tails: Array
    """Entry J is at least Σ_{j≥J} ‖BʲC‖, for J up to the number of rows."""


def krylov_series(
    A: Array, C: Array, scale: float, tol: float, *, enough: float = 0.0, check: Check = unchecked
) -> KrylovSeries | None:
    """Enough of the series for B = scale·A that its tail is below ``tol``; None if that cannot be shown.

    If θ = ‖Bᵏ‖ < 1, then Σ_{j≥k} ‖BʲC‖ ≤ θ/(1 − θ) · Σ_{j<k} ‖BʲC‖. For C of shape (N, d) each term is (d, N),
    and norms are Frobenius norms. More precision is not tried once the terms' relative error is ``enough``.

    >>> series = krylov_series(np.array([[0.5]]), np.array([1.0]), 1.0, 1e-3)
    >>> len(series.terms), round(float(series.tails[0]), 9)
    (11, 2.0)
    """
    for bits in (_FLOAT64, _SPLIT, *_IN_ARB):
        series, precise = _series_at(A, C, scale, tol, bits, enough, check)
        if precise:
            break
    return series


def _series_at(
    A: Array, C: Array, scale: float, tol: float, bits: int, enough: float, check: Check
) -> tuple[KrylovSeries | None, bool]:
    """The series, and whether more precision would be of no use."""
    # A ball takes 16 bytes and a product holds several. An entry in Arb also passes through Python.
    entry_bytes = 64 if bits <= _SPLIT else 150 + bits / 2
    check(entry_bytes * A.size)
    rows, count = _lift(np.atleast_2d(C.T), bits), 1
    for power in _squares(A.T, scale, 1.0, bits):
        enclosed = _enclosure(power)
        if (theta := _norm(enclosed)) < 0.5:
            terms = _enclosure(rows).reshape(count, *C.T.shape)
            sizes = lengths(terms.magnitude.reshape(count, -1))
            with np.errstate(over="ignore"):
                total = sizes.sum()
            if not np.isfinite(total):
                return None, bits > _SPLIT
            remainder = total * theta / (1 - theta)
            if remainder <= tol / 8 or theta < 1e-300:
                tails = inflated(np.append(np.cumsum(sizes[::-1])[::-1], 0) + remainder, 2 * count + 8)
                kept = max(1, int(np.count_nonzero(tails[:-1] > tol)))
                is_last_quick = bits == _SPLIT and len(C) > _LARGEST_QUICK_IN_ARB
                share = max(enough, _ENOUGH_WHEN_LARGE if is_last_quick else 32 * EPS)
                precise = lengths(terms.rad[:kept].reshape(kept, -1)).sum() <= max(8 * tol, share * tails[0])
                return KrylovSeries(terms[:kept], tails[: kept + 1]), bool(precise)
        elif _is_lost(enclosed):
            return None, False
        count *= 2
        if count > MAX_TERMS or count * C.size > _MAX_ENTRIES:
            break
        check(held := entry_bytes * (A.size + count * C.size))
        rows = _stacked(rows, _product(rows, power, bits))
        check(held)
    return None, True
