"""The generalized synchronization of a linear reservoir, and its first two derivatives."""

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
from rctheory.validation import Array, instance, positive_number, whole_number

# The rounding bound is a worst case, far above the true error, so float64 serves until it is this many tol.
_ROUNDING_ALLOWANCE = 20
# For following orbits and for adding terms, cheapest first. Long doubles have no BLAS.
_PRECISIONS = ((np.float64, np.float64), (np.longdouble, np.float64), (np.longdouble, np.longdouble))


@dataclass(frozen=True)
class _Plan:
    cut: Truncation
    dtype: type
    sum_type: type
    error: float


class Synchronization:
    """f(m) = Σ_{j≥0} AʲC ω(ψʲm): the state that the reservoir settles to when the system is at m.

    Each series is cut where its tail is proved to be below ``tol``. Where float64 would add much more than
    that, the work is done in extended precision. Derivatives are along the manifold's orthonormal frame, and
    a derivative whose series is not known to converge is refused.

    >>> import rctheory as rc
    >>> omega = rc.TrigObservation([[1]], [1.0], [0.0])
    >>> f = Synchronization(rc.systems.get("north-south"), omega, rc.LinearReservoir([[0.75]], [1]))
    >>> f([[0.0]]).round(9), f.error_bound < 1e-10
    (array([[4.]]), True)
    >>> f.hessian([[0.0]])
    Traceback (most recent call last):
    ValueError: reservoir: the series for D²f is not known to converge; use a spectral radius below 0.64 ...
    """

    def __init__(
        self, system: System, observation: Observation, reservoir: LinearReservoir, tol: float = 1e-12
    ) -> None:
        self.system = instance("system", system, System)
        self.observation = instance("observation", observation, Observation)
        self.reservoir = instance("reservoir", reservoir, LinearReservoir)
        self.tol = positive_number("tol", tol)
        if observation.manifold != system.manifold:
            raise ValueError(
                f"observation is defined on {observation.manifold}, but {system.name} is on {system.manifold}"
            )
        self._plans: dict[int, _Plan] = {}
        self._plan(0)

    def __call__(self, points: ArrayLike) -> Array:
        """f at each of P points, of shape (P, N)."""
        return self.derivative(points, 0)

    def jacobian(self, points: ArrayLike) -> Array:
        """Df, of shape (P, N, q)."""
        return self.derivative(points, 1)

    def hessian(self, points: ArrayLike) -> Array:
        """D²f, of shape (P, N, q, q). On the sphere it is the covariant second derivative."""
        return self.derivative(points, 2)

    @property
    def error_bound(self) -> float:
        """A bound on the Euclidean error of every row of ``f(points)``, tail and rounding included."""
        return self.derivative_error_bound(0)

    def derivative_error_bound(self, order: int) -> float:
        """The same bound for ``jacobian`` (order 1) or ``hessian`` (2), applied to unit tangent vectors."""
        return self._plan(order).error

    def truncation(self, order: int = 0, tol: float | None = None) -> Truncation:
        """The terms kept for this derivative, and the bounds on the rest."""
        if tol is None:
            return self._plan(order).cut
        order = whole_number("order", order, least=0, most=2)
        return truncate(self.system, self.observation, self.reservoir, order, positive_number("tol", tol))

    def derivative(self, points: ArrayLike, order: int, *, terms: int | None = None) -> Array:
        """The derivative of order 0, 1 or 2, or the sum of only its first ``terms`` terms."""
        plan = self._plan(order)
        if terms is not None:
            whole_number("terms", terms, least=0, most=plan.cut.terms)
        checked = self.system.manifold.points(points, plan.dtype)
        coefficients, rate = {order: plan.cut.coefficients.mid[:terms]}, plan.cut.rate
        return filtered_delays(self.system, self.observation, checked, coefficients, rate, plan.sum_type)[
            order
        ]

    def _plan(self, order: int) -> _Plan:
        if order not in self._plans:
            cut = self.truncation(order, self.tol / 2)
            rounding = partial(rounding_error, self.system, self.observation, cut)
            plans = (_Plan(cut, each, added, cut.tail + rounding(each, added)) for each, added in _PRECISIONS)
            best = next(plans)
            while best.error > _ROUNDING_ALLOWANCE * self.tol and (plan := next(plans, None)):
                best = plan if plan.error < best.error / 2 else best
            self._plans[order] = best
        return self._plans[order]
