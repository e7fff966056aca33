"""What a user's own claim gets."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import stats

import rctheory as rc
from rctheory.campaign import runner
from rctheory.campaign.claim import Control, Stratum, TrialError
from rctheory.campaign.entry import Plan, entry_outcome
from rctheory.campaign.evidence import Evidence
from rctheory.campaign.study import Study
from rctheory.verdict import Basis, Outcome, Verdict, plain


def reachable(signs):
    return rc.krylov_rank(np.roll(np.eye(7), 1, axis=0) / 2, signs).full


RING = rc.Claim(
    id="ring",
    statement="Reachable.",
    draw=lambda rng: rng.choice([-1, 1], 7),
    judge=reachable,
    controls=[[1] * 7],
)
DIE = rc.Claim(
    id="die", statement="Below 7.", draw=lambda rng: rng.integers(1, 7), judge=lambda n: n < 7, controls=[7]
)


def judged(claim, trials=100, **options):
    return rc.verify(claims=[claim], trials=trials, **{"jobs": 1} | options)["claims"][0]


def verdict(outcome, basis="proved", name="part"):
    return Verdict(name, Outcome(outcome), Basis(basis), "planted", advice="none")


def test_a_ring_with_random_signs_fails_once_in_64():
    assert sum(not reachable(signs) for signs in product([-1, 1], repeat=7)) == 2
    found = judged(RING, 2e3)
    test = stats.binomtest(found["failures"], 2000, 1 / 64)
    assert (found["outcome"], found["controls"]) == ("fails", {"trials": 1, "rejected": 1})
    assert test.pvalue > 1e-6
    assert found["interval"] == pytest.approx(list(test.proportion_ci()))
    for listed in found["replays"]:
        again = rc.replay(RING, listed["seed"])
        assert (again.outcome, abs(again.witness["case"].sum())) == ("fails", 7)


def test_trials_are_independent_and_depend_only_on_the_seed():
    def faces(**options):
        rows = judged(replace(DIE, cells=lambda n: {"face": n}), 3000, **options)["tables"][1]["rows"]
        return [row[2] for row in rows]

    assert stats.chisquare(faces()).pvalue > 1e-6
    assert faces() == faces(jobs=2) != faces(rng=1)


@pytest.mark.parametrize(
    ("counts", "outcome"),
    [
        ((100, 0, 2), "holds"),
        ((100, 0, 3), "undecided"),
        ((10**6, 1, 0), "fails"),
        ((0, 0, 0), "undecided"),
        ((100, 0, 0, 1), "undecided"),
        ((100, 1, 0, 1), "fails"),
    ],
)
def test_the_rule_for_an_outcome(counts, outcome):
    assert entry_outcome(*counts) == outcome


def test_a_control_that_is_not_rejected_keeps_the_claim_from_holding_and_replays():
    claim = replace(DIE, controls=[7, 3])
    found = judged(claim)
    assert (judged(DIE)["outcome"], found["outcome"], found["trials"]) == ("holds", "undecided", 100)
    (missed,) = found["control_replays"]
    assert missed["command"] == f"rc.replay(claim, {missed['seed']}, kind='control 2')"
    assert rc.replay(claim, missed["seed"], kind="control 2").witness["case"] == 3


@pytest.mark.parametrize(("part", "rejected"), [("first", 3), ("second", 0), ("third", 0)])
def test_a_control_can_name_the_part_that_must_fail(part, rejected):
    parts = [
        verdict("fails", name="first"),
        verdict("holds", name="second"),
        verdict("undecided", name="third"),
    ]
    claim = replace(
        DIE, judge=lambda n: Verdict.all_of("all", parts), controls=[Control("drawn", DIE.draw, 3, part)]
    )
    assert judged(claim, 1)["controls"] == {"trials": 3, "rejected": rejected}


@pytest.mark.parametrize(
    ("control", "outcome"), [("fails", "holds"), ("holds", "undecided"), ("undecided", "undecided")]
)
def test_a_study_obeys_its_controls(control, outcome):
    evidence = Evidence(verdict("holds"), controls=[verdict(control)])
    study = Study(id="study", title="", description="", run=lambda *_: evidence)
    assert study.record(Plan(0), {"study": plain(evidence)})["outcome"] == outcome


def test_only_decided_proofs_count_as_proved_and_undecided_trials_widen_the_bound():
    answers = [verdict("holds"), verdict("holds", "sampled"), verdict("undecided"), True]
    strata = [Stratum(str(k), lambda rng, k=k: k, 10 * (k + 1)) for k in range(4)]
    found = judged(replace(DIE, judge=answers.__getitem__, strata=strata, controls=[]), 200)
    assert [found[key] for key in ("outcome", "basis", "proved", "undecided")] == [
        "undecided",
        "sampled",
        20,
        60,
    ]
    assert found["failure_bound"] > 60 / 200 > found["interval"][0] == 0


@pytest.mark.parametrize(
    ("judge", "message"),
    [
        (lambda n: int("six") if n == 6 else n < 7, "ValueError at .*test_claim.py, line"),
        (lambda n: None, "must return True, False or a Verdict, not None"),
        (lambda n: np.array([True, False]), "must return"),
    ],
)
def test_a_bug_in_a_judge_stops_the_run(judge, message):
    with pytest.raises(TrialError, match=f"{message}.*rc.replay"):
        judged(replace(DIE, judge=judge))


def test_a_run_resumes_but_not_with_another_judge(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "_SECONDS_BETWEEN_SAVES", 0)
    calls = []

    def below(limit):
        def judge(n):
            calls.append(n)
            if len(calls) == 30:
                raise KeyboardInterrupt
            return n < limit

        return replace(DIE, judge=judge)

    with pytest.raises(KeyboardInterrupt):
        judged(below(6), checkpoint=tmp_path / "state.json")
    with pytest.raises(ValueError, match="another version of the claims' code"):
        judged(below(5), checkpoint=tmp_path / "state.json")
    resumed = judged(below(6), checkpoint=tmp_path / "state.json")
    assert len(calls) < 106
    assert resumed == judged(below(6))


@pytest.mark.parametrize(
    "change",
    [
        {"id": " "},
        {"draw": 3},
        {"statement": None},
        {"controls": np.ones(7)},
        {"trials": -1},
        {"domain": "N"},
    ],
)
def test_bad_fields_are_named(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        replace(DIE, **change)


def test_ids_must_differ():
    with pytest.raises(ValueError, match="die is repeated"):
        rc.verify(claims=[DIE, DIE])
