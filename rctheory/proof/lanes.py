"""A Numba type for several float64 numbers that every operation treats alike.

Each lane gets the IEEE 754 result of the same operation on floats. Numba does not keep sums over short loops
in vector registers by itself, and with this type it does. Its cache does not notice edits to this file, so delete
the ``__pycache__`` folder after one.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from rctheory.validation import Array

LANES = 16
# Its stubs count the first parameter of an intrinsic, which callers do not pass.
intrinsic: Any = extending.intrinsic
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = Lanes()


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """``value`` itself, or a number repeated in every lane."""
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _address(unit: int, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    index = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [builder.mul(index, index.type(unit))]), _VECTOR.as_pointer())


def _load(unit: int, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(unit, context, builder, signature, values), align=8)


def _store(unit: int, context: Any, builder: Any, signature: Any, values: Any) -> None:
    vector = _vector(context, builder, values[2], signature.args[2])
    builder.store(vector, _address(unit, context, builder, signature, values), align=8)


def padded(*shape: int) -> Array:
    """Zeros of this shape, past whose end one may read and write ``LANES`` numbers."""
    space = np.zeros((size := math.prod(shape)) + LANES + 8)
    # A load that straddles two cache lines takes twice as long.
    start = -space.ctypes.data % 64 // 8
    return space[start : start + size].reshape(shape)


@intrinsic
def read(_: Any, array: Any, index: Any) -> Any:
    """The numbers from ``array.flat[index]`` on, of a contiguous float64 array. Nothing checks the index."""
    return _LANES(array, index), lambda *arguments: _load(1, *arguments)


@intrinsic
def write(_: Any, array: Any, index: Any, value: Any) -> Any:
    return types.void(array, index, value), lambda *arguments: _store(1, *arguments)


@intrinsic
def load(_: Any, array: Any, group: Any) -> Any:
    """``read`` at group·LANES."""
    return _LANES(array, group), lambda *arguments: _load(LANES, *arguments)


@intrinsic
def store(_: Any, array: Any, group: Any, value: Any) -> Any:
    """``write`` at group·LANES."""
    return types.void(array, group, value), lambda *arguments: _store(LANES, *arguments)


@intrinsic
def item(_: Any, array: Any, index: Any) -> Any:
    """``array.flat[index]`` of a contiguous array, without the test for a negative index."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        return builder.load(builder.gep(data, [context.cast(builder, values[1], index, types.intp)]))

    return array.dtype(array, index), generate


@intrinsic
def filled(_: Any, number: Any) -> Any:
    return _LANES(number), lambda context, builder, _, values: _vector(context, builder, values[0], number)


def _define(function: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    """Let ``function`` take lanes, or lanes and a number."""

    def typed(*kinds: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            return instruction(
                builder, *(_vector(context, builder, *x) for x in zip(values, kinds, strict=True))
            )

        return _LANES(*kinds), generate

    if function is abs:
        unary = intrinsic(lambda _, a: typed(a))
        overload(function)(lambda a: (lambda a: unary(a)) if a == _LANES else None)
    else:
        binary = intrinsic(lambda _, a, b: typed(a, b))
        overload(function)(lambda a, b: (lambda a, b: binary(a, b)) if _LANES in (a, b) else None)


def _modulus(builder: Any, value: Any) -> Any:
    signature = ir.FunctionType(_VECTOR, [_VECTOR])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, f"llvm.fabs.v{LANES}f64"), [value]
    )


_define(abs, _modulus)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.add, ir.IRBuilder.fadd)
_define(operator.iadd, ir.IRBuilder.fadd)
