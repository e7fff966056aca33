"""Driving a tanh reservoir and running it in closed loop, in time per step, beside ReservoirPy."""

from collections.abc import Callable, Iterator

import numpy as np
from reservoirpy.nodes import Reservoir, Ridge

from benchmarks.harness import Case
from rctheory import TanhReservoir, closed_loop
from rctheory.validation import Array

_TARGET = 2
_SHAPES = (
    (20, 1),
    (100, 1),
    (300, 1),
    (500, 1),
    (1000, 1),
    (100, 0.1),
    (500, 0.1),
    (1000, 0.1),
    (1000, 0.01),
)


def _node(reservoir: TanhReservoir) -> Reservoir:
    return Reservoir(
        W=reservoir.A.copy(), Win=reservoir.C.copy(), bias=reservoir.bias.copy(), lr=reservoir.leak
    )


def _case(name: str, ours: Callable[[], Array], peer: Callable[[], Array], steps: int) -> Case:
    note = f"differ by {np.abs(ours().ravel() - peer().ravel()).max():.0e}"
    return Case(name, ours, peer, _TARGET, per=steps, repeats=4, note=note)


def drive_case(name: str, reservoir: TanhReservoir, steps: int) -> Case:
    z, node = np.random.default_rng(0).normal(size=(steps, 1)), _node(reservoir)
    return _case(f"drive, {name}", lambda: reservoir.drive(z), lambda: node.run(z), steps)


def loop_case(name: str, reservoir: TanhReservoir, steps: int) -> Case:
    """The readout has learned a sine, so that the two runs can be compared to the end."""
    wave = np.sin(np.arange(601) / 5)[:, None]
    node, states = _node(reservoir), reservoir.drive(wave[:-1])
    node.initialize(wave)
    ridge = Ridge(1e-3).fit(states[100:], wave[101:])

    def ours() -> Array:
        return closed_loop(reservoir, ridge.Wout.T, states[-1], steps, intercept=ridge.bias)

    def peer() -> Array:
        # Stepping the two nodes is quicker than stepping a Model made of them.
        node.state, outputs = {"out": (state := states[-1])}, np.empty((steps, 1))
        for time in range(steps):
            outputs[time] = ridge.step(state)
            state = node.step(outputs[time])
        return outputs

    return _case(f"closed loop, {name}", ours, peer, steps)


def cases() -> Iterator[Case]:
    reservoirs = {
        f"{'dense' if density == 1 else f'sparse ({density:.0%})'}, N = {size}": TanhReservoir.random(
            size, density=density, bias_scale=0.5, leak=0.6, rng=size
        )
        for size, density in _SHAPES
    }
    for case in (drive_case, loop_case):
        for name, reservoir in reservoirs.items():
            yield case(name, reservoir, 1000)
