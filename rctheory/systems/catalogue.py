"""Test systems whose periodic orbits and multipliers are known in closed form."""

from __future__ import annotations

import cmath
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np
import sympy
from sympy import atan, cos, pi, sin, sqrt

from rctheory.numerics.soundness import SLACK, TINY
from rctheory.systems import box_catalogue
from rctheory.systems.formula import Formula
from rctheory.systems.growth import Growth
from rctheory.systems.manifolds import Manifold, Sphere, Torus
from rctheory.systems.program import Primitive
from rctheory.systems.system import Census, PeriodicOrbit, System
from rctheory.validation import real_array, whole_number

DEFAULTS = {"mu": 0.8, "nu": 0.75, "alpha": 1.0, "beta": 1.0}
MAX_LOCKING_PERIOD = 1000

x, y, z = COORDINATES = sympy.symbols("x y z", real=True)
mu, nu, alpha, beta = sympy.symbols("mu nu alpha beta", real=True)

# A point in units of π, a period and multipliers. Real multipliers are exact, so repeats are seen exactly.
Orbit = tuple[Sequence[float], int, Sequence[Any]]


class Mobius(Primitive):
    """g_s(θ): the circle map that fixes 0 and π, with slopes s and 1/s."""

    def slope(self) -> sympy.Expr:
        # The angle occurs once in this form, so its interval enclosure is the true range.
        s, angle = self.args
        return 2 * s / ((1 + s**2) + (1 - s**2) * cos(angle))

    def value(self) -> sympy.Expr:
        s, angle = self.args
        return angle + 2 * atan((s - 1) * sin(angle) / ((1 + s) + (1 - s) * cos(angle)))


def u(angle: sympy.Expr) -> sympy.Expr:
    return Mobius(1 / mu, angle)


def v(angle: sympy.Expr) -> sympy.Expr:
    return Mobius(1 / nu, angle)


@dataclass(frozen=True)
class _Family:
    psi: Sequence[sympy.Expr]
    phi: Sequence[sympy.Expr]
    orbits: Callable[..., Iterable[Orbit]] = lambda **_: ()
    census: Census = "complete"
    on_sphere: bool = False

    @property
    def parameters(self) -> list[sympy.Symbol]:
        return sorted(sympy.Tuple(*self.psi).free_symbols - set(COORDINATES), key=str)


def _ends(slope: Fraction, period: int = 1) -> list[tuple[int, Fraction]]:
    """The two fixed points of u or v, and their multipliers over ``period`` steps."""
    return [(0, slope**-period), (1, slope**period)]


def _corners(first: Fraction, second: Fraction) -> list[Orbit]:
    return [((a, b), 1, (s, t)) for (a, s), (b, t) in product(_ends(first), _ends(second))]


def _quarter_turn_orbits(mu: Fraction) -> list[Orbit]:
    turns: list[Orbit] = [((a, a), 1, (1j * math.sqrt(s), -1j * math.sqrt(s))) for a, s in _ends(mu)]
    return [*turns, ((0, 1), 2, (-mu, -1 / mu))]


def _quarter_turn_3_orbits(mu: Fraction, nu: Fraction) -> list[Orbit]:
    return [((*p, c), n, (*rest, s)) for p, n, rest in _quarter_turn_orbits(mu) for c, s in _ends(nu, n)]


def _mixed_orbits(mu: Fraction, nu: Fraction) -> list[Orbit]:
    twos: list[Orbit] = [((0, k / 6), 2, (mu**-2, _ends(nu, 2)[k % 2][1])) for k in range(6)]
    return twos + [((1, k / 6), 3, (mu**3, _ends(nu, 3)[k % 2][1])) for k in range(4)]


def _pole_orbits(mu: Fraction, beta: Fraction) -> list[Orbit]:
    turn = cmath.exp(1j * beta)
    return [((0, 0, 2 * end - 1), 1, (s * turn, s * turn.conjugate())) for end, s in _ends(mu)]


