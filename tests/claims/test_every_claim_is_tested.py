import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from claim_checks import check_claim

import rctheory as rc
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


@pytest.mark.parametrize("name", ["thm-3.1", "thm-4.1", "thm-4.5"])
def test_the_default_effort_plans_enough_proofs_and_controls(name):
    circles, surfaces, solids = (stratum.count["default"] for stratum in CLAIMS[name].strata)
    assert (circles + surfaces + solids) * 0.98 >= 1000
    assert (surfaces > 200, solids >= 3) == (True, True)
    assert sum(control.count["default"] for control in CLAIMS[name].controls) >= 20


@pytest.mark.parametrize("name", CLAIMS)
def test_a_judge_that_always_agrees_is_caught_by_its_controls(name):
    claim, parts = (
        CLAIMS[name],
        [Verdict(c.part or "", Outcome.HOLDS, Basis.PROVED, "") for c in CLAIMS[name].controls],
    )
    if name.startswith("prop-4.4"):
        lazy = replace(claim, holds=lambda stack: np.ones(len(stack.C), bool))
    else:
        lazy = replace(claim, judge=lambda case: Verdict.all_of(name, parts), illustrate=None)
    (found,) = rc.verify(claims=[lazy], trials=1, effort="quick", jobs=1)["claims"]
    assert (found["outcome"], found["failures"], found["controls"]["rejected"]) == ("undecided", 0, 0)


@pytest.mark.parametrize("name", [name for name, claim in CLAIMS.items() if claim.illustrate])
def test_each_picture_is_of_its_own_claim_and_finite(name):
    figure = CLAIMS[name].illustrate()
    assert figure.id == name
    assert all(
        np.isfinite([curve.x, curve.y]).mean() > 0.9 for panel in figure.panels for curve in panel.series
    )


def test_the_marked_angles_meet_with_two_nodes_and_part_with_three():
    flat, lifted = (panel.series[1] for panel in CLAIMS["thm-4.1"].illustrate().panels[::2])
    assert np.ptp(flat.x) + np.ptp(flat.y) < 2e-3
    assert np.ptp(lifted.y) > 0.1


@pytest.mark.parametrize("outcome", [Outcome.FAILS, Outcome.UNDECIDED])
def test_the_suite_rejects_a_claim_that_fails_or_stays_undecided(outcome):
    verdict = Verdict("planted", outcome, Basis.SAMPLED, "planted", advice="none")
    claim = rc.Claim(
        id="planted", statement="", draw=lambda rng: rng.random(), judge=lambda case: verdict, controls=[0]
    )
    with pytest.raises(AssertionError, match=str(outcome)):
        check_claim(claim, kinds=())


@pytest.mark.parametrize(
    ("errors", "outcome"), [([0, 1], "holds"), ([0, -1.1], "fails"), ([0, float("nan")], "fails")]
)
def test_within(errors, outcome):
    assert within("errors", errors, 1).outcome == outcome
