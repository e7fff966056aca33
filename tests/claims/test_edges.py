import pytest

import rctheory as rc
from rctheory.campaign.search import smallest_failure
from rctheory.claims import edges
from rctheory.verdict import Basis, Outcome, Verdict


def edge(name, rng=0):
    return rc.verify(effort="quick", only=[name], rng=rng, jobs=1)["edges"][0]


def answer(truth):
    return Verdict("planted", Outcome.of(truth), Basis.PROVED, "planted", advice="none")


def test_the_search_shrinks_skips_what_is_outside_and_leaves_no_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def judge(choices):
        return None if choices["b"] == "x" else answer(choices["a"] < 4)

    hunt = smallest_failure({"a": range(8), "b": "xyz"}, judge, 20, 0)
    assert hunt.smallest == {"a": 4, "b": "y"}
    assert all(choices["b"] != "x" for choices, _ in hunt.verdicts)
    assert not list(tmp_path.iterdir())


def test_a_search_that_finds_nothing_judges_as_many_different_cases_as_asked():
    hunt = smallest_failure({"a": range(100)}, lambda choices: answer(True), 10, 0)
    assert (hunt.smallest, len({choices["a"] for choices, _ in hunt.verdicts})) == (None, 10)


def test_the_smallest_case_without_2q_nodes_is_one_node_on_the_circle():
    found = edge("edge-dimension")
    assert (found["outcome"], found["basis"]) == ("holds", "proved")
    assert [found["witness"]["choices"][key] for key in ("system", "N")] == ["rotation", 1]


@pytest.mark.parametrize("name", ["edge-lcm", "edge-smoothness"])
def test_a_hypothesis_that_is_only_sufficient_has_no_counterexample(name):
    found = edge(name)
    assert (found["outcome"], found["witness"]) == ("holds", None)


@pytest.mark.parametrize(("name", "truth"), [("edge-crossing", True), ("edge-lcm", None)])
def test_a_search_that_shows_nothing_is_undecided(monkeypatch, name, truth):
    monkeypatch.setattr(edges, "prove_repeatably", lambda f, parts: answer(truth))
    assert edge(name)["outcome"] == "undecided"
