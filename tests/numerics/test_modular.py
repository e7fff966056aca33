"""Residues, recurrences and the upper bounds that go with them."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from rctheory.numerics import modular
from rctheory.numerics.entries import Entries
from rctheory.numerics.exact_certificates import Certificates
from rctheory.numerics.exact_krylov import krylov_ranks, norm_bits
from rctheory.numerics.exact_structure import distinct_blocks_size, generic_ranks

WIDE = list(itertools.islice(modular.wide_primes(), 200))
floats = st.floats(allow_nan=False, allow_infinity=False)


def test_the_primes_are_prime_and_leave_room_for_a_dot_product():
    assert list(sympy.primerange(WIDE[-1], 2**25))[::-1] == WIDE
    for size in (1, 7, 8, 20, 1000, 10_000):
        prime = modular.narrow_prime(size)
        assert sympy.isprime(prime)
        assert 2**27 < size * (prime // 2 + 1) ** 2 < 2**31


@given(floats, st.sampled_from([3, 32749, WIDE[0]]))
def test_a_float_reduces_as_its_fraction_does(value, prime):
    for number in (value, -5e-324, 2.0**-1022, 1.7976931348623157e308):
        top, bottom = number.as_integer_ratio()
        (residue,) = modular.residues(np.array([number]), prime).tolist()
        assert (residue * bottom - top) % prime == 0
        assert abs(residue) <= prime // 2 + 1


@pytest.mark.parametrize("prime", [modular.narrow_prime(9), WIDE[0]])
@pytest.mark.parametrize("terms", [1, 2, 5])
def test_a_full_recurrence_is_the_characteristic_polynomial(prime, terms):
    rng = np.random.default_rng(terms)
    A, C = rng.integers(-9, 10, (9, 9)), rng.integers(-9, 10, 9)
    found = modular.recurrences(A[None] * 1.0, C[None] * 1.0, prime, terms=terms)
    polynomial = found.polynomials[0].tolist()
    assert (found.degrees[0], found.closed[0]) == (9, True)
    for ours, exact in zip(polynomial, sympy.Matrix(A).charpoly().all_coeffs(), strict=True):
        assert (ours - polynomial[0] * exact) % prime == 0
    start = sum(np.linalg.matrix_power(A, k) @ C for k in range(terms))
    assert not ((found.vectors[0, :9] - start) % prime).any()


@pytest.mark.parametrize("size", [8, 128])
def test_the_largest_residues_do_not_overflow(size):
    for prime in (modular.narrow_prime(size), WIDE[0]):
        half = prime // 2
        found = modular.recurrences(
            np.full((1, size, size), half * 1.0), np.full((1, size), half * 1.0), prime
        )
        assert (found.degrees[0], found.closed[0]) == (1, True)
        assert (int(found.vectors[1, 0]) - size * half**2) % prime == 0


def test_a_recurrence_is_closed_only_when_its_degree_is_the_modular_rank():
    # Modulo 3 the probe often misses a mode.
    rng = np.random.default_rng(0)
    A, C = rng.integers(3, size=(300, 3, 3)), rng.integers(3, size=(300, 3))
    found = modular.recurrences(A * 1.0, C * 1.0, 3)
    krylov = np.stack([(np.linalg.matrix_power(A, k) @ C[..., None])[..., 0] for k in range(3)], axis=1)
    spans = np.array(list(itertools.product(range(3), repeat=3))) @ krylov % 3
    ranks = np.array([{1: 0, 3: 1, 9: 2, 27: 3}[len(np.unique(span, axis=0))] for span in spans])
    assert np.array_equal(found.closed, found.degrees == ranks)
    assert (found.degrees <= ranks).all()
    assert 0.3 < found.closed.mean() < 0.95


def test_the_generic_rank_is_the_rank_of_generic_entries():
    rng = np.random.default_rng(0)
    A, C = rng.random((2000, 6, 6)) < 0.22, rng.random((2000, 6)) < 0.3
    ranks = modular.recurrences(A * rng.random(A.shape), C * rng.random(C.shape), WIDE[0]).degrees
    assert np.array_equal(generic_ranks(A, C), ranks)
    assert set(ranks) == set(range(7))


def test_only_equal_uncoupled_blocks_count_once():
    twins = np.kron(np.eye(2), [[1.0, 2], [3, 4]])
    assert distinct_blocks_size(Entries.of(twins[np.ix_([0, 3, 2, 1], [0, 3, 2, 1])])) == 2
    assert distinct_blocks_size(Entries.of(twins + np.diag([0, 0, 0, 1]))) == 4
    assert distinct_blocks_size(Entries.of(twins + np.eye(4, k=-3))) == 4


def primes_to_prove(A, C, rank, primes):
    A, C = np.array(A, dtype=object), np.array(C, dtype=object)
    certificates = Certificates(Entries.of(A), C, rank)
    for count, prime in enumerate(primes, start=1):
        found = modular.recurrences(np.array([A % prime], float), np.array([C % prime], float), prime)
        assert (found.degrees[0], found.closed[0]) == (rank, True)
        if certificates.proves(prime, found):
            return count
    return None


BIG = 3**400


@pytest.mark.parametrize(
    ("A", "C", "rank", "most"),
    [
        ([[BIG, 1, 1], [1, BIG + 5, 7], [2, 2 * BIG + 10, 14]], [1, 1, 2], 2, 1),
        ([[BIG, BIG, BIG], [1, 1, 1], [7**200, 7**200, 7**200]], [1, 5**300, 2], 2, 1),
        ([[BIG + 1, 0, 0], [0, BIG + 1, 0], [0, 0, 1]], [7**200, 5**300, 1], 2, 85),
    ],
    ids=["small basis", "small null space", "polynomial"],
)
def test_each_certificate_proves_the_true_rank_and_no_near_miss(A, C, rank, most):
    assert primes_to_prove(A, C, rank, WIDE) <= most
    # Modulo these primes nothing has changed, but over ℚ the rank is 3.
    for count in (1, 2, 90):
        changed = np.array(A, dtype=object)
        changed[2, 1] += int(sympy.prod(WIDE[:count]))
        changed[1, 1] += int(sympy.prod(WIDE[:count])) * 3
        assert primes_to_prove(changed, C, rank, WIDE[:count]) is None


def test_a_basis_must_hold_the_input():
    A, C = np.diag([BIG, 1, 2]), [1, 1, WIDE[0]]
    assert primes_to_prove(A, C, 2, WIDE[:1]) is None


def test_a_prime_that_divides_every_entry_proves_nothing():
    A, C = np.eye(2, k=-1) * WIDE[0], np.array([Fraction(1), Fraction(0)])
    found = modular.recurrences(A[None], C[None].astype(float), WIDE[0])
    assert found.degrees[0] == 1
    assert not Certificates(Entries.of(A), C, 1).proves(WIDE[0], found)


def test_the_primality_test_agrees_with_sympy():
    assert list(filter(modular._is_prime, range(3, 3000, 2))) == list(sympy.primerange(3, 3000))


@pytest.mark.parametrize("length", [1, 4, 100])
@pytest.mark.parametrize("scale", [1, 2.0**-1070, 2.0**900])
def test_the_bits_of_a_norm_are_bounded_tightly(length, scale):
    excess = norm_bits(np.full((1, length), 7 * scale)) - np.log2(49 * length) / 2
    assert 0 < excess < 0.02
    assert norm_bits(np.zeros((1, length))) >= 0


def test_a_prime_whose_probe_missed_a_direction_is_no_evidence(monkeypatch):
    honest, calls = modular.recurrences, itertools.count()

    def unlucky_at_first(*arguments, **options):
        found = honest(*arguments, **options)
        if next(calls) < 3:
            found.degrees[:], found.closed[:] = 1, False
        return found

    monkeypatch.setattr(modular, "recurrences", unlucky_at_first)
    assert krylov_ranks(np.array([[[1.0, 1], [1, -1]]]), np.array([[1.0, 1]])).tolist() == [2]
