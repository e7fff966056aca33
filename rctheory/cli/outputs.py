"""Output paths are checked before the work whose result they are to hold."""

import tempfile
from collections.abc import Sequence
from pathlib import Path


def require_writable(outputs: Sequence[Path | None], inputs: Sequence[Path | None]) -> None:
    """Refuse an output that is an input, another output or a folder, or lies where no file can be made.

    ``--force`` lifts none of this.
    """
    paths, sources = list(filter(None, outputs)), [path for path in inputs if path and path.exists()]
    for index, path in enumerate(paths):
        if path.exists() and any(map(path.samefile, sources)):
            raise ValueError(f"{path} is an input, and would be overwritten: choose another output")
        if path.exists() and not path.is_file():
            raise ValueError(f"{path} is not a file: choose another output")
        if any(path.resolve() == other.resolve() for other in paths[:index]):
            raise ValueError(f"{path} is named for two outputs")
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        try:
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise ValueError(f"cannot write {path}: {error.strerror}") from None
