"""The linear reservoir x_t = A x_{t−1} + C z_t, and its families."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from rctheory.numerics import spectrum
from rctheory.reservoirs.laws import as_law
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
class LinearReservoir:
    """The system x_t = A x_{t−1} + C z_t, which keeps read-only copies of its matrices.

    ``A`` is N×N, dense or ``scipy.sparse`` (kept as a CSR array). ``C`` is a vector, row or column of N.

    >>> reservoir = LinearReservoir([[0.5, 0], [1, 0]], [1, 0])
    >>> reservoir.size, reservoir.spectral_radius
    (2, 0.5)
    >>> reservoir.drive([4, 0, 0])
    array([[4., 0.],
           [2., 4.],
           [1., 2.]])
    """

    A: Any
    C: Array

    def __init__(self, A: Any, C: Any) -> None:
        A = _state_matrix(A)
        C = as_vector("C", real_array("C", C.toarray() if sparse.issparse(C) else C), A.shape[0]).copy()
        for array in (A.data, A.indices, A.indptr, C) if sparse.issparse(A) else (A, C):
            array.flags.writeable = False
        vars(self).update(A=A, C=C)

    @classmethod
    def random(
        cls, size: int, *, law: Any = "normal", spectral_radius: float | None = 0.9, rng: Seed = None
    ) -> LinearReservoir:
        """Independent entries of A and C from ``law``, with A rescaled unless ``spectral_radius`` is None.

        >>> LinearReservoir.random(7, law="cantor", spectral_radius=0.5, rng=0)
        LinearReservoir(size=7, spectral_radius=0.5)
        """
        size, law, rng = _size(size), as_law(law), np.random.default_rng(rng)
        return cls(law.sample(rng, (size, size)), law.sample(rng, size))._with_radius(spectral_radius)

    @classmethod
    def haar(cls, size: int, *, spectral_radius: float = 0.9, rng: Seed = None) -> LinearReservoir:
        """A multiple of a uniformly random orthogonal matrix, with C from U[−1, 1] and normalised.

        See Mezzadri, *How to generate random matrices from the classical compact groups* (2007).

        >>> A = LinearReservoir.haar(3, spectral_radius=0.5, rng=0).A
        >>> np.allclose(A @ A.T, np.eye(3) / 4)
        True
        """
        size, rng = _size(size), np.random.default_rng(rng)
        radius = positive_number("spectral_radius", spectral_radius)
        Q, R = np.linalg.qr(rng.standard_normal((size, size)))
        C = rng.uniform(-1, 1, size)
        return cls(Q * np.copysign(radius, R.diagonal()), C / np.linalg.norm(C))._known_radius(radius)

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
        cls, size: int, *, spectral_radius: float | None = 0.9, law: Any = "uniform", rng: Seed = None
    ) -> LinearReservoir:
        """N uncoupled first-order filters, with the diagonal of A and the entries of C from ``law``.

        >>> int(np.count_nonzero(LinearReservoir.diagonal(4, rng=0).A))
        4
        """
        size, law, rng = _size(size), as_law(law), np.random.default_rng(rng)
        return cls(np.diag(law.sample(rng, size)), law.sample(rng, size))._with_radius(spectral_radius)

    @property
    def size(self) -> int:
        """The number of states, N."""
        return len(self.C)

    @property
    def dense_A(self) -> Array:
        """``A`` as a NumPy array, however it is stored."""
        return self.A.toarray() if sparse.issparse(self.A) else self.A

    @cached_property
    def spectral_radius(self) -> float:
        """The largest modulus of an eigenvalue of A, in float64, and exactly zero when A is nilpotent."""
        return spectrum.spectral_radius(self.A)

    def rescaled(self, radius: float) -> LinearReservoir:
        """The reservoir with A multiplied to have this spectral radius, and the same C.

        >>> LinearReservoir.takens(3).rescaled(0.9)
        Traceback (most recent call last):
        ValueError: A has spectral radius zero, so no multiple of it has radius 0.9
        """
        radius = positive_number("radius", radius)
        if self.spectral_radius == 0:
            raise ValueError(f"A has spectral radius zero, so no multiple of it has radius {radius:g}")
        A = self.A.copy()
        entries = A.data if sparse.issparse(A) else A
        # Two steps, because the ratio of the radii can overflow.
        entries /= self.spectral_radius
        entries *= radius
        result = type(self)(A, self.C)
        if spectrum.may_be_nilpotent(result.A) and not math.isclose(
            result.spectral_radius, radius, rel_tol=1e-6
        ):
            raise ValueError("A has spectral radius zero to within rounding, so it cannot be rescaled")
        return result._known_radius(radius)

    def drive(self, z: ArrayLike, *, initial: ArrayLike | None = None) -> Array:
        """The states (T, N) for inputs (T,) or (T, 1). Row t is A x + C z[t], from x = ``initial`` or 0.

        >>> LinearReservoir([[0.5]], [1]).drive([0, 1], initial=[8]).ravel()
        array([4., 3.])
        """
        from rctheory.numerics.recurrence import linear_states

        z = real_array("z", z)
        if z.ndim == 0 or z.shape[1:] not in ((), (1,)):
            raise ValueError(f"z must have shape (T,) or (T, 1), not {z.shape}")
        whole_number("the length of z", len(z), least=0, most=MAX_SERIES_LENGTH)
        start = np.zeros(self.size) if initial is None else real_array("initial", initial)
        states = linear_states(self.A, self.C, z.ravel(), as_vector("initial", start, self.size))
        if not np.isfinite(states).all():
            step = np.isfinite(states).all(axis=1).argmin()
            raise ValueError(f"the states overflow float64 at z[{step}]; rescale A or z")
        return states

    def _with_radius(self, radius: float | None) -> LinearReservoir:
        return self if radius is None else self.rescaled(positive_number("spectral_radius", radius))

    def _known_radius(self, radius: float) -> LinearReservoir:
        vars(self)["spectral_radius"] = radius
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # Going through the constructor keeps the copies read-only.
        known = {name: value for name, value in vars(self).items() if name == "spectral_radius"}
        return type(self), (self.A, self.C), known

    def __repr__(self) -> str:
        return f"LinearReservoir(size={self.size}, spectral_radius={self.spectral_radius:.6g})"


def _size(size: int) -> int:
    return whole_number("size", size, most=MAX_SIZE)


def _state_matrix(A: Any) -> Any:
    A = A if sparse.issparse(A) else real_array("A", A)
    square_size(A)
    if not sparse.issparse(A):
        return np.array(A, order="C")
    A = sparse.csr_array(A, copy=True)
    A.data = real_array("A.data", A.data)
    A.sum_duplicates()
    A.eliminate_zeros()
    return A


def square_size(A: Any) -> int:
    """N for an N×N matrix."""
    if A.ndim != 2 or A.shape[0] != A.shape[1] or not A.shape[0]:
        raise ValueError(f"A must be a square matrix, but has shape {A.shape}")
    return whole_number("the size of A", A.shape[0], most=MAX_SIZE)


def as_vector(name: str, array: NDArray[Any], size: int) -> NDArray[Any]:
    """A vector, row or column of ``size`` entries as a vector."""
    if array.size != size or array.shape not in ((), (size,), (size, 1), (1, size)):
        raise ValueError(f"{name} must be a vector of {size} entries to match A, but has shape {array.shape}")
    return array.reshape(size)
