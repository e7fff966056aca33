"""Weighted sums of the past observations ω(ψʲm), and of their derivatives."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from rctheory.systems.observations import Observation
from rctheory.systems.system import System
from rctheory.validation import Array

_VISITS_AT_ONCE = 8192
# Many points at once keep NumPy's loops long. Wide states need many delays at once instead, for BLAS.
_MOST_POINTS, _FEWEST_POINTS, _STATES_AT_ONCE = 4096, 256, 2**16


def filtered_delays(
    system: System,
    observation: Observation,
    points: NDArray,
    coefficients: Mapping[int, Array],
    rate: float,
    sum_type: type = np.float64,
) -> dict[int, Array]:
    """For each order k, Σ_j coefficients[k][j] · Dᵏ(ω∘ψʲ) / rate^(kj).

    Orbits are followed in the precision of ``points``, and terms are added in ``sum_type``. The coefficient
    arrays share one shape (J, N). Results have shapes (P, N), (P, N, q) and (P, N, q, q).
    """
    terms, size = next(iter(coefficients.values())).shape
    results = {k: np.empty((len(points), size, *[system.dimension] * k)) for k in coefficients}
    count = min(max(_STATES_AT_ONCE // max(size, 1), _FEWEST_POINTS), _MOST_POINTS)
    for start in range(0, len(points), count):
        chunk = slice(start, start + count)
        totals: dict[int, NDArray] = {
            k: np.zeros((*results[k].shape[1:], len(points[chunk])), sum_type) for k in coefficients
        }
        for steps, jets in _delay_jets(system, observation, points[chunk], terms, max(coefficients), rate):
            for k, total in totals.items():
                total += np.tensordot(
                    coefficients[k][steps], jets[k].astype(sum_type, copy=False), axes=(0, 0)
                )
        for k, total in totals.items():
            results[k][chunk] = np.moveaxis(total, -1, 0)
    return results


def _delay_jets(
    system: System, observation: Observation, points: NDArray, terms: int, order: int, rate: float
) -> Iterator[tuple[slice, list[NDArray]]]:
    """Blocks of delays j, with Dᵏ(ω∘ψʲ) / rate^(kj) for each k. Points come last, to keep loops long."""
    manifold, count = system.manifold, len(points)
    # Derivatives of ψʲ in normal coordinates at each point, over rateʲ and rate²ʲ.
    first = np.moveaxis(manifold.frame(points), 0, -1)
    second = -manifold.curvature * np.einsum("pa,ij->aijp", points, np.eye(manifold.dimension))
    span = max(1, _VISITS_AT_ONCE // count)
    for start in range(0, terms, span):
        orbit = np.empty((min(span, terms - start), *points.shape), points.dtype)
        for visited in orbit:
            visited[:] = points
            points = manifold.wrap(system.psi.jet(points, 0)[0])
        visits = orbit.reshape(-1, manifold.coordinates)
        omega = [_by_delay(entry, count) for entry in observation.jet(visits, order)]
        jets = omega[:1]
        if order > 0:
            psi = [_by_delay(entry, count) for entry in system.psi.jet(visits, order)[1:]]
            firsts = np.empty((len(orbit), *first.shape), points.dtype)
            for j, step in enumerate(psi[0] / rate):
                firsts[j], first = first, np.einsum("abp,bip->aip", step, first)
            jets.append(np.einsum("tap,taip->tip", omega[1], firsts))
        if order > 1:
            bends = np.einsum("tcabp,taip,tbjp->tcijp", psi[1], firsts, firsts)
            seconds = np.empty_like(bends)
            for j, step in enumerate(psi[0]):
                seconds[j], second = second, (np.einsum("abp,bijp->aijp", step, second) + bends[j]) / rate**2
            curved = np.einsum("tabp,taip,tbjp->tijp", omega[2], firsts, firsts)
            jets.append(curved + np.einsum("tap,taijp->tijp", omega[1], seconds))
        yield slice(start, start + len(orbit)), jets


def _by_delay(values: NDArray, count: int) -> NDArray:
    """(delays·P, …) as (delays, …, P)."""
    return np.ascontiguousarray(np.moveaxis(values.reshape(-1, count, *values.shape[1:]), 1, -1))
