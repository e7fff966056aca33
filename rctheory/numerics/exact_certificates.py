"""Proofs over ℚ that a Krylov rank seen modulo primes is not larger."""

import math
from fractions import Fraction
from functools import cached_property
from typing import Any

import flint
import numpy as np

from rctheory.numerics import modular
from rctheory.numerics.entries import Entries
from rctheory.numerics.rational import Exact, integer_matrix, integers_and_unit

# An echelon form costs many times a recurrence, so it is tried on this share of the primes.
_ECHELON_SHARE = 1 / 24


class MinimalPolynomial:
    """Collects the recurrences of degree ``rank`` that annihilate C modulo primes, until they do so over ℚ.

    That always ends in a proof, after a number of primes that is known in advance.
    """

    def __init__(self, A: Entries, C: Exact, rank: int) -> None:
        self.rank, self.A = rank, A.in_integers()
        self.unit = self.A.unit / A.unit
        self.C, self.input_unit = integers_and_unit(C)
        self.norm = int(np.add.reduceat(np.abs(self.A.values), self.A.starts[:-1]).max())
        # The minimal polynomial Σ m_k x^(r−k) is monic with integer coefficients |m_k| ≤ binom(r, k)·‖A‖ᵏ.
        bits = rank * math.log2(2 * self.norm + 1) + math.log2(2 * np.abs(self.C).max() + 1)
        self.primes_needed = bits / modular.WIDE_BITS
        self.polynomials: dict[int, list[int]] = {}

    def add(self, prime: int, polynomial: list[int]) -> bool:
        """Take in the recurrence of the values of A modulo one prime. True once the rank is proved."""
        if self.unit.numerator * self.input_unit.numerator % prime == 0:
            return False
        self.polynomials[prime] = self._monic(prime, polynomial)
        return len(self.polynomials) > self.primes_needed and self._polynomial_annihilates()

    def _monic(self, prime: int, polynomial: list[int]) -> list[int]:
        """The recurrence of A in its units turned into that of the integer matrix."""
        step = self.unit.denominator * pow(self.unit.numerator, -1, prime) % prime
        factor, monic = pow(polynomial[0], -1, prime), []
        for coefficient in polynomial:
            monic.append(coefficient * factor % prime)
            factor = factor * step % prime
        return monic

    def _polynomial_annihilates(self) -> bool:
        """m(A)C is a multiple of every prime, so it is zero if it is smaller than their product."""
        coefficients, modulus = _lift(self.polynomials)
        bound = 0
        for coefficient in coefficients:
            bound = bound * self.norm + min(coefficient, modulus - coefficient)
        return bound * np.abs(self.C).max() < modulus


class Certificates(MinimalPolynomial):
    """For a dense pair, a basis of the Krylov space or of the null space of A often needs far fewer primes."""

    def __init__(self, A: Entries, C: Exact, rank: int) -> None:
        super().__init__(A, C, rank)
        self.krylov_space, self.row_space = RowSpace(), RowSpace()

    def proves(self, prime: int, found: modular.Recurrences) -> bool:
        """Add a prime whose recurrence annihilates C and has degree ``rank``. True once that is proved."""
        if self.add(prime, found.polynomials[0, : self.rank + 1].tolist()):
            return True
        if prime not in self.polynomials or len(self.polynomials) > self.primes_needed * _ECHELON_SHARE:
            return False
        self.krylov_space.add(integer_matrix(found.vectors[: self.rank, : len(self.C)]), prime)
        return self.krylov_space.holds_all(self._matrix, self.C) or self._range_is_small(prime)

    def _range_is_small(self, prime: int) -> bool:
        """AC, A²C, … lie in the range of A, so the rank is at most one more than that of A."""
        if len(self.row_space.pivots) < self.rank:
            self.row_space.add(self._matrix, prime, most=self.rank - 1)
        guess = self.row_space.guess() if 0 < len(self.row_space.pivots) < self.rank else None
        return guess is not None and not self._matrix * guess[1].transpose()

    @cached_property
    def _matrix(self) -> flint.fmpz_mat:
        return integer_matrix(self.A.dense())


class RowSpace:
    """Guesses the row space of a rational matrix from its reduced echelon forms modulo primes."""

    def __init__(self) -> None:
        self.pivots: list[int] = []
        self.others: list[int] = []
        self.residues: dict[int, list[int]] = {}

    def add(self, matrix: flint.fmpz_mat, prime: int, most: float = math.inf) -> None:
        """Take in the matrix modulo one prime. Above rank ``most`` only the pivots are noted."""
        reduced: Any
        reduced, rank = flint.nmod_mat(matrix, prime).rref()
        pivots: list[int] = []
        others: list[int] = []
        for column in range(matrix.ncols()):
            (pivots if len(pivots) < rank and reduced[len(pivots), column] else others).append(column)
        if pivots != self.pivots:
            self.pivots, self.others, self.residues = pivots, others, {}
        if rank <= most:
            self.residues[prime] = [int(reduced[row, column]) for row in range(rank) for column in others]

    def holds_all(self, A: flint.fmpz_mat, C: Exact) -> bool:
        """Whether the guess holds every AᵏC, because it holds C and A maps it into itself."""
        guess = self.guess()
        if guess is None:
            return False
        basis, normals = guess
        return not (normals * integer_matrix(C) or normals * A * basis.transpose())

    def guess(self) -> tuple[flint.fmpz_mat, flint.fmpz_mat] | None:
        """Independent integer rows, one to a pivot, and a basis of the rows orthogonal to them."""
        # A few entries tell cheaply that there are too few primes yet.
        few = {prime: row[:: len(row) // 50 + 1] for prime, row in self.residues.items()}
        found = _common_denominator(*_lift(few)) and _common_denominator(*_lift(self.residues))
        if found is None:
            return None
        numerators, denominator = found
        rank, nullity = len(self.pivots), len(self.others)
        block = np.array(numerators, dtype=object).reshape(rank, nullity)
        basis, normals = np.zeros((rank, rank + nullity), object), np.zeros((nullity, rank + nullity), object)
        basis[range(rank), self.pivots], basis[:, self.others] = denominator, block
        normals[range(nullity), self.others], normals[:, self.pivots] = -denominator, block.T
        return integer_matrix(basis), integer_matrix(normals)


def _lift(residues: dict[int, list[int]]) -> tuple[list[int], int]:
    """The numbers with these residues modulo each prime, and the product of the primes."""
    modulus = math.prod(residues)
    weights = [modulus // prime * pow(modulus // prime, -1, prime) for prime in residues]
    sums = flint.fmpz_mat([weights]) * flint.fmpz_mat(list(residues.values()))
    return [int(total % modulus) for total in sums.entries()], modulus


def _common_denominator(values: list[int], modulus: int) -> tuple[list[int], int] | None:
    """Small numerators and a small denominator whose ratios have these residues, if there are any."""
    limit, denominator = math.isqrt(modulus // 2), 1
    for value in values:
        scaled = value * denominator % modulus
        if limit < scaled < modulus - limit:
            denominator *= Fraction(scaled, modulus).limit_denominator(limit).denominator
            if denominator > limit or limit < value * denominator % modulus < modulus - limit:
                return None
    return [(value * denominator + modulus // 2) % modulus - modulus // 2 for value in values], denominator
