import pytest
from claim_checks import check_claim, plain_case, spoil_derivative

import rctheory as rc
from rctheory.claims.statements.conjugacy import CLAIM

pytestmark = pytest.mark.claim("conjugacy")


def test_holds_on_generated_cases():
    check_claim(CLAIM, share=0.5)


def test_the_state_cannot_be_learned_from_a_symmetric_observation():
    verdict = CLAIM.judge(plain_case("rotation", observation=rc.TrigObservation([[2]], [1], [0])))
    assert verdict.part("the next observation").outcome == "holds"
    assert verdict.part("the hidden state").outcome != "holds"


def test_wrong_tangent_vectors_give_wrong_multipliers(monkeypatch):
    spoil_derivative(monkeypatch, 1, lambda values: values * 1.01)
    assert CLAIM.judge(plain_case()).part("the multipliers on f(M)").outcome == "fails"
