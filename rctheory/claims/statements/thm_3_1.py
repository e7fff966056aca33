"""Theorem 3.1: the synchronization is an immersion."""

from rctheory.claims.case import COVERED_SYSTEMS, Case, Domain, case_claim
from rctheory.embedding.checks import check_immersion
from rctheory.reservoirs.families import FAMILIES
from rctheory.theory.hypotheses import check_hypotheses
from rctheory.verdict import Verdict


def judge(case: Case) -> Verdict:
    immersion = check_immersion(case.synchronization(), rng=case.seed)
    hypotheses = check_hypotheses(case.system, case.reservoir, theorem="3.1")
    return Verdict.all_of("thm-3.1", [hypotheses, immersion], margin=immersion.margin)


CLAIM = case_claim(
    id="thm-3.1",
    title="Immersion",
    statement="Suppose φ has finitely many periodic orbits, N ≥ 2q, ρ(A) < 1 and f is C². Suppose (i) each orbit "
    "has q distinct multipliers λ, λ_max·ρ(A)^n_min < 1, and at each orbit of period n the vectors "
    "(I − λAⁿ)⁻¹(I − A)⁻¹(I − Aⁿ)C are independent; and (ii) C, AC, …, A^(N−1)C are independent. "
    "Then f is an immersion for generic ω.",
    method="The hypotheses are proved for a reservoir of one of four families. Then, for a random observation, "
    "the lowest singular values of Df on a grid are refined in search of a rank drop.",
    depends_on=("prop-2.3-ii", "prop-2.3-iii"),
    trials={"quick": 20, "default": 1000, "thorough": 10_000},
    domain=Domain(COVERED_SYSTEMS, FAMILIES, order=2, shares=(0.3, 0.6), least_size="2q", spare_sizes=(0, 3)),
    judge=judge,
)
