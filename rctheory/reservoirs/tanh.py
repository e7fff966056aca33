"""The leaky tanh reservoir, or echo state network."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from rctheory.numerics.soundness import EPS
from rctheory.reservoirs import tanh_kernels
from rctheory.reservoirs.laws import as_law
from rctheory.reservoirs.linear import LinearReservoir
from rctheory.validation import (
    MAX_SERIES_LENGTH,
    MAX_SIZE,
    Array,
    Seed,
    positive_number,
    real_array,
    whole_number,
)


@dataclass(frozen=True, eq=False, repr=False, init=False)
class TanhReservoir:
    """The system x_t = (1 − leak)·x_{t−1} + leak·tanh(A x_{t−1} + C z_t + bias).

    ``A`` is N×N, dense or ``scipy.sparse``. ``C`` is (N,) for scalar input or (N, d) for d inputs, and is
    kept as (N, d). ``bias`` is one number or N. The reservoir keeps read-only copies.

    >>> reservoir = TanhReservoir([[0.5]], [1.0], leak=0.5)
    >>> reservoir.drive([100.0, 100.0]).ravel()
    array([0.5 , 0.75])
    >>> round(reservoir.contraction, 9)
    0.75
    """

    A: Any
    C: Array
    bias: Array
    leak: float

    def __init__(self, A: Any, C: Any, *, bias: ArrayLike = 0.0, leak: float = 1.0) -> None:
        C = real_array("C", C.toarray() if sparse.issparse(C) else C)
        if C.ndim not in (1, 2) or not C.size:
            raise ValueError(f"C must have shape (N,) or (N, d), not {C.shape}")
        C = C.reshape(len(C), -1).copy()
        A = LinearReservoir(A, C[:, 0]).A
        bias = real_array("bias", bias).ravel()
        if len(bias) not in (1, len(C)):
            raise ValueError(f"bias must be one number or {len(C)}, not {len(bias)}")
        bias = np.resize(bias, len(C))
        if positive_number("leak", leak) > 1:
            raise ValueError(f"leak must be at most 1, not {leak!r}")
        C.flags.writeable = bias.flags.writeable = False
        vars(self).update(A=A, C=C, bias=bias, leak=float(leak))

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
        leak: float = 1.0,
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
        A = LinearReservoir(A, C[:, 0]).rescaled(positive_number("spectral_radius", spectral_radius)).A
        return cls(A, C, bias=bias, leak=leak)

    @property
    def size(self) -> int:
        """The number of states, N."""
        return len(self.C)

    @property
    def inputs(self) -> int:
        """The number of inputs, d."""
        return self.C.shape[1]

    @cached_property
    def contraction(self) -> float:
        """(1 − leak) + leak·‖A‖₂, rounded up: a Lipschitz constant of one step in the state.

        Below 1 it gives the echo state property for every input. Above 1 it shows nothing.
        """
        norm = float(np.linalg.norm(self.A.toarray() if sparse.issparse(self.A) else self.A, 2))
        return (1 - self.leak + self.leak * norm) * (1 + 8 * self.size * EPS)

    def drive(self, z: ArrayLike, *, initial: ArrayLike | None = None) -> Array:
        """The states (T, N) for inputs (T,) or (T, d). Row t follows z[t], from x = ``initial`` or 0."""
        z = self._input_rows("z", z)
        whole_number("the length of z", len(z), least=0, most=MAX_SERIES_LENGTH)
        state = np.zeros(self.size) if initial is None else real_array("initial", initial).flatten()
        if len(state) != self.size:
            raise ValueError(f"initial must have {self.size} entries, not {len(state)}")
        self.require_no_overflow(state, z)
        states = np.empty((len(z), self.size))
        tanh_kernels.run(self.weights, state, z, np.empty((0, 0)), np.empty(0), states)
        return states

    def step(self, states: ArrayLike, inputs: ArrayLike) -> Array:
        """One step of P states (P, N) under inputs (P,) or (P, d), or of one state (N,) under one input.

        >>> TanhReservoir([[0.5]], [1.0]).step([[0.0], [2.0]], [0.0, -1.0])
        array([[0.],
               [0.]])
        """
        states = real_array("states", states)
        if states.ndim not in (1, 2) or states.shape[-1] != self.size:
            raise ValueError(f"states must have shape (P, {self.size}) or ({self.size},), not {states.shape}")
        rows = np.atleast_2d(states)
        inputs = self._input_rows("inputs", np.reshape(inputs, (1, -1)) if states.ndim == 1 else inputs)
        if len(inputs) != len(rows):
            raise ValueError(f"inputs must have one row for each of {len(rows)} states, not {len(inputs)}")
        self.require_no_overflow(rows, inputs)
        field = np.dot(inputs, self.C.T)
        field += (self.A @ rows.T).T if sparse.issparse(self.A) else rows @ self.A.T
        field += self.bias
        tanh_kernels.activate(field.ravel(), rows.flatten(), self.leak)
        return field.reshape(states.shape)

    def require_no_overflow(self, states: Array, inputs: Array) -> None:
        """Refuse magnitudes at which A x + C z could overflow, which tanh would hide."""
        state, entry = float(np.abs(states).max(initial=1)), float(np.abs(inputs).max(initial=0))
        if not math.isfinite(self._gains[0] * state + self._gains[1] * entry):
            raise ValueError("A x + C z can overflow float64; rescale the matrices or the inputs")

    @cached_property
    def _gains(self) -> tuple[float, float]:
        with np.errstate(over="ignore"):
            return float(abs(self.A).sum(axis=1).max()), float(np.abs(self.C).sum(axis=1).max())

    @cached_property
    def weights(self) -> tanh_kernels.Weights:
        """The reservoir in the form that the compiled loops take."""
        return tanh_kernels.pack(self.A, self.C, self.bias, self.leak)

    def _input_rows(self, name: str, value: ArrayLike) -> Array:
        rows = real_array(name, value)
        if rows.ndim == 1 and self.inputs == 1:
            rows = rows[:, None]
        if rows.ndim != 2 or rows.shape[1] != self.inputs:
            raise ValueError(f"{name} must have {self.inputs} columns, like C, but has shape {rows.shape}")
        return np.require(rows, requirements=["C", "W"])

    def __repr__(self) -> str:
        return f"TanhReservoir(size={self.size}, inputs={self.inputs}, leak={self.leak:g})"
