import numpy as np
import pytest

from rctheory import LinearReadout, LinearReservoir, TanhReservoir, closed_loop


def test_a_linear_reservoir_follows_the_powers_of_its_closed_matrix():
    reservoir, rng = LinearReservoir.random(4, spectral_radius=0.5, rng=0), np.random.default_rng(0)
    readout, starts = rng.normal(size=4) / 4, rng.normal(size=(3, 4))
    closed = reservoir.A + np.outer(reservoir.C, readout)
    expected = np.stack([starts @ np.linalg.matrix_power(closed, k).T for k in range(6)], axis=1)
    outputs, states = closed_loop(reservoir, readout, starts, 6, record=True)
    np.testing.assert_allclose(states, expected)
    np.testing.assert_allclose(outputs, expected @ readout)


def test_a_fitted_readout_gives_what_its_matrix_does():
    reservoir, rng = TanhReservoir.random(6, inputs=2, rng=0), np.random.default_rng(0)
    states = rng.normal(size=(30, 6))
    readout = LinearReadout().fit(states, rng.normal(size=(30, 2)))
    expected = closed_loop(reservoir, readout.coef_, states[0], 10, intercept=readout.intercept_)
    np.testing.assert_allclose(closed_loop(reservoir, readout, states[0], 10), expected, atol=1e-10)


@pytest.mark.parametrize(
    ("readout", "message"),
    [(lambda x: np.c_[x, x], "one value for each"), (lambda x: np.where(x > 4, np.inf, 2 * x), "diverges")],
)
def test_a_readout_that_cannot_be_fed_back_is_refused(readout, message):
    with pytest.raises(ValueError, match=message):
        closed_loop(LinearReservoir([[0.0]], [1.0]), readout, [1.0], 9)
