"""The state of an unfinished campaign, on disk."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from rctheory import __version__
from rctheory.atomic import atomic_write
from rctheory.campaign.seal import is_intact, sealed

FORMAT, VERSION = "rctheory-checkpoint", 2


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
            content |= {"done": self.done, "results": self.results}
            with atomic_write(self.path) as file:
                file.write(json.dumps(sealed(content)).encode())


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
    finally:
        lock.release()
        # Windows deletes no file that is open, so this follows the release, and another run may forestall it.
        with suppress(OSError):
            Path(lock.lock_file).unlink()


def _read(path: Path, settings: Mapping[str, Any]) -> Checkpoint:
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        content = None
    remedy = "delete the file, or write elsewhere"
    match content:
        case {"format": name, "settings": dict(before)} if name == FORMAT:
            if (before.get("rctheory"), content.get("version")) != (__version__, VERSION):
                raise ValueError(
                    f"{path} holds an unfinished run of another release (rctheory {before.get('rctheory')}, format "
                    f"version {content.get('version')}), which alone can resume it; {remedy}"
                )
            if not is_intact(content):
                raise ValueError(f"{path} was edited or damaged, so its counts cannot be trusted; {remedy}")
            changed = [key for key in {**settings, **before} if before.get(key) != settings.get(key)]
            if changed:
                # A fingerprint tells a reader nothing, and differs whenever the name beside it does.
                shown = [f"{key} {before.get(key)}" for key in changed if not key.endswith("fingerprint")]
                other = ", ".join(shown) or f"another {changed[0].removesuffix(' fingerprint')}"
                raise ValueError(
                    f"{path} holds an unfinished run with {other}; repeat its settings to resume it, {remedy}"
                )
            return Checkpoint(path, settings, content["done"], content["results"])
    raise ValueError(f"{path} is not a checkpoint; {remedy}")
