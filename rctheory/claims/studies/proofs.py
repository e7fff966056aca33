"""The share of the draws of Theorem 4.5 that are proved to be embeddings."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from rctheory import systems
from rctheory.campaign.evidence import Effort, Evidence, Table
from rctheory.campaign.study import Study
from rctheory.claims.case import COVERED_SYSTEMS, gaussian_case
from rctheory.claims.proving import prove_repeatably
from rctheory.numerics.binomial import binomial_interval
from rctheory.verdict import Basis, Outcome, Verdict

# Measurements of each system and draws in each, by dimension. One proof in three dimensions can take minutes.
_PLANS = {
    "quick": {1: (1, 1)},
    "default": {1: (1, 25), 2: (2, 4)},
    "thorough": {1: (10, 25), 2: (25, 2)},
}


def _measure(name: str, draws: int, seed: int) -> list[list[Any]]:
    rng, least = np.random.default_rng(seed), systems.get(name).least_size
    cases = (gaussian_case(name, least + int(rng.integers(4)), rng) for _ in range(draws))
    verdicts = (prove_repeatably(case.synchronization()) for case in cases)
    return [[name, verdict.outcome, verdict.basis, verdict.margin] for verdict in verdicts]


def _parts(effort: Effort) -> dict[str, Callable[[int], Any]]:
    plans = {name: _PLANS[effort].get(systems.get(name).dimension, (0, 0)) for name in COVERED_SYSTEMS}
    return {
        f"{name} {k}": partial(_measure, name, draws)
        for name, (count, draws) in plans.items()
        for k in range(count)
    }


def _conclude(data: Mapping[str, Any]) -> Evidence:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    margins = defaultdict(list)
    for name, outcome, basis, margin in (row for rows in data.values() for row in rows):
        counts[name][outcome if basis == Basis.PROVED or outcome == Outcome.FAILS else Outcome.UNDECIDED] += 1
        if outcome == Outcome.HOLDS:
            margins[name].append(margin)
    rows = [
        [name, count.total(), *(count[outcome] for outcome in Outcome), np.median(margins[name] or [np.nan])]
        for name, count in counts.items()
    ]
    total = sum(counts.values(), Counter())
    proved, draws = total[Outcome.HOLDS], total.total()
    low, high = binomial_interval(proved, draws)
    reason = (
        f"{proved} of {draws} draws ({proved / draws:.1%}; 95% interval {low:.1%} to {high:.1%}) are proved "
        f"embeddings, {total[Outcome.FAILS]} fail and {total[Outcome.UNDECIDED]} are undecided"
    )
    columns = ["system", "draws", "proved embeddings", "failures", "undecided", "median proved margin"]
    table = Table("The margin bounds ‖f(x) − f(y)‖ / dist(x, y) from below on all of M.", columns, rows)
    return Evidence(Verdict("proofs", Outcome.of(not total[Outcome.FAILS]), Basis.PROVED, reason), [table])


STUDY = Study(
    id="proofs",
    title="Draws that are proved to embed",
    description="Gaussian reservoirs of spectral radius 0.4 with up to three nodes more than Theorem 4.5 asks, and "
    "observations of degree 2, on the circle and the surfaces. Each is given to the computer-assisted proof.",
    claims=("thm-4.5",),
    parts=_parts,
    conclude=_conclude,
)
