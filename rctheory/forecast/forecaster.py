"""Forecast observed series with no hand tuning."""

import os
import threading
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from rctheory.forecast import inputs, storage, summary
from rctheory.forecast.fitting import fit_model
from rctheory.forecast.model import Example, Model
from rctheory.forecast.search import ALLOWANCES
from rctheory.forecast.skill import Skill
from rctheory.progress import progress_bar
from rctheory.validation import MAX_SERIES_LENGTH, Array, Seed, real_array, whole_number, whole_seed

MIN_LENGTH = 20
MAX_FORECAST_VALUES = 10**8

# The number of BLAS threads changes rounding, and so the model. That limit is global, so fits take turns.
_FITTING = threading.Lock()


class Forecaster(BaseEstimator):
    """Learn the dynamics behind a series of one or several variables, and continue it.

    `fit` chooses reservoirs and readouts by closed-loop validation, and keeps them only if they clearly beat the
    mean, persistence and a linear autoregression on held-out samples. ``effort`` is "quick", "default" or
    "thorough". The same ``rng`` gives the same model. ``progress`` shows a bar on standard error; None shows it
    only on a terminal.

    >>> series = [0.3]
    >>> for _ in range(202):
    ...     series.append(3.9 * series[-1] * (1 - series[-1]))
    >>> model = Forecaster("quick").fit(series[:200])
    >>> model.method_, np.allclose(model.predict(3), series[200:], atol=1e-4)
    ('reservoir', True)
    >>> lower, upper = model.interval(100)
    >>> bool(upper[0] - lower[0] < 1e-4), bool(upper[-1] - lower[-1] > 0.5)
    (True, True)
    """

    def __init__(self, effort: str = "default", *, rng: Seed = 0, progress: bool | None = None) -> None:
        self.effort = effort
        self.rng = rng
        self.progress = progress

    def fit(self, series: Any, y: None = None) -> Self:
        """Fit to evenly spaced samples (T,) or (T, d), oldest first, or to a list of such recordings.

        NaN is a gap. A pandas object is read in the order of its index, and a skipped time is a gap too.
        Of a longer series, the last 250,000 samples are used.
        """
        if self.effort not in tuple(ALLOWANCES):
            raise ValueError(f"effort must be one of {', '.join(ALLOWANCES)}, not {self.effort!r}")
        if y is not None:
            raise ValueError("y must be None: the series is its own target")
        recordings, labels = inputs.recordings(series)
        whole_number(
            "the length of series", sum(map(len, recordings)), least=MIN_LENGTH, most=MAX_SERIES_LENGTH
        )
        rng, layout = (
            np.random.default_rng(whole_seed(self.rng)),
            "Fitting {percentage:3.0f}%|{bar}| {elapsed}",
        )
        bar = progress_bar(total=1.0, show=self.progress, delay=0, bar_format=layout, miniters=0)
        with bar, _FITTING, threadpool_limits(1):
            self._model = fit_model(
                recordings, ALLOWANCES[self.effort], rng, lambda done: bar.update(done - bar.n)
            )
        self._labels = labels
        return self

    def predict(self, steps: int, history: Any = None) -> Any:
        """The expected values of the ``steps`` samples after ``history``, or after the training series.

        They are the mean of many paths with noise and model error, and relax to the mean of the series, or to
        its trend, as skill runs out. Shapes are as for `forecast`, but pandas in gives dated pandas out.
        """
        return self._each(steps, history, lambda past: self._model.outlook(past, steps, None)[:1])[0]

    def interval(self, steps: int, history: Any = None, level: float = 0.9) -> tuple[Any, Any]:
        """The lower and upper edge, each like `predict`, between which a sample falls with probability ``level``.

        They depend on the start, and widen if the model fails on the end of the history.
        """
        if not 0 < (share := float(real_array("level", level, ndim=0))) < 1:
            raise ValueError(f"level must be between 0 and 1, such as 0.9, not {level!r}")
        lower, upper = self._each(steps, history, lambda past: self._model.outlook(past, steps, share)[1:])
        return lower, upper

    def forecast(self, steps: int, history: ArrayLike | None = None) -> Array:
        """One path of the closed loop for ``steps`` samples after ``history``, or after the training series.

        For one variable, a history (T,) or (T, 1) gives (steps,), and a batch (starts, T) gives (starts, steps).
        For d variables, (T, d) gives (steps, d), and (starts, T, d) gives (starts, steps, d).
        """
        return self._each(steps, history, lambda past: self._model.path(past, steps)[None], dressed=False)[0]

    def is_familiar(self, history: Any) -> bool:
        """Whether the model errs on the end of one ``history`` about as little as on held-out samples.

        If not, `summary` does not describe its forecasts from there, and `interval` is sized to those errors.
        """
        model, values = self._fitted, inputs.read("history", history, self._labels)[0]
        values = values[:, None] if values.ndim == 1 else values
        if values.shape[1:] != (model.columns,):
            raise ValueError(f"history must have shape (T, {model.columns}), not {values.shape}")
        with np.errstate(over="ignore", invalid="ignore"):
            return model.is_familiar(model.standardised(values))

    def error_band(self, steps: int) -> Array:
        """For each of ``steps`` leads, the error that 90% of held-out paths of `forecast` stayed within.

        It is NaN past the longest lead that the held-out samples could measure.
        """
        measured = self.skill_[self.method_].band
        band = np.full((whole_number("steps", steps, most=MAX_SERIES_LENGTH), *measured.shape[1:]), np.nan)
        band[: len(measured)] = measured[:steps]
        return band

    @property
    def method_(self) -> str:
        """What forecasts come from: "reservoir", "autoregression", "persistence" or "mean"."""
        return self._fitted.findings.method

    @property
    def skill_(self) -> dict[str, Skill]:
        """The held-out skill of each method."""
        return {method: Skill.of_columns(each) for method, each in self._fitted.findings.skill.items()}

    @property
    def valid_horizon_(self) -> int:
        """The median number of steps before a held-out forecast was wrong by 0.3 standard deviations.

        Of several variables, it is that of the least predictable.
        """
        return self.skill_[self.method_].valid_horizon

    @property
    def example_(self) -> Example | None:
        """One forecast of held-out samples beside the truth. A model from a file of version 1 has none."""
        return self._fitted.findings.example

    @property
    def min_history_(self) -> int:
        """The fewest samples that a history may have."""
        return self._fitted.ensemble.memory

    @property
    def n_features_in_(self) -> int:
        """The number of variables."""
        return self._fitted.columns

    def summary(self) -> str:
        """What was chosen and how well it did beside the baselines, as text."""
        return summary.as_text(self._fitted, self._names)

    def describe(self) -> dict[str, Any]:
        """The facts of `summary` as plain data, ready for JSON."""
        return summary.as_data(self._fitted, self._names)

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the fitted model to ``path``: a versioned .npz archive with no pickled objects.

        A file there that is no saved forecaster is replaced only with ``force``.
        """
        seed = int(self.rng) if isinstance(self.rng, int | np.integer) else None
        storage.save(path, self._fitted, self._labels, {"effort": self.effort, "rng": seed}, force=force)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """The forecaster that `save` wrote to ``path``."""
        model, labels, parameters = storage.load(path)
        forecaster = cls(parameters["effort"], rng=parameters["rng"])
        forecaster._model, forecaster._labels = model, labels
        return forecaster

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    @property
    def _fitted(self) -> Model:
        check_is_fitted(self)
        return self._model

    @property
    def _names(self) -> list[str]:
        if self._labels and self._labels.is_frame:
            return list(map(str, self._labels.names))
        return [f"column {number + 1}" for number in range(self._model.columns)]

    def _each(
        self, steps: int, history: Any, answer: Callable[[Array], Array], *, dressed: bool = True
    ) -> list[Any]:
        """The arrays (steps, d) that ``answer`` gives for each standardised history, shaped as the input was."""
        model = self._fitted
        whole_number("steps", steps, most=MAX_SERIES_LENGTH)
        values, labels = (
            (model.tail, self._labels) if history is None else inputs.read("history", history, self._labels)
        )
        shape, columns = values.shape, model.columns
        if columns == 1 and (values.ndim == 1 or (values.ndim == 2 and shape[1] != 1 and not labels)):
            values = values[..., None]
        if values.ndim not in (2, 3) or values.shape[-1] != columns or not len(values) + (values.ndim == 2):
            forms = "(T,) or (starts, T)" if columns == 1 else f"(T, {columns}) or (starts, T, {columns})"
            raise ValueError(f"history must have shape {forms}, not {shape}")
        batch = values if values.ndim == 3 else values[None]
        whole_number(
            "the number of values to forecast", steps * len(batch) * columns, most=MAX_FORECAST_VALUES
        )
        with np.errstate(over="ignore", invalid="ignore"):
            each = progress_bar(batch, show=self.progress, desc="Forecasting") if len(batch) > 1 else batch
            found = np.stack(
                [answer(past if history is None else model.standardised(past)) for past in each], axis=1
            )
        if not np.isfinite(found).all():
            raise ValueError("the forecast overflows: check the units of history, or ask for fewer steps")
        if labels and dressed:
            return [labels.dress(array[0]) for array in found]
        found = found[..., 0] if columns == 1 else found
        return list(found if values.ndim == 3 else found[:, 0])
