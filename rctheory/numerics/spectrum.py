"""The spectral radius of dense and sparse matrices."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from rctheory.numerics.rational import integer_matrix, integers_and_unit, scaled_floats
from rctheory.validation import Array


def spectral_radius(A: Any) -> float:
    """The largest modulus of an eigenvalue. It is exactly zero when ``A`` is nilpotent.

    >>> spectral_radius(np.array([[5.0, -3, 2], [15, -9, 6], [10, -6, 4]]))
    0.0
    """
    return max(map(_block_radius, irreducible_blocks(A)))


def irreducible_blocks(A: Any) -> Iterator[Any]:
    """The diagonal blocks of ``A`` in block triangular form. Equal blocks of one entry come once."""
    if not sparse.issparse(A) and A.all():
        yield A
        return
    from scipy.sparse.csgraph import connected_components

    _, labels = connected_components(sparse.csr_array(A != 0), connection="strong")
    sizes = np.bincount(labels)
    for entry in np.unique(A.diagonal()[sizes[labels] == 1]):
        yield np.array([[entry]])
    for label in np.flatnonzero(sizes > 1):
        members = np.flatnonzero(labels == label)
        yield A[members][:, members]


def _block_radius(block: Any) -> float:
    block = block.toarray() if sparse.issparse(block) else block
    if len(block) == 1:
        return abs(float(block[0, 0]))
    if _is_nilpotent(block):
        return 0.0
    return float(np.abs(np.linalg.eigvals(block)).max())


def _traces_vanish(A: Array) -> bool:
    """Whether the traces of A and A² are zero to within rounding, as they are for a nilpotent matrix."""
    A, _ = scaled_floats(A)
    rounding = A.size * np.finfo(float).eps
    return bool(abs(A.trace()) <= rounding and abs(np.einsum("ij,ji", A, A)) <= rounding * len(A))


def _is_nilpotent(A: Array) -> bool:
    if not _traces_vanish(A):
        return False
    import flint

    integers = integer_matrix(integers_and_unit(A)[0])
    if any(flint.nmod_mat(integers, 2**61 - 1).charpoly().coeffs()[:-1]):
        return False
    return not any(integers.charpoly().coeffs()[:-1])
