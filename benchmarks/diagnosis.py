"""The largest Lyapunov exponent from 5,000 samples beside nolds, and series that must not be called chaotic

nolds is given the best of a grid of settings for each row, chosen with the true exponent in hand.
"""

import runpy
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

import rctheory as rc
from benchmarks.harness import duration
from rctheory.systems.attractors import LORENZ_EXPONENT, henon, lorenz

SLOW = True
SAMPLES = 5000
Rng = np.random.Generator


def _logistic(rng: Rng) -> np.ndarray:
    values = [rng.uniform(0.1, 0.9)]
    while len(values) < SAMPLES:
        values.append(4 * values[-1] * (1 - values[-1]))
    return np.array(values)


def _lorenz(rng: Rng, step: float) -> np.ndarray:
    return lorenz(SAMPLES, step=step, substeps=round(200 * step), start=rng.uniform(1, 9, 3), discard=2000)[
        :, 0
    ]


# How each is drawn, its exponent for one sample, and for nolds the delays, their lag and the steps to follow.
CHAOTIC = {
    "logistic": (_logistic, np.log(2), [(1, 1, 4), (2, 1, 4), (2, 1, 6)]),
    "Hénon": (
        lambda rng: henon(SAMPLES, start=rng.uniform(0, 0.1, 2), discard=100)[:, 0],
        0.41922,
        [(2, 1, 6), (2, 1, 10), (3, 1, 6)],
    ),
    "Lorenz, step 0.01": (
        lambda rng: _lorenz(rng, 0.01),
        LORENZ_EXPONENT * 0.01,
        [(5, 11, 150), (5, 11, 300), (7, 11, 250)],
    ),
    "Lorenz, step 0.05": (
        lambda rng: _lorenz(rng, 0.05),
        LORENZ_EXPONENT * 0.05,
        [(5, 2, 30), (5, 2, 60), (7, 2, 50)],
    ),
}


def _resonant(rng: Rng, count: int) -> np.ndarray:
    radius, angle = 1 - 10 ** rng.uniform(-3, -0.5), rng.uniform(0.05, 2)
    return lfilter([1], [1, -2 * radius * np.cos(angle), radius**2], rng.normal(size=count + 3000))[3000:]


def _distorted(rng: Rng, count: int) -> np.ndarray:
    values = _resonant(rng, count)
    return [np.exp, np.tanh, np.square, lambda x: x**3][rng.integers(4)](values / values.std())


def _quasi_periodic(rng: Rng, count: int) -> np.ndarray:
    waves = rng.integers(1, 4)
    angles = np.outer(np.arange(count), rng.uniform(0.05, 1, waves)) + rng.uniform(0, 6, waves)
    values = np.sin(angles) @ rng.uniform(0.3, 1, waves)
    values = np.exp(values) if rng.random() < 0.5 else values
    return values + rng.choice([0, 0.02, 0.1]) * values.std() * rng.normal(size=count)


TAME = {
    "resonant linear noise": _resonant,
    "a static function of it": _distorted,
    "random walk with drift": lambda rng, count: rng.normal(rng.uniform(0, 0.1), size=count).cumsum(),
    "periodic or quasi-periodic": _quasi_periodic,
}


def _timed(work, *arguments, **options) -> tuple:
    start = time.process_time()
    return work(*arguments, **options), time.process_time() - start


def exponent_lines(rng: Rng, draws: int) -> Iterator[str]:
    # Importing the package also loads its data sets, which fails on Python 3.11.
    rosenstein = runpy.run_path(str(Path(find_spec("nolds").origin).with_name("measures.py")))["lyap_r"]

    def peer(values: np.ndarray, delays: int, lag: int, steps: int) -> float:
        with warnings.catch_warnings(action="ignore"):
            return rosenstein(values, delays, lag, min_tsep=10 * lag, trajectory_len=steps, fit="poly")

    ours = "called chaotic | median error | worst error | true value in interval | CPU"
    yield f"| series | noise | {ours} | nolds: median error | CPU |"
    yield "|---|--:|--:|--:|--:|--:|--:|--:|--:|"
    for name, (make, truth, settings) in CHAOTIC.items():
        for noise in (0, 0.02):
            series = [
                x + noise * x.std() * rng.normal(size=SAMPLES) for x in (make(rng) for _ in range(draws))
            ]
            found, seconds = zip(*(_timed(rc.diagnose, x, rng=rng) for x in series), strict=True)
            errors = np.abs([each.exponent / truth - 1 for each in found])
            theirs = np.array([[_timed(peer, x, *setting) for x in series] for setting in settings])
            cells = [
                f"{name} | {noise:.0%} | {sum(each.kind == 'chaotic' for each in found)} of {draws}",
                f"{np.median(errors):.1%} | {errors.max():.1%}",
                f"{sum(each.interval[0] <= truth <= each.interval[1] for each in found)} of {draws}",
                duration(np.median(seconds)),
                f"{np.median(np.abs(theirs[:, :, 0] / truth - 1), axis=1).min():.1%}",
                duration(np.median(theirs[:, :, 1])),
            ]
            yield f"| {' | '.join(cells)} |"


def tame_lines(rng: Rng, draws: int) -> Iterator[str]:
    kinds = ("chaotic", "regular", "noise", "undecided")
    yield f"| 300 to 5,000 samples of | {' | '.join(kinds)} |"
    yield "|---|--:|--:|--:|--:|"
    for name, make in TAME.items():
        counts = np.exp(rng.uniform(np.log(300), np.log(SAMPLES), draws)).astype(int)
        found = Counter(rc.diagnose(make(rng, count), rng=rng).kind for count in counts)
        yield f"| {name} | {' | '.join(str(found[kind]) for kind in kinds)} |"


def report() -> str:
    seed = int(np.random.default_rng().integers(10**9))
    rng = np.random.default_rng(seed)
    return "\n".join([f"Seed {seed}.\n", *exponent_lines(rng, 3), "", *tame_lines(rng, 50)])
