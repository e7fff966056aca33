"""Metamorphic properties, and exact ranks of matrices that are generated entry by entry."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sympy.polys.matrices import DomainMatrix

import rctheory as rc
from rctheory import strategies

many = settings(max_examples=max(200, settings().max_examples))
integers = st.integers(-2, 2).map(float)
dyadics = st.builds(np.ldexp, integers, st.integers(-3, 1))


@st.composite
def pairs(draw):
    """Zeros and repeats are common, so many of these are not reachable."""
    size, entries = draw(st.integers(1, 5)), draw(st.sampled_from([integers, dyadics]))
    return draw(arrays(float, (size, size), elements=entries)), draw(arrays(float, size, elements=entries))


def exact(array):
    return sympy.Matrix(array).applyfunc(sympy.Rational)


def rank_over_q(columns):
    return DomainMatrix.from_Matrix(sympy.Matrix.hstack(*columns)).to_field().rank()


def rank(A, C):
    return rc.krylov_rank(A, C).rank


@many
@given(pairs())
def test_the_krylov_rank_is_the_rational_one(pair):
    A, columns = exact(pair[0]), [exact(pair[1])]
    while len(columns) < A.rows:
        columns.append(A * columns[-1])
    assert rank(*pair) == rc.stacked_krylov_ranks(pair[0][None], pair[1][None])[0] == rank_over_q(columns)


@many
@given(pairs(), st.sets(st.integers(-8, 8), min_size=1, max_size=3), st.integers(1, 3))
def test_the_resolvent_rank_is_the_rational_one(pair, quarters, period):
    # Entries are at most 4, so this brings the norm below 1/2, where every inverse exists.
    small, multipliers = pair[0] / 64, [Fraction(quarter, 4) for quarter in quarters]
    A, identity = exact(small), sympy.eye(len(small))
    start = (identity - A).LUsolve((identity - A**period) * exact(pair[1]))
    vectors = [(identity - multiplier * A**period).LUsolve(start) for multiplier in multipliers]
    assert rc.resolvent_rank(small, pair[1], multipliers, period=period).rank == rank_over_q(vectors)


@many
@given(pairs(), dyadics, st.integers(-300, 300), st.data())
def test_a_shift_a_scaling_and_a_change_of_basis_keep_the_rank(pair, shift, exponent, data):
    (A, C), identity = pair, np.eye(len(pair[1]))
    P = identity + np.tril(data.draw(arrays(float, A.shape, elements=integers)), -1)
    P = P[data.draw(st.permutations(range(len(C))))]
    assert (
        rank(A, C)
        == rank(A + shift * identity, C)
        == rank(np.ldexp(-3 * A, exponent), np.ldexp(5 * C, -exponent))
        == rank(P @ A @ np.rint(np.linalg.inv(P)), P @ C)
    )


def mild_reservoir(system, seed):
    return rc.LinearReservoir.haar(4, spectral_radius=0.3 / system.growth.rate, rng=seed)


@given(strategies.recipes(dimensions=(1, 2)), strategies.seeds())
def test_conjugating_the_system_only_changes_coordinates(recipe, seed):
    disguised, bare = map(rc.systems.generated, (recipe, replace(recipe, moves=())))
    omega, reservoir = rc.systems.random_observation(bare, degree=1, rng=seed), mild_reservoir(bare, seed)
    past = [bare.manifold.sample(5, rng=seed)]
    for _ in range(25):
        past.append(bare.inverse(past[-1]))
    moved = [rc.systems.disguise(recipe, points) for points in past]
    driven = [
        reservoir.drive(inputs[::-1])[-1] for inputs in np.transpose([omega(points) for points in moved])
    ]
    np.testing.assert_allclose(
        rc.Synchronization(disguised, omega, reservoir, 1e-9)(moved[0]), driven, atol=1e-7
    )


@given(strategies.systems(rc.systems.NAMES), strategies.seeds(), st.integers(-20, 20))
def test_scaling_the_input_scales_f_and_keeps_the_hypotheses(system, seed, exponent):
    omega, reservoir = rc.systems.random_observation(system, rng=seed), mild_reservoir(system, seed)
    louder = rc.LinearReservoir(reservoir.A, np.ldexp(-reservoir.C, exponent))
    f, g = (
        rc.Synchronization(system, omega, each, 1e-9 * np.linalg.norm(each.C)) for each in (reservoir, louder)
    )
    points = system.manifold.sample(5, rng=seed)
    np.testing.assert_allclose(np.ldexp(-g.jacobian(points), -exponent), f.jacobian(points), atol=1e-7)
    if len(system.orbits) <= 4:
        before, after = (
            [part.outcome for part in rc.check_hypotheses(system, each).parts] for each in (reservoir, louder)
        )
        assert before == after
