"""The format of ``results.json``: what makes one valid, and how an earlier version reads today."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

from rctheory.campaign.entry import entry_outcome
from rctheory.campaign.tally import failure_limits
from rctheory.numerics.binomial import CONFIDENCE
from rctheory.verdict import Basis, Outcome

FORMAT, VERSION = "rctheory-results", 2
SECTIONS = ("claims", "studies", "counterexamples", "edges", "experiments", "beyond")


def entries(results: Mapping[str, Any]) -> list[Any]:
    return [entry for section in SECTIONS for entry in results[section]]


def overall_outcome(found: Iterable[Mapping[str, Any]]) -> Outcome:
    """The worst outcome of any entry but the measurements."""
    return Outcome.worst(Outcome(entry["outcome"]) for entry in found if not entry.get("measurement"))


def upgraded(results: Mapping[str, Any]) -> dict[str, Any]:
    """The results with every key of the current version. Version 1 recorded no controls and no ranges."""
    if results["version"] == VERSION:
        return dict(results)
    none = {"controls": {"trials": 0, "rejected": 0}}

    def claim(old: Mapping[str, Any]) -> dict[str, Any]:
        proved = old["trials"] - old["undecided"] if old["basis"] == Basis.PROVED else 0
        limits = failure_limits(old["trials"], old["failures"], old["undecided"])
        return {**none, **limits, "proved": proved, "domain": {}, "control_replays": [], **old}

    studies = {
        name: [{**none, "claims": [], "measurement": False, **old} for old in results[name]]
        for name in ("studies", "experiments")
    }
    return {
        **results,
        **studies,
        "settings": {"trials": None, "claims": [], **results["settings"]},
        "claims": list(map(claim, results["claims"])),
        "counterexamples": [{**none, **old} for old in results["counterexamples"]],
        "edges": [],
        "beyond": [],
    }


def require_consistent(results: Mapping[str, Any]) -> None:
    """Refuse upgraded results whose outcomes and bounds do not follow from their counts."""
    for claim in (entry for entry in entries(results) if "statement" in entry):
        trials, failures, undecided = counts = [claim[key] for key in ("trials", "failures", "undecided")]
        missed = claim["controls"]["trials"] - claim["controls"]["rejected"]
        by_proof = 0 < claim["proved"] == trials - undecided
        whole = all(type(count) is int and count >= 0 for count in (*counts, missed, claim["proved"]))
        if not (
            whole
            and max(failures, claim["proved"]) + undecided <= trials
            and claim["outcome"] == entry_outcome(trials, failures, undecided, missed)
            and (by_proof or claim["basis"] != Basis.PROVED)
            and _has_limits(claim, failure_limits(*counts))
        ):
            raise ValueError(f"the outcome and bound of {claim['id']} do not follow from its counts")
    if results["confidence"] != CONFIDENCE:
        raise ValueError(f"its limits are at confidence {CONFIDENCE}, not {results['confidence']}")
    if results["outcome"] != overall_outcome(entries(results)):
        raise ValueError("the overall outcome does not follow from those of the entries")


def _has_limits(claim: Mapping[str, Any], limits: Mapping[str, Any]) -> bool:
    stated, true = ([each["failure_bound"], *each["interval"]] for each in (claim, limits))
    return all(math.isclose(*pair, rel_tol=1e-6) for pair in zip(stated, true, strict=True))
