"""A change of the reservoir's basis changes nothing that matters."""

from dataclasses import replace

import numpy as np

from rctheory.campaign.claim import Claim
from rctheory.claims.case import Case, case_cells
from rctheory.claims.controls import planted
from rctheory.claims.domain import ANY_SYSTEM
from rctheory.claims.illustrations import change_of_basis
from rctheory.claims.judging import all_within, largest_norm, within
from rctheory.reservoirs import LinearReservoir
from rctheory.theory.hypotheses import check_hypotheses
from rctheory.validation import Array
from rctheory.verdict import Basis, Outcome, Verdict


def _short(entries: Array) -> Array:
    """Rounded to 30 bits below the largest, so that products with small integers are exact."""
    unit = 2.0 ** (np.frexp(np.abs(entries).max())[1] - 30)
    return np.rint(entries / unit) * unit


def judge(case: Case) -> Verdict:
    rng, size = np.random.default_rng(case.seed), case.reservoir.size
    P = rng.permutation(np.eye(size) + np.tril(rng.integers(-1, 2, (size, size)), -1))
    A, C = _short(case.reservoir.A), _short(case.reservoir.C)
    if size > 1 and rng.random() < 0.3:
        # An unreachable pair, so that failed hypotheses are seen to be preserved too.
        A, C = np.pad(A[1:, 1:], (0, 1)), np.pad(C[1:], (0, 1))
        A = A if np.abs(np.linalg.eigvals(A)).max() < 0.9 else np.triu(A, 1)
    pair = LinearReservoir(A, C), LinearReservoir(P @ A @ np.rint(np.linalg.inv(P)), P @ C)

    f, g = (replace(case, reservoir=reservoir).synchronization() for reservoir in pair)
    allowed = 2 * np.linalg.norm(P, 2) * f.error_bound + g.error_bound
    image = within("f becomes P f", largest_norm(f(case.points()) @ P.T - g(case.points())), allowed)

    before, after = (check_hypotheses(case.system, reservoir).parts for reservoir in pair)
    changed = [old.name for old, new in zip(before, after, strict=True) if old.outcome != new.outcome]
    reason = f"hypotheses that changed: {', '.join(changed) or 'none'}"
    return all_within(
        "similarity", image, Verdict("hypotheses", Outcome.of(not changed), Basis.PROVED, reason)
    )


DOMAIN = replace(ANY_SYSTEM, shares=(0.1, 0.9))
CLAIM = Claim(
    id="similarity",
    title="The basis does not matter",
    statement="Replacing (A, C) by (PAP⁻¹, PC) turns f into P f and preserves every hypothesis.",
    method="P is a unimodular integer matrix, so the new pair is exact. Both synchronizations and the outcomes "
    "of all hypotheses are compared, also for unreachable pairs.",
    depends_on=("prop-2.3-i",),
    trials={"quick": 10, "default": 200, "thorough": 3000},
    draw=DOMAIN,
    domain=DOMAIN.described(),
    cells=case_cells,
    controls=[planted("f that depends on the basis", 0, 1e-3)],
    illustrate=change_of_basis,
    judge=judge,
)
