"""Output paths are checked before the work whose result they are to hold."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path


def require_writable(outputs: Sequence[Path | None], inputs: Sequence[Path | None]) -> None:
    """Refuse an output that is an input, another output or a folder, or lies where no file can be made.

    ``--force`` lifts none of this.
    """
    paths, sources = list(filter(None, outputs)), [path for path in inputs if path and path.exists()]
    targets = [Path(os.path.realpath(path)) for path in paths]
    for path, target in zip(paths, targets, strict=True):
        if path.exists() and any(map(path.samefile, sources)):
            raise ValueError(f"{path} is an input, and would be overwritten: choose another output")
        if os.path.lexists(target) and not target.is_file():
            raise ValueError(f"{path} is not a file: choose another output")
        if sum(other.is_relative_to(target) for other in targets) > 1:
            raise ValueError(f"{path} is named for two outputs")
        folder = next(parent for parent in target.parents if parent.exists())
        try:
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise ValueError(f"cannot write {path}: {error.strerror}") from None
