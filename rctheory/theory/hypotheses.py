"""The hypotheses of Theorems 3.1 and 4.1, one verdict each."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations
from typing import Literal

import numpy as np

from rctheory.numerics.exact_resolvent import period_rank
from rctheory.numerics.radius import RadiusBounds
from rctheory.reservoirs import LinearReservoir, Reservoir
from rctheory.systems.system import PeriodicOrbit, System
from rctheory.theory.conditioning import MAX_MULTIPRECISION_SIZE
from rctheory.theory.radius_conditions import STABILITY, RadiusCondition, judge, relation
from rctheory.theory.rank import Rank, exact_multipliers, resolvent_rank
from rctheory.theory.reservoir_checks import LARGEST_EXAMINED, exact_pair, reachability, require_reservoir
from rctheory.validation import instance
from rctheory.verdict import Basis, Outcome, Verdict

# Limits are roots and quotients of exact bounds; this covers their own rounding.
_SHRINK, _STRETCH = 1 - 1e-13, 1 + 1e-13


def check_hypotheses(
    system: System, reservoir: Reservoir, *, theorem: Literal["3.1", "4.1"] = "4.1"
) -> Verdict:
    """Whether Theorem 4.1, or only Theorem 3.1, applies to this system and reservoir.

    Each part is one hypothesis, with its margin and, if it fails, what to change. The theorems then promise
    an embedding, or an immersion, for a generic observation. They speak of linear reservoirs with one input on
    a compact manifold; `check_synchronization` takes any reservoir and system.

    >>> import rctheory as rc
    >>> reservoir = rc.LinearReservoir.random(7, spectral_radius=0.7, rng=0)
    >>> print(check_hypotheses(rc.systems.get("north-south"), reservoir).part("smoothness"))
    smoothness fails (proved): ρ(A)·Λ² = 1.09 with Λ = 1.25. Use a spectral radius below 0.64.
    """
    instance("system", system, System).require_inverse("check_hypotheses")
    reservoir = _covered(require_reservoir(reservoir))
    if theorem not in ("3.1", "4.1"):
        raise ValueError(f'theorem must be "3.1" or "4.1", not {theorem!r}')
    conditions = [STABILITY, _smoothness(system), *([_multiplier_bound(system)] if system.orbits else [])]
    stable, smooth, *bounded = judge(reservoir, conditions)
    contracting = next(
        iter(bounded), Verdict("multiplier-bound", Outcome.HOLDS, Basis.PROVED, "there are no multipliers")
    )
    invertible = all(
        (part.outcome, part.basis) == (Outcome.HOLDS, Basis.PROVED) for part in (stable, contracting)
    )
    on_orbits = [
        _distinct_multipliers(system),
        contracting,
        _resolvent_independence(system, reservoir, invertible),
    ]
    size = [_size(system, reservoir)] if theorem == "4.1" else []
    parts = [
        _finite_orbits(system),
        _dimension(system, reservoir),
        stable,
        smooth,
        *(_on_known_orbits(system, part) for part in on_orbits),
        reachability(reservoir),
        *(_on_known_orbits(system, part) for part in size),
    ]
    return Verdict.all_of(f"the hypothesis of Theorem {theorem}", parts)


def _covered(reservoir: Reservoir) -> LinearReservoir:
    if isinstance(reservoir, LinearReservoir) and reservoir.inputs == 1:
        return reservoir
    kind = f"has {reservoir.inputs} inputs" if isinstance(reservoir, LinearReservoir) else "is not linear"
    raise ValueError(
        f"the theorems cover linear reservoirs with one input, and this one {kind}; "
        "use check_synchronization, or prove_embedding for a proof"
    )


def _on_known_orbits(system: System, part: Verdict) -> Verdict:
    """What holds on some of the orbits is only sampled. A failure on one orbit stands."""
    if system.census == "complete" or part.outcome != Outcome.HOLDS:
        return part
    return replace(part, basis=Basis.SAMPLED, reason=f"{part.reason}, going by the orbits that are known")


def _finite_orbits(system: System) -> Verdict:
    truth, advice = {
        "complete": (True, ""),
        "infinite": (False, "the theorems do not cover this system; test the embedding with prove_embedding"),
        "partial": (None, "raise max_period, or use prove_embedding, which needs no list of orbits"),
    }[system.census]
    basis = Basis.SAMPLED if truth is None else Basis.PROVED
    return Verdict("finite-orbits", Outcome.of(truth), basis, system.census_note, advice=advice)


def _dimension(system: System, reservoir: LinearReservoir) -> Verdict:
    spare = reservoir.size - 2 * system.dimension
    reason = f"N = {reservoir.size} and 2q = {2 * system.dimension}"
    advice = "" if spare >= 0 else f"N must be at least {2 * system.dimension}"
    return Verdict("dimension", Outcome.of(spare >= 0), Basis.PROVED, reason, spare, advice=advice)


def _size(system: System, reservoir: LinearReservoir) -> Verdict:
    spare = reservoir.size - system.least_size
    complete = system.census == "complete"
    reason = f"N = {reservoir.size}, 2q = {2 * system.dimension} and ℓ {'=' if complete else '≥'} {system.period_lcm}"
    # ℓ grows with each orbit that is found, so only a complete list gives a size to aim for.
    advice = {
        "complete": f"N must exceed {system.least_size - 1}",
        "infinite": "no N will do, since there are infinitely many orbits; use prove_embedding",
        "partial": "no N can be advised while orbits may be missing; use prove_embedding, which needs no ℓ",
    }[system.census] * (spare < 0)
    return Verdict("size", Outcome.of(spare >= 0), Basis.PROVED, reason, spare, advice=advice)


def _largest(orbit: PeriodicOrbit, side: int) -> float:
    """A bound from below (side −1) or above (+1) on the largest modulus of a multiplier."""
    return max(float(np.abs(orbit.multipliers).max()) + side * orbit.multiplier_error, 1e-300)


def _smoothness(system: System) -> RadiusCondition:
    """ρ(A)·Λ² < 1 makes f twice differentiable. No orbit's multipliers can grow faster than Λ."""
    upper = system.growth.rate
    lower = max([1.0, *(_largest(orbit, -1) ** (1 / orbit.period) for orbit in system.orbits)])

    def reason(radius: RadiusBounds) -> str:
        low, high = radius.lower * lower * lower, radius.upper * upper * upper
        rate = (
            f"= {upper:.4g}"
            if upper < lower * (1 + 1e-5)
            else f"≥ {lower:.4g}"
            if low >= 1
            else f"≤ {upper:.4g}"
        )
        return f"ρ(A)·Λ² {relation(low, high)} with Λ {rate}"

    return RadiusCondition("smoothness", _SHRINK / upper**2, _STRETCH / lower**2, reason)


