"""Exact ranks against elimination in Fractions, closed forms and planted answers."""

import itertools
import math
import pickle
from decimal import Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from scipy import linalg, sparse

from rctheory.numerics import modular
from rctheory.theory.rank import krylov_rank, stacked_krylov_ranks

WIDE = list(itertools.islice(modular.wide_primes(), 6))
fractions = np.vectorize(Fraction, otypes=[object])


def rank_by_elimination(A, C):
    A, vector, basis = fractions(A), fractions(C), []
    for _ in C:
        reduced = vector
        for pivot, row in basis:
            reduced = reduced - reduced[pivot] * row
        if not reduced.any():
            break
        pivot = np.flatnonzero(reduced)[0]
        basis.append((pivot, reduced / reduced[pivot]))
        vector = A @ vector
    return len(basis)


def short(rng, *shape):
    """Numbers of 30 bits, so that small integer combinations of them are exact."""
    return rng.integers(-(2**29), 2**29, shape) / 2**29


def block_triangular(rng, size, rank):
    A, C = short(rng, size, size), short(rng, size)
    A[rank:, :rank], C[rank:] = 0, 0
    return A, C


def sheared(rng, A, C):
    """(PAP⁻¹, PC) for an integer P = I + uvᵀ with v·u = 0, which fills every entry."""
    u, v = rng.choice([-1, 1], (2, len(C)))
    v[0] -= (v @ u) * u[0]
    shear = np.outer(u, v)
    return (np.eye(len(C)) + shear) @ A @ (np.eye(len(C)) - shear), C + shear @ C


def planted(kind, size, rng):
    """A pair of rank size / 2."""
    half = size // 2
    block, C = short(rng, half, half), short(rng, size)
    match kind:
        case "block-triangular":
            return block_triangular(rng, size, half)
        case "similar":
            return sheared(rng, *block_triangular(rng, size, half))
        case "twin blocks":
            return linalg.block_diag(block, block), C
        case "hidden twin blocks":
            return sheared(rng, linalg.block_diag(block, block), C)
        case "low rank":
            return rng.integers(-9, 10, (size, half - 1)) @ rng.integers(-9, 10, (half - 1, size)), C
        case "repeated rows":
            return rng.normal(size=(half - 1, size))[np.arange(size) % (half - 1)], C
        case "repeated columns":
            return rng.normal(size=(size, half - 1))[:, np.arange(size) % (half - 1)], C
        case "mirror symmetry":
            A = short(rng, size, size)
            return A + A[::-1, ::-1], C + C[::-1]


KINDS = ["block-triangular", "similar", "twin blocks", "hidden twin blocks", "low rank"]
KINDS += ["repeated rows", "repeated columns", "mirror symmetry"]


