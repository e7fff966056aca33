"""The recall bound against exact arithmetic. In each case one term of the bound carries most of it."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
from attractor_cases import exact, gaussian, unlimited

import rctheory as rc
from rctheory.proof.attractor import recall as module
from rctheory.proof.attractor.recall import Recall, spectral_norm


def exact_error(reservoir, W, spreads, scales, rate=1.0, terms=150):
    """The first terms of Σ cⱼ‖hⱼ‖, which bound it below."""
    d, p = len(spreads) - 1, len(scales)
    with mpmath.workdps(60):
        A, W, total = mpmath.matrix(reservoir.dense_A), mpmath.matrix(W), 0
        for i in range(p):
            vector = mpmath.matrix(reservoir.input_matrix[:, i]) / scales[i]
            for j in range(terms):
                miss = W * vector
                if j < d:
                    miss[j * p + i] -= 1
                total += mpmath.norm(miss) * spreads[min(j, d), i] * mpmath.mpf(rate) ** j
                vector = A * vector
        return total


@pytest.mark.parametrize(("rate", "radius"), [(1.0, 0.5), (12.0, 0.04)])
@pytest.mark.parametrize("scales", [(0.25,), (3.0, 0.01)])
def test_the_error_is_the_weighted_sum_of_the_misses(rate, radius, scales):
    reservoir, rng = gaussian(6, radius, inputs=len(scales)), np.random.default_rng(1)
    spreads = rng.uniform(0.1, 10, (3, len(scales)))
    recall = Recall(reservoir, np.array(scales), rate, unlimited())
    for readout in (
        recall.closest(spreads),
        recall.judge(rng.standard_normal((2 * len(scales), 6)), spreads),
    ):
        truth = exact_error(reservoir, readout.matrix, spreads, scales, rate, terms=70)
        assert truth <= readout.error <= truth * 1.0001


def test_the_tail_counts(monkeypatch):
    monkeypatch.setattr(module, "_TAIL", 30.0)
    recall = Recall(rc.LinearReservoir([[0.96875]], [2.0]), np.array([4.0]), 1.0, unlimited())
    # W = 2 reads the newest input exactly, and the older ones add 3·Σ (31/32)ʲ.
    assert 93 <= recall.judge(np.array([[2.0]]), np.full((2, 1), 3.0)).error <= 94


def test_delays_beyond_a_finite_memory_are_missed_whole():
    recall = Recall(rc.LinearReservoir.takens(2), np.ones(1), 1.0, unlimited())
    assert 3 <= recall.judge(np.eye(5, 2), np.ones((6, 1))).error <= 3.0001


@pytest.mark.parametrize("sharpenings", [0, 1, 2])
def test_rounding_counts(sharpenings):
    reservoir, spreads = gaussian(14, 0.1), np.ones((5, 1))
    W = Recall(reservoir, np.ones(1), 1.0, unlimited()).closest(spreads).matrix
    recall = Recall(reservoir, np.ones(1), 1.0, unlimited())
    assert all(recall.sharpen() for _ in range(sharpenings))
    readout = recall.judge(W, spreads)
    assert readout.noisy
    assert exact_error(reservoir, W, spreads, [1.0], terms=30) <= readout.error < 1e-8


def test_a_miss_that_float64_cannot_see_counts():
    reservoir, W = rc.LinearReservoir([[0.0]], [3.0]), np.array([[1 / 3]])
    assert W[0, 0] * 3.0 == 1
    error = Recall(reservoir, np.ones(1), 1.0, unlimited()).judge(W, np.ones((2, 1))).error
    assert 0 < 1 - 3 * Fraction(W[0, 0]) <= error < 1e-14


def test_the_worst_inputs_attain_the_lemma():
    reservoir, spreads = gaussian(4, 0.5), np.full((2, 1), 2.0)
    readout = Recall(reservoir, np.ones(1), 1.0, unlimited()).closest(spreads)
    A, term, W = exact(reservoir.A), exact(reservoir.C), exact(readout.matrix[0])
    state, inputs = 0, []
    for j in range(40):
        inputs.append(-2 if W @ term > (j == 0) else 2)
        state, term = state + term * inputs[-1], A @ term
    assert 0.9999 * readout.error <= inputs[0] - W @ state <= readout.error


@pytest.mark.parametrize("unit", [1e-200, 1.0, 1e200])
@pytest.mark.parametrize(
    "W", [np.eye(4, 9), np.ones((4, 9)), np.random.default_rng(0).standard_normal((4, 9))]
)
def test_the_norm_is_bounded_closely(W, unit):
    with mpmath.workdps(40):
        truth = max(mpmath.svd_r(mpmath.matrix(W * unit), compute_uv=False))
    assert truth <= spectral_norm(W * unit) <= 1.2 * truth


def test_more_error_buys_a_smaller_readout():
    recall, spreads = Recall(gaussian(30), np.ones(1), 1.0, unlimited()), np.ones((4, 1))
    readouts = {allowed: recall.smallest(spreads, allowed) for allowed in (1e-3, 1e-2, 1e-1)}
    assert all(0.8 * allowed < readout.error <= allowed for allowed, readout in readouts.items())
    assert readouts[1e-3].norm > readouts[1e-2].norm > readouts[1e-1].norm
