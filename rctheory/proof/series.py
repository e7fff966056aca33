"""Taylor models of the synchronization on boxes, with the tail of its series included."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from rctheory.numerics.ball import Ball
from rctheory.numerics.powers import krylov_series, lengths
from rctheory.numerics.soundness import EPS, FLOOR, ROUNDING, SLACK
from rctheory.proof.atlas import Boxes
from rctheory.proof.budget import Budget, Exhausted
from rctheory.proof.filters import Filters, most_coordinates
from rctheory.proof.past import Delays, Past, envelope_rate
from rctheory.reservoirs import LinearReservoir
from rctheory.theory.synchronization import Synchronization
from rctheory.theory.truncation import radius_limit, radius_under
from rctheory.validation import Array

# The last bits of the powers of A need Arb, which is slow past this size or for a slow decay.
_LARGEST_PRECISE_SIZE, _SLOWEST_PRECISE_DECAY = 40, 0.99


@dataclass(frozen=True)
class SeriesMethod:
    """How the series is enclosed. Every choice is sound, but a cover may prove its claims only with its own."""

    precise: bool = False
    """Whether the vectors AʲC are enclosed to their last bits."""
    shadowed: bool = True


class _Powers:
    """Enclosures of AʲC̃, where C̃ and the inputs ω̃ are scaled by powers of two."""

    def __init__(self, f: Synchronization, method: SeriesMethod, budget: Budget) -> None:
        self.scales, C, self.exponent = _normalised(f)
        assert isinstance(f.reservoir, LinearReservoir)
        radius = radius_under(f.reservoir, radius_limit(f.system, 1))
        found, self.rate = None, envelope_rate(f.system, radius or 0.0)
        if radius is not None:
            quick = self.rate * radius <= _SLOWEST_PRECISE_DECAY
            tol = (
                1e-12 if not quick else 1e-24 if method.precise and len(C) <= _LARGEST_PRECISE_SIZE else 1e-16
            )
            enough = 1e-9 if not method.precise else 0.0 if tol == 1e-24 else 1e-12
            found = krylov_series(f.reservoir.dense_A, C, self.rate, tol, enough=enough, check=budget.check)
        if found is None:
            raise Exhausted("the series for Df overflows or does not settle", "use a smaller spectral radius")
        budget.check(160.0 * found.terms.mid.size)
        self.shrink = (np.log(Ball(self.rate)) * -np.arange(len(found.tails))).exp()
        self.grown, self.rest = found.terms, found.tails[-1]
        """The vectors times rateʲ, as (delays, inputs, N), and a bound on the sum of the norms of the later ones."""
        self.vectors = found.terms * self.shrink[:-1, None, None]


class EnclosedSeries:
    """g = Σ cⱼ ω̃∘ψʲ with cⱼ = W AʲC̃, so that g = 2^(−exponent) W f up to the constant that a bias adds.

    Any matrix W, the ``whitening``, is sound, because f embeds if a linear image of it does.
    """

    @classmethod
    def chosen(cls, f: Synchronization, budget: Budget, *, strongest: bool = True) -> EnclosedSeries:
        """With a good W, and with no more precision than it needs."""
        for method in (SeriesMethod(), SeriesMethod(precise=True)):
            powers = _Powers(f, method, budget)
            filters = Filters(powers.vectors, powers.rest)
            if filters.accurate >= min(f.reservoir.size, 2 * f.system.dimension + 3):
                break
        whitening = filters.whitening(most_coordinates(f.system.dimension), powers.rate, strongest=strongest)
        return cls(f, method, budget, whitening, powers)

    def __init__(
        self,
        f: Synchronization,
        method: SeriesMethod,
        budget: Budget,
        whitening: Array,
        powers: _Powers | None = None,
    ) -> None:
        powers = powers or _Powers(f, method, budget)
        self._past = past = Past(f, powers.scales, powers.rate, budget, shadowed=method.shadowed)
        self.method, self.whitening, self.exponent = method, whitening, powers.exponent
        self.charts, self.basis = past.charts, past.basis
        self._coefficients, grown = (
            whitening @ x.reshape(-1, f.reservoir.size).swapaxes(0, 1) for x in (powers.vectors, powers.grown)
        )

        # Column j bounds the terms from j on: their sum, and their derivative per unit of speed at step j.
        # No diffeomorphism of a compact manifold has a rate below 1, so ``rest`` serves for both.
        rest = Ball(lengths(whitening)) * powers.rest
        self._value_tails = _tails(self._coefficients, rest, past.sizes).upper
        self._slope_tails = (_tails(grown, rest, past.slopes) * powers.shrink * past.overshoot).upper
        sizes = lengths(self._coefficients.magnitude.T).reshape(len(powers.vectors), -1).max(axis=1)
        self._effects = np.stack(
            [sizes, lengths(self._value_tails.T)[1:], lengths(self._slope_tails.T)[1:]], axis=1
        )

    def models(self, boxes: Boxes, budget: Budget) -> Array:
        """Models (cells, m, rows) of g in the variables t of centre + half·t."""
        return self._past.models(self._sum, len(self.whitening), boxes, self._effects, budget)

    def _sum(self, delays: Delays) -> Array:
        """Models (m, rows, cells) of the whole series."""
        first, cells, count = self.basis.terms, len(delays.stops), math.prod(delays.terms.shape[:2])
        terms, m = delays.terms.reshape(count, self.basis.rows * cells), len(self.whitening)
        coefficients = self._coefficients[:, :count]
        moduli = abs(coefficients.mid)
        models = np.empty((m, self.basis.rows, cells))
        models[:, :first] = (coefficients.mid @ terms[:, : first * cells]).reshape(m, first, cells)
        doubt = coefficients.rad + (count * EPS + ROUNDING) * moduli + FLOOR
        norms = delays.norms.reshape(count, (self.basis.rows - first) * cells)
        remainders = (moduli @ terms[:, first * cells :] + doubt @ norms).reshape(m, -1, cells)
        remainders[:, 0] += self._value_tails[:, delays.stops]
        remainders[:, 1:] += self._slope_tails[:, None, delays.stops] * delays.speeds
        models[:, first:] = remainders * ((1 + count * EPS) * SLACK) + FLOOR
        return models


def _normalised(f: Synchronization) -> tuple[Array, Array, int]:
    """Powers of two for the inputs, C̃ and e with C̃ω̃ = 2^(−e)·Cω exactly, and both of size about 1."""
    C = f.reservoir.input_matrix
    columns = np.array([_exponent(column) for column in C.T])
    slopes = [_exponent(np.array(each.bounds(np.float64).size[1])) for each in f.observation.components]
    exponent = int((columns + slopes).max())
    if (columns - exponent < -1000).any():
        raise ValueError("the inputs differ in size by more than float64 can hold; scale the columns of C")
    return 2.0 ** (columns - exponent), C * 2.0**-columns, exponent


def _exponent(values: Array) -> int:
    """An e such that ``values`` times 2^(−e) is exact and, if that can be, of size about 1."""
    exponent = max(-1000, min(1000, math.frexp(abs(values).max())[1]))
    return exponent if (values * 2.0**-exponent * 2.0**exponent == values).all() else 0


def _tails(coefficients: Ball, rest: Ball, bounds: Array) -> Ball:
    """For each j, at least the sum of ``rest`` and the moduli from delay j on, for inputs within ``bounds``."""
    moduli = Ball(coefficients.magnitude.reshape(len(rest), -1, len(bounds))) @ bounds
    columns = np.hstack([moduli.upper, (rest * lengths(bounds)).upper[:, None]])
    with np.errstate(over="ignore"):
        sums = np.cumsum(columns[:, ::-1], axis=1)[:, ::-1]
    return Ball(sums) * (1 + (columns.shape[1] + 2) * EPS)
