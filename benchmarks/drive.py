"""Driving a linear reservoir, in time per step, beside ReservoirPy."""

from collections.abc import Iterator

import numpy as np
from reservoirpy.nodes import Reservoir
from scipy import sparse

from benchmarks.harness import Case
from rctheory.reservoirs import LinearReservoir


def drive_case(name: str, reservoir: LinearReservoir, steps: int, target: float | None = None) -> Case:
    z = np.random.default_rng(0).normal(size=(steps, 1))
    node = Reservoir(W=reservoir.A.copy(), Win=reservoir.C[:, None].copy(), bias=0.0, activation="identity")
    ours, theirs = reservoir.drive(z), node.run(z)
    note = f"states differ by {np.abs(ours - theirs).max() / np.abs(theirs).max():.0e}"
    name = f"{name}, N = {reservoir.size}, {steps:,} steps"
    return Case(
        name, lambda: reservoir.drive(z), lambda: node.run(z), target, per=steps, repeats=4, note=note
    )


def cases() -> Iterator[Case]:
    rng = np.random.default_rng(1)
    for size, target in ((7, 50), (20, 50), (50, None), (100, 8), (500, 4)):
        yield drive_case("dense", LinearReservoir.random(size, rng=rng), 20_000, target)
    yield drive_case("dense", LinearReservoir.random(100, rng=rng), 200)
    yield drive_case("dense", LinearReservoir.random(500, rng=rng), 1_000)
    yield drive_case("radius 0.9999", LinearReservoir.haar(100, spectral_radius=0.9999, rng=rng), 20_000, 8)
    yield drive_case("radius 0.9999", LinearReservoir.haar(500, spectral_radius=0.9999, rng=rng), 20_000, 4)
    Q = np.linalg.qr(rng.normal(size=(100, 100)))[0]
    chain = Q @ (0.5 * np.eye(100) + 0.6 * np.eye(100, k=-1)) @ Q.T
    yield drive_case("far from normal", LinearReservoir(chain, rng.normal(size=100)), 20_000, 8)
    for size, density in ((100, 0.1), (1000, 0.1), (1000, 0.01), (5000, 0.002)):
        A = sparse.random_array((size, size), density=density, rng=rng, data_sampler=rng.standard_normal)
        reservoir = LinearReservoir(0.8 * A / np.sqrt(size * density), rng.normal(size=size))
        yield drive_case(f"sparse ({density:.1%})", reservoir, 5_000)
