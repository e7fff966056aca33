"""Formulas recorded as tapes of Taylor-model operations."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from rctheory.numerics.ball import Ball
from rctheory.proof import taylor
from rctheory.proof.monomials import Monomials, monomials
from rctheory.systems.formula import ForwardMap
from rctheory.validation import Array

_ONE = 0
_FUNCTIONS = {
    "sin": taylor.SIN,
    "cos": taylor.COS,
    "exp": taylor.EXP,
    "arctan": taylor.ARCTAN,
    "reciprocal": taylor.RECIPROCAL,
    "sqrt": taylor.SQRT,
    "log": taylor.LOG,
}


@dataclass(frozen=True)
class Node:
    """A constant times a slot of a tape. Arithmetic on nodes records itself on that tape."""

    tape: Tape
    slot: int
    factor: Ball | None = None

    def __add__(self, other: Any) -> Node:
        return self.tape.combine(self, self.tape.node(other))

    def __mul__(self, other: Any) -> Node:
        other = self.tape.node(other)
        factors = [node.factor for node in (self, other) if node.factor is not None]
        factor = factors[0] * factors[1] if len(factors) == 2 else next(iter(factors), None)
        if _ONE in (self.slot, other.slot):
            return Node(self.tape, max(self.slot, other.slot), factor)
        return Node(self.tape, self.tape.emit(taylor.MULTIPLY, self.slot, other.slot), factor)

    def reciprocal(self) -> Node:
        return self.apply("reciprocal")

    def apply(self, name: str) -> Node:
        match name:
            case "square":
                return self * self
            case "tan":
                return self.apply("sin") * self.apply("cos").reciprocal()
            case "tanh":
                return ((self * 2).apply("exp") + 1).reciprocal() * -2 + 1
        return self.tape.expand(_FUNCTIONS[name], self)


class Tape:
    """What ``function`` does to ``count`` inputs. Calling the tape does the same to Taylor models."""

    def __init__(self, basis: Monomials, count: int, function: Callable[..., Sequence[Any]]) -> None:
        self._basis = basis
        self._steps: list[tuple[int, ...]] = []
        self._numbers: list[tuple[Any, ...]] = []
        self._expanded: int | None = None
        first = basis.order + 2
        self._slots = first + count
        results = function(*(Node(self, first + index) for index in range(count)))
        outputs = [self._settled(self.node(result)) for result in results]
        steps, outputs, used = _reusing_slots(self._steps, outputs, first + count)
        numbers = np.array(self._numbers, dtype=np.float64).reshape(-1, 4)
        weights, *tables = basis.layout
        self._arguments = (
            np.array(steps, np.int64).reshape(-1, 5),
            numbers,
            np.array(outputs),
            used,
            weights,
            tuple(tables),
        )
        self._shape = count, basis.rows

    def __call__(self, models: Array) -> Array:
        """Models (outputs, rows, cells) from models (inputs, rows, cells)."""
        if models.shape[:2] != self._shape:
            raise ValueError(f"models must have shape {(*self._shape, 'cells')}, not {models.shape}")
        return taylor.run(*self._arguments, np.ascontiguousarray(models, np.float64))

    def node(self, value: Any) -> Node:
        return value if isinstance(value, Node) else Node(self, _ONE, Ball.of(value))

    def emit(self, operation: int, first: int, second: int = 0, numbers: tuple[Any, ...] = (0,) * 4) -> int:
        self._steps.append((operation, self._slots, first, second, 0))
        self._numbers.append(numbers)
        self._slots += 1
        return self._slots - 1

    def combine(self, first: Node, second: Node) -> Node:
        a, b = (Ball(1.0) if node.factor is None else node.factor for node in (first, second))
        return Node(self, self.emit(taylor.COMBINE, first.slot, second.slot, (a.mid, a.rad, b.mid, b.rad)))

    def expand(self, function: int, argument: Node) -> Node:
        slot = self._settled(argument)
        if slot != self._expanded:
            self._expanded = slot
            self._steps.append((taylor.CENTRE, 1, slot, 0, 0))
            for power in range(1, self._basis.order + 1):
                self._steps.append((taylor.MULTIPLY, power + 1, power, 1, power))
            self._numbers += [(0,) * 4] * (self._basis.order + 1)
        return Node(self, self.emit(function, slot))

    def _settled(self, node: Node) -> int:
        """A slot that holds the node itself."""
        return node.slot if node.factor is None else (node + 0.0).slot


def _reusing_slots(
    steps: list[tuple[int, ...]], outputs: list[int], fixed: int
) -> tuple[list, list[int], int]:
    """The same tape in few enough slots to stay in the cache, and their number. The first ``fixed`` stay."""
    last_use = {slot: index for index, step in enumerate(steps) for slot in step[1:4]}
    last_use |= dict.fromkeys(outputs, len(steps))
    places, used, renamed = {slot: slot for slot in range(fixed)}, fixed, []
    free: list[int] = []
    for index, (operation, *slots, table) in enumerate(steps):
        if slots[0] >= fixed:
            places[slots[0]], used = (free.pop(), used) if free else (used, used + 1)
        renamed.append((operation, *(places[slot] for slot in slots), table))
        free += [places[slot] for slot in set(slots) if slot >= fixed and last_use[slot] == index]
    return renamed, [places[slot] for slot in outputs], used


@cache
def compile_tapes() -> None:
    Tape(basis := monomials(1), 1, lambda x: [x])(np.zeros((1, basis.rows, 1)))


def traced(formula: ForwardMap) -> Callable[..., list[Node]]:
    """``formula`` as a function of nodes."""
    return lambda *inputs: formula.run(inputs, inputs[0].tape.node, lambda name, node: node.apply(name))
