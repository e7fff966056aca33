"""Exact failure probabilities of Proposition 4.4 under the atomic laws, by listing every small pair.

Nothing here uses the exact ranks, so it checks them independently.
"""

import math
from fractions import Fraction
from functools import cache
from itertools import combinations, permutations

import numpy as np
from numpy.typing import NDArray

LARGEST_ENUMERATED = {"rademacher": 4, "bernoulli": 4, "sparse": 3}
_SPARSE_DENSITY = Fraction(1, 10)


@cache
def failure_probability(law: str, size: int, *, resolvents: bool = False) -> Fraction:
    """The probability that part (i) fails, or with ``resolvents`` part (ii), for continuously drawn λ."""
    if size > LARGEST_ENUMERATED.get(law, 0):
        raise ValueError(f"law {law} cannot be enumerated at size {size}")
    if law == "sparse":
        return _sparse_failure(size)
    values = np.array([-1 if law == "rademacher" else 0, 1])
    A = values[_bits(size * size)].reshape(-1, size, size)
    identity = np.eye(size, dtype=int)
    # I − Aᴺ is a multiple of I − A and commutes with A, so it alone decides what (ii) adds to (i).
    spoiled = _is_singular(identity - np.linalg.matrix_power(A, size)) if resolvents else False
    failures = 0
    # Renumbering the nodes permutes C, so only its count of ones matters.
    for ones in range(size + 1):
        columns = [np.broadcast_to(values[(np.arange(size) < ones) * 1, None], (len(A), size, 1))]
        for _ in range(size - 1):
            columns.append(A @ columns[-1])
        failures += math.comb(size, ones) * int(
            (_is_singular(np.concatenate(columns, axis=2)) | spoiled).sum()
        )
    return Fraction(failures, 2 ** (size * size + size))


def _bits(count: int) -> NDArray[np.int64]:
    return np.arange(2**count)[:, None] >> np.arange(count) & 1


def _is_singular(matrices: NDArray[np.int64]) -> NDArray[np.bool_]:
    """By Leibniz's formula, in integers."""
    rows = range(matrices.shape[1])
    signs = {order: (-1) ** sum(a > b for a, b in combinations(order, 2)) for order in permutations(rows)}
    return np.equal(sum(sign * matrices[:, rows, order].prod(axis=1) for order, sign in signs.items()), 0)


def _sparse_failure(size: int) -> Fraction:
    """Lin's theorem (1974): with continuous entries on a pattern, the pair is reachable almost surely
    if the input has a path to every node and [A C] has N entries in different rows and columns."""
    patterns = _bits(size * (size + 1)).reshape(-1, size, size + 1)
    paths = (
        np.linalg.matrix_power(patterns[:, :, :size] + np.eye(size, dtype=int), size) @ patterns[:, :, size:]
    )
    matched = sum(
        patterns[:, range(size), order].prod(axis=1) for order in permutations(range(size + 1), size)
    )
    counts = np.bincount(patterns[~(paths.all(axis=(1, 2)) & np.greater(matched, 0))].sum(axis=(1, 2)))
    entries, p = size * (size + 1), _SPARSE_DENSITY
    return Fraction(sum(int(count) * p**k * (1 - p) ** (entries - k) for k, count in enumerate(counts)))
