"""Whether the images along a trajectory are a function of the point at all.

Close points need not have close images: a reservoir with a long memory is a very rough function of the point.
But while the trajectory retraces an earlier stretch, such a reservoir forgets, and its two states draw together.
"""

from typing import NamedTuple

import numpy as np

from rctheory.embedding.sampled_map import Indices, SampledMap, closest_returns, norm, standardised
from rctheory.validation import Array

_NEAR = 0.05
_AGREEING = 0.1
_FEWEST_EPISODES, _MOST_EPISODES, _LONGEST_EPISODE = 12, 200, 1000
_STAGES = np.array([0, 0.4, 0.8])


class Disagreement(NamedTuple):
    """Returns to the same point whose images differ, and do not draw together."""

    rows: Indices
    """A typical such pair."""
    episodes: int
    distance: float
    gap: float
    """As a share of the distance between the images of unrelated points."""
    is_certain: bool
    """False if a slow approach could be hidden in the scatter."""


def disagreement(sampled: SampledMap) -> Disagreement | None:
    """None if the images agree where the points do, or tend to, or if the trajectory never returns."""
    starts, lengths = _episodes(sampled.points, sampled.returns)
    if len(lengths) < _FEWEST_EPISODES:
        return None
    stages = starts[:, None] + (_STAGES[:, None] * lengths).astype(int)
    gaps = _gaps(sampled, stages)
    if gaps.mean(axis=1).min() < _AGREEING:
        return None
    white_gaps = norm(sampled.white(stages[0]) - sampled.white(stages[1]))
    falls = [_fall(each[1], each[2]) for each in (gaps, white_gaps)]
    if any(fall > 3 * error for fall, error in falls):
        return None
    # A steep smooth function shows in another way: its gap is in proportion to the distance.
    looser = _episodes(sampled.points, closest_returns(sampled.points, 16), np.inf)[0][:, : len(lengths)]
    if gaps[0].mean() < 0.6 * _gaps(sampled, looser).mean():
        return None
    # A function that is steep only in places has close images on some returns.
    is_steady = falls[0][0] + 2 * falls[0][1] < 0.1 and np.quantile(gaps, 0.1) > 2 * _AGREEING
    is_certain = is_steady or gaps.mean(axis=1).min() > 0.8
    typical = np.argsort(gaps[2])[len(lengths) * 3 // 4]
    distance = float(np.median(norm(np.subtract(*sampled.points[starts]))))
    return Disagreement(
        stages[:, 2, typical], len(lengths), distance, float(gaps[2].mean()), bool(is_certain)
    )


def _episodes(points: Array, returns: Indices, within: float = _NEAR) -> tuple[Indices, Indices]:
    """The closest returns (2, K), one from each stretch that is retraced, and for how many rows they stay near."""
    distances = norm(np.subtract(*points[returns]))
    order = np.argsort(distances)[: np.count_nonzero(distances < within)]
    # The pairs of one retraced stretch are the same time apart. So are all those of a rotation.
    stretches = np.subtract(*returns[:, order]) * len(points) + returns[0, order] * 20 // len(points)
    chosen = order[np.sort(np.unique(stretches, return_index=True)[1])[:_MOST_EPISODES]]
    lags = np.unique(np.geomspace(1, _LONGEST_EPISODE, 48).astype(int))
    ahead = returns[:, chosen, None] + lags
    apart = norm(np.subtract(*points[np.minimum(ahead, len(points) - 1)]))
    is_near = (apart < np.maximum(_NEAR, 3 * distances[chosen, None])) & (ahead[0] < len(points))
    return returns[:, chosen], (np.logical_and.accumulate(is_near, axis=1) * lags).max(axis=1, initial=0)


def _gaps(sampled: SampledMap, pairs: Indices) -> Array:
    """Distances between images, each coordinate in its own spread, as a share of that of unrelated points."""
    scaled = standardised(sampled.images[np.r_[pairs.ravel(), sampled.spread]])
    first, second = scaled[: pairs.size].reshape(*pairs.shape, scaled.shape[1])
    others = scaled[pairs.size :]
    unrelated = norm(others - np.random.default_rng(0).permutation(others)).mean()
    return norm(first - second) / max(unrelated, 1e-300)


def _fall(before: Array, after: Array) -> tuple[float, float]:
    """By what share the gaps fall on average, and its standard error."""
    change = (before - after) / max(before.mean(), 1e-300)
    return float(change.mean()), float(change.std() / np.sqrt(len(change)))
