"""The linear reservoir x_t = A x_{t−1} + C z_t, and its families."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rctheory.reservoirs.laws import Law, as_law
from rctheory.reservoirs.reservoir import Reservoir
from rctheory.reservoirs.shapes import leaky_enclosure, leaky_matrix
from rctheory.validation import MAX_SIZE, Array, Seed, positive_number, whole_number


class Unfolded(NamedTuple):
    """A leaky linear reservoir as it was given, before its leak was rounded into A and C."""

    A: Any
    input_matrix: Array
    leak: float | Array


class LinearReservoir(Reservoir):
    """The system x_t = A x_{t−1} + C z_t + bias.

    ``A`` is N×N, dense or ``scipy.sparse``. ``C`` is a vector, row or column of N, or (N, d) for d inputs.
    A ``leak`` α is folded in: ``A`` becomes (1 − α)I + αA, ``C`` becomes αC and ``bias`` becomes α·bias.
    That rounds, so ``unfolded`` keeps the numbers given, and `check_reservoir` speaks of those.

    >>> reservoir = LinearReservoir([[0.5, 0], [1, 0]], [1, 0])
    >>> reservoir.size, reservoir.spectral_radius
    (2, 0.5)
    >>> reservoir.drive([4, 0, 0])
    array([[4., 0.],
           [2., 4.],
           [1., 2.]])
    """

    activation = "identity"
    unfolded: Unfolded | None = None

    def __init__(self, A: Any, C: Any, *, bias: ArrayLike = 0.0, leak: ArrayLike = 1.0) -> None:
        super().__init__(A, C, bias=bias, leak=leak)
        if isinstance(self.leak, np.ndarray) or self.leak != 1:
            A, C, leak = unfolded = Unfolded(self.A, self.input_matrix, self.leak)
            super().__init__(leaky_matrix(A, leak, leak), (leak * C.T).T, bias=leak * self.bias)
            vars(self)["unfolded"] = unfolded

    @property
    def C(self) -> Array:
        """The input weights: (N,) for one input, and (N, d) for several."""
        return self.input_matrix[:, 0] if self.inputs == 1 else self.input_matrix

    @classmethod
    def random(
        cls,
        size: int,
        *,
        inputs: int = 1,
        law: Any = "normal",
        spectral_radius: float | None = 0.9,
        rng: Seed = None,
    ) -> LinearReservoir:
        """Independent entries of A and C from ``law``, with A rescaled unless ``spectral_radius`` is None.

        >>> LinearReservoir.random(7, law="cantor", spectral_radius=0.5, rng=0)
        LinearReservoir(size=7, spectral_radius=0.5)
        """
        size, law, rng = _size(size), as_law(law), np.random.default_rng(rng)
        drawn = cls(law.sample(rng, (size, size)), _input_weights(law, rng, size, inputs))
        vars(drawn)["_generic"] = law.regular
        return drawn._with_radius(spectral_radius)

    @classmethod
    def haar(
        cls, size: int, *, inputs: int = 1, spectral_radius: float = 0.9, rng: Seed = None
    ) -> LinearReservoir:
        """A multiple of a uniformly random orthogonal matrix, with C from U[−1, 1] and normalised.

        See Mezzadri, *How to generate random matrices from the classical compact groups* (2007).

        >>> A = LinearReservoir.haar(3, spectral_radius=0.5, rng=0).A
        >>> np.allclose(A @ A.T, np.eye(3) / 4)
        True
        """
        size, rng = _size(size), np.random.default_rng(rng)
        radius = positive_number("spectral_radius", spectral_radius)
        Q, R = np.linalg.qr(rng.standard_normal((size, size)))
        C = _input_weights(as_law("uniform"), rng, size, inputs)
        lengths = [np.linalg.norm(column) for column in C.T]
        return cls(Q * np.copysign(radius, R.diagonal()), C / lengths)._known_radius(radius)

    @classmethod
    def takens(cls, size: int) -> LinearReservoir:
        """The lower shift with C = e₁, whose state is the last N inputs.

        >>> LinearReservoir.takens(3).drive([1, 2, 3, 4])[-1]
        array([4., 3., 2.])
        """
        size = _size(size)
        return cls(np.eye(size, k=-1), np.eye(1, size))._known_radius(0.0)

    @classmethod
    def diagonal(
        cls,
        size: int,
        *,
        inputs: int = 1,
        spectral_radius: float | None = 0.9,
        law: Any = "uniform",
        rng: Seed = None,
    ) -> LinearReservoir:
        """N uncoupled first-order filters, with the diagonal of A and the entries of C from ``law``.

        >>> int(np.count_nonzero(LinearReservoir.diagonal(4, rng=0).A))
        4
        """
        size, law, rng = _size(size), as_law(law), np.random.default_rng(rng)
        return cls(np.diag(law.sample(rng, size)), _input_weights(law, rng, size, inputs))._with_radius(
            spectral_radius
        )

    @classmethod
    def cycle(
        cls,
        size: int,
        *,
        inputs: int = 1,
        spectral_radius: float = 0.9,
        law: Any = "uniform",
        rng: Seed = None,
    ) -> LinearReservoir:
        """A ring of N units joined by one weight, with the entries of C from ``law``.

        With ``law="rademacher"`` it is the simple cycle reservoir of Rodan and Tiňo, with random signs.

        >>> LinearReservoir.cycle(3, spectral_radius=0.5, rng=0).A
        array([[0. , 0. , 0.5],
               [0.5, 0. , 0. ],
               [0. , 0.5, 0. ]])
        """
        size, radius = _size(size), positive_number("spectral_radius", spectral_radius)
        C = _input_weights(as_law(law), np.random.default_rng(rng), size, inputs)
        return cls(radius * np.roll(np.eye(size), 1, axis=0), C)._known_radius(radius)

    def _drive(self, z: Array, initial: Array) -> Array:
        from rctheory.numerics.recurrence import linear_states

        C = self.input_matrix
        if self.bias.any():
            C, z = np.column_stack([C, self.bias]), np.column_stack([z, np.ones(len(z))])
        states = linear_states(self.A, C, z, initial)
        if not np.isfinite(states).all():
            step = np.isfinite(states).all(axis=1).argmin()
            raise ValueError(f"the states overflow float64 at z[{step}]; rescale A or z")
        return states

    def _activate(self, field: Array, states: Array) -> Array:
        return field

    def _slope(self, field: Array) -> Array:
        return np.ones_like(field)

    def _enclosure(self) -> tuple[Any, Any]:
        return (
            (self.A, None) if self.unfolded is None else leaky_enclosure(self.unfolded.A, self.unfolded.leak)
        )

    def _with_radius(self, radius: float | None) -> LinearReservoir:
        return self if radius is None else self.rescaled(positive_number("spectral_radius", radius))

    def __repr__(self) -> str:
        inputs = f", inputs={self.inputs}" * (self.inputs > 1)
        return f"LinearReservoir(size={self.size}{inputs}, spectral_radius={self.spectral_radius:.6g})"


def _size(size: int) -> int:
    return whole_number("size", size, most=MAX_SIZE)


def _input_weights(law: Law, rng: np.random.Generator, size: int, inputs: int) -> Array:
    return np.array([law.sample(rng, size) for _ in range(whole_number("inputs", inputs, most=MAX_SIZE))]).T
