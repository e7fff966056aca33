"""Lyapunov exponents from a system's equations, by repeated orthonormalisation along one orbit."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from rctheory.numerics.jit import kernel
from rctheory.progress import progress_bar
from rctheory.systems.flows import RungeKutta
from rctheory.systems.formula import Formula
from rctheory.systems.manifolds import Box
from rctheory.systems.stepping import iterate_with_jacobians
from rctheory.systems.system import System
from rctheory.validation import Array, Seed, instance, whole_number

MAX_STEPS = 10**10
_BATCHES, _FEWEST_STEPS, _MOST_JOINED = 32, 100, 5
_STEPS_IN_A_BOX, _STEPS_ON_A_MANIFOLD, _MOST_SUBSTEPS = 10**6, 2 * 10**5, 4 * 10**6
# The entries of the Jacobians held at once, which then stay in the processor's cache.
_CHUNK_ENTRIES = 2**15


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Lyapunov exponents, largest first, and their standard errors."""

    exponents: Array
    errors: Array

    @property
    def dimension(self) -> float:
        """The Kaplan–Yorke dimension. An exponent that cannot be told from zero counts as zero."""
        neutral = np.abs(self.exponents) <= 3 * self.errors + 1e-9 * np.abs(self.exponents).clip(max=1).max()
        return kaplan_yorke(np.where(neutral, 0.0, self.exponents))

    def __str__(self) -> str:
        return f"{self._listed}; dimension {self.dimension:.3f}"

    @property
    def _listed(self) -> str:
        pairs = zip(self.exponents, self.errors, strict=True)
        return "exponents " + ", ".join(f"{x:.4f} ± {e:.1g}" for x, e in pairs)


class ConditionalSpectrum(Spectrum):
    """The exponents of a driven reservoir, which give no dimension without those of its drive."""

    def __str__(self) -> str:
        return self._listed


def kaplan_yorke(exponents: ArrayLike) -> float:
    """k + (λ₁ + … + λₖ)/|λₖ₊₁|, for the largest k whose sum is not negative. The order does not matter.

    >>> kaplan_yorke([1.0, -4.0, 0.0]), kaplan_yorke([-1.0]), kaplan_yorke([1.0, -0.5])
    (2.25, 0.0, 2.0)
    """
    ordered = np.sort(np.asarray(exponents, dtype=np.float64).ravel())[::-1]
    if not (ordered < np.inf).all():
        raise ValueError("exponents must be real numbers or −inf")
    count = np.count_nonzero(np.cumsum(ordered) >= 0)
    return float(count if count == len(ordered) else count + ordered[:count].sum() / -ordered[count])


