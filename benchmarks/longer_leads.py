"""Longer leads beside pyEDM, on its own sample files: fit the first 70%, and forecast from every later origin."""

from typing import Any

import numpy as np
import pandas as pd
import pyEDM

from benchmarks._scoring import edm_sample, histories
from rctheory import Forecaster
from rctheory.validation import Array

SLOW = True
FILES = (
    ("TentMap", "TentMap", (1, 5)),
    ("TentMapNoise", "TentMap", (1, 5)),
    ("LorenzData1000", "V1", (5, 10)),
)
DIMENSIONS, THETAS = (1, 2, 3, 4, 6, 8, 10), (1, 3, 6, 9, 14)


def peer_error(method: Any, series: Array, known: int, lead: int, **settings: Any) -> float:
    """The root mean square error of direct forecasts from each origin past the ``known`` samples."""
    frame = pd.DataFrame({"time": np.arange(1, len(series) + 1), "x": series})
    spans = {"lib": [1, known], "pred": [known, len(series) - lead]}
    found = method(dataFrame=frame, columns="x", target="x", Tp=lead, **spans, **settings)
    table = found["predictions"] if isinstance(found, dict) else found
    return float(np.sqrt(((table["Predictions"] - table["Observations"]) ** 2).mean()))


def peer_errors(series: Array, known: int, lead: int) -> list[float]:
    """Of Simplex and S-map, each tuned for this lead on the last quarter of the known samples."""

    def best(method: Any, options: list[dict[str, Any]]) -> dict[str, Any]:
        return min(options, key=lambda each: peer_error(method, series[:known], known * 3 // 4, lead, **each))

    simplex = best(pyEDM.Simplex, [{"E": size} for size in DIMENSIONS])
    smap = best(pyEDM.SMap, [simplex | {"theta": theta} for theta in THETAS])
    smap = best(pyEDM.SMap, [smap | {"E": size} for size in DIMENSIONS])
    return [
        peer_error(m, series, known, lead, **each)
        for m, each in ((pyEDM.Simplex, simplex), (pyEDM.SMap, smap))
    ]


def our_errors(series: Array, known: int, leads: tuple[int, ...]) -> list[float]:
    model, origins = Forecaster().fit(series[:known]), np.arange(known, len(series))
    expected = model.predict(max(leads), histories(series, origins, known))
    misses = [expected[: len(origins) - lead + 1, lead - 1] - series[known + lead - 1 :] for lead in leads]
    return [float(np.sqrt(np.mean(each**2))) for each in misses]


def report() -> str:
    lines = ["| file | lead | ours | Simplex | S-map |", "|---|--:|--:|--:|--:|"]
    for file, column, leads in FILES:
        series = edm_sample(file, column)
        known = len(series) * 7 // 10
        for lead, ours in zip(leads, our_errors(series, known, leads), strict=True):
            cells = " | ".join(f"{error:.3g}" for error in (ours, *peer_errors(series, known, lead)))
            lines.append(f"| `{file}` | {lead} | {cells} |")
    return "\n".join(lines)
