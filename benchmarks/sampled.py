"""Wrong verdicts of the sampled checks, on maps whose answer is proved or holds by construction

ρΛ is uniform from 0.2 to 0.95. A drawn map counts as an embedding only if ``prove_embedding`` proves it one; the
draws that it does not are counted beside the table. Defects are planted by a linear constraint on the observation.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

import rctheory as rc
from benchmarks._planted import CIRCLES, SURFACES, constrained
from benchmarks.harness import duration
from rctheory.systems.attractors import henon, lorenz

SLOW = True
Rng = np.random.Generator
_CATALOGUE = {1: CIRCLES, 2: SURFACES, 3: ("translation-3", "quarter-turn-3")}
_TRANSLATIONS = {1: "rotation", 2: "translation-2", 3: "translation-3"}
_FORMULAS = {
    1: lambda x: x + 2 * np.pi * 0.6066 + 0.5 * np.sin(x),
    2: lambda x, y: (x + 1 + 0.2 * np.sin(x), y + 2**0.5 + 0.2 * np.cos(x)),
}
_SIGNALS = {
    1: lambda x: np.exp(np.cos(x)) + np.sin(2 * x) / 2,
    2: lambda x, y: np.exp(np.cos(x) / 2) * np.sin(y + 1) + np.cos(x + 2),
}


@cache
def _typed(q: int) -> tuple:
    return rc.systems.from_formula(_FORMULAS[q]), rc.FormulaObservation(_SIGNALS[q])


def _draw(q: int, rng: Rng, size: int, dense: bool = False) -> rc.Synchronization:
    """A quarter of the systems and of the observations are typed formulas. ``dense`` orbits fill the manifold."""
    system = rc.systems.get(_TRANSLATIONS[q] if dense else rng.choice(_CATALOGUE[q]))
    if q < 3 and not dense and rng.random() < 0.25:
        system = _typed(q)[0]
    omega = rc.systems.random_observation(system, rng=rng)
    if q < 3 and system.name != "loxodromic" and rng.random() < 0.25:
        omega = _typed(q)[1]
    radius = rng.uniform(0.2, 0.95) / system.growth.rate
    return rc.Synchronization(system, omega, rc.LinearReservoir.random(size, spectral_radius=radius, rng=rng))


def embedding(q: int, rng: Rng, dense: bool = False) -> rc.Synchronization | None:
    if q == 3:
        # One wave for each angle, through a reachable reservoir, gives an invertible image of the flat torus.
        f = _draw(q, rng, int(rng.integers(6, 9)), dense=True)
        waves = rc.TrigObservation(np.eye(3), rng.uniform(0.1, 1, 3), rng.uniform(-3, 3, 3))
        return rc.Synchronization(f.system, waves, f.reservoir)
    f = _draw(q, rng, 2 * q + int(rng.integers(1, 3)), dense)
    return (
        f
        if rc.prove_embedding(f, time_limit=None, max_cells=20_000, jobs=1, tighten=False).outcome == "holds"
        else None
    )


def crossing(q: int, rng: Rng, dense: bool = False) -> rc.Synchronization:
    """Two points more than 1 apart have the same image. N is from 2q to 2q + 2."""
    f = _draw(q, rng, 2 * q + int(rng.integers(3)), dense)
    manifold = f.system.manifold
    while manifold.distance(*(points := manifold.sample(2, rng=rng))) < 1:
        pass
    return constrained(f, lambda g: np.subtract(*g(points)), rng)


def rank_drop(q: int, rng: Rng) -> rc.Synchronization:
    f = _draw(q, rng, 2 * q + int(rng.integers(-1, 2)))
    point, direction = f.system.manifold.sample(1, rng=rng), rng.standard_normal(q)
    return constrained(f, lambda g: g.jacobian(point)[0] @ direction, rng)


def along_orbit(make: Callable, q: int, rng: Rng) -> tuple | None:
    """3,000 to 100,000 points of one orbit, with angles as cosine and sine, and the states there."""
    if (f := make(q, rng, dense=True)) is None:
        return None
    points, states = f.along(int(np.exp(rng.uniform(np.log(3000), np.log(100_000)))), rng=rng)
    return f.system.manifold.in_space(points), states


def on_attractor(folded: bool, rng: Rng) -> tuple:
    """Lorenz's z is the same on both wings. Two values of Hénon's x give its point, and so do N delays in any basis."""
    size, rows = int(rng.integers(3, 30)), int(rng.integers(5000, 30_000))
    if folded:
        points = lorenz(rows, start=rng.uniform(1, 9, 3), discard=2000)
        radius = rng.uniform(0.2, 0.95)
        reservoir = rc.TanhReservoir.random(
            size, spectral_radius=radius, input_scale=0.05, bias_scale=0.3, rng=rng
        )
        return points, reservoir.drive(points[:, 2])
    points = henon(rows, start=rng.uniform(0, 0.1, 2), discard=100)
    return points, np.tanh(
        rc.LinearReservoir.takens(size).drive(points[:, 0]) @ rng.normal(size=(size, size)) / size
    )


def _kinds() -> Iterator[tuple[str, Callable, int, tuple[str, ...]]]:
    """What the cases are, how one is drawn, how many, and the checks that they try."""
    for q, counts in {1: (110, 50, 50), 2: (60, 100, 50), 3: (20, 50, 20)}.items():
        yield f"embeddings, q = {q}", partial(embedding, q), counts[0], ("check_embedding", "check_immersion")
        yield f"wide crossings, q = {q}", partial(crossing, q), counts[1], ("check_embedding",)
        yield f"rank drops, q = {q}", partial(rank_drop, q), counts[2], ("check_immersion",)
    for q, counts in {1: (50, 50), 2: (50, 60), 3: (20, 30)}.items():
        yield f"embeddings, q = {q}", partial(along_orbit, embedding, q), counts[0], ("check_injectivity",)
        yield f"wide crossings, q = {q}", partial(along_orbit, crossing, q), counts[1], ("check_injectivity",)
    yield "embeddings of Hénon", partial(on_attractor, False), 25, ("check_injectivity",)
    yield "Lorenz through z", partial(on_attractor, True), 25, ("check_injectivity",)


def lines(seed: int, share: float = 1.0) -> Iterator[str]:
    rows, unproved = defaultdict(list), 0
    for index, (name, make, count, checks) in enumerate(_kinds()):
        rng = np.random.default_rng([seed, index])
        outcomes, times = defaultdict(Counter), defaultdict(list)
        while len(times[checks[0]]) < share * count:
            unproved += (case := make(rng)) is None
            for check in checks * (case is not None):
                start = time.process_time()
                verdict = (
                    rc.check_injectivity(*case)
                    if isinstance(case, tuple)
                    else getattr(rc, check)(case, rng=rng)
                )
                times[check].append(time.process_time() - start)
                outcomes[check][verdict.outcome] += 1
        right, wrong = ("holds", "fails")[:: 1 if name.startswith("embeddings") else -1]
        for check, found in outcomes.items():
            false = [found[wrong] if wrong == outcome else "" for outcome in ("holds", "fails")]
            cells = [
                name,
                found.total(),
                found[right],
                *false,
                found["undecided"],
                duration(np.median(times[check])),
            ]
            rows[check].append(f"| `{check}` | {' | '.join(map(str, cells))} |")
    yield f"Seed {seed}. {unproved} draws were not proved to be embeddings, and were left out.\n"
    yield "| check | maps | cases | right | false holds | false fails | undecided | median CPU |"
    yield "|---|---|--:|--:|--:|--:|--:|--:|"
    for check in rows:
        yield from rows[check]


def report() -> str:
    return "\n".join(lines(int(np.random.default_rng().integers(10**9))))
