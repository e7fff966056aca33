"""Proposition 2.3 (i): spectral radius below 1 is enough for a continuous synchronization."""

from dataclasses import replace

import numpy as np

from rctheory.campaign.claim import Claim
from rctheory.claims.case import Case, case_cells
from rctheory.claims.controls import planted
from rctheory.claims.domain import ANY_SYSTEM
from rctheory.claims.illustrations import partial_sums
from rctheory.claims.judging import all_within, largest_norm, within
from rctheory.theory.synchronization import Synchronization
from rctheory.theory.truncation import rounding_error
from rctheory.validation import Array
from rctheory.verdict import Verdict


def uniform_convergence(f: Synchronization, points: Array, order: int) -> Verdict:
    """Partial sums of the series for this derivative stay within the bound on their tail."""
    cut, whole = f.truncation(order), f.derivative(points, order)
    counts = np.unique(np.linspace(0, cut.terms, 5).astype(int))[:-1]
    errors = [largest_norm(whole - f.derivative(points, order, terms=int(count))) for count in counts]
    allowed = cut.tails[counts] + 2 * f.derivative_error_bound(order)
    return within(f"the series of order {order} converges uniformly", errors, allowed)


def error_in_float64(f: Synchronization, order: int = 0) -> float:
    """How far f, or a derivative, can be from a value that was computed along an orbit in float64."""
    rounding = rounding_error(f.system, f.observation, f.truncation(order), np.float64)
    return f.derivative_error_bound(order) + rounding


def judge(case: Case) -> Verdict:
    f, points, (A, C) = case.synchronization(), case.points(), (case.reservoir.A, case.reservoir.C)
    residual = f(points) - f(case.system.inverse(points)) @ A.T - np.outer(case.observation(points), C)
    allowed = (1 + np.linalg.norm(A, 2)) * error_in_float64(f)
    equation = within("f = A f∘ψ + C ω", largest_norm(residual), allowed)
    return all_within("prop-2.3-i", uniform_convergence(f, points, 0), equation)


DOMAIN = replace(ANY_SYSTEM, shares=(0.1, 0.95))
CLAIM = Claim(
    id="prop-2.3-i",
    title="Spectral radius below 1 gives continuity",
    statement="If ρ(A) < 1 and ω is bounded, the series converges uniformly to a continuous f, whatever ‖A‖ is.",
    method="Partial sums must stay within the bound on their tail, and the sum must solve the reservoir's equation.",
    depends_on=("cor-2.2",),
    trials={"quick": 20, "default": 300, "thorough": 5000},
    draw=DOMAIN,
    domain=DOMAIN.described(),
    cells=case_cells,
    controls=[planted("f wrong by 10⁻⁶", 0, 1e-6)],
    illustrate=partial_sums,
    judge=judge,
)
