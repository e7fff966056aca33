"""What a claim about a synchronization is judged on."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rctheory import systems
from rctheory.reservoirs import LinearReservoir
from rctheory.systems.observations import Observation
from rctheory.systems.system import System
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array


@dataclass(frozen=True)
class Case:
    system: System
    observation: Observation
    reservoir: Any
    """Linear, except in Theorem 2.1."""
    seed: int
    """For whatever else the judge draws."""
    cells: dict[str, Any] = field(default_factory=dict)
    """How it was drawn."""
    defect: tuple[int, float] | None = None
    """In a control: the order of the derivative that is spoiled, and by what share."""

    def synchronization(self, tol: float = 1e-10) -> Synchronization:
        f = (_Spoiled if self.defect else Synchronization)(self.system, self.observation, self.reservoir, tol)
        if isinstance(f, _Spoiled) and self.defect:
            f.order, f.share = self.defect
        return f

    def points(self, count: int = 16) -> Array:
        return self.system.manifold.sample(count, rng=self.seed)

    def backward_orbit(self, points: Array, steps: int) -> Array:
        """ψʲ at each point, for j below ``steps``, with shape (steps, P, d)."""
        orbit = [points]
        for _ in range(steps - 1):
            orbit.append(self.system.inverse(orbit[-1]))
        return np.array(orbit)

    def observed(self, orbit: Array) -> Array:
        return self.observation(orbit.reshape(-1, orbit.shape[-1])).reshape(orbit.shape[:-1])

    def __str__(self) -> str:
        return f"{self.system.to_dict()}, {self.observation.to_dict()}, {self.reservoir}, {self.cells}"


class _Spoiled(Synchronization):
    """Wrong in one derivative, by an error that is not linear."""

    order: int
    share: float

    def derivative(self, points: ArrayLike, order: int, *, terms: int | None = None) -> Array:
        values = super().derivative(points, order, terms=terms)
        error = values * (1 + np.abs(values) / (1 + np.abs(values)))
        return values + self.share * error if order == self.order else values


def case_cells(case: Case) -> dict[str, Any]:
    return case.cells


def gaussian_case(name: str, size: int, rng: np.random.Generator) -> Case:
    """The reference draw: normal entries, an observation of degree 2, and a radius at which f is C²."""
    system = systems.get(name)
    reservoir = LinearReservoir.random(size, spectral_radius=0.1 if name == "cat" else 0.4, rng=rng)
    return Case(system, systems.random_observation(system, rng=rng), reservoir, int(rng.integers(2**63)))
