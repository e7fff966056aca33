"""Short periodic orbits of a map in a box, and equilibria of a flow: found by Newton, proved by Krawczyk."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rctheory.numerics.ball import Ball
from rctheory.progress import progress_bar
from rctheory.systems.flows import RungeKutta
from rctheory.systems.formula import Formula
from rctheory.systems.manifolds import Box
from rctheory.systems.periodic import periodic_orbit
from rctheory.systems.system import PeriodicOrbit
from rctheory.validation import Array

_GRID, _RETURNS, _STARTS, _LENGTH = 512, 1024, 16, 2000
_EQUILIBRIUM_STARTS, _NEWTON_STEPS = 8192, 30
_SAME = 1e-8
# The value and the derivative, at floats or over balls, of the function whose zeros are sought.
_Equations = Callable[[Any], list[Any]]


@np.errstate(all="ignore")
def equilibria(flow: RungeKutta) -> tuple[PeriodicOrbit, ...]:
    """Simple zeros of the field, which are fixed points of its Runge–Kutta map."""
    box = flow.field.manifold
    assert isinstance(box, Box)
    equations = partial(flow.field.jet, order=1)
    zeros = _newton(equations, box.sample(_EQUILIBRIUM_STARTS, rng=0), box)
    proved = _proved(equations, zeros[_first_of_each(zeros[:, None], box)], box)
    if not len(proved):
        return ()
    derivatives = flow.jet(proved, 1)[1]
    return tuple(periodic_orbit(x, 1, slope) for x, slope in zip(proved.mid, derivatives, strict=True))


@np.errstate(all="ignore")
def short_orbits(phi: Formula, max_period: int) -> tuple[PeriodicOrbit, ...]:
    """Each orbit is proved to exist, with its least period and enclosed multipliers. Some may be missed."""
    box, orbits = phi.manifold, []
    assert isinstance(box, Box)
    paths = np.empty((_STARTS, _LENGTH, box.dimension))
    for start, path in zip(box.sample(_STARTS, rng=0), paths, strict=True):
        phi.iterate(start, path)
    paths[~box.contains(paths)] = np.nan
    for period in progress_bar(range(1, max_period + 1), desc="periodic orbits"):
        equations = partial(_displacement, phi, period)
        # Orbits on an attractor are near its close returns. Uniform starts serve for those off it.
        gaps = np.abs((paths[:, period:] - paths[:, :-period]) / (box.upper - box.lower)).max(axis=2)
        returns = paths[:, :-period].reshape(-1, box.dimension)[
            gaps.ravel().argsort()[: _RETURNS * period // 2]
        ]
        zeros = _newton(equations, np.vstack([returns, box.sample(_GRID, rng=period)]), box)
        visits = np.stack(_orbit(phi, period, zeros)[0][:-1], axis=1)
        visits = visits[box.contains(visits).all(axis=1)]
        proved = _proved(equations, visits[_first_of_each(visits, box), 0], box)
        points, derivatives = _orbit(phi, period, proved)
        least = np.ones(len(proved), bool)
        for later in points[1:-1]:
            least &= ((later - proved).mignitude > 0).any(axis=1)
        steps = Ball.stack([phi.jet(visit, 1)[1] for visit in points[:-1]], axis=1)
        orbits += [
            periodic_orbit(proved.mid[k], period, derivatives[k], steps[k]) for k in np.flatnonzero(least)
        ]
    return tuple(orbits)


def _orbit(phi: Formula, period: int, start: Any) -> tuple[list[Any], Any]:
    """The points from ``start`` to its image under φⁿ, and the derivative of φⁿ."""
    points, derivative = [start], np.eye(start.shape[1])
    for _ in range(period):
        image, step = phi.jet(points[-1], 1)
        points, derivative = [*points, image], step @ derivative
    return points, derivative


def _displacement(phi: Formula, period: int, start: Any) -> list[Any]:
    points, derivative = _orbit(phi, period, start)
    return [points[-1] - start, derivative - np.eye(start.shape[1])]


def _inverses(matrices: Array) -> Array:
    """Zero stands for the inverse of a singular matrix."""
    determinants = np.linalg.det(matrices)
    usable = (np.isfinite(determinants) & (determinants != 0))[:, None, None]
    return np.linalg.inv(np.where(usable, matrices, np.eye(matrices.shape[1]))) * usable


def _newton(equations: _Equations, points: Array, box: Box) -> Array:
    """The zeros in the box that Newton's method reaches from ``points``, with repeats."""
    widths, found = box.upper - box.lower, [points[:0]]
    for _ in range(_NEWTON_STEPS):
        misses, slopes = equations(points)
        steps = (_inverses(slopes) @ misses[:, :, None])[:, :, 0]
        points = points - steps
        done = (np.abs(steps) < 1e-11 * widths).all(axis=1)
        found.append(points[done & box.contains(points)])
        points = points[~done & (np.abs(2 * points - box.lower - box.upper) < 3 * widths).all(axis=1)]
        if not len(points):
            break
    return np.vstack(found)


def _first_of_each(visits: Array, box: Box) -> list[int]:
    """One index for each different orbit among ``visits``, of shape (orbits, period, q), in a fixed order."""
    scaled, chosen = visits / (box.upper - box.lower), []
    left = np.lexsort(scaled[:, 0].round(7).T[::-1])
    while len(left):
        chosen.append(int(left[0]))
        left = left[np.abs(scaled[left, :1] - scaled[left[0]]).max(axis=2).min(axis=1) > _SAME]
    return chosen


def _proved(equations: _Equations, points: Array, box: Box) -> Ball:
    """Enclosures of the zeros at those of ``points`` where Krawczyk's test proves one."""
    widths = box.upper - box.lower
    inverses = _inverses(equations(points)[1])
    steps = inverses @ equations(Ball(points))[0][:, :, None]
    spread = Ball(0.0, 4 * (steps.magnitude[:, :, 0] / widths + 1e-15).max(axis=1, keepdims=True) * widths)
    slopes = equations(spread + points)[1]
    moved = ((np.eye(box.dimension) - inverses @ slopes) @ spread[:, :, None] - steps)[:, :, 0]
    return (moved + points)[(moved.magnitude < spread.rad).all(axis=1)]
