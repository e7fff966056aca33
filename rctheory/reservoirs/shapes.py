"""The shapes in which the parts of a reservoir may be given, and the matrix that a leak makes of A."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from rctheory.numerics.soundness import EPS, TINY
from rctheory.validation import MAX_SIZE, Array, real_array, whole_number


def square_size(A: Any) -> int:
    """N for an N×N matrix."""
    if A.ndim != 2 or A.shape[0] != A.shape[1] or not A.shape[0]:
        raise ValueError(f"A must be a square matrix, but has shape {A.shape}")
    return whole_number("the size of A", A.shape[0], most=MAX_SIZE)


def state_matrix(A: Any) -> Any:
    """A float64 copy of a square matrix. A sparse one becomes a CSR array that stores no zero."""
    A = A if sparse.issparse(A) else real_array("A", A)
    square_size(A)
    if not sparse.issparse(A):
        return np.array(A, order="C")
    A = sparse.csr_array(A, copy=True)
    A.data = real_array("A.data", A.data)
    A.sum_duplicates()
    A.eliminate_zeros()
    return A


def as_vector(name: str, array: NDArray[Any], size: int) -> NDArray[Any]:
    """A vector, row or column of ``size`` entries as a vector."""
    if array.size != size or array.shape not in ((), (size,), (size, 1), (1, size)):
        raise ValueError(f"{name} must be a vector of {size} entries to match A, but has shape {array.shape}")
    return array.reshape(size)


def input_columns(C: NDArray[Any], size: int) -> NDArray[Any]:
    """C with one column for each input. A single input may also come as a vector or a row."""
    if C.ndim == 2 and len(C) == size and C.size:
        whole_number("the number of inputs", C.shape[1], most=MAX_SIZE)
        return C
    if C.size != size or C.shape not in ((), (size,), (1, size)):
        raise ValueError(
            f"C must be a vector of {size} entries or have {size} rows, to match A, but has shape {C.shape}"
        )
    return C.reshape(size, 1)


def per_unit(name: str, value: ArrayLike, size: int) -> Array:
    """One number, or a vector, row or column of ``size``, as a new vector."""
    array = real_array(name, dense(value))
    if array.size != 1 and array.shape not in ((size,), (size, 1), (1, size)):
        raise ValueError(f"{name} must be one number or {size}, but has shape {array.shape}")
    return np.full(size, array.ravel())


def leak_rate(leak: ArrayLike, size: int) -> float | Array:
    """One number if all units share it, and otherwise a vector."""
    if isinstance(leak, float) and 0 < leak <= 1:
        return float(leak)
    rates = per_unit("leak", leak, size)
    if (wrong := rates[(rates <= 0) | (rates > 1)]).size:
        raise ValueError(f"leak must be positive and at most 1, not {wrong[0]:g}")
    return rates if np.ptp(rates) else float(rates[0])


def dense(matrix: Any) -> Any:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def leaky_matrix(A: Any, leak: float | Array, gains: float | Array) -> Any:
    """diag(1 − leak) + diag(gains)·A, which is sparse if A is."""
    kept, gains = (np.broadcast_to(part, A.shape[:1]) for part in (1 - leak, gains))
    if sparse.issparse(A):
        return sparse.csr_array(sparse.diags_array(kept) + sparse.diags_array(gains) @ A)
    return np.diag(kept) + gains[:, None] * A


def leaky_enclosure(A: Any, leak: float | Array) -> tuple[Any, Any]:
    """diag(1 − leak) + diag(leak)·A in floats, and a bound on each entry's rounding, or None if there is none."""
    if np.all(leak == 1):
        return A, None
    pattern = (A != 0) + (sparse.eye_array(A.shape[0]) if sparse.issparse(A) else np.eye(A.shape[0]))
    return leaky_matrix(A, leak, leak), 2 * EPS * leaky_matrix(abs(A), leak, leak) + TINY * pattern
