"""Taylor models of the past observations ω∘ψʲ on boxes, for as long as they say more than a bound does."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rctheory.numerics.jit import kernel
from rctheory.numerics.powers import lengths
from rctheory.numerics.soundness import FLOOR, SLACK
from rctheory.proof import atlas, maps
from rctheory.proof.atlas import Boxes
from rctheory.proof.budget import Budget
from rctheory.proof.monomials import monomials
from rctheory.systems.manifolds import Torus
from rctheory.systems.system import System
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array

# On a box of half-width h, a tail below this times h³ is lost among the other errors.
_NEGLIGIBLE_TAIL = 1e-2
_BATCH_ENTRIES = 2**21


class Delays(NamedTuple):
    terms: Array
    """Models (delays, inputs, rows, cells), which are zero from each cell's stop on."""
    norms: Array
    """Their norms, (delays, inputs, q + 1, cells)."""
    stops: NDArray[np.int64]
    """For each cell, the first delay J that is left out."""
    speeds: Array
    """Bounds (q, cells) on the length of each derivative of ψᴶ."""


def envelope_rate(system: System, decay: float) -> float:
    """A rate above Λ. A tenth of the room up to 1/``decay`` absorbs the polynomial part of the growth of Dψʲ."""
    rate = system.growth.rate
    return rate * max(min(1.05, (rate * max(decay, 1e-9)) ** -0.1), 1 + 1e-6)


