"""Proofs of embeddings for contracting tanh reservoirs"""

import time
from collections.abc import Iterator

import numpy as np

import rctheory as rc
from benchmarks.harness import duration
from benchmarks.proofs import sampled_margins
from rctheory.theory.echo_state import contraction_certificate

SLOW = True
_MOST_CELLS = 120_000


def network(dimension: int, rng: np.random.Generator) -> rc.Synchronization:
    """A generated system, N from 2q + 1 to 20, and κΛ from 0.4 to 0.8."""
    system = rc.systems.random(dimension, rng=rng, sphere=dimension == 2 and rng.random() < 0.2)
    size, kappa = int(rng.integers(2 * dimension + 1, 21)), rng.uniform(0.4, 0.8) / system.growth.rate
    reservoir = rc.TanhReservoir.random(size, spectral_radius=0.2, bias_scale=0.3, rng=rng)
    contraction = contraction_certificate(reservoir)
    assert contraction is not None
    reservoir = reservoir.rescaled(0.2 * kappa / contraction.rate)
    return rc.Synchronization(system, rc.systems.random_observation(system, rng=rng), reservoir)


def lines(seed: int, draws: dict[int, int]) -> Iterator[str]:
    rng = np.random.default_rng(seed)
    rc.prove_embedding(network(1, rng))
    yield f"Seed {seed}.\n"
    yield "| dimension | draws | decided by proof | median CPU | longest CPU | bounds contradicted |"
    yield "|--:|--:|--:|--:|--:|--:|"
    for dimension, count in draws.items():
        decided, contradicted, times = 0, 0, []
        for _ in range(count):
            f, start = network(dimension, rng), time.process_time()
            proof = rc.prove_embedding(f, time_limit=None, max_cells=_MOST_CELLS)
            times.append(time.process_time() - start)
            decided += proof.outcome != "undecided" and proof.basis == "proved"
            if proof.outcome == "holds":
                contradicted += (sampled_margins(f, rng) < [part.margin for part in proof.parts]).any()
        cells = [dimension, count, decided, duration(np.median(times)), duration(max(times)), contradicted]
        yield f"| {' | '.join(map(str, cells))} |"


def report() -> str:
    return "\n".join(lines(int(np.random.default_rng().integers(10**9)), {1: 60, 2: 12}))
