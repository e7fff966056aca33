"""Bounds on the spectral radius against matrices whose eigenvalues are planted exactly."""

import numpy as np
import pytest
from scipy import sparse

from rctheory.numerics import radius, sparse_powers, spectrum
from rctheory.numerics.powers import krylov_series, root_bounds
from rctheory.numerics.radius import radius_bounds
from rctheory.numerics.sparse_powers import sparse_power_bounds

COMPANION = np.vstack([-np.poly([0.75] * 20)[1:], np.eye(19, 20)])


def hidden(triangle, seed=0):
    """A full matrix that is exactly similar to this one."""
    size = len(triangle)
    P = np.eye(size) + np.tril(np.random.default_rng(seed).integers(-1, 2, (size, size)), -1)
    return P @ triangle @ np.rint(np.linalg.inv(P))


def ring(size, loop, link):
    return sparse.csr_array(loop * np.eye(size) + link * np.roll(np.eye(size), 1, axis=0))


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    ("A", "exact"),
    [
        (COMPANION, 0.75),
        (hidden(np.diag([0.5, -0.875, 0.125]) + np.eye(3, k=1)), 0.875),
        (hidden(0.875 * np.eye(6) + 64 * np.eye(6, k=1)), 0.875),
        (hidden(np.eye(6, k=1)), 0),
        (np.array([[0.375, -0.5], [0.5, 0.375]]) * 2.0**900, 0.625 * 2.0**900),
        (np.array([[0, 8.0], [-2, 0]]), 4),
        (np.array([[0.5, 0, 0], [9, 1, 1], [9, 1, 1]]), 2),
    ],
)
def test_bounds_are_tight_and_hold(A, exact, store):
    lower, upper = radius_bounds(store(A), [1.0])
    assert exact * (1 - 1e-9) <= lower <= exact <= upper <= exact * (1 + 1e-9)


def test_a_radius_of_exactly_one_is_known_where_the_pattern_gives_it():
    assert radius_bounds(np.roll(np.eye(5), 1, axis=0), [1.0]) == radius_bounds(np.eye(2), [1.0]) == (1, 1)


def test_the_companion_matrix_has_an_estimate_and_a_series():
    assert spectrum.spectral_radius(COMPANION) == pytest.approx(0.75)
    # The impulse response is positive, and sums to 1/(1 − 3/4)²⁰.
    terms = krylov_series(COMPANION, np.eye(20)[0], 1.0, 1e-6).terms
    assert terms.mid[:, 0].sum() == pytest.approx(4.0**20, rel=1e-12)


def test_without_the_exact_polynomial_arb_still_decides(monkeypatch):
    monkeypatch.setattr(spectrum, "EXACT_SIZE", 0)
    bounds = radius_bounds(COMPANION, [0.7, 0.8])
    assert 0.7 <= bounds.lower <= 0.75 <= bounds.upper < 0.8


@pytest.mark.parametrize("above", [1, 32, 1024])
def test_the_discs_cover_the_error_of_ill_conditioned_eigenvalues(above):
    for seed in range(10):
        A = hidden(np.diag([0.875, 0.75, 0.625]) + above * np.eye(3, k=1), seed)
        (lower, upper), _ = radius._from_eigenvectors(A, None)
        assert lower <= 0.875 <= upper


def test_only_a_cluster_of_discs_is_sure_to_hold_an_eigenvalue():
    """This error can make the matrix [[1, 0.1], [−0.1, 0.8]], which has the double eigenvalue 0.9."""
    (lower, upper), _ = radius._from_eigenvectors(np.diag([1, 0.8]), 0.1 * (1 - np.eye(2)))
    assert lower < 0.6 < 1.1 < upper


@pytest.mark.parametrize("A", [np.array([[0.5]]), np.full((2, 2), 0.25), np.array([[0, 0.5], [0.5, 0]])])
def test_the_bounds_hold_for_every_matrix_within_the_error(A):
    lower, upper = radius_bounds(A, [1.0], error=A / 100)
    assert 0.45 < lower <= 0.495
    assert 0.505 <= upper < 0.55


def test_an_error_can_close_a_loop():
    assert 0.1 <= radius_bounds(np.eye(2, k=1), [1.0], error=0.01 * np.eye(2, k=-1)).upper < 1


def test_roots_are_rounded_outwards():
    for base in range(2, 60):
        lower, upper = root_bounds(float(base**9), float(base**9), 9, 1.0)
        assert lower < base < upper
    assert root_bounds(0.0, 0.0, 1024, 1.0)[1] > 0.4  # So small a power may have underflowed.


def test_sparse_powers_decide_both_ways(monkeypatch):
    monkeypatch.setattr(sparse_powers, "_CHEAP_WORK", 0)
    monkeypatch.setattr(spectrum, "DENSE_SIZE", 50)
    monkeypatch.setattr(radius, "_LARGEST_MADE_DENSE", 50)
    A = ring(150, 0.5, 0.375)
    assert 0.875 <= radius_bounds(A, [1.0]).upper < 1
    assert 0.75 <= radius_bounds(A + A.T - 0.875 * ring(150, 1, 0), [0.75]).lower <= 0.875


def test_sparse_powers_count_the_error_of_every_step():
    A = ring(70, 0.5, 0.375)
    A = sparse.csr_array(A + A.T - 0.875 * ring(70, 1, 0))
    lower, upper = sparse_power_bounds(A, None, [])
    assert 0.85 < lower <= 0.875 <= upper < 0.88
    lower, upper = sparse_power_bounds(A, A / 20, [])
    assert lower <= 0.875 * 0.95
    assert upper >= 0.875 * 1.05


def test_sparse_powers_are_not_fooled_by_cancellation(monkeypatch):
    """A² is 2⁻⁶⁰·A, which float64 sums to zero."""
    monkeypatch.setattr(sparse_powers, "_plan", lambda *_: (4, 1.0))
    assert sparse_power_bounds(sparse.csr_array([[2.0**-60, 1, -1]] * 3), None, [])[1] >= 2.0**-60


@pytest.mark.parametrize("share", [1, 0.6, 1e-3])
def test_a_wrong_eigenvalue_and_a_wrong_inverse_only_widen_the_bounds(monkeypatch, share):
    monkeypatch.setattr(np.linalg, "eigh", lambda _: (np.array([0.25]), np.eye(1)))
    monkeypatch.setattr(np.linalg, "inv", lambda V: share / V)
    assert radius._from_eigenvectors(np.array([[0.5]]), None)[0].upper >= 0.5


def test_a_residual_that_rounds_to_zero_is_not_taken_for_zero(monkeypatch):
    """The corner of this companion matrix is lost in AV, but raises the larger eigenvalue by 2⁻³⁸."""
    roots = np.array([0.25 + 2.0**-21, 0.25])
    A = np.array([[-(2.0**-57), 0.5], [-2 * roots.prod(), roots.sum()]])
    monkeypatch.setattr(np.linalg, "eig", lambda _: (roots, np.array([[1, 1], 2 * roots])))
    assert radius._from_eigenvectors(A, None)[0].upper >= spectrum.exact_radius(A)[0] > roots[0] + 1e-12
