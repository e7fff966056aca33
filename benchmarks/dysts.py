"""Short chaotic series: the dysts benchmark of Gilpin (arXiv:2110.05266).

The environment variable DYSTS names an .npz file of orbits, one a row, of twelve periods each: ``coarse`` with 15
samples a period and ``fine`` with 100. Ten periods are fitted, and the rest but its last point is forecast.
"""

import os
import time

import numpy as np

from rctheory import Forecaster
from rctheory.validation import Array

SLOW = True
RUNS = (("coarse", "default"), ("fine", "quick"))


def smape(forecast: Array, truth: Array) -> float:
    return float(200 * np.mean(np.abs(forecast - truth) / (np.abs(forecast) + np.abs(truth))))


def scores(orbit: Array, effort: str) -> tuple[float, float, float]:
    """The sMAPE of the expected value and of the single path, and the seconds of the fit."""
    known, begun = len(orbit) * 10 // 12, time.process_time()
    model, truth = Forecaster(effort).fit(orbit[:known]), orbit[known:-1]
    seconds = time.process_time() - begun
    return smape(model.predict(len(truth)), truth), smape(model.forecast(len(truth)), truth), seconds


def report() -> str:
    if "DYSTS" not in os.environ:
        return "Set the environment variable DYSTS to an .npz file with the arrays `coarse` and `fine`."
    lines = ["| sampling | effort | systems | `predict` | `forecast` | a fit |", "|---|---|--:|--:|--:|--:|"]
    with np.load(os.environ["DYSTS"]) as orbits:
        for sampling, effort in RUNS:
            found = [scores(orbit, effort) for orbit in orbits[sampling]]
            expected, path, seconds = np.median(found, axis=0)
            lines.append(
                f"| {sampling} | {effort} | {len(found)} | {expected:.1f} | {path:.1f} | {seconds:.1f} s |"
            )
    return "\n".join(lines)