def lyapunov_spectrum(
    system: System, *, steps: int | None = None, start: ArrayLike | None = None, rng: Seed = None
) -> Spectrum:
    """All Lyapunov exponents of one orbit: for each step of a map, and for each unit of time of a flow.

    The orbit has about ``steps`` points, by default up to a million. It begins at ``start``, or else on the attractor
    that a random point reaches. The errors come from the spread of 32 consecutive stretches of it. A direction
    that the map collapses has the exponent −inf.

    >>> import rctheory as rc
    >>> spectrum = lyapunov_spectrum(rc.systems.get("henon"), rng=0)
    >>> spectrum.exponents.round(2), round(spectrum.dimension, 2)
    (array([ 0.42, -1.62]), 1.26)
    """
    generator, dimension = np.random.default_rng(rng), instance("system", system, System).dimension
    substeps = system.phi.substeps if isinstance(system.phi, RungeKutta) else 1
    if steps is None:
        usual = _STEPS_IN_A_BOX if isinstance(system.manifold, Box) else _STEPS_ON_A_MANIFOLD
        steps = min(usual, _MOST_SUBSTEPS // substeps)
    length = math.ceil(whole_number("steps", steps, least=_FEWEST_STEPS, most=MAX_STEPS) / _BATCHES)
    (point,) = system.settled_trajectory(1, rng=generator) if start is None else system.trajectory(start, 1)
    # A long step's Jacobian would lose the weakest direction in rounding. That of a few stable substeps does not.
    parts = substeps // max(k for k in range(1, _MOST_JOINED + 1) if substeps % k == 0)
    stepper = (
        replace(system, phi=system.phi.part(parts), orbits=())
        if isinstance(system.phi, RungeKutta)
        else system
    )
    chunk = max(1, _CHUNK_ENTRIES // dimension**2 // parts)
    basis = np.linalg.qr(generator.normal(size=(dimension, dimension)))[0]
    # The first stretch only aligns the basis.
    sums = np.zeros((_BATCHES + 1, dimension))
    for batch in progress_bar(range(len(sums)), desc="Lyapunov exponents"):
        for done in range(0, length, chunk):
            path, jacobians = _linearised(stepper, point, min(chunk, length - done) * parts)
            system.require_inside(path[::parts], batch * length + done)
            point = path[-1]
            sums[batch] += stretch_logs(jacobians, basis)
    rates = sums[1:] / (length * (system.time_step or 1.0))
    exponents = rates.mean(axis=0)
    if np.isnan(exponents).any():
        raise ValueError(f"the derivative of {system.name} is undefined or overflows on this orbit")
    errors = np.where(np.isfinite(exponents), rates, 0).std(axis=0, ddof=1) / math.sqrt(_BATCHES)
    order = np.argsort(-exponents)
    return Spectrum(exponents[order], errors[order])


def _linearised(system: System, start: Array, steps: int) -> tuple[Array, Array]:
    """The orbit, with both ends, and the Jacobian of each step. The caller refuses one that leaves a box."""
    if isinstance(system.phi, Formula) and not system.manifold.curvature:
        path, jacobians = iterate_with_jacobians(system.phi, start, steps + 1)
        return path, jacobians[:-1]
    path = system.unchecked_trajectory(start, steps + 1)
    escaped = isinstance(system.manifold, Box) and not system.manifold.contains(path[-1])
    return path, system.forward_jacobian(path[: 0 if escaped else -1])


@kernel(error_model="numpy", fastmath={"contract"})
def stretch_logs(jacobians: Array, basis: Array) -> Array:
    """Push the orthonormal rows of ``basis`` (k, n) through ``jacobians`` (T, n, n), in place.

    The result is the logarithm of how much each row stretched, away from the rows before it.
    """
    # A size that the compiler can see unrolls the loops, which halves the time in the plane.
    return (
        _stretch(jacobians, basis, 2) if basis.shape[1] == 2 else _stretch(jacobians, basis, basis.shape[1])
    )


@kernel(inline="always")
def _stretch(jacobians: Array, basis: Array, size: int) -> Array:
    count = len(basis)
    logs, products, image = np.zeros(count), np.ones(count), np.empty(size)
    for step in range(len(jacobians)):
        for row in range(count):
            before = 0.0
            for i in range(size):
                total = 0.0
                for j in range(size):
                    total += jacobians[step, i, j] * basis[row, j]
                image[i] = total
                before += total * total
            square = _remove_earlier(image, basis, row, size) if row else before
            if square < 1e-8 * before:
                square = _remove_earlier(image, basis, row, size)
            if square <= 1e-30 * before:
                logs[row], square = -np.inf, _fresh_direction(image, basis, row)
            length = math.sqrt(square)
            for i in range(size):
                basis[row, i] = image[i] * (1 / length)
            products[row] *= length
            if not 1e-100 < products[row] < 1e100:
                logs[row] += math.log(products[row])
                products[row] = 1.0
    return logs + np.log(products)


@kernel(inline="always", error_model="numpy")
def _remove_earlier(vector: Array, basis: Array, rows: int, size: int) -> float:
    """Make ``vector`` orthogonal to the first rows, and return its squared length."""
    for row in range(rows):
        overlap = 0.0
        for i in range(size):
            overlap += vector[i] * basis[row, i]
        for i in range(size):
            vector[i] -= overlap * basis[row, i]
    square = 0.0
    for i in range(size):
        square += vector[i] * vector[i]
    return square


@kernel(error_model="numpy")
def _fresh_direction(vector: Array, basis: Array, rows: int) -> float:
    """Replace a vector that has vanished by one that is orthogonal to the first rows."""
    square = 0.0
    for attempt in range(1, 100):
        for i in range(len(vector)):
            vector[i] = math.sin(attempt * (i + 1.0) ** 2)
        square = _remove_earlier(vector, basis, rows, len(vector))
        if square > 0.01:
            break
    return square
