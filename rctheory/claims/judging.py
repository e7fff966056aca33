"""The comparisons that the judges share."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from rctheory.claims.case import Case
from rctheory.validation import Array
from rctheory.verdict import Basis, Outcome, Verdict


def within(name: str, errors: ArrayLike, allowed: ArrayLike) -> Verdict:
    """Whether every error is within what is allowed for it. The margin is the least ratio of the two."""
    errors, allowed = np.broadcast_arrays(np.abs(errors), allowed)
    ratios = (allowed + 1e-300) / np.maximum(errors, 1e-20 * allowed + 1e-300)
    worst = np.unravel_index(ratios.argmin(), ratios.shape)
    reason = f"{name}: error {errors[worst]:.3g}, allowed {allowed[worst]:.3g}"
    return Verdict(name, Outcome.of(bool(ratios[worst] >= 1)), Basis.SAMPLED, reason, float(ratios[worst]))


def all_within(name: str, *parts: Verdict) -> Verdict:
    return Verdict.all_of(
        name, parts, margin=min((p.margin for p in parts if p.margin is not None), default=None)
    )


def largest_norm(vectors: Array) -> float:
    """The largest length along axis 1, which is the state."""
    return float(np.linalg.norm(vectors, axis=1).max())


def central_differences(function: Callable[[Array], Array], case: Case, points: Array, step: float) -> Array:
    """Difference quotients of ``function`` along each vector of the frame, on a new last axis."""
    move = case.system.manifold.move
    steps = [np.tile(vector, (len(points), 1)) for vector in step * np.eye(case.system.dimension)]
    return np.stack([function(move(points, s)) - function(move(points, -s)) for s in steps], axis=-1) / (
        2 * step
    )
