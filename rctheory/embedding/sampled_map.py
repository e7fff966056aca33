"""A map known only along one trajectory, in coordinates where distances can be compared."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rctheory.numerics.whitening import whitening
from rctheory.validation import Array

Indices = NDArray[np.intp]

FAR = 0.25
"""Points count as distinct from this many standard deviations apart."""
_MOST_WHITENING_ROWS = 20_000


@dataclass(frozen=True)
class SampledMap:
    """Points with unit variance in each coordinate, and their whitened images."""

    points: Array
    images: Array
    skipped: int
    """The rows left out at the start, as a transient."""
    is_flow: bool
    """The samples follow a curve closely enough to interpolate."""
    is_closed: bool
    """That curve ends where it began."""

    @classmethod
    def of(cls, points: Array, images: Array) -> SampledMap:
        points = standardised(points)
        scaled = standardised(images)
        is_flow = bool(max(roughness(points).max(initial=0), roughness(scaled).min(initial=np.inf)) < 0.5)
        is_closed = is_flow and _closes(points) and _closes(scaled)
        # A reservoir needs time to forget its start, so the first tenth has no say in the whitening.
        settled = 0 if is_closed else len(points) // 10
        white = whitened(images, settled, smooth=is_flow)
        skipped = transient(white, settled)
        return cls(points[skipped:], white[skipped:], skipped, is_flow, is_closed)

    def passage(self, rows: Indices) -> tuple[Indices, Indices, Array]:
        """When the trajectory comes within ``FAR`` of each point, when it leaves, and the map's stretch there.

        The stretch is image distance over point distance, towards whichever of those two gives less.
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
                ratio = norm(self.images[there[left]] - self.images[here[left]]) / distance[left]
                end[waiting[left]] = there[left]
                stretch[waiting[left]] = np.minimum(stretch[waiting[left]], ratio)
                if not len(waiting := waiting[~left]):
                    break
        # The jumps of a map are not local, so they can show a pinch but not a stretch.
        return ends[0], ends[1], np.clip(stretch, 1e-6, 1e6 if self.is_flow else 1)


def norm(vectors: Array) -> Array:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def standardised(samples: Array) -> Array:
    """The coordinates that vary by more than rounding, each with mean 0 and variance 1."""
    largest = np.abs(samples).max(axis=0)
    scaled = samples / np.where(largest > 0, largest, 1)
    spread = scaled.std(axis=0)
    return ((scaled - scaled.mean(axis=0)) / np.maximum(spread, 1e-12))[:, spread > 1e-12]


def roughness(samples: Array) -> Array:
    """The mean square step of unit-variance coordinates: near 0 along a curve, and 2 for noise."""
    return np.mean(np.diff(samples, axis=0) ** 2, axis=0)


def whitened(images: Array, settled: int, *, smooth: bool) -> Array:
    """The images, whitened by the rows from ``settled`` on, without the directions that are only rounding.

    If the images should be ``smooth``, a faint direction that jumps from row to row is rounding too.
    """
    with np.errstate(over="ignore"):
        is_single = np.array_equal(images[-9:], images[-9:].astype(np.float32))
    rows = images[settled:]
    if len(rows) > _MOST_WHITENING_ROWS:
        rows = np.random.default_rng(0).choice(rows, _MOST_WHITENING_ROWS)
    mean, matrix = whitening(rows, floor=1e-5 if is_single else 1e-9)
    white = (images - mean) @ matrix
    gain = norm(matrix.T * np.abs(rows).max(axis=0))
    is_noise = smooth & (roughness(white[settled:]) > 1) & (gain > 1e3 * gain.min(initial=np.inf))
    return white[:, ~is_noise]


def transient(white: Array, settled: int) -> int:
    """How many of the first ``settled`` rows to leave out: a fifth, and all that lie off the later ones."""
    size = norm(white)
    outside = np.flatnonzero(size[:settled] > 1.5 * size[settled:].max())
    return int(max(min(settled // 5, 200), outside.max(initial=-1) + 1))


def interpolate(samples: Array, times: Array) -> tuple[Array, Array]:
    """Position and velocity between the rows, on the cubic through the four nearest."""
    first = np.clip(times.astype(int) - 1, 0, len(samples) - 4)
    s = (times - first)[:, None]
    rows = samples[first + np.arange(4)[:, None]]
    one, two, three = (np.diff(rows, order, axis=0)[0] for order in (1, 2, 3))
    position = rows[0] + s * (one + (s - 1) / 2 * (two + (s - 2) / 3 * three))
    return position, one + (s - 0.5) * two + (s * s / 2 - s + 1 / 3) * three


def interpolation_error(samples: Array, times: Array) -> Array:
    """A generous estimate of the error of ``interpolate``, from the fourth difference."""
    first = np.clip(times.astype(int) - 2, 0, len(samples) - 5)
    return norm(np.diff(samples[first + np.arange(5)[:, None]], 4, axis=0)[0]) / 10


def _closes(samples: Array) -> bool:
    return bool(norm(samples[-1] - samples[0]) <= 1.5 * norm(samples[-1] - samples[-2]))
