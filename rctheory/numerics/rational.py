"""Arrays whose entries are known exactly: float64 where that holds them, otherwise Fractions."""

from __future__ import annotations

import math
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rctheory.validation import Array, real_array

if TYPE_CHECKING:
    import flint

Exact = NDArray[Any]


def exact_array(name: str, value: Any) -> Exact:
    """``value`` with no entry rounded.

    >>> exact_array("A", [1, 0.5]), exact_array("A", [2**53 + 1, 0.5])
    (array([1. , 0.5]), array([Fraction(9007199254740993, 1), Fraction(1, 2)], dtype=object))
    """
    # The usual case, at a fraction of the cost. An overflow only takes the long way.
    if type(value) is np.ndarray and value.dtype == np.float64 and math.isfinite(np.vdot(value, value)):
        return value
    if not isinstance(value, np.ndarray):
        # As objects, because NumPy rounds the integers of a list that also holds floats.
        value = value.toarray() if sparse.issparse(value) else np.array(value, dtype=object)
    if value.dtype.kind not in "Oiu" and value.dtype != np.longdouble:
        return real_array(name, value)
    entries = np.asarray(value).ravel()
    if value.dtype.kind in "iu" or set(map(type, entries)) <= {int, float, np.float64}:
        with suppress(ValueError):
            floats = real_array(name, value)
            if np.abs(floats).max(initial=0) < 2**53:
                return floats
    fractions = np.array([fraction(name, entry) for entry in entries], dtype=object).reshape(value.shape)
    fit = all(abs(entry) < 2**1023 and float(entry) == entry for entry in fractions.flat)
    return fractions.astype(np.float64) if fit else fractions


def exact_floats(name: str, value: Any) -> Array:
    """``value`` as float64, or a ValueError if that would round it."""
    array = exact_array(name, value)
    if array.dtype == object:
        raise ValueError(f"{name} has entries that float64 would round; krylov_rank takes those")
    return array


def fraction(name: str, number: Any) -> Fraction:
    """The exact value of a real number of Python, NumPy, SymPy or mpmath."""
    if isinstance(number, Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    if isinstance(number, float | np.floating | Decimal) and number == number and abs(number) != math.inf:
        return Fraction(*number.as_integer_ratio())
    if hasattr(number, "_mpf_") and number - number == 0:
        sign, mantissa, exponent, _ = number._mpf_
        return (-1) ** sign * int(mantissa) * Fraction(2) ** exponent
    raise ValueError(f"{name} must be an array of finite real numbers, but holds {number!r:.40}")


def odd_parts(values: Array) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Odd integers m and exponents e with values = m·2ᵉ. Zero has m = 0 and an e above every float's.

    >>> odd_parts(np.array([-0.75, 40.0]))
    (array([-3,  5]), array([-2,  3]))
    """
    fractions, exponents = np.frexp(values)
    mantissas = (fractions * 2.0**53).astype(np.int64)
    zeros = np.bitwise_count((mantissas & -mantissas) - 1).astype(np.int64)
    return mantissas >> zeros, np.where(mantissas, exponents + zeros - 53, 1024)


def integers_and_unit(values: Exact) -> tuple[Exact, Fraction]:
    """Python integers with no common factor, and the positive number by which they give ``values``.

    >>> integers_and_unit(np.array([0.75, -1.5, 0]))
    (array([1, -2, 0], dtype=object), Fraction(3, 4))
    """
    integers, places = np.zeros(values.shape, dtype=object), values != 0
    if not places.any():
        return integers, Fraction(1)
    entries = values[places]
    if values.dtype == object:
        top = math.gcd(*(entry.numerator for entry in entries))
        bottom = math.lcm(*(entry.denominator for entry in entries))
        integers[places] = [entry.numerator // top * (bottom // entry.denominator) for entry in entries]
        return integers, Fraction(top, bottom)
    odd, exponents = odd_parts(entries)
    common, lowest = int(np.gcd.reduce(np.abs(odd))), int(exponents.min())
    integers[places] = (odd // common).astype(object) << (exponents - lowest).astype(object)
    return integers, common * Fraction(2) ** lowest


def integer_matrix(integers: Exact) -> flint.fmpz_mat:
    """Python integers as a FLINT matrix. A vector becomes a column."""
    import flint

    return flint.fmpz_mat(integers.reshape(len(integers), -1).tolist())


def scaled_floats(values: Exact) -> tuple[Array, int]:
    """Floats whose largest is near 1, and the power of two that scales them back to ``values``.

    >>> scaled_floats(np.array([Fraction(2**2000), Fraction(2**1999)]))
    (array([1. , 0.5]), 2000)
    """
    largest = np.abs(values).max()
    if values.dtype != object:
        exponent = math.frexp(largest)[1]
        return np.ldexp(values, -exponent), exponent
    exponent = largest.numerator.bit_length() - largest.denominator.bit_length()
    return (values / Fraction(2) ** exponent).astype(np.float64), exponent
