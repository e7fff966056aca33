"""Atoms that a law acquires when its draws are rounded to float64."""

import numpy as np

from rctheory.reservoirs.laws import Law
from rctheory.validation import Seed

_DRAWS = 2**18
# Even the Cantor law, with about 2³⁴ values in float64, all but never repeats one this often.
_REPEATS = 6


def heaviest_atom(law: Law, *, rng: Seed = None) -> tuple[float, float] | None:
    """The float that ``law`` gives most often and its share of the draws, or None if no float recurs.

    >>> from rctheory.reservoirs import as_law
    >>> value, share = heaviest_atom(as_law("gamma(0.001)"), rng=0)
    >>> value, round(share, 1), heaviest_atom(as_law("normal"), rng=0)
    (0.0, 0.5, None)
    """
    with np.errstate(all="ignore"):
        values, counts = np.unique(law.sample(rng, _DRAWS), return_counts=True)
    return (float(values[counts.argmax()]), int(counts.max()) / _DRAWS) if counts.max() >= _REPEATS else None
