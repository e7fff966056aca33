"""What is read along a few forward steps of an orbit, as Taylor models of its first point."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rctheory.numerics.soundness import FLOOR, ROUNDING, SLACK
from rctheory.proof import atlas
from rctheory.proof.atlas import Boxes
from rctheory.proof.budget import Budget
from rctheory.proof.cover import Cover
from rctheory.proof.monomials import Monomials
from rctheory.proof.tape import Node, Tape
from rctheory.proof.tree import Tree
from rctheory.systems.manifolds import Box
from rctheory.systems.observations import Observation
from rctheory.systems.system import System
from rctheory.validation import Array

BATCH = 1024
basis_of = cache(Monomials)

Reading = Literal["inputs", "start", "end", "first input"]


@dataclass(frozen=True)
class Question:
    """Whether one reading of ``length`` consecutive points of an orbit determines another."""

    known: Reading
    wanted: Reading
    length: int


class Observed:
    """A system in a box and its observation, each output of which is multiplied by its entry of ``scales``."""

    def __init__(self, system: System, observation: Observation, scales: Array) -> None:
        assert isinstance(system.manifold, Box)
        self.system, self.observation, self.scales, self.box = system, observation, scales, system.manifold
        self.widths = self.box.upper - self.box.lower
        self.charts = atlas.box_chart(self.box.lower, self.box.upper)
        self._tapes: dict[tuple[str, Monomials], Tape] = {}

    def orbit(self, basis: Monomials, centres: Array, halves: Array, budget: Budget) -> Iterator[Array]:
        """Models (q, rows, cells) of u, φ(u), φ²(u), … for u in each box."""
        step, points = self._tape("step", basis, self.system.phi), basis.coordinates(centres, halves)
        while True:
            yield points
            budget.check_time()
            points = step(points)

    def tangents(self, points: Array, budget: Budget) -> Iterator[Array]:
        """The same for points: row 0 holds the value, and the next q rows its derivatives."""
        return self.orbit(basis_of(self.box.dimension, 1), points, np.ones_like(points), budget)

    def inputs(self, basis: Monomials, points: Array) -> Array:
        """Models of the scaled observation."""
        formula = self.observation.formula  # type: ignore[attr-defined]
        return self._tape("inputs", basis, formula, self.scales)(points)

    def _tape(self, name: str, basis: Monomials, mapping: Any, scales: Sequence[float] | Any = None) -> Tape:
        def function(*nodes: Node) -> list[Node]:
            values = mapping.run(nodes, nodes[0].tape.node, lambda name, node: node.apply(name))
            return values if scales is None else [x * s for x, s in zip(values, scales, strict=True)]

        if (name, basis) not in self._tapes:
            self._tapes[name, basis] = Tape(basis, self.box.dimension, function)
        return self._tapes[name, basis]


class Window:
    """The enclosed map u ↦ the known reading, whose pairs are measured by the wanted reading."""

    def __init__(self, observed: Observed, question: Question, order: int) -> None:
        self.observed, self.question = observed, question
        q, p = observed.box.dimension, len(observed.scales)
        self.basis, self.charts = basis_of(q, order), observed.charts
        sizes = {"inputs": p * question.length, "first input": p, "start": q, "end": q}
        self.whitening, self.measured = np.eye(sizes[question.known]), sizes[question.wanted]

    def models(self, boxes: Boxes, budget: Budget) -> Array:
        """See ``EnclosedMap.models``."""
        basis = self.basis
        models = np.empty((len(boxes), len(self.whitening) + self.measured, basis.rows))

        def fill(part: slice) -> None:
            orbit = self.observed.orbit(basis, boxes.centres[part], boxes.halves[part], budget)
            rows = np.concatenate(self._read(basis, orbit)[:2])
            padded = (rows[:, basis.terms :] + ROUNDING * basis.norms(rows)) * SLACK + FLOOR
            rows[:, basis.terms :] = np.nan_to_num(padded, nan=np.inf, posinf=np.inf)
            models[part] = rows.transpose(2, 0, 1)

        in_batches(fill, len(boxes), budget)
        return models

    def jets(self, points: Array, budget: Budget) -> tuple[Array, Array, NDArray[np.bool_]]:
        """Both readings as (P, size, 1 + q) values and derivatives, and which orbits stay in the box."""
        q = self.basis.dimension
        known, wanted, path = self._read(basis_of(q, 1), self.observed.tangents(points, budget))
        known, wanted = (rows[:, : 1 + q].transpose(2, 0, 1) for rows in (known, wanted))
        inside = np.logical_and.reduce(self.observed.box.contains(path.swapaxes(1, 2)))
        for jet in (known, wanted):
            inside &= (abs(jet) < 1e140).all(axis=(1, 2))
        return known, wanted, inside

    def _read(self, basis: Monomials, orbit: Iterator[Array]) -> tuple[Array, Array, Array]:
        path = [next(orbit) for _ in range(self.question.length)]

        def reading(name: Reading) -> Array:
            if name in ("start", "end"):
                return path[0 if name == "start" else -1]
            # The newest input comes first, as it does in the series for the state.
            points = path[::-1] if name == "inputs" else path[:1]
            return np.concatenate([self.observed.inputs(basis, point) for point in points])

        return reading(self.question.known), reading(self.question.wanted), np.array([x[:, 0] for x in path])


class WindowCover(Cover):
    def __init__(self, window: Window, budget: Budget, tree: Tree) -> None:
        super().__init__(window, budget, tree, window.measured)

    def _shapes_of(self, models: Array) -> Array:
        # A reading can be exactly linear, and least squares would then weigh it so highly as to lose the others.
        shapes, slopes = super()._shapes_of(models), models[:, :, 1 : 1 + self.source.basis.dimension]
        np.einsum("pii->pi", shapes)[:] += 1e-8 * np.square(slopes).sum(axis=2)
        return shapes


def in_batches(work: Callable[[slice], None], count: int, budget: Budget) -> None:
    """Share out ``count`` cells. Overflow is expected, and leaves infinite remainders."""

    def quietly(start: int) -> None:
        with np.errstate(all="ignore"):
            work(slice(start, start + BATCH))

    budget.map(quietly, range(0, count, BATCH))


def extent(basis: Monomials, models: Array) -> tuple[Array, Array]:
    """Bounds below and above on the values of models (…, rows, cells); NaN where nothing is known."""
    centre = models[..., 0, :]
    spread = (abs(models[..., 1 : basis.terms + 1, :]).sum(axis=-2) + ROUNDING * abs(centre)) * SLACK + FLOOR
    return centre - spread, centre + spread
