"""Batches of random pairs for Proposition 4.4."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from rctheory.campaign.runner import Batch
from rctheory.campaign.seeds import derived_seed
from rctheory.campaign.tally import Tally, replay_entry
from rctheory.claims.stack import Stack, StackClaim
from rctheory.reservoirs import Law
from rctheory.verdict import Basis, Outcome, Verdict

_ENTRIES_IN_STACK = 2**21


def stack_length(size: int) -> int:
    """How many pairs are drawn at once."""
    return max(1, _ENTRIES_IN_STACK // (size * (size + 1)))


def cell_key(claim: StackClaim, law: Law, size: int) -> str:
    return f"{claim.id} {law.name} {size}"


def stack_batches(
    claim: StackClaim, law: Law, size: int, draws: int, seed: int, compared: int = 0
) -> Iterator[Batch]:
    """The first ``compared`` draws are also ranked in float64."""
    key, length = cell_key(claim, law, size), stack_length(size)
    for index, start in enumerate(range(0, draws, length)):
        count, own_seed = min(length, draws - start), derived_seed(seed, key, index)
        yield Batch(key, partial(_judge_stack, claim, law, size, count, own_seed, 0 if index else compared))


def exact_answers(claim: StackClaim, stack: Stack) -> NDArray[np.bool_]:
    if np.isfinite(stack.A).all() and np.isfinite(stack.C).all():
        return claim.holds(stack)
    # A draw that overflows float64 gives no basis, just as the zero pair that takes its place gives none.
    finite = np.all(np.isfinite(stack.A), axis=(1, 2)) & np.all(np.isfinite(stack.C), axis=1)
    return claim.holds(
        Stack(np.where(finite[:, None, None], stack.A, 0), np.where(finite[:, None], stack.C, 0), stack.seed)
    )


def _judge_stack(claim: StackClaim, law: Law, size: int, count: int, seed: int, compared: int) -> Tally:
    stack = Stack.draw(law, size, count, seed)
    answers = exact_answers(claim, stack)
    counts = {"trials": count, Outcome.FAILS.value: int(np.count_nonzero(~answers))}
    if compared:
        wrong = claim.holds_in_float64(stack.first(compared)) != answers[:compared]
        counts |= {"compared": len(wrong), "float64 wrong": int(wrong.sum())}
    options = ["--law", law.name, "--size", str(size), "--draws", str(count)]
    replays = (
        []
        if answers.all()
        else [replay_entry(claim.id, seed, stack_verdict(claim, stack, answers), *options)]
    )
    return {"counts": counts, "replays": replays}


def stack_verdict(claim: StackClaim, stack: Stack, answers: NDArray[np.bool_]) -> Verdict:
    if answers.all():
        return Verdict(claim.id, Outcome.HOLDS, Basis.PROVED, f"all {len(answers):,} draws have full rank")
    first = int(answers.argmin())
    reason = f"{np.count_nonzero(~answers):,} of {len(answers):,} draws fail, the first at index {first}"
    return Verdict(
        claim.id, Outcome.FAILS, Basis.PROVED, reason, witness={"A": stack.A[first], "C": stack.C[first]}
    )
