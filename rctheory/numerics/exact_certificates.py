"""Proofs over ℚ that a Krylov rank seen modulo primes is not larger."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import flint
import numpy as np

from rctheory.numerics import modular
from rctheory.numerics.rational import Exact, integer_matrix, integers_and_unit


class Certificates:
    """Collects primes modulo which the rank of (A, C) is exactly ``rank``, until they prove it over ℚ.

    The Chinese remainder theorem lifts two things. The minimal polynomial of C always gives a proof, from
    a number of primes known in advance. A basis of the Krylov space often needs far fewer.
    """

    def __init__(self, A: Exact, C: Exact, rank: int) -> None:
        self.rank = rank
        self.A, self.unit = integers_and_unit(A)
        self.C, self.input_unit = integers_and_unit(C)
        self.norm = int(np.abs(self.A).sum(axis=1).max())
        # The minimal polynomial Σ m_k x^(r−k) is monic with integer coefficients |m_k| ≤ binom(r, k)·‖A‖ᵏ.
        self.needed_bits = rank * math.log2(2 * self.norm + 1) + math.log2(2 * np.abs(self.C).max() + 1)
        self.primes: list[int] = []
        self.polynomials: list[list[int]] = []
        self.echelons: list[tuple[tuple[int, ...], Exact]] = []

    def proves(self, prime: int, found: modular.Recurrences) -> bool:
        """Add a prime whose recurrence annihilates C and has degree ``rank``. True once that is proved."""
        if self.unit.numerator * self.input_unit.numerator % prime == 0:
            return False
        self.primes.append(prime)
        self.polynomials.append(self._monic(prime, found.polynomials[0, : self.rank + 1].tolist()))
        count = len(self.primes)
        if count * modular.WIDE_BITS > self.needed_bits and self._polynomial_annihilates():
            return True
        # An echelon form costs several times a recurrence, so bases get a small share of the primes.
        if 32 * count * modular.WIDE_BITS > self.needed_bits:
            return False
        vectors = found.vectors[: self.rank, : len(self.C)]
        self.echelons.append(_echelon(vectors, prime))
        return self._basis_is_invariant() or (count == 1 and self._range_is_small(prime))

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
        coefficients, modulus = _lift(self.polynomials, self.primes)
        bound = 0
        for coefficient in coefficients:
            bound = bound * self.norm + min(coefficient, modulus - coefficient)
        return bound * np.abs(self.C).max() < modulus

    def _basis_is_invariant(self) -> bool:
        """Guess ``rank`` rational vectors from residues, and check that their span holds every AᵏC."""
        pivots = self.echelons[-1][0]
        usable = [k for k, (others, _) in enumerate(self.echelons) if others == pivots]
        lifted = _lift(
            [self.echelons[k][1].ravel().tolist() for k in usable], [self.primes[k] for k in usable]
        )
        guess = _common_denominator(*lifted)
        if guess is None:
            return False
        numerators, denominator = guess
        size, pivot = len(self.C), np.isin(np.arange(len(self.C)), pivots)
        block = np.array(numerators, dtype=object).reshape(self.rank, size - self.rank)
        # The rows of `normals` cut out exactly the span of the columns of `basis`.
        basis, normals = np.zeros((size, self.rank), object), np.zeros((size - self.rank, size), object)
        basis[pivot, np.arange(self.rank)], basis[~pivot] = denominator, block.T
        normals[np.arange(size - self.rank), ~pivot], normals[:, pivot] = -denominator, block.T
        W = integer_matrix(normals)
        return not (W * integer_matrix(self.C) or W * self._matrix * integer_matrix(basis))

    def _range_is_small(self, prime: int) -> bool:
        """AC, A²C, … lie in the range of A, so the rank is at most one more than that of A."""
        return flint.nmod_mat(self._matrix, prime).rank() < self.rank and self._matrix.rank() < self.rank

    @cached_property
    def _matrix(self) -> flint.fmpz_mat:
        return integer_matrix(self.A)


def _echelon(vectors: Exact, prime: int) -> tuple[tuple[int, ...], Exact]:
    """The pivot columns of independent rows, and the other columns of their reduced echelon form."""
    reduced: Any = flint.nmod_mat(flint.fmpz_mat(vectors.tolist()), prime).rref()[0]
    rank, size = vectors.shape
    pivots: list[int] = []
    for column in range(size):
        if len(pivots) < rank and reduced[len(pivots), column]:
            pivots.append(column)
    others = sorted(set(range(size)) - set(pivots))
    return tuple(pivots), np.array([[int(reduced[row, column]) for column in others] for row in range(rank)])


def _lift(rows: Sequence[Sequence[int]], primes: Sequence[int]) -> tuple[list[int], int]:
    """The numbers with these residues, one row to a prime, and the product of the primes."""
    modulus = math.prod(primes)
    weights = [modulus // prime * pow(modulus // prime, -1, prime) for prime in primes]
    sums = flint.fmpz_mat([weights]) * flint.fmpz_mat(rows)
    return [int(total % modulus) for total in sums.entries()], modulus


def _common_denominator(values: list[int], modulus: int) -> tuple[list[int], int] | None:
    """Numerators and a denominator, all below √modulus, whose ratios have these residues."""
    limit, denominator = math.isqrt(modulus // 2), 1
    for value in values:
        scaled = value * denominator % modulus
        if limit < scaled < modulus - limit:
            denominator *= Fraction(scaled, modulus).limit_denominator(limit).denominator
            if denominator > limit or limit < value * denominator % modulus < modulus - limit:
                return None
    return [(value * denominator + limit) % modulus - limit for value in values], denominator
