"""``rctheory prove`` and ``rctheory recheck``."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from rctheory.cli import main


def run(line):
    return CliRunner().invoke(main, line.split())


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for size in (1, 4):
        np.savez(f"r{size}.npz", A=np.eye(size, k=-1), C=np.eye(size)[0])


def test_a_proof_is_saved_rechecked_and_rejected_once_altered():
    proved = run("prove r4.npz --system flip --seed 3 --certificate proof.json")
    assert proved.exit_code == 0
    assert "random, of degree 2, from seed 3" in proved.stdout
    assert "system: flip, mu = 0.8" in proved.stdout
    assert "embedding holds (proved)" in proved.stdout
    rechecked = run("recheck proof.json --json")
    assert rechecked.exit_code == 0
    assert f"{json.loads(rechecked.stdout)['margin']:.3g}" in proved.stdout

    data = json.loads(Path("proof.json").read_text())
    data["cover"].pop()
    Path("proof.json").write_text(json.dumps(data))
    rejected = run("recheck proof.json")
    assert (rejected.exit_code, rejected.stdout) == (2, "")
    assert "rejected" in rejected.stderr


def test_a_failure_has_status_one_and_a_witness():
    result = run("prove r1.npz --system rotation --json")
    data = json.loads(result.stdout)
    assert (result.exit_code, data["outcome"], data["basis"]) == (1, "fails", "proved")
    assert data["witness"]["kind"] == "rank drop"
    assert data["observation"]["kind"] == "trigonometric"


def test_nothing_proved_has_status_three_and_no_certificate():
    result = run("prove r4.npz --system flip --memory-limit 1e-9 --certificate proof.json")
    assert result.exit_code == 3
    assert "raise the memory limit" in result.stdout
    assert not Path("proof.json").exists()


def test_a_users_own_formulas():
    Path("mine.py").write_text(
        "from numpy import cos, sin\n"
        "def step(x): return x + 0.1 + 0.3 * sin(x)\n"
        "def signal(x): return cos(x + 1)\n"
    )
    result = run("prove r4.npz --system mine.py:step --observation mine.py:signal")
    assert result.exit_code == 0
    assert "observation: mine.py:signal" in result.stdout
    assert "overwritten" in run("prove r4.npz --system mine:step --certificate mine.py").stderr
    assert "system: step, φ(x) = " in result.stdout
    assert "x + 0.3*sin(x) + 0.1" in result.stdout


def test_a_resolution_on_an_attractor_is_saved_rechecked_and_reused():
    proved = run("prove r4.npz --system henon --observation x --within 1e-6 --certificate proof.json")
    assert proved.exit_code == 0
    verdict = proved.stdout.splitlines()[-1]
    assert verdict.startswith("resolution holds (proved)")
    assert verdict in run("recheck proof.json").stdout
    reused = run("prove r4.npz --system henon --observation x --within 1e-3 --reuse proof.json --json")
    assert json.loads(reused.stdout)["resolution"] <= 1e-3
    assert run("prove r1.npz --system henon --observation x --within 1e-6").exit_code == 3


def test_a_tanh_network():
    np.savez("esn.npz", A=0.5 * np.eye(3, k=-1), C=[0.2, 0, 0], bias=[0.1, 0, -0.1])
    proved = run("prove esn.npz --system rotation --activation tanh")
    assert proved.exit_code == 0


def test_only_force_replaces_a_file_that_is_no_certificate():
    Path("notes.json").write_text("{}")
    line = "prove r4.npz --system flip --certificate notes.json"
    assert (run(line).exit_code, Path("notes.json").read_text()) == (2, "{}")
    assert run(f"{line} --force").exit_code == run(line).exit_code == run("recheck notes.json").exit_code == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("prove missing.npz --system flip", "missing.npz"),
        ("prove r4.npz --system nothing", "nothing"),
        ("prove r4.npz --system flip --degree 0", "degree"),
        ("prove r4.npz --system flip --certificate r4.npz", "overwritten"),
        ("prove r4.npz --system flip --certificate r4.npz/proof.json", "cannot write"),
        ("prove r4.npz --system flip --within 1e-3", "box"),
        ("prove r4.npz --system henon --reuse proof.json", "--within"),
        ("prove r4.npz --system henon --observation x,y", "1 input"),
        ("recheck missing.json", "missing.json"),
        ("recheck r4.npz", "not valid JSON"),
    ],
)
def test_bad_input_gets_one_line(line, message):
    result = run(line)
    assert result.exit_code == 2
    *reading, error = result.stderr.splitlines()
    assert message in error
    assert len(reading) <= 1


def test_a_proof_that_stops_at_a_limit_spends_no_time_on_eigenvalues(monkeypatch):
    np.savez("large.npz", A=np.random.default_rng(0).normal(size=(400, 400)) / 40, C=np.ones(400))
    monkeypatch.delattr(np.linalg, "eigvals")
    monkeypatch.setattr("rctheory.systems.growth.Growth.rate", 1.0)
    stopped = run("prove large.npz --system rotation --memory-limit 0.001")
    assert stopped.exit_code == 3
    assert "reservoir: N = 400\n" in stopped.stdout


def test_the_command_does_not_wait_for_work_that_its_time_limit_left_behind():
    np.savez("large.npz", A=np.eye(400, k=-1), C=np.ones(400))
    script = (
        "import time, rctheory.cli, rctheory.proof.prove as module;"
        "module._enclosed = lambda *_: time.sleep(600); rctheory.cli.main()"
    )
    arguments = ["prove", "large.npz", "--system", "rotation", "--time-limit", "0.1"]
    stopped = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, timeout=120)
    assert stopped.returncode == 3
    assert b"embedding is undecided" in stopped.stdout
