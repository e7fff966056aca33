"""A reservoir that feeds on its own output."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rctheory.reservoirs import Reservoir, TanhReservoir, tanh_kernels
from rctheory.validation import MAX_SERIES_LENGTH, Array, instance, real_array, whole_number

# From this many starts, one matrix product for all of them beats a compiled loop for each.
_BATCH_FROM_STARTS, _BATCH_FROM_SIZE = 16, 300


def closed_loop(
    reservoir: Reservoir,
    readout: Any,
    states: ArrayLike,
    steps: int,
    *,
    intercept: ArrayLike = 0.0,
    record: bool = False,
) -> Any:
    """The outputs u = readout(x) + intercept, each of which is the reservoir's next input.

    ``readout`` is a matrix (d, N) or (N,), like ``coef_`` of a linear model, or a fitted regressor, or a
    function of states (P, N). ``states`` is one start (N,) or many (P, N). The result is (steps, d) or
    (P, steps, d), without the last axis if the readout has none. The first output is read from the start
    itself. With ``record``, the states that the outputs were read from are returned too, as (…, steps, N).

    >>> closed_loop(TanhReservoir([[0.0]], [100.0]), [-2.0], [0.5], 4)
    array([-1.,  2., -2.,  2.])
    >>> from rctheory import LinearReservoir
    >>> closed_loop(LinearReservoir([[0.0]], [1.0]), lambda x: x[:, 0] ** 2, [2.0], 3)
    array([  4.,  16., 256.])
    """
    size, channels = instance("reservoir", reservoir, Reservoir).size, reservoir.inputs
    states, offset = real_array("states", states), real_array("intercept", intercept).ravel()
    starts = np.array(states, ndmin=2, order="C")
    if starts.shape[1:] != (size,):
        raise ValueError(f"states must have shape (P, {size}) or ({size},), not {states.shape}")
    if len(offset) not in (1, channels):
        raise ValueError(f"intercept must be one number or {channels}, not {len(offset)}")
    offset = np.resize(offset, channels)
    steps = whole_number("steps", steps, least=0, most=MAX_SERIES_LENGTH)
    read, rows = _reader(readout, (channels, size))
    shape = np.shape(read(starts))[1:]
    if shape != (channels,) and (shape or channels > 1):
        raise ValueError(f"readout must give one value for each of the {channels} inputs, not shape {shape}")
    outputs = np.empty((len(starts), steps, channels))
    visited = np.empty((len(starts), steps * record, size))
    many = len(starts) >= _BATCH_FROM_STARTS and size >= _BATCH_FROM_SIZE
    plain = rows is not None and not record
    if plain and isinstance(reservoir, TanhReservoir) and not (many and reservoir.weights.is_dense):
        for start, run in zip(starts, outputs, strict=True):
            tanh_kernels.run(reservoir.weights, start, run, rows, offset, np.empty((0, 0)))
        reservoir.require_no_overflow(states, outputs)
    else:
        for time in range(steps):
            outputs[:, time] = np.reshape(read(starts), (-1, channels)) + offset
            if not np.isfinite(outputs[:, time]).all():
                raise ValueError(f"the closed loop diverges: its output is not finite after {time} steps")
            if record:
                visited[:, time] = starts
            if time + 1 < steps:
                starts = reservoir.step(starts, outputs[:, time])
    outputs = outputs.reshape(*states.shape[:-1], steps, *shape)
    return (outputs, visited.reshape(*states.shape[:-1], steps, size)) if record else outputs


def _reader(readout: Any, shape: tuple[int, int]) -> tuple[Callable[[Array], Array], Any]:
    """The readout as a function of states, and as a matrix of that shape if it is one."""
    if callable(function := getattr(readout, "predict", readout)):
        return function, None
    matrix = real_array("readout", readout)
    rows = np.array(matrix, ndmin=2, order="C")
    if rows.shape != shape:
        raise ValueError(f"readout must have shape {shape}, not {matrix.shape}")
    return lambda states: states @ matrix.T, rows
