import numpy as np
import pytest
from scipy import sparse

from rctheory.numerics import spectrum
from rctheory.numerics.spectrum import spectral_radius


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    ("A", "radius"),
    [
        ([[-3]], 3),
        ([[0]], 0),
        ([[1, 2], [3, 4]], (5 + 33**0.5) / 2),
        ([[0, 8], [-2, 0]], 4),
        ([[0.5, 0, 0], [9, -0.75, 0], [9, 9, 0.5]], 0.75),
        ([[1, -1, 7], [1, 1, 7], [0, 0, 1.25]], 2**0.5),
        ([[1, -1, 7], [1, 1, 7], [0, 0, -1.5]], 1.5),
        ([[2, -4], [1, -2]], 0),
        ([[1, 1, 0], [0, -1, 1], [7, -1, 0]], 2),
        (0.5 * np.eye(60) + np.eye(60, k=-1), 0.5),
        (np.roll(np.diag([1e300] * 20 + [1e-300] * 20), 1, axis=0), 1),
    ],
)
def test_closed_forms(A, radius, store):
    assert spectral_radius(store(np.array(A, dtype=float))) == pytest.approx(radius, rel=1e-12, abs=0)


def test_a_matrix_that_is_nilpotent_only_modulo_the_prime():
    A = np.array([[1.0, 1, 0], [0, -1, 1], [spectrum._PRIME - 1, -1, 0]])
    assert spectral_radius(A) == pytest.approx(spectrum._PRIME ** (1 / 3))


@pytest.mark.parametrize(("seed", "scale"), [(0, 1), (1, 1e300), (2, 1e-300)])
def test_large_sparse_matrices_need_no_dense_eigenvalues(monkeypatch, seed, scale):
    rng = np.random.default_rng(seed)
    A = sparse.random_array((200, 200), density=0.05, format="csr", rng=rng, data_sampler=rng.standard_normal)
    expected = np.abs(np.linalg.eigvals(A.toarray())).max()
    monkeypatch.setattr(spectrum, "DENSE_SIZE", 100)
    monkeypatch.delattr(np.linalg, "eigvals")
    assert spectral_radius(A * scale) / scale == pytest.approx(expected, rel=1e-11)


def test_a_spectrum_with_no_gap_at_its_rim(monkeypatch):
    monkeypatch.setattr(spectrum, "DENSE_SIZE", 50)
    ring = sparse.csr_array(np.roll(np.eye(64), 1, axis=0) + 1e-6 * np.eye(64))
    assert spectral_radius(ring) == pytest.approx(1 + 1e-6, rel=1e-11)


def test_a_one_way_coupling_separates_blocks():
    A = np.array([[1.0, 2, 7], [3, 4, 7], [0, 0, 5]])
    assert sorted(block.tolist() for block in spectrum.irreducible_blocks(A)) == [[[1, 2], [3, 4]], [[5]]]
