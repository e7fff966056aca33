"""The Krylov rank of one pair, dense or sparse, with one input or several.

Primes raise a lower bound until it meets a proved upper bound. C has shape (N, d) throughout.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse

from rctheory.numerics import exact_structure, modular, wiedemann
from rctheory.numerics.entries import Entries
from rctheory.numerics.rational import Exact, integer_matrix, integers_and_unit
from rctheory.progress import progress_bar
from rctheory.validation import Array

# Up to this size one prime takes a dense matrix under a second, in one compiled call.
_ONE_CALL_SIZE = 2000
_ALWAYS_DENSE = 200
# Primes taken at once by a sparse product.
_LANES = 32


def lower_bound(A: Any, C: Array, prime: int = 0) -> int:
    """A lower bound, almost always sharp, from floats that are congruent to the pair modulo the prime."""
    added = C.shape[1] if C.shape[1] > 1 else 0
    if added:
        A, C = _with_one_input(A, C, prime)
    size = len(C)
    if size > _ALWAYS_DENSE and _is_sparse(size, A.nnz if sparse.issparse(A) else int(np.count_nonzero(A))):
        A, prime = sparse.csr_array(A), prime or next(modular.wide_primes())
        multiply = wiedemann.sparse_product(A.indptr, A.indices, _lanes(A.data, [prime]), [prime])
    else:
        A = A if isinstance(A, np.ndarray) else A.toarray()
        if prime:
            return max(int(modular.recurrences(A[None], C.T, prime).degrees[0]) - added, 0)
        if size <= _ONE_CALL_SIZE:
            return max(modular.narrow_degree(A, C) - added, 0)
        multiply = modular.dense_product(A, prime := modular.narrow_prime(size))
    (polynomial,) = wiedemann.recurrences(multiply, _lanes(C[:, 0], [prime]), [prime], 2 * size)
    return max(len(polynomial) - 1 - added, 0)


def settle(A: Entries, C: Exact, rank: int) -> int:
    """The rank, from a lower bound."""
    reached = exact_structure.reached(A, C != 0)
    if rank == reached.sum():
        return rank
    # A shift changes no rank, and can shorten the integers of a leaky matrix a great deal.
    A, C = A.among(reached).without_common_diagonal(), _independent_columns(C[reached])
    if not rank:
        rank = _lower_bound_at(A, C, next(modular.wide_primes()))
    ceiling = A.size
    if rank < ceiling and np.count_nonzero(A.values) < A.size**2:
        ceiling = exact_structure.distinct_blocks_size(A, C.shape[1])
        if rank < ceiling:
            ceiling = min(ceiling, exact_structure.structural_rank(A, C != 0))
    if rank == ceiling:
        return rank
    with progress_bar(desc="exact rank", unit="prime") as bar:
        if C.shape[1] > 1:
            return _settle_several(A, C, rank, ceiling, bar)
        is_sparse = A.size > _ALWAYS_DENSE and _is_sparse(A.size, len(A.rows) / 2)
        return (_settle_sparse if is_sparse else _settle_dense)(A, C[:, 0], rank, ceiling, bar)


def reducer(values: Exact) -> Callable[[int], Array]:
    """A function from a prime to floats that are congruent to one positive multiple of ``values``."""
    if values.dtype != object:
        return lambda prime: values
    integers, _ = integers_and_unit(values)
    return lambda prime: (integers % prime).astype(np.float64)


def _is_sparse(size: int, entries: float) -> bool:
    """Whether a sparse product is the quicker. A dense one runs in 16-bit vectors while it fits the cache."""
    return entries * (50 if size < 3000 else 8) < size**2


def _lanes(values: Array, primes: list[int]) -> wiedemann.Residues:
    return np.column_stack([modular.residues(values, prime) for prime in primes]).astype(np.int32)


def _with_one_input(A: Any, C: Array, seed: int) -> tuple[Any, Array]:
    """A pair with one input whose Krylov rank is at most d more, and for almost every seed exactly so.

    The d inputs become states, which random feedback ties into one chain (Heymann's lemma).
    """
    size, inputs = C.shape
    feedback = np.random.default_rng(seed).integers(2**24, size=(inputs, size + inputs + 1)).astype(float)
    start = np.vstack([np.zeros((size, 1)), feedback[:, -1:]])
    if sparse.issparse(A):
        return sparse.vstack([sparse.hstack([A, sparse.csr_array(C)]), feedback[:, :-1]], "csr"), start
    return np.block([[A, C], [feedback[:, :-1]]]), start


def _independent_columns(C: Exact) -> Exact:
    if C.shape[1] == 1:
        return C
    echelon, _, rank = integer_matrix(integers_and_unit(C)[0]).rref()
    return C.take([next(j for j in range(C.shape[1]) if echelon[row, j]) for row in range(rank)], axis=1)


def _lower_bound_at(A: Entries, C: Exact, prime: int) -> int:
    values = reducer(A.values)(prime)
    return lower_bound(A.csr(values) if A.size > _ALWAYS_DENSE else A.dense(values), reducer(C)(prime), prime)


def _as_reduced(A: Entries, C: Exact) -> tuple[Entries, Exact]:
    """The very multiples of A and C whose residues `reducer` gives."""
    return A.in_integers() if A.values.dtype == object else A, integers_and_unit(C)[
        0
    ] if C.dtype == object else C


def _counted(primes: Iterator[int], bar: Any) -> Iterator[int]:
    for prime in primes:
        yield prime
        bar.update()


def _settle_dense(A: Entries, C: Exact, rank: int, ceiling: int, bar: Any) -> int:
    from rctheory.numerics.exact_certificates import Certificates

    (A, C), certificates = _as_reduced(A, C), None
    reduce_A, reduce_C, primes = reducer(A.dense()), reducer(C), _counted(modular.wide_primes(), bar)
    while rank < ceiling:
        prime = next(primes)
        found = modular.recurrences(reduce_A(prime)[None], reduce_C(prime)[None], prime)
        rank = max(rank, int(found.degrees[0]))
        if 0 < rank < ceiling and found.closed[0] and found.degrees[0] == rank:
            if certificates is None or certificates.rank != rank:
                certificates = Certificates(A, C, rank)
                bar.total = bar.n + int(certificates.primes_needed) + 1
            if certificates.proves(prime, found):
                break
    return rank


def _settle_sparse(A: Entries, C: Exact, rank: int, ceiling: int, bar: Any) -> int:
    from rctheory.numerics.exact_certificates import MinimalPolynomial

    (A, C), certificate = _as_reduced(A, C), None
    reduce_A, reduce_C, supply = reducer(A.values), reducer(C), _counted(modular.wide_primes(), bar)
    kept = A.values != 0
    starts = np.searchsorted(A.rows[kept], np.arange(A.size + 1))
    while True:
        primes = list(islice(supply, _LANES))
        values = np.hstack([_lanes(reduce_A(prime)[kept], [prime]) for prime in primes])
        vectors = np.hstack([_lanes(reduce_C(prime), [prime]) for prime in primes])
        multiply = wiedemann.sparse_product(starts, A.columns[kept], values, primes)
        found = wiedemann.recurrences(multiply, vectors, primes, 2 * min(rank + 16, A.size))
        rank = max(rank, max(map(len, found)) - 1)
        if rank == ceiling:
            return rank
        if certificate is None or certificate.rank != rank:
            certificate = MinimalPolynomial(A, C, rank)
            bar.total = bar.n + int(certificate.primes_needed) + 1
        closed = wiedemann.annihilate(multiply, vectors, primes, found)
        for prime, polynomial, annihilates in zip(primes, found, closed, strict=True):
            if annihilates and len(polynomial) == rank + 1 and certificate.add(prime, polynomial.tolist()):
                return rank


def _settle_several(A: Entries, C: Exact, rank: int, ceiling: int, bar: Any) -> int:
    """The inputs reach no more together than apart. Failing that, the reached space is lifted to ℚ."""
    from rctheory.numerics.exact_certificates import RowSpace

    primes = _counted(modular.wide_primes(), bar)
    rank, apart = max(rank, _lower_bound_at(A, C, next(primes))), 0
    for column in C.T:
        if rank < ceiling and apart <= rank:
            apart += settle(A, column[:, None], 0)
    if rank in (ceiling, apart):
        return rank
    matrix, C = A.in_integers().dense(), integers_and_unit(C)[0]
    reduce_A, reduce_C, space, next_guess = reducer(matrix), reducer(C), RowSpace(), 1.0
    while rank < ceiling:
        prime = next(primes)
        chained, start = _with_one_input(reduce_A(prime), reduce_C(prime), prime)
        found = modular.recurrences(chained[None], start.T, prime)
        degree = int(found.degrees[0])
        rank = max(rank, degree - C.shape[1])
        if rank < ceiling and degree - C.shape[1] == rank:
            space.add(integer_matrix(found.vectors[:degree, : A.size]), prime)
            if len(space.pivots) == rank and len(space.residues) >= next_guess:
                next_guess = 1.3 * len(space.residues)
                if space.holds_all(integer_matrix(matrix), C):
                    break
    return rank
