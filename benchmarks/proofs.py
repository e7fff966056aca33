"""Proofs of embeddings on fresh random draws"""

import time
from collections import Counter
from collections.abc import Iterator

import numpy as np

import rctheory as rc
from benchmarks._planted import CIRCLES, SURFACES, draw
from benchmarks.harness import duration

_DRAWS = dict.fromkeys(CIRCLES, 100) | dict.fromkeys(SURFACES, 20) | {"quarter-turn-3": 1}
_SAMPLES = 4096


def sampled_margins(f: rc.Synchronization, rng: np.random.Generator) -> np.ndarray:
    """The least σ_min(Df) on a grid, and the least stretch between each point and its 16 nearest images."""
    from scipy.spatial import KDTree

    manifold = f.system.manifold
    points = manifold.grid(_SAMPLES)
    points = manifold.move(points, np.tile(rng.uniform(-1, 1, manifold.dimension), (len(points), 1)))
    values = f(points)
    gaps, partners = KDTree(values).query(values, k=range(2, 18))
    stretch = gaps / manifold.distance(points[:, None], points[partners])
    return np.array([np.linalg.svd(f.jacobian(points), compute_uv=False).min(), stretch.min()])


def _row(name: str, count: int, rng: np.random.Generator) -> str:
    outcomes, times, ratios = Counter[str](), [], []
    for _ in range(count):
        f = draw(name, rng, 10 if name == "quarter-turn-3" else None)
        start = np.array([time.perf_counter(), time.process_time()])
        proof = rc.prove_embedding(f, time_limit=600 if f.system.dimension == 3 else 60)
        times.append([time.perf_counter(), time.process_time()] - start)
        outcomes[f"{proof.outcome} {proof.basis}"] += 1
        if proof.outcome == "holds":
            ratios.append(sampled_margins(f, rng) / [part.margin for part in proof.parts])
    decided = outcomes["holds proved"] + outcomes["fails proved"]
    seconds = [*np.median(times, axis=0), np.max(times, axis=0)[0]]
    slack = (
        ["{:.0f}×, {:.0f}×".format(*np.median(ratios, axis=0)), f"{np.min(ratios):.1f}×"]
        if ratios
        else ["", ""]
    )
    cells = [
        f"`{name}`",
        count,
        decided,
        *map(duration, seconds),
        *slack,
        np.count_nonzero(np.less(ratios, 1)),
    ]
    return f"| {' | '.join(map(str, cells))} |"


def lines(seed: int, draws: dict[str, int]) -> Iterator[str]:
    rng = np.random.default_rng(seed)
    rc.prove_embedding(draw("rotation", rng))
    yield f"Seed {seed}.\n"
    yield (
        "| system | draws | decided by proof | median wall | median CPU | longest wall "
        "| sampled over proved, median | least | bounds contradicted |"
    )
    yield "|---|--:|--:|--:|--:|--:|--:|--:|--:|"
    for name, count in draws.items():
        yield _row(name, count, rng)


def report() -> str:
    return "\n".join(lines(int(np.random.default_rng().integers(10**9)), _DRAWS))
