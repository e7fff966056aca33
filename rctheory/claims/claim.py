"""What every claim states, and how its trials add up to an outcome."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from rctheory.verdict import Outcome

MOST_UNDECIDED = 0.02


@dataclass(frozen=True, kw_only=True)
class Claim:
    id: str
    title: str
    statement: str
    method: str
    """How one trial is judged."""
    depends_on: tuple[str, ...] = ()
    trials: Mapping[str, int]
    """How many a report judges, by effort."""


def claim_outcome(trials: int, failures: int, undecided: int) -> Outcome:
    """One failure refutes a claim, and too many undecided trials leave it open."""
    return (
        Outcome.FAILS
        if failures
        else Outcome.of((undecided <= MOST_UNDECIDED * trials and trials > 0) or None)
    )
