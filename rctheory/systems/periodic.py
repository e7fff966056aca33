"""Every periodic orbit of a torus map up to a given period, by Krawczyk's interval method."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from flint import acb_mat, arb

from rctheory.numerics.ball import PI, Ball
from rctheory.numerics.precision import arb_precision
from rctheory.systems.formula import Formula
from rctheory.systems.system import PeriodicOrbit
from rctheory.validation import Array

_MAX_CELLS = 60_000
_SMALLEST_CELL = 1e-9
# Cells are tested with this much overlap, so that a point on a cell's edge is interior to the test box.
_OVERLAP = 1.5


@dataclass(frozen=True)
class OrbitSearch:
    orbits: tuple[PeriodicOrbit, ...]
    unresolved: tuple[int, ...]
    """Periods at which some region could be neither cleared nor shown to hold exactly one periodic point."""


def find_orbits(phi: Formula, max_period: int) -> OrbitSearch:
    """Each orbit returned is proved to exist, with its least period and enclosed multipliers."""
    orbits: list[PeriodicOrbit] = []
    unresolved: list[int] = []
    for period in range(1, max_period + 1):
        boxes, points, resolved = _fixed_points(phi, period)
        seen = np.zeros(len(boxes), bool)
        images = [points]
        for _ in range(period - 1):
            images.append(phi.jet(images[-1], 0)[0])
        visits = Ball.stack(images, axis=1)
        for index, orbit in enumerate(visits):
            if seen[index]:
                continue
            # A box holds one fixed point of φⁿ, so an enclosure of one that lies in the box is that point.
            offsets = _offset(orbit[:, None], boxes.mid[None])
            inside = np.all(offsets.magnitude < boxes.rad, axis=2)
            if inside[1:, index].any():
                continue
            apart = (_offset(orbit[1:], orbit[0]).mignitude > 0).any(axis=1).all()
            known = any((_offset(orbit, other.point).mignitude < 1e-9).all(axis=1).any() for other in orbits)
            seen |= inside.any(axis=0)
            if apart and not known:
                derivative = _iterate(phi, points[index : index + 1], period)[2][0]
                orbits.append(periodic_orbit(phi.manifold.wrap(points.mid[index]), period, derivative))
            else:
                resolved = False
        if not resolved:
            unresolved.append(period)
    return OrbitSearch(tuple(orbits), tuple(unresolved))


def _offset(first: Ball, second: Ball | Array) -> Ball:
    """The difference, less the whole turns in its midpoint."""
    difference = first - second
    return difference - 2 * np.rint(difference.mid / (2 * np.pi)) * PI


def _iterate(phi: Formula, boxes: Ball, period: int) -> tuple[Ball, Ball, Ball]:
    """φⁿ at the centres, and φⁿ and its derivative over the boxes."""
    centres, images = Ball(boxes.mid), boxes
    derivative, offsets = Ball(np.eye(boxes.shape[1])), (boxes - boxes.mid)[:, :, None]
    for _ in range(period):
        direct, step = phi.jet(images, 1)
        centres, derivative = phi.jet(centres, 0)[0], step @ derivative
        centred = centres + (derivative @ offsets)[:, :, 0]
        tighter = centred.rad < direct.rad
        images = Ball(np.where(tighter, centred.mid, direct.mid), np.where(tighter, centred.rad, direct.rad))
    return centres, images, derivative


def _krawczyk(phi: Formula, boxes: Ball, period: int) -> tuple[Ball, np.ndarray]:
    """Boxes that hold every fixed point of φⁿ in ``boxes``, and which of them are known to do so."""
    centres, images, derivative = _iterate(phi, boxes, period)
    identity = np.eye(boxes.shape[1])
    slope = derivative - identity
    inverse = np.linalg.pinv(slope.mid)
    miss, spread = _offset(centres, boxes.mid)[:, :, None], (boxes - boxes.mid)[:, :, None]
    # Only one number of whole turns may be possible in a box.
    single = np.all(images.rad + boxes.rad < 1, axis=1)
    return boxes.mid + ((identity - inverse @ slope) @ spread - inverse @ miss)[:, :, 0], single


def _fixed_points(phi: Formula, period: int) -> tuple[Ball, Ball, bool]:
    """Boxes with exactly one fixed point of φⁿ each, tight enclosures of those, and whether that is all."""
    dimension = phi.manifold.dimension
    cells = phi.manifold.cover(4**dimension)
    corners = np.sign(phi.manifold.grid(2**dimension))
    found = [cells[:0]]
    while 0 < len(cells) <= _MAX_CELLS and cells.rad.max() > _SMALLEST_CELL:
        cells = cells[(_offset(_iterate(phi, cells, period)[1], cells).mignitude == 0).all(axis=1)]
        boxes = Ball(cells.mid, cells.rad * _OVERLAP)
        images, single = _krawczyk(phi, boxes, period)
        moved = images - cells.mid
        unique = single & (moved.magnitude < (1 + _OVERLAP) / 2 * cells.rad).all(axis=1)
        empty = single & (moved.mignitude > cells.rad).any(axis=1)
        found.append(boxes[unique & ~empty])
        cells = cells[~unique & ~empty]
        halves = cells.rad[:, None] / 2
        centres = (cells.mid[:, None] + corners * halves).reshape(-1, dimension)
        cells = Ball(centres, np.repeat(halves[:, 0], len(corners), axis=0) + 1e-15)
    points = boxes = Ball.concatenate(found)
    for _ in range(40):
        before, points = points, _krawczyk(phi, points, period)[0]
        if (points.rad > 0.99 * before.rad).all():
            break
    return boxes, points, len(cells) == 0


def periodic_orbit(point: Array, period: int, derivative: Ball, steps: Ball | None = None) -> PeriodicOrbit:
    """The orbit at which ``derivative`` encloses D(φⁿ). Where that is singular, a multiplier is infinite.

    Its factors, the ``steps``, give the determinant, and so the strongest contraction, far more closely.
    """
    with arb_precision(128):
        matrix = _exact(derivative)
        forward = sorted(matrix.eig(nonstop=True), key=lambda value: abs(complex(value)))
        values = [1 / value for value in forward]
        if steps is not None:
            closer: Any = math.prod(forward[1:]) / math.prod(_exact(step).det() for step in steps)
            values[0] = closer if closer.rad() < values[0].rad() or not values[0].is_finite() else values[0]
        distinct = all(value.is_finite() for value in values) and not any(
            first.overlaps(second) for first, second in combinations(values, 2)
        )
        if distinct:
            multipliers = np.array([complex(value) for value in values])
            error = max(float(value.rad()) for value in values) + 1e-15 * np.abs(multipliers).max()
        else:
            # They may repeat, and then only their size is known.
            estimates = np.linalg.eigvals(derivative.mid).astype(complex)
            multipliers = np.divide(1, estimates, out=np.full_like(estimates, np.inf), where=estimates != 0)
            error = 2 * sum(float(entry.abs_upper()) for entry in matrix.inv(nonstop=True).entries())
    error = float(error) * (1 + 1e-9) if np.isfinite(error) else np.inf
    return PeriodicOrbit(point, period, multipliers, error, distinct or None)


def _exact(matrix: Ball) -> acb_mat:
    return acb_mat([list(map(arb, mids, rads)) for mids, rads in zip(matrix.mid, matrix.rad, strict=True)])
