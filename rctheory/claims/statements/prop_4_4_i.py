"""Proposition 4.4 (i): a random pair is reachable."""

import numpy as np
from numpy.typing import NDArray

from rctheory.claims.grid import UNREACHABLE, GridClaim
from rctheory.claims.stack import Stack
from rctheory.theory.rank import stacked_krylov_ranks


def holds(stack: Stack) -> NDArray[np.bool_]:
    return stacked_krylov_ranks(stack.A, stack.C) == stack.size


def holds_in_float64(stack: Stack) -> NDArray[np.bool_]:
    # Spectral radius 1 is the kindest scaling, since the columns then neither vanish nor blow up.
    radii = np.abs(np.linalg.eigvals(stack.A)).max(axis=1)
    A = stack.A / np.where(radii > 1e-3, radii, 1)[:, None, None]
    columns = [stack.C[:, :, None]]
    for _ in range(stack.size - 1):
        columns.append(A @ columns[-1])
    return np.linalg.matrix_rank(np.concatenate(columns, axis=2)) == stack.size


CLAIM = GridClaim(
    id="prop-4.4-i",
    title="A random pair is reachable",
    statement="If the entries of A and C are mutually independent and their laws have no atoms, then "
    "C, AC, …, A^(N−1)C are independent almost surely.",
    method="The rank of each draw is decided exactly, modulo primes and over ℚ where that does not settle it.",
    trials={"quick": 200_000, "default": 10**7, "thorough": 10**8},
    controls=UNREACHABLE,
    holds=holds,
    holds_in_float64=holds_in_float64,
)
