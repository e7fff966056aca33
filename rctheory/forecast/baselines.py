"""The forecasts that a reservoir has to beat: the mean, persistence and linear autoregression."""

import numpy as np
from numpy.typing import NDArray

from rctheory.forecast.dynamics import Dynamics
from rctheory.forecast.rule import Indices, joined, linear_rule
from rctheory.forecast.windows import learnable, thinned, windows_before
from rctheory.numerics.ridge import RidgeProblem, row_blocks
from rctheory.validation import Array

MAX_ORDER = 200
_ROUNDING_VARIANCE = 1e-26
# The 5% point of the Dickey–Fuller statistic, and a weaker one for a series whose tenths have similar means.
_UNIT_ROOT, _UNIT_ROOT_IF_LEVEL = 2.86, 2.0
_CLEAR_TREND = 2.5
_TESTED_ROWS = 50_000


def persistence(columns: int) -> Dynamics:
    """Every future sample equals the last one."""
    return Dynamics(joined([linear_rule(np.eye(columns)[0], 0, columns)] * columns), columns)


def constant(means: Array) -> Dynamics:
    """Every future sample equals ``means``."""
    return Dynamics(joined([linear_rule(np.zeros(1), mean, len(means)) for mean in means]), len(means))


def wanders(values: Array, most: int) -> bool:
    """Whether one column has a trend or a unit root, by the augmented Dickey–Fuller test.

    >>> noise = np.random.default_rng(0).normal(size=500)
    >>> wanders(noise, 20), wanders(noise.cumsum(), 20)
    (False, True)
    """
    series, most = values[:, None], min(most, MAX_ORDER)
    rows = thinned(learnable(series, np.arange(len(series)), most), _TESTED_ROWS)
    order = _order(series, rows, 0, most)
    if order == 0:
        return False
    levels, changes = _regression(series, rows, 0, order), np.diff(series, axis=0, prepend=series[:1])
    free, tied = (
        max(problem.residuals()[-1] / len(rows), _ROUNDING_VARIANCE)
        for problem in (levels, _regression(changes, rows, 0, order - 1))
    )
    known = values[~np.isnan(values)]
    level = np.var([part.mean() for part in np.array_split(known, 10)]) < known.var() / 2
    reverts = levels.solve(len(rows) * _ROUNDING_VARIANCE, unpenalised=1)[1:].sum() < 1
    statistic = np.sqrt(max(len(rows) - order - 1, 0) * max(tied / free - 1, 0))
    return not (reverts and statistic > (_UNIT_ROOT_IF_LEVEL if level else _UNIT_ROOT))


def autoregression(series: Array, rows: Indices, most: int, differenced: NDArray[np.bool_]) -> Dynamics:
    """The least-squares linear rule for ``series[rows]`` that reads at most ``most`` past samples.

    The corrected Akaike criterion sets the order. The ``differenced`` columns enter by their changes from one
    sample to the next, which lets the rule follow a trend. It never grows exponentially.

    >>> line = np.arange(30.0)[:, None]
    >>> model = autoregression(line, np.arange(30), 3, np.array([True]))
    >>> model.run(model.launch(line, np.array([30])), steps=2)[0].round(9).ravel()
    array([30., 31.])
    """
    columns, spare = series.shape[1], int(differenced.any())
    most = min(most, MAX_ORDER // columns)
    values = np.where(differenced, np.diff(series, axis=0, prepend=series[:1]), series)
    common = learnable(series, rows, most)
    orders = [_order(values, common, column, (most - spare) * columns) for column in range(columns)]
    memory = max(1, -(-max(orders) // columns))
    weights = np.zeros((columns, memory * columns))
    rows = learnable(series, rows, min(memory + spare, most))
    for column, order in enumerate(orders):
        fitted = _regression(values, rows, column, order).solve(len(rows) * _ROUNDING_VARIANCE, unpenalised=1)
        weights[column, :order] = fitted[1:, 0]
    rules = []
    for column, row in enumerate(_without_growth(weights)):
        left = np.convolve(values.ravel(), np.append(1.0, -row[: orders[column]]))[rows * columns + column]
        # A random walk has gone somewhere by chance, which is no trend to extend.
        chance = differenced[column] and abs(left.mean()) * np.sqrt(len(left)) < _CLEAR_TREND * left.std()
        coefficients = np.append(row, np.zeros(spare * columns))
        if spare:
            coefficients[columns:] -= row * differenced[(column - 1 - np.arange(len(row))) % columns]
            coefficients[columns - 1] += differenced[column]
        coefficients = coefficients[: most * columns][::-1]
        rules.append(linear_rule(coefficients, 0.0 if chance else left.mean(), columns))
    return Dynamics(joined(rules), columns)


def _order(values: Array, rows: Indices, column: int, most: int) -> int:
    count, orders = len(rows), np.arange(most + 1)
    variances = np.maximum(
        _regression(values, rows, column, most).residuals()[1:] / count, _ROUNDING_VARIANCE
    )
    return int(np.argmin(np.log(variances) + 2 * (orders + 2) / np.maximum(count - orders - 3, 0.1)))


def _regression(values: Array, rows: Indices, column: int, order: int) -> RidgeProblem:
    """Each value against a constant and the ``order`` values before it, newest first."""
    problem, flat = RidgeProblem(1 + order, 1), values.reshape(-1, 1)
    for block in row_blocks(len(rows), order + 1):
        features = windows_before(flat, rows[block] * values.shape[1] + column + 1, order + 1)[:, ::-1]
        features[:, 0] = 1
        problem.add(features, values[rows[block], column, None])
    return problem


def _without_growth(weights: Array) -> Array:
    """Shrink the characteristic roots together until none is outside the unit circle."""
    step = np.eye(weights.shape[1])
    for row in weights:
        step = np.vstack([row @ step, step[:-1]])
    radius = np.abs(np.linalg.eigvals(step)).max(initial=1.0)
    return weights * radius ** -((1 + np.arange(weights.shape[1])) / len(weights))
