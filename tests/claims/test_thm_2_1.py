import numpy as np
import pytest
from claim_checks import check_claim, plain_case

import rctheory as rc
from rctheory.claims.statements import thm_2_1
from rctheory.claims.statements.thm_2_1 import CLAIM

pytestmark = pytest.mark.claim("thm-2.1")


def test_holds_on_generated_cases():
    check_claim(CLAIM, share=0.5)


def test_a_map_that_does_not_contract_is_rejected(monkeypatch):
    bistable = rc.TanhReservoir(3 * np.eye(4), np.full(4, 0.01))
    vars(bistable)["contraction"] = 0.5
    monkeypatch.setattr(thm_2_1, "contracting_network", lambda case: bistable)
    assert CLAIM.judge(plain_case()).part("the start is forgotten").outcome == "fails"
