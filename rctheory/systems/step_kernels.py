"""The loops that follow orbits, and the interpreter of ``stepping`` that they call."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any
from zlib import crc32

import numpy as np
from numba import carray, float64, types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

from rctheory.numerics.jit import kernel
from rctheory.validation import Array

OPERATIONS = ("*+", "sin", "cos", "reciprocal", "sqrt", "exp", "log", "tanh", "arctan", "tan")
# Unsigned indices spare Numba the test for negative ones.
Indices = NDArray[np.uint32]
_NEWTON_STEPS = 400
_LANES, _STACKED = 128, 12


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
def _evaluate(code: Indices, registers: Array) -> None:
    for row in range(len(code)):
        value = registers[code[row, 2]]
        if code[row, 0]:
            registers[code[row, 1]] = _function(code[row, 0], value)
        else:
            registers[code[row, 1]] = value * registers[code[row, 3]] + registers[code[row, 4]]


@kernel(error_model="numpy")
def _wrapped(angle: float) -> float:
    return angle - 2 * np.pi * np.rint(angle / (2 * np.pi))


@kernel(inline="always", error_model="numpy")
def _orbit(
    evaluate: Callable[[Any, Array], None],
    data: Any,
    registers: Array,
    outputs: Any,
    work: Array,
    angles: bool,
    h: float,
    substeps: int,
    start: Any,
    discard: int,
    path: Array,
    extras: Array,
) -> None:
    """Without substeps the formula is a map; with them, a field. An orbit that overflows ends in NaN.

    ``evaluate(data, registers)`` reads a point from the first registers, and leaves its values in those named by
    ``outputs``. A map's further outputs go to ``extras``, and then nothing may be discarded.
    """
    size = len(start)
    point, slope, total = work[0], work[1], work[2]
    for axis in range(size):
        point[axis] = start[axis]
    for row in range(-discard, len(path)):
        for axis in range(size):
            if not math.isfinite(point[axis]):
                path[max(row, 0) :] = np.nan
                return
            registers[axis] = point[axis]
            if row >= 0:
                path[row, axis] = point[axis]
        if substeps == 0:
            evaluate(data, registers)
            for extra in range(len(outputs) - size):
                extras[row, extra] = registers[outputs[size + extra]]
            for axis in range(size):
                point[axis] = _wrapped(registers[outputs[axis]]) if angles else registers[outputs[axis]]
        for _ in range(substeps):
            for stage in range(4):
                evaluate(data, registers)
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
def iterate(
    code: Indices,
    registers: Array,
    outputs: Indices,
    angles: bool,
    h: float,
    substeps: int,
    start: Array,
    discard: int,
    path: Array,
    extras: Array,
) -> None:
    """The orbit of a formula that is interpreted."""
    work = np.empty((3, len(start)))
    _orbit(_evaluate, code, registers, outputs, work, angles, h, substeps, start, discard, path, extras)


def _stacked_floats(context: Any) -> Any:
    """Floats that nothing else can point to, so that the compiler keeps them in the processor's registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(float64), _STACKED)

    return types.CPointer(float64)(), generate


_on_the_stack: Any = intrinsic(_stacked_floats)


@kernel(inline="always")
def _call(data: Any, registers: Array) -> None:
    equations, constants, size = data
    values = equations(registers[:size], *constants)
    for axis in range(size):
        registers[size + axis] = values[axis]


@cache
def compiled_orbit(equations: Callable[..., Any], size: int) -> Callable[..., None]:
    """The same loop with ``equations(point, *constants)`` compiled into it, which is three times as fast."""
    register_jitable(equations)
    assert 3 * size <= _STACKED
    outputs = tuple(range(size, 2 * size))

    def orbit(constants: Any, h: float, substeps: int, start: Any, discard: int, path: Array) -> None:
        registers, work = carray(_on_the_stack(), 2 * size), carray(_on_the_stack(), (3, size))
        data = equations, constants, size
        _orbit(_call, data, registers, outputs, work, False, h, substeps, start, discard, path, path)

    # The name is that of the cache, which would not notice an edit to equations in another file.
    code = equations.__code__
    orbit.__qualname__ = f"{code.co_name}_{crc32(repr((code.co_code, code.co_consts)).encode())}"
    return kernel(error_model="numpy")(orbit)


@kernel(error_model="numpy")
def _evaluate_lanes(code: Indices, registers: Array, lanes: int) -> None:
    for row in range(len(code)):
        operation, target, a, b, c = code[row, 0], code[row, 1], code[row, 2], code[row, 3], code[row, 4]
        if operation:
            for lane in range(lanes):
                registers[target, lane] = _function(operation, registers[a, lane])
        else:
            out, first, second, third = registers[target], registers[a], registers[b], registers[c]
            for lane in range(lanes):
                out[lane] = first[lane] * second[lane] + third[lane]


@kernel(error_model="numpy")
def flow_jet(
    code: Indices,
    constants: Array,
    outputs: Indices,
    h: float,
    substeps: int,
    points: Array,
    images: Array,
    jacobians: Array,
) -> None:
    """RK4 on the variational equations, for many points at once. A state is a point, then its Jacobian by rows."""
    count, size = points.shape
    lanes, entries = min(count, _LANES), size * (size + 1)
    registers = np.empty((len(constants), lanes))
    for slot in range(len(constants)):
        registers[slot] = constants[slot]
    work = np.zeros((4, entries * lanes))
    state, moved, slope, total = work[0], work[1], work[2], work[3]
    for first in range(0, count, _LANES):
        used = min(lanes, count - first)
        state[:] = 0.0
        for axis in range(size):
            for lane in range(used):
                state[axis * lanes + lane] = points[first + lane, axis]
                state[(size + axis * (size + 1)) * lanes + lane] = 1.0
        for turn in range(4 * substeps):
            stage = turn & 3
            at = moved if stage else state
            for axis in range(size):
                for lane in range(lanes):
                    registers[axis, lane] = at[axis * lanes + lane]
            _evaluate_lanes(code, registers, lanes)
            slope[:] = 0.0
            for axis in range(size):
                for lane in range(lanes):
                    slope[axis * lanes + lane] = registers[outputs[axis], lane]
                for other in range(size):
                    partial = registers[outputs[size * (axis + 1) + other]]
                    for column in range(size):
                        out = slope[(size * (axis + 1) + column) * lanes :]
                        tangent = at[(size * (other + 1) + column) * lanes :]
                        for lane in range(lanes):
                            out[lane] += partial[lane] * tangent[lane]
            weight = 2.0 if stage == 1 or stage == 2 else 1.0
            for entry in range(len(total)):
                total[entry] = (total[entry] if stage else 0.0) + weight * slope[entry]
            if stage == 3:
                for entry in range(len(total)):
                    state[entry] += h / 6 * total[entry]
            else:
                for entry in range(len(total)):
                    moved[entry] = state[entry] + (h if stage == 2 else h / 2) * slope[entry]
        for lane in range(used):
            for axis in range(size):
                images[first + lane, axis] = state[axis * lanes + lane]
                for column in range(size):
                    jacobians[first + lane, axis, column] = state[(size * (axis + 1) + column) * lanes + lane]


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
def iterate_inverse(
    code: Indices,
    registers: Array,
    outputs: Indices,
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
