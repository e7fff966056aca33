"""Users' own diffeomorphisms of the circle or a torus, written once as formulas."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sympy

from rctheory.systems.faithful import confirm
from rctheory.systems.formula import Formula
from rctheory.systems.growth import Growth
from rctheory.systems.implicit import ImplicitInverse
from rctheory.systems.manifolds import Torus
from rctheory.systems.periodic import OrbitSearch, find_orbits
from rctheory.systems.system import Census, System
from rctheory.systems.tracing import MAX_DIMENSION, VARIABLES, name_for, to_tree, trace, without_wrapping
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
    traced = trace("forward", forward, MAX_DIMENSION)
    if (dimension := len(traced.variables)) != len(traced.expressions):
        raise ValueError(
            f"forward takes {dimension} angles, so it must return as many, not {len(traced.expressions)}"
        )
    traced = replace(traced, expressions=tuple(map(without_wrapping, traced.expressions)))
    confirm(traced, Torus(dimension), angles=True)
    return from_expressions(traced.expressions, name_for(forward, name), max_period)


def from_expressions(expressions: Sequence[sympy.Expr], name: str, max_period: int) -> System:
    max_period = whole_number("max_period", max_period, least=0, most=MAX_PERIOD)
    phi = Formula(Torus(len(expressions)), VARIABLES[: len(expressions)], expressions)
    # Compiling names any function that is not supported.
    phi.compiled(0, np.float64)
    winding = winding_matrix("forward", phi)
    degree = int(winding.det())
    phi.bounds(np.float64)
    if abs(degree) != 1:
        raise ValueError(f"forward is not a diffeomorphism: its degree is {degree}, not ±1")
    psi = _invert(phi, degree)
    search = find_orbits(phi, max_period)
    census, note = _census(search, max_period, winding, expressions)
    recipe = {"name": name, "forward": [to_tree(entry) for entry in expressions], "max_period": max_period}
    growth = Growth.from_iterates(psi, phi.manifold)
    return System(name, phi.manifold, phi, recipe, census, note, search.orbits, psi, growth)


def winding_matrix(name: str, formula: Formula) -> sympy.Matrix:
    """How many turns each output makes when one input makes one, shown exactly."""
    turns = sympy.zeros(len(formula.expressions), len(formula.variables))
    for row, column in np.ndindex(turns.shape):
        expression, angle = formula.expressions[row], formula.variables[column]
        if not (change := _evident_turns(expression, angle)).is_Integer:
            # Half turns, as in sin(x/2)², need SymPy's identities.
            shifted = _expanded_angles(expression.subs(angle, angle + 2 * sympy.pi))
            change = sympy.expand_mul((shifted - _expanded_angles(expression)) / (2 * sympy.pi))
        if not change.is_Integer:
            raise ValueError(
                f"{name} is not periodic in argument {column + 1}, as far as can be shown: a full turn changes "
                f"{expression.evalf(6)} by something other than whole turns. Angles are in radians, and "
                "inside sin and cos each needs a whole coefficient"
                + ". For a map of a box, use from_map"
                * (name == "forward")
            )
        turns[row, column] = change
    return turns


def _evident_turns(node: sympy.Expr, angle: sympy.Symbol) -> sympy.Expr:
    """The constant by which a full turn of ``angle`` changes ``node``, over 2π; NaN if its form does not show one."""
    if node.is_Atom:
        return sympy.Integer(int(node == angle))
    turns = [_evident_turns(argument, angle) for argument in node.args]
    if all(each == 0 for each in turns):
        return sympy.S.Zero
    if node.is_Add:
        return sympy.Add(*turns)
    if node.is_Mul and sum(not factor.is_number for factor in node.args) == 1:
        return sympy.Add(*turns) * sympy.Mul(*(factor for factor in node.args if factor.is_number))
    periodic = isinstance(node, sympy.sin | sympy.cos | sympy.tan) and turns[0].is_Integer
    return sympy.S.Zero if periodic else sympy.nan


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


def _census(
    search: OrbitSearch, max_period: int, winding: sympy.Matrix, expressions: Sequence[sympy.Expr]
) -> tuple[Census, str]:
    found = f"{len(search.orbits) or 'no'} periodic orbits of period up to {max_period}"
    if winding.rows > 1 and _forces_infinitely_many(winding):
        return (
            "infinite",
            f"infinitely many periodic orbits, because the map winds as {winding.tolist()} does",
        )
    if _is_rational_affine(winding, expressions):
        return (
            "infinite",
            "infinitely many periodic orbits, because the map permutes the points of every fine grid",
        )
    if search.unresolved:
        return "partial", (
            f"{found} are proved; at period {', '.join(map(str, search.unresolved))} there may be more, "
            "too many or too degenerate to isolate, and longer periods are not excluded"
        )
    # Poincaré: all periodic orbits of a circle homeomorphism have one period, or 1 and 2 if it reverses.
    if winding.rows == 1 and search.orbits and (winding[0] == 1 or max_period >= 2):
        return (
            "complete",
            f"{found}; the search excludes no longer period, but on a circle Poincaré's theorem does",
        )
    return "partial", f"{found}; longer periods are not excluded"


def _forces_infinitely_many(winding: sympy.Matrix) -> bool:
    """On a torus φⁿ has at least |det(I − Wⁿ)| fixed points, its Nielsen number.

    That is unbounded if 1 is no eigenvalue of W, and some eigenvalue is no root of unity (Kronecker).
    """
    factors = [factor for factor, _ in winding.charpoly().factor_list()[1]]
    return (sympy.eye(winding.rows) - winding).det() != 0 and not all(each.is_cyclotomic for each in factors)


def _is_rational_affine(winding: sympy.Matrix, expressions: Sequence[sympy.Expr]) -> bool:
    """Whether φ is θ ↦ Wθ + b, with b a rational multiple of π, or with a fixed point to take as the origin."""
    shifts = (sympy.Matrix(expressions) - winding * sympy.Matrix(VARIABLES[: winding.rows])).applyfunc(
        sympy.expand_mul
    )
    if shifts.free_symbols:
        return False
    return (
        all((shift / sympy.pi).is_Rational for shift in shifts)
        or (sympy.eye(winding.rows) - winding).det() != 0
    )
