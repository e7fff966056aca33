import json
import tracemalloc
from functools import partial
from pathlib import Path

import pytest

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

    assert peak(100) + 50_000 > peak(2000)


def test_seeds_are_distinct_across_streams_and_indices():
    assert (
        len({derived_seed(s, name, i) for s in (0, 1) for name in ("a", "ab", "b") for i in range(200)})
        == 1200
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"done": 8}, "edited"),
        ({"results": {"key": 3}}, "edited"),
        ({"version": 1, "settings": {"rctheory": "0.1.0"}}, "another release"),
    ],
)
def test_an_edited_or_older_checkpoint_is_refused_and_left_whole(interrupted, change, message):
    interrupted.write_text(text := json.dumps(json.loads(interrupted.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        run(interrupted)
    assert interrupted.read_text() == text


def test_a_lock_file_that_cannot_be_deleted_loses_nothing(tmp_path, monkeypatch):
    unlink = Path.unlink

    def as_on_windows(path, missing_ok=False):
        if path.suffix == ".lock":
            raise PermissionError(13, "used by another process")
        unlink(path, missing_ok)

    monkeypatch.setattr(Path, "unlink", as_on_windows)
    assert run(tmp_path / "state.json") == run(None)
