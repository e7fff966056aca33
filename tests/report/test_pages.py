import copy
import html
import json
import re
from pathlib import Path

import pytest

import rctheory as rc
from rctheory.campaign.entry import Plan
from rctheory.campaign.evidence import Curve, Evidence, Figure, Panel, Table
from rctheory.campaign.runner import Workers
from rctheory.campaign.running import run_report
from rctheory.campaign.study import Study
from rctheory.claims.counterexamples import COUNTEREXAMPLES
from rctheory.claims.registry import CLAIMS
from rctheory.report.dependencies import layout
from rctheory.verdict import Basis, Outcome, Verdict

REFERENCE = Path(__file__).parents[2] / "reports"
RELEASED = Path(__file__).with_name("results-version-1.json")


@pytest.fixture(scope="module")
def results():
    return rc.verify(effort="quick", only=["takens", "takens-resolvent", "rough"], jobs=1)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}


def test_the_page_is_rebuilt_from_the_results_file_alone(results, tmp_path):
    rc.write_report(results, tmp_path / "first", figure_format="pdf")
    rc.write_report(rc.read_results(tmp_path / "first"), tmp_path / "second", figure_format="pdf")
    files = contents(tmp_path / "first")
    assert files == contents(tmp_path / "second")
    assert json.loads(files["results.json"]) == results
    assert files["figures/rough.pdf"].startswith(b"%PDF")
    assert set(re.findall(r"\]\((.*?)\)", files["report.md"].decode())) == {
        *(f"figures/{name}.svg" for name in ("overview", "takens", "rough")),
        *(
            f"tables/{name}.{kind}"
            for name in ("takens-1", "takens-2", "takens-resolvent-1")
            for kind in ("csv", "tex")
        ),
    }


def test_the_page_needs_no_other_file_and_records_how_to_repeat_it(results, tmp_path):
    page = rc.write_report(results, tmp_path).read_text(encoding="utf-8")
    assert all(target.startswith(("#", "data:")) for target in re.findall(r'(?:src|href)="(.*?)"', page))
    assert results["command"] in page
    assert f"numpy {results['versions']['numpy']}" in page
    assert page.index("takens holds: none of 20 trials failed") < page.index("<img") < page.index("<table")


def test_markup_stays_text(results, tmp_path):
    hostile, markup = copy.deepcopy(results), "<script>alert(1)</script> [a](b) $\\x$ | *c*"
    claim = hostile["claims"][0]
    claim["title"] = claim["figures"][0]["panels"][0]["title"] = claim["figures"][0]["caption"] = markup
    claim["id"] = claim["statement"] = claim["domain"]["N"] = hostile["counterexamples"][0]["belief"] = markup
    claim["figures"][0]["id"] = "../../outside"
    hostile["counterexamples"][0]["tables"][0]["rows"][0][0] = markup
    rc.write_report(hostile, tmp_path / "report")
    files = contents(tmp_path)
    assert all(name.startswith("report/") for name in files)
    assert not any(
        re.search(rb"(?<!\\)<script", files[name]) for name in files if not name.endswith((".json", ".csv"))
    )
    assert b"&lt;script&gt;alert(1)" in files["report/index.html"]


def test_malformed_results_leave_the_earlier_report(results, tmp_path):
    rc.write_report(results, tmp_path)
    before = contents(tmp_path)
    with pytest.raises(ValueError, match="malformed"):
        rc.write_report(results | {"claims": [{"id": "takens", "figures": []}]}, tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not JSON"),
        ("[]", "not a results file"),
        ('{"format": "rctheory-results", "version": 3}', "version 3"),
    ],
)
def test_other_files_are_refused(tmp_path, text, message):
    (tmp_path / "results.json").write_text(text)
    with pytest.raises(ValueError, match=message):
        rc.read_results(tmp_path)


def test_arrows_point_down_and_nodes_fit():
    diagram = layout([{"id": claim.id, "depends_on": claim.depends_on} for claim in CLAIMS.values()])
    # Two follow from others.
    assert len(diagram["edges"]) == sum(len(claim.depends_on) for claim in CLAIMS.values()) - 2
    assert all(start["y"] < end["y"] for start, end in diagram["edges"])
    assert all(
        node["x"] + 56 < diagram["width"] and node["y"] < diagram["height"] for node in diagram["nodes"]
    )


