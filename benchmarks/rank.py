"""Exact ranks, beside SLICOT's staircase and the float64 ranks of python-control's and NumPy's Krylov matrices."""

from collections.abc import Iterator

import control
import numpy as np
import slycot
from scipy import linalg, sparse

from benchmarks.harness import Case
from rctheory.reservoirs import LinearReservoir, as_law
from rctheory.theory.rank import krylov_rank, resolvent_rank, stacked_krylov_ranks, stacked_resolvent_ranks
from rctheory.validation import Array


def rank_case(name: str, A: Array, C: Array, target: float | None = None) -> Case:
    dense = A.toarray() if sparse.issparse(A) else A

    def peer() -> int:
        return int(np.linalg.matrix_rank(control.ctrb(dense, C[:, None])))

    note = f"rank {krylov_rank(A, C).rank}; the peer says {peer()}"
    return Case(f"{name}, N = {len(C)}", lambda: krylov_rank(A, C), peer, target, repeats=4, note=note)


def staircase_case(A: Array, C: Array, target: float) -> Case:
    size, inputs = C.shape
    name = f"dense, N = {size}, d = {inputs}, beside the staircase"
    return Case(name, lambda: krylov_rank(A, C), lambda: slycot.ab01nd(size, inputs, A, C), target)


def draw_case(law: str, size: int, count: int, target: float | None = None) -> Case:
    def draw() -> tuple[Array, Array]:
        rng = np.random.default_rng(0)
        return as_law(law).sample(rng, (count, size, size)), as_law(law).sample(rng, (count, size))

    def ours() -> Array:
        return stacked_krylov_ranks(*draw())

    def peer() -> Array:
        A, C = draw()
        columns = [C[..., None]]
        while len(columns) < size:
            columns.append(A @ columns[-1])
        return np.linalg.matrix_rank(np.concatenate(columns, axis=-1))

    note = f"{np.mean(ours() < size):.1%} deficient; the peer is wrong on {np.mean(ours() != peer()):.1%}"
    return Case(f"draw and rank, {law}, N = {size}, per draw", ours, peer, target, per=count, note=note)


def deficient_cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    half, order = size // 2, rng.permutation(size)
    # Entries of 30 bits keep the change of basis exact.
    A = np.ldexp(rng.integers(-(2**29), 2**29, (size, size)), -29 - size.bit_length() // 2)
    C, upper = rng.integers(1, 2**29, size) / 2**29, np.arange(size) < half
    triangular, twins = np.where(np.outer(~upper, upper), 0, A), linalg.block_diag(*[A[:half, :half]] * 2)
    yield rank_case("permuted block-triangular", triangular[order][:, order], (C * upper)[order])
    yield rank_case("permuted twin blocks", twins[order][:, order], C)
    yield rank_case("repeated rows", A[np.arange(size) % half], C)
    shear = np.outer(np.ones(size), (-1.0) ** np.arange(size))
    P, inverse = np.eye(size) + shear, np.eye(size) - shear
    yield rank_case("block-triangular in another basis", P @ triangular @ inverse, P @ (C * upper))
    yield rank_case("twin blocks in another basis", P @ twins @ inverse, C)
    factors = rng.integers(-9, 10, (2, size, half))
    yield rank_case("product of thin factors", factors[0] @ factors[1].T / 2**12, C)


def on_demand_cases(rng: np.random.Generator) -> Iterator[Case]:
    for size, wanted in (
        (50, "condition"),
        (100, "condition"),
        (50, "singular_values"),
        (100, "singular_values"),
        (20, "fragile"),
        (500, "fragile"),
    ):
        reservoir = LinearReservoir.random(size, rng=rng)
        yield Case(
            f"rank and .{wanted}, N = {size}",
            lambda r=reservoir, wanted=wanted: getattr(krylov_rank(r.A, r.C), wanted),
            repeats=2,
        )


def resolvent_cases(rng: np.random.Generator) -> Iterator[Case]:
    for size, count in ((7, 5000), (20, 1000), (200, 10)):
        A, C = rng.normal(size=(count, size, size)), rng.normal(size=(count, size))
        stack = A, C, np.exp(1j * rng.normal(size=(count, size)))
        yield Case(
            f"stacked resolvents, m = N = {size}, per pair",
            lambda s=stack: stacked_resolvent_ranks(*s),
            per=count,
        )
        yield Case(
            f"resolvent rank, period 3, N = {size}",
            lambda a=A[0], c=C[0]: resolvent_rank(a, c, [1j, -1j], period=3),
        )


def cases() -> Iterator[Case]:
    rng = np.random.default_rng(2)
    for size in (20, 50, 100, 200, 500, 1000):
        yield rank_case("dense", 0.9 * rng.normal(size=(size, size)) / size**0.5, rng.normal(size=size), 2)
    yield rank_case("triangular", np.triu(rng.uniform(-0.2, 0.2, (200, 200))), rng.normal(size=200), 2)
    for density in (0.1, 0.002):
        A = sparse.random_array((1000, 1000), density=density, rng=rng, data_sampler=rng.standard_normal)
        C = rng.choice([-1.0, 0, 1], 1000, p=[0.05, 0.9, 0.05])
        yield rank_case(f"sparse ({density:.1%})", 0.9 * A.tocsr() / np.sqrt(1000 * density), C, 2)
    yield from deficient_cases(rng, 200)
    for size, inputs, target in ((20, 1, 1), (100, 1, 2), (1000, 1, 2), (100, 3, 1), (1000, 3, 1)):
        A, C = rng.normal(size=(size, size)) / size**0.5, rng.normal(size=(size, inputs))
        yield staircase_case(A, C, target)
    yield draw_case("normal", 7, 10_000, 2)
    yield draw_case("normal", 20, 2_000, 2)
    yield draw_case("rademacher", 4, 10_000)
    yield draw_case("rademacher", 7, 10_000)
    yield draw_case("sparse", 20, 1_000)
    yield from resolvent_cases(rng)
    yield from on_demand_cases(rng)
