"""The expected value and the interval, against known laws and fresh samples."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter
from scipy.stats import norm

from rctheory import Forecaster


def test_an_autoregression_gets_its_normal_law_at_every_level():
    leads, ratios, misses = np.arange(1, 9), [], []
    for shocks in np.random.default_rng(0).normal(size=(3, 300)):
        model, history = Forecaster("quick").fit(lfilter([1], [1, -0.7], shocks)), np.linspace(0, 2, 40)
        widths = [np.diff(model.interval(8, history, level), axis=0)[0] for level in (0.5, 0.9, 0.99)]
        ratios.append(widths / np.outer(2 * norm.ppf([0.75, 0.95, 0.995]), np.sqrt((1 - 0.49**leads) / 0.51)))
        misses.append(np.abs(model.predict(8, history) - 2 * 0.7**leads).max())
    assert np.median(ratios, axis=(0, 2)) == pytest.approx(1, abs=0.2)
    assert np.median(misses) < 0.5


def test_intervals_hold_their_share_of_fresh_samples_in_troughs_and_at_peaks(noisy_model, noisy_henon):
    stretches = sliding_window_view(noisy_henon[1000:], 112)[::40]
    histories, truth = stretches[:, :100], stretches[:, 100:]
    (lower, upper), expected = noisy_model.interval(12, histories), noisy_model.predict(12, histories)
    held = ((lower <= truth) & (truth <= upper)).ravel()[expected.argsort(axis=None)]
    assert [held.mean(), held[:300].mean(), held[-300:].mean()] == pytest.approx([0.9] * 3, abs=0.08)
    assert np.mean((expected - truth) ** 2) < np.mean((noisy_model.forecast(12, histories) - truth) ** 2)
    widths = (upper - lower)[:, 3]
    assert np.quantile(widths, 0.9) > 1.5 * np.quantile(widths, 0.1)


def test_the_expected_value_relaxes_to_the_mean_and_the_interval_to_the_range(henon_model, henon):
    expected, (lower, upper) = henon_model.predict(50_000), henon_model.interval(50_000)
    assert expected[:10] == pytest.approx(henon[500:510], abs=1e-6)
    assert np.abs(expected[200:] - henon.mean()).max() < 0.3
    assert np.mean((lower[-1] < henon) & (henon < upper[-1])) == pytest.approx(0.9, abs=0.1)


def test_intervals_nest_and_a_shorter_forecast_is_the_start_of_a_longer_one(noisy_model):
    lower, upper = np.swapaxes(
        [noisy_model.interval(20, level=each) for each in (0.1, 0.5, 0.9, 0.999)], 0, 1
    )
    assert np.all(np.diff([*lower[::-1], *upper], axis=0) >= 0)
    assert noisy_model.predict(5) == pytest.approx(noisy_model.predict(20)[:5])


def test_a_positive_series_gets_positive_intervals_that_widen_and_lean_upwards():
    growths, leans = [], []
    for shocks in np.random.default_rng(0).normal(size=(3, 300)):
        series = np.exp(lfilter([0.3], [1, -0.9], shocks))
        model = Forecaster("quick").fit(series)
        ends = np.argsort(series[50:])[[10, -10]] + 51
        lower, upper = model.interval(20, [series[end - 50 : end] for end in ends])
        assert lower.min() > 0
        growths.append((upper - lower)[1, 0] / (upper - lower)[0, 0])
        leans.append((upper + lower)[0, -1] / 2 - np.median(series))
    assert np.median(growths) > 1.5
    assert np.median(leans) > 0


@pytest.mark.parametrize(
    "spoil", [lambda x: 1.02 * x, lambda x: x + 40, np.flip, lambda x: np.sin(np.arange(len(x)))]
)
def test_an_unfamiliar_history_gets_an_interval_as_wide_as_its_errors(henon_model, henon, spoil):
    stretches = sliding_window_view(spoil(henon[:2000]), 53)[::50]
    lower, upper = henon_model.interval(3, stretches[:, :50])
    assert np.mean((lower <= stretches[:, 50:]) & (stretches[:, 50:] <= upper)) > 0.8


def share_held(model, series, steps, missing=np.s_[:0]):
    stretches = sliding_window_view(series, 80 + steps, axis=0)[::30].swapaxes(1, -1)
    histories, truth = stretches[:, :80].copy(), stretches[:, 80:]
    histories.swapaxes(0, 1)[missing] = np.nan
    lower, upper = model.interval(steps, histories)
    return np.mean((lower <= truth) & (truth <= upper), axis=0)


@pytest.mark.parametrize("gap", [12, 70])
def test_a_gap_before_the_last_sample_widens_the_interval(henon_model, henon, gap):
    assert share_held(henon_model, henon[:1600], 3, np.s_[-1 - gap : -1]).mean() > 0.7


def test_a_column_that_ends_early_gets_the_interval_of_a_longer_lead():
    table = lfilter([1], [1, -0.95], np.random.default_rng(0).normal(size=(300, 2)), axis=0)
    model, ragged = Forecaster("quick").fit(table), table.copy()
    ragged[-8:, 1] = np.nan
    (whole,), (found,) = (np.diff(model.interval(9, each), axis=0) for each in (table, ragged))
    assert found[0] == pytest.approx([whole[0, 0], whole[8, 1]], rel=0.3)


@pytest.mark.parametrize("spoil", [lambda x: x + 10, lambda x: x - 50, lambda x: 2.3 * x])
def test_a_linear_model_holds_a_history_of_another_level_or_size_at_long_leads(spoil):
    series = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=1500))
    assert share_held(Forecaster("quick").fit(series[:300]), spoil(series), 30)[10:].mean() > 0.75


def test_the_interval_of_a_decaying_series_does_not_close_on_a_floor():
    decay = 100 * np.exp(-np.arange(300) / 30 + 0.02 * np.random.default_rng(0).normal(size=300))
    lower, upper = Forecaster("quick").fit(decay[:100]).interval(200)
    assert np.all(((lower >= 0) & (lower <= decay[100:]) & (decay[100:] <= upper))[100:])
