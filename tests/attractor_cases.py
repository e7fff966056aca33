"""Systems in a box, and exact arithmetic on them, for the tests of proofs on invariant sets."""

from fractions import Fraction

import numpy as np

import rctheory as rc
from rctheory.proof.attractor.window import Observed
from rctheory.proof.budget import Budget

HENON = rc.systems.get("henon")
X = rc.FormulaObservation(lambda x, y: x)
CURVED = rc.FormulaObservation(lambda x, y: np.sin(x) + y**2 / 2)
# The x of Hénon's fixed points. The second is off the attractor, but in the box.
FIXED = tuple((-0.7 + sign * np.sqrt(6.09)) / 2.8 for sign in (1, -1))

exact = np.vectorize(Fraction, otypes=[object])


def unlimited():
    return Budget(None, None, 1)


def observed(system, observation, scales=(1.0,)):
    return Observed(system, observation.on(system.manifold), np.array(scales))


def driven(reservoir, observation=X, system=HENON):
    return rc.Synchronization(system, observation, reservoir)


def gaussian(size, radius=0.9, rng=0, **options):
    return rc.LinearReservoir.random(size, spectral_radius=radius, rng=rng, **options)


def escaping_orbits(length):
    """Hénon orbits (P, length, 2) that come from the second fixed point and end anywhere up to the box's edge."""
    slope = -1.4 * FIXED[1] + np.sqrt((1.4 * FIXED[1]) ** 2 + 0.3)
    offsets = np.geomspace(1e-9, 1e-6, 3000) * np.resize([1, -1], 3000)
    rest = np.tile([FIXED[1], 0.3 * FIXED[1]], (len(offsets), 1))
    path = [rest + offsets[:, None] * [1, 0.3 / slope] / slope**back for back in range(length, -1, -1)]
    for _ in range(12):
        path.append(HENON.forward(path[-1]))
    orbits = np.stack(path[-length:], axis=1)
    return orbits[HENON.manifold.contains(orbits).all(axis=1)]


def covered(boxes, points):
    return np.array([(abs(point - boxes.centres) <= boxes.halves).all(axis=1).any() for point in points])
