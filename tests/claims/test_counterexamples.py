from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import rctheory as rc
from rctheory.claims.counterexamples import COUNTEREXAMPLES, laws
from rctheory.claims.enumeration import failure_probability
from rctheory.claims.roughness import measured_exponent, predicted_exponent

PROVED = {"atoms", "too-many", "spectrum", "power", "takens-resolvent", "below-2q", "at-2q", "lcm"}


@pytest.mark.parametrize("name", COUNTEREXAMPLES)
def test_reproduces(name):
    verdict = COUNTEREXAMPLES[name].run(0).verdict
    assert (verdict.outcome, verdict.basis) == ("holds", "proved" if name in PROVED else "sampled"), str(
        verdict
    )


def test_known_probabilities_for_signs():
    expected = [Fraction(3, 8), Fraction(65, 128), Fraction(2185, 4096)]
    assert [failure_probability("rademacher", size) for size in (2, 3, 4)] == expected


def test_the_pairwise_construction_is_independent_in_pairs_and_often_singular():
    rng = np.random.default_rng(0)
    pairs = [laws.pairwise_independent_pair(rng) for _ in range(6000)]
    singular = [x * (c * x + d * y) == y * (a * x + b * y) for ((a, b), (c, d)), (x, y) in pairs]
    assert np.mean(singular) == pytest.approx(0.30, abs=0.02)
    quartiles = np.array([[*A[0], *A[1], *C] for A, C in pairs], dtype=float).argsort(0).argsort(0) // 1500
    for i, j in zip(*np.triu_indices(6, 1), strict=True):
        table = stats.contingency.crosstab(quartiles[:, i], quartiles[:, j]).count
        assert stats.chi2_contingency(table).pvalue > 1e-4


def test_mutually_independent_entries_do_not_reproduce_it(monkeypatch):
    monkeypatch.setattr(laws, "pairwise_independent_pair", lambda rng: (rng.random((2, 2)), rng.random(2)))
    assert laws.pairwise(0).verdict.outcome == "fails"


@pytest.mark.parametrize("a", [0.1, 0.5, 0.7])
def test_holder_exponent(a):
    assert measured_exponent(a, 0) == pytest.approx(min(1, predicted_exponent(a)), abs=0.04)


def test_a_resonant_reservoir_escapes_the_crossing_at_2q():
    turn = 0.99 * np.array([[np.cos(1), -np.sin(1)], [np.sin(1), np.cos(1)]])
    loop = rc.TrigObservation([[2], [1]], [1, 0.1], [0, 0])
    f = rc.Synchronization(rc.systems.get("rotation"), loop, rc.LinearReservoir(turn, [1, 0]))
    assert rc.check_embedding(f, rng=0).outcome == "holds"
