"""Theorem 4.5: a rescaled random reservoir meets the hypotheses of Theorem 4.1, and so embeds."""

from dataclasses import replace

from rctheory.claims.statements import thm_4_1

CLAIM = replace(
    thm_4_1.CLAIM,
    id="thm-4.5",
    title="A random reservoir embeds",
    statement="With finitely many periodic orbits, distinct multipliers and N > max(2q, ℓ), a random (A, C) from "
    "regular laws gives an embedding almost surely, for generic ω, once A is rescaled so that ρ(A)·Λ² < 1 and "
    "λ_max·ρ(A)^n_min < 1.",
    method="Every entry is drawn from a regular law and A is rescaled. No draw is discarded: each must meet "
    "every hypothesis of Theorem 4.1 and pass the search for a rank drop and a double point.",
    depends_on=("thm-4.1", "prop-4.4-i", "prop-4.4-ii"),
    draw=replace(thm_4_1.CLAIM.draw, families=("random",)),
)
