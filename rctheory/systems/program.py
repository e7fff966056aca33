"""SymPy expressions as straight-line programs that run in any arithmetic.

Every constant is evaluated in Arb and rounded once, which ``lambdify`` cannot do for balls.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import product
from typing import Any, TypeAlias

import sympy
from flint import arb

from rctheory.numerics.precision import arb_precision

FUNCTIONS = {
    "sin": sympy.sin,
    "cos": sympy.cos,
    "tan": sympy.tan,
    "arctan": sympy.atan,
    "exp": sympy.exp,
    "log": sympy.log,
    "tanh": sympy.tanh,
}
_NAMES = {function: name for name, function in FUNCTIONS.items()}
_Step = tuple[str, int, int]
Frame: TypeAlias = sympy.ImmutableMatrix | tuple[sympy.Expr, ...] | None
_PRECISIONS = (160, 640, 2560)


class Primitive(sympy.Function):
    """A function of its last argument whose derivative has a better form than differentiating would give."""

    def value(self) -> sympy.Expr:
        raise NotImplementedError

    def slope(self) -> sympy.Expr:
        raise NotImplementedError


class Grouped(sympy.Function):
    """Brackets that SymPy keeps, which fix the order in which floats are rounded."""


def enclose(constant: sympy.Expr, parameters: Mapping[sympy.Symbol, float]) -> arb:
    """A ball around a constant expression, good to 140 bits unless its terms cancel beyond all reason."""

    def value(node: sympy.Expr) -> arb:
        if node.is_Rational:
            return arb(node.p) / node.q
        if node.is_Symbol:
            return arb(parameters[node])
        if node is sympy.pi:
            return arb.pi()
        if node is sympy.E:
            return arb(1).exp()
        arguments = [value(argument) for argument in node.args]
        if node.func in _NAMES:
            return getattr(arguments[0], node.func.__name__)()
        operations = {sympy.Add: operator.add, sympy.Mul: operator.mul, sympy.Pow: operator.pow}
        if node.func not in operations:
            raise _unsupported(node)
        return reduce(operations[node.func], arguments)

    for bits in _PRECISIONS:
        with arb_precision(bits):
            ball = value(constant)
        if ball.rel_accuracy_bits() >= 140:
            break
    if not ball.is_finite():
        raise ValueError(f"the formula holds {constant}, which is not a finite real number")
    return ball


def _unsupported(node: sympy.Expr) -> ValueError:
    return ValueError(f"a formula may use + − * / **, sqrt, {', '.join(FUNCTIONS)} and pi, but not {node}")


class Program:
    """The steps that evaluate ``expressions`` and their derivatives up to ``order``, each step once.

    Derivatives are taken on the steps, where their size grows far slower than it does on the expressions.
    With a ``frame``, they are along its columns instead of along the variables. A tuple of expressions stands
    for the inverse of their Jacobian.
    """

    def __init__(
        self,
        variables: Sequence[sympy.Symbol],
        expressions: Sequence[sympy.Expr],
        order: int = 0,
        frame: Frame = None,
    ) -> None:
        self._variables = tuple(variables)
        self._steps: list[_Step] = [("input", axis, 0) for axis in range(len(variables))]
        self._emitted: dict[_Step, int] = {}
        self._constants: dict[sympy.Expr, int] = {}
        self._slots = {variable: slot for slot, variable in enumerate(variables)}
        self._closed_forms: dict[int, sympy.Expr] = {}
        self._partials: dict[tuple[int, int], int] = {}
        self._zero, self._one = self._slot(sympy.S.Zero), self._slot(sympy.S.One)
        if isinstance(frame, tuple):
            self._columns = self._inverse_jacobian(frame)
        else:
            matrix = sympy.eye(len(variables)) if frame is None else frame
            self._columns = [list(map(self._slot, column)) for column in matrix.T.tolist()]
        self.outputs = [
            reduce(self._along, sorted(axes), self._slot(expression))
            for k in range(order + 1)
            for expression in expressions
            for axes in product(range(len(variables)), repeat=k)
        ]
        self.schedule = self._plan()

    @property
    def constants(self) -> list[sympy.Expr]:
        return list(self._constants)

    def run(self, inputs: Sequence[Any], constants: Sequence[Any], apply: Callable[[str, Any], Any]) -> list:
        """All values, then all first derivatives, and so on. ``apply(name, x)`` evaluates a function."""
        values: dict[int, Any] = {}
        for slot, name, first, second, finished in self.schedule:
            match name:
                case "*":
                    values[slot] = values[first] * values[second]
                case "+":
                    values[slot] = values[first] + values[second]
                case "constant":
                    values[slot] = constants[first]
                case "input":
                    values[slot] = inputs[first]
                case _:
                    values[slot] = apply(name, values[first])
            for operand in finished:
                del values[operand]
        return [values[slot] for slot in self.outputs]

    def _plan(self) -> list[tuple[int, str, int, int, set[int]]]:
        """The steps that the outputs need, each with the values that nothing needs after it."""
        needed, schedule = set(self.outputs), []
        for slot, (name, first, second) in reversed(list(enumerate(self._steps))):
            if slot in needed:
                operands = set() if name in ("constant", "input") else {first, second}
                schedule.append((slot, name, first, second, operands - needed))
                needed |= operands
        return schedule[::-1]

    def _emit(self, name: str, first: int, second: int | None = None) -> int:
        step = (name, first, first if second is None else second)
        if step not in self._emitted:
            self._emitted[step] = len(self._steps)
            self._steps.append(step)
        return self._emitted[step]

    def _add(self, first: int, second: int) -> int:
        if self._zero in (first, second):
            return first + second - self._zero
        return self._emit("+", *sorted((first, second)))

    def _multiply(self, first: int, second: int) -> int:
        if self._zero in (first, second):
            return self._zero
        if self._one in (first, second):
            return first + second - self._one
        return self._emit("square", first) if first == second else self._emit("*", *sorted((first, second)))

    def _slot(self, node: sympy.Expr) -> int:
        if node not in self._slots:
            self._slots[node] = self._compile(node)
        return self._slots[node]

    def _compile(self, node: sympy.Expr) -> int:
        if not node.has(*self._variables):
            return self._emit("constant", self._constants.setdefault(node, len(self._constants)))
        if node.is_Add or node.is_Mul:
            fixed = [term for term in node.args if not term.has(*self._variables)]
            terms = [term for term in node.args if term not in fixed] + [node.func(*fixed)]
            return reduce(self._add if node.is_Add else self._multiply, map(self._slot, terms))
        if node.is_Pow:
            return self._power(*node.args)
        if node.func in _NAMES:
            return self._emit(_NAMES[node.func], self._slot(node.args[0]))
        if isinstance(node, Grouped):
            return self._slot(node.args[0])
        if isinstance(node, Primitive):
            slot = self._slot(node.value())
            self._closed_forms[slot] = node
            return slot
        raise _unsupported(node)

    def _power(self, base: sympy.Expr, exponent: sympy.Expr) -> int:
        if not (2 * exponent).is_Integer or abs(exponent) > 64:
            return self._emit(
                "exp", self._multiply(self._slot(exponent), self._emit("log", self._slot(base)))
            )
        if exponent < 0:
            return self._emit("reciprocal", self._power(base, -exponent))
        if exponent == sympy.S.Half:
            return self._emit("sqrt", self._slot(base))
        if exponent == 1:
            return self._slot(base)
        if exponent % 2 == 0:
            return self._emit("square", self._power(base, exponent / 2))
        return self._multiply(self._slot(base), self._power(base, exponent - 1))

    def _inverse_jacobian(self, expressions: Sequence[sympy.Expr]) -> list[list[int]]:
        """Its columns, by Cramer's rule."""
        axes = range(len(expressions))
        rows = [[self._partial(self._slot(entry), axis) for axis in axes] for entry in expressions]
        scale = self._emit("reciprocal", self._determinant(rows))
        return [[self._multiply(self._cofactor(rows, i, j), scale) for j in axes] for i in axes]

    def _determinant(self, rows: list[list[int]]) -> int:
        terms = [self._multiply(row[0], self._cofactor(rows, i, 0)) for i, row in enumerate(rows)]
        return reduce(self._add, terms) if terms else self._one

    def _cofactor(self, rows: list[list[int]], i: int, j: int) -> int:
        minor = self._determinant([row[:j] + row[j + 1 :] for row in rows[:i] + rows[i + 1 :]])
        return self._multiply(self._slot(sympy.S((-1) ** (i + j))), minor)

    def _along(self, slot: int, column: int) -> int:
        weights = self._columns[column]
        terms = [
            self._multiply(w, self._partial(slot, axis)) for axis, w in enumerate(weights) if w != self._zero
        ]
        return reduce(self._add, terms, self._zero)

    def _partial(self, slot: int, axis: int) -> int:
        if (slot, axis) not in self._partials:
            self._partials[slot, axis] = self._differentiate(slot, axis)
        return self._partials[slot, axis]

    def _differentiate(self, slot: int, axis: int) -> int:
        name, first, second = self._steps[slot]
        if (node := self._closed_forms.get(slot)) is not None:
            return self._multiply(self._slot(node.slope()), self._partial(self._slot(node.args[-1]), axis))
        if name in ("constant", "input"):
            return self._one if (name, first) == ("input", axis) else self._zero
        left, right = self._partial(first, axis), self._partial(second, axis)
        if name == "+":
            return self._add(left, right)
        if name == "*":
            return self._add(self._multiply(left, second), self._multiply(first, right))
        return self._multiply(self._slope(name, first, slot), left)

    def _slope(self, name: str, argument: int, value: int) -> int:
        """The derivative of a function, from the steps that hold its argument and its value."""

        def times(factor: Any, slot: int) -> int:
            return self._multiply(self._slot(sympy.S(factor)), slot)

        slopes: dict[str, Callable[[], int]] = {
            "sin": lambda: self._emit("cos", argument),
            "cos": lambda: times(-1, self._emit("sin", argument)),
            "tan": lambda: self._add(self._one, self._emit("square", value)),
            "tanh": lambda: self._add(self._one, times(-1, self._emit("square", value))),
            "arctan": lambda: self._emit("reciprocal", self._add(self._one, self._emit("square", argument))),
            "exp": lambda: value,
            "log": lambda: self._emit("reciprocal", argument),
            "sqrt": lambda: times(sympy.S.Half, self._emit("reciprocal", value)),
            "square": lambda: times(2, argument),
            "reciprocal": lambda: times(-1, self._emit("square", value)),
        }
        return slopes[name]()
