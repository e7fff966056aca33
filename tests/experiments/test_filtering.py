import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor

from rctheory import LinearReadout, LinearReservoir, PolynomialReadout
from rctheory.claims.experiments import filtering
from rctheory.systems.attractors import lorenz


@pytest.fixture(scope="module")
def task():
    clean = lorenz(filtering.HELD_OUT.stop + 1, discard=3000)[:, 0]
    noisy = clean[:-1] + np.random.default_rng(0).normal(0, 0.5, len(clean) - 1)
    return LinearReservoir.haar(20, rng=0).drive(noisy), clean[1:]


def error(readout, states, target):
    return np.mean((filtering.held_out_prediction(readout, states, target) - target[filtering.HELD_OUT]) ** 2)


def test_fourier_features_meet_the_limit_and_a_linear_readout_does_not():
    finding = filtering.run(0, "quick")
    errors = {name: chosen for name, chosen, _ in finding.tables[0].rows}
    assert errors[filtering.JUDGED] <= 0.065 < errors["linear"] < 0.25
    assert finding.verdict.outcome == "holds"


def test_too_much_noise_is_rejected(monkeypatch):
    monkeypatch.setattr(filtering, "NOISE_VARIANCE", 2.0)
    assert filtering.run(0, "quick").verdict.outcome == "fails"


def test_the_linear_readout_agrees_with_scikit_learn_s(task):
    assert error(LinearReadout(), *task) == pytest.approx(error(LinearRegression(), *task), rel=1e-6)


@pytest.mark.parametrize(
    "readout",
    [PolynomialReadout(2, 1e-3), MLPRegressor(hidden_layer_sizes=(20, 20), max_iter=60, random_state=0)],
    ids=["polynomial", "network"],
)
def test_any_regressor_serves_and_removes_noise(task, readout):
    assert error(readout, *task) < 0.25


def test_held_out_targets_do_not_reach_the_fit(task):
    states, target = task
    hidden = target.copy()
    hidden[filtering.HELD_OUT] = 0
    predictions = [filtering.held_out_prediction(LinearReadout(), states, each) for each in (target, hidden)]
    np.testing.assert_array_equal(*predictions)