def _spiral(scale: sympy.Expr, angle: sympy.Expr) -> list[sympy.Expr]:
    """w ↦ scale·e^(i·angle)·w on the Riemann sphere, constant along rays so that errors stay tangent."""
    radius = sqrt(x**2 + y**2 + z**2)
    turned = [x * cos(angle) - y * sin(angle), x * sin(angle) + y * cos(angle)]
    top = [*(2 * scale * entry for entry in turned), (scale**2 - 1) * radius + (scale**2 + 1) * z]
    return [entry / ((scale**2 + 1) * radius + (scale**2 - 1) * z) for entry in top]


def _translation(dimension: int) -> _Family:
    shifts = [(COORDINATES[axis], sqrt(axis + 1) * alpha) for axis in range(dimension)]
    return _Family([angle - shift for angle, shift in shifts], [angle + shift for angle, shift in shifts])


def _locked(n: int) -> _Family:
    return _Family(
        [(u(n * x) - 2 * pi) / n],
        [(Mobius(mu, n * x) + 2 * pi) / n],
        lambda mu: [((end / n,), n, (s,)) for end, s in _ends(mu, n)],
    )


def _mixed_periods() -> _Family:
    def drift(angle: sympy.Expr) -> sympy.Expr:
        return 5 * pi / 6 + pi / 6 * cos(angle)

    forward = [Mobius(mu, x), Mobius(nu, 6 * (y + drift(Mobius(mu, x)))) / 6]
    return _Family([u(x), v(6 * y) / 6 - drift(x)], forward, _mixed_orbits)


_GOLDEN = (3 + math.sqrt(5)) / 2
_FAMILIES: dict[str, Callable[[], _Family]] = {
    "rotation": lambda: _translation(1),
    "translation-2": lambda: _translation(2),
    "translation-3": lambda: _translation(3),
    "skew": lambda: _Family([x - alpha, y - x], [x + alpha, y + x + alpha]),
    "north-south": lambda: _Family([u(x)], [Mobius(mu, x)], _locked(1).orbits),
    "locked-3": lambda: _locked(3),
    "flip": lambda: _Family(
        [-u(2 * x) / 2],
        [Mobius(mu, -2 * x) / 2],
        lambda mu: [((0,), 1, (-1 / mu,)), ((1,), 1, (-1 / mu,)), ((0.5,), 2, (mu**2,))],
    ),
    "product": lambda: _Family([u(x), v(y)], [Mobius(mu, x), Mobius(nu, y)], lambda mu, nu: _corners(mu, nu)),
    "quarter-turn": lambda: _Family([u(y), -x], [-y, Mobius(mu, x)], _quarter_turn_orbits),
    "mixed-periods": _mixed_periods,
    "quarter-turn-3": lambda: _Family(
        [u(y), -x, v(z)], [-y, Mobius(mu, x), Mobius(nu, z)], _quarter_turn_3_orbits
    ),
    "loxodromic": lambda: _Family(_spiral(1 / mu, -beta), _spiral(mu, beta), _pole_orbits, on_sphere=True),
    "scalar-node": lambda: _Family([u(x), u(y)], [Mobius(mu, x), Mobius(mu, y)], lambda mu: _corners(mu, mu)),
    "jordan-node": lambda: _Family(
        [u(x), u(y) + sin(x) / 2],
        [Mobius(mu, x), Mobius(mu, y - sin(Mobius(mu, x)) / 2)],
        lambda mu: _corners(mu, mu),
    ),
    "cat": lambda: _Family(
        [x - y, -x + 2 * y], [2 * x + y, x + y], lambda: [((0, 0), 1, (_GOLDEN, 1 / _GOLDEN))], "infinite"
    ),
}
NAMES = tuple(_FAMILIES)


