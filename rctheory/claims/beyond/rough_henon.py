"""Smoothness and dimension on Hénon, as the pole of a filter crosses the system's contraction."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from rctheory import systems
from rctheory.campaign.evidence import Effort, Evidence, Figure, Panel, Table
from rctheory.campaign.study import Study
from rctheory.claims.experiments.common import curve
from rctheory.embedding.synchronization_check import check_synchronization
from rctheory.reservoirs import LinearReservoir
from rctheory.theory.synchronization import Synchronization
from rctheory.verdict import Basis, Outcome, Verdict

TYPICAL = math.exp(-1.62319)
"""From Sprott's value of the negative Lyapunov exponent."""
_FIXED_X = (math.sqrt(6.09) - 0.7) / 2.8
WORST = math.sqrt((1.4 * _FIXED_X) ** 2 + 0.3) - 1.4 * _FIXED_X
"""The stable eigenvalue at the fixed point on the attractor."""
_POLES = {
    "quick": (0.14, 0.18, 0.4),
    "default": (0.05, 0.1, 0.14, 0.17, 0.19, 0.21, 0.25, 0.3, 0.4, 0.5, 0.6),
}


def _filtered(pole: float) -> Synchronization:
    """Two delays of x, which fix the point, and a first-order filter of the older one."""
    reservoir = LinearReservoir([[0, 0, 0], [1, 0, 0], [0, 1, pole]], [1, 0, 0])
    return Synchronization(systems.get("henon"), systems.load_observation("x"), reservoir)


def _measure(pole: float, seed: int) -> list[Any]:
    found = check_synchronization(_filtered(pole), steps=5000, rng=seed)
    typical, worst = (part.outcome for part in found.part("smoothness").parts)
    return [
        pole,
        typical,
        worst,
        *(x and round(x, 3) for x in (found.holder, found.worst_holder, found.dimension)),
    ]


def _picture(seed: int) -> list[Panel]:
    panels = []
    for pole in (0.1, 0.5):
        states = _filtered(pole).along(1500, rng=seed)[1]
        dots = curve("states", states[:, 1], states[:, 2], "points")
        panels.append(Panel(f"Pole {pole}", "the previous x", "the filter", [dots]))
    return panels


def parts(effort: Effort) -> Mapping[str, Callable[[int], Any]]:
    poles = _POLES.get(effort, _POLES["default"])
    return {str(pole): partial(_measure, pole) for pole in poles} | {"picture": _picture}


def conclude(data: Mapping[str, Any]) -> Evidence:
    rows = [row for name, row in data.items() if name != "picture"]
    found = [
        (outcome, row[0] < limit)
        for row in rows
        for outcome, limit in zip(row[1:3], (TYPICAL, WORST), strict=True)
    ]
    wrong = sum(outcome == Outcome.of(not smooth) for outcome, smooth in found)
    right = sum(outcome == Outcome.of(smooth) for outcome, smooth in found)
    truth = False if wrong else right == len(found) or None
    reason = (
        f"{right} of {len(found)} verdicts agree that f is typically differentiable below the pole {TYPICAL:.3f}, "
        f"and differentiable at the fixed point below {WORST:.3f}"
    )
    poles, _, _, holder, worst, dimension = zip(*rows, strict=True)
    limits = [(WORST, f"{WORST:.3f}"), (TYPICAL, f"{TYPICAL:.3f}")]
    smoothness = [curve("typical", poles, holder, "marked"), curve("worst orbit", poles, worst, "marked")]
    panels = [
        Panel("Smoothness", "pole", "Hölder exponent", smoothness, thresholds=limits),
        Panel(
            "Dimension",
            "pole",
            "Kaplan–Yorke",
            [curve("states", poles, dimension, "marked")],
            thresholds=limits[1:],
        ),
    ]
    columns = ["pole", "typically smooth", "smooth at worst", "Hölder, typical", "Hölder, worst", "dimension"]
    return Evidence(
        Verdict(
            "rough-henon",
            Outcome.of(truth),
            Basis.SAMPLED,
            reason,
            advice="" if truth else "try another seed",
        ),
        [Table("Hénon through x, filtered with one pole", columns, rows)],
        [
            Figure(
                "rough-henon",
                "A longer memory makes f rough, and raises the dimension of the states.",
                panels,
            ),
            Figure(
                "rough-henon-states",
                "Past the threshold, the layers of the attractor fan out.",
                data["picture"],
            ),
        ],
    )


STUDY = Study(
    id="rough-henon",
    title="A reservoir that remembers too long is rough",
    description="Hénon's map contracts by 0.197 in a typical step. A filter of x whose pole is above that forgets "
    "more slowly than the attractor does, so f has no derivative and its image has a higher dimension. Each "
    "verdict compares measured exponents, and a rough f is confirmed by the growth of its slope.",
    claims=("prop-2.3-ii",),
    parts=parts,
    conclude=conclude,
)
