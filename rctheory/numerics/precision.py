"""Working precision that threads cannot take from each other."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import flint

# FLINT keeps one precision for the whole process.
_LOCK = threading.RLock()


@contextmanager
def arb_precision(bits: int) -> Iterator[None]:
    """Run a block of Arb arithmetic at this precision."""
    with _LOCK:
        before, flint.ctx.prec = flint.ctx.prec, bits
        try:
            yield
        finally:
            flint.ctx.prec = before
