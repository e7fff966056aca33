"""Work for the report that is not a tally of trials."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from rctheory.claims.evidence import Effort, Finding


@dataclass(frozen=True, kw_only=True)
class Study:
    """Independent measurements, which may run anywhere and in any order, and what they show together."""

    id: str
    title: str
    description: str
    claims: tuple[str, ...]
    """The claims that it bears on."""
    measurements: Callable[[Effort], Mapping[str, Callable[[int], Any]]]
    """Functions from a seed to data that JSON can hold, by name."""
    conclude: Callable[[Mapping[str, Any]], Finding]


@dataclass(frozen=True, kw_only=True)
class Counterexample:
    id: str
    belief: str
    """What it is tempting to believe."""
    explanation: str
    claim: str
    """The claim whose edge it marks."""
    run: Callable[[int], Finding]
    """From a seed. The verdict holds when the counterexample reproduces."""
