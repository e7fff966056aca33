"""A chart, ψ and ω as functions from Taylor models to Taylor models."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial, reduce
from operator import add, mul

import numpy as np

from rctheory.numerics.ball import PI, Ball
from rctheory.numerics.soundness import FLOOR, SLACK
from rctheory.proof import atlas
from rctheory.proof.monomials import monomials
from rctheory.proof.tape import Node, Tape, traced
from rctheory.systems.custom import FormulaObservation
from rctheory.systems.formula import Formula
from rctheory.systems.manifolds import Manifold
from rctheory.systems.observations import Observation, PolynomialObservation, TrigObservation
from rctheory.systems.system import System
from rctheory.validation import Array

ModelMap = Callable[[Array], Array]


@lru_cache(maxsize=8)
def chart(manifold: Manifold) -> Tape:
    """From the pole and the coordinates in a chart to the manifold's coordinates."""
    return Tape(monomials(manifold.dimension), 1 + manifold.dimension, partial(atlas.place, manifold))


@lru_cache(maxsize=64)
def inverse_map(system: System) -> ModelMap:
    basis, count = monomials(system.dimension), system.manifold.coordinates
    if isinstance(system.psi, Formula):
        return Tape(basis, count, traced(system.psi))
    assert isinstance(system.phi, Formula)
    phi = traced(system.phi)

    def miss(*nodes: Node) -> list[Node]:
        guess, target, turns = (nodes[start : start + count] for start in (0, count, 2 * count))
        return [x + y * -1 + k * (2 * PI) for x, y, k in zip(target, phi(*guess), turns, strict=True)]

    return partial(_solve, system, Tape(basis, 3 * count, miss))


def _solve(system: System, miss: Tape, target: Array) -> Array:
    """ψ(target): a polynomial y from Newton's method, with remainders from e = target − φ(y) + 2πk.

    With w = φ(y), the error is ψ(w + e) − ψ(w). So it is at most L|e|, and its derivatives at most
    L|∂e| + K|e||∂w|, where L and K bound the first two derivatives of ψ and |∂w| ≤ |∂ target| + |∂e|.
    """
    basis = monomials(system.dimension)
    centres = target[:, 0].T
    start, slopes = system.psi.jet(centres, 1)
    guess, turns = np.zeros_like(target), np.zeros_like(target)
    guess[:, 0] = start.T
    turns[:, 0] = np.rint((system.phi.jet(start, 0)[0] - centres).T / (2 * np.pi))
    # Each step makes one more degree right.
    for _ in range(basis.order):
        error = miss(np.concatenate([guess, target, turns]))
        guess[:, : basis.terms] += np.einsum("pab,brp->arp", slopes, error[:, : basis.terms])
    sizes = basis.norms(miss(np.concatenate([guess, target, turns]))).sum(axis=0)
    speeds = basis.norms(target).sum(axis=0) + sizes
    remainders = system.growth.lipschitz * sizes
    remainders[1:] += system.psi.bounds(np.float64).size[2] * sizes[0] * speeds[1:]
    guess[:, basis.terms :] = remainders * SLACK + FLOOR
    return guess


def observation_map(observation: Observation, scales: Array) -> Tape:
    """Each output of ω times its entry of ``scales``."""
    if type(observation) not in _OBSERVATIONS:
        raise ValueError(
            f"observation must be a {', '.join(kind.__name__ for kind in _OBSERVATIONS)} to be enclosed"
        )
    manifold, function = observation.manifold, partial(_OBSERVATIONS[type(observation)], observation, scales)
    return Tape(monomials(manifold.dimension), manifold.coordinates, function)


def _waves(omega: TrigObservation, scales: Array, *angles: Node) -> list[Node]:
    terms = (
        reduce(add, (x * k for x, k in zip(angles, row, strict=True) if k), angles[0].tape.node(phase))
        for row, phase in zip(omega.frequencies, omega.phases, strict=True)
    )
    scaled = zip(terms, Ball(omega.amplitudes) * scales, strict=True)
    return [reduce(add, (angle.apply("cos") * amplitude for angle, amplitude in scaled))]


def _polynomial(omega: PolynomialObservation, scales: Array, *point: Node) -> list[Node]:
    terms = (
        reduce(mul, (point[axis] for axis in np.repeat(range(3), row)), point[0].tape.node(coefficient))
        for row, coefficient in zip(omega.exponents, Ball(omega.coefficients) * scales, strict=True)
    )
    return [reduce(add, terms)]


def _formula(omega: FormulaObservation, scales: Array, *point: Node) -> list[Node]:
    return list(map(mul, traced(omega.formula)(*point), scales))


_OBSERVATIONS: dict[type, Callable[..., list[Node]]] = {
    TrigObservation: _waves,
    PolynomialObservation: _polynomial,
    FormulaObservation: _formula,
}
