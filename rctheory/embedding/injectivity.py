"""Whether a reservoir keeps the points of an attractor apart."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rctheory.embedding.double_points import Pairs, return_gaps, worst_pairs
from rctheory.embedding.sampled_map import SampledMap, interpolate, interpolation_error, norm
from rctheory.validation import MAX_SERIES_LENGTH, MAX_SIZE, Array, real_array, whole_number
from rctheory.verdict import Basis, Outcome, Verdict

FOLDED, SEPARATED = 0.02, 0.025
"""A margin below the first can fail, and one above the second can hold."""
_FEWEST_SAMPLES = 20
# In standard deviations: about twenty turns around an attractor.
_LEAST_TRAVEL = 120
_PERIODIC = 2e-4
_ROUNDING = 1e-7
_LONGER = "use a longer trajectory, in time order"


def check_injectivity(points: ArrayLike, images: ArrayLike) -> Verdict:
    """Hunt for distinct ``points`` (T, d) of a trajectory, in time order, whose ``images`` (T, N) coincide.

    The images are whitened, without rounding noise and the start-up transient. The margin is the least
    image distance over point distance, among points at least a quarter of a standard deviation apart,
    relative to the same ratio along the trajectory there. The worst pairs are refined between samples.

    The check fails, with the pair as witness, if the margin is below 0.02 and the two images are as close
    as the samples can resolve. It holds if the trajectory comes back to the same places closely enough that
    a fold would have shown, and none did. Otherwise it is undecided. Give angles as cosine and sine.

    >>> angle = np.arange(500) / 20
    >>> circle = np.c_[np.cos(angle), np.sin(angle)]
    >>> print(check_injectivity(circle, circle**3 + circle).outcome)
    holds
    >>> eight = check_injectivity(circle, np.c_[np.cos(angle), np.sin(2 * angle)])
    >>> print(eight.outcome, np.abs(eight.witness["points"]).round(3).tolist())
    fails [[0.0, 1.0], [0.0, 1.0]]
    """
    points, images = _rows("points", points), _rows("images", images)
    if len(points) != len(images):
        raise ValueError(f"images must have one row for each of the {len(points)} points, not {len(images)}")
    if len(points) < _FEWEST_SAMPLES:
        return _verdict(None, f"{len(points)} samples are too few", advice=_LONGER)
    sampled = SampledMap.of(points, images)
    if np.ptp(sampled.points, axis=0).max(initial=0) < 1:
        return _verdict(None, "the points come to rest", advice="use a trajectory that keeps moving")
    pairs = worst_pairs(sampled)
    margin = float(pairs.ratio.min())
    folds = (pairs.ratio < FOLDED) & (pairs.gap <= _resolution(sampled, pairs))
    if not folds.any():
        return _judge_coverage(sampled, margin)
    witness = _witness(points, images, sampled, pairs, int(np.where(folds, pairs.ratio, np.inf).argmin()))
    reason = (
        f"the points near rows {witness['rows'][0]} and {witness['rows'][1]} are {witness['distance']:.2g} "
        f"standard deviations apart, but their whitened images only {witness['gap']:.1g}"
    )
    advice = "use more states, or an observation that tells these points apart"
    return _verdict(False, reason, margin, witness, advice)


def _judge_coverage(sampled: SampledMap, margin: float) -> Verdict:
    """No fold was found, which counts only if the samples were dense enough to show one."""
    rows = np.linspace(0, len(sampled.points) - 1, 100).astype(int)
    gaps = np.sort(return_gaps(sampled, rows) / sampled.passage(rows)[2])
    is_whole = sampled.is_closed or gaps[50] < (_PERIODIC if sampled.is_flow else _ROUNDING)
    if not is_whole and norm(np.diff(sampled.points, axis=0)).sum() < _LEAST_TRAVEL:
        return _verdict(None, "the trajectory is too short to cover an attractor", margin, advice=_LONGER)
    if not is_whole and margin < max(SEPARATED, gaps[25]):
        reason = (
            f"distinct points come within a margin of {margin:.2g}, too close for these samples to resolve"
        )
        return _verdict(None, reason, margin, advice=f"{_LONGER}, more states or a smaller spectral radius")
    reason = (
        f"no two distinct points among {len(sampled.points):,} share an image; the margin is {margin:.2g}"
    )
    return _verdict(True, reason, margin)


def _resolution(sampled: SampledMap, pairs: Pairs) -> Array:
    """The image distance below which the samples cannot tell each pair from one point."""
    returns = 0.0 if sampled.is_closed else return_gaps(sampled, pairs.times[0].round().astype(int))
    if not sampled.is_flow:
        # Nothing is known between the samples of a map, unless they repeat and so are all there is.
        return np.where(np.less(returns, _ROUNDING), _ROUNDING, np.inf)
    return np.maximum(
        returns, _ROUNDING + sum(interpolation_error(sampled.images, end) for end in pairs.times)
    )


def _witness(points: Array, images: Array, sampled: SampledMap, pairs: Pairs, index: int) -> dict[str, Any]:
    times = np.sort(pairs.times[:, index]) + sampled.skipped
    return {
        "rows": times.round().astype(int).tolist(),
        "times": times,
        "points": interpolate(points, times)[0],
        "images": interpolate(images, times)[0],
        "distance": float(pairs.distance[index]),
        "gap": float(pairs.gap[index]),
    }


def _verdict(
    truth: bool | None, reason: str, margin: float | None = None, witness: Any = None, advice: str = ""
) -> Verdict:
    return Verdict("injectivity", Outcome.of(truth), Basis.SAMPLED, reason, margin, witness, advice)


def _rows(name: str, value: ArrayLike) -> Array:
    array = real_array(name, value)
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim != 2 or not array.size:
        raise ValueError(f"{name} must have one row for each sample, but has shape {array.shape}")
    whole_number(f"the length of {name}", len(array), most=MAX_SERIES_LENGTH)
    whole_number(f"the width of {name}", array.shape[1], most=MAX_SIZE)
    return array
