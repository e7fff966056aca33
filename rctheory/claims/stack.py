"""Claims that are judged exactly, on stacks of random matrices."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rctheory.claims.claim import Claim
from rctheory.reservoirs import Law
from rctheory.validation import Array
from rctheory.verdict import Basis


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
