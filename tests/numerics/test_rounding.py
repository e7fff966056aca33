"""The enclosures allow for the worst error that a library function may make."""

from fractions import Fraction

import numpy as np

from rctheory.numerics import rounding
from rctheory.numerics.soundness import EPS, LIBRARY_ERROR


def test_a_range_about_zero_allows_for_the_error_at_its_ends():
    def understated(x):
        return x * (1 - LIBRARY_ERROR)

    mid, rad = rounding.monotone(understated, np.array(-1.0), np.array(1.0))
    assert mid == 0
    assert rad >= rounding.inflated(1.0)


def test_inflation_covers_a_loss_at_every_operation():
    for operations in (1, 2, 16):
        true = 1 / (1 - Fraction(EPS) / 2) ** operations
        assert Fraction(rounding.inflated(1.0, operations)) >= true
