"""Exact ranks of (I − λ_j A)⁻¹ (I − A)⁻¹ (I − Aᴺ) C for many pairs at once.

Each step settles what it can for the whole stack, and only the pairs left over are taken one at a time.
"""

from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rctheory.numerics import modular
from rctheory.numerics.exact_krylov import beside_one, bound_minors, krylov_ranks, norm_bits
from rctheory.numerics.exact_resolvent import ResolventPair
from rctheory.numerics.modular import Integers
from rctheory.validation import Array

Points = NDArray[np.complex128]

# Stacked determinants cost N⁴ a pair, and past this size a pair at a time is quicker.
_STACKED_SIZE = 20
_MOST_PRIMES = 4


def resolvent_ranks(A: Array, C: Array, multipliers: Points) -> Integers:
    """The rank for each pair, or −1 where an inverse does not exist."""
    size = C.shape[1]
    ordered = np.sort(multipliers, axis=1)
    ranks = np.minimum(1 + (ordered[:, 1:] != ordered[:, :-1]).sum(axis=1), size)
    points = np.column_stack([np.ones(len(C)), multipliers])
    lower, pending = np.zeros(len(C), np.int64), np.arange(len(C))
    for prime in (modular.narrow_prime(size), next(modular.wide_primes())):
        whole = len(pending) == len(C)
        found = modular.recurrences(*((A, C) if whole else (A[pending], C[pending])), prime, terms=size)
        lower[pending] = np.maximum(lower[pending], found.degrees)
        # At degree N the recurrence is det(I − zA), which must not vanish at 1 or at a multiplier.
        vanishes = _vanishes(found.polynomials, points[pending], prime).any(axis=1)
        pending = pending[(found.degrees < size) | vanishes]
        if not len(pending):
            return ranks
    invertible = _all_invertible(A[pending], C[pending], points[pending])
    ranks[pending[~invertible]] = -1
    pending = pending[invertible & (lower[pending] < ranks[pending])]
    # The vectors lie in the Krylov space of C.
    ranks[pending] = np.minimum(ranks[pending], krylov_ranks(A[pending], C[pending]))
    pending = pending[lower[pending] < ranks[pending]]
    for pair in bound_minors(A, C, lower, pending, budget=300, terms=size):
        lower[pair] = ResolventPair(A[pair], C[pair], []).rank(int(ranks[pair]), terms=size, power=1)
    ranks[pending] = np.minimum(ranks[pending], lower[pending])
    return ranks


def _all_invertible(A: Array, C: Array, points: Points) -> NDArray[np.bool_]:
    """Whether I − λA has an inverse at each point of a pair's row, of which the first is 1."""
    size = C.shape[1]
    doubtful, singular = np.ones(points.shape, bool), np.zeros(len(C), bool)
    if size <= _STACKED_SIZE:
        # No column of I − A is longer than twice the norm of A's entries and a 1: Hadamard's bound.
        determinant_bits = size * (1 + norm_bits(beside_one(A)))
        for count, prime in enumerate(islice(modular.wide_primes(), _MOST_PRIMES), start=1):
            active = np.flatnonzero(doubtful.any(axis=1) & ~singular)
            doubtful[active] &= _vanishes(_determinants(A[active], prime), points[active], prime)
            singular = singular | (doubtful[:, 0] & (determinant_bits < count * modular.WIDE_BITS))
    for index in np.flatnonzero(doubtful.any(axis=1) & ~singular):
        exact = {(Fraction(point.real), Fraction(point.imag)) for point in points[index, doubtful[index]]}
        pair = ResolventPair(A[index], C[index], exact)
        singular[index] = not all(pair.invertible(point, 1) for point in exact)
    return ~singular


def _determinants(A: Array, prime: int) -> Integers:
    """The coefficients of each det(I − zA) modulo the prime, by the Faddeev–LeVerrier recurrence."""
    reduced, identity = modular.residues(A, prime), np.eye(A.shape[1], dtype=np.int64)
    product, coefficients = np.zeros_like(reduced), [np.ones(len(A), np.int64)]
    for k in range(1, len(identity) + 1):
        product = reduced @ (product + coefficients[-1][:, None, None] * identity) % prime
        coefficients.append(-product.trace(axis1=1, axis2=2) * pow(k, -1, prime) % prime)
    return np.column_stack(coefficients)


def _vanishes(polynomials: NDArray[np.integer], points: Points, prime: int) -> Any:
    """Whether each polynomial is zero modulo the prime at each of its row of complex points."""
    # Sums of two products of residues are exact in float64.
    z = modular.residues(points.real, prime) + 1j * modular.residues(points.imag, prime)
    values = np.zeros_like(z)
    parts = values.view(np.float64)
    for coefficients in polynomials.T[::-1]:
        values *= z
        values += coefficients[:, None]
        parts -= prime * np.rint(parts / prime)
    return values == 0
