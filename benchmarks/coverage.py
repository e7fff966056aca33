"""How often the 90% interval holds fresh samples: overall, and where the expected value is lowest and highest."""

from collections.abc import Iterator

import numpy as np
from reservoirpy.datasets import santafe_laser
from scipy.signal import lfilter

from benchmarks._scoring import edm_sample, histories
from rctheory import Forecaster
from rctheory.systems import attractors
from rctheory.validation import Array

SLOW = True
LENGTH, ORIGINS = 30_000, 400


def examples(seed: int = 0) -> Iterator[tuple[str, Array, int, int]]:
    """A name, the series, the number of samples to fit, and the longest lead."""
    rng = np.random.default_rng(seed)

    def noise() -> Array:
        return rng.normal(size=LENGTH)

    def cycle(radius: float, period: float) -> Array:
        found = lfilter([1], [1, -2 * radius * np.cos(2 * np.pi / period), radius**2], noise())
        return found / found.std()

    henon = attractors.henon(LENGTH, discard=100 + 1000 * seed)[:, 0]
    lorenz = attractors.lorenz(LENGTH, step=0.05, discard=500 + 1000 * seed)[:, 0]
    ricker = np.ones(LENGTH)
    for time, shock in enumerate(0.1 * noise()[1:]):
        ricker[time + 1] = ricker[time] * np.exp(2.7 * (1 - ricker[time]) + shock)
    yield "autoregression", lfilter([1], [1, -0.8], noise()), 1000, 20
    yield "noisy cycle", cycle(0.99, 130) + 0.3 * noise(), 2000, 60
    yield "positive, skewed cycle", np.exp(0.6 * cycle(0.97, 40) + 0.15 * noise()), 2000, 40
    yield "random walk", noise().cumsum(), 1000, 20
    yield "Ricker map with shocks", ricker, 1000, 20
    yield "Hénon", henon, 1000, 100
    yield "Hénon, 5% noise", henon + 0.05 * henon.std() * noise(), 1000, 20
    yield "Lorenz, 5% noise", lorenz + 0.05 * lorenz.std() * noise(), 2000, 60
    yield "Santa Fe laser", santafe_laser()[:, 0].astype(float), 2000, 40
    yield "Everglades flow", edm_sample("S12CD-S333-SumFlow_1980-2005", "S12.C.D.S333"), 700, 20
    yield "`TentMapNoise`", edm_sample("TentMapNoise", "TentMap"), 500, 20
    yield "`LorenzData1000`", edm_sample("LorenzData1000", "V1"), 500, 20


def coverages(series: Array, known: int, steps: int, origins: int = ORIGINS) -> Array:
    """For the first three leads and for the later half of the leads: overall, lowest fifth, highest fifth."""
    model = Forecaster("quick").fit(series[:known])
    starts = np.unique(np.linspace(known, len(series) - steps, origins).astype(int))
    pasts, truth = histories(series, starts, known), histories(series, starts + steps, steps)
    expected, (lower, upper) = model.predict(steps, pasts), model.interval(steps, pasts)
    held, found = (lower <= truth) & (truth <= upper), []
    for leads in (np.s_[:, :3], np.s_[:, steps // 2 :]):
        fifths = np.array_split(held[leads].ravel()[np.argsort(expected[leads], axis=None, kind="stable")], 5)
        found += [held[leads].mean(), fifths[0].mean(), fifths[-1].mean()]
    return np.array(found)


def report() -> str:
    lines = [
        "| series | fitted | leads 1–3 | low | high | late leads | all | low | high |",
        "|---|" + "--:|" * 8,
    ]
    for name, series, known, steps in examples():
        cells = [f"{100 * share:.0f}" for share in coverages(series, known, steps)]
        cells.insert(3, f"{steps // 2 + 1}–{steps}")
        lines.append(f"| {name} | {known:,} | {' | '.join(cells)} |")
    return "\n".join(lines)
