"""Judge a reported trial again."""

from __future__ import annotations

from typing import Any

from rctheory.campaign.cases import judge_case
from rctheory.campaign.stacks import exact_answers, stack_length, stack_verdict
from rctheory.claims.judging import CaseClaim
from rctheory.claims.registry import CLAIMS
from rctheory.claims.stack import Stack
from rctheory.reservoirs import as_law
from rctheory.validation import MAX_SIZE, whole_number
from rctheory.verdict import Verdict


def replay(
    claim: str, seed: int, *, law: Any = None, size: int | None = None, draws: int | None = None
) -> Verdict:
    """Judge again the trial that a report names. Proposition 4.4 also needs the law, size and draws of its batch.

    >>> str(replay("takens", 12345).outcome)
    'holds'
    """
    if claim not in CLAIMS:
        raise ValueError(f"claim must be one of {', '.join(CLAIMS)}, not {claim!r}")
    found, seed = CLAIMS[claim], whole_number("seed", seed, least=0)
    if isinstance(found, CaseClaim):
        return judge_case(found, seed)
    if law is None or size is None or draws is None:
        raise ValueError(f"law, size and draws are all needed to replay {claim}")
    size = whole_number("size", size, most=MAX_SIZE)
    stack = Stack.draw(as_law(law), size, whole_number("draws", draws, most=stack_length(size)), seed)
    return stack_verdict(found, stack, exact_answers(found, stack))
