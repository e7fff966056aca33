"""An entry of a report: batches to run, controls, and the rule that turns their results into an outcome."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, get_args

from rctheory.campaign.evidence import Effort
from rctheory.campaign.runner import Batch
from rctheory.validation import MAX_DRAWS, whole_number
from rctheory.verdict import Outcome

MOST_UNDECIDED = 0.02


@dataclass(frozen=True)
class Plan:
    """All that a run's results depend on, besides its entries."""

    seed: int
    effort: Effort = "default"
    trials: int | None = None
    """For each claim, in place of its own number."""

    def __post_init__(self) -> None:
        if self.effort not in get_args(Effort):
            raise ValueError(f"effort must be one of {', '.join(get_args(Effort))}, not {self.effort!r}")
        if self.trials is not None:
            object.__setattr__(self, "trials", trial_count(self.trials))


@dataclass(frozen=True, kw_only=True)
class Entry(ABC):
    id: str

    def __post_init__(self) -> None:
        if not isinstance(self.id, str) or not self.id.strip():
            raise ValueError(f"id must be a name, not {self.id!r}")

    @abstractmethod
    def batches(self, plan: Plan) -> Iterator[Batch]:
        """Work that may run anywhere and in any order. Each key starts with the id."""

    @abstractmethod
    def record(self, plan: Plan, results: Mapping[str, Any]) -> dict[str, Any]:
        """The entry as ``results.json`` holds it, from the result for each key."""


def entry_outcome(trials: int, failures: int, undecided: int, missed_controls: int = 0) -> Outcome:
    """One failure refutes. Too many undecided trials leave the entry open, as does a control not rejected."""
    if failures:
        return Outcome.FAILS
    return Outcome.of((trials > 0 and undecided <= MOST_UNDECIDED * trials and not missed_controls) or None)


def trial_count(trials: Any, name: str = "trials") -> int:
    """Also takes 1e5, which Python makes a float."""
    whole = int(trials) if isinstance(trials, float) and trials.is_integer() else trials
    return whole_number(name, whole, most=MAX_DRAWS)
