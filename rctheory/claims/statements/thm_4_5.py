"""Theorem 4.5: a rescaled random reservoir meets the hypotheses of Theorem 4.1, and so embeds."""

from dataclasses import replace
from functools import partial

from rctheory.campaign.claim import Claim
from rctheory.claims.controls import AGAINST_EMBEDDING
from rctheory.claims.domain import COVERED
from rctheory.claims.illustrations import from_signal_to_shape
from rctheory.claims.proving import judge_theorem, proved_trials

CLAIM = Claim(
    id="thm-4.5",
    title="A random reservoir embeds",
    statement="With finitely many periodic orbits, distinct multipliers and N > max(2q, ℓ), a random (A, C) from "
    "regular laws gives an embedding almost surely, for generic ω, once A is rescaled so that ρ(A)·Λ² < 1 and "
    "λ_max·ρ(A)^n_min < 1.",
    method="Every entry is drawn from a regular law and A is rescaled. No draw is discarded: each must be proved "
    "to meet every hypothesis of Theorem 4.1, and to embed.",
    depends_on=("thm-4.1", "prop-4.4-i", "prop-4.4-ii"),
    judge=partial(judge_theorem, "4.1"),
    controls=AGAINST_EMBEDDING,
    illustrate=from_signal_to_shape,
    **proved_trials(replace(COVERED, families=("random",))),
)
