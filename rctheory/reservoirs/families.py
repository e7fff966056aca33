"""The families of linear reservoirs, by name."""

from typing import Any

from rctheory.reservoirs.linear import LinearReservoir
from rctheory.validation import Seed

FAMILIES = ("random", "haar", "diagonal", "takens")


def family_member(family: str, size: int, law: Any, spectral_radius: float, rng: Seed) -> LinearReservoir:
    """A reservoir of this family. Haar ones have no use for the law, and the Takens shift only for the size."""
    match family:
        case "random":
            return LinearReservoir.random(size, law=law, spectral_radius=spectral_radius, rng=rng)
        case "haar":
            return LinearReservoir.haar(size, spectral_radius=spectral_radius, rng=rng)
        case "diagonal":
            return LinearReservoir.diagonal(size, law=law, spectral_radius=spectral_radius, rng=rng)
        case "takens":
            return LinearReservoir.takens(size)
    raise ValueError(f"family must be one of {', '.join(FAMILIES)}, not {family!r}")
