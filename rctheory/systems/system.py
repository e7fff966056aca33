"""A diffeomorphism of a compact manifold, with what is known about its periodic orbits."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rctheory.systems.formula import SmoothMap
from rctheory.systems.growth import Growth
from rctheory.systems.manifolds import Manifold
from rctheory.validation import Array

Census = Literal["complete", "infinite", "partial"]


@dataclass(frozen=True, eq=False)
class PeriodicOrbit:
    """One point of an orbit of least period n, and the eigenvalues of D(ψⁿ) there, ψ being the inverse map."""

    point: Array
    period: int
    multipliers: NDArray[np.complex128]
    multiplier_error: float
    """Each true multiplier is within this distance of its entry in ``multipliers``."""
    distinct: bool | None
    """Whether the true multipliers differ from each other; None if that is not decided."""


@dataclass(frozen=True, eq=False)
class System:
    """A diffeomorphism φ and its inverse ψ. Get one from ``systems.get`` or ``systems.from_formula``."""

    name: str
    manifold: Manifold = field(repr=False)
    phi: SmoothMap = field(repr=False)
    psi: SmoothMap = field(repr=False)
    orbits: tuple[PeriodicOrbit, ...] = field(repr=False)
    census: Census = field(repr=False)
    """Whether ``orbits`` is every periodic orbit, a few of infinitely many, or what a search found."""
    census_note: str = field(repr=False)
    recipe: Mapping[str, Any] = field(repr=False)
    growth: Growth = field(repr=False)

    @property
    def dimension(self) -> int:
        """q, the dimension of the manifold."""
        return self.manifold.dimension

    @property
    def period_lcm(self) -> int:
        """ℓ, the least common multiple of the periods in ``orbits``; 1 if there are none."""
        return math.lcm(*(orbit.period for orbit in self.orbits))

    @property
    def least_size(self) -> int:
        """The least N that Theorem 4.1 covers."""
        return max(2 * self.dimension, self.period_lcm) + 1

    def forward(self, points: ArrayLike) -> Array:
        """φ at each point."""
        return self.manifold.wrap(self.phi.jet(self.manifold.points(points), 0)[0])

    def inverse(self, points: ArrayLike) -> Array:
        """ψ at each point."""
        return self.manifold.wrap(self.psi.jet(self.manifold.points(points), 0)[0])

    def forward_jacobian(self, points: ArrayLike) -> Array:
        """Dφ, of shape (P, q, q), from the frame at each point to the frame at its image."""
        return self._jacobian(self.phi, points)

    def inverse_jacobian(self, points: ArrayLike) -> Array:
        """Dψ, of shape (P, q, q), from the frame at each point to the frame at its image."""
        return self._jacobian(self.psi, points)

    def _jacobian(self, mapping: SmoothMap, points: ArrayLike) -> Array:
        checked = self.manifold.points(points)
        images, derivative = mapping.jet(checked, 1)
        return self.manifold.frame(images).swapaxes(1, 2) @ derivative @ self.manifold.frame(checked)

    def trajectory(self, start: ArrayLike, steps: int) -> Array:
        """``steps`` consecutive points of the forward orbit, the first being ``start``."""
        path = np.empty((steps, self.manifold.coordinates))
        point = self.manifold.points(start)
        for row in path:
            row[:] = point
            point = self.manifold.wrap(self.phi.jet(point, 0)[0])
        return path

    def to_dict(self) -> dict[str, Any]:
        """Plain data from which ``systems.from_dict`` rebuilds this system exactly."""
        return dict(self.recipe)
