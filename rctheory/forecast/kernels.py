"""Compiled loops over a learned rule for the next sample: closed loop, Kalman filter and smoother."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rctheory.numerics.jit import kernel
from rctheory.validation import Array

Indices = NDArray[np.int64]

# Sums may be reordered so that they vectorise. Infinities and NaN keep their meaning.
_vectorised = kernel(fastmath={"reassoc", "contract"}, error_model="numpy")
_SINE_SERIES = tuple(
    (-1) ** k * math.pi ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(10, -1, -1)
)


class Rule(NamedTuple):
    """The next sample as a function of the window w of the last L: the mean of E members' predictions.

    A member has the state u = taps·w, picks the nearest of its K centres, sets v = (u − centre)/radius,
    and predicts w[−1] + constant + slopes·v + amplitudes·sin π(v·frequencies + phases).
    """

    taps: Array
    frequencies: Array
    phases: Array
    centres: Array
    radii: Array
    constants: Array
    slopes: Array
    amplitudes: Array


AXES = ("ENL", "ENM", "EM", "EKN", "EK", "EK", "EKN", "EKM")
"""The shapes of a rule's arrays, for E members, N states, L samples, K patches and M waves."""


@kernel(fastmath={"contract"})
def sine_in_place(angles: Array) -> None:
    """sin πx to within rounding. Unlike the C library's sine this vectorises, which is ten times as fast."""
    for index in range(len(angles)):
        half_turns = np.rint(angles[index])
        rest = angles[index] - half_turns
        series = 0.0
        for coefficient in _SINE_SERIES:
            series = series * (rest * rest) + coefficient
        angles[index] = series * rest * (1 - 2 * half_turns + 4 * np.floor(0.5 * half_turns))


@_vectorised
def _dot(left: Array, right: Array) -> float:
    total = 0.0
    for index in range(len(left)):
        total += left[index] * right[index]
    return total


@_vectorised
def _add_multiple(total: Array, factor: float, term: Array) -> None:
    for index in range(len(total)):
        total[index] += factor * term[index]


@_vectorised
def _locate(rule: Rule, member: int, window: Array, state: Array) -> int:
    """Return the nearest patch, and leave v in ``state``."""
    for row in range(len(state)):
        state[row] = _dot(rule.taps[member, row], window)
    nearest, least = 0, np.inf
    for patch in range(rule.centres.shape[1]):
        distance = 0.0
        for row in range(len(state)):
            distance += (state[row] - rule.centres[member, patch, row]) ** 2
        if distance < least:
            nearest, least = patch, distance
    for row in range(len(state)):
        state[row] = (state[row] - rule.centres[member, nearest, row]) / rule.radii[member, nearest]
    return nearest


@_vectorised
def _waves(rule: Rule, member: int, state: Array, shift: float, waves: Array) -> None:
    for index in range(len(waves)):
        waves[index] = rule.phases[member, index] + shift
    for row in range(len(state)):
        _add_multiple(waves, state[row], rule.frequencies[member, row])
    sine_in_place(waves)


@_vectorised
def _predict(rule: Rule, window: Array, state: Array, waves: Array, gradient: Array) -> float:
    """The next sample. Its derivative in the window is added to ``gradient``, unless that is empty."""
    members, change = len(rule.taps), 0.0
    for member in range(members):
        patch = _locate(rule, member, window, state)
        slopes, amplitudes = rule.slopes[member, patch], rule.amplitudes[member, patch]
        _waves(rule, member, state, 0.0, waves)
        change += rule.constants[member, patch] + _dot(slopes, state) + _dot(amplitudes, waves)
        if len(gradient):
            _waves(rule, member, state, 0.5, waves)
            for index in range(len(waves)):
                waves[index] *= amplitudes[index]
            for row in range(len(state)):
                slope = slopes[row] + math.pi * _dot(rule.frequencies[member, row], waves)
                _add_multiple(gradient, slope / rule.radii[member, patch] / members, rule.taps[member, row])
    if len(gradient):
        gradient[-1] += 1.0
    return window[-1] + change / members


@kernel()
def run(
    rule: Rule,
    paths: Array,
    corrections: Array,
    guide: Array,
    starts: Indices,
    tolerance: float,
    lengths: Indices,
) -> None:
    """Continue each row of ``paths``, which begins with a window, by feeding predictions back.

    ``corrections[p]``, slopes on the newest samples and then a constant, is added to each prediction of row p.
    Row p stops before it strays more than ``tolerance`` from ``guide[starts[p]:]``, or where that ends.
    ``lengths`` receives the number of steps that each row took.
    """
    _, size, memory = rule.taps.shape
    state, waves, no_gradient = np.empty(size), np.empty(rule.phases.shape[1]), np.empty(0)
    for row in range(len(paths)):
        path, slopes, step = paths[row], corrections[row, :-1], 0
        while step < min(len(path) - memory, len(guide) - starts[row]):
            value = _predict(rule, path[step : step + memory], state, waves, no_gradient)
            value += corrections[row, -1] + _dot(slopes, path[step + memory - len(slopes) : step + memory])
            if not abs(value - guide[starts[row] + step]) <= tolerance:
                break
            path[memory + step] = value
            step += 1
        lengths[row] = step


@_vectorised
def kalman_filter(
    rule: Rule, drift: float, path: Array, covariance: Array, gradients: Array, gains: Array, surprises: Array
) -> None:
    """Extended Kalman filter whose state is the window, with variances in units of the observation noise.

    ``path`` holds the current estimate of the window and then new observations; it and ``covariance`` are
    updated in place. ``drift`` is the variance of the rule's own error. The last three arguments start at
    zero and receive a row for each step, with the innovation over its variance in ``surprises``.
    """
    _, size, memory = rule.taps.shape
    state, waves, cross = np.empty(size), np.empty(rule.phases.shape[1]), np.empty(memory)
    for step in range(len(surprises)):
        gradient, gain = gradients[step], gains[step]
        expected = _predict(rule, path[step : step + memory], state, waves, gradient)
        variance = drift
        for row in range(memory):
            # Row 0 lands in the last place, which the variance then takes over.
            cross[row - 1] = _dot(covariance[row], gradient)
            variance += gradient[row] * cross[row - 1]
        cross[-1] = variance
        innovation = path[memory + step] - expected
        surprises[step] = innovation / (variance + 1)
        path[memory + step] = expected
        _add_multiple(gain, 1 / (variance + 1), cross)
        _add_multiple(path[step + 1 : step + 1 + memory], innovation, gain)
        for row in range(memory - 1):
            target, source, factor = covariance[row], covariance[row + 1, 1:], gain[row]
            for column in range(memory - 1):
                target[column] = source[column] - factor * cross[column]
            target[-1] = factor
        for column in range(memory):
            covariance[-1, column] = gain[column]


@_vectorised
def smoothed_noise(gradients: Array, gains: Array, surprises: Array, noise: Array) -> None:
    """The noise in each observation given all the others too: a backward pass over the filter's record."""
    adjoint = np.zeros(gains.shape[1])
    for step in range(len(noise) - 1, -1, -1):
        noise[step] = surprises[step] - _dot(gains[step], adjoint)
        newest = adjoint[-1] + noise[step]
        for row in range(len(adjoint) - 1, 0, -1):
            adjoint[row] = adjoint[row - 1]
        adjoint[0] = 0.0
        _add_multiple(adjoint, newest, gradients[step])
