"""The settings of one reservoir with its readout, and the moves by which the search explores them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

FAMILIES = ("principal", "delay", "cascade")
MAX_MEMORY = 1000

_LADDERS: dict[str, tuple[float, ...]] = {
    "memory": tuple(sorted({min(round(1.4**power), MAX_MEMORY) for power in range(22)})),
    "size": (2, 3, 4, 6, 8, 12, 16, 24, 32),
    "fading": (0.0, 1.0, 2.0, 4.0, 7.0),
    "whitening": (0.0, 0.15, 0.3, 0.5),
    "bandwidth": (0.35, 0.6, 1.0, 1.7, 3.0, 5.0, 8.0),
    "patch_samples": (125, 250, 500, 1000, 2000, 6000, 20_000),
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

    def within(self, memory: int) -> "Design":
        """This design with no more than ``memory`` samples of memory, and no more states than samples."""
        memory = max(1, min(self.memory, memory))
        return replace(self, memory=memory, size=min(self.size, memory))

    def neighbour(self, rng: np.random.Generator) -> "Design":
        """This design with two or three of its settings moved a little."""
        changes: dict[str, Any] = {}
        for name in map(str, rng.permutation(["family", "memory", *_LADDERS])[: rng.integers(2, 4)]):
            if name == "family":
                changes[name] = FAMILIES[rng.integers(len(FAMILIES))]
            else:
                ladder = _LADDERS[name]
                rung = _rung(name, getattr(self, name)) + rng.choice([-2, -1, -1, 1, 1, 2])
                changes[name] = ladder[np.clip(rung, 0, len(ladder) - 1)]
        return replace(self, **changes)


def _rung(name: str, value: float) -> int:
    return int(np.argmin(np.abs(np.array(_LADDERS[name]) - value)))


def first_designs(time_scale: int, samples: int, features: int) -> list[Design]:
    """Where the search begins: from short memory for clean signals to long memory for noisy ones."""
    patch_samples = int(_LADDERS["patch_samples"][_rung("patch_samples", min(samples / 10, 500))])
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
