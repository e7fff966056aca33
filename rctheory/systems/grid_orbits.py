"""Every periodic orbit of a recipe.

Each locked angle that is not a multiple of π/m moves strictly nearer to an odd multiple, and flips, turns and the
twist keep those distances. So the periodic points are the grid of those multiples, which the map permutes. There
sin(mθ) = 0, so the derivative only scales and permutes the axes.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np
from flint import acb, arb, fmpq

from rctheory.numerics.precision import arb_precision
from rctheory.numerics.soundness import EPS, SLACK, TINY
from rctheory.systems.recipes import Locked, Recipe
from rctheory.systems.system import PeriodicOrbit
from rctheory.validation import Array

_Index = tuple[int, ...]


def grid_orbits(recipe: Recipe, disguise: Callable[[Array], Array]) -> tuple[PeriodicOrbit, ...]:
    rules = [rule for rule in recipe.angles if isinstance(rule, Locked)]
    if len(rules) < len(recipe.angles):
        return ()
    cycles, seen = [], set[_Index]()
    for index in product(*(range(2 * rule.frequency) for rule in rules)):
        cycle = []
        while index not in seen:
            seen.add(index)
            cycle.append(index)
            moved = [
                ((-k if rule.flip else k) - 2 * rule.turns * rule.pairs) % (2 * rule.frequency)
                for k, rule in zip(index, rules, strict=True)
            ]
            index = tuple(_twisted(moved, recipe.twist))
        if cycle:
            cycles.append(cycle)
    points = disguise(np.pi * np.array([cycle[0] for cycle in cycles]) / [rule.frequency for rule in rules])
    points.flags.writeable = False
    return tuple(_orbit(x, cycle, rules, recipe.twist) for x, cycle in zip(points, cycles, strict=True))


def _twisted(entries: Sequence[Any], twist: int) -> list[Any]:
    return [*entries[1:twist], entries[0], *entries[twist:]]


def _slope(rules: Sequence[Locked], index: _Index, axis: int) -> arb:
    rule, shape = rules[axis], arb(1)
    for wave in rule.waves:
        terms = zip(wave.frequencies, index, rules, strict=False)
        half_turns = sum(
            (fmpq(k * j, of.frequency) for k, j, of in terms), 2 * fmpq(*wave.phase.as_integer_ratio())
        )
        shape += wave.share * arb.cos_pi_fmpq(half_turns)
    slope = 1 + (-1) ** index[axis] * rule.strength * shape
    return -slope if rule.flip else slope


def _orbit(point: Array, cycle: list[_Index], rules: Sequence[Locked], twist: int) -> PeriodicOrbit:
    # With these bits a product of floats is exact, which shows multipliers that truly repeat.
    with arb_precision(min(128 * len(cycle), 4096)):
        origins, gains = list(range(len(rules))), [arb(1)] * len(rules)
        for index in cycle:
            gains = _twisted([gain * _slope(rules, index, axis) for axis, gain in enumerate(gains)], twist)
            origins = _twisted(origins, twist)
        # The axes fall into loops. The multipliers of a loop are the roots of its gain.
        loops, left = [], set(origins)
        while left:
            axis, gain, length = min(left), arb(1), 0
            while axis in left:
                left.remove(axis)
                axis, gain, length = origins[axis], gain * gains[axis], length + 1
            loops.append((length, gain))
        exact = [root for length, gain in loops for root in _roots(gain, length)]
        repeated = any(first == second for first, second in combinations(loops, 2))
        apart = not any(first.overlaps(second) for first, second in combinations(exact, 2))
        multipliers = np.array([complex(value) for value in exact])
        radius = max(float(value.rad()) for value in exact)
    multipliers.flags.writeable = False
    error = (radius + 2 * EPS * float(np.abs(multipliers).max())) * SLACK + TINY
    return PeriodicOrbit(point, len(cycle), multipliers, error, False if repeated else apart or None)


def _roots(gain: arb, length: int) -> list[acb]:
    size, angles = abs(gain).root(length), [fmpq(2 * k + (gain < 0), length) for k in range(length)]
    return [acb(size * arb.cos_pi_fmpq(angle), size * arb.sin_pi_fmpq(angle)) for angle in angles]
