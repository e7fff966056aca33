"""The strategies reach what they promise."""

from random import Random

import numpy as np
import pytest
from hypothesis import Phase, find, given, settings

import rctheory as rc
from rctheory import strategies
from rctheory.reservoirs import ATOMIC_LAWS, REGULAR_LAWS

SEARCH = settings(max_examples=3000, phases=[Phase.generate], derandomize=True, database=None, deadline=None)


def reaches_all(strategy, describe, wanted):
    missing = set(wanted)

    def completes(example):
        missing.difference_update(describe(example))
        return not missing

    find(strategy, completes, settings=SEARCH)
    return not missing


def test_laws():
    def kind(law):
        return [law.name, law.name.partition("(")[0] + "("] if "(" in law.name else [law.name]

    assert reaches_all(
        strategies.regular_laws(), kind, [*REGULAR_LAWS, "mixture(", "per-entry(", "gamma(", "pareto("]
    )
    assert reaches_all(strategies.atomic_laws(), kind, ATOMIC_LAWS)


@given(strategies.regular_laws(), strategies.seeds())
def test_regular_laws_have_no_atoms(law, seed):
    assert law.regular
    assert len(np.unique(law.sample(seed, 100))) == 100


def test_systems_and_their_parameters():
    def describe(system):
        values = system.to_dict()["parameters"]
        return [
            system.name,
            values.get("mu", 0) > 0.85 and "slow",
            values.get("nu", 0) > values.get("mu", 1) and "swapped",
        ]

    assert reaches_all(
        strategies.systems(rc.systems.NAMES), describe, [*rc.systems.NAMES, "locked-5", "slow", "swapped"]
    )
    assert reaches_all(strategies.systems(), describe, ["generated", "rotation"])


@given(strategies.systems(["product", "mixed-periods", "quarter-turn-3"]))
def test_varied_parameters_keep_multipliers_distinct(system):
    assert all(orbit.distinct for orbit in system.orbits)


@pytest.mark.parametrize(("name", "terms"), [("rotation", [2, 3]), ("loxodromic", [9, 19])])
def test_observations_of_each_degree(name, terms):
    def count(omega):
        return [len(list(omega.to_dict().values())[1])]

    assert reaches_all(strategies.observations(rc.systems.get(name)), count, terms)


def test_reservoirs_of_each_size_and_family():
    def describe(reservoir):
        A = reservoir.A
        return [
            reservoir.size,
            np.allclose(A @ A.T, (A @ A.T)[0, 0] * np.eye(len(A))) and "haar",
            np.count_nonzero(A) == len(A) and "diagonal",
        ]

    assert reaches_all(
        strategies.reservoirs(min_size=2, max_size=5, families=["haar", "diagonal"]),
        describe,
        [2, 3, 4, 5, "haar", "diagonal"],
    )


@given(strategies.reservoirs(min_radius=0.3, max_radius=0.4))
def test_reservoirs_have_the_radius_asked_for(reservoir):
    assert 0.3 - 1e-9 < np.abs(np.linalg.eigvals(reservoir.A)).max() < 0.4 + 1e-9


SHRINK = settings(SEARCH, phases=[Phase.generate, Phase.shrink])


def test_generated_systems_of_every_kind():
    def describe(recipe):
        system = rc.systems.generated(recipe)
        multipliers = [orbit.multipliers for orbit in system.orbits]
        gaps = [np.abs(np.diff(each)).min(initial=1) for each in multipliers]
        return [
            system.dimension,
            system.period_lcm >= 25 and "long",
            not multipliers and "no orbit",
            any(each.imag.any() for each in multipliers) and "complex",
            any((each.real < 0).any() for each in multipliers) and "negative",
            any(0 < gap < 1e-4 for gap in gaps) and "nearly equal",
            bool(recipe.moves) and "disguised",
        ]

    wanted = [1, 2, 3, "long", "no orbit", "complex", "negative", "nearly equal", "disguised"]
    assert reaches_all(strategies.recipes(), describe, wanted)


def test_a_failing_system_mostly_shrinks_to_a_short_formula():
    """Shrinking can stop at a local minimum, so one start proves nothing."""
    generated, seeded = strategies.systems(["generated"]), settings(SHRINK, derandomize=False, database=None)
    found = [
        find(generated, lambda s: s.period_lcm >= 3, settings=seeded, random=Random(k)) for k in range(5)
    ]
    shapes = [(s.dimension, s.period_lcm, s.formula.count("sin"), "cos" in s.formula) for s in found]
    assert (1, 3, 1, False) in shapes
    assert sum(sines <= 2 and not cosines for _, _, sines, cosines in shapes) >= 4


@given(
    strategies.reservoirs(laws=strategies.atomic_laws(), max_size=3, families=["random", "diagonal", "cycle"])
)
def test_laws_with_atoms_give_reservoirs(reservoir):
    assert reservoir.spectral_radius < 1


def cases(draw):
    return strategies.cases(rc.Claim(id="x", statement="", draw=draw, judge=bool))


def test_the_choices_of_a_case_shrink():
    drawn = cases(lambda rng: (rng.integers(2, 50), str(rng.choice(["a", "b", "c"])), rng.uniform(4, 20)))
    size, letter, real = find(drawn, lambda case: case[0] > 10 and case[1] != "a", settings=SHRINK)
    assert (size, letter, int(real)) == (11, "b", 4)


def looping(rng):
    while rng.integers(2) == 0:
        pass
    return rng


@given(cases(looping))
def test_a_draw_may_loop_and_keep_its_generator(rng):
    assert 0 <= rng.integers(5) < 5


@given(cases(lambda rng: [rng.uniform() for _ in range(9)]))
def test_steered_reals_have_no_atoms(reals):
    assert len({0.0, *reals}) == 10
