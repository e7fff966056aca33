"""The offset and scale of data, taken out before fitting and put back afterwards."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rctheory.validation import Array


@dataclass(frozen=True)
class Units:
    """An offset for each column and one scale for all, found without overflow or underflow.

    >>> Units.of(np.array([1e-200, 3e-200])).remove(np.array([4e-200])).round(12)
    array([2.])
    """

    offset: Array
    scale: float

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

    def remove(self, values: Array) -> Array:
        # Halving keeps the difference finite at the top of the range, but would round subnormal numbers.
        shrink = 0.5 if self.scale > 1 else 1.0
        return (values * shrink - self.offset * shrink) / (self.scale * shrink)

    def restore(self, values: Array) -> Array:
        shrink = 0.5 if self.scale > 1 else 1.0
        return (values * (self.scale * shrink) + self.offset * shrink) / shrink
