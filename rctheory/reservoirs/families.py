"""The families of linear reservoirs, by name."""

from typing import Any

from rctheory.reservoirs.linear import LinearReservoir
from rctheory.reservoirs.reservoir import ZeroRadiusError
from rctheory.validation import Seed

FAMILIES = ("random", "haar", "diagonal", "takens", "cycle")


def family_member(family: str, size: int, law: Any, spectral_radius: float, rng: Seed) -> LinearReservoir:
    """A reservoir of this family. Haar ones have no use for the law, and the Takens shift only for the size.

    A law with atoms can draw a nilpotent A. No multiple of it has the radius, so it is returned as drawn.

    >>> family_member("random", 2, "bernoulli(0)", 0.9, rng=0)
    LinearReservoir(size=2, spectral_radius=0)
    """
    match family:
        case "random":
            drawn = LinearReservoir.random(size, law=law, spectral_radius=None, rng=rng)
        case "diagonal":
            drawn = LinearReservoir.diagonal(size, law=law, spectral_radius=None, rng=rng)
        case "haar":
            return LinearReservoir.haar(size, spectral_radius=spectral_radius, rng=rng)
        case "cycle":
            return LinearReservoir.cycle(size, law=law, spectral_radius=spectral_radius, rng=rng)
        case "takens":
            return LinearReservoir.takens(size)
        case _:
            raise ValueError(f"family must be one of {', '.join(FAMILIES)}, not {family!r}")
    try:
        return drawn.rescaled(spectral_radius)
    except ZeroRadiusError:
        return drawn
