"""Forecast skill with default settings, beside a tuned ReservoirPy."""

import time
from collections.abc import Sequence
from functools import partial

import numpy as np

from benchmarks import _problems
from benchmarks._peer_forecaster import Peer, Settings
from benchmarks._problems import Problem
from rctheory import Forecaster
from rctheory.validation import Array

SLOW = True
SEEDS = (0, 1, 2)

# The peer's settings are the best of over 100 trials for each case, judged on samples past the training set.
CASES = {
    "Lorenz": (_problems.lorenz, Settings(1000, 0.191, 0.0413, 0.0995, 0.522, 1e-28)),
    "Lorenz, 1% noise": (
        partial(_problems.lorenz, noise=0.01),
        Settings(300, 0.912, 0.134, 0.254, 2.36, 1e-14),
    ),
    "Rössler": (_problems.rossler, Settings(1000, 0.491, 0.135, 0.523, 1.81, 1e-25)),
    "Santa Fe laser, in steps": (_problems.laser, Settings(1000, 0.633, 0.732, 0.0814, 0.358, 1e-15, 100)),
}


def our_valid_times(problem: Problem, seed: int) -> tuple[Array, float]:
    """The valid times of the default forecaster, and the seconds of CPU time that its fit took."""
    begun = time.process_time()
    model = Forecaster(rng=seed).fit(problem.training)
    seconds = time.process_time() - begun
    return problem.valid_times(model.forecast), seconds


def quartiles(by_seed: Sequence[Array]) -> str:
    """The median valid time and its quartiles, each the median over the seeds."""
    low, middle, high = np.median(np.percentile(by_seed, [25, 50, 75], axis=1), axis=1)
    return f"{middle:.1f} ({low:.1f}–{high:.1f})"


def cells(by_seed: Sequence[Array]) -> str:
    return f"{quartiles(by_seed)} | {', '.join(f'{np.median(times):.1f}' for times in by_seed)}"


def report() -> str:
    lines = ["| case | ours | by seed | ReservoirPy | by seed | our fit |", "|---|--:|--:|--:|--:|--:|"]
    for name, (make, settings) in CASES.items():
        problems = {seed: make(seed) for seed in SEEDS}
        ours, seconds = zip(*(our_valid_times(p, seed) for seed, p in problems.items()), strict=True)
        theirs = [p.valid_times(Peer(settings, p.training, seed).forecast) for seed, p in problems.items()]
        lines.append(f"| {name} | {cells(ours)} | {cells(theirs)} | {np.median(seconds):.0f} s |")
    return "\n".join(lines)
