"""Trials of the embedding theorems, each decided by a proof that does not depend on the machine's speed."""

from dataclasses import replace
from typing import Any, Literal

from rctheory.campaign.claim import Stratum
from rctheory.claims.case import Case, case_cells
from rctheory.claims.domain import Domain
from rctheory.proof.prove import prove_embedding
from rctheory.theory.hypotheses import check_hypotheses
from rctheory.theory.synchronization import Synchronization
from rctheory.verdict import Verdict

MOST_CELLS = {1: 20_000, 2: 60_000, 3: 120_000}
_MOST_BYTES = 1e9
# Fifty in all is the least at which one undecided trial is within the share that a claim allows.
_TRIALS = {
    1: {"quick": 42, "default": 745, "thorough": 8000},
    2: {"quick": 8, "default": 300, "thorough": 2000},
    3: {"quick": 0, "default": 5, "thorough": 30},
}
CONCLUSIONS = {"3.1": ("immersion",), "4.1": ("immersion", "injectivity")}
_SPACES = {1: "circle", 2: "surface", 3: "three-torus"}


def prove_repeatably(f: Synchronization, parts: tuple[str, ...] = CONCLUSIONS["4.1"]) -> Verdict:
    """Limited by the size of the cover, never by the clock, so a report is the same for any workers."""
    cells = MOST_CELLS[f.system.dimension]
    return prove_embedding(
        f,
        parts=parts,
        tighten=False,
        max_cells=cells,
        time_limit=None,
        memory_limit=_MOST_BYTES,
        jobs=1,
        progress=False,
    )


def judge_theorem(theorem: Literal["3.1", "4.1"], case: Case) -> Verdict:
    """A part for each hypothesis, and then for each half of the conclusion."""
    hypotheses = check_hypotheses(case.system, case.reservoir, theorem=theorem)
    proof = prove_repeatably(case.synchronization(), CONCLUSIONS[theorem])
    return Verdict.all_of(f"Theorem {theorem}", [*hypotheses.parts, *proof.parts], margin=proof.margin)


def proved_trials(domain: Domain) -> dict[str, Any]:
    """The fields of a claim that fix how many trials each dimension gets."""
    mix = ", ".join(f"{counts['default']} on a {_SPACES[q]}" for q, counts in _TRIALS.items())
    cells = " / ".join(f"{count:,}" for count in MOST_CELLS.values())
    # In three dimensions, generated systems and badly conditioned reservoirs need too many cells.
    families = tuple(family for family in domain.families if family != "diagonal")
    solid = replace(
        domain,
        dimensions=(3,),
        generated=0,
        families=families,
        shares=(0.6, 0.95),
        degrees=(2,),
    )
    draws = {1: replace(domain, dimensions=(1,)), 2: replace(domain, dimensions=(2,)), 3: solid}
    ranges = {
        "dimension": f"at the default effort, {mix}; the bound is on the average over this mix",
        "three-torus": "catalogue systems only; degree 2, no diagonal reservoirs, and radii from 0.6 "
        "of the limit",
        "undecided": f"when a proof needs more than {cells} cells in 1 / 2 / 3 dimensions, or "
        f"{_MOST_BYTES / 1e9:g} GB, or cannot tell two images apart within rounding",
    }
    return {
        "draw": replace(domain, dimensions=(1,) * 7 + (2,)),
        "strata": [Stratum(_SPACES[q], draws[q], counts) for q, counts in _TRIALS.items()],
        "domain": domain.described() | ranges,
        "cells": case_cells,
    }
