"""Theorem 2.1: a contracting state map has one bounded solution, and it is a synchronization."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from rctheory.campaign.claim import Claim, Control, Draw
from rctheory.claims.case import Case, case_cells
from rctheory.claims.controls import MANY, MILD, planted
from rctheory.claims.illustrations import forgetting
from rctheory.claims.judging import all_within, central_differences, largest_norm, within
from rctheory.claims.statements.cor_2_2 import DOMAIN, NORM_RANGE, contraction
from rctheory.reservoirs.tanh import TanhReservoir
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array
from rctheory.verdict import Outcome, Verdict

_LAGS = np.array([1, 2, 4, 8, 16, 160])


def network(domain: Draw, rng: np.random.Generator) -> Case:
    case = contraction(domain, rng)
    A, C = case.reservoir.A, case.reservoir.C
    return replace(case, reservoir=TanhReservoir(A, C, bias=rng.uniform(-1, 1, len(C))))


def _bistable(rng: np.random.Generator) -> Case:
    return replace(MILD(rng), reservoir=TanhReservoir(3 * np.eye(4), rng.uniform(-0.01, 0.01, 4)))


def judge(case: Case) -> Verdict:
    reservoir, points, rng = case.reservoir, case.points(8), np.random.default_rng(case.seed)
    past = case.observed(case.backward_orbit(points, _LAGS[-1]))

    def driven(steps: int) -> Array:
        """Where this many past observations take the reservoir from a random state."""
        starts = rng.uniform(-1, 1, (len(points), reservoir.size))
        runs = zip(past[:steps].T, starts, strict=True)
        return np.array([reservoir.drive(inputs[::-1], initial=start)[-1] for inputs, start in runs])

    unique = within(
        "there is one bounded solution", largest_norm(driven(_LAGS[-1]) - driven(_LAGS[-1])), 1e-10
    )
    if unique.outcome != Outcome.HOLDS:
        return all_within("thm-2.1", unique)
    f, constant = case.synchronization(1e-12), np.linalg.norm(reservoir.A, 2)
    values, before, inputs = f(points), f(case.system.inverse(points)), case.observation(points)
    distances = [largest_norm(driven(lag) - values) for lag in _LAGS]
    return all_within(
        "thm-2.1",
        unique,
        within("the start is forgotten", distances, 2 * math.sqrt(reservoir.size) * constant**_LAGS + 1e-9),
        within("f = F(f∘ψ, ω)", largest_norm(values - reservoir.step(before, inputs)), 1e-9),
        *_differentiable(case, f, points, constant * case.system.growth.lipschitz),
    )


def _differentiable(case: Case, f: Synchronization, points: Array, rate: float) -> list[Verdict]:
    """The slopes of runs from the past match difference quotients, and converge geometrically."""
    slope = case.observation.bounds(np.float64).size[1] / (1 - rate)
    quotients = central_differences(partial(f.derivative, order=0, terms=3), case, points, 1e-6)
    whole, short = f.jacobian(points), f.derivative(points, 1, terms=3)
    # Each of the three steps of the short run also meets other slopes of tanh, since its states differ.
    allowed = slope * rate**3 * (1 + 3 * math.sqrt(case.reservoir.size))
    return [
        within("Df matches difference quotients", largest_norm(quotients - short), 1e-6 * slope),
        within("Df converges", largest_norm(whole - short), allowed),
        within("Df is bounded", largest_norm(whole), slope),
    ]


CLAIM = Claim(
    id="thm-2.1",
    title="A contraction synchronizes",
    statement="A state map F(x, z) that contracts in x has exactly one bounded solution, given by a continuous "
    "f with f = F(f∘ψ, ω). If the contraction constant is below 1/sup‖Dψ‖, then f is C¹.",
    method="A tanh reservoir is driven by the same past from different states. They must merge at the stated "
    "rate, onto a solution of the equation whose difference quotients match its derivative.",
    trials={"quick": 10, "default": 150, "thorough": 2000},
    draw=partial(network, DOMAIN),
    domain=DOMAIN.described() | NORM_RANGE | {"state map": "tanh(Ax + Cz + b), with b uniform on ±1"},
    cells=case_cells,
    controls=[
        Control("a network with two stable states", _bistable, MANY),
        planted("f wrong by 10⁻⁶", 0, 1e-6, partial(network, MILD)),
        planted("Df wrong by 1%", 1, 1e-2, partial(network, MILD)),
    ],
    illustrate=forgetting,
    judge=judge,
)
