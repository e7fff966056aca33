"""The delay map of Takens is the synchronization of a shift."""

from dataclasses import replace

from rctheory.campaign.claim import Claim, Control
from rctheory.claims.case import Case, case_cells
from rctheory.claims.controls import MANY, MILD, planted
from rctheory.claims.domain import ANY_SYSTEM
from rctheory.claims.illustrations import delays
from rctheory.claims.judging import largest_norm, within
from rctheory.claims.statements.prop_2_3_i import error_in_float64
from rctheory.verdict import Verdict


def judge(case: Case) -> Verdict:
    f, points = case.synchronization(), case.points()
    delays = case.observed(case.backward_orbit(points, case.reservoir.size)).T
    return within("f is the delay map", largest_norm(f(points) - delays), error_in_float64(f))


DOMAIN = replace(ANY_SYSTEM, families=("takens",), sizes=(1, 12))
CLAIM = Claim(
    id="takens",
    title="The delay map is a special case",
    statement="With A the lower shift and C = e₁, f is the delay map (ω, ω∘ψ, …, ω∘ψ^(N−1)).",
    method="The series is compared with the observations along the backward orbit.",
    depends_on=("prop-2.3-i",),
    trials={"quick": 20, "default": 300, "thorough": 5000},
    draw=DOMAIN,
    domain=DOMAIN.described(),
    cells=case_cells,
    controls=[
        Control("a reservoir that is no shift", MILD, MANY),
        planted("f wrong by 10⁻⁶", 0, 1e-6, replace(MILD, families=("takens",))),
    ],
    illustrate=delays,
    judge=judge,
)
