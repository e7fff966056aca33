"""The noise that drives an ensemble: held-out one-step errors, sized for the situation."""

import numpy as np
from scipy.spatial import KDTree
from scipy.special import ndtri

from rctheory.forecast.rule import Indices, Noise
from rctheory.forecast.skill import LEAST_ERROR
from rctheory.forecast.windows import thinned
from rctheory.validation import Array

_POINTS = 300
_NEIGHBOURS = (6, 15, 40, 100)
# What counts as the situation: the prediction alone, with the last value, or with several earlier ones too.
_SITUATIONS = np.array([[1.0, 0, 0, 0, 0], [1, 1, 0, 0, 0], [1, 1, 1, 1, 1]])
_LEAST_GAIN = 0.01


def even_noise(deviations: Array, points: int = 2000) -> Noise:
    """Normal noise of the same size everywhere."""
    columns = len(deviations)
    shocks = (
        np.tile(ndtri((np.arange(points) + 0.5) / points)[:, None], columns)
        if points > 1
        else np.zeros((1, columns))
    )
    lags, none = np.zeros(1, np.int64), np.zeros((columns, 1))
    return Noise(
        lags, none, np.zeros((columns, 1, 1)), np.array(deviations)[:, None].copy(), shocks, np.ones(columns)
    )


def fit_noise(windows: Array, predictions: Array, errors: Array, rows: Indices, time_scale: int) -> Noise:
    """From the ``errors`` of one-step ``predictions`` for ``rows``, in rising order, and the windows before them."""
    columns = errors.shape[1]
    lags = columns * np.minimum(
        [0, 1, 1 + time_scale, 1 + 2 * time_scale, 1 + 4 * time_scale], windows.shape[1] // columns
    )
    paths, kept = np.hstack([windows, predictions]), thinned(np.arange(len(rows)), _POINTS)
    fitted = []
    for column, each in enumerate(errors.T):
        situations = paths[:, windows.shape[1] + column - lags]
        weights, scales = _local_scales(situations, np.abs(each), rows, time_scale)
        shocks = each / scales
        size = np.abs(shocks).mean() or 1.0
        fitted.append(
            (weights, (situations * weights)[kept].T, size * scales[kept], (shocks - shocks.mean()) / size)
        )
    weights, points, scales, shocks = (np.ascontiguousarray(each) for each in zip(*fitted, strict=True))
    return Noise(lags, weights, points, scales, np.ascontiguousarray(shocks.T), np.ones(columns))


def _local_scales(situations: Array, sizes: Array, rows: Indices, apart: int) -> tuple[Array, Array]:
    """The weights of the situation, and the mean of ``sizes`` among neighbours, that foretell each size best.

    Neighbours in time are left out, since they share their errors and a forecast will not have them.
    """
    floor = max(0.1 * np.median(sizes), 0.001 * sizes.mean(), LEAST_ERROR)

    def cost(scales: Array) -> float:
        return float(np.mean(np.log(scales) + np.minimum(sizes / scales, 30)))

    best = np.zeros(situations.shape[1]), np.full(len(sizes), max(sizes.mean(), LEAST_ERROR))
    least, most = cost(best[1]) - _LEAST_GAIN, min(_NEIGHBOURS[-1], len(sizes) // 2)
    for weights in _SITUATIONS:
        points = situations[:, weights > 0]
        if np.ptp(points) < 1e-9:
            continue
        nearest = KDTree(points).query(points, most)[1]
        usable = np.abs(rows[nearest] - rows[:, None]) > apart
        totals, counts = (sizes[nearest] * usable).cumsum(axis=1), usable.cumsum(axis=1)
        for count in np.minimum(_NEIGHBOURS, most) - 1:
            scales = np.where(
                counts[:, count], totals[:, count] / np.maximum(counts[:, count], 1), sizes.mean()
            )
            if (found := cost(scales + floor)) < least:
                least, best = found, (weights, scales + floor)
    return best


def draw_shocks(noise: Noise, count: int, steps: int, rng: np.random.Generator, *, even: bool) -> Array:
    """Shocks (count, steps, d). With ``even``, those of each step are evenly spaced quantiles of mean zero."""
    drawn = rng.random((steps, count)) * len(noise.shocks)
    shocks = noise.shocks[drawn.astype(int)]
    if even:
        quantiles = np.quantile(noise.shocks, (np.arange(count) + 0.5) / count, axis=0)
        quantiles -= quantiles.mean(axis=0)
        # Ranking whole rows keeps the columns' dependence. The fraction drawn breaks ties at random.
        order = np.argsort(shocks + 1e-9 * (drawn % 1)[..., None], axis=1)
        np.put_along_axis(shocks, order, quantiles[None], axis=1)
    return np.ascontiguousarray(shocks.swapaxes(0, 1))
