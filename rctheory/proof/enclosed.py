"""What a cover needs of a map."""

from __future__ import annotations

from typing import Protocol

from rctheory.proof.atlas import Boxes
from rctheory.proof.budget import Budget
from rctheory.proof.monomials import Monomials
from rctheory.validation import Array


class EnclosedMap(Protocol):
    """A C¹ map F on some charts, known through Taylor models of a linear image g = WF.

    Every bound that a cover gives is about F. Any W is sound, since |u·Wv| ≤ ‖Wᵀu‖‖v‖.
    """

    basis: Monomials
    charts: Boxes
    whitening: Array
    """W, of at most ``MOST_ROWS`` rows."""

    def models(self, boxes: Boxes, budget: Budget) -> Array:
        """Models (cells, rows of W, ``basis.rows``) of g in the variables t of centre + half·t.

        Each remainder includes ``ROUNDING`` times the model's norm, which covers the rounding of the dot
        products that are taken with it. Where nothing is known, the remainders are infinite.
        """


MOST_ROWS = 64
"""``ROUNDING`` covers dot products of this length."""
