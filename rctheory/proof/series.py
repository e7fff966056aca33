"""Taylor models of the synchronization on boxes, with the tail of its series included."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from rctheory.numerics.ball import Ball
from rctheory.numerics.powers import krylov_series, lengths
from rctheory.numerics.soundness import EPS, FLOOR, ROUNDING, SLACK
from rctheory.proof import atlas, maps
from rctheory.proof.atlas import Boxes
from rctheory.proof.budget import Budget
from rctheory.proof.monomials import monomials
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array

MOST_COORDINATES = 12
# The smaller tolerance needs the powers of A in Arb, which is slow past this size or for a slow decay.
_LARGEST_PRECISE_SIZE, _SLOWEST_PRECISE_DECAY = 40, 0.99
_PRECISE_TOL, _ROUGH_TOL = 1e-24, 1e-12
_BATCH, _BATCH_ENTRIES = 1024, 2**22
# On a box of half-width h, a tail below this times h³ is lost among the other errors.
_NEGLIGIBLE_TAIL = 1e-2


class EnclosedSeries:
    """g = Σ cⱼ ω̃∘ψʲ, a linear image of f in which the first delays ω̃∘ψʲ are about the coordinates.

    Here ω̃ and C̃ are ω and C times powers of two, cⱼ = W AʲC̃, and g = 2^(−exponent) W f. Any matrix W, the
    ``whitening``, is sound, because f embeds if a linear image of it does. A ``whole`` series keeps every
    direction that float64 resolves, which may be too many for the bounds on pairs of cells.
    """

    def __init__(self, f: Synchronization, whitening: Array | None = None, *, whole: bool = False) -> None:
        self.f, self.basis = f, monomials(f.system.dimension)
        self.charts = atlas.charts(f.system.manifold)
        size, slope = f.observation.bounds(np.float64).size[:2]
        shifts = _exponent(np.array(slope)), _exponent(f.reservoir.C)
        self.exponent = sum(shifts)
        scale, C = 2.0 ** -shifts[0], f.reservoir.C * 2.0 ** -shifts[1]
        self._chart, self._psi = maps.chart(f.system.manifold), maps.inverse_map(f.system)
        self._omega = maps.observation_map(f.observation, scale)

        # Only the rate and the overshoot are used, so the loosest tolerance will do.
        cut = f.truncation(1, 1 + slope)
        quick = cut.rate * f.reservoir.spectral_radius <= _SLOWEST_PRECISE_DECAY
        tol = _PRECISE_TOL if quick and len(C) <= _LARGEST_PRECISE_SIZE else _ROUGH_TOL
        found = krylov_series(f.reservoir.dense_A, C, cut.rate, tol)
        if found is None:
            raise ValueError("reservoir: the series for Df does not settle; use a smaller spectral radius")
        shrink = (np.log(Ball(cut.rate)) * -np.arange(len(found.tails))).exp()
        vectors, rest = found.terms * shrink[:-1, None], found.tails[-1]
        most = len(C) if whole else max(MOST_COORDINATES, 4 * self.basis.dimension)
        self.whitening = _whitening(vectors, rest, most) if whitening is None else whitening
        self._coefficients = self.whitening @ vectors.swapaxes(0, 1)

        # Column j bounds the terms from j on: their sum, and their derivative per unit of speed at step j.
        # No diffeomorphism of a compact manifold has a rate below 1, so ``rest`` serves for both.
        rest = (Ball(lengths(self.whitening)) * rest).upper[:, None]
        values = _sums_from(self._coefficients.magnitude, rest)
        slopes = _sums_from((self.whitening @ found.terms.swapaxes(0, 1)).magnitude, rest)
        self._value_tails = (values * size * scale).upper
        self._slope_tails = (slopes * shrink * slope * scale * cut.overshoot).upper
        self._sizes = lengths(self._coefficients.magnitude.T)
        self._tail_sizes = np.stack([lengths(self._value_tails.T), lengths(self._slope_tails.T)], axis=1)
        self._omega_size, self._omega_slope = size * scale, slope * scale

    def models(self, boxes: Boxes, budget: Budget) -> Array:
        """Models (cells, m, rows) of g in the variables t of centre + half·t.

        Each remainder is padded so that it also covers the rounding of dot products with its polynomial.
        """
        batch = max(1, min(_BATCH, _BATCH_ENTRIES // (len(self._sizes) * self.basis.rows)))
        models = np.empty((len(boxes), len(self.whitening), self.basis.rows))

        def fill(start: int) -> None:
            with np.errstate(all="ignore"):
                part = slice(start, start + batch)
                models[part] = self._sum(*self._terms(boxes[part], budget)).transpose(2, 0, 1)

        budget.map(fill, range(0, len(boxes), batch))
        return models

    def _terms(self, boxes: Boxes, budget: Budget) -> tuple[Array, NDArray[np.int64], Array]:
        """Models of ω̃∘ψʲ while they help, each cell's first omitted j, and bounds on |∂ᵢψʲ| for that j."""
        basis, cells = self.basis, len(boxes)
        inputs = basis.coordinates(boxes.centres, boxes.halves)
        poles = np.zeros_like(inputs[:1])
        poles[0, 0] = boxes.poles
        points = self._chart(np.concatenate([poles, inputs]))
        speeds = self._speeds(points)
        enough = _NEGLIGIBLE_TAIL * speeds.min(axis=0) ** 3
        terms, stops, errors = [], np.zeros(cells, np.int64), np.zeros(cells)
        live = np.flatnonzero(np.isfinite(speeds).all(axis=0))
        points = points[:, :, live]
        for j, size in enumerate(self._sizes):
            budget.check_time()
            if not len(live):
                break
            term, points = self._omega(points)[0], self._psi(points)
            error, following = term[basis.terms :].sum(axis=0), self._speeds(points)
            speed = following.sum(axis=0)
            # Past this point the model of the orbit says less than the bound on the tail does.
            kept = error < self._omega_size + self._omega_slope * speeds[:, live].sum(axis=0)
            kept &= np.isfinite(speed) & np.isfinite(points[:, : basis.terms + 1].sum(axis=(0, 1)))
            terms.append(np.zeros((basis.rows, cells)))
            terms[j][:, live] = np.where(kept, term, 0.0)
            stops[live[kept]], speeds[:, live[kept]] = j + 1, following[:, kept]
            errors[live] += size * error
            tail = self._tail_sizes[j + 1, 0] + self._tail_sizes[j + 1, 1] * speed
            going = kept & (tail > np.maximum(errors[live] / 4, enough[live]))
            going &= points[:, basis.terms + 1 :].sum(axis=(0, 1)) < speed / 2
            if not going.all():
                live, points = live[going], points[:, :, going]
        return np.array(terms).reshape(-1, basis.rows, cells), stops, speeds

    def _speeds(self, points: Array) -> Array:
        """Bounds (q, cells) on the Euclidean length of each derivative of a point."""
        return np.sqrt(np.square(self.basis.norms(points)[:, 1:]).sum(axis=0)) * SLACK

    def _sum(self, terms: Array, stops: NDArray[np.int64], speeds: Array) -> Array:
        """Models (m, rows, cells) of the whole series."""
        basis, count = self.basis, len(terms)
        coefficients = self._coefficients[:, :count]
        moduli = abs(coefficients.mid)
        polynomials = np.tensordot(coefficients.mid, terms[:, : basis.terms], 1)
        remainders = np.tensordot(moduli, terms[:, basis.terms :], 1)
        doubt = coefficients.rad + (count * EPS + ROUNDING) * moduli + FLOOR
        remainders += np.tensordot(doubt, basis.norms(terms), 1)
        remainders[:, 0] += self._value_tails[:, stops]
        remainders[:, 1:] += self._slope_tails[:, None, stops] * speeds
        remainders = np.nan_to_num(remainders * (1 + count * EPS) * SLACK + FLOOR, nan=np.inf, posinf=np.inf)
        remainders = np.where(np.isfinite(polynomials).all(axis=1, keepdims=True), remainders, np.inf)
        return np.concatenate([polynomials, remainders], axis=1)


