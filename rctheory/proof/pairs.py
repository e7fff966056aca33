"""Lower bounds on ‖f(x) − f(y)‖ / dist(x, y) for x and y in a pair of cells, and the walk over all pairs.

Each bound projects the two models on directions that least squares suggests. Any directions are sound; good
ones let cells be large. Every test is written so that NaN fails it.

Where the models have further rows, those of a map H, dist(x, y) stands for ‖H(x) − H(y)‖.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from rctheory.numerics.jit import kernel
from rctheory.numerics.soundness import FLOOR, ROUNDING, SLACK
from rctheory.proof.atlas import FLAT
from rctheory.proof.lanes import LANES, filled, item, padded, read, write
from rctheory.validation import Array

# Python never calls the helpers, and leaving out the wrappers for that halves the time to compile.
_helper = kernel(error_model="numpy", _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
# Passing the tuples below costs as much as a bound does, so helpers with one caller become part of it.
_part = kernel(
    error_model="numpy", _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True
)

_SLACK = SLACK - 1
"""Above the relative error of any sum of non-negative products here."""
# Two points share no chart of the sphere only if each is within 1/1.25 of the centre of its own.
_CAP_RADIUS_SQUARED = 0.65
_ATTEMPTS, _FITS = 5, 3


APART, TOUCHING, _COVERED = range(3)


class Cells(NamedTuple):
    """The models, the shapes and the Gram matrix of W are ``padded``."""

    poles: Array
    centres: Array
    halves: Array
    models: Array
    shapes: Array
    """For each cell, the covariance of the part of its model that is not linear."""
    ranges: Array
    """For each cell and coordinate of g, a lower bound on g and one on −g, over the length of that row of W."""
    first_child: Any
    children: Any
    dropped: Any
    weights: Array
    even: Any
    whitening: Array
    gram: Array


class Scratch(NamedTuple):
    shape: Array
    system: Array
    targets: Array
    solved: Array
    directions: Array
    noise: Array
    dominance: Array
    square: Array
    lengths: Array
    scales: Array
    projected: Array
    effects: Array
    """For each of the two cells, how much each axis adds to what its projections leave uncertain."""
    fit: Array
    misfits: Array
    """The directions that give H less its fit to g."""
    misfit_effects: Array


def scratch(cells: Cells, count: int) -> Scratch:
    """Working space for ``count`` directions."""
    (_, both, rows), q, m = cells.models.shape, cells.centres.shape[1], len(cells.whitening)
    system, square = (m, _whole_lanes(m + max(count, both - m))), (count, _whole_lanes(count + m))
    aiming = [(both, both), system, (both, count), (m, count), (count, m), (2 * q, both)]
    bounding = [(count, count), square, (count,), (count, 1), (rows,), (2, q)]
    return Scratch(
        *(padded(*shape) for shape in [*aiming, *bounding, (m, both - m), (both - m, both), (2, q)])
    )


def _whole_lanes(count: int) -> int:
    return -(-count // LANES) * LANES


@_part
def _geometry(cells: Cells, a: int, b: int) -> tuple[int, float, float]:
    """How the cells lie, and upper bounds on the length of a unit of the chart and on dist(x, y)."""
    touching, reach, hull, own, other = TOUCHING, 0.0, 0.0, 0.0, 0.0
    for axis in range(cells.centres.shape[1]):
        x, y, h, k = (
            cells.centres[a, axis],
            cells.centres[b, axis],
            cells.halves[a, axis],
            cells.halves[b, axis],
        )
        apart = abs(x - y) if cells.poles[a] else min(abs(x - y), 1 - abs(x - y))
        if apart > h + k:
            touching = APART
        reach += (apart + h + k) ** 2
        hull += max(min(x - h, y - k), -max(x + h, y + k), 0.0) ** 2
        own += max(abs(x) - h, 0.0) ** 2
        other += max(abs(y) - k, 0.0) ** 2
    if cells.dropped[a] or cells.dropped[b]:
        return _COVERED, 0.0, 0.0
    if cells.poles[a] != cells.poles[b]:
        return _COVERED if max(own, other) > _CAP_RADIUS_SQUARED else APART, 0.0, math.pi * (1 + _SLACK)
    metric = 1.0 if cells.poles[a] == FLAT else 2 / (1 + hull) if cells.poles[a] else 2 * math.pi
    metric *= 1 + _SLACK
    return touching, metric, metric * math.sqrt(reach)


@_helper
def _solve(matrix: Array, sides: Array) -> None:
    """Overwrite ``sides`` with matrix⁻¹·sides, without pivoting. Nothing relies on the accuracy.

    Each row of the matrix has room for that of the sides, in a whole number of lanes.
    """
    (size, count), width = sides.shape, matrix.shape[1]
    for i in range(size):
        for j in range(count):
            matrix[i, size + j] = sides[i, j]
    for k in range(size):
        inverse = 1 / item(matrix, k * width + k)
        for i in range(k + 1, size):
            ratio = item(matrix, i * width + k) * inverse
            for j in range(0, size + count, LANES):
                write(
                    matrix, i * width + j, read(matrix, i * width + j) - ratio * read(matrix, k * width + j)
                )
        matrix[k, k] = inverse
    for k in range(size - 1, -1, -1):
        for j in range(count):
            total = item(matrix, k * width + size + j)
            for i in range(size - 1, k, -1):
                total -= item(matrix, k * width + i) * item(sides, i * count + j)
            sides[k, j] = total * matrix[k, k]


@_part
def _pose(cells: Cells, a: int, b: int, touching: bool, work: Scratch) -> None:
    """Set what the directions should see, and the covariance of what they should not."""
    models, halves, shape, targets, noise = cells.models, cells.halves, work.shape, work.targets, work.noise
    m, q, terms = models.shape[1], halves.shape[1], len(cells.even)
    first = second = 1.0
    for k in range(q):
        s, t = max(1.0, halves[b, k] / halves[a, k]), max(1.0, halves[a, k] / halves[b, k])
        if touching:
            first, second = max(first, s * s), max(second, t * t)
        for i in range(m):
            x, y = models[a, i, 1 + k], models[b, i, 1 + k]
            if touching:
                targets[i, k], noise[k, i] = (s * x + t * y) / 2, (s * x - t * y) / 2
            else:
                noise[k, i], noise[q + k, i] = x, y
    for i in range(m):
        for j in range(0, m, LANES):
            total = first * read(cells.shapes, (a * m + i) * m + j) + second * read(
                cells.shapes, (b * m + i) * m + j
            )
            for k in range(q if touching else 2 * q):
                total += noise[k, i] * read(noise, k * m + j)
            # What this writes past the row is written again with the next.
            write(shape, i * m + j, total)
    if not touching:
        for i in range(m):
            targets[i, 0] = models[a, i, 0] - models[b, i, 0]
            shape[i, i] += 4 * (models[a, i, terms] + models[b, i, terms]) ** 2


@_part
def _aim(cells: Cells, radius: float, work: Scratch) -> None:
    """The least-squares left inverse of the targets, with a ball of this radius in ℝᴺ added to the noise."""
    m, count = work.solved.shape
    for i in range(m):
        for j in range(0, m, LANES):
            row = read(work.shape, i * len(work.shape) + j) + radius**2 * read(cells.gram, i * m + j)
            write(work.system, i * work.system.shape[1] + j, row)
        work.system[i, i] *= 1 + 1e-13
        for k in range(count):
            work.solved[i, k] = work.targets[i, k]
    _solve(work.system, work.solved)
    for k in range(count):
        for j in range(count):
            work.square[k, j] = 0.0
        for i in range(m):
            work.directions[k, i] = work.solved[i, k]
            for j in range(count):
                work.square[k, j] += work.solved[i, k] * work.targets[i, j]
    _solve(work.square, work.directions)


@_helper
def _length(whitening: Array, directions: Array, k: int) -> float:
    """At least ‖Wᵀu‖ for direction k, so that |u·Wv| ≤ length·‖v‖."""
    square = 0.0
    for n in range(whitening.shape[1]):
        total = moduli = 0.0
        for i in range(len(whitening)):
            total += directions[k, i] * whitening[i, n]
            moduli += abs(directions[k, i] * whitening[i, n])
        square += (abs(total) + ROUNDING * moduli) ** 2
    return math.sqrt(square) * (1 + _SLACK) + FLOOR


@_helper
def _project(models: Array, cell: int, directions: Array, k: int, terms: int, projected: Array) -> None:
    """The model of u·g for direction k. The padding of the remainders covers the rounding."""
    _, both, rows = models.shape
    for first, last in ((0, terms), (terms, rows)):
        for row in range(first, last, LANES):
            total = filled(FLOOR if first else 0.0)
            for i in range(directions.shape[1]):
                u = directions[k, i]
                total += (abs(u) if first else u) * read(models, (cell * both + i) * rows + row)
            write(projected, row, total)


@_helper
def _variation(weights: Array, projected: Array, axis: int) -> float:
    """How far the derivative along this axis can be from its linear coefficient."""
    terms = weights.shape[1]
    total = projected[terms + 1 + axis]
    for row in range(len(weights), terms):
        total += weights[1 + axis, row] * abs(projected[row])
    return total * (1 + _SLACK)


@_part
def _gap(cells: Cells, a: int, b: int, work: Scratch) -> float:
    """If positive, a lower bound on ‖f(x) − f(y)‖: the projection of cell a lies above that of cell b."""
    projected, terms = work.projected, len(cells.even)
    difference = spread = 0.0
    for side in range(2):
        _project(cells.models, b if side else a, work.directions, 0, terms, projected)
        sign = -1.0 if side else 1.0
        difference += sign * projected[0]
        spread += projected[terms]
        for row in range(1, terms):
            # An even monomial is never negative, so it pushes only one way.
            if not (cells.even[row] and sign * projected[row] > 0):
                spread += abs(projected[row])
        for axis in range(work.effects.shape[1]):
            work.effects[side, axis] = abs(projected[1 + axis]) + _variation(cells.weights, projected, axis)
    gap = difference * (1 - _SLACK) - spread * (1 + _SLACK)
    return gap / _length(cells.whitening, work.directions, 0) if gap > 0 else 0.0


@_part
def _stretch(cells: Cells, a: int, b: int, work: Scratch) -> float:
    """If positive, a lower bound on ‖f(x) − f(y)‖ / |x − y| for cells that touch, and on σ_min(Df) in them.

    With v = x − y in the chart, |uᵢ·Δg| ≥ Σₖ Hᵢₖ|vₖ|, where H holds the least diagonal and minus the largest
    other entries of the projected derivative. If w > 0 and Hw ≥ λ·lengths, then |vₖ| ≤ wₖ‖Δf‖/λ.
    """
    H, w, projected, q = work.dominance, work.scales, work.projected, len(work.dominance)
    for side in range(2):
        cell = b if side else a
        for k in range(q):
            work.effects[side, k] = 0.0
        for i in range(q):
            _project(cells.models, cell, work.directions, i, len(cells.even), projected)
            for k in range(q):
                variation, linear = _variation(cells.weights, projected, k), projected[1 + k]
                work.effects[side, k] += (
                    variation * max(cells.halves[a, k], cells.halves[b, k]) / cells.halves[cell, k]
                )
                entry = ((linear if i == k else -abs(linear)) - variation) / cells.halves[cell, k]
                if side == 0 or entry < H[i, k] or math.isnan(entry):
                    H[i, k] = entry
    for i in range(q):
        if not H[i, i] > 0:
            return 0.0
        w[i, 0] = work.lengths[i] = _length(cells.whitening, work.directions, i)
        for k in range(q):
            work.square[i, k] = H[i, k]
    _solve(work.square, w)
    least, square = np.inf, 0.0
    for i in range(q):
        total = -FLOOR
        for k in range(q):
            total += H[i, k] * w[k, 0] * (1 - _SLACK if i == k else 1 + _SLACK)
        if not (w[i, 0] > 0 and 0 < total < np.inf):
            return 0.0
        least, square = min(least, total / work.lengths[i]), square + w[i, 0] ** 2
    return least / (math.sqrt(square) + FLOOR)


@_helper
def _farthest(cells: Cells, a: int, b: int) -> float:
    """At least ‖H(x) − H(y)‖."""
    square, ranges = FLOOR, cells.ranges
    for n in range(len(cells.whitening), ranges.shape[1]):
        square += min(ranges[a, n, 0] + ranges[b, n, 1], ranges[a, n, 1] + ranges[b, n, 0]) ** 2
    return math.sqrt(square) * (1 + _SLACK)


@_helper
def _misfit(cells: Cells, a: int, b: int, touching: bool, i: int, work: Scratch) -> float:
    """For E = Hᵢ − Kᵢ·g, at least |ΔE|; or if the cells touch, |ΔE|·λ/‖Δf‖, by the w of ``_stretch``."""
    projected, terms, q = work.projected, len(cells.even), cells.halves.shape[1]
    slopes, spread, difference = work.lengths, 0.0, 0.0
    for side in range(2):
        cell = b if side else a
        _project(cells.models, cell, work.misfits, i, terms, projected)
        difference = projected[0] - difference
        for row in range(1, terms + 1):
            spread += abs(projected[row])
        for k in range(q):
            variation = _variation(cells.weights, projected, k)
            slope = abs(projected[1 + k]) + variation
            work.misfit_effects[side, k] += variation if touching else slope
            slope /= cells.halves[cell, k]
            if touching and (side == 0 or slope > slopes[k] or math.isnan(slope)):
                slopes[k] = slope
    if not touching:
        return abs(difference) + spread
    total = square = 0.0
    for k in range(q):
        total, square = total + slopes[k] * work.scales[k, 0], square + work.scales[k, 0] ** 2
    return (total + FLOOR) / math.sqrt(square) if FLOOR < square < np.inf else np.inf


@_helper
def _measured(
    cells: Cells, a: int, b: int, touching: bool, known: float, target: float, work: Scratch
) -> float:
    """A lower bound on ‖Δf‖/‖ΔH‖, given the λ of cells that touch or the gap between others.

    For any K, ‖ΔH‖ ≤ ‖KW‖‖Δf‖ + ‖Δ(H − Kg)‖. Reweighted ridge regression makes that sum small.
    """
    (m, n), q = work.fit.shape, cells.halves.shape[1]
    best, share, unit = 0.0, 0.02, known
    if touching:
        square = relative = 0.0
        for k in range(q):
            square += work.scales[k, 0] ** 2
            relative += (work.scales[k, 0] / max(cells.halves[a, k], cells.halves[b, k])) ** 2
        unit *= math.sqrt(square / relative)
    for _ in range(_FITS):
        for i in range(m):
            for j in range(m + n):
                moment = work.shape[i, j]
                for k in range(work.targets.shape[1]):
                    moment += work.targets[i, k] * work.targets[j, k]
                if j < m:
                    work.system[i, j] = moment * (1 + 1e-14 * (i == j)) + share * unit**2 * cells.gram[i, j]
                else:
                    work.fit[i, j - m] = moment
        _solve(work.system, work.fit)
        for k in range(q):
            work.misfit_effects[0, k] = work.misfit_effects[1, k] = 0.0
        direct = rest = FLOOR
        for i in range(n):
            for j in range(m + n):
                work.misfits[i, j] = -work.fit[j, i] if j < m else 1.0 * (j == m + i)
            direct += _length(cells.whitening, work.misfits, i) ** 2
            rest += (_misfit(cells, a, b, touching, i, work) / known) ** 2
        direct, rest = math.sqrt(direct), math.sqrt(rest)
        bound, before = (1 - _SLACK) / (direct + rest), best
        best, share = bound if bound > best else best, rest / direct
        if best >= target or not bound > 1.1 * before:
            break
    for side in range(2):
        for k in range(q):
            work.effects[side, k] += work.misfit_effects[side, k] * best / unit
    return best


@_part
def _bound(
    cells: Cells, a: int, b: int, touching: bool, metric: float, distance: float, target: float, work: Scratch
) -> float:
    """The first bound to reach ``target``, or else the best. The attempts do not depend on the target."""
    _pose(cells, a, b, touching, work)
    best = result = 0.0
    for _ in range(_ATTEMPTS):
        _aim(cells, 2 * best * distance, work)
        bound = _stretch(cells, a, b, work) / metric if touching else _gap(cells, a, b, work) / distance
        bound *= 1 - _SLACK
        if not max(1.2 * best, FLOOR) < bound < np.inf:
            break
        best = bound
        if not len(work.misfits):
            result = best
        else:
            known = best if touching else best * distance
            if not touching:
                result = max(result, known / _farthest(cells, a, b))
            if not result >= target > 0:
                result = max(result, _measured(cells, a, b, touching, known, target, work))
        if result >= target:
            break
    return result


@kernel(error_model="numpy", _nrt=False, no_cfunc_wrapper=True)
def descend(
    cells: Cells,
    stack: Any,
    top: int,
    target: float,
    crossing: bool,
    near: Scratch,
    far: Scratch,
    rows: Array,
) -> tuple[int, int, float]:
    """Bound the pairs in stack[:top], replacing each that misses ``target`` by the pairs of its children.

    Without ``crossing``, a cell is paired only with itself. A pair that needs a leaf split becomes a row
    (the two cells, the leaf, how they lie, distance, bound, the effect of each axis). Returns after a short
    while, or when an array is full, with the new top, the number of rows and the least bound accepted.
    """
    q, count, least = cells.centres.shape[1], 0, np.inf
    for _ in range(4 * len(rows)):
        if top == 0 or count == len(rows) or top + 4**q > len(stack):
            break
        top -= 1
        a, b = stack[top, 0], stack[top, 1]
        lie, metric, distance = _geometry(cells, a, b)
        if lie == _COVERED:
            continue
        work, bound = near if lie == TOUCHING else far, 0.0
        farthest = _farthest(cells, a, b) if len(work.misfits) else distance
        for n in range(len(cells.whitening)):
            for end in range(2):
                gap = (cells.ranges[a, n, end] + cells.ranges[b, n, 1 - end]) * (1 - _SLACK)
                if gap > FLOOR:
                    bound = max(bound, gap / farthest)
        if not (bound > 0 and bound >= target):
            bound = max(bound, _bound(cells, a, b, lie == TOUCHING, metric, distance, target, work))
        if bound > 0 and bound >= target:
            least = min(least, bound)
            continue
        excess = larger = 0.0
        for k in range(q):
            # Cells that symmetry makes equal must not be told apart by rounding.
            excess += work.effects[1, k] - 1.001 * work.effects[0, k]
            larger += cells.halves[b, k] - cells.halves[a, k]
        side = int((excess if math.isfinite(excess) else larger) > 0)
        split, other = (b, a) if side else (a, b)
        first, children = cells.first_child[split], cells.children[split]
        if children == 0:
            rows[count, 0], rows[count, 1], rows[count, 2] = a, b, split
            rows[count, 3], rows[count, 4], rows[count, 5] = lie, distance, bound
            for k in range(q):
                rows[count, 6 + k] = work.effects[side, k]
            count += 1
        for child in range(first, first + children):
            low, high = (other, other) if a != b else (first if crossing else child, child)
            for partner in range(low, high + 1):
                stack[top, 0], stack[top, 1] = (partner, child) if side else (child, partner)
                top += 1
    return top, count, least
