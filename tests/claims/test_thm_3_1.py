import pytest
from claim_checks import PROVED_KINDS, check_claim, plain_case

import rctheory as rc
from rctheory.claims.statements.thm_3_1 import CLAIM

pytestmark = pytest.mark.claim("thm-3.1")


def test_holds_on_generated_cases():
    check_claim(CLAIM, PROVED_KINDS)


@pytest.mark.parametrize(("name", "size"), [("scalar-node", 7), ("rotation", 1), ("quarter-turn", 2)])
def test_dropping_a_hypothesis_loses_the_immersion(name, size):
    verdict = CLAIM.judge(plain_case(name, size))
    assert verdict.part("immersion").outcome == "fails"
    assert any(part.outcome == "fails" for part in verdict.parts[:-1])


def test_an_observation_that_is_not_generic_is_rejected():
    stationary_at_zero = rc.TrigObservation([[1]], [1], [0])
    *hypotheses, immersion = CLAIM.judge(plain_case(observation=stationary_at_zero)).parts
    assert ({part.outcome for part in hypotheses}, immersion.outcome) == ({"holds"}, "fails")
