"""Time our code beside a peer's, and print the result as a Markdown table.

A *group* is a module of this folder with a function ``cases()`` that yields ``Case``s, or a function
``report()`` that returns Markdown of its own, or both. The first line of its docstring is its title.
A group that sets ``SLOW = True`` runs only when it is named.
"""

import math
import time
import tracemalloc
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

Clock = Callable[[], float]

_SHORTEST_SAMPLE = 0.02
_SECONDS_PER_CASE = 3.0


@dataclass(frozen=True)
class Case:
    """One piece of work. ``ours`` and ``peer`` take no arguments, and do ``per`` units of it."""

    name: str
    ours: Callable[[], object]
    peer: Callable[[], object] | None = None
    target: float | None = None
    """The ratio of the peer's time to ours that we aim for."""
    per: int = 1
    repeats: int = 7
    """The most samples to take. Slow cases stop sooner, but not before two."""
    note: str = ""


def peak_bytes(work: Callable[[], object]) -> int:
    """The most memory that ``work`` holds at once through Python and NumPy, which leaves out FLINT's."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def best_times(works: list[Callable[[], object]], repeats: int, clock: Clock) -> list[float]:
    """The least seconds a call of each, sampled in turn so that all meet the same load."""
    deadline = clock() + _SECONDS_PER_CASE
    best = [_sample(work, 1, clock) for work in works]
    for _ in range(repeats - 1):
        calls = [math.ceil(_SHORTEST_SAMPLE / max(seconds, 1e-6)) for seconds in best]
        best = [min(old, _sample(work, n, clock)) for old, work, n in zip(best, works, calls, strict=True)]
        if clock() > deadline:
            break
    return best


def _sample(work: Callable[[], object], calls: int, clock: Clock) -> float:
    start = clock()
    for _ in range(calls):
        work()
    return (clock() - start) / calls


def table(cases: Iterable[Case], clock: Clock = time.perf_counter) -> Iterator[str]:
    """The lines of the table, each as soon as it is measured."""
    yield "| case | ours | peer | ratio | target | peak memory | note |"
    yield "|---|--:|--:|--:|--:|--:|---|"
    for case in cases:
        ours, *peer = best_times([case.ours, *filter(None, [case.peer])], case.repeats, clock)
        compared = [duration(peer[0] / case.per), f"{peer[0] / ours:.3g}×"] if peer else ["", ""]
        missed = " **missed**" if peer and case.target and peer[0] / ours < case.target else ""
        target = f"{case.target:g}×{missed}" if case.target else ""
        memory = f"{peak_bytes(case.ours) / 1e6:.1f} MB"
        cells = [case.name, duration(ours / case.per), *compared, target, memory, case.note]
        yield f"| {' | '.join(cells)} |"


def duration(seconds: float) -> str:
    """Three digits, in the unit that suits them."""
    for unit, size in (("ns", 1e-9), ("µs", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s"
