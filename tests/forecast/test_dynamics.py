"""The compiled loops against plain NumPy."""

import mpmath
import numpy as np
import pytest
from scipy.signal import lfilter

from rctheory.forecast import kernels
from rctheory.forecast.dynamics import Dynamics, average, linear_rule, single_rule


def random_rule(size, memory, patches, waves, seed):
    rng = np.random.default_rng(seed)
    sizes = {"N": size, "L": memory, "K": patches, "M": waves}
    return single_rule(*(rng.uniform(0.1, 0.5, [sizes[axis] for axis in axes[1:]]) for axes in kernels.AXES))


def by_formula(rule, window):
    taps, frequencies, phases, centres, radii, constants, slopes, amplitudes = (array[0] for array in rule)
    state = taps @ window[-taps.shape[1] :]
    patch = np.linalg.norm(state - centres, axis=1).argmin()
    v = (state - centres[patch]) / radii[patch]
    waves = np.sin(np.pi * (v @ frequencies + phases))
    return window[-1] + constants[patch] + slopes[patch] @ v + amplitudes[patch] @ waves


def test_the_sine_is_right_to_rounding():
    angles = np.random.default_rng(0).uniform(-50, 50, 500)
    expected = [float(mpmath.sinpi(angle)) for angle in angles]
    kernels.sine_in_place(angles)
    assert angles == pytest.approx(expected, abs=5e-16, rel=0)


def test_members_of_different_shapes_predict_their_mean():
    rules = [random_rule(3, 5, 4, 9, seed=0), random_rule(2, 7, 6, 4, seed=1)]
    windows = np.random.default_rng(2).normal(size=(50, 7))
    expected = [np.mean([by_formula(rule, window) for rule in rules]) for window in windows]
    assert Dynamics(average(rules)).run(windows, 1)[0][:, 0] == pytest.approx(expected, abs=1e-12)


def test_the_filter_and_the_smoother_solve_the_least_squares_problem():
    coefficients, drift, observed = (
        np.array([0.2, -0.9, 1.3]),
        0.05,
        np.random.default_rng(0).normal(size=18) / 4,
    )
    defects = np.array([np.roll(np.pad([*-coefficients, 1], (0, 14)), shift) for shift in range(15)])
    best = np.linalg.solve(np.eye(18) + defects.T @ defects / drift, observed)
    dynamics = Dynamics(linear_rule(coefficients), drift)
    assert dynamics.launch(observed, np.array([18]))[0] == pytest.approx(best[-3:])
    assert dynamics.denoise(observed)[3:] == pytest.approx(best[3:])


def test_an_adaptive_rule_follows_a_drifted_system_from_the_past_alone():
    series, starts = 2 * np.sin(0.9 * np.arange(1520)), np.array([2, 1200, 1500])
    stale = Dynamics(linear_rule(np.array([-1, 2 * np.cos(0.87)])), adaptive=True)
    windows, corrections = stale.launch(series, starts), stale.corrections(series, starts)
    assert np.abs(stale.run(windows, 20)[0][2] - series[1500:]).max() > 0.5
    assert stale.run(windows, 20, corrections=corrections)[0][2] == pytest.approx(series[1500:], abs=0.05)
    assert not corrections[0].any()
    assert not stale.corrections(series[:2], starts[:1]).any()
    assert stale.corrections(series[:1200], starts[1:2])[0] == pytest.approx(corrections[1])


def test_an_adaptive_rule_is_not_corrected_for_noise():
    shocks = np.random.default_rng(0).normal(scale=0.1, size=12_000)
    series = lfilter([1], [1, -0.9], shocks)
    starts = np.arange(2000, 12_001, 1000)
    rules = (linear_rule(np.append(np.zeros(23), slope)) for slope in (0.9, 0.6))
    right, wrong = (Dynamics(rule, adaptive=True).corrections(series, starts).any(axis=1) for rule in rules)
    assert not right.any()
    assert wrong.all()
