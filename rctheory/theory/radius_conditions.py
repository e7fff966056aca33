"""Verdicts on conditions that bound the spectral radius, and the words for proved bounds."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

from rctheory.numerics.radius import RadiusBounds
from rctheory.numerics.spectrum import radius_recurs
from rctheory.reservoirs import LinearReservoir
from rctheory.verdict import Basis, Outcome, Verdict

# A spectral radius from float64 eigenvalues decides nothing this close to a limit.
_TOO_CLOSE = 1e-7


@dataclass(frozen=True)
class RadiusCondition:
    """A condition that holds when ρ(A) < ``safe`` and fails when ρ(A) ≥ ``unsafe``."""

    name: str
    safe: float
    unsafe: float
    reason: Callable[[RadiusBounds], str]


STABILITY = RadiusCondition("stability", 1.0, 1.0, lambda radius: f"ρ(A) {relation(*radius, digits=6)}")


def judge(reservoir: LinearReservoir, conditions: Sequence[RadiusCondition]) -> list[Verdict]:
    """A verdict on each condition. One that is proved takes its reason and margin from proved bounds alone."""
    limits = {limit for condition in conditions for limit in (condition.safe, condition.unsafe) if limit > 0}
    bounds = reservoir.radius_bounds(sorted(limits))
    return [_verdict(condition, bounds, reservoir) for condition in conditions]


def _verdict(condition: RadiusCondition, bounds: RadiusBounds, reservoir: LinearReservoir) -> Verdict:
    safe, unsafe, basis, reason = condition.safe, condition.unsafe, Basis.PROVED, condition.reason(bounds)
    truth: bool | None
    if bounds.upper < safe:
        truth, radius = True, bounds.upper
    elif bounds.lower >= unsafe:
        truth, radius = False, bounds.lower
    else:
        basis, radius = Basis.SAMPLED, min(max(reservoir.spectral_radius, bounds.lower), bounds.upper)
        truth = (
            True
            if radius < safe * (1 - _TOO_CLOSE)
            else False
            if radius > unsafe * (1 + _TOO_CLOSE)
            else None
        )
        if truth is False and not radius_recurs(reservoir.A, radius):
            # Rounding scatters a nearly defective eigenvalue, which inflates the radius.
            reason += ", and rounding decides its float64 eigenvalues"
            advice = "use a matrix that is further from defective, or a smaller one"
            return Verdict(condition.name, Outcome.UNDECIDED, basis, reason, advice=advice)
        if truth is not None:
            reason = f"{condition.reason(RadiusBounds(radius, radius))}, going by float64 eigenvalues"
    advice = "" if truth else f"use a spectral radius below {readable_limit(safe)}"
    return Verdict(condition.name, Outcome.of(truth), basis, reason, safe - radius, advice=advice)


def relation(lower: float, upper: float, *, digits: int = 3) -> str:
    """What bounds say of a number, in figures that never put it on the wrong side of 1.

    >>> [relation(*ends) for ends in [(0.7111, 0.7112), (0.6, 0.9991), (1.019, 2), (0.5, 2), (0.99996, 0.99996)]]
    ['= 0.711', '≤ 0.9991', '≥ 1.01', 'lies between 0.5 and 2', '= 0.99996']
    """
    if lower < 1 <= upper:
        return f"lies between {at_least(lower, 4)} and {_rounded(upper, 4, ROUND_CEILING)}"
    longer = range(digits + 1, 18)
    for count in (*range(digits, 2, -1), *longer):
        text = f"{upper:.{count}g}"
        if text == f"{lower:.{count}g}" and (float(text) < 1) == (upper < 1):
            return f"= {text}"
    if lower >= 1:
        return f"≥ {at_least(lower, min(digits, 4))}"
    return f"≤ {at_most(upper, min(digits, 4))}"


def at_most(bound: float, digits: int = 3) -> str:
    """A number below 1, rounded up to at least so many digits, and to enough that it stays below 1."""
    return next(text for count in range(digits, 18) if (text := _rounded(bound, count, ROUND_CEILING)) != "1")


def at_least(bound: float, digits: int = 3) -> str:
    return _rounded(bound, digits, ROUND_FLOOR)


def _rounded(number: float, digits: int, direction: str) -> str:
    if math.isinf(number):
        return "∞"
    return f"{float(Context(digits, direction).create_decimal(repr(float(number)))):.{digits}g}"


def readable_limit(limit: float) -> str:
    """Four digits, rounded down but for the 10⁻⁶ that rigorous bounds give away."""
    return f"{Context(4, ROUND_FLOOR).create_decimal(limit * (1 + 1e-6)).normalize():f}"
