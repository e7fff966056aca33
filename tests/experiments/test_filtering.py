import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from rctheory import FourierReadout, LinearReadout, LinearReservoir
from rctheory.claims.experiments import filtering
from rctheory.systems.attractors import lorenz


@pytest.fixture(scope="module")
def task():
    clean = lorenz(filtering.HELD_OUT.stop + 1, discard=3000)[:, 0]
    noisy = clean[:-1] + np.random.default_rng(0).normal(0, 0.5, len(clean) - 1)
    return LinearReservoir.haar(20, rng=0).drive(noisy), clean[1:]


def error(readout, states, target):
    return np.mean((filtering.held_out_prediction(readout, states, target) - target[filtering.HELD_OUT]) ** 2)


@pytest.mark.parametrize(("published", "outcome"), [(0.06, "holds"), (0.07, "fails")])
def test_only_the_published_method_on_the_first_draw_is_judged(monkeypatch, published, outcome):
    """The other cells get the opposite result, and must not count."""
    errors = iter([published] + [0.13 - published] * 8)
    monkeypatch.setattr(filtering, "DRAWS", 2)
    monkeypatch.setattr(
        filtering,
        "held_out_prediction",
        lambda _, __, target: target[filtering.HELD_OUT] + next(errors) ** 0.5,
    )
    evidence = filtering.run(0, "quick")
    assert evidence.tables[0].rows[0][:2] == ["network of 10 layers of 20, 20 epochs", published]
    assert evidence.verdict.outcome == outcome


def test_fourier_features_filter_far_better_than_a_linear_readout(task):
    states, target = filtering.recalled(*task), task[1]
    fourier = error(FourierReadout(300, 0.7, 1e-3, rng=0), states, target)
    assert 1.5 * fourier < error(LinearReadout(), states, target) < 0.4


def test_the_linear_readout_agrees_with_scikit_learn_s(task):
    assert error(LinearReadout(), *task) == pytest.approx(error(LinearRegression(), *task), rel=1e-6)


def test_held_out_targets_do_not_reach_the_fit(task):
    states, target = task
    hidden = target.copy()
    hidden[filtering.HELD_OUT] = 0
    predictions = [
        filtering.held_out_prediction(LinearReadout(), filtering.recalled(states, each), each)
        for each in (target, hidden)
    ]
    np.testing.assert_array_equal(*predictions)
