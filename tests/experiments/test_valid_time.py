import numpy as np

from rctheory.claims.experiments import valid_time


def test_both_ridges_follow_lorenz_for_nine_and_a_half_lyapunov_times(monkeypatch):
    monkeypatch.setitem(valid_time._RESERVOIRS_AND_STARTS, "quick", (1, 30))
    finding = valid_time.run(0, "quick")
    published, ours = (row[1] for row in finding.tables[0].rows)
    assert 9.5 <= published < ours
    assert finding.verdict.outcome == "holds"


def test_a_large_ridge_is_rejected(monkeypatch):
    monkeypatch.setattr(valid_time, "RIDGE", 1.0)
    assert valid_time.run(0, "quick").verdict.outcome == "fails"


def test_the_valid_time_ends_at_the_first_miss_even_if_the_forecast_returns():
    truths = np.tile([[[-1.0], [1.0]]], (3, 100, 3)) * [1, 10, 100]
    forecasts = truths.copy()
    forecasts[0, 100] += [0.31, 3.1, 31]
    forecasts[1, 100] += [0.29, 2.9, 29]
    forecasts[2, 50:] = np.nan
    np.testing.assert_allclose(valid_time.valid_times(forecasts, truths), np.array([100, 200, 50]) * 0.009056)
