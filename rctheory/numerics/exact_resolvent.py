"""The rank over ℂ of the vectors (I − λ_j B)⁻¹ v, where B is a power of A and v = (I + A + … + Aⁿ⁻¹) C.

For m distinct λ_j it is the rank of v, Bv, …, B^(m−1) v: multiply through by Π(I − λ_k B), and the m
products that are left span the polynomials of degree below m.
"""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import flint
import numpy as np

from rctheory.numerics import modular
from rctheory.numerics.entries import Entries
from rctheory.numerics.exact_krylov import krylov_rank
from rctheory.numerics.exact_pair import reducer
from rctheory.numerics.rational import Exact, integer_matrix, integers_and_unit
from rctheory.numerics.spectrum import irreducible_blocks

Multiplier = tuple[Fraction, Fraction]
"""Real and imaginary part."""

ONE = (Fraction(1), Fraction(0))


class ResolventPair:
    """Exact questions about the resolvents of one pair, answered modulo a prime where that is a proof."""

    def __init__(self, A: Exact, C: Exact, multipliers: Iterable[Multiplier]) -> None:
        self.A, self.C = A, C
        unit = integers_and_unit(A)[1] if A.dtype == object else Fraction(1)
        denominators = [part.denominator for multiplier in multipliers for part in multiplier]
        self.prime = prime = next(
            prime
            for prime in modular.wide_primes()
            if all(number % prime for number in (unit.denominator, *denominators))
        )
        matrix, vector = reducer(A)(prime), reducer(C)(prime)
        self._residues = matrix * self._reduce(unit) if A.dtype == object else matrix
        found = modular.recurrences(self._residues[None], vector[None], prime)
        self._degree, self._closed = int(found.degrees[0]), bool(found.closed[0])
        self._minimal: Any = flint.nmod_poly(found.polynomials[0, self._degree :: -1].tolist(), prime)
        self._characteristic = self._minimal
        if self._degree < len(C):
            reduced = integer_matrix(modular.residues(self._residues, prime))
            self._characteristic = flint.nmod_mat(reduced, prime).charpoly()

    def invertible(self, multiplier: Multiplier, power: int) -> bool:
        """Whether I − λ A^power has an inverse."""
        # A real polynomial in B = A^power that is singular together with I − λB.
        real, imaginary = multiplier
        factor = [Fraction(1), -2 * real, real**2 + imaginary**2] if imaginary else [Fraction(1), -real]
        B = self._x.pow_mod(power, self._characteristic)
        reduced = sum(self._reduce(coefficient) * B**k for k, coefficient in enumerate(factor))
        if self._characteristic.gcd(reduced).degree() == 0:
            return True
        return all(_is_invertible(block, factor, power) for block in irreducible_blocks(self.A))

    def rank(self, count: int, *, terms: int, power: int) -> int:
        """The rank of v, Bv, …, B^(count−1) v, for B = A^power and v = (I + A + … + A^(terms−1)) C."""
        count = min(count, len(self.C))
        lower = self._modular_rank(count, terms, power)
        if lower == count or lower == (ceiling := krylov_rank(self.A, self.C)):
            return lower
        return _chain_rank(Entries.of(self.A), self.C, min(count, ceiling), terms, power)

    @property
    def _x(self) -> Any:
        return flint.nmod_poly([0, 1], self.prime)

    def _reduce(self, number: Fraction) -> int:
        return number.numerator * pow(number.denominator, -1, self.prime) % self.prime

    def _modular_rank(self, count: int, terms: int, power: int) -> int:
        """A lower bound: g(A)C = 0 only if the recurrence divides g, so vectors become polynomials."""
        if not (self._closed and self._degree):
            return 0
        B = self._x.pow_mod(power, self._minimal)
        vector, rows = (
            flint.nmod_poly([1] * terms, self.prime) % self._minimal,
            flint.nmod_mat(count, self._degree, self.prime),
        )
        for row in range(count):
            for column, coefficient in enumerate(vector.coeffs()):
                rows[row, column] = coefficient
            vector = vector * B % self._minimal
        return rows.rank()


def period_rank(A: Entries, C: Exact, count: int, period: int) -> int:
    """The rank for ``count`` distinct multipliers and B = A^period, given that the inverses exist.

    >>> period_rank(Entries.of(np.eye(7, k=-1)), np.eye(7)[0], 3, 4)
    2
    """
    lower = _chain_rank(A, C, count, period, period, next(modular.wide_primes()))
    return lower if lower == count else _chain_rank(A, C, count, period, period)


def _chain_rank(A: Entries, C: Exact, count: int, terms: int, power: int, prime: int = 0) -> int:
    """The rank of v, Bv, …, B^(count−1) v over ℚ, or modulo a prime, which is no larger."""

    def reduced(numbers: Any) -> Any:
        return (numbers + prime // 2) % prime - prime // 2 if prime else numbers

    if prime and A.values.dtype != object:
        values = modular.residues(A.values, prime)
    else:
        A = A.in_integers()
        values = reduced(A.values)
    top, bottom = map(reduced, A.unit.as_integer_ratio())
    vector = C = reduced(integers_and_unit(C)[0]).astype(values.dtype)
    # Horner's rule, with the denominators of A cleared.
    for _ in range(terms - 1):
        C = reduced(C * bottom)
        vector = reduced(C + reduced(A.times(values, vector)) * top)
    rows = [vector]
    for _ in range(count - 1):
        for _ in range(power):
            vector = reduced(A.times(values, vector))
        rows.append(vector)
    matrix = integer_matrix(np.array(rows))
    return (flint.nmod_mat(matrix, prime) if prime else matrix).rank()


def _is_invertible(block: Exact, polynomial: list[Fraction], power: int) -> bool:
    """Whether the polynomial of block^power has full rank over ℚ."""
    integers, unit = integers_and_unit(block)
    scaled = np.array([coefficient * unit ** (k * power) for k, coefficient in enumerate(polynomial)])
    B = integer_matrix(integers) ** power
    value = sum((B**k * number for k, number in enumerate(integers_and_unit(scaled)[0])), 0 * B)
    return value.rank() == len(block)
