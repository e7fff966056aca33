"""Ranks of sparse, leaky and several-input pairs against elimination in integers."""

import math
from fractions import Fraction
from itertools import islice

import flint
import numpy as np
import pytest
from scipy import linalg, sparse

import rctheory as rc
from rctheory.numerics import exact_pair, modular
from rctheory.numerics.entries import Entries
from rctheory.numerics.exact_structure import reached, structural_rank
from rctheory.numerics.powers import krylov_series
from rctheory.reservoirs.shapes import leaky_enclosure

fractions = np.vectorize(Fraction, otypes=[object])


def literal_rank(A, C):
    """The rank of [C, AC, …] as written, in rational arithmetic."""
    A, block = (
        flint.fmpq_mat([[flint.fmpq(*x.as_integer_ratio()) for x in row] for row in fractions(M)])
        for M in (A, np.reshape(C, (len(C), -1)))
    )
    rows = []
    for _ in range(len(C)):
        rows, block = rows + block.transpose().tolist(), A * block
    return flint.fmpq_mat(rows).rank()


@pytest.fixture
def always_sparse(monkeypatch):
    monkeypatch.setattr(exact_pair, "_is_sparse", lambda size, entries: True)
    monkeypatch.setattr(exact_pair, "_ALWAYS_DENSE", 0)


@pytest.mark.parametrize("values", [[0, 1], [-1, 0, 0, 0, 1], [0, 0, 0, 0, 0.1, 0.7], [0.1, 0.1, 0.1, -0.1]])
@pytest.mark.parametrize("route", ["dense", "sparse"])
def test_small_pairs_agree_with_the_literal_rank(values, route, request):
    rng = np.random.default_rng(0)
    store = np.array if route == "dense" else request.getfixturevalue("always_sparse") or sparse.csr_array
    for size, inputs in rng.integers(1, [7, 4], (30, 2)):
        A, C = 1.0 * rng.choice(values, (size, size)), 1.0 * rng.choice(values, (size, inputs))
        A += rng.choice([0, 0.5]) * np.eye(size)
        assert rc.krylov_rank(store(A), C).rank == literal_rank(A, C)


def test_the_structural_rank_is_that_of_generic_entries_around_the_repeats():
    rng, seen = np.random.default_rng(1), set()
    for inputs in [1, 2] * 30:
        A, C = (rng.integers(1, 999, shape) * (rng.random(shape) < 0.25) for shape in ((7, 7), (7, inputs)))
        np.fill_diagonal(A, rng.choice([0, 500], 7))
        states = reached(Entries.of(A), C != 0)
        if states.any():
            bound = structural_rank(Entries.of(A).among(states), C[states] != 0)
            assert bound == literal_rank(A.astype(object), C.astype(object))
            seen.add(states.sum() - bound)
    assert seen >= {0, 1, 2}


@pytest.mark.parametrize("inputs", [2, 3])
def test_each_input_reaches_one_of_several_hidden_copies(inputs):
    rng = np.random.default_rng(inputs)
    shear = np.outer(np.ones(20), (-1.0) ** np.arange(20))
    A = (np.eye(20) + shear) @ np.kron(np.eye(4), rng.integers(-99, 99, (5, 5))) @ (np.eye(20) - shear)
    C = rng.integers(-99, 99, (20, inputs))
    assert rc.krylov_rank(A, np.hstack([C, 3 * C])).rank == 5 * inputs
    # Beside a part that every input reaches, only the lifted subspace settles the rank.
    A, C = linalg.block_diag(A, [[7]]), np.vstack([C, np.ones(inputs)])
    assert rc.krylov_rank(A, C).rank == 5 * inputs + 1
    A = fractions(A)
    A[0, 0] += math.prod(islice(modular.wide_primes(), 6))
    assert rc.krylov_rank(A, C).rank == literal_rank(A, C) > 5 * inputs + 1


@pytest.mark.usefixtures("always_sparse")
def test_a_change_that_whole_batches_of_primes_miss_is_found():
    A = fractions(np.roll(np.eye(6), 1, axis=0) + np.roll(np.eye(6), -1, axis=0))
    assert rc.krylov_rank(A, np.eye(6)[0]).rank == 4
    A[1, 2] += math.prod(islice(modular.wide_primes(), 70))
    assert rc.krylov_rank(A, np.eye(6)[0]).rank == literal_rank(A, np.eye(6)[0]) > 4


