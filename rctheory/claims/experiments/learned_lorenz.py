"""Lorenz's hidden coordinates, Lyapunov exponent and attractor, from a linear reservoir that sees only x."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from rctheory.campaign.evidence import Effort, Evidence, Figure, Panel, Table
from rctheory.campaign.study import Study
from rctheory.claims.experiments.common import at_most, curve, lorenz_run
from rctheory.forecast.closed_loop import closed_loop
from rctheory.reservoirs.linear import LinearReservoir
from rctheory.systems.attractors import LORENZ_EXPONENT
from rctheory.theory.exponents import stretch_logs
from rctheory.validation import Array
from rctheory.verdict import Verdict

STEPS = (0.03, 0.06)
HIDDEN_LIMIT, EXPONENT_LIMIT, SPREAD_LIMIT = 0.01, 0.03, 0.05
# Samples stand for the attractor, and a second true trajectory gets about 0.2 away from them.
STRAY_LIMIT = 0.4
_SIZE, _LAG, _WASHOUT, _HELD_OUT = 8, 0.08, 100, 2000
# A readout that has only seen states on the attractor has no reason to lead back to it.
_TRAINING_NOISE = 0.01
_ESCAPED = 1e3
_FEATURES = {"quick": 200, "default": 400, "thorough": 800}
# Free runs, and the length of each in units of time.
_RUNS = {"quick": (20, 80), "default": (10, 400), "thorough": (10, 2000)}


@dataclass(frozen=True)
class Learned:
    step: float
    hidden_errors: Array
    """Of y and z on held-out states: root mean square, in standard deviations."""
    exponent: float
    stray: float
    """How far the free runs get from the true attractor, in standard deviations."""
    spread_error: float
    """The relative error of their standard deviations, which is large if they settle on a part of it."""
    truth: Array
    free_run: Array


def run(seed: int, effort: Effort) -> Evidence:
    rng = np.random.default_rng(seed)
    results = [learn(step, effort, rng) for step in STEPS]
    runs, duration = _RUNS[effort]
    rows = [
        [
            each.step,
            *(float(f"{value:.2g}") for value in each.hidden_errors),
            round(each.exponent, 4),
            round(each.stray, 3),
        ]
        for each in results
    ]
    table = Table(
        f"Errors and distances in standard deviations. The exponent, truly {LORENZ_EXPONENT}, and the distance "
        f"are over {runs} free runs of {duration} units of time",
        ["step", "error in y", "error in z", "largest exponent", "farthest from the attractor"],
        rows,
    )
    return Evidence(Verdict.all_of("learned-lorenz", judge(results)), [table], [_figure(results[0])])


def judge(results: list[Learned]) -> list[Verdict]:
    hidden = np.max([each.hidden_errors for each in results])
    miss = np.max([abs(each.exponent / LORENZ_EXPONENT - 1) for each in results])
    stray, spread = np.max([(each.stray, each.spread_error) for each in results], axis=0)
    exponents = " and ".join(f"{each.exponent:.3f} at step {each.step}" for each in results)
    return [
        at_most("hidden state", hidden, HIDDEN_LIMIT, f"y and z are within {hidden:.1g} standard deviations"),
        at_most("exponent", miss, EXPONENT_LIMIT, f"the exponent is {exponents}, off by at most {miss:.1%}"),
        at_most(
            "free run",
            stray,
            STRAY_LIMIT,
            f"free runs stay within {stray:.2g} standard deviations of the attractor",
        ),
        at_most("spread", spread, SPREAD_LIMIT, f"their spread is the true one to {spread:.1%}"),
    ]


def learn(step: float, effort: Effort, rng: np.random.Generator, observed: int = 0) -> Learned:
    """Learn from the coordinate ``observed``, and measure the result on held-out states and in free runs."""
    from rctheory.forecast.readouts import FourierReadout

    # A chain of first-order lags.
    pole = np.exp(-step / _LAG)
    chain = pole * np.eye(_SIZE) + (1 - pole) * np.eye(_SIZE, k=-1)
    reservoir = LinearReservoir(chain, (1 - pole) * np.eye(1, _SIZE))
    path = lorenz_run(round(4000 / step), rng, step)
    signal, hidden = path[:, observed], np.delete(path, observed, axis=1)
    targets = np.c_[signal[1:], hidden[:-1]]
    training = rng.choice(
        np.arange(_WASHOUT, len(targets) - _HELD_OUT), 15 * _FEATURES[effort], replace=False
    )
    shaken = reservoir.drive(signal + rng.normal(0, _TRAINING_NOISE, len(signal)))
    readout = FourierReadout(_FEATURES[effort], bandwidth=0.6, ridge=1e-9, rng=rng)
    readout.fit(shaken[training], targets[training])
    held_out = reservoir.drive(signal[:-1])[-_HELD_OUT:]
    misses = readout.predict(held_out)[:, 1:] - targets[-_HELD_OUT:, 1:]
    hidden_errors = np.sqrt(np.mean(misses**2, axis=0)) / hidden.std(axis=0)
    runs, duration = _RUNS[effort]
    free, growth = _free_runs(reservoir, readout, rng.choice(held_out, runs), round(duration / step))
    truth = np.c_[signal, hidden]
    scale = truth.std(axis=0)
    distances = KDTree(truth / scale).query(free.reshape(-1, 3)[::7] / scale)[0]
    spread_error = np.abs(free.std(axis=(0, 1)) / scale - 1).max()
    stray = float(distances.max()) if np.isfinite(growth) else np.inf
    return Learned(step, hidden_errors, growth / step, stray, float(spread_error), truth, free[:, 0])


def _free_runs(reservoir: LinearReservoir, readout: Any, states: Array, steps: int) -> tuple[Array, float]:
    """The learned (x, y, z) along runs of the learned map, and its largest exponent; NaN if a run escapes."""
    settling = steps // 20

    def next_input(rows: Array) -> Array:
        return readout.predict(rows)[:, :1].clip(-_ESCAPED, _ESCAPED)

    outputs, visited = closed_loop(reservoir, next_input, states, settling + steps + 1, record=True)
    points, growth = np.empty((steps, len(states), 3)), 0.0
    for index, (observed, run) in enumerate(zip(outputs, visited[:, 1:], strict=True)):
        points[:, index] = np.c_[observed[:-1], readout.predict(run)[:, 1:]][settling:]
        jacobians = reservoir.A + reservoir.input_matrix @ readout.jacobian(run)[:, :1]
        direction = np.eye(1, reservoir.size)
        stretch_logs(jacobians[:settling], direction)
        growth += stretch_logs(jacobians[settling:], direction)[0] / (steps * len(states))
    return points, growth if np.abs(outputs).max() < _ESCAPED else np.nan


def _figure(result: Learned) -> Figure:
    panels = [
        Panel(title, "x", "z", [curve(title, path[-1200:, 0], path[-1200:, 2], "thin")])
        for title, path in (("Lorenz", result.truth), ("The end of a free run", result.free_run))
    ]
    return Figure("learned-lorenz", "The learned map on its own, with z read out from its states.", panels)


STUDY = Study(
    id="learned-lorenz",
    title="Lorenz learned from x alone",
    description="If the states embed the attractor, then y, z and the next x are functions of them, and the "
    "learned map has Lorenz's Lyapunov exponent. A linear reservoir is driven by x, and read out through random "
    "Fourier features. Slight noise on the training input teaches the map to return to the attractor. This "
    "method is our own.",
    claims=("conjugacy",),
    measurement=True,
    run=run,
)
