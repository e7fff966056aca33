"""Taylor models of the synchronization of a contracting tanh reservoir.

The reservoir is run on polynomials, from each cell's far past to the present. What they miss is one bound for
the value and one for each derivative, in the norm ‖R·‖ that every step contracts.
"""

from __future__ import annotations

import math

import numpy as np

from rctheory.numerics.ball import Ball
from rctheory.numerics.powers import lengths
from rctheory.numerics.soundness import EPS, FLOOR, ROUNDING, SLACK
from rctheory.proof import atlas, taylor
from rctheory.proof.atlas import Boxes
from rctheory.proof.budget import Budget
from rctheory.proof.filters import most_coordinates
from rctheory.proof.past import Delays, Past, envelope_rate
from rctheory.proof.tape import Tape
from rctheory.theory.echo_state import Contraction
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array

LARGEST_NETWORK = 200
_CURVATURE = 0.77
"""Above sup|tanh″| = 4/(3√3)."""
_DEEPEST, _STATES_AT_ONCE = 20_000, 2**12


class EnclosedNetwork:
    """g = Wf, for a ``contraction`` that is confirmed and whose rate times that of the system is below 1."""

    exponent = 0

    def __init__(
        self, f: Synchronization, contraction: Contraction, budget: Budget, whitening: Array | None = None
    ) -> None:
        self.method, reservoir, kappa = contraction, f.reservoir, contraction.rate
        self.charts = atlas.charts(f.system.manifold)
        self._past = past = Past(f, np.ones(reservoir.inputs), envelope_rate(f.system, kappa), shadowed=True)
        self.basis, self._leak = past.basis, np.full(reservoir.size, reservoir.leak)
        self._tanh = Tape(self.basis, 1, lambda x: [x.tape.expand(taylor.TANH, x)])
        self._weights = np.hstack([reservoir.dense_A, reservoir.input_matrix])
        self._bias, self._sensitivities = reservoir.bias, self._dual_lengths(reservoir.dense_A)

        # The norms of f and of Df, on the whole manifold.
        moduli, upper = abs(reservoir.input_matrix), contraction.upper * SLACK
        first_step = Ball(upper * lengths(self._leak * (moduli @ past.sizes + abs(self._bias)) + FLOOR))
        size = min(upper * math.sqrt(reservoir.size), float((first_step / (1 - Ball(kappa))).magnitude))
        drive = Ball(upper * lengths(self._leak * (moduli @ past.slopes) + FLOOR))
        room = Ball((1 - Ball(kappa) * past.rate).lower.clip(0))
        self._start = np.array([size, *[(drive * past.overshoot / room).magnitude] * self.basis.dimension])

        decay = kappa ** np.arange(min(_DEEPEST, 2 + int(40 / max(-math.log(kappa * past.rate), 1e-9))))
        unit = float(drive.mid / upper)
        weights = [upper * np.linalg.norm(self._leak[:, None] * moduli), *(kappa * self._start[:2])]
        self._effects = np.outer(decay, weights) / (contraction.lower * unit)
        self.whitening = self._principal_directions(budget) / unit if whitening is None else whitening
        self._row_sizes = self._dual_lengths(self.whitening)

    def models(self, boxes: Boxes, budget: Budget) -> Array:
        """Models (cells, m, rows) of g in the variables t of centre + half·t."""

        def image(delays: Delays) -> Array:
            states, errors = self._run(delays, budget)
            models = self._combined(self.whitening, states)
            models[:, self.basis.terms :] += self._row_sizes[:, None, None] * errors * SLACK
            return models

        at_once = max(16, _STATES_AT_ONCE // len(self._leak))
        return self._past.models(image, len(self.whitening), boxes, self._effects, budget, at_once)

    def _run(self, delays: Delays, budget: Budget) -> tuple[Array, Array]:
        """Polynomials (N, rows, cells) with no remainder, and bounds (q + 1, cells) on what they miss of f."""
        size, first, cells = len(self._leak), self.basis.terms, len(delays.stops)
        errors = self._start[:, None] * np.vstack([np.ones(cells), delays.speeds]) * SLACK
        states, leak = np.zeros((size, self.basis.rows, cells)), self._leak[:, None, None]
        for j in reversed(range(len(delays.terms))):
            budget.check_time()
            live = np.flatnonzero(delays.stops > j)
            before, missed = states[:, :, live], errors[:, live]
            drive = self._combined(self._weights, np.concatenate([before, delays.terms[j][:, :, live]]))
            drive[:, 0] += self._bias[:, None]
            drive[:, first] += EPS * abs(drive[:, 0])
            after = self._tanh(drive.transpose(1, 0, 2).reshape(1, self.basis.rows, -1))
            after = after.reshape(self.basis.rows, size, -1).transpose(1, 0, 2)
            if (leak != 1).any():
                rounding = ROUNDING * (self.basis.norms(before) + leak * self.basis.norms(after))
                after = (1 - leak) * before + leak * after
                after[:, first:] += rounding
            # An error in the state also changes the slopes of tanh, which act on the derivative of the drive.
            bent = leak * self._sensitivities[:, None, None] * self.basis.norms(drive)[:, 1:]
            added = _column_lengths(after[:, first:])
            added[1:] += _CURVATURE * missed[0] * _column_lengths(bent)
            errors[:, live] = (self.method.rate * missed + self.method.upper * added) * SLACK + FLOOR
            after[:, first:] = 0.0
            states[:, :, live] = after
        return states, errors

    def _combined(self, matrix: Array, models: Array) -> Array:
        """Models of matrix·models, with the rounding of this product and of a later short one."""
        combined = np.tensordot(matrix, models, 1)
        doubt = models[:, self.basis.terms :] + (len(models) * EPS + ROUNDING) * self.basis.norms(models)
        combined[:, self.basis.terms :] = np.tensordot(abs(matrix), doubt, 1) * SLACK + FLOOR
        return combined

    def _dual_lengths(self, rows: Array) -> Array:
        """For each row a, a number c with |a·e| ≤ c‖Re‖ for every e."""
        R = self.method.factor
        solved = np.linalg.lstsq(R.T, rows.T, rcond=None)[0].T
        missed = lengths((Ball(solved) @ R - rows).magnitude)
        return (lengths(solved) + missed / self.method.lower) * SLACK

    def _principal_directions(self, budget: Budget) -> Array:
        """The directions in which f moves most, from its derivatives at scattered points."""
        q, count = self.basis.dimension, 32 * self.basis.dimension
        charts = self.charts[np.arange(count) % len(self.charts)]
        centres = charts.centres + charts.halves * np.random.default_rng(0).uniform(-1, 1, (count, q))
        probes = Boxes(charts.poles, centres, np.full((count, q), 1e-3))
        with np.errstate(all="ignore"):
            states = self._run(self._past.delays(probes, self._effects, budget), budget)[0]
        slopes = np.nan_to_num(states[:, 1 : 1 + q].reshape(len(states), -1), posinf=0, neginf=0)
        return np.linalg.svd(slopes, full_matrices=False)[0].T[: most_coordinates(q)]


def _column_lengths(array: Array) -> Array:
    return np.sqrt(np.square(array).sum(axis=0)) * SLACK + FLOOR
