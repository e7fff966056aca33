"""Checks on arguments, and the limits past which input is refused."""

import operator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

T = TypeVar("T")
Array = NDArray[np.float64]
Seed = int | np.random.SeedSequence | np.random.Generator | None

MAX_SIZE = 10_000
MAX_SERIES_LENGTH = 10_000_000
MAX_DRAWS = 10**11
MAX_FILE_BYTES = 2**31


def real_array(name: str, value: ArrayLike, *, ndim: int | None = None) -> Array:
    """``value`` as a finite float64 array, or a ValueError that names the argument."""
    try:
        if np.iscomplexobj(value):
            raise TypeError("it is complex")
        if np.ma.is_masked(value):
            raise TypeError("it has masked entries")
        array = np.asarray(value, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be an array of real numbers: {error}") from None
    if ndim is not None and array.ndim != ndim:
        raise ValueError(f"{name} must be {ndim}-dimensional, but has shape {array.shape}")
    finite = np.isfinite(array)
    if not finite.all():
        index = np.unravel_index(finite.argmin(), array.shape)
        place = f"{name}[{', '.join(map(str, index))}]" if index else "it"
        raise ValueError(
            f"{name} must be finite, but {place} is {'NaN' if np.isnan(array[index]) else 'infinite'}"
        )
    return array


def positive_number(name: str, value: Any) -> float:
    number = float(real_array(name, value, ndim=0))
    if number <= 0:
        raise ValueError(f"{name} must be positive, not {value!r}")
    return number


def whole_number(name: str, value: Any, *, least: int = 1, most: int | None = None) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise ValueError(f"{name} must be a whole number, not {value!r}") from None
    if number < least:
        raise ValueError(f"{name} must be at least {least}, not {number}")
    if most is not None and number > most:
        raise ValueError(f"{name} is {number:,}, past the limit of {most:,}")
    return number


def instance(name: str, value: T, kind: type) -> T:
    if not isinstance(value, kind):
        raise ValueError(f"{name} must be a {kind.__name__}, not a {type(value).__name__}")
    return value


def whole_seed(rng: Seed) -> int:
    """A seed that can be written down: ``rng`` itself if it is a number, and otherwise one drawn from it."""
    if rng is None or isinstance(rng, np.random.Generator | np.random.SeedSequence):
        return int(np.random.default_rng(rng).integers(2**53))
    return whole_number("rng", rng, least=0)
