import numpy as np
import pytest
from series_oracle import mp, observe

import rctheory as rc
from rctheory.numerics.ball import Ball


@pytest.fixture(params=["rotation", "translation-3", "loxodromic"])
def omega(request):
    return rc.systems.random_observation(rc.systems.get(request.param), degree=3, rng=0)


def test_values_are_within_their_rounding_bound(omega):
    for point in omega.manifold.sample(10, rng=1):
        assert (
            abs(observe(omega, point.tolist()) - mp.mpf(omega([point])[0]))
            <= omega.bounds(np.float64).rounding[0]
        )


def test_derivatives_sizes_and_enclosures(omega):
    points = omega.manifold.sample(100, rng=2)
    jet, balls = omega.jet(points, 3), omega.jet(Ball(points + 1e-3, 2e-3), 3)
    for k, derivative in enumerate(jet):
        assert np.linalg.norm(derivative.reshape(100, -1), axis=1).max() <= omega.bounds(np.float64).size[k]
        assert (np.abs(derivative - balls[k].mid) <= balls[k].rad).all()
    for axis, shift in enumerate(1e-6 * np.eye(points.shape[1])):
        for k, (after, before) in enumerate(
            zip(omega.jet(points + shift, 2), omega.jet(points - shift, 2), strict=True)
        ):
            np.testing.assert_allclose((after - before) / 2e-6, jet[k + 1][..., axis], atol=1e-6)


def test_rebuilt_from_plain_data(omega):
    assert rc.systems.observation_from_dict(omega.to_dict()).to_dict() == omega.to_dict()


def test_a_random_observation_has_each_frequency_once():
    assert len(rc.TrigObservation.random(2, degree=2, rng=0).frequencies) == 6


def test_huge_angles_are_reduced_accurately():
    assert rc.TrigObservation([[1]], [1], [0])([1e22])[0] == pytest.approx(float(mp.cos(1e22)), abs=1e-15)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[0.5]], [1], [0]), "frequencies must be whole numbers"),
        (([1, 2], [1, 1], [0, 0]), "frequencies must have one row"),
        (([[1]], [1, 2], [0]), "amplitudes must have shape"),
        (([[1]], [1], [np.inf]), "phases must be finite"),
    ],
)
def test_bad_trigonometric_terms(arguments, message):
    with pytest.raises(ValueError, match=message):
        rc.TrigObservation(*arguments)
