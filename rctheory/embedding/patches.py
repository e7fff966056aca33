"""Polynomial models of a sampled map near two points, and how close their images come between the samples."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from rctheory.embedding.sampled_map import FAR, Indices, SampledMap, norm, some_rows
from rctheory.validation import Array

SHARP = 1e-5
"""Whitened images coincide only if the models agree, and are this accurate."""
# For each dimension of a patch, its degree and how many rows it is fitted to.
_SHAPES = {1: (6, 20), 2: (5, 60), 3: (5, 130), 4: (4, 170)}
_THICKEST = 0.02
_MOST_MOVES = 24
# The length of the rows' weights in a value is at most 1 at a sample, and grows fast away from them all.
_AMONG_SAMPLES, _NEAR_SAMPLES = 1.5, 4


@dataclass(frozen=True)
class Patch:
    """The point, the view and the whitened image, in that order, as polynomials on a piece of the attractor."""

    rows: Indices
    places: Array
    """The coordinates of those rows on the patch, whose centre is 0."""
    exponents: Indices
    solver: Array
    """From the monomials of a place to the weight of each row in the value there."""
    coefficients: Array
    errors: Array
    """The largest residual of each column."""

    @classmethod
    def fit(cls, sampled: SampledMap, rows: Indices, places: Array, degree: int) -> Patch:
        exponents = exponents_of(places.shape[1], degree)
        terms = monomials(places, exponents)
        solver = np.linalg.pinv(terms, rcond=1e-12).astype(float, copy=False)
        columns = np.hstack([sampled.points[rows], sampled.view[rows], sampled.white(rows)])
        coefficients = solver @ columns
        errors = np.abs(terms @ coefficients - columns).max(axis=0) + 1e-12
        return cls(rows, places, exponents, solver, coefficients, errors)

    @property
    def dimension(self) -> int:
        return self.places.shape[1]

    def at(self, place: Array) -> tuple[Array, Array, Array]:
        """The columns, their derivatives (columns, dimension), and the weight of each row in them."""
        lowered = np.maximum(self.exponents - np.eye(self.dimension, dtype=int)[:, None], 0)
        terms = (place**self.exponents).prod(axis=1)
        slopes = self.exponents.T * (place**lowered).prod(axis=2)
        return terms @ self.coefficients, (slopes @ self.coefficients).T, terms @ self.solver


Chart = Callable[[SampledMap, int, float], Patch | None]
"""Gives the patch around a row, which should reach at least so far."""


def along_flow(sampled: SampledMap, row: int, reach: float = 0.0) -> Patch:
    """The trajectory itself, as a function of time."""
    last = len(sampled.points) - 1
    step = norm(sampled.points[row] - sampled.points[row - 1 if row else 1])
    stride = int(np.clip(reach / (5 * step + 1e-300), 1, last // 10))
    rows = stride * np.arange(11) + np.clip(row - 5 * stride, 0, last - 10 * stride)
    return Patch.fit(sampled, rows, (rows[:, None] - row) / (5 * stride), 7)


def across_visits(sampled: SampledMap, row: int, reach: float = 0.0) -> Patch | None:
    """The sheet of least dimension through the nearby points of many visits, if there is one."""
    searched = sampled.searched
    distances = norm(sampled.points[searched] - sampled.points[row])
    inner = distances[1:-1]
    visits = (
        np.sort(inner[(inner < distances[:-2]) & (inner <= distances[2:])]) if sampled.is_flow else inner[:0]
    )
    nearest = np.sort(np.partition(distances, min(200, len(distances) - 1))[:200])
    for dimension, (degree, count) in _SHAPES.items():
        if count > len(nearest) or dimension > sampled.points.shape[1]:
            break
        radius = max(nearest[count - 1], *visits[: count // 6][-1:], reach, 1e-9)
        rows = searched.start + np.flatnonzero(distances <= radius)
        rows = rows[some_rows(len(rows), 2 * count)] if len(rows) > 2 * count else rows
        offsets = sampled.points[rows] - sampled.points[row]
        _, spreads, axes = np.linalg.svd(offsets - offsets.mean(axis=0), full_matrices=False)
        if spreads[dimension:].max(initial=0) > 0.5 * spreads[dimension - 1] or not spreads[dimension - 1]:
            continue
        places = offsets @ axes[:dimension].T
        patch = Patch.fit(sampled, rows, places / np.abs(places).max(axis=0), degree)
        if norm(patch.errors[: offsets.shape[1]]) < _THICKEST * radius:
            return patch
    return None


class Approach(NamedTuple):
    """The closest that the images of two distinct places come."""

    finding: Literal["meet", "apart", "unresolved"]
    times: Array
    """The two places as rows, which are fractional along a flow."""
    points: Array
    """The two places, as weighted sums of the rows below."""
    rows: list[Indices]
    weights: list[Array]
    gap: float
    """In the view."""
    dimension: int = 0
    """That of the patches."""
    stalls: int = 0
    """At how many of the places the line between them lies in the sheet, and the map nearly collapses it."""

    @property
    def is_pinch(self) -> bool:
        return self.stalls == 2


def closest_approach(sampled: SampledMap, chart: Chart, pair: Indices) -> Approach | None:
    """Slide both places downhill, from patch to patch. None if the samples there form no patch."""
    found, seen, reach, growth = None, set(), 0.0, 0
    for _ in range(_MOST_MOVES):
        seen.add(tuple(pair))
        first = chart(sampled, pair[0], reach)
        second = first and chart(sampled, pair[1], reach)
        if not first or not second:
            break
        found, wanted = _Meeting(sampled, first, second).approach(is_timed=chart is along_flow)
        pair = found.times.round().astype(int).clip(0, len(sampled.points) - 1)
        if found.finding == "meet" or not wanted or (found.is_pinch and sampled.is_flow):
            break
        reach = max(reach, min(4 * wanted, FAR / 2))
        if tuple(pair) in seen:
            # Samples that lie in clumps or layers hold a polynomial only if the patch spans several.
            if (growth := growth + 1) > 2:
                break
            radius = norm(sampled.points[first.rows] - sampled.points[pair[0]]).max()
            reach = max(reach, 2.2 ** (1 / first.dimension) * radius)
    return found


class _Meeting:
    """Two patches, and a place on each."""

    def __init__(self, sampled: SampledMap, first: Patch, second: Patch) -> None:
        self._patches, self._size = (first, second), sampled.points.shape[1]
        white = self._size + sampled.view.shape[1]
        self._view, self._white = slice(self._size, white), slice(white, None)
        self._place = np.zeros(first.dimension + second.dimension)
        self._gaps, self._slopes, self._weights = self._at(self._place)

    @property
    def _errors(self) -> Array:
        """They grow where a model is far from its samples."""
        first, second = (
            patch.errors * max(norm(row), 1) for patch, row in zip(self._patches, self._weights, strict=True)
        )
        return first + second

    def approach(self, is_timed: bool) -> tuple[Approach, float]:
        """The closest approach and, if the edge of the samples stopped it, how much further it would go."""
        view, images = self._view, slice(self._size, None)
        wanted, left = self._descend(view, np.ones_like(self._errors))
        if norm(self._gaps[view]) < 5 * norm(self._errors[view]):
            self._descend(images, 1 / self._errors)
        is_apart = (np.abs(self._gaps[images]) > 2 * self._errors[images]).any()
        # The sheets may meet just past that edge.
        is_apart &= not (0 < wanted < 4 * FAR and left < 0.2 and norm(self._gaps[: self._size]) > 3 * FAR)
        places = np.split(self._place, [self._patches[0].dimension])
        ends = list(zip(self._patches, places, self._weights, strict=True))
        times = [
            weights @ patch.rows if is_timed else patch.rows[norm(patch.places - place).argmin()]
            for patch, place, weights in ends
        ]
        found = Approach(
            "apart" if is_apart else "meet" if self._is_confirmed(is_timed) else "unresolved",
            np.array(times),
            np.array([patch.at(place)[0][: self._size] for patch, place, _ in ends]),
            [patch.rows for patch in self._patches],
            self._weights,
            float(norm(self._gaps[view])),
            len(places[0]),
            sum(map(self._collapses_chord, np.hsplit(self._slopes, [len(places[0])]))),
        )
        if not is_apart and max(map(norm, self._weights)) > _AMONG_SAMPLES:
            return found, max(wanted, 1e-9)
        return found, wanted if left < 0.6 else 0.0

    def _collapses_chord(self, slopes: Array) -> bool:
        chord, tangents = self._gaps[: self._size], np.linalg.pinv(slopes[: self._size])
        stretches = slopes[self._view] @ tangents
        is_tangent = norm(slopes[: self._size] @ tangents @ chord) > 0.95 * norm(chord)
        return bool(is_tangent and norm(stretches @ chord) < 0.15 * np.linalg.norm(stretches) * norm(chord))

    def _is_confirmed(self, is_timed: bool) -> bool:
        """Whether agreement within the models' errors means a crossing, where it could be a near miss."""
        # A patch that fills the space of the points may bridge the gaps of a fractal.
        is_solid = not is_timed and max(patch.dimension for patch in self._patches) == self._size
        gaps, errors, freedoms = self._gaps[self._white], self._errors[self._white], len(self._place)
        if is_solid or max(map(norm, self._weights)) > _AMONG_SAMPLES or (np.abs(gaps) > 2 * errors).any():
            return False
        if len(errors) > freedoms:
            return bool(np.count_nonzero(errors < SHARP) > freedoms)
        # In so few dimensions, sheets that cross at an angle still cross when each is moved by its error.
        slopes = np.linalg.svd(self._slopes[self._white] / errors[:, None], compute_uv=False)
        return bool(slopes.min() > 10 and norm(gaps / errors) < 0.1)

    def _at(self, place: Array) -> tuple[Array, Array, list[Array]]:
        cut = self._patches[0].dimension
        first, second = self._patches[0].at(place[:cut]), self._patches[1].at(place[cut:])
        return first[0] - second[0], np.hstack([first[1], -second[1]]), [first[2], second[2]]

    def _descend(self, columns: slice, scales: Array) -> tuple[float, float]:
        """Gauss–Newton steps on the scaled gap over the distance, while the places stay distinct and sampled.

        If the edge of the samples stops them: how far the next step would go, and the share of the gap it leaves.
        """
        scales, size = scales[columns], self._size
        for _ in range(12):
            offset, gaps = self._gaps[:size], self._gaps[columns] * scales
            parting = offset @ self._slopes[:size] / max(float(offset @ offset), 1e-300)
            slopes = self._slopes[columns] * scales[:, None] - np.outer(gaps, parting)
            step = np.linalg.lstsq(slopes, -gaps, rcond=1e-6)[0]
            if norm(gaps) < 1e-13 or (left := float(norm(gaps + slopes @ step) / norm(gaps))) >= 0.9:
                break
            wanted, is_hemmed, has_moved = (
                float(norm(np.abs(self._slopes[:size]) @ np.abs(step))),
                False,
                False,
            )
            for trial in self._place + np.outer([1, 0.4, 0.1], step / max(float(np.abs(step).max()), 1)):
                found = self._at(trial)
                distance, gap = norm(found[0][:size]), norm(found[0][columns] * scales)
                if max(map(norm, found[2])) > _NEAR_SAMPLES:
                    is_hemmed = True
                elif has_moved := distance > 0.8 * FAR and gap * norm(offset) < norm(gaps) * distance:
                    self._place, (self._gaps, self._slopes, self._weights) = trial, found
                    break
            if is_hemmed:
                return wanted, left
            if not has_moved:
                break
        return 0.0, 1.0


@cache
def exponents_of(dimension: int, degree: int) -> Indices:
    return np.array(
        [powers for powers in product(range(degree + 1), repeat=dimension) if sum(powers) <= degree]
    )


def monomials(places: Array, exponents: Indices) -> Array:
    powers = np.polynomial.polynomial.polyvander(places, exponents.max())
    return powers[..., np.arange(places.shape[-1]), exponents].prod(axis=-1)
