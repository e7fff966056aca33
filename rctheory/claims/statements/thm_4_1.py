"""Theorem 4.1: the synchronization is an embedding."""

from dataclasses import replace

from rctheory.claims.case import Case, case_claim
from rctheory.claims.statements import thm_3_1
from rctheory.embedding.checks import check_embedding
from rctheory.theory.hypotheses import check_hypotheses
from rctheory.verdict import Verdict


def judge(case: Case) -> Verdict:
    embedding = check_embedding(case.synchronization(), rng=case.seed)
    hypotheses = check_hypotheses(case.system, case.reservoir)
    return Verdict.all_of("thm-4.1", [hypotheses, embedding], margin=embedding.margin)


CLAIM = case_claim(
    id="thm-4.1",
    title="Embedding",
    statement="If also N > max(2q, ℓ), where ℓ is the least common multiple of the periods, then f is an "
    "embedding for generic ω.",
    method="As for the immersion, and the closest pairs of images are refined in search of a double point.",
    depends_on=("thm-3.1",),
    trials={"quick": 20, "default": 1000, "thorough": 10_000},
    domain=replace(thm_3_1.CLAIM.draw, least_size="theorem"),
    judge=judge,
)
