"""Real rounding errors cancel, so they say little about a worst-case bound. Here they are made to add up.

A nearby system plays the part of a badly rounded one, with the gap between the two declared as its rounding.
"""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import rctheory as rc
from rctheory.theory.delays import filtered_delays
from rctheory.theory.truncation import rounding_error

NUDGE = 1e-9
POINTS = np.linspace(-np.pi, np.pi, 400, endpoint=False)[:, None]


def with_gap_as_rounding(true, nearby):
    jets = zip(true.jet(POINTS, 2), nearby.jet(POINTS, 2), strict=True)
    bounds = replace(true.bounds(np.float64), rounding=[1.01 * np.abs(a - b).max() for a, b in jets])
    return SimpleNamespace(bounds=lambda dtype: bounds)


def gap_and_bound(order, system, nearby_system, omega, nearby_omega, radius):
    cut = rc.Synchronization(system, omega, rc.LinearReservoir([[radius]], [1])).truncation(order)
    true, nearby = (
        filtered_delays(*pair, POINTS, {order: cut.coefficients.mid}, cut.rate)[order]
        for pair in ((system, omega), (nearby_system, nearby_omega))
    )
    rounded = replace(system, psi=with_gap_as_rounding(system.psi, nearby_system.psi))
    bound = rounding_error(rounded, with_gap_as_rounding(omega, nearby_omega), cut, np.float64)
    return np.abs(true - nearby).max(), bound


def wave(frequency, phase=0.0):
    return rc.TrigObservation([[frequency]], [1.0], [phase])


@pytest.mark.parametrize("order", [0, 1, 2])
@pytest.mark.parametrize("frequency", [1, 5])
def test_a_drifting_orbit_nearly_attains_the_bound(order, frequency):
    system, nearby = (rc.systems.get("rotation", alpha=1e-3 + gap) for gap in (0, NUDGE))
    gap, bound = gap_and_bound(order, system, nearby, wave(frequency), wave(frequency), 0.5)
    assert gap <= bound <= 1.4 * gap


@pytest.mark.parametrize("order", [0, 1, 2])
def test_an_error_in_the_observation_nearly_attains_the_bound(order):
    system = rc.systems.get("rotation", alpha=1e-3)
    gap, bound = gap_and_bound(order, system, system, wave(3), wave(3, NUDGE), 0.5)
    assert gap <= bound <= 1.2 * gap


@pytest.mark.parametrize("order", [0, 1, 2])
@pytest.mark.parametrize("mu", [0.5, 0.8, 0.999])
@pytest.mark.parametrize("share", [0.1, 0.6])
def test_errors_in_the_slope_stay_within_the_bound(order, mu, share):
    system, nearby = (rc.systems.get("north-south", mu=mu + gap) for gap in (0, NUDGE))
    gap, bound = gap_and_bound(order, system, nearby, wave(1, 1.0), wave(1, 1.0), share * mu ** (order + 1))
    assert gap <= bound <= 300 * gap
