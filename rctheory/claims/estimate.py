"""The probability that Proposition 4.4 fails, for any law and size."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from rctheory.campaign.checkpoint import open_checkpoint
from rctheory.campaign.entry import trial_count
from rctheory.campaign.runner import Workers, run_batches
from rctheory.campaign.seeds import derived_seed
from rctheory.campaign.tally import Replay
from rctheory.claims.stack import is_named, stack_length
from rctheory.claims.statements import prop_4_4_i, prop_4_4_ii
from rctheory.numerics.binomial import CONFIDENCE, binomial_interval
from rctheory.reservoirs import Law, as_law
from rctheory.reservoirs.atoms import heaviest_atom
from rctheory.validation import MAX_SIZE, Seed, positive_number, whole_number, whole_seed
from rctheory.verdict import Outcome

# Starting worker processes takes as long as this many batches.
_BATCHES_WORTH_WORKERS = 40


@dataclass(frozen=True)
class Estimate:
    claim: str
    law: str
    size: int
    seed: int
    trials: int
    failures: int
    confidence: float
    interval: tuple[float, float]
    """The exact two-sided (Clopper–Pearson) interval for the probability of failure."""
    cause: str
    """Why draws fail, if any do."""
    replays: tuple[Replay, ...]

    @property
    def probability(self) -> float:
        return self.failures / self.trials

    def __str__(self) -> str:
        low, high = self.interval
        return (
            f"{self.claim} failed in {self.failures:,} of {self.trials:,} draws from {self.law} with N = {self.size}: "
            f"probability {self.probability:.4g}, {self.confidence * 100:g}% interval {low:.4g} to {high:.4g}. "
            f"{self.cause}"
        ).rstrip()


def estimate(
    law: Any,
    size: int,
    draws: int,
    *,
    part: Literal["i", "ii"] = "i",
    confidence: float = CONFIDENCE,
    rng: Seed = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
) -> Estimate:
    """Draw pairs (A, C) from ``law`` and decide Proposition 4.4 (i) or (ii) exactly for each.

    The result depends on ``rng`` but not on ``jobs`` or on ``scheduler``, the address of a Dask cluster.
    With a ``checkpoint`` file, an interrupted run resumes where it stopped.

    >>> low, high = estimate("rademacher", 2, 10_000).interval
    >>> low < 3 / 8 < high
    True
    """
    if part not in ("i", "ii"):
        raise ValueError(f'part must be "i" or "ii", not {part!r}')
    if positive_number("confidence", confidence) >= 1:
        raise ValueError(f"confidence must be below 1, not {confidence}")
    claim, law, seed = (prop_4_4_i if part == "i" else prop_4_4_ii).CLAIM, as_law(law), whole_seed(rng)
    claim = replace(claim, source=claim.id if is_named(law) else "")
    size, draws = whole_number("size", size, most=MAX_SIZE), trial_count(draws, "draws")
    count = -(-draws // stack_length(size))
    workers = Workers(1 if jobs is None and count < _BATCHES_WORTH_WORKERS else jobs, scheduler, progress)
    settings = {"claim": claim.id, "law": law.name, "size": size, "draws": draws, "seed": seed}
    # Two laws can share a name, and another NumPy may draw other numbers from the same seed.
    settings |= {"law fingerprint": law.fingerprint, "numpy": np.__version__}
    with open_checkpoint(None if checkpoint is None else Path(checkpoint), settings) as state:
        results = run_batches(claim.cell_batches(law, size, draws, seed), count, state, workers)
    tally = results[claim.cell_key(law, size)]
    trials, failures = tally["counts"]["trials"], tally["counts"][Outcome.FAILS]
    interval = binomial_interval(failures, trials, confidence)
    cause = _cause(law, seed) if failures else ""
    return Estimate(
        claim.id, law.name, size, seed, trials, failures, confidence, interval, cause, tuple(tally["replays"])
    )


def _cause(law: Law, seed: int) -> str:
    if not law.regular:
        return "The law has atoms, so the proposition does not apply to it."
    if (atom := heaviest_atom(law, rng=derived_seed(seed, "atoms"))) is None:
        return "The law is regular and no atom was found in float64; replay a failure to see its matrices."
    value, share = atom
    return (
        f"The cause is atoms in float64: the law is regular, but {share * 100:.3g}% of its draws round to exactly "
        f"{value!r}. The proposition, which is about real numbers, is not contradicted."
    )
