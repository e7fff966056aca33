import pytest
from claim_checks import check_claim, plain_case

from rctheory.claims.statements.takens import CLAIM

pytestmark = pytest.mark.claim("takens")


def test_holds_on_generated_cases():
    check_claim(CLAIM)


def test_another_reservoir_is_rejected():
    assert CLAIM.judge(plain_case()).outcome == "fails"
