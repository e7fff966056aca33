"""Stacks of random pairs (A, C), which are judged exactly and all at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rctheory.campaign.claim import Claim
from rctheory.campaign.runner import Batch
from rctheory.campaign.seeds import derived_seed
from rctheory.campaign.tally import Tally
from rctheory.reservoirs import Law, as_law
from rctheory.validation import MAX_SIZE, Array, whole_number
from rctheory.verdict import Basis, Outcome, Verdict

Answers = NDArray[np.bool_]

_ENTRIES_IN_STACK = 2**21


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


def stack_length(size: int) -> int:
    """How many pairs are drawn at once."""
    return max(1, _ENTRIES_IN_STACK // (size * (size + 1)))


@dataclass(frozen=True, kw_only=True)
class StackClaim(Claim):
    """A claim whose case is a stack. In a batch of one law and size, each pair counts as a trial."""

    holds: Callable[[Stack], Answers]
    """The exact answer for each draw."""
    holds_in_float64: Callable[[Stack], Answers]
    """The answer that ``numpy.linalg.matrix_rank`` gives."""
    judge: Any = None

    def __post_init__(self) -> None:
        # The controls then meet the very function that judges the trials.
        object.__setattr__(self, "judge", partial(_judge, self.holds))
        super().__post_init__()

    def cell_key(self, law: Law, size: int) -> str:
        return f"{self.id} {law.name} {size}"

    def cell_batches(self, law: Law, size: int, draws: int, seed: int, compared: int = 0) -> Iterator[Batch]:
        """The first ``compared`` draws are also ranked in float64."""
        key, length = self.cell_key(law, size), stack_length(size)
        for index, start in enumerate(range(0, draws, length)):
            count, own_seed = min(length, draws - start), derived_seed(seed, key, index)
            yield Batch(key, partial(self._tally, law, size, count, own_seed, 0 if index else compared))

    def replay_batch(self, seed: int, law: Any, size: int | None, draws: int | None) -> Verdict:
        if law is None or size is None or draws is None:
            raise ValueError(f"law, size and draws are all needed to replay {self.id}")
        size = whole_number("size", size, most=MAX_SIZE)
        draws = whole_number("draws", draws, most=stack_length(size))
        return self.judge(Stack.draw(as_law(law), size, draws, seed))

    def _tally(self, law: Law, size: int, count: int, seed: int, compared: int) -> Tally:
        stack = Stack.draw(law, size, count, seed)
        answers = _answers(self.holds, stack)
        counts = {"trials": count, "proved": count, "fails": int(np.count_nonzero(~answers))}
        if compared:
            wrong = self.holds_in_float64(stack.first(compared)) != answers[:compared]
            counts |= {"compared": len(wrong), "float64 wrong": int(wrong.sum())}
        if answers.all():
            return {"counts": counts, "replays": []}
        replay = self.replay_entry(seed, _verdict(stack, answers), law=law.name, size=size, draws=count)
        if not self.source:
            replay["command"] = f"rc.replay({self.id!r}, {seed}, law=law, size={size}, draws={count})"
        return {"counts": counts, "replays": [replay]}


def is_named(law: Law) -> bool:
    """Whether its name, typed in a command, gives this very law."""
    try:
        return as_law(law.name) == law
    except ValueError:
        return False


def _answers(holds: Callable[[Stack], Answers], stack: Stack) -> Answers:
    if np.isfinite(stack.A).all() and np.isfinite(stack.C).all():
        return holds(stack)
    # A draw that overflows float64 gives no basis, just as the zero pair that takes its place gives none.
    finite = np.all(np.isfinite(stack.A), axis=(1, 2)) & np.all(np.isfinite(stack.C), axis=1)
    return holds(
        Stack(np.where(finite[:, None, None], stack.A, 0), np.where(finite[:, None], stack.C, 0), stack.seed)
    )


def _judge(holds: Callable[[Stack], Answers], stack: Stack) -> Verdict:
    return _verdict(stack, _answers(holds, stack))


def _verdict(stack: Stack, answers: Answers) -> Verdict:
    if answers.all():
        return Verdict("full rank", Outcome.HOLDS, Basis.PROVED, f"all {len(answers):,} draws have full rank")
    first = int(answers.argmin())
    reason = f"{np.count_nonzero(~answers):,} of {len(answers):,} draws fail, the first at index {first}"
    witness = {"A": stack.A[first], "C": stack.C[first]}
    return Verdict("full rank", Outcome.FAILS, Basis.PROVED, reason, witness=witness)
