"""Map a function over items on this machine's cores or on a Dask cluster, with the results in order."""

from __future__ import annotations

import multiprocessing
import os
import pickle
import signal
import threading
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from itertools import islice
from typing import Any

from joblib import Parallel, cpu_count, delayed, parallel_config
from joblib.externals.loky.process_executor import BrokenProcessPool, TerminatedWorkerError

SECONDS_WITHOUT_WORKERS = 20.0
# Tasks sent ahead of the one awaited, so that a long one leaves no worker idle.
_AHEAD, _AHEAD_PER_THREAD = 256, 8


def on_cores(
    work: Callable[[Any], Any], items: Iterable[Any], jobs: int | None, count: int, *, fresh: bool = False
) -> Generator[Any]:
    jobs = max(1, min(jobs or cpu_count(), count))
    # joblib reuses its processes while these arguments stay the same.
    start = {"initializer": _serve, "initargs": (os.getpid(), fresh and uuid.uuid4())}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*tasks.*(cancelled|not used)", UserWarning)
        with parallel_config("loky", n_jobs=jobs, inner_max_num_threads=1, **start):
            pool = Parallel(return_as="generator", batch_size=1)
        try:
            yield from pool(map(delayed(work), items))
        except TerminatedWorkerError:
            raise MemoryError("A worker was killed; run again to resume, with fewer jobs.") from None
        except (pickle.PicklingError, BrokenProcessPool) as error:
            raise ValueError(
                f"the work could not be sent to other processes, so use one job: {error}"
            ) from error


def _serve(parent: int, run: object) -> None:
    # Ctrl-C reaches the workers too; only the parent should act on it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A killed parent cannot stop its workers, so each watches for that."""
    if os.name == "nt" and (process := multiprocessing.parent_process()):
        process.join()
    else:
        while os.getppid() == parent:
            time.sleep(0.5)
    os._exit(1)


def on_cluster(work: Callable[[Any], Any], items: Iterable[Any], address: str) -> Generator[Any]:
    """Through Dask's own futures, because joblib's backend never returns once a task has erred."""
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError
    except ImportError:
        raise ValueError("scheduler needs Dask, which the extra named cluster installs") from None
    with Client(address, timeout=10, set_as_default=False) as client:
        # As bytes, since Dask would take a dataclass apart, and would load the user's code on the scheduler too.
        sent = (client.submit(_unpacked, work, _packed(item), pure=False) for item in items)
        pending = deque(islice(sent, _AHEAD + _AHEAD_PER_THREAD * sum(client.nthreads().values())))
        try:
            while pending:
                yield _awaited(pending.popleft(), client)
                pending.extend(islice(sent, 1))
        except KilledWorker:
            raise ConnectionError(
                "one batch killed every worker that tried it; give them more memory, and run again to resume"
            ) from None
        except (CancelledError, CommClosedError):
            raise ConnectionError(f"the scheduler at {address} was lost; run again to resume") from None


def _packed(item: Any) -> bytes:
    import cloudpickle

    try:
        return cloudpickle.dumps(item)
    except (TypeError, pickle.PicklingError) as error:
        raise ValueError(f"the work could not be sent to the cluster, so use one job: {error}") from error


def _unpacked(work: Callable[[Any], Any], packed: bytes) -> Any:
    try:
        item = pickle.loads(packed)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"a worker lacks code that the claim uses; install it there: {error}") from error
    return work(item)


def _awaited(future: Any, client: Any) -> Any:
    deadline = time.monotonic() + SECONDS_WITHOUT_WORKERS
    while True:
        try:
            return future.result(timeout=1)
        except TimeoutError:
            if future.status == "error":
                raise
        if client.status != "running":
            raise CancelledError
        if client.nthreads():
            deadline = time.monotonic() + SECONDS_WITHOUT_WORKERS
        elif time.monotonic() > deadline:
            raise ConnectionError(
                f"the cluster has had no workers for {SECONDS_WITHOUT_WORKERS:g} s; start some, and run again to resume"
            )
