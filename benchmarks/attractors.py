"""Proofs on strange attractors"""

import math
import operator
import resource
import time
from collections.abc import Callable, Iterator
from itertools import combinations_with_replacement

import numpy as np
from scipy.spatial import KDTree

import rctheory as rc
from benchmarks.harness import Case, duration
from rctheory.proof.attractor import knowledge
from rctheory.proof.attractor.invariant import InvariantTree
from rctheory.proof.attractor.window import Observed
from rctheory.proof.budget import Budget

SLOW = True
HENON, IKEDA, LORENZ = rc.systems.get("henon"), rc.systems.get("ikeda"), rc.systems.get("lorenz", step=0.05)
HOLMES = rc.systems.from_map(lambda x, y: (y, 2.77 * y - 0.2 * x - y**3), [(-2, 2), (-2, 2)], name="holmes")
X = rc.FormulaObservation(lambda x, y: x)
ROWS = [
    ("Hénon, x", HENON, lambda x, y: x, 50, 1e-6),
    ("Hénon, sin x + y²/2", HENON, lambda x, y: np.sin(x) + y**2 / 2, 50, 1e-6),
    ("Ikeda, x", IKEDA, lambda x, y: x, 100, 1e-6),
    ("Rössler at step 0.1, y", rc.systems.get("rossler"), lambda x, y, z: y, 100, 1e-3),
    ("Lorenz at step 0.05, x + z/2", LORENZ, lambda x, y, z: x + z / 2, 100, 1e-3),
]
_DRAWS, _ORBIT, _LEVELS = 20, 10**6, 10
_CUBICS = [axes for degree in (1, 2, 3) for axes in combinations_with_replacement(range(2), degree)]


def timed(work: Callable[..., object], *arguments: object, **options: object) -> tuple:
    start = time.process_time()
    return work(*arguments, **options, time_limit=None, jobs=1), time.process_time() - start


def row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def closest_pairs(f: rc.Synchronization, proof: rc.proof.Resolution) -> tuple[int, float]:
    """How many close pairs of a long orbit break the bound, and the largest share of it that one takes up."""
    points, states = f.along(_ORBIT, rng=0)
    directions = np.linalg.svd(states[::100] - states[::100].mean(axis=0), full_matrices=False)[2][:5]
    shares = []
    # Pairs are close either in the state's leading directions, or in the inputs that are read back from it.
    for view in (states @ directions.T, states @ proof.certificate.readout.T):
        others = KDTree(view).query(view, [2], eps=1)[1][:, 0]
        for part in np.array_split(np.arange(_ORBIT), 20):
            distances, gaps = (np.linalg.norm(x[part] - x[others[part]], axis=1) for x in (points, states))
            shares.append(distances / (proof.gain * gaps + proof.resolution))
    return int((np.concatenate(shares) > 1).sum()), float(np.max(shares))


def resolutions(rng: np.random.Generator) -> Iterator[str]:
    yield row(
        "system, observation",
        "N",
        "within",
        "proved",
        "delays",
        "cells",
        "median gain",
        "first proof",
        "each further",
        "recheck",
        "process memory",
    )
    yield "|---|" + "--:|" * 10
    checks = []
    for name, system, formula, size, within in ROWS:
        omega = rc.FormulaObservation(formula)
        fs = [
            rc.Synchronization(system, omega, rc.LinearReservoir.random(size, rng=rng)) for _ in range(_DRAWS)
        ]
        knowledge.forget()
        proofs, times = zip(*(timed(rc.prove_resolution, f, within) for f in fs), strict=True)
        proved = [proof for proof in proofs if proof.outcome == "holds"]
        first, (again, seconds) = proved[0], timed(rc.recheck, proved[0].certificate)
        assert again == first
        memory = f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB"
        gain = f"{np.median([proof.gain for proof in proved]):.2g}"
        further = f"{duration(np.median(times[1:]))}, at most {duration(max(times[1:]))}"
        figures = f"{len(proved)}/{_DRAWS}", first.delays, f"{len(first.cover):,}", gain
        yield row(name, size, f"{within:g}", *figures, duration(times[0]), further, duration(seconds), memory)
        checks.append((name, first))
    small = rc.Synchronization(HENON, X, rc.LinearReservoir.random(10, spectral_radius=0.05, rng=rng))
    yield f"\n{row('million-point orbit', 'pairs that break the bound', 'largest share of it')}\n|---|--:|--:|"
    for name, proof in [*checks, ("Hénon, x, resolution 0", rc.prove_embedding(small, jobs=1))]:
        broken, share = closest_pairs(proof.certificate.f, proof)
        yield row(name, broken, f"{share:.2g}")


