import numpy as np
import pytest

import rctheory as rc
from rctheory.systems import from_flow, from_map, get
from rctheory.theory.exponents import Spectrum, kaplan_yorke, stretch_logs


@pytest.mark.parametrize(
    ("name", "exponents", "dimension"),
    [
        ("henon", [0.41922, -1.62319], 1.2583),
        ("ikeda", [0.5075, -0.7182], 1.707),
        ("lorenz", [0.9056, 0, -14.5723], 2.0621),
        ("rossler", [0.0714, 0, -5.3943], 2.0132),
    ],
)
def test_published_spectra(name, exponents, dimension):
    spectrum = rc.lyapunov_spectrum(get(name), rng=0)
    np.testing.assert_allclose(spectrum.exponents, exponents, atol=0.01)
    assert spectrum.dimension == pytest.approx(dimension, abs=0.005)
    assert spectrum.errors.max() < 0.004


def test_the_errors_are_the_spread_between_orbits():
    spectra = [rc.lyapunov_spectrum(get("henon"), steps=20_000, rng=seed) for seed in range(30)]
    scores = [(each.exponents[0] - 0.41922) / each.errors[0] for each in spectra]
    assert 0.55 < np.sqrt(np.mean(np.square(scores))) < 1.6


def test_a_limit_cycle_has_dimension_one_whichever_way_its_zero_rounds():
    for zero in (-1e-5, 1e-5):
        assert Spectrum(np.array([zero, -1.0]), np.full(2, 1e-4)).dimension == 1
    assert rc.lyapunov_spectrum(get("van-der-pol"), steps=50_000, rng=0).dimension == 1


def test_a_long_step_does_not_hide_the_strongest_contraction():
    """Over one step the two directions part by e⁵⁰."""
    flow = from_flow(
        lambda x, y: (-3 * x + 2 * y, 3 * x - 4 * y), step=10, substeps=1000, region=[(-1, 1)] * 2
    )
    np.testing.assert_allclose(
        rc.lyapunov_spectrum(flow, steps=100, start=[0, 0]).exponents, [-1, -6], atol=1e-5
    )


def test_a_map_that_collapses_a_direction():
    delayed = from_map(lambda x, y: (3.9 * x * (1 - x), x), [(0, 1), (0, 1)])
    spectrum = rc.lyapunov_spectrum(delayed, steps=100_000, rng=0)
    assert spectrum.exponents.tolist() == [pytest.approx(0.496, abs=0.02), -np.inf]
    assert (spectrum.dimension, spectrum.errors[1]) == (1, 0)


def test_stretches_agree_with_lapack():
    jacobians = np.random.default_rng(0).normal(size=(300, 5, 5)) * [1e3, 1, 1, 1e-3, 1e-6]
    rows, columns, expected = np.eye(4, 5), np.eye(5, 4), 0
    for jacobian in jacobians:
        columns, triangle = np.linalg.qr(jacobian @ columns)
        expected += np.log(np.abs(triangle.diagonal()))
    np.testing.assert_allclose(stretch_logs(jacobians, rows), expected, atol=1e-5)
    np.testing.assert_allclose(np.abs(rows @ columns), np.eye(4), atol=1e-7)


def test_bad_input():
    with pytest.raises(ValueError, match=r"leaves the box .* at step 1,001"):
        rc.lyapunov_spectrum(from_map(lambda x: x + 1, [(0, 1000)]), steps=3200, start=[0])
    with pytest.raises(ValueError, match="leaves the box"):
        rc.lyapunov_spectrum(get("lorenz", step=1, substeps=1), start=[1, 1, 1])
    with pytest.raises(ValueError, match="must be a System"):
        rc.lyapunov_spectrum(np.zeros((100, 3)))
    with pytest.raises(ValueError, match="real numbers"):
        kaplan_yorke([1, np.nan])
