"""Figures from the plain data that describes them."""

from __future__ import annotations

import io
import math
from collections.abc import Mapping
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
_STYLES: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 1.6},
    "dashed": {"linewidth": 1.3, "linestyle": "--"},
    "marked": {"linewidth": 1.3, "markersize": 4.5},
    "points": {"linestyle": "none", "marker": ".", "markersize": 2.5},
    "thin": {"linewidth": 0.6},
}
_MARKERS = "osD^vP"
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_PANEL_INCHES = (3.7, 2.8)
SETTINGS: dict[Any, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "rctheory",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
}


def panel_svg(panel: Mapping[str, Any]) -> bytes:
    """One panel by itself, so that a page can flow panels to fit its width."""
    with mpl.rc_context(SETTINGS):
        figure = Figure(figsize=_PANEL_INCHES)
        figure.subplots_adjust(left=0.21, right=0.96, bottom=0.16, top=0.9)
        _draw(figure.add_subplot(), panel)
        return saved(figure, "svg")


def figure_file(description: Mapping[str, Any], kind: str = "svg") -> bytes:
    """The panels side by side, as an "svg", "pdf" or "png" file."""
    panels = description["panels"]
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    with mpl.rc_context(SETTINGS):
        figure = Figure(figsize=(_PANEL_INCHES[0] * columns, _PANEL_INCHES[1] * rows))
        figure.subplots_adjust(0.21 / columns, 0.16 / rows, 1 - 0.04 / columns, 1 - 0.1 / rows, 0.34, 0.36)
        for index, panel in enumerate(panels, 1):
            _draw(figure.add_subplot(rows, columns, index), panel)
        return saved(figure, kind)


def saved(figure: Figure, kind: str) -> bytes:
    # Without a date, the same results give the same file.
    undated: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
    figure.savefig(buffer := io.BytesIO(), format=kind, dpi=200, metadata=undated[kind])
    return buffer.getvalue()


def _draw(axes: Axes, panel: Mapping[str, Any]) -> None:
    for index, series in enumerate(panel["series"]):
        colour = index if series["colour"] is None else series["colour"]
        marker: dict[str, Any] = (
            {"marker": _MARKERS[colour % len(_MARKERS)]} if series["style"] == "marked" else {}
        )
        x, y = (np.array(series[axis], dtype=float) for axis in "xy")
        axes.plot(
            x,
            y,
            label=series["label"],
            color=COLOURS[colour % len(COLOURS)],
            **marker,
            **_STYLES[series["style"]],
        )
    for position, label in panel["thresholds"]:
        axes.axvline(position, color="0.55", linewidth=0.8, linestyle=":")
        axes.text(
            position,
            0.5,
            label,
            transform=axes.get_xaxis_transform(),
            rotation=90,
            ha="right",
            va="center",
            color="0.35",
        )
    axes.set(title=panel["title"], **{key: panel[key] for key in ("xlabel", "ylabel", "xscale", "yscale")})
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        if panel[f"{name}scale"] == "log":
            low, high = axis.get_view_interval()
            axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,), numticks=7))
            axis.set_major_formatter(FuncFormatter(_power_of_ten))
            axis.set_minor_locator(NullLocator())
        elif all(isinstance(value, int) for series in panel["series"] for value in series[name]):
            axis.set_major_locator(MaxNLocator(6, integer=True))
    if panel["ylabel"].startswith("share of"):
        axes.set_ylim(-0.04, 1.04)
    if len(panel["series"]) > 1:
        axes.legend(fontsize=7, framealpha=0.75, edgecolor="none", labelspacing=0.25)


def _power_of_ten(value: float, position: int) -> str:
    if 0.01 <= value <= 1000:
        return f"{value:g}"
    digit, exponent = f"{value:.0e}".split("e")
    return f"{digit}·10{str(int(exponent)).translate(_SUPERSCRIPTS)}".removeprefix("1·")
