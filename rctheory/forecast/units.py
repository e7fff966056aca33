"""The offset and scale of data, taken out before fitting and put back afterwards."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rctheory.validation import Array


@dataclass(frozen=True)
class Units:
    """An offset for each column and a scale, found without overflow or underflow.

    >>> Units.of(np.array([1e-200, 3e-200])).remove(np.array([4e-200])).round(12)
    array([2.])
    """

    offset: Array
    scale: Any
    """One number, or one for each column."""

    @classmethod
    def of(cls, values: Array) -> Self:
        """The mean of ``values`` along axis 0, and the root mean square distance of an entry from it."""
        middle = values.min(axis=0) / 2 + values.max(axis=0) / 2
        centred = values - middle
        reach = float(max(centred.max(), -centred.min()))
        if not np.any(values != values[0]):
            return cls(np.array(values[0]), 1.0)
        centred /= reach
        mean = centred.mean(axis=0)
        centred -= mean
        spread = float(np.linalg.norm(centred)) / centred.size**0.5
        return cls(np.asarray(middle + mean * reach), spread * reach or reach)

    @classmethod
    def of_columns(cls, values: Array) -> Self:
        """The mean and standard deviation of each column, without its NaN."""
        each = [cls.of(column[~np.isnan(column)]) for column in values.T]
        return cls(np.array([units.offset for units in each]), np.array([units.scale for units in each]))

    def remove(self, values: Array) -> Array:
        # Halving keeps the difference finite at the top of the range, but would round subnormal numbers.
        shrink = np.where(self.scale > 1, 0.5, 1.0)
        return (values * shrink - self.offset * shrink) / (self.scale * shrink)

    def restore(self, values: Array) -> Array:
        shrink = np.where(self.scale > 1, 0.5, 1.0)
        return (values * (self.scale * shrink) + self.offset * shrink) / shrink


@dataclass(frozen=True)
class Root:
    """The standardised square root of the height above ``origin``. Bursts are smoother on that scale."""

    origin: float
    mean: float
    spread: float

    @classmethod
    def of(cls, values: Array, origin: float) -> Self:
        roots = np.sqrt(values - origin)
        return cls(origin, float(np.nanmean(roots)), float(np.nanstd(roots)))

    def take(self, values: Array) -> Array:
        heights = values - self.origin
        return (np.sign(heights) * np.sqrt(np.abs(heights)) - self.mean) / self.spread

    def undo(self, values: Array) -> Array:
        return np.maximum(values * self.spread + self.mean, 0) ** 2 + self.origin
