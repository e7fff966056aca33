"""The resolvent vectors of condition (i) are not always independent, and do not always exist."""

import math
from fractions import Fraction

import numpy as np

from rctheory.campaign.evidence import Evidence, Table
from rctheory.campaign.study import Counterexample
from rctheory.reservoirs import LinearReservoir
from rctheory.theory.rank import krylov_rank, resolvent_rank
from rctheory.verdict import Basis, Outcome, Verdict


def _proved(name: str, reproduced: bool, reason: str, *tables: Table) -> Evidence:
    return Evidence(Verdict(name, Outcome.of(reproduced), Basis.PROVED, reason), tables)


def too_many(seed: int) -> Evidence:
    reservoir = LinearReservoir.random(3, spectral_radius=0.5, rng=seed)
    three, four = (resolvent_rank(reservoir.A, reservoir.C, [0.5, -1, 1j, -1j][:m]) for m in (3, 4))
    reason = f"with N = 3, three multipliers give {three} and four give {four}"
    return _proved("too-many", three.full and not four.full, reason)


def spectrum(seed: int) -> Evidence:
    A, C = [[Fraction(1, 2), 0], [0, Fraction(1, 3)]], [1, 1]

    def exists(multiplier: Fraction) -> bool:
        try:
            resolvent_rank(A, C, [multiplier])
        except ValueError:
            return False
        return True

    outside, inside = exists(Fraction(2)), exists(Fraction(1, 2))
    words = {True: "exists", False: "does not exist"}
    reason = f"the inverse {words[outside]} for λ = 2 ∉ σ(A), and {words[inside]} for λ = 1/2 ∈ σ(A)"
    return _proved("spectrum", inside and not outside, reason)


def power(seed: int) -> Evidence:
    A, C = np.roll(np.eye(5), 1, axis=0) / 2, np.eye(5)[0]
    reachable, fixed, fifth = (
        krylov_rank(A, C),
        *(resolvent_rank(A, C, [0.8, 1.25], period=n) for n in (1, 5)),
    )
    reason = (
        f"the Krylov matrix has {reachable}; the vectors have {fixed} at period 1 and {fifth} at period 5"
    )
    return _proved("power", reachable.full and fixed.full and not fifth.full, reason)


def takens_resolvent(seed: int) -> Evidence:
    shift, periods = LinearReservoir.takens(7), range(1, 9)
    ranks = [resolvent_rank(shift.A, shift.C, [0.8, 1.25, -1], period=n).rank for n in periods]
    predicted = [min(3, math.ceil(7 / n)) for n in periods]
    rows = [["exact rank", *ranks], ["min(q, ⌈N/n⌉)", *predicted]]
    table = Table("The shift with N = 7, for q = 3 multipliers.", ["period n", *map(str, periods)], rows)
    reason = f"the ranks at periods 1 to 8 are {', '.join(map(str, ranks))}"
    return _proved("takens-resolvent", ranks == predicted and min(ranks) < 3, reason, table)


EXAMPLES = (
    Counterexample(
        id="too-many",
        belief="The resolvent vectors are independent for any number of multipliers.",
        explanation="More than N vectors of N entries are always dependent, so the proposition needs m ≤ N.",
        claim="prop-4.4-ii",
        run=too_many,
    ),
    Counterexample(
        id="spectrum",
        belief="The inverses exist when λ is not an eigenvalue of A.",
        explanation="That is how arXiv v1 words it, but I − λA is singular when 1/λ is an eigenvalue, as for "
        "A = diag(1/2, 1/3) and λ = 2. Either event has probability zero, so the almost-sure conclusion stands.",
        claim="prop-4.4-ii",
        run=spectrum,
    ),
    Counterexample(
        id="power",
        belief="Condition (ii), reachability, implies condition (i).",
        explanation="Half the cyclic shift of five nodes is reachable from e₁, but its fifth power is a multiple "
        "of the identity, so at period 5 all the resolvent vectors are parallel.",
        claim="thm-3.1",
        run=power,
    ),
    Counterexample(
        id="takens-resolvent",
        belief="The Takens shift always meets condition (i).",
        explanation="At period n its vectors have rank min(q, ⌈N/n⌉), because powers of Aⁿ soon vanish.",
        claim="thm-3.1",
        run=takens_resolvent,
    ),
)
