import numpy as np
import pytest
import sympy

from rctheory.numerics.ball import Ball
from rctheory.numerics.definite import is_positive_definite, singular_value_bounds


def test_singular_matrices_are_refused_though_lapack_factors_some():
    rng = np.random.default_rng(0)
    for _ in range(40):
        thin = rng.integers(-99, 100, (6, 5)).astype(float)
        assert not is_positive_definite(Ball(thin @ thin.T))
        assert is_positive_definite(Ball(thin @ thin.T + 1e-6 * np.eye(6)))


def test_the_suggested_factor_is_not_trusted(monkeypatch):
    monkeypatch.setattr(np.linalg, "cholesky", lambda matrix: np.eye(len(matrix)))
    assert not is_positive_definite(Ball([[1.0, 2], [2, 1]]))


@pytest.mark.parametrize("scale", [1, 1e-100, 1e100])
def test_every_matrix_in_the_ball_counts_at_any_scale(scale):
    scales = np.outer([1, scale], [1, scale])
    matrix = np.array([[1, 0.9], [0.9, 1]]) * scales
    assert [is_positive_definite(Ball(matrix, width * scales)) for width in (0.04, 0.051)] == [True, False]


def test_singular_value_bounds_do_not_trust_lapack(monkeypatch):
    matrix = np.array([[1.0, 1], [0, 1]])
    monkeypatch.setattr(np.linalg, "svd", lambda *_, **__: np.array([1.5, 0.7]))
    low, high = singular_value_bounds(matrix)
    assert 0.3 < low <= 1 / sympy.GoldenRatio < sympy.GoldenRatio <= high < 2
