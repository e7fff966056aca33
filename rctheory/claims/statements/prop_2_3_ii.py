"""Proposition 2.3 (ii): fast enough contraction makes the synchronization smooth."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from rctheory.campaign.claim import Claim
from rctheory.claims.case import Case, case_cells
from rctheory.claims.controls import planted
from rctheory.claims.domain import ANY_SYSTEM
from rctheory.claims.illustrations import losing_smoothness
from rctheory.claims.judging import all_within, central_differences, largest_norm, within
from rctheory.claims.statements.prop_2_3_i import uniform_convergence
from rctheory.verdict import Verdict


def judge(case: Case) -> Verdict:
    f, points = case.synchronization(), case.points(8)
    # Few enough terms that ψʲ stretches a step at most a hundredfold, so that differences can follow them.
    followed = 1 + int(math.log(100) / math.log(max(case.system.growth.lipschitz, 1.3)))
    terms = min(followed, *(f.truncation(order).terms for order in range(3)))
    value, first, second = (partial(f.derivative, order=order, terms=terms) for order in range(3))

    slopes, bends, step = first(points), second(points), 1e-6
    # In the surrounding coordinates, because frames turn from point to point.
    frame = case.system.manifold.frame
    turning = central_differences(lambda at: first(at) @ frame(at).swapaxes(1, 2), case, points, step)
    bend_quotients = np.einsum("pnaj,pai->pnij", turning, frame(points))
    slope_quotients = central_differences(value, case, points, step)
    return all_within(
        "prop-2.3-ii",
        within("Df is termwise", largest_norm(slope_quotients - slopes), 1e-5 * largest_norm(slopes)),
        within("D²f is termwise", largest_norm(bend_quotients - bends), 1e-5 * largest_norm(bends)),
        *(uniform_convergence(f, points, order) for order in (1, 2)),
    )


DOMAIN = replace(ANY_SYSTEM, order=2, shares=(0.1, 0.8))
CLAIM = Claim(
    id="prop-2.3-ii",
    title="Faster contraction gives smoothness",
    statement="If ρ(A)·Λʳ < 1, where Λ = lim sup‖Dψᵏ‖^(1/k), then f is Cʳ and its derivatives are the "
    "termwise derivatives.",
    method="For r = 1 and 2, termwise derivatives must match difference quotients of the partial sums, and "
    "must converge uniformly.",
    depends_on=("prop-2.3-i",),
    trials={"quick": 8, "default": 150, "thorough": 2000},
    draw=DOMAIN,
    domain=DOMAIN.described(),
    cells=case_cells,
    controls=[planted("Df wrong by 10⁻³", 1, 1e-3), planted("D²f wrong by 10⁻³", 2, 1e-3)],
    illustrate=losing_smoothness,
    judge=judge,
)
