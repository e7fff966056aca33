"""The generalized synchronization: the state that a reservoir settles to, as a function of the point."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rctheory.numerics.ball import Ball
from rctheory.numerics.powers import krylov_series, lengths
from rctheory.numerics.soundness import EPS, SLACK
from rctheory.reservoirs import LinearReservoir, Reservoir
from rctheory.systems.observations import Observation
from rctheory.systems.system import System
from rctheory.theory.pullback import forgetting_time, pulled_back
from rctheory.theory.radius_conditions import readable_limit
from rctheory.theory.reservoir_checks import require_reservoir
from rctheory.theory.series_values import SeriesValues
from rctheory.theory.truncation import Truncation, radius_limit, radius_under, truncate
from rctheory.validation import MAX_SERIES_LENGTH, Array, Seed, instance, positive_number, whole_number

if TYPE_CHECKING:
    from rctheory.theory.echo_state import Contraction

_DISCARDED_AT_ONCE = 4096
_SMOOTHNESS = ("exist", "be differentiable", "be twice differentiable")
_ALONG_A_RUN = "use check_synchronization, which follows a trajectory"


class Obstacle(NamedTuple):
    reason: str
    advice: str


class Synchronization:
    """A reservoir driven by an observation of a system, and the map f from each point to the state there.

    Any reservoir on any system has states `along` a trajectory. Where the system has an inverse ψ, f also
    has values at any point: f(m) = Σ_{j≥0} AʲC ω(ψʲm) for a stable linear reservoir, and the limit of runs
    from the far past for a tanh reservoir that is proved to contract.

    Either is cut where the rest is below ``tol``, and a series is summed in extended precision where float64
    would add much more than that. Derivatives are along the manifold's orthonormal frame. One that is not
    known to exist is refused.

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
        self, system: System, observation: Observation, reservoir: Reservoir, tol: float = 1e-12
    ) -> None:
        self.system = instance("system", system, System)
        if not isinstance(observation, Observation):
            raise ValueError(
                f"observation must be an Observation, not a {type(observation).__name__}; "
                "FormulaObservation converts a function"
            )
        self.observation = observation.on(system.manifold)
        self.reservoir = require_reservoir(reservoir)
        self.tol = positive_number("tol", tol)
        if self.observation.outputs != reservoir.inputs:
            raise ValueError(
                f"the reservoir has {reservoir.inputs} input{'s' * (reservoir.inputs > 1)}, so the "
                f"observation must give as many values, not {self.observation.outputs}"
            )
        self._values: dict[int, list[SeriesValues]] = {}

    def along(self, steps: int, *, discard: int = 1000, rng: Seed = None) -> tuple[Array, Array]:
        """The points of a settled trajectory and the states (T, N) at each, after ``discard`` steps from rest.

        >>> import rctheory as rc
        >>> x = rc.FormulaObservation(lambda x, y: x)
        >>> f = Synchronization(rc.systems.get("henon"), x, rc.LinearReservoir.takens(2))
        >>> points, states = f.along(5, rng=0)
        >>> np.allclose(states * [1, 0.3], points)
        True
        """
        steps = whole_number("steps", steps, most=MAX_SERIES_LENGTH)
        discard = whole_number("discard", discard, least=0, most=MAX_SERIES_LENGTH - steps)
        points = self.system.settled_trajectory(discard + steps, rng=rng)
        inputs, state = self.observation(points), None
        for start in range(0, discard, _DISCARDED_AT_ONCE):
            state = self.reservoir.drive(inputs[:discard][start:][:_DISCARDED_AT_ONCE], initial=state)[-1]
        return points[discard:], self.reservoir.drive(inputs[discard:], initial=state)

    def __call__(self, points: ArrayLike) -> Array:
        """f at each of P points, of shape (P, N)."""
        return self.derivative(points, 0)

    def jacobian(self, points: ArrayLike) -> Array:
        """Df, of shape (P, N, q)."""
        return self.derivative(points, 1)

    def hessian(self, points: ArrayLike) -> Array:
        """D²f of a linear reservoir, of shape (P, N, q, q). On the sphere it is the covariant derivative."""
        return self.derivative(points, 2)

    def derivative(self, points: ArrayLike, order: int, *, terms: int | None = None) -> Array:
        """The derivative of order 0, 1 or 2, or the part of it that the last ``terms`` observations give."""
        order = whole_number("order", order, least=0, most=2)
        if not isinstance(self.reservoir, LinearReservoir):
            return self._pulled_back(points, order, terms)
        series = self._series(order)
        if terms is not None:
            whole_number("terms", terms, least=0, most=max(each.cut.terms for each in series))
        total = series[0].at(points, terms)
        for each in series[1:]:
            total += each.at(points, terms)
        return total + self._rest_state.mid if order == 0 and self.reservoir.bias.any() else total

    @property
    def error_bound(self) -> float:
        """For a linear reservoir, a bound on the Euclidean error of each row of ``f(points)``, with rounding."""
        return self.derivative_error_bound(0)

    def derivative_error_bound(self, order: int) -> float:
        """The same bound for ``jacobian`` (order 1) or ``hessian`` (2), applied to unit tangent vectors."""
        series = self._series(order)
        parts = [(each.error, each.cut.tails[0]) for each in series]
        if order == 0 and self.reservoir.bias.any():
            parts.append((float(lengths(self._rest_state.rad)), lengths(self._rest_state.mid)))
        error, size = np.sum(parts, axis=0)
        return float(error if len(parts) == 1 else (error + len(parts) * EPS * (size + error)) * SLACK)

    def truncation(self, order: int = 0, tol: float | None = None) -> Truncation:
        """For a linear reservoir with one input, the terms kept for a derivative and the bounds on the rest."""
        if self._linear().inputs > 1:
            raise ValueError("each input has a series of its own: take the truncations of f.channels")
        if tol is None:
            return self._series(order)[0].cut
        order = whole_number("order", order, least=0, most=2)
        return truncate(self.system, self.observation, self._linear(), order, positive_number("tol", tol))

    @cached_property
    def channels(self) -> tuple[Synchronization, ...]:
        """For a linear reservoir, what each input adds to f. A bias adds only a constant."""
        reservoir = self._linear()
        if reservoir.inputs == 1 and not reservoir.bias.any():
            return (self,)
        return tuple(
            Synchronization(
                self.system, component, LinearReservoir(reservoir.A, column), self.tol / reservoir.inputs
            )
            for component, column in zip(self.observation.components, reservoir.input_matrix.T, strict=True)
        )

    @cached_property
    def contraction(self) -> Contraction | None:
        """A norm in which every step of a tanh reservoir is proved to contract, if one is found."""
        from rctheory.theory.echo_state import contraction_certificate

        return contraction_certificate(self.reservoir)

    def obstacle(self, order: int) -> Obstacle | None:
        """Why the derivative of this order has no known value at every point, if it has none."""
        unknown = f"f is not known to {_SMOOTHNESS[order]}"
        if self.system.psi is None:
            return Obstacle(f"{self.system.name} has no inverse, so a point has no known past", _ALONG_A_RUN)
        limit = radius_limit(self.system, order)
        if isinstance(self.reservoir, LinearReservoir):
            known = radius_under(self.reservoir, limit) is not None
            return (
                None if known else Obstacle(unknown, f"use a spectral radius below {readable_limit(limit)}")
            )
        if order > 1:
            return Obstacle("a tanh reservoir has only f and Df", "use a linear reservoir")
        if self.contraction is None:
            reason = f"{unknown}, since no contraction was proved"
            return Obstacle(reason, f"use a smaller spectral radius, or {_ALONG_A_RUN}")
        if self.contraction.rate >= limit:
            reason = f"{unknown}, since the proved contraction is only {self.contraction.rate:.4g}"
            return Obstacle(reason, f"bring it below {readable_limit(limit)} with a smaller spectral radius")
        return None

    def _linear(self) -> LinearReservoir:
        if not isinstance(self.reservoir, LinearReservoir):
            raise ValueError("only a linear reservoir has a series; prove_embedding encloses a tanh one")
        return self.reservoir

    def _series(self, order: int) -> list[SeriesValues]:
        if whole_number("order", order, least=0, most=2) not in self._values:
            self._values[order] = [
                SeriesValues.within(self.system, each.observation, each._linear(), order, each.tol)
                for each in self.channels
            ]
        return self._values[order]

    @cached_property
    def _rest_state(self) -> Ball:
        """Σ Aʲ·bias."""
        series = krylov_series(self.reservoir.dense_A, self.reservoir.bias, 1.0, self.tol / 4)
        if series is None:
            raise ValueError("reservoir: the response to its bias overflows or does not settle")
        return series.terms.sum(axis=0) + Ball(0.0, series.tails[-1])

    def _pulled_back(self, points: ArrayLike, order: int, terms: int | None) -> Array:
        if obstacle := self.obstacle(order):
            raise ValueError("; ".join(obstacle))
        assert self.contraction is not None
        ratio = self.contraction.rate / radius_limit(self.system, order)
        # States differ by at most 2√N, and the change of norm can cost its condition number.
        size = 2 * self.reservoir.size**0.5 * self.contraction.upper / self.contraction.lower
        if order:
            slope = sum(each.bounds(np.float64).size[1] for each in self.observation.components)
            size *= 1 + slope * np.linalg.norm(self.reservoir.input_matrix)
        # The growth of Dψʲ may overshoot its rate, and each forgotten step disturbs the later slopes.
        depth = forgetting_time(ratio, self.tol / size / 1000**order)
        depth = depth if terms is None else whole_number("terms", terms, most=depth)
        checked = self.system.manifold.points(points)
        return pulled_back(self.system, self.observation, self.reservoir, checked, order, depth)
