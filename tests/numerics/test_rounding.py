"""The enclosures allow for the worst error that a library function may make."""

import numpy as np

from rctheory.numerics import rounding


def test_a_range_about_zero_allows_for_the_error_at_its_ends():
    def understated(x):
        return x * (1 - rounding.LIBRARY_ERROR)

    mid, rad = rounding.monotone(understated, np.array(-1.0), np.array(1.0))
    assert mid == 0
    assert rad >= rounding.inflated(1.0)
