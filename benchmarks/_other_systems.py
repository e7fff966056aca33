"""Chaotic systems that had no part in choosing the forecaster's defaults."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numba import njit

from benchmarks._problems import LENGTH, Problem
from rctheory.validation import Array

Map = Callable[[Array], Array]
_TRANSIENT = 5000
_NUDGE = 1e-8


def _sampled(field: Map, step: float) -> Map:
    """The flow over ``step``, in five steps of the classical Runge–Kutta method."""
    slope, h = njit(field), step / 5

    def advance(u: Array) -> Array:
        for _ in range(5):
            k1 = slope(u)
            k2 = slope(u + h / 2 * k1)
            k3 = slope(u + h / 2 * k2)
            u = u + h / 6 * (k1 + 2 * k2 + 2 * k3 + slope(u + h * k3))
        return u

    return advance


def _ikeda(u: Array) -> Array:
    x, y = u
    angle = 0.4 - 6 / (1 + x * x + y * y)
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([1 + 0.9 * (x * cos - y * sin), 0.9 * (x * sin + y * cos)])


def _chen(u: Array) -> Array:
    x, y, z = u
    return np.array([35 * (y - x), -7 * x - x * z + 28 * y, x * y - 3 * z])


def _chua(u: Array) -> Array:
    x, y, z = u
    diode = -5 / 7 * x - 3 / 14 * (abs(x + 1) - abs(x - 1))
    return np.array([15.6 * (y - x - diode), x - y + z, -28 * y])


def _thomas(u: Array) -> Array:
    x, y, z = u
    return np.array([np.sin(y), np.sin(z), np.sin(x)]) - 0.18 * u


def _duffing(u: Array) -> Array:
    """The force comes from a stable limit cycle, since a phase would lose digits as it grew."""
    x, v, cos, sin = u
    pull = 1 - cos * cos - sin * sin
    return np.array([v, x - x**3 - 0.25 * v + 0.4 * cos, pull * cos - sin, pull * sin + cos])


def _lorenz96(u: Array) -> Array:
    return np.array([(u[(i + 1) % 5] - u[i - 2]) * u[i - 1] - u[i] + 8 for i in range(5)])


def _mackey_glass(u: Array) -> Array:
    """One time unit with delay 17, by the trapezoidal rule. ``u`` is the past, newest first, a quarter apart."""
    feed = 0.2 * u[-5:] / (1 + u[-5:] ** 10)
    later = np.roll(u, 4)
    for i in range(3, -1, -1):
        later[i] = (0.9875 * later[i + 1] + (feed[i] + feed[i + 1]) / 8) / 1.0125
    return later


def _problem(advance: Map, start: list[float], seed: int) -> Problem:
    """The first coordinate of an orbit. The Lyapunov exponent comes from a neighbour that is drawn back each step."""
    advance, rng = njit(advance), np.random.default_rng(seed)
    point = start + 0.01 * rng.normal(size=len(start))
    offset = _NUDGE * np.eye(len(start))[0]
    x, growth = np.empty((2, _TRANSIENT + LENGTH))
    for row in range(len(x)):
        point, neighbour = advance(point), advance(point + offset)
        x[row], growth[row] = point[0], np.linalg.norm(neighbour - point) / _NUDGE
        offset = (neighbour - point) / growth[row]
    return Problem(x[_TRANSIENT:], x[_TRANSIENT:], np.log(growth[_TRANSIENT:]).mean())


SYSTEMS = {
    "Ikeda map": partial(_problem, _ikeda, [0.1, 0.1]),
    "Chen": partial(_problem, _sampled(_chen, 0.01), [-3.0, 2.0, 20.0]),
    "Chua": partial(_problem, _sampled(_chua, 0.05), [0.7, 0.0, 0.0]),
    "Thomas": partial(_problem, _sampled(_thomas, 0.5), [0.1, 0.0, 0.0]),
    "forced Duffing": partial(_problem, _sampled(_duffing, 0.2), [0.5, 0.0, 1.0, 0.0]),
    "Mackey–Glass": partial(_problem, _mackey_glass, [1.2] * 69),
    "Lorenz-96, 5 sites": partial(_problem, _sampled(_lorenz96, 0.05), [1.0, 2.0, 3.0, 4.0, 5.0]),
}
