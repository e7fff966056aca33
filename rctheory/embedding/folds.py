"""The hunt among the samples of a trajectory for distinct points whose images are close."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rctheory.embedding.sampled_map import FAR, Indices, SampledMap, norm, some_rows
from rctheory.numerics.ridge import row_blocks
from rctheory.validation import Array

_CANDIDATES = 32
_TWIN_QUERIES, _THINNING = 300, 8
_LEAST_TWIN_SHARE = 0.1
_SURROUNDINGS = 200
_BLUNT = np.array([0.1])
KEEN = 10.0 ** np.array([-2, -3, -5, -8, -11])
"""Ridges with which a linear function can use the faintest directions of the images."""


class Pairs(NamedTuple):
    """Pairs (K, 2) of rows with distinct points, the worst first."""

    rows: Indices
    ratio: Array
    """1 if the view keeps the pair as far apart as it keeps successive points, and 0 at a fold."""
    stretch: Array
    is_pinched: NDArray[np.bool_]
    """The images hardly move there as the trajectory goes on, so all nearby pairs are close."""


class Twins(NamedTuple):
    """Pairs (K, 2) of a row and its nearest image, where that belongs to a distant point. The closest are first."""

    rows: Indices
    share: float
    """Of all the rows asked."""
    persist: bool
    """They are common, and eight times the samples bring them closer but make them no rarer."""


def worst_pairs(sampled: SampledMap) -> Pairs:
    """The distinct points with the closest images: sought among spread rows, and then among all."""
    spread, stretch = sampled.spread, sampled.passage(sampled.spread)[2]
    partners, ratios = _partners(sampled, spread, spread)
    pairs = np.c_[spread, partners]
    rows = pairs[_best_apart(sampled, pairs, ratios / stretch), 0]
    everywhere = np.arange(len(sampled.points))[sampled.searched]
    partners = _partners(sampled, rows, everywhere)[0]
    rows, ratios = _partners(sampled, partners, everywhere)
    pairs, least = np.c_[rows, partners], np.minimum(*(sampled.passage(end)[2] for end in (rows, partners)))
    best = _best_apart(sampled, pairs, ratios / least)
    return Pairs(pairs[best], (ratios / least)[best], least[best], least[best] < 0.2 * np.median(stretch))


def twins(sampled: SampledMap) -> Twins:
    """The evidence on whether a whole region is laid over another.

    There the nearest image often belongs to a distant point, and more samples bring it closer but make it no
    rarer. Sparse samples of an embedding have such false neighbours too, but more samples remove them.
    """
    rows = np.arange(len(sampled.points))[sampled.searched][-50_000:]
    asked = rows[some_rows(len(rows), _TWIN_QUERIES)]
    spacing = np.median(norm(np.subtract(*sampled.points[sampled.returns])))

    def false_neighbours(
        images: Callable[[Indices], Array], among: Indices
    ) -> tuple[Indices, NDArray[np.bool_], Array]:
        found = _nearest_images(sampled, images, asked, among)
        is_false = norm(sampled.points[found] - sampled.points[asked]) > max(2 * FAR, 8 * spacing)
        return found, is_false, norm(images(found) - images(asked))

    found, is_false, gaps = false_neighbours(sampled.view.__getitem__, rows)
    share = float(is_false.mean())
    if persist := share >= _LEAST_TWIN_SHARE:
        _, was_false, wider = false_neighbours(sampled.view.__getitem__, rows[-(len(rows) // _THINNING) :])
        persist = bool(
            share >= 0.7 * was_false.mean()
            and np.median(gaps[is_false]) <= 0.7 * np.median(wider[is_false])
            and false_neighbours(sampled.white, rows[-20_000:])[1].mean() >= _LEAST_TWIN_SHARE
        )
    ratios = gaps / norm(sampled.points[found] - sampled.points[asked]).clip(FAR)
    return Twins(np.c_[asked, found][is_false][np.argsort(ratios[is_false])], share, persist)


def are_told_apart(sampled: SampledMap, pair: Indices, ridges: Array = _BLUNT) -> bool:
    """Whether one linear function of the image separates the surroundings of two points, with room to spare.

    Sheets that cross allow none, and this needs no smoothness. It is fitted to the earlier or the later visits,
    with each of the ``ridges``, and tried on the others.
    """
    sides = _surroundings(sampled, pair)
    if min(map(len, sides)) < 16:
        return False
    halves, separates = [np.array_split(side, 2) for side in sides], np.ones(len(ridges), bool)
    for fitted, tried in ((0, 1), (1, 0)):
        first, second = halves[0][fitted], halves[1][fitted]
        scatter = np.vstack([first - first.mean(axis=0), second - second.mean(axis=0)])
        squares, axes = np.linalg.eigh(scatter.T @ scatter)
        between = (first.mean(axis=0) - second.mean(axis=0)) @ axes
        directions = axes @ (between / (np.abs(squares) + squares.mean() * ridges[:, None] + 1e-100)).T
        high, low = halves[0][tried] @ directions, halves[1][tried] @ directions
        separates &= high.min(axis=0) - low.max(axis=0) > 0.2 * np.abs(high.mean(axis=0) - low.mean(axis=0))
        if not separates.any():
            return False
    return True


def _surroundings(sampled: SampledMap, pair: Indices) -> list[Array]:
    """The images of the points around each of a pair, in time order and in the discriminants."""
    searched, sides = sampled.searched, []
    for centre in sampled.points[pair]:
        distances = norm(sampled.points[searched] - centre)
        rows = np.flatnonzero(distances < min(FAR, norm(np.subtract(*sampled.points[pair])) / 4))
        rows = searched.start + np.sort(rows[np.argsort(distances[rows])[:_SURROUNDINGS]])
        sides.append((sampled.images[rows] - sampled.images[pair[0]]) @ sampled.discriminants)
    return sides


def _nearest_images(
    sampled: SampledMap, images: Callable[[Indices], Array], rows: Indices, among: Indices
) -> Indices:
    """For each row, the nearest image on another passage."""
    arrives, leaves, _ = sampled.passage(rows)
    starts, stops = np.searchsorted(among, arrives + 1), np.searchsorted(among, leaves)
    to_images, found = _squared_distances(images(among)), np.empty_like(rows)
    for block in row_blocks(len(rows), 8 * len(among)):
        squares = to_images(images(rows[block]))
        for row, start, stop in zip(squares, starts[block], stops[block], strict=True):
            row[max(start - 1, 0) : stop + 1] = np.inf
        found[block] = among[squares.argmin(axis=1)]
    return found


def _squared_distances(targets: Array) -> Callable[[Array], Array]:
    """A function from some rows to their squared distances to every target, in one matrix product."""
    terms = np.vstack([-2 * targets.T, norm(targets) ** 2, np.ones(len(targets))])
    return lambda rows: np.c_[rows, np.ones(len(rows)), norm(rows) ** 2] @ terms


def _partners(sampled: SampledMap, rows: Indices, among: Indices) -> tuple[Indices, Array]:
    """For each row, the distinct point with the least distance in the view over point distance, and that ratio."""
    to_points, to_images = _squared_distances(sampled.points[among]), _squared_distances(sampled.view[among])
    partners, ratios = np.empty_like(rows), np.empty(len(rows))
    for block in row_blocks(len(rows), 20 * len(among)):
        distances = to_points(sampled.points[rows[block]])
        squares = to_images(sampled.view[rows[block]]) / np.maximum(distances, FAR**2)
        squares[distances < FAR**2] = np.inf
        partners[block], ratios[block] = among[squares.argmin(axis=1)], np.sqrt(np.abs(squares.min(axis=1)))
    return partners, ratios


def _best_apart(sampled: SampledMap, pairs: Indices, scores: Array) -> list[int]:
    """The pairs with the least scores, passing over those beside a better one."""
    ends, scores = sampled.points[pairs], scores.copy()
    best: list[int] = []
    while len(best) < _CANDIDATES and np.isfinite(scores.min(initial=np.inf)):
        best.append(index := int(scores.argmin()))
        for other in (ends[index], ends[index, ::-1]):
            scores[norm(ends - other).max(axis=1) < 2 * FAR] = np.inf
    return best
