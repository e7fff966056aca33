"""The spectral radius of dense and sparse matrices."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from rctheory.numerics.rational import integer_matrix, integers_and_unit, scaled_floats

# Up to this size, all the eigenvalues of a sparse matrix take under a second.
_DENSE_SIZE = 800
_PRIME = 2**24 - 3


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


def may_be_nilpotent(A: Any) -> bool:
    """Whether the traces of A and A² are zero to within rounding. ``A`` must not be zero."""
    A = A.copy()
    entries = A.data if sparse.issparse(A) else A
    entries /= np.abs(entries).max()
    rounding = entries.size * np.finfo(float).eps
    return bool(abs(A.trace()) <= rounding and abs((A * A.T).sum()) <= rounding * A.shape[0])


def _block_radius(block: Any) -> float:
    size = block.shape[0]
    if size == 1:
        return abs(float(block[0, 0]))
    entries = block.data if sparse.issparse(block) else block[block != 0]
    if len(entries) == size:
        # One cycle, whose eigenvalues are the roots of the product of its weights.
        largest = np.abs(entries).max()
        return float(2 ** (np.log2(np.abs(entries)) - np.log2(largest)).mean() * largest)
    if may_be_nilpotent(block) and _is_nilpotent(sparse.csr_array(block)):
        return 0.0
    if sparse.issparse(block):
        if size > _DENSE_SIZE:
            first, second = _arnoldi_radius(block, 61), _arnoldi_radius(block, 97)
            if math.isclose(first, second, rel_tol=1e-10):
                return second
        block = block.toarray()
    return float(np.abs(np.linalg.eigvals(block)).max())


def _is_nilpotent(A: Any) -> bool:
    integers, _ = integers_and_unit(A.data)
    reduced = sparse.csr_array(((integers % _PRIME).astype(np.int64), A.indices, A.indptr), A.shape)
    vector = np.random.default_rng(0).integers(_PRIME, size=A.shape[0])
    for _ in range(A.shape[0]):
        vector = reduced @ vector % _PRIME
    if vector.any():
        return False
    return not any(integer_matrix(integers_and_unit(A.toarray())[0]).charpoly().coeffs()[:-1])


def _arnoldi_radius(A: Any, power: int) -> float:
    """The radius from ARPACK on A^power, or NaN.

    On A itself ARPACK often misses the largest of the eigenvalues that crowd the rim of a random matrix's
    spectrum. A high power pulls their moduli apart.
    """
    from scipy.sparse import linalg

    entries, exponent = scaled_floats(A.data)
    A = sparse.csr_array((entries, A.indices, A.indptr), A.shape)
    start, growth = np.random.default_rng(power).normal(size=A.shape[0]), 1.0
    for _ in range(power):
        start = A @ start
        if not (norm := np.linalg.norm(start)):
            return math.nan
        start, growth = start / norm, growth * norm ** (1 / power)
    A = A / growth

    def apply(vector: Any) -> Any:
        for _ in range(power):
            vector = A @ vector
        return vector

    try:
        operator = linalg.LinearOperator(A.shape, apply, dtype=float)
        values = linalg.eigs(operator, 6, ncv=40, v0=start, maxiter=20, tol=1e-12, return_eigenvectors=False)
    except linalg.ArpackError:
        return math.nan
    return float(np.ldexp(np.abs(values).max() ** (1 / power) * growth, exponent))
