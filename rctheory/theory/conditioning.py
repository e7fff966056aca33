"""The Krylov and resolvent matrices as the theorems write them, and their singular values."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import flint
import numpy as np

from rctheory.numerics import multiprecision
from rctheory.numerics.exact_resolvent import Multiplier
from rctheory.numerics.multiprecision import arb_matrix
from rctheory.numerics.rational import Exact
from rctheory.validation import Array

MAX_MULTIPRECISION_SIZE = 400


@dataclass(frozen=True, eq=False)
class Columns(ABC):
    """A matrix of N rows, made from the pair (A, C)."""

    A: Exact
    C: Exact

    @abstractmethod
    def _in_floats(self, A: Array, C: Array) -> Any: ...

    @abstractmethod
    def _in_arb(self) -> flint.arb_mat: ...

    def _copies(self) -> int:
        """How often each singular value occurs in the Arb matrix."""
        return 1

    def log10_singular_values(self, rank: int) -> Array:
        """The ``rank`` singular values that are not zero, largest first."""
        copies = self._copies()
        return self._resolve(
            rank, lambda: multiprecision.log10_singular_values(self._in_arb(), rank * copies)[::copies]
        )

    def log10_extremes(self) -> Array:
        """The largest and the smallest singular value of an invertible matrix."""
        return self._resolve(len(self.C), lambda: multiprecision.log10_extremes(self._in_arb()))[[0, -1]]

    def _resolve(self, rank: int, in_arb: Callable[[], Array]) -> Array:
        # A second run on inputs moved by a few roundings shows whether forming the matrix lost digits.
        first, second = self._float_run(rank, 0), self._float_run(rank, 4 * np.finfo(float).eps)
        resolved = np.isfinite([first, second]).all() and np.ptp(first) < -math.log10(multiprecision.RESOLVED)
        if resolved and multiprecision.agree(first, second):
            return first
        if len(self.C) > MAX_MULTIPRECISION_SIZE:
            raise ValueError(
                f"float64 cannot resolve these singular values, and the size of A, {len(self.C):,}, is past "
                f"the limit of {MAX_MULTIPRECISION_SIZE} for multiprecision"
            )
        return multiprecision.until_stable(in_arb, 96 + 4 * rank)

    def _float_run(self, rank: int, noise: float) -> Array:
        rng = np.random.default_rng(0)
        try:
            with np.errstate(all="raise"):
                A, C = (
                    x.astype(float) * rng.uniform(1 - noise, 1 + noise, x.shape) for x in (self.A, self.C)
                )
                values = np.linalg.svd(self._in_floats(A, C), compute_uv=False)[:rank]
                return np.log10(np.where(values > 1e-290, values, 0))
        except (ArithmeticError, np.linalg.LinAlgError):
            return np.full(rank, np.nan)


class KrylovColumns(Columns):
    """C, AC, …, A^(N−1)C."""

    def _in_floats(self, A: Array, C: Array) -> Array:
        columns = [C.reshape(len(C), -1)]
        while len(columns) < len(C):
            columns.append(A @ columns[-1])
        return np.hstack(columns).T

    def _in_arb(self) -> flint.arb_mat:
        A, columns = arb_matrix(self.A), [arb_matrix(self.C)]
        while len(columns) < len(self.C):
            columns.append((A * columns[-1]).mid())
        return flint.arb_mat([row for column in columns for row in column.transpose().tolist()])


@dataclass(frozen=True, eq=False)
class ResolventColumns(Columns):
    """(I − λ_j Aⁿ)⁻¹ v for each multiplier, where v = (I − A)⁻¹ (I − Aⁿ) C = (I + A + … + Aⁿ⁻¹) C."""

    multipliers: tuple[Multiplier, ...]
    period: int

    def _copies(self) -> int:
        return 2 if any(imaginary for _, imaginary in self.multipliers) else 1

    def _in_floats(self, A: Array, C: Array) -> Any:
        v, B = C, np.linalg.matrix_power(A, self.period)
        for _ in range(self.period - 1):
            v = C + A @ v
        numbers = [complex(*multiplier) for multiplier in self.multipliers]
        return np.array([np.linalg.solve(np.eye(len(C)) - number * B, v) for number in numbers])

    def _in_arb(self) -> flint.arb_mat:
        A, C, identity = arb_matrix(self.A), arb_matrix(self.C), arb_matrix(np.eye(len(self.C)))
        v, B = C, (A**self.period).mid()
        for _ in range(self.period - 1):
            v = (C + A * v).mid()
        rows = []
        for multiplier in self.multipliers:
            real, imaginary = (flint.arb(flint.fmpq(x.numerator, x.denominator)) for x in multiplier)
            if self._copies() == 1:
                rows.append((identity - B * real).solve(v, algorithm="approx").entries())
                continue
            shifted = flint.acb_mat(identity) - flint.acb_mat(B) * flint.acb(real, imaginary)
            column = shifted.solve(flint.acb_mat(v), algorithm="approx")
            # The real form [[X, Y], [−Y, X]] of X + iY has each of its singular values twice.
            X, Y = column.real, column.imag
            rows += [X.entries() + Y.entries(), (-Y).entries() + X.entries()]
        return flint.arb_mat(rows).mid()
