"""A second look at a defect, by running the reservoir in high precision. It shares nothing with the models."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from flint import arb, arb_mat

from rctheory.numerics.ball import Ball
from rctheory.numerics.precision import arb_precision
from rctheory.proof import atlas
from rctheory.proof.budget import Budget
from rctheory.proof.defects import Defect
from rctheory.systems.formula import Formula
from rctheory.systems.observations import Observation, PolynomialObservation, TrigObservation
from rctheory.systems.program import enclose
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array

_BITS = 384
# Residuals relative to the size of f: of an exact defect, and of one that the rounding of the inputs may hide.
_EXACT, _ROUNDED = 1e-36, 1e-11
# The second kind must also be this small beside the spread of f, in every direction of the state.
_OF_SPREAD, _LARGEST_SPREAD_SIZE = 1e-6, 40
# A unit that moves less than this, relative to the size of f, leaves a defect unconfirmed.
_DEAF = 1e-200
_FARTHEST_MOVE, _DEEPEST, _SETTLING = 1e-4, 50_000, 60
_TANGENT, _NUDGE = 2.0**-140, 2.0**-110
Point = list[Any]


def confirmed(f: Synchronization, defect: Defect, budget: Budget) -> bool:
    """Whether the defect is there when f is evaluated in Arb.

    A small residual alone will not do for one that is not proved, since f may be small in some directions
    everywhere. It must vanish under Newton's method, or else be small beside the spread of f in every direction.
    """
    slopes = np.array([each.bounds(np.float64).size[1] for each in f.observation.components])
    size = float(abs(f.reservoir.input_matrix).max(axis=0) @ slopes) or 1.0
    near = 1.0 if defect.direction is not None else min(1.0, atlas.distances(defect.boxes)[0])
    shares = np.ones(f.reservoir.size) if defect.proved else _shares(f, defect, slopes / size, budget)
    if not shares.min() > _DEAF:
        return False
    with arb_precision(_BITS - int(math.log2(shares.min()))):
        rough = _Residual(f, defect, size, shares, _ROUNDED * near / 1e4, budget)
        residual = rough.polished(_ROUNDED * near / 1e4, near)
        if not np.linalg.norm(residual) <= _ROUNDED * near:
            return False
        if defect.proved or _beside_spread(f, residual * shares, size) <= _OF_SPREAD * near:
            return True
        exact = _Residual(f, defect, size, shares, _EXACT / 1e4, budget)
        return bool(np.linalg.norm(exact.polished(_EXACT, near)) <= _EXACT)


def _shares(f: Synchronization, defect: Defect, scales: Array, budget: Budget) -> Array:
    """How far each unit moves at the witness when the past inputs change by about ``scales``, up to 1.

    A saturated or weakly fed unit hardly moves, so its part of any residual is small without being a zero.
    """
    reservoir, points, rng = f.reservoir, [atlas.points(defect.boxes)], np.random.default_rng(0)
    for _ in range(reservoir.size + _SETTLING):
        budget.check_time()
        points.append(f.system.inverse(points[-1]))
    states, tangents = (
        np.zeros((len(points[0]), reservoir.size)),
        np.zeros((len(points[0]), reservoir.size, 4)),
    )
    for inputs in map(f.observation, reversed(points)):
        budget.check_time()
        # A slope that underflows must not pass for a unit that no input reaches.
        slopes = np.maximum(reservoir.slopes(states, inputs), _DEAF / 1e20)
        changes = rng.normal(size=(1, len(states), reservoir.inputs, 4)) * scales[:, None]
        states, tangents = reservoir.step(states, inputs), reservoir.push(slopes[None], tangents, changes)
    moves = abs(tangents).max(axis=(0, 2))
    return np.where(moves == 0, 1.0, np.minimum(moves, 1.0))


def _beside_spread(f: Synchronization, residual: Array, size: float) -> float:
    """The length of the residual where f varies by 1 in every direction; infinite if float64 loses one."""
    if f.reservoir.size > _LARGEST_SPREAD_SIZE or not 1e-250 < size < 1e250:
        return math.inf
    accurate = Synchronization(f.system, f.observation, f.reservoir, 1e-14 * size)
    values = accurate(f.system.manifold.sample(64 + 2 * f.reservoir.size, rng=0)) / size
    _, spreads, directions = np.linalg.svd((values - values.mean(axis=0)) / len(values) ** 0.5, False)
    resolved = spreads[-1] > 1e-11 * max(1.0, abs(values).max())
    return float(np.linalg.norm(directions @ residual / spreads)) if resolved else math.inf


class _Residual:
    """f(x) − f(y) or Df(x)v, over each unit's share of the size of f, as a function of the chart coordinates and v."""

    def __init__(
        self, f: Synchronization, defect: Defect, size: float, shares: Array, tol: float, budget: Budget
    ) -> None:
        self._f, self._defect, self._budget = f, defect, budget
        self._units = np.array([arb(size) * share for share in shares.tolist()], dtype=object)
        reservoir, self._depth = f.reservoir, _depth(f, tol * shares.min(), budget)
        weights = np.hstack([reservoir.dense_A, reservoir.input_matrix])
        self._weights, self._leak = (
            arb_mat(weights.tolist()),
            np.full(reservoir.size, reservoir.leak).tolist(),
        )
        self._observed = [_observation(each) for each in f.observation.components]
        self._psi = _formula(f.system.psi) if isinstance(f.system.psi, Formula) else _inverse(f)

    def polished(self, goal: float, near: float) -> Array:
        """The least residual that Levenberg–Marquardt reaches close to the witness.

        It works in Arb and renews the Jacobian when progress slows, since a defect may be degenerate.
        """
        boxes, direction = self._defect.boxes, self._defect.direction
        start = np.append(boxes.centres, [] if direction is None else direction / abs(direction).max())
        axes = np.eye(len(start))
        if direction is not None:
            axes = np.delete(axes, len(direction) + abs(direction).argmax(), axis=0)
        unknowns = np.array([arb(x) for x in start], dtype=object)
        value, gain = self._at(unknowns), 0.0
        while (size := _size(value)) > goal:
            if fresh := not gain > 1000:
                slopes = np.array([(self._at(unknowns + _NUDGE * axis) - value) / _NUDGE for axis in axes])
            normal = arb_mat((slopes @ slopes.T + np.eye(len(axes)) * (100 * size / near) ** 2).tolist())
            step = normal.mid().solve(arb_mat((slopes @ value)[:, None].tolist()), nonstop=True).mid()
            trial = unknowns - np.array(step.entries()) @ axes
            if not abs(trial.astype(float) - start).max() < _FARTHEST_MOVE * near:
                break
            gain = size / (_size(found := self._at(trial)) + goal / 1e6)
            if gain > 1.5:
                unknowns, value = trial, found
            elif fresh:
                break
        return value.astype(float)

    def _at(self, unknowns: Any) -> Any:
        (first, second), poles, unit = np.split(unknowns, 2), self._defect.boxes.poles, self._units
        if self._defect.direction is not None:
            first, second, unit = first + second * _TANGENT, first - second * _TANGENT, unit * (2 * _TANGENT)
        difference = self._state(poles[0], first) - self._state(poles[-1], second)
        return np.array([x.mid() for x in difference / unit], dtype=object)

    def _state(self, pole: float, coordinates: Iterable[Any]) -> Any:
        if pole:
            scale = 2 / (1 + sum(x * x for x in coordinates))
            point = [*(x * scale for x in coordinates), (scale - 1) * float(pole)]
        else:
            point = [2 * arb.pi() * x for x in coordinates]
        inputs, reservoir = [], self._f.reservoir
        for _ in range(self._depth):
            self._budget.check_time()
            inputs.append([observed(point) for observed in self._observed])
            point = [x.mid() for x in self._psi(point)]
        state = [arb(0)] * reservoir.size
        for values in reversed(inputs):
            self._budget.check_time()
            drive = (self._weights * arb_mat(len(state) + len(values), 1, state + values)).mid().entries()
            if reservoir.activation == "tanh":
                units = zip(state, drive, reservoir.bias.tolist(), self._leak, strict=True)
                # A radius would double with each step, and Arb gives a wide ball few digits or none.
                drive = [(x + leak * ((a + b).tanh() - x)).mid() for x, a, b, leak in units]
            state = drive
        return np.array(state, dtype=object)


