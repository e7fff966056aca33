"""The charts on which cells are boxes.

A torus has one chart, measured in turns, so that neighbours across 2π are found in exact arithmetic. The
sphere has the two stereographic charts, each a square that reaches past the equator. A box in ℝ^q is its
own chart.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rctheory.numerics.ball import PI, Ball
from rctheory.systems.manifolds import Manifold, Sphere, Torus
from rctheory.validation import Array

_SPHERE_HALF_WIDTH = 1.25
FLAT = 2.0
"""The pole of a box in ℝ^q."""


@dataclass(frozen=True)
class Boxes:
    """Boxes centre ± half, each in the chart of its ``pole``: ±1 on the sphere, 0 on a torus, or ``FLAT``."""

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
        curved = np.where(self.poles, 2 / (1 + np.square(self.centres).sum(axis=1)), 2 * np.pi)
        return np.where(self.poles == FLAT, 1.0, curved)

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


def box_chart(lower: Array, upper: Array) -> Boxes:
    """A chart at most 2% wider than this box, whose numbers are so short that halving it stays exact."""
    unit = 2.0 ** (np.frexp(upper - lower)[1] - 8)
    low, high = np.floor(lower / unit), np.ceil(upper / unit)
    if not (abs(low) + abs(high) < 2**24).all():
        raise ValueError("region must not be thousands of times narrower than its distance from 0")
    return Boxes(np.array([FLAT]), ((low + high) * unit / 2)[None], ((high - low) * unit / 2)[None])


def place(manifold: Manifold, pole: Any, *coordinates: Any) -> list[Any]:
    """The manifold's own coordinates of a point of a chart, for balls or the nodes of a tape."""
    if not isinstance(manifold, Sphere):
        return [turns * (2 * PI) for turns in coordinates]
    s, t = coordinates
    scale = (s * s + t * t + 1).reciprocal() * 2
    return [s * scale, t * scale, (scale + -1) * pole]


def enclosure(boxes: Boxes) -> Ball:
    """For each box, a ball that contains it, in the coordinates of its space."""
    if (boxes.poles == FLAT).any():
        return Ball(boxes.centres, boxes.halves)
    return Ball.stack(place(_manifold(boxes), boxes.poles, *Ball(boxes.centres.T, boxes.halves.T)), axis=1)


def points(boxes: Boxes) -> Array:
    """The centres, as points of the space."""
    if (boxes.poles == FLAT).any():
        return boxes.centres
    return _manifold(boxes).points(enclosure(Boxes(boxes.poles, boxes.centres, 0 * boxes.halves)).mid)


def distances(pairs: Boxes) -> Array:
    """About the distance between the centres of boxes 0 and 1, of 2 and 3, and so on."""
    centres = points(pairs)
    if (pairs.poles == FLAT).any():
        return np.linalg.norm(centres[0::2] - centres[1::2], axis=1)
    return _manifold(pairs).distance(centres[0::2], centres[1::2])


def disjoint(pair: Boxes) -> bool:
    """Whether two boxes are proved to share no point of the space."""
    x, y = enclosure(pair)
    return bool(((x - y if pair.poles.any() else np.sin((x - y) * 0.5)).mignitude > 0).any())


def _manifold(boxes: Boxes) -> Manifold:
    return Sphere() if boxes.poles.any() else Torus(boxes.centres.shape[1])
