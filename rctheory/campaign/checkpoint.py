"""The state of an unfinished campaign, on disk."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from rctheory import __version__
from rctheory.atomic import atomic_write

FORMAT, VERSION = "rctheory-checkpoint", 1


@dataclass
class Checkpoint:
    """The merged results of the first ``done`` batches.

    The count and the results are saved in one atomic write, so no batch can be lost or counted twice.
    """

    path: Path | None
    settings: Mapping[str, Any]
    done: int = 0
    results: dict[str, Any] = field(default_factory=dict)

    def save(self) -> None:
        if self.path is not None:
            content = {"format": FORMAT, "version": VERSION, "settings": self.settings}
            with atomic_write(self.path) as file:
                file.write(json.dumps(content | {"done": self.done, "results": self.results}).encode())


@contextmanager
def open_checkpoint(path: Path | None, settings: Mapping[str, Any]) -> Iterator[Checkpoint]:
    """Resume from ``path`` if it exists. The file is removed once the block has ended without an error."""
    settings = {**settings, "rctheory": __version__}
    if path is None:
        yield Checkpoint(None, settings)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_name(f".{path.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise ValueError(f"another run is using {path}; wait for it, or write elsewhere") from None
    try:
        yield _read(path, settings) if path.exists() else Checkpoint(path, settings)
        path.unlink(missing_ok=True)
        Path(lock.lock_file).unlink(missing_ok=True)
    finally:
        lock.release()


def _read(path: Path, settings: Mapping[str, Any]) -> Checkpoint:
    try:
        content = json.loads(path.read_bytes())
    except ValueError:
        content = None
    match content:
        case {
            "format": name,
            "version": version,
            "settings": dict(before),
            "done": int(done),
            "results": dict(results),
        } if (name, version) == (FORMAT, VERSION):
            if changes := [
                f"{key} {before.get(key)}" for key in settings if before.get(key) != settings[key]
            ]:
                raise ValueError(
                    f"{path} holds an unfinished run with {', '.join(changes)}; repeat its settings to resume "
                    "it, delete the file, or write elsewhere"
                )
            return Checkpoint(path, settings, done, results)
    raise ValueError(f"{path} is not a checkpoint of version {VERSION}; delete it, or write elsewhere")
