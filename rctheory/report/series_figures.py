"""What the pictures of a series share."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from rctheory.report.figures import SETTINGS
from rctheory.validation import Array

_LONGEST_TITLE, _POINTS_IN_PATH = 70, 20_000


@contextmanager
def titled_figure(title: str, width: float, height: float) -> Iterator[Figure]:
    with mpl.rc_context(SETTINGS | {"agg.path.chunksize": _POINTS_IN_PATH}), warnings.catch_warnings():
        # A name in a script that the font lacks is drawn as boxes, which says it well enough.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure(figsize=(width, height), layout="constrained")
        figure.suptitle(title if len(title) <= _LONGEST_TITLE else f"{title[:_LONGEST_TITLE]}…")
        yield figure


def axis_unit(values: Array) -> tuple[float, str]:
    """A power of ten to divide by, and the words for it, since an axis cannot span the extremes of float64."""
    exponent = max(int(np.log10(np.abs(values).max() or 1)), -307)
    return (10.0**exponent, f" / 1e{exponent}") if abs(exponent) > 100 else (1.0, "")
