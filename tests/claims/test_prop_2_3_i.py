from dataclasses import replace

import pytest
from claim_checks import check_claim, plain_case, spoil_derivative

import rctheory as rc
from rctheory.claims.statements.prop_2_3_i import CLAIM

pytestmark = pytest.mark.claim("prop-2.3-i")


def test_holds_on_generated_cases():
    check_claim(CLAIM)


def test_holds_where_the_norm_is_far_above_one():
    jordan = rc.LinearReservoir([[0.9, 100], [0, 0.9]], [0, 1])
    assert CLAIM.judge(replace(plain_case("rotation"), reservoir=jordan)).outcome == "holds"


def test_a_slightly_wrong_series_is_rejected(monkeypatch):
    spoil_derivative(monkeypatch, 0, lambda values: values + 1e-7)
    assert CLAIM.judge(plain_case()).outcome == "fails"
