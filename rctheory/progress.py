"""The progress bar of all long work."""

from collections.abc import Iterable
from typing import Any


def progress_bar(items: Iterable[Any] | None = None, *, show: bool | None = None, **options: Any) -> Any:
    """A tqdm bar that appears after a second and leaves no trace. By default it shows only on a terminal."""
    from tqdm import tqdm

    return tqdm(items, disable=None if show is None else not show, **({"delay": 1, "leave": False} | options))
