import json
import os
import signal
import subprocess
import sys
import time
import tracemalloc
from functools import partial

import pytest

import rctheory as rc
from rctheory.campaign import runner
from rctheory.campaign.checkpoint import open_checkpoint
from rctheory.campaign.runner import Batch, Workers, run_batches
from rctheory.campaign.seeds import derived_seed

SETTINGS = {"seed": 1}


def tally(index, stop_at=None):
    if index == stop_at:
        raise KeyboardInterrupt
    return {"counts": {"sum": 2**index, "batches": 1}, "replays": [{"outcome": "fails", "seed": str(index)}]}


def run(path, count=30, stop_at=None, settings=SETTINGS):
    batches = (Batch("key", partial(tally, index, stop_at)) for index in range(count))
    with open_checkpoint(path, settings) as checkpoint:
        return run_batches(batches, count, checkpoint, Workers(1))["key"]


@pytest.fixture
def interrupted(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "_SECONDS_BETWEEN_SAVES", 0)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "state.json", stop_at=7)
    return tmp_path / "state.json"


def test_a_resumed_run_counts_each_batch_once_and_repeats_none(interrupted):
    resumed = run(interrupted, stop_at=6)
    assert resumed == run(None)
    assert resumed["counts"] == {"sum": 2**30 - 1, "batches": 30}
    assert not list(interrupted.parent.iterdir())


def test_a_resume_with_other_settings_is_refused_and_loses_nothing(interrupted):
    before = interrupted.read_bytes()
    with pytest.raises(ValueError, match="unfinished run with seed 1"):
        run(interrupted, settings={"seed": 2})
    assert interrupted.read_bytes() == before


@pytest.mark.parametrize("content", [b"", b"\xff", b"[]", b'{"format": "rctheory-checkpoint", "version": 2}'])
def test_a_file_that_is_no_checkpoint_is_left_alone(tmp_path, content):
    (path := tmp_path / "state.json").write_bytes(content)
    with pytest.raises(ValueError, match="not a checkpoint"):
        run(path)
    assert path.read_bytes() == content


def test_two_runs_cannot_share_a_checkpoint(tmp_path):
    with open_checkpoint(tmp_path / "state.json", SETTINGS), pytest.raises(ValueError, match="another run"):
        run(tmp_path / "state.json")


def test_memory_does_not_grow_with_the_batches(monkeypatch):
    monkeypatch.setattr(runner, "_perform", lambda batch: (batch.key, tally(1)))

    def peak(count):
        tracemalloc.start()
        run(None, count)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(100) + 50_000 > peak(5000)


def test_seeds_are_distinct_across_streams_and_indices():
    assert (
        len({derived_seed(s, name, i) for s in (0, 1) for name in ("a", "ab", "b") for i in range(200)})
        == 1200
    )


def test_workers_and_a_kill_change_nothing(tmp_path):
    state, draws = tmp_path / "state.json", 4_000_000
    command = [
        sys.executable,
        "-m",
        "rctheory",
        "estimate",
        "--law=bernoulli",
        "--size=4",
        f"--draws={draws}",
    ]
    command += ["--jobs=2", "--json", f"--checkpoint={state}"]
    with subprocess.Popen(command, start_new_session=True) as process:
        while not state.exists() and process.poll() is None:
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()
    assert json.loads(state.read_bytes())["done"] > 0
    resumed = rc.estimate("bernoulli", 4, draws, jobs=1, checkpoint=state)
    assert resumed == rc.estimate("bernoulli", 4, draws, jobs=1)
    assert resumed.trials == draws
