import mpmath
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

from rctheory.forecast.readouts import FourierReadout, LinearReadout, PolynomialReadout
from rctheory.numerics.ridge import RidgeProblem

READOUTS = [LinearReadout(), PolynomialReadout(degree=3), FourierReadout(features=60, ridge=1e-6, rng=0)]


def sample(rows=200):
    states = np.random.default_rng(0).uniform(-1, 1, (rows, 3))
    return states, np.column_stack([np.sin(states[:, 0]) * states[:, 1], states[:, 2] ** 2])


@pytest.mark.parametrize("ridge", [0.0, 1e-20, 1e-3])
def test_ridge_in_blocks_matches_mpmath_where_normal_equations_fail(ridge):
    x = np.linspace(0, 1, 40)
    features, targets = np.vander(x, 13), np.cos(9 * x)[:, None]
    problem = RidgeProblem(13, 1)
    for rows in (slice(0, 3), slice(3, 40)):
        problem.add(features[rows], targets[rows])
    with mpmath.workdps(60):
        X, y = mpmath.matrix(features), mpmath.matrix(targets)
        exact = np.array(mpmath.lu_solve(X.T * X + ridge * mpmath.eye(13), X.T * y).tolist(), dtype=float)
    assert np.linalg.cond(features) ** 2 > 1e17
    assert np.linalg.norm(problem.solve(ridge) - exact) < 1e-6 * np.linalg.norm(exact)


def test_repeated_columns_share_the_weight_and_the_intercept_is_free():
    x = np.arange(6.0)
    readout = LinearReadout(ridge=0).fit(np.column_stack([x, x]), 4 * x + 7)
    np.testing.assert_allclose([*readout.coef_, readout.intercept_], [2, 2, 7])
    flat = LinearReadout(ridge=1e30).fit(x[:, None], 4 * x + 7)
    np.testing.assert_allclose(flat.predict([[100.0]]), 17)


def test_nonlinear_readouts_learn_what_a_linear_one_cannot():
    states, targets = sample(400)
    linear, *others = (clone(r).fit(states[:300], targets[:300]) for r in READOUTS)
    assert linear.score(states[300:], targets[300:]) < 0.1
    assert all(readout.score(states[300:], targets[300:]) > 0.99 for readout in others)


@pytest.mark.parametrize("readout", READOUTS)
@pytest.mark.parametrize("columns", [0, slice(None)])
def test_jacobian_matches_central_differences(readout, columns):
    states, targets = sample()
    readout = clone(readout).fit(5 * states + 2, targets[:, columns])
    points = states[:4]
    slopes = [(readout.predict(points + h) - readout.predict(points - h)) / 2e-5 for h in 1e-5 * np.eye(3)]
    np.testing.assert_allclose(readout.jacobian(points), np.stack(slopes, axis=-1), atol=1e-7)


@pytest.mark.parametrize("readout", READOUTS)
@pytest.mark.parametrize("unit", [1e-310, 1e-200, 1e308])
def test_units_do_not_matter(readout, unit):
    states, targets = sample()
    plain = clone(readout).fit(states, targets).predict(states)
    scaled = clone(readout).fit(states * unit, targets * unit).predict(states * unit)
    np.testing.assert_allclose(scaled / unit, plain, atol=1e-8)


def test_scikit_learn_can_tune_a_readout():
    states, targets = sample()
    search = GridSearchCV(PolynomialReadout(), {"degree": [1, 2]}, cv=2).fit(states, targets[:, 1])
    assert search.best_params_ == {"degree": 2}


@pytest.mark.parametrize(
    ("readout", "states", "targets", "message"),
    [
        (LinearReadout(ridge=-1), [[1.0]], [1.0], "ridge"),
        (LinearReadout(), [1.0, 2.0], [1.0, 2.0], "states"),
        (LinearReadout(), [[1.0], [2.0]], [1.0], "targets"),
        (LinearReadout(), [[1.0]], [np.nan], "targets"),
        (PolynomialReadout(degree=9), np.ones((2, 50)), [1.0, 2.0], "monomials"),
        (FourierReadout(bandwidth=0), [[1.0]], [1.0], "bandwidth"),
    ],
)
def test_bad_input_is_named(readout, states, targets, message):
    with pytest.raises(ValueError, match=message):
        readout.fit(states, targets)


def test_predict_needs_a_fit_of_the_same_width():
    with pytest.raises(NotFittedError):
        LinearReadout().predict([[1.0]])
    with pytest.raises(ValueError, match="states must have 3 columns"):
        LinearReadout().fit(*sample()).predict([[1.0]])


@pytest.mark.parametrize(("size", "rows"), [(1, 40), (2, 150), (12, 100)])
def test_the_default_fourier_readout_fits_the_signal_and_not_the_noise(size, rows):
    scores = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        states = rng.normal(size=(rows + 200, size))
        targets = states[:, 0] + 0.1 * rng.normal(size=len(states))
        readout = FourierReadout(150, rng=seed).fit(states[:rows], targets[:rows])
        scores.append(readout.score(states[rows:], targets[rows:]))
    assert np.median(scores) > 0.97


def test_a_noisy_target_does_not_blur_a_clean_one():
    states, targets = sample(500)
    targets[:, 1] += np.random.default_rng(1).normal(size=500)
    readout = FourierReadout(200, rng=0).fit(states[:400], targets[:400])
    assert np.median(np.abs(readout.predict(states[400:]) - targets[400:])[:, 0]) < 1e-4
