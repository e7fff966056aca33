"""Vectorised ball arithmetic: arrays of real numbers, each known to lie within a radius of a midpoint."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from rctheory.numerics import rounding
from rctheory.numerics.rounding import inflated
from rctheory.numerics.soundness import EPS
from rctheory.validation import Array

_quiet = np.errstate(all="ignore")


class Ball:
    """An array of intervals [mid − rad, mid + rad]. Every operation encloses all its possible results.

    Floats and arrays count as exact. Whatever is undefined somewhere in a ball, or overflows, has an infinite
    radius, and so has everything computed from it. NumPy's ``sin``, ``exp`` and the like accept balls.

    >>> x = np.sin(Ball.between(0, 3)) ** 2
    >>> round(float(x.lower), 9) == 0, round(float(x.upper), 9) == 1
    (True, True)
    >>> float((1 / Ball(0.5, 1)).rad)
    inf
    """

    __slots__ = ("mid", "rad")
    mid: Array
    rad: Array

    @_quiet
    def __init__(self, mid: Any, rad: Any = 0.0) -> None:
        given = np.asarray(mid)
        if given.dtype.kind == "c":
            raise ValueError("mid must be real")
        mid, rad = given.astype(np.float64, copy=False), np.asarray(rad, dtype=np.float64)
        if (rad < 0).any():
            raise ValueError("rad must not be negative")
        if given.dtype != np.float64:
            # Large integers, fractions and long doubles are rounded on the way in.
            exact = (mid == given) & (abs(mid) < 2.0**53)
            rad = np.where(exact, rad, inflated(rad + EPS * abs(mid)))
        self._store(mid, rad)

    def _store(self, mid: Array, rad: Array) -> None:
        known = np.isfinite(mid) & np.isfinite(rad)
        if not known.all():
            mid, rad = np.where(known, mid, 0.0), np.where(known, rad, np.inf)
        elif mid.shape != rad.shape:
            mid, rad = np.broadcast_to(mid, known.shape), np.broadcast_to(rad, known.shape)
        self.mid, self.rad = np.asarray(mid), np.asarray(rad)

    @classmethod
    def _result(cls, mid: Array, rad: Array) -> Ball:
        ball = cls.__new__(cls)
        ball._store(mid, rad)
        return ball

    def _rearranged(self, move: Callable[[Array], Array]) -> Ball:
        ball = Ball.__new__(Ball)
        ball.mid, ball.rad = np.asarray(move(self.mid)), np.asarray(move(self.rad))
        return ball

    @classmethod
    def of(cls, value: Any) -> Ball:
        """``value`` itself if it is a ball, and otherwise the exact ball around it."""
        return value if isinstance(value, Ball) else cls(value)

    @classmethod
    @_quiet
    def between(cls, lower: Any, upper: Any) -> Ball:
        """The ball that contains [lower, upper]."""
        lower, upper = cls.of(lower).lower, cls.of(upper).upper
        if (lower > upper).any():
            raise ValueError("lower must not exceed upper")
        return cls._result(*rounding.span(lower, upper))

    @classmethod
    def from_arb(cls, value: Any) -> Ball:
        """The ball that contains a ``flint.arb``, an ``arb_mat`` or nested lists of ``arb``."""
        entries = np.array(value.tolist() if hasattr(value, "tolist") else value, dtype=object)
        mid = np.array([float(entry.mid()) for entry in entries.flat]).reshape(entries.shape)
        rad = np.array([float(entry.rad()) for entry in entries.flat]).reshape(entries.shape)
        with np.errstate(all="ignore"):
            return cls._result(mid, inflated(rad + EPS * abs(mid)))

    @classmethod
    def stack(cls, balls: Sequence[Any], axis: int = 0) -> Ball:
        """Join balls, floats or arrays along a new axis, broadcasting them to one shape."""
        parts = [cls.of(ball) for ball in balls]
        mid = np.stack(np.broadcast_arrays(*(part.mid for part in parts)), axis)
        return cls._result(mid, np.stack(np.broadcast_arrays(*(part.rad for part in parts)), axis))

    @classmethod
    def concatenate(cls, balls: Sequence[Ball], axis: int = 0) -> Ball:
        mid = np.concatenate([ball.mid for ball in balls], axis)
        return cls._result(mid, np.concatenate([ball.rad for ball in balls], axis))

    @property
    @_quiet
    def lower(self) -> Array:
        return rounding.endpoints(self.mid, self.rad)[0]

    @property
    @_quiet
    def upper(self) -> Array:
        return rounding.endpoints(self.mid, self.rad)[1]

    @property
    @_quiet
    def magnitude(self) -> Array:
        """An upper bound on |x|."""
        return rounding.endpoints(abs(self.mid), self.rad)[1]

    @property
    @_quiet
    def mignitude(self) -> Array:
        """A lower bound on |x|."""
        return np.maximum(rounding.endpoints(abs(self.mid), self.rad)[0], 0.0)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.mid.shape

    @property
    def ndim(self) -> int:
        return self.mid.ndim

    def __len__(self) -> int:
        return len(self.mid)

    def __iter__(self) -> Iterator[Ball]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"Ball({self.mid!r}, {self.rad!r})"

    def __getitem__(self, index: Any) -> Ball:
        return self._rearranged(lambda part: part[index])

    def reshape(self, *shape: Any) -> Ball:
        return self._rearranged(lambda part: part.reshape(*shape))

    def swapaxes(self, first: int, second: int) -> Ball:
        return self._rearranged(lambda part: part.swapaxes(first, second))

    def broadcast_to(self, shape: tuple[int, ...]) -> Ball:
        return self._rearranged(lambda part: np.broadcast_to(part, shape))

    @_quiet
    def sum(self, axis: int | tuple[int, ...] | None = None) -> Ball:
        mid = self.mid.sum(axis)
        terms = self.mid.size // max(mid.size, 1)
        rad = self.rad.sum(axis) + (terms * EPS) * abs(self.mid).sum(axis)
        return self._result(mid, inflated(rad, 2 * terms + 4))

    @_quiet
    def _binary(self, operation: Callable[..., rounding.Pair], other: Any) -> Ball:
        other = Ball.of(other)
        return self._result(*operation(self.mid, self.rad, other.mid, other.rad))

    def __neg__(self) -> Ball:
        return self._result(-self.mid, self.rad)

    def __add__(self, other: Any) -> Ball:
        return self._binary(rounding.add, other)

    def __sub__(self, other: Any) -> Ball:
        return self + -Ball.of(other)

    def __rsub__(self, other: Any) -> Ball:
        return -self + other

    def __mul__(self, other: Any) -> Ball:
        return self._binary(rounding.multiply, other)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Any) -> Ball:
        return self * Ball.of(other).reciprocal()

    def __rtruediv__(self, other: Any) -> Ball:
        return self.reciprocal() * other

    def __matmul__(self, other: Any) -> Ball:
        return self._binary(rounding.matmul, other)

    def __rmatmul__(self, other: Any) -> Ball:
        return Ball.of(other) @ self

    def __pow__(self, exponent: Any) -> Ball:
        if isinstance(exponent, Ball) or np.ndim(exponent) or exponent % 1 or abs(exponent) > 2**53:
            raise ValueError(f"exponent must be one whole number, not {exponent!r}; use sqrt, or exp and log")
        if exponent < 0:
            return self.reciprocal() ** -exponent
        if exponent == 0:
            return self._result(np.ones(self.shape), np.where(self.rad < np.inf, 0.0, np.inf))
        ends = (self.lower, self.upper) if exponent % 2 else (self.mignitude, self.magnitude)
        return self._monotone(lambda x: x ** float(exponent), ends)

    @_quiet
    def _monotone(self, function: Callable[[Array], Array], ends: rounding.Pair | None = None) -> Ball:
        mid, rad = rounding.monotone(function, *(ends or rounding.endpoints(self.mid, self.rad)))
        return self._result(mid, np.where(self.rad < np.inf, rad, np.inf))

    def reciprocal(self) -> Ball:
        away = np.where(self.mignitude > 0, self.mid, np.nan)
        return self._result(away, self.rad)._monotone(np.reciprocal)

    @_quiet
    def sin(self) -> Ball:
        return self._result(*rounding.wave(np.sin(self.mid), np.cos(self.mid), self.rad))

    @_quiet
    def cos(self) -> Ball:
        return self._result(*rounding.wave(np.cos(self.mid), np.sin(self.mid), self.rad))

    def tan(self) -> Ball:
        # Rounding the ends outwards can itself cross a pole.
        between_poles = np.where(Ball.between(self, self).cos().mignitude > 0, self.mid, np.nan)
        return self._result(between_poles, self.rad)._monotone(np.tan)

    def arctan(self) -> Ball:
        return self._monotone(np.arctan)

    def exp(self) -> Ball:
        return self._monotone(np.exp)

    def log(self) -> Ball:
        return self._monotone(np.log)

    def sqrt(self) -> Ball:
        return self._monotone(np.sqrt)

    def tanh(self) -> Ball:
        return self._monotone(np.tanh)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        operation = _UFUNCS.get(ufunc.__name__)
        if operation is None or method != "__call__" or options:
            return NotImplemented
        return operation(Ball.of(inputs[0]), *inputs[1:])


_FUNCTIONS = ("reciprocal", "sin", "cos", "tan", "arctan", "exp", "log", "sqrt", "tanh")
_UFUNCS: dict[str, Callable[..., Ball]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negative": operator.neg,
    "power": operator.pow,
    "matmul": operator.matmul,
    **{name: getattr(Ball, name) for name in _FUNCTIONS},
}

PI = Ball(np.pi, EPS)
