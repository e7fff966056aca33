import numpy as np
import pytest

from rctheory.numerics.whitening import principal_components, whitening

CLOUD = np.random.default_rng(0).normal(size=(200, 3)) @ [[1, 1, 1], [0, 1e-3, 0], [0, 0, 1e-6]] + [5, 0, -2]


@pytest.mark.parametrize("units", [1, 1e300, [1e-290, 1, 1e290]])
def test_the_covariance_becomes_the_identity_in_any_units(units):
    mean, matrix = whitening(CLOUD * units)
    white = (CLOUD * units - mean) @ matrix
    np.testing.assert_allclose(white.T @ white / len(white), np.eye(3), atol=1e-7)
    np.testing.assert_allclose(white.mean(axis=0), 0, atol=1e-7)


def test_the_floor_is_a_standard_deviation_relative_to_the_largest_entry():
    samples = np.array([[1000.0], [998.0]] * 8)
    assert [whitening(samples, floor)[1].shape[1] for floor in (0.00099, 0.00101)] == [1, 0]


def test_rounding_and_constant_coordinates_are_not_stretched():
    x = CLOUD[:, 0]
    assert whitening(np.c_[x, x / 3 + 1, 0 * x, 0 * x + 0.1, x * 5e-324])[1].shape == (5, 1)
    assert whitening(np.ones((1, 2)))[1].shape == (2, 0)


def test_principal_components_have_the_largest_variances():
    cloud = np.random.default_rng(1).normal(size=(50, 4)) + 3
    expected = np.linalg.eigvalsh(np.cov(cloud.T))[:1:-1] / np.abs(cloud).max() ** 2
    components = principal_components(cloud * -1e300, 2)
    np.testing.assert_allclose(components.T @ components / 49, np.diag(expected), atol=1e-12)
    assert not principal_components(np.zeros((3, 2)), 2).any()
