"""The recurrence of C, AC, A²C, … modulo primes, for matrices that are sparse or large.

It is the method of `modular`, but keeps two vectors and not N, takes a sparse matrix modulo many primes at
once, and returns to Python after each product, so that it can show progress and be interrupted.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rctheory.numerics import modular
from rctheory.numerics.jit import kernel
from rctheory.progress import progress_bar

Residues = NDArray[np.int32]
Product = Callable[[Residues], Residues]
"""Multiplies by A. Vectors are (N, P), with one column for each prime."""


def sparse_product(starts: Any, columns: Any, values: Residues, primes: list[int]) -> Product:
    """The product by the CSR matrix whose ``values`` (entries, P) are balanced residues."""
    arrays = starts.astype(np.uint32), columns.astype(np.uint32), values, np.array(primes)
    return lambda vectors: _multiply(*arrays, vectors, np.empty_like(vectors))


def recurrences(multiply: Product, C: Residues, primes: list[int], terms: int) -> list[Residues]:
    """For each prime, the shortest recurrence of this many numbers u·AᵏC, from its highest power down.

    Its degree is at most the Krylov rank.

    >>> shift = lambda vectors: np.vstack([0 * vectors[:1], vectors[:-1]])
    >>> len(recurrences(shift, np.array([[0], [1], [0]], np.int32), [101], 6)[0]) - 1
    2
    """
    probe = np.random.default_rng(primes).integers(-(2**23), 2**23, len(C), np.int32)
    sequences, vectors = np.empty((terms, len(primes)), np.int64), C
    for row in _steps(sequences):
        _project(probe, vectors, row)
        vectors = multiply(vectors)
    return [modular.shortest_recurrence(*pair) for pair in zip(sequences.T, primes, strict=True)]


def annihilate(multiply: Product, C: Residues, primes: list[int], polynomials: list[Residues]) -> Any:
    """Whether each polynomial of A takes C to zero modulo its prime, by Horner's rule."""
    length, moduli = max(map(len, polynomials)), np.array(primes)
    vectors = np.zeros_like(C)
    for row in _steps(np.column_stack([np.pad(p, (length - len(p), 0)) for p in polynomials])):
        vectors = multiply(vectors)
        _add_multiples(row, C, moduli, vectors)
    return ~vectors.any(axis=0)


def _steps(rows: NDArray[Any]) -> Iterable[Any]:
    return progress_bar(rows, desc="exact rank", unit="product")


@kernel(error_model="numpy", inline="always")
def _balanced(value: int, prime: int, inverse: float) -> Any:
    return value - prime * np.int64(np.rint(value * inverse))


@kernel(error_model="numpy")
def _multiply(starts: Any, columns: Any, values: Any, primes: Any, vectors: Any, result: Any) -> Any:
    """Products are at most 2⁴⁸, so a row of 32,000 entries fits 64 bits."""
    sums, inverses = np.zeros(len(primes), np.int64), 1.0 / primes
    for row in range(len(vectors)):
        if len(primes) == 1:
            total = np.int64(0)
            for at in range(starts[row], starts[row + 1]):
                total += np.int64(values[at, 0]) * vectors[columns[at], 0]
            result[row, 0] = _balanced(total, primes[0], inverses[0])
            continue
        for at in range(starts[row], starts[row + 1]):
            column = columns[at]
            for lane in range(len(sums)):
                sums[lane] += np.int64(values[at, lane]) * vectors[column, lane]
        for lane in range(len(sums)):
            result[row, lane] = _balanced(sums[lane], primes[lane], inverses[lane])
            sums[lane] = 0
    return result


@kernel()
def _project(probe: Any, vectors: Any, sums: Any) -> None:
    sums[:] = 0
    for row in range(len(vectors)):
        for lane in range(len(sums)):
            sums[lane] += np.int64(probe[row]) * vectors[row, lane]


@kernel(error_model="numpy")
def _add_multiples(factors: Any, C: Any, primes: Any, vectors: Any) -> None:
    inverses = 1.0 / primes
    for row in range(len(vectors)):
        for lane in range(len(primes)):
            total = vectors[row, lane] + np.int64(factors[lane]) * C[row, lane]
            vectors[row, lane] = _balanced(total, primes[lane], inverses[lane])
