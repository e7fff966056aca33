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


def test_a_formula_is_periodic_only_where_it_must_be():
    first, box = rc.FormulaObservation(lambda x, y: x), rc.systems.get("henon").manifold
    assert first([[7.0, 0.0]])[0] == first.on(box)([[7.0, 0.0]])[0] == 7
    with pytest.raises(ValueError, match="not periodic"):
        first.on(rc.systems.Torus(2))
    with pytest.raises(ValueError, match="takes 2 arguments"):
        first.on(rc.systems.Sphere())
    with pytest.raises(ValueError, match="use a FormulaObservation"):
        rc.TrigObservation([[1, 0]], [1], [0]).on(box)


def test_several_outputs_are_their_components_side_by_side():
    torus = rc.systems.Torus(2)
    both = rc.FormulaObservation(lambda x, y: (np.cos(x), np.sin(x + y), 2)).on(torus)
    both, points = rc.systems.observation_from_dict(both.to_dict()).on(torus), torus.sample(4, rng=0)
    assert (both.outputs, both(points).shape) == (3, (4, 3))
    for index, part in enumerate(both.components):
        assert (part.outputs, part.components, part.manifold) == (1, (part,), torus)
        for whole, own in zip(both.jet(points, 2), part.jet(points, 2), strict=True):
            np.testing.assert_array_equal(whole[:, index], own)


def test_coordinates_by_name():
    lorenz, henon = (rc.systems.get(name).manifold for name in ("lorenz", "henon"))
    assert rc.systems.load_observation("Z, x").on(lorenz)([[1, 2, 3]]).tolist() == [[3, 1]]
    assert rc.systems.load_observation("y").on(henon).to_dict()["dimension"] == 2
    with pytest.raises(ValueError, match="coordinates x, y"):
        rc.systems.load_observation("z").on(henon)
    with pytest.raises(ValueError, match="not 'x\\+y'"):
        rc.systems.load_observation("x+y")
