"""Users' Python functions as exact SymPy expressions, and those expressions as plain data."""

from __future__ import annotations

import inspect
import math
import operator
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from rctheory.systems.program import FUNCTIONS, enclose

MAX_DIMENSION = 4
MAX_COORDINATES = 12
VARIABLES = sympy.symbols(f"x y z w x5:{MAX_COORDINATES + 1}", real=True)
_MAX_DEPTH = 100
_MAX_BITS = 2**17
_NODES: dict[str, Any] = {"+": sympy.Add, "*": sympy.Mul, "**": sympy.Pow} | FUNCTIONS
_PARTIAL: ContextVar[set[sympy.Expr]] = ContextVar("partial")


@dataclass(frozen=True)
class Trace:
    """A user's function and the formula that it was read as, which ``faithful.confirm`` holds to it."""

    name: str
    function: Callable[..., Any] | None
    variables: tuple[sympy.Symbol, ...]
    expressions: tuple[sympy.Expr, ...]
    partial: frozenset[sympy.Expr]
    """Every step taken on the way that is undefined for some arguments."""


def entries(result: Any) -> list[Any]:
    """What a function returned, as a list."""
    if isinstance(result, np.ndarray):
        return list(np.atleast_1d(result))
    return list(result) if isinstance(result, tuple | list | sympy.Tuple | sympy.MatrixBase) else [result]


def _partial_steps(expression: sympy.Expr) -> set[sympy.Expr]:
    powers = {node for node in expression.atoms(sympy.Pow) if not (node.exp.is_Integer and node.exp > 0)}
    return {node for node in powers | expression.atoms(sympy.log, sympy.tan) if node.free_symbols}


def _divide(numerator: sympy.Expr, denominator: sympy.Expr) -> sympy.Expr:
    # x/x is 1 before anything can look at it.
    return numerator * _Traced(1 / denominator)._expression


def _lifted(operation: Callable[..., Any], *, reverse: bool = False) -> Callable[..., _Traced]:
    def method(*operands: Any) -> _Traced:
        return _Traced(operation(*map(_exact, operands[::-1] if reverse else operands)))

    return method


def _one_turn(angle: sympy.Expr, modulus: sympy.Expr) -> sympy.Expr:
    if not modulus.is_number or not math.isclose(modulus, math.tau, rel_tol=1e-15):
        raise TypeError(f"angles are in radians, so % may only reduce modulo 2π, not {modulus}")
    return sympy.Mod(angle, 2 * sympy.pi, evaluate=False)


class _Traced:
    """An expression that NumPy's functions accept as readily as SymPy's."""

    def __init__(self, expression: sympy.Expr) -> None:
        self._expression = expression
        _PARTIAL.get(set()).update(_partial_steps(expression))

    def _sympy_(self) -> sympy.Expr:
        return self._expression

    def __getattr__(self, name: str) -> Callable[[], _Traced]:
        # NumPy evaluates sin(x) for an unknown x as x.sin().
        if name not in (*FUNCTIONS, "sqrt"):
            raise AttributeError(name)
        return lambda: _Traced(FUNCTIONS.get(name, sympy.sqrt)(self._expression))

    def __eq__(self, other: object) -> bool:
        raise TypeError("a formula cannot branch on its arguments")

    def __bool__(self) -> bool:
        raise TypeError("a formula cannot branch on its arguments")

    __add__ = __radd__ = _lifted(operator.add)
    __mul__ = __rmul__ = _lifted(operator.mul)
    __sub__, __rsub__ = _lifted(operator.sub), _lifted(operator.sub, reverse=True)
    __truediv__, __rtruediv__ = _lifted(_divide), _lifted(_divide, reverse=True)
    __pow__, __rpow__ = _lifted(operator.pow), _lifted(operator.pow, reverse=True)
    __neg__, __pos__, __mod__ = _lifted(operator.neg), _lifted(operator.pos), _lifted(_one_turn)


def _exact(value: Any) -> sympy.Expr:
    """Each float becomes the rational that it is."""
    expression = sympy.sympify(value, strict=True)
    if not isinstance(expression, sympy.Expr):
        raise TypeError(f"{value!r} is not a number")
    if expression.has(sympy.I):
        raise TypeError("complex numbers are not supported; write them out with sin and cos")
    return expression.xreplace({number: sympy.Rational(number) for number in expression.atoms(sympy.Float)})


def _arity(function: Callable[..., Any]) -> int:
    if isinstance(function, sympy.Lambda):
        return len(function.variables)
    if isinstance(function, np.ufunc | sympy.FunctionClass):
        return 1
    parameters = inspect.signature(function).parameters.values()
    return sum(p.default is p.empty and p.kind != p.VAR_KEYWORD for p in parameters)


