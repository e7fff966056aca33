"""The multipliers of periodic orbits, recovered from a map learned on the reservoir's states."""

from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from rctheory import systems
from rctheory.claims.evidence import Effort, Figure, Finding, Panel, Table
from rctheory.claims.experiments.common import at_most, curve
from rctheory.numerics.whitening import whitening
from rctheory.reservoirs.linear import LinearReservoir
from rctheory.systems.system import PeriodicOrbit
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array

LIMIT = 0.01
_CIRCLES = ("north-south", "flip", "locked-3")
_SYSTEMS = {
    "quick": ("north-south", "flip"),
    "default": (*_CIRCLES, "product", "quarter-turn", "loxodromic"),
    "thorough": (*_CIRCLES, "product", "quarter-turn", "loxodromic", "mixed-periods"),
}


def run(seed: int, effort: Effort) -> Finding:
    rng = np.random.default_rng(seed)
    rows, true, learned = [], [], []
    for name in _SYSTEMS[effort]:
        system = systems.get(name)
        reservoir = LinearReservoir.haar(system.least_size + 4, spectral_radius=0.6, rng=rng)
        f = Synchronization(system, systems.random_observation(system, degree=1, rng=rng), reservoir)
        for orbit, found in zip(system.orbits, learned_multipliers(f, rng), strict=True):
            error = float(f"{np.abs(found / orbit.multipliers - 1).max():.2g}")
            rows.append([name, orbit.period, _written(orbit.multipliers), _written(found), error])
            true += np.abs(orbit.multipliers).tolist()
            learned += np.abs(found).tolist()
    worst = float(np.max([row[-1] for row in rows]))
    reason = (
        f"at {len(rows)} orbits, the learned multipliers are within a relative {worst:.1g} of the true ones"
    )
    ends = np.array([min(true), max(true)])
    series = [
        curve("equal", ends, ends, "dashed"),
        curve("orbits", np.array(true), np.array(learned), "points"),
    ]
    return Finding(
        at_most("learned-multipliers", worst, LIMIT, reason),
        [
            Table(
                "Multipliers of the inverse map",
                ["system", "period", "true", "learned", "relative error"],
                rows,
            )
        ],
        [
            Figure(
                "learned-multipliers",
                "The moduli of the multipliers.",
                [Panel("", "true", "learned", series)],
            )
        ],
    )


def learned_multipliers(f: Synchronization, rng: np.random.Generator) -> list[Array]:
    """Each orbit's multipliers under x ↦ Ax + C h(x), in the order of the true ones.

    The readout h sees only pairs of a state and the next observation. Df supplies the tangent spaces.
    """
    from rctheory.forecast.readouts import FourierReadout

    system = f.system
    features = 150 if system.dimension == 1 else 600
    points = system.manifold.sample(5 * features, rng=rng)
    states = f(points)
    mean, matrix = whitening(states, floor=1e-6)
    matrix = matrix[:, : 2 * system.dimension + 3]
    readout = FourierReadout(features, ridge=1e-12, rng=rng)
    readout.fit((states - mean) @ matrix, f.observation(system.forward(points)))
    return [
        _around(orbit, f, lambda x: readout.jacobian((x - mean) @ matrix) @ matrix.T)
        for orbit in system.orbits
    ]


def _around(orbit: PeriodicOrbit, f: Synchronization, gradient: Any) -> Array:
    path = f.system.trajectory(orbit.point, orbit.period)
    tangents = start = f.jacobian(path[:1])[0]
    for slope in gradient(f(path)):
        tangents = f.reservoir.A @ tangents + np.outer(f.reservoir.C, slope @ tangents)
    found = 1 / np.linalg.eigvals(np.linalg.lstsq(start, tangents)[0])
    return found[linear_sum_assignment(np.abs(orbit.multipliers[:, None] - found))[1]]


def _written(multipliers: Any) -> str:
    return ", ".join(
        f"{value.real:.4f}" + (f"{value.imag:+.4f}i" if abs(value.imag) > 5e-5 else "")
        for value in multipliers
    )
