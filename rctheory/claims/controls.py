"""Cases that a judge must reject: each breaks one hypothesis, or has a planted defect."""

from dataclasses import replace
from functools import partial

import numpy as np

from rctheory.campaign.claim import Control, Draw
from rctheory.claims.case import Case
from rctheory.claims.domain import Domain
from rctheory.reservoirs import LinearReservoir
from rctheory.systems.observations import TrigObservation

FEW = {"quick": 1, "default": 3, "thorough": 30}
MANY = {"quick": 2, "default": 10, "thorough": 100}
MILD = Domain(dimensions=(1,), generated=0, families=("haar",), order=2, shares=(0.2, 0.4), sizes=(5, 8))
"""Where a judge's tolerances are far below any planted defect."""

_ROTATION, _NORTH_SOUTH = (replace(MILD, names=(name,)) for name in ("rotation", "north-south"))


def planted(name: str, order: int, share: float, draw: Draw = MILD) -> Control:
    """The derivative of this order is wrong by about this share."""
    return Control(name, partial(_with_defect, draw, order, share), MANY)


def _with_defect(draw: Draw, order: int, share: float, rng: np.random.Generator) -> Case:
    return replace(draw(rng), defect=(order, share))


def _twice_around(rng: np.random.Generator) -> Case:
    return replace(_ROTATION(rng), observation=TrigObservation([[2], [4]], [1, 0.3], rng.uniform(-3, 3, 2)))


def _loop_in_a_loop(rng: np.random.Generator) -> Case:
    case = replace(_ROTATION, sizes=(2, 2), shares=(0.1, 0.3))(rng)
    return replace(case, observation=TrigObservation([[2], [1]], [1, 0.1], rng.uniform(-3, 3, 2)))


def _flat_at_a_fixed_point(rng: np.random.Generator) -> Case:
    return replace(
        _NORTH_SOUTH(rng), observation=TrigObservation([[1], [2]], [1, rng.uniform(0.3, 1)], [0, 0])
    )


def _unreachable(rng: np.random.Generator) -> Case:
    case = MILD(rng)
    A, C = case.reservoir.A, case.reservoir.C
    return replace(case, reservoir=LinearReservoir(np.pad(A, (0, 1)), np.pad(C, (0, 1))))


def _ring_of_one_period(rng: np.random.Generator) -> Case:
    """The square of a ring of two is a multiple of the identity."""
    case = replace(MILD, dimensions=(2,), names=("quarter-turn",))(rng)
    return replace(case, reservoir=LinearReservoir.cycle(2, spectral_radius=0.2, rng=rng))


def _as_many_nodes_as_the_period(rng: np.random.Generator) -> Case:
    case = replace(MILD, names=("locked-3",))(rng)
    return replace(case, reservoir=LinearReservoir.haar(case.system.period_lcm, spectral_radius=0.3, rng=rng))


_ONE_NODE = replace(MILD, sizes=(1, 1))
_SCALAR_NODE = replace(MILD, dimensions=(2,), names=("scalar-node",))
ONE_NODE = Control("N = 2q − 1: a rank drop", _ONE_NODE, MANY, "immersion")
TWICE_AROUND = Control(
    "an observation that goes twice around: double points", _twice_around, FEW, "injectivity"
)
CROSSING = Control("N = 2q: a loop inside a loop", _loop_in_a_loop, MANY, "injectivity")

AGAINST_IMMERSION = (
    ONE_NODE,
    Control("an observation flat at a fixed point: a rank drop", _flat_at_a_fixed_point, FEW, "immersion"),
    Control("N = 2q − 1: too few nodes", _ONE_NODE, FEW, "dimension"),
    Control("ρΛ² just above 1", replace(_NORTH_SOUTH, shares=(1.02, 1.05)), FEW, "smoothness"),
    Control(
        "λ_max·ρ just above 1", replace(_NORTH_SOUTH, order=1, shares=(1.01, 1.03)), FEW, "multiplier-bound"
    ),
    Control("a node that the input never reaches", _unreachable, FEW, "reachability"),
    Control("a ring whose length divides a period", _ring_of_one_period, FEW, "resolvent-rank"),
    Control("a repeated multiplier", replace(_SCALAR_NODE, sizes=(2, 2)), FEW, "distinct-multipliers"),
)
AGAINST_EMBEDDING = (
    CROSSING,
    TWICE_AROUND,
    Control("N = 2q: too few nodes", replace(_NORTH_SOUTH, sizes=(2, 2)), FEW, "size"),
    Control("N = ℓ: too few nodes", _as_many_nodes_as_the_period, FEW, "size"),
    *AGAINST_IMMERSION,
)
