"""A linear image of a synchronization in which no direction is negligible.

A linear isomorphism changes neither immersion nor injectivity.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rctheory.reservoirs import LinearReservoir
from rctheory.systems.observations import Observation
from rctheory.systems.system import System
from rctheory.theory.delays import filtered_delays
from rctheory.theory.pullback import pulled_back
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array

_WEAKEST_DIRECTION = 1e-12
_LARGEST_STRETCH = 1e4
_MOST_POINTS, _DEEPEST = 8192, 2**14


@dataclass(frozen=True)
class Whitened(ABC):
    """Before any stretch, the strongest coordinate comes first and each is rounded by about 10⁻¹⁶."""

    system: System
    strengths: Array
    """For each coordinate, its share of the largest singular value of [C, AC, …]. They are 1 for tanh."""

    @staticmethod
    def of(f: Synchronization) -> Whitened:
        return WhitenedSeries.of(f) if isinstance(f.reservoir, LinearReservoir) else Runs.of(f)

    @abstractmethod
    def times(self, matrix: Array) -> Self:
        """With the row of coordinates multiplied by ``matrix``."""

    @abstractmethod
    def shortened(self, tol: float) -> Self:
        """Without the distant past, whose share is below ``tol``."""

    @abstractmethod
    def jet(self, points: Array, order: int = 1) -> list[Array]:
        """Values (P, r) and, for order 1, derivatives (P, r, q)."""

    def strongest(self, count: int) -> Self:
        """So many coordinates, and zeros if they are fewer than q, so that Df has q singular values."""
        matrix = np.eye(len(self.strengths), max(count, self.system.dimension))
        return replace(self.times(matrix), strengths=self.strengths[:count])

    def spread_over(self, points: Array) -> Self:
        """With unit variance over ``points`` in every direction that varies enough to be stretched so far."""
        values = self.shortened(1e-6).jet(points[:: (len(points) // _MOST_POINTS) * 2 + 1], 0)[0]
        variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(values.T)))
        return self.times(directions * np.maximum(variances, _LARGEST_STRETCH**-2) ** -0.5)

    def principal_axes(self) -> tuple[Array, Array]:
        """The standard deviation along each axis, accurate down to rounding, and the axes as columns."""
        points = self.system.manifold.sample(64 + 2 * len(self.strengths), rng=0)
        values = self.shortened(1e-17).jet(points, 0)[0]
        _, singular, axes = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
        return singular / np.sqrt(len(points)), axes.T


@dataclass(frozen=True)
class WhitenedSeries(Whitened):
    """For a linear reservoir. The matrix is applied to the vectors AʲC before they are summed, so stretching
    the weak directions does not stretch the rounding of the sum."""

    observations: tuple[Observation, ...]
    coefficients: Array
    """Entry [i, j] multiplies ωᵢ∘ψʲ / rateʲ."""
    rate: float

    @staticmethod
    def of(f: Synchronization) -> WhitenedSeries:
        """With orthonormal filters. Directions that float64 cannot resolve are dropped."""
        sizes = np.array([each.observation.bounds(np.float64).size[:2] for each in f.channels]).clip(1e-300)
        cuts = [
            each.truncation(1, max(1e-22 * float(np.abs(each.reservoir.C).max()) * slope, 1e-300))
            for each, slope in zip(f.channels, sizes[:, 1], strict=True)
        ]
        terms, rate = max(cut.terms for cut in cuts), cuts[0].rate
        scaled = np.array([np.pad(cut.coefficients.mid, [(0, terms - cut.terms), (0, 0)]) for cut in cuts])
        scaled *= (sizes[:, 0] / sizes[:, 0].max())[:, None, None]
        scaled /= np.maximum(np.abs(scaled).max(axis=(0, 1)), 1e-300)
        plain = np.vstack(list(scaled * rate ** -np.arange(terms, dtype=float)[:, None]))
        _, singular, directions = np.linalg.svd(plain, full_matrices=False)
        kept = singular > _WEAKEST_DIRECTION * singular[0]
        filters = scaled @ directions[kept].T / singular[kept] / sizes[:, :1, None]
        observations = tuple(each.observation for each in f.channels)
        return WhitenedSeries(
            f.system, singular[kept] / max(singular[0], 1e-300), observations, filters, rate
        )

    def times(self, matrix: Array) -> Self:
        return replace(self, coefficients=self.coefficients @ matrix)

    def shortened(self, tol: float) -> Self:
        tails = np.cumsum(np.abs(self.coefficients).max(axis=2, initial=0)[:, ::-1], axis=1)
        terms = np.count_nonzero(tails > tol * tails[:, -1:], axis=1).max()
        return replace(self, coefficients=self.coefficients[:, : max(1, terms)])

    def jet(self, points: Array, order: int = 1) -> list[Array]:
        decay = self.rate ** -np.arange(self.coefficients.shape[1], dtype=float)[:, None]
        parts = [
            filtered_delays(
                self.system, omega, points, dict(enumerate([rows * decay, rows][: order + 1])), self.rate
            )
            for omega, rows in zip(self.observations, self.coefficients, strict=True)
        ]
        return [sum((part[k] for part in parts[1:]), parts[0][k]) for k in range(order + 1)]


@dataclass(frozen=True)
class Runs(Whitened):
    """For a contracting tanh reservoir, which is run from ``depth`` steps in the past."""

    f: Synchronization
    matrix: Array
    depth: int
    tails: Array
    """Entry k is how much Df changed at some points when the depth went from 2ᵏ to 2ᵏ⁺¹, as a share of its size."""

    @staticmethod
    def of(f: Synchronization) -> Runs:
        """The proved contraction is far slower than the true one, so the depth is measured."""
        orbits = [orbit.point for orbit in f.system.orbits[:8]]
        points = np.array([*orbits, *f.system.manifold.sample(8, rng=0)])
        runs = Runs(f.system, np.ones(f.reservoir.size), f, np.eye(f.reservoir.size), 1, np.empty(0))
        values, slopes = runs.jet(points)
        while runs.tails.min(initial=1) > 1e-14 and runs.depth < _DEEPEST:
            values, deeper = replace(runs, depth=2 * runs.depth).jet(points)
            change = np.abs(deeper - slopes).max() / max(np.abs(deeper).max(), 1e-300)
            runs, slopes = replace(runs, depth=2 * runs.depth, tails=np.r_[runs.tails, change]), deeper
        runs = runs.times(runs.matrix / max(np.abs(values).max(), 1e-300))
        return runs.times(runs.principal_axes()[1])

    def times(self, matrix: Array) -> Self:
        return replace(self, matrix=self.matrix @ matrix)

    def shortened(self, tol: float) -> Self:
        # A stretch magnifies what was cut off.
        gains = np.linalg.norm(self.matrix, axis=0)
        needed = np.flatnonzero(self.tails * gains.max() > tol * gains[gains > 0].min())
        return replace(self, depth=min(self.depth, 2 ** int(needed.max(initial=0) + 1)))

    def jet(self, points: Array, order: int = 1) -> list[Array]:
        f = self.f
        jet = (
            pulled_back(f.system, f.observation, f.reservoir, points, k, self.depth) for k in range(order + 1)
        )
        return [np.einsum("pn...,nr->pr...", each, self.matrix, optimize=True) for each in jet]
