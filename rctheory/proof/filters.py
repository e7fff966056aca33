"""The choice of W, which makes each coordinate of Wf a filter j ↦ WAʲC of the past inputs. Any choice is sound."""

from __future__ import annotations

import numpy as np

from rctheory.numerics.ball import Ball
from rctheory.numerics.soundness import EPS
from rctheory.validation import Array

# The strength of a direction is its size over the rounding and the tail of the series.
_RESOLVED, _ACCURATE = 300, 1e6


def most_coordinates(dimension: int) -> int:
    """How many directions of the state a proof follows. More allow larger cells, at a higher price for each."""
    return max(12, 4 * dimension)


class Filters:
    """The singular directions of the vectors AʲC, given as (delays, inputs, N)."""

    def __init__(self, vectors: Ball, tail: float) -> None:
        self._delays = np.arange(len(vectors)).repeat(vectors.shape[1])
        vectors = vectors.reshape(-1, vectors.shape[2])
        self._noise = vectors.rad.sum(axis=0) + EPS * abs(vectors.mid).max(axis=0) + tail + 1e-24
        self._filters, self._strengths, self._directions = np.linalg.svd(
            vectors.mid / self._noise, full_matrices=False
        )
        self.accurate = int(np.count_nonzero(self._strengths > _ACCURATE))
        """How many directions are known well enough that their error plays no part in a proof."""

    def whitening(self, most: int, rate: float, *, strongest: bool) -> Array:
        """At most ``most`` orthonormal filters, in the order of how little they depend on the far past.

        The error of a delay grows with its age, so in that order the errors stay in the last coordinates. The
        ``strongest`` directions give the best margins. A choice among all that are accurate needs fewer cells.
        """
        count = min(most, int(np.count_nonzero(self._strengths > _RESOLVED)))
        if count == 0:
            return np.eye(1, len(self._noise))
        count = count if strongest else max(count, self.accurate)
        ages = np.exp(np.minimum(2 * np.log1p(self._delays) + 4 * np.log(rate) * self._delays, 20))
        rotation = np.linalg.svd(self._filters[:, :count] * ages[:, None], full_matrices=False)[2][::-1][
            :most
        ]
        return rotation @ (self._directions[:count] / self._strengths[:count, None]) / self._noise
