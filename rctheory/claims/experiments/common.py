"""What the experiments share: Lorenz data, thresholds and small curves."""

import numpy as np
from numpy.typing import ArrayLike

from rctheory.campaign.evidence import Curve
from rctheory.systems.attractors import lorenz
from rctheory.validation import Array
from rctheory.verdict import Basis, Outcome, Verdict


def lorenz_run(samples: int, rng: np.random.Generator, step: float = 0.01) -> Array:
    """A trajectory from a random start, once it has settled on the attractor."""
    return lorenz(samples, step=step, start=rng.normal((0, 0, 25), 5), discard=round(30 / step))


def at_most(name: str, value: float, limit: float, reason: str) -> Verdict:
    """Whether a measured figure is within its limit. NaN is not."""
    return Verdict(name, Outcome.of(bool(value <= limit)), Basis.SAMPLED, reason, float(limit - value))


def curve(label: str, x: ArrayLike, y: ArrayLike, style: str = "line", colour: int | None = None) -> Curve:
    """A series rounded to about a thousandth of its range, which is all that a figure shows."""
    return Curve(label, _rounded(x), _rounded(y), style, colour)  # type: ignore[arg-type]


def _rounded(numbers: ArrayLike) -> list[float]:
    values = np.asarray(numbers, dtype=float)
    known = values[np.isfinite(values)]
    spread = np.ptp(known) if known.size else 0
    return np.round(values, 3 - round(np.log10(spread or 1))).tolist()
