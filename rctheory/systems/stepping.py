"""Orbits at compiled speed. Kernels interpret every formula, so a new system needs no compilation."""

from __future__ import annotations

import numpy as np

from rctheory.systems import step_kernels
from rctheory.systems.formula import Formula
from rctheory.systems.manifolds import Torus
from rctheory.systems.step_kernels import OPERATIONS, Indices
from rctheory.validation import Array


def _assembled(formula: Formula, order: int = 0) -> tuple[Indices, Array, Indices]:
    """Rows (operation, target, a, b, c), registers that begin with the inputs, and where the outputs end up.

    All arithmetic is a·b + c, rounded twice, which halves the rows and changes no result.
    """
    program, constants = formula.compiled(order, np.float64)
    one = max(len(formula.variables), program.schedule[-1][0] + 1)
    zero, registers = one + 1, np.zeros(one + 2)
    registers[one], registers[zero] = 1.0, -0.0
    products: dict[int, tuple[int, int]] = {}
    rows = []
    for slot, name, first, second, _ in program.schedule:
        if name == "constant":
            registers[slot] = constants[first]
        elif name in ("*", "square"):
            products[slot] = first, second
            rows.append((0, slot, first, second, zero))
        elif name == "+":
            first, second = (second, first) if second in products else (first, second)
            rows.append((0, slot, *products.get(first, (first, one)), second))
        elif name != "input":
            rows.append((OPERATIONS.index(name), slot, first, first, first))
    needed, kept = set(program.outputs), []
    for row in reversed(rows):
        if row[1] in needed:
            needed.update(row[2:])
            kept.append(row)
    return np.array(kept[::-1], np.uint32).reshape(-1, 5), registers, np.array(program.outputs, np.uint32)


def iterate_map(formula: Formula, start: Array, path: Array, discard: int) -> None:
    angles = isinstance(formula.manifold, Torus)
    step_kernels.iterate(*_assembled(formula), angles, 0.0, 0, np.array(start), discard, path, path[:0])


def iterate_with_jacobians(formula: Formula, start: Array, steps: int) -> tuple[Array, Array]:
    """An orbit and the Jacobian at each of its points, which share most of their work."""
    size, angles = len(start), isinstance(formula.manifold, Torus)
    path, entries = np.empty((steps, size)), np.empty((steps, size**2))
    step_kernels.iterate(*_assembled(formula, 1), angles, 0.0, 0, np.array(start), 0, path, entries)
    return path, entries.reshape(steps, size, size)


def iterate_flow(field: Formula, h: float, substeps: int, start: Array, path: Array, discard: int) -> None:
    step_kernels.iterate(*_assembled(field), False, h, substeps, np.array(start), discard, path, path[:0])


def flow_jet(field: Formula, h: float, substeps: int, points: Array) -> list[Array]:
    """The images and the Jacobians of the RK4 map."""
    count, size = points.shape
    images, jacobians = np.empty((count, size)), np.empty((count, size, size))
    step_kernels.flow_jet(*_assembled(field, 1), h, substeps, np.array(points, order="C"), images, jacobians)
    return [images, jacobians]


def iterate_inverse(formula: Formula, guesses: Array, start: Array, path: Array, discard: int) -> bool:
    """The orbit under the inverse of a torus map, and whether it was found.

    ``guesses`` are the preimages of a regular grid, from which Newton's method starts.
    """
    return step_kernels.iterate_inverse(*_assembled(formula, 1), guesses, np.array(start), discard, path)
