"""Theorem 3.1: the synchronization is an immersion."""

from dataclasses import replace
from functools import partial

from rctheory.campaign.claim import Claim
from rctheory.claims.controls import AGAINST_IMMERSION
from rctheory.claims.domain import COVERED
from rctheory.claims.illustrations import never_stopping
from rctheory.claims.proving import judge_theorem, proved_trials

CLAIM = Claim(
    id="thm-3.1",
    title="Immersion",
    statement="Suppose φ has finitely many periodic orbits, N ≥ 2q, ρ(A) < 1 and f is C². Suppose (i) each orbit "
    "has q distinct multipliers λ, λ_max·ρ(A)^n_min < 1, and at each orbit of period n the vectors "
    "(I − λAⁿ)⁻¹(I − A)⁻¹(I − Aⁿ)C are independent; and (ii) C, AC, …, A^(N−1)C are independent. "
    "Then f is an immersion for generic ω.",
    method="Each trial draws a system, a reservoir and an observation. Every hypothesis is proved for them. Then "
    "the manifold is covered by cells, on each of which Df is proved to have full rank.",
    depends_on=("prop-2.3-ii", "prop-2.3-iii"),
    judge=partial(judge_theorem, "3.1"),
    controls=AGAINST_IMMERSION,
    illustrate=never_stopping,
    **proved_trials(replace(COVERED, theorem="3.1")),
)
