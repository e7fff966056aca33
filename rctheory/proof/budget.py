"""Limits on time and memory, and the threads that work within them."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, NoReturn, Self, TypeVar

from joblib import cpu_count

from rctheory.progress import progress_bar
from rctheory.validation import positive_number, whole_number

TIME_LIMIT, MEMORY_LIMIT = 600.0, 4e9

# Beyond this N, one call of LAPACK or BLAS can take a good part of a second.
LARGEST_QUICK_SIZE = 300

Item = TypeVar("Item")
Result = TypeVar("Result")


class Exhausted(Exception):
    """The work had to stop, for this reason."""

    def __init__(self, reason: str, advice: str) -> None:
        super().__init__(reason)
        self.reason, self.advice = reason, advice


class Budget:
    """Use it in a ``with`` block, which clears the progress bar."""

    def __init__(
        self,
        time_limit: float | None,
        memory_limit: float | None,
        jobs: int | None,
        progress: bool | None = False,
        max_cells: int | None = None,
    ) -> None:
        self._seconds = math.inf if time_limit is None else positive_number("time_limit", time_limit)
        self._bytes = math.inf if memory_limit is None else positive_number("memory_limit", memory_limit)
        self.jobs = cpu_count() if jobs is None else whole_number("jobs", jobs, most=1024)
        self._deadline = time.monotonic() + self._seconds
        self._cells = math.inf if max_cells is None else whole_number("max_cells", max_cells)
        self.spent = False
        """Whether a limit has been reached."""
        self._progress = progress
        self._bar: Any = None

    def __enter__(self) -> Self:
        if self._progress is not False:
            self._bar = progress_bar(show=self._progress, unit=" cells", miniters=0)
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def report(self, stage: str, cells: int = 0, note: str = "") -> None:
        """Say on the progress bar what is being done, and how large the cover is."""
        if self._bar is not None:
            self._bar.set_description(stage, refresh=False)
            self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(cells - self._bar.n)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """A block that no limit applies to, and whose time is not counted."""
        left, allowed = self._deadline - time.monotonic(), self._bytes
        self._deadline = self._bytes = math.inf
        yield
        self._deadline, self._bytes = time.monotonic() + left, allowed

    def check_time(self) -> None:
        if self._bar is not None:
            self._bar.update(0)
        if time.monotonic() > self._deadline:
            self._stop(f"the time limit of {self._seconds:g} s ran out", "raise the time limit")

    def check_memory(self, needed: float) -> None:
        if needed > self._bytes:
            reason = f"the memory limit of {self._bytes / 1e9:.3g} GB would be passed"
            self._stop(reason, "raise the memory limit")

    def _stop(self, reason: str, advice: str) -> NoReturn:
        self.spent = True
        raise Exhausted(reason, advice)

    def check(self, needed: float) -> None:
        self.check_time()
        self.check_memory(needed)

    def check_cells(self, count: int) -> None:
        if count > self._cells:
            self._stop(f"more than {self._cells:,} cells would be needed", "raise max_cells")

    def prepare(self, work: Callable[[], Result], size: int) -> Result:
        """The result of ``work`` on matrices of this size, without waiting past a limit or Ctrl-C for LAPACK.

        Work that is left behind stops when it next looks at the clock.
        """
        self.report("preparing")
        if size <= LARGEST_QUICK_SIZE:
            return work()
        pool = ThreadPoolExecutor(1, thread_name_prefix=__name__)
        try:
            task = pool.submit(work)
            while not wait([task], timeout=0.05).done:
                self.check_time()
            return task.result()
        except KeyboardInterrupt:
            self._deadline = -math.inf
            raise
        finally:
            pool.shutdown(wait=False)

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """The results in order, so that they do not depend on the number of threads."""
        if self.jobs == 1 or len(items) == 1:
            return [work(item) for item in items]
        with ThreadPoolExecutor(self.jobs) as pool:
            try:
                return list(pool.map(work, items))
            except KeyboardInterrupt:
                # The pool waits for its threads, which stop when they next look at the clock.
                self._deadline = -math.inf
                raise
