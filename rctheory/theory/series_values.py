"""The synchronization of a linear reservoir with one input, summed to a tolerance."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from rctheory.reservoirs import LinearReservoir
from rctheory.systems.observations import Observation
from rctheory.systems.system import System
from rctheory.theory.delays import filtered_delays
from rctheory.theory.truncation import Truncation, rounding_error, truncate
from rctheory.validation import Array

# The rounding bound is a worst case, far above the true error, so float64 serves until it is this many tol.
_ROUNDING_ALLOWANCE = 20
# For following orbits and for adding terms, cheapest first. Long doubles have no BLAS.
_PRECISIONS = ((np.float64, np.float64), (np.longdouble, np.float64), (np.longdouble, np.longdouble))


@dataclass(frozen=True)
class SeriesValues:
    """One derivative of Σ AʲC ω∘ψʲ: where it is cut, in what precision it is summed, and its error."""

    system: System
    observation: Observation
    cut: Truncation
    dtype: type
    sum_type: type
    error: float

    @classmethod
    def within(
        cls, system: System, observation: Observation, reservoir: LinearReservoir, order: int, tol: float
    ) -> SeriesValues:
        cut = truncate(system, observation, reservoir, order, tol / 2)
        rounding = partial(rounding_error, system, observation, cut)
        plans = (
            cls(system, observation, cut, each, added, cut.tail + rounding(each, added))
            for each, added in _PRECISIONS
        )
        best = next(plans)
        while best.error > _ROUNDING_ALLOWANCE * tol and (plan := next(plans, None)):
            best = plan if plan.error < best.error / 2 else best
        return best

    def at(self, points: ArrayLike, terms: int | None = None) -> Array:
        cut, checked = self.cut, self.system.manifold.points(points, self.dtype)
        coefficients = {cut.order: cut.coefficients.mid[:terms]}
        sums = filtered_delays(self.system, self.observation, checked, coefficients, cut.rate, self.sum_type)
        return sums[cut.order]
