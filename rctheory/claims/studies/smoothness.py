"""Proposition 2.3 in numbers: truncation errors and Hölder exponents."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from rctheory import systems
from rctheory.campaign.evidence import Curve, Effort, Evidence, Figure, Panel, Table
from rctheory.campaign.study import Study
from rctheory.claims.roughness import CAT_RATE, measured_exponent, predicted_exponent
from rctheory.reservoirs import LinearReservoir
from rctheory.theory.synchronization import Synchronization
from rctheory.verdict import Basis, Outcome, Verdict

_RADIUS, _SIZE = 0.6, 7
_RESERVOIRS: dict[str, Callable[[int], LinearReservoir]] = {
    "Haar": lambda seed: LinearReservoir.haar(_SIZE, spectral_radius=_RADIUS, rng=seed),
    "Jordan block": lambda seed: LinearReservoir(
        _RADIUS * np.eye(_SIZE) + np.eye(_SIZE, k=-1), np.eye(_SIZE)[0]
    ),
}


def _truncation(name: str, seed: int) -> dict[str, Any]:
    system = systems.get("north-south")
    f = Synchronization(system, systems.random_observation(system, rng=seed), _RESERVOIRS[name](seed))
    points, counts = np.linspace(-np.pi, np.pi, 201), list(range(0, 45, 4))

    def errors(order: int) -> list[float]:
        whole = f.derivative(points, order)
        return [np.linalg.norm(whole - f.derivative(points, order, terms=n), axis=1).max() for n in counts]

    scale = f.observation.bounds(np.float64).size[0] * np.linalg.norm(f.reservoir.C)
    return {
        "terms": counts,
        "errors": [errors(order) for order in (0, 1)],
        "bounds": [f.truncation(order).tails[counts] for order in (0, 1)],
        "geometric": scale * np.power(_RADIUS, counts) / (1 - _RADIUS),
    }


def _exponents(count: int, seed: int) -> list[list[float]]:
    radii = np.linspace(0.15, 0.8, count).round(3)
    return [[a, measured_exponent(a, seed), min(1.0, predicted_exponent(a))] for a in radii]


def _parts(effort: Effort) -> dict[str, Callable[[int], Any]]:
    exponents = partial(_exponents, 4 if effort == "quick" else 14)
    return {name: partial(_truncation, name) for name in _RESERVOIRS} | {"exponents": exponents}


def _truncation_panel(name: str, data: Mapping[str, Any]) -> Panel:
    curves = [Curve("ρᴶ/(1 − ρ), no bound", data["terms"], data["geometric"], "thin", 2)]
    for order, symbol in enumerate(("f", "Df")):
        curves.append(Curve(f"error of {symbol}", data["terms"], data["errors"][order], "marked", order))
        curves.append(Curve(f"bound for {symbol}", data["terms"], data["bounds"][order], "dashed", order))
    return Panel(f"{name}, ρ = {_RADIUS}", "terms kept, J", "largest error", curves, yscale="log")


def _conclude(data: Mapping[str, Any]) -> Evidence:
    used = max(np.divide(data[name]["errors"], data[name]["bounds"]).max() for name in _RESERVOIRS)
    naive = np.divide(data["Jordan block"]["errors"][0], data["Jordan block"]["geometric"]).max()
    radii, measured, predicted = np.transpose(data["exponents"])
    gap = np.abs(measured - predicted).max()
    reason = (
        f"the true error is at most {used:.0%} of its bound, while it exceeds the geometric estimate {naive:.2g} "
        f"times for a Jordan block; the measured Hölder exponent is within {gap:.3f} of min(1, ln(1/ρ)/ln Λ)"
    )
    curves = [Curve("predicted", radii, predicted, "dashed"), Curve("measured", radii, measured, "marked")]
    holder = Panel(
        "Cat map, N = 1", "spectral radius ρ", "Hölder exponent", curves, thresholds=[(1 / CAT_RATE, "1/Λ")]
    )
    return Evidence(
        Verdict("smoothness", Outcome.of(bool(used <= 1 and gap < 0.1)), Basis.SAMPLED, reason),
        [Table("Hölder exponents on the cat map.", ["ρ", "measured", "predicted"], data["exponents"])],
        [
            Figure(
                "truncation",
                "The proved bound on the tail beside the largest error on 200 points of north-south, N = 7.",
                [_truncation_panel(name, data[name]) for name in _RESERVOIRS],
            ),
            Figure("holder", "f stops being differentiable as ρ crosses 1/Λ.", [holder]),
        ],
    )


STUDY = Study(
    id="smoothness",
    title="Truncation error and smoothness",
    description="How many terms the series needs, and what happens to f when the reservoir contracts more slowly "
    "than the inverse map expands.",
    claims=("prop-2.3-i", "prop-2.3-ii"),
    parts=_parts,
    conclude=_conclude,
)
