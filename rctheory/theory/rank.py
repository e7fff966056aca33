"""Conditions (i) and (ii) of Theorem 3.1, decided exactly for the numbers as they are stored."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from rctheory.numerics import exact_krylov
from rctheory.numerics.rational import Exact, exact_array, exact_floats, fraction
from rctheory.reservoirs.shapes import as_vector, dense, input_columns, square_size, state_matrix
from rctheory.validation import MAX_SIZE, Array, whole_number

if TYPE_CHECKING:
    from rctheory.numerics.exact_resolvent import Multiplier
    from rctheory.theory.conditioning import Columns

MAX_PERIOD = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class Rank:
    """The exact ``rank`` of some vectors, out of a possible ``size``. How safely it is attained is computed on demand.

    >>> Q = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    >>> print(krylov_rank(Q @ np.diag([0.5, 0.5, 0.2]) @ Q.T, np.ones(3)))
    rank 3 of 3, but fragile: a relative change of ... lowers it
    """

    rank: int
    size: int
    _A: Any
    _C: Exact
    _resolvents: tuple[tuple[Multiplier, ...], int] | None = None

    @property
    def full(self) -> bool:
        """Whether the rank is as large as it can be."""
        return self.rank == self.size

    @cached_property
    def distance(self) -> float:
        """An upper bound on the change that makes the vectors dependent, relative to ‖A‖ and ‖C‖.

        For resolvents the change is to Aⁿ and (I + A + … + Aⁿ⁻¹) C. It is zero if the rank is not full.
        """
        from rctheory.numerics.reachability import krylov_distance, resolvent_distance

        if not self.full:
            return 0.0
        if self._resolvents is None:
            return krylov_distance(dense(self._A), self._C)
        return resolvent_distance(dense(self._A), self._C, self.size, self._resolvents[1])

    @property
    def fragile(self) -> bool:
        """Whether the rank is full only by rounding: ``distance`` is at most 10·N·2⁻⁵²."""
        return self.full and self.distance <= 10 * len(self._C) * 2.0**-52

    @cached_property
    def log10_singular_values(self) -> Array:
        """Those of the matrix of the vectors, largest first, to nine digits. Exact zeros give −inf."""
        logarithms = np.full(min(self.size, len(self._C)), -np.inf)
        if self.rank:
            logarithms[: self.rank] = self._columns.log10_singular_values(self.rank)
        logarithms.flags.writeable = False
        return logarithms

    @cached_property
    def log10_extremes(self) -> tuple[float, float]:
        """log₁₀ of the smallest and the largest singular value, several times sooner than all of them."""
        invertible = self.rank == self.size == self._C.size
        logarithms = self._columns.log10_extremes() if invertible else self.log10_singular_values
        return float(logarithms[-1]), float(logarithms[0])

    @property
    def singular_values(self) -> NDArray[Any]:
        """The singular values as floats; any that is beyond their range is an mpmath number."""
        from rctheory.numerics.multiprecision import from_log10

        return np.array([from_log10(logarithm) for logarithm in self.log10_singular_values])

    @property
    def condition(self) -> Any:
        """σ_max / σ_min: a float, an mpmath number beyond 1e307, and infinite if the rank is not full."""
        from rctheory.numerics.multiprecision import from_log10

        return from_log10(self.log10_extremes[1] - self.log10_extremes[0]) if self.full else math.inf

    @property
    def _columns(self) -> Columns:
        from rctheory.theory.conditioning import KrylovColumns, ResolventColumns

        if self._resolvents is None:
            return KrylovColumns(dense(self._A), self._C)
        return ResolventColumns(dense(self._A), self._C, *self._resolvents)

    def __str__(self) -> str:
        text = f"rank {self.rank} of {self.size}"
        if self.fragile:
            return f"{text}, but fragile: a relative change of {max(self.distance, 2**-53):.0e} lowers it"
        return text

    def __repr__(self) -> str:
        return f"Rank(rank={self.rank}, size={self.size}, fragile={self.fragile})"


def krylov_rank(A: Any, C: Any) -> Rank:
    """The rank of C, AC, …, A^(N−1)C: condition (ii) of Theorem 3.1 in arXiv:2108.05024v1.

    Entries may be floats, integers of any size or Fractions, and none is rounded. A may be sparse, and
    C may be (N, d) for d inputs.

    >>> krylov_rank(np.diag(np.linspace(0.1, 0.9, 40)), np.ones(40))
    Rank(rank=40, size=40, fragile=False)
    >>> krylov_rank([[0.5, 0], [0, 0.5]], [1, 2]).rank, krylov_rank([[0.5, 0], [0, 0.5]], np.eye(2)).rank
    (1, 2)
    """
    A, C = _exact_pair(A, C)
    return Rank(exact_krylov.krylov_rank(A, C), len(C), A, C)


def resolvent_rank(A: Any, C: Any, multipliers: Any, *, period: int = 1) -> Rank:
    """The rank of the vectors (I − λ_j Aⁿ)⁻¹ (I − A)⁻¹ (I − Aⁿ) C: condition (i) of Theorem 3.1.

    There is one vector for each multiplier λ_j, real or complex, and n is ``period``.

    >>> resolvent_rank(np.eye(7, k=-1), np.eye(7)[0], [0.8, 1j, -1j], period=4)
    Rank(rank=2, size=3, fragile=False)
    >>> resolvent_rank(np.diag([0.5, 0.25]), [1, 1], [2])
    Traceback (most recent call last):
    ValueError: I − λAⁿ has no inverse for λ = 2 in multipliers and n = 1
    """
    from rctheory.numerics.exact_resolvent import ONE, ResolventPair

    A, C = _exact_pair(A, C)
    A, C = dense(A), as_vector("C", C, len(C))
    period, multipliers = whole_number("period", period, most=MAX_PERIOD), exact_multipliers(multipliers)
    distinct = dict.fromkeys(multipliers)
    pair = ResolventPair(A, C, distinct)
    if not pair.invertible(ONE, 1):
        raise ValueError("I − A has no inverse, because 1 is an eigenvalue of A")
    for real, imaginary in distinct:
        if not pair.invertible((real, imaginary), period):
            number = complex(real, imaginary) if imaginary else float(real)
            raise ValueError(f"I − λAⁿ has no inverse for λ = {number:g} in multipliers and n = {period}")
    rank = pair.rank(len(distinct), terms=period, power=period)
    return Rank(rank, len(multipliers), A, C, (multipliers, period))


def stacked_krylov_ranks(A: ArrayLike, C: ArrayLike) -> NDArray[np.int64]:
    """The exact Krylov rank of each pair in stacks of floats, of shapes (B, N, N) and (B, N).

    >>> stacked_krylov_ranks([np.eye(2), np.diag([1, 2])], np.ones((2, 2)))
    array([1, 2])
    """
    return exact_krylov.krylov_ranks(*_float_stacks(A, C))


def stacked_resolvent_ranks(A: ArrayLike, C: ArrayLike, multipliers: ArrayLike) -> NDArray[np.int64]:
    """The exact rank of (I − λ_j A)⁻¹ (I − A)⁻¹ (I − Aᴺ) C for each pair: Proposition 4.4 (ii).

    ``multipliers`` has shape (B, m). The answer is −1 where one of the inverses does not exist.

    >>> stacked_resolvent_ranks([np.diag([0.5, 0.25])] * 3, np.ones((3, 2)), [[1j, 3], [3, 3], [1j, 2]])
    array([ 2,  1, -1])
    """
    from rctheory.numerics.exact_resolvent_stacks import resolvent_ranks

    A, C = _float_stacks(A, C)
    real, imaginary = (exact_floats("multipliers", part(multipliers)) for part in (np.real, np.imag))
    if real.ndim != 2 or len(real) != len(C) or not real.shape[1]:
        raise ValueError(f"multipliers must have shape ({len(C)}, m) with m ≥ 1, not {real.shape}")
    return resolvent_ranks(A, C, real + 1j * imaginary)


def _exact_pair(A: Any, C: Any) -> tuple[Any, Exact]:
    """Copies of A, which stays sparse if float64 holds it, and of C, which is a vector for one input."""
    if sparse.issparse(A):
        square_size(A)
        fits = exact_array("A", A.tocoo().data).dtype != object
        A = state_matrix(A) if fits else exact_array("A", A)
    else:
        A = exact_array("A", A).copy()
    C = input_columns(exact_array("C", C), square_size(A))
    return A, (C[:, 0] if C.shape[1] == 1 else C).copy()


def exact_multipliers(multipliers: Any) -> tuple[Multiplier, ...]:
    numbers = np.atleast_1d(np.array(multipliers, dtype=object))
    if numbers.ndim != 1 or not len(numbers):
        raise ValueError(f"multipliers must be a list of at least one number, but has shape {numbers.shape}")
    parts = ((getattr(number, "real", number), getattr(number, "imag", 0)) for number in numbers)
    return tuple((fraction("multipliers", x), fraction("multipliers", y)) for x, y in parts)


def _float_stacks(A: ArrayLike, C: ArrayLike) -> tuple[Array, Array]:
    A, C = exact_floats("A", A), exact_floats("C", C)
    if C.ndim != 2 or A.shape != (*C.shape, C.shape[1]):
        raise ValueError(f"A and C must have shapes (B, N, N) and (B, N), not {A.shape} and {C.shape}")
    whole_number("the size of A", C.shape[1], most=MAX_SIZE)
    return A, C
