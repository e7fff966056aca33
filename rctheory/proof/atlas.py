"""The charts on which cells are boxes.

A torus has one chart, measured in turns, so that neighbours across 2π are found in exact arithmetic. The
sphere has the two stereographic charts, each a square that reaches past the equator.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rctheory.numerics.ball import PI, Ball
from rctheory.systems.manifolds import Manifold, Sphere
from rctheory.validation import Array

_SPHERE_HALF_WIDTH = 1.25


@dataclass(frozen=True)
class Boxes:
    """Boxes centre ± half, each in the chart of its ``pole``: ±1 on the sphere and 0 on a torus."""

    poles: Array
    centres: Array
    halves: Array

    def __len__(self) -> int:
        return len(self.poles)

    def __getitem__(self, index: Any) -> Boxes:
        return Boxes(self.poles[index], self.centres[index], self.halves[index])

    def __add__(self, other: Boxes) -> Boxes:
        return Boxes(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def metric(self) -> Array:
        """The length on the manifold of a unit of the chart, at each centre."""
        return np.where(self.poles, 2 / (1 + np.square(self.centres).sum(axis=1)), 2 * np.pi)

    def split(self, masks: NDArray[np.int64]) -> Boxes:
        """The pieces of each box in turn, after halving the axes whose bits are set in its mask."""
        dimension = self.centres.shape[1]
        parents, corners = np.nonzero(np.arange(2**dimension) & ~masks[:, None] == 0)
        halved, upper = ((bits[:, None] >> np.arange(dimension)) & 1 for bits in (masks[parents], corners))
        halves = self.halves[parents] / (1 + halved)
        return Boxes(self.poles[parents], self.centres[parents] + halved * (2 * upper - 1) * halves, halves)


def charts(manifold: Manifold) -> Boxes:
    if isinstance(manifold, Sphere):
        return Boxes(np.array([1.0, -1.0]), np.zeros((2, 2)), np.full((2, 2), _SPHERE_HALF_WIDTH))
    middle = np.full((1, manifold.dimension), 0.5)
    return Boxes(np.zeros(1), middle, middle)


def place(manifold: Manifold, pole: Any, *coordinates: Any) -> list[Any]:
    """The manifold's own coordinates of a point of a chart, for balls or the nodes of a tape."""
    if not isinstance(manifold, Sphere):
        return [turns * (2 * PI) for turns in coordinates]
    s, t = coordinates
    scale = (s * s + t * t + 1).reciprocal() * 2
    return [s * scale, t * scale, (scale + -1) * pole]


def enclosure(manifold: Manifold, boxes: Boxes) -> Ball:
    """For each box, a ball of the manifold's coordinates that contains it."""
    return Ball.stack(place(manifold, boxes.poles, *Ball(boxes.centres.T, boxes.halves.T)), axis=1)
