"""The spaces that systems live on: tori, the sphere and boxes.

Points are rows of coordinates. Derivatives are taken along ``frame``, an orthonormal basis of each tangent
space, so norms do not depend on a chart.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rctheory.numerics.ball import Ball
from rctheory.validation import Array, Seed, real_array

TWO_PI = 8 * np.arctan(np.longdouble(1))


def _rows(points: ArrayLike, coordinates: int) -> Array:
    array = real_array("points", points)
    if array.ndim < 2 and (coordinates == 1 or array.size == coordinates):
        array = array.reshape(-1, coordinates)
    if array.ndim != 2 or array.shape[1] != coordinates:
        raise ValueError(f"points must have shape (P, {coordinates}), not {array.shape}")
    return array


def _unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)


def _lattice(ticks: NDArray, dimension: int) -> NDArray:
    return np.stack(np.meshgrid(*[ticks] * dimension, indexing="ij"), axis=-1).reshape(-1, dimension)


@dataclass(frozen=True)
class Torus:
    """The flat torus, or the circle for dimension 1. Coordinates are angles in radians."""

    dimension: int
    curvature = 0.0

    @property
    def coordinates(self) -> int:
        return self.dimension

    @property
    def volume(self) -> float:
        return (2 * np.pi) ** self.dimension

    def points(self, points: ArrayLike, dtype: type = np.float64) -> NDArray:
        """Checked points, with angles of any size reduced accurately to [−π, π]."""
        angles: NDArray = _rows(points, self.dimension).astype(dtype)
        far = np.abs(angles) > np.pi
        angles[far] = np.arctan2(np.sin(angles[far]), np.cos(angles[far]))
        return angles

    def wrap(self, points: NDArray) -> NDArray:
        turn = points.dtype.type(TWO_PI)
        return points - turn * np.rint(points / turn)

    def frame(self, points: NDArray) -> NDArray:
        identity = np.eye(self.dimension, dtype=points.dtype)
        return np.broadcast_to(identity, (len(points), *identity.shape))

    def move(self, points: Array, steps: Array) -> Array:
        return self.wrap(points + steps)

    def distance(self, first: Array, second: Array) -> Array:
        return np.linalg.norm(self.wrap(first - second), axis=-1)

    def heading(self, starts: Array, ends: Array) -> Array:
        """The unit vectors, in the frame at ``starts``, that point the shortest way to ``ends``."""
        return _unit(self.wrap(ends - starts))

    def in_space(self, points: Array) -> Array:
        """An isometric copy in Euclidean space."""
        return np.hstack([np.cos(points), np.sin(points)])

    def sample(self, count: int, *, rng: Seed = None) -> Array:
        """Independent uniform points."""
        return np.random.default_rng(rng).uniform(-np.pi, np.pi, (count, self.dimension))

    def grid(self, count: int) -> Array:
        """About ``count`` evenly spread points."""
        side = round(count ** (1 / self.dimension))
        return _lattice((np.arange(side) + 0.5) * 2 * np.pi / side - np.pi, self.dimension)

    def cover(self, count: int) -> Ball:
        """About ``count`` boxes that cover the torus, with a little overlap."""
        centres = self.grid(count)
        return Ball(centres, np.full_like(centres, centres[0, 0] + np.pi + 1e-9))


@dataclass(frozen=True)
class Sphere:
    """The unit sphere. Points are unit vectors with three coordinates."""

    dimension = 2
    coordinates = 3
    curvature = 1.0
    volume = 4 * np.pi

    def points(self, points: ArrayLike, dtype: type = np.float64) -> NDArray:
        """Checked points, normalised."""
        vectors: NDArray = _rows(points, 3).astype(dtype)
        if (np.abs(np.linalg.norm(vectors, axis=1) - 1) > 1e-6).any():
            raise ValueError("points on the sphere must be unit vectors")
        return self.wrap(vectors)

    def wrap(self, points: NDArray) -> NDArray:
        return points / np.linalg.norm(points, axis=-1, keepdims=True)

    def frame(self, points: NDArray) -> NDArray:
        # Two columns of the reflection that takes the farther pole to the point.
        mirror = points.copy()
        mirror[:, 2] += np.copysign(1, points[:, 2])
        return np.eye(3, 2) - mirror[:, :, None] * mirror[:, None, :2] / np.abs(mirror[:, 2, None, None])

    def move(self, points: Array, steps: Array) -> Array:
        return self.wrap(points + (self.frame(points) @ steps[:, :, None])[:, :, 0])

    def distance(self, first: Array, second: Array) -> Array:
        return 2 * np.arctan2(
            np.linalg.norm(first - second, axis=-1), np.linalg.norm(first + second, axis=-1)
        )

    def heading(self, starts: Array, ends: Array) -> Array:
        """The unit vectors, in the frame at ``starts``, that point the shortest way to ``ends``."""
        return _unit((ends[:, None] @ self.frame(starts))[:, 0])

    def in_space(self, points: Array) -> Array:
        return points

    def sample(self, count: int, *, rng: Seed = None) -> Array:
        """Independent uniform points."""
        return self.wrap(np.random.default_rng(rng).standard_normal((count, 3)))

    def grid(self, count: int) -> Array:
        """``count`` evenly spread points, on a Fibonacci spiral."""
        height = (2 * np.arange(count) + 1) / count - 1
        angle = np.arange(count) * np.pi * (3 - np.sqrt(5))
        radius = np.sqrt(1 - height**2)
        return np.stack([radius * np.cos(angle), radius * np.sin(angle), height], axis=1)

    def cover(self, count: int) -> Ball:
        """About ``count`` boxes in space that cover the sphere, with a little overlap."""
        side = round(np.sqrt(count / 5))
        centres = _lattice((2 * np.arange(side) + 1) / side - 1, 3)
        half = 1 / side + 1e-9
        nearest = np.linalg.norm(np.maximum(np.abs(centres) - half, 0), axis=1)
        centres = centres[(nearest <= 1) & (np.linalg.norm(np.abs(centres) + half, axis=1) >= 1)]
        return Ball(centres, np.full_like(centres, half))


@dataclass(frozen=True, init=False)
class Box:
    """A closed box, from one (lower, upper) pair for each coordinate. Distances are Euclidean.

    >>> Box([(-1, 1), (0, 2)]).contains([[0, 2], [0, 3]]).tolist()
    [True, False]
    """

    region: tuple[tuple[float, float], ...]
    curvature = 0.0

    def __init__(self, region: ArrayLike) -> None:
        ends = np.atleast_2d(real_array("region", region))
        if ends.ndim != 2 or ends.shape[1] != 2 or not len(ends):
            raise ValueError(f"region must be one (lower, upper) pair for each coordinate, not {ends.shape}")
        if (ends[:, 0] >= ends[:, 1]).any() or np.abs(ends).max() > 1e100:
            raise ValueError(
                f"region must have each lower end below its upper end, within ±1e100: {ends.tolist()}"
            )
        object.__setattr__(self, "region", tuple(map(tuple, ends.tolist())))

    def __str__(self) -> str:
        return " × ".join(f"[{lower:g}, {upper:g}]" for lower, upper in self.region)

    @property
    def lower(self) -> Array:
        return np.array(self.region)[:, 0]

    @property
    def upper(self) -> Array:
        return np.array(self.region)[:, 1]

    @property
    def dimension(self) -> int:
        return len(self.region)

    coordinates = dimension

    @property
    def volume(self) -> float:
        return float(np.prod(self.upper - self.lower))

    def points(self, points: ArrayLike, dtype: type = np.float64) -> NDArray:
        """Checked points, which may lie outside the box."""
        return _rows(points, self.dimension).astype(dtype)

    def contains(self, points: ArrayLike) -> NDArray[np.bool_]:
        """Whether each point is in the box."""
        # NumPy reduces a short last axis slowly.
        columns = zip(np.moveaxis(np.asarray(points), -1, 0), self.region, strict=True)
        return np.all([(lower <= x) & (x <= upper) for x, (lower, upper) in columns], axis=0)

    def wrap(self, points: NDArray) -> NDArray:
        return points

    def frame(self, points: NDArray) -> NDArray:
        return Torus(self.dimension).frame(points)

    def move(self, points: Array, steps: Array) -> Array:
        return np.clip(points + steps, self.lower, self.upper)

    def distance(self, first: Array, second: Array) -> Array:
        return np.linalg.norm(first - second, axis=-1)

    def heading(self, starts: Array, ends: Array) -> Array:
        """The unit vectors that point from ``starts`` to ``ends``."""
        return _unit(ends - starts)

    def in_space(self, points: Array) -> Array:
        return points

    def sample(self, count: int, *, rng: Seed = None) -> Array:
        """Independent uniform points."""
        return np.random.default_rng(rng).uniform(self.lower, self.upper, (count, self.dimension))

    def grid(self, count: int) -> Array:
        """About ``count`` evenly spread points."""
        return self.cover(count).mid

    def cover(self, count: int) -> Ball:
        """About ``count`` boxes that cover this one, and overlap only by rounding."""
        side = round(count ** (1 / self.dimension))
        ticks = np.linspace(self.lower, self.upper, side + 1)
        cells, axes = _lattice(np.arange(side), self.dimension), np.arange(self.dimension)
        return Ball.between(ticks[cells, axes], ticks[cells + 1, axes])


Manifold = Torus | Sphere
Space = Manifold | Box
