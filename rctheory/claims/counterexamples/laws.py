"""Proposition 4.4 needs entries that are mutually independent and have no atoms."""

from fractions import Fraction
from typing import Any

import numpy as np

from rctheory.campaign.evidence import Evidence, Table
from rctheory.campaign.study import Counterexample
from rctheory.claims.enumeration import failure_probability
from rctheory.claims.stack import Stack
from rctheory.claims.statements import prop_4_4_i
from rctheory.reservoirs import as_law
from rctheory.reservoirs.atoms import heaviest_atom
from rctheory.theory.rank import krylov_rank
from rctheory.verdict import Basis, Outcome, Verdict

_DRAWS = 2000


def atoms(seed: int) -> Evidence:
    exact = {size: failure_probability("rademacher", size) for size in (2, 3, 4)}
    reason = ", ".join(f"{probability} for N = {size}" for size, probability in exact.items())
    reproduced = Outcome.of(all(exact.values()))
    return Evidence(
        Verdict("atoms", reproduced, Basis.PROVED, f"the rank is deficient with probability {reason}")
    )


def float_atoms(seed: int) -> Evidence:
    rows: list[list[Any]] = []
    for law in map(as_law, ("gamma(0.001)", "beta(0.01, 0.01)")):
        failed = 1 - prop_4_4_i.holds(Stack.draw(law, 2, _DRAWS, seed)).mean()
        rows.append([law.name, *(heaviest_atom(law, rng=seed) or (None, 0.0)), failed])
    reason = "; ".join(
        f"{name} gives exactly {value} in {share:.0%} of draws" for name, value, share, _ in rows
    )
    reproduced = Outcome.of(all(share > 0.1 and failed > 0 for *_, share, failed in rows))
    columns = ["law", "atom", "its share", "deficient share at N = 2"]
    table = Table(f"Atoms in float64, and their effect on {_DRAWS:,} pairs.", columns, rows)
    return Evidence(Verdict("float-atoms", reproduced, Basis.SAMPLED, reason), [table])


def pairwise_independent_pair(rng: np.random.Generator) -> tuple[list[list[Fraction]], list[Fraction]]:
    """In rationals, because rounding any of these products would hide the dependence."""
    u1, u2, u3, b, d = map(Fraction, rng.random(5))
    C = [Fraction(2 ** float(u1)), Fraction(2 ** float(u2))]
    ratio = C[1] / C[0] if C[1] >= C[0] else 2 * C[1] / C[0]
    return [[(d + u3 - b * ratio) % 1, b], [ratio * u3, d]], C


def pairwise(seed: int) -> Evidence:
    rng = np.random.default_rng(seed)
    pairs = [pairwise_independent_pair(rng) for _ in range(_DRAWS)]
    deficient = sum(not krylov_rank(A, C).full for A, C in pairs) / _DRAWS
    entries = np.array([[*A[0], *A[1], *C] for A, C in pairs], dtype=float)
    correlation = np.abs(np.corrcoef(entries.argsort(axis=0).argsort(axis=0).T) - np.eye(6)).max()
    reason = (
        f"{deficient:.0%} of {_DRAWS:,} draws are exactly deficient, while no two entries have a rank "
        f"correlation above {correlation:.2f}"
    )
    reproduced = Outcome.of(bool(deficient > 0 and correlation < 6 / _DRAWS**0.5))
    return Evidence(Verdict("pairwise", reproduced, Basis.SAMPLED, reason))


EXAMPLES = (
    Counterexample(
        id="atoms",
        belief="Any independent, identically distributed entries will do.",
        explanation="With entries ±1, listing every pair shows that the Krylov matrix is often singular.",
        claim="prop-4.4-i",
        run=atoms,
    ),
    Counterexample(
        id="float-atoms",
        belief="A law without atoms has none in float64.",
        explanation="A law that is concentrated enough piles its mass onto single floats, and then behaves "
        "like an atomic law. The proposition is about real numbers, and is not contradicted.",
        claim="prop-4.4-i",
        run=float_atoms,
    ),
    Counterexample(
        id="pairwise",
        belief="Pairwise independence of the entries is enough.",
        explanation="Take U₁, …, U₅ uniform on [0, 1), C = (2^U₁, 2^U₂), and T = C₂/C₁, doubled if it is below 1. "
        "Put b = U₄, d = U₅, c = T·U₃ and a = frac(d + U₃ − bT). The entries of C and of A = [[a, b], [c, d]] have "
        "no atoms and are independent in pairs, yet C is often an eigenvector of A.",
        claim="prop-4.4-i",
        run=pairwise,
    ),
)
