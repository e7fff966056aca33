"""The systems of the catalogue that live in a box."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy

from rctheory.systems import attractors
from rctheory.systems.boxes import box_system
from rctheory.systems.formula import Formula
from rctheory.systems.manifolds import Box
from rctheory.systems.program import Grouped
from rctheory.systems.system import System
from rctheory.systems.tracing import VARIABLES
from rctheory.validation import real_array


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
            attractors.henon_map((x, y), a, b, Grouped),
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
            attractors.lorenz_field((x, y, z), sigma, rho, beta),
            {"sigma": 10.0, "rho": 28.0, "beta": 8 / 3},
            [(-25, 25), (-32, 32), (-1, 55)],
            {"step": 0.01, "substeps": 4},
        ),
        "rossler": _Equations(
            attractors.rossler_field((x, y, z), a, b, c),
            {"a": 0.2, "b": 0.2, "c": 5.7},
            [(-12, 14), (-13, 10), (-1, 26)],
            {"step": 0.1, "substeps": 10},
        ),
        "van-der-pol": _Equations(
            attractors.van_der_pol_field((x, y), mu, Grouped),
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
