"""Users' own observations, written once as formulas."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import sympy
from numpy.typing import ArrayLike

from rctheory.systems.faithful import compare, confirm, refuse_undefined
from rctheory.systems.formula import Bounds, Formula
from rctheory.systems.manifolds import Box, Space, Torus
from rctheory.systems.observations import Observation
from rctheory.systems.torus_maps import winding_matrix
from rctheory.systems.tracing import (
    MAX_COORDINATES,
    MAX_DIMENSION,
    VARIABLES,
    Trace,
    entries,
    to_tree,
    trace,
    trace_of,
)
from rctheory.validation import Array, Seed, whole_number

_MOST_TERMS = 2000


class FormulaObservation(Observation):
    """ω given as a function of the coordinates. It may return a tuple, for a reservoir with several inputs.

    It belongs to no space until ``on`` is called, as ``Synchronization`` does. On a torus it must be 2π-periodic.
    On the sphere its arguments are x, y and z.

    >>> import numpy as np
    >>> FormulaObservation(lambda x, y: np.exp(np.sin(x)) + np.cos(y))([[0, 0]])
    array([2.])
    >>> both = FormulaObservation(lambda x, y, z: (x, y + z))
    >>> both.outputs, both([[1, 2, 3]]).tolist(), both.components[1]([[1, 2, 3]]).tolist()
    (2, [[1.0, 5.0]], [5.0])
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        traced = trace("observation", function)
        compare(traced, Torus(len(traced.variables)).sample(48, rng=0), undefined_allowed=True)
        self._start(traced, None)

    def _start(self, traced: Trace, formula: Formula | None) -> None:
        self._trace, self._formula, self.outputs = traced, formula, len(traced.expressions)
        self._bound: dict[Space, FormulaObservation] = {}

    @classmethod
    def of(cls, traced: Trace, formula: Formula | None = None) -> FormulaObservation:
        """The observation of a trace. A ``formula`` binds it to a space on which it is known to be valid."""
        observation = cls.__new__(cls)
        observation._start(traced, formula)
        return observation

    def on(self, space: Space) -> FormulaObservation:
        if self._formula is not None and self._formula.manifold == space:
            return self
        if space not in self._bound:
            traced = self._current(space.coordinates)
            if len(traced.variables) != space.coordinates:
                raise ValueError(
                    f"observation takes {len(traced.variables)} arguments, but a point of {space} has "
                    f"{space.coordinates} coordinates; give it one argument for each"
                )
            confirm(traced, space)
            formula = Formula(space, traced.variables, traced.expressions)
            if isinstance(space, Torus) and any(winding_matrix("observation", formula)):
                raise ValueError("observation is not periodic: it grows by a multiple of 2π with each turn")
            if not isinstance(space, Box):
                formula.bounds(np.float64)
            self._bound[space] = self.of(replace(traced, function=None), formula)
        return self._bound[space]

    def _current(self, coordinates: int) -> Trace:
        """The trace, less a function that has changed since, as one made in a loop does."""
        traced = self._trace
        if self._fits_any_space:
            return trace_of("observation", coordinates, traced.expressions)
        with suppress(ValueError):
            if traced.function and trace(traced.name, traced.function).expressions == traced.expressions:
                return traced
        return replace(traced, function=None)

    @property
    def _fits_any_space(self) -> bool:
        return self._trace.function is None and len(self._trace.variables) == MAX_COORDINATES

    @cached_property
    def _on_torus(self) -> FormulaObservation | None:
        try:
            return (
                None
                if len(self._trace.variables) > MAX_DIMENSION
                else self.on(Torus(len(self._trace.variables)))
            )
        except ValueError:
            return None

    def __getstate__(self) -> dict[str, Any]:
        """A lambda cannot be pickled, and has been compared with its formula already."""
        return vars(self) | {"_trace": replace(self._trace, function=None)}

    @property
    def formula(self) -> Formula:
        """On the space that it is bound to, and otherwise on the torus."""
        return self._formula or self.on(Torus(len(self._trace.variables))).formula

    @property
    def manifold(self) -> Space:  # type: ignore[override]
        return self.formula.manifold

    @cached_property
    def components(self) -> tuple[Observation, ...]:  # type: ignore[override]
        if self.outputs == 1:
            return (self,)
        traced, bound, parts = self._trace, self._formula, []
        for index, expression in enumerate(traced.expressions):
            function = traced.function and partial(_component, traced.function, index)
            formula = bound and Formula(bound.manifold, bound.variables, [expression])
            parts.append(self.of(replace(traced, function=function, expressions=(expression,)), formula))
        return tuple(parts)

    def __call__(self, points: ArrayLike) -> Array:
        if self._formula is not None:
            return super().__call__(points)
        if self._on_torus is not None:
            return self._on_torus(points)
        width = np.atleast_2d(points).shape[1] if self._fits_any_space else len(self._trace.variables)
        rows, traced = Box([(0, 1)] * width).points(points), self._current(width)
        every_step = Formula(Torus(width), traced.variables, [*traced.expressions, *traced.partial])
        with np.errstate(all="ignore"):
            values = every_step.jet(rows, 0)[0]
        refuse_undefined(traced, rows, values)
        compare(traced, rows[:: len(rows) // 16 + 1])
        return self._shaped([values[:, : self.outputs]])[0]

    def jet(self, points: Any, order: int) -> list[Any]:
        return self._shaped(self.formula.jet(points, order))

    def _shaped(self, jet: list[Any]) -> list[Any]:
        return jet if self.outputs > 1 else [entry[:, 0] for entry in jet]

    def bounds(self, dtype: type) -> Bounds:
        return self.formula.bounds(dtype)

    def to_dict(self) -> dict[str, Any]:
        trees = [to_tree(entry) for entry in self._trace.expressions]
        stored = {"formula": trees[0]} if self.outputs == 1 else {"formulas": trees}
        return {"kind": "formula", "dimension": len(self._trace.variables)} | stored


def _component(function: Callable[..., Any], index: int, *point: Any) -> Any:
    return entries(function(*point))[index]


def coordinate_observation(names: Sequence[str]) -> FormulaObservation:
    """The coordinates with these names, on whichever space it is bound to."""
    known = {str(variable): variable for variable in VARIABLES}
    if strangers := [name for name in names if name not in known]:
        raise ValueError(
            f"an observation is a coordinate such as x, y or z, a list such as x,z, module:name or file.py:name, "
            f"not {strangers[0]!r}"
        )
    return FormulaObservation.of(trace_of("observation", MAX_COORDINATES, [known[name] for name in names]))


def random_polynomial(box: Box, degree: int, rng: Seed) -> FormulaObservation:
    """Every monomial of degree 1 to ``degree``, in coordinates that run from −1 to 1 across the box."""
    whole_number("the number of terms", math.comb(box.dimension + degree, degree), most=_MOST_TERMS)
    scaled = [
        (variable - sympy.Rational((lower + upper) / 2)) * sympy.Rational(2 / (upper - lower))
        for variable, (lower, upper) in zip(VARIABLES, box.region, strict=False)
    ]
    terms = [
        math.prod(term) for k in range(1, degree + 1) for term in combinations_with_replacement(scaled, k)
    ]
    coefficients = map(sympy.Rational, np.random.default_rng(rng).standard_normal(len(terms)))
    total = sympy.Add(*map(operator.mul, coefficients, terms))
    return FormulaObservation.of(trace_of("observation", box.dimension, [total])).on(box)
