"""The Python examples in the README and the docs run, and the links between pages lead somewhere."""

import re
import runpy
from pathlib import Path

import pytest

import rctheory as rc

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A real file, because Hypothesis reads the source of the tests that it runs.
    (script := tmp_path / "example.py").write_text("\n".join(examples(page)), encoding="utf-8")
    assert runpy.run_path(str(script))["rc"] is rc


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([\w./-]+)[^)]*\)", page.read_text(encoding="utf-8"))
    assert not [target for target in targets if not (page.parent / target).exists()]


def test_every_public_name_loads_and_is_documented():
    assert [name for name in rc.__all__ if not getattr(rc, name).__doc__] == []
