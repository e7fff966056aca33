"""Synchronizations that are not embeddings, by construction or by topology."""

from collections.abc import Callable
from functools import partial

import numpy as np

import rctheory as rc

CIRCLES = ("rotation", "north-south", "locked-3", "flip")
SURFACES = ("translation-2", "skew", "product", "quarter-turn", "mixed-periods", "jordan-node", "loxodromic")


def draw(name: str, rng: np.random.Generator, size: int | None = None) -> rc.Synchronization:
    """Spectral radius 0.4, an observation of degree 2 and, by default, N up to 3 above the theorem's least."""
    system = rc.systems.get(name)
    size = size or system.least_size + int(rng.integers(4))
    reservoir = rc.LinearReservoir.random(size, spectral_radius=0.4, rng=rng)
    return rc.Synchronization(system, rc.systems.random_observation(system, rng=rng), reservoir)


def constrained(
    f: rc.Synchronization,
    constraint: Callable[[rc.Synchronization], np.ndarray],
    rng: np.random.Generator,
    offset: float = 0.0,
) -> rc.Synchronization:
    """f with a random observation for which the linear ``constraint`` has ``offset`` times its usual size."""
    degree = f.reservoir.size // 2 + 2 if f.system.dimension == 1 else 3
    template = rc.systems.random_observation(f.system, degree=degree, rng=0)
    on_sphere = isinstance(template, rc.PolynomialObservation)

    def observed(c: np.ndarray) -> rc.Synchronization:
        if on_sphere:
            omega = rc.PolynomialObservation(template.exponents, c)
        else:
            omega = rc.TrigObservation(
                template.frequencies, np.hypot(*c.reshape(2, -1)), np.arctan2(*c.reshape(2, -1))
            )
        return rc.Synchronization(f.system, omega, f.reservoir, tol=1e-15)

    count = len(template.exponents) if on_sphere else 2 * len(template.frequencies)
    matrix = np.array([constraint(observed(c)) for c in np.eye(count)]).T
    start = rng.standard_normal(count)
    return observed(start - (1 - offset) * np.linalg.lstsq(matrix, matrix @ start)[0])


def _any_draw(rng: np.random.Generator, transversal: bool = False) -> rc.Synchronization:
    """With N = 2q a double point is transversal, so it survives the rounding of the coefficients."""
    name = rng.choice(CIRCLES if rng.random() < 0.85 else SURFACES)
    return draw(name, rng, 2 * rc.systems.get(name).dimension if transversal else None)


def double_point(
    rng: np.random.Generator, offset: float = 0.0, transversal: bool = False
) -> rc.Synchronization:
    """Two random points have the same image, up to the rounding of the observation's coefficients."""
    f = _any_draw(rng, transversal)
    points = f.system.manifold.sample(2, rng=rng)
    return constrained(f, lambda g: np.subtract(*g(points)), rng, offset)


def rank_drop(rng: np.random.Generator) -> rc.Synchronization:
    f = _any_draw(rng)
    point, direction = f.system.manifold.sample(1, rng=rng), rng.standard_normal(f.system.dimension)
    return constrained(f, lambda g: g.jacobian(point)[0] @ direction, rng)


def small_loop(rng: np.random.Generator, transversal: bool = False) -> rc.Synchronization:
    """A double point whose two points are closer than those of a grid of 10⁴."""
    f = _any_draw(rng, transversal)
    manifold = f.system.manifold
    point, direction = manifold.sample(1, rng=rng), rng.standard_normal((1, manifold.dimension))
    step = (manifold.volume / 1e4) ** (1 / manifold.dimension) / 2 * direction / np.linalg.norm(direction)
    return constrained(f, lambda g: (g(point) - g(manifold.move(point, step)))[0], rng)


def hidden_ripple(rng: np.random.Generator) -> rc.Synchronization:
    """An ellipse with 10⁴ small loops, which vanish on every grid of 10⁴ evenly spaced points."""
    omega = rc.TrigObservation([[1], [10_000]], [1, rng.uniform(5e-4, 1e-3)], rng.uniform(-3, 3, 2))
    reservoir = rc.LinearReservoir.random(2, spectral_radius=0.4, rng=rng)
    return rc.Synchronization(rc.systems.get("rotation"), omega, reservoir)


def symmetric(rng: np.random.Generator) -> rc.Synchronization:
    """An observation that a symmetry of the system leaves alone: θ ↦ θ + π, or θ ↦ −θ."""
    f = draw(
        rng.choice(
            ["rotation", "flip", "north-south", "translation-2", "quarter-turn"], p=[0.3] * 3 + [0.05] * 2
        ),
        rng,
    )
    omega = f.observation
    if f.system.name in ("north-south", "quarter-turn"):
        omega = rc.TrigObservation(omega.frequencies, omega.amplitudes, 0 * omega.phases)
    else:
        omega = rc.TrigObservation(2 * omega.frequencies, omega.amplitudes, omega.phases)
    return rc.Synchronization(f.system, omega, f.reservoir)


def too_few_coordinates(rng: np.random.Generator) -> rc.Synchronization:
    """No compact manifold of dimension q embeds in ℝ^q."""
    f = _any_draw(rng)
    return draw(f.system.name, rng, f.system.dimension)


def scalar_node(rng: np.random.Generator) -> rc.Synchronization:
    return draw("scalar-node", rng)


# These stay non-embeddings when their coefficients are rounded.
EXACT = {
    "double point, N = 2q": (partial(double_point, transversal=True), 400),
    "loop smaller than a grid of 10⁴, N = 2q": (partial(small_loop, transversal=True), 100),
    "ripple that a grid of 10⁴ aliases away": (hidden_ripple, 10),
    "symmetric observation": (symmetric, 300),
    "N = q": (too_few_coordinates, 180),
    "`scalar-node`": (scalar_node, 10),
}
# With N > 2q, rounding pulls a planted defect apart, so these are embeddings by a hair.
ROUNDED = {
    "to rounding: double point": (double_point, 250),
    "to rounding: rank drop": (rank_drop, 160),
    "to rounding: small loop": (small_loop, 100),
}
