"""Singular values against mpmath on the matrices as written; fragility against planted distances."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from scipy import linalg, optimize

from rctheory.numerics import multiprecision
from rctheory.reservoirs import LinearReservoir
from rctheory.theory import conditioning
from rctheory.theory.capacity import memory_capacity
from rctheory.theory.rank import krylov_rank, resolvent_rank

mp = mpmath.MPContext()
mp.dps = 120


def log10_svd(columns):
    values = mp.svd(mp.matrix([list(column) for column in columns]), compute_uv=False)
    return sorted((float(mp.log10(value)) for value in values), reverse=True)


def krylov_oracle(A, C, count=None):
    A, columns = mp.matrix(A.tolist()), [mp.matrix(C.tolist())]
    while len(columns) < (count or len(C)):
        columns.append(A * columns[-1])
    return log10_svd(columns)


def resolvent_oracle(A, C, multipliers, period):
    A, C, identity = mp.matrix(A.tolist()), mp.matrix(C.tolist()), mp.eye(len(C))
    v = mp.lu_solve(identity - A, (identity - A**period) * C)
    return log10_svd([mp.lu_solve(identity - number * A**period, v) for number in multipliers])


def assert_matches(result, expected):
    np.testing.assert_allclose(
        result.log10_singular_values[: result.rank], expected[: result.rank], atol=1e-9, rtol=0
    )
    if result.full:
        assert result.log10_extremes == pytest.approx((expected[-1], expected[0]), abs=1e-9)
        assert result.condition == pytest.approx(10 ** (expected[0] - expected[-1]), rel=1e-8)


def rotated(A, C, seed=0):
    Q = np.linalg.qr(np.random.default_rng(seed).normal(size=A.shape))[0]
    return Q @ A @ Q.T, Q @ C


@pytest.mark.parametrize(
    ("size", "law", "radius"),
    [
        (1, "normal", 0.9),
        (4, "normal", 0.9),
        (4, "normal", 1e-9),
        (14, "uniform-positive", 0.9),
        (12, "cauchy", 1e-3),
    ],
)
def test_krylov_singular_values(size, law, radius):
    reservoir = LinearReservoir.random(size, law=law, spectral_radius=radius, rng=size)
    assert_matches(krylov_rank(reservoir.A, reservoir.C), krylov_oracle(reservoir.A, reservoir.C))


@pytest.mark.parametrize(
    ("multipliers", "period"),
    [
        ([0.8, 1.25], 1),
        ([1j, 2 - 1j, 0], 2),
        ([0.5, 0.5 + 1e-15], 3),
        ([1j, -1j, 2 + 1j, 0.3], 30),
        (np.linspace(-1, 1, 7).tolist(), 9),
        (np.linspace(-1, 1, 9).tolist(), 9),
    ],
)
def test_resolvent_singular_values(multipliers, period):
    reservoir = LinearReservoir.random(7, spectral_radius=0.6, rng=1)
    result = resolvent_rank(reservoir.A, reservoir.C, multipliers, period=period)
    assert_matches(result, resolvent_oracle(reservoir.A, reservoir.C, multipliers, period))


def test_a_well_conditioned_matrix_that_float64_forms_wrongly():
    # I − λA is singular to rounding, though a single vector is perfectly conditioned.
    A, C = rotated(np.diag([1 / 3, 0.1]), np.ones(2))
    assert_matches(resolvent_rank(A, C, [3 + 1e-12]), resolvent_oracle(A, C, [3 + 1e-12], 1))


def test_deficient_ranks_have_exact_zeros():
    A, C = np.diag([0.5, 0.5, 1e-8, 2e-8, 3e-8, 0.25, 0.25]), np.ones(7)
    result = krylov_rank(A, C)
    assert_matches(result, krylov_oracle(A, C))
    assert result.singular_values[5:].tolist() == [0, 0]
    assert (result.condition, result.distance, result.fragile) == (math.inf, 0, False)
    assert result.log10_extremes == (-math.inf, result.log10_singular_values[0])
    assert krylov_rank(A, 0 * C).singular_values.tolist() == [0] * 7


@pytest.mark.parametrize("size", [3, 6])
@pytest.mark.parametrize("power", [-300, 300])
def test_magnitudes_beyond_float64(size, power):
    result = krylov_rank(10.0**power * np.eye(size, k=-1), np.eye(size)[0])
    np.testing.assert_allclose(result.log10_singular_values, sorted(power * np.arange(size))[::-1], atol=1e-9)
    assert mpmath.almosteq(result.condition, mpmath.mpf(10) ** (300 * (size - 1)), 1e-9)
    assert sorted(pickle.loads(pickle.dumps(result.singular_values)))[0] > 0


def test_entries_beyond_float64_precision():
    gap = Fraction(1, 10**400)
    result = krylov_rank([[1, 0], [0, 1 + gap]], [1, 1])
    assert result.log10_extremes == pytest.approx((-400 - math.log10(2), math.log10(2)), abs=1e-9)
    assert result.log10_singular_values[-1] == pytest.approx(-400 - math.log10(2), abs=1e-9)
    assert result.fragile
    assert not krylov_rank([[gap, 0], [0, 2 * gap]], [1 / gap, 1 / gap]).fragile


def test_singular_values_multiply_to_the_vandermonde_determinant():
    nodes = np.linspace(0.05, 0.9, 50)
    determinant = np.log10(np.subtract.outer(nodes, nodes)[np.tril_indices(50, -1)]).sum()
    result = krylov_rank(np.diag(nodes), np.ones(50))
    assert result.log10_singular_values.sum() == pytest.approx(determinant, abs=1e-8)
    assert result.log10_extremes == pytest.approx(result.log10_singular_values[[-1, 0]], abs=1e-9)


def test_threads_do_not_share_a_precision():
    def run(radius):
        reservoir = LinearReservoir.random(8, spectral_radius=radius, rng=0)
        return krylov_rank(reservoir.A, reservoir.C).log10_singular_values.tolist()

    radii = [1e-2, 1e-30, 1e-9] * 2
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, radii)) == list(map(run, radii))


def test_past_the_limit_only_float64_answers(monkeypatch):
    monkeypatch.setattr(conditioning, "MAX_MULTIPRECISION_SIZE", 4)
    assert krylov_rank(np.eye(5, k=-1) / 2, np.eye(5)[0]).condition == pytest.approx(16)
    assert krylov_rank(np.eye(4, k=-1) / 1e4, np.eye(4)[0]).condition == pytest.approx(1e12)
    with pytest.raises(ValueError, match="past the limit of 4"):
        _ = krylov_rank(np.eye(5, k=-1) / 1e4, np.eye(5)[0]).condition


def test_runs_that_never_agree_are_refused():
    answers = iter(np.arange(100.0)[:, None] * [1e-8, 1e5])
    with pytest.raises(ValueError, match="do not resolve"):
        multiprecision.until_stable(lambda: next(answers), 100)


def unreachable_pair(kind, size):
    rng = np.random.default_rng(size)
    A, C = rng.normal(size=(size, size)) / size**0.5, rng.normal(size=size)
    if kind == "repeated":
        A = np.diag(np.append(np.linspace(-0.9, 0.9, size - 1), np.linspace(-0.9, 0.9, size - 1)[size // 3]))
    elif kind == "hidden pair":
        A[-2:, :-2], C[-2:] = 0, 0
    elif kind == "defective":
        # The mode that C misses ends a Jordan chain, so its eigenvalue is computed to only a few digits.
        A[-3:] = 0
        A[-3:, -3:], C[-1] = 0.1 * np.eye(3) + np.eye(3, k=1), 0
    elif kind == "twins":
        A = linalg.block_diag(*[A[: size // 2, : size // 2]] * 2)
    return rotated(A, C)


@pytest.mark.parametrize("size", [4, 20, 120])
@pytest.mark.parametrize("kind", ["repeated", "hidden pair", "defective", "twins", "none"])
def test_rounded_unreachable_pairs_are_fragile_at_any_scale(kind, size):
    A, C = unreachable_pair(kind, size)
    for a, c in [(1, 1), (1e-300, 1e300), (1e300, 1e-300)][: 3 if size < 100 else 1]:
        result = krylov_rank(A * a, C * c)
        assert result.full
        assert result.fragile == ("fragile:" in str(result)) == ("True" in repr(result)) == (kind != "none")


@pytest.mark.parametrize("seed", range(4))
def test_the_distance_is_a_close_upper_bound(seed):
    reservoir = LinearReservoir.random(5, rng=seed)
    A, C = reservoir.A / np.linalg.norm(reservoir.A, 2), reservoir.C / np.linalg.norm(reservoir.C)

    def pencil(point):
        return linalg.svdvals(np.column_stack([A - complex(*point) * np.eye(5), C]))[-1]

    starts = [(value.real, value.imag + 0.01) for value in np.linalg.eigvals(A)]
    least = min(optimize.minimize(pencil, start).fun for start in starts)
    assert least * (1 - 1e-6) <= krylov_rank(reservoir.A, reservoir.C).distance <= 2 * least


@pytest.mark.parametrize(("gap", "fragile"), [(1e-6, False), (2e-14, False), (4e-15, True)])
def test_the_distance_of_two_close_modes_is_half_their_gap(gap, fragile):
    result = krylov_rank(np.diag([1, 1 - gap]), [1, 1])
    assert result.distance == pytest.approx(gap / 2, rel=0.1, abs=0)
    assert result.fragile == fragile


def test_ill_conditioned_is_not_fragile():
    reservoir = LinearReservoir.random(30, law="uniform-positive", rng=0)
    result = krylov_rank(reservoir.A, reservoir.C)
    assert result.condition > 1e25
    assert not result.fragile


def test_resolvents_are_fragile_only_in_the_vectors_asked_for():
    A, C = rotated(np.diag([0.5, 0.5, 0.2]), np.ones(3))
    assert [resolvent_rank(A, C, [0.1, 0.3, 0.7][:m]).fragile for m in (1, 2, 3)] == [False, False, True]
    A, C = rotated(np.roll(np.eye(5), 1, axis=0) / 2, np.eye(5)[0])
    assert [resolvent_rank(A, C, [0.8, 3], period=n).fragile for n in (4, 5, 6, 10)] == [
        False,
        True,
        False,
        True,
    ]
    assert not resolvent_rank(A * 1e200, C, [0.8, 3], period=6).fragile


def test_a_sum_of_powers_that_cancels_to_rounding_is_fragile():
    assert resolvent_rank([[-1 + 2**-52]], [1], [3], period=2).fragile
    assert resolvent_rank([[-3]], [1], [3], period=3).distance == pytest.approx((1 - 3 + 9) / (1 + 3 + 9))
    assert resolvent_rank(np.eye(3, k=-1), [1, 0, 0], [3], period=5).distance == pytest.approx(3**-0.5)


def test_capacity_counts_the_directions_of_the_states():
    nodes = np.linspace(0.1, 0.9, 30)
    covariance = mp.matrix([[1 / (1 - mp.mpf(a) * b) for a in nodes] for b in nodes])
    variances = mp.eigsy(covariance, eigvals_only=True)
    shares = np.array([float(variance / max(variances)) for variance in variances])
    capacity = memory_capacity(LinearReservoir(np.diag(nodes), np.full(30, 1e300)))
    tolerance = 30 * 2.0**-52
    assert (capacity.exact, capacity.usable) == (30, (shares > tolerance**2).sum())
    assert capacity.by_covariance == (shares > tolerance).sum()


def test_usable_capacity_is_what_least_squares_recovers():
    reservoir = LinearReservoir.random(80, spectral_radius=0.5, rng=0)
    z = np.random.default_rng(0).normal(size=6200)
    states, lagged = (
        reservoir.drive(z)[200:],
        np.column_stack([z[200 - lag : 6200 - lag] for lag in range(80)]),
    )
    weights = np.linalg.lstsq(states[:5000], lagged[:5000], rcond=80 * 2.0**-52)[0]
    recovered = (1 - (states[5000:] @ weights - lagged[5000:]).var(axis=0) / lagged[5000:].var(axis=0)).sum()
    capacity = memory_capacity(reservoir)
    assert capacity.exact == 80
    assert capacity.usable == pytest.approx(recovered, abs=2)


def test_capacity_of_deficient_and_unstable_reservoirs():
    assert vars(memory_capacity(LinearReservoir(np.eye(3) / 2, [1, 2, 3]))) == {
        "exact": 1,
        "usable": 1,
        "by_covariance": 1,
    }
    assert memory_capacity(LinearReservoir(np.eye(3) / 2, [0, 0, 0])).usable == 0
    with pytest.raises(ValueError, match="spectral radius below 1"):
        memory_capacity(LinearReservoir([[1]], [1]))
    with pytest.raises(ValueError, match="do not decay"):
        memory_capacity(LinearReservoir(1e200 * np.eye(4, k=-1), np.ones(4)))


@pytest.mark.parametrize("exponent", [-295, -320])
def test_a_lone_singular_value_near_underflow(exponent):
    entry = 10.0**exponent
    assert krylov_rank([[0.5]], [entry]).log10_singular_values == pytest.approx([math.log10(entry)])


def test_well_conditioned_resolvents_need_no_multiprecision(monkeypatch):
    monkeypatch.delattr(multiprecision, "until_stable")
    values = resolvent_rank(np.diag([0.5, -0.5]), [1, 1], [1, -1], period=1).singular_values
    assert values == pytest.approx([8 / 3, 4 / 3])
