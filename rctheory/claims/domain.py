"""The ranges from which cases are drawn. The tests and the report both draw from them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rctheory import systems
from rctheory.claims.case import Case
from rctheory.reservoirs import REGULAR_LAWS
from rctheory.reservoirs.families import FAMILIES, family_member
from rctheory.systems.drawing import MAX_LCM
from rctheory.systems.system import System
from rctheory.validation import T

COVERED_SYSTEMS = tuple(name for name in systems.NAMES if name not in ("scalar-node", "jordan-node", "cat"))
"""Those with finitely many periodic orbits and distinct multipliers."""

_SIZE_BINS = (4, 9, 19, 34, 50)
_LCM_BINS = (1, 2, 6, 15, 30)


@dataclass(frozen=True)
class Domain:
    """Called with a generator, it draws a case. No draw is rejected: each meets the hypotheses as it is built."""

    dimensions: tuple[int, ...] = (1, 1, 2, 2, 3)
    """Equally likely, so a repeat gives weight."""
    names: tuple[str, ...] = systems.NAMES
    generated: float = 0.5
    """The share of generated systems. The rest are from the catalogue, with drawn parameters."""
    families: tuple[str, ...] = ("random", "haar", "diagonal", "cycle")
    order: int = 0
    shares: tuple[float, float] = (0.3, 0.8)
    """The spectral radius, as a share of Λ^−order or, under a theorem, of its limit."""
    sizes: tuple[int, int] = (1, 8)
    degrees: tuple[int, ...] = (2, 3)
    theorem: str | None = None
    """The hypotheses of Theorem "3.1" or "4.1" then bound N from below and ρ(A) from above."""

    def __call__(self, rng: np.random.Generator) -> Case:
        system = self._system(rng)
        family, law = _pick(rng, self.families), _pick(rng, list(REGULAR_LAWS))
        size, share = self._size(rng, system, family), rng.uniform(*self.shares)
        observation = systems.random_observation(system, degree=_pick(rng, self.degrees), rng=_seed(rng))
        reservoir = family_member(family, size, law, share * self._limit(system), _seed(rng))
        name = "locked-n" if system.name.startswith("locked") else system.name
        cells: dict[str, Any] = {"dimension": system.dimension, "system": name}
        cells |= {
            "ℓ": _binned(system.period_lcm, _LCM_BINS),
            "N": _binned(size, _SIZE_BINS),
            "family": family,
        }
        if family != "takens":
            cells["radius, share of its limit"] = (
                f"{share // 0.2 * 0.2:.1f} to {share // 0.2 * 0.2 + 0.2:.1f}"
            )
        if family not in ("takens", "haar"):
            cells["law"] = law
        return Case(system, observation, reservoir, _seed(rng), cells)

    def described(self) -> dict[str, str]:
        names = [name for name in self.names if systems.get(name).dimension in self.dimensions]
        kinds = f"{', '.join(names)}, with drawn parameters"
        if self.generated:
            kinds = f"{self.generated:.0%} generated, with ℓ up to {MAX_LCM}; the rest from {kinds}"
        least = {None: self.sizes[0], "3.1": "2q", "4.1": "max(2q, ℓ) + 1"}[self.theorem]
        sizes = f"{least if self.sizes[0] == 1 else self.sizes[0]} to {self.sizes[1]}"
        if self.theorem and self.sizes[0] == 1:
            sizes += ", with half of the draws kept to the four least"
            sizes += ". A shift or ring has only sizes that meet condition (i)" * ("cycle" in self.families)
        limit = (
            " times the theorem's limit, min(Λ⁻², λ_max^(−1/n_min))"
            if self.theorem
            else ("", " times Λ⁻¹", " times Λ⁻²")[self.order]
        )
        ranges = {
            "systems": kinds,
            "dimension": ", ".join(map(str, sorted(set(self.dimensions)))),
            "N": sizes,
            "families": ", ".join(self.families),
            "laws": ", ".join(REGULAR_LAWS),
            "radius": f"ρ(A) from {self.shares[0]} to {self.shares[1]}{limit}",
            "observation": f"random, of degree {' or '.join(map(str, self.degrees))}",
        }
        unused: dict[tuple[str, ...], tuple[str, ...]] = {
            ("takens",): ("laws", "radius"),
            ("haar",): ("laws",),
        }
        return {name: words for name, words in ranges.items() if name not in unused.get(self.families, ())}

    def _system(self, rng: np.random.Generator) -> System:
        dimension = _pick(rng, self.dimensions)
        if rng.uniform() >= 1 - self.generated:
            return systems.random(dimension, rng=rng)
        name = _pick(rng, [name for name in self.names if systems.get(name).dimension == dimension])
        name = f"locked-{rng.integers(2, 8)}" if name == "locked-3" else name
        mu = rng.integers(46, 58) / 64
        drawn = {"mu": mu, "nu": mu + _pick(rng, (-4, -3, -2, 2, 3, 4)) / 64}
        drawn |= {"alpha": rng.integers(8, 23) / 16, "beta": rng.integers(8, 41) / 16}
        return systems.get(name, **{key: drawn[key] for key in systems.parameter_names(name)})

    def _size(self, rng: np.random.Generator, system: System, family: str) -> int:
        least, most = self.sizes
        if self.theorem is None:
            return int(rng.integers(least, most + 1))
        least = max(least, system.least_size if self.theorem == "4.1" else 2 * system.dimension)
        periods = {orbit.period for orbit in system.orbits}
        sizes = [
            size
            for size in range(least, most + 1)
            if all(_span(family, size, period) >= system.dimension for period in periods)
        ]
        return _pick(rng, sizes[: _pick(rng, (4, None))])

    def _limit(self, system: System) -> float:
        if self.theorem is None:
            return system.growth.rate**-self.order
        largest = max((np.abs(orbit.multipliers).max() for orbit in system.orbits), default=1.0)
        period = min((orbit.period for orbit in system.orbits), default=1)
        return min(system.growth.rate**-2, largest ** (-1 / period))


def _span(family: str, size: int, period: int) -> int:
    """How many dimensions the resolvent vectors of condition (i) can span at this period."""
    return {"takens": -(-size // period), "cycle": size // math.gcd(size, period)}.get(family, size)


def _pick(rng: np.random.Generator, options: Sequence[T]) -> T:
    return options[int(rng.integers(len(options)))]


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


def _binned(value: int, tops: Sequence[int]) -> str:
    low = max((top for top in tops if top < value), default=0) + 1
    high = min((top for top in tops if top >= value), default=None)
    return f"{low} or more" if high is None else f"{low} to {high}" if low < high else str(low)


ANY_SYSTEM = Domain()
COVERED = Domain(
    names=COVERED_SYSTEMS,
    families=FAMILIES,
    shares=(0.1, 0.95),
    sizes=(1, 50),
    theorem="4.1",
)
