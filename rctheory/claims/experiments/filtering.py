"""The next clean value of Lorenz's x, from a Haar reservoir driven by noisy values."""

import warnings
from typing import Any

import numpy as np

from rctheory.campaign.evidence import Effort, Evidence, Figure, Panel, Table
from rctheory.claims.experiments.common import at_most, curve, lorenz_run
from rctheory.reservoirs.linear import LinearReservoir
from rctheory.validation import Array

LIMIT = 0.065
NOISE_VARIANCE = 0.25
DRAWS = 20
TRAINING, HELD_OUT = slice(1000, 11_000), slice(11_000, 21_000)
JUDGED = "500 Fourier features"
_LAGS = range(0, 40, 2)


def run(seed: int, effort: Effort) -> Evidence:
    rng = np.random.default_rng(seed)
    clean = lorenz_run(HELD_OUT.stop + 1, rng)[:, 0]
    noisy, target = clean[:-1] + rng.normal(0, NOISE_VARIANCE**0.5, len(clean) - 1), clean[1:]
    reservoirs = [LinearReservoir.haar(20, rng=rng) for _ in range(DRAWS)]
    chosen = min(
        reservoirs, key=lambda reservoir: _recall_error(reservoir.drive(noisy[: TRAINING.stop]), target)
    )
    draws = {"chosen draw": chosen, "first draw": reservoirs[0]}
    readouts = _readouts(effort, seed)
    predictions = {
        (name, draw): held_out_prediction(readout, reservoir.drive(noisy), target)
        for name, readout in readouts.items()
        for draw, reservoir in draws.items()
    }
    errors = {key: float(np.mean((values - target[HELD_OUT]) ** 2)) for key, values in predictions.items()}
    error = errors[JUDGED, "chosen draw"]
    reason = (
        f"{JUDGED} on the best of {DRAWS} reservoirs give a held-out mean squared error of {error:.3f}, "
        f"against a limit of {LIMIT} and noise of {NOISE_VARIANCE}; on the first draw it is "
        f"{errors[JUDGED, 'first draw']:.3f}"
    )
    rows = [[name, *(round(errors[name, draw], 4) for draw in draws)] for name in readouts]
    return Evidence(
        at_most("filtering", error, LIMIT, reason),
        [Table("Mean squared error on 10,000 held-out samples", ["readout", *draws], rows)],
        [_figure(noisy[HELD_OUT][1:], target[HELD_OUT], predictions[JUDGED, "chosen draw"])],
    )


def held_out_prediction(readout: Any, states: Array, target: Array) -> Array:
    """Fit any scikit-learn regressor on the training rows, and predict the held-out ones.

    The regressor sees a fixed linear image of the state: its least-squares estimate of the recent clean
    values, which weighs each direction by the signal in it rather than by the noise.
    """
    from sklearn.exceptions import ConvergenceWarning

    recalled = (states - states[TRAINING].mean(axis=0)) @ _recall(states, target)[0] / target[TRAINING].std()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return readout.fit(recalled[TRAINING], target[TRAINING]).predict(recalled[HELD_OUT])


def _recall(states: Array, target: Array) -> tuple[Array, Array]:
    recent = target[np.arange(TRAINING.start, TRAINING.stop)[:, None] - _LAGS]
    centred, recent = states[TRAINING] - states[TRAINING].mean(axis=0), recent - recent.mean(axis=0)
    weights = np.linalg.lstsq(centred, recent)[0]
    return weights, centred @ weights - recent


def _recall_error(states: Array, target: Array) -> float:
    return float(np.mean(_recall(states, target)[1] ** 2))


def _readouts(effort: Effort, seed: int) -> dict[str, Any]:
    from rctheory.forecast.readouts import FourierReadout, LinearReadout, PolynomialReadout

    readouts = {"linear": LinearReadout(), JUDGED: FourierReadout(500, 0.7, 1e-3, rng=seed)}
    if effort != "quick":
        from sklearn.decomposition import PCA
        from sklearn.neighbors import KNeighborsRegressor
        from sklearn.neural_network import MLPRegressor
        from sklearn.pipeline import make_pipeline

        readouts["degree 5 in 5 components"] = make_pipeline(PCA(5), PolynomialReadout(5, 1e-3))
        readouts["10 nearest neighbours"] = make_pipeline(PCA(5), KNeighborsRegressor(10))
        network = MLPRegressor(
            hidden_layer_sizes=(20,) * 10,
            max_iter=300 if effort == "thorough" else 80,
            early_stopping=True,
            n_iter_no_change=80,
            random_state=seed % 2**32,
        )
        readouts["network of 10 layers of 20"] = network
    return readouts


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
    return Figure("filtering", "One-step forecasts on held-out samples.", panels)
