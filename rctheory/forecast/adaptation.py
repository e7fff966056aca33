"""Following an instrument that has changed since training: a linear correction, learned from the history."""

import numpy as np

from rctheory.numerics.ridge import RidgeProblem
from rctheory.validation import Array

SPAN = 1000
"""The most samples of history that a correction is learned from."""
LAGS = 24
_RIDGE = 10.0
_OUTLIER = 3.0
_NEGLIGIBLE = 1e-4


def correction(windows: Array, errors: Array) -> Array:
    """The slopes and, last, the constant of an affine function of ``windows`` that explains ``errors``.

    Large errors weigh little, since they mark rare events and no lasting change. A rule that is all but exact, or that
    is no guide at all, is left as it is. So is one whose errors are explained no better than noise would be.
    """
    features = np.column_stack([windows, np.ones(len(windows))])
    typical = np.median(np.abs(errors)) if len(errors) > features.shape[1] else 0.0
    if not _NEGLIGIBLE < typical < 1:
        return np.zeros(features.shape[1])
    weights = 1 / np.hypot(1, errors / (_OUTLIER * typical))
    problem = RidgeProblem(features.shape[1], 1)
    problem.add(weights[:, None] * features, (weights * errors)[:, None])
    fitted = problem.solve(_RIDGE)[:, 0]
    left = weights**2 @ (errors - features @ fitted) ** 2 / (weights**2 @ errors**2)
    return fitted if left < 1 - len(fitted) / len(errors) else np.zeros_like(fitted)
