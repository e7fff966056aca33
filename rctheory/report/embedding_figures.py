"""The pictures of a rebuilt attractor."""

from __future__ import annotations

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.ticker import MaxNLocator, PercentFormatter
from PIL import Image

from rctheory.embedding.neighbours import LARGEST_ERROR, TOLERATED, FalseNeighbours
from rctheory.embedding.recording import delay_states
from rctheory.embedding.sampled_map import roughness, standardised
from rctheory.numerics.whitening import principal_components
from rctheory.report.figures import COLOURS, saved
from rctheory.report.series_figures import axis_unit, titled_figure
from rctheory.validation import Array

_MOST_POINTS = 20_000
_FRAMES, _FRAME_MILLISECONDS = 60, 80


def neighbours_png(title: str, found: FalseNeighbours) -> bytes:
    """The two measures that decide whether N unfolds the series, against N."""
    sizes = np.arange(1, len(found.shares) + 1)
    with titled_figure(title, 7.4, 3) as figure:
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
        states = delay_states(values, max(size, 3), lag)[::stride]
        is_whole = ~np.isnan(states.sum(axis=1))
        if not is_whole.any():
            raise ValueError(f"no {max(size, 3)} values at lag {lag} are free of gaps; lower --size or --lag")
        states = states[np.flatnonzero(is_whole)[-_MOST_POINTS:]]
        unit, divided = axis_unit(states)
        # Lines between the samples of a map would hide its shape, and lines across a gap would be made up.
        is_flow = is_whole.all() and roughness(standardised(states[:, :1])).max(initial=0) < 0.6
        weight = float(np.clip(30 / np.sqrt(len(states)), 0.25, 1))
        style = {"lw": weight} if is_flow else {"ls": "none", "marker": ".", "ms": 4 * weight, "mew": 0}
        return cls(states / unit, lag, divided, style)

    def png(self, title: str) -> bytes:
        with titled_figure(title, 8, 4.1) as figure:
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
        with titled_figure(title, 5, 5) as figure:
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
