import pytest
from claim_checks import check_claim, plain_case, spoil_derivative

from rctheory.claims.statements.similarity import CLAIM

pytestmark = pytest.mark.claim("similarity")


def test_holds_on_generated_cases():
    check_claim(CLAIM)


def test_a_series_that_depends_on_the_basis_is_rejected(monkeypatch):
    spoil_derivative(monkeypatch, 0, lambda values: values + 1e-6)
    assert CLAIM.judge(plain_case()).outcome == "fails"
