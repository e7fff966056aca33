"""Linear reservoirs of finite memory, each given by the taps that map a window of samples to its state.

A reservoir x ↦ Ax + Cz has the state Σ AᵏC z[t − k], so its taps are the columns AᵏC. Keeping a finite number
of them makes the washout exact: a forecast depends on nothing before its window.
"""

import numpy as np

from rctheory.forecast.design import Design
from rctheory.forecast.rule import Indices
from rctheory.forecast.windows import thinned, windows_before
from rctheory.reservoirs import LinearReservoir
from rctheory.validation import Array

_SAMPLE_WINDOWS = 2000


def reservoir_taps(design: Design, series: Array, rows: Indices, column: int = 0) -> Array:
    """The taps (size, memory·d), newest value last, shaped to the windows that precede ``series[rows, column]``.

    >>> design = Design(family="delay", memory=3, size=2, fading=0, whitening=0)
    >>> reservoir_taps(design, np.arange(9.0)[:, None], np.arange(3, 9))
    array([[0., 0., 1.],
           [1., 0., 0.]])
    """
    windows = windows_before(series, thinned(rows, _SAMPLE_WINDOWS), design.memory, column)
    windows = windows - windows.mean(axis=0)
    each, size = np.eye(series.shape[1]), -(-design.size // series.shape[1])
    fading = np.exp(-design.fading * np.arange(design.memory)[::-1] / design.memory).repeat(len(each))
    if design.family == "principal":
        taps = principal_axes(windows * fading)[1][: design.size] * fading
    elif design.family == "delay":
        lags = np.linspace(design.memory - 1, 0, size).round().astype(int)
        taps = np.kron(np.eye(design.memory)[lags], each) * fading
    else:
        taps = np.kron(_cascade(size, design.memory), each) * fading
    if design.whitening:
        spreads, axes = principal_axes(windows @ taps.T)
        taps = (axes / spreads[:, None] ** design.whitening) @ taps
    return taps


def principal_axes(points: Array) -> tuple[Array, Array]:
    """The spreads along the principal axes, relative to the largest and kept from zero, and the axes."""
    _, spreads, axes = np.linalg.svd(np.linalg.qr(points, mode="r"), full_matrices=False)
    return np.maximum(spreads / (spreads[0] or 1), 1e-8), axes


def _cascade(size: int, memory: int) -> Array:
    """First-order lags in series, A = ρI + (1 − ρ)·shift, whose response has faded when the window ends."""
    leak = min(1.0, 1.5 * size / memory)
    reservoir = LinearReservoir((1 - leak) * np.eye(size) + leak * np.eye(size, k=-1), leak * np.eye(size)[0])
    return reservoir.drive(np.eye(1, memory)[0])[::-1].T
