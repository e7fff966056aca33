import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from series_oracle import mp

from rctheory.numerics import powers
from rctheory.numerics.ball import Ball
from rctheory.numerics.powers import krylov_series, lengths, radius_below


def hidden_triangular(diagonal, above, seed=0):
    """A full matrix with exactly these eigenvalues: all the products are exact."""
    size, rng = len(diagonal), np.random.default_rng(seed)
    P = np.eye(size) + np.tril(rng.integers(-1, 2, (size, size)), -1)
    return P @ (np.diag(diagonal) + above * np.eye(size, k=1)) @ np.rint(np.linalg.inv(P))


@pytest.mark.parametrize(
    ("A", "radius"),
    [
        (np.array([[-0.75]]), 0.75),
        (hidden_triangular([0.5, -0.25, 0.125], 1), 0.5),
        (hidden_triangular([0.875] * 6, 64), 0.875),
        (np.array([[0.3, -0.4], [0.4, 0.3]]), 0.5),
        (np.array([[1e300, 1e300], [0, 1.0]]), 1e300),
        (np.array([[0, 1e300], [1e-300, 0]]), 1),
        (np.array([[1e-310]]), 1e-310),
    ],
)
def test_the_radius_is_proved_from_both_sides(A, radius):
    assert radius_below(A, radius * 1.0001) is True
    assert radius_below(A, radius * 0.9999) is False


def test_a_shift_is_below_any_bound():
    assert radius_below(np.eye(40, k=-1), 1e-3) is True


def test_a_radius_at_the_bound_is_never_below_it():
    assert radius_below(np.eye(3), 1.0) is not True
    assert radius_below(np.roll(np.eye(3), 1, axis=0), 1.0) is None


def test_large_matrices_are_tried_in_float64_only(monkeypatch):
    monkeypatch.setattr(powers, "_LARGEST_QUICK_IN_ARB", 5)
    assert radius_below(hidden_triangular([0.875] * 6, 64), 0.9) is None
    assert radius_below(hidden_triangular([0.875] * 5, 64), 0.9) is True
    assert radius_below(np.eye(6) / 2, 0.9) is True


@given(st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=5))
def test_lengths_are_tight_upper_bounds(row):
    exact = mp.norm(row)
    assert exact <= lengths(np.array([row]))[0] <= exact * (1 + 1e-13) + 1e-300


@pytest.mark.parametrize(
    "matrix",
    [np.ones((4, 4)), np.eye(4), np.outer(np.eye(4)[0], np.ones(4)), np.outer(np.ones(4), np.eye(4)[0])],
)
def test_the_norm_bound_is_exact_on_simple_matrices(matrix):
    exact = np.linalg.norm(matrix, 2)
    assert exact <= powers._norm(Ball(-matrix / 2, matrix / 2)) <= exact * (1 + 1e-12)


@pytest.mark.parametrize(
    ("A", "scale"),
    [
        (np.array([[0.25]]), 3.0),
        (hidden_triangular([0.5, -0.25, 0.125], 1), 1.3),
        (hidden_triangular([0.75] * 4, 16), 1.0),
    ],
)
@pytest.mark.parametrize("tol", [1e-2, 1e-13])
def test_terms_are_enclosed_and_tails_are_bounded_tightly(A, scale, tol):
    C = np.arange(1.0, len(A) + 1)
    found = krylov_series(A, C, scale, tol)
    B, column, columns = mp.matrix(A.tolist()) * scale, mp.matrix(C.tolist()), []
    for _ in range(len(found.terms) + 150):
        columns.append(column)
        column = B * column
    for exact, ball in zip(columns, found.terms, strict=False):
        assert all(abs(x - mid) <= rad for x, mid, rad in zip(exact, ball.mid, ball.rad, strict=True))
    tails = np.cumsum([mp.norm(column) for column in columns[::-1]])[::-1][: len(found.tails)]
    assert (tails <= found.tails).all()
    assert (found.tails <= tails * (1 + 1e-9) + tol).all()
    assert found.tails[-1] <= tol < found.tails[-2]
    assert found.terms.rad.sum() <= 16 * tol + 1e-13 * found.tails[0]


@pytest.mark.parametrize("scale", [1e-200, 1.0, 1e100])
def test_norms_of_moduli_are_tight_upper_bounds(scale):
    rng = np.random.default_rng(0)
    stack = rng.random((30, 3, 3)) * (rng.random((30, 3, 3)) < 0.5)
    stack = np.concatenate([stack, [np.eye(3), np.diag([2, 1, 0]), np.eye(3, k=1), np.zeros((3, 3))]]) * scale
    for matrix, bound in zip(stack, powers.moduli_norms(stack), strict=True):
        exact = max(mp.svd_r(mp.matrix(matrix.tolist()), compute_uv=False))
        assert exact <= bound <= exact * (2 if scale < 1 else 1 + 1e-10) + 1e-300


@pytest.mark.parametrize("entry", [1e200, np.inf])
def test_norms_of_moduli_survive_overflow(entry):
    assert powers.moduli_norms(np.array([[entry, entry], [0, 1]])) >= entry * np.sqrt(2)


def test_a_large_matrix_is_not_sent_to_arb_for_the_last_digits(monkeypatch):
    monkeypatch.setattr(powers, "arb_mat", None)
    A = np.random.default_rng(0).standard_normal((320, 320)) * 0.02
    found = krylov_series(A, np.ones(320), 1.0, 1e-13)
    assert found.tails[-1] <= 1e-13
    assert powers.lengths(found.terms.rad).sum() < 1e-12


def test_a_nilpotent_series_ends():
    found = krylov_series(np.eye(5, k=-1), np.eye(5)[0], 2.0, 1e-200)
    np.testing.assert_allclose(found.terms.mid, np.diag(2.0 ** np.arange(5)), atol=1e-200)


def test_a_zero_series_keeps_one_term():
    assert len(krylov_series(np.eye(2) / 2, np.zeros(2), 1.0, 1e-9).terms) == 1


@pytest.mark.parametrize(("a", "c"), [(1.0, 1.0), (2.0, 1.0), (0.999, 1.0), (0.9, 1e308)])
def test_a_series_that_diverges_overflows_or_is_too_long_gives_none(monkeypatch, a, c):
    monkeypatch.setattr(powers, "MAX_TERMS", 1024)
    assert krylov_series(np.array([[a]]), np.array([c]), 1.0, 1e-9) is None
