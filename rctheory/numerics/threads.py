"""Work that must not share BLAS threads."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

import scipy.linalg  # noqa: F401  (the controller sees only the libraries that are loaded)
from threadpoolctl import ThreadpoolController

_P = ParamSpec("_P")
_R = TypeVar("_R")
_CONTROLLER = ThreadpoolController()


def on_one_thread(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """For loops of small calls into both NumPy's BLAS and SciPy's.

    Each has its own threads, which spin while the other works. That can make a loop 100 times as slow.
    """
    return _CONTROLLER.wrap(limits=1)(function)
