import pytest
from claim_checks import check_claim, plain_case, spoil_derivative

from rctheory.claims.statements.cor_2_2 import CLAIM

pytestmark = pytest.mark.claim("cor-2.2")


def test_holds_on_generated_cases():
    check_claim(CLAIM)


@pytest.mark.parametrize("order", [0, 1])
def test_a_slightly_wrong_series_is_rejected(monkeypatch, order):
    spoil_derivative(monkeypatch, order, lambda values: values * (1 + 1e-6))
    assert CLAIM.judge(plain_case()).outcome == "fails"
