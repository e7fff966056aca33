from dataclasses import replace

import numpy as np
import pytest
from claim_checks import check_claim, plain_case, spoil_derivative

import rctheory as rc
from rctheory.claims.statements import conjugacy
from rctheory.claims.statements.conjugacy import CLAIM

pytestmark = pytest.mark.claim("conjugacy")


def test_holds_on_generated_cases():
    check_claim(CLAIM, kinds={(1, "catalogue"), (2, "catalogue"), (2, "loxodromic")})


@pytest.mark.parametrize("name", ["rotation", "north-south", "flip", "quarter-turn"])
def test_as_many_nodes_as_dimensions_are_rejected(name):
    assert CLAIM.judge(plain_case(name, size=rc.systems.get(name).dimension)).outcome == "fails"


def test_one_crossing_is_rejected():
    figure_of_eight = rc.TrigObservation([[2], [1]], [1, 0.1], [0, 0])
    assert CLAIM.judge(plain_case("rotation", size=2, observation=figure_of_eight)).outcome == "fails"


def _flat_at_zero(phase):
    return plain_case(size=8, observation=rc.TrigObservation([[1], [2]], [1, 0.3], [phase, 0]))


@pytest.mark.parametrize("phase", [1e-4, 1e-5, 1e-6, 1e-7])
def test_a_nearly_flat_embedding_is_learned(phase):
    assert CLAIM.judge(_flat_at_zero(phase)).outcome == "holds"


@pytest.mark.parametrize("digits", range(8, 15))
def test_an_embedding_too_flat_to_learn_from_does_not_fail(monkeypatch, digits):
    monkeypatch.setattr(conjugacy, "prove_repeatably", lambda f: rc.Verdict("f", "holds", "proved", "given"))
    assert CLAIM.judge(_flat_at_zero(10.0**-digits)).outcome != "fails"


@pytest.mark.parametrize("name", ["rotation", "north-south", "quarter-turn"])
def test_exponents_that_are_off_by_two_thousandths_are_noticed(monkeypatch, name):
    f, rng = plain_case(name, size=8).synchronization(1e-13), np.random.default_rng(0)
    run = f.system.trajectory(f.system.manifold.sample(1, rng=rng), 101)
    assert conjugacy._exponents(f, run, rng).outcome == "holds"
    learn = conjugacy._learn

    def stretched(*given):
        learned = learn(*given)
        return replace(learned, jacobians=learned.jacobians * 1.002)

    monkeypatch.setattr(conjugacy, "_learn", stretched)
    assert conjugacy._exponents(f, run, rng).outcome == "fails"


def test_states_that_the_reservoir_does_not_produce_give_wrong_multipliers_and_exponents(monkeypatch):
    spoil_derivative(monkeypatch, 0, lambda values: values * 2)
    verdict = CLAIM.judge(plain_case())
    assert {part.name for part in verdict.parts if part.outcome == "fails"} == {
        "the multipliers",
        "the Lyapunov exponents",
    }
