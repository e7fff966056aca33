import pytest
from claim_checks import check_claim, plain_case, spoil_derivative

from rctheory.claims.statements.prop_2_3_iii import CLAIM

pytestmark = pytest.mark.claim("prop-2.3-iii")


def test_holds_on_generated_cases():
    check_claim(CLAIM)


def test_a_series_that_is_not_linear_in_the_observation_is_rejected(monkeypatch):
    spoil_derivative(monkeypatch, 0, lambda values: values + 1e-3 * values**2)
    assert CLAIM.judge(plain_case()).outcome == "fails"
