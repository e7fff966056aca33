"""Where to cut the series for f, Df and D²f, and how much rounding can add to what is cut off."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from rctheory.numerics.ball import Ball
from rctheory.numerics.powers import MAX_TERMS, krylov_series, lengths
from rctheory.numerics.running_error import roundoff
from rctheory.numerics.soundness import SLACK
from rctheory.reservoirs import LinearReservoir
from rctheory.systems.formula import Bounds
from rctheory.systems.observations import Observation
from rctheory.systems.system import System
from rctheory.theory.radius_conditions import readable_limit
from rctheory.validation import Array

_NAMES = ("f", "Df", "D²f")
# Closer to 1 than this, the series would need more than MAX_TERMS terms.
_LARGEST_RATIO = 1 - 2e-5
# Reducing any angle to [−π, π], or normalising a vector and building its frame, costs at most this many roundoffs.
_ENTRY_ROUNDOFFS = 48


@dataclass(frozen=True)
class Truncation:
    """The first J terms of the series for the derivative of this ``order``.

    Term j is AʲC times a derivative of ω∘ψʲ. One factor can underflow while the other overflows, so
    rate^(order·j) is moved from the second to the first.
    """

    order: int
    rate: float
    """A growth rate with ‖Dψʲ‖ ≤ overshoot·rateʲ."""
    overshoot: float
    coefficients: Ball
    """Row j encloses (rate^order·A)ʲ C."""
    tails: Array
    """Entry j bounds, over the whole manifold, the operator norm of all terms from j on."""

    @property
    def terms(self) -> int:
        return len(self.coefficients)

    @property
    def tail(self) -> float:
        return float(self.tails[-1])


def radius_limit(system: System, order: int) -> float:
    """The spectral radius below which the series for this derivative is known to converge."""
    system.require_inverse("f at a given point")
    return system.growth.rate**-order


def radius_under(reservoir: LinearReservoir, limit: float) -> float | None:
    """About ρ(A), if that is below ``limit``. Float64 eigenvalues can be far off, so they refuse nothing alone."""
    if reservoir.spectral_radius < limit:
        return reservoir.spectral_radius
    if not reservoir.radius_below(limit):
        return None
    low, high = 0.0, limit
    while high - low > (limit - high) / 2 and high - low > 1e-6 * limit:
        middle = (low + high) / 2
        low, high = (low, middle) if reservoir.radius_below(middle) else (middle, high)
    return high


def truncate(
    system: System, observation: Observation, reservoir: LinearReservoir, order: int, tol: float
) -> Truncation:
    """Enough terms that the rest is below ``tol``. A series not known to converge is refused."""
    limit = radius_limit(system, order)
    radius = radius_under(reservoir, limit)
    shown = reservoir.spectral_radius if radius is None else radius
    remedy = f"use a spectral radius below {readable_limit(limit)} (it is {shown:.6g})"
    if radius is None:
        raise ValueError(f"reservoir: the series for {_NAMES[order]} is not known to converge; {remedy}")
    series = None
    if radius < limit * _LARGEST_RATIO:
        # A tenth of the room between ρΛʳ and 1 absorbs the polynomial part of the growth of Dψʲ.
        room = min(1.05, (limit / max(radius, 1e-9)) ** (0.1 / max(order, 1)))
        fraction, exponent = math.frexp(system.growth.rate * max(room, 1 + 1e-6))
        rate = math.ldexp(math.ceil(fraction * 2**26), exponent - 26)  # Its square is exact.
        overshoot = system.growth.overshoot(rate)
        weight = _weight(system, observation, order, rate, overshoot) + 1e-300
        series = krylov_series(reservoir.dense_A, reservoir.C, rate**order, tol / weight)
    if series is None:
        raise ValueError(
            f"reservoir: the series for {_NAMES[order]} overflows or does not settle within "
            f"{MAX_TERMS:,} terms; {remedy.replace('below', 'further below')}"
        )
    return Truncation(order, rate, overshoot, series.terms, series.tails * weight * SLACK)


def _bending(system: System, rate: float, overshoot: float) -> float:
    """K₂ with ‖D²ψʲ‖ ≤ K₂·rate^(2j), by the chain rule and a geometric sum."""
    second = system.psi.bounds(np.float64).size[2]
    return overshoot**3 * second / (rate * (rate - 1)) + overshoot * system.manifold.curvature


def _weight(system: System, observation: Observation, order: int, rate: float, overshoot: float) -> float:
    """A bound on the derivative of ω∘ψʲ over rate^(order·j), for every j."""
    size = observation.bounds(np.float64).size
    if order < 2:
        return size[order] * overshoot**order
    return size[2] * overshoot**2 + size[1] * _bending(system, rate, overshoot)


def rounding_error(
    system: System, observation: Observation, cut: Truncation, dtype: type, sum_type: type = np.float64
) -> float:
    """How far the kept terms, computed in ``dtype`` and added in ``sum_type``, can be from their exact sum."""
    unit = roundoff(sum_type)
    sizes = lengths(cut.coefficients.magnitude)
    weight = _weight(system, observation, cut.order, cut.rate, cut.overshoot)
    with np.errstate(over="ignore"):
        errors = _term_errors(system, observation, cut, dtype)
    # The second-order terms left out above are below a hundredth of these.
    summing = 1.01 * ((cut.terms + 3) * unit + roundoff(np.float64)) * sizes @ (weight + errors)
    return float(1.01 * sizes @ errors + summing + weight * lengths(cut.coefficients.rad).sum()) * SLACK


def _term_errors(system: System, observation: Observation, cut: Truncation, dtype: type) -> Array:
    """For each j, the error in the computed derivative of ω∘ψʲ, over rate^(order·j)."""
    psi, omega = system.psi.bounds(dtype), observation.bounds(dtype)
    unit, width, rate, K = roundoff(dtype), system.manifold.coordinates, cut.rate, cut.overshoot
    entry = _ENTRY_ROUNDOFFS * unit * width
    products = 4 * width**3 * unit

    # The computed backward orbit strays from the true one, since ψ amplifies the error of every step.
    step = (psi.rounding[0] + 3 * unit * (psi.size[0] + np.pi * width)) * (1 + system.manifold.curvature)
    growth = np.minimum(K * rate ** np.arange(cut.terms), 1e200)
    stray = entry * growth + step * (np.cumsum(growth) - growth)

    def error_in(bounds: Bounds, k: int) -> Array:
        """The error in a k-th derivative that is evaluated, with rounding, at a point that has strayed."""
        moved = np.minimum(bounds.size[k + 1] * stray, 2 * bounds.size[k])
        return moved + bounds.rounding[k] + products * bounds.size[k] * (k > 0)

    in_psi, in_omega = partial(error_in, psi), partial(error_in, omega)
    if cut.order == 0:
        return in_omega(0)
    # Rounded products of Dψ obey the same envelope as exact ones, with a slightly larger constant.
    K *= np.exp(cut.terms * K * (psi.rounding[1] + products * psi.size[1]) + entry)
    in_product = np.minimum(K * entry + K**2 / rate * np.cumsum(in_psi(1)), 2 * K)
    if cut.order == 1:
        return in_omega(1) * K + omega.size[1] * in_product
    K2 = _bending(system, rate, K)
    per_step = in_psi(1) * K2 + in_psi(2) * K**2 + 2 * psi.size[2] * K * in_product
    in_second = np.minimum(K * entry + K / (rate * (rate - 1)) * per_step, 2.01 * K2)
    return (
        in_omega(2) * K**2 + 2 * omega.size[2] * K * in_product + in_omega(1) * K2 + omega.size[1] * in_second
    )
