from dataclasses import replace

import numpy as np
import pytest
from claim_checks import check_claim, plain_case

import rctheory as rc
from rctheory.claims.statements.thm_2_1 import CLAIM

pytestmark = pytest.mark.claim("thm-2.1")


def test_holds_on_generated_cases():
    check_claim(CLAIM)


def test_a_map_that_does_not_contract_has_several_solutions():
    bistable = rc.TanhReservoir(3 * np.eye(4), np.full(4, 0.01))
    verdict = CLAIM.judge(replace(plain_case(), reservoir=bistable))
    assert verdict.part("there is one bounded solution").outcome == "fails"
