"""The compiled loops against plain NumPy."""

import mpmath
import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.signal import lfilter

from rctheory.forecast import kernels
from rctheory.forecast.design import Design
from rctheory.forecast.dynamics import Dynamics
from rctheory.forecast.gaussian_process import GaussianProcess
from rctheory.forecast.predictor import Predictor
from rctheory.forecast.rule import AXES, joined, linear_rule, single_rule


def random_rule(size, memory, patches, waves, seed, power=0):
    rng = np.random.default_rng(seed)
    sizes = {"N": size, "L": memory, "K": patches, "M": waves}
    return single_rule(
        *(rng.uniform(0.1, 0.5, [sizes[axis] for axis in axes[1:]]) for axes in AXES), power=power
    )


def by_formula(rule, window):
    taps, frequencies, phases, centres, radii, constants, slopes, amplitudes = (
        array[0] for array in rule[:8]
    )
    state = taps @ window[-taps.shape[1] :]
    patch = np.linalg.norm(state - centres, axis=1).argmin()
    v = (state - centres[patch]) / radii[patch]
    waves = np.sin(np.pi * (v @ frequencies + phases))
    if power := rule.powers[0]:
        waves = (1 + ((v[1:, None] - frequencies[1:]) ** 2).sum(axis=0)) ** -power
    return window[-1] + constants[patch] + slopes[patch] @ v + amplitudes[patch] @ waves


def test_the_sine_is_right_to_rounding():
    angles = np.random.default_rng(0).uniform(-50, 50, 500)
    expected = [float(mpmath.sinpi(angle)) for angle in angles]
    kernels.sine_in_place(angles)
    assert angles == pytest.approx(expected, abs=5e-16, rel=0)


RULES = [
    random_rule(3, 5, 4, 9, seed=0),
    random_rule(2, 7, 6, 4, seed=1),
    random_rule(4, 6, 1, 5, 2, 1),
    random_rule(3, 2, 1, 7, 3, 8),
]


@pytest.mark.parametrize("trims", [False, True])
def test_members_of_different_shapes_predict_their_mean_or_the_middle_ones(trims):
    windows = np.random.default_rng(2).normal(size=(50, 7))
    expected = [
        (np.median if trims else np.mean)([by_formula(r, window) for r in RULES]) for window in windows
    ]
    assert Dynamics(joined(RULES, trims=trims)).run(windows, 1)[0].ravel() == pytest.approx(
        expected, abs=1e-12
    )


@pytest.mark.parametrize("trims", [False, True])
def test_the_filter_differentiates_every_kind_of_member(trims):
    dynamics, window = (
        Dynamics(joined(RULES, trims=trims), 1, 0.1),
        np.random.default_rng(3).normal(size=7) / 2,
    )
    gradients = dynamics._filter(window, np.eye(7), np.zeros(1))[1][0]
    assert gradients[0] == pytest.approx(
        approx_fprime(window, lambda w: dynamics.run(w[None], 1)[0].item()), abs=1e-6
    )


@pytest.mark.parametrize(("power", "mirrored"), [(1, False), (8, True)])
def test_the_gaussian_process_climbs_its_true_gradient(power, mirrored):
    rng = np.random.default_rng(0)
    design = Design("delay", memory=3, size=3, readout="kernel", power=power, mirrored=mirrored)
    process, settings = (
        GaussianProcess(design, rng.normal(size=(40, 1)), np.arange(3, 40), 0, 0.2),
        rng.normal(size=7),
    )
    expected = approx_fprime(settings, lambda each: process._cost(each)[0], 1e-7)
    assert process._cost(settings)[1] == pytest.approx(expected, abs=1e-4)


def test_a_mirrored_process_knows_the_side_that_it_never_saw():
    series = np.full((60, 1), 0.3)
    for time in range(59):
        series[time + 1] = 2.5 * series[time] * (1 - series[time] ** 2)
    design, rows = Design("delay", memory=1, size=1, readout="kernel", mirrored=True), np.arange(1, 60)
    [rule] = GaussianProcess(design, series + 5, rows, 0, 5.0).rules([rows])
    assert series.min() > 0
    assert Dynamics(rule).run(np.array([[4.5]]), 1)[0].item() == pytest.approx(5 - 2.5 * 0.5 * 0.75, abs=1e-3)


def test_a_run_that_leaves_the_range_goes_on_from_the_most_similar_known_state():
    series = np.array([[-8.0], [7], [0], [1]])
    doubling = Predictor.guarded(Dynamics(linear_rule(np.array([2.0]))), series, np.arange(4), 0.25, None)
    assert doubling.forecast(series, np.array([4]), 5).ravel().tolist() == [2, 4, 8, 0, 0]


def test_the_filter_and_the_smoother_solve_the_least_squares_problem():
    coefficients, ratio, observed = (
        np.array([0.2, -0.9, 1.3]),
        0.05,
        np.random.default_rng(0).normal(size=18) / 4,
    )
    defects = np.array([np.roll(np.pad([*-coefficients, 1], (0, 14)), shift) for shift in range(15)])
    best = np.linalg.solve(np.eye(18) + defects.T @ defects / ratio, observed)
    dynamics = Dynamics(linear_rule(coefficients), 1, ratio)
    assert dynamics.launch(observed[:, None], np.array([18]))[0] == pytest.approx(best[-3:])
    assert dynamics.denoise(observed[:, None])[3:, 0] == pytest.approx(best[3:])


def test_an_adaptive_rule_follows_a_changed_system_from_the_past_alone():
    series, starts = 2 * np.sin(0.9 * np.arange(1520))[:, None], np.array([2, 1200, 1500])
    stale = Dynamics(linear_rule(np.array([-1, 2 * np.cos(0.87)])), adaptive=True)
    windows, corrections = stale.launch(series, starts), stale.corrections(series, starts)
    assert np.abs(stale.run(windows, 20)[0][2] - series[1500:]).max() > 0.5
    assert stale.run(windows, 20, corrections=corrections)[0][2] == pytest.approx(series[1500:], abs=0.05)
    assert not corrections[0].any()
    assert not stale.corrections(series[:2], starts[:1]).any()
    assert stale.corrections(series[:1200], starts[1:2])[0] == pytest.approx(corrections[1])


def test_an_adaptive_rule_is_not_corrected_for_noise():
    shocks = np.random.default_rng(0).normal(scale=0.1, size=12_000)
    series = lfilter([1], [1, -0.9], shocks)[:, None]
    starts = np.arange(2000, 12_001, 1000)
    rules = (linear_rule(np.append(np.zeros(23), slope)) for slope in (0.9, 0.6))
    right, wrong = (
        Dynamics(rule, adaptive=True).corrections(series, starts).any(axis=(1, 2)) for rule in rules
    )
    assert not right.any()
    assert wrong.all()
