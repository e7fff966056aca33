"""What the forecaster costs: time and memory to fit, and time to forecast."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from threadpoolctl import threadpool_limits

from benchmarks.harness import best_times, duration
from rctheory import Forecaster
from rctheory.systems import attractors

SLOW = True
RUNS = (("quick", 20_000), ("quick", 200_000), ("default", 20_000), ("default", 200_000))
STEPS = 1000


def row(effort: str, samples: int) -> str:
    series = attractors.lorenz(samples, discard=5000)[:, 0]
    begun = time.process_time()
    model = Forecaster(effort).fit(series)
    seconds = time.process_time() - begun
    with threadpool_limits(1):
        [forecast] = best_times([lambda: model.forecast(STEPS)], 5, time.process_time)
    kilobytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"| {effort} | {samples:,} | {seconds:.0f} s | {kilobytes / 1e3:.0f} MB | {duration(forecast / STEPS)} |"


def report() -> str:
    # A fresh process for each fit gives each its own peak memory. A spawned one would inherit this one's.
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
        rows = list(pool.map(row, *zip(*RUNS, strict=True)))
    return "\n".join(
        ["| effort | samples | fit | peak memory | forecast, a step |", "|---|--:|--:|--:|--:|", *rows]
    )
