import errno
import os

import pytest

from rctheory.atomic import atomic_write, write_together


def test_an_interrupted_write_leaves_the_earlier_file(tmp_path):
    def interrupted():
        with atomic_write(tmp_path / "a") as file:
            file.write(b"new")
            raise KeyboardInterrupt

    write_together({tmp_path / "a": b"old"})
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a": b"old"}


def test_a_disk_that_fills_at_the_last_file_replaces_none(tmp_path, monkeypatch):
    write_together({tmp_path / name: b"old" for name in "abc"})
    calls = iter(range(100))

    def sync(descriptor):
        if next(calls) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", sync)
    with pytest.raises(OSError, match="No space"):
        write_together({tmp_path / name: b"new" for name in "abc"})
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == dict.fromkeys("abc", b"old")
