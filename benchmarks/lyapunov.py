"""Lyapunov spectra from equations, beside pynamicalsys.

Both average over the same stretch of time, so their statistical errors are equal. The peer takes RK4 steps of 0.01,
which are accurate enough, though ours are a quarter of that for Lorenz.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numba import njit
from pynamicalsys import ContinuousDynamicalSystem, DiscreteDynamicalSystem

import rctheory as rc
from benchmarks.harness import Case

PUBLISHED = {
    "henon": [0.41922, -1.62319],
    "ikeda": [0.5075, -0.7182],
    "lorenz": [0.9056, 0, -14.5723],
    "rossler": [0.0714, 0, -5.3943],
}


@njit
def ikeda(point, parameters):
    x, y = point
    t = 0.4 - 6 / (1 + x * x + y * y)
    cos, sin = parameters[0] * np.cos(t), parameters[0] * np.sin(t)
    return np.array([1 + x * cos - y * sin, x * sin + y * cos])


@njit
def ikeda_jacobian(point, parameters, *unused):
    x, y = point
    size = 1 + x * x + y * y
    t, rate = 0.4 - 6 / size, 12 / size**2
    cos, sin = parameters[0] * np.cos(t), parameters[0] * np.sin(t)
    a, b = rate * (x * sin + y * cos), rate * (x * cos - y * sin)
    return np.array([[cos - a * x, -sin - a * y], [sin + b * x, cos + b * y]])


def peer(system: rc.systems.System, start: np.ndarray, steps: int):
    constants = {"henon": [1.4, 0.3], "ikeda": [0.9], "lorenz": [10, 28, 8 / 3], "rossler": [0.2, 0.2, 5.7]}
    if system.time_step:
        flow = ContinuousDynamicalSystem(model=f"{system.name} system")
        flow.integrator("rk4", time_step=0.01)
        return partial(flow.lyapunov, start, steps * system.time_step, parameters=constants[system.name])
    own = {"mapping": ikeda, "jacobian": ikeda_jacobian, "system_dimension": 2, "number_of_parameters": 1}
    mapping = DiscreteDynamicalSystem(**(own if system.name == "ikeda" else {"model": "henon map"}))
    # Its quickest method for maps of the plane.
    return partial(mapping.lyapunov, start, steps, parameters=constants[system.name], method="ER")


def cases() -> Iterator[Case]:
    for name, steps in (("henon", 10**6), ("ikeda", 10**6), ("lorenz", 400_000), ("rossler", 40_000)):
        system = rc.systems.get(name)
        start = system.settled_trajectory(1, rng=0)[0]
        ours, theirs = (
            partial(rc.lyapunov_spectrum, system, steps=steps, start=start, rng=0),
            peer(system, start, steps),
        )
        misses = [np.abs(found - PUBLISHED[name]).max() for found in (ours().exponents, np.ravel(theirs()))]
        note = "off by {:.1g} and {:.1g}".format(*misses)
        yield Case(f"{name}, {steps:,} steps", ours, theirs, target=2, repeats=3, note=note)
