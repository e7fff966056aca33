"""How fast the matrices that are almost surely of full rank become singular to float64."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from rctheory.campaign.evidence import Curve, Effort, Evidence, Figure, Panel, Table
from rctheory.campaign.study import Study
from rctheory.numerics.binomial import median_rank
from rctheory.reservoirs.families import family_member
from rctheory.theory.rank import krylov_rank, resolvent_rank
from rctheory.verdict import Basis, Outcome, Verdict

# A family, a law and a spectral radius.
_Setting = tuple[str, str, float]
_SWEEPS: dict[str, list[_Setting]] = {
    "by law": [("random", law, 0.9) for law in ("normal", "uniform", "uniform-positive", "cauchy", "cantor")],
    "by family": [(family, "normal", 0.9) for family in ("random", "haar", "diagonal", "takens")],
    "by spectral radius": [("random", "normal", radius) for radius in (0.3, 0.6, 0.9, 0.99)],
}
_PLANS = {
    "quick": ((2, 6, 12, 20), 6),
    "default": ((2, 4, 7, 10, 14, 20, 28, 38, 50), 20),
    "thorough": ((2, 4, 7, 10, 14, 20, 28, 38, 50, 70, 100), 60),
}
_MATRICES = ("Krylov", "resolvent")


def _name(setting: _Setting) -> str:
    family, law, radius = setting
    return family if family == "takens" else f"{law if family == 'random' else family}, ρ = {radius}"


def _measure(setting: _Setting, sizes: tuple[int, ...], draws: int, seed: int) -> dict[str, Any]:
    """For each matrix, the median and its interval at each size: of log₁₀ σ_min and of the condition number."""
    (family, law, radius), rng = setting, np.random.default_rng(seed)
    logs = np.empty((len(_MATRICES), len(sizes), draws, 2))
    for index, draw in np.ndindex(len(sizes), draws):
        reservoir = family_member(family, sizes[index], law, radius, rng)
        A, C = reservoir.A, reservoir.C / np.linalg.norm(reservoir.C)
        ranks = krylov_rank(A, C), resolvent_rank(A, C, np.linspace(-1, 1, len(C)))
        for matrix, (least, most) in enumerate(each.log10_extremes for each in ranks):
            logs[matrix, index, draw] = least, most - least
    rank, ordered = median_rank(draws), np.sort(logs, axis=2)
    limits = np.stack([np.median(logs, axis=2), ordered[:, :, rank], ordered[:, :, -1 - rank]], axis=1)
    least, condition = np.moveaxis(limits, -1, 0).round(2)
    return {
        "sizes": sizes,
        "draws": draws,
        "least": least,
        "condition": condition,
        "full": np.isfinite(logs).all(),
    }


def _parts(effort: Effort) -> dict[str, Callable[[int], Any]]:
    return {
        _name(setting): partial(_measure, setting, *_PLANS[effort])
        for sweep in _SWEEPS.values()
        for setting in sweep
    }


def usable_size(sizes: list[int], conditions: list[float]) -> str:
    """Where log₁₀ of the condition number reaches that of 1/(N·2⁻⁵²), which is matrix_rank's limit."""
    excess = np.add(conditions, np.log10(np.array(sizes) * 2.0**-52))
    if (past := np.flatnonzero(excess > 0)).size:
        pair = slice(max(past[0] - 1, 0), past[0] + 1)
        return str(math.floor(np.interp(0, excess[pair], sizes[pair])))
    half = len(sizes) // 2
    slope, offset = np.polyfit(sizes[half:], conditions[half:], 1)
    if slope < 1e-3:
        return "no limit seen"
    farther = np.arange(sizes[-1], 20_000)
    reach = farther[np.argmax(slope * farther + offset + np.log10(farther * 2.0**-52) > 0)]
    return f"≈{reach}"


def _band(name: str, cell: Mapping[str, Any], matrix: int) -> Curve:
    median, low, high = cell["least"][matrix]
    return Curve(name, cell["sizes"], median, low=low, high=high)


def _row(name: str, cell: Mapping[str, Any], matrix: int) -> list[Any]:
    usable, most, least = (usable_size(cell["sizes"], curve) for curve in cell["condition"][matrix])
    median, low, high = (curve[-1] for curve in cell["least"][matrix])
    span = least if least == most else f"{least} to {most}"
    return [name, _MATRICES[matrix], cell["draws"], usable, span, median, f"{low} to {high}"]


def _conclude(data: Mapping[str, Any]) -> Evidence:
    panels = [
        Panel(
            f"{matrix} matrix, {title}",
            "N",
            "log₁₀ σ_min",
            [_band(name, data[name], index) for name in map(_name, sweep)],
        )
        for index, matrix in enumerate(_MATRICES)
        for title, sweep in _SWEEPS.items()
    ]
    limits = {name: usable_size(cell["sizes"], cell["condition"][0][0]) for name, cell in data.items()}
    largest = next(iter(data.values()))["sizes"][-1]
    rows = [_row(name, cell, index) for index in range(len(_MATRICES)) for name, cell in data.items()]
    columns = ["reservoir", "matrix", "draws at each N", "largest usable N", "95% interval"]
    columns += [f"median log₁₀ σ_min at N = {largest}", "95% interval"]
    full = all(cell["full"] for cell in data.values())
    reason = (
        f"{'every' if full else 'not every'} matrix has full rank, but at spectral radius 0.9 float64 resolves the "
        "Krylov matrix only up to N = "
        + ", ".join(
            f"{limits[f'{name}, ρ = 0.9']} for {name}" for name in ("normal", "uniform-positive", "diagonal")
        )
    )
    return Evidence(
        Verdict("conditioning", Outcome.of(full), Basis.SAMPLED, reason),
        [
            Table(
                "A size is usable while the median condition number is below 1/(N·2⁻⁵²). ≈ marks an extrapolation.",
                columns,
                rows,
            )
        ],
        [
            Figure(
                "conditioning",
                "The median smallest singular value and its 95% interval, with ‖C‖ = 1.",
                panels,
            )
        ],
    )


STUDY = Study(
    id="conditioning",
    title="Full rank, but how well conditioned?",
    description="The smallest singular values of the Krylov matrix, and of the resolvent matrix of a fixed point "
    "with N multipliers spread over [−1, 1]. Past float64, the precision is raised until two runs agree.",
    claims=("prop-4.4-i", "prop-4.4-ii"),
    parts=_parts,
    conclude=_conclude,
)
