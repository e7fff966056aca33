"""The system of a recipe: its formula, its growth, and the change of coordinates that disguises it."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import lru_cache, partial
from typing import Any

import numpy as np
import sympy
from numpy.typing import ArrayLike

from rctheory.numerics.powers import moduli_norms
from rctheory.numerics.soundness import SLACK
from rctheory.systems.custom import FormulaObservation
from rctheory.systems.formula import WaveFormula
from rctheory.systems.grid_orbits import grid_orbits
from rctheory.systems.growth import ORBIT_MARGIN, Growth
from rctheory.systems.implicit import ImplicitInverse
from rctheory.systems.manifolds import Torus
from rctheory.systems.observations import Observation, TrigObservation
from rctheory.systems.program import Grouped
from rctheory.systems.recipes import Drifting, Locked, Recipe, Shear, Shift
from rctheory.systems.system import PeriodicOrbit, System
from rctheory.systems.tracing import VARIABLES, trace_of
from rctheory.validation import Array, instance

GENERATED = "generated"
_Number = Callable[[float], Any]


def generated(recipe: Recipe) -> System:
    """The system of a recipe, with every periodic orbit. ψ is a formula, and φ is found by Newton's method.

    >>> from rctheory.systems import Locked
    >>> twisted = generated(Recipe([Locked(flip=True), Locked(strength=0.125)], twist=2))
    >>> [(orbit.period, orbit.multipliers.round(2).tolist()) for orbit in twisted.orbits][:2]
    [(1, [1.19j, -1.19j]), (2, [(-1.41+0j), (-0.66+0j)])]
    """
    torus = Torus(len(instance("recipe", recipe, Recipe).angles))
    values: dict[sympy.Symbol, float] = {}

    def symbol(value: float) -> sympy.Expr:
        """Numbers stay symbols, so that recipes of one shape share their programs."""
        if not value:
            return sympy.S.Zero
        values[name := _parameter(len(values))] = value
        return name

    variables = VARIABLES[: torus.dimension]
    angles = _moved(recipe.moves, variables, symbol, sympy, backwards=True)
    angles = _moved(recipe.moves, _undisguised(recipe, angles, symbol), symbol, sympy)
    psi = WaveFormula(torus, variables, angles, values)
    stored = {"name": GENERATED, "parameters": json.loads(json.dumps(asdict(recipe)))}
    phi, note = (
        ImplicitInverse(psi, 2**12),
        "the periodic orbits are finitely many, and known by construction",
    )
    orbits, growth = partial(_orbits, recipe), _growth(recipe, psi)
    return System(GENERATED, torus, phi, stored, "complete", note, orbits, psi, growth)


def disguise(recipe: Recipe, points: ArrayLike) -> Array:
    """h at each point: it carries the system of this recipe without its moves to the system with them.

    >>> disguise(Recipe([Locked(), Locked()], moves=[Shear(0, 1, winding=1)]), [0.5, 1.0]).tolist()
    [[1.5, 1.0]]
    """
    torus = Torus(len(recipe.angles))
    return torus.wrap(np.stack(_moved(recipe.moves, list(torus.points(points).T), float, np), axis=1))


def pulled_back(recipe: Recipe, observation: Observation) -> Observation:
    """ω∘h. The undisguised system's synchronization through it is f∘h, f being the disguised one's through ω.

    >>> recipe = Recipe([Locked()], moves=[Shift(0, offset=1)])
    >>> pulled_back(recipe, TrigObservation([[1]], [2], [0]))([-1.0]).tolist()
    [2.0]
    """
    torus = Torus(len(recipe.angles))
    variables, omega = VARIABLES[: torus.dimension], observation.on(torus)
    moved = [
        angle.replace(Grouped, lambda x: x)
        for angle in _moved(recipe.moves, variables, sympy.Rational, sympy)
    ]
    if isinstance(omega, TrigObservation):
        terms = zip(omega.frequencies.astype(int), omega.amplitudes, omega.phases, strict=True)
        waves = [sympy.Rational(a) * sympy.cos(np.dot(k, moved) + sympy.Rational(p)) for k, a, p in terms]
        expressions = [sympy.Add(*waves)]
    elif isinstance(omega, FormulaObservation):
        change = dict(zip(variables, moved, strict=True))
        expressions = [entry.xreplace(change) for entry in omega.formula.expressions]
    else:
        raise ValueError("observation must be a TrigObservation or a FormulaObservation")
    return FormulaObservation.of(trace_of("observation", torus.dimension, expressions)).on(torus)


@lru_cache
def _parameter(index: int) -> sympy.Symbol:
    return sympy.Symbol(f"p{index}")


def _undisguised(recipe: Recipe, angles: Sequence[sympy.Expr], number: _Number) -> list[sympy.Expr]:
    images = []
    for angle, rule in zip(angles, recipe.angles, strict=True):
        if isinstance(rule, Drifting):
            images.append(angle - number(rule.shift))
            continue
        shape = sympy.S.One
        for wave in rule.waves:
            argument = sympy.Add(*(number(k) * x for k, x in zip(wave.frequencies, angles, strict=False)))
            shape += number(wave.share) * sympy.cos(argument + 2 * sympy.pi * number(wave.phase))
        m = number(rule.frequency)
        pushed = angle + number(rule.strength) / m * shape * sympy.sin(m * angle)
        turn = 2 * sympy.pi * number(rule.turns % rule.period) / number(rule.period)
        images.append((-pushed if rule.flip else pushed) - turn)
    return [*images[1 : recipe.twist], images[0], *images[recipe.twist :]]


def _moved(
    moves: Sequence[Shear | Shift],
    start: Sequence[Any],
    number: _Number,
    library: Any,
    *,
    backwards: bool = False,
) -> list[Any]:
    """h or h⁻¹, on SymPy's expressions or NumPy's arrays."""
    angles = list(start)
    for move in reversed(moves) if backwards else moves:
        angle = angles[move.target]
        if isinstance(move, Shift):
            sign, offset = -1 if move.mirror else 1, number(move.offset)
            angles[move.target] = sign * (angle - offset) if backwards else sign * angle + offset
            continue
        if library is sympy and not angles[move.source].is_Atom:
            # Brackets let a program compute the source once.
            angles[move.source] = Grouped(angles[move.source])
        source = angles[move.source]
        wave = number(move.amplitude) * library.sin(source + 2 * library.pi * number(move.phase))
        change = number(move.winding) * source + wave
        angles[move.target] = angle - change if backwards else angle + change
    return angles


def _orbits(recipe: Recipe) -> tuple[PeriodicOrbit, ...]:
    return grid_orbits(recipe, partial(disguise, recipe))


def _growth(recipe: Recipe, psi: WaveFormula) -> Growth:
    """Dψᵏ = Dh·DTᵏ·Dh⁻¹, so Λ is that of T, and h enters only the constant."""
    identity = np.eye(len(recipe.angles))
    slopes = identity.copy()
    for axis, rule in enumerate(recipe.angles):
        if isinstance(rule, Locked):
            slopes[axis, : axis + 1] += rule.slopes(axis)
    slopes[: recipe.twist] = np.roll(slopes[: recipe.twist], -1, axis=0)
    slopes *= SLACK
    shears = [move for move in recipe.moves if isinstance(move, Shear)]
    if not shears:
        return Growth.from_slopes(slopes[None])
    ahead = back = identity
    for shear in shears:
        step = identity.copy()
        step[shear.target, shear.source] = (abs(shear.winding) + abs(shear.amplitude)) * SLACK
        ahead, back = step @ ahead * SLACK, back @ step * SLACK
    lipschitz = float(moduli_norms(ahead @ slopes @ back)) * SLACK
    distortion = float(moduli_norms(ahead) * moduli_norms(back)) * SLACK
    # Along a rounded orbit Dh⁻¹ is taken a little away from where Dh was, so the two do not quite cancel.
    # Each shear's second derivative enters that of h⁻¹ through at most three first derivatives.
    bending = sum(abs(shear.amplitude) for shear in shears) * float(moduli_norms(back)) ** 3
    leak = float(moduli_norms(ahead)) * bending * (ORBIT_MARGIN + 2 * psi.bounds(np.float64).rounding[0])
    return Growth((lipschitz,), slopes @ (identity + leak) * SLACK, distortion)
