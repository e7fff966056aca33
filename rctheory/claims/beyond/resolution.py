"""Proofs that random linear reservoirs resolve Hénon's attractor."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from rctheory import systems
from rctheory.campaign.evidence import Curve, Effort, Evidence, Figure, Panel, Table
from rctheory.campaign.study import Study
from rctheory.claims.beyond.instances import COLUMNS, mostly_proved, tally, unproved
from rctheory.claims.experiments.common import curve
from rctheory.proof.attractor import Resolution, prove_resolution
from rctheory.reservoirs import LinearReservoir
from rctheory.reservoirs.families import family_member
from rctheory.theory.synchronization import Synchronization

WITHIN, RADIUS = 1e-6, 0.9
_SIZES, _FAMILIES = (50, 100), ("random", "haar", "diagonal", "cycle")
# Batches and draws in each for a size of the trials; then the sizes of the figure and its draws of each.
_WORK = {
    "quick": (1, 2, (10, 30), 1),
    "default": (5, 20, (10, 20, 35, 50, 75, 100), 3),
    "thorough": (50, 20, (5, 10, 20, 35, 50, 75, 100, 150, 200), 15),
}
_CONTROLS = {
    "one state": LinearReservoir([[RADIUS]], [1]),
    "fifty copies of one state": LinearReservoir(RADIUS * np.eye(50), np.linspace(1, 2, 50)),
}


def _proof(reservoir: LinearReservoir, within: float | None) -> tuple[Synchronization, Resolution]:
    f = Synchronization(systems.get("henon"), systems.load_observation("x"), reservoir)
    return f, prove_resolution(f, within, time_limit=None, jobs=1, progress=False)


def is_contradicted(f: Synchronization, gain: float, resolution: float, rng: np.random.Generator) -> bool:
    """Whether two points of a trajectory with neighbouring states break the bound."""
    points, states = f.along(2000, rng=rng)
    gaps, nearest = (found[:, 1] for found in KDTree(states).query(states, 2))
    return bool((np.linalg.norm(points - points[nearest], axis=1) > gain * (gaps + 1e-12) + resolution).any())


def _trials(size: int, draws: int, seed: int) -> list[list[Any]]:
    rng, rows = np.random.default_rng(seed), []
    for _ in range(draws):
        f, proof = _proof(LinearReservoir.random(size, spectral_radius=RADIUS, rng=rng), WITHIN)
        broken = proof.gain and is_contradicted(f, proof.gain, proof.resolution or 0.0, rng)
        rows.append([size, "fails" if broken else proof.outcome, proof.gain])
    return rows


def _least(family: str, size: int, draws: int, seed: int) -> list[Any]:
    """The median, least and largest resolution. Where none is proved, the width of the box will do."""
    rng = np.random.default_rng(seed)
    found = [_proof(family_member(family, size, "normal", RADIUS, rng), None)[1] for _ in range(draws)]
    resolutions = [min(proof.resolution or np.inf, np.hypot(3, 1)) for proof in found]
    return [family, size, *(float(f"{value:.2g}") for value in np.quantile(resolutions, [0.5, 0, 1]))]


def _control(name: str, seed: int) -> str:
    return _proof(_CONTROLS[name], WITHIN)[1].outcome


def _cover(seed: int) -> Panel:
    f, proof = _proof(LinearReservoir.takens(2), WITHIN)
    x, y = f.along(400, rng=seed)[0].T
    curves = [curve("a trajectory", x, y, "points", 1)]
    if (boxes := proof.cover) is not None:
        x, y = boxes.centres.round(4).T
        curves.insert(0, Curve("cover", x, y, "boxes", 0, halves=boxes.halves.round(4)))
    return Panel("", "x", "y", curves)


def parts(effort: Effort) -> Mapping[str, Callable[[int], Any]]:
    batches, draws, sizes, repeats = _WORK[effort]
    return {
        **{f"trials {n} {k}": partial(_trials, n, draws) for n, k in product(_SIZES, range(batches))},
        **{f"least {name} {n}": partial(_least, name, n, repeats) for name, n in product(_FAMILIES, sizes)},
        **{name: partial(_control, name) for name in _CONTROLS},
        "cover": _cover,
    }


def conclude(data: Mapping[str, Any]) -> Evidence:
    trials = [row for name, rows in data.items() if name.startswith("trials") for row in rows]
    least = [row for name, row in data.items() if name.startswith("least")]
    rows = []
    for size in _SIZES:
        _, outcomes, gains = zip(*(row for row in trials if row[0] == size), strict=True)
        rows.append([size, *tally(outcomes), float(f"{np.median([gain or np.inf for gain in gains]):.2g}")])

    def by_size(family: str) -> Curve:
        _, sizes, median, low, high = zip(*(row for row in least if row[0] == family), strict=True)
        return Curve(family, sizes, median, "marked", low=low, high=high)

    panel = Panel("", "N", "least proved resolution", list(map(by_size, _FAMILIES)), yscale="log")
    return Evidence(
        mostly_proved(
            "resolution", [row[1] for row in trials], 0.98, f"a resolution of {WITHIN:g} is proved"
        ),
        [Table(f"Gaussian reservoirs with ρ = {RADIUS}", ["N", *COLUMNS, "median gain"], rows)],
        [
            Figure(
                "resolution",
                f"The resolution falls exponentially with N, at a rate set by the family. Here ρ = {RADIUS}; "
                "bars span the draws, and 3.2, the width of the box, means that nothing was proved.",
                [panel],
            ),
            Figure(
                "cover",
                "Boxes that are proved to hold every orbit that stays in the region.",
                [data["cover"]],
            ),
        ],
        controls=[unproved(name, data[name]) for name in _CONTROLS],
    )


STUDY = Study(
    id="resolution",
    title="Random reservoirs resolve Hénon's attractor",
    description="The paper's theorems stop at compact manifolds. On Hénon's invariant set, each trial proves "
    "dist(m, m′) ≤ gain·‖x − x′‖ + resolution for all pairs of orbits, with points m and states x, and all "
    "rounding included. Each bound is then tried against the closest states of a trajectory. The controls are "
    "reservoirs with one independent state, for which no proof may succeed.",
    parts=parts,
    conclude=conclude,
)
