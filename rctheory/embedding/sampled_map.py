"""A map known only along one trajectory, in coordinates where distances can be compared."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from rctheory.numerics.ridge import row_blocks
from rctheory.numerics.whitening import whitening
from rctheory.validation import Array

Indices = NDArray[np.intp]

FAR = 0.25
"""Points count as distinct from this many standard deviations apart."""
_MOST_ROWS, _SPREAD_ROWS, _WHITENING_ROWS, _RETURN_QUERIES = 200_000, 1200, 8000, 4000
_VIEW_SIZE, _MOST_READ = 8, 40
_MOST_DIRECTIONS = 400
_FAINTEST, _CLEAR = 1e-13, 1e-6


@dataclass(frozen=True)
class SampledMap:
    """Points with unit variance in each coordinate, and their images."""

    points: Array
    images: Array
    """As they were given."""
    mean: Array
    matrix: Array
    """It whitens the images, less their mean."""
    discriminants: Array
    """It gives coordinates in which the images of neighbouring points differ about equally."""
    view: Array
    """The few directions of the images that best tell one place from another. A fold shows in any view."""
    spread: Indices
    """Rows spread evenly over the attractor, so that rarely visited places are searched too."""
    returns: Indices
    """Pairs (2, K) of a row and the nearest point in the other half of the trajectory."""
    skipped: int
    """The rows left out at the start, as a transient."""
    is_flow: bool
    """The samples follow a curve closely enough to interpolate."""
    is_closed: bool
    """That curve ends where it began."""

    @classmethod
    def of(cls, points: Array, images: Array) -> SampledMap:
        """``points`` must be standardised already."""
        is_flow = bool(roughness(points).max() < 0.5)
        is_closed = is_flow and _closes(points) and _closes(images / _largest(images))
        # A reservoir needs time to forget its start, so the first tenth has no say in the whitening.
        settled = 0 if is_closed else len(points) // 10
        spread = spread_rows(points, _SPREAD_ROWS)
        rows = np.union1d(
            settled + some_rows(len(points) - settled, _WHITENING_ROWS), spread[spread >= settled]
        )
        mean, matrix = _whitening(images[rows])
        white = (images[rows] - mean) @ matrix
        skipped = transient(norm((images[: min(settled, 20_000)] - mean) @ matrix), norm(white))
        # Few samples would be told apart by chance in many directions.
        used = slice(max(len(points) // 10, _VIEW_SIZE))
        readout = white[:, used].T @ points[rows, :_MOST_READ] / len(rows)
        points, images, spread = points[skipped:], images[skipped:], spread[spread >= skipped] - skipped
        returns = closest_returns(points)
        first, second = _neighbours(points, spread, returns)
        steps = (images[first] - images[second]) @ matrix[:, used]
        to_view, discriminants = (
            matrix[:, used] @ each
            for each in _telling_directions(readout, steps, points[first] - points[second])
        )
        view = np.concatenate([(images[block] - mean) @ to_view for block in row_blocks(*images.shape)])
        return cls(
            points, images, mean, matrix, discriminants, view, spread, returns, skipped, is_flow, is_closed
        )

    @property
    def searched(self) -> slice:
        """The rows among which neighbours are sought: the last ones, if there are very many."""
        return slice(max(len(self.points) - _MOST_ROWS, 0), len(self.points))

    @property
    def has_lost_directions(self) -> bool:
        """Whether the images' directions fade into rounding, so that some that exist may be unseen."""
        gains = norm(self.matrix.T * _largest(self.images[self.spread]))
        return self.matrix.shape[1] < self.images.shape[1] and bool(gains.max(initial=0) > 1 / _CLEAR)

    def white(self, rows: Indices | slice) -> Array:
        """The images in every direction above rounding, each with unit variance."""
        return (self.images[rows] - self.mean) @ self.matrix

    def passage(self, rows: Indices) -> tuple[Indices, Indices, Array]:
        """When the trajectory comes within ``FAR`` of each point, when it leaves, and the map's stretch there.

        The stretch is distance in the view over point distance, towards whichever of those two gives less.
        """
        last = len(self.points) - 1
        lags = np.unique(np.geomspace(1, last, 60).round().astype(int))
        ends, stretch = np.array([np.zeros_like(rows), np.full_like(rows, last)]), np.full(len(rows), np.inf)
        for end, sign in zip(ends, (-1, 1), strict=True):
            waiting = np.arange(len(rows))
            for lag in lags:
                here = rows[waiting]
                there = np.clip(here + sign * lag, 0, last)
                distance = norm(self.points[there] - self.points[here])
                left = distance >= FAR
                ratio = norm(self.view[there[left]] - self.view[here[left]]) / distance[left]
                end[waiting[left]] = there[left]
                stretch[waiting[left]] = np.minimum(stretch[waiting[left]], ratio)
                if not len(waiting := waiting[~left & (there > 0) & (there < last)]):
                    break
        # The jumps of a map are not local, so they show nothing of its stretch.
        return ends[0], ends[1], np.clip(stretch, 1e-6, 1e6) if self.is_flow else np.ones(len(rows))


