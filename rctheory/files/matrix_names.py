"""What people call the two matrices of a reservoir."""

import re

STATE_NAMES = ("a", "w", "wres", "arr0")
INPUT_NAMES = ("c", "win", "b", "arr1")
"""In order of preference. B is the input matrix of control theory, and ``numpy.savez`` numbers its arrays."""


def plain_name(label: str) -> str:
    """A name or label without case, punctuation or the words around it.

    >>> [plain_name(label) for label in ("W_in", "Matrix A (3x3):", "input vector C =")]
    ['win', 'a', 'c']
    """
    return re.sub(r"\(.*\)|\b(matrix|vector|state|input|reservoir)\b|[\W_]", "", label.lower())
