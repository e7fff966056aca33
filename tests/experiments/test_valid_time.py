import numpy as np
import pytest

from rctheory.claims.experiments import valid_time


def test_the_published_ridge_follows_lorenz_for_many_lyapunov_times_and_a_smaller_one_longer():
    published, ours = (row[1] for row in valid_time.run(0, "quick").tables[0].rows)
    assert 7 < published < ours


@pytest.mark.parametrize(("published", "beside", "outcome"), [(1.0, 1e-11, "fails"), (1e-11, 1.0, "holds")])
def test_only_the_published_ridge_is_judged(monkeypatch, published, beside, outcome):
    monkeypatch.setattr(valid_time, "PUBLISHED_RIDGE", published)
    monkeypatch.setattr(valid_time, "RIDGE", beside)
    assert valid_time.run(0, "quick").verdict.outcome == outcome


def test_the_valid_time_ends_at_the_first_miss_even_if_the_forecast_returns():
    truths = np.tile([[[-1.0], [1.0]]], (3, 100, 3)) * [1, 10, 100]
    forecasts = truths.copy()
    forecasts[0, 100] += [0.31, 3.1, 31]
    forecasts[1, 100] += [0.29, 2.9, 29]
    forecasts[2, 50:] = np.nan
    np.testing.assert_allclose(valid_time.valid_times(forecasts, truths), np.array([100, 200, 50]) * 0.009056)
