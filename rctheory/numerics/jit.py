"""Numba compilation with the settings that every kernel shares."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile on first use, release the GIL, and cache on disk where that is possible.

    The cache does not notice edits to other files, so a kernel calls only kernels in its own file.
    """

    def compile_lazily(function: Callable[..., Any]) -> Callable[..., Any]:
        compiled = numba.njit(nogil=True, **options)(function)
        # A read-only installation with a read-only home has nowhere to cache, and must still run.
        with suppress(RuntimeError):
            compiled.enable_caching()
        return compiled

    return compile_lazily
