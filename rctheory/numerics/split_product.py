"""A product of ball matrices whose rounding does not grow with their size, at the speed of BLAS."""

import numpy as np

from rctheory.numerics.ball import Ball
from rctheory.numerics.soundness import TINY
from rctheory.validation import Array


def split_product(left: Ball, right: Ball) -> Ball:
    """``left @ right``, with the product of the leading bits formed exactly.

    Rows of ``left`` and columns of ``right`` are cut so short that no dot product of their heads is rounded.
    Only the small products with the rest pay for their length.

    >>> row, column = Ball(np.full((1, 1000), 0.1)), Ball(np.full((1000, 1), 0.1))
    >>> (row @ column).rad.item() > 1e-12, split_product(row, column).rad.item() < 1e-14
    (True, True)
    """
    bits = (53 - left.shape[1].bit_length()) // 2
    with np.errstate(all="ignore"):
        (rows, row_units), (columns, column_units) = _head(left.mid, 1, bits), _head(right.mid, 0, bits)
        heads = Ball(np.ldexp(rows @ columns, row_units + column_units), TINY)
        left_head, right_head = np.ldexp(rows, row_units), np.ldexp(columns, column_units)
        left_rest, right_rest = Ball(left.mid - left_head, left.rad), Ball(right.mid - right_head, right.rad)
    return heads + (Ball(left_head) @ right_rest + left_rest @ right)


def _head(values: Array, axis: int, bits: int) -> tuple[Array, np.ndarray]:
    """Whole numbers below 2^bits, and the exponent of the unit that they share along ``axis``."""
    units = np.frexp(np.abs(values).max(axis=axis, keepdims=True))[1] - bits
    return np.trunc(np.ldexp(values, -units)), units
