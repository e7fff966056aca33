"""How fast the derivatives of the iterates of ψ can grow."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rctheory.numerics.ball import Ball
from rctheory.numerics.powers import lengths, moduli_norms, radius_below
from rctheory.numerics.rounding import inflated
from rctheory.numerics.soundness import SLACK
from rctheory.systems.formula import SmoothMap
from rctheory.systems.manifolds import Space
from rctheory.validation import Array

_MOST_ITERATES = 48
ORBIT_MARGIN = 1e-9
"""Far more than one step of a computed orbit loses outside its formula, in reducing angles."""


@dataclass(frozen=True, eq=False)
class Growth:
    """Rigorous bounds on products of Dψ, along true orbits and along orbits computed with rounding."""

    norms: tuple[float, ...]
    """At least sup‖Dψᵏ‖, for k = 1, 2, …."""
    majorant: Array | None = None
    """At least sup|Dψ|, entry by entry. For a triangular map its powers grow far slower than its norm."""
    distortion: float = 1.0
    """If the majorant is that of h⁻¹∘ψ∘h instead, at least sup‖Dh‖·sup‖Dh⁻¹‖."""

    @classmethod
    def from_slopes(cls, slopes: Array) -> Growth:
        """From entrywise bounds on Dψ over cells."""
        majorant = slopes.max(axis=0)
        return cls((float(min(moduli_norms(majorant), lengths(lengths(slopes)).max())),), majorant)

    @classmethod
    def from_iterates(cls, psi: SmoothMap, manifold: Space) -> Growth:
        """Follow cells along ψ for as long as that lowers the bound on Λ."""
        one_step = cls.from_slopes(psi.slopes)
        norms = list(one_step.norms)
        cells, product = manifold.cover(2**12), Ball(np.eye(manifold.coordinates))
        # The margin holds every orbit that float64 can compute in place of the true one.
        margin = Ball(0.0, ORBIT_MARGIN + 2 * psi.bounds(np.float64).rounding[0])
        for k in range(1, _MOST_ITERATES + 1):
            cells, step = psi.jet(cells, 1)
            cells, product = cells + margin, step @ product
            if not np.isfinite(product.rad).all():
                break
            if k > 1:
                norms.append(float(moduli_norms(product.magnitude).max()))
            if k >= 4 + 2 * _best_stride(norms):
                break
        return cls(tuple(norms), one_step.majorant)

    @property
    def lipschitz(self) -> float:
        """At least sup‖Dψ‖."""
        return self.norms[0]

    @cached_property
    def _rate_from_norms(self) -> float:
        stride = _best_stride(self.norms)
        return self.norms[stride - 1] ** (1 / stride) * SLACK

    @cached_property
    def rate(self) -> float:
        """At least Λ = lim sup‖Dψᵏ‖^(1/k)."""
        if self.majorant is not None:
            estimate = float(np.abs(np.linalg.eigvals(self.majorant)).max()) * (1 + 1e-7)
            if estimate < self._rate_from_norms and radius_below(self.majorant, estimate):
                return estimate
        return self._rate_from_norms

    def overshoot(self, rate: float) -> float:
        """A constant K with ‖Dψʲ‖ ≤ K·rateʲ for every j. ``rate`` must exceed ``self.rate``."""
        # Once one power is below the envelope with K = 1, no later power exceeds the largest before it.
        if self.majorant is None or rate >= self._rate_from_norms:
            early = self.norms[: _best_stride(self.norms) - 1]
            return max([1.0, *(norm / rate**k * SLACK for k, norm in enumerate(early, 1))])
        step = inflated(self.majorant / rate, 1)
        powers = np.eye(len(step))[None]
        while moduli_norms(step) > 1:
            powers = np.concatenate([powers, inflated(powers @ step, 2 * len(step))])
            step = inflated(step @ step, 2 * len(step))
        return float(moduli_norms(powers).max()) * self.distortion * SLACK


def _best_stride(norms: tuple[float, ...] | list[float]) -> int:
    return int(np.argmin(np.log(norms) / np.arange(1, len(norms) + 1))) + 1
