"""The whole campaign behind a report: every claim, study, counterexample and experiment."""

from __future__ import annotations

import os
import platform
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_args

from rctheory import __version__
from rctheory.campaign.cases import BINS_PER_DECADE, case_batches
from rctheory.campaign.checkpoint import open_checkpoint
from rctheory.campaign.grid import Grid, grid_batches
from rctheory.campaign.results import FORMAT, SECTIONS, VERSION
from rctheory.campaign.runner import Batch, Workers, run_batches
from rctheory.campaign.seeds import derived_seed
from rctheory.claims.claim import claim_outcome
from rctheory.claims.counterexamples import COUNTEREXAMPLES
from rctheory.claims.evidence import Effort, Figure, Panel, Series
from rctheory.claims.experiments import EXPERIMENTS
from rctheory.claims.judging import CaseClaim
from rctheory.claims.registry import CLAIMS
from rctheory.claims.stack import StackClaim
from rctheory.claims.studies import STUDIES
from rctheory.claims.study import Study
from rctheory.numerics.binomial import CONFIDENCE, upper_bound
from rctheory.validation import Seed, whole_seed
from rctheory.verdict import Outcome, plain

_LIBRARIES = ("numpy", "scipy", "numba", "mpmath", "python-flint", "sympy", "scikit-learn")


def verify(
    *,
    effort: Effort = "default",
    rng: Seed = 0,
    only: Sequence[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool = False,
    publish: Callable[[dict[str, Any]], object] | None = None,
) -> dict[str, Any]:
    """Judge every claim on independent draws, and return what ``results.json`` holds.

    ``only`` limits the run to the entries with these ids, which come out as they would in a full run. The
    results do not depend on ``jobs`` or ``scheduler``. The ``checkpoint`` file lets an interrupted run resume,
    and is kept until ``publish`` has dealt with the results.

    >>> claim = verify(effort="quick", only=["takens"], jobs=1)["claims"][0]
    >>> claim["outcome"], claim["trials"], round(claim["failure_bound"], 2)
    ('holds', 20, 0.14)
    """
    if effort not in get_args(Effort):
        raise ValueError(f"effort must be one of {', '.join(get_args(Effort))}, not {effort!r}")
    known = [*CLAIMS, *STUDIES, *COUNTEREXAMPLES, *(experiment.id for experiment in EXPERIMENTS)]
    if unknown := set(only) - set(known):
        raise ValueError(f"only must name some of {', '.join(known)}, not {', '.join(sorted(unknown))}")
    settings: dict[str, Any] = {"seed": whole_seed(rng), "effort": effort, "only": sorted(set(only))}
    versions = {"rctheory": __version__, "python": platform.python_version()}
    versions |= {library: version(library) for library in _LIBRARIES}
    chosen, workers = set(only or known), Workers(jobs, scheduler, progress)
    batches = partial(_batches, chosen, effort, settings["seed"])

    # Another NumPy may draw other numbers from the same seed.
    with open_checkpoint(
        None if checkpoint is None else Path(checkpoint), settings | {"numpy": versions["numpy"]}
    ) as state:
        sections = _sections(
            chosen, effort, run_batches(batches(), sum(1 for _ in batches()), state, workers)
        )
        command = f"rctheory verify --seed {settings['seed']} --effort {effort}"
        results = {
            "format": FORMAT,
            "version": VERSION,
            "settings": settings,
            "command": command + "".join(f" --only {name}" for name in settings["only"]),
            "versions": versions,
            "confidence": CONFIDENCE,
            "outcome": Outcome.worst(
                entry["outcome"] for entries in sections.values() for entry in entries
            ).value,
            **sections,
        }
        if publish is not None:
            publish(results)
    return results


def _batches(chosen: set[str], effort: Effort, seed: int) -> Iterator[Batch]:
    """Long jobs first, so that the workers end together."""
    for experiment in EXPERIMENTS:
        if experiment.id in chosen:
            yield Batch(experiment.id, partial(experiment.run, derived_seed(seed, experiment.id), effort))
    for example in COUNTEREXAMPLES.values():
        if example.id in chosen:
            yield Batch(example.id, partial(example.run, derived_seed(seed, example.id)))
    for study in STUDIES.values():
        for name, measure in study.measurements(effort).items() if study.id in chosen else ():
            yield Batch(key := f"{study.id} {name}", partial(measure, derived_seed(seed, key)))
    for claim in (claim for claim in CLAIMS.values() if claim.id in chosen):
        if isinstance(claim, CaseClaim):
            yield from case_batches(claim, claim.trials[effort], seed)
        else:
            yield from grid_batches(claim, effort, seed)


def _sections(
    chosen: set[str], effort: Effort, results: Mapping[str, Any]
) -> dict[str, list[dict[str, Any]]]:
    def entry(source: Any, finding: Any, *fields: str) -> dict[str, Any]:
        finding = plain(finding)
        verdict = {key: finding["verdict"][key] for key in ("outcome", "basis", "reason", "witness")}
        described = {field: getattr(source, field) for field in ("id", *fields)}
        return described | verdict | {"tables": finding["tables"], "figures": finding["figures"]}

    def concluded(study: Study) -> Any:
        return study.conclude({name: results[f"{study.id} {name}"] for name in study.measurements(effort)})

    sections = (
        [_claim_entry(claim, effort, results) for claim in CLAIMS.values() if claim.id in chosen],
        [
            entry(s, concluded(s), "title", "description", "claims")
            for s in STUDIES.values()
            if s.id in chosen
        ],
        [
            entry(c, results[c.id], "belief", "explanation", "claim")
            for c in COUNTEREXAMPLES.values()
            if c.id in chosen
        ],
        [entry(e, results[e.id], "title", "description") for e in EXPERIMENTS if e.id in chosen],
    )
    return plain(dict(zip(SECTIONS, sections, strict=True)))


def _claim_entry(claim: CaseClaim | StackClaim, effort: Effort, results: Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(claim, StackClaim):
        grid = Grid(claim, effort, results)
        tally, tables, figure = grid.regular, grid.tables(), grid.figure()
    else:
        tally, tables = results[claim.id], []
        figure = _margin_figure(claim, tally["counts"])
    trials, failures, undecided = (Counter(tally["counts"])[key] for key in ("trials", "fails", "undecided"))
    return {
        **{
            field: getattr(claim, field)
            for field in ("id", "title", "statement", "method", "depends_on", "basis")
        },
        "outcome": claim_outcome(trials, failures, undecided),
        "trials": trials,
        "failures": failures,
        "undecided": undecided,
        # An undecided trial might be a failure, so the bound counts it as one.
        "failure_bound": upper_bound(failures + undecided, trials),
        "replays": tally["replays"],
        "tables": tables,
        "figures": [figure],
    }


def _margin_figure(claim: CaseClaim, counts: Mapping[str, int]) -> Figure:
    bins = {int(key.split()[1]): count for key, count in counts.items() if key.startswith("margin ")}
    edges = range(min(bins, default=0), max(bins, default=0) + 2)
    shares = [sum(count for low, count in bins.items() if low < edge) / counts["trials"] for edge in edges]
    curve = Series("trials", [10 ** (edge / BINS_PER_DECADE) for edge in edges], shares)
    panel = Panel(
        "How close the trials came to failing", claim.margin_label, "share of trials below", [curve], "log"
    )
    return Figure(claim.id, f"The margins of the {counts['trials']:,} trials.", [panel])
