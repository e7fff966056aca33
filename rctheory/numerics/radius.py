"""Proved bounds on the spectral radius, from whichever method suits each irreducible block."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from rctheory.numerics import spectrum
from rctheory.numerics.ball import Ball
from rctheory.numerics.powers import power_bounds
from rctheory.numerics.rational import scaled_floats
from rctheory.numerics.soundness import EPS, FLOOR
from rctheory.validation import Array

# A sparse block above this size is never made dense.
_LARGEST_MADE_DENSE = 2000
# Up to this size, bounds that decide are still narrowed until they give a few digits.
_LARGEST_NARROWED = 800


class RadiusBounds(NamedTuple):
    """lower ≤ ρ ≤ upper."""

    lower: float = 0.0
    upper: float = math.inf

    def below(self, limit: float) -> bool | None:
        """Whether ρ < ``limit``, or None if these bounds do not say."""
        return True if self.upper < limit else False if self.lower >= limit else None

    def within(self, other: tuple[float, float]) -> RadiusBounds:
        return RadiusBounds(max(self.lower, float(other[0])), min(self.upper, float(other[1])))


def radius_bounds(A: Any, limits: Sequence[float], error: Any = None) -> RadiusBounds:
    """Bounds on ρ(A) that are, if possible, tight enough to compare it with each limit.

    They hold for every matrix whose entries are within ``error`` of A's. Both may be sparse.

    >>> companion = np.vstack([-np.poly([0.75] * 20)[1:], np.eye(19, 20)])
    >>> np.round(radius_bounds(companion, [1.0]), 12)
    array([0.75, 0.75])
    """
    alone, blocks = spectrum.components(A if error is None else abs(A) + error)
    loops = Ball(A.diagonal()[alone], 0.0 if error is None else error.diagonal()[alone])
    found = [RadiusBounds(float(loops.mignitude.max(initial=0)), float(loops.magnitude.max(initial=0)))]
    for members in blocks:
        # A limit that one block reaches needs nothing of the others.
        limits = [limit for limit in limits if limit > found[-1].lower]
        parts = (part if part is None else spectrum.submatrix(part, members) for part in (A, error))
        found.append(_block_bounds(limits, *parts))
    return RadiusBounds(*map(max, zip(*found, strict=True)))


def _block_bounds(limits: list[float], A: Any, error: Any = None) -> RadiusBounds:
    size, bounds = A.shape[0], RadiusBounds()
    for found in _methods(A, error, limits):
        bounds = bounds.within(found)
        narrow = size > _LARGEST_NARROWED or bounds.lower >= bounds.upper * (1 - 1e-5)
        if narrow and not _open(bounds, limits):
            return bounds
    if error is None and (size <= _LARGEST_MADE_DENSE or not sparse.issparse(A)):
        for limit in _open(bounds, limits):
            attempts = power_bounds(_dense(A), limit, in_arb=True)
            while bounds.below(limit) is None and (closer := next(attempts, None)):
                bounds = bounds.within(closer)
    return bounds


def _open(bounds: RadiusBounds, limits: list[float]) -> list[float]:
    return [limit for limit in limits if bounds.below(limit) is None]


def _methods(A: Any, error: Any, limits: list[float]) -> Iterator[tuple[float, float]]:
    """Bounds on an irreducible block, the cheapest first."""
    size, weights = A.shape[0], abs(A.data if sparse.issparse(A) else A[A != 0])
    if len(weights) == size and error is None:
        # One cycle: its eigenvalues are the roots of the product of its weights.
        mean = (Ball(weights).log().sum() / size).exp()
        yield max(weights.min(), float(mean.lower)), min(weights.max(), float(mean.upper))
    if size > spectrum.DENSE_SIZE and len(weights) < size**2 / 20:
        from rctheory.numerics.sparse_powers import sparse_power_bounds

        yield sparse_power_bounds(sparse.csr_array(A), error, limits)
    if size > _LARGEST_MADE_DENSE and sparse.issparse(A):
        return
    A, error = _dense(A), _dense(error)
    with spectrum.announced(size):
        found, estimate = _from_eigenvectors(A, error)
    yield found
    if size <= spectrum.EXACT_SIZE and error is None:
        yield spectrum.exact_radius(A)
    yield from power_bounds(A if error is None else Ball(A, error), estimate or 1.0)


def _dense(matrix: Any) -> Any:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


@np.errstate(all="ignore")
def _from_eigenvectors(A: Array, error: Array | None) -> tuple[RadiusBounds, float]:
    """Bounds from LAPACK's AV ≈ VD, with its estimate. They are wide or infinite if A is nearly defective.

    A is similar to D + V⁻¹(AV − VD), and D is normal. So the eigenvalues lie in discs about D's, and each
    cluster of discs holds at least one (Bauer and Fike).
    """
    (A, exponent), size, norm = scaled_floats(A), len(A), np.linalg.norm
    values, vectors = np.linalg.eigh(A) if np.array_equal(A, A.T) else np.linalg.eig(A)
    moduli, partners = np.sort(abs(values))[::-1], np.arange(size) + np.sign(values.imag).astype(int)
    V, estimate = np.where(values.imag < 0, vectors.imag, vectors.real), float(np.ldexp(moduli[0], exponent))
    try:
        inverse = np.linalg.inv(V)
    except np.linalg.LinAlgError:
        return RadiusBounds(), estimate
    uncertain = (size + 4) * EPS * (norm(A) + 2 * moduli[0]) + FLOOR
    uncertain += 0 if error is None else norm(np.ldexp(error, -exponent))
    residual = norm(A @ V - V * values.real - V[:, partners] * values.imag) + uncertain * norm(V)
    miss = norm(inverse @ V - np.eye(size)) + (size + 2) * EPS * norm(inverse) * norm(V)
    if not miss < 0.5:
        return RadiusBounds(), estimate
    # The one percent covers the rounding of the norms, and the last term that of the moduli.
    disc = 1.01 * norm(inverse) * residual / (1 - miss) + 8 * EPS * moduli[0]
    cluster_end = np.append(-np.diff(moduli) > 2 * disc, True).argmax()
    lower, upper = np.ldexp([moduli[cluster_end] - disc, moduli[0] + disc], exponent)
    return RadiusBounds().within(
        (math.nextafter(lower, -math.inf), math.nextafter(upper, math.inf))
    ), estimate
