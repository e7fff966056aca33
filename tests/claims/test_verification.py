from dataclasses import replace

import pytest

import rctheory as rc
from rctheory.campaign.entry import Plan, entry_outcome
from rctheory.claims.judging import within
from rctheory.claims.registry import CLAIMS
from rctheory.reservoirs import REGULAR_LAWS


def entry(name):
    return rc.verify(effort="quick", only=[name], jobs=1)["claims"][0]


def test_an_entry_does_not_depend_on_the_others_or_on_the_workers():
    together = rc.verify(effort="quick", only=["cor-2.2", "takens", "power"], jobs=2)
    assert together["claims"] == [entry("cor-2.2"), entry("takens")]
    assert (
        together["command"]
        == "rctheory verify --seed 0 --effort quick --only cor-2.2 --only power --only takens"
    )


def test_a_false_claim_fails_with_seeds_that_replay(monkeypatch):
    false = replace(CLAIMS["takens"], judge=lambda case: within("N is at most 6", case.reservoir.size, 6))
    monkeypatch.setitem(CLAIMS, "takens", false)
    claim = entry("takens")
    assert (claim["outcome"], claim["trials"], len(claim["replays"])) == (
        "fails",
        20,
        min(claim["failures"], 10),
    )
    assert claim["failure_bound"] > claim["failures"] / 20 > 0
    for replay in claim["replays"]:
        verdict = rc.replay("takens", int(replay["seed"]))
        assert (verdict.outcome, verdict.reason) == ("fails", replay["reason"])


def test_controls_are_shown_but_not_counted():
    claim = entry("prop-4.4-i")
    _, by_size, controls, cells = (table["rows"] for table in claim["tables"])
    assert (claim["outcome"], claim["basis"], claim["failures"]) == ("holds", "proved", 0)
    assert claim["trials"] == sum(row[1] for row in by_size) == sum(row[2] for row in cells)
    assert by_size[0][-1] == 0 < by_size[-1][-1]
    assert [row[-1] for row in controls if row[-1]] == ["yes"] * 8
    assert claim["controls"] == {"trials": 28, "rejected": 28}


@pytest.mark.parametrize(("name", "least"), [("prop-4.4-i", 10**7), ("prop-4.4-ii", 10**6)])
def test_the_default_effort_draws_enough_of_every_size(name, least):
    stacks = [batch.work.args[:4] for batch in CLAIMS[name].trial_batches(Plan(0))]
    assert sum(count for law, _, count, _ in stacks if law.name in REGULAR_LAWS) >= least
    assert {2, 200} <= {size for _, size, _, _ in stacks}
    assert len({seed for *_, seed in stacks}) == len(stacks)


def test_results_that_cannot_be_published_are_not_lost(tmp_path, monkeypatch):
    def full_disk(results):
        raise OSError("No space left on device")

    options = {"effort": "quick", "only": ["takens"], "jobs": 1, "checkpoint": tmp_path / "state.json"}
    with pytest.raises(OSError, match="No space"):
        rc.verify(publish=full_disk, **options)
    monkeypatch.setitem(CLAIMS, "takens", replace(CLAIMS["takens"], judge=lambda case: False))
    assert rc.verify(**options)["outcome"] == "holds"


@pytest.mark.parametrize(
    "change", [{"effort": "huge"}, {"only": ["thm-9"]}, {"claims": []}, {"claims": [3]}, {"trials": 0.5}]
)
def test_bad_arguments_are_named(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        rc.verify(**change)


@pytest.mark.parametrize("name", ["thm-3.1", "thm-4.1", "thm-4.5", "conjugacy"])
def test_one_unfinished_proof_does_not_leave_a_quick_run_undecided(name):
    trials = sum(stratum.count["quick"] for stratum in CLAIMS[name].strata)
    assert entry_outcome(trials, 0, 1) == "holds"
