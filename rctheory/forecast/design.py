"""The settings of one reservoir with its readout, and the moves by which the search explores them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

MEMORY_KINDS = ("principal", "delay", "cascade")
MAX_MEMORY = 1000

_LADDERS: dict[str, tuple[float, ...]] = {
    "memory": tuple(sorted({min(round(1.4**power), MAX_MEMORY) for power in range(22)})),
    "size": (2, 3, 4, 6, 8, 12, 16, 24, 32),
    "fading": (0.0, 1.0, 2.0, 4.0, 7.0),
    "whitening": (0.0, 0.15, 0.3, 0.5),
    "bandwidth": (0.35, 0.6, 1.0, 1.7, 3.0, 5.0, 8.0),
    "patch_samples": (30, 60, 125, 250, 500, 1000, 2000, 6000, 20_000),
    "ridge": (1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0),
}


@dataclass(frozen=True)
class Design:
    """How to build one member of the forecaster. docs/forecasting.md explains each setting."""

    family: str = "principal"
    memory: int = 40
    size: int = 12
    fading: float = 4.0
    whitening: float = 0.3
    bandwidth: float = 3.0
    patch_samples: int = 500
    features: int = 200
    ridge: float = 1e-3
    damping: float = 3.0
    readout: str = "patches"
    power: int = 1
    relevance: float = 1.0
    mirrored: bool = False

    def within(self, memory: int, columns: int) -> "Design":
        """This design with at most ``memory`` samples of memory, and a size that suits so many columns."""
        memory = max(1, min(self.memory, memory))
        return replace(self, memory=memory, size=min(max(self.size, 2 * columns), memory * columns))

    def neighbour(self, rng: np.random.Generator) -> "Design":
        """This design with two or three of its settings moved a little."""
        changes: dict[str, Any] = {}
        names = ["family", "memory", *list(_LADDERS)[: None if self.readout == "patches" else 4]]
        for name in map(str, rng.permutation(names)[: rng.integers(2, 4)]):
            if name == "family":
                changes[name] = MEMORY_KINDS[rng.integers(len(MEMORY_KINDS))]
            else:
                ladder, rung = _LADDERS[name], _rung(name, getattr(self, name))
                # Small patches are many, which only a search that began with them can afford.
                lowest = 2 if name == "patch_samples" and self.patch_samples >= 125 else 0
                changes[name] = ladder[
                    np.clip(rung + rng.choice([-2, -1, -1, 1, 1, 2]), lowest, len(ladder) - 1)
                ]
        return replace(self, **changes)


def _rung(name: str, value: float) -> int:
    return int(np.argmin(np.abs(np.array(_LADDERS[name]) - value)))


def first_designs(time_scale: int, samples: int, features: int) -> list[Design]:
    """Where the search begins: from short memory for clean signals to long memory for noisy ones."""
    patch_samples = int(_LADDERS["patch_samples"][_rung("patch_samples", np.clip(samples / 10, 125, 500))])
    clean = Design(patch_samples=patch_samples, features=features)
    noisy = replace(clean, fading=1.0, whitening=0.15, damping=0.5, ridge=1e-2)
    spans = [
        (2, clean),
        (5, noisy),
        (4, replace(clean, fading=7.0)),
        (12, replace(noisy, size=16, fading=2.0, whitening=0.0, bandwidth=1.7)),
        (1, replace(clean, size=8, fading=2.0)),
        (4, replace(clean, family="delay", fading=2.0, whitening=0.0, bandwidth=1.0)),
        (3, replace(noisy, family="cascade")),
        (8, replace(clean, size=16)),
        (24, replace(noisy, size=24, fading=2.0, bandwidth=1.7)),
        (2, replace(clean, family="delay", size=6, fading=1.0, bandwidth=1.0)),
        (8, replace(noisy, family="cascade", size=16)),
    ]
    return [replace(design, memory=span * time_scale) for span, design in spans]


def short_designs(readout: str, time_scale: int, features: int, tuning: int = 300) -> list[Design]:
    """Designs that suit a short series, the most often useful first. They differ enough to make a good team."""
    if readout == "patches":
        base = Design(patch_samples=125, features=features)
        small = replace(base, patch_samples=60, whitening=0.15)
        spans = [
            (4.0, base),
            (2.0, replace(small, size=10)),
            (5.0, replace(small, whitening=0.0)),
            (2.0, replace(base, size=8, patch_samples=250, bandwidth=5.0)),
            (9.0, replace(base, size=16, fading=7.0)),
            (3.0, replace(small, bandwidth=1.7, whitening=0.3)),
            (1.2, replace(small, size=8, fading=2.0, patch_samples=30)),
            (6.0, replace(base, size=16, whitening=0.15, bandwidth=5.0)),
            (3.0, replace(base, family="delay", fading=2.0, whitening=0.0, bandwidth=1.7)),
            (12.0, replace(base, size=16, fading=2.0, whitening=0.0, bandwidth=1.7)),
            (4.0, replace(small, family="cascade")),
        ]
        return [replace(design, memory=max(2, round(span * time_scale))) for span, design in spans]
    lags = Design("delay", size=20, fading=2.0, whitening=0.0, readout="kernel", patch_samples=tuning)
    axes = replace(lags, family="principal", size=12, whitening=0.2)
    even = replace(lags, size=32, fading=0.0, relevance=0.0)
    spans = [
        (12, lags),
        (5, replace(lags, power=8)),
        (24, even),
        (14, axes),
        (8, lags),
        (15, replace(lags, power=8)),
        (8, replace(axes, whitening=0.3, power=8)),
        (16, even),
        (3, lags),
        (45, even),
        (20, lags),
        (32, replace(even, power=8)),
    ]
    return [replace(design, memory=round(span * max(1, time_scale / 2.5))) for span, design in spans]
