"""The layout of a Taylor model: which row holds which coefficient."""

from __future__ import annotations

from functools import cache
from itertools import product

import numpy as np

from rctheory.numerics.soundness import FLOOR, SLACK
from rctheory.validation import Array

# A higher order buys larger cells at a higher price for each. These are the fastest on the catalogue.
_ORDERS = {1: 7, 2: 5, 3: 5}
_ORDER_OTHERWISE = 3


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
        pairs = np.argwhere(self.degrees[:, None] + self.degrees <= order)
        self.products = np.array([(a, b, self.row(self.exponents[a] + self.exponents[b])) for a, b in pairs])
        """Rows (a, b, a·b) for the products that are kept, by rising degree of a."""

    def row(self, exponents: np.ndarray) -> int:
        return self._rows[tuple(exponents)]

    def first_product(self, degree: int) -> int:
        """Where ``products`` starts for a first factor that has no terms below this degree."""
        return int(np.searchsorted(self.degrees[self.products[:, 0]], degree))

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
