"""The hypotheses that concern the reservoir alone."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from rctheory.numerics import exact_krylov
from rctheory.numerics.entries import Entries
from rctheory.numerics.rational import Exact, integers_and_unit
from rctheory.reservoirs import LinearReservoir, Reservoir
from rctheory.theory.radius_conditions import STABILITY, judge
from rctheory.theory.rank import Rank
from rctheory.verdict import Basis, Outcome, Verdict

LARGEST_EXAMINED = 1500
"""Above this size a verdict leaves out the distance to an unreachable pair, which costs N³."""


def check_reservoir(reservoir: Reservoir) -> Verdict:
    """What can be said of a reservoir whatever drives it.

    The part ``echo-state`` says whether it forgets its start under every input. A linear reservoir also has
    ``stability``, ρ(A) < 1, and ``reachability``, that C, AC, …, A^(N−1)C span all N directions.

    >>> print(check_reservoir(LinearReservoir([[0.5, 0], [0, 0.5]], [1, 1])).part("reachability").reason)
    Krylov rank 1 of 2
    >>> from rctheory import TanhReservoir
    >>> print(check_reservoir(TanhReservoir.random(30, spectral_radius=0.6, rng=0)).part("echo-state"))
    echo-state holds (proved): under every input, each step contracts one norm by a factor of at most 0....
    """
    reservoir = require_reservoir(reservoir)
    if isinstance(reservoir, LinearReservoir):
        parts = _linear_parts(reservoir)
    else:
        from rctheory.theory.echo_state import echo_state

        parts = [echo_state(reservoir)]
    return Verdict.all_of("the hypothesis on the reservoir", parts)


def require_reservoir(reservoir: Reservoir) -> Reservoir:
    if not isinstance(reservoir, Reservoir):
        raise ValueError(
            f"reservoir must be a LinearReservoir or a TanhReservoir, not a {type(reservoir).__name__}; "
            "as_reservoir converts a ReservoirPy node"
        )
    return reservoir


def _linear_parts(reservoir: LinearReservoir) -> list[Verdict]:
    stable = stability(reservoir)
    reason = {
        Outcome.HOLDS: "a stable linear reservoir forgets its start under every input",
        Outcome.FAILS: "an unstable linear reservoir does not forget its start",
        Outcome.UNDECIDED: "a linear reservoir forgets its start only if it is stable",
    }[stable.outcome]
    return [stable, reachability(reservoir), replace(stable, name="echo-state", reason=reason)]


def stability(reservoir: LinearReservoir) -> Verdict:
    return judge(reservoir, [STABILITY])[0]


def reachability(reservoir: LinearReservoir) -> Verdict:
    rank, size = exact_rank(reservoir), reservoir.size
    result, examined = Rank(rank, size, reservoir.A, reservoir.C), rank < size or size <= LARGEST_EXAMINED
    reason, advice = f"Krylov rank {rank} of {size}", ""
    if not result.full:
        advice = "draw every entry of A and C independently from a regular law"
    elif examined and result.fragile:
        reason += ", but fragile"
        advice = "the pair is within rounding of an unreachable one, so do not rely on this rank in float64"
    margin, fragile = (result.distance, result.fragile) if examined else (None, None)
    witness = {"rank": rank, "fragile": fragile}
    return Verdict("reachability", Outcome.of(result.full), Basis.PROVED, reason, margin, witness, advice)


def exact_rank(reservoir: LinearReservoir) -> int:
    """The Krylov rank of the reservoir as it was given."""
    A, C, leak = reservoir.unfolded or (reservoir.A, reservoir.input_matrix, 1.0)
    # One leak for all units only shifts and scales the pair, which changes no rank.
    return exact_krylov.krylov_rank(*(exact_pair(reservoir) if np.ndim(leak) else (A, C)))


def exact_pair(reservoir: LinearReservoir) -> tuple[Entries, Exact]:
    """A, and a multiple of C of shape (N, d), with the leak folded in and nothing rounded."""
    if reservoir.unfolded is None:
        return Entries.of(reservoir.A), reservoir.input_matrix
    A, C, leak = reservoir.unfolded
    rates = integers_and_unit(np.full((reservoir.size, 1), np.reshape(leak, (-1, 1))))[0]
    return Entries.of(A).leaky(leak), rates * integers_and_unit(C)[0]
