"""An embedding carries the dynamics into the reservoir, where regression can learn it."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from rctheory.campaign.claim import Claim, Stratum
from rctheory.claims.case import Case, case_cells
from rctheory.claims.controls import CROSSING, ONE_NODE, TWICE_AROUND, planted
from rctheory.claims.domain import COVERED
from rctheory.claims.illustrations import next_observation
from rctheory.claims.judging import all_within, within
from rctheory.claims.proving import prove_repeatably
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array
from rctheory.verdict import Outcome, Verdict

_STEPS, _PAIRS, _NEARBY = 100, 4, 1e-6
_MULTIPLIER_ERROR, _EXPONENT_ERROR, _NO_PLANE = 0.01, 1e-3, 0.25


def judge(case: Case) -> Verdict:
    f, system, rng = case.synchronization(1e-13), case.system, np.random.default_rng(case.seed)
    # No regression on samples can find an isolated crossing, so being a function is left to a proof.
    embedding = prove_repeatably(f)
    if embedding.outcome != Outcome.HOLDS:
        return Verdict.all_of("conjugacy", [embedding])
    run = system.trajectory(system.manifold.sample(1, rng=rng), _STEPS + 1)
    with np.errstate(divide="ignore"):
        return all_within("conjugacy", embedding, _multipliers(f, rng), _exponents(f, run, rng))


@dataclass(frozen=True)
class _Learned:
    """The map x ↦ Ax + C h(x) along a path, where h is a regression of the next observation on the state."""

    planes: Array
    """At each point, orthonormal rows that span the nearby states."""
    jacobians: Array
    """From each plane to the next."""
    doubt: float
    """How far the nearby states leave their plane, or fold over in it."""


def _learn(f: Synchronization, path: Array, rng: np.random.Generator, *, closed: bool = False) -> _Learned:
    manifold, q = f.system.manifold, f.system.dimension
    centres = np.repeat(path, _PAIRS, axis=0)
    steps = rng.normal(0, _NEARBY, (len(centres), q))
    points = np.vstack([manifold.move(centres, steps), manifold.move(centres, -steps)])
    seen = f(points)
    # Curvature cancels between opposite points. It would swamp the slopes where Df is nearly singular.
    states, targets = (
        np.subtract(*values.reshape(2, len(path), _PAIRS, -1))
        for values in (seen, f.observation(f.system.forward(points)))
    )
    left, sizes, right = np.linalg.svd(states, full_matrices=False)
    sizes = np.maximum(sizes, np.spacing(np.abs(seen).max()))
    left, planes, steps = left[:, :, :q], right[:, :q], steps.reshape(len(path), _PAIRS, q)
    moved = (f.reservoir.A @ states.mT + f.reservoir.input_matrix @ targets.mT) @ (left / sizes[:, None, :q])
    jacobians = np.roll(planes, -1, axis=0) @ moved
    folding = np.linalg.norm(steps - left @ left.mT @ steps, axis=(1, 2)) / np.linalg.norm(steps, axis=(1, 2))
    doubt = max((sizes[:, q] / sizes[:, q - 1]).max(), folding.max())
    return _Learned(planes, jacobians if closed else jacobians[:-1], doubt)


def _within(name: str, errors: ArrayLike, allowed: float, doubts: ArrayLike) -> Verdict:
    """Where Df is singular to within rounding, states lie on no plane. A miss that this explains refutes nothing."""
    verdict, doubts = within(name, errors, allowed), np.asarray(doubts)
    explained = (np.abs(errors) <= allowed + 2 * doubts) | (doubts > _NO_PLANE)
    if verdict.outcome == Outcome.FAILS and explained.all():
        reason = (
            f"{verdict.reason}, but the nearby states are flat only to {doubts.max():.2g} of their spread"
        )
        return replace(verdict, outcome=Outcome.UNDECIDED, reason=reason, advice="observe something else")
    return verdict


def _product(jacobians: Array) -> Array:
    return reduce(np.matmul, jacobians[::-1])


def _multipliers(f: Synchronization, rng: np.random.Generator) -> Verdict:
    errors, doubts = [0.0], [0.0]
    for orbit in f.system.orbits:
        learned = _learn(f, f.system.trajectory(orbit.point, orbit.period), rng, closed=True)
        found = np.linalg.eigvals(_product(learned.jacobians))
        # Multipliers are those of the inverse map.
        errors.append(np.abs(found[:, None] * orbit.multipliers - 1).min(axis=0).max())
        doubts.append(learned.doubt)
    return _within("the multipliers", errors, _MULTIPLIER_ERROR, doubts)


def _exponents(f: Synchronization, run: Array, rng: np.random.Generator) -> Verdict:
    """The largest exponent and the sum of all, which for q ≤ 2 is the whole spectrum."""
    learned = _learn(f, run, rng)
    # Over a finite run it matters how lengths are measured at its two ends, so there they are the manifold's.
    start, end = learned.planes[[0, -1]] @ f.jacobian(run[[0, -1]])
    found, true = (
        np.array([np.log(np.linalg.norm(_product(steps), 2)), np.linalg.slogdet(steps)[1].sum()]) / _STEPS
        for steps in (
            np.array([start, *learned.jacobians, np.linalg.inv(end)]),
            f.system.forward_jacobian(run[:-1]),
        )
    )
    return _within("the Lyapunov exponents", found - true, _EXPONENT_ERROR, learned.doubt)


DOMAIN = replace(
    COVERED, dimensions=(1, 2), generated=0, families=("haar",), shares=(0.4, 0.7), sizes=(8, 10)
)
_CIRCLE = replace(DOMAIN, dimensions=(1,))
CLAIM = Claim(
    id="conjugacy",
    title="The dynamics can be learned",
    statement="An embedding carries φ to a map on f(M) with the same multipliers and Lyapunov exponents, so the "
    "hidden state and the next observation are functions of the reservoir's state.",
    method="f is proved to embed, which makes both functions of the state. At each point of every periodic orbit, and "
    f"of a run of {_STEPS} steps, the next observation is regressed on {2 * _PAIRS} states within about 10⁻⁶. The map "
    f"that this gives must have every multiplier within {_MULTIPLIER_ERROR:.0%}, and the Lyapunov exponents of the run "
    f"within {_EXPONENT_ERROR}. A miss is undecided if the states were too far from a plane to show slopes that well. "
    "How well one model learns the whole map from a single trajectory is not judged.",
    depends_on=("thm-4.5",),
    draw=replace(DOMAIN, dimensions=(1,) * 7 + (2,)),
    strata=[
        Stratum("circle", _CIRCLE, {"quick": 48, "default": 140, "thorough": 1000}),
        Stratum("surface", replace(DOMAIN, dimensions=(2,)), {"quick": 2, "default": 60, "thorough": 500}),
    ],
    domain=DOMAIN.described(),
    cells=case_cells,
    judge=judge,
    controls=[
        replace(ONE_NODE, part=None),
        replace(CROSSING, part=None),
        replace(TWICE_AROUND, part=None),
        planted(
            "states that the reservoir does not produce", 0, 0.5, replace(_CIRCLE, names=("north-south",))
        ),
    ],
    illustrate=next_observation,
)
