"""The Hölder exponent of the synchronization of the cat map with one linear node."""

import math

import numpy as np

from rctheory import systems
from rctheory.reservoirs import LinearReservoir
from rctheory.systems.observations import TrigObservation
from rctheory.theory.synchronization import Synchronization

CAT_RATE = (3 + math.sqrt(5)) / 2


def weierstrass(a: float) -> Synchronization:
    """f = Σ aʲ cos(x∘ψʲ)."""
    observation = TrigObservation([[1, 0]], [1.0], [0.0])
    return Synchronization(systems.get("cat"), observation, LinearReservoir([[a]], [1.0]), 1e-11)


def predicted_exponent(a: float) -> float:
    return math.log(1 / a) / math.log(CAT_RATE)


def measured_exponent(a: float, seed: int, *, difference: int = 1) -> float:
    """The power of h at which differences of f of this order shrink, in the mean square. At most the order."""
    f, steps = weierstrass(a), CAT_RATE ** -np.arange(4.0, 15.0, 2)
    starts = f.system.manifold.sample(400, rng=seed)
    along = np.arange(difference + 1)[:, None, None, None] * steps[:, None, None] * [1.0, 0.0]
    values = f((starts + along).reshape(-1, 2)).reshape(difference + 1, len(steps), -1)
    sizes = np.sqrt(np.mean(np.diff(values, difference, axis=0)[0] ** 2, axis=1))
    return float(np.polyfit(np.log(steps), np.log(sizes), 1)[0])
