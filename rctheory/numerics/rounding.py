"""Enclosures of the elementary operations, on arrays of midpoints and radii.

Each function returns a midpoint and a radius. A result that is undefined or overflows contains NaN or an
infinity, which `Ball` turns into an infinite radius. The arithmetic is IEEE 754, rounded to nearest.
"""

from collections.abc import Callable

import numpy as np

from rctheory.numerics.soundness import EPS, LIBRARY_ERROR, TINY
from rctheory.validation import Array

Pair = tuple[Array, Array]


def inflated(bound: Array, operations: int = 16) -> Array:
    """Above the true value of a sum of non-negative products that took this many rounded operations."""
    return bound * (1 + (operations + 2) * EPS) + operations * (TINY / 16)


def endpoints(mid: Array, rad: Array) -> Pair:
    exact = rad == 0
    return (
        np.where(exact, mid, np.nextafter(mid - rad, -np.inf)),
        np.where(exact, mid, np.nextafter(mid + rad, np.inf)),
    )


def span(a: Array, b: Array) -> Pair:
    mid = a / 2 + b / 2
    return mid, np.maximum(abs(a - mid), abs(b - mid)) * (1 + 2 * EPS)


def add(m: Array, r: Array, n: Array, s: Array) -> Pair:
    mid = m + n
    return mid, inflated(r + s + EPS / 2 * abs(mid))


def multiply(m: Array, r: Array, n: Array, s: Array) -> Pair:
    """The true range: the least of three cross terms moves the midpoint, and the others are the radius."""
    first, second, third = abs(m) * s, r * abs(n), r * s
    least = np.minimum(np.minimum(first, second), third)
    product = m * n
    mid = product + np.copysign(least, product)
    return mid, inflated(first + second + third - least + EPS * abs(mid))


def matmul(m: Array, r: Array, n: Array, s: Array) -> Pair:
    """A dot product of length k errs by at most k·EPS times that of the moduli, in any order of summation."""
    mid, length, left, right = m @ n, m.shape[-1], abs(m), abs(n)
    rad = (length * EPS) * (left @ right)
    if s.any():
        rad = rad + left @ s
    if r.any():
        rad = rad + r @ (right + s)
    return mid, inflated(rad, 4 * length + 8)


def monotone(function: Callable[[Array], Array], lower: Array, upper: Array) -> Pair:
    """The range of a function that is monotone from ``lower`` to ``upper``."""
    mid, rad = span(function(lower), function(upper))
    return mid, inflated(rad + LIBRARY_ERROR * (abs(mid) + rad))


def wave(value: Array, slope: Array, rad: Array) -> Pair:
    """The range of value·cos t + slope·sin t over |t| ≤ rad, where value² + slope² = 1.

    The crest is within reach exactly when value ≥ cos(rad), so no argument is ever reduced modulo 2π.
    """
    reach = np.minimum(rad, np.pi)
    level, swing = np.cos(reach), abs(slope) * np.sin(reach)
    upper = np.where(value >= level, 1.0, value * level + swing)
    lower = np.where(-value >= level, -1.0, value * level - swing)
    mid, half = span(lower, upper)
    # Two library values in each product, and two more where a crest at the very edge is misjudged.
    error = 5 * LIBRARY_ERROR * (abs(value) + swing)
    return mid, np.where(rad < np.inf, inflated(half + error), np.inf)
