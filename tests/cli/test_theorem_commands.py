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
        ("check good.npz --system lorenz", "must be one of"),
        ("check good.npz --system maps.py:double", "degree is 2"),
        ("check", "RESERVOIR"),
        ("estimate --law nonsense --size 2 --draws 5", "law must be"),
        ("estimate --law normal --size 2 --draws 1e15", "limit"),
        ("estimate --law normal --size 2 --draws many", "whole number"),
        ("verify --out good.npz", "is a file"),
        ("verify --only thm-9", "thm-9"),
        ("report good.npz", "not JSON"),
        ("replay prop-4.4-i 1", "all needed"),
    ],
)
def test_bad_input_gets_one_line(line, text):
    result = run(line)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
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
    assert "counterexamples: 1 of 1" in result.stdout
    assert {path.name for path in (tmp_path / "first").iterdir()} == {
        "index.html",
        "results.json",
        "report.md",
        "figures",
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
