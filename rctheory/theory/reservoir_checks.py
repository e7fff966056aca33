"""The hypotheses that concern the reservoir alone."""

from __future__ import annotations

from decimal import ROUND_FLOOR, Context

from rctheory.numerics.powers import radius_below
from rctheory.reservoirs import LinearReservoir
from rctheory.theory.rank import krylov_rank
from rctheory.validation import instance
from rctheory.verdict import Basis, Outcome, Verdict

# A spectral radius from float64 eigenvalues decides nothing this close to a limit.
_TOO_CLOSE = 1e-7


def check_reservoir(reservoir: LinearReservoir) -> Verdict:
    """Whether ρ(A) < 1 and C, AC, …, A^(N−1)C are independent: what the theorems need for every system.

    >>> print(check_reservoir(LinearReservoir([[0.5, 0], [0, 0.5]], [1, 1])).part("reachability").reason)
    Krylov rank 1 of 2
    """
    instance("reservoir", reservoir, LinearReservoir)
    return Verdict.all_of("the hypothesis on the reservoir", [stability(reservoir), reachability(reservoir)])


def stability(reservoir: LinearReservoir) -> Verdict:
    return radius_condition("stability", reservoir, 1.0, 1.0, f"ρ(A) = {reservoir.spectral_radius:.6g}")


def reachability(reservoir: LinearReservoir) -> Verdict:
    result = krylov_rank(reservoir.A, reservoir.C)
    reason, advice = f"Krylov rank {result.rank} of {result.size}", ""
    if not result.full:
        advice = "draw every entry of A and C independently from a regular law"
    elif result.fragile:
        reason += ", but fragile"
        advice = "the pair is within rounding of an unreachable one, so do not rely on this rank in float64"
    witness = {"rank": result.rank, "fragile": result.fragile}
    return Verdict(
        "reachability", Outcome.of(result.full), Basis.PROVED, reason, result.distance, witness, advice
    )


def radius_condition(
    name: str, reservoir: LinearReservoir, safe: float, unsafe: float, reason: str
) -> Verdict:
    """A condition that holds when ρ(A) < ``safe`` and fails when ρ(A) ≥ ``unsafe``."""
    A, estimate = reservoir.dense_A, reservoir.spectral_radius
    below = radius_below(A, safe) if safe > 0 else False
    reaches = below is False and (unsafe == safe or radius_below(A, unsafe) is False)
    truth: bool | None
    if below or reaches:
        truth, basis = bool(below), Basis.PROVED
    elif below is None and estimate < safe * (1 - _TOO_CLOSE):
        truth, basis = True, Basis.SAMPLED
    else:
        truth, basis = (False if estimate > unsafe * (1 + _TOO_CLOSE) else None), Basis.SAMPLED
    advice = "" if truth else f"use a spectral radius below {readable_limit(safe)}"
    return Verdict(name, Outcome.of(truth), basis, reason, safe - estimate, advice=advice)


def readable_limit(limit: float) -> str:
    """Four digits, rounded down but for the 10⁻⁶ that rigorous bounds give away."""
    return f"{Context(4, ROUND_FLOOR).create_decimal(limit * (1 + 1e-6)).normalize():f}"
