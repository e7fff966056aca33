"""How often a random reservoir immerses and embeds each system, against its size."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from rctheory import systems
from rctheory.campaign.evidence import Curve, Effort, Evidence, Figure, Panel, Table
from rctheory.campaign.study import Study
from rctheory.claims.case import COVERED_SYSTEMS, gaussian_case
from rctheory.embedding.checks import check_embedding
from rctheory.numerics.binomial import binomial_interval
from rctheory.verdict import Basis, Outcome, Verdict

# Draws at each size, by the dimension of the system.
_DRAWS = {"quick": (0, 4, 2, 0), "default": (0, 40, 14, 8), "thorough": (0, 400, 200, 100)}
_QUICK_SYSTEMS = ("north-south", "locked-3", "quarter-turn")


def _measure(name: str, size: int, draws: int, seed: int) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    verdicts = [
        check_embedding(gaussian_case(name, size, rng).synchronization(), rng=rng) for _ in range(draws)
    ]
    data: dict[str, Any] = {"system": name, "size": size, "draws": draws}
    for key, found in (("immersed", [verdict.parts[0] for verdict in verdicts]), ("embedded", verdicts)):
        margins = [verdict.margin or 0.0 for verdict in found if verdict.outcome == Outcome.HOLDS]
        data |= {key: len(margins), f"{key} margin": np.median(margins) if margins else None}
    return data | {"undecided": sum(verdict.outcome == Outcome.UNDECIDED for verdict in verdicts)}


def _parts(effort: Effort) -> dict[str, Callable[[int], Any]]:
    return {
        f"{system.name} {size}": partial(_measure, system.name, size, draws)
        for system in map(systems.get, systems.NAMES)
        if (draws := _DRAWS[effort][system.dimension])
        and (effort != "quick" or system.name in _QUICK_SYSTEMS)
        for size in range(2 * system.dimension - 1, system.least_size + 2)
    }


def _panel(name: str, cells: list[dict[str, Any]]) -> Panel:
    system, sizes = systems.get(name), [cell["size"] for cell in cells]
    curves = [
        Curve(label, sizes, [cell[key] / cell["draws"] for cell in cells], "marked")
        for label, key in (("immersion", "immersed"), ("embedding", "embedded"))
    ]
    marks = [(2 * system.dimension, "2q"), (system.least_size, "Thm 4.1")] if name in COVERED_SYSTEMS else []
    return Panel(name if marks else f"{name} (not covered)", "N", "share of draws", curves, thresholds=marks)


def _row(cell: Mapping[str, Any]) -> list[Any]:
    row = [cell["system"], cell["size"], cell["draws"]]
    for key in ("immersed", "embedded"):
        low, high = binomial_interval(cell[key], cell["draws"])
        row += [cell[key], f"{low:.2f} to {high:.2f}", cell[f"{key} margin"]]
    return [*row, cell["undecided"]]


def _conclude(data: Mapping[str, Any]) -> Evidence:
    cells = list(data.values())
    misses = draws = below = drawn_below = 0
    for cell in cells:
        system = systems.get(cell["system"])
        if cell["size"] < 2 * system.dimension:
            below, drawn_below = below + cell["immersed"], drawn_below + cell["draws"]
        elif system.name in COVERED_SYSTEMS:
            promised = "embedded" if cell["size"] >= system.least_size else "immersed"
            misses += max(0, cell["draws"] - cell[promised] - cell["undecided"])
            draws += cell["draws"]
    reason = (
        f"{misses} of {draws:,} draws fall short of what the theorems promise at their size, and "
        f"{below} of {drawn_below} draws with N = 2q − 1 are immersions"
    )
    columns = ["system", "N", "draws", "immersions", "95% interval", "median margin"]
    columns += ["embeddings", "95% interval", "median margin", "undecided"]
    panels = [_panel(name, list(group)) for name, group in groupby(cells, key=lambda cell: cell["system"])]
    return Evidence(
        Verdict("thresholds", Outcome.of(misses == 0), Basis.SAMPLED, reason),
        [
            Table(
                "Every system and size. Margins are in whitened coordinates.", columns, list(map(_row, cells))
            )
        ],
        [Figure("thresholds", "The lines mark the least N of Theorems 3.1 and 4.1.", panels)],
    )


STUDY = Study(
    id="thresholds",
    title="The thresholds in N",
    description="Gaussian reservoirs of spectral radius 0.4 (0.1 for the cat map) and random observations of "
    "degree 2, from one node too few for an immersion to one more than Theorem 4.1 asks.",
    claims=("thm-3.1", "thm-4.1", "thm-4.5"),
    parts=_parts,
    conclude=_conclude,
)
