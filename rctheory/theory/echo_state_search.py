"""The search, in floats, for a norm that every step of a tanh reservoir contracts. Nothing here is trusted.

A unit with leak α filters its activation by g(z) = α/(z − 1 + α), and tanh has slopes in [0, 1]. By the circle
criterion such a norm exists if, for some positive diagonal S, the Hermitian part of S A g(z) S⁻¹ stays below I
on the unit circle. Its largest eigenvalue there is called the *peak*. Without leak it is the numerical radius.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from scipy import linalg, optimize, sparse
from scipy.sparse import linalg as sparse_linalg

from rctheory.numerics.powers import Check, unchecked
from rctheory.progress import progress_bar
from rctheory.reservoirs import Reservoir
from rctheory.reservoirs.shapes import dense
from rctheory.validation import Array

_ANGLES = 16
# Above this size a few Arnoldi steps are quicker than a tridiagonal form.
_DENSE_SIZE = 250
# The search lowers a soft maximum of this many eigenvalues at each angle, since they take turns at the top.
_EIGENVALUES, _SHARPNESS = 6, 150
# How far, in natural logarithms, the scales may move: when a norm is known already, and when none is.
_NEAR, _FAR = 1.5, 40.0
_LOPSIDED = 7.0


class CircleCriterion:
    """The peak of one reservoir under a diagonal scaling, which `improve` lowers."""

    def __init__(self, reservoir: Reservoir, check: Check = unchecked) -> None:
        # The check of the certificate holds the most: about ten arrays of 2N × 2N.
        self.check = partial(check, 320 * reservoir.size**2)
        self.A = reservoir.A if reservoir.size > _DENSE_SIZE else reservoir.dense_A
        self.leak = np.full(reservoir.size, reservoir.leak)
        self.angles = _angles(self.leak)
        self.log_scales = np.zeros(reservoir.size)
        self.peak = self._peak(self.log_scales)

    def improve(self, goal: float) -> None:
        """Search for better scales, until the peak is below ``goal`` or a fixed amount of work is done."""
        if self.peak <= goal:
            return
        start, reach = self.log_scales, _NEAR
        if self.peak >= 1:
            balance = linalg.lapack.dgebal(dense(self.A), scale=1)[3]
            start, reach = min(start, -np.log(balance), key=self._frobenius), _FAR
        evaluations = int(np.clip(2500 / len(start), 8, 60))
        seen: list[tuple[float, Array]] = []

        def objective(log_scales: Array) -> tuple[float, Array]:
            top, soft, gradient = self._soft_peak(log_scales)
            seen.append((top, log_scales.copy()))
            bar.update()
            if top < 0.99 * goal or len(seen) == evaluations:
                raise StopIteration
            # A unit step in this measure is about right at every size.
            return soft * len(start) / 2, gradient * len(start) / 2

        with progress_bar(total=evaluations, desc="scaling the units") as bar, suppress(StopIteration):
            limits = optimize.Bounds(start - reach, start + reach)
            optimize.minimize(objective, start, jac=True, method="L-BFGS-B", bounds=limits)
        best = min(seen, key=lambda trial: trial[0])[1]
        if (peak := self._peak(best)) < self.peak:
            self.peak, self.log_scales = peak, best
        # A long step can pass the goal by far, to a norm too lopsided for float64 to bound errors in.
        while np.ptp(self.log_scales) > _LOPSIDED and (peak := self._peak(0.9 * self.log_scales)) < goal:
            self.peak, self.log_scales = peak, 0.9 * self.log_scales

    def norms(self) -> Iterator[tuple[float, Array, Array]]:
        """Candidates for the rate, the matrix R of the norm and the multipliers, the smallest rate first."""
        scales, kept = np.exp(self.log_scales), 1 - self.leak
        half = dense(self._scaled(self.log_scales)) / 2
        peak = max(self.peak, 1e-6)
        for share in (0.02, 0.2, 0.7) if peak < 1 else ():
            self.check()
            allowed = peak + share * min(peak, 1 - peak)
            rate = kept.max() + (1 - kept.max()) * allowed
            # Half of the room that the peak leaves at this rate goes to making the inequality strict.
            strictness = (1 - peak / allowed) / 2 * ((rate - kept) / self.leak).min() ** 2
            centre = (np.diag(kept) + self.leak[:, None] * half) / rate
            try:
                form = _riccati(centre, self.leak / rate, half.T @ half + strictness * np.eye(len(half)))
                yield float(rate), np.linalg.cholesky(form).T * scales / rate, scales**2 / 2
            except np.linalg.LinAlgError:
                continue

    def _scaled(self, log_scales: Array) -> Any:
        scaled = self.A * np.exp(log_scales)[:, None] * np.exp(-log_scales)
        return sparse.csr_array(scaled) if sparse.issparse(scaled) else scaled

    def _frobenius(self, log_scales: Array) -> float:
        scaled = self._scaled(log_scales)
        return float(linalg.norm(scaled.data if sparse.issparse(scaled) else scaled.ravel()))

    def _filters(self, angle: float) -> Any:
        self.check()
        return self.leak / (np.expm1(1j * angle) + self.leak)

    def _peak(self, log_scales: Array) -> float:
        scaled = self._scaled(log_scales)

        def depth(angle: float) -> float:
            return -float(_top_eigenpairs(scaled, self._filters(angle), 1)[0].max())

        depths = np.array([depth(angle) for angle in progress_bar(self.angles, desc="circle criterion")])
        padded, found = np.pad(depths, 1, "reflect"), [depths.min()]
        # Between two angles the peak is at most half a percent higher than at one of them.
        for at in np.flatnonzero(
            (depths < padded[:-2]) & (depths <= padded[2:]) & (depths < 0.99 * found[0])
        ):
            if 0 < at < len(depths) - 1:
                low, high = self.angles[at - 1], self.angles[at + 1]
                options = {"xatol": (high - low) / 100}
                found.append(optimize.minimize_scalar(depth, bounds=(low, high), options=options).fun)
        return max(-float(min(found)), 0.0)

    def _soft_peak(self, log_scales: Array) -> tuple[float, float, Array]:
        """The peak on the grid of angles, the logarithm of a smooth stand-in for it, and the gradient of that."""
        scaled, tops, slopes = self._scaled(log_scales), [], []
        for filters in map(self._filters, self.angles):
            values, vectors = _top_eigenpairs(scaled, filters, min(_EIGENVALUES, len(filters)))
            filtered = filters[:, None] * vectors
            tops.append(values)
            slopes.append(
                (vectors.conj() * (scaled @ filtered) - (scaled.T @ vectors.conj()) * filtered).real
            )
        values = np.maximum(np.concatenate(tops), 1e-300)
        weights = (values / values.max()) ** _SHARPNESS
        soft = np.log(values.max()) + np.log(weights.sum()) / _SHARPNESS
        return float(values.max()), float(soft), np.hstack(slopes) @ (weights / values) / weights.sum()


def _angles(leak: Array) -> Array:
    """Angles of z from 0 to π, at which the filter of each leak is spread evenly over its circle."""
    even = np.exp(1j * np.linspace(0, np.pi, _ANGLES + 1))
    rates = np.geomspace(leak.min(), leak.max(), 1 + round(np.log(leak.max() / leak.min()) / np.log(5)))
    return np.unique([np.angle((even + 1 - rate) / (1 + (1 - rate) * even)).round(14) for rate in rates])


def _top_eigenpairs(matrix: Any, filters: Any, count: int) -> tuple[Array, Any]:
    """The largest eigenvalues of the Hermitian part of matrix·diag(filters), and their vectors."""
    size, product = len(filters), matrix * (filters / 2)
    hermitian = product + product.conj().T
    if size > _DENSE_SIZE:
        start = np.random.default_rng(0).normal(size=size).astype(complex)
        try:
            values, vectors = sparse_linalg.eigs(hermitian, count, which="LR", v0=start, tol=1e-4, maxiter=30)
            return values.real, vectors
        except sparse_linalg.ArpackError:
            hermitian = dense(hermitian)
    return linalg.eigh(hermitian, subset_by_index=(size - count, size - 1), check_finite=False)


def _riccati(centre: Array, gains: Array, cost: Array) -> Array:
    """The least P with P = FᵀP (I − G²P)⁻¹ F + Q, for F = ``centre`` and a diagonal G.

    Each pass doubles the horizon (Chu, Fan, Lin and Wang's doubling algorithm). It takes only products and
    one solve, and so is many times quicker than the QZ decomposition in ``solve_discrete_are``.
    """
    size, dual = len(centre), -np.diag(gains**2)
    with np.errstate(all="ignore"):
        for _ in progress_bar(range(40), total=np.inf, desc="Riccati equation"):
            solved = np.linalg.solve(np.eye(size) + dual @ cost, np.hstack([centre, dual]))
            growth = centre.T @ (cost @ solved[:, :size])
            dual, centre = dual + centre @ solved[:, size:] @ centre.T, centre @ solved[:, :size]
            cost = cost + (growth + growth.T) / 2
            if not growth.diagonal().min() > -1e-9 * cost.max():
                break
            if np.abs(growth).max() < 1e-12 * cost.max():
                return cost
    raise np.linalg.LinAlgError("the Riccati equation has no solution")
