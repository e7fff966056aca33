"""A run resumes with the same claim, and with no other. The sources have no file, as in a notebook."""

import sys

import numpy as np
import pytest

import rctheory as rc
from rctheory.campaign.fingerprint import claim_fingerprint


def claim_of(source, file="<cell>"):
    exec(compile(source, file, "exec"), names := {"np": np, "rc": rc, "__name__": "cell"})
    return rc.Claim(id="x", statement="", draw=lambda rng: rng.random(), judge=names["judge"])


@pytest.mark.parametrize(
    "source",
    [
        "A = np.full(2000, 1.0); A[1000] = {}\ndef judge(x): return x < A.sum()",
        "limits = dict(top=[{}])\ndef judge(x): return x < limits['top'][0]",
        "strict = {} > 1\ndef judge(x): return strict",
        "def limit(): return {}\ndef judge(x): return x < limit()",
        "def judge(x, *, top={}): return x < top",
        "def judge(x): return all(x < k * {} for k in (1, 3))",
        "top = {}\ndef judge(x): return all(x < k * top for k in (1, 3))",
        "r = rc.LinearReservoir.random(3, rng={})\ndef judge(x): return x < r.spectral_radius",
        "s = rc.systems.get('north-south', mu=0.6 + {} / 10)\ndef judge(x): return x < s.growth.rate",
        "class J:\n  def __call__(self, x): return x < self.top\njudge = J(); judge.top = {}",
        "class J:\n  def ok(self, x): return x < {}\njudge = J().ok",
        "import functools\n@functools.cache\ndef judge(x): return x < {}",
        "f = [np.sin, np.cos][{} - 1]\ndef judge(x): return f(x) < 2",
        "f = [abs, round][{} - 1]\ndef judge(x): return f(x) < 2",
        "from scipy import stats\nlaw = stats.gamma({})\ndef judge(x): return law.cdf(x) < 1",
    ],
)
def test_what_a_judge_names_counts_and_running_it_changes_nothing(source):
    first, again, other = (claim_of(source.format(value)) for value in (1, 1, 2))
    again.verdict(0.5)
    assert claim_fingerprint(first) == claim_fingerprint(again) != claim_fingerprint(other)


@pytest.mark.parametrize(
    "source",
    [
        "log = []\ndef judge(x):\n  log.append(x)\n  return True",
        "calls = dict(n=0)\ndef judge(x):\n  calls['n'] += 1\n  return True",
        "n = 0\ndef judge(x):\n  global n\n  n += 1\n  return True",
        "class J:\n  n = 0\n  def __call__(self, x):\n    self.n += 1\n    return True\njudge = J()",
    ],
)
def test_a_counter_or_a_log_does_not_count(source):
    before = claim_fingerprint(claim := claim_of(source))
    claim.verdict(0.5)
    assert claim_fingerprint(claim) == before


@pytest.mark.parametrize(
    "source",
    [
        "import neighbour\ndef judge(x): return neighbour.ok(x)",
        "from neighbour import ok\ndef judge(x): return ok(x)",
        "def judge(x):\n  import neighbour\n  return neighbour.ok(x)",
    ],
)
def test_an_edit_to_an_imported_file_counts(tmp_path, monkeypatch, source):
    monkeypatch.syspath_prepend(tmp_path)
    found = []
    for limit in ("1", "1", "0.5"):
        (tmp_path / "neighbour.py").write_text(f"def ok(x): return x < {limit}")
        found.append(claim_fingerprint(claim_of(source, str(tmp_path / "claims.py"))))
        sys.modules.pop("neighbour", None)
    assert found[0] == found[1] != found[2]
