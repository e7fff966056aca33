import pytest
from claim_checks import check_claim, plain_case, spoil_derivative

from rctheory.claims.statements.prop_2_3_ii import CLAIM

pytestmark = pytest.mark.claim("prop-2.3-ii")


def test_holds_on_generated_cases():
    check_claim(CLAIM)


@pytest.mark.parametrize("order", [1, 2])
def test_a_slightly_wrong_derivative_is_rejected(monkeypatch, order):
    spoil_derivative(monkeypatch, order, lambda values: values * 1.001)
    assert CLAIM.judge(plain_case()).outcome == "fails"
