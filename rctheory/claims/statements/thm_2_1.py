"""Theorem 2.1: a contracting state map has one bounded solution, and it is a synchronization."""

import math

import numpy as np

from rctheory.claims.case import Case, Domain, case_claim
from rctheory.claims.judging import all_within, central_differences, largest_norm, within
from rctheory.reservoirs.tanh import TanhReservoir
from rctheory.validation import Array
from rctheory.verdict import Verdict

_STEP = 1e-6


def contracting_network(case: Case) -> TanhReservoir:
    """A tanh reservoir whose Lipschitz constant is the case's spectral radius over sup‖Dψ‖."""
    A, C = case.reservoir.A, case.reservoir.C
    constant = case.reservoir.spectral_radius / case.system.growth.lipschitz
    bias = np.random.default_rng(case.seed).uniform(-1, 1, len(C))
    return TanhReservoir(A * constant / np.linalg.norm(A, 2), C / np.linalg.norm(C), bias=bias)


def judge(case: Case) -> Verdict:
    network, points, rng = contracting_network(case), case.points(8), np.random.default_rng(case.seed)
    constant, rate = network.contraction, case.reservoir.spectral_radius
    depth = math.ceil(math.log(1e-15) / math.log(constant))

    def state(at: Array, steps: int = depth) -> Array:
        """Where ``steps`` past observations take the reservoir from a random state."""
        states = rng.uniform(-1, 1, (len(at), network.size))
        for inputs in case.observed(case.backward_orbit(at, steps))[::-1]:
            states = network.step(states, inputs)
        return states

    f, diameter = state(points), 2 * math.sqrt(network.size)
    lags = np.array([1, 2, 4, 8])
    forgetting = [largest_norm(state(points, lag) - f) for lag in lags]
    equation = f - network.step(state(case.system.inverse(points)), case.observation(points))

    # Term j of Df is at most slope·rateʲ, and a difference quotient follows the terms that ψʲ has not yet folded.
    slope = case.observation.bounds(np.float64).size[1] / (1 - rate)
    followed = math.log(1e-3 / _STEP) / math.log(case.system.growth.lipschitz)
    quotients = central_differences(state, case, points, _STEP)
    return all_within(
        "thm-2.1",
        within("the start is forgotten", forgetting, diameter * constant**lags + 1e-12),
        within("f = F(f∘ψ, ω)", largest_norm(equation), 1e-12),
        within(
            "Df is the limit of the tangent recursion",
            largest_norm(quotients - _tangent(case, network, points, depth)),
            slope * (1e-5 + 2 * rate**followed),
        ),
    )


def _tangent(case: Case, network: TanhReservoir, points: Array, depth: int) -> Array:
    """Df by the chain rule, from the far past to the present."""
    orbit, manifold = case.backward_orbit(points, depth), case.system.manifold
    states = np.zeros((len(points), network.size))
    tangent = np.zeros((*states.shape, manifold.dimension))
    for visited in orbit[::-1]:
        value, gradient = case.observation.jet(visited, 1)
        states = network.step(states, value)
        driven = network.C * (gradient[:, None] @ manifold.frame(visited))
        tangent = (1 - states**2)[:, :, None] * (
            network.A @ tangent @ case.system.inverse_jacobian(visited) + driven
        )
    return tangent


CLAIM = case_claim(
    id="thm-2.1",
    title="A contraction synchronizes",
    statement="A state map F(x, z) that contracts in x has exactly one bounded solution, given by a continuous "
    "f with f = F(f∘ψ, ω). If the contraction constant is below 1/sup‖Dψ‖, then f is C¹.",
    method="A tanh reservoir is driven by the same past from different states. They must merge at the stated "
    "rate, onto a solution of the equation whose difference quotients match the chain rule.",
    trials={"quick": 10, "default": 150, "thorough": 2000},
    domain=Domain(shares=(0.2, 0.7)),
    judge=judge,
)
