"""The leaky tanh reservoir, or echo state network."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from rctheory.numerics.soundness import EPS
from rctheory.reservoirs import tanh_kernels
from rctheory.reservoirs.laws import as_law
from rctheory.reservoirs.reservoir import Reservoir
from rctheory.validation import MAX_SIZE, Array, Seed, positive_number, real_array, whole_number


class TanhReservoir(Reservoir):
    """The system x_t = (1 − leak)·x_{t−1} + leak·tanh(A x_{t−1} + C z_t + bias).

    ``A`` is N×N, dense or ``scipy.sparse``. ``C`` is (N,) for scalar input or (N, d) for d inputs, and is
    kept as (N, d). ``bias`` and ``leak`` are each one number or N.

    >>> reservoir = TanhReservoir([[0.5]], [1.0], leak=0.5)
    >>> reservoir.drive([100.0, 100.0]).ravel()
    array([0.5 , 0.75])
    >>> round(reservoir.contraction, 9)
    0.75
    """

    activation = "tanh"

    @classmethod
    def random(
        cls,
        size: int,
        *,
        inputs: int = 1,
        law: Any = "normal",
        density: float = 1.0,
        spectral_radius: float = 0.9,
        input_scale: float = 1.0,
        bias_scale: float = 0.0,
        leak: ArrayLike = 1.0,
        rng: Seed = None,
    ) -> TanhReservoir:
        """A from ``law``, with C uniform on ±``input_scale`` and the bias uniform on ±``bias_scale``.

        Each entry of A is kept with probability ``density``, and A is sparse if that is below 1.

        >>> TanhReservoir.random(100, inputs=3, density=0.1, leak=0.6, rng=0)
        TanhReservoir(size=100, inputs=3, leak=0.6)
        """
        size, rng = whole_number("size", size, most=MAX_SIZE), np.random.default_rng(rng)
        inputs = whole_number("inputs", inputs, most=MAX_SIZE)
        if positive_number("density", density) > 1:
            raise ValueError(f"density must be at most 1, not {density!r}")
        A: Any = as_law(law).sample(rng, (size, size))
        if density < 1:
            A = sparse.csr_array(A * (rng.random((size, size)) < density))
        C = positive_number("input_scale", input_scale) * rng.uniform(-1, 1, (size, inputs))
        bias = real_array("bias_scale", bias_scale, ndim=0) * rng.uniform(-1, 1, size)
        return cls(A, C, bias=bias, leak=leak).rescaled(positive_number("spectral_radius", spectral_radius))

    @cached_property
    def contraction(self) -> float:
        """max(1 − leak) + ‖leak·A‖₂, rounded up: a Lipschitz constant of one step in the state.

        Below 1 it gives the echo state property for every input. Above 1 it shows nothing, and
        `check_reservoir` tries sharper norms.
        """
        norm = float(np.linalg.norm(self.leak * self.dense_A.T, 2))
        return (1 - float(np.min(self.leak)) + norm) * (1 + 8 * self.size * EPS)

    @cached_property
    def weights(self) -> tanh_kernels.Weights:
        """The reservoir in the form that the compiled loops take."""
        return tanh_kernels.pack(self.A, self.C, self.bias, np.full(self.size, self.leak))

    def _drive(self, z: Array, initial: Array) -> Array:
        self.require_no_overflow(initial, z)
        states = np.empty((len(z), self.size))
        tanh_kernels.run(self.weights, initial, z, np.empty((0, 0)), np.empty(0), states)
        return states

    def _activate(self, field: Array, states: Array) -> Array:
        tanh_kernels.activate(field.ravel(), states.flatten(), np.full(field.shape, self.leak).ravel())
        return field

    def _slope(self, field: Array) -> Array:
        # Unlike 1 − tanh², this keeps its digits where a unit saturates.
        decay = np.exp(-2 * np.minimum(np.abs(field), 400))
        return 4 * decay / (1 + decay) ** 2

    def __repr__(self) -> str:
        leak = " to ".join(f"{rate:g}" for rate in np.unique([np.min(self.leak), np.max(self.leak)]))
        return f"TanhReservoir(size={self.size}, inputs={self.inputs}, leak={leak})"
