"""Compiled loops over a learned rule: closed loop, noisy paths, Kalman filter and smoother.

A series of d columns is read row by row as one flat sequence, so each value is predicted from all before it.
"""

import math

import numpy as np

from rctheory.forecast.rule import Guard, Indices, Noise, Rule
from rctheory.numerics.jit import kernel
from rctheory.validation import Array

_Work = tuple[Array, Array, Array, Indices]

# Sums may be reordered so that they vectorise. Infinities and NaN keep their meaning.
_vectorised = kernel(fastmath={"reassoc", "contract"}, error_model="numpy")
_inlined = kernel(fastmath={"reassoc", "contract"}, error_model="numpy", inline="always")
_SINE_SERIES = tuple(
    (-1) ** k * math.pi ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(10, -1, -1)
)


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
def _add_squares(total: Array, point: float, others: Array) -> None:
    for index in range(len(total)):
        total[index] += (point - others[index]) ** 2


@kernel()
def _workspace(rule: Rule) -> _Work:
    members, size, waves = rule.frequencies.shape
    return np.empty(size), np.empty(waves), np.empty(members), np.empty(members, np.int64)


@_inlined
def _locate(rule: Rule, member: int, window: Array, state: Array) -> int:
    """Return the nearest patch, and leave v in ``state``."""
    unread = len(window) - rule.extents[member, 1]
    for row in range(len(state)):
        state[row] = _dot(rule.taps[member, row, unread:], window[unread:])
    nearest, least = 0, np.inf
    for patch in range(rule.extents[member, 2]):
        distance = 0.0
        for row in range(len(state)):
            distance += (state[row] - rule.centres[member, patch, row]) ** 2
        if distance < least:
            nearest, least = patch, distance
    for row in range(len(state)):
        state[row] = (state[row] - rule.centres[member, nearest, row]) / rule.radii[member, nearest]
    return nearest


@_vectorised
def _waves(frequencies: Array, phases: Array, state: Array, shift: float, waves: Array) -> None:
    for index in range(len(waves)):
        waves[index] = phases[index] + shift
    for row in range(len(state)):
        _add_multiple(waves, state[row], frequencies[row])
    sine_in_place(waves)


@_vectorised
def _bumps(points: Array, power: int, state: Array, bumps: Array) -> None:
    """(1 + squared distance)^−power, for a power of 1, 2, 8 or 9."""
    bumps[:] = 1.0
    for row in range(1, len(state)):
        _add_squares(bumps, state[row], points[row])
    for index in range(len(bumps)):
        base = 1 / bumps[index]
        square = base * base
        bumps[index] = ((square * square) ** 2 if power & 8 else 1.0) * (square if power & 2 else 1.0)
        bumps[index] *= base if power & 1 else 1.0


