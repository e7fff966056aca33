"""Resolvent ranks against the vectors as written, in exact complex arithmetic."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
import sympy
from sympy.polys.matrices import DomainMatrix

from rctheory.numerics import modular
from rctheory.theory.rank import resolvent_rank, stacked_resolvent_ranks

FIRST_PRIME = next(modular.wide_primes())
MULTIPLIERS = np.array([0, 2, -2, 0.5, 1j, -1j, 2j, 1 + 1j, 4])


def literal_rank(A, C, multipliers, terms, power):
    def number(z):
        return sympy.QQ_I(*(sympy.QQ(*float(part).as_integer_ratio()) for part in (z.real, z.imag)))

    def matrix(array):
        return DomainMatrix([[number(entry) for entry in row] for row in array], array.shape, sympy.QQ_I)

    identity, A, C = matrix(np.eye(len(C))), matrix(A), matrix(C[:, None])
    shifted = [identity - A**power * number(multiplier) for multiplier in multipliers]
    if any(each.rank() < A.shape[0] for each in [identity - A, *shifted]):
        return -1
    v = (identity - A).inv() * (identity - A**terms) * C
    return DomainMatrix.hstack(*(each.inv() * v for each in shifted)).rank()


def small_cases(size, vectors, count):
    rng = np.random.default_rng([size, vectors])
    A = rng.choice([0, 0, 0, 0.5, -0.5, 1, -1], (count, size, size))
    return A, rng.choice([0.0, 1, 1, -1], (count, size)), rng.choice(MULTIPLIERS, (count, vectors))


@pytest.mark.parametrize(("size", "vectors"), [(1, 2), (2, 1), (2, 2), (3, 2), (3, 4), (4, 3)])
def test_stacked_ranks_are_those_of_the_literal_vectors(size, vectors):
    cases = small_cases(size, vectors, 30)
    expected = [literal_rank(*case, size, 1) for case in zip(*cases, strict=True)]
    assert stacked_resolvent_ranks(*cases).tolist() == expected
    assert {-1, min(size, vectors)} <= set(expected)


@pytest.mark.parametrize("period", [1, 2, 3, 4])
@pytest.mark.parametrize(("size", "vectors"), [(1, 1), (2, 3), (3, 2), (4, 3)])
def test_ranks_are_those_of_the_literal_vectors(size, vectors, period):
    for A, C, multipliers in zip(*small_cases(size, vectors, 12), strict=True):
        expected = literal_rank(A, C, multipliers, period, period)
        if expected < 0:
            with pytest.raises(ValueError, match="has no inverse"):
                resolvent_rank(A, C, multipliers, period=period)
        else:
            result = resolvent_rank(A, C, multipliers, period=period)
            assert (result.rank, result.size, result.full) == (expected, vectors, expected == vectors)


@pytest.mark.parametrize("period", range(1, 9))
def test_the_takens_shift_loses_rank_with_the_period(period):
    result = resolvent_rank(np.eye(7, k=-1), np.eye(7)[0], [0.8, 1.25, -3], period=period)
    assert result.rank == min(3, math.ceil(7 / period))


def test_a_reachable_pair_can_fail_at_a_power():
    cycle, C = np.roll(np.eye(5), 1, axis=0) / 2, np.eye(5)[0]
    assert [resolvent_rank(cycle, C, [0.8, 1.25], period=n).rank for n in (1, 5, 10_000)] == [2, 1, 1]


def test_inverses_are_decided_exactly():
    third = np.diag([Fraction(1, 3), Fraction(1, 5)])
    with pytest.raises(ValueError, match="λ = 9 in multipliers and n = 2"):
        resolvent_rank(third, [1, 1], [7, 9], period=2)
    assert resolvent_rank(third.astype(float), [1, 1], [7, 9], period=2).full
    with pytest.raises(ValueError, match=r"λ = 1\+1j"):
        resolvent_rank([[0.5, -0.5], [0.5, 0.5]], [1, 0], [1 + 1j])
    with pytest.raises(ValueError, match="1 is an eigenvalue of A"):
        resolvent_rank([[0.5, 0], [0, 1]], [1, 0], [3])
    with pytest.raises(ValueError, match=r"λ = 0\.333333 "):
        resolvent_rank([[3]], [1], Fraction(1, 3))


def test_inputs_that_are_unlucky_for_the_first_primes():
    unlucky = FIRST_PRIME * modular.narrow_prime(2)
    cases = [([1 + unlucky, 5], [1, 1]), ([2, 2 + unlucky], [1, 1]), ([2, 5], [unlucky, unlucky])]
    cases += [([unlucky - 1, 5], [1, 1]), ([0.25 + unlucky, 5], [1, 1])]
    A, C = np.array([np.diag(diagonal) for diagonal, _ in cases]), np.array([c for _, c in cases])
    assert stacked_resolvent_ranks(A, C, [[4, 1j]] * 5).tolist() == [2] * 5
    for period in (1, 2):
        assert [resolvent_rank(a, c, [4, 1j], period=period).rank for a, c in zip(A, C, strict=True)] == [
            2
        ] * 5
    tiny = Fraction(1, FIRST_PRIME)
    assert resolvent_rank(np.diag([tiny, 2 * tiny]), [tiny, 1], [3, 4]).full
    assert resolvent_rank(np.diag([2, 3]), [1, 1], [tiny, 2 * tiny]).full


def test_the_sum_of_powers_can_cancel_a_mode():
    A = np.diag([Fraction(-1), Fraction(1, 3), Fraction(2, 3)])
    assert [resolvent_rank(A, [1, 1, 1], [5, 6, 7], period=n).rank for n in (1, 2, 3, 4)] == [3, 2, 3, 2]


@pytest.mark.parametrize("size", [7, 20, 100])
def test_regular_draws_have_as_many_independent_vectors_as_fit(size):
    rng = np.random.default_rng(size)
    A, C = rng.normal(size=(5, size, size)), rng.normal(size=(5, size))
    multipliers = rng.normal(size=(5, size + 1)) + 1j * rng.normal(size=(5, size + 1))
    assert stacked_resolvent_ranks(A, C, multipliers).tolist() == [size] * 5
    assert stacked_resolvent_ranks(A, C, multipliers[:, [0, 1, 0, 2]]).tolist() == [3] * 5
    assert resolvent_rank(A[0], C[0], multipliers[0], period=6).rank == size


@pytest.mark.parametrize("multipliers", [[], [[2, 3]], [math.nan], ["2"], [complex(0, math.inf)], None])
def test_bad_multipliers_are_refused(multipliers):
    with pytest.raises(ValueError, match="multipliers must"):
        resolvent_rank([[0.5]], [1], multipliers)


@pytest.mark.parametrize("multipliers", [[[]], [2], [[2], [3]], [[math.nan]]])
def test_bad_stacked_multipliers_are_refused(multipliers):
    with pytest.raises(ValueError, match="multipliers must"):
        stacked_resolvent_ranks([[[0.5]]], [[1]], multipliers)


@pytest.mark.parametrize("period", [0, 1.5, 10**9])
def test_bad_periods_are_refused(period):
    with pytest.raises(ValueError, match="period"):
        resolvent_rank([[0.5]], [1], [3], period=period)


@pytest.mark.parametrize("size", [2, 4, 6, 21])
@pytest.mark.parametrize("values", [[0, 1], [-1, 1], [0, 0, 0, 0.3, -1], [0, 0, 0.5, -1, 2.0**-200]], ids=str)
def test_stacks_of_atomic_draws_agree_with_single_pairs(values, size):
    rng = np.random.default_rng(size)
    count = 60 if size < 10 else 2
    A, C = rng.choice(values, (count, size, size)) * 1.0, rng.choice(values, (count, size)) * 1.0
    A[0], C[0] = np.diag(np.arange(size) + 1), 1
    multipliers = rng.normal(size=(count, size)) + 1j * rng.normal(size=(count, size))

    def single(A, C, multipliers):
        try:
            resolvent_rank(A, C, multipliers)
        except ValueError:
            return -1
        exact = np.vectorize(Fraction, otypes=[object])
        v = C = exact(C)
        for _ in range(size - 1):
            v = C + exact(A) @ v
        return resolvent_rank(A, v, multipliers).rank

    assert stacked_resolvent_ranks(A, C, multipliers).tolist() == list(map(single, A, C, multipliers))


@pytest.mark.parametrize("count", [1, 2])
def test_a_determinant_that_is_a_product_of_the_first_primes_is_not_zero(count):
    primes = list(itertools.islice(modular.wide_primes(), count))
    assert stacked_resolvent_ranks([np.diag(primes) + np.eye(count)], [[0] * count], [[3]]).tolist() == [0]


def test_a_sum_of_powers_that_is_a_product_of_the_first_primes_is_not_zero():
    first, second = itertools.islice(modular.wide_primes(), 2)
    A, C = np.diag([first * second - 1, 0]), [modular.narrow_prime(2), 0]
    assert stacked_resolvent_ranks([A], [C], [[3]]).tolist() == [1]


def test_a_complex_multiplier_meets_the_inverse_of_an_eigenvalue():
    # The eigenvalues are (1 ∓ i)/4, whose inverses are 2 ± 2i.
    A, C = np.array([[0.25, -0.25], [0.25, 0.25]]), np.array([1.0, 0])
    with pytest.raises(ValueError, match="inverse"):
        resolvent_rank(A, C, [2 + 2j], period=1)
    assert resolvent_rank(A, C, [2 + 1j, 2], period=1).rank == 2


def test_a_sympy_multiplier_is_real():
    with pytest.raises(ValueError, match="inverse"):
        resolvent_rank([[0.5]], [1], [sympy.Integer(2)], period=1)


def test_a_generic_pair_needs_no_rational_arithmetic(monkeypatch):
    monkeypatch.delattr("rctheory.numerics.exact_resolvent._chain_rank")
    rng = np.random.default_rng(0)
    assert resolvent_rank(rng.normal(size=(9, 9)), rng.normal(size=9), [1j, -1j, 3], period=4).rank == 3
