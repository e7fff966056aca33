"""Upper bounds on the Krylov rank that follow from where the zeros and the repeats are."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rctheory.numerics.entries import Entries
from rctheory.numerics.rational import Exact

Pattern = NDArray[np.bool_]

_MOST_SHIFTS = 8
_LARGEST_COMPARED = 1000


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


def reached(A: Entries, C: Pattern) -> Pattern:
    """The states of one pair that have a path from an input, for C of shape (N, d)."""
    from scipy.sparse.csgraph import dijkstra

    sources = np.flatnonzero(C.any(axis=1))
    if len(sources) in (0, A.size):
        return np.full(A.size, len(sources) > 0)
    return np.isfinite(dijkstra(A.csr(np.ones(len(A.rows))).T, indices=sources, min_only=True))


def structural_rank(A: Entries, C: Pattern) -> int:
    """An upper bound on the Krylov rank of one pair, all of whose states are reached.

    The rank of (A − cI, C) is the same for every c, and what its pattern leaves out has the eigenvalue c.
    So the shortfalls add up over the values that recur on the diagonal, such as the 1 − leak of a leaky unit.

    >>> structural_rank(Entries.of(np.diag([0.7, 0.7, 0.7, 0.2, 0.2])), np.ones((5, 1), bool))
    2
    """
    links = (np.bincount(ends, minlength=A.size) - 1 for ends in (A.rows, A.columns))
    if min(map(np.min, links)) >= A.size / 2:
        # With so many links, one cycle passes through every state (Ghouila-Houri).
        return A.size
    diagonal, shortfall = A.values[A.on_diagonal], 0
    for value, count in Counter(diagonal.tolist()).most_common(_MOST_SHIFTS):
        if count > 1:
            kept = ~A.on_diagonal | (value != A.values)
            shortfall += A.size - _most_covered(A.rows[kept], A.columns[kept], C)
    return A.size - shortfall


def _most_covered(rows: NDArray[Any], columns: NDArray[Any], C: Pattern) -> int:
    """The assignment of `generic_ranks` for one sparse pattern, with a path from each input."""
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    size, inputs = C.shape
    # An edge costs 1. Staying out costs 2, as does the step by which an input closes its path.
    edges = sparse.csr_array((np.ones(len(rows)), (rows, columns)), (size, size))
    edges += sparse.diags_array(2.0 * (edges.diagonal() == 0))
    blocks = [sparse.hstack([edges, sparse.csr_array(1.0 * C)]), np.full((inputs, size + inputs), 2.0)]
    costs = sparse.csr_array(sparse.vstack(blocks))
    costs.indices, costs.indptr = costs.indices.astype(np.int32), costs.indptr.astype(np.int32)
    return int((costs[min_weight_full_bipartite_matching(costs)] == 1).sum())


def distinct_blocks_size(A: Entries, inputs: int = 1) -> int:
    """The total size of the uncoupled blocks of A, with no more copies of one block than there are inputs.

    Equal blocks share a characteristic polynomial, so each input reaches at most one block's worth of them.

    >>> distinct_blocks_size(Entries.of(np.kron([[1.0, 2], [3, 4]], np.eye(3))))
    2
    """
    from scipy.sparse.csgraph import connected_components

    _, labels = connected_components(A.csr(np.ones(len(A.rows))), connection="weak")
    sizes = np.bincount(labels)
    rivals = np.flatnonzero((np.bincount(sizes)[sizes] > inputs) & (sizes <= _LARGEST_COMPARED))
    copies = Counter(_sorted_block(A.among(labels == label).dense()) for label in rivals)
    return A.size - sum(len(block) * max(count - inputs, 0) for block, count in copies.items())


def _sorted_block(block: Exact) -> tuple[tuple[Any, ...], ...]:
    """The block with its states in an order that seldom depends on how they were numbered."""
    keys = list(zip(np.sort(block).tolist(), np.sort(block.T).tolist(), strict=True))
    order = sorted(range(len(block)), key=keys.__getitem__)
    return tuple(map(tuple, block[np.ix_(order, order)].tolist()))