@pytest.mark.parametrize("size", [6, 64])
@pytest.mark.parametrize("kind", KINDS)
def test_planted_deficiency_is_found_and_a_change_of_one_entry_is_noticed(kind, size):
    rng = np.random.default_rng(size)
    A, C = planted(kind, size, rng)
    order = rng.permutation(size)
    result = krylov_rank(A[order][:, order], C[order])
    assert (result.rank, result.size, result.full) == (size // 2, size, False)
    if size == 6:
        # The change is invisible to the first primes, so only a sound upper bound finds it.
        A = fractions(A.astype(float))
        A[-1, 0] += math.prod(WIDE) * modular.narrow_prime(size)
        assert krylov_rank(A, C).rank == rank_by_elimination(A, C) > 3


@pytest.mark.parametrize("kind", ["block-triangular", "similar", "twin blocks", "repeated rows"])
def test_deficient_pairs_of_200(kind):
    assert krylov_rank(*planted(kind, 200, np.random.default_rng(1))).rank == 100


@pytest.mark.parametrize("size", [1, 2, 3, 8, 9, 16, 17, 33, 300])
def test_dense_draws_have_full_rank(size):
    rng = np.random.default_rng(size)
    result = krylov_rank(rng.random((size, size)), rng.random((size, 1)))
    assert (result.rank, result.full) == (size, True)


@pytest.mark.parametrize(("size", "share"), [(2, Fraction(3, 8)), (3, Fraction(65, 128))])
def test_every_sign_pair_gives_the_known_probability(size, share):
    signs = np.array(list(itertools.product([-1.0, 1.0], repeat=size * size + size)))
    ranks = stacked_krylov_ranks(signs[:, size:].reshape(-1, size, size), signs[:, :size])
    assert Fraction(int((ranks < size).sum()), len(signs)) == share


@pytest.mark.parametrize("size", [1, 2, 3, 5])
@pytest.mark.parametrize(
    "values",
    [[0, 1], [-1, 0, 0, 1], [0, 0, 0, 0.1, 0.7], [0.1, 0.1, 0.1, -0.1], [0, 0, 5e-324, 1e300, -1e-300]],
    ids=str,
)
def test_single_and_stacked_ranks_agree_with_elimination(values, size):
    rng = np.random.default_rng(size)
    count = 6 if 1e300 in values else 25
    A, C = rng.choice(values, (count, size, size)).astype(float), rng.choice(values, (count, size))
    expected = [rank_by_elimination(a, c.astype(float)) for a, c in zip(A, C, strict=True)]
    assert stacked_krylov_ranks(A, C).tolist() == expected
    assert [krylov_rank(a, c).rank for a, c in zip(A, C, strict=True)] == expected


@pytest.mark.parametrize("scale", [1.0, 2.0**-900, 2.0**800])
def test_pairs_that_are_unlucky_for_the_first_primes(scale):
    primes = [modular.narrow_prime(4), *WIDE[:3]]
    A = np.array([np.diag(np.roll(primes[1:], k), -1) for k in range(3)] + [np.eye(4, k=-1)]) * scale
    C = np.eye(4)[[0, 0, 0, 0]] * primes[0] * WIDE[3]
    assert stacked_krylov_ranks(A, C).tolist() == [4] * 4
    assert [krylov_rank(a, c).rank for a, c in zip(A, C, strict=True)] == [4] * 4


def test_a_determinant_just_under_hadamards_bound_is_not_taken_for_zero():
    # det [C, AC] is the product of the first two primes, with entries of about its square root.
    A, C = np.array([[0.0, 0], [WIDE[0], 0]]), np.array([modular.narrow_prime(2), 0.0])
    assert stacked_krylov_ranks([A] * 50, [C] * 50).tolist() == [2] * 50


def test_a_common_factor_of_the_entries_does_not_fool_the_proof():
    A, C = planted("hidden twin blocks", 6, np.random.default_rng(0))
    assert krylov_rank(np.ones((6, 6)) * WIDE[0], np.arange(6) * WIDE[1]).rank == 2
    assert krylov_rank(fractions(A) / WIDE[0], fractions(C) * WIDE[1]).rank == 3


def test_exact_entries_are_not_rounded():
    third = Fraction(1, 3)
    assert krylov_rank([[third, 0], [0, 1 / 3]], [1, 1]).rank == 2
    assert krylov_rank([[0, third], [3, 0]], [third, 1]).rank == 1
    assert krylov_rank([[0, 1 / 3], [3, 0]], [1 / 3, 1]).rank == 2
    assert krylov_rank(np.diag([2**53, 2**53 + 1]), [1, 1]).rank == 2
    assert krylov_rank(np.diag([-(2**53), -(2**53) - 1]), [1, 1]).rank == 2
    assert krylov_rank([[2.0**53, 0], [0, 2**53 + 1]], [1, 1]).rank == 2
    assert krylov_rank([[10**400, 0], [0, 10**400]], [1, 2]).rank == 1
    assert krylov_rank([[Decimal("0.1"), 0], [0, Fraction(1, 10)]], [1, 1]).rank == 1
    assert krylov_rank([[mpmath.mpf(-0.75), 0], [0, -0.75]], [1, 1]).rank == 1
    assert krylov_rank(sympy.diag(sympy.Rational(1, 3), third), [1, 1]).rank == 1
    assert krylov_rank(sparse.csr_matrix(np.diag([1, 2])).todense(), [1, 1]).rank == 2
    with pytest.raises(ValueError, match="float64 would round"):
        stacked_krylov_ranks([[[third]]], [[1]])


def test_sparse_matrices_and_zero_inputs():
    shift = sparse.eye_array(50, k=-1, format="csr")
    assert krylov_rank(shift, sparse.csr_array(np.eye(50)[:, [10]])).rank == 40
    assert krylov_rank(shift, np.zeros(50)).rank == 0
    assert krylov_rank(np.zeros((3, 3)), np.ones(3)).rank == 1
    assert stacked_krylov_ranks(np.empty((0, 3, 3)), np.empty((0, 3))).shape == (0,)


def test_the_result_is_frozen_and_keeps_its_own_copy():
    A = np.diag([0.5, 0.25])
    result = krylov_rank(A, [1, 1])
    A[1, 1] = 0.5
    assert str(pickle.loads(pickle.dumps(result))) == str(result) == "rank 2 of 2"
    with pytest.raises(AttributeError):
        result.rank = 1


@pytest.mark.parametrize(
    ("A", "C", "message"),
    [
        (np.ones((2, 3)), [1, 1], "A must be a square"),
        (np.ones((0, 0)), [], "A must be a square"),
        (np.eye(2), [1, 1, 1], "C must be a vector of 2"),
        (np.eye(4), np.eye(2), "C must be a vector of 4"),
        (np.array([[np.nan]]), [1], "A must be finite"),
        ([[1]], [Fraction(1), math.inf], "C must be an array of finite"),
        ([[1j]], [1], "A must be an array of finite real"),
        ([[1, 2], [3]], [1, 1], "A must be an array"),
        ("A", [1], "A must be an array"),
        (sparse.eye_array(10**6), [1], "past the limit"),
    ],
)
def test_bad_pairs_are_refused(A, C, message):
    with pytest.raises(ValueError, match=message):
        krylov_rank(A, C)


@pytest.mark.parametrize("shapes", [((2, 2), (2,)), ((3, 2, 2), (2, 2)), ((3, 2, 3), (3, 2))])
def test_bad_stacks_are_refused(shapes):
    with pytest.raises(ValueError, match="must have shapes"):
        stacked_krylov_ranks(*map(np.ones, shapes))


def test_numbers_of_mpmath_keep_their_signs():
    A = np.diag([mpmath.mpf(0.5), mpmath.mpf(-0.5), mpmath.mpf(0.25)])
    assert krylov_rank(A, [1, 1, 1]).rank == 3


@pytest.mark.parametrize("entry", [2**60, Fraction(1, 4), Fraction(2**1000), Decimal("0.5")])
def test_a_stack_takes_any_number_that_is_a_float(entry):
    assert stacked_krylov_ranks([[[entry, 0], [0, 1]]], [[1, 1]]).tolist() == [2]


def test_an_integer_just_past_the_largest_float_is_exact():
    assert krylov_rank(np.diag([2**1024 - 1, 2**1024 - 2]), [1, 1]).rank == 2


@pytest.mark.parametrize(("A", "C", "name"), [([[[np.nan]]], [[1]], "A"), ([[[1]]], [[np.inf]], "C")])
def test_a_bad_stack_is_named(A, C, name):
    with pytest.raises(ValueError, match=f"^{name}"):
        stacked_krylov_ranks(np.array(A, float), np.array(C, float))


def test_a_stack_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="the size of A"):
        stacked_krylov_ranks(np.empty((0, 10_001, 10_001)), np.empty((0, 10_001)))
