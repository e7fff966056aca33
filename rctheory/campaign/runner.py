"""Run batches here, on all cores or on a cluster, and merge their results in a fixed order."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

from threadpoolctl import ThreadpoolController

from rctheory.campaign.checkpoint import Checkpoint
from rctheory.campaign.tally import total
from rctheory.campaign.workers import on_cluster, on_cores
from rctheory.progress import progress_bar
from rctheory.validation import whole_number
from rctheory.verdict import plain

_SECONDS_BETWEEN_SAVES = 1.0


@dataclass(frozen=True)
class Batch:
    key: str
    """Batches that share a key return tallies, which are added up."""
    work: Callable[[], Any]


@dataclass(frozen=True)
class Workers:
    """Where a campaign runs. None of this changes its results."""

    jobs: int | None = None
    scheduler: str | None = None
    progress: bool | None = None
    fresh: bool = False
    """Whether to start new processes. Those of an earlier run keep modules that the user may since have edited."""

    def __post_init__(self) -> None:
        if self.jobs is not None:
            whole_number("jobs", self.jobs, most=1024)


def run_batches(
    batches: Iterable[Batch], count: int, checkpoint: Checkpoint, workers: Workers
) -> dict[str, Any]:
    """The result for each key, going on from ``checkpoint`` and keeping it up to date."""
    remaining = islice(batches, checkpoint.done, None)
    if workers.scheduler is None:
        finished = on_cores(_perform, remaining, workers.jobs, count - checkpoint.done, fresh=workers.fresh)
    else:
        finished = on_cluster(_perform, remaining, workers.scheduler)
    look: dict[str, Any] = {"unit": "batch", "mininterval": 0.2 if sys.stderr.isatty() else 15}
    saved = time.monotonic()
    with (
        closing(finished),
        progress_bar(show=workers.progress, total=count, initial=checkpoint.done, **look) as bar,
    ):
        for key, result in finished:
            results = checkpoint.results
            results[key] = total([results[key], result]) if key in results else result
            checkpoint.done += 1
            bar.set_description_str(key.split()[0].ljust(16), refresh=False)
            bar.update()
            # Only here, where the count and the results are known to agree, and never in an interrupt handler.
            if time.monotonic() - saved > _SECONDS_BETWEEN_SAVES:
                checkpoint.save()
                saved = time.monotonic()
    checkpoint.save()
    return checkpoint.results


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding them takes longer than a short batch, and only an import can add one."""
    return ThreadpoolController()


def _perform(batch: Batch) -> tuple[str, Any]:
    # One BLAS thread makes sums the same on every machine's count of cores, and leaves the others to workers.
    with _thread_pools(len(sys.modules)).limit(limits=1):
        return batch.key, plain(batch.work())
