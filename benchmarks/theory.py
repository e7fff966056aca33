"""Reservoirs, systems, synchronizations and the checks on them."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from reservoirpy import mat_gen
from scipy import sparse

import rctheory as rc
from benchmarks.harness import Case


def synchronization(name: str, size: int, radius: float) -> rc.Synchronization:
    system = rc.systems.get(name)
    reservoir = rc.LinearReservoir.random(size, spectral_radius=radius, rng=5)
    return rc.Synchronization(system, rc.systems.random_observation(system, rng=5), reservoir)


def fresh(reservoir: rc.LinearReservoir) -> rc.LinearReservoir:
    """A copy that has not yet computed its spectral radius."""
    return rc.LinearReservoir(reservoir.A, reservoir.C)


def reservoir_cases() -> Iterator[Case]:
    for size in (20, 1000):
        yield Case(
            f"LinearReservoir.random, N = {size}",
            partial(rc.LinearReservoir.random, size, rng=5),
            partial(mat_gen.normal, size, size, sr=0.9, seed=5),
            note="the peer is ReservoirPy's mat_gen",
        )
    yield Case("LinearReservoir.haar, N = 1000", partial(rc.LinearReservoir.haar, 1000, rng=5))
    rng = np.random.default_rng(5)
    A = sparse.random_array((10_000, 10_000), density=1e-3, rng=rng, data_sampler=rng.standard_normal)
    yield Case("rescaled, sparse, N = 10,000", lambda: rc.LinearReservoir(A, np.ones(10_000)).rescaled(0.9))
    for size in (20, 200, 1000):
        reservoir = rc.LinearReservoir.random(size, spectral_radius=0.5, rng=5)
        yield Case(f"check_reservoir, N = {size}", lambda r=reservoir: rc.check_reservoir(fresh(r)))
        yield Case(f"memory_capacity, N = {size}", partial(rc.memory_capacity, reservoir))
        for name in ("north-south", "mixed-periods"):
            yield Case(
                f"check_hypotheses, {name}, N = {size}",
                lambda r=reservoir, name=name: rc.check_hypotheses(rc.systems.get(name), fresh(r)),
            )


def series_cases() -> Iterator[Case]:
    for name, size, radius, count in (
        ("quarter-turn", 7, 0.4, 10_000),
        ("loxodromic", 7, 0.4, 10_000),
        ("quarter-turn", 1000, 0.4, 10_000),
        ("rotation", 7, 0.999, 100),
    ):
        f = synchronization(name, size, radius)
        points, label = f.system.manifold.sample(count, rng=5), f"{name}, N = {size}, ρ = {radius}"
        yield Case(
            f"Synchronization, {label}",
            lambda f=f: rc.Synchronization(f.system, f.observation, f.reservoir).error_bound,
        )
        for symbol, method in (("f", f), ("Df", f.jacobian), ("D²f", f.hessian)):
            yield Case(f"{symbol} at a point, {label}", partial(method, points), per=count, repeats=3)


def embedding_cases() -> Iterator[Case]:
    for name, size, radius in (
        ("north-south", 3, 0.4),
        ("quarter-turn", 5, 0.4),
        ("quarter-turn", 200, 0.4),
        ("translation-2", 5, 0.99),
        ("quarter-turn-3", 7, 0.4),
    ):
        f = synchronization(name, size, radius)
        yield Case(
            f"check_embedding, {name}, N = {size}, ρ = {radius}", partial(rc.check_embedding, f, rng=0)
        )
    f = synchronization("quarter-turn", 7, 0.4)
    yield Case("check_immersion, quarter-turn, N = 7", partial(rc.check_immersion, f, rng=0))
    yield Case("prove_embedding, quarter-turn, N = 7", partial(rc.prove_embedding, f, jobs=1))
    yield Case("recheck of that proof", partial(rc.recheck, rc.prove_embedding(f).certificate, jobs=1))


def cases() -> Iterator[Case]:
    yield from reservoir_cases()
    yield Case(
        "from_formula, an Arnold map, with its orbits",
        lambda: rc.systems.from_formula(lambda x: x + np.pi + 0.02 + 0.6 * np.sin(x), max_period=6).orbits,
    )
    yield from series_cases()
    yield from embedding_cases()
    for size, draws in ((7, 200_000), (200, 200)):
        yield Case(
            f"estimate, N = {size}, per draw", partial(rc.estimate, "normal", size, draws, jobs=1), per=draws
        )
