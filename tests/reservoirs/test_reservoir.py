"""What every kind of reservoir must do."""

import pickle

import numpy as np
import pytest
from scipy import sparse

from rctheory.reservoirs import from_weights


@pytest.fixture(params=[(a, s) for a in ("tanh", "identity") for s in (np.array, sparse.csr_array)])
def reservoir(request):
    (activation, store), rng = request.param, np.random.default_rng(0)
    A, C = store(rng.normal(size=(6, 6)) / 4), rng.normal(size=(6, 2))
    return from_weights(A, C, bias=rng.normal(size=6), leak=rng.uniform(0.2, 1, 6), activation=activation)


def derivative(function, point):
    return np.transpose([function(point + h) - function(point - h) for h in 1e-6 * np.eye(len(point))]) / 2e-6


def test_jacobians_match_differences(reservoir):
    x, z = np.linspace(-1, 1, 6), np.array([0.3, -0.2])
    jacobian = reservoir.jacobian(x, z)
    assert sparse.issparse(jacobian) == sparse.issparse(reservoir.A)
    np.testing.assert_allclose(jacobian @ np.eye(6), derivative(lambda x: reservoir.step(x, z), x), atol=1e-8)
    expected = derivative(lambda z: reservoir.step(x, z), z)
    np.testing.assert_allclose(reservoir.input_jacobian(x, z), expected, atol=1e-8)


def test_pushed_tangents_are_derivatives_of_the_run(reservoir):
    rng = np.random.default_rng(1)
    x, z, dx, dz = (rng.normal(size=shape) for shape in (6, (5, 2), (6, 3), (5, 2, 3)))
    slopes = reservoir.slopes(np.vstack([x, reservoir.drive(z, initial=x)[:-1]]), z)
    expected = derivative(lambda h: reservoir.drive(z + dz @ h, initial=x + dx @ h)[-1], np.zeros(3))
    np.testing.assert_allclose(reservoir.push(slopes, dx, dz), expected, atol=1e-8)
    both = reservoir.push(np.stack([slopes] * 2, 1), np.stack([dx, -dx]), np.stack([dz, -dz], 1))
    np.testing.assert_allclose(both, [expected, -expected], atol=1e-8)


def test_a_pickled_reservoir_is_the_same_and_read_only(reservoir):
    copy, z = pickle.loads(pickle.dumps(reservoir)), np.ones((3, 2))
    assert copy.drive(z).tolist() == reservoir.drive(z).tolist()
    assert not any(array.flags.writeable for array in (copy.C, copy.bias))
    assert reservoir.activation == "tanh" or copy.unfolded.leak.tolist() == reservoir.unfolded.leak.tolist()
