"""What linear and tanh reservoirs have in common."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from rctheory.numerics import spectrum
from rctheory.reservoirs import shapes
from rctheory.validation import MAX_SERIES_LENGTH, Array, positive_number, real_array, whole_number

if TYPE_CHECKING:
    from rctheory.numerics.radius import RadiusBounds


class ZeroRadiusError(ValueError):
    """No multiple of a nilpotent matrix has the spectral radius that was asked for."""


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Reservoir(ABC):
    """The system x_t = (1 − leak)·x_{t−1} + leak·σ(A x_{t−1} + C z_t + bias), for an activation σ.

    It keeps read-only float64 copies of its parts. A sparse ``A`` is kept as a CSR array.

    >>> from rctheory import TanhReservoir
    >>> reservoir = TanhReservoir([[0.5]], [[1.0, 2.0]], leak=0.5)
    >>> reservoir.size, reservoir.inputs, reservoir.activation
    (1, 2, 'tanh')
    >>> reservoir.jacobian([0.0], [0.0, 0.0]), reservoir.input_jacobian([0.0], [0.0, 0.0])
    (array([[0.75]]), array([[0.5, 1. ]]))
    """

    activation: ClassVar[str]
    # Whether A was drawn from a regular law, so that its eigenvalues need no second opinion.
    _generic = False
    A: Any
    input_matrix: Array
    """C, of shape (N, d) even for one input."""
    bias: Array
    leak: float | Array
    """One number if all units share it, and otherwise N."""

    def __init__(self, A: Any, C: Any, *, bias: ArrayLike = 0.0, leak: ArrayLike = 1.0) -> None:
        A = shapes.state_matrix(A)
        size = A.shape[0]
        C = np.array(shapes.input_columns(real_array("C", shapes.dense(C)), size), order="C")
        bias, leak = shapes.per_unit("bias", bias, size), shapes.leak_rate(leak, size)
        for array in (*((A.data, A.indices, A.indptr) if sparse.issparse(A) else (A,)), C, bias, leak):
            if isinstance(array, np.ndarray):
                array.flags.writeable = False
        vars(self).update(A=A, input_matrix=C, bias=bias, leak=leak)

    @property
    def size(self) -> int:
        """The number of states, N."""
        return len(self.input_matrix)

    @property
    def inputs(self) -> int:
        """The number of inputs, d."""
        return self.input_matrix.shape[1]

    @property
    def C(self) -> Array:
        """The input weights, (N, d). A linear reservoir with one input gives them as a vector."""
        return self.input_matrix

    @property
    def dense_A(self) -> Array:
        """``A`` as a NumPy array, however it is stored."""
        return shapes.dense(self.A)

    @cached_property
    def spectral_radius(self) -> float:
        """The largest modulus of an eigenvalue of A, estimated in float64. It is 0 when A is nilpotent."""
        return spectrum.spectral_radius(self.A, generic=self._generic)

    def radius_below(self, limit: float) -> bool | None:
        """Whether the spectral radius of A is below ``limit``, with proof either way, or None.

        >>> from rctheory import LinearReservoir
        >>> LinearReservoir([[0.5, 1e9], [0, 0.5]], [0, 1]).radius_below(0.501)
        True
        """
        return self.radius_bounds([limit]).below(limit)

    def radius_bounds(self, limits: Sequence[float]) -> RadiusBounds:
        """Proved bounds on the spectral radius of A, which exclude these limits if they can."""
        from rctheory.numerics.radius import radius_bounds

        A, error = self._enclosure()
        return radius_bounds(A, limits, error)

    def rescaled(self, radius: float) -> Self:
        """The same reservoir with A multiplied to have this spectral radius.

        >>> from rctheory import LinearReservoir
        >>> LinearReservoir([[2.0]], [1.0]).rescaled(0.5).A
        array([[0.5]])
        """
        radius = positive_number("radius", radius)
        if self.spectral_radius == 0:
            raise ZeroRadiusError(f"A has spectral radius zero, so no multiple of it has radius {radius:g}")
        A = self.A.copy()
        entries = A.data if sparse.issparse(A) else A
        # Two steps, because the ratio of the radii can overflow.
        entries /= self.spectral_radius
        entries *= radius
        result = type(self)(A, self.input_matrix, bias=self.bias, leak=self.leak)
        if spectrum.may_be_nilpotent(result.A) and not math.isclose(
            result.spectral_radius, radius, rel_tol=1e-6
        ):
            raise ZeroRadiusError("A has spectral radius zero to within rounding, so it cannot be rescaled")
        return result._known_radius(radius)

    def drive(self, z: ArrayLike, *, initial: ArrayLike | None = None) -> Array:
        """The states (T, N) for inputs (T,) or (T, d). Row t follows z[t], from x = ``initial`` or 0.

        >>> from rctheory import LinearReservoir
        >>> LinearReservoir([[0.5]], [1]).drive([0, 1], initial=[8]).ravel()
        array([4., 3.])
        """
        z = self._input_rows("z", z)
        whole_number("the length of z", len(z), least=0, most=MAX_SERIES_LENGTH)
        start = np.zeros(self.size) if initial is None else real_array("initial", initial)
        return self._drive(z, shapes.as_vector("initial", start, self.size))

    def step(self, states: ArrayLike, inputs: ArrayLike) -> Array:
        """One step of P states (P, N) under inputs (P,) or (P, d), or of one state (N,) under one input.

        >>> from rctheory import TanhReservoir
        >>> TanhReservoir([[0.5]], [1.0]).step([[0.0], [2.0]], [0.0, -1.0])
        array([[0.],
               [0.]])
        """
        rows, field = self._field(states, inputs)
        return self._activate(field, rows).reshape(np.shape(states))

    def slopes(self, states: ArrayLike, inputs: ArrayLike) -> Array:
        """leak·σ′(A x + C z + bias) for each step that `step` would take, in the shape of ``states``.

        With S = diag(slopes), the step's Jacobian is diag(1 − leak) + S A in the state and S C in the input.
        """
        return (self.leak * self._slope(self._field(states, inputs)[1])).reshape(np.shape(states))

    def jacobian(self, state: ArrayLike, inputs: ArrayLike) -> Any:
        """The derivative (N, N) of one step in the state. It is sparse if A is."""
        slopes = self.slopes(real_array("state", state, ndim=1), inputs)
        return shapes.leaky_matrix(self.A, self.leak, slopes)

    def input_jacobian(self, state: ArrayLike, inputs: ArrayLike) -> Array:
        """The derivative (N, d) of one step in the input."""
        return self.slopes(real_array("state", state, ndim=1), inputs)[:, None] * self.input_matrix

    def push(self, slopes: Array, tangents: Array, input_tangents: Array | None = None) -> Array:
        """Tangent vectors (N, K) carried through T steps, whose `slopes` are (T, N). No Jacobian is formed.

        ``input_tangents`` (T, d, K) are the changes of the inputs. P runs go side by side with shapes
        (T, P, N), (P, N, K) and (T, P, d, K). Nothing is normalised, so take long runs in blocks.

        >>> from rctheory import LinearReservoir
        >>> reservoir, z = LinearReservoir([[0.5]], [1]), np.ones(4)
        >>> reservoir.push(reservoir.slopes(reservoir.drive(z)[:-1], z[1:]), np.eye(1))
        array([[0.125]])
        """
        # With the units first, one product with A serves every vector of every run.
        vectors = np.moveaxis(np.asarray(tangents, dtype=np.float64), -2, 0)
        kept = np.reshape(1 - self.leak, (-1,) + (1,) * (vectors.ndim - 1))
        leaks = bool(kept.any())
        for time, gains in enumerate(np.moveaxis(slopes, -1, 1)[..., None]):
            moved = (self.A @ vectors.reshape(self.size, -1)).reshape(vectors.shape)
            if input_tangents is not None:
                moved += np.tensordot(self.input_matrix, input_tangents[time], (1, -2))
            moved *= gains
            vectors = moved + kept * vectors if leaks else moved
        return np.moveaxis(vectors, 0, -2)

    def require_no_overflow(self, states: Array, inputs: Array) -> None:
        """Refuse magnitudes at which A x + C z could overflow, which tanh would hide."""
        state, entry = float(np.abs(states).max(initial=1)), float(np.abs(inputs).max(initial=0))
        if not math.isfinite(self._gains[0] * state + self._gains[1] * entry):
            raise ValueError("A x + C z can overflow float64; rescale the matrices or the inputs")

    @abstractmethod
    def _drive(self, z: Array, initial: Array) -> Array: ...

    @abstractmethod
    def _activate(self, field: Array, states: Array) -> Array:
        """The next states, from rows of A x + C z + bias, which may be overwritten."""

    @abstractmethod
    def _slope(self, field: Array) -> Array: ...

    def _enclosure(self) -> tuple[Any, Any]:
        """A, and how far each entry may be from the one that was meant; None if it is exact."""
        return self.A, None

    def _field(self, states: ArrayLike, inputs: ArrayLike) -> tuple[Array, Array]:
        """The states as rows, and A x + C z + bias for each."""
        states = real_array("states", states)
        if states.ndim not in (1, 2) or states.shape[-1] != self.size:
            raise ValueError(f"states must have shape (P, {self.size}) or ({self.size},), not {states.shape}")
        rows = np.atleast_2d(states)
        inputs = self._input_rows("inputs", np.reshape(inputs, (1, -1)) if states.ndim == 1 else inputs)
        if len(inputs) != len(rows):
            raise ValueError(f"inputs must have one row for each of {len(rows)} states, not {len(inputs)}")
        self.require_no_overflow(rows, inputs)
        field = np.dot(inputs, self.input_matrix.T)
        field += (self.A @ rows.T).T if sparse.issparse(self.A) else rows @ self.A.T
        field += self.bias
        return rows, field

    @cached_property
    def _gains(self) -> tuple[float, float]:
        with np.errstate(over="ignore"):
            return float(abs(self.A).sum(axis=1).max()), float(np.abs(self.input_matrix).sum(axis=1).max())

    def _input_rows(self, name: str, value: ArrayLike) -> Array:
        rows = real_array(name, value)
        if rows.ndim == 1 and self.inputs == 1:
            rows = rows[:, None]
        if rows.ndim != 2 or rows.shape[1] != self.inputs:
            wanted = "shape (T,) or (T, 1)" if self.inputs == 1 else f"{self.inputs} columns, like C"
            raise ValueError(f"{name} must have {wanted}, but has shape {rows.shape}")
        return np.require(rows, requirements=["C", "W"])

    def _known_radius(self, radius: float) -> Self:
        vars(self)["spectral_radius"] = radius
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # Going through the constructor keeps the copies read-only.
        known = {name: vars(self)[name] for name in ("spectral_radius", "unfolded") if name in vars(self)}
        return partial(type(self), bias=self.bias, leak=self.leak), (self.A, self.input_matrix), known
