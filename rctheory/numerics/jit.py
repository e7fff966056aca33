"""Numba compilation with the settings that every kernel shares."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numba
from numba.core.caching import FunctionCache


class _OptionalCache(FunctionCache):
    """A full disk, a quota or another user's files cost a compilation, and nothing more."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(OSError, EOFError, UnpicklingError):
            return super().load_overload(sig, target_context)
        self._forget()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except (OSError, EOFError, UnpicklingError):
            # The index is written first, and would now name the code of an older source.
            self._forget()

    def _forget(self) -> None:
        with suppress(OSError):
            Path(self._cache_file._index_path).unlink()


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile on first use, release the GIL, and cache on disk where that is possible.

    The cache does not notice edits to other files, so a kernel calls only kernels in its own file.
    """

    def compile_lazily(function: Callable[..., Any]) -> Callable[..., Any]:
        compiled = numba.njit(nogil=True, **options)(function)
        # A read-only installation with a read-only home has nowhere to cache, and must still run.
        with suppress(RuntimeError):
            compiled._cache = _OptionalCache(function)
        return compiled

    return compile_lazily