@_vectorised
def _predict(rule: Rule, team: Indices, column: int, columns: int, window: Array, work: _Work) -> float:
    """The next value, by the members in ``team``. They are left in ``work``, sorted if the rule trims."""
    changes, members = work[2], work[3]
    for count in range(len(team)):
        member = team[count] * columns + column
        state, features = work[0][: rule.extents[member, 0]], work[1][: rule.extents[member, 3]]
        patch = _locate(rule, member, window, state)
        if rule.powers[member]:
            _bumps(rule.frequencies[member], rule.powers[member], state, features)
        else:
            _waves(rule.frequencies[member], rule.phases[member], state, 0.0, features)
        change = rule.constants[member, patch] + _dot(state, rule.slopes[member, patch])
        change += _dot(features, rule.amplitudes[member, patch])
        place = count
        while rule.trims and place and changes[place - 1] > change:
            changes[place], members[place] = changes[place - 1], members[place - 1]
            place -= 1
        changes[place], members[place] = change, member
    cut = rule.trims * (len(team) // 3)
    return window[-columns] + changes[cut : len(team) - cut].sum() / (len(team) - 2 * cut)


@_vectorised
def _differentiate(rule: Rule, count: int, columns: int, window: Array, work: _Work, gradient: Array) -> None:
    """Add to ``gradient`` the derivative of the prediction that ``count`` members have just made."""
    cut = rule.trims * (count // 3)
    for member in work[3][cut : count - cut]:
        state, features = work[0][: rule.extents[member, 0]], work[1][: rule.extents[member, 3]]
        patch, power = _locate(rule, member, window, state), rule.powers[member]
        if power:
            _bumps(rule.frequencies[member], power + 1, state, features)
        else:
            _waves(rule.frequencies[member], rule.phases[member], state, 0.5, features)
        for index in range(len(features)):
            features[index] *= rule.amplitudes[member, patch, index]
        total, share = features.sum(), 1 / rule.radii[member, patch] / (count - 2 * cut)
        for row in range(len(state)):
            moment = _dot(features, rule.frequencies[member, row])
            slope = 2 * power * (row > 0) * (moment - state[row] * total) if power else math.pi * moment
            _add_multiple(gradient, share * (slope + rule.slopes[member, patch, row]), rule.taps[member, row])
    gradient[-columns] += 1.0


@_inlined
def _advance(rule: Rule, team: Indices, corrections: Array, path: Array, end: int, work: _Work) -> None:
    """Predict the row of ``path`` that begins at ``end``."""
    columns, memory, lags = len(corrections), rule.taps.shape[2], corrections.shape[1] - 1
    for column in range(columns):
        path[end + column] = _predict(
            rule, team, column, columns, path[end + column - memory : end + column], work
        )
    for column in range(columns):
        path[end + column] += corrections[column, -1] + _dot(path[end - lags : end], corrections[column])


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

    ``corrections[p, c]``, slopes on the newest values and then a constant, is added to column c of row p.
    Row p stops after ``lengths[p]`` steps, or once each column has strayed more than ``tolerance`` from
    ``guide[starts[p]:]``. ``lengths`` receives the number of steps that each row took.
    """
    columns, memory, work = guide.shape[1], rule.taps.shape[2], _workspace(rule)
    team = np.arange(len(rule.taps) // columns)
    for row in range(len(paths)):
        path, strayed = paths[row], 0
        for step in range(lengths[row]):
            end = memory + step * columns
            _advance(rule, team, corrections[row], path, end, work)
            for column in range(columns):
                value = path[end + column]
                if abs(value - guide[starts[row] + step, column]) > tolerance or not np.isfinite(value):
                    strayed |= 1 << column
            if strayed + 1 == 1 << columns:
                path[end : end + columns], lengths[row] = np.nan, step
                break


@kernel()
def bridge(rule: Rule, path: Array, low: Array, high: Array) -> None:
    """Replace each NaN after the first window of ``path`` by its prediction, kept within the limits."""
    columns, memory, work = len(low), rule.taps.shape[2], _workspace(rule)
    team = np.arange(len(rule.taps) // columns)
    for end in range(memory, len(path)):
        if np.isnan(path[end]):
            column = end % columns
            value = _predict(rule, team, column, columns, path[end - memory : end], work)
            path[end] = min(max(value, low[column]), high[column])


@_vectorised
def _rescue(analogues: Array, columns: int, path: Array) -> None:
    """Replace ``path``, a window and the row after it, by the stretch of ``analogues`` that begins most like it."""
    memory = len(path) - columns
    stride, nearest, least = columns * max(1, memory // columns // 8), 0, np.inf
    for start in range(0, len(analogues) - len(path) + 1, columns):
        distance = 0.0
        for lag in range(memory - columns, max(memory - columns - 5 * stride, -1), -stride):
            for at in range(lag, lag + columns):
                distance += (analogues[start + at] - path[at]) ** 2
        if distance < least:
            nearest, least = start, distance
    for at in range(len(path)):
        path[at] = analogues[nearest + at]


@_vectorised
def _scale(noise: Noise, column: int, path: Array, at: int, distances: Array) -> float:
    """The size of the noise at the known situation nearest to that of ``path[at]``."""
    if not noise.weights[column, 0]:
        return noise.scales[column, 0]
    distances[:] = 0.0
    for row in range(len(noise.lags)):
        weight = noise.weights[column, row]
        if weight:
            _add_squares(distances, weight * path[at - noise.lags[row]], noise.points[column, row])
    nearest, least = 0, np.inf
    for index in range(len(distances)):
        if distances[index] < least:
            nearest, least = index, distances[index]
    return noise.scales[column, nearest]


@kernel()
def simulate(
    rule: Rule,
    guard: Guard,
    noise: Noise,
    windows: Array,
    corrections: Array,
    teams: Indices,
    shocks: Array,
    outputs: Array,
) -> None:
    """Continue each window, in place, by the members in its row of ``teams``; ``outputs`` is (P, steps, d).

    ``shocks`` has that shape too, or is empty for paths without noise.
    """
    _, steps, columns = outputs.shape
    memory, work, distances = rule.taps.shape[2], _workspace(rule), np.empty(noise.scales.shape[1])
    path = np.empty(memory + steps * columns)
    for row in range(len(windows)):
        for at in range(memory):
            path[at] = windows[row, at]
        for step in range(steps):
            end, plausible = memory + step * columns, True
            _advance(rule, teams[row], corrections[row], path, end, work)
            for column in range(columns):
                value, last = path[end + column], path[end + column - columns]
                plausible &= guard.low[column] <= value <= guard.high[column]
                plausible &= abs(value - last) <= guard.leap[column]
            if not plausible and len(guard.analogues):
                _rescue(guard.analogues, columns, path[end - memory : end + columns])
            for column in range(columns):
                shock = 0.0
                if len(shocks):
                    shock = shocks[row, step, column] * _scale(noise, column, path, end + column, distances)
                outputs[row, step, column] = path[end + column] + shock
                path[end + column] += noise.feedback[column] * shock
        for at in range(memory):
            windows[row, at] = path[steps * columns + at]


@_vectorised
def kalman_filter(
    rule: Rule,
    columns: int,
    ratio: float,
    path: Array,
    covariance: Array,
    gradients: Array,
    gains: Array,
    surprises: Array,
) -> None:
    """Extended Kalman filter whose state is the window, with variances in units of the observation noise.

    ``path`` holds the current estimate of the window and then new observations; it and ``covariance`` are
    updated in place. ``ratio`` is the variance of the rule's own error. The last three arguments start at
    zero and receive a row for each step, with the innovation over its variance in ``surprises``.
    """
    memory, team, work = rule.taps.shape[2], np.arange(len(rule.taps) // columns), _workspace(rule)
    cross = np.empty(memory)
    for step in range(len(surprises)):
        gradient, gain = gradients[step], gains[step]
        expected = _predict(rule, team, step % columns, columns, path[step : step + memory], work)
        _differentiate(rule, len(team), columns, path[step : step + memory], work, gradient)
        variance = ratio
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
