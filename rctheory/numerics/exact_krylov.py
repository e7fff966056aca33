"""The rank over ℚ of [C, AC, …, A^(N−1)C].

A rank modulo a prime is a lower bound, and one prime settles almost every pair of full rank. A lower rank
is returned only with a proved upper bound to match.
"""

from typing import Any

import numpy as np
from scipy import sparse

from rctheory.numerics import modular
from rctheory.numerics.entries import Entries
from rctheory.numerics.exact_pair import lower_bound, settle
from rctheory.numerics.exact_structure import generic_ranks, reached_states
from rctheory.numerics.modular import Integers
from rctheory.numerics.rational import Exact, odd_parts
from rctheory.validation import Array


def krylov_rank(A: Any, C: Exact) -> int:
    """The rank for one pair. A is an exact array, a CSR array or `Entries`, and C is (N,) or (N, d).

    >>> krylov_rank(np.diag([0.5, 0.5, 0.2]), np.ones(3)), krylov_rank(np.diag([0.5, 0.5, 0.2]), np.tri(3, 2))
    (2, 3)
    """
    C = C.reshape(len(C), -1)
    in_floats = C.dtype != object and (A.dtype != object if isinstance(A, np.ndarray) else sparse.issparse(A))
    rank = lower_bound(A, C) if in_floats else 0
    if rank == len(C):
        return rank
    if isinstance(A, np.ndarray) and rank == reached_states(A[None] != 0, (C != 0).any(axis=1)[None]).sum():
        return rank
    return settle(Entries.of(A), C, rank)


def krylov_ranks(A: Array, C: Array) -> Integers:
    """The ranks for stacked pairs of floats, of shapes (B, N, N) and (B, N)."""
    size = C.shape[1]
    ranks = modular.recurrences(A, C, modular.narrow_prime(size)).degrees
    pending = np.flatnonzero(ranks < size)
    # Cheapest proof first. The budgets are in microseconds a pair: about the cost of the next resort.
    pending = bound_minors(A, C, ranks, pending, budget=30)
    if len(pending) and not A[pending].all():
        pending = pending[generic_ranks(A[pending] != 0, C[pending] != 0) > ranks[pending]]
    for pair in bound_minors(A, C, ranks, pending, budget=1000):
        ranks[pair] = settle(Entries.of(A[pair]), C[pair, :, None], int(ranks[pair]))
    return ranks


def bound_minors(
    A: Array, C: Array, ranks: Integers, pending: Integers, *, budget: float, terms: int = 1
) -> Integers:
    """Settle, in ``ranks``, the pairs whose minors are small. Returns the pairs that are left.

    If the rank is at most r modulo each prime, each divides every minor of the first r + 1 columns. Those
    minors are zero once the product of the primes passes Hadamard's bound. The first column is
    (I + A + … + A^(terms−1)) C.
    """
    if not len(pending):
        return pending
    size, left = C.shape[1], []
    microseconds = (1 + size**2 / 50 + size**3 / 5000 + 20 / len(pending)) / modular.WIDE_BITS
    matrix_bits, input_bits = norm_bits(A[pending].reshape(-1, size * size)), norm_bits(C[pending])
    if terms > 1:
        input_bits += (terms - 1) * norm_bits(beside_one(A[pending])) + np.log2(terms)
    active, gathered = np.arange(len(pending)), np.zeros(len(pending))
    for prime in modular.wide_primes():
        rank = ranks[pending[active]]
        needed = (rank + 1) * (input_bits[active] + rank * matrix_bits[active] / 2)
        still_open = (rank < size) & (gathered[active] <= needed)
        affordable = needed * microseconds <= budget
        left.append(active[still_open & ~affordable])
        active = active[still_open & affordable]
        if not len(active):
            break
        pairs = pending[active]
        found = modular.recurrences(A[pairs], C[pairs], prime, terms=terms)
        ranks[pairs] = np.maximum(ranks[pairs], found.degrees)
        gathered[active] += modular.WIDE_BITS * found.closed
    return pending[np.concatenate(left)]


def beside_one(A: Array) -> Array:
    """The entries of each matrix in a row with a 1, for sums in which I and A must share a unit."""
    return np.column_stack([A.reshape(len(A), -1), np.ones(len(A))])


def norm_bits(rows: Array) -> Array:
    """A bound on log₂ of each row's Euclidean norm, once a power of two has made the row integers."""
    unit = odd_parts(rows)[1].min(axis=1)
    largest = np.abs(rows).max(axis=1)
    bits = np.log2(np.where(largest, largest, 1)) - np.where(largest, unit, 0)
    # The hundredth of a bit covers the rounding of the logarithms.
    return bits + np.log2(rows.shape[1]) / 2 + 0.01