def _multiplier_bound(system: System) -> RadiusCondition:
    period = min(orbit.period for orbit in system.orbits)
    lower, largest, upper = (max(_largest(orbit, side) for orbit in system.orbits) for side in (-1, 0, 1))

    def reason(radius: RadiusBounds) -> str:
        with np.errstate(over="ignore"):
            low, high = np.multiply([lower, upper], np.power(radius, period))
        return f"λ_max·ρ(A)^n_min {relation(low, high)} with λ_max = {largest:.4g} and n_min = {period}"

    limits = _SHRINK * upper ** (-1 / period), _STRETCH * lower ** (-1 / period)
    return RadiusCondition("multiplier-bound", *limits, reason)


def _at(orbit: PeriodicOrbit) -> dict[str, object]:
    return {"point": orbit.point.tolist(), "period": orbit.period, "multipliers": orbit.multipliers.tolist()}


def _distinct_multipliers(system: System) -> Verdict:
    name = "distinct-multipliers"
    gaps = [abs(a - b) for orbit in system.orbits for a, b in combinations(orbit.multipliers, 2)]
    margin = float(min(gaps)) if gaps else None
    for truth, state in ((False, "repeat"), (None, "are too close to tell apart")):
        for orbit in system.orbits:
            if orbit.distinct is truth:
                reason = f"the multipliers {state} at {orbit.point.round(6).tolist()}"
                advice = "no reservoir changes this; perturb the system, or test the embedding directly"
                return Verdict(name, Outcome.of(truth), Basis.PROVED, reason, margin, _at(orbit), advice)
    return Verdict(name, Outcome.HOLDS, Basis.PROVED, "no orbit has a repeated multiplier", margin)


def _resolvent_independence(system: System, reservoir: LinearReservoir, invertible: bool) -> Verdict:
    """The rank is the same for all distinct multipliers, so it is found without them.

    Their rounded values serve only for the margin, and to try the inverses where those are not proved to exist.
    """
    name, q, margins, by_period = "resolvent-rank", system.dimension, [], {}
    basis, (A, C) = Basis.PROVED if invertible else Basis.SAMPLED, exact_pair(reservoir)
    ranks = {
        period: period_rank(A, C[:, 0], q, period) for period in {orbit.period for orbit in system.orbits}
    }
    for orbit in system.orbits:
        place = f"at {orbit.point.round(6).tolist()}, of period {orbit.period}"
        if orbit.distinct is None:
            reason = f"the multipliers may repeat {place}"
            return Verdict(
                name, Outcome.UNDECIDED, Basis.SAMPLED, reason, None, _at(orbit), "perturb the system"
            )
        try:
            if not invertible and reservoir.size <= MAX_MULTIPRECISION_SIZE:
                resolvent_rank(reservoir.A, reservoir.C, orbit.multipliers, period=orbit.period)
        except ValueError as error:
            advice = "use a smaller spectral radius"
            return Verdict(name, Outcome.FAILS, Basis.SAMPLED, f"{place}, {error}", None, _at(orbit), advice)
        if not orbit.distinct:
            reason = f"a repeated multiplier gives the same vector twice {place}"
            return Verdict(name, Outcome.FAILS, Basis.PROVED, reason, 0.0, _at(orbit))
        if ranks[orbit.period] < q:
            advice = "draw A and C from a regular law" * (reservoir.size >= q)
            reason = f"the {q} vectors have rank {ranks[orbit.period]} {place}"
            return Verdict(name, Outcome.FAILS, Basis.PROVED, reason, 0.0, _at(orbit), advice)
        result = Rank(q, q, reservoir.A, reservoir.C, (exact_multipliers(orbit.multipliers), orbit.period))
        measurable = reservoir.size <= MAX_MULTIPRECISION_SIZE and len(set(orbit.multipliers)) == q
        margins.append(_reciprocal_condition(result) if measurable else np.nan)
        by_period[orbit.period] = result
    # Fragility depends on the period, and not on the multipliers.
    fragile = reservoir.size <= LARGEST_EXAMINED and any(result.fragile for result in by_period.values())
    reason = f"rank {q} at every orbit" if system.orbits else "there are no orbits to check"
    margin = float(np.min(margins)) if margins and np.isfinite(margins).all() else None
    return Verdict(name, Outcome.HOLDS, basis, reason + ", but fragile" * fragile, margin)


def _reciprocal_condition(result: Rank) -> float:
    """NaN where no precision resolves it. The exact rank stands without it."""
    try:
        return float(1 / result.condition)
    except ValueError:
        return np.nan
