"""Proofs on 1,000 planted non-embeddings, and on 510 maps within rounding of one

With N > 2q a planted defect is exact only up to the rounding of the observation's coefficients. A case that holds
there must have a margin at rounding level; tests/proof/test_near_miss.py checks one. No other case may hold.
"""

import time
from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

import rctheory as rc
from benchmarks._planted import EXACT, ROUNDED, double_point
from benchmarks.harness import duration

SLOW = True
_STATES = ("holds proved", "fails proved", "fails sampled", "undecided sampled")
# The control shows that the planted cases are refused for their defect, and not for being close to one.
_CONTROL = {"control: a double point pulled apart by 10⁻⁶": (partial(double_point, offset=1e-6), 50)}


def lines(seed: int, kinds: dict) -> Iterator[str]:
    rng = np.random.default_rng(seed)
    yield f"Seed {seed}.\n"
    yield "| planted | cases | holds | fails, proved | fails, sampled | undecided | median CPU |"
    yield "|---|--:|--:|--:|--:|--:|--:|"
    for name, (make, count) in kinds.items():
        states, times = Counter[str](), []
        for _ in range(count):
            f = make(rng)
            start = time.process_time()
            proof = rc.prove_embedding(f, time_limit=None, memory_limit=2e8)
            times.append(time.process_time() - start)
            states[f"{proof.outcome} {proof.basis}"] += 1
        cells = [name, count, *(states[state] for state in _STATES), duration(np.median(times))]
        yield f"| {' | '.join(map(str, cells))} |"


def report() -> str:
    return "\n".join(lines(int(np.random.default_rng().integers(10**9)), EXACT | ROUNDED | _CONTROL))
