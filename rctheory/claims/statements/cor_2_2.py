"""Corollary 2.2: for a linear contraction, the synchronization is the series."""

import math
from dataclasses import replace

import numpy as np

from rctheory.claims.case import Case, Domain, case_claim
from rctheory.claims.judging import all_within, largest_norm, within
from rctheory.claims.statements.prop_2_3_i import error_in_float64
from rctheory.reservoirs import LinearReservoir
from rctheory.verdict import Verdict


def judge(case: Case) -> Verdict:
    share, system = case.reservoir.spectral_radius, case.system
    norm = share / system.growth.lipschitz
    A = case.reservoir.A * norm / np.linalg.norm(case.reservoir.A, 2)
    C = case.reservoir.C / np.linalg.norm(case.reservoir.C)
    f = replace(case, reservoir=LinearReservoir(A, C)).synchronization()
    points, omega = case.points(4), case.observation.bounds(np.float64).size

    start = np.random.default_rng(case.seed).uniform(-1, 1, len(C))
    past = case.observed(case.backward_orbit(points, math.ceil(math.log(1e-13) / math.log(norm))))
    driven = np.array([f.reservoir.drive(inputs[::-1], initial=start)[-1] for inputs in past.T])

    gradient = case.observation.jet(points, 1)[1][:, None] @ system.manifold.frame(points)
    derivative = f.jacobian(points)
    chain_rule = (
        A @ f.jacobian(system.inverse(points)) @ system.inverse_jacobian(points) + C[:, None] * gradient
    )
    return all_within(
        "cor-2.2",
        within(
            "the driven state is the series", largest_norm(driven - f(points)), error_in_float64(f) + 1e-11
        ),
        within("Df obeys the chain rule", largest_norm(derivative - chain_rule), 2 * error_in_float64(f, 1)),
        within("Df is bounded", largest_norm(derivative), omega[1] / (1 - share)),
    )


CLAIM = case_claim(
    id="cor-2.2",
    title="The linear case",
    statement="For linear F with ‖A‖ < min(1, 1/sup‖Dψ‖), the synchronization is f = Σ AʲC ω∘ψʲ, and it is C¹.",
    method="The series is compared with a reservoir driven from a random state, and its derivative with the "
    "chain rule and with the geometric bound.",
    depends_on=("thm-2.1",),
    trials={"quick": 20, "default": 300, "thorough": 5000},
    domain=Domain(shares=(0.2, 0.8)),
    judge=judge,
)
