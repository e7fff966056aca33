"""Proposition 4.4 (ii): the resolvent vectors of a random pair are independent."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from rctheory.claims.grid import UNREACHABLE, GridClaim
from rctheory.claims.stack import Stack
from rctheory.theory.rank import stacked_resolvent_ranks


def holds(stack: Stack) -> NDArray[np.bool_]:
    return stacked_resolvent_ranks(stack.A, stack.C, stack.multipliers) == stack.size


def holds_in_float64(stack: Stack) -> NDArray[np.bool_]:
    identity, answers = np.eye(stack.size), np.zeros(len(stack.C), bool)
    for index, (A, C, multipliers) in enumerate(zip(stack.A, stack.C, stack.multipliers, strict=True)):
        # A singular matrix or an overflow is float64's way of saying no.
        with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
            start = np.linalg.solve(identity - A, C - np.linalg.matrix_power(A, stack.size) @ C)
            vectors = np.array(
                [np.linalg.solve(identity - multiplier * A, start) for multiplier in multipliers]
            )
            answers[index] = np.isfinite(vectors).all() and np.linalg.matrix_rank(vectors) == stack.size
    return answers


CLAIM = GridClaim(
    id="prop-4.4-ii",
    title="Its resolvent vectors are independent",
    statement="For the same draw and m ≤ N distinct complex λ, almost surely the inverses exist and the vectors "
    "(I − λA)⁻¹(I − A)⁻¹(I − Aᴺ)C are independent.",
    method="Each draw has m = N complex Gaussian λ, which covers every smaller m. The existence of the inverses "
    "and the rank are both decided exactly.",
    depends_on=("prop-4.4-i",),
    trials={"quick": 20_000, "default": 10**6, "thorough": 10**7},
    controls=UNREACHABLE,
    resolvents=True,
    holds=holds,
    holds_in_float64=holds_in_float64,
)
