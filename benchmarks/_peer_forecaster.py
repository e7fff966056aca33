"""ReservoirPy as a closed-loop forecaster, and a search for its settings."""

import time
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
from reservoirpy.mat_gen import uniform
from reservoirpy.nodes import Reservoir, Ridge

from benchmarks._problems import Problem
from rctheory.validation import Array


@dataclass(frozen=True)
class Settings:
    units: int
    spectral_radius: float
    leak: float
    input_scaling: float
    bias: float
    ridge: float
    washout: int = 1000


class Peer:
    """ReservoirPy draws and trains the network. All starts then step together, which is faster than its loop."""

    def __init__(self, settings: Settings, series: Array, seed: int) -> None:
        self._mean, self._deviation = series.mean(), series.std()
        inputs = (series[:, None] - self._mean) / self._deviation
        self._reservoir = Reservoir(
            settings.units,
            sr=settings.spectral_radius,
            lr=settings.leak,
            input_scaling=settings.input_scaling,
            Win=uniform,
            input_connectivity=1,
            rc_connectivity=10 / settings.units,
            bias=uniform(low=-settings.bias, high=settings.bias),
            seed=seed,
        )
        states = self._reservoir.run(inputs[:-1])
        self._readout = Ridge(settings.ridge, solver="qr").fit(states, inputs[1:], warmup=settings.washout)

    def forecast(self, steps: int, histories: Array) -> Array:
        states = np.zeros((self._reservoir.units, len(histories)))
        for inputs in (histories.T - self._mean) / self._deviation:
            states = self._step(states, inputs)
        outputs = np.empty((steps, len(histories)))
        for output in outputs:
            output[:] = self._readout.Wout[:, 0] @ states + self._readout.bias
            states = self._step(states, output)
        return outputs.T * self._deviation + self._mean

    def _step(self, states: Array, inputs: Array) -> Array:
        node = self._reservoir
        drive = node.W @ states + node.Win * inputs + node.bias[:, None]
        return (1 - node.lr) * states + node.lr * np.tanh(drive)


_RANGES = {
    "spectral_radius": (0.1, 1.4),
    "leak": (0.03, 1.0),
    "input_scaling": (0.05, 2.0),
    "bias": (0.2, 3.0),
    "ridge": (1e-28, 1e-8),
}


def tuned_peer(problem: Problem, seconds: float, seed: int) -> Peer:
    """Search for ``seconds`` of CPU time, by closed-loop validation on the training series, and then refit.

    The first half of the time goes on random settings, log-uniform in ranges that hold all four sets tuned
    for benchmarks/skill.py, and the second on random changes to the best so far. The refit is not charged.
    """
    rng, begun = np.random.default_rng(seed), time.process_time()
    series, cut = problem.training, problem.samples * 4 // 5
    steps = min(2000, round(30 / problem.unit))
    validation = Problem(series, series, 1.0, cut, range(cut, len(series) - steps, 100), steps)
    low, high = np.log(list(_RANGES.values())).T
    trials: list[tuple[float, Array, Settings]] = []
    while (spent := (time.process_time() - begun) / seconds) < 1:
        if spent < 0.5:
            units, place = 500, rng.uniform(low, high)
        else:
            best = max(trials, key=itemgetter(0))[1]
            units, place = (
                int(rng.choice([500, 1000])),
                np.clip(rng.normal(best, (high - low) / 8), low, high),
            )
        settings = Settings(units, *np.exp(place))
        score = validation.valid_times(Peer(settings, validation.training, seed).forecast).mean()
        trials.append((score, place, settings))
    return Peer(max(trials, key=itemgetter(0))[2], series, seed)
