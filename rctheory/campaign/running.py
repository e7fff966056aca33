"""Run the entries of a report, and gather what ``results.json`` holds."""

from __future__ import annotations

import os
import platform
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rctheory import __version__
from rctheory.campaign.checkpoint import open_checkpoint
from rctheory.campaign.claim import Claim
from rctheory.campaign.entry import Entry, Plan
from rctheory.campaign.fingerprint import claim_fingerprint, require_repeatable
from rctheory.campaign.results import FORMAT, SECTIONS, VERSION, entries, overall_outcome
from rctheory.campaign.runner import Batch, Workers, run_batches
from rctheory.campaign.seal import sealed
from rctheory.numerics.binomial import CONFIDENCE
from rctheory.verdict import plain

_LIBRARIES = ("numpy", "scipy", "numba", "mpmath", "python-flint", "sympy", "scikit-learn", "hypothesis")


def run_report(
    sections: Mapping[str, Sequence[Entry]],
    plan: Plan,
    workers: Workers,
    *,
    own: Sequence[Claim] = (),
    only: Sequence[str] = (),
    checkpoint: str | os.PathLike[str] | None = None,
    publish: Callable[[dict[str, Any]], object] | None = None,
) -> dict[str, Any]:
    """``own`` lists the claims among the entries that are the user's, and so may change between runs."""
    known = [entry.id for listed in sections.values() for entry in listed]
    if repeated := {name for name in known if known.count(name) > 1}:
        raise ValueError(f"claims must have different ids, but {', '.join(sorted(repeated))} is repeated")
    if unknown := set(only) - set(known):
        raise ValueError(f"only must name some of {', '.join(known)}, not {', '.join(sorted(unknown))}")
    chosen = {name: [e for e in sections.get(name, ()) if e.id in (only or known)] for name in SECTIONS}
    settings = vars(plan) | {"only": sorted(set(only)), "claims": [claim.id for claim in own]}
    versions = {"rctheory": __version__, "python": platform.python_version()}
    versions |= {library: version(library) for library in _LIBRARIES}

    def batches() -> Iterator[Batch]:
        """The claims come last: their batches are short, so the workers end together."""
        return (
            batch for name in reversed(SECTIONS) for entry in chosen[name] for batch in entry.batches(plan)
        )

    # Another NumPy may draw other numbers from the same seed.
    identity = settings | {"numpy": versions["numpy"]}
    for claim in own:
        require_repeatable(claim)
    if checkpoint is not None:
        identity["version of the claims' code fingerprint"] = list(map(claim_fingerprint, own))
    with open_checkpoint(None if checkpoint is None else Path(checkpoint), identity) as state:
        found = run_batches(batches(), sum(1 for _ in batches()), state, replace(workers, fresh=bool(own)))
        records = plain({name: [entry.record(plan, found) for entry in chosen[name]] for name in SECTIONS})
        heading = {
            "format": FORMAT,
            "version": VERSION,
            "settings": settings,
            "command": _command(plan, settings["only"], own),
            "versions": versions,
            "confidence": CONFIDENCE,
            "outcome": overall_outcome(entries(records)).value,
        }
        results = sealed(heading | records)
        if publish is not None:
            publish(results)
    return results


def _command(plan: Plan, only: list[str], own: Sequence[Claim]) -> str:
    if not all(claim.source for claim in own):
        given = {"rng": plan.seed, "effort": plan.effort, "trials": plan.trials, "only": only or None}
        options = ", ".join(f"{name}={value!r}" for name, value in given.items() if value is not None)
        return f"rc.verify(claims=[{', '.join(['claim'] * len(own))}], {options})"
    words = ["rctheory", "verify", "--seed", str(plan.seed), "--effort", plan.effort]
    words += ["--trials", str(plan.trials)] if plan.trials else []
    words += [word for claim in own for word in ("--claim", claim.source)]
    return shlex.join(words + [word for name in only for word in ("--only", name)])
