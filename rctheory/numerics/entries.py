"""A square matrix as a list of exact entries, which is how a sparse one stays sparse in exact arithmetic."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rctheory.numerics.rational import Exact, integers_and_unit
from rctheory.validation import Array


@dataclass(frozen=True, eq=False)
class Entries:
    """The matrix ``unit`` × ``values``. Entries go row by row: the whole diagonal, and all others that are not zero.

    >>> Entries.of(np.array([[0, 0.5], [0, 2]])).in_integers().dense().tolist()
    [[0, 1], [0, 4]]
    """

    size: int
    rows: NDArray[Any]
    columns: NDArray[Any]
    values: Exact
    unit: Fraction = Fraction(1)

    @classmethod
    def of(cls, A: Any) -> Entries:
        """The entries of an exact array, or of a CSR array of floats."""
        if isinstance(A, Entries):
            return A
        size = A.shape[0]
        if not sparse.issparse(A):
            rows, columns = np.nonzero((A != 0) | np.eye(size, dtype=bool))
            return cls(size, rows, columns, A[rows, columns])
        # Unlike addition, building from coordinates keeps the zeros that mark the diagonal.
        given, units = A.tocoo(), np.arange(size)
        places = np.append(given.row, units), np.append(given.col, units)
        padded = sparse.csr_array((np.append(given.data, np.zeros(size)), places), A.shape).tocoo()
        return cls(size, padded.row, padded.col, padded.data)

    @cached_property
    def on_diagonal(self) -> NDArray[np.bool_]:
        return self.rows == self.columns

    @cached_property
    def starts(self) -> NDArray[np.int64]:
        """Where each row begins, and where the last ends."""
        return np.searchsorted(self.rows, np.arange(self.size + 1))

    def dense(self, values: Exact | None = None) -> Exact:
        """The array with these values, or with its own, in place. The unit is left out."""
        values = self.values if values is None else values
        matrix = np.zeros((self.size, self.size), values.dtype)
        matrix[self.rows, self.columns] = values
        return matrix

    def csr(self, values: NDArray[Any]) -> Any:
        """The sparse array with these values in place."""
        # SciPy's graph routines want 32-bit indices.
        places = self.columns.astype(np.int32), self.starts.astype(np.int32)
        return sparse.csr_array((values, *places), (self.size, self.size))

    def times(self, values: Exact, vector: Exact) -> Exact:
        """The product with a vector of the matrix that has these values in place."""
        return np.add.reduceat(values * vector[self.columns], self.starts[:-1])

    def among(self, states: NDArray[np.bool_]) -> Entries:
        """The principal submatrix."""
        kept, numbers = states[self.rows] & states[self.columns], np.cumsum(states) - 1
        rows, columns = numbers[self.rows[kept]], numbers[self.columns[kept]]
        return Entries(int(states.sum()), rows, columns, self.values[kept], self.unit)

    def in_integers(self) -> Entries:
        """The same matrix, with Python integers that share no factor as its values."""
        integers, unit = integers_and_unit(self.values)
        return replace(self, values=integers, unit=self.unit * unit)

    def without_common_diagonal(self) -> Entries:
        """A − cI if the whole diagonal is c, and otherwise A."""
        diagonal = self.values[self.on_diagonal]
        if (diagonal != diagonal[0]).any():
            return self
        return replace(self, values=np.where(self.on_diagonal, 0, self.values))

    def leaky(self, leak: float | Array) -> Entries:
        """diag(1 − leak) + diag(leak)·A, with nothing rounded."""
        integers, (rates, rate_unit) = self.in_integers(), integers_and_unit(np.full(self.size, leak))
        top, bottom = integers.unit.as_integer_ratio()
        rates, whole = rates * rate_unit.numerator, rate_unit.denominator
        values = rates[self.rows] * top * integers.values
        values[self.on_diagonal] += (whole - rates) * bottom
        return replace(self, values=values, unit=Fraction(1, whole * bottom))