def test_the_reference_report_is_whole_and_small():
    reference = rc.read_results(REFERENCE)
    assert [claim["id"] for claim in reference["claims"]] == list(CLAIMS)
    assert [example["id"] for example in reference["counterexamples"]] == list(COUNTEREXAMPLES)
    assert sum(map(len, contents(REFERENCE).values())) < 8e6


def test_results_of_version_1_rebuild_whole(tmp_path):
    old = rc.read_results(RELEASED)
    page = html.unescape(rc.write_report(old, tmp_path).read_text(encoding="utf-8"))
    assert rc.read_results(tmp_path) == old == json.loads(RELEASED.read_text(encoding="utf-8"))
    for entry in (
        entry for name in ("claims", "studies", "counterexamples", "experiments") for entry in old[name]
    ):
        texts = [
            entry.get(key, "") for key in ("title", "statement", "method", "description", "belief", "reason")
        ]
        assert all(
            text in page for text in texts + [each["caption"] for each in entry["tables"] + entry["figures"]]
        )
        assert all((tmp_path / f"figures/{figure['id']}.svg").exists() for figure in entry["figures"])


@pytest.mark.parametrize(
    "change", [{"trials": 10**6}, {"failures": 1}, {"outcome": "fails"}, {"trials": "many"}]
)
@pytest.mark.parametrize("version", [1, 2])
def test_edited_results_are_refused(results, tmp_path, version, change):
    edited = copy.deepcopy(results if version == 2 else rc.read_results(RELEASED))
    edited["claims"][0] |= change
    (tmp_path / "results.json").write_text(json.dumps(edited))
    with pytest.raises(ValueError, match="edited"):
        rc.read_results(tmp_path)


@pytest.fixture
def small():
    table = Table("Squares", ["n", "square"], [[2, 4]])
    curves = [
        Curve("band", [0, 1], [0, 1], low=[-1, 0], high=[1, 2]),
        Curve("cover", [0.5], [0.5], "boxes", halves=[[0.1, 0.2]]),
    ]
    figure = Figure("shapes", "Shapes", [Panel("", "x", "y", curves, levels=[(1, "target")])])
    evidence = Evidence(Verdict("miss", Outcome.FAILS, Basis.SAMPLED, "too short"), [table], [figure])
    study = Study(id="miss", title="A miss", description="", measurement=True, run=lambda *_: evidence)
    return run_report({"beyond": [study]}, Plan(0), Workers(1))


def test_a_measurement_that_misses_is_shown_and_leaves_the_outcome_alone(small, tmp_path):
    page = rc.write_report(small, tmp_path).read_text(encoding="utf-8")
    assert (small["outcome"], small["beyond"][0]["outcome"]) == ("holds", "fails")
    assert all(words in page for words in ("measured: missed", "The paper claims nothing in this section"))


@pytest.mark.parametrize(
    "name", ["index.html", "results.json", "figures/shapes.svg", "tables/miss-1.csv", "tables/miss-1.tex"]
)
def test_a_report_replaces_only_a_report(small, tmp_path, name):
    rc.write_report(small, tmp_path)
    small["beyond"][0]["tables"][0]["rows"] = [[3, 9]]
    rc.write_report(small, tmp_path)
    assert (tmp_path / "tables/miss-1.csv").read_text().split() == ["n,square", "3,9"]
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(ValueError, match="force"):
        rc.write_report(small, tmp_path)
    assert contents(tmp_path) == before
    rc.write_report(small, tmp_path, force=True)
    assert (tmp_path / name).read_bytes() != b"mine"


@pytest.mark.parametrize("change", [{"interval": [0, 1e-9]}, {"basis": "proved"}])
def test_a_report_is_not_written_from_limits_or_proofs_that_the_counts_do_not_give(results, tmp_path, change):
    with pytest.raises(ValueError, match="do not follow from its counts"):
        rc.write_report(results | {"claims": [results["claims"][0] | change]}, tmp_path)
