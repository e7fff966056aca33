"""An embedding carries the dynamics into the reservoir, where regression can learn it."""

from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from rctheory.campaign.claim import Claim, Stratum
from rctheory.claims.case import Case, case_cells
from rctheory.claims.controls import CROSSING, ONE_NODE, TWICE_AROUND, planted
from rctheory.claims.domain import COVERED
from rctheory.claims.illustrations import next_observation
from rctheory.claims.judging import all_within, within
from rctheory.claims.proving import prove_repeatably
from rctheory.numerics.whitening import whitening
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array
from rctheory.verdict import Outcome, Verdict

_STEPS, _NEIGHBOURS, _NEARBY = 100, 8, 1e-6


def judge(case: Case) -> Verdict:
    f, system, rng = case.synchronization(1e-13), case.system, np.random.default_rng(case.seed)
    # No regression on samples can find an isolated crossing, so being a function is left to a proof.
    embedding = prove_repeatably(f)
    if embedding.outcome != Outcome.HOLDS:
        return Verdict.all_of("conjugacy", [embedding])
    loops = [system.trajectory(orbit.point, orbit.period + 1) for orbit in system.orbits]
    run = system.trajectory(system.manifold.sample(1, rng=rng), _STEPS + 1)
    learner, errors = _Learner(f, np.vstack([run, *loops]), rng), [np.zeros(1)]
    for orbit, loop in zip(system.orbits, loops, strict=True):
        found = 1 / np.linalg.eigvals(_product(learner.jacobians(np.vstack([loop[:-1], loop[:1]]))))
        errors.append(np.abs(found[:, None] / orbit.multipliers - 1).min(axis=0))
    multipliers = learner.within("the multipliers", np.concatenate(errors), 0.01)
    return all_within("conjugacy", embedding, multipliers, _exponents(learner, run))


class _Learner:
    """A linear regression on the nearest training states. It sees only states and next observations."""

    def __init__(self, f: Synchronization, centres: Array, rng: np.random.Generator) -> None:
        manifold, repeated = f.system.manifold, np.repeat(centres, _NEIGHBOURS, axis=0)
        points = manifold.move(repeated, rng.normal(0, _NEARBY, (len(repeated), manifold.dimension)))
        self.f, self._states, self._targets = f, f(points), f.observation(f.system.forward(points))[:, None]
        self.scale = whitening(f(manifold.sample(300, rng=rng)))[1][:, : 2 * manifold.dimension + 3]
        self._hidden = manifold.in_space(points)
        self._tree, self._doubt = KDTree(self._states @ self.scale), 0.0

    def jacobians(self, path: Array) -> Array:
        """Of the learned map x ↦ Ax + C h(x), between the planes that the neighbours of each state span."""
        near, q = self._tree.query(self.f(path) @ self.scale, _NEIGHBOURS)[1], self.f.system.dimension
        states, targets = (
            each - each.mean(axis=1, keepdims=True) for each in (self._states[near], self._targets[near])
        )
        left, sizes, right = np.linalg.svd(states @ self.scale, full_matrices=False)
        # Only to tell how far the slopes can be trusted: the neighbours may leave their plane, or fold over in it.
        hidden = self._hidden[near] - self._hidden[near].mean(axis=1, keepdims=True)
        unexplained = hidden - left[:, :, :q] @ left[:, :, :q].mT @ hidden
        folding = np.linalg.norm(unexplained, axis=(1, 2)) / np.linalg.norm(hidden, axis=(1, 2))
        self._doubt = max(self._doubt, (sizes[:, q] / sizes[:, q - 1]).max(), folding.max())
        weights, coordinates = left[:, :, :q] / sizes[:, None, :q], right[:, :q] @ self.scale.T
        moved = (self.f.reservoir.A @ states.mT + self.f.reservoir.input_matrix @ targets.mT) @ weights
        return coordinates[1:] @ moved[:-1]

    def within(self, name: str, errors: Array, allowed: Any) -> Verdict:
        """Where Df is nearly singular, neighbours lie on no plane. A miss that this explains refutes nothing."""
        verdict = within(name, errors, allowed)
        if verdict.outcome == Outcome.FAILS and (np.abs(errors) <= allowed + 2 * self._doubt).all():
            reason = (
                f"{verdict.reason}, but the nearest states are flat only to {self._doubt:.2g} of their spread"
            )
            return replace(verdict, outcome=Outcome.UNDECIDED, reason=reason, advice="observe something else")
        return verdict


def _product(jacobians: Array) -> Array:
    return reduce(np.matmul, jacobians[::-1])


def _exponents(learner: _Learner, run: Array) -> Verdict:
    """The largest exponent and the sum of all, which for q ≤ 2 is the whole spectrum."""
    f = learner.f
    learned, true = (
        np.array([np.log(np.linalg.norm(_product(steps), 2)), np.linalg.slogdet(steps)[1].sum()]) / len(steps)
        for steps in (learner.jacobians(run), f.system.forward_jacobian(run[:-1]))
    )
    # Over a finite run they differ by how f distorts lengths at its two ends.
    stretches = np.linalg.svd(learner.scale.T @ f.jacobian(run[[0, -1]]), compute_uv=False)
    distortion = np.log(stretches.max() / stretches.min()) / (len(run) - 1)
    return learner.within(
        "the Lyapunov exponents", learned - true, np.array([1, f.system.dimension]) * distortion + 1e-3
    )


DOMAIN = replace(
    COVERED, dimensions=(1, 2), generated=0, families=("haar",), shares=(0.4, 0.7), sizes=(8, 10)
)
_CIRCLE = replace(DOMAIN, dimensions=(1,))
CLAIM = Claim(
    id="conjugacy",
    title="The dynamics can be learned",
    statement="An embedding carries φ to a map on f(M) with the same multipliers and Lyapunov exponents, so the "
    "hidden state and the next observation are functions of the reservoir's state.",
    method="f is proved to embed, which makes both functions of the state. One learner, a linear regression on the "
    f"{_NEIGHBOURS} nearest states, is trained close to each periodic orbit and to a run of {_STEPS} steps. The map "
    "that it gives must have every multiplier within 1%, and the Lyapunov exponents of the run. A miss is "
    "undecided if the neighbours were too far from a plane to show slopes that well.",
    depends_on=("thm-4.5",),
    draw=replace(DOMAIN, dimensions=(1,) * 7 + (2,)),
    strata=[
        Stratum("circle", _CIRCLE, {"quick": 6, "default": 140, "thorough": 1000}),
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
