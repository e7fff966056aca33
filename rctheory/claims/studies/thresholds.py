"""How often a random reservoir immerses and embeds each system, against its size."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from rctheory import systems
from rctheory.campaign.entry import entry_outcome
from rctheory.campaign.evidence import Curve, Effort, Evidence, Figure, Panel, Table
from rctheory.campaign.study import Study
from rctheory.claims.case import gaussian_case
from rctheory.claims.domain import COVERED_SYSTEMS
from rctheory.embedding.checks import check_embedding
from rctheory.numerics.binomial import binomial_interval, shown_interval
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
        data[f"{key} undecided"] = sum(verdict.outcome == Outcome.UNDECIDED for verdict in found)
    return data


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
        Curve.of_shares(label, sizes, [(cell[key], cell["draws"]) for cell in cells])
        for label, key in (("immersion", "immersed"), ("embedding", "embedded"))
    ]
    marks = [(2 * system.dimension, "2q"), (system.least_size, "Thm 4.1")] if name in COVERED_SYSTEMS else []
    return Panel(name if marks else f"{name} (not covered)", "N", "share of draws", curves, thresholds=marks)


def _row(cell: Mapping[str, Any]) -> list[Any]:
    row = [cell["system"], cell["size"], cell["draws"]]
    for key in ("immersed", "embedded"):
        low, high = binomial_interval(cell[key], cell["draws"])
        row += [cell[key], shown_interval(low, high), cell[f"{key} margin"]]
    return [*row, cell["embedded undecided"]]


def _conclude(data: Mapping[str, Any]) -> Evidence:
    cells, controls = list(data.values()), []
    misses = undecided = draws = below = drawn_below = 0
    for cell in cells:
        system = systems.get(cell["system"])
        if cell["size"] < 2 * system.dimension:
            below, drawn_below = below + cell["immersed"], drawn_below + cell["draws"]
        elif system.name in COVERED_SYSTEMS:
            promised = "embedded" if cell["size"] >= system.least_size else "immersed"
            misses += cell["draws"] - cell[promised] - cell[f"{promised} undecided"]
            undecided, draws = undecided + cell[f"{promised} undecided"], draws + cell["draws"]
        if cell["size"] == 1:
            # A real function on the circle has a critical point.
            passed = Outcome.of(cell["immersed"] + cell["immersed undecided"] > 0)
            controls.append(Verdict(f"{system.name} with one node", passed, Basis.SAMPLED, "an immersion"))
    reason = (
        f"{misses} of {draws:,} draws fall short of what the theorems promise at their size, {undecided} are "
        f"undecided, and {below} of {drawn_below} draws with N = 2q − 1 are immersions"
    )
    outcome = entry_outcome(draws, misses, undecided)
    advice = "decide these draws with prove_embedding" if outcome == Outcome.UNDECIDED else ""
    columns = ["system", "N", "draws", "immersions", "95% interval", "median margin"]
    columns += ["embeddings", "95% interval", "median margin", "undecided"]
    panels = [_panel(name, list(group)) for name, group in groupby(cells, key=lambda cell: cell["system"])]
    return Evidence(
        Verdict("thresholds", outcome, Basis.SAMPLED, reason, advice=advice),
        [
            Table(
                "Every system and size. Margins are in whitened coordinates.", columns, list(map(_row, cells))
            )
        ],
        [
            Figure(
                "thresholds",
                "Bars are exact 95% intervals. The lines mark the least N of Theorems 3.1 and 4.1.",
                panels,
            )
        ],
        controls,
    )


STUDY = Study(
    id="thresholds",
    title="The thresholds in N",
    description="Gaussian reservoirs of spectral radius 0.4 (0.1 for the cat map) and random observations of "
    "degree 2, from one node too few for an immersion to one more than Theorem 4.1 asks, judged by the sampled check.",
    claims=("thm-3.1", "thm-4.1", "thm-4.5"),
    parts=_parts,
    conclude=_conclude,
)
