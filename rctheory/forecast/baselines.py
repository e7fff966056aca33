"""The forecasts that a reservoir has to beat: persistence and linear autoregression."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rctheory.forecast.dynamics import Dynamics, linear_rule
from rctheory.forecast.kernels import Indices
from rctheory.numerics.ridge import RidgeProblem, row_blocks
from rctheory.validation import Array

MAX_ORDER = 200
_ROUNDING_VARIANCE = 1e-26


def persistence() -> Dynamics:
    """Every future sample equals the last one."""
    return Dynamics(linear_rule(np.ones(1)))


def autoregression(series: Array, rows: Indices, most: int, *, differenced: bool) -> Dynamics:
    """The least-squares linear rule for ``series[rows]`` that reads at most ``most`` past samples.

    The corrected Akaike criterion sets the order. With ``differenced`` the rule is fitted to the changes from
    one sample to the next, which lets it follow a trend. It never grows exponentially.

    >>> line = np.arange(30.0)
    >>> model = autoregression(line, np.arange(30), 3, differenced=True)
    >>> model.run(model.launch(line, np.array([30])), steps=2)[0].round(9)
    array([[30., 31.]])
    """
    most = min(most, MAX_ORDER)
    rows = rows[rows >= most]
    values = np.diff(series, prepend=series[0]) if differenced else series
    count, orders = len(rows), np.arange(most - differenced + 1)
    variances = np.maximum(_regression(values, rows, orders[-1]).residuals()[1:] / count, _ROUNDING_VARIANCE)
    order = int(np.argmin(np.log(variances) + 2 * (orders + 2) / np.maximum(count - orders - 3, 0.1)))
    weights = _regression(values, rows, order).solve(count * _ROUNDING_VARIANCE, unpenalised=1)[1:, 0]
    polynomial = _without_growth(np.append(1.0, -weights))
    constant = np.convolve(values, polynomial)[rows].mean()
    polynomial = np.convolve(polynomial, [1, -1]) if differenced else polynomial
    return Dynamics(linear_rule(-polynomial[:0:-1] if len(polynomial) > 1 else np.zeros(1), constant))


def _regression(values: Array, rows: Indices, order: int) -> RidgeProblem:
    """Each value against a constant and the ``order`` values before it, newest first."""
    problem, windows = RidgeProblem(1 + order, 1), sliding_window_view(values, order + 1)
    for block in row_blocks(len(rows), order + 1):
        features = windows[rows[block] - order, ::-1]
        features[:, 0] = 1
        problem.add(features, values[rows[block], None])
    return problem


def _without_growth(polynomial: Array) -> Array:
    """Shrink the roots of the characteristic polynomial together until none is outside the unit circle."""
    radius = np.abs(np.roots(polynomial)).max(initial=1.0)
    return polynomial * radius ** -np.arange(len(polynomial))
