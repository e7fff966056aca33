"""Entries of a report that end in one verdict, and not in a tally of trials."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from rctheory.campaign.entry import Entry, Plan, entry_outcome
from rctheory.campaign.evidence import Effort, Evidence
from rctheory.campaign.runner import Batch
from rctheory.campaign.seeds import derived_seed
from rctheory.verdict import Outcome, plain


@dataclass(frozen=True, kw_only=True)
class Study(Entry):
    """Give either ``run``, or ``parts`` with ``conclude``."""

    title: str
    description: str
    claims: tuple[str, ...] = ()
    """The claims that it bears on."""
    measurement: bool = False
    """A measurement is shown as met or missed, and leaves the outcome of the report alone."""
    run: Callable[[int, Effort], Evidence] | None = None
    """The whole study as one batch, from a seed and an effort."""
    parts: Callable[[Effort], Mapping[str, Callable[[int], Any]]] | None = None
    """Independent functions from a seed to data that JSON can hold, by name."""
    conclude: Callable[[Mapping[str, Any]], Evidence] | None = None
    """What the data of all the parts show."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.run is None) == (self.parts is not None) == (self.conclude is not None):
            raise ValueError(f"study {self.id} needs either run, or parts and conclude")

    def batches(self, plan: Plan) -> Iterator[Batch]:
        if self.run:
            yield Batch(self.id, partial(self.run, derived_seed(plan.seed, self.id), plan.effort))
        for name, part in self.parts(plan.effort).items() if self.parts else ():
            yield Batch(key := f"{self.id} {name}", partial(part, derived_seed(plan.seed, key)))

    def record(self, plan: Plan, results: Mapping[str, Any]) -> dict[str, Any]:
        if self.parts and self.conclude:
            data = {name: results[f"{self.id} {name}"] for name in self.parts(plan.effort)}
            evidence = plain(self.conclude(data))
        else:
            evidence = results[self.id]
        fields = ("id", "title", "description", "claims", "measurement")
        return {field: getattr(self, field) for field in fields} | _judged(evidence)


@dataclass(frozen=True, kw_only=True)
class Counterexample(Entry):
    belief: str
    """What it is tempting to believe."""
    explanation: str
    claim: str
    """The claim whose edge it marks."""
    run: Callable[[int], Evidence]
    """From a seed. The verdict holds when the counterexample reproduces."""

    def batches(self, plan: Plan) -> Iterator[Batch]:
        yield Batch(self.id, partial(self.run, derived_seed(plan.seed, self.id)))

    def record(self, plan: Plan, results: Mapping[str, Any]) -> dict[str, Any]:
        fields = ("id", "belief", "explanation", "claim")
        return {field: getattr(self, field) for field in fields} | _judged(results[self.id])


def _judged(evidence: Mapping[str, Any]) -> dict[str, Any]:
    verdict, controls = evidence["verdict"], evidence["controls"]
    missed = [control["name"] for control in controls if control["outcome"] != Outcome.FAILS]
    found = verdict["outcome"]
    return {
        "outcome": entry_outcome(1, found == Outcome.FAILS, found == Outcome.UNDECIDED, len(missed)),
        "basis": verdict["basis"],
        "reason": verdict["reason"] + "".join(f"; the control {name} was not rejected" for name in missed),
        "witness": verdict["witness"],
        "controls": {"trials": len(controls), "rejected": len(controls) - len(missed)},
        "tables": evidence["tables"],
        "figures": evidence["figures"],
    }
