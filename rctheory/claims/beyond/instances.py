"""What the studies that prove one random instance at a time share."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from rctheory.numerics.binomial import binomial_interval, shown_interval
from rctheory.verdict import Basis, Outcome, Verdict

COLUMNS = ("draws", "proved", "failed", "undecided", "share proved, 95% interval")


def tally(outcomes: Iterable[str]) -> list[Any]:
    """One row of ``COLUMNS``."""
    counts = Counter(outcomes)
    low, high = binomial_interval(counts["holds"], counts.total())
    return [counts.total(), counts["holds"], counts["fails"], counts["undecided"], shown_interval(low, high)]


def mostly_proved(name: str, outcomes: Iterable[str], least: float, what: str) -> Verdict:
    """One failure counts, and too few proofs leave the matter open."""
    draws, proved, failed, *_ = tally(outcomes)
    truth = False if failed else proved >= least * draws or None
    reason = f"{what} for {proved:,} of {draws:,} draws" + f", and {failed} failed" * bool(failed)
    advice = f"at least {least:.0%} should be proved" if truth is None else ""
    return Verdict(name, Outcome.of(truth), Basis.PROVED if truth else Basis.SAMPLED, reason, advice=advice)


def unproved(name: str, outcome: str) -> Verdict:
    """A control is rejected when the prover does not pass it."""
    return Verdict(name, Outcome.of(outcome == Outcome.HOLDS), Basis.SAMPLED, f"the proof ended as {outcome}")
