import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

import rctheory as rc
from rctheory.cli import main


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    good = rc.LinearReservoir.random(5, spectral_radius=0.5, rng=0)
    np.savez("good.npz", A=good.A, C=good.C)
    np.savez("unreachable.npz", A=np.eye(3) / 2, C=np.ones(3))
    np.savez("shapes.npz", A=good.A, C=np.ones(4))
    np.savez("nan.npz", A=good.A, C=np.full(5, np.nan))
    (tmp_path / "maps.py").write_text("def turn(x): return x + 1\ndef double(x): return 2 * x\n")


def run(line):
    return CliRunner().invoke(main, line, catch_exceptions=False)


@pytest.mark.parametrize(
    ("line", "status", "text"),
    [
        ("check good.npz", 0, "Krylov rank 5 of 5"),
        ("check good.npz --system Quarter-Turn", 0, "resolvent-rank"),
        ("check good.npz --system mixed-periods", 1, "N must exceed 6"),
        ("check unreachable.npz", 1, "Krylov rank 1 of 3"),
        ("check good.npz --system maps.py:turn", 3, "longer periods are not excluded"),
        ("estimate --law normal --size 3 --draws 1e3", 0, "0 of 1,000 draws"),
        ("estimate --law gamma(0.001) --size 2 --draws 100", 1, "atoms in float64"),
        ("replay takens 7", 0, "holds"),
        ("replay prop-4.4-i 7 --law bernoulli --size 2 --draws 50 --json", 1, '"witness"'),
    ],
)
def test_output_and_exit_status(line, status, text):
    result = run(line)
    assert result.exit_code == status
    assert text in result.stdout


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("check missing.npz", "missing.npz"),
        ("check shapes.npz", "C"),
        ("check nan.npz", "NaN"),
        ("check .", "."),
        ("check good.npz --system lorenz", "--observation x"),
        ("check good.npz --system maps.py:double", "degree is 2"),
        ("check", "RESERVOIR"),
        ("estimate --law nonsense --size 2 --draws 5", "law must be"),
        ("estimate --law normal --size 2 --draws 1e15", "limit"),
        ("estimate --law normal --size 2 --draws many", "whole number"),
        ("estimate --law normal --size 2 --draws 1,5", "whole number"),
        ("verify --out good.npz", "is a file"),
        ("verify --only thm-9", "thm-9"),
        ("report good.npz", "not JSON"),
        ("replay prop-4.4-i 1", "all needed"),
    ],
)
def test_bad_input_gets_one_line(line, text):
    result = run(line)
    complaints = [line for line in result.stderr.splitlines() if not line.startswith("read ")]
    assert (result.exit_code, result.stdout, len(complaints)) == (2, "", 1)
    assert text in result.stderr


def test_json():
    checked = json.loads(run("check unreachable.npz --json").stdout)
    assert [checked[key] for key in ("size", "rank", "fragile", "spectral_radius")] == [3, 1, False, 0.5]
    estimated = json.loads(run("estimate --law rademacher --size 2 --draws 4000 --json").stdout)
    assert estimated["trials"] == 4000
    assert estimated["interval"][0] < estimated["failures"] / 4000 < estimated["interval"][1]


def test_verify_writes_a_report_that_can_be_rebuilt(tmp_path):
    result = run("verify --effort quick --only takens --only power --seed 5 --jobs 1 --out first")
    assert result.exit_code == 0
    assert "beliefs: 1 of 1 reproduce" in result.stdout
    assert {path.name for path in (tmp_path / "first").iterdir()} == {
        "index.html",
        "results.json",
        "report.md",
        "figures",
        "tables",
    }
    assert run("report first/results.json --out second").exit_code == 0
    assert (tmp_path / "first/index.html").read_bytes() == (tmp_path / "second/index.html").read_bytes()


@pytest.mark.parametrize(
    ("error", "status", "text"),
    [(KeyboardInterrupt, 130, "interrupted"), (MemoryError, 2, "not enough memory")],
)
def test_faults_get_a_message(monkeypatch, error, status, text):
    def fault(*arguments):
        raise error

    monkeypatch.setattr(rc, "check_reservoir", fault)
    result = run("check good.npz")
    assert result.exit_code == status
    assert text in result.stderr


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        (
            "import rctheory; rctheory.krylov_rank, rctheory.Synchronization",
            {"matplotlib", "click", "hypothesis", "pytest"},
        ),
        ("import rctheory.cli", {"numpy", "sympy"}),
    ],
)
def test_imports_are_light(code, unwanted):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True
    )
    assert not unwanted & set(loaded.split())


CONJECTURE = """
import rctheory as rc
from faces import FACES

dice = rc.Claim(id="dice", statement="", draw=lambda rng: rng.integers(FACES), judge=lambda n: n < 5, controls=[5])
broken = rc.Claim(id="broken", statement="", draw=lambda rng: 0, judge=lambda n: 1 / n > 0)
"""


@pytest.fixture
def conjectures(tmp_path):
    (tmp_path / "my ideas").mkdir()
    (tmp_path / "my ideas/faces.py").write_text("FACES = 6")
    (tmp_path / "my ideas/games.py").write_text(CONJECTURE)


def test_a_claim_from_a_file_gets_a_report_and_replays(conjectures):
    result = run("verify --claim 'my ideas/games.py:dice' --trials 2e2 --jobs 1 --out found")
    results = rc.read_results("found")
    assert (result.exit_code, results["claims"][0]["trials"]) == (1, 200)
    assert results["command"].endswith("--trials 200 --claim 'my ideas/games.py:dice'")
    command = next(line for line in result.stdout.splitlines() if line.startswith("fails: rctheory replay"))
    replayed = run(command.removeprefix("fails: rctheory ") + " --json")
    assert (replayed.exit_code, json.loads(replayed.stdout)["witness"]) == (1, {"case": 5})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("broken", "ZeroDivisionError at my ideas/games.py, line"),
        ("rc", "must be an rc.Claim"),
        ("x", "no 'x'"),
    ],
)
def test_a_faulty_claim_gets_one_line(conjectures, name, text):
    result = run(f"verify --claim 'my ideas/games.py:{name}' --jobs 1")
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert text in result.stderr


def test_neither_command_replaces_what_is_not_its_own(tmp_path):
    (page := tmp_path / "index.html").write_text("mine")
    assert (run("verify --out .").exit_code, page.read_text()) == (2, "mine")
    assert run("verify --only power --out . --jobs 1 --force").exit_code == 0
    assert run("verify --only spectrum --out other --jobs 1").exit_code == 0
    before = (tmp_path / "results.json").read_bytes()
    assert "other results" in run("report other --out .").stderr
    assert (run("report .").exit_code, (tmp_path / "results.json").read_bytes()) == (0, before)
    assert run("report other --out . --force").exit_code == 0