class Past:
    """The observation times ``scales``, along backward orbits with ‖Dψʲ‖ ≤ overshoot·rateʲ.

    Taylor arithmetic makes the remainder of an orbit grow faster than ψ moves points apart. On a torus a
    ``shadowed`` orbit avoids that: ψ is applied to polynomials alone, and the growth bound carries their errors.
    Delays end before the first whose derivatives on the box add up to ``widest``.
    """

    def __init__(
        self,
        f: Synchronization,
        scales: Array,
        rate: float,
        budget: Budget,
        *,
        shadowed: bool,
        widest: float = np.inf,
    ) -> None:
        system, self.basis = f.system, monomials(f.system.dimension)
        manifold = system.require_inverse("a proof on a manifold")
        self.charts = atlas.charts(manifold)
        self._chart, self._psi = maps.chart(manifold), maps.inverse_map(system)
        self._omega = maps.observation_map(f.observation, scales)
        bounds = np.array([each.bounds(np.float64).size[:2] for each in f.observation.components])
        self.sizes, self.slopes = bounds.T * scales + FLOOR
        """Bounds on each input and on the norm of its derivative."""
        self.rate, self.overshoot = rate, system.growth.overshoot(rate)
        self._shadowed = shadowed and isinstance(manifold, Torus)
        bending = system.psi.bounds(np.float64).size[2] if self._shadowed else 0.0
        self._constants = np.array(
            [self.sizes.sum(), self.slopes.sum(), rate, self.overshoot, bending, widest]
        )
        # The first use compiles the kernels, which is not the proof's time.
        if not _record.signatures:  # type: ignore[attr-defined]
            with budget.paused(), np.errstate(all="ignore"):
                self.delays(self.charts, np.zeros((1, 3)), budget)

    def models(
        self,
        image: Callable[[Delays], Array],
        count: int,
        boxes: Boxes,
        effects: Array,
        budget: Budget,
        at_once: int = 1024,
    ) -> Array:
        """The ``count`` models that ``image`` makes of each box's delays, as (cells, count, rows)."""
        first, rows = self.basis.terms, self.basis.rows
        batch = max(1, min(at_once, _BATCH_ENTRIES // (len(effects) * len(self.sizes) * rows)))
        models = np.empty((len(boxes), count, rows))

        def fill(start: int) -> None:
            with np.errstate(all="ignore"):
                found = image(self.delays(boxes[start : start + batch], effects, budget))
            known = np.isfinite(found[:, :first]).all(axis=1, keepdims=True) & ~np.isnan(found[:, first:])
            found[:, first:][~known] = np.inf
            models[start : start + batch] = found.transpose(2, 0, 1)

        budget.map(fill, range(0, len(boxes), batch))
        return models

    def delays(self, boxes: Boxes, effects: Array, budget: Budget) -> Delays:
        """Row j of ``effects`` guides the stops: the weight of delay j, and what leaving out the later ones costs."""
        basis, cells, inputs = self.basis, len(boxes), len(self.sizes)
        coordinates = basis.coordinates(boxes.centres, boxes.halves)
        poles = np.zeros_like(coordinates[:1])
        poles[0, 0] = boxes.poles
        points = self._chart(np.concatenate([poles, coordinates]))
        speeds = np.ascontiguousarray(lengths(basis.norms(points)[:, 1:].transpose(1, 2, 0)))
        shapes = [(len(effects), inputs, rows, cells) for rows in (basis.rows, basis.dimension + 1)]
        found = Delays(np.zeros(shapes[0]), np.zeros(shapes[1]), np.zeros(cells, np.int64), speeds)
        # For each cell: the error so far, a tail that is negligible, and the errors of a shadowed orbit.
        state = np.zeros((cells, 2 + 3 * (basis.dimension + 1)))
        state[:, 1] = _NEGLIGIBLE_TAIL * speeds.min(axis=0) ** 3
        errors = lengths(points[:, basis.terms :].T)
        state[:, 2:] = np.hstack([errors, errors, np.vstack([0 * speeds[:1], speeds]).T])
        live = np.flatnonzero(np.isfinite(speeds).all(axis=0))
        points, shadowed = np.ascontiguousarray(points[:, :, live]), self._shadowed
        for j, effect in enumerate(effects):
            if not len(live):
                break
            budget.check_time()
            term = self._omega(points)
            if shadowed:
                points[:, basis.terms :] = 0.0
            points = self._psi(points)
            live, points = _record(
                j, term, points, live, effect, self._constants, shadowed, basis.weights, state, *found
            )
        depth = found.stops.max(initial=0)
        return Delays(found.terms[:depth], found.norms[:depth], found.stops, found.speeds)


_helper = kernel(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)


@_helper
def _polynomial_norms(models: Array, weights: Array) -> Array:
    count, _, cells = models.shape
    norms = np.zeros((count, len(weights), cells))
    for index in range(count):
        for i in range(len(weights)):
            for row in range(weights.shape[1]):
                weight = weights[i, row] * SLACK
                if weight:
                    for cell in range(cells):
                        norms[index, i, cell] += weight * abs(models[index, row, cell])
    return norms


@kernel(error_model="numpy", no_cfunc_wrapper=True)
def _record(
    j: int,
    term: Array,
    points: Array,
    live: Any,
    effect: Array,
    constants: Array,
    shadowed: bool,
    weights: Array,
    state: Array,
    terms: Array,
    norms: Array,
    stops: Any,
    speeds: Array,
) -> tuple[Any, Array]:
    """Keep delay j where it helps, and return the cells that go on with their models of ψʲ⁺¹.

    For each of the q + 1 bounds, a shadowed orbit has in ``state`` the sum of its local errors times powers of
    the rate, the error of its last point, and the norm of that point's polynomial.
    """
    size, slope, rate, overshoot, bending = (
        constants[0],
        constants[1],
        constants[2],
        constants[3],
        constants[4],
    )
    (bounds, first), count = weights.shape, 0
    own, orbit = _polynomial_norms(term, weights), _polynomial_norms(points, weights)
    going, following = np.empty(len(live), np.int64), np.empty(bounds)
    for k in range(len(live)):
        cell, before = live[k], state[live[k], 2 + bounds]
        error = speed = loose = finite = width = 0.0
        limit = size
        for i in range(bounds):
            if shadowed:
                local = length = 0.0
                for axis in range(len(points)):
                    local += points[axis, first + i, k] ** 2
                    length += orbit[axis, i, k] ** 2
                local = (
                    np.sqrt(local)
                    + (bending * before * state[cell, 2 + 2 * bounds + i] if i else 0.0)
                    + FLOOR
                )
                carried = rate * state[cell, 2 + i]
                whole = (overshoot * carried + local) * SLACK
                state[cell, 2 + i], state[cell, 2 + bounds + i] = (carried + local) * SLACK, whole
                state[cell, 2 + 2 * bounds + i] = np.sqrt(length) * SLACK + FLOOR
                for axis in range(len(points)):
                    points[axis, first + i, k] = whole
            square = 0.0
            for axis in range(len(points)):
                square += (orbit[axis, i, k] + points[axis, first + i, k]) ** 2
                loose += points[axis, first + i, k] if i else 0.0
            following[i] = np.sqrt(square) * SLACK + FLOOR
            finite += square
            for index in range(len(term)):
                error += term[index, first + i, k]
                width += own[index, i, k] if i else 0.0
            if i:
                speed, limit = speed + following[i], limit + slope * speeds[i - 1, cell]
        # Past this point the model of the orbit says less than the bound on the tail does.
        if not (error < limit and finite < np.inf and width < constants[5]):
            continue
        for index in range(len(term)):
            for row in range(term.shape[1]):
                terms[j, index, row, cell] = term[index, row, k]
            for i in range(bounds):
                norms[j, index, i, cell] = (own[index, i, k] + term[index, first + i, k]) * SLACK + FLOOR
        stops[cell] = j + 1
        for i in range(1, bounds):
            speeds[i - 1, cell] = following[i]
        state[cell, 0] += effect[0] * error
        if effect[1] + effect[2] * speed > max(state[cell, 0] / 4, state[cell, 1]) and loose < speed / 2:
            going[count] = k
            count += 1
    if count == len(live):
        return live, points
    kept = np.empty((len(points), points.shape[1], count))
    for axis in range(len(points)):
        for row in range(points.shape[1]):
            for k in range(count):
                kept[axis, row, k] = points[axis, row, going[k]]
    for k in range(count):
        going[k] = live[going[k]]
    return going[:count], kept
