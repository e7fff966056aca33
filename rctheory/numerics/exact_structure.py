"""Upper bounds on the Krylov rank that follow from where the zeros and the repeats are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rctheory.numerics.rational import Exact

Pattern = NDArray[np.bool_]


def reached_states(A: Pattern, C: Pattern) -> Pattern:
    """The states with a path from the input, for stacked patterns (B, N, N) and (B, N).

    >>> reached_states(np.eye(3, k=-1, dtype=bool)[None], np.array([[False, True, False]]))
    array([[False,  True,  True]])
    """
    reached, (pairs, states) = C.copy(), np.nonzero(C)
    while len(pairs):
        edges, targets = np.nonzero(A[pairs, :, states])
        fresh = np.zeros_like(reached)
        fresh[pairs[edges], targets] = True
        pairs, states = np.nonzero(fresh & ~reached)
        reached |= fresh
    return reached


def generic_ranks(A: Pattern, C: Pattern) -> NDArray[np.int64]:
    """The largest Krylov rank of any pair with each of these stacked patterns of non-zeros.

    It is the most reached states that disjoint cycles and one path from the input can cover (Hosoe,
    *Determination of generic dimensions of controllable subspaces*, 1980): an assignment problem.

    >>> generic_ranks(np.array([np.zeros((2, 2)), np.eye(2)], bool), np.ones((2, 2), bool))
    array([1, 2])
    """
    from scipy.optimize import linear_sum_assignment

    count, size = C.shape
    reached = reached_states(A, C)
    # Every node picks a predecessor. A state may stay out, and the input, last, closes its path for free.
    free = np.eye(size + 1, dtype=bool)
    free[-1] = True
    edges = np.zeros((count, size + 1, size + 1), bool)
    edges[:, :-1, :-1], edges[:, :-1, -1] = A & reached[:, None, :], C
    gains = np.where(edges, 1.0, np.where(free, 0.0, -np.inf))
    picks = np.array([linear_sum_assignment(gain, maximize=True)[1] for gain in gains], int)
    return np.take_along_axis(edges, picks.reshape(count, size + 1, 1), axis=2).sum(axis=(1, 2))


def distinct_blocks_size(A: Exact) -> int:
    """The total size of the uncoupled blocks of A, with equal blocks counted once.

    The product of their characteristic polynomials annihilates A, so no Krylov rank is larger.

    >>> distinct_blocks_size(np.kron([[1.0, 2], [3, 4]], np.eye(3)))
    2
    """
    from scipy.sparse.csgraph import connected_components

    count, labels = connected_components(sparse.csr_array(A != 0), connection="weak")
    if count == 1:
        return len(A)
    blocks = (A[np.ix_(labels == label, labels == label)] for label in range(count))
    return sum(map(len, set(map(_sorted_block, blocks))))


def _sorted_block(block: Exact) -> tuple[tuple[Any, ...], ...]:
    """The block with its states in an order that seldom depends on how they were numbered."""
    keys = list(zip(np.sort(block).tolist(), np.sort(block.T).tolist(), strict=True))
    order = sorted(range(len(block)), key=keys.__getitem__)
    return tuple(map(tuple, block[np.ix_(order, order)].tolist()))
