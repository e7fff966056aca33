import pytest
from claim_checks import check_claim, plain_case, spoil_derivative

import rctheory as rc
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


def test_an_embedding_too_flat_to_learn_from_does_not_fail():
    almost_flat_at_zero = rc.TrigObservation([[1], [2]], [1, 0.3], [1e-7, 0])
    assert CLAIM.judge(plain_case(size=8, observation=almost_flat_at_zero)).outcome == "undecided"


def test_states_that_the_reservoir_does_not_produce_give_wrong_multipliers_and_exponents(monkeypatch):
    spoil_derivative(monkeypatch, 0, lambda values: values * 2)
    verdict = CLAIM.judge(plain_case())
    assert {part.name for part in verdict.parts if part.outcome == "fails"} == {
        "the multipliers",
        "the Lyapunov exponents",
    }
