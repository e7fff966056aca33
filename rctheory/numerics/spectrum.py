"""The spectral radius of dense and sparse matrices."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rctheory.numerics.rational import integer_matrix, integers_and_unit, scaled_floats
from rctheory.progress import progress_bar
from rctheory.validation import Array

DENSE_SIZE = 800
"""Up to this size, all the eigenvalues of a sparse matrix take under a second."""
EXACT_SIZE = 64
"""Up to this size, so do the roots of the exact characteristic polynomial."""
_PRIME = 2**24 - 3


def spectral_radius(A: Any, *, generic: bool = False) -> float:
    """The largest modulus of an eigenvalue. It is exactly zero when ``A`` is nilpotent.

    A small matrix that is not known to be ``generic`` is tested for eigenvalues that rounding decides.

    >>> spectral_radius(np.array([[5.0, -3, 2], [15, -9, 6], [10, -6, 4]]))
    0.0
    """
    return max(_block_radius(block, generic) for block in irreducible_blocks(A))


def radius_recurs(A: Any, radius: float) -> bool:
    """Whether the eigenvalues give this radius again with other roundings, so that rounding does not decide it."""
    mirrored = A[::-1, ::-1].T
    if sparse.issparse(A):
        second = spectral_radius(sparse.csr_array(mirrored), generic=True)
    else:
        with announced(len(A)):
            second = np.abs(np.linalg.eigvals(mirrored)).max()
    return math.isclose(radius, second, rel_tol=1e-9)


def irreducible_blocks(A: Any) -> Iterator[Any]:
    """The diagonal blocks of ``A`` in block triangular form. Equal blocks of one entry come once."""
    if not sparse.issparse(A) and A.all():
        yield A
        return
    alone, blocks = components(A)
    for entry in set(A.diagonal()[alone]):
        yield np.array([[entry]])
    for members in blocks:
        yield submatrix(A, members)


def components(A: Any) -> tuple[NDArray[np.bool_], list[NDArray[np.intp]]]:
    """Which states are irreducible blocks by themselves, and the members of each larger block."""
    size = A.shape[0]
    if size == 1 or (not sparse.issparse(A) and A.all()):
        return np.full(size, size == 1), [np.arange(size)] * (size > 1)
    from scipy.sparse.csgraph import connected_components

    _, labels = connected_components(sparse.csr_array(A != 0), connection="strong")
    sizes = np.bincount(labels)
    return sizes[labels] == 1, [np.flatnonzero(labels == label) for label in np.flatnonzero(sizes > 1)]


def submatrix(A: Any, members: NDArray[np.intp]) -> Any:
    return A if len(members) == A.shape[0] else A[members][:, members]


def announced(size: int) -> AbstractContextManager[Any]:
    """Says on a terminal why all stands still, if LAPACK is about to take seconds over eigenvalues."""
    text = f"eigenvalues of a dense {size:,} × {size:,} matrix, which cannot be interrupted"
    return progress_bar(desc=text, bar_format="{desc}", delay=0) if size > 1200 else nullcontext()


def exact_radius(A: Array) -> tuple[float, float]:
    """Tight bounds on ρ(A), from the roots of its exact characteristic polynomial, which FLINT encloses."""
    from flint import fmpq

    from rctheory.numerics.ball import Ball
    from rctheory.numerics.precision import arb_precision

    integers, unit = integers_and_unit(A)
    with arb_precision(64):
        polynomial: Any = integer_matrix(integers).charpoly()
        roots = [root for root, _ in polynomial.complex_roots() if not root.is_zero()]
        moduli = Ball.from_arb([abs(root) * fmpq(unit.numerator, unit.denominator) for root in roots])
    return float(moduli.mignitude.max(initial=0)), float(moduli.magnitude.max(initial=0))


def may_be_nilpotent(A: Any) -> bool:
    """Whether the traces of A and A² are zero to within rounding. ``A`` must not be zero."""
    A = A.copy()
    entries = A.data if sparse.issparse(A) else A
    entries /= np.abs(entries).max()
    rounding = entries.size * np.finfo(float).eps
    return bool(abs(A.trace()) <= rounding and abs((A * A.T).sum()) <= rounding * A.shape[0])


def _block_radius(block: Any, generic: bool) -> float:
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
        if size > DENSE_SIZE:
            first, second = _arnoldi_radius(block, 61), _arnoldi_radius(block, 97)
            if math.isclose(first, second, rel_tol=1e-10):
                return second
        block = block.toarray()
    with announced(size):
        radius = float(np.abs(np.linalg.eigvals(block)).max())
    if size <= EXACT_SIZE and not generic and not radius_recurs(block, radius):
        return exact_radius(block)[0]
    return radius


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
