"""The hunt for distinct points of a trajectory that share an image."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rctheory.embedding.sampled_map import FAR, Indices, SampledMap, interpolate, norm
from rctheory.validation import Array

_SPREAD_ROWS = 2000
_CANDIDATES = 48
_MOST_ROWS = 200_000


class Pairs(NamedTuple):
    """Pairs of times, counted in rows and fractional after refinement."""

    times: Array
    distance: Array
    gap: Array
    """The distance between the images."""
    stretch: Array

    @property
    def ratio(self) -> Array:
        """1 if the map keeps the pair as far apart as it keeps successive points, and 0 at a double point."""
        return self.gap / (self.stretch * self.distance)


def worst_pairs(sampled: SampledMap) -> Pairs:
    """The distinct points with the closest images: sought among spread rows, then all, then between rows."""
    spread = _spread_rows(sampled)
    partners, ratios = _partners(sampled, spread, spread)
    rows = spread[_best_apart(sampled, spread, ratios)]
    everywhere = np.arange(0, len(sampled.points), len(sampled.points) // _MOST_ROWS + 1)
    partners, _ = _partners(sampled, rows, everywhere)
    rows, _ = _partners(sampled, partners, everywhere)
    times = _refined(sampled, np.array([rows, partners], dtype=float))
    stretch = np.minimum(*(sampled.passage(end.round().astype(int))[2] for end in times))
    return Pairs(times, *_separation(sampled, times), stretch)


def return_gaps(sampled: SampledMap, rows: Indices) -> Array:
    """How near the image of each row the trajectory comes on its other visits to the same place."""
    arrives, leaves, _ = sampled.passage(rows)
    others = np.arange(0, len(sampled.points), len(sampled.points) // _MOST_ROWS + 1)
    to_points = _squared_distances(sampled.points[others])
    times, returns = np.zeros(len(rows)), np.zeros(len(rows), bool)
    for index, row in enumerate(rows):
        near = others[to_points(sampled.points[[row]])[0] < FAR**2]
        if len(visits := near[(near < arrives[index]) | (near > leaves[index])]):
            times[index] = visits[norm(sampled.images[visits] - sampled.images[row]).argmin()]
            returns[index] = True
    for _ in range(3 if sampled.is_flow else 0):
        position, velocity = interpolate(sampled.images, times)
        shift = np.linalg.pinv(velocity[:, :, None]) @ (sampled.images[rows] - position)[:, :, None]
        times = np.clip(times + np.clip(shift[:, 0, 0], -1, 1), 0, len(sampled.points) - 1)
    found = norm(interpolate(sampled.images, times)[0] - sampled.images[rows])
    return np.where(returns, found, np.inf)


def _squared_distances(targets: Array) -> Callable[[Array], Array]:
    """A function from some rows to their squared distances to every target, in one matrix product."""
    terms = np.vstack([-2 * targets.T, norm(targets) ** 2, np.ones(len(targets))])
    return lambda rows: np.c_[rows, np.ones(len(rows)), norm(rows) ** 2] @ terms


def _spread_rows(sampled: SampledMap) -> Indices:
    """One row from each occupied cell of a grid, so that rarely visited places are searched too."""
    rows = np.arange(len(sampled.points))
    cell = FAR / 32
    while len(rows) > _SPREAD_ROWS:
        cells = np.floor(sampled.points[rows] / cell)
        rows = rows[np.unique(cells @ np.random.default_rng(0).random(cells.shape[1]), return_index=True)[1]]
        cell *= 1.25
    return np.sort(rows)


def _partners(sampled: SampledMap, rows: Indices, among: Indices) -> tuple[Indices, Array]:
    """For each row, the distinct point with the least image distance over point distance, and that ratio."""
    to_points, to_images = (
        _squared_distances(sampled.points[among]),
        _squared_distances(sampled.images[among]),
    )
    partners, ratios = [], []
    for block in np.array_split(rows, min(len(rows), len(rows) * len(among) // 200_000 + 1)):
        distances = to_points(sampled.points[block])
        squares = to_images(sampled.images[block]) / np.maximum(distances, FAR**2)
        squares[distances < FAR**2] = np.inf
        partners.append(among[squares.argmin(axis=1)])
        ratios.append(np.sqrt(np.abs(squares.min(axis=1))))
    return np.concatenate(partners), np.concatenate(ratios)


def _best_apart(sampled: SampledMap, rows: Indices, ratios: Array) -> list[int]:
    """The rows with the least ratio for their stretch, but only one from each passage."""
    arrives, leaves, stretch = sampled.passage(rows)
    scores = ratios / stretch
    best: list[int] = []
    while len(best) < _CANDIDATES and np.isfinite(scores.min()):
        best.append(index := int(scores.argmin()))
        scores[(arrives[index] <= rows) & (rows <= leaves[index])] = np.inf
    return best


def _separation(sampled: SampledMap, times: Array) -> tuple[Array, Array]:
    distance, gap = (
        norm(interpolate(samples, times[0])[0] - interpolate(samples, times[1])[0])
        for samples in (sampled.points, sampled.images)
    )
    return distance, gap


def _refined(sampled: SampledMap, times: Array) -> Array:
    """Slide both ends of each pair along the curve by Gauss–Newton steps, while the points stay distinct."""
    distance, gap = _separation(sampled, times)
    reach = np.ones(times.shape[1])
    for _ in range(20 if sampled.is_flow else 0):
        (first, first_velocity), (second, second_velocity) = (
            interpolate(sampled.images, end) for end in times
        )
        inverse = np.linalg.pinv(np.stack([first_velocity, -second_velocity], axis=2), rcond=1e-2)
        shift = np.einsum("pkn,pn->kp", inverse, second - first)
        shift *= reach / np.maximum(np.abs(shift).max(axis=0), reach)
        trial = np.clip(times + shift, 0, len(sampled.points) - 1)
        trial_distance, trial_gap = _separation(sampled, trial)
        better = (trial_distance >= FAR) & (trial_gap * distance < gap * trial_distance)
        times, distance, gap = (
            np.where(better, *both) for both in ((trial, times), (trial_distance, distance), (trial_gap, gap))
        )
        reach *= np.where(better, 2, 0.25)
    return times
