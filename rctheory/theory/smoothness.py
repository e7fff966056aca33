"""Whether a synchronization is differentiable: on a typical trajectory, and at the worst periodic orbit.

Df is a sum over the past, whose terms shrink as the reservoir forgets (at the rate χ) and grow as the system's
past spreads (at the rate −λ, for its most negative exponent λ). So f is differentiable where χ < λ, and
otherwise has the Hölder exponent χ/λ (Hunt, Ott and Yorke, Phys. Rev. E 55, 4029). All rates are for one step.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from rctheory.reservoirs import LinearReservoir
from rctheory.systems.manifolds import Box
from rctheory.systems.system import PeriodicOrbit, System
from rctheory.theory.conditional import Run
from rctheory.theory.exponents import Spectrum
from rctheory.theory.forgetting import STANDARD_ERRORS
from rctheory.theory.pullback import input_gradients
from rctheory.theory.radius_conditions import readable_limit
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array
from rctheory.verdict import Basis, Outcome, Verdict

_ON_ORBIT, _LONGEST_PERIOD = 2000, 500
# A rough f should have its slope grow by e⁶⁰ over the steps tried, and must show e⁵ in their second half.
_EXPECTED_GROWTH, _CONFIRMED_GROWTH, _MOST_STEPS = 60, 5, 20_000
_SCALES = (0.8, 0.6, 0.45, 0.3, 0.2, 0.1, 0.05)
_SEARCHED, _BLOCKS = 200_000, 1000


@dataclass(frozen=True)
class Rates:
    """χ and λ along one path, with the standard error of their difference."""

    points: Array
    run: Run
    forgetting: float
    contraction: float
    error: float
    orbit: PeriodicOrbit | None = None
    is_regular: bool = False
    """The attractor is a point, a cycle or a torus. Its points do not differ along what contracts, so λ is 0."""

    @classmethod
    def of(cls, points: Array, run: Run, conditional: Spectrum, system: Spectrum) -> Rates:
        error = math.hypot(conditional.errors[0], system.errors[-1])
        return cls(points, run, float(conditional.exponents[0]), float(system.exponents[-1]), error)

    @classmethod
    def regular(cls, points: Array, run: Run, conditional: Spectrum) -> Rates:
        top, error = float(conditional.exponents[0]), float(conditional.errors[0])
        return cls(points, run, top, 0.0, error, is_regular=True)

    @property
    def excess(self) -> float:
        return self.forgetting - self.contraction if self.forgetting > -np.inf else -np.inf

    @property
    def holder(self) -> float:
        if self.excess <= 0:
            return 1.0
        return self.forgetting / self.contraction if self.forgetting < 0 else 0.0


def worst_orbit(f: Synchronization, typical: Rates, rng: np.random.Generator) -> Rates | None:
    """The known periodic orbit or equilibrium at which f is roughest. In a box it must lie on the attractor."""
    system, found = f.system, []
    orbits = [orbit for orbit in system.orbits if orbit.period <= _LONGEST_PERIOD]
    if system.psi is None and orbits:
        path = system.trajectory(typical.points[-1], _SEARCHED)
        orbits = [orbit for orbit in orbits if is_on_attractor(system, orbit, path)]
    for orbit in orbits:
        if not (largest := np.abs(orbit.multipliers).max()) < np.inf:
            continue
        points = np.tile(system.trajectory(orbit.point, orbit.period), (_ON_ORBIT // orbit.period + 1, 1))
        nearest = system.manifold.distance(typical.points, orbit.point).argmin()
        inputs = f.observation(points)
        run = Run.of(f.reservoir, inputs, f.reservoir.drive(inputs, initial=typical.run.states[nearest])[-1])
        chi, error = typical.forgetting, 0.0
        if not isinstance(f.reservoir, LinearReservoir):
            spectrum = run.exponents(1, rng)
            # Batches agree on a periodic path, so what is left is the vector's slow alignment.
            chi, error = float(spectrum.exponents[0]), float(spectrum.errors[0]) + 1 / _ON_ORBIT
        found.append(Rates(points, run, chi, -math.log(largest) / orbit.period, error, orbit))
    return min(found, key=lambda rates: (rates.holder, -rates.excess), default=None)


def is_on_attractor(system: System, orbit: PeriodicOrbit, path: Array) -> bool:
    """Whether a long trajectory comes ever closer to the orbit, or crosses its stable manifold.

    The second finds saddles such as the origin of Lorenz, which trajectories approach very seldom: the nearest
    passes leave along both branches of the unstable manifold.
    """
    box = system.manifold
    assert isinstance(box, Box)
    units = np.array([np.ptp(column) for column in path.T]) + 1e-6 * (box.upper - box.lower)
    distances = np.sqrt((path - orbit.point) ** 2 @ units**-2).reshape(_BLOCKS, -1)
    passes = distances.min(axis=1)
    if passes.min() <= max(1e-6, np.quantile(passes, 0.1) / 5):
        return True
    steps = system.forward_jacobian(system.trajectory(orbit.point, orbit.period))
    values, covectors = np.linalg.eig(np.linalg.multi_dot([*steps.swapaxes(1, 2), np.eye(system.dimension)]))
    unstable = np.abs(values) > 1
    if unstable.sum() != 1 or values[unstable].real < 0 or passes.min() > 0.6 * np.quantile(passes, 0.1):
        return False
    blocks = passes.argsort()[:20]
    nearest = path.reshape(*distances.shape, -1)[blocks, distances[blocks].argmin(axis=1)]
    return len(np.unique(np.sign((nearest - orbit.point) @ covectors[:, unstable].real))) > 1


def smoothness(f: Synchronization, typical: Rates, worst: Rates | None, rng: np.random.Generator) -> Verdict:
    """The parts ``typical`` and, if a periodic orbit is known, ``worst-case``."""
    name, signs = "smoothness", np.sign(np.linalg.det(f.system.forward_jacobian(typical.points[:2000])))
    folds = np.ptp(signs) or not signs.all() or typical.contraction > 0.01
    if f.system.psi is None and folds and not typical.is_regular:
        reason = "the map folds its attractor, so a point has several pasts and no one state"
        advice = "use an invertible map; the states can still determine the point"
        return Verdict(name, Outcome.UNDECIDED, Basis.SAMPLED, reason, advice=advice)
    paths = {"typical": typical} | ({"worst-case": worst} if worst else {})
    proved = f.obstacle(1) is None and (
        not isinstance(f.reservoir, LinearReservoir) or f.reservoir.radius_below(1 / f.system.growth.rate)
    )
    truths = {part: True if proved else _is_smooth(f, rates) for part, rates in paths.items()}
    advice = "" if all(truths.values()) else _advice(f, list(paths.values()), rng)
    space = f.system.manifold
    scales = space.upper - space.lower if isinstance(space, Box) else np.ones(1)
    parts = [
        Verdict(
            part,
            Outcome.of(truths[part]),
            Basis.PROVED if proved else Basis.SAMPLED,
            _described(rates, truths[part], f.system.time_step or 1.0, scales),
            -rates.excess / (f.system.time_step or 1.0),
            _witness(rates, truths[part]),
            "" if truths[part] else advice,
        )
        for part, rates in paths.items()
    ]
    whole = Verdict.all_of(name, parts, margin=min(part.margin or 0.0 for part in parts))
    return replace(whole, reason="; ".join(part.reason for part in parts))


def _is_smooth(f: Synchronization, rates: Rates) -> bool | None:
    if abs(rates.excess) <= STANDARD_ERRORS * rates.error:
        return None
    return True if rates.excess < 0 else False if _slope_diverges(f, rates) else None


def _slope_diverges(f: Synchronization, rates: Rates) -> bool:
    """Whether Df, summed by the chain rule over an ever longer past, really grows as the exponents say.

    It does not if the input never reaches the reservoir's slow directions.
    """
    steps = max(20, math.ceil(_EXPECTED_GROWTH / rates.excess))
    if steps >= (_MOST_STEPS if rates.orbit else len(rates.points)):
        return False
    points, run = rates.points[:steps], rates.run
    if steps > len(points):
        points = points[np.arange(steps) % len(points)]
        run = Run.of(f.reservoir, f.observation(points), run.states[-1])
    backwards = np.linalg.inv(f.system.forward_jacobian(points))
    gradients = input_gradients(f.system, f.observation, points)
    slope, sizes = np.zeros((f.reservoir.size, f.system.dimension)), np.zeros(steps)
    with np.errstate(all="ignore"):
        for t in range(steps - 1):
            slope = f.reservoir.push(run.slopes[t : t + 1], slope @ backwards[t], gradients[t + 1 : t + 2])
            sizes[t] = np.abs(slope).max()
    early, late = np.array_split(sizes, 2)
    return not late.max() <= early.max() * math.exp(_CONFIRMED_GROWTH)


def _advice(f: Synchronization, paths: list[Rates], rng: np.random.Generator) -> str:
    reservoir, limit = f.reservoir, math.exp(min(rates.contraction for rates in paths))
    if isinstance(reservoir, LinearReservoir):
        return f"for a smooth f, use a spectral radius below {readable_limit(limit)}"
    if 1 - np.min(reservoir.leak) >= limit:
        return f"for a smooth f, use a leak above {math.ceil(1000 * (1 - limit)) / 1000:g} and a small spectral radius"
    for scale in _SCALES:
        scaled = type(reservoir)(
            scale * reservoir.A, reservoir.input_matrix, bias=reservoir.bias, leak=reservoir.leak
        )
        tried = (
            (Run.of(scaled, rates.run.inputs[:_ON_ORBIT]).exponents(1, rng), rates) for rates in paths[::-1]
        )
        if all(
            each.exponents[0] + 2 * STANDARD_ERRORS * each.errors[0] < rates.contraction
            for each, rates in tried
        ):
            return f"for a smooth f, multiply A by {scale:g} or less"
    return "for a smooth f, use a larger leak and a much smaller spectral radius"


def _described(rates: Rates, truth: bool | None, unit: float, scales: Array) -> str:
    place = "on this attractor, which is not chaotic," if rates.is_regular else "typically"
    if orbit := rates.orbit:
        is_rounding = np.abs(orbit.point) < 1e-9 * scales
        point = ", ".join(f"{entry:.4g}" for entry in np.where(is_rounding, 0.0, orbit.point))
        place = f"at worst, at ({point})" + f" of period {orbit.period}" * (orbit.period > 1) + ","
    state = {
        True: "is differentiable",
        False: f"has Hölder exponent {rates.holder:.2g}",
        None: "is not shown to be smooth or rough",
    }
    return f"{place} f {state[truth]} (χ = {rates.forgetting / unit:.3g}, λ = {rates.contraction / unit:.3g})"


def _witness(rates: Rates, truth: bool | None) -> dict[str, object]:
    at = {"point": rates.orbit.point.tolist(), "period": rates.orbit.period} if rates.orbit else {}
    # Slow states that the input never reaches make the rates say "rough" of an f that is not.
    is_doubted = truth is None and rates.holder < 0.95
    return {"holder": None if is_doubted else 1.0 if truth else rates.holder, **at}
