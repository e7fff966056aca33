"""What a claim is judged on, and how to draw it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from rctheory import systems
from rctheory.campaign.claim import Claim
from rctheory.reservoirs import REGULAR_LAWS, LinearReservoir
from rctheory.reservoirs.families import family_member
from rctheory.systems.observations import Observation
from rctheory.systems.system import System
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array

COVERED_SYSTEMS = tuple(name for name in systems.NAMES if name not in ("scalar-node", "jordan-node", "cat"))
"""Those with finitely many periodic orbits and distinct multipliers."""

DEGREES = (2, 3)


@dataclass(frozen=True)
class Case:
    system: System
    observation: Observation
    reservoir: LinearReservoir
    seed: int
    """For whatever else the judgement draws."""

    def synchronization(self, tol: float = 1e-10) -> Synchronization:
        return Synchronization(self.system, self.observation, self.reservoir, tol)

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


@dataclass(frozen=True)
class Domain:
    """The cases that meet a claim's hypotheses. The test suite and the report both draw from it."""

    systems: tuple[str, ...] = systems.NAMES
    families: tuple[str, ...] = ("random", "haar", "diagonal")
    order: int = 0
    """The spectral radius is a share of Λ^−order."""
    shares: tuple[float, float] = (0.3, 0.8)
    least_size: str = "1"
    """One of "1", "2q" and "theorem", the last being the least N of Theorem 4.1."""
    spare_sizes: tuple[int, int] = (0, 7)

    def sizes(self, system: System) -> tuple[int, int]:
        least = {"1": 1, "2q": 2 * system.dimension, "theorem": system.least_size}[self.least_size]
        return least + self.spare_sizes[0], least + self.spare_sizes[1]

    def radii(self, system: System) -> tuple[float, float]:
        limit = system.growth.rate**-self.order
        return self.shares[0] * limit, self.shares[1] * limit

    def __call__(self, rng: np.random.Generator) -> Case:
        def pick(options: Any) -> Any:
            return options[rng.integers(len(options))]

        system = systems.get(pick(self.systems))
        observation = systems.random_observation(system, degree=pick(DEGREES), rng=rng)
        size, radius = rng.integers(*self.sizes(system), endpoint=True), rng.uniform(*self.radii(system))
        reservoir = family_member(pick(self.families), int(size), pick(list(REGULAR_LAWS)), radius, rng)
        return Case(system, observation, reservoir, int(rng.integers(2**63)))


def case_claim(*, domain: Domain, **fields: Any) -> Claim:
    return Claim(draw=domain, **fields)


def gaussian_case(name: str, size: int, rng: np.random.Generator) -> Case:
    """The reference draw: normal entries, an observation of degree 2, and a radius at which f is C²."""
    system = systems.get(name)
    reservoir = LinearReservoir.random(size, spectral_radius=0.1 if name == "cat" else 0.4, rng=rng)
    return Case(system, systems.random_observation(system, rng=rng), reservoir, int(rng.integers(2**63)))
