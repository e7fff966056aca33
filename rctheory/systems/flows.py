"""A flow as the map that the classical Runge–Kutta method makes of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rctheory.numerics.ball import Ball
from rctheory.systems.attractors import MAX_SUBSTEPS
from rctheory.systems.formula import HIGHEST_BOUNDED_ORDER, Apply, Formula
from rctheory.validation import Array, positive_number, whole_number

# For fewer points NumPy is done before a kernel has loaded.
_MANY_POINTS = 64


class RungeKutta:
    """``substeps`` equal steps of RK4 along ``field``, which together last ``step``."""

    def __init__(self, field: Formula, step: float, substeps: int) -> None:
        self.field = field
        self.step = positive_number("step", step)
        self.substeps = whole_number("substeps", substeps, most=MAX_SUBSTEPS)

    def part(self, parts: int) -> RungeKutta:
        """The map that gives this one when it is repeated ``parts`` times, which must divide ``substeps``."""
        return RungeKutta(self.field, self.step / parts, self.substeps // parts)

    def jet(self, points: Any, order: int) -> list[Any]:
        """See ``ForwardMap.jet``. The derivatives of the map are RK4 steps of the variational equations."""
        whole_number("order", order, least=0, most=HIGHEST_BOUNDED_ORDER)
        count, width = points.shape
        if order == 1 and count >= _MANY_POINTS and getattr(points, "dtype", None) == np.float64:
            from rctheory.systems.stepping import flow_jet

            return flow_jet(self.field, self.step / self.substeps, self.substeps, points)
        rest: list[Any] = [np.zeros((count, *[width] * (k + 1))) for k in range(1, order + 1)]
        if order:
            rest[0] += np.eye(width)
        step = Ball(self.step) if isinstance(points, Ball) else points.dtype.type(self.step)
        return self._advance(
            [points, *rest], lambda jet: _composed(self.field.jet(jet[0], order), jet), step, lambda h: h
        )

    def run(self, inputs: Sequence[Any], constant: Callable[[Ball], Any], apply: Apply) -> list[Any]:
        """See ``ForwardMap.run``."""
        program, balls = self.field.compiled(0, Ball)
        constants = [constant(ball) for ball in balls]
        return self._advance(inputs, lambda at: program.run(at, constants, apply), Ball(self.step), constant)

    def iterate(self, start: Array, path: Array, discard: int = 0) -> None:
        """See ``ForwardMap.iterate``."""
        from rctheory.systems.stepping import iterate_flow

        iterate_flow(self.field, self.step / self.substeps, self.substeps, start, path, discard)

    def _advance(
        self, state: Sequence[Any], field: Callable[..., list[Any]], step: Any, number: Callable[[Any], Any]
    ) -> list[Any]:
        substep = step / self.substeps
        whole, half, sixth = map(number, (substep, substep / 2, substep / 6))

        def moved(slopes: Sequence[Any], length: Any) -> list[Any]:
            return [x + slope * length for x, slope in zip(state, slopes, strict=True)]

        for _ in range(self.substeps):
            first = field(state)
            second = field(moved(first, half))
            third = field(moved(second, half))
            stages = zip(first, second, third, field(moved(third, whole)), strict=True)
            state = moved([a + (b + b) + (c + c) + d for a, b, c, d in stages], sixth)
        return list(state)


def _composed(outer: list[Any], inner: list[Any]) -> list[Any]:
    """The jet of a composition, by Faà di Bruno's formula."""
    count, width = inner[0].shape

    def applied(*orders: int) -> Any:
        """A derivative of the outer map, with these derivatives of the inner one in its slots."""
        result = outer[len(orders)].reshape(count, width, *[width] * len(orders))
        for slot, k in enumerate(orders, 2):
            moved = result.swapaxes(slot, -1)
            product = moved.reshape(count, -1, width) @ inner[k].reshape(count, width, width**k)
            result = product.reshape(*moved.shape[:-1], width**k).swapaxes(slot, -1)
        return result.reshape(count, *[width] * (1 + sum(orders)))

    jet = outer[:1]
    if len(inner) > 1:
        jet.append(outer[1] @ inner[1])
    if len(inner) > 2:
        jet.append(applied(1, 1) + applied(2))
    if len(inner) > 3:
        mixed = applied(2, 1)
        jet.append(applied(1, 1, 1) + mixed + mixed.swapaxes(3, 4) + mixed.swapaxes(2, 4) + applied(3))
    return jet
