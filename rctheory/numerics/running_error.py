"""A priori bounds on the rounding error of a floating-point formula, over boxes of inputs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rctheory.numerics.ball import Ball
from rctheory.numerics.soundness import LIBRARY_ROUNDOFFS, SLACK, TINY

_SLOPES: dict[str, Callable[[Ball], Any]] = {
    "sin": lambda x: 1.0,
    "cos": lambda x: 1.0,
    "arctan": lambda x: 1.0,
    "tanh": lambda x: 1.0,
    "tan": lambda x: (1 + x.tan() ** 2).magnitude,
    "exp": lambda x: x.exp().magnitude,
    "log": lambda x: (1 / x).magnitude,
    "sqrt": lambda x: (0.5 / x.sqrt()).magnitude,
    "square": lambda x: 2 * x.magnitude,
    "reciprocal": lambda x: (x**-2).magnitude,
}


def roundoff(dtype: type) -> float:
    """The largest relative error of one correctly rounded operation."""
    return float(np.finfo(dtype).eps) / 2


def apply_to_ball(name: str, x: Ball) -> Ball:
    return x**2 if name == "square" else 1 / x if name == "reciprocal" else getattr(x, name)()


@dataclass(slots=True)
class Magnitude:
    """Only a bound on |x|. For sums and products of sines it is a good range, a hundred times cheaper than balls."""

    magnitude: float

    def __add__(self, other: Magnitude) -> Magnitude:
        return Magnitude((self.magnitude + other.magnitude) * SLACK)

    def __mul__(self, other: Magnitude) -> Magnitude:
        return Magnitude(self.magnitude * other.magnitude * SLACK + TINY)


@dataclass(slots=True)
class Rounded:
    """The range of an exact quantity, and how far its floating-point evaluation can be from it."""

    exact: Any
    """A ``Ball`` or a ``Magnitude``."""
    error: Any
    unit: float

    def _result(self, exact: Any, inherited: Any, roundoffs: int = 1) -> Rounded:
        own = roundoffs * self.unit * (exact.magnitude + inherited) + 1e-300
        return Rounded(exact, (inherited + own) * SLACK, self.unit)

    def __add__(self, other: Rounded) -> Rounded:
        return self._result(self.exact + other.exact, self.error + other.error)

    def __mul__(self, other: Rounded) -> Rounded:
        inherited = self.error * (other.exact.magnitude + other.error) + other.error * self.exact.magnitude
        return self._result(self.exact * other.exact, inherited)

    @staticmethod
    def apply(name: str, x: Rounded) -> Rounded:
        if isinstance(x.exact, Magnitude):
            size = {"sin": 1.0, "cos": 1.0, "square": None}[name]
            return x * x if size is None else x._result(Magnitude(size), x.error, LIBRARY_ROUNDOFFS)
        slope = _SLOPES[name](Ball(x.exact.mid, (x.exact.rad + x.error) * SLACK))
        return x._result(apply_to_ball(name, x.exact), slope * x.error, LIBRARY_ROUNDOFFS)
