import numpy as np
import pytest
from series_oracle import mp

from rctheory.numerics.ball import Ball
from rctheory.numerics.running_error import Rounded, roundoff
from rctheory.numerics.soundness import LIBRARY_ROUNDOFFS

FUNCTIONS = {name: getattr(mp, name) for name in ("sin", "cos", "tan", "tanh", "exp", "log", "sqrt")}
FUNCTIONS |= {"arctan": mp.atan, "square": lambda x: x * x, "reciprocal": lambda x: 1 / x}
STEEPEST = {"sin": 0.01, "cos": 1.57, "tanh": 0.01, "arctan": 0.01}


def test_roundoff():
    assert (roundoff(np.float64), roundoff(np.float32)) == (2.0**-53, 2.0**-24)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_passes_on_the_error_of_its_argument_and_adds_its_own(name):
    x, function = STEEPEST.get(name, 0.7), FUNCTIONS[name]
    inherited = Rounded.apply(name, Rounded(Ball(x), 1e-3, 0.0))
    worst = max(abs(function(mp.mpf(x) + sign * 1e-3) - function(mp.mpf(x))) for sign in (1, -1))
    assert worst <= inherited.error <= 1.01 * worst
    assert abs(function(mp.mpf(x)) - float(inherited.exact.mid)) <= inherited.exact.rad
    own = Rounded.apply(name, Rounded(Ball(x), 0.0, 1e-6))
    assert own.error == pytest.approx(float(LIBRARY_ROUNDOFFS * 1e-6 * abs(function(x))))


def test_sums_and_products_are_bounded_by_their_worst_case():
    a, b = Rounded(Ball(3.0), 0.5, 0.01), Rounded(Ball(-7.0), 0.25, 0.01)
    for result, exact, worst in [(a + b, -4, 4.75 * 1.01 - 4), (a * b, -21, 3.5 * 7.25 * 1.01 - 21)]:
        assert (result.exact.mid, result.unit) == (exact, 0.01)
        assert worst <= result.error <= worst * (1 + 1e-6)


def test_underflow_is_an_error_too():
    tiny = Rounded(Ball(1e-200), 0.0, 0.0)
    assert 5e-324 <= (tiny * tiny).error < 1e-290