def trace(name: str, function: Callable[..., Any], most: int = MAX_COORDINATES) -> Trace:
    """Call ``function`` on one variable for each required argument."""
    if not callable(function):
        raise ValueError(f"{name} must be a function of the coordinates, not a {type(function).__name__}")
    arity = _arity(function)
    if not 1 <= arity <= most:
        raise ValueError(f"{name} must take one argument for each of 1 to {most} coordinates, not {arity}")
    variables, partial = VARIABLES[:arity], set[sympy.Expr]()
    token = _PARTIAL.set(partial)
    try:
        result = function(*(variables if isinstance(function, sympy.Lambda) else map(_Traced, variables)))
        expressions = [_Traced(_exact(entry))._expression for entry in entries(result)]
    except Exception as error:
        raise ValueError(
            f"{name} must be a formula of its coordinates, one argument each, built with + − * / ** and NumPy's "
            f"or SymPy's sqrt, {', '.join(FUNCTIONS)} (not math's): {error}"
        ) from error
    finally:
        _PARTIAL.reset(token)
    if not expressions:
        raise ValueError(f"{name} must return at least one number")
    if strangers := sympy.Tuple(*expressions, *partial).free_symbols - set(variables):
        raise ValueError(
            f"{name} uses {', '.join(sorted(map(str, strangers)))}; give every parameter a value"
        )
    return Trace(name, function, variables, tuple(expressions), frozenset(partial))


def exact_values(function: Callable[..., Any], point: Sequence[float]) -> list[float]:
    """The values of a function that computes with SymPy's exact numbers, which floats would round too early."""
    result = function(*(_Traced(sympy.Rational(coordinate)) for coordinate in point))
    return [float(enclose(without_wrapping(_exact(entry)), {})) for entry in entries(result)]


def trace_of(name: str, dimension: int, expressions: Sequence[sympy.Expr]) -> Trace:
    """Expressions that stand for themselves, as stored ones do."""
    variables, together = VARIABLES[:dimension], sympy.Tuple(*expressions)
    if not expressions or together.free_symbols - set(variables):
        raise ValueError(f"{name} must be a formula of the coordinates {', '.join(map(str, variables))}")
    return Trace(name, None, variables, tuple(expressions), frozenset(_partial_steps(together)))


def name_for(function: Any, name: str | None) -> str:
    """The name given to a system, or else that of its function."""
    name = name or str(getattr(function, "__name__", "custom")).replace("<lambda>", "custom")
    if not (isinstance(name, str) and name.isprintable()):
        raise ValueError(f"name must be one line of text, not {name!r:.60}")
    return name


def without_wrapping(expression: sympy.Expr) -> sympy.Expr:
    """A coordinate of a map, less a final ``% (2 * pi)``, which changes nothing on a torus."""
    wrapped = isinstance(expression, sympy.Mod) and math.isclose(expression.args[1], math.tau, rel_tol=1e-15)
    return expression.args[0] if wrapped else expression


def to_tree(node: sympy.Expr) -> Any:
    """Nested lists that JSON holds exactly."""
    if node.is_Rational:
        return ["/", str(node.p), str(node.q)]
    if node.is_Atom:
        return str(node)
    name = next(name for name, function in _NODES.items() if node.func is function)
    return [name, *map(to_tree, node.args)]


def _bits(name: str, arguments: list[sympy.Expr]) -> float:
    """About how long the numbers can get when SymPy builds this node, which it does exactly."""
    numbers = sympy.Tuple(*arguments).atoms(sympy.Rational)
    longest = max((max(abs(number.p), number.q).bit_length() for number in numbers), default=2)
    if name not in ("**", "exp") or not arguments:
        return longest
    # Only the constant part of an exponent and the multiples of logarithms become powers of numbers.
    terms = [term for term in sympy.Add.make_args(arguments[-1]) if term.is_number or term.has(sympy.log)]
    factors = [term if term.is_number else term.as_independent(*VARIABLES)[0] for term in terms]
    factors += [term.as_coeff_Mul()[0] for term in terms]
    return longest * max((float(enclose(factor, {}).abs_upper()) for factor in factors), default=1)


def from_tree(tree: Any, depth: int = 0) -> sympy.Expr:
    """The inverse of ``to_tree``. It builds nodes from a fixed table and evaluates no text."""
    atoms = {str(atom): atom for atom in (*VARIABLES, sympy.pi, sympy.E)}
    match tree:
        case str() if tree in atoms:
            return atoms[tree]
        case ["/", str(numerator), str(denominator)]:
            return sympy.Rational(int(numerator), int(denominator))
        case [str(name), *branches] if name in _NODES and depth < _MAX_DEPTH:
            arguments = [from_tree(branch, depth + 1) for branch in branches]
            if _bits(name, arguments) <= _MAX_BITS:
                return _NODES[name](*arguments)
            raise ValueError(f"formula holds {str(tree)[:60]}, whose numbers are too large")
    raise ValueError(f"formula holds {str(tree)[:60]}, which is not a known expression")
