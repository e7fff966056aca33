"""A smooth function written once, with its derivatives, enclosures and rounding errors derived from it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Protocol

import numpy as np
import sympy
from flint import arb

from rctheory.numerics.ball import Ball
from rctheory.numerics.precision import arb_precision
from rctheory.numerics.running_error import Magnitude, Rounded, apply_to_ball, roundoff
from rctheory.numerics.soundness import SLACK, TINY
from rctheory.systems.manifolds import Space
from rctheory.systems.program import Frame, Grouped, Program, enclose
from rctheory.validation import Array

HIGHEST_BOUNDED_ORDER = 3
_COVER_SIZES = (2**10, 2**13, 2**16, 2**18)
Apply = Callable[[str, Any], Any]


@dataclass(frozen=True)
class Bounds:
    """Bounds over the whole manifold. Entry k is about the k-th derivative, in the operator norm."""

    size: Sequence[float]
    rounding: Sequence[float]


class ForwardMap(Protocol):
    """One step of a system."""

    def jet(self, points: Any, order: int) -> list[Any]:
        """The value and derivatives up to ``order`` at (P, d) points, given as floats or as a ball.

        Each derivative has one more trailing axis of length d than the one before.
        """

    def run(self, inputs: Sequence[Any], constant: Callable[[Ball], Any], apply: Apply) -> list[Any]:
        """The coordinates of the value, in any arithmetic that has + and *.

        ``constant`` turns a ball into a number of that arithmetic, and ``apply(name, x)`` evaluates a function.
        """

    def iterate(self, start: Array, path: Array, discard: int = 0) -> None:
        """Fill ``path`` with the orbit of ``start``, less its first ``discard`` points."""


class SmoothMap(ForwardMap, Protocol):
    """A map of a manifold to itself, with bounds over all of it."""

    @property
    def slopes(self) -> Array:
        """Entrywise bounds (cells, d, d) on the first derivative, over cells that cover the manifold."""

    def bounds(self, dtype: type) -> Bounds:
        """Sizes of the derivatives up to the third, and the errors of ``jet`` in this precision."""


_program = lru_cache(maxsize=1024)(Program)


def _apply_to_floats(name: str, x: Any) -> Any:
    return getattr(np, name)(x)


def _rounded(exact: arb, kind: type) -> tuple[Any, float]:
    """The float of this kind that stands for a constant, and a bound on the distance between them."""
    leading = float(exact)
    if not np.isfinite(leading):
        return kind(leading), np.inf
    number = kind(leading) + kind(float(exact - leading))
    numerator, denominator = number.as_integer_ratio()
    return number, float((exact - arb(numerator) / denominator).abs_upper()) * SLACK + TINY


def _largest_norm(entries: Sequence[Any]) -> float:
    return float(np.sqrt(np.max(sum(np.square(entry) for entry in entries)))) * SLACK + 1e-150


class Formula:
    """A function from a space's coordinates to ℝᵐ.

    Parameters stay symbolic, so a family of systems is differentiated only once. With a ``frame``,
    derivatives are taken along it instead of along the coordinates.
    """

    def __init__(
        self,
        manifold: Space,
        variables: Sequence[sympy.Symbol],
        expressions: Sequence[sympy.Expr],
        parameters: Mapping[sympy.Symbol, float] | None = None,
        frame: Frame = None,
    ) -> None:
        self.manifold = manifold
        self.variables = tuple(variables)
        self.expressions = tuple(expressions)
        self.parameters = dict(parameters or {})
        self._frame = frame
        self._compiled: dict[tuple[int, type], tuple[Program, list[Any]]] = {}
        self._constants: dict[tuple[sympy.Expr, type], tuple[Any, float]] = {}
        self._bounds: dict[type, Bounds] = {}

    def compiled(self, order: int, kind: type) -> tuple[Program, list[Any]]:
        """The program for derivatives up to ``order``, and its constants as balls or as floats of this kind."""
        if (order, kind) not in self._compiled:
            program = _program(self.variables, self.expressions, order, self._frame)
            constants = [self._constant(constant, kind)[0] for constant in program.constants]
            self._compiled[order, kind] = program, constants
        return self._compiled[order, kind]

    def _constant(self, constant: sympy.Expr, kind: type) -> tuple[Any, float]:
        """The constant as a ball or a float, and how far that float can be from it."""
        if (constant, kind) not in self._constants:
            exact = enclose(constant, self.parameters)
            with arb_precision(160):
                self._constants[constant, kind] = (
                    (Ball.from_arb(exact), 0.0) if kind is Ball else _rounded(exact, kind)
                )
        return self._constants[constant, kind]

    def run(self, inputs: Sequence[Any], constant: Callable[[Ball], Any], apply: Apply) -> list[Any]:
        """The values, in any arithmetic: see ``ForwardMap.run``."""
        program, constants = self.compiled(0, Ball)
        return program.run(inputs, [constant(ball) for ball in constants], apply)

    def iterate(self, start: Array, path: Array, discard: int = 0) -> None:
        """Fill ``path`` with the orbit of ``start``, less its first ``discard`` points."""
        from rctheory.systems.stepping import iterate_map

        iterate_map(self, start, path, discard)

    def _by_order(self, entries: Sequence[Any], order: int) -> list[Sequence[Any]]:
        groups, start = [], 0
        for k in range(order + 1):
            stop = start + len(self.expressions) * len(self.variables) ** k
            groups.append(entries[start:stop])
            start = stop
        return groups

    def jet(self, points: Any, order: int) -> list[Any]:
        """Values (P, m), first derivatives (P, m, d), and so on, at floats or over a ball of shape (P, d)."""
        count, width = points.shape
        is_ball = isinstance(points, Ball)
        program, constants = self.compiled(order, Ball if is_ball else points.dtype.type)
        inputs = [points[:, axis] for axis in range(width)]
        entries = program.run(inputs, constants, apply_to_ball if is_ball else _apply_to_floats)
        jet = []
        for k, group in enumerate(self._by_order(entries, order)):
            if is_ball:
                stacked: Any = Ball.stack([entry.broadcast_to((count,)) for entry in group], axis=1)
            else:
                stacked = np.empty((count, len(group)), points.dtype)
                for column, entry in enumerate(group):
                    stacked[:, column] = entry
            jet.append(stacked.reshape((count, len(self.expressions), *[width] * k)))
        return jet

    @cached_property
    def slopes(self) -> Array:
        """Entrywise bounds (cells, m, d) on the first derivative, over cells that cover the manifold."""
        for count in _COVER_SIZES:
            cells = self.manifold.cover(count)
            slopes = self.jet(cells, 1)[1].magnitude
            with np.errstate(all="ignore"):
                if slopes.max() <= 1.05 * np.abs(self.jet(cells.mid, 1)[1]).max():
                    break
        return slopes

    def bounds(self, dtype: type) -> Bounds:
        if dtype not in self._bounds:
            attempts = (self._bound(self._ranges(count), dtype) for count in _COVER_SIZES)
            finite = next((b for b in attempts if np.isfinite([*b.size, *b.rounding]).all()), None)
            if finite is None:
                shown = ", ".join(str(entry.evalf(6)) for entry in self.expressions)
                raise ValueError(
                    f"the formula {shown} or one of its first three derivatives is undefined or unbounded "
                    "somewhere, or too nearly so to be enclosed"
                )
            self._bounds[dtype] = finite
        return self._bounds[dtype]

    def _ranges(self, count: int) -> list[Any]:
        cells = self.manifold.cover(count)
        return [cells[:, axis] for axis in range(len(self.variables))]

    def _range(self, constant: sympy.Expr, dtype: type) -> Any:
        return self._constant(constant, Ball)[0]

    def _bound(self, ranges: list[Any], dtype: type) -> Bounds:
        unit = roundoff(dtype)
        program = _program(self.variables, self.expressions, HIGHEST_BOUNDED_ORDER, self._frame)
        inputs = [Rounded(each, 0.0, unit) for each in ranges]
        rounded = [
            Rounded(self._range(c, dtype), self._constant(c, dtype)[1], unit) for c in program.constants
        ]
        with np.errstate(all="ignore"):
            groups = self._by_order(program.run(inputs, rounded, Rounded.apply), HIGHEST_BOUNDED_ORDER)
            size = [_largest_norm([entry.exact.magnitude for entry in group]) for group in groups]
            return Bounds(size, [_largest_norm([entry.error for entry in group]) for group in groups])

    def __str__(self) -> str:
        exact = {symbol: sympy.Rational(value) for symbol, value in self.parameters.items()}
        together = sympy.Tuple(*self.expressions).replace(Grouped, lambda x: x).xreplace(exact)
        long = [number for number in together.atoms(sympy.Rational) if number.q > 2**32]
        shown = together.xreplace({number: sympy.Float(number, 15) for number in long})
        return sympy.sstr(shown if len(shown) > 1 else shown[0], full_prec=False)


class WaveFormula(Formula):
    """Sums and products of angles, sines and cosines. These are bounded on a torus without a cover."""

    def _ranges(self, count: int) -> list[Any]:
        return [Magnitude(3.2)] * len(self.variables)

    def _range(self, constant: sympy.Expr, dtype: type) -> Any:
        number, error = self._constant(constant, dtype)
        return Magnitude((abs(float(number)) + error) * SLACK)
