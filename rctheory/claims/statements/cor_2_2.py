"""Corollary 2.2: for a linear contraction, the synchronization is the series."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from rctheory.campaign.claim import Claim, Draw
from rctheory.claims.case import Case, case_cells
from rctheory.claims.controls import MILD, planted
from rctheory.claims.domain import ANY_SYSTEM
from rctheory.claims.illustrations import driven_onto_the_series
from rctheory.claims.judging import all_within, largest_norm, within
from rctheory.claims.statements.prop_2_3_i import error_in_float64
from rctheory.reservoirs import LinearReservoir
from rctheory.verdict import Verdict

NORM_RANGE = {"radius": "‖A‖·sup‖Dψ‖ from 0.2 to 0.8, with ‖C‖ = 1"}


def contraction(domain: Draw, rng: np.random.Generator) -> Case:
    """A case of the domain, with its spectral radius turned into the value of ‖A‖·sup‖Dψ‖."""
    case = domain(rng)
    A, C = case.reservoir.A, case.reservoir.C
    norm = case.reservoir.spectral_radius / case.system.growth.lipschitz
    return replace(case, reservoir=LinearReservoir(A * norm / np.linalg.norm(A, 2), C / np.linalg.norm(C)))


def judge(case: Case) -> Verdict:
    f, system, (A, C) = case.synchronization(), case.system, (case.reservoir.A, case.reservoir.C)
    norm = float(np.linalg.norm(A, 2))
    share = norm * system.growth.lipschitz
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


DOMAIN = replace(ANY_SYSTEM, shares=(0.2, 0.8))
CLAIM = Claim(
    id="cor-2.2",
    title="The linear case",
    statement="For linear F with ‖A‖ < min(1, 1/sup‖Dψ‖), the synchronization is f = Σ AʲC ω∘ψʲ, and it is C¹.",
    method="The series is compared with a reservoir driven from a random state, and its derivative with the "
    "chain rule and with the geometric bound.",
    depends_on=("thm-2.1",),
    trials={"quick": 20, "default": 300, "thorough": 5000},
    draw=partial(contraction, DOMAIN),
    domain=DOMAIN.described() | NORM_RANGE,
    cells=case_cells,
    controls=[
        planted("f wrong by 10⁻⁶", 0, 1e-6, partial(contraction, MILD)),
        planted("Df wrong by 10⁻⁶", 1, 1e-6, partial(contraction, MILD)),
    ],
    illustrate=driven_onto_the_series,
    judge=judge,
)