def _exponent(values: Array) -> int:
    """An e such that ``values`` times 2^(−e) is exact and, if that can be, of size about 1."""
    exponent = max(-1000, min(1000, math.frexp(abs(values).max())[1]))
    return exponent if (values * 2.0**-exponent * 2.0**exponent == values).all() else 0


def _sums_from(columns: Array, rest: Array) -> Ball:
    """For each j, at least the sum of the columns from j on and ``rest``."""
    with np.errstate(over="ignore"):
        sums = np.cumsum(np.hstack([columns, rest])[:, ::-1], axis=1)[:, ::-1]
    return Ball(sums) * (1 + (columns.shape[1] + 2) * EPS)


def _whitening(vectors: Ball, tail: float, most: int) -> Array:
    """W that makes the filters j ↦ (W AʲC)ₙ orthonormal, filter n starting at delay n.

    The error of each term then stays in about one coordinate. Directions lost in rounding are dropped.
    """
    noise = vectors.rad.sum(axis=0) + EPS * abs(vectors.mid).max(axis=0) + tail + _PRECISE_TOL
    filters, strengths, directions = np.linalg.svd(vectors.mid / noise, full_matrices=False)
    count = min(np.count_nonzero(strengths > 300), most)
    if count == 0:
        return np.eye(1, len(noise))
    rotation = np.linalg.qr(filters[:count, :count].T)[0]
    return rotation.T @ (directions[:count] / strengths[:count, None]) / noise
