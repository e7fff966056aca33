"""LinearReservoir: its copies, families and rescaling."""

import pickle

import numpy as np
import pytest
from scipy import sparse, stats

from rctheory.reservoirs import REGULAR_LAWS, LinearReservoir
from rctheory.reservoirs.families import family_member


def radius(A):
    return np.abs(np.linalg.eigvals(A)).max()


@pytest.mark.parametrize("store", [np.array, sparse.csr_array, sparse.coo_matrix])
def test_the_matrices_are_read_only_copies(store):
    A, C = store(np.array([[0.5, 0], [2, 0.25]])), np.array([[1.0], [3]])
    original = LinearReservoir(A, C)
    A *= 2
    C *= 2
    for reservoir in (original, pickle.loads(pickle.dumps(original))):
        assert (reservoir.dense_A.tolist(), reservoir.C.tolist()) == ([[0.5, 0], [2, 0.25]], [1, 3])
        assert sparse.issparse(reservoir.A) == sparse.issparse(A)
        assert reservoir.rescaled(1).dense_A.tolist() == [[1, 0], [4, 0.5]]
        with pytest.raises(ValueError, match="read-only"):
            reservoir.A[0, 0] = 1
        with pytest.raises(AttributeError):
            reservoir.C = C


@pytest.mark.parametrize("law", REGULAR_LAWS)
@pytest.mark.parametrize("family", [LinearReservoir.random, LinearReservoir.diagonal])
def test_a_draw_is_its_seeds_entries_rescaled(family, law):
    raw, scaled = (family(5, law=law, spectral_radius=wanted, rng=3) for wanted in (None, 0.6))
    np.testing.assert_allclose(scaled.A, raw.A * 0.6 / radius(raw.A), rtol=1e-13)
    assert np.array_equal(scaled.C, raw.C)
    assert not np.array_equal(family(5, law=law, rng=4).C, raw.C)


def test_haar_matrices_are_uniform():
    rng = np.random.default_rng(0)
    draws = [LinearReservoir.haar(3, spectral_radius=0.5, rng=rng) for _ in range(300)]
    # Archimedes: a coordinate of a uniform point of the sphere is uniform.
    assert stats.kstest([draw.A[0, 0] for draw in draws], stats.uniform(-0.5, 1).cdf).pvalue > 1e-3
    assert (radius(draws[0].A), np.linalg.norm(draws[0].C)) == pytest.approx((0.5, 1))


@pytest.mark.parametrize("scale", [1e-310, 1e-300, 1e300])
def test_rescaling_from_the_ends_of_float64(scale):
    A = LinearReservoir(np.array([[1, 2], [3, 4]]) * scale, [1, 1]).rescaled(0.9).A
    assert radius(A) == pytest.approx(0.9, rel=1e-9)


def nilpotent_matrices():
    P = np.tril(np.ones((6, 6))).T @ np.tril(np.ones((6, 6)))
    Q = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))[0]
    exact = P @ np.eye(6, k=-1) @ np.rint(np.linalg.inv(P))
    return [np.zeros((6, 6)), np.eye(6, k=-1), exact, sparse.csr_array(exact), Q @ np.eye(6, k=-1) @ Q.T]


@pytest.mark.parametrize("A", nilpotent_matrices())
def test_a_nilpotent_matrix_cannot_be_rescaled(A):
    with pytest.raises(ValueError, match="spectral radius zero"):
        LinearReservoir(A, np.ones(6)).rescaled(0.9)


def test_vanishing_traces_alone_do_not_stop_rescaling():
    cycle = np.roll(np.eye(3), 1, axis=0)
    assert np.array_equal(LinearReservoir(cycle, np.ones(3)).rescaled(0.5).A, cycle / 2)


def test_drive_takes_columns_integers_and_no_steps():
    reservoir = LinearReservoir([[2]], 3)
    assert reservoir.drive(np.array([[1], [0]]), initial=[1]).tolist() == [[5], [10]]
    assert reservoir.drive([]).shape == (0, 1)
    assert LinearReservoir.takens(40).drive([]).shape == (0, 40)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: LinearReservoir(np.ones((2, 3)), [1, 1]), "A must be a square"),
        (lambda: LinearReservoir(np.eye(2), [1, 1, 1]), "C must be a vector"),
        (lambda: LinearReservoir(sparse.csr_array([[np.nan]]), [1]), "must be finite"),
        (lambda: LinearReservoir(sparse.csr_array([[1j]]), [1]), "complex"),
        (lambda: LinearReservoir.random(10**6), "past the limit"),
        (lambda: LinearReservoir.random(3, spectral_radius=0), "spectral_radius"),
        (lambda: LinearReservoir.takens(2).drive(np.ones((4, 2))), "z must have shape"),
        (lambda: LinearReservoir.takens(2).drive([1], initial=[1]), "initial must be a vector"),
        (lambda: LinearReservoir([[1e200]], [1]).drive(np.ones(5)), r"overflow float64 at z\[2\]"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_cycle_passes_its_state_round():
    reservoir = LinearReservoir.cycle(5, inputs=2, spectral_radius=0.5, rng=0)
    states = reservoir.drive(np.eye(6, 2))
    assert np.array_equal(states[5], np.roll(reservoir.C[:, 1], 4) / 16 + reservoir.C[:, 0] / 32)


def test_a_nilpotent_draw_is_kept_as_drawn():
    radii = {
        round(family_member("random", 2, "bernoulli", 0.9, seed).spectral_radius, 9) for seed in range(40)
    }
    assert radii == {0, 0.9}
