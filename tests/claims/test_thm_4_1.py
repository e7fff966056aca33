import pytest
from claim_checks import PROVED_KINDS, check_claim, plain_case

import rctheory as rc
from rctheory.claims.statements.thm_4_1 import CLAIM

pytestmark = pytest.mark.claim("thm-4.1")


def test_holds_on_generated_cases():
    check_claim(CLAIM, PROVED_KINDS)


def test_an_observation_that_goes_twice_around_is_rejected():
    verdict = CLAIM.judge(plain_case("rotation", observation=rc.TrigObservation([[2]], [1], [0])))
    assert [part.name for part in verdict.parts if part.outcome != "holds"] == ["injectivity"]
    assert verdict.outcome == "fails"
