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
from rctheory.numerics.exact_krylov import krylov_rank, reducer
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
        matrix, vector = reducer(A)[1](prime), reducer(C)[1](prime)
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
        return self._rational_rank(min(count, ceiling), terms, power)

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

    def _rational_rank(self, count: int, terms: int, power: int) -> int:
        integers, unit = integers_and_unit(self.A)
        A, C = integer_matrix(integers), integer_matrix(integers_and_unit(self.C)[0])
        # Horner's rule, with the denominators of A cleared.
        vector = C
        for _ in range(terms - 1):
            C = C * unit.denominator
            vector = C + A * vector * unit.numerator
        rows = [vector.entries()]
        for _ in range(count - 1):
            for _ in range(power):
                vector = A * vector
            rows.append(vector.entries())
        return flint.fmpz_mat(rows).rank()


def _is_invertible(block: Exact, polynomial: list[Fraction], power: int) -> bool:
    """Whether the polynomial of block^power has full rank over ℚ."""
    integers, unit = integers_and_unit(block)
    scaled = np.array([coefficient * unit ** (k * power) for k, coefficient in enumerate(polynomial)])
    B = integer_matrix(integers) ** power
    value = sum((B**k * number for k, number in enumerate(integers_and_unit(scaled)[0])), 0 * B)
    return value.rank() == len(block)
