"""Pictures of a user's series: its forecast, its attractor and its false neighbours."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from PIL import Image

from rctheory.embedding.neighbours import LARGEST_ERROR, TOLERATED, FalseNeighbours, delay_states
from rctheory.embedding.sampled_map import roughness, standardised
from rctheory.numerics.whitening import principal_components
from rctheory.report.figures import COLOURS, SETTINGS, saved
from rctheory.validation import Array

if TYPE_CHECKING:
    from rctheory.files.series import ObservedSeries
    from rctheory.forecast.forecaster import Forecaster

_MOST_POINTS, _LONGEST_TITLE = 20_000, 70
_FRAMES, _FRAME_MILLISECONDS = 60, 80


@contextmanager
def _figure(title: str, width: float, height: float) -> Iterator[Figure]:
    with mpl.rc_context(SETTINGS | {"agg.path.chunksize": _MOST_POINTS}), warnings.catch_warnings():
        # A name in a script that the font lacks is drawn as boxes, which says it well enough.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure(figsize=(width, height), layout="constrained")
        figure.suptitle(title if len(title) <= _LONGEST_TITLE else f"{title[:_LONGEST_TITLE]}…")
        yield figure


def _unit(values: Array) -> tuple[float, str]:
    """A power of ten to divide by, and the words for it, since an axis cannot span the extremes of float64."""
    exponent = max(int(np.log10(np.abs(values).max() or 1)), -307)
    return (10.0**exponent, f" / 1e{exponent}") if abs(exponent) > 100 else (1.0, "")


def forecast_png(title: str, series: ObservedSeries, rows: Array, model: Forecaster) -> bytes:
    """The end of the series and its forecast, beside each method's held-out error.

    The columns of ``rows`` are the forecast and the two edges of its band.
    """
    steps, recent = np.arange(1, len(rows) + 1), series.values[-max(2 * len(rows), 100) :]
    unit, divided = _unit(np.r_[recent, rows[:, 0]])
    values, lower, upper = rows.T / unit
    coverage = f"{model.describe()['band_coverage']:.0%}"
    with _figure(title, 10, 3.4) as figure:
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


def neighbours_png(title: str, found: FalseNeighbours) -> bytes:
    """The two measures that decide whether N unfolds the series, against N."""
    sizes = np.arange(1, len(found.shares) + 1)
    with _figure(title, 7.4, 3) as figure:
        shares, errors = figure.subplots(1, 2)
        for axes, values, limit, name in (
            (shares, found.shares, TOLERATED, "false neighbours"),
            (errors, found.errors, LARGEST_ERROR, "neighbours' error against persistence"),
        ):
            axes.plot(sizes, values, "o-", color=COLOURS[0], ms=4, clip_on=False)
            axes.axhline(limit, color="0.5", lw=0.8, ls="--", label="limit")
            if found.size:
                axes.axvline(found.size, color=COLOURS[1], lw=0.8, label=f"unfolded at N = {found.size}")
            axes.set(xlabel=f"states N, at lag {found.lag}", ylabel=name, ylim=(0, None))
            axes.xaxis.set_major_locator(MaxNLocator(10, integer=True))
        shares.set_yscale("symlog", linthresh=TOLERATED)
        shares.set_ylim(0, 1)
        shares.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        shares.legend(framealpha=0.75, edgecolor="none")
        return saved(figure, "png")


@dataclass(frozen=True)
class Portrait:
    """The end of a series as delay states: at least three, to fill a picture in space."""

    states: Array
    lag: int
    divided: str
    style: dict[str, Any]

    @classmethod
    def of(cls, values: Array, size: int, lag: int) -> Portrait:
        stride = max(lag // 16, 1)
        states = delay_states(values, max(size, 3), lag)[::stride][-_MOST_POINTS:]
        unit, divided = _unit(states)
        # Lines between the samples of a map would hide its shape.
        is_flow = roughness(standardised(states[:, :1])).max(initial=0) < 0.6
        weight = float(np.clip(30 / np.sqrt(len(states)), 0.25, 1))
        style = {"lw": weight} if is_flow else {"ls": "none", "marker": ".", "ms": 4 * weight, "mew": 0}
        return cls(states / unit, lag, divided, style)

    def png(self, title: str) -> bytes:
        with _figure(title, 8, 4.1) as figure:
            plane = figure.add_subplot(1, 2, 1)
            plane.plot(self.states[:, 1], self.states[:, 0], color=COLOURS[0], **self.style)
            plane.set(
                title="Two states",
                xlabel=f"value {self.lag} earlier{self.divided}",
                ylabel=f"value{self.divided}",
            )
            self._in_space(figure.add_subplot(1, 2, 2, projection="3d"))
            return saved(figure, "png")

    def gif(self, title: str) -> bytes:
        with _figure(title, 5, 5) as figure:
            canvas, axes = FigureCanvasAgg(figure), figure.add_subplot(projection="3d")
            self._in_space(axes)
            axes.set_axis_off()
            frames = []
            for azimuth in np.linspace(0, 360, _FRAMES, endpoint=False):
                axes.view_init(20, azimuth)
                canvas.draw()
                frames.append(Image.fromarray(np.array(canvas.buffer_rgba())[..., :3]))
        buffer = io.BytesIO()
        frames[0].save(
            buffer, "gif", save_all=True, append_images=frames[1:], duration=_FRAME_MILLISECONDS, loop=0
        )
        return buffer.getvalue()

    def _in_space(self, axes: Any) -> None:
        components = principal_components(self.states, 3)
        axes.plot(*components.T, color=COLOURS[0], **self.style)
        # An axis scaled to a component that is only rounding would bend a flat curve out of its plane.
        reach = np.abs(components).max(axis=0)
        x, y, z = ((-half, half) for half in np.maximum(reach, 0.05 * reach[0] or 1))
        axes.set(title=f"Principal components of {self.states.shape[1]} states", xlim=x, ylim=y, zlim=z)
        axes.set(xlabel="first", ylabel="second", zlabel="third", xticks=[], yticks=[], zticks=[])
        for axis in (axes.xaxis, axes.yaxis, axes.zaxis):
            axis.labelpad = -12
