"""Trajectories of chaotic and oscillating systems.

These attractors are not compact manifolds, so the embedding theorems do not cover them. Each function
returns one row for each sample. Row 0 is ``start``, unless ``discard`` drops that many samples first.
Flows are integrated by the classical Runge–Kutta method, with ``substeps`` equal steps between samples.
"""

import numpy as np
from numpy.typing import ArrayLike

from rctheory.numerics.jit import kernel
from rctheory.validation import MAX_SERIES_LENGTH, Array, positive_number, real_array, whole_number

LORENZ_EXPONENT = 0.9056
"""The largest Lyapunov exponent of Lorenz (10, 28, 8/3), per unit time."""
ROSSLER_EXPONENT = 0.0714
"""The largest Lyapunov exponent of Rössler (0.2, 0.2, 5.7), per unit time."""

_LORENZ, _ROSSLER, _VAN_DER_POL, _HENON = range(4)
_Triple = tuple[float, float, float]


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
    return _trajectory(_LORENZ, 3, samples, discard, start, step, substeps, sigma=sigma, rho=rho, beta=beta)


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
    return _trajectory(_ROSSLER, 3, samples, discard, start, step, substeps, a=a, b=b, c=c)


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
    return _trajectory(_VAN_DER_POL, 2, samples, discard, start, step, substeps, mu=mu)


def henon(
    samples: int, *, start: ArrayLike = (0.0, 0.0), discard: int = 0, a: float = 1.4, b: float = 0.3
) -> Array:
    """The map (x, y) ↦ (1 − ax² + y, bx).

    >>> henon(3).round(3).tolist()
    [[0.0, 0.0], [1.0, 0.0], [-0.4, 0.3]]
    """
    return _trajectory(_HENON, 2, samples, discard, start, 1.0, 1, a=a, b=b)


def _trajectory(
    system: int,
    dimension: int,
    samples: int,
    discard: int,
    start: ArrayLike,
    step: float,
    substeps: int,
    **parameters: float,
) -> Array:
    samples = whole_number("samples", samples, most=MAX_SERIES_LENGTH)
    discard = whole_number("discard", discard, least=0, most=MAX_SERIES_LENGTH)
    substeps = whole_number("substeps", substeps, most=10_000)
    point = real_array("start", start, ndim=1)
    if len(point) != dimension:
        raise ValueError(f"start must have {dimension} coordinates, not {len(point)}")
    values = [float(real_array(name, value, ndim=0)) for name, value in parameters.items()]
    path = np.empty((samples, dimension))
    substep = positive_number("step", step) / substeps
    _advance(system, _triple(values), _triple(point.tolist()), substep, substeps, discard, path)
    if not np.isfinite(path[-1]).all():
        remedy = "" if system == _HENON else ", or raise substeps"
        raise ValueError(f"the trajectory escapes to infinity: change start or the parameters{remedy}")
    return path


def _triple(values: list[float]) -> _Triple:
    first, second, third = [*values, 0.0, 0.0][:3]
    return first, second, third


@kernel()
def _rule(system: int, parameters: _Triple, x: float, y: float, z: float) -> _Triple:
    a, b, c = parameters
    if system == _LORENZ:
        return a * (y - x), x * (b - z) - y, x * y - c * z
    if system == _ROSSLER:
        return -y - z, x + a * y, b + z * (x - c)
    if system == _VAN_DER_POL:
        return y, a * (1 - x * x) * y - x, 0.0
    return 1 - a * x * x + y, b * x, 0.0


@kernel()
def _advance(
    system: int, parameters: _Triple, start: _Triple, h: float, substeps: int, discard: int, path: Array
) -> None:
    x, y, z = start
    for row in range(-discard, len(path)):
        if row >= 0:
            for axis in range(path.shape[1]):
                path[row, axis] = (x, y, z)[axis]
        if system == _HENON:
            x, y, z = _rule(system, parameters, x, y, z)
            continue
        for _ in range(substeps):
            x1, y1, z1 = _rule(system, parameters, x, y, z)
            x2, y2, z2 = _rule(system, parameters, x + h / 2 * x1, y + h / 2 * y1, z + h / 2 * z1)
            x3, y3, z3 = _rule(system, parameters, x + h / 2 * x2, y + h / 2 * y2, z + h / 2 * z2)
            x4, y4, z4 = _rule(system, parameters, x + h * x3, y + h * y3, z + h * z3)
            x += h / 6 * (x1 + 2 * x2 + 2 * x3 + x4)
            y += h / 6 * (y1 + 2 * y2 + 2 * y3 + y4)
            z += h / 6 * (z1 + 2 * z2 + 2 * z3 + z4)
