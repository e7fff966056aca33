"""The layout of a Taylor model: which row holds which coefficient."""

from __future__ import annotations

from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from rctheory.numerics.soundness import FLOOR, SLACK
from rctheory.validation import Array

# A higher order buys larger cells at a higher price for each. These are the fastest on the catalogue.
_ORDERS = {1: 7, 2: 5, 3: 5}
_ORDER_OTHERWISE = 3


class Layout(NamedTuple):
    """What the kernels need to know about the monomials."""

    weights: Array
    starts: Any
    """The first row of each degree, and then the number of terms."""
    products: Any
    """Pairs of rows whose product is kept, by table and then by the row of that product."""
    ends: Any
    """Where those of each row start. Table 0 has all, and table k those of δᵏ·δ for δ without a constant."""


class Monomials:
    """The monomials in q variables up to an order, by rising degree: 1, t₁, …, t_q, t₁², …"""

    def __init__(self, dimension: int, order: int) -> None:
        self.dimension, self.order = dimension, order
        powers = [row for row in product(range(order, -1, -1), repeat=dimension) if sum(row) <= order]
        self.exponents = np.array(sorted(powers, key=sum))
        self.degrees = self.exponents.sum(axis=1)
        self.terms = len(powers)
        self.rows = self.terms + dimension + 1
        self.weights = np.ascontiguousarray(np.vstack([np.ones(self.terms), self.exponents.T]))
        """The largest modulus on the cube of each monomial, and of each of its derivatives."""
        self.even = (self.exponents % 2 == 0).all(axis=1)
        self._rows = {tuple(row): index for index, row in enumerate(self.exponents)}
        self.layout = self._layout()

    def _layout(self) -> Layout:
        pairs = np.argwhere(self.degrees[:, None] + self.degrees <= self.order)
        rows = np.array([self.row(self.exponents[a] + self.exponents[b]) for a, b in pairs])
        pairs, rows = pairs[np.argsort(rows, kind="stable")], np.sort(rows)
        first, second = self.degrees[pairs].T
        tables = [first >= 0, *((first >= k) & (second > 0) for k in range(1, self.order + 1))]
        starts = np.cumsum([0, *(table.sum() for table in tables[:-1])])
        ends = [np.searchsorted(rows[table], np.arange(self.terms + 1)) for table in tables]
        return Layout(
            self.weights,
            np.searchsorted(self.degrees, np.arange(self.order + 2)),
            np.concatenate([pairs[table] for table in tables]),
            ends + starts[:, None],
        )

    def row(self, exponents: np.ndarray) -> int:
        return self._rows[tuple(exponents)]

    def norms(self, models: Array) -> Array:
        """Bounds (…, q + 1, cells) on the value and derivatives of models (…, rows, cells)."""
        polynomial = self.weights @ abs(models[..., : self.terms, :])
        return (polynomial + models[..., self.terms :, :]) * SLACK + FLOOR

    def coordinates(self, centres: Array, halves: Array) -> Array:
        """Exact models of centre + half·t, one for each column of ``centres``."""
        models = np.zeros((centres.shape[1], self.rows, len(centres)))
        models[:, 0] = centres.T
        for axis in range(self.dimension):
            models[axis, 1 + axis] = halves[:, axis]
        return models


@cache
def monomials(dimension: int) -> Monomials:
    return Monomials(dimension, _ORDERS.get(dimension, _ORDER_OTHERWISE))
