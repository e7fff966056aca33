"""The picture of a forecast."""

from __future__ import annotations

from collections.abc import Sequence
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


_MOST_ROWS = 6
_TRUTH = "0.15"
_METHOD_COLOURS = dict(zip(("reservoir", "autoregression", "persistence", "mean"), COLOURS, strict=False))


def forecast_png(
    title: str,
    series: ObservedSeries,
    outlook: Array,
    level: float,
    model: Forecaster,
    order: Sequence[int] | None,
) -> bytes:
    """For each of the first columns: its forecast, a held-out forecast beside the truth, and each method's error.

    ``outlook`` holds the expected values and the two edges of their interval, as (3, steps, d). ``order`` gives
    the model's number for each column of the series, if that differs.
    """
    steps, count = outlook.shape[1], min(outlook.shape[2], _MOST_ROWS)
    values, widths = (
        series.values.reshape(len(series.values), -1),
        (2, 1.6, 1) if model.example_ else (2.4, 1),
    )
    with titled_figure(title, 13, 1 + 2.6 * count) as figure:
        panels = figure.subplots(count, len(widths), width_ratios=widths, squeeze=False)
        for column, (ahead, *held_out, errors) in enumerate(panels):
            recent, own = values[-max(2 * steps, 100) :, column], order[column] if order else column
            unit, divided = axis_unit(np.nan_to_num(np.r_[recent, outlook[0, :, column]]))
            _draw_outlook(
                ahead, recent / unit, outlook[..., column] / unit, model.method_, f"{level * 100:g}% interval"
            )
            ahead.set_ylabel(
                f"{series.names[column][:30] if count > 1 else 'value'}{divided}", parse_math=False
            )
            _label_times(ahead, series)
            for axes in held_out:
                _draw_example(axes, model, own, max(steps, 2 * model.valid_horizon_, 20), unit)
            _draw_errors(errors, model, own, max(steps, 10), unit)
        titles = "Forecast", "A held-out forecast, with its 90% interval", "90% of held-out errors are below"
        for axes, words in zip(panels[0], titles[:: 1 if model.example_ else 2], strict=True):
            axes.set_title(words)
        entries = {
            line.get_label(): line for axes in panels[0] for line in axes.get_legend_handles_labels()[0]
        }
        figure.legend(
            entries.values(), entries, loc="outside lower center", ncols=len(entries), frameon=False
        )
        return saved(figure, "png")


def _draw_outlook(axes: Axes, past: Array, outlook: Array, method: str, label: str | None) -> None:
    (expected, lower, upper), colour = outlook, _METHOD_COLOURS[method]
    steps = np.arange(1, len(expected) + 1)
    axes.plot(np.arange(1 - len(past), 1), past, color=_TRUTH, lw=0.9, label="observed")
    axes.plot(steps, expected, ".-" if len(steps) < 30 else "-", color=colour, lw=1.3, label=method)
    axes.fill_between(steps, lower, upper, color=colour, alpha=0.2, lw=0, label=label)
    if len(steps) == 1:
        axes.vlines(steps, lower, upper, color=colour, alpha=0.2, lw=5)
    axes.set_xlabel("steps ahead")


def _draw_example(axes: Axes, model: Forecaster, column: int, most: int, unit: float) -> None:
    if example := model.example_:
        truth, baseline = example.truth[:most, column] / unit, model.describe()["best_baseline"]
        steps, past = np.arange(1, len(truth) + 1), example.past[-max(len(truth) // 3, 5) :, column] / unit
        if baseline != model.method_:
            axes.plot(steps, example.baseline[:most, column] / unit, color=_METHOD_COLOURS[baseline], lw=0.9)
        _draw_outlook(axes, past, example.outlook[:, :most, column] / unit, model.method_, None)
        axes.plot(np.r_[0, steps], np.r_[past[-1], truth], "--", color=_TRUTH, lw=0.9, label="held out")


def _draw_errors(axes: Axes, model: Forecaster, column: int, most: int, unit: float) -> None:
    for method, skill in model.skill_.items():
        band = skill.band.reshape(len(skill.band), -1)[:most, column] / unit
        axes.plot(1 + np.arange(len(band)), band, color=_METHOD_COLOURS[method], lw=1.3, label=method)
    axes.set_xlabel("steps ahead")
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))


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
