from dataclasses import replace

import numpy as np
import pytest
from claim_checks import PROVED_KINDS, check_claim, plain_case

import rctheory as rc
from rctheory.claims.statements.thm_4_5 import CLAIM

pytestmark = pytest.mark.claim("thm-4.5")


def test_holds_on_generated_cases():
    check_claim(CLAIM, PROVED_KINDS)


def test_a_draw_from_an_atomic_law_can_be_rejected():
    ones = rc.LinearReservoir(np.ones((3, 3)), np.ones(3)).rescaled(0.4)
    verdict = CLAIM.judge(replace(plain_case(), reservoir=ones))
    assert (verdict.part("reachability").outcome, verdict.part("immersion").outcome) == ("fails", "fails")
