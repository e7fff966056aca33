"""What the forecaster achieves, and whether it tells the truth about that."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.integrate import solve_ivp
from scipy.interpolate import CubicSpline
from scipy.signal import lfilter

from rctheory import Forecaster
from rctheory.forecast.baselines import wanders
from rctheory.forecast.screening import filled_in, ordinary_range, splined
from rctheory.forecast.skill import Skill
from rctheory.systems import attractors

TIME = np.arange(400)


def quick(series):
    return Forecaster("quick").fit(series)


def noises(count, size):
    return np.random.default_rng(0).normal(size=(count, size))


def errors_on_fresh_data(model, series, steps, history=200):
    stretches = sliding_window_view(series, history + steps)[::10]
    return np.abs(model.forecast(steps, stretches[:, :history]) - stretches[:, history:])


def test_the_reported_horizon_is_met_on_fresh_data(henon_model, henon):
    errors = errors_on_fresh_data(henon_model, henon[500:], 100)
    valid = np.median(np.logical_and.accumulate(errors <= 0.3 * henon.std(), axis=1).sum(axis=1))
    assert valid > 30
    assert henon_model.valid_horizon_ == pytest.approx(valid, rel=0.3)


def test_the_band_covers_nine_in_ten_fresh_errors(noisy_model, noisy_henon):
    covered = errors_on_fresh_data(noisy_model, noisy_henon[1000:], 12) <= noisy_model.error_band(12)
    assert noisy_model.method_ == "reservoir"
    assert 0.8 < covered.mean() < 0.97


def test_the_band_is_not_invented_past_the_held_out_data(henon_model):
    band = henon_model.error_band(200)
    assert np.all(np.diff(band[:80]) >= 0)
    assert np.isnan(band[100:]).all()


def test_lorenz_is_forecast_for_three_lyapunov_times_from_a_short_series():
    x = attractors.lorenz(4000, step=0.04, discard=500)[:, 0]
    errors = errors_on_fresh_data(quick(x[:1200]), x[2000:], 85, history=300)
    assert np.median(errors.max(axis=1)) < 0.3 * x.std()


@pytest.mark.parametrize(
    "series",
    [
        np.full(400, -7.25),
        np.zeros(400),
        3.0 - 0.5 * TIME,
        TIME**2.0,
        np.sin(0.2 * TIME),
        np.sin(0.2 * TIME) + 0.5 * np.sin(0.53 * TIME),
        0.05 * TIME + np.sin(np.pi * TIME / 6),
        TIME % 7.0,
    ],
    ids=["constant", "zero", "line", "parabola", "sine", "two sines", "season and trend", "sawtooth"],
)
def test_regular_series_are_continued(series):
    assert quick(series[:300]).forecast(100) == pytest.approx(series[300:], abs=1e-4 * np.ptp(series))


def test_a_noisy_season_with_a_trend_is_followed_out_of_the_training_range():
    clean = 0.05 * TIME + np.sin(np.pi * TIME / 6)
    misses = [
        np.abs(quick(clean[:200] + 0.1 * each).predict(100) - clean[200:300]).max() for each in noises(3, 200)
    ]
    assert np.median(misses) < 0.5


def test_white_noise_is_forecast_by_its_mean_and_the_summary_agrees_with_the_choice():
    models = [quick(5 + each) for each in noises(5, 120)]
    assert sum(model.method_ == "reservoir" for model in models) <= 1
    assert np.median([np.abs(model.predict(50) - 5).mean() for model in models]) < 0.2
    assert np.median([model.error_band(10) for model in models]) == pytest.approx(1.645, rel=0.2)
    for model in (each for each in models if each.method_ != "reservoir"):
        errors = {method: facts["relative_error"] for method, facts in model.describe()["baselines"].items()}
        assert errors[model.method_] == pytest.approx(min(errors.values()))
        assert "No reservoir clearly beat the baselines" in model.summary()
        assert f"* {model.method_}" in model.summary()


def test_rare_counts_are_forecast_by_their_rate_though_most_repeat_the_last_value():
    models = [quick(counts) for counts in np.random.default_rng(0).poisson(0.3, (3, 150))]
    assert np.median([model.predict(20).mean() for model in models]) == pytest.approx(0.3, abs=0.1)
    assert all(model.interval(5)[0].min() >= 0 for model in models)


def test_a_random_walk_is_forecast_by_its_last_value():
    walks = noises(8, 120).cumsum(axis=1)
    models = [quick(walk) for walk in walks]
    assert sum(model.method_ == "reservoir" for model in models) <= 1
    assert np.median(np.abs([model.forecast(3)[-1] for model in models] - walks[:, -1])) < 1


def test_cycles_return_to_their_mean_and_walks_and_trends_do_not():
    shocks = noises(30, 1000)
    cycles = lfilter([1], [1, -1.98 * np.cos(2 * np.pi / 130), 0.99**2], shocks)
    cycles = cycles / cycles.std() + 0.3 * shocks[::-1]
    assert sum(wanders(each, 40) for each in cycles) <= 1
    assert sum(wanders(each, 40) for each in shocks.cumsum(axis=1)) >= 24
    assert sum(wanders(each, 40) for each in shocks + np.arange(1000) / 50) >= 28


@pytest.mark.parametrize("spoil", ["one outlier", "many outliers", "interpolation", "spline", "rounded"])
def test_spoiled_noise_buys_no_horizon(spoil):
    horizons = []
    for noise in 20 + noises(3, 150):
        kept = np.flatnonzero(np.arange(150) % 50 < 15)
        if spoil == "interpolation":
            noise = np.interp(np.arange(115), kept, noise[kept])
        elif spoil == "rounded":
            noise[30:120] = np.linspace(noise[30], noise[119], 90)
            noise = noise.round(1)
        elif spoil == "spline":
            noise = CubicSpline(kept, noise[kept])(np.arange(115))
        else:
            noise[[50] if spoil == "one outlier" else [11, 30, 37, 70, 101, 108, 139]] = 255
        horizons.append(quick(noise).valid_horizon_)
    assert np.median(horizons) <= 1


def test_an_outlier_at_the_very_end_buys_no_horizon_and_is_not_continued():
    model = quick(np.r_[20 + noises(1, 150)[0], 255])
    assert model.valid_horizon_ <= 1
    assert model.predict(2) == pytest.approx([20, 20], abs=2)


def test_one_event_in_a_flat_series_buys_no_horizon():
    assert quick(np.arange(101) == 50).valid_horizon_ <= 1


def test_an_outlier_does_not_spoil_a_chaotic_forecast(henon):
    spoiled = henon[:200].copy()
    spoiled[[70, 197]] = 99
    model = quick(spoiled)
    assert model.predict(3) == pytest.approx(henon[200:203], abs=1e-2)
    assert "2 values lay far outside" in model.summary()


@pytest.mark.parametrize("digits", [2, 15])
def test_filled_stretches_are_found_even_after_rounding(digits):
    values = noises(1, 500)[0]
    values[100:121], values[300:320] = np.linspace(-1, 1.7, 21), values[300]
    found = set(np.flatnonzero(filled_in(values.round(digits))))
    assert {*range(101, 120), *range(301, 319)} <= found <= {*range(99, 122), *range(299, 321)}


def test_real_dynamics_are_not_screened_out(henon):
    pulses, days = (TIME % 130 == 5) + 0.01 * noises(1, 400)[0], np.maximum(np.sin(0.1 * TIME), 0)
    spikes = attractors.rossler(3000, discard=500)[:, 2]
    for series in (
        henon,
        henon.round(1),
        pulses,
        days,
        spikes,
        spikes.round(2),
        TIME % 7.0,
        np.abs(TIME % 20.0 - 10),
        solve_ivp(
            lambda t, x: [x[1], 5 * (1 - x[0] ** 2) * x[1] - x[0]], (0, 80), [2, 0], "RK23", TIME / 5
        ).y[0],
        (noises(1, 2000)[0].cumsum().cumsum() / 50).round(2),
        (0.03 * TIME) % 1 * (1 - (0.03 * TIME) % 1),
        (100 * np.sin(0.03 * TIME) + noises(1, 400)[0] / 3).round() / 7,
    ):
        assert not (filled_in(series) | splined(series)).any()
        assert ordinary_range(series) == (-np.inf, np.inf)


def test_twenty_samples_are_enough_for_a_line():
    assert quick(np.arange(20)).forecast(3) == pytest.approx([20, 21, 22])


def test_a_series_of_few_levels_is_forecast_better_than_by_persistence():
    levels = np.round(1.4 * np.sin(0.3 * TIME))
    error = quick(levels[:300]).predict(100) - levels[300:]
    assert np.sqrt(np.mean(error**2)) < 0.4 < np.sqrt(np.mean((levels[299] - levels[300:]) ** 2))


def test_a_long_run_stays_on_the_attractor(henon_model):
    x = henon_model.forecast(20_000)
    assert x[2:] == pytest.approx(1 - 1.4 * x[1:-1] ** 2 + 0.3 * x[:-2], abs=1e-3)
    assert x.std() == pytest.approx(0.72, abs=0.02)


def test_a_start_off_the_attractor_finds_its_way_back(henon_model, henon):
    x = henon_model.forecast(500, 5 * henon[:100])[20:]
    assert x[2:] == pytest.approx(1 - 1.4 * x[1:-1] ** 2 + 0.3 * x[:-2], abs=1e-3)


def test_forecasts_cut_short_by_the_data_do_not_count_as_failures():
    errors = np.where(np.add.outer(np.arange(40), np.arange(40)) < 40, 0.1, np.nan)
    assert Skill.of(errors).horizon_is_lower_bound
    errors[:, 25:] *= 10
    assert (Skill.of(errors).valid_horizon, Skill.of(errors).horizon_is_lower_bound) == (25, False)
