"""Proposition 2.3 (iii): the synchronization depends linearly and boundedly on the observation."""

from dataclasses import replace

import numpy as np

from rctheory import systems
from rctheory.campaign.claim import Claim
from rctheory.claims.case import Case, case_cells
from rctheory.claims.controls import planted
from rctheory.claims.domain import ANY_SYSTEM
from rctheory.claims.illustrations import nearby_observations
from rctheory.claims.judging import all_within, largest_norm, within
from rctheory.systems.observations import Observation
from rctheory.verdict import Verdict


def plus_multiple(first: Observation, weight: float, second: Observation) -> Observation:
    """first + weight·second, by listing the terms of both."""
    terms, more = first.to_dict(), second.to_dict()
    weights = "amplitudes" if "amplitudes" in terms else "coefficients"
    more[weights] = [weight * entry for entry in more[weights]]
    return systems.observation_from_dict(
        terms | {key: terms[key] + more[key] for key in terms if key != "kind"}
    )


def judge(case: Case) -> Verdict:
    rng, points = np.random.default_rng(case.seed), case.points()
    change, weight = systems.random_observation(case.system, rng=rng), 10 ** rng.uniform(-2, 0)
    observations = case.observation, change, plus_multiple(case.observation, weight, change)
    maps = [replace(case, observation=observation).synchronization() for observation in observations]
    parts = []
    for order in range(3):
        before, changed, after = (f.derivative(points, order) for f in maps)
        allowed = 2 * sum(f.derivative_error_bound(order) for f in maps)
        bound = maps[1].truncation(order).tails[0]
        parts.append(
            within(f"order {order} is linear", largest_norm(before + weight * changed - after), allowed)
        )
        parts.append(within(f"order {order} is bounded", largest_norm(changed), bound + allowed))
        if order == 1:
            lowest = [np.linalg.svd(jacobian, compute_uv=False)[:, -1] for jacobian in (before, after)]
            parts.append(within("σ_min(Df) moves little", lowest[0] - lowest[1], weight * bound + allowed))
    return all_within("prop-2.3-iii", *parts)


DOMAIN = replace(ANY_SYSTEM, order=2, shares=(0.1, 0.7))
CLAIM = Claim(
    id="prop-2.3-iii",
    title="Good observations form open sets",
    statement="The map ω ↦ f is linear and bounded in the Cʳ norms, so the observations that give an immersion, "
    "or an embedding, form open sets.",
    method="A multiple of a second observation is added. f, Df and D²f must change linearly and within their "
    "bounds, and σ_min(Df) by no more than the bound allows.",
    depends_on=("prop-2.3-ii",),
    trials={"quick": 8, "default": 150, "thorough": 2000},
    draw=DOMAIN,
    domain=DOMAIN.described(),
    cells=case_cells,
    controls=[planted("f not linear in ω", 0, 1e-2), planted("Df not linear in ω", 1, 1e-2)],
    illustrate=nearby_observations,
    judge=judge,
)
