"""A map of a space, with what else is known about it: an inverse, its growth, orbits, a time step."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rctheory.systems.flows import RungeKutta
from rctheory.systems.formula import Formula, ForwardMap, SmoothMap
from rctheory.systems.growth import Growth
from rctheory.systems.manifolds import Box, Manifold, Space
from rctheory.systems.tracing import VARIABLES
from rctheory.validation import MAX_SERIES_LENGTH, Array, Seed, T, whole_number

Census = Literal["complete", "infinite", "partial"]
# None in a box. Any stands for it, so that code behind ``require_inverse`` need not test again.
_Absent = Any
_SETTLING_STEPS, _SETTLING_TIME, _MOST_SETTLING_STEPS = 10_000, 100.0, 10**6
_MOST_STARTS, _MOST_ESCAPES = 2000, 60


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


class _Lazy(Generic[T]):
    """A field that may be given as a function, which is called on first use."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, instance: Any, value: T | Callable[[], T]) -> None:
        vars(instance)[self._name] = value

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            raise AttributeError(self._name)  # This tells dataclass that the field has no default.
        if callable(value := vars(instance)[self._name]):
            vars(instance)[self._name] = value = value()
        return value


@dataclass(frozen=True, eq=False, repr=False)
class System:
    """A map φ of a torus, the sphere or a box. A flow is its Runge–Kutta map over one ``time_step``.

    Get one from ``systems.get``, ``random``, ``from_formula``, ``from_map`` or ``from_flow``. On a manifold φ is a
    diffeomorphism. In a box it need not be invertible, and ``psi`` and ``growth`` are None.

    >>> import rctheory as rc
    >>> lorenz = rc.systems.get("lorenz")
    >>> lorenz.time_step, lorenz.psi, lorenz.settled_trajectory(1000, rng=0).shape
    (0.01, None, (1000, 3))
    """

    name: str
    manifold: Space
    phi: ForwardMap
    recipe: Mapping[str, Any]
    census: Census
    """Whether ``orbits`` is every periodic orbit, a few of infinitely many, or what a search found."""
    census_note: str
    orbits: _Lazy[tuple[PeriodicOrbit, ...]] = _Lazy()
    psi: SmoothMap | _Absent = None
    growth: Growth | _Absent = None
    time_step: float | None = None

    def __repr__(self) -> str:
        return f"System({self.name}: {self.formula})"

    @cached_property
    def formula(self) -> str:
        """The map or the field, as text. It is ψ where only that has a closed form."""
        if isinstance(flow := self.phi, RungeKutta):
            point = ", ".join(map(str, flow.field.variables))
            return f"({point})′ = {flow.field}, for a time {flow.step:g} in {flow.substeps} steps of RK4"
        letter, known = ("φ", self.phi) if isinstance(self.phi, Formula) else ("ψ", self.psi)
        return f"{letter}({', '.join(map(str, VARIABLES[: self.manifold.coordinates]))}) = {known}"

    def require_inverse(self, purpose: str) -> Manifold:
        """The manifold, for work that follows orbits backwards. A system in a box is refused."""
        if isinstance(self.manifold, Box):
            raise ValueError(
                f"{purpose} needs an invertible map of a compact manifold, but {self.name} is in a box and runs "
                "only forwards; use check_synchronization, or prove_resolution for a proof"
            )
        return self.manifold

    @property
    def dimension(self) -> int:
        """q, the dimension of the space."""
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
        self.require_inverse("inverse")
        return self.manifold.wrap(self.psi.jet(self.manifold.points(points), 0)[0])

    def forward_jacobian(self, points: ArrayLike) -> Array:
        """Dφ, of shape (P, q, q), from the frame at each point to the frame at its image."""
        return self._jacobian(self.phi, points)

    def inverse_jacobian(self, points: ArrayLike) -> Array:
        """Dψ, of shape (P, q, q), from the frame at each point to the frame at its image."""
        self.require_inverse("inverse_jacobian")
        return self._jacobian(self.psi, points)

    def _jacobian(self, mapping: ForwardMap, points: ArrayLike) -> Array:
        checked = self.manifold.points(points)
        images, derivative = mapping.jet(checked, 1)
        if not self.manifold.curvature:
            return derivative
        return self.manifold.frame(images).swapaxes(1, 2) @ derivative @ self.manifold.frame(checked)

    def trajectory(self, start: ArrayLike, steps: int) -> Array:
        """``steps`` consecutive points of the forward orbit, the first being ``start``. It must stay in a box."""
        path = self.unchecked_trajectory(start, steps)
        self.require_inside(path)
        return path

    def unchecked_trajectory(self, start: ArrayLike, steps: int, discard: int = 0) -> Array:
        """The same after ``discard`` steps, wherever it goes. Rows past an overflow are NaN."""
        starts = self.manifold.points(start)
        if len(starts) != 1:
            raise ValueError(f"start must be one point, not {len(starts)}")
        steps = whole_number("steps", steps, least=0, most=MAX_SERIES_LENGTH)
        path = np.empty((steps, self.manifold.coordinates))
        self.phi.iterate(starts[0], path, whole_number("discard", discard, least=0, most=MAX_SERIES_LENGTH))
        return self.manifold.wrap(path) if self.manifold.curvature else path

    def require_inside(self, path: Array, first_step: int = 0) -> None:
        """Refuse a piece of an orbit that leaves the box."""
        if (row := self._first_outside(path)) is not None:
            place = ", ".join(f"{entry:.6g}" for entry in path[row])
            raise ValueError(
                f"the orbit of {self.name} leaves the box {self.manifold} at step {first_step + row:,}, at "
                f"({place}); start nearer to the attractor, {self._remedy}"
            )

    def settled_trajectory(self, steps: int, *, rng: Seed = None) -> Array:
        """``steps`` consecutive points on an attractor, which a random start has had time to reach.

        It is given 10,000 steps, and at least 100 units of time. Starts that end outside a box are passed over.
        """
        needed = _SETTLING_TIME / (self.time_step or 1.0)
        discard, escapes = int(min(max(_SETTLING_STEPS, needed), _MOST_SETTLING_STEPS)), 0
        for start in self.manifold.sample(_MOST_STARTS, rng=rng):
            settled = self.unchecked_trajectory(start, 1, discard)
            if not np.isfinite(settled).all():
                continue
            if self._first_outside(settled) is None:
                path = self.unchecked_trajectory(settled, steps)
                if self._first_outside(path) is None:
                    return path
                escapes += _MOST_ESCAPES // 6  # These starts cost a whole trajectory each.
            if (escapes := escapes + 1) >= _MOST_ESCAPES:
                break
        raise ValueError(
            f"every orbit of {self.name} that was tried leaves the box {self.manifold}; "
            f"check the formula, {self._remedy}"
        )

    @property
    def _remedy(self) -> str:
        return "or give a larger region" + (" or more substeps" if self.time_step else "")

    def _first_outside(self, path: Array) -> int | None:
        if not isinstance(self.manifold, Box) or (inside := self.manifold.contains(path)).all():
            return None
        return int(inside.argmin())

    def to_dict(self) -> dict[str, Any]:
        """Plain data from which ``systems.from_dict`` rebuilds this system exactly."""
        return deepcopy(dict(self.recipe))
