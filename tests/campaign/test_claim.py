"""What a user's own claim gets."""

import importlib
import sys
from dataclasses import replace
from functools import partial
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
from rctheory.campaign.summary import sentences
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


@pytest.mark.parametrize(
    ("outcome", "basis"), [("failed", "sampled"), (False, "sampled"), ("holds", "proof")]
)
def test_a_misspelt_verdict_is_not_counted_as_no_failure(outcome, basis):
    with pytest.raises(TrialError, match="must be holds, fails or undecided"):
        judged(replace(DIE, judge=lambda n: Verdict("die", outcome, basis, ""), controls=[]))


def test_a_judge_that_exits_or_cells_that_are_no_dict_stop_the_run():
    with pytest.raises(TrialError, match="SystemExit"):
        judged(replace(DIE, judge=lambda n: sys.exit(0)))
    with pytest.raises(TrialError, match="cells must return a dict"):
        judged(replace(DIE, cells=int))


def test_a_control_cannot_hide_another_of_its_name():
    with pytest.raises(ValueError, match="different names"):
        replace(DIE, controls=[Control("large", lambda rng: 3), Control("large", lambda rng: 7)])


OWN_GENERATOR = np.random.default_rng(0)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: OWN_GENERATOR.random(),
        lambda rng: rng.random() + OWN_GENERATOR.random(),
        lambda rng: rc.LinearReservoir.random(int(rng.integers(2, 5))),
        lambda rng: np.random.default_rng(0).random(),
        lambda rng: rc.LinearReservoir.random(3, rng=0),
    ],
)
def test_a_draw_with_other_randomness_gives_no_bound(draw):
    with pytest.raises(ValueError, match="take all randomness from the argument"):
        judged(replace(DIE, draw=draw, judge=lambda case: True, controls=[]))


@pytest.mark.parametrize(
    ("draw", "judge"),
    [
        (lambda rng: rng, lambda rng: rng.random() < 1),
        (lambda rng: rng.spawn(1)[0].random(), lambda x: x < 1),
        (lambda rng: (x for x in rng.random(2)), lambda xs: max(xs) < 1),
        (lambda rng: partial(np.add, rng.random()), lambda shift: shift(0) < 1),
        (lambda rng: rc.systems.random(1, rng=rng), lambda system: system.dimension == 1),
    ],
)
def test_a_case_may_be_any_object(draw, judge):
    assert judged(replace(DIE, draw=draw, judge=judge, controls=[]), 8)["outcome"] == "holds"


def test_a_claim_without_controls_is_named_beside_one_that_has_them():
    results = rc.verify(claims=[DIE, replace(DIE, id="bare", controls=[])], trials=4, jobs=1)
    assert sentences(results)[-1].startswith("There are none for bare,")


def test_workers_do_not_keep_a_module_that_was_reloaded(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    outcomes = []
    for limit in ("7", "5.5"):
        (tmp_path / "edited_judge.py").write_text(f"def judge(n): return n < {limit}")
        module = importlib.reload(importlib.import_module("edited_judge"))
        outcomes.append(judged(replace(DIE, judge=module.judge), jobs=2)["outcome"])
    assert outcomes == ["holds", "fails"]


def test_a_listed_seed_alone_replays_its_stratum_or_control():
    strata = [Stratum("small", DIE.draw, 4), Stratum("large", lambda rng: 7 + rng.random(), 4)]
    claim = replace(DIE, strata=strata, controls=[7, 2.5])
    found = judged(claim, 8)
    for listed in found["replays"]:
        alone, named = (
            rc.replay(claim, listed["seed"], kind=kind).witness["case"] for kind in (None, "large")
        )
        assert alone == named > 7
    assert rc.replay(claim, found["control_replays"][0]["seed"]).witness["case"] == 2.5


def test_a_judge_that_always_says_yes_misses_a_control_that_names_a_part():
    found = judged(replace(DIE, judge=lambda n: True, controls=[Control("drawn", DIE.draw, 1, "first")]), 1)
    assert (found["outcome"], found["controls"]["rejected"]) == ("undecided", 0)
