"""The multipliers of periodic orbits, recovered from a map learned on the reservoir's states."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from rctheory import systems
from rctheory.campaign.evidence import Effort, Evidence, Figure, Panel, Table
from rctheory.campaign.study import Study
from rctheory.claims.experiments.common import at_most, curve
from rctheory.numerics.whitening import whitening
from rctheory.reservoirs.linear import LinearReservoir
from rctheory.systems.system import PeriodicOrbit
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array

LIMIT = 0.01
_NEARBY = 1e-4
_SYSTEMS = {
    "quick": ("flip", "locked-3"),
    "default": ("north-south", "flip", "locked-3", "product", "quarter-turn", "loxodromic", "mixed-periods"),
}
_SYSTEMS["thorough"] = _SYSTEMS["default"]
Gradient = Callable[[Array], Array]


def run(seed: int, effort: Effort) -> Evidence:
    rng = np.random.default_rng(seed)
    rows, true, learned = [], [], []
    for name in _SYSTEMS[effort]:
        system = systems.get(name)
        reservoir = LinearReservoir.haar(system.least_size + 4, spectral_radius=0.25, rng=rng)
        f = Synchronization(system, systems.random_observation(system, degree=1, rng=rng), reservoir)
        everywhere = global_gradient(f, rng)
        for orbit in system.orbits:
            path = system.trajectory(orbit.point, orbit.period)
            near = multipliers_of(orbit, f, [local_gradient(f, point, rng) for point in path])
            far = multipliers_of(orbit, f, [everywhere] * orbit.period)
            errors = [float(f"{np.abs(found / orbit.multipliers - 1).max():.2g}") for found in (far, near)]
            rows.append([name, orbit.period, _written(orbit.multipliers), _written(far), *errors])
            true += np.abs(orbit.multipliers).tolist()
            learned += np.abs(far).tolist()
    far, near = np.transpose([row[-2:] for row in rows])
    reason = (
        f"one readout for the whole manifold gives the multipliers within {LIMIT:.0%} at {(far <= LIMIT).sum()} "
        f"of {len(rows)} orbits; readouts trained near each orbit are within a relative {near.max():.1g}"
    )
    columns = ["system", "period", "true", "from one readout", "its error", "error of local readouts"]
    ends = np.array([min(true), max(true)])
    series = [
        curve("equal", ends, ends, "dashed"),
        curve("orbits", np.array(true), np.array(learned), "points"),
    ]
    return Evidence(
        at_most("learned-multipliers", far.max(), LIMIT, reason),
        [Table("Multipliers of the inverse map, with relative errors", columns, rows)],
        [
            Figure(
                "learned-multipliers",
                "The moduli of the multipliers, from one readout for each system.",
                [Panel("", "true", "learned", series)],
            )
        ],
    )


def global_gradient(f: Synchronization, rng: np.random.Generator) -> Gradient:
    """The gradient of one readout of Fourier features, trained on all of f(M)."""
    from rctheory.forecast.readouts import FourierReadout

    dimension = f.system.dimension
    readout = FourierReadout(150 if dimension == 1 else 600, ridge=1e-14, rng=rng)
    return _trained(readout, f, f.system.manifold.sample(4 * readout.features, rng=rng), 2 * dimension + 3)


def local_gradient(f: Synchronization, point: Array, rng: np.random.Generator) -> Gradient:
    """The gradient of a cubic readout, trained on the states near f(point)."""
    from rctheory.forecast.readouts import PolynomialReadout

    steps = rng.normal(0, _NEARBY, (100, f.system.dimension))
    points = f.system.manifold.move(np.tile(point, (len(steps), 1)), steps)
    return _trained(PolynomialReadout(3), f, points, f.system.dimension)


def _trained(readout: Any, f: Synchronization, points: Array, components: int) -> Gradient:
    """The readout sees only the leading components of each state, and the next observation."""
    states = f(points)
    mean, matrix = whitening(states)
    matrix = matrix[:, :components]
    readout.fit((states - mean) @ matrix, f.observation(f.system.forward(points)))
    return lambda state: matrix @ readout.jacobian((state[None] - mean) @ matrix)[0]


def multipliers_of(orbit: PeriodicOrbit, f: Synchronization, gradients: list[Gradient]) -> Array:
    """The multipliers under x ↦ Ax + C h(x), in the order of the true ones, given ∇h at each point.

    Df supplies the tangent space at the first point.
    """
    path = f.system.trajectory(orbit.point, orbit.period)
    tangents = start = f.jacobian(path[:1])[0]
    for gradient, state in zip(gradients, f(path), strict=True):
        tangents = f.reservoir.A @ tangents + np.outer(f.reservoir.input_matrix, gradient(state) @ tangents)
    found = 1 / np.linalg.eigvals(np.linalg.lstsq(start, tangents)[0])
    return found[linear_sum_assignment(np.abs(orbit.multipliers[:, None] - found))[1]]


def _written(multipliers: Any) -> str:
    return ", ".join(
        f"{round(value.real, 4) + 0.0:.4f}" + (f"{value.imag:+.4f}i" if abs(value.imag) > 5e-5 else "")
        for value in multipliers
    )


STUDY = Study(
    id="learned-multipliers",
    title="Multipliers of the learned map",
    description="A readout h learns the next observation from states on f(M), which gives the map "
    "x ↦ Ax + C h(x). Along the tangent spaces of f(M), its derivative around each periodic orbit should have "
    "the system's own multipliers. One readout for all of f(M) is judged. It tends to miss where f is close to "
    "singular, as when two multipliers are close, so readouts trained near each orbit are shown beside it.",
    claims=("conjugacy",),
    measurement=True,
    run=run,
)
