from dataclasses import replace

import numpy as np
import pytest
from claim_checks import check_claim, plain_case

import rctheory as rc
from rctheory.claims.statements.thm_4_5 import CLAIM

pytestmark = pytest.mark.claim("thm-4.5")


def test_holds_on_generated_cases():
    check_claim(CLAIM)


@pytest.mark.parametrize("name", CLAIM.domain.systems)
def test_a_random_draw_embeds_every_covered_system(name):
    assert CLAIM.judge(replace(CLAIM.domain, systems=(name,)).draw(0)).outcome == "holds"


def test_a_draw_from_an_atomic_law_can_be_rejected():
    ones = rc.LinearReservoir(np.ones((3, 3)), np.ones(3)).rescaled(0.4)
    assert [part.outcome for part in CLAIM.judge(replace(plain_case(), reservoir=ones)).parts] == [
        "fails",
        "fails",
    ]