def norm(vectors: Array) -> Any:
    """Lengths along the last axis: an array, or a number for one vector."""
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def standardised(samples: Array) -> Array:
    """The coordinates that vary by more than rounding, each with mean 0 and variance 1."""
    scaled = samples / _largest(samples)
    spread = scaled.std(axis=0)
    return ((scaled - scaled.mean(axis=0)) / np.maximum(spread, 1e-12))[:, spread > 1e-12]


def roughness(samples: Array) -> Array:
    """The mean square step of unit-variance coordinates: near 0 along a curve, and 2 for noise."""
    return np.mean(np.diff(samples, axis=0) ** 2, axis=0)


def some_rows(count: int, most: int) -> Indices:
    """At most ``most`` of ``count`` rows, in order. They are scattered, since a stride could match a period."""
    return np.sort(np.random.default_rng(0).choice(count, min(count, most), replace=False))


def transient(early: Array, late: Array) -> int:
    """How many rows to leave out, by their whitened sizes: a few, and all that lie off the ``late`` ones."""
    outside = np.flatnonzero(early > 1.5 * late.max())
    return int(max(min(len(early) // 5, 200), outside.max(initial=-1) + 1))


def closest_returns(points: Array, stride: int = 1) -> Indices:
    """Rows of the second half, each with the nearest point among one in ``stride`` of the first half."""
    half = len(points) // 2
    # The rows just before the middle lead into the second half, and are no return.
    before = half - half // 20
    earlier = some_rows(before, max(min(before, 25_000) // stride, 1))
    later = half + some_rows(len(points) - half, _RETURN_QUERIES)
    tree = KDTree(points[earlier], balanced_tree=False)
    return np.array([later, earlier[tree.query(points[later], eps=0.2)[1]]])


def spread_rows(points: Array, most: int) -> Indices:
    """One row from each occupied cell of the finest grid that has at most so many."""
    rows = some_rows(len(points), _MOST_ROWS)[::-1]
    cell, mixing = FAR / 32, np.random.default_rng(0).random(points.shape[1])
    while len(rows) > most:
        rows = rows[np.unique(np.floor(points[rows] / cell) @ mixing, return_index=True)[1]]
        cell *= 2 if len(rows) > 8 * most else 1.2
    return np.sort(rows)


def _whitening(images: Array) -> tuple[Array, Array]:
    """Of very many states, a few hundred random mixtures tell the same points apart."""
    if images.shape[1] <= _MOST_DIRECTIONS:
        return whitening(images, floor=_FAINTEST)
    mixing = (
        np.random.default_rng(0).normal(size=(images.shape[1], _MOST_DIRECTIONS)) / _largest(images)[:, None]
    )
    return images.mean(axis=0), mixing @ whitening(images @ mixing, floor=_FAINTEST)[1]


def _neighbours(points: Array, spread: Indices, returns: Indices) -> Indices:
    """Pairs (2, K) of nearby points, in all directions and from all parts of the attractor."""
    beside = spread[KDTree(points[spread]).query(points[spread], [2, 3])[1]]
    near = norm(np.subtract(*points[returns])) < FAR
    return np.hstack([[spread.repeat(2), beside.ravel()], returns[:, near]])


def _telling_directions(readout: Array, steps: Array, point_steps: Array) -> tuple[Array, Array]:
    """Combinations of the whitened images that tell places apart, given their ``steps`` between neighbours.

    Whitening alone gives noise and the distant past as much weight as the present point. The view is the linear
    ``readout`` of the point and the first of Fisher's discriminants, each weighted down if it is rough. All the
    discriminants are returned too.
    """
    scatter = steps.T @ steps / len(steps)
    squares, discriminants = np.linalg.eigh(scatter)
    usual = max(np.mean(point_steps**2, axis=0).max(), squares.min(initial=2), 1e-8)
    discriminants *= np.sqrt(usual / np.maximum(squares, usual))
    readout = readout * np.sqrt(usual / np.maximum(np.einsum("ij,ij->j", readout, scatter @ readout), usual))
    return np.hstack([readout, discriminants[:, :_VIEW_SIZE]]) / np.sqrt(2), discriminants


def _largest(samples: Array) -> Array:
    largest = np.maximum(samples.max(axis=0), -samples.min(axis=0))
    return np.where(largest > 0, largest, 1)


def _closes(samples: Array) -> bool:
    return bool(norm(samples[-1] - samples[0]) <= 1.5 * norm(samples[-1] - samples[-2]))
