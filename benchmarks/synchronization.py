"""The three questions, for ReservoirPy networks on Lorenz."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from reservoirpy.nodes import Reservoir

import rctheory as rc
from benchmarks.harness import Case


def network(size: int) -> rc.reservoirs.Reservoir:
    node = Reservoir(size, sr=0.9, lr=0.3, input_scaling=0.1, rc_connectivity=min(0.1, 30 / size), seed=5)
    node.initialize(np.zeros((1, 1)))
    return rc.as_reservoir(node)


def cases() -> Iterator[Case]:
    for size in (30, 300, 3000):
        parts = rc.systems.get("lorenz"), rc.systems.load_observation("x"), network(size)
        for check in (rc.conditional_exponents, rc.check_synchronization):
            work = partial(lambda check, parts: check(rc.Synchronization(*parts), rng=0), check, parts)
            yield Case(f"{check.__name__}, N = {size}", work, repeats=2)
