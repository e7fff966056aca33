"""Orbits at compiled speed. One kernel interprets every formula, so a new system needs no compilation."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rctheory.numerics.jit import kernel
from rctheory.systems.manifolds import Torus
from rctheory.validation import Array

if TYPE_CHECKING:
    from rctheory.systems.formula import Formula

_OPERATIONS = ("*+", "sin", "cos", "reciprocal", "sqrt", "exp", "log", "tanh", "arctan", "tan")
# Unsigned indices spare Numba the test for negative ones.
_Indices = NDArray[np.uint32]
_Machine = tuple[_Indices, Array, _Indices]
_NEWTON_STEPS = 400


def _assembled(formula: Formula, order: int = 0) -> _Machine:
    """Rows (operation, target, a, b, c), registers that begin with the inputs, and where the outputs end up.

    All arithmetic is a·b + c, rounded twice, which halves the rows and changes no result.
    """
    program, constants = formula.compiled(order, np.float64)
    one = max(len(formula.variables), program.schedule[-1][0] + 1)
    zero, registers = one + 1, np.zeros(one + 2)
    registers[one], registers[zero] = 1.0, -0.0
    products: dict[int, tuple[int, int]] = {}
    rows = []
    for slot, name, first, second, _ in program.schedule:
        if name == "constant":
            registers[slot] = constants[first]
        elif name in ("*", "square"):
            products[slot] = first, second
            rows.append((0, slot, first, second, zero))
        elif name == "+":
            first, second = (second, first) if second in products else (first, second)
            rows.append((0, slot, *products.get(first, (first, one)), second))
        elif name != "input":
            rows.append((_OPERATIONS.index(name), slot, first, first, first))
    needed, kept = set(program.outputs), []
    for row in reversed(rows):
        if row[1] in needed:
            needed.update(row[2:])
            kept.append(row)
    return np.array(kept[::-1], np.uint32).reshape(-1, 5), registers, np.array(program.outputs, np.uint32)


def iterate_map(formula: Formula, start: Array, path: Array, discard: int) -> None:
    _iterate(
        *_assembled(formula), isinstance(formula.manifold, Torus), 0.0, 0, np.array(start), discard, path
    )


def iterate_flow(field: Formula, h: float, substeps: int, start: Array, path: Array, discard: int) -> None:
    _iterate(*_assembled(field), False, h, substeps, np.array(start), discard, path)


def iterate_inverse(formula: Formula, guesses: Array, start: Array, path: Array, discard: int) -> bool:
    """The orbit under the inverse of a torus map, and whether it was found.

    ``guesses`` are the preimages of a regular grid, from which Newton's method starts.
    """
    return _iterate_inverse(*_assembled(formula, 1), guesses, np.array(start), discard, path)


@kernel(error_model="numpy")
def _function(operation: int, x: float) -> float:
    if operation <= 2:
        return math.sin(x) if operation == 1 else math.cos(x)
    if operation <= 4:
        return 1 / x if operation == 3 else math.sqrt(x)
    if operation <= 6:
        return math.exp(x) if operation == 5 else math.log(x)
    return math.tanh(x) if operation == 7 else math.atan(x) if operation == 8 else math.tan(x)


@kernel(inline="always", error_model="numpy")
def _evaluate(code: _Indices, registers: Array) -> None:
    for row in range(len(code)):
        value = registers[code[row, 2]]
        if code[row, 0]:
            registers[code[row, 1]] = _function(code[row, 0], value)
        else:
            registers[code[row, 1]] = value * registers[code[row, 3]] + registers[code[row, 4]]


@kernel(error_model="numpy")
def _wrapped(angle: float) -> float:
    return angle - 2 * np.pi * np.rint(angle / (2 * np.pi))


@kernel(error_model="numpy")
def _iterate(
    code: _Indices,
    registers: Array,
    outputs: _Indices,
    angles: bool,
    h: float,
    substeps: int,
    point: Array,
    discard: int,
    path: Array,
) -> None:
    """Without substeps the formula is a map; with them, a field. An orbit that overflows ends in NaN."""
    size = len(point)
    slope, total = np.empty(size), np.empty(size)
    for row in range(-discard, len(path)):
        for axis in range(size):
            if not math.isfinite(point[axis]):
                path[max(row, 0) :] = np.nan
                return
            registers[axis] = point[axis]
            if row >= 0:
                path[row, axis] = point[axis]
        if substeps == 0:
            _evaluate(code, registers)
            for axis in range(size):
                point[axis] = _wrapped(registers[outputs[axis]]) if angles else registers[outputs[axis]]
        for turn in range(4 * substeps):
            stage = turn & 3
            _evaluate(code, registers)
            for axis in range(size):
                slope[axis] = registers[outputs[axis]]
            for axis in range(size):
                if stage == 3:
                    point[axis] += h / 6 * (total[axis] + slope[axis])
                    registers[axis] = point[axis]
                else:
                    total[axis] = total[axis] + 2 * slope[axis] if stage else slope[axis]
                    registers[axis] = point[axis] + (h if stage == 2 else h / 2) * slope[axis]


@kernel(error_model="numpy")
def _eliminate(rows: Array) -> None:
    """Gauss–Jordan elimination with pivoting, which leaves the solution in the last column."""
    size = len(rows)
    for column in range(size):
        pivot = column
        for row in range(column, size):
            pivot = row if abs(rows[row, column]) > abs(rows[pivot, column]) else pivot
        scale = 1 / rows[pivot, column]
        for entry in range(size + 1):
            rows[pivot, entry], rows[column, entry] = rows[column, entry], rows[pivot, entry] * scale
        for row in range(size):
            factor = rows[row, column] * (row != column)
            for entry in range(size + 1):
                rows[row, entry] -= factor * rows[column, entry]


@kernel(error_model="numpy")
def _iterate_inverse(
    code: _Indices,
    registers: Array,
    outputs: _Indices,
    guesses: Array,
    target: Array,
    discard: int,
    path: Array,
) -> bool:
    size = len(target)
    side = round(len(guesses) ** (1 / size))
    rows, best, step = np.empty((size, size + 1)), np.empty(size), np.empty(size)
    for row in range(-discard, len(path)):
        cell = 0
        for axis in range(size):
            cell = cell * side + min(max(int((target[axis] / (2 * np.pi) + 0.5) * side), 0), side - 1)
            if row >= 0:
                path[row, axis] = target[axis]
        for axis in range(size):
            best[axis], step[axis] = guesses[cell, axis], 0.0
        least, damping = np.inf, 1.0
        for _ in range(_NEWTON_STEPS):
            for axis in range(size):
                registers[axis] = best[axis] + damping * step[axis]
            _evaluate(code, registers)
            miss = 0.0
            for axis in range(size):
                rows[axis, size] = _wrapped(target[axis] - registers[outputs[axis]])
                miss += rows[axis, size] ** 2
                for other in range(size):
                    rows[axis, other] = registers[outputs[size * (axis + 1) + other]]
            if miss < least:
                _eliminate(rows)
                for axis in range(size):
                    best[axis], step[axis] = registers[axis], rows[axis, size]
                least, damping = miss, 1.0
            elif least < 1e-24:
                break
            else:
                damping /= 2
        if not least < 1e-24:
            return False
        for axis in range(size):
            target[axis] = _wrapped(best[axis])
    return True
