"""Proofs of embeddings on fresh random draws"""

import time
from collections.abc import Iterator

import numpy as np

import rctheory as rc
from benchmarks._planted import CIRCLES, SURFACES, draw
from benchmarks.harness import duration

SLOW = True
_DRAWS = dict.fromkeys(CIRCLES, 100) | dict.fromkeys(SURFACES, 10) | {"quarter-turn-3": 5}
_SAMPLES = {1: 2**12, 2: 2**14, 3: 2**16}


def sampled_margins(f: rc.Synchronization, rng: np.random.Generator) -> np.ndarray:
    """The least σ_min(Df) on a grid, and the least stretch between each point and its 16 nearest images."""
    from scipy.spatial import KDTree

    manifold = f.system.manifold
    points = manifold.grid(_SAMPLES[manifold.dimension])
    points = manifold.move(points, np.tile(rng.uniform(-1, 1, manifold.dimension), (len(points), 1)))
    values = f(points)
    gaps, partners = KDTree(values).query(values, k=range(2, 18))
    stretch = gaps / manifold.distance(points[:, None], points[partners])
    return np.array([np.linalg.svd(f.jacobian(points), compute_uv=False).min(), stretch.min()])


def _row(name: str, count: int, rng: np.random.Generator) -> str:
    decided, times, rechecks, ratios = 0, [], [], []
    for _ in range(count):
        f = draw(name, rng, 10 if name == "quarter-turn-3" else None)
        start = time.process_time()
        # No time limit, so that the outcomes do not depend on the load of the machine.
        proof = rc.prove_embedding(f, time_limit=None, memory_limit=4e9 if f.system.dimension == 3 else 1e9)
        times.append(time.process_time() - start)
        decided += proof.outcome != "undecided" and proof.basis == "proved"
        if proof.outcome == "holds" and proof.certificate:
            start = time.process_time()
            rc.recheck(proof.certificate)
            rechecks.append(time.process_time() - start)
            ratios.append(sampled_margins(f, rng) / [part.margin for part in proof.parts])
    cells = [f"`{name}`", count, decided, duration(np.median(times)), duration(max(times))]
    if ratios:
        slack = "{:.0f}×, {:.0f}×".format(*np.median(ratios, axis=0))
        cells += [duration(np.median(rechecks)), slack, f"{np.min(ratios):.1f}×", np.less(ratios, 1).sum()]
    return f"| {' | '.join(map(str, cells))} |"


def lines(seed: int, draws: dict[str, int]) -> Iterator[str]:
    rng = np.random.default_rng(seed)
    rc.prove_embedding(draw("rotation", rng))
    yield f"Seed {seed}.\n"
    yield (
        "| system | draws | decided by proof | median CPU | longest CPU | recheck, median "
        "| sampled over proved, median | least | bounds contradicted |"
    )
    yield "|---|--:|--:|--:|--:|--:|--:|--:|--:|"
    for name, count in draws.items():
        yield _row(name, count, rng)


def report() -> str:
    return "\n".join(lines(int(np.random.default_rng().integers(10**9)), _DRAWS))
