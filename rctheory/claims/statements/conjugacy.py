"""An embedding carries the dynamics into the reservoir, where regression can learn it."""

from typing import Any

import numpy as np

from rctheory import systems
from rctheory.claims.case import COVERED_SYSTEMS, Case, Domain, case_claim
from rctheory.claims.judging import all_within, within
from rctheory.numerics.whitening import whitening
from rctheory.systems.system import PeriodicOrbit
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array
from rctheory.verdict import Basis, Outcome, Verdict

_HELD_OUT = 300
# As shares of the target's spread. In between, regression may just have had too few samples.
_LEARNED, _NOT_A_FUNCTION = 0.1, 0.5


def judge(case: Case) -> Verdict:
    from sklearn.neighbors import KNeighborsRegressor

    from rctheory.forecast.readouts import FourierReadout

    f = case.synchronization()
    errors = _held_out_errors(f, case.points(1500), FourierReadout(250, ridge=1e-9, rng=case.seed))
    if errors.max() >= _LEARNED:
        # Where f(M) is tightly folded, a local method needs far less than a smooth one.
        errors = _held_out_errors(f, case.points(12_000), KNeighborsRegressor(1))
    learned = [_learned("the next observation", errors[0]), _learned("the hidden state", errors[1:].max())]
    return all_within("conjugacy", *learned, *(_same_multipliers(f, orbit) for orbit in f.system.orbits))


def _held_out_errors(f: Synchronization, points: Array, readout: Any) -> Array:
    """The median error, in standard deviations, of the next observation and of each hidden coordinate.

    The median, because the few held-out states in thinly sampled parts of f(M) would decide a mean.
    """
    system, states = f.system, f(points)
    mean, matrix = whitening(states)
    states = (states - mean) @ matrix[:, : 2 * system.dimension + 3]
    targets = np.column_stack([f.observation(system.forward(points)), system.manifold.in_space(points)])
    readout.fit(states[_HELD_OUT:], targets[_HELD_OUT:])
    misses = readout.predict(states[:_HELD_OUT]) - targets[:_HELD_OUT]
    return np.median(np.abs(misses), axis=0) / targets.std(axis=0)


def _learned(target: str, error: float) -> Verdict:
    outcome = Outcome.of(True if error < _LEARNED else False if error > _NOT_A_FUNCTION else None)
    reason = f"{target} has a median held-out error of {error:.3g} standard deviations"
    advice = "train on more states" if outcome == Outcome.UNDECIDED else ""
    return Verdict(target, outcome, Basis.SAMPLED, reason, _LEARNED / max(error, 1e-20), advice=advice)


def _same_multipliers(f: Synchronization, orbit: PeriodicOrbit) -> Verdict:
    """Tangent vectors of f(M), carried around the orbit by the reservoir's own update."""
    system, (A, C) = f.system, (f.reservoir.A, f.reservoir.C)
    path = system.trajectory(orbit.point, orbit.period + 1)
    gradients = f.observation.jet(path, 1)[1][:, None] @ system.manifold.frame(path)
    tangents = start = f.jacobian(path[:1])[0]
    moved = np.eye(system.dimension)
    for step, gradient in zip(system.forward_jacobian(path[:-1]), gradients[1:], strict=True):
        moved = step @ moved
        tangents = A @ tangents + C[:, None] * (gradient @ moved)
    found = 1 / np.linalg.eigvals(np.linalg.lstsq(start, tangents)[0])
    return within("the multipliers on f(M)", np.abs(found[:, None] - orbit.multipliers).min(axis=0), 1e-6)


CLAIM = case_claim(
    id="conjugacy",
    title="The dynamics can be learned",
    statement="An embedding carries φ to a map on f(M) with the same multipliers and Lyapunov exponents, so the "
    "hidden state and the next observation are functions of the reservoir's state.",
    method="A ridge readout on random Fourier features, or else the nearest of many states, must predict "
    "both on held-out states, with a median error "
    "under a tenth of a standard deviation, and the map on f(M) must have the system's multipliers.",
    depends_on=("thm-4.5",),
    trials={"quick": 6, "default": 100, "thorough": 1500},
    domain=Domain(
        tuple(name for name in COVERED_SYSTEMS if systems.get(name).dimension < 3),
        ("haar",),
        order=2,
        shares=(0.3, 0.6),
        least_size="theorem",
        spare_sizes=(2, 4),
    ),
    judge=judge,
)
