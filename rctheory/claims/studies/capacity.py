"""The memory capacity that a reservoir has, beside what float64 can use of it."""

from collections.abc import Callable, Mapping
from dataclasses import astuple
from functools import partial
from typing import Any

import numpy as np

from rctheory.campaign.evidence import Curve, Effort, Evidence, Figure, Panel, Table
from rctheory.campaign.study import Study
from rctheory.reservoirs.families import FAMILIES, family_member
from rctheory.theory.capacity import memory_capacity
from rctheory.verdict import Basis, Outcome, Verdict

_KINDS = ("exact", "float64, by QR or SVD", "float64, by covariance")
_SIZES = (5, 10, 20, 35, 50, 75, 100, 150, 200)


def _measure(family: str, sizes: tuple[int, ...], draws: int, seed: int) -> list[list[int]]:
    rng = np.random.default_rng(seed)
    found = [
        [astuple(memory_capacity(family_member(family, size, "normal", 0.9, rng))) for _ in range(draws)]
        for size in sizes
    ]
    return np.column_stack([sizes, np.median(found, axis=1)]).astype(int).tolist()


def _parts(effort: Effort) -> dict[str, Callable[[int], Any]]:
    sizes, draws = (_SIZES[:7], 1) if effort == "quick" else (_SIZES, 5)
    return {family: partial(_measure, family, sizes, draws) for family in FAMILIES}


def _conclude(data: Mapping[str, Any]) -> Evidence:
    panels = []
    for family, rows in data.items():
        sizes, *kinds = np.transpose(rows)
        curves = [Curve(label, sizes, kind, "marked") for label, kind in zip(_KINDS, kinds, strict=True)]
        panels.append(Panel(family, "N", "memory capacity", curves))
    at_100 = {family: next(row for row in rows if row[0] == 100) for family, rows in data.items()}
    _, exact, usable, covariance = at_100["random"]
    reason = (
        f"a Gaussian reservoir of 100 nodes has capacity {exact}, of which float64 can use {usable}, or {covariance} "
        "through the covariance of the states"
    )
    full = all(size == exact for rows in data.values() for size, exact, *_ in rows)
    return Evidence(
        Verdict("capacity", Outcome.of(full), Basis.SAMPLED, reason),
        [
            Table(
                "Medians at N = 100.", ["family", *_KINDS], [[name, *row[1:]] for name, row in at_100.items()]
            )
        ],
        [Figure("capacity", "Spectral radius 0.9, except for the Takens shift.", panels)],
    )


STUDY = Study(
    id="capacity",
    title="Memory capacity",
    description="Under independent inputs the memory capacity is the Krylov rank (Ballarin, Grigoryeva and Ortega, "
    "arXiv:2305.01457), so almost surely N. Rounding hides the weak directions of the state.",
    claims=("prop-4.4-i",),
    parts=_parts,
    conclude=_conclude,
)
