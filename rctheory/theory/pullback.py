"""The synchronization of a contracting reservoir, found by running it from the far past of each point."""

from __future__ import annotations

import math

import numpy as np

from rctheory.numerics.powers import MAX_TERMS
from rctheory.reservoirs import Reservoir
from rctheory.systems.observations import Observation
from rctheory.systems.system import System
from rctheory.validation import Array

_ENTRIES_AT_ONCE = 2**22


def forgetting_time(ratio: float, share: float) -> int:
    """The steps after which a geometric series of this ratio has at most ``share`` of its first term left."""
    steps = math.log(min(share, 0.5) * (1 - ratio)) / math.log(max(ratio, 1e-3))
    if steps > MAX_TERMS:
        raise ValueError(f"reservoir: it does not forget within {MAX_TERMS:,} steps; make it contract faster")
    return math.ceil(steps)


def pulled_back(
    system: System,
    observation: Observation,
    reservoir: Reservoir,
    points: Array,
    order: int,
    depth: int,
    initial: Array | None = None,
) -> Array:
    """The states (P, N) after the last ``depth`` observations or, for order 1, their derivatives (P, N, q).

    The runs begin at rest, or at the rows of ``initial``.
    """
    count = max(1, _ENTRIES_AT_ONCE // (depth * points.shape[1] + 8 * reservoir.size))
    result = np.empty((len(points), reservoir.size, *[system.dimension] * order))
    for start in range(0, len(points), count):
        orbit = [points[start : start + count]]
        for _ in range(depth - 1):
            orbit.append(system.inverse(orbit[-1]))
        states = (
            np.zeros((len(orbit[0]), reservoir.size)) if initial is None else initial[start : start + count]
        )
        tangents = np.zeros((*states.shape, system.dimension))
        for visited in reversed(orbit):
            inputs = observation(visited)
            if order:
                before = tangents @ system.inverse_jacobian(visited)
                moved = input_gradients(system, observation, visited)
                tangents = reservoir.push(reservoir.slopes(states, inputs)[None], before, moved[None])
            states = reservoir.step(states, inputs)
        result[start : start + count] = tangents if order else states
    return result


def input_gradients(system: System, observation: Observation, points: Array) -> Array:
    """Dω (P, d, q), along the frame at each point."""
    gradients = observation.jet(points, 1)[1].reshape(len(points), observation.outputs, -1)
    return gradients @ system.manifold.frame(points)
