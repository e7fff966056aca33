from dataclasses import replace

import numpy as np
import pytest

from rctheory import LinearReadout, LinearReservoir
from rctheory.claims.experiments import learned_lorenz


def failing(*results):
    return [part.name for part in learned_lorenz.judge(list(results)) if part.outcome == "fails"]


def test_x_gives_y_z_the_exponent_at_two_steps_and_the_attractor():
    finding = learned_lorenz.run(0, "quick")
    steps, y_errors, z_errors, exponents, _ = np.transpose(finding.tables[0].rows)
    assert len(set(steps)) == 2
    assert max(*y_errors, *z_errors) < 0.01
    # Quick runs estimate the exponent to about 1%.
    np.testing.assert_allclose(exponents, 0.9056, rtol=0.06)


def test_z_cannot_tell_the_wings_apart():
    result = learned_lorenz.learn(0.06, "quick", np.random.default_rng(0), observed=2)
    assert result.hidden_errors.min() > 0.9
    assert {"hidden state", "spread"} <= set(failing(result))


@pytest.mark.parametrize(
    ("change", "part"),
    [
        ({"exponent": 0.9056 * 1.04}, "exponent"),
        ({"exponent": np.nan}, "exponent"),
        ({"stray": 1.0}, "free run"),
        ({"spread_error": 0.5}, "spread"),
    ],
)
def test_one_bad_step_fails_its_part(change, part):
    good = learned_lorenz.Learned(0.03, np.zeros(2), 0.9056, 0.1, 0.0, np.empty(0), np.empty(0))
    assert failing(good, replace(good, **change)) == [part]


@pytest.mark.parametrize(("gain", "growth"), [(0.4, np.log(0.9)), (1.5, np.nan)])
def test_growth_is_that_of_a_known_linear_map_and_nan_if_it_escapes(gain, growth):
    states = np.array([[1.0], [2.0]])
    readout = LinearReadout(0).fit(states, states * [gain, 0, 0])
    found = learned_lorenz._free_runs(LinearReservoir([[0.5]], [1.0]), readout, states, 40)[1]
    np.testing.assert_allclose(found, growth, rtol=1e-6)
