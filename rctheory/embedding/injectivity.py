"""Whether a reservoir's states along a trajectory determine the point of the attractor."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rctheory.embedding.dependence import Disagreement, disagreement
from rctheory.embedding.folds import KEEN, Pairs, Twins, are_told_apart, twins, worst_pairs
from rctheory.embedding.patches import Approach, across_visits, along_flow, closest_approach
from rctheory.embedding.sampled_map import FAR, Indices, SampledMap, norm, standardised
from rctheory.embedding.sheets import likely_crossings
from rctheory.progress import progress_bar
from rctheory.validation import MAX_SERIES_LENGTH, MAX_SIZE, Array, real_array, whole_number
from rctheory.verdict import Basis, Outcome, Verdict

_FEWEST_SAMPLES = 20
# In standard deviations: about twenty turns around an attractor.
_LEAST_TRAVEL = 120
# Pairs with a larger ratio are kept apart about as well as any. A pinch or a rough map has smaller ones.
_SEPARATED, _SEPARATED_IN_A_PINCH, _SEPARATED_IF_ROUGH = 0.4, 0.025, 0.02
_OVERLAPPING, _RARE = 0.05, 0.05
_PERIODIC, _ROUNDING = 3e-4, 1e-12
# The states on a cycle settle, and its points are rounded, to about this share of their spread.
_SETTLED = 1e-9
_LONGER = "use a longer trajectory, in time order"


def check_injectivity(points: ArrayLike, images: ArrayLike, *, synchronized: bool = False) -> Verdict:
    """Hunt for distinct ``points`` (T, d) of a trajectory, in time order, whose ``images`` (T, N) coincide.

    Points are distinct from a quarter of a standard deviation apart. The check fails, with such a pair as
    witness, if a whole region lies over another however densely it is sampled, or if polynomial models of the
    map around the two points confirm that their images meet. It also fails if the images are not a function of
    the point; pass ``synchronized=True`` if you know that they are. It holds if every close pair is shown to
    be apart, and is otherwise undecided. Give angles as cosine and sine.

    The margin is the least image distance over point distance, relative to the same ratio along the trajectory.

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
    scaled = standardised(points)
    is_rounding = np.ptp(points / 2, axis=0).max() < max(_ROUNDING * np.abs(points).max(), 1e-307)
    if is_rounding or np.ptp(scaled[len(scaled) // 10 :], axis=0).max(initial=0) < 1:
        return _verdict(None, "the points come to rest", advice="use a trajectory that keeps moving")
    judge = _Judge(SampledMap.of(scaled, images), points)
    found = None if synchronized else disagreement(judge.sampled)
    return judge.no_function(found) if found else judge.folds()


class _Judge:
    def __init__(self, sampled: SampledMap, points: Array) -> None:
        self.sampled, self._points = sampled, points[sampled.skipped :]
        self._pinch: Approach | None = None
        self._is_rough = False

    def no_function(self, found: Disagreement) -> Verdict:
        evidence = (
            f"on {found.episodes} returns to within {found.distance:.1g} standard deviations of a point, "
            f"the states stay {found.gap:.0%} as far apart as those of unrelated points"
        )
        advice = "check that the rows match, and that the reservoir synchronizes: lower its spectral radius"
        if not found.is_certain:
            return _verdict(None, f"the states may not be a function of the point: {evidence}", advice=advice)
        witness = self._witness("not a function", self._at_rows(found.rows))
        return _verdict(
            False, f"the states are not a function of the point: {evidence}", None, witness, advice
        )

    def folds(self) -> Verdict:
        sampled = self.sampled
        pairs = worst_pairs(sampled)
        margin = float(pairs.ratio.min(initial=np.inf))
        for pair in pairs.rows:
            if np.allclose(sampled.images[pair[0]], sampled.images[pair[1]], rtol=_ROUNDING, atol=0):
                return self._fold(self._at_rows(pair), margin, "are equal")
        if (
            not sampled.is_flow
            and np.quantile(norm(np.subtract(*sampled.points[sampled.returns])), 0.9) < 1e-9
        ):
            return self._cycle(pairs, margin)
        is_long = self._is_curve or norm(np.diff(sampled.points, axis=0)).sum() >= _LEAST_TRAVEL
        overlaps = is_long and not self._is_curve and margin < _OVERLAPPING and self._twins.persist
        if overlaps and (verdict := self._overlap(margin)) is not None:
            return verdict
        unresolved = False
        for pair, stretch, found in progress_bar(self._approaches(pairs), desc="examining close pairs"):
            if found and found.is_pinch and sampled.is_flow:
                # The states stall while the flow runs along one line, as Lorenz's x does on the z-axis.
                self._pinch = self._pinch if found.finding == "apart" else found
                continue
            if found:
                margin = min(margin, found.gap / float(stretch * norm(np.subtract(*found.points))))
            if found and found.finding == "meet":
                return self._fold(found, margin, "meet between the samples")
            if not unresolved and (not found or found.finding == "unresolved"):
                unresolved = not (self._is_one_place(pair, found) or self._are_apart(pair, stretch, found))
        if not is_long:
            return _verdict(None, "the trajectory is too short to cover an attractor", margin, advice=_LONGER)
        if not unresolved and not overlaps:
            return self._holds(margin)
        reason = (
            f"distinct points come within a margin of {margin:.2g}, too close for these samples to resolve"
        )
        return _verdict(None, reason, margin, advice=f"{_LONGER}, more states or a smaller spectral radius")

    def _cycle(self, pairs: Pairs, margin: float) -> Verdict:
        """A cycle has no points but those that were sampled, so the states of its last round decide."""
        points, images = self.sampled.points, self.sampled.images
        # The least spread keeps a state that is zero but for rounding from telling points apart.
        spreads = np.ptp(images[len(images) // 2 :], axis=0)
        spreads = np.maximum(spreads, 1e-3 * spreads.max())
        for pair in pairs.rows:
            last = np.array([np.flatnonzero(norm(points - point) < 1e-6)[-1] for point in points[pair]])
            if (np.abs(np.subtract(*images[last])) <= _SETTLED * spreads).all():
                return self._fold(self._at_rows(last), margin, "are equal")
        return self._holds(margin)

    def _are_apart(self, pair: Indices, stretch: float, found: Approach | None) -> bool:
        """For a pair that the models leave unresolved."""
        sampled = self.sampled
        if are_told_apart(sampled, pair):
            return True
        if sampled.matrix.shape[1] < max(12, 6 * sampled.points.shape[1]):
            return False
        if are_told_apart(sampled, pair, KEEN):
            return True
        if not found:
            return False
        if found.stalls and sampled.is_flow:
            # A pinch, one end of which is too thinly sampled to show it.
            self._pinch = found
            return True
        # In so many directions the models of a rough map have large errors, but at a crossing they still meet.
        ratio = norm(np.subtract(*sampled.view[pair])) / norm(np.subtract(*sampled.points[pair]))
        ratio = min(ratio, found.gap / norm(np.subtract(*found.points))) / stretch
        if ratio > _SEPARATED:
            return True
        is_rough = bool(not sampled.is_flow and ratio > _SEPARATED_IF_ROUGH and self._twins.share < _RARE)
        self._is_rough |= is_rough
        return is_rough

    @cached_property
    def _is_curve(self) -> bool:
        return self.sampled.is_closed or (self.sampled.is_flow and _retraces_itself(self.sampled))

    @cached_property
    def _twins(self) -> Twins:
        return twins(self.sampled)

    def _approaches(self, pairs: Pairs) -> Iterator[tuple[Indices, float, Approach | None]]:
        """Each close pair, the stretch there, and what lies between the samples. Near misses call for more."""
        sampled, sheets = self.sampled, []
        for pair, ratio, stretch, is_pinched in zip(*pairs, strict=True):
            if ratio <= (_SEPARATED_IN_A_PINCH if is_pinched else _SEPARATED):
                yield pair, stretch, (found := self._approach(pair))
                if found and not found.is_pinch and norm(np.subtract(*found.points)) > 3 * FAR:
                    sheets.append(found.dimension)
        if sheets and 1 < (dimension := int(np.median(sheets))) < sampled.points.shape[1]:
            for pair in likely_crossings(sampled, dimension):
                if norm(np.subtract(*sampled.points[pair])) > FAR:
                    yield pair, sampled.passage(pair)[2].min(), self._approach(pair)

    def _approach(self, pair: Indices) -> Approach | None:
        """A curve is followed in time. Two strands that miss each other may still lie on sheets that cross."""
        if self._is_curve or (self.sampled.is_flow and self.sampled.matrix.shape[1] <= 2):
            found = closest_approach(self.sampled, along_flow, pair)
            if self._is_curve or (found and found.finding == "meet"):
                return found
        return closest_approach(self.sampled, across_visits, pair)

    def _is_one_place(self, pair: Indices, found: Approach | None) -> bool:
        """Where samples are sparse, points count as distinct only from further apart."""
        points = self.sampled.points
        reach = norm(np.ptp(points[found.rows[0]], axis=0)) / 2 if found else np.inf
        return bool(norm(np.subtract(*points[pair])) < min(reach, 3 * FAR))

    def _overlap(self, margin: float) -> Verdict | None:
        """The failure, unless models of the two regions, which see between the samples, find them apart."""
        for pair in self._twins.rows[:5]:
            found = self._approach(pair)
            if found and found.finding == "meet":
                return self._fold(found, margin, "meet between the samples")
            if not found or found.finding == "unresolved":
                # Where a symmetry is only just broken, a faint direction of the images tells the regions apart.
                if any(are_told_apart(self.sampled, each, KEEN) for each in self._twins.rows[:5]):
                    return None
                evidence = (
                    f"are as close as the samples allow. For {self._twins.share:.0%} of the points the nearest "
                    "state is that of a distant point, and more samples only bring it closer"
                )
                return self._fold(self._at_rows(pair), margin, evidence)
        return None

    def _holds(self, margin: float) -> Verdict:
        reason = f"no two distinct points among {len(self.sampled.points):,} share an image"
        reason += f"; the margin is {margin:.2g}"
        if self._is_rough:
            reason += ". The map is rough: a few pairs stay apart, but by less than the error of its models"
        if self._pinch:
            reason += f". The states nearly stall near row {int(self._pinch.times[0]) + self.sampled.skipped}"
        return _verdict(True, reason, margin)

    def _fold(self, found: Approach, margin: float, evidence: str) -> Verdict:
        witness, resolved = self._witness("fold", found), self.sampled.matrix.shape[1]
        reason = (
            f"the points near rows {witness['rows'][0]} and {witness['rows'][1]} are {witness['distance']:.2g} "
            f"standard deviations apart, but their images {evidence}"
        )
        if resolved <= 2 * self.sampled.points.shape[1] and self.sampled.has_lost_directions:
            reason = f"in the {resolved} directions that float64 resolves, {reason}"
            return _verdict(
                None, reason, margin, witness, "use a better conditioned reservoir, or a longer step"
            )
        return _verdict(
            False, reason, margin, witness, "use more states, or an observation that tells these points apart"
        )

    def _at_rows(self, pair: Indices) -> Approach:
        gap = float(norm(np.subtract(*self.sampled.view[pair])))
        return Approach(
            "meet", pair.astype(float), self.sampled.points[pair], list(pair[:, None]), [np.ones(1)] * 2, gap
        )

    def _witness(self, kind: str, found: Approach) -> dict[str, Any]:
        order = np.argsort(found.times)
        times = found.times[order] + self.sampled.skipped
        points, images = (
            np.array([found.weights[end] @ samples[found.rows[end]] for end in order])
            for samples in (self._points, self.sampled.images)
        )
        return {
            "kind": kind,
            "rows": times.round().astype(int).tolist(),
            "times": times,
            "points": points,
            "images": images,
            "distance": float(norm(np.subtract(*found.points))),
            "gap": found.gap,
        }


def _retraces_itself(sampled: SampledMap) -> bool:
    """Whether the flow is periodic: its later points lie on the curve through its earlier ones."""
    points = sampled.points
    later, earlier = sampled.returns[:, :: max(sampled.returns.shape[1] // 9, 1)]
    misses = []
    for target, row in zip(points[later], earlier, strict=True):
        patch, place = along_flow(sampled, row), np.zeros(1)
        for _ in range(3):
            values, slopes, _ = (part[: len(target)] for part in patch.at(place))
            place = np.clip(place + np.linalg.lstsq(slopes, target - values)[0], -1, 1)
        misses.append(norm(patch.at(place)[0][: len(target)] - target))
    return bool(np.median(misses) < _PERIODIC)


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
