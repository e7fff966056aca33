"""Run batches here, on all cores or on a cluster, and merge their results in a fixed order."""

from __future__ import annotations

import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

from joblib import Parallel, cpu_count, delayed, parallel_config
from joblib.externals.loky.process_executor import TerminatedWorkerError
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from rctheory.campaign.checkpoint import Checkpoint
from rctheory.campaign.tally import total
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
    progress: bool = False

    def __post_init__(self) -> None:
        if self.jobs is not None:
            whole_number("jobs", self.jobs, most=1024)


def run_batches(
    batches: Iterable[Batch], count: int, checkpoint: Checkpoint, workers: Workers
) -> dict[str, Any]:
    """The result for each key, going on from ``checkpoint`` and keeping it up to date."""
    remaining = (delayed(_perform)(batch) for batch in islice(batches, checkpoint.done, None))
    interval = 0.2 if sys.stderr.isatty() else 15
    saved = time.monotonic()
    with (
        _pool(workers, count - checkpoint.done) as pool,
        tqdm(
            total=count,
            initial=checkpoint.done,
            unit="batch",
            mininterval=interval,
            delay=1,
            disable=not workers.progress,
        ) as bar,
    ):
        for key, result in pool(remaining):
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


def _perform(batch: Batch) -> tuple[str, Any]:
    # One BLAS thread makes sums the same on every machine's count of cores, and leaves the others to workers.
    with threadpool_limits(1):
        return batch.key, plain(batch.work())


@contextmanager
def _pool(workers: Workers, batches: int) -> Iterator[Parallel]:
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", ".*tasks.*(cancelled|not used)", UserWarning)
        if workers.scheduler is None:
            jobs = max(1, min(workers.jobs or cpu_count(), batches))
            # Ctrl-C reaches the workers too; only this process should act on it.
            deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
            stack.enter_context(parallel_config("loky", n_jobs=jobs, inner_max_num_threads=1, **deaf))
        else:
            threads = sum(stack.enter_context(_client(workers.scheduler)).nthreads().values())
            stack.enter_context(parallel_config("dask", n_jobs=max(2, threads)))
        try:
            yield Parallel(return_as="generator", batch_size=1)
        except TerminatedWorkerError:
            raise MemoryError("A worker was killed; run again to resume, with fewer jobs.") from None


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("scheduler needs Dask, which the extra named cluster installs") from None
    return Client(address, timeout=10)