def embeddings(rng: np.random.Generator) -> Iterator[str]:
    sizes = (5, 7, 10, 15, 20)
    yield row("Hénon, x: exact embeddings of 40 draws", *(f"N = {size}" for size in sizes), "each")
    yield "|---|" + "--:|" * (len(sizes) + 1)
    for radius in (0.05, 0.06, 0.07, 0.076, 0.078):
        draws = [
            rc.LinearReservoir.random(n, spectral_radius=radius, rng=rng) for n in sizes for _ in range(40)
        ]
        results = [timed(rc.prove_embedding, rc.Synchronization(HENON, X, reservoir)) for reservoir in draws]
        counts = np.reshape([proof.outcome == "holds" for proof, _ in results], (len(sizes), -1)).sum(axis=1)
        yield row(f"ρ = {radius}", *counts, duration(np.median([seconds for _, seconds in results])))


def monomials(*point: object) -> list:
    return [math.prod(point[axis] for axis in axes) for axes in _CUBICS]


def cubic(coefficients: np.ndarray) -> rc.FormulaObservation:
    return rc.FormulaObservation(lambda x, y: sum(map(operator.mul, monomials(x, y), coefficients.tolist())))


def planted(system: rc.systems.System, rng: np.random.Generator) -> rc.FormulaObservation:
    """A random cubic that takes the same values along two periodic orbits, or two phases of one."""
    cycles = [system.trajectory(orbit.point, orbit.period) for orbit in system.orbits if orbit.period <= 4]
    phases = [np.roll(cycle, shift, axis=0) for cycle in cycles for shift in range(len(cycle))]
    while True:
        first, second = (phases[index] for index in rng.choice(len(phases), 2, replace=False))
        if (period := np.lcm(len(first), len(second))) <= 4:
            break
    values = [np.array(monomials(*np.resize(cycle, (period, 2)).T)).T for cycle in (first, second)]
    conditions, coefficients = values[0] - values[1], rng.standard_normal(len(_CUBICS))
    return cubic(coefficients - np.linalg.pinv(conditions, rcond=1e-9) @ conditions @ coefficients)


def defects(rng: np.random.Generator) -> Iterator[str]:
    def even(x: object, y: object, z: object = 0) -> object:
        return a * x**2 + b * x * y + c * y**2 + 10 * d * z

    kinds = {
        "Lorenz, z": (1, LORENZ, lambda: rc.FormulaObservation(lambda x, y, z: z)),
        "Lorenz, symmetric": (10, LORENZ, lambda: rc.FormulaObservation(lambda x, y, z: even(x, y, z))),
        "cubic map, symmetric": (20, HOLMES, lambda: rc.FormulaObservation(lambda x, y: even(x, y))),
        "Hénon, planted": (150, HENON, lambda: planted(HENON, rng)),
        "Ikeda, planted": (50, IKEDA, lambda: planted(IKEDA, rng)),
        "Hénon, cubics with nothing planted": (20, HENON, lambda: cubic(rng.standard_normal(len(_CUBICS)))),
    }
    yield row("observations", "cases", "proved", "called a confusion", "median time", "longest")
    yield "|---|" + "--:|" * 5
    for name, (count, system, draw) in kinds.items():
        results = []
        for _ in range(count):
            a, b, c, d = rng.standard_normal(4).tolist()
            f = rc.Synchronization(system, draw(), rc.LinearReservoir.random(100, rng=rng))
            results.append(timed(rc.prove_resolution, f, 1e-3, memory_limit=1e9))
        proofs, times = zip(*results, strict=True)
        confusions = sum((proof.witness or {}).get("kind") == "confusion" for proof in proofs)
        proved = sum(proof.outcome == "holds" for proof in proofs)
        yield row(name, count, proved, confusions, duration(np.median(times)), duration(max(times)))


def our_cover() -> int:
    tree, budget = (
        InvariantTree(Observed(HENON, X.on(HENON.manifold), np.ones(1)), 1, 0),
        Budget(None, None, 1),
    )
    for _ in range(_LEVELS):
        tree.split(leaves := tree.leaves(), np.full(len(leaves), 3), budget)
    return len(tree.leaves())


def peer_cover() -> int:
    """The recurrent boxes of the same grid, with images enclosed by intervals but without rounding."""
    import CMGDB

    def image(box: list[float]) -> list[float]:
        x, y, far_x, far_y = box
        least, most = max(x, -far_x, 0) ** 2, max(-x, far_x) ** 2
        return [1 - 1.4 * most + y, 0.3 * x, 1 - 1.4 * least + far_y, 0.3 * far_x]

    depth, box = 2 * _LEVELS, HENON.manifold
    graph = CMGDB.ComputeMorseGraph(CMGDB.Model(depth, depth, box.lower.tolist(), box.upper.tolist(), image))[
        0
    ]
    return sum(len(graph.morse_set(vertex)) for vertex in range(graph.num_vertices()))


def cases() -> Iterator[Case]:
    note = f"{our_cover():,} boxes of the invariant set; CMGDB keeps {peer_cover():,} recurrent ones"
    yield Case(
        f"outer cover of Hénon, on a grid of {2**_LEVELS}²", our_cover, peer_cover, 2, repeats=3, note=note
    )


def report() -> str:
    rc.prove_resolution(rc.Synchronization(HENON, X, rc.LinearReservoir.takens(2)))
    tables = resolutions, embeddings, defects
    return "\n\n".join("\n".join(table(np.random.default_rng(0))) for table in tables)
