"""The next clean value of Lorenz's x, from a Haar reservoir driven by noisy values."""

import warnings
from typing import Any

import numpy as np

from rctheory.campaign.evidence import Effort, Evidence, Figure, Panel, Table
from rctheory.campaign.study import Study
from rctheory.claims.experiments.common import at_most, curve, lorenz_run
from rctheory.reservoirs.linear import LinearReservoir
from rctheory.validation import Array

LIMIT = 0.065
NOISE_VARIANCE = 0.25
DRAWS = 20
TRAINING, HELD_OUT = slice(1000, 11_000), slice(11_000, 21_000)
_EPOCHS = {"quick": 20, "default": 100, "thorough": 500}
_LAGS = range(0, 40, 2)


def run(seed: int, effort: Effort) -> Evidence:
    rng = np.random.default_rng(seed)
    clean = lorenz_run(HELD_OUT.stop + 1, rng)[:, 0]
    noisy, target = clean[:-1] + rng.normal(0, NOISE_VARIANCE**0.5, len(clean) - 1), clean[1:]
    reservoirs = [LinearReservoir.haar(20, rng=rng) for _ in range(DRAWS)]
    first = reservoirs[0].drive(noisy)
    best = min(reservoirs, key=lambda each: _recall_error(each.drive(noisy[: TRAINING.stop]), target))
    inputs = {
        "the states": first / first[TRAINING].std(),
        "their projection": recalled(first, target),
        f"that of the best of {DRAWS} draws": recalled(best.drive(noisy), target),
    }
    readouts = _readouts(effort, seed)
    predictions = [
        [held_out_prediction(readout, states, target) for states in inputs.values()]
        for readout in readouts.values()
    ]
    errors = np.mean((np.array(predictions) - target[HELD_OUT]) ** 2, axis=2)
    reason = (
        f"the network on the states of the first reservoir drawn has a held-out mean squared error of "
        f"{errors[0, 0]:.3f}, against a limit of {LIMIT} and noise of {NOISE_VARIANCE}"
    )
    rows = [[name, *row] for name, row in zip(readouts, errors.round(4).tolist(), strict=True)]
    caption = (
        "Mean squared error on 10,000 held-out samples, by what the readout sees. The first cell is judged"
    )
    return Evidence(
        at_most("filtering", errors[0, 0], LIMIT, reason),
        [Table(caption, ["readout", *inputs], rows)],
        [_figure(noisy[HELD_OUT][1:], target[HELD_OUT], predictions[0][0])],
    )


def held_out_prediction(readout: Any, states: Array, target: Array) -> Array:
    """Fit any scikit-learn regressor on the training rows, and predict the held-out ones."""
    from sklearn.exceptions import ConvergenceWarning

    scale = target[TRAINING].std()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return scale * readout.fit(states[TRAINING], target[TRAINING] / scale).predict(states[HELD_OUT])


def recalled(states: Array, target: Array) -> Array:
    """The states' least-squares estimate of the recent clean values, fitted on the training rows."""
    return (states - states[TRAINING].mean(axis=0)) @ _recall(states, target)[0] / target[TRAINING].std()


def _recall(states: Array, target: Array) -> tuple[Array, Array]:
    recent = target[np.arange(TRAINING.start, TRAINING.stop)[:, None] - _LAGS]
    centred, recent = states[TRAINING] - states[TRAINING].mean(axis=0), recent - recent.mean(axis=0)
    weights = np.linalg.lstsq(centred, recent)[0]
    return weights, centred @ weights - recent


def _recall_error(states: Array, target: Array) -> float:
    return float(np.mean(_recall(states, target)[1] ** 2))


def _readouts(effort: Effort, seed: int) -> dict[str, Any]:
    """The published one first."""
    from sklearn.neural_network import MLPRegressor

    from rctheory.forecast.readouts import FourierReadout, LinearReadout

    epochs = _EPOCHS[effort]
    network = MLPRegressor(
        hidden_layer_sizes=(20,) * 10,
        max_iter=epochs,
        early_stopping=True,
        n_iter_no_change=epochs,
        random_state=seed % 2**32,
    )
    return {
        f"network of 10 layers of 20, {epochs} epochs": network,
        "linear": LinearReadout(),
        "500 Fourier features": FourierReadout(500, 0.7, 1e-3, rng=seed),
    }


def _figure(noisy: Array, clean: Array, predicted: Array) -> Figure:
    shown = slice(250)
    time, noisy, clean, predicted = 0.01 * np.arange(shown.stop), noisy[shown], clean[shown], predicted[shown]
    signal = [curve("observed", time, noisy, "points", 0), curve("forecast", time, predicted, colour=1)]
    errors = [
        curve("observed", time, noisy - clean, "points", 0),
        curve("forecast", time, predicted - clean, colour=1),
    ]
    panels = [
        Panel("Signal", "time", "x", signal),
        Panel("Distance from the clean signal", "time", "error", errors),
    ]
    return Figure("filtering", "The network's one-step forecasts on held-out samples.", panels)


STUDY = Study(
    id="filtering",
    title="Filtering and one-step forecast of noisy Lorenz",
    description="As in Grigoryeva, Hart and Ortega: Lorenz's x with noise of variance 0.25 drives one reservoir "
    "of 20 states with A = 0.9 × a Haar orthogonal matrix, and a network of the paper's shape, here with "
    "rectified units and a short training, predicts the next clean value. The other cells are our own "
    "variations: other readouts; a linear projection of the states, fitted to the recent clean values of the "
    "training run; and a reservoir chosen by the error of that projection.",
    measurement=True,
    run=run,
)
