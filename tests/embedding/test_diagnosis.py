import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import rctheory as rc
from rctheory.embedding.learned_map import LearnedMap, Shape
from rctheory.embedding.recording import recorded
from rctheory.systems.attractors import LORENZ_EXPONENT, henon, lorenz, van_der_pol

HENON_EXPONENT = 0.41922
TIME = np.arange(1500)


def noisy(values, share, seed=0):
    return values + share * values.std() * np.random.default_rng(seed).normal(size=len(values))


def logistic(rate, count):
    values = [0.3]
    while len(values) < count:
        values.append(rate * values[-1] * (1 - values[-1]))
    return np.array(values)


@pytest.mark.parametrize(("noise", "tolerance"), [(0, 0.05), (0.02, 0.15)])
@pytest.mark.parametrize(
    ("series", "exponent"),
    [
        (lambda: logistic(4, 2000), np.log(2)),
        (lambda: henon(3000, discard=50)[:, 0], HENON_EXPONENT),
        (lambda: lorenz(5000, step=0.01, discard=1000)[:, 0], 0.01 * LORENZ_EXPONENT),
    ],
    ids=["logistic", "henon", "lorenz"],
)
def test_the_exponent_is_the_known_one(series, exponent, noise, tolerance):
    found = rc.diagnose(noisy(series(), noise), rng=0)
    assert found.kind == "chaotic"
    assert found.exponent == pytest.approx(exponent, rel=tolerance)
    assert 0 < found.interval[0] <= found.exponent <= found.interval[1]


@pytest.mark.parametrize(
    "make",
    [
        lambda noise: noise,
        np.cumsum,
        lambda noise: lfilter([1], [1, -1.89, 0.98], noise),
        lambda noise: np.exp(lfilter([0.4], [1, -0.9], noise)),
        lambda noise: np.where(TIME == 700, 1e5, noise + TIME / 100),
    ],
    ids=["white", "walk", "resonant", "distorted", "trend and outlier"],
)
def test_linear_noise_is_noise(make):
    kinds = [
        rc.diagnose(make(np.random.default_rng(seed).normal(size=1500)), rng=0).kind for seed in range(6)
    ]
    assert kinds.count("noise") >= 3
    assert "chaotic" not in kinds


@pytest.mark.parametrize(
    "series",
    [
        lambda: noisy(np.sin(TIME / 5), 0.3),
        lambda: np.exp(np.sin(TIME / 3) + np.sin(TIME / 3**0.5)),
        lambda: logistic(3.55, 1600)[100:],
        lambda: van_der_pol(1500, step=0.1, mu=2, discard=500)[:, 0],
        lambda: TIME**2.0,
    ],
    ids=["noisy tone", "distorted tones", "period 8", "limit cycle", "parabola"],
)
def test_regular_series(series):
    found = rc.diagnose(series(), rng=0)
    assert found.kind == "regular"
    assert found.interval[0] <= 0 <= found.interval[1] < 0.01


def test_chaos_in_two_bands_is_not_taken_for_a_noisy_cycle():
    values = logistic(3.6, 1500)
    found = rc.diagnose(values, rng=0)
    assert found.kind == "chaotic"
    assert found.exponent == pytest.approx(np.log(np.abs(3.6 * (1 - 2 * values))).mean(), rel=0.15)


def test_chaos_is_found_in_a_short_series_and_through_a_trend_gaps_and_an_outlier():
    values = henon(1500, discard=50)[:, 0]
    spoiled = np.where(TIME % 40 == 7, np.nan, values + TIME / 300)
    spoiled[500] = 999
    short, found = rc.diagnose(values[:300], rng=0), rc.diagnose(spoiled, rng=0)
    assert (short.kind, found.kind) == ("chaotic", "chaotic")
    assert found.exponent == pytest.approx(HENON_EXPONENT, rel=0.2)
    assert found.notes == ("1 outlier was left out", "a trend was taken out")


def test_too_little_to_go_on_is_undecided():
    noise = np.random.default_rng(0).normal(size=1500)
    assert rc.diagnose(noise[:120], rng=0).kind == "undecided"
    assert "no gap" in rc.diagnose(np.where(TIME % 2, noise, np.nan), rng=0).reason


def test_a_pandas_index_gives_the_order_and_the_gaps():
    values = np.random.default_rng(0).normal(size=200)
    dated = pd.Series(values, pd.date_range("2020-01-01", periods=200), dtype="Float64")
    dated.iloc[9] = pd.NA
    values[[5, 9]] = np.nan
    np.testing.assert_allclose(recorded(dated.drop(dated.index[5])[::-1])[0], recorded(values)[0])


@pytest.mark.parametrize(
    ("series", "message"),
    [
        (np.ones(300), "constant"),
        (np.ones((300, 2)), "shape"),
        (TIME[:99], "at least 100"),
        (np.r_[TIME, np.inf], "finite"),
        (["a"] * 200, "real numbers"),
        (TIME * 1j, "real numbers"),
    ],
)
def test_refusals(series, message):
    with pytest.raises(ValueError, match=message):
        rc.diagnose(series)


def test_a_learned_map_has_the_true_gradient():
    x, y = np.random.default_rng(1).uniform(-1, 1, (2, 998))
    windows = np.c_[1 - 1.4 * x**2 + 0.3 * y, x, y]
    learned = LearnedMap.fit(windows, Shape(2, 1.0, 60), np.random.default_rng(0))
    values, gradients = learned.jet(windows[:, 1:])
    np.testing.assert_allclose(values, windows[:, 0], atol=1e-2)
    assert np.abs(gradients - np.c_[-2.8 * windows[:, 1], np.full(998, 0.3)]).mean() < 1e-2


def test_spikes_are_not_chaos():
    beats = np.cumsum(np.random.default_rng(0).normal(40, 1.6, 45))
    pulse = noisy(np.exp(-((TIME[:, None] - beats) ** 2) / 3).sum(axis=1), 0.02)
    tones = 1 / (2.2 + np.sin(0.31 * TIME[:600]) + np.sin(0.83 * TIME[:600]))
    assert "chaotic" not in [rc.diagnose(each, rng=0).kind for each in (pulse, tones)]


def test_the_exponent_does_not_depend_on_the_scale_of_measurement():
    found = rc.diagnose(np.exp(3 * henon(2000, discard=100)[:, 0]), rng=0)
    assert found.kind == "chaotic"
    assert found.exponent == pytest.approx(HENON_EXPONENT, rel=0.15)
