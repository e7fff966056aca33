"""Sampling near the invariant set, which guides a proof or shows that there can be none. Nothing relies on it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from scipy.spatial import KDTree

from rctheory.proof.attractor.invariant import InvariantTree, compile_kernels
from rctheory.proof.attractor.window import Observed, Question, Window
from rctheory.proof.budget import Budget
from rctheory.systems.observations import Observation
from rctheory.systems.system import System
from rctheory.validation import Array

MOST_DELAYS, MOST_INPUTS, MOST_STRIDE = 24, 48, 32
_SAMPLES, _SEEDS, _NEIGHBOURS, _POLISHES = 4096, 16, 6, 8
# A cover is thicker than the set, so a pair may move this share of the box while it is polished.
_REACH = 1 / 256
_CONFUSED = 1e7
_LONGEST_PERIOD, _MOST_PERIODIC_POINTS = 4, 64
# A proof must also tell apart two starts that end at one point.
_SHARE_OF_START = 0.01
# Each further delay multiplies the gain of a reservoir by about 1.6. The ratio counts for more than its share,
# since a large one has peaks that sampling misses, and takes more cells.
_PRICE_OF_A_DELAY, _WEIGHT_OF_RATIO = 1.6, 1.5


@dataclass(frozen=True)
class Worst:
    """The largest ‖Δ wanted‖ / ‖Δ known‖ that was seen, and the pairs (K, 2, q) of starts, worst first."""

    ratio: float
    pairs: Array
    confused: bool


class Confused(Exception):
    """The known reading does not seem to determine the wanted one, for these pairs of starts, worst first."""

    def __init__(self, window: Window, pairs: Array) -> None:
        self.window, self.pairs = window, pairs


class Stalled(Confused):
    """A proof met pairs that are far worse than any that was sampled."""


class Crowded(Stalled):
    """A proof needed so many cells that a longer window is likely to be quicker."""


class WindowSurvey:
    """Its answers depend on nothing but the system and the observation."""

    def __init__(self, system: System, observation: Observation, budget: Budget) -> None:
        plain, rng = Observed(system, observation, np.ones(observation.outputs)), np.random.default_rng(0)
        compile_kernels(budget)
        self.stride = _stride(plain, budget)
        tree = InvariantTree(plain, self.stride, 0)
        tree.refine_evenly(budget)
        tree.require_points()
        cells = tree.boxes[rng.choice(tree.leaves(), _SAMPLES)]
        scattered = cells.centres + cells.halves * rng.uniform(-1, 1, cells.halves.shape)
        self._points = _settled(plain, scattered, self.stride, budget)
        cycles = _periodic_points(plain, self._points, budget)
        self._periodic_pairs = cycles[np.transpose(np.triu_indices(len(cycles), 1))]
        # The cells give the scale even where the samples settle to one point.
        with np.errstate(all="ignore"):
            values = np.nan_to_num(observation(np.vstack([self._points, cells.centres])), posinf=0, neginf=0)
        spreads = np.ptp(values.reshape(len(values), -1), axis=0)
        scales = 2.0 ** np.clip(1 - np.frexp(spreads)[1], -1000, 1000)
        self.observed, self.spreads = Observed(system, observation, scales), spreads * scales
        self._worst: dict[Question, Worst] = {}

    def delays(self, stalls: Sequence[Confused], budget: Budget) -> dict[Question, float]:
        """The windows whose inputs seem to determine their end, the most promising first, with their ratios.

        ``stalls`` are the proofs that have been tried in vain. Raises ``Confused`` if no window is left.
        """
        q, p = self.observed.box.dimension, len(self.spreads)
        tried = [x.window.question.length for x in stalls if not isinstance(x, Crowded)]
        crowded = max((x.window.question.length for x in stalls if isinstance(x, Crowded)), default=0)
        most = min(MOST_DELAYS, MOST_INPUTS // p)
        least = min(math.ceil(1.5 * crowded), most)
        ratios: dict[Question, float] = {}

        def price(question: Question) -> float:
            return _WEIGHT_OF_RATIO * math.log(ratios[question]) + question.length * math.log(
                _PRICE_OF_A_DELAY
            )

        for d in range(-(-q // p), most + 1):
            window = Window(self.observed, Question("inputs", "end", d), 1)
            worst = self.worst(window.question, budget)
            if stalls and not worst.confused:
                worst = self._polished(
                    window, np.concatenate([worst.pairs, *(x.pairs for x in stalls)]), budget
                )
            if not (worst.confused or d in tried or d < least):
                ratios[window.question] = worst.ratio
            # Past 2q delays, a confusion is no accident.
            if d >= (min(ratios, key=price).length + 3 if ratios else max(2 * q + 4, least + 2)):
                break
        if not ratios:
            raise Confused(window, worst.pairs) if worst.confused else stalls[-1]
        return {question: ratios[question] for question in sorted(ratios, key=price)}

    def worst(self, question: Question, budget: Budget) -> Worst:
        if question not in self._worst:
            budget.report("sampling", note=f"{question.length} steps")
            window, seeds = Window(self.observed, question, 1), np.empty((0, 2, self.observed.box.dimension))
            shorter = replace(question, length=question.length - 1)
            # A true confusion lasts, so following it to longer windows saves looking for it again.
            if question.wanted == "end" and shorter in self._worst and self._worst[shorter].confused:
                seeds = self._worst[shorter].pairs
            found = self._polished(window, seeds, budget)
            if not found.confused:
                found = self._polished(window, np.concatenate([seeds, self._seeds(window, budget)]), budget)
            self._worst[question] = found
        return self._worst[question]

    def _seeds(self, window: Window, budget: Budget) -> Array:
        """The worst of the close pairs, of the periodic ones, and of the neighbours in the known reading."""
        known, wanted, inside = window.jets(self._points, budget)
        points, known, wanted = self._points[inside], known[inside, :, 0], wanted[inside, :, 0]
        close = close_pairs(window, points, budget)
        seeds = [
            pairs[np.argsort(-ratios(window, pairs, budget))[:_SEEDS]]
            for pairs in (close, self._periodic_pairs)
            if len(pairs)
        ] or [close]
        if len(points) > _NEIGHBOURS:
            gaps, others = KDTree(known).query(known, range(2, _NEIGHBOURS + 1), eps=0.5)
            distances = np.linalg.norm(wanted[:, None] - wanted[others], axis=2)
            # Distant pairs must not be crowded out by close ones, which are sampled far better.
            for merits in (distances / (gaps + 1e-300), distances**2 / (gaps + 1e-100)):
                first = np.argsort(-merits.max(axis=1))[:_SEEDS]
                second = others[first, merits[first].argmax(axis=1)]
                seeds.append(np.stack([points[first], points[second]], axis=1))
        return np.concatenate(seeds)

    def _polished(self, window: Window, seeds: Array, budget: Budget) -> Worst:
        """Gauss–Newton on Δ known / ‖Δ wanted‖, with each point kept near its seed."""
        widths, box = self.observed.widths, self.observed.box
        unit = float(np.linalg.norm(widths)) if window.question.known == "inputs" else 1.0
        if window.question.wanted == "first input":
            unit = 1 / widths.min()
        lower, upper = (
            np.maximum(seeds - _REACH * widths, box.lower),
            np.minimum(seeds + _REACH * widths, box.upper),
        )
        best, pairs, trial, pace = np.zeros(len(seeds)), seeds.copy(), seeds, np.ones(len(seeds))
        steps = np.zeros_like(seeds)
        for _ in range(_POLISHES if len(seeds) else 0):
            seen, residuals, slopes = _linearised(window, trial, budget)
            better = seen > best
            best[better], pairs[better] = seen[better], trial[better]
            moves = (
                np.linalg.pinv(slopes[better] * np.tile(widths, 2), rcond=1e-9) @ residuals[better, :, None]
            )
            moves = moves.reshape(-1, 2, len(widths))
            steps[better] = (
                moves * widths / np.maximum(abs(moves).max(axis=(1, 2), keepdims=True) / _REACH, 1)
            )
            pace = np.where(better, 1.0, pace / 4)
            trial = np.clip(pairs - pace[:, None, None] * steps, lower, upper)
        # Of the pairs that are confused, the farthest apart is the most telling.
        distances = np.linalg.norm(pairs[:, 0] - pairs[:, 1], axis=1)
        order = np.lexsort((-distances, -np.minimum(best, _CONFUSED * unit)))[:_SEEDS]
        ratio = float(best.max(initial=0.0))
        return Worst(ratio or unit, pairs[order[best[order] > 0]], ratio > _CONFUSED * unit)


def ratios(window: Window, pairs: Array, budget: Budget) -> Array:
    """‖Δ wanted‖ / ‖Δ known‖ for each pair of starts, or 0 if an orbit leaves the box."""
    return _linearised(window, pairs, budget)[0]


def close_pairs(window: Window, points: Array, budget: Budget) -> Array:
    """Each point, with a close one in the direction where the ratio is largest."""
    known, wanted, inside = _jets(window, points, budget)
    points, widths = points[inside], window.observed.widths
    slopes = known[inside, :, 1:] * widths
    squares, axes = np.linalg.eigh(slopes.swapaxes(1, 2) @ slopes)
    axes = axes / np.sqrt(np.maximum(squares, 1e-15 * squares[:, -1:] + 1e-100))[:, None]
    stretched = wanted[inside, :, 1:] * widths @ axes
    stretched /= abs(stretched).max(axis=(1, 2), keepdims=True) + 1e-300
    directions = (axes @ np.linalg.eigh(stretched.swapaxes(1, 2) @ stretched)[1][:, :, -1:])[:, :, 0]
    offsets = 1e-6 * widths * directions / abs(directions).max(axis=1, keepdims=True)
    return np.stack([points, points + offsets], axis=1)


def _jets(window: Window, points: Array, budget: Budget) -> tuple[Array, Array, np.ndarray]:
    known, wanted, inside = window.jets(points, budget)
    if window.question.wanted != "first input":
        identity = np.broadcast_to(np.eye(points.shape[1]), (*points.shape, points.shape[1]))
        start = np.concatenate([points[:, :, None], identity], axis=2)
        wanted = np.concatenate([wanted, _SHARE_OF_START * start], axis=1)
    return known, wanted, inside


@np.errstate(all="ignore")
def _linearised(window: Window, pairs: Array, budget: Budget) -> tuple[Array, Array, Array]:
    """The ratio of each pair, and Δ known / ‖Δ wanted‖ with its derivative by both starts."""
    known, wanted, inside = _jets(window, pairs.reshape(-1, pairs.shape[2]), budget)
    (gap, gap_slopes), (apart, apart_slopes) = (
        (jet[0::2, :, 0] - jet[1::2, :, 0], np.concatenate([jet[0::2, :, 1:], -jet[1::2, :, 1:]], axis=2))
        for jet in (known, wanted)
    )
    distance = np.linalg.norm(apart, axis=1, keepdims=True)
    residuals = gap / distance
    slopes = (gap_slopes - residuals[:, :, None] * ((apart / distance)[:, None] @ apart_slopes)) / distance[
        :, None
    ]
    distinct = (abs(pairs[:, 0] - pairs[:, 1]) > 1e-8 * window.observed.widths).any(axis=1)
    valid = inside[0::2] & inside[1::2] & distinct & np.isfinite(slopes).all(axis=(1, 2))
    return np.where(valid, np.minimum(1 / np.linalg.norm(residuals, axis=1), 1e300), 0.0), residuals, slopes


@np.errstate(all="ignore")
def _stride(observed: Observed, budget: Budget) -> int:
    """More steps prune better, until volumes have shrunk fivefold or cells are stretched out of shape."""
    q, widths = observed.box.dimension, observed.widths
    orbit = observed.tangents(observed.box.sample(64, rng=0), budget)
    for steps, jets in enumerate(islice(orbit, 2, MOST_STRIDE + 1), 1):
        slopes = jets[:, 1 : 1 + q].transpose(2, 0, 1) * (widths / widths[:, None])
        stretched = ~(abs(slopes).sum(axis=2).max(axis=1) < 4)
        if stretched.mean() > 0.5 or np.median(abs(np.linalg.det(slopes))) < 0.2:
            return steps
    return MOST_STRIDE if observed.system.time_step else 1


@np.errstate(all="ignore")
def _periodic_points(observed: Observed, samples: Array, budget: Budget) -> Array:
    """Points of short period, by Newton's method from close returns. Samples alone seldom stay near them."""
    widths, found = observed.widths, []
    for period in range(1, 2 if observed.system.time_step else _LONGEST_PERIOD + 1):
        window, points = Window(observed, Question("start", "end", period + 1), 1), samples
        for _ in range(_POLISHES):
            start, end, inside = window.jets(points, budget)
            misses = np.where(inside, abs((end - start)[:, :, 0] / widths).max(axis=1), np.inf)
            best = np.argsort(misses)[: min(inside.sum(), 32 * 2**period)]
            points, misses, change = points[best], misses[best], (end - start)[best]
            points = points - (np.linalg.pinv(change[:, :, 1:]) @ change[:, :, :1])[:, :, 0]
        found.append(points[misses < 1e-9])
    points = np.concatenate(found)
    firsts = np.unique(np.round(points / widths, 6) + 0.0, axis=0, return_index=True)[1]
    return points[np.sort(firsts)[:_MOST_PERIODIC_POINTS]]


def _settled(observed: Observed, points: Array, stride: int, budget: Budget) -> Array:
    """The points a few strides later, or as late as a fair share of them are still in the box."""
    inside, settled = observed.box.contains(points), points
    for jets in islice(observed.tangents(points, budget), 3 * stride + 2):
        inside &= observed.box.contains(jets[:, 0].T)
        if inside.mean() < 0.1:
            break
        settled = jets[:, 0].T[inside]
    return settled
