"""The picture of a forecast."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from rctheory.report.figures import COLOURS, saved
from rctheory.report.series_figures import axis_unit, titled_figure
from rctheory.validation import Array

if TYPE_CHECKING:
    from rctheory.files.series import ObservedSeries
    from rctheory.forecast.forecaster import Forecaster


def forecast_png(title: str, series: ObservedSeries, rows: Array, model: Forecaster) -> bytes:
    """The end of the series and its forecast, beside each method's held-out error.

    The columns of ``rows`` are the forecast and the two edges of its band.
    """
    steps, recent = np.arange(1, len(rows) + 1), series.values[-max(2 * len(rows), 100) :]
    unit, divided = axis_unit(np.r_[recent, rows[:, 0]])
    values, lower, upper = rows.T / unit
    coverage = f"{model.describe()['band_coverage']:.0%}"
    with titled_figure(title, 10, 3.4) as figure:
        left, right = figure.subplots(1, 2, width_ratios=(2.4, 1))
        left.plot(np.arange(1 - len(recent), 1), recent / unit, color=COLOURS[0], lw=1, label="observed")
        left.plot(steps, values, ".-" if len(rows) < 30 else "-", color=COLOURS[1], lw=1, label=model.method_)
        left.fill_between(steps, lower, upper, color=COLOURS[1], alpha=0.2, lw=0, label=f"{coverage} band")
        if len(rows) == 1:
            left.vlines(steps, lower, upper, color=COLOURS[1], alpha=0.2, lw=5)
        if model.valid_horizon_ < len(rows) and not model.skill_[model.method_].horizon_is_lower_bound:
            left.axvline(model.valid_horizon_, color="0.5", lw=0.8, ls=":", label="usual valid horizon")
        left.set(xlabel="steps ahead", ylabel=f"value{divided}")
        left.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, frameon=False)
        _label_times(left, series)
        for (method, skill), colour in zip(model.skill_.items(), COLOURS[2:], strict=False):
            band = skill.band[: max(len(rows), 10)] / unit
            right.plot(
                1 + np.arange(len(band)),
                band,
                color=COLOURS[1] if method == model.method_ else colour,
                label=method,
            )
        right.set(
            title=f"{coverage} of held-out errors are below", xlabel="steps ahead", ylabel=f"error{divided}"
        )
        right.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        right.legend(framealpha=0.75, edgecolor="none")
        return saved(figure, "png")


def _label_times(axes: Axes, series: ObservedSeries) -> None:
    """Ticks that count steps from the last value become the file's own times."""
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    if timeline := series.timeline:

        def label(step: float, position: float) -> str:
            # Where gaps were closed, the earlier samples are further back than their count.
            before = series.places[max(min(round(step), 0) - 1, -len(series.places))]
            return timeline.labels([before + max(round(step), 0)])[0].replace("T", "\n")

        axes.set_xlim(left=axes.dataLim.x0)
        axes.xaxis.set_major_formatter(label)
        axes.set_xlabel("time")
