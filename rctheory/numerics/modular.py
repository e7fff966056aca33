"""Krylov sequences modulo a prime.

Every float is a dyadic rational, so it reduces exactly modulo an odd prime. The numbers u·AᵏC obey the
minimal polynomial of C under A, whose degree is the Krylov rank, and Berlekamp–Massey finds their shortest
recurrence from 2N of them (Wiedemann, *Solving sparse linear equations over finite fields*, 1986).

Residues are balanced about zero, and primes are small enough for a dot product to need one reduction.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rctheory.numerics.jit import kernel
from rctheory.validation import Array

Integers = NDArray[np.int64]

WIDE_BITS = 24
"""Every prime from ``wide_primes`` exceeds 2 to this power."""

_NARROW_LIMIT = 2**15

# Kernels that only other kernels call compile sooner without wrappers.
_inner = kernel(no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy")


class Recurrences(NamedTuple):
    """What one prime tells about each pair of a stack."""

    degrees: Integers
    """Lower bounds on the Krylov ranks over ℚ."""
    closed: NDArray[np.bool_]
    """Whether the polynomial annihilates C, so that the degree is the rank modulo the prime."""
    polynomials: NDArray[np.integer]
    """Rows c with Σ c[i] x^(degree − i) the recurrence, and c[0] ≠ 0. At degree N, c(z) ∝ det(I − zA)."""
    vectors: NDArray[np.integer]
    """Rows C, AC, …, up to the degree, for the last pair."""


def _is_prime(odd: int) -> bool:
    return bool((odd % np.arange(3, math.isqrt(odd) + 1, 2)).all())


@cache
def _prime_below(limit: int) -> int:
    return next(odd for odd in range(limit - 1 - limit % 2, 2, -2) if _is_prime(odd))


@cache
def narrow_prime(size: int) -> int:
    """The prime to try first: its residues fit 16 bits, and a sum of ``size + 1`` products fits 32.

    >>> narrow_prime(1000)
    2927
    """
    return _prime_below(min(_NARROW_LIMIT, 2 * math.isqrt((2**31 - 1) // (size + 1))))


def wide_primes() -> Iterator[int]:
    """The 985,818 primes of 25 bits, largest first."""
    prime = 2 ** (WIDE_BITS + 1)
    while (prime := _prime_below(prime)) > 2**WIDE_BITS:
        yield prime
    raise ValueError("A and C have too many digits to be decided exactly")


def recurrences(A: Array, C: Array, prime: int, *, terms: int = 1) -> Recurrences:
    """The recurrences of stacked pairs (A, (I + A + … + A^(terms−1)) C), of shapes (B, N, N) and (B, N).

    >>> recurrences(np.eye(3, k=-1)[None], np.array([[0.0, 0.5, 0]]), 101).degrees
    array([2])
    """
    count, size = C.shape
    narrow, wide = (np.int16, np.int32) if prime < _NARROW_LIMIT else (np.int32, np.int64)
    width = _width(size)
    found = Recurrences(
        np.empty(count, np.int64),
        np.empty(count, np.bool_),
        np.zeros((count, size + 1), narrow),
        np.zeros((size + 3, width), narrow),
    )
    _recurrences(_bits(A), _bits(C), terms, prime, _powers_of_two(prime), np.zeros(width, wide), *found)
    return found


def narrow_degree(A: Array, C: Array) -> int:
    """The degree for one pair modulo the narrow prime, with as little Python as can be around the kernel."""
    prime = narrow_prime(len(C))
    return _narrow_degree(_plain(A), _plain(C), prime, _powers_of_two(prime), _width(len(C)))


def residues(values: Array, prime: int) -> Integers:
    """Floats modulo the prime, balanced about zero.

    >>> residues(np.array([0.5, -1.0, 2.0**600]), 7)
    array([-3, -1,  1])
    """
    reduced = np.empty(values.size, np.int32)
    _reduce_floats(_bits(values.ravel()), prime, _powers_of_two(prime), reduced)
    return reduced.reshape(values.shape).astype(np.int64)


def dense_product(A: Array, prime: int) -> Callable[[Any], Any]:
    """The product of A with a column of residues, modulo a prime no larger than `narrow_prime`."""
    size = len(A)
    matrix = np.zeros((size + -size % 4, _width(size)), np.int16)
    for row, entries in zip(matrix, A, strict=False):
        row[:size] = residues(entries, prime)
    vectors, sums = np.zeros((2, matrix.shape[1]), np.int16), np.zeros(matrix.shape[1], np.int32)

    def multiply(column: Any) -> Any:
        vectors[0, :size] = column[:, 0]
        _multiply(matrix, vectors, 0, 1, prime, sums)
        return vectors[1, :size, None].astype(np.int32)

    return multiply


def shortest_recurrence(sequence: Integers, prime: int) -> NDArray[np.int32]:
    """The coefficients c, with c[0] ≠ 0, of the shortest recurrence Σ c[i]·s[k − i] = 0 of a sequence.

    >>> c = shortest_recurrence(np.array([1, 1, 2, 3, 5, 8]), 101)
    >>> c * pow(int(c[0]), -1, 101) % 101
    array([  1, 100, 100], dtype=int32)
    """
    backwards, previous, current = np.zeros((3, len(sequence) + 2), np.int32)
    backwards[1:-1] = (sequence[::-1] + prime // 2) % prime - prime // 2
    return current[: _berlekamp_massey(backwards, previous, current, prime) + 1]


def _width(size: int) -> int:
    """Rows padded with zeros to whole passes of the vector loop leave no slow remainder."""
    return size + -size % (16 if size <= 80 else 64)


def _bits(values: Array) -> Integers:
    return _plain(values).view(np.int64)


def _plain(values: Array) -> Array:
    # Numba would compile a second time for an array that is read-only or has gaps.
    return values if values.flags.carray else values.copy()


@lru_cache(maxsize=256)
def _powers_of_two(prime: int) -> Integers:
    """The values of bits 0 and 27 of a mantissa, for each sign and exponent field."""
    powers = np.array([pow(2, -1074, prime)])
    while len(powers) < 2048:
        powers = np.concatenate([powers, powers * pow(2, len(powers), prime) % prime])
    # Subnormal numbers, in field 0, share the exponent of field 1.
    powers = np.concatenate([powers[:1], powers[:-1]])
    return np.outer(np.concatenate([powers, -powers]), [1, 2**27]) % prime


@_inner
def _reduce(value: int, prime: int) -> Any:
    return value - prime * np.int64(np.rint(value * (1.0 / prime)))


@kernel()
def _reduce_floats(bits: Integers, prime: int, powers: Integers, reduced: Any) -> None:
    for i in range(len(bits)):
        field = bits[i] >> 52 & 0xFFF
        mantissa = bits[i] & (2**52 - 1) | (2**52 if field & 0x7FF else 0)
        low, high = powers[np.uint64(field), 0], powers[np.uint64(field), 1]
        # Halves of at most 27 bits, times residues of at most 25, keep the sum below 2⁵³.
        reduced[i] = _reduce((mantissa & (2**27 - 1)) * low + (mantissa >> 27) * high, prime)


@kernel(error_model="numpy")
def _multiply(matrix: Any, vectors: Any, source: int, target: int, prime: int, sums: Any) -> None:
    """Row ``target`` of ``vectors`` becomes ``matrix`` times row ``source``, four entries at a time."""
    wide, blocks = sums.dtype.type, len(matrix) // 4
    for block in range(blocks):
        # Going down and up in turn starts each product on the rows that are still in the cache.
        i = 4 * (block if target % 2 else blocks - 1 - block)
        a = b = c = d = wide(0)
        for j in range(matrix.shape[1]):
            # Numba widens every result to 64 bits; narrowing it again lets LLVM use 16-bit multiply-adds.
            x = vectors[source, j]
            a, b = wide(a + matrix[i, j] * x), wide(b + matrix[i + 1, j] * x)
            c, d = wide(c + matrix[i + 2, j] * x), wide(d + matrix[i + 3, j] * x)
        sums[i], sums[i + 1], sums[i + 2], sums[i + 3] = a, b, c, d
    for i in range(len(matrix)):
        vectors[target, i] = _reduce(sums[i], prime)


@_inner
def _dot(left: Any, right: Any, prime: int) -> int:
    total = np.int64(0)
    for i in range(len(left)):
        total += left[i] * right[i]
    return _reduce(total, prime)


@_inner
def _annihilates(polynomial: Any, degree: int, vectors: Any, prime: int) -> bool:
    for j in range(vectors.shape[1]):
        total = np.int64(0)
        for i in range(degree + 1):
            total += polynomial[i] * vectors[degree - i, j]
        if _reduce(total, prime):
            return False
    return True


@_inner
def _shortest_recurrence(
    matrix: Any, vectors: Any, probe: Any, current: Any, work: Any, prime: int, sums: Any
) -> tuple[Any, Any]:
    """Berlekamp–Massey without divisions, on probe·AᵏC. It stops once the recurrence annihilates C."""
    size = len(current) - 1
    # Both run backwards in time: moving the start of `previous` down by one multiplies it by z.
    sequence, previous = work[0], work[1]
    previous[:] = 0
    current[0] = previous[2 * size + 1] = 1
    row: Any
    # Plain literals here would have Numba compile each callee twice.
    degree, row, previous_error = np.int64(0), np.int64(0), np.int64(1)
    for k in range(2 * size):
        if k:
            # Vectors past AᴺC are not needed again, and share two rows.
            source, row = row, k if k <= size else size + 1 + k % 2
            _multiply(matrix, vectors, source, row, prime, sums)
        start = 2 * size - k
        sequence[start] = _dot(probe, vectors[row], prime)
        error, degree, previous_error = _absorb(
            current, sequence[start:], previous[start:], k, degree, previous_error, prime
        )
        if not error and 2 * degree <= k and _annihilates(current, degree, vectors, prime):
            return degree, True
    return degree, degree == size


@kernel(error_model="numpy")
def _berlekamp_massey(backwards: Any, previous: Any, current: Any, prime: int) -> Any:
    terms = len(backwards) - 2
    current[0] = previous[terms + 1] = 1
    degree, previous_error = np.int64(0), np.int64(1)
    for k in range(terms):
        start = terms - k
        _, degree, previous_error = _absorb(
            current, backwards[start:], previous[start:], k, degree, previous_error, prime
        )
    return degree


@kernel(inline="always")
def _absorb(
    current: Any, sequence: Any, previous: Any, k: int, degree: Any, previous_error: Any, prime: int
) -> tuple[Any, Any, Any]:
    """Mend the recurrence so that it holds for term k, which starts ``sequence``. Its error comes first."""
    error = _dot(current[: degree + 1], sequence, prime)
    if error:
        grows = 2 * degree <= k
        degree = k + 1 - degree if grows else degree
        _correct(current[: degree + 1], previous, previous_error, error, grows, prime)
        previous_error = error if grows else previous_error
    return error, degree, previous_error


@_inner
def _correct(current: Any, previous: Any, previous_error: int, error: int, grows: bool, prime: int) -> None:
    for i in range(len(current)):
        # In floats, which hold these products exactly and, unlike 64-bit integers, reduce in vectors.
        value = float(previous_error) * current[i] - float(error) * previous[i]
        previous[i] = current[i] if grows else previous[i]
        current[i] = np.int32(value - prime * np.rint(value * (1.0 / prime)))


@kernel()
def _recurrences(
    A: Integers,
    C: Integers,
    terms: int,
    prime: int,
    powers: Integers,
    sums: Any,
    degrees: Integers,
    closed: Any,
    polynomials: Any,
    vectors: Any,
) -> None:
    size = C.shape[1]
    matrix = np.zeros((size + -size % 4, vectors.shape[1]), vectors.dtype)
    work = np.zeros((3, 2 * size + 2), vectors.dtype)
    probe, state = work[2, :size], prime
    for i in range(size):
        state = state * 6364136223846793005 + 1442695040888963407
        probe[i] = _reduce(state >> 20, prime)
    for pair in range(len(C)):
        for i in range(size):
            _reduce_floats(A[pair, i], prime, powers, matrix[i])
        _reduce_floats(C[pair], prime, powers, vectors[0])
        if terms > 1:
            _sum_of_powers(matrix, vectors, terms, prime, sums)
        degrees[pair], closed[pair] = _shortest_recurrence(
            matrix, vectors, probe, polynomials[pair], work, prime, sums
        )


@kernel()
def _narrow_degree(A: Array, C: Array, prime: int, powers: Integers, width: int) -> int:
    size = len(C)
    pair = A.view(np.int64).reshape(1, size, size), C.view(np.int64).reshape(1, size)
    degrees, closed, sums = np.empty(1, np.int64), np.empty(1, np.bool_), np.zeros(width, np.int32)
    polynomials, vectors = np.zeros((1, size + 1), np.int16), np.zeros((size + 3, width), np.int16)
    _recurrences(pair[0], pair[1], np.int64(1), prime, powers, sums, degrees, closed, polynomials, vectors)
    return degrees[0]


@_inner
def _sum_of_powers(matrix: Any, vectors: Any, terms: int, prime: int, sums: Any) -> None:
    """Replace C, in row 0, by (I + A + … + A^(terms−1)) C."""
    source, target = np.int64(0), np.int64(1)
    for _ in range(terms - 1):
        _multiply(matrix, vectors, source, target, prime, sums)
        for i in range(vectors.shape[1]):
            vectors[0, i] = _reduce(vectors[0, i] + vectors[target, i], prime)
        source, target = target, 3 - target
