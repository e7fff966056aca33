"""Random systems that meet the theorems' hypotheses on periodic orbits."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product

import numpy as np

from rctheory.systems import catalogue
from rctheory.systems.generation import generated
from rctheory.systems.grid_orbits import grid_orbits
from rctheory.systems.recipes import Drifting, Locked, Recipe, Shear, Shift, Wave
from rctheory.systems.system import System
from rctheory.systems.tracing import MAX_DIMENSION
from rctheory.validation import Seed, T, whole_number

MAX_LCM = 30
# The highest frequency of an angle, by dimension. A proof's cells grow with the product of the frequencies.
_HIGHEST = {1: MAX_LCM, 2: 7, 3: 5, 4: 3}
_HIGHEST_MILD = {1: 6, 2: 2, 3: 1, 4: 1}


def random(
    dimension: int, *, rng: Seed = None, max_lcm: int = MAX_LCM, mild: bool = False, sphere: bool = False
) -> System:
    """A random map of the circle or a torus, with its complete ``orbits``, whose multipliers are distinct.

    The least common multiple ℓ of the periods is at most ``max_lcm``. A ``mild`` map has low frequencies and little
    distortion, so proofs about it are quicker. With ``sphere``, it is a spiral between the poles of the sphere.

    >>> system = random(2, rng=0)
    >>> system.census, system.period_lcm <= 30, all(orbit.distinct for orbit in system.orbits)
    ('complete', True, True)
    """
    if not sphere:
        return generated(random_recipe(dimension, rng=rng, max_lcm=max_lcm, mild=mild))
    if dimension != 2:
        raise ValueError(f"the sphere has dimension 2, not {dimension}")
    generator = np.random.default_rng(rng)
    mu, beta = generator.integers(52 if mild else 44, 62) / 64, generator.integers(1, 48) / 16
    return catalogue.get("loxodromic", mu=mu, beta=beta * _pick(generator, (-1, 1)))


def random_recipe(dimension: int, *, rng: Seed = None, max_lcm: int = MAX_LCM, mild: bool = False) -> Recipe:
    """The recipe of the system that ``random`` gives for the same arguments.

    >>> len(random_recipe(3, rng=0).angles)
    3
    """
    dimension = whole_number("dimension", dimension, most=MAX_DIMENSION)
    max_lcm = whole_number("max_lcm", max_lcm, most=MAX_LCM)
    generator = np.random.default_rng(rng)
    while True:
        recipe = _draw(generator, dimension, max_lcm, mild)
        # Flips and twists lengthen periods, and a twist's symmetry can repeat a multiplier.
        orbits = grid_orbits(recipe, lambda points: points)
        if math.lcm(*(orbit.period for orbit in orbits)) <= max_lcm and all(
            orbit.distinct for orbit in orbits
        ):
            return recipe


def _pick(generator: np.random.Generator, choices: Sequence[T]) -> T:
    return choices[int(generator.integers(len(choices)))]


@lru_cache
def _period_table(dimension: int, highest: int, max_lcm: int) -> tuple[list[tuple[int, ...]], np.ndarray]:
    """Periods for the angles, and their chances: mostly short ones, and a fifth spread evenly over ℓ."""
    table = [each for each in product(range(1, highest + 1), repeat=dimension) if math.lcm(*each) <= max_lcm]
    short, lcms = np.prod(table, axis=1) ** -2.0, np.lcm.reduce(table, axis=1)
    even = short / np.bincount(lcms, short)[lcms]
    return table, 0.8 * short / short.sum() + 0.2 * even / even.sum()


def _draw(generator: np.random.Generator, dimension: int, max_lcm: int, mild: bool) -> Recipe:
    highest = (_HIGHEST_MILD if mild else _HIGHEST)[dimension]
    table, chances = _period_table(dimension, highest, max_lcm)
    periods = table[generator.choice(len(table), p=chances)]
    twist = int(generator.integers(2, dimension + 1)) if dimension > 1 and generator.random() < 0.25 else 1
    locked: list[Locked] = []
    for axis, period in enumerate(periods):
        most = min(highest // period, 3 if dimension == 1 else 2)
        pairs = int(generator.integers(1, most + 1)) if generator.random() < 0.6 / dimension else 1
        if 0 < axis < twist:
            period, pairs = locked[0].period, locked[0].pairs
        locked.append(_locked(generator, axis, period, pairs, mild))
    if dimension > 1 and twist == 1 and generator.random() < 0.15:
        # Two multipliers of some orbits are then nearly equal.
        first = locked[0] = replace(locked[0], waves=())
        strength = first.strength + 2.0 ** -int(generator.integers(8, 21))
        locked[1] = replace(locked[1], strength=strength, waves=(), flip=first.flip)
    angles: list[Locked | Drifting] = list(locked)
    if twist == 1 and generator.random() < 0.06:
        angles[generator.integers(dimension)] = Drifting(generator.integers(9, 48) / 16)
    return Recipe(angles, twist, _moves(generator, dimension, mild))


def _locked(generator: np.random.Generator, axis: int, period: int, pairs: int, mild: bool) -> Locked:
    turns = _pick(generator, [k for k in range(1, period + 1) if math.gcd(k, period) == 1])
    # A multiplier is about (1 + strength)^period.
    strength = generator.integers(2, min(12 if mild else 24, 4 + 96 // period) + 1) / 64
    waves = []
    if pairs > 1 or generator.random() < 0.7:
        # A wave with the period as its frequency tells apart the orbits of one kind.
        own = period if pairs > 1 else 1 if axis == 0 else _pick(generator, (0, 1))
        others = [0] * axis
        if axis:
            others[generator.integers(axis)] = _pick(generator, (-1, 1))
        waves.append(Wave(generator.integers(1, 5) / 16, (*others, own), generator.integers(16) / 16))
    flip = period <= 2 and bool(generator.random() < 0.3)
    return Locked(period, turns, pairs, strength, tuple(waves), flip)


def _moves(generator: np.random.Generator, dimension: int, mild: bool) -> list[Shear | Shift]:
    moves: list[Shear | Shift] = []
    for _ in range(_pick(generator, (0, 1) if mild else (0, 1, 1, 2)) if dimension > 1 else 0):
        target, source = generator.permutation(dimension)[:2].tolist()
        if not mild and not moves and generator.random() < 0.4:
            moves.append(Shear(target, source, winding=_pick(generator, (-1, 1))))
        else:
            amplitude = generator.integers(1, 3 if mild else 5) / 16
            moves.append(Shear(target, source, amplitude=amplitude, phase=generator.integers(1, 16) / 16))
    target, offset = int(generator.integers(dimension)), generator.integers(1, 50) / 8
    return [*moves, Shift(target, offset, mirror=bool(generator.random() < 0.25))]
