from fractions import Fraction

import numpy as np
import pytest

from rctheory.numerics.ball import Ball
from rctheory.numerics.split_product import split_product

exact = np.vectorize(Fraction, otypes=[object])


def assert_encloses(ball, truth):
    known = np.isfinite(ball.rad)
    assert (abs(truth - exact(ball.mid))[known] <= exact(ball.rad[known])).all()


@pytest.mark.parametrize("length", [1, 3, 7, 127, 511])
@pytest.mark.parametrize("scales", [(0, 0), (-520, -520), (-1060, 1000), (500, 500), (1020, 3)])
def test_encloses_the_exact_product(length, scales):
    rng = np.random.default_rng(length)
    for least, spread in ((0.99, 0), (-1, 0), (-1, 80)):
        left, right = (
            np.ldexp(rng.uniform(least, 1, shape), scale - rng.integers(0, spread + 1, shape))
            for shape, scale in zip([(2, length), (length, 3)], scales, strict=True)
        )
        assert_encloses(split_product(Ball(left), Ball(right)), exact(left) @ exact(right))


def test_encloses_the_corners_of_wide_balls():
    rng = np.random.default_rng(0)
    left, right = (Ball(rng.uniform(1, 2, shape), rng.uniform(0, 1, shape)) for shape in [(2, 9), (9, 3)])
    corners = [exact(ball.mid) + exact(ball.rad) for ball in (left, right)]
    assert_encloses(split_product(left, right), corners[0] @ corners[1])


def test_rounding_does_not_grow_with_the_length():
    rng = np.random.default_rng(0)
    scales = np.array([[1e-100], [1], [1e100]])
    left, right = scales * rng.uniform(1, 2, (3, 4000)), rng.uniform(1, 2, (4000, 3)) * scales.T
    product = split_product(Ball(left), Ball(right))
    assert (product.rad < 2**-52 * product.mid).all()