def _size(residual: Any) -> float:
    return float(np.linalg.norm(residual.astype(float)))


def _depth(f: Synchronization, tol: float, budget: Budget) -> int:
    """About how many delays leave less than ``tol`` of Df out."""
    rate, reservoir = f.system.growth.rate, f.reservoir
    if reservoir.activation == "tanh":
        assert f.contraction is not None
        return min(_DEEPEST, math.ceil(math.log(tol) / math.log(f.contraction.rate * rate)))
    vectors = reservoir.input_matrix / (abs(reservoir.input_matrix).max() or 1.0)
    for depth in range(1, _DEEPEST):
        budget.check_time()
        vectors = reservoir.A @ vectors * rate
        if depth >= reservoir.size and abs(vectors).max() < tol:
            break
    return depth


def _formula(formula: Formula, order: int = 0) -> Callable[[Point], Point]:
    program = formula.compiled(order, Ball)[0]
    constants = [enclose(constant, formula.parameters).mid() for constant in program.constants]
    special = {"square": lambda x: x * x, "reciprocal": lambda x: 1 / x, "arctan": arb.atan}
    return lambda point: program.run(
        point, constants, lambda name, x: (special.get(name) or getattr(arb, name))(x)
    )


def _inverse(f: Synchronization) -> Callable[[Point], Point]:
    """ψ by Newton's method on φ, from its value in float64."""
    assert isinstance(f.system.phi, Formula)
    phi, q, turn = _formula(f.system.phi, 1), f.system.dimension, 2 * arb.pi()

    def psi(target: Point) -> Point:
        point = [arb(x) for x in f.system.inverse([[float(x) for x in target]])[0]]
        for _ in range(3):
            jet = phi(point)
            misses = [x - y - turn * round(float((x - y) / turn)) for x, y in zip(target, jet, strict=False)]
            step = arb_mat(q, q, jet[q:]).solve(arb_mat(q, 1, misses), nonstop=True).entries()
            point = [(x + dx).mid() for x, dx in zip(point, step, strict=True)]
        return point

    return psi


def _observation(omega: Observation) -> Callable[[Point], Any]:
    if isinstance(omega, TrigObservation):
        waves = [
            *zip(omega.amplitudes.tolist(), omega.frequencies.tolist(), omega.phases.tolist(), strict=True)
        ]
        return lambda x: sum(a * sum(map(arb.__mul__, x, k), arb(p)).cos() for a, k, p in waves)
    if isinstance(omega, PolynomialObservation):
        terms = [*zip(omega.coefficients.tolist(), omega.exponents.tolist(), strict=True)]
        return lambda x: sum(c * math.prod(map(pow, x, powers)) for c, powers in terms)
    formula = _formula(omega.formula)  # type: ignore[attr-defined]
    return lambda x: formula(x)[0]
