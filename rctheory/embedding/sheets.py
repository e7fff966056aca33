"""Where a sampled manifold may cross itself, from cubic models all over it.

In few more than twice its dimension, hundreds of pairs of sheets pass closer than the samples are to each other.
The samples alone cannot say which of them meet.
"""

import numpy as np
from scipy.spatial import KDTree

from rctheory.embedding.patches import exponents_of, monomials
from rctheory.embedding.sampled_map import FAR, Indices, SampledMap, norm, spread_rows
from rctheory.validation import Array

_ANCHORS = {2: 1500, 3: 3000, 4: 4000}
_MOST_COORDINATES, _LEADS = 12, 40


def likely_crossings(sampled: SampledMap, dimension: int) -> Indices:
    """Pairs (K, 2) of rows beside which the images of sheets of this dimension come closest."""
    exponents, size = exponents_of(dimension, 3), sampled.points.shape[1]
    rows = spread_rows(sampled.points, 6 * _ANCHORS[dimension])
    points, images = sampled.points[rows], sampled.white(rows)[:, :_MOST_COORDINATES]
    anchors, tree = spread_rows(points, _ANCHORS[dimension]), KDTree(points)
    near = tree.query(points[anchors], 2 * len(exponents) + 5, eps=0.1)[1]
    offsets = points[near] - points[anchors, None]
    places = offsets @ np.linalg.eigh(offsets.swapaxes(1, 2) @ offsets)[1][:, :, -dimension:]
    terms = monomials(places / (np.abs(places).max(axis=1, keepdims=True) + 1e-300), exponents)
    normal = terms.swapaxes(1, 2) @ terms + 1e-9 * np.eye(len(exponents))
    models = np.linalg.solve(normal, terms.swapaxes(1, 2) @ np.c_[points, images][near])

    found = KDTree(images[anchors]).query(images[anchors], 4 * dimension + 2, eps=0.3)[1]
    keys = np.unique(
        np.sort(np.c_[np.arange(len(found)).repeat(found.shape[1]), found.ravel()]) @ [len(found), 1]
    )
    pairs = np.array(np.divmod(keys, len(found)))
    pairs = pairs[:, norm(np.subtract(*points[anchors][pairs])) > 3 * FAR]
    ends = _slide(models, exponents, pairs, size)
    landed = tree.query(ends)[1].T
    cells = np.floor(np.hstack(list(ends)) / FAR) @ np.random.default_rng(0).random(2 * size)
    return rows[landed[np.sort(np.unique(cells, return_index=True)[1])[:_LEADS]]]


def _slide(models: Array, exponents: Indices, pairs: Indices, size: int) -> Array:
    """Gauss–Newton steps on pairs of models, fewer at each step. The points (2, K, d) reached, the best first."""
    dimension = exponents.shape[1]
    lowered = np.maximum(exponents - np.eye(dimension, dtype=int)[:, None], 0)
    places = np.zeros((*pairs.shape, dimension))
    for damping in (1e-2, 1e-3, 1e-4, 1e-5, 1e-5):
        slopes = np.stack(
            [powers * monomials(places, low) for powers, low in zip(exponents.T, lowered, strict=True)], 2
        )
        jets = np.concatenate([monomials(places, exponents)[:, :, None], slopes], axis=2) @ models[pairs]
        ends, gaps = jets[:, :, 0, :size], np.subtract(*jets[:, :, 0, size:])[:, :, None]
        slopes = np.concatenate([jets[0, :, 1:, size:], -jets[1, :, 1:, size:]], axis=1)
        normal = slopes @ slopes.swapaxes(1, 2)
        ridge = damping * np.trace(normal, axis1=1, axis2=2) + 1e-300
        moves = -np.linalg.solve(normal + ridge[:, None, None] * np.eye(2 * dimension), slopes @ gaps)
        moved = np.clip(places + moves.reshape(-1, 2, dimension).swapaxes(0, 1), -1, 1)
        left = gaps[:, :, 0] + np.einsum("pi,pin->pn", np.hstack(list(moved - places)), slopes)
        distances = norm(np.subtract(*ends))
        best = np.argsort(np.where(distances > 2 * FAR, norm(left) / distances.clip(FAR), np.inf))
        best = best[: max(len(best) // 2, 10 * _LEADS)]
        pairs, places, ends = pairs[:, best], moved[:, best], ends[:, best]
    return ends
