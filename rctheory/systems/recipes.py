"""Recipes for maps of the circle and tori whose periodic orbits are all known.

A recipe holds only small integers and short binary fractions, so a failing case shrinks to a readable map.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rctheory.systems.tracing import MAX_DIMENSION
from rctheory.validation import instance, real_array, whole_number

MAX_GRID_POINTS = 20_000
MAX_TERMS = 8
_LARGEST = 1000


def _settle(part: Any, **ranges: tuple[float, float]) -> None:
    """Check the fields of a frozen dataclass, and make them plain. Whole bounds ask for a whole number."""
    for name, (least, most) in ranges.items():
        value: float = getattr(part, name)
        if isinstance(least, int):
            value = whole_number(name, value, least=least, most=int(most))
        elif not least <= (value := float(real_array(name, value, ndim=0))) <= most:
            raise ValueError(f"{name} must lie between {least:g} and {most:g}, not {value:g}")
        object.__setattr__(part, name, value)


def _settle_list(part: Any, name: str, kind: Any) -> None:
    entries = tuple(getattr(part, name))
    whole_number(f"the number of {name}", len(entries), least=0, most=MAX_TERMS)
    if not all(isinstance(entry, kind) for entry in entries):
        raise ValueError(f"{name} holds something of the wrong type: {entries!r:.100}")
    object.__setattr__(part, name, entries)


@dataclass(frozen=True)
class Wave:
    """share·cos(frequencies·θ + 2π·phase), with a frequency for each angle up to the one that it acts on."""

    share: float
    frequencies: tuple[int, ...]
    phase: float = 0.0

    def __post_init__(self) -> None:
        _settle(self, share=(-1.0, 1.0), phase=(-1.0, 1.0))
        checked = (whole_number("a frequency", k, least=-_LARGEST, most=_LARGEST) for k in self.frequencies)
        object.__setattr__(self, "frequencies", tuple(checked))


@dataclass(frozen=True)
class Locked:
    """θ ↦ ±(θ + r·sin(mθ)/m) − 2π·turns/period, with m = pairs·period and r = strength·(1 + Σ waves).

    The sign is minus with ``flip``. Alone, unflipped, and with ``turns`` prime to ``period``, it has 2·pairs
    orbits of that period. The shares of the waves must add up to less than 1, so that r is positive.
    """

    period: int = 1
    turns: int = 1
    pairs: int = 1
    strength: float = 0.25
    waves: tuple[Wave, ...] = ()
    flip: bool = False

    def __post_init__(self) -> None:
        whole = (1, _LARGEST)
        _settle(self, period=whole, turns=(0, _LARGEST), pairs=whole, strength=(2.0**-30, 1.0))
        _settle_list(self, "waves", Wave)
        instance("flip", self.flip, bool)
        if math.fsum(abs(wave.share) for wave in self.waves) >= 1:
            raise ValueError("the shares of the waves must add up to less than 1")

    @property
    def frequency(self) -> int:
        """m. The periodic points lie on the multiples of π/m."""
        return self.pairs * self.period

    def slopes(self, axis: int) -> list[float]:
        """About the largest |∂(r·sin(mθ)/m)| along each angle up to θ, which is number ``axis``."""
        along = [
            self.strength * sum(abs(wave.share * wave.frequencies[k]) for wave in self.waves) / self.frequency
            for k in range(axis + 1)
        ]
        largest = self.strength * (1 + sum(abs(wave.share) for wave in self.waves))
        return [*along[:-1], math.hypot(largest, along[-1])]


@dataclass(frozen=True)
class Drifting:
    """θ ↦ θ − shift. A float is no rational multiple of 2π, so no orbit is then periodic."""

    shift: float = 1.0

    def __post_init__(self) -> None:
        _settle(self, shift=(-8.0, 8.0))
        if self.shift == 0:
            raise ValueError("shift must not be zero: every point of some circle would be periodic")


@dataclass(frozen=True)
class Shear:
    """Add winding·θ + amplitude·sin(θ + 2π·phase) to angle number ``target``, θ being number ``source``."""

    target: int
    source: int
    winding: int = 0
    amplitude: float = 0.0
    phase: float = 0.0

    def __post_init__(self) -> None:
        axis = (0, MAX_DIMENSION - 1)
        _settle(self, target=axis, source=axis, winding=(-3, 3), amplitude=(-2.0, 2.0), phase=(-1.0, 1.0))
        if self.target == self.source:
            raise ValueError("a shear needs two different angles")


@dataclass(frozen=True)
class Shift:
    """Replace angle number ``target`` by ±θ + offset. The sign is minus with ``mirror``."""

    target: int
    offset: float = 0.0
    mirror: bool = False

    def __post_init__(self) -> None:
        _settle(self, target=(0, MAX_DIMENSION - 1), offset=(-8.0, 8.0))
        instance("mirror", self.mirror, bool)


@dataclass(frozen=True)
class Recipe:
    """The inverse map ψ = h∘T∘h⁻¹, where h makes the ``moves`` in turn.

    T maps each angle by its entry of ``angles``, and then moves each of the first ``twist`` results one place
    forward, the first going to the end of those. They must be locked, with one frequency.

    >>> from rctheory.systems import generated
    >>> system = generated(Recipe([Locked(period=3)]))
    >>> "sin(3*x)/12" in system.formula
    True
    >>> [(orbit.period, float(orbit.multipliers[0].real)) for orbit in system.orbits]
    [(3, 1.953125), (3, 0.421875)]
    """

    angles: Sequence[Locked | Drifting]
    twist: int = 1
    moves: Sequence[Shear | Shift] = ()

    def __post_init__(self) -> None:
        _settle_list(self, "angles", Locked | Drifting)
        _settle_list(self, "moves", Shear | Shift)
        dimension = whole_number("the number of angles", len(self.angles), most=MAX_DIMENSION)
        _settle(self, twist=(1, dimension))
        if any(max(move.target, getattr(move, "source", 0)) >= dimension for move in self.moves):
            raise ValueError(f"a move names an angle past the last, which is number {dimension - 1}")
        grids = {getattr(angle, "frequency", None) for angle in self.angles[: self.twist]}
        if self.twist > 1 and (len(grids) > 1 or None in grids):
            raise ValueError("twisted angles must all be locked, with the same pairs·period")
        locked = {axis: angle for axis, angle in enumerate(self.angles) if isinstance(angle, Locked)}
        points = math.prod(2 * angle.frequency for angle in locked.values())
        whole_number("the number of periodic points", points, most=MAX_GRID_POINTS)
        for axis, angle in locked.items():
            if any(len(wave.frequencies) != axis + 1 for wave in angle.waves):
                raise ValueError(f"each wave of angle number {axis} must have {axis + 1} frequencies")
            if angle.slopes(axis)[-1] > 0.99:
                raise ValueError(f"angle number {axis} may fold: lower its strength or its waves")

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Recipe:
        """The inverse of ``dataclasses.asdict``."""
        angles = [
            Drifting(**entry)
            if "shift" in entry
            else Locked(**entry | {"waves": [Wave(**wave) for wave in entry["waves"]]})
            for entry in data["angles"]
        ]
        return cls(angles, data["twist"], [(Shear if "source" in m else Shift)(**m) for m in data["moves"]])
