"""The systems of the catalogue that live in a box, and their trajectories as plain arrays.

These attractors are not compact manifolds, so the embedding theorems do not cover them. A trajectory has one row
for each sample, and may leave the box. Row 0 is ``start``, unless ``discard`` drops that many samples first.
Flows are integrated by the classical Runge–Kutta method, with ``substeps`` equal steps between samples.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from numpy.typing import ArrayLike

from rctheory.systems.boxes import box_system
from rctheory.systems.formula import Formula
from rctheory.systems.manifolds import Box
from rctheory.systems.program import Grouped
from rctheory.systems.system import System
from rctheory.systems.tracing import VARIABLES
from rctheory.validation import MAX_SERIES_LENGTH, Array, real_array, whole_number

LORENZ_EXPONENT = 0.9056
"""The largest Lyapunov exponent of Lorenz (10, 28, 8/3), per unit time."""
ROSSLER_EXPONENT = 0.0714
"""The largest Lyapunov exponent of Rössler (0.2, 0.2, 5.7), per unit time."""


@dataclass(frozen=True)
class _Equations:
    expressions: Sequence[sympy.Expr]
    constants: dict[str, float]
    region: Sequence[tuple[float, float]]
    options: dict[str, Any]


def _equations() -> dict[str, _Equations]:
    x, y, z = VARIABLES[:3]
    a, b, c, u, mu, sigma, rho, beta = sympy.symbols("a b c u mu sigma rho beta", real=True)
    turn = sympy.Rational(0.4) - 6 / (1 + x**2 + y**2)
    cos, sin = sympy.cos(turn), sympy.sin(turn)
    return {
        "henon": _Equations(
            [Grouped(1 - Grouped(a * x) * x) + y, b * x],
            {"a": 1.4, "b": 0.3},
            [(-1.5, 1.5), (-0.5, 0.5)],
            {"max_period": 10},
        ),
        "ikeda": _Equations(
            [1 + u * (x * cos - y * sin), u * (x * sin + y * cos)],
            {"u": 0.9},
            [(-0.6, 2), (-2.5, 1.2)],
            {"max_period": 6},
        ),
        "lorenz": _Equations(
            [sigma * (y - x), x * (rho - z) - y, x * y - beta * z],
            {"sigma": 10.0, "rho": 28.0, "beta": 8 / 3},
            [(-25, 25), (-32, 32), (-1, 55)],
            {"step": 0.01, "substeps": 4},
        ),
        "rossler": _Equations(
            [-y - z, x + a * y, b + z * (x - c)],
            {"a": 0.2, "b": 0.2, "c": 5.7},
            [(-12, 14), (-13, 10), (-1, 26)],
            {"step": 0.1, "substeps": 10},
        ),
        "van-der-pol": _Equations(
            [y, Grouped(mu * (1 - x**2)) * y - x],
            {"mu": 1.0},
            [(-5, 5), (-8, 8)],
            {"step": 0.01, "substeps": 4},
        ),
    }


_EQUATIONS = _equations()
BOX_NAMES = tuple(_EQUATIONS)


def defaults(name: str) -> dict[str, Any]:
    """Everything that may be chosen for this system."""
    equations = _EQUATIONS[name]
    return equations.constants | equations.options | {"region": equations.region}


def system(name: str, chosen: Mapping[str, Any]) -> System:
    """The system that ``systems.get`` returns for one of ``BOX_NAMES``."""
    equations, values = _EQUATIONS[name], defaults(name)
    for key in chosen.keys() - values.keys():
        raise ValueError(f"{name} has no parameter {key}; it has: {', '.join(values)}")
    values |= chosen
    constants = {key: float(real_array(key, values[key], ndim=0)) for key in equations.constants}
    box, dimension = Box(values["region"]), len(equations.expressions)
    if box.dimension != dimension:
        raise ValueError(f"region must have {dimension} coordinates for {name}, not {box.dimension}")
    symbols = {sympy.Symbol(key, real=True): value for key, value in constants.items()}
    formula = Formula(box, VARIABLES[:dimension], equations.expressions, symbols)
    return box_system(
        formula, name, values, lambda checked: {"name": name, "parameters": constants | checked}
    )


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
        "lorenz", samples, discard, start, step=step, substeps=substeps, sigma=sigma, rho=rho, beta=beta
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
    return _trajectory("rossler", samples, discard, start, step=step, substeps=substeps, a=a, b=b, c=c)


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
    return _trajectory("van-der-pol", samples, discard, start, step=step, substeps=substeps, mu=mu)


def henon(
    samples: int, *, start: ArrayLike = (0.0, 0.0), discard: int = 0, a: float = 1.4, b: float = 0.3
) -> Array:
    """The map (x, y) ↦ (1 − ax² + y, bx).

    >>> henon(3).round(3).tolist()
    [[0.0, 0.0], [1.0, 0.0], [-0.4, 0.3]]
    """
    return _trajectory("henon", samples, discard, start, a=a, b=b)


def _trajectory(name: str, samples: int, discard: int, start: ArrayLike, **parameters: float) -> Array:
    samples = whole_number("samples", samples, most=MAX_SERIES_LENGTH)
    chosen, point = system(name, parameters), real_array("start", start, ndim=1)
    if len(point) != chosen.dimension:
        raise ValueError(f"start must have {chosen.dimension} coordinates, not {len(point)}")
    path = chosen.unchecked_trajectory(point, samples, discard)
    if not np.isfinite(path[-1]).all():
        remedy = ", or raise substeps" if chosen.time_step else ""
        raise ValueError(f"the trajectory escapes to infinity: change start or the parameters{remedy}")
    return path
