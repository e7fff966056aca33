"""Real worker processes, and a real Dask cluster on 127.0.0.1."""

import importlib
import json
import os
import subprocess
import sys
import threading
import time
from dataclasses import replace

import psutil
import pytest
from distributed import LocalCluster

import rctheory as rc
from rctheory.campaign import workers

SLOW_CLAIM = """
import os, time
import rctheory as rc

def judge(n):
    time.sleep(float(os.environ.get("PAUSE", 0)))
    return n < 5

die = rc.Claim(id="die", statement="", draw=lambda rng: rng.integers(6), judge=judge, trials=400)
"""
DIE = rc.Claim(id="die", statement="", draw=lambda rng: rng.integers(6), judge=lambda n: n < 5, trials=40)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_workers_end_with_a_killed_parent_and_the_run_resumes(tmp_path):
    (tmp_path / "slow.py").write_text(SLOW_CLAIM)
    claim, state = f"{tmp_path / 'slow.py'}:die", tmp_path / "checkpoint.json"
    command = [sys.executable, "-m", "rctheory", "verify", "--claim", claim, "--jobs=2", "--out", tmp_path]
    with subprocess.Popen(command, env=os.environ | {"PAUSE": "0.2"}, stderr=subprocess.DEVNULL) as parent:
        try:
            wait_until(lambda: state.exists() or parent.poll() is not None)
            children = psutil.Process(parent.pid).children()
        finally:
            parent.kill()
    assert len(children) >= 2
    wait_until(lambda: all(map(has_ended, children)))
    assert 0 < json.loads(state.read_bytes())["done"] < 100
    assert rc.verify(claims=[claim], jobs=1, checkpoint=state) == rc.verify(claims=[claim], jobs=1)


def test_a_cluster_survives_a_lost_worker_and_reports_a_bug(tmp_path, monkeypatch):
    def dies_once(n):
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return n < 5

    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        found = rc.verify(claims=[replace(DIE, judge=dies_once)], scheduler=cluster.scheduler_address)
        with pytest.raises(ValueError, match="raised ZeroDivisionError"):
            rc.verify(claims=[replace(DIE, judge=lambda n: 1 / 0)], scheduler=cluster.scheduler_address)
        (tmp_path / "only_here.py").write_text("def judge(n): return n < 5")
        monkeypatch.syspath_prepend(tmp_path)
        for change, message in (
            ({"judge": importlib.import_module("only_here").judge}, "install it there: .*only_here"),
            ({"controls": [threading.Lock()]}, "could not be sent"),
        ):
            with pytest.raises(ValueError, match=message):
                rc.verify(claims=[replace(DIE, **change)], scheduler=cluster.scheduler_address)
    assert (tmp_path / "died").exists()
    assert found == rc.verify(claims=[DIE], jobs=1)


def test_a_batch_that_kills_every_worker_ends_the_run():
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"allowed_failures": 0}}
    fatal = replace(DIE, judge=lambda n: os._exit(1), trials=1)
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:  # noqa: SIM117
        with pytest.raises(ConnectionError, match="killed every worker"):
            rc.verify(claims=[fatal], scheduler=cluster.scheduler_address)


def test_a_cluster_without_workers_ends_the_run(monkeypatch):
    monkeypatch.setattr(workers, "SECONDS_WITHOUT_WORKERS", 0.1)
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster,
        pytest.raises(ConnectionError, match="no workers"),
    ):
        rc.verify(claims=[DIE], scheduler=cluster.scheduler_address)
