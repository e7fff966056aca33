"""Taylor models of the synchronization of a contracting tanh reservoir.

The reservoir is run on polynomials, from each cell's far past to the present. What they miss is one bound for
the value and one for each derivative, in the norm ‖R·‖ that every step contracts.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from rctheory.numerics.ball import Ball
from rctheory.numerics.powers import lengths
from rctheory.numerics.soundness import EPS, FLOOR, ROUNDING, SLACK
from rctheory.proof import taylor
from rctheory.proof.atlas import Boxes
from rctheory.proof.budget import Budget
from rctheory.proof.filters import most_coordinates
from rctheory.proof.past import Delays, Past, envelope_rate
from rctheory.proof.tape import Tape
from rctheory.proof.tree import Indices
from rctheory.theory.echo_state import Contraction
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array

LARGEST_NETWORK = 200
_CURVATURE = 0.77
"""Above sup|tanh″| = 4/(3√3)."""
_DEEPEST, _STATES_AT_ONCE = 20_000, 2**11


class _Step(NamedTuple):
    """The error e becomes (1 − leak)e + slopes·Ae, plus a vector that ``sources`` bounds entry by entry."""

    slopes: Array
    """(N, cells)."""
    sources: Array
    """(q + 1, N, cells), for the value and each derivative."""


class EnclosedNetwork:
    """g = Wf, for a ``contraction`` that is confirmed and whose rate times that of the system is below 1."""

    exponent = 0

    def __init__(
        self, f: Synchronization, contraction: Contraction, budget: Budget, whitening: Array | None = None
    ) -> None:
        self.method, reservoir, kappa = contraction, f.reservoir, contraction.rate
        # Where the drive varies by more than 1, polynomials no longer follow tanh.
        widest = 1 / (abs(reservoir.input_matrix).max() + FLOOR)
        self._past = past = Past(
            f, np.ones(reservoir.inputs), envelope_rate(f.system, kappa), budget, shadowed=True, widest=widest
        )
        self.basis, self._leak = past.basis, np.full(reservoir.size, reservoir.leak)[:, None]
        self.charts = past.charts
        self._tanh = Tape(self.basis, 1, lambda x: [x.tape.expand(taylor.TANH, x)])
        self._weights = np.hstack([reservoir.dense_A, reservoir.input_matrix])
        self._bias, self._sensitivities = (
            reservoir.bias[:, None],
            self._dual_lengths(reservoir.dense_A)[:, None],
        )
        self._reach = (1 + lengths(reservoir.dense_A)[:, None]) / contraction.lower
        """At least |eₙ| + |Aₙ|·|e| when ‖Re‖ ≤ 1."""

        # The norms of f and of Df, on the whole manifold.
        moduli, upper = abs(reservoir.input_matrix), contraction.upper * SLACK
        first_step = Ball(
            upper * lengths(reservoir.leak * (moduli @ past.sizes + abs(reservoir.bias)) + FLOOR)
        )
        size = min(upper * math.sqrt(reservoir.size), float((first_step / (1 - Ball(kappa))).magnitude))
        drive = Ball(upper * lengths(reservoir.leak * (moduli @ past.slopes) + FLOOR))
        room = Ball((1 - Ball(kappa) * past.rate).lower.clip(0))
        self._start = np.array([size, *[(drive * past.overshoot / room).magnitude] * self.basis.dimension])

        decay = kappa ** np.arange(min(_DEEPEST, 2 + int(40 / max(-math.log(kappa * past.rate), 1e-9))))
        unit = float(drive.mid / upper)
        weights = [upper * lengths((self._leak * moduli).ravel()), *(self._start[:2] / 10)]
        self._effects = np.outer(decay, weights) / (contraction.lower * unit)
        self.whitening = self._principal_directions(budget) / unit if whitening is None else whitening
        self._row_sizes = self._dual_lengths(self.whitening)

    def models(self, boxes: Boxes, budget: Budget) -> Array:
        """Models (cells, m, rows) of g in the variables t of centre + half·t."""

        def image(delays: Delays) -> Array:
            order = np.argsort(-delays.stops, kind="stable")
            states, errors, steps = self._run(delays, order, budget)
            models = self._combined(self.whitening, states)
            crude = errors[:, None] * self._row_sizes[:, None]
            models[self.basis.terms :] += np.fmin(crude, self._traced(steps, delays.speeds[:, order], budget))
            models[self.basis.terms :] *= SLACK
            return models.swapaxes(0, 1)[:, :, np.argsort(order)]

        at_once = max(16, _STATES_AT_ONCE // len(self._leak))
        return self._past.models(image, len(self.whitening), boxes, self._effects, budget, at_once)

    def _run(self, delays: Delays, order: Indices, budget: Budget) -> tuple[Array, Array, list[_Step]]:
        """Polynomials (rows, N, cells), bounds (q + 1, cells) on what they miss of f, and the steps, latest first.

        The cells come in this ``order``, of falling stops, so that those that have started are the first.
        """
        size, first, rows = len(self._leak), self.basis.terms, self.basis.rows
        errors, leak, sensitivity = self._unknown(delays.speeds[:, order]), self._leak, self._sensitivities
        states: Array = np.zeros((rows, size, 0))
        steps = []
        for j in reversed(range(len(delays.terms))):
            budget.check_time()
            live = np.count_nonzero(delays.stops > j)
            joint, missed = np.zeros((rows, self._weights.shape[1], live)), errors[:, None, :live]
            joint[:, :size, : states.shape[2]] = states
            joint[:, size:] = delays.terms[j][:, :, order[:live]].swapaxes(0, 1)
            drive = self._combined(self._weights, joint)
            drive[0] += self._bias
            drive[first] += EPS * abs(drive[0])
            states = self._tanh(drive.reshape(1, rows, -1)).reshape(drive.shape)
            slopes = 1 - np.tanh(drive[0]) ** 2
            if (leak != 1).any():
                rounding = ROUNDING * (self._norms(joint[:, :size]) + leak * self._norms(states))
                states = (1 - leak) * joint[:, :size] + leak * states
                states[first:] += rounding
            drive[0] = 0.0
            swings, local = self._norms(drive), states[first:].copy()
            # An error in the state also moves the slopes of tanh, which act on the derivative of the drive.
            moved = _CURVATURE * sensitivity * missed[0]
            local[1:] += leak * np.minimum(moved, 1) * swings[1:]
            doubt = np.minimum(_CURVATURE * swings[0] + moved, 1) + ROUNDING
            rounding = (size + 8) * EPS * self._reach
            steps.append(_Step(leak * slopes, local + (leak * doubt * sensitivity + rounding) * missed))
            added = self.method.upper * (np.sqrt(np.square(local).sum(axis=1)) + FLOOR)
            errors[:, :live] = (self.method.rate * missed[:, 0] + added) * SLACK
            states[first:] = 0.0
        return np.pad(states, [(0, 0), (0, 0), (0, len(order) - states.shape[2])]), errors, steps[::-1]

    def _unknown(self, speeds: Array) -> Array:
        """Bounds (q + 1, cells) on f∘ψᴶ and its derivatives."""
        return self._start[:, None] * np.vstack([np.ones(speeds.shape[1]), speeds]) * SLACK

    def _traced(self, steps: list[_Step], speeds: Array, budget: Budget) -> Array:
        """Bounds (q + 1, m, cells) on the errors of g, from how each step's reaches it through the later ones.

        Products of the Jacobians at a cell's centre shrink much faster than the contraction says.
        """
        (m, size), kept, unknown = self.whitening.shape, 1 - self._leak[:, 0], self._unknown(speeds)
        rows = np.broadcast_to(self.whitening, (speeds.shape[1], m, size))
        total, A = np.zeros((len(rows), m, len(unknown))), np.ascontiguousarray(self._weights[:, :size])
        for step in [*steps, _Step(np.zeros((size, 0)), np.zeros((len(unknown), size, 0)))]:
            budget.check_time()
            live = step.slopes.shape[1]
            lasts = np.sqrt(np.square(rows[live:]).sum(axis=2, keepdims=True) + FLOOR**2) / self.method.lower
            total[live : len(rows)] += lasts * unknown.T[live : len(rows), None]
            total[:live] += (abs(rows[:live]) + FLOOR) @ step.sources.T
            rows = kept * rows[:live] + (
                (rows[:live] * step.slopes.T[:, None]).reshape(-1, size) @ A
            ).reshape(live, m, size)
        return total.T * SLACK

    def _combined(self, matrix: Array, models: Array) -> Array:
        """Models (rows, outputs, cells) of matrix·models, with the rounding of this product and of a later one."""
        first, combined = self.basis.terms, matrix @ models
        doubt = models[first:] + (models.shape[1] * EPS + ROUNDING) * self._norms(models)
        combined[first:] = abs(matrix) @ doubt * SLACK + FLOOR
        return combined

    def _norms(self, models: Array) -> Array:
        return self.basis.norms(models.reshape(len(models), -1)).reshape(-1, *models.shape[1:])

    def _dual_lengths(self, rows: Array) -> Array:
        """For each row a, a number c with |a·e| ≤ c‖Re‖ for every e."""
        R = self.method.factor
        solved = np.linalg.lstsq(R.T, rows.T, rcond=None)[0].T.astype(np.float64)
        missed = lengths((Ball(solved) @ R - rows).magnitude)
        return (lengths(solved) + missed / self.method.lower) * SLACK

    def _principal_directions(self, budget: Budget) -> Array:
        """The directions in which f moves most, from its derivatives at scattered points."""
        q, count = self.basis.dimension, 32 * self.basis.dimension
        charts = self.charts[np.arange(count) % len(self.charts)]
        centres = charts.centres + charts.halves * np.random.default_rng(0).uniform(-1, 1, (count, q))
        probes = Boxes(charts.poles, centres, np.full((count, q), 1e-3))
        with np.errstate(all="ignore"):
            delays = self._past.delays(probes, self._effects, budget)
            states = self._run(delays, np.argsort(-delays.stops), budget)[0]
        slopes = np.nan_to_num(np.hstack(list(states[1 : 1 + q])), posinf=0, neginf=0)
        return np.linalg.svd(slopes, full_matrices=False)[0].T[: most_coordinates(q)]
