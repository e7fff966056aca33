import re
from dataclasses import replace
from pathlib import Path

import pytest
from claim_checks import check_claim

from rctheory.claims.case import Domain
from rctheory.claims.claim import claim_outcome
from rctheory.claims.judging import within
from rctheory.claims.registry import CLAIMS
from rctheory.verdict import Basis, Outcome, Verdict


def untested(claims):
    sources = [path.read_text(encoding="utf-8") for path in Path(__file__).parent.glob("test_*.py")]
    marks = (
        re.search(r'^pytestmark = pytest.mark.claim\("(.*)"\)', s, re.M)
        for s in sources
        if "def test_holds_on_generated" in s
    )
    return set(claims) - {mark[1] for mark in marks if mark}


def test_every_claim_has_a_file_that_judges_generated_cases():
    assert not untested(CLAIMS)
    assert untested([*CLAIMS, "thm-9.9"]) == {"thm-9.9"}


def test_claims_rest_only_on_earlier_claims():
    order = list(CLAIMS)
    assert all(
        order.index(name) < order.index(claim.id) for claim in CLAIMS.values() for name in claim.depends_on
    )


@pytest.mark.parametrize(
    ("counts", "outcome"),
    [((100, 0, 2), "holds"), ((100, 0, 3), "undecided"), ((10**6, 1, 0), "fails"), ((0, 0, 0), "undecided")],
)
def test_outcome_of_a_claim(counts, outcome):
    assert claim_outcome(*counts) == outcome


@pytest.mark.parametrize("outcome", [Outcome.FAILS, Outcome.UNDECIDED])
def test_the_suite_rejects_a_claim_that_fails_or_stays_undecided(outcome):
    verdict = Verdict("planted", outcome, Basis.SAMPLED, "planted", advice="none")
    one_case = Domain(("cat",), ("takens",), spare_sizes=(0, 0))
    with pytest.raises(AssertionError):
        check_claim(replace(CLAIMS["takens"], judge=lambda case: verdict, domain=one_case), share=0.1)


@pytest.mark.parametrize(
    ("errors", "outcome"), [([0, 1], "holds"), ([0, -1.1], "fails"), ([0, float("nan")], "fails")]
)
def test_within(errors, outcome):
    assert within("errors", errors, 1).outcome == outcome
