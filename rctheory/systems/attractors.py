"""The equations of well-known attractors, and their trajectories as plain arrays.

These attractors are not compact manifolds, so the embedding theorems do not cover them. A trajectory has one row
for each sample. Row 0 is ``start``, unless ``discard`` drops that many samples first.
Flows are integrated by the classical Runge–Kutta method, with ``substeps`` equal steps between samples.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rctheory.validation import MAX_SERIES_LENGTH, Array, positive_number, real_array, whole_number

MAX_SUBSTEPS = 10_000
LORENZ_EXPONENT = 0.9056
"""The largest Lyapunov exponent of Lorenz (10, 28, 8/3), per unit time."""
ROSSLER_EXPONENT = 0.0714
"""The largest Lyapunov exponent of Rössler (0.2, 0.2, 5.7), per unit time."""


# Numba compiles these equations, and the catalogue calls them on SymPy's symbols. There ``bracket`` keeps the
# order of the roundings, so that both give the same bits.
def lorenz_field(point: Any, sigma: Any, rho: Any, beta: Any) -> tuple[Any, ...]:
    x, y, z = point
    return sigma * (y - x), x * (rho - z) - y, x * y - beta * z


def rossler_field(point: Any, a: Any, b: Any, c: Any) -> tuple[Any, ...]:
    x, y, z = point
    return -y - z, x + a * y, b + z * (x - c)


def van_der_pol_field(point: Any, mu: Any, bracket: Any = float) -> tuple[Any, ...]:
    x, y = point
    return y, bracket(mu * (1 - x * x)) * y - x


def henon_map(point: Any, a: Any, b: Any, bracket: Any = float) -> tuple[Any, ...]:
    x, y = point
    return bracket(1 - bracket(a * x) * x) + y, b * x


def lorenz(
    samples: int,
    *,
    step: float = 0.01,
    substeps: int = 4,
    start: ArrayLike = (0.0, 1.0, 1.05),
    discard: int = 0,
    sigma: float = 10.0,
    rho: float = 28.0,
    beta: float = 8 / 3,
) -> Array:
    """x′ = σ(y − x), y′ = x(ρ − z) − y, z′ = xy − βz.

    >>> lorenz(2).round(3).tolist()
    [[0.0, 1.0, 1.05], [0.095, 1.003, 1.023]]
    """
    return _trajectory(
        lorenz_field, 3, samples, discard, start, (step, substeps), sigma=sigma, rho=rho, beta=beta
    )


def rossler(
    samples: int,
    *,
    step: float = 0.1,
    substeps: int = 10,
    start: ArrayLike = (2.0, 1.0, 5.0),
    discard: int = 0,
    a: float = 0.2,
    b: float = 0.2,
    c: float = 5.7,
) -> Array:
    """x′ = −y − z, y′ = x + ay, z′ = b + z(x − c).

    >>> rossler(1000, discard=500).shape
    (1000, 3)
    """
    return _trajectory(rossler_field, 3, samples, discard, start, (step, substeps), a=a, b=b, c=c)


def van_der_pol(
    samples: int,
    *,
    step: float = 0.01,
    substeps: int = 4,
    start: ArrayLike = (-4.0, 5.0),
    discard: int = 0,
    mu: float = 1.0,
) -> Array:
    """x′ = y, y′ = μ(1 − x²)y − x.

    >>> print(van_der_pol(1000, discard=3000)[:, 0].max().round(3))
    2.009
    """
    return _trajectory(van_der_pol_field, 2, samples, discard, start, (step, substeps), mu=mu)


def henon(
    samples: int, *, start: ArrayLike = (0.0, 0.0), discard: int = 0, a: float = 1.4, b: float = 0.3
) -> Array:
    """The map (x, y) ↦ (1 − ax² + y, bx).

    >>> henon(3).round(3).tolist()
    [[0.0, 0.0], [1.0, 0.0], [-0.4, 0.3]]
    """
    return _trajectory(henon_map, 2, samples, discard, start, None, a=a, b=b)


def _trajectory(
    equations: Callable[..., Any],
    dimension: int,
    samples: int,
    discard: int,
    start: ArrayLike,
    flow: tuple[float, int] | None,
    **parameters: float,
) -> Array:
    from rctheory.systems.step_kernels import compiled_orbit

    path = np.empty((whole_number("samples", samples, most=MAX_SERIES_LENGTH), dimension))
    discard = whole_number("discard", discard, least=0, most=MAX_SERIES_LENGTH)
    point = real_array("start", start, ndim=1)
    if len(point) != dimension:
        raise ValueError(f"start must have {dimension} coordinates, not {len(point)}")
    constants = tuple(float(real_array(name, value, ndim=0)) for name, value in parameters.items())
    substeps = whole_number("substeps", flow[1], most=MAX_SUBSTEPS) if flow else 0
    substep = positive_number("step", flow[0]) / substeps if flow else 0.0
    compiled_orbit(equations, dimension)(constants, substep, substeps, tuple(point.tolist()), discard, path)
    if not np.isfinite(path[-1]).all():
        remedy = ", or raise substeps" if flow else ""
        raise ValueError(f"the trajectory escapes to infinity: change start or the parameters{remedy}")
    return path
