"""Series A of the Santa Fe competition, as it was set: fit 1,000 samples and continue for 100."""

import numpy as np
from reservoirpy.datasets import santafe_laser

from rctheory import Forecaster
from rctheory.validation import Array

SLOW = True
SEEDS = range(5)


def errors(series: Array, end: int, seed: int) -> list[float]:
    """The mean squared error over the variance of the 100 values from ``end``, of `predict` and of `forecast`."""
    model, truth = Forecaster(rng=seed).fit(series[end - 1000 : end]), series[end : end + 100]
    return [
        np.mean((found - truth) ** 2) / truth.var() for found in (model.predict(100), model.forecast(100))
    ]


def report() -> str:
    series = santafe_laser()[:, 0].astype(float)
    by_seed = np.transpose([errors(series, 1000, seed) for seed in SEEDS])
    rows = [
        f"| `{name}` | {np.median(each):.3f} | {', '.join(f'{error:.3f}' for error in each)} |"
        for name, each in zip(("predict", "forecast"), by_seed, strict=True)
    ]
    return "\n".join(["| | median | by seed |", "|---|--:|--:|", *rows])
