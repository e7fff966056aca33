import copy
import json
import re
from pathlib import Path

import pytest

import rctheory as rc
from rctheory.claims.counterexamples import COUNTEREXAMPLES
from rctheory.claims.registry import CLAIMS
from rctheory.report.dependencies import layout

REFERENCE = Path(__file__).parents[2] / "reports"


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
        "figures/takens.svg",
        "figures/rough.svg",
    }


def test_the_page_needs_no_other_file_and_records_how_to_repeat_it(results, tmp_path):
    page = rc.write_report(results, tmp_path).read_text(encoding="utf-8")
    assert all(target.startswith(("#", "data:")) for target in re.findall(r'(?:src|href)="(.*?)"', page))
    assert results["command"] in page
    assert f"numpy {results['versions']['numpy']}" in page
    assert page.index("<table") < page.index("<img")


def test_markup_stays_text(results, tmp_path):
    hostile, markup = copy.deepcopy(results), "<script>alert(1)</script> [a](b) $\\x$ | *c*"
    claim = hostile["claims"][0]
    claim["title"] = claim["figures"][0]["panels"][0]["title"] = claim["figures"][0]["caption"] = markup
    claim["figures"][0]["id"] = "../../outside"
    hostile["counterexamples"][0]["tables"][0]["rows"][0][0] = markup
    rc.write_report(hostile, tmp_path / "report")
    files = contents(tmp_path)
    assert all(name.startswith("report/") for name in files)
    assert not any(re.search(rb"(?<!\\)<script", files[name]) for name in files if not name.endswith(".json"))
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
        ('{"format": "rctheory-results", "version": 2}', "version 2"),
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
    assert sum(map(len, contents(REFERENCE).values())) < 3e6
