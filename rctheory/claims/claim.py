"""The two kinds of claim: those judged a case at a time, and those judged on stacks of random matrices."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rctheory.claims.case import Case, Domain
from rctheory.reservoirs import Law
from rctheory.validation import Array
from rctheory.verdict import Basis, Outcome, Verdict

MOST_UNDECIDED = 0.02
SLACK_FACTOR = "allowed error / observed error"


@dataclass(frozen=True, kw_only=True)
class Claim:
    id: str
    title: str
    statement: str
    method: str
    """How one trial is judged."""
    depends_on: tuple[str, ...] = ()
    trials: Mapping[str, int]
    """How many a report judges, by effort."""


@dataclass(frozen=True, kw_only=True)
class CaseClaim(Claim):
    domain: Domain
    judge: Callable[[Case], Verdict]
    margin_label: str = SLACK_FACTOR
    basis = Basis.SAMPLED


@dataclass(frozen=True)
class Stack:
    """Independent draws of a pair (A, C), each with N complex multipliers."""

    A: Array
    C: Array
    seed: int

    @classmethod
    def draw(cls, law: Law, size: int, count: int, seed: int) -> Stack:
        rng = np.random.default_rng(seed)
        with np.errstate(all="ignore"):
            A, C = law.sample(rng, (count, size, size)), law.sample(rng, (count, size))
        return cls(A, C, int(rng.integers(2**63)))

    @property
    def size(self) -> int:
        return self.C.shape[1]

    @property
    def multipliers(self) -> NDArray[np.complex128]:
        return np.random.default_rng(self.seed).standard_normal((*self.C.shape, 2)).view(complex)[:, :, 0]

    def first(self, count: int) -> Stack:
        return Stack(self.A[:count], self.C[:count], self.seed)


@dataclass(frozen=True, kw_only=True)
class StackClaim(Claim):
    holds: Callable[[Stack], NDArray[np.bool_]]
    """The exact answer for each draw."""
    holds_in_float64: Callable[[Stack], NDArray[np.bool_]]
    """The answer that ``numpy.linalg.matrix_rank`` gives."""
    basis = Basis.PROVED


def claim_outcome(trials: int, failures: int, undecided: int) -> Outcome:
    """One failure refutes a claim, and too many undecided trials leave it open."""
    return (
        Outcome.FAILS if failures else Outcome.of((undecided <= MOST_UNDECIDED * trials and trials > 0) or None)
    )


def within(name: str, errors: ArrayLike, allowed: ArrayLike) -> Verdict:
    """Whether every error is within what is allowed for it. The margin is the least ratio of the two."""
    errors, allowed = np.broadcast_arrays(np.abs(errors), allowed)
    ratios = (allowed + 1e-300) / np.maximum(errors, 1e-20 * allowed + 1e-300)
    worst = np.unravel_index(ratios.argmin(), ratios.shape)
    reason = f"{name}: error {errors[worst]:.3g}, allowed {allowed[worst]:.3g}"
    return Verdict(name, Outcome.of(bool(ratios[worst] >= 1)), Basis.SAMPLED, reason, float(ratios[worst]))


def all_within(name: str, *parts: Verdict) -> Verdict:
    return Verdict.all_of(
        name, parts, margin=min((p.margin for p in parts if p.margin is not None), default=None)
    )


def largest_norm(vectors: Array) -> float:
    """The largest length along axis 1, which is the state."""
    return float(np.linalg.norm(vectors, axis=1).max())


def central_differences(function: Callable[[Array], Array], case: Case, points: Array, step: float) -> Array:
    """Difference quotients of ``function`` along each vector of the frame, on a new last axis."""
    move = case.system.manifold.move
    steps = [np.tile(vector, (len(points), 1)) for vector in step * np.eye(case.system.dimension)]
    return np.stack([function(move(points, s)) - function(move(points, -s)) for s in steps], axis=-1) / (
        2 * step
    )
