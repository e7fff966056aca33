"""Figures from the plain data that describes them."""

from __future__ import annotations

import io
import math
import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
_STYLES: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 1.6},
    "dashed": {"linewidth": 1.3, "linestyle": "--"},
    "marked": {"linewidth": 1.3, "markersize": 4.5},
    "points": {"linestyle": "none", "marker": ".", "markersize": 2.5},
    "thin": {"linewidth": 0.6},
    "marks": {
        "linestyle": "none",
        "marker": "o",
        "markersize": 7,
        "fillstyle": "none",
        "markeredgewidth": 1.6,
    },
}
_GUIDE: dict[str, Any] = {"color": "0.55", "linewidth": 0.8, "linestyle": ":"}
_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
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
    return figure_file({"panels": [panel]})


def joined_svg(panels: Sequence[bytes]) -> bytes:
    """Drawn panels side by side, which takes no second drawing."""
    if len(panels) == 1:
        return panels[0]
    columns, rows = _grid(len(panels))
    drawings = [panel[panel.index(b"<svg") :] for panel in panels]
    # Inside another drawing, sizes are in its units.
    sizes = [re.findall(rb'"([\d.]+)pt"', drawing)[:2] for drawing in drawings]
    width, height = np.array(sizes, dtype=float).max(axis=0)
    placed = [
        drawing.replace(b'pt"', b'"', 2).replace(
            b"<svg", b'<svg x="%g" y="%g"' % (index % columns * width, index // columns * height), 1
        )
        for index, drawing in enumerate(drawings)
    ]
    head = b'<svg xmlns="http://www.w3.org/2000/svg" width="%gpt" height="%gpt" viewBox="0 0 %g %g">\n'
    return head % ((columns * width, rows * height) * 2) + b"".join(placed) + b"</svg>\n"


def _grid(panels: int) -> tuple[int, int]:
    columns = 2 if panels == 4 else min(panels, 3)
    return columns, math.ceil(panels / columns)


def figure_file(description: Mapping[str, Any], kind: str = "svg") -> bytes:
    """The panels side by side, as an "svg", "pdf" or "png" file."""
    panels = description["panels"]
    columns, rows = _grid(len(panels))
    named = max(len(panel.get("rows", ())) for panel in panels)
    height = 1.3 + 0.17 * named if named else _PANEL_INCHES[1]
    with mpl.rc_context(SETTINGS), warnings.catch_warnings():
        # A browser has the glyphs that Matplotlib's own font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(
            figsize=(_PANEL_INCHES[0] * columns, height * rows), layout="constrained" if named else None
        )
        if not named:
            figure.subplots_adjust(
                0.21 / columns, 0.16 / rows, 1 - 0.04 / columns, 1 - 0.1 / rows, 0.34, 0.36
            )
        for index, panel in enumerate(panels, 1):
            _draw(figure.add_subplot(rows, columns, index), panel)
        return saved(figure, kind)


def saved(figure: Figure, kind: str) -> bytes:
    # Without a date, the same results give the same file.
    undated: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
    figure.savefig(buffer := io.BytesIO(), format=kind, dpi=200, metadata=undated[kind])
    return buffer.getvalue()


def _draw_curve(axes: Axes, curve: Mapping[str, Any], index: int) -> None:
    number = index if curve["colour"] is None else curve["colour"]
    style, colour = curve["style"], COLOURS[number % len(COLOURS)]
    x, y, low, high, halves = (
        np.array(curve.get(key), dtype=float) for key in ("x", "y", "low", "high", "halves")
    )
    look: dict[str, Any] = {"label": curve["label"], "color": colour}
    if style == "boxes":
        corners = np.column_stack([x, y])[:, None] + halves.reshape(-1, 1, 2) * _CORNERS
        # One path is a tenth of the size of as many polygons.
        outline = Path.make_compound_path_from_polys(corners)
        axes.add_patch(PathPatch(outline, alpha=0.55, linewidth=0.3, **look))
        axes.autoscale_view()
    elif style == "bars":
        axes.hlines(y, low, high, linewidth=6, **look)
        axes.plot(x, y, "o", color="black", markersize=2.5)
    else:
        marker: dict[str, Any] = {"marker": _MARKERS[number % len(_MARKERS)]} if style == "marked" else {}
        axes.plot(x, y, **look, **marker, **_STYLES[style])
        if low.ndim and style in ("line", "dashed", "thin"):
            axes.fill_between(x, low, high, color=colour, alpha=0.2, linewidth=0)
        elif low.ndim:
            axes.vlines(x, low, high, color=colour, alpha=0.45, linewidth=2.5 if index % 2 == 0 else 1.2)


def _draw(axes: Axes, panel: Mapping[str, Any]) -> None:
    """Results of version 1 lack the keys that are read with ``get``."""
    axes.set(title=panel["title"], **{key: panel[key] for key in ("xlabel", "ylabel", "xscale", "yscale")})
    for index, curve in enumerate(panel["series"]):
        _draw_curve(axes, curve, index)
    for position, label in panel["thresholds"]:
        axes.axvline(position, **_GUIDE)
        place = axes.get_xaxis_transform()
        axes.text(position, 0.5, label, transform=place, rotation=90, ha="right", va="center", color="0.35")
    for position, label in panel.get("levels", ()):
        axes.axhline(position, **_GUIDE)
        axes.text(
            0.99, position, label, transform=axes.get_yaxis_transform(), ha="right", va="bottom", color="0.35"
        )
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        if panel[f"{name}scale"] == "log":
            low, high = axis.get_view_interval()
            axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,), numticks=7))
            axis.set_major_formatter(FuncFormatter(_power_of_ten))
            axis.set_minor_locator(NullLocator())
        elif all(isinstance(value, int) for curve in panel["series"] for value in curve[name]):
            axis.set_major_locator(MaxNLocator(6, integer=True))
    if panel["ylabel"].startswith("share of"):
        axes.set_ylim(-0.04, 1.04)
    if panel.get("equal"):
        axes.set_aspect("equal", adjustable="datalim")
    if names := panel.get("rows"):
        axes.set_yticks(range(len(names)), [name if len(name) < 24 else f"{name[:22]}…" for name in names])
        axes.set_ylim(len(names) - 0.4, -0.6)
    if len(panel["series"]) > 1 and axes.get_legend_handles_labels()[1]:
        above: dict[str, Any] = (
            {"loc": "lower center", "bbox_to_anchor": (0.4, 1), "ncols": 2} if names else {}
        )
        axes.legend(fontsize=7, framealpha=0.75, edgecolor="none", labelspacing=0.25, **above)


def _power_of_ten(value: float, position: int) -> str:
    if 0.01 <= value <= 1000:
        return f"{value:g}"
    digit, exponent = f"{value:.0e}".split("e")
    return f"{digit}·10{str(int(exponent)).translate(_SUPERSCRIPTS)}".removeprefix("1·")
