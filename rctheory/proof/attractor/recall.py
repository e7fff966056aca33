"""How well a linear readout W of the state gives back the last d inputs.

With hⱼ = W AʲC − eⱼ, two histories whose inputs j steps back differ by at most cⱼ have
‖Δ(last d inputs)‖ ≤ ‖W‖‖Δ state‖ + Σ cⱼ‖hⱼ‖. That holds for every W, so only the sum has to be enclosed.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from rctheory.numerics.ball import Ball
from rctheory.numerics.powers import krylov_series, lengths, moduli_norms
from rctheory.numerics.soundness import EPS
from rctheory.numerics.split_product import split_product
from rctheory.proof.attractor.verdicts import Unproved
from rctheory.proof.budget import Budget
from rctheory.reservoirs import LinearReservoir
from rctheory.theory.truncation import radius_under
from rctheory.validation import Array

# The tail relative to ‖C‖, and relative errors in the terms that about suit float64, split products and Arb.
_TAIL, _PRECISIONS = 1e-16, (1e-8, 1e-11, 0.0)
_MOST_ENTRIES_IN_ARB = 2**18
_RIDGES = np.logspace(-17, 3, 41)
_BISECTIONS = 10


@dataclass(frozen=True, eq=False)
class Readout:
    """W, with upper bounds on ‖W‖ and on Σ cⱼ‖hⱼ‖."""

    matrix: Array
    norm: float
    error: float
    noisy: bool
    """Whether rounding makes up much of the error."""


class Recall:
    """The vectors (rate·A)ʲC, for inputs that are multiplied by ``scales``.

    ``spreads`` has d + 1 rows, with an entry for each input: cⱼ is rateʲ times row min(j, d).
    """

    def __init__(self, reservoir: LinearReservoir, scales: Array, rate: float, budget: Budget) -> None:
        self._reservoir, self.scales, self._rate, self._budget = reservoir, scales, rate, budget
        self._budget.check(8 * reservoir.size**2)
        if not converges(reservoir, rate, budget):
            raise self._divergent()
        self._precisions = list(_PRECISIONS)
        self.sharpen()

    def sharpen(self) -> bool:
        """Enclose the terms more tightly. False if they are as tight as they can be."""
        if not self._precisions:
            return False
        self._budget.prepare(partial(self._enclose, self._precisions.pop(0)), self._reservoir.size)
        if sum(each.mid.size for each in self._terms) > _MOST_ENTRIES_IN_ARB:
            self._precisions = [precision for precision in self._precisions if precision]
        return True

    def judge(self, W: Array, spreads: Array) -> Readout:
        """The bounds for any W of shape (d·p, N), whose row j·p + i reads input i from j steps back."""
        return self._judge(W, spreads, *self._problem(spreads))

    def closest(self, spreads: Array, enough: float = 0.0) -> Readout:
        """About the least error, unless one of at most ``enough`` comes cheaper."""
        fit, ridge = self._fitter(spreads)
        best = fit(ridge)
        return (
            self.closest(spreads, enough) if best.error > enough and best.noisy and self.sharpen() else best
        )

    def smallest(self, spreads: Array, allowed: float) -> Readout:
        """About the least ‖W‖ with an error of at most ``allowed``, or else the least error."""
        fit, low = self._fitter(spreads)
        best, high = fit(low), _RIDGES[-1]
        for _ in range(_BISECTIONS if best.error <= allowed else 0):
            if (trial := fit(middle := math.sqrt(low * high))).error <= allowed:
                best, low = trial, middle
            else:
                high = middle
        return self.smallest(spreads, allowed) if best.noisy and self.sharpen() else best

    def _enclose(self, precision: float) -> None:
        A, terms, tails = self._reservoir.dense_A, [], []
        for column, scale in zip(self._reservoir.input_matrix.T, self.scales, strict=True):
            tail = _TAIL * float(lengths(column))
            series = krylov_series(A, column, self._rate, tail, enough=precision, check=self._budget.check)
            if series is None:
                raise self._divergent()
            terms.append(series.terms / scale)
            tails.append(Ball(series.tails[-1]) / scale)
            self._budget.check(200 * sum(each.mid.size for each in terms))
        self._terms, self._tails = terms, Ball.stack(tails)

    def _divergent(self) -> Unproved:
        reason = "the series for the state is not known to converge"
        return Unproved(reason, "use a spectral radius below 1", {"kind": "radius", "limit": 1 / self._rate})

    def _problem(self, spreads: Array) -> tuple[Ball, Ball, Array]:
        """One column for each input and delay: its term, what W should make of that, and its weight."""
        d, p = len(spreads) - 1, spreads.shape[1]
        terms, lags, inputs = [], [], []
        for index, each in enumerate(self._terms):
            # Terms past the end of a short series count as 0 here, and in the tail as they are.
            terms.append(Ball.concatenate([each, Ball(np.zeros((max(d - len(each), 0), each.shape[1])))]))
            lags.append(np.arange(len(terms[-1])))
            inputs.append(np.full(len(terms[-1]), index))
        lag, channel = np.concatenate(lags), np.concatenate(inputs)
        powers = Ball.stack([Ball(self._rate) ** j for j in range(d) for _ in range(p)], axis=0)
        targets = powers[:, None] * (np.arange(d * p)[:, None] == lag * p + channel).astype(float)
        return Ball.concatenate(terms).swapaxes(0, 1), targets, spreads[np.minimum(lag, d), channel]

    def _judge(self, W: Array, spreads: Array, terms: Ball, targets: Ball, weights: Array) -> Readout:
        self._budget.check_time()
        misses, norm = split_product(Ball(W), terms) - targets, spectral_norm(W)
        tail = (self._tails * spreads.max(axis=0)).sum() * norm
        error = float(((Ball(lengths(misses.magnitude.T)) * weights).sum() + tail).upper)
        return Readout(W, norm, error, bool(lengths(misses.rad.T) @ weights > error / 4))

    def _fitter(self, spreads: Array) -> tuple[Callable[[float], Readout], float]:
        """Ridge regression as a function of the relative ridge, and the ridge that promises the least error."""
        problem = terms, targets, weights = self._problem(spreads)
        goal, weighted = targets.mid * weights, np.nan_to_num(terms.mid * weights, posinf=0.0, neginf=0.0)
        left, strengths, right = self._budget.prepare(
            partial(np.linalg.svd, weighted, False), min(weighted.shape)
        )
        unit = max(strengths[0], 1e-290)
        aims, strengths = goal @ right.T, strengths / unit
        noise = lengths(terms.rad @ weights) + EPS * unit + self._tails.mid @ spreads.max(axis=0)

        def coefficients(ridge: float) -> Array:
            return aims * (strengths / (strengths**2 + ridge**2))

        def promise(ridge: float) -> float:
            missed = lengths(((coefficients(ridge) * strengths) @ right - goal).T).sum()
            return float(missed + np.linalg.norm(coefficients(ridge)) * (noise / unit))

        def fit(ridge: float) -> Readout:
            return self._judge(coefficients(ridge) @ left.T / unit, spreads, *problem)

        return fit, min(_RIDGES, key=promise)


def converges(reservoir: LinearReservoir, rate: float, budget: Budget) -> bool:
    """Whether ρ·rate seems to be below 1. This only spares the search for a series that has no sum."""
    below = partial(radius_under, reservoir, 1 / rate)
    return math.isfinite(rate) and budget.prepare(below, reservoir.size) is not None


def spectral_norm(W: Array) -> float:
    """At least ‖W‖₂, since ‖W‖₂² = ‖WWᵀ‖₂ is at most the norm of the moduli of WWᵀ."""
    unit = max(float(abs(W).max()), 1e-290)
    scaled = Ball(W) / unit
    gram = (scaled @ scaled.swapaxes(0, 1)).magnitude
    return float((Ball(moduli_norms(gram[None])[0] + EPS).sqrt() * unit).upper)
