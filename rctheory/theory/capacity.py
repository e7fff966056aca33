"""The memory capacity of a linear reservoir, exactly and as far as float64 can use it."""

from dataclasses import dataclass

import numpy as np

from rctheory.numerics.rational import scaled_floats
from rctheory.numerics.soundness import EPS
from rctheory.reservoirs import LinearReservoir
from rctheory.theory.reservoir_checks import exact_rank, require_reservoir
from rctheory.validation import Array


@dataclass(frozen=True)
class MemoryCapacity:
    """The sum, over inputs and lags from 0, of the share of an independent input's variance that a readout recovers."""

    exact: int
    """In exact arithmetic: the Krylov rank."""
    usable: int
    """In float64, with a readout solved by QR or SVD: the directions above N·2⁻⁵² of the largest."""
    by_covariance: int
    """In float64, through the covariance of the states, as normal equations and most estimates go."""


def memory_capacity(reservoir: LinearReservoir) -> MemoryCapacity:
    """The capacity under independent inputs (Ballarin, Grigoryeva and Ortega, arXiv:2305.01457).

    Each direction of the states adds exactly 1, however small its variance. The directions and their sizes
    are those of [C, AC, A²C, …], and rounding drowns the small ones. The covariance squares their spread.

    >>> memory_capacity(LinearReservoir.takens(100))
    MemoryCapacity(exact=100, usable=100, by_covariance=100)
    >>> memory_capacity(LinearReservoir(np.diag(np.linspace(0.1, 0.9, 30)), np.ones(30)))
    MemoryCapacity(exact=30, usable=24, by_covariance=14)
    """
    if not isinstance(require_reservoir(reservoir), LinearReservoir):
        raise ValueError("reservoir must be linear: only then is the memory capacity a rank")
    if reservoir.spectral_radius >= 1 and not reservoir.radius_below(1):
        raise ValueError(f"reservoir must have spectral radius below 1, not {reservoir.spectral_radius:g}")
    exact = exact_rank(reservoir)
    sizes = np.linalg.svd(_covariance_root(reservoir.dense_A, reservoir.input_matrix), compute_uv=False)[
        :exact
    ]
    largest, tolerance = sizes.max(initial=0), reservoir.size * EPS
    return MemoryCapacity(exact, *(int((sizes > largest * cut).sum()) for cut in (tolerance, tolerance**0.5)))


def _covariance_root(A: Array, C: Array) -> Array:
    """R with RᵀR proportional to Σ AʲC (AʲC)ᵀ, from doubling the number of terms."""
    root, power = scaled_floats(C)[0].T, A.T
    with np.errstate(all="ignore"):
        for _ in range(64):
            root, power = np.asarray(np.linalg.qr(np.vstack([root, root @ power]), "r")), power @ power
            if np.abs(power).max() < EPS**2 and np.isfinite(root).all():
                return root
    raise ValueError("reservoir has powers of A that do not decay in float64; lower its spectral radius")
