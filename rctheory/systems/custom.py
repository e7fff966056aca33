"""Users' own maps of the circle or a torus, and their own observations, written once as formulas."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy

from rctheory.systems.formula import Bounds, Formula
from rctheory.systems.growth import Growth
from rctheory.systems.implicit import ImplicitInverse
from rctheory.systems.manifolds import Torus
from rctheory.systems.observations import Observation
from rctheory.systems.periodic import OrbitSearch, find_orbits
from rctheory.systems.system import Census, System
from rctheory.systems.tracing import VARIABLES, to_tree, trace, without_wrapping
from rctheory.validation import whole_number

MAX_PERIOD = 200


def from_formula(forward: Callable[..., Any], *, name: str | None = None, max_period: int = 6) -> System:
    """The system whose map φ is ``forward``: a function of q angles in radians that returns q angles.

    The inverse, the derivatives and all enclosures are derived. Periodic orbits are found, with proof, up to
    ``max_period``. A map that is not a diffeomorphism is refused.

    >>> import numpy as np
    >>> arnold = from_formula(lambda x: x + 0.1 + 0.3 * np.sin(x))
    >>> [(orbit.period, round(float(orbit.multipliers[0].real), 4)) for orbit in arnold.orbits]
    [(1, 1.3944), (1, 0.7795)]
    >>> from_formula(lambda x: x + 1.5 * np.sin(x))
    Traceback (most recent call last):
    ValueError: forward is not a diffeomorphism: the determinant of its derivative is ...
    """
    variables, expressions = trace("forward", forward)
    if len(expressions) != len(variables):
        raise ValueError(
            f"forward takes {len(variables)} angles, so it must return as many, not {len(expressions)}"
        )
    name = name or str(getattr(forward, "__name__", "custom")).replace("<lambda>", "custom")
    return from_expressions([without_wrapping(entry) for entry in expressions], name, max_period)


def from_expressions(expressions: Sequence[sympy.Expr], name: str, max_period: int) -> System:
    max_period = whole_number("max_period", max_period, least=0, most=MAX_PERIOD)
    if not (isinstance(name, str) and name.isprintable()):
        raise ValueError(f"name must be one line of text, not {name!r:.60}")
    phi = _formula(len(expressions), expressions)
    degree = int(_winding("forward", phi).det())
    phi.bounds(np.float64)
    if abs(degree) != 1:
        raise ValueError(f"forward is not a diffeomorphism: its degree is {degree}, not ±1")
    psi = _invert(phi, degree)
    search = find_orbits(phi, max_period)
    census, note = _census(search, max_period, phi.manifold.dimension, degree)
    recipe = {"name": name, "forward": [to_tree(entry) for entry in expressions], "max_period": max_period}
    return System(
        name,
        phi.manifold,
        phi,
        psi,
        search.orbits,
        census,
        note,
        recipe,
        Growth.from_iterates(psi, phi.manifold),
    )


class FormulaObservation(Observation):
    """ω given as a 2π-periodic function of q angles.

    >>> import numpy as np
    >>> FormulaObservation(lambda x, y: np.exp(np.sin(x)) + np.cos(y))([[0, 0]])
    array([2.])
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        variables, expressions = trace("observation", function)
        if len(expressions) != 1:
            raise ValueError(f"observation must return one number, not {len(expressions)}")
        self.formula = _formula(len(variables), expressions)
        self.manifold = self.formula.manifold
        if any(_winding("observation", self.formula)):
            raise ValueError("observation is not periodic: it grows by a multiple of 2π with each turn")
        self.bounds(np.float64)

    def jet(self, points: Any, order: int) -> list[Any]:
        return [entry[:, 0] for entry in self.formula.jet(points, order)]

    def bounds(self, dtype: type) -> Bounds:
        return self.formula.bounds(dtype)

    def to_dict(self) -> dict[str, Any]:
        formula = to_tree(self.formula.expressions[0])
        return {"kind": "formula", "dimension": self.manifold.dimension, "formula": formula}


def _formula(dimension: int, expressions: Sequence[sympy.Expr]) -> Formula:
    formula = Formula(Torus(dimension), VARIABLES[:dimension], expressions)
    # Compiling names any function that is not supported.
    formula.jet(np.empty((0, dimension)), 0)
    return formula


def _winding(name: str, formula: Formula) -> sympy.Matrix:
    """How many turns each output makes when one input makes one, shown exactly."""
    turns = sympy.zeros(len(formula.expressions), len(formula.variables))
    for row, column in np.ndindex(turns.shape):
        expression, angle = formula.expressions[row], formula.variables[column]
        shifted = expression.subs(angle, angle + 2 * sympy.pi)
        change = sympy.expand_mul((_expanded_angles(shifted) - _expanded_angles(expression)) / (2 * sympy.pi))
        if not change.is_Integer:
            raise ValueError(
                f"{name} is not periodic in argument {column + 1}, as far as can be shown: a full turn changes "
                f"{expression.evalf(6)} by something other than whole turns. Angles are in radians, and "
                "inside sin and cos each needs a whole coefficient"
            )
        turns[row, column] = change
    return turns


def _expanded_angles(expression: sympy.Expr) -> sympy.Expr:
    """With the arguments of sin, cos and tan multiplied out, SymPy drops the whole turns in them."""
    return expression.replace(
        lambda node: isinstance(node, sympy.sin | sympy.cos | sympy.tan),
        lambda node: node.func(sympy.expand_mul(node.args[0])),
    )


def _invert(phi: Formula, degree: int) -> ImplicitInverse:
    """A map of degree ±1 whose derivative is nowhere singular is a one-sheeted covering."""
    points = phi.manifold.grid(2**14)
    determinants = np.linalg.det(phi.jet(points, 1)[1])
    worst = (degree * determinants).argmin()
    place = f"is {determinants[worst]:.3g} at {points[worst].round(3).tolist()}"
    if degree * determinants[worst] <= 0:
        raise ValueError(
            f"forward is not a diffeomorphism: the determinant of its derivative {place}, so it vanishes somewhere"
        )
    try:
        # The derivatives of the inverse divide by the determinant, so bounding them proves that it is never 0.
        psi = ImplicitInverse(phi)
        psi.bounds(np.float64)
    except ValueError:
        raise ValueError(
            "forward is not a diffeomorphism, or too nearly singular to be proved one: "
            f"the determinant of its derivative {place}"
        ) from None
    return psi


def _census(search: OrbitSearch, max_period: int, dimension: int, degree: int) -> tuple[Census, str]:
    found = f"{len(search.orbits) or 'no'} periodic orbits of period up to {max_period}"
    if search.unresolved:
        return "partial", (
            f"{found} are proved; at period {', '.join(map(str, search.unresolved))} there may be more, "
            "too many or too degenerate to isolate, and longer periods are not excluded"
        )
    # Poincaré: all periodic orbits of a circle homeomorphism have one period, or 1 and 2 if it reverses.
    if dimension == 1 and search.orbits and (degree == 1 or max_period >= 2):
        return (
            "complete",
            f"{found}; the search excludes no longer period, but on a circle Poincaré's theorem does",
        )
    return "partial", f"{found}; longer periods are not excluded"
