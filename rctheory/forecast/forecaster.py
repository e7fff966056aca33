"""Forecast one observed series with no hand tuning."""

import os
import threading
import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from rctheory.forecast import storage, summary
from rctheory.forecast.model import Model, fit_model
from rctheory.forecast.search import EFFORTS
from rctheory.forecast.skill import Skill
from rctheory.validation import MAX_SERIES_LENGTH, Array, Seed, real_array, whole_number, whole_seed

MIN_LENGTH = 20
MAX_TRAINING_SAMPLES = 250_000
MAX_FORECAST_VALUES = 10**8

# The number of BLAS threads changes rounding, and so the model. That limit is global, so fits take turns.
_FITTING = threading.Lock()


class Forecaster(BaseEstimator):
    """Learn the dynamics behind a series and continue it.

    `fit` chooses reservoirs and readouts by closed-loop validation on the first four fifths of the series,
    measures them on the last fifth beside persistence and a linear autoregression, and fits the winner to all
    of it. ``effort`` is "quick", "default" or "thorough". The same ``rng`` gives the same model. ``progress``
    shows a bar on standard error; None shows it only on a terminal.

    >>> series = [0.3]
    >>> for _ in range(502):
    ...     series.append(3.9 * series[-1] * (1 - series[-1]))
    >>> model = Forecaster("quick").fit(series[:500])
    >>> model.method_, np.allclose(model.forecast(3), series[500:])
    ('reservoir', True)
    """

    def __init__(self, effort: str = "default", *, rng: Seed = 0, progress: bool | None = None) -> None:
        self.effort = effort
        self.rng = rng
        self.progress = progress

    def fit(self, series: ArrayLike, y: None = None) -> Self:
        """Fit to evenly spaced samples, oldest first. Of a longer series, the last 250,000 are used."""
        if self.effort not in tuple(EFFORTS):
            raise ValueError(f"effort must be one of {', '.join(EFFORTS)}, not {self.effort!r}")
        if y is not None:
            raise ValueError("y must be None: the series is its own target")
        values = _without_column_axis(real_array("series", series))
        if values.ndim != 1:
            raise ValueError(f"series must be one column of values, but has shape {values.shape}")
        whole_number("the length of series", len(values), least=MIN_LENGTH, most=MAX_SERIES_LENGTH)
        hidden = None if self.progress is None else not self.progress
        layout = "Fitting {percentage:3.0f}%|{bar}| {elapsed}"
        bar = tqdm(total=1.0, disable=hidden, leave=False, bar_format=layout, miniters=0)
        with bar, _FITTING, threadpool_limits(1):
            self._model = fit_model(
                values[-MAX_TRAINING_SAMPLES:],
                EFFORTS[self.effort],
                np.random.default_rng(whole_seed(self.rng)),
                lambda done: bar.update(done - bar.n),
            )
        return self

    def forecast(self, steps: int, history: ArrayLike | None = None) -> Array:
        """The ``steps`` values after ``history``, or after the training series when that is None.

        A history (T,) or (T, 1) gives (steps,), and a batch (starts, T) gives (starts, steps). Should a run
        leave the range of the training data, the linear forecast takes over from there, with a warning.
        """
        model = self._fitted
        steps = whole_number("steps", steps, most=MAX_SERIES_LENGTH)
        histories = model.tail if history is None else self._standardised(history)
        batch = np.atleast_2d(histories)
        whole_number("steps times the number of histories", steps * len(batch), most=MAX_FORECAST_VALUES)
        ends = np.array([batch.shape[1]])
        paths, lengths = np.empty((len(batch), steps)), np.empty(len(batch), dtype=int)
        with np.errstate(over="ignore", invalid="ignore"):
            for row, recent in enumerate(batch):
                path, length = model.predictor.forecast(recent, ends, steps)
                paths[row], lengths[row] = model.units.restore(path[0]), length[0]
        if not np.isfinite(paths).all():
            raise ValueError("the forecast overflows: check the units of history, or ask for fewer steps")
        if (lost := lengths < steps).any():
            warnings.warn(
                f"{lost.sum()} of {len(lost)} runs left the range of the training data, the first after "
                f"{lengths.min()} steps; the linear autoregression's forecast is given from there on",
                RuntimeWarning,
                stacklevel=2,
            )
        return paths if histories.ndim == 2 else paths[0]

    def error_band(self, steps: int) -> Array:
        """For each of ``steps`` leads, the error that 90% of held-out forecasts stayed within.

        It is NaN past the longest lead that the held-out samples could measure.
        """
        band = np.full(whole_number("steps", steps, most=MAX_SERIES_LENGTH), np.nan)
        measured = self.skill_[self.method_].band[:steps]
        band[: len(measured)] = measured
        return band

    @property
    def method_(self) -> str:
        """What forecasts come from: "reservoir", "autoregression" or "persistence"."""
        return self._fitted.method

    @property
    def skill_(self) -> dict[str, Skill]:
        """The held-out skill of each of the three methods."""
        return self._fitted.skill

    @property
    def valid_horizon_(self) -> int:
        """The median number of steps before a held-out forecast was wrong by 0.3 standard deviations."""
        return self.skill_[self.method_].valid_horizon

    @property
    def min_history_(self) -> int:
        """The fewest samples that a history may have."""
        return self._fitted.predictor.memory

    def summary(self) -> str:
        """What was chosen and how well it did beside the baselines, as text."""
        return summary.as_text(self._fitted)

    def describe(self) -> dict[str, Any]:
        """The facts of `summary` as plain data, ready for JSON."""
        return summary.as_data(self._fitted)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to ``path``: a versioned .npz archive with no pickled objects."""
        seed = int(self.rng) if isinstance(self.rng, int | np.integer) else None
        storage.save(path, self._fitted, {"effort": self.effort, "rng": seed})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """The forecaster that `save` wrote to ``path``."""
        model, parameters = storage.load(path)
        forecaster = cls(parameters["effort"], rng=parameters["rng"])
        forecaster._model = model
        return forecaster

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    @property
    def _fitted(self) -> Model:
        check_is_fitted(self)
        return self._model

    def _standardised(self, history: ArrayLike) -> Array:
        values = _without_column_axis(real_array("history", history))
        if values.ndim not in (1, 2):
            raise ValueError(f"history must have shape (T,) or (starts, T), not {values.shape}")
        if values.shape[-1] < self.min_history_:
            raise ValueError(
                f"history has {values.shape[-1]} samples, but this model reads the last {self.min_history_}"
            )
        with np.errstate(over="ignore"):
            return self._model.units.remove(
                np.ascontiguousarray(values[..., -self._model.predictor.warm_up :])
            )


def _without_column_axis(values: Array) -> Array:
    return values[..., 0] if values.ndim > 1 and values.shape[-1] == 1 else values
