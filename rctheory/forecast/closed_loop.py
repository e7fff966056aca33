"""A tanh reservoir that feeds on its own output."""

import numpy as np
from numpy.typing import ArrayLike

from rctheory.reservoirs import tanh_kernels
from rctheory.reservoirs.tanh import TanhReservoir
from rctheory.validation import MAX_SERIES_LENGTH, Array, real_array, whole_number

# From this many starts, one matrix product for all of them beats a compiled loop for each.
_BATCH_FROM_STARTS, _BATCH_FROM_SIZE = 16, 300


def closed_loop(
    reservoir: TanhReservoir, readout: ArrayLike, states: ArrayLike, steps: int, *, intercept: ArrayLike = 0.0
) -> Array:
    """The outputs u = readout·x + intercept, each of which is the reservoir's next input.

    ``readout`` is (d, N) or (N,), like ``coef_`` of a fitted linear model. ``states`` is one start (N,) or
    many (P, N). The result is (steps, d) or (P, steps, d), without the last axis for a readout (N,).
    The first output is read from the start itself.

    >>> closed_loop(TanhReservoir([[0.0]], [100.0]), [-2.0], [0.5], 4)
    array([-1.,  2., -2.,  2.])
    """
    size, channels = reservoir.size, reservoir.inputs
    readout, states = real_array("readout", readout), real_array("states", states)
    rows, starts = np.array(readout, ndmin=2, order="C"), np.array(states, ndmin=2, order="C")
    offset = real_array("intercept", intercept).ravel()
    if rows.shape != (channels, size):
        raise ValueError(f"readout must have shape {(channels, size)}, not {readout.shape}")
    if starts.shape[1:] != (size,):
        raise ValueError(f"states must have shape (P, {size}) or ({size},), not {states.shape}")
    if len(offset) not in (1, channels):
        raise ValueError(f"intercept must be one number or {channels}, not {len(offset)}")
    offset = np.resize(offset, channels)
    steps = whole_number("steps", steps, least=0, most=MAX_SERIES_LENGTH)
    outputs = np.empty((len(starts), steps, channels))
    if len(starts) >= _BATCH_FROM_STARTS and size >= _BATCH_FROM_SIZE and reservoir.weights.is_dense:
        for time in range(steps):
            outputs[:, time] = starts @ rows.T + offset
            starts = reservoir.step(starts, outputs[:, time])
    else:
        for start, run in zip(starts, outputs, strict=True):
            tanh_kernels.run(reservoir.weights, start, run, rows, offset, np.empty((0, 0)))
    reservoir.require_no_overflow(states, outputs)
    return outputs.reshape(*states.shape[:-1], steps, *readout.shape[:-1])
