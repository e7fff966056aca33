"""What the forecaster achieves, and whether it tells the truth about that."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from rctheory import Forecaster
from rctheory.forecast.baselines import persistence
from rctheory.forecast.dynamics import Dynamics, linear_rule
from rctheory.forecast.model import Predictor
from rctheory.forecast.skill import Skill
from rctheory.systems import attractors

TIME = np.arange(400)
NOISE = np.random.default_rng(1).normal(size=400)


def quick(series):
    return Forecaster("quick").fit(series)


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
    assert 0.85 < covered.mean() < 0.95
    assert covered.mean(axis=0).min() > 0.8


def test_the_band_is_not_invented_past_the_held_out_data(henon_model):
    band = henon_model.error_band(200)
    assert np.all(np.diff(band[:90]) >= 0)
    assert np.isnan(band[100:]).all()


def test_lorenz_is_forecast_for_five_lyapunov_times_from_a_short_series():
    x = attractors.lorenz(8000, step=0.04, discard=500)[:, 0]
    errors = errors_on_fresh_data(quick(x[:2000]), x[2000:], 140, history=300)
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
    assert quick((clean + 0.1 * NOISE)[:300]).forecast(100) == pytest.approx(clean[300:], abs=0.4)


def test_white_noise_is_forecast_by_its_mean_and_the_summary_says_so():
    model = quick(5 + NOISE)
    assert model.method_ == "autoregression"
    assert "No reservoir clearly beat the baselines" in model.summary()
    assert model.forecast(50) == pytest.approx(5, abs=0.3)
    assert model.error_band(10) == pytest.approx(1.645, rel=0.25)


def test_rare_counts_are_forecast_by_their_rate_though_most_repeat_the_last_value():
    model = quick(np.random.default_rng(0).poisson(0.3, 400))
    assert model.method_ == "autoregression"
    assert model.forecast(20).mean() == pytest.approx(0.3, abs=0.1)


def test_a_random_walk_is_forecast_by_its_last_value():
    walks = [np.random.default_rng(seed).normal(size=200).cumsum() for seed in range(8)]
    models = [quick(walk) for walk in walks]
    assert sum(model.method_ == "reservoir" for model in models) <= 1
    assert (
        np.median([abs(model.forecast(3)[-1] - walk[-1]) for model, walk in zip(models, walks, strict=True)])
        < 1
    )


def test_twenty_samples_are_enough_for_a_line():
    assert quick(np.arange(20)).forecast(3) == pytest.approx([20, 21, 22])


@pytest.mark.filterwarnings("ignore:.*left the range")
def test_a_series_of_few_levels_is_forecast_better_than_by_persistence():
    levels = np.round(1.4 * np.sin(0.3 * TIME))
    error = quick(levels[:300]).forecast(100) - levels[300:]
    assert np.sqrt(np.mean(error**2)) < 0.4 < np.sqrt(np.mean((levels[299] - levels[300:]) ** 2))


def test_a_long_run_stays_on_the_attractor(henon_model):
    x = henon_model.forecast(20_000)
    assert x[2:] == pytest.approx(1 - 1.4 * x[1:-1] ** 2 + 0.3 * x[:-2], abs=1e-3)
    assert x.std() == pytest.approx(0.72, abs=0.02)


def test_a_start_off_the_attractor_falls_back_with_a_warning(henon_model, henon):
    with pytest.warns(RuntimeWarning, match="1 of 2 runs left the range"):
        paths = henon_model.forecast(500, [henon[:100], 5 * henon[:100]])
    assert np.abs(paths[1, 100:]).max() < 1.3
    assert paths[0, :5] == pytest.approx(henon[100:105], abs=1e-5)


def test_the_guard_replaces_a_run_from_where_it_explodes():
    predictor = Predictor.guarded(
        Dynamics(linear_rule(np.array([2.0]))), persistence(), np.array([-8.0, 8, 1])
    )
    paths, lengths = predictor.forecast(np.ones(1), np.array([1]), 5)
    assert (paths.tolist(), lengths.tolist()) == ([[2, 4, 8, 1, 1]], [3])


def test_forecasts_cut_short_by_the_data_do_not_count_as_failures():
    errors = np.where(np.add.outer(np.arange(40), np.arange(40)) < 40, 0.1, np.nan)
    assert Skill.of(errors).horizon_is_lower_bound
    errors[:, 25:] *= 10
    assert (Skill.of(errors).valid_horizon, Skill.of(errors).horizon_is_lower_bound) == (25, False)
