"""That a traced formula is the user's own function, and is defined on the whole space.

Every proof is about the formula. NumPy treats a traced value as a plain object and SymPy simplifies, so the two
can part: ``np.imag`` of an array of traced values is 0, and ``sqrt(cos x)**2`` loses its domain.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import sympy

from rctheory.numerics.ball import Ball
from rctheory.systems.formula import Formula
from rctheory.systems.manifolds import Box, Space, Sphere, Torus
from rctheory.systems.tracing import Trace, entries, exact_values
from rctheory.validation import Array

_SAMPLES = 96
_TOLERANCE = 1e-10
_MOST_CELLS, _MOST_HALVINGS = 2**16, 40


def confirm(traced: Trace, space: Space, *, angles: bool = False) -> None:
    """Refuse a function that differs from its formula on ``space``, or is not proved to be defined on all of it.

    With ``angles``, values are compared modulo 2π.
    """
    points = space.sample(_SAMPLES, rng=0)
    if isinstance(space, Torus):
        # Users keep angles in [0, 2π) as often as in [−π, π].
        points[::2] %= 2 * np.pi
    elif isinstance(space, Box):
        points[:2] = space.lower, space.upper
    compare(traced, points, angles=angles)
    if traced.partial:
        _prove_defined(traced, space)


def compare(traced: Trace, points: Array, *, angles: bool = False, undefined_allowed: bool = False) -> None:
    """Refuse a function that differs from its formula at one of these points."""
    if not len(points):
        return
    enclosed = Formula(Torus(points.shape[1]), traced.variables, traced.expressions).jet(Ball(points), 0)[0]
    given = enclosed.mid
    if traced.function is not None:
        given = np.array([_called(traced.function, *each) for each in zip(points, given, strict=True)])
    defined = np.isfinite(given) & np.isfinite(enclosed.rad)
    if not undefined_allowed:
        refuse_undefined(traced, points, np.where(defined, 0, np.nan))
    gaps = np.where(defined, given - enclosed.mid, 0)
    scale = np.pi if angles else np.abs(np.where(defined, given, 0)).max(axis=0)
    wrong = np.abs(Torus(1).wrap(gaps.real) if angles else gaps) > _TOLERANCE * scale + 8 * enclosed.rad
    if wrong.any():
        row = wrong.any(axis=1).argmax()
        formula = ", ".join(str(entry.evalf(6)) for entry in traced.expressions)
        raise ValueError(
            f"{traced.name} was read as the formula {formula}, which is not the same function: at "
            f"{_shown(points[row])} it returns {_shown(given[row], 12)}, and the formula gives "
            f"{_shown(enclosed.mid[row], 12)}. Write it in real float64 arithmetic, with no state or branches"
        )


def refuse_undefined(traced: Trace, points: Array, values: Array) -> None:
    """Name the first point whose row of ``values`` is not finite."""
    if not np.isfinite(values).all():
        raise _undefined(traced, f"at {_shown(points[np.isfinite(values).all(axis=1).argmin()])}")


def _called(function: Callable[..., Any], point: Array, expected: Array) -> list[complex]:
    try:
        with np.errstate(all="ignore"):
            results = entries(function(*point))
            values: list[Any] = [complex(value) for value in results]
            symbolic = any(isinstance(value, sympy.Basic) for value in results)
            if symbolic and not np.allclose(values, expected, rtol=_TOLERANCE, atol=0):
                values = exact_values(function, point.tolist())
    except (ArithmeticError, ValueError, TypeError):
        values = []
    return values if len(values) == len(expected) else [np.nan] * len(expected)


def _shown(values: Array, digits: int = 6) -> str:
    return f"({', '.join(f'{value:.{digits}g}' for value in np.real_if_close(values))})"


def _undefined(traced: Trace, where: str) -> ValueError:
    return ValueError(
        f"{traced.name} is undefined or unbounded {where}; it must be finite on the whole space, so keep the "
        "arguments of sqrt and log, and every divisor, away from zero"
    )


def _prove_defined(traced: Trace, space: Space) -> None:
    """Enclose each root, logarithm and quotient that the function took, even if it cancelled later."""
    formula = Formula(space, traced.variables, sorted(traced.partial, key=sympy.default_sort_key))
    cells = space.cover(64)
    for halving in range(_MOST_HALVINGS * space.coordinates):
        cells = cells[~np.isfinite(formula.jet(cells, 0)[0].rad).all(axis=1)]
        if isinstance(space, Sphere):
            cells = cells[((cells**2).sum(axis=1) - 1).mignitude == 0]
        if not len(cells):
            return
        if len(cells) > _MOST_CELLS:
            break
        axis = np.arange(space.coordinates) == halving % space.coordinates
        first = Ball.between(cells.lower, np.where(axis, cells.mid, cells.upper))
        cells = Ball.concatenate([first, Ball.between(np.where(axis, cells.mid, cells.lower), cells.upper)])
    raise _undefined(traced, f"near {_shown(cells.mid[0])}, or too nearly so to be enclosed")
