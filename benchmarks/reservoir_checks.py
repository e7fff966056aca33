"""Checks of large reservoirs, and how far the echo state property is proved."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

import rctheory as rc
from benchmarks.harness import Case
from rctheory.reservoirs import Reservoir

SLOW = True


def linked(size: int, links: int, rng: np.random.Generator) -> Any:
    """Normal weights on so many links a unit, with a spectral radius near 0.9."""
    shape, draw = (size, size), rng.standard_normal
    return sparse.random_array(shape, density=links / size, rng=rng, data_sampler=draw).tocsr() * (
        0.87 / links**0.5
    )


def linear_reservoirs() -> Iterator[tuple[str, Reservoir]]:
    rng = np.random.default_rng(0)

    def fed(A: Any, leak: float = 1.0) -> rc.LinearReservoir:
        return rc.LinearReservoir(A, rng.choice([-1.0, 0, 1], A.shape[0], p=[0.05, 0.9, 0.05]), leak=leak)

    yield "leaky, 3 links a unit", fed(fed(linked(1000, 3, rng)).rescaled(0.9).A, leak=0.3)
    edges = sparse.triu(linked(1000, 3, rng), 1) != 0
    yield "symmetric graph, 3 links a unit", fed(1.0 * (edges + edges.T)).rescaled(0.9)
    for size in (2000, 10_000):
        yield "10 links a unit", fed(linked(size, 10, rng))


def cases() -> Iterator[Case]:
    for name, reservoir in linear_reservoirs():
        yield Case(f"{name}, N = {reservoir.size:,}", partial(rc.check_reservoir, reservoir), repeats=1)
    dense = rc.LinearReservoir.random(1000, spectral_radius=0.4, rng=0)
    check = partial(rc.check_hypotheses, rc.systems.get("mixed-periods"), dense)
    yield Case("hypotheses on mixed-periods, dense, N = 1,000", check, repeats=1)
    for size in (100, 500):
        for radius in (0.7, 0.9):
            network = rc.TanhReservoir.random(size, density=0.1, spectral_radius=radius, rng=0)
            yield Case(
                f"echo state, N = {size}, ρ = {radius}", partial(rc.check_reservoir, network), repeats=1
            )


def report() -> str:
    lines = ["| network | ρ proved by ‖A‖₂ < 1 | ρ proved by check_reservoir |", "|---|--:|--:|"]
    for size, density, leak, draws in (
        (100, 1, 1, 10),
        (100, 0.1, 1, 10),
        (100, 0.1, 0.3, 10),
        (500, 0.1, 1, 3),
    ):
        radii = []
        for seed in range(draws):
            network = rc.TanhReservoir.random(
                size, density=density, leak=leak, spectral_radius=0.99, rng=seed
            )
            witness = rc.check_reservoir(network).part("echo-state").witness or {}
            radii.append((0.99 / np.linalg.norm(network.dense_A, 2), witness["provable_radius"]))
        spans = " | ".join(f"{min(column):.2f} to {max(column):.2f}" for column in zip(*radii, strict=True))
        lines.append(f"| N = {size}, density {density:g}, leak {leak:g}, {draws} draws | {spans} |")
    return "\n".join(lines)
