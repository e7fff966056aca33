"""A linear image of a synchronization in which no direction is negligible.

A linear isomorphism changes neither immersion nor injectivity. It is applied to the vectors AʲC before they
are summed, so stretching the weak directions does not stretch the rounding of the sum.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from rctheory.systems.observations import Observation
from rctheory.systems.system import System
from rctheory.theory.delays import filtered_delays
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array

_WEAKEST_DIRECTION = 1e-12
_LARGEST_STRETCH = 1e4


@dataclass(frozen=True)
class Whitened:
    system: System
    observation: Observation
    coefficients: Array
    """Row j multiplies ω∘ψʲ / rateʲ."""
    rate: float
    strengths: Array
    """For each coordinate, the share of the largest singular value of [C, AC, …] that it had."""

    @classmethod
    def from_coefficients(cls, f: Synchronization) -> Whitened:
        """With orthonormal filters, strongest first. Directions that float64 cannot resolve are dropped."""
        size = f.observation.bounds(np.float64).size
        scale = float(np.abs(f.reservoir.C).max())
        cut = f.truncation(1, max(1e-22 * scale * size[1], 1e-300))
        scaled = cut.coefficients.mid
        columns = np.maximum(np.abs(scaled).max(axis=0), 1e-300)
        plain = scaled / columns * cut.rate ** -np.arange(cut.terms, dtype=float)[:, None]
        _, singular, directions = np.linalg.svd(plain, full_matrices=False)
        kept = singular > _WEAKEST_DIRECTION * singular[0]
        filters = scaled / columns @ directions[kept].T / singular[kept] / max(size[0], 1e-300)
        return cls(f.system, f.observation, filters, cut.rate, singular[kept] / max(singular[0], 1e-300))

    def strongest(self, count: int) -> Whitened:
        return replace(self, coefficients=self.coefficients[:, :count], strengths=self.strengths[:count])

    def spread_over(self, points: Array) -> Whitened:
        """With unit variance over ``points`` in every direction that varies enough to be stretched so far."""
        values = self.shortened(1e-6)._sums(points, 0)[0]
        variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(values.T)))
        stretch = np.maximum(variances, _LARGEST_STRETCH**-2) ** -0.5
        return replace(self, coefficients=self.coefficients @ directions * stretch)

    def shortened(self, tol: float) -> Whitened:
        """Without the last terms, whose coefficients add up to less than ``tol`` of the whole."""
        tails = np.cumsum(np.abs(self.coefficients).max(axis=1, initial=0)[::-1])
        return replace(
            self, coefficients=self.coefficients[: max(1, np.count_nonzero(tails > tol * tails[-1]))]
        )

    def jet(self, points: Array) -> tuple[Array, Array]:
        """Values (P, r) and derivatives (P, r, q)."""
        sums = self._sums(points, 1)
        return sums[0], sums[1]

    def _sums(self, points: Array, order: int) -> dict[int, Array]:
        decay = self.rate ** -np.arange(len(self.coefficients), dtype=float)[:, None]
        by_order = dict(enumerate([self.coefficients * decay, self.coefficients][: order + 1]))
        return filtered_delays(self.system, self.observation, points, by_order, self.rate)
