import numpy as np
import pytest
from scipy.signal import lfilter

from rctheory.embedding.neighbours import false_neighbours
from rctheory.embedding.recording import delay_states
from rctheory.systems.attractors import henon, lorenz, rossler

TIME = np.arange(3000)
NOISE = np.random.default_rng(0).normal(size=3000)


@pytest.mark.parametrize(
    ("series", "size"),
    [
        (lambda: henon(2000, b=0, a=1.9, start=(0.1, 0))[:, 0], 1),
        (lambda: henon(2000)[:, 0] * 1e300, 2),
        (lambda: np.sin(2 * np.pi * TIME / 50 + 0.3), 2),
        (lambda: lorenz(10_000, discard=2000)[:, :1], 3),
        (lambda: lorenz(10_000, discard=2000)[:, 0].round(1), 3),
        (lambda: lorenz(10_000, discard=2000)[:, 0].round().astype(int), 4),
        (lambda: rossler(5000)[:, 0] + 1e6, 3),
    ],
)
def test_the_least_size_is_the_known_one(series, size):
    found = false_neighbours(series(), max_size=4)
    assert (found.size, found.verdict.outcome) == (size, "holds")
    assert found.verdict.margin == 0.01 - found.shares[size - 1]
    assert f"N = {size}" in found.verdict.reason


@pytest.mark.parametrize("series", [NOISE, lfilter([1], [1, -0.95], NOISE), NOISE.cumsum(), TIME])
def test_noise_and_trends_do_not_unfold(series):
    found = false_neighbours(series, max_size=6)
    assert (found.size, found.verdict.outcome) == (None, "fails")
    assert "as for noise" in found.verdict.reason


def test_too_few_states_fail_without_blaming_noise():
    verdict = false_neighbours(henon(2000)[:, 0], max_size=1).verdict
    assert verdict.outcome == "fails"
    assert "as for noise" not in verdict.reason


def test_short_and_coarse_series_are_undecided():
    assert false_neighbours(NOISE[:999], max_size=3).verdict.advice.startswith("use a longer series")
    coarse = false_neighbours((3 * np.sin(TIME / 7)).round(), max_size=3)
    assert (coarse.size, coarse.verdict.outcome) == (None, "undecided")
    assert "levels" in coarse.verdict.reason


@pytest.mark.parametrize("lag", [1, 5])
def test_shares_and_errors_match_a_search_of_all_pairs(lag):
    series = lfilter([1], [1, -0.9], NOISE[:300])
    x = (series - series.mean()) / series.std()
    found = false_neighbours(series, max_size=3, lag=lag)
    times = np.arange(3 * lag, 300)
    for size in (1, 2, 3):
        states = np.array([x[times - lag * k] for k in range(1, size + 1)]).T
        distances = np.linalg.norm(states[:, None] - states, axis=2)
        distances[np.abs(times[:, None] - times) <= 2 * lag] = np.inf
        distance, parting = distances.min(axis=1), np.abs(x[times[distances.argmin(axis=1)]] - x[times])
        assert found.shares[size - 1] == np.mean((parting > 10 * distance) | (distance**2 + parting**2 > 4))
        assert found.errors[size - 1] == pytest.approx(
            parting.mean() / np.abs(x[times] - states[:, 0]).mean()
        )


def test_the_lag_is_where_the_autocorrelation_falls_and_is_capped():
    assert false_neighbours(np.sin(TIME / 10), max_size=2).lag == np.ceil(10 * np.arccos(0.7))
    assert false_neighbours(TIME, max_size=10).lag == 75


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: false_neighbours(np.full(500, 0.1)), "constant"),
        (lambda: false_neighbours(NOISE[:99]), "at least 100"),
        (lambda: false_neighbours(NOISE.reshape(-1, 2)), "shape"),
        (lambda: false_neighbours(NOISE[:100], max_size=26), "max_size"),
        (lambda: false_neighbours(NOISE, lag=151), "lag"),
        (lambda: delay_states(NOISE[:6], 3, 3), "needs 7 samples"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_long_series_is_thinned():
    found = false_neighbours(henon(120_000)[:, 0], max_size=3)
    assert (found.size, found.verdict.basis) == (2, "sampled")
    with pytest.raises(ValueError, match=r"^series"):
        false_neighbours([np.nan] * 200)


@pytest.mark.parametrize("distort", [lambda x: x, np.exp, np.tanh])
def test_resonant_linear_noise_does_not_unfold(distort):
    noises = np.random.default_rng(0).normal(size=(6, 2500))
    rings = lfilter([1], [1, -2 * 0.99 * np.cos(0.3), 0.99**2], noises)[:, 500:]
    assert [false_neighbours(distort(ring / ring.std()), max_size=5).size for ring in rings] == [None] * 6


def test_an_outlier_neither_unfolds_noise_nor_hides_an_attractor():
    for series, size in [(NOISE.copy(), None), (henon(2000)[:, 0], 2)]:
        series[[700, 1500]] = 12345, -1e300
        found = false_neighbours(series, max_size=4)
        assert (found.size, found.outliers) == (size, 2)


def test_states_with_a_gap_are_left_out():
    series = henon(2000)[:, 0]
    series[::17] = np.nan
    assert false_neighbours(series).size == 2


def test_two_tones_unfold_though_they_are_linear():
    assert false_neighbours(np.sin(TIME / 3) + np.sin(TIME / 3**0.5)).size in (3, 4)


@pytest.mark.parametrize("season", [7, 12])
def test_a_seasonal_random_walk_is_not_unfolded(season):
    walks = np.random.default_rng(0).normal(size=(4, 3000))
    sizes = [false_neighbours(lfilter([1], np.r_[1, np.zeros(season - 1), -1], each)).size for each in walks]
    assert sizes.count(None) >= 3