def test_a_large_ring_stays_sparse(monkeypatch):
    """Its eigenvalues 2·cos(2πk/N) come in pairs, which no pattern shows."""
    shift = sparse.eye_array(300, k=1) + sparse.eye_array(300, k=-299)
    A = sparse.csr_array(0.7 * sparse.eye_array(300) + 0.1 * (shift + shift.T))
    monkeypatch.delattr(modular, "recurrences")
    assert [rc.krylov_rank(M, np.eye(300)[0]).rank for M in (A, shift)] == [151, 300]


def test_a_large_dense_pair_goes_one_product_at_a_time(monkeypatch):
    monkeypatch.setattr(exact_pair, "_ONE_CALL_SIZE", 0)
    A = np.kron(np.eye(2), np.random.default_rng(0).normal(size=(9, 9)))
    assert exact_pair.lower_bound(A, np.arange(18.0)[:, None]) == 9


@pytest.mark.parametrize("leak", [0.3, [0.3, 0.3, 0.7]])
def test_a_leak_is_not_rounded_into_the_verdict(leak):
    """The first two units have equal row sums, which rounding often makes differ."""
    rounded = set()
    for a, b in np.random.default_rng(0).integers(1, 64, (10, 2)) / 128:
        W = [[a, 0.5 - a, 0], [b, 0.5 - b, 0], [0.1, 0.2, 0.3]]
        reservoir = rc.LinearReservoir(W, [1, 1, 0.5], leak=leak)
        assert rc.check_reservoir(reservoir).part("reachability").witness["rank"] == 2
        rounded.add(rc.krylov_rank(reservoir.A, reservoir.C).rank)
    assert 3 in rounded


def test_stability_is_that_of_the_leak_as_given():
    """A unit that keeps its state is not stable, though (1 − α) + α can round to less than 1."""
    weights = np.array([[0.25, 0.75], [0.75, 0.25]])
    folded = [rc.LinearReservoir(weights, [1, 0], leak=leak) for leak in np.linspace(0.01, 0.99, 30)]
    assert all(r.radius_below(1) is None for r in folded)
    single = rc.LinearReservoir([[1 - 2.0**-53]], [1], leak=0.1)
    assert single.A.item() == 1
    assert single.radius_below(1) is not False


def test_leaky_entries_are_exact_and_their_floats_enclose_them():
    rng = np.random.default_rng(0)
    W, leak = rng.normal(size=(4, 4)) * (rng.random((4, 4)) < 0.5), rng.random(4)
    entries, rates = Entries.of(sparse.csr_array(W)).leaky(leak), fractions(leak)
    assert (entries.dense() * entries.unit == np.diag(1 - rates) + rates[:, None] * fractions(W)).all()
    rounded, error = leaky_enclosure(W, leak)
    assert (abs(fractions(rounded) - entries.dense() * entries.unit) <= error).all()


def test_what_follows_from_a_rank_takes_several_inputs():
    A, C = np.diag([0.5, 0.5, 0.25]), np.array([[1.0, 0], [0, 1], [1, 1]])
    result, literal = rc.krylov_rank(A, C), np.hstack([C, A @ C, A @ A @ C])
    assert result.singular_values == pytest.approx(linalg.svdvals(literal))
    assert result.condition == pytest.approx(np.linalg.cond(literal))
    assert 0.05 < result.distance < 0.5
    assert rc.krylov_rank(A, [[1, 1], [1, 1 + 2.0**-52], [1, 0]]).fragile
    assert rc.krylov_rank(A, C * [1, 1e-30]).condition > 1e29
    assert rc.memory_capacity(rc.LinearReservoir(A, C)).usable == 3
    series = krylov_series(A, C, 1.0, 1e-9)
    assert pytest.approx(A @ A @ C) == series.terms.mid[2].T
    assert series.tails[0] == pytest.approx(sum(linalg.norm(A**k @ C) for k in range(1, 60)) + 2)
