import math
from dataclasses import replace

import numpy as np
import pytest

import rctheory as rc
from rctheory.systems import Drifting, Locked, Recipe, Shear, Shift, Wave, generated, random, random_recipe
from rctheory.systems.periodic import find_orbits

WAVE, COUPLING = Wave(0.25, [1], 0.125), Wave(0.25, [1, 1], 0.3125)
RECIPES = {
    "two pairs": Recipe(
        [Locked(3, 2, pairs=2, waves=[Wave(0.5, [3], 0.125)])], moves=[Shift(0, 1, mirror=True)]
    ),
    "flipped": Recipe([Locked(pairs=3, waves=[WAVE], flip=True)]),
    "flipped and turned": Recipe([Locked(3, waves=[WAVE], flip=True)]),
    "triangular": Recipe([Locked(2, waves=[WAVE]), Locked(3, strength=0.125, waves=[COUPLING])]),
    "twisted": Recipe([Locked(flip=True), Locked(waves=[COUPLING])], twist=2),
    "disguised": Recipe([Locked(2), Locked(flip=True)], moves=[Shear(0, 1, 1), Shear(1, 0, 0, 0.25, 0.125)]),
    "drifting": Recipe([Drifting(1), Locked(waves=[COUPLING])]),
    "three twisted": Recipe([Locked(strength=0.5), Locked(strength=0.375), Locked()], twist=3),
}


def same_orbits(system, found):
    """The search ran on ψ, so its multipliers are the reciprocals."""
    assert len(found) == len(system.orbits)
    for orbit in system.orbits:
        path = system.trajectory(orbit.point, orbit.period)
        (match,) = [each for each in found if system.manifold.distance(path, each.point).min() < 1e-8]
        assert match.period == orbit.period
        np.testing.assert_allclose(np.poly(1 / match.multipliers), np.poly(orbit.multipliers), atol=1e-8)


@pytest.mark.parametrize("name", RECIPES)
def test_an_interval_search_finds_exactly_the_listed_orbits(name):
    system = generated(RECIPES[name])
    search = find_orbits(system.psi, max(system.period_lcm, 3))
    assert not search.unresolved
    same_orbits(system, search.orbits)


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_no_point_off_the_list_is_periodic_and_every_listed_one_is(dimension):
    for seed in range(18 // dimension):
        system = random(dimension, rng=seed)
        torus, points = system.manifold, system.manifold.sample(300, rng=0)
        listed = np.array([orbit.point for orbit in system.orbits]).reshape(-1, dimension)
        images, products = np.vstack([listed, points]), np.eye(dimension)
        for step in range(1, system.period_lcm + 1):
            images, products = system.inverse(images), system.inverse_jacobian(images) @ products
            for orbit, image, product in zip(system.orbits, images, products, strict=False):
                assert (torus.distance(image, orbit.point) < 1e-9) == (step % orbit.period == 0)
                if step == orbit.period:
                    np.testing.assert_allclose(np.poly(product), np.poly(orbit.multipliers), atol=1e-9)
        assert torus.distance(images[len(listed) :], points).min() > 1e-9
        if system.orbits:
            end = system.settled_trajectory(system.period_lcm, rng=0)
            assert torus.distance(end[:, None], listed).min() < 1e-6


def test_random_systems_vary_in_every_way():
    circles = [random(1, rng=seed) for seed in range(250)]
    assert max(system.period_lcm for system in circles) in range(25, 31)
    assert {len(system.orbits) for system in circles} >= {0, 2, 3, 4, 6}
    recipes = [random_recipe(2, rng=seed) for seed in range(150)]
    assert any(getattr(move, "winding", 0) for recipe in recipes for move in recipe.moves)
    surfaces = [generated(replace(recipe, moves=())) for recipe in recipes]
    orbits = [orbit for system in surfaces for orbit in system.orbits]
    pairs = np.array([orbit.multipliers for orbit in orbits])
    assert all(orbit.distinct for orbit in orbits)
    assert pairs.imag.any()
    assert (pairs.real < 0).any()
    assert (pairs.prod(axis=1).real < 0).any()
    assert 0 < np.abs(pairs[:, 0] - pairs[:, 1]).min() < 1e-3
    assert 12 <= max(system.period_lcm for system in surfaces) <= 30


def test_the_knobs_of_random():
    assert {random(2, rng=seed, max_lcm=2).period_lcm for seed in range(20)} == {1, 2}
    assert max(random(1, rng=seed, mild=True).period_lcm for seed in range(50)) <= 6
    spheres = [random(2, rng=seed, sphere=True) for seed in range(5)]
    assert {system.manifold for system in spheres} == {rc.systems.Sphere()}
    assert len({system.orbits[0].multipliers[0] for system in spheres}) >= 4


def test_repeated_and_nearly_equal_multipliers_are_told_apart():
    def distinct(second):
        return [orbit.distinct for orbit in generated(Recipe([Locked(3), Locked(3, strength=second)])).orbits]

    assert distinct(0.25).count(False) == 6
    assert all(distinct(math.nextafter(0.25, 1)))


def test_a_change_of_coordinates_carries_the_synchronization_along():
    recipe = RECIPES["disguised"]
    disguised, plain = generated(recipe), generated(replace(recipe, moves=()))
    omega, points = rc.TrigObservation.random(2, degree=1, rng=0), plain.manifold.sample(20, rng=1)
    reservoir = rc.LinearReservoir.random(3, spectral_radius=0.4, rng=2)
    through_h = rc.Synchronization(plain, rc.systems.pulled_back(recipe, omega), reservoir)(points)
    at_h = rc.Synchronization(disguised, omega, reservoir)(rc.systems.disguise(recipe, points))
    np.testing.assert_allclose(through_h, at_h, atol=1e-10)
    assert disguised.growth.rate == pytest.approx(plain.growth.rate, rel=1e-3)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Locked(strength=0), "strength must lie"),
        (lambda: Locked(waves=[Wave(0.5, [1]), Wave(-0.5, [2])]), "less than 1"),
        (lambda: Recipe([Locked(waves=[Wave(0.5, [9])])]), "may fold"),
        (lambda: Recipe([Locked(waves=[COUPLING])]), "must have 1 frequencies"),
        (lambda: Recipe([Locked(2), Locked(3)], twist=2), "the same pairs"),
        (lambda: Recipe([Locked(), Drifting()], twist=2), "must all be locked"),
        (lambda: Recipe([Locked()], moves=[Shear(0, 1)]), "past the last"),
        (lambda: Recipe([Locked(1000)] * 2), "past the limit"),
        (lambda: Drifting(0), "not be zero"),
        (lambda: random(5), "past the limit"),
        (lambda: random(3, sphere=True), "dimension 2"),
        (lambda: rc.systems.from_dict({"name": "generated", "parameters": {"angles": [3]}}), "malformed"),
    ],
)
def test_a_recipe_whose_orbits_would_not_be_known_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()
