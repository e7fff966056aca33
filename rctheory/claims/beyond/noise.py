"""Which family, size and radius give the least noise gain on Lorenz."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from rctheory import systems
from rctheory.campaign.evidence import Curve, Effort, Evidence, Figure, Panel, Table
from rctheory.campaign.study import Study
from rctheory.claims.experiments.common import at_most
from rctheory.embedding.noise_gain import noise_gain
from rctheory.reservoirs import Reservoir, TanhReservoir
from rctheory.reservoirs.families import family_member
from rctheory.theory.synchronization import Synchronization

_FAMILIES = ("random", "haar", "diagonal", "cycle", "tanh")
# Sizes, radii, draws of each, and the length of a run.
_GRIDS = {
    "quick": ((30,), (0.6, 0.95), 1, 5000),
    "default": ((10, 30, 100), (0.6, 0.8, 0.9, 0.95, 0.99), 5, 10_000),
    "thorough": ((10, 30, 100, 300), (0.6, 0.8, 0.9, 0.95, 0.99), 25, 20_000),
}
_CONTROL = "through z"


def _drawn(family: str, size: int, radius: float, rng: np.random.Generator) -> Reservoir:
    if family == "tanh":
        return TanhReservoir.random(size, spectral_radius=radius, input_scale=0.02, bias_scale=0.2, rng=rng)
    return family_member(family, size, "normal", radius, rng)


def _gains(observed: str, draws: int, steps: int, cell: tuple[str, int, float], seed: int) -> list[Any]:
    """The cell, and the median, least and largest gain in it."""
    rng, gains = np.random.default_rng(seed), []
    for _ in range(draws):
        f = Synchronization(systems.get("lorenz"), systems.load_observation(observed), _drawn(*cell, rng))
        gains.append(noise_gain(*f.along(steps, discard=2000, rng=rng), rng) or np.nan)
    return [*cell, *(float(f"{value:.3g}") for value in np.quantile(gains, [0.5, 0, 1]))]


def parts(effort: Effort) -> Mapping[str, Callable[[int], Any]]:
    sizes, radii, draws, steps = _GRIDS[effort]
    cells = {str(cell): partial(_gains, "x", draws, steps, cell) for cell in product(_FAMILIES, sizes, radii)}
    return cells | {_CONTROL: partial(_gains, "z", 1, steps, ("haar", sizes[-1], 0.95))}


def conclude(data: Mapping[str, Any]) -> Evidence:
    rows = [row for name, row in data.items() if name != _CONTROL]
    sizes = sorted({row[1] for row in rows})
    groups = {key: [row for row in rows if tuple(row[:2]) == key] for key in product(_FAMILIES, sizes)}
    best = sorted((min(group, key=lambda row: row[3]) for group in groups.values()), key=lambda row: row[3])
    family, size, radius, gain = best[0][:4]
    reason = f"the least median gain is {gain:g}, for the {family} family with N = {size} and ρ = {radius}"

    def by_radius(family: str, size: int) -> Curve:
        _, _, radii, median, least, largest = zip(*groups[family, size], strict=True)
        return Curve(family, radii, median, "marked", _FAMILIES.index(family), least, largest)

    panels = [
        Panel(
            f"N = {size}",
            "spectral radius",
            "noise gain",
            [by_radius(each, size) for each in _FAMILIES],
            yscale="log",
        )
        for size in sizes
    ]
    columns = ["family", "N", "best radius", "median gain", "least", "largest"]
    return Evidence(
        at_most("noise-gain", gain, 1, reason),
        [Table("The best radius for each family and size, best first", columns, best)],
        [Figure("noise-gain", "Medians over the draws, with bars from the least to the largest.", panels)],
        controls=[at_most(_CONTROL, data[_CONTROL][3], 20, "z merges the wings")],
    )


STUDY = Study(
    id="noise-gain",
    title="Which reservoir bears noise best on Lorenz",
    description="Two reservoirs can both embed, and differ a hundredfold in how much noise they bear. Lorenz's x, "
    "sampled every 0.01, drives each one. Noise of 1% of the states' spread is added, the point is recovered by "
    "local regression, and the gain is its relative error over 1%. The aim is a gain below 1. The tanh networks "
    "have input weights up to 0.02 and biases up to 0.2. The control, through z, must have a gain above 20.",
    measurement=True,
    parts=parts,
    conclude=conclude,
)
