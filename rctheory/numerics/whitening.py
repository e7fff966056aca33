"""Coordinates in which every resolved direction of a cloud of samples has unit variance."""

import numpy as np

from rctheory.validation import Array


def whitening(samples: Array, floor: float = 1e-10) -> tuple[Array, Array]:
    """``(mean, matrix)`` such that ``(samples - mean) @ matrix`` has identity covariance.

    Each coordinate is measured against its own largest magnitude, which is what sets its rounding error,
    so units do not matter. Directions whose standard deviation on that scale is not above ``floor`` are
    dropped, because stretching them would only stretch noise. ``matrix`` is (N, r), strongest direction
    first, and r is 0 for constant samples.

    >>> samples = np.array([[0.0, 0.0], [1.0, 2.0], [2.0, 4.0]])
    >>> mean, matrix = whitening(samples)
    >>> matrix.shape, round(float(((samples - mean) @ matrix).std()), 12)
    ((2, 1), 1.0)
    """
    # The lower limit keeps the matrix finite for coordinates that are zero or subnormal.
    scale = np.maximum(np.abs(samples).max(axis=0), np.finfo(float).tiny / floor)
    scaled = samples / scale
    centre = scaled.mean(axis=0)
    _, singular, directions = np.linalg.svd(np.linalg.qr(scaled - centre, mode="r"), full_matrices=False)
    spread = singular / np.sqrt(len(samples))
    resolved = spread > floor
    return centre * scale, directions[resolved].T / spread[resolved] / scale[:, None]


def principal_components(samples: Array, count: int) -> Array:
    """The samples along their ``count`` directions of greatest variance, in units of the largest entry.

    >>> np.abs(principal_components(np.array([[3.0, 4.0], [-3.0, -4.0]]), 1)).round(2).tolist()
    [[1.25], [1.25]]
    """
    scaled = samples / (np.abs(samples).max() or 1)
    scaled -= scaled.mean(axis=0)
    return scaled @ np.linalg.svd(np.linalg.qr(scaled, mode="r")).Vh[:count].T
