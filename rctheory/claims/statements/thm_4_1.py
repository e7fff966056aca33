"""Theorem 4.1: the synchronization is an embedding."""

from functools import partial

from rctheory.campaign.claim import Claim
from rctheory.claims.controls import AGAINST_EMBEDDING
from rctheory.claims.domain import COVERED
from rctheory.claims.illustrations import crossing_opens
from rctheory.claims.proving import judge_theorem, proved_trials

CLAIM = Claim(
    id="thm-4.1",
    title="Embedding",
    statement="If also N > max(2q, ℓ), where ℓ is the least common multiple of the periods, then f is an "
    "embedding for generic ω.",
    method="As for the immersion, and the images of every two points are also proved to differ.",
    depends_on=("thm-3.1",),
    judge=partial(judge_theorem, "4.1"),
    controls=AGAINST_EMBEDDING,
    illustrate=crossing_opens,
    **proved_trials(COVERED),
)