@lru_cache(maxsize=64)
def _family(name: str) -> _Family:
    if locked := re.fullmatch(r"locked-(\d{1,9})", name):
        return _locked(whole_number("the period of a locked system", int(locked[1]), most=MAX_LOCKING_PERIOD))
    if name not in _FAMILIES:
        raise ValueError(
            f"name must be one of {', '.join(NAMES + box_catalogue.BOX_NAMES)} or locked-N, not {name!r}"
        )
    return _FAMILIES[name]()


def parameter_names(name: str) -> list[str]:
    """The parameters that ``get`` takes for this system."""
    if name in box_catalogue.BOX_NAMES:
        return list(box_catalogue.defaults(name))
    return [str(symbol) for symbol in _family(name).parameters]


def get(name: str, **parameters: Any) -> System:
    """A system of the catalogue.

    The parameters, where the system has them, are the slopes ``mu`` and ``nu`` in (0, 1), a non-zero shift
    ``alpha`` and the angle ``beta``. Each means exactly the float given. The systems of ``BOX_NAMES`` take the
    constants of their equations and ``region``; the maps also ``max_period``, the flows ``step`` and ``substeps``.

    >>> system = get("north-south", mu=0.5)
    >>> [orbit.multipliers.real.tolist() for orbit in system.orbits]
    [[2.0], [0.5]]
    """
    name = name.strip().lower().replace("_", "-")
    if name in box_catalogue.BOX_NAMES:
        return box_catalogue.system(name, parameters)
    values = {key: DEFAULTS[key] for key in parameter_names(name)}
    for key, given in parameters.items():
        if key not in values:
            raise ValueError(f"{name} has no parameter {key}; it has: {', '.join(values) or 'none'}")
        values[key] = float(real_array(key, given, ndim=0))
        if key in ("mu", "nu") and not 0 < values[key] < 1:
            raise ValueError(f"{key} must lie strictly between 0 and 1, not {given}")
        if key == "alpha" and values[key] == 0:
            raise ValueError("alpha must not be zero: every point of some circle would be periodic")
    return _build(name, tuple(values.items()))


@lru_cache(maxsize=64)
def _build(name: str, parameters: tuple[tuple[str, float], ...]) -> System:
    family, values = _family(name), dict(parameters)
    manifold: Manifold = Sphere() if family.on_sphere else Torus(len(family.psi))
    symbols = {symbol: values[str(symbol)] for symbol in family.parameters}
    variables = COORDINATES[: manifold.coordinates]
    listed = family.orbits(**{key: Fraction(value) for key, value in parameters})
    orbits = tuple(
        _orbit(np.multiply(point, 1.0 if family.on_sphere else np.pi), n, exact) for point, n, exact in listed
    )
    if family.on_sphere:
        # A float β is a multiple of π only if it is 0, whatever its sine rounds to.
        orbits = tuple(replace(orbit, distinct=values["beta"] != 0) for orbit in orbits)
    psi = Formula(manifold, variables, family.psi, symbols)
    complete = f"{len(orbits) or 'no'} periodic orbits"
    return System(
        name,
        manifold,
        Formula(manifold, variables, family.phi, symbols),
        {"name": name, "parameters": values},
        family.census,
        complete if family.census == "complete" else "infinitely many periodic orbits",
        orbits,
        psi,
        # The sphere's map is conformal, which entrywise bounds in space cannot see.
        Growth((SLACK / values["mu"],)) if family.on_sphere else Growth.from_slopes(psi.slopes),
    )


def _orbit(point: Any, period: int, exact: Sequence[Any]) -> PeriodicOrbit:
    if max(map(abs, exact)) > 1e300:
        raise ValueError("a multiplier is past the range of float64; use mu and nu nearer to 1")
    multipliers = np.array([complex(value) for value in exact])
    point.flags.writeable = multipliers.flags.writeable = False
    error = 2e-15 * float(np.abs(multipliers).max()) + TINY
    return PeriodicOrbit(point, period, multipliers, error, len(set(exact)) == len(exact))
