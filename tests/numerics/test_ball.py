"""Ball arithmetic against Arb and exact fractions."""

import operator
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, arb_mat
from hypothesis import example, given
from hypothesis import strategies as st

from rctheory.numerics import rounding
from rctheory.numerics.ball import PI, Ball
from rctheory.numerics.precision import arb_precision
from rctheory.numerics.soundness import LIBRARY_ERROR

pytestmark = pytest.mark.filterwarnings("error")

EPS = 2.0**-52
FUNCTIONS = {name: name for name in ("sin", "cos", "tan", "exp", "log", "sqrt", "tanh")} | {"arctan": "atan"}
OPERATORS = [operator.add, operator.sub, operator.mul, operator.truediv]

numbers = st.floats(allow_nan=False, allow_infinity=False) | st.floats(-10, 10)
radii = st.just(0.0) | st.floats(0, 1e-12) | st.floats(0, 4) | st.floats(0, 1e308)
balls = st.builds(Ball, numbers, radii)


def ends(ball):
    mid, rad = Fraction(float(ball.mid)), Fraction(float(ball.rad))
    return mid - rad, mid + rad


def contains(ball, exact):
    return ball.rad == np.inf or ends(ball)[0] <= exact <= ends(ball)[1]


def assert_encloses(name, ball, fractions=(-1, -0.5, 0, 0.5, 1), bits=2300):
    result = getattr(np, name)(ball)
    if result.rad == np.inf:
        return
    with arb_precision(bits):
        for fraction in fractions:
            value = getattr(arb(float(ball.mid)) + arb(float(ball.rad)) * fraction, FUNCTIONS[name])()
            assert abs(value - float(result.mid)) <= float(result.rad), (name, ball, fraction)


def adversarial(rng, count):
    """Midpoints of every size, half of them within rounding of a multiple of π/2; radii from 0 to wide."""
    mid = rng.choice([-1, 1], count) * 10.0 ** rng.choice([-320, -300, -20, -1, 0, 0, 1, 2.8, 15, 300], count)
    mid = np.where(
        rng.random(count) < 0.5, mid * rng.uniform(0.1, 1, count), np.pi / 2 * rng.integers(-9, 9, count)
    )
    return Ball(mid, rng.choice([0, 0, 1e-320, 1e-16, 1e-8, 1e-3, 1, 4], count) * rng.random(count))


@pytest.mark.parametrize("operation", OPERATORS)
def test_arithmetic_encloses_the_exact_result_at_every_corner(operation):
    @given(balls, balls)
    @example(Ball(1e16, 0.5), Ball(-1e16, 1e-30))
    @example(Ball(1e-200), Ball(3e-200))
    def check(x, y):
        result = operation(x, y)
        assert result.rad == np.inf or all(
            contains(result, operation(a, b)) for a in ends(x) for b in ends(y)
        )

    check()
    rng = np.random.default_rng(0)
    left, right = adversarial(rng, 400), adversarial(rng, 400)
    for x, y, result in zip(left, right, operation(left, right), strict=True):
        assert result.rad == np.inf or all(
            contains(result, operation(a, b)) for a in ends(x) for b in ends(y)
        )


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_enclose_arb(name):
    given(balls)(lambda ball: assert_encloses(name, ball))()
    for ball in adversarial(np.random.default_rng(1), 150):
        assert_encloses(name, ball, bits=1300)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_numpy_is_as_accurate_as_the_enclosures_assume(name):
    rng = np.random.default_rng(2)
    points = np.concatenate(
        [rng.uniform(0, 8, 300), 10 ** rng.uniform(-30, 2.8 if name == "exp" else 30, 300)]
    )
    with arb_precision(256):
        for point, value in zip(points.tolist(), getattr(np, name)(points).tolist(), strict=True):
            exact = getattr(arb(point), FUNCTIONS[name])()
            assert abs(exact - value) <= abs(exact) * LIBRARY_ERROR / 2


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_waves_have_their_true_range_on_cells_that_straddle_crests_and_full_turns(name):
    rng = np.random.default_rng(3)
    cells = Ball(rng.uniform(-14, 14, 300), rng.uniform(0, 4, 300))
    samples = getattr(np, name)(cells.mid + cells.rad * np.linspace(-1, 1, 801)[:, None])
    result = getattr(np, name)(cells)
    for slack in (samples.min(axis=0) - result.lower, result.upper - samples.max(axis=0)):
        assert slack.min() >= 0
        assert slack.max() < 2e-5


@pytest.mark.parametrize(
    ("compute", "lower", "upper"),
    [
        (lambda: Ball.between(1, 3) * Ball.between(2, 10), 2, 30),
        (lambda: Ball.between(-3, -1) * Ball.between(2, 10), -30, -2),
        (lambda: Ball.between(-1, 3) * Ball.between(2, 10), -10, 30),
        (lambda: Ball.between(2, 10) * Ball.between(-1, 3), -10, 30),
        (lambda: Ball.between(-1, 3) * Ball.between(-5, 2), -15, 6),
        (lambda: Ball.between(1, 3) - Ball.between(2, 10), -9, 1),
        (lambda: 1 / Ball.between(0.5, 4), 0.25, 2),
        (lambda: 3 / Ball.between(-4, -0.5), -6, -0.75),
        (lambda: 5 - Ball.between(1, 2), 3, 4),
        (lambda: Ball.between(-1, 3) ** 2, 0, 9),
        (lambda: Ball.between(-3, -2) ** 4, 16, 81),
        (lambda: Ball.between(-2, 3) ** 3, -8, 27),
        (lambda: Ball.between(-2, 3) ** 1, -2, 3),
        (lambda: Ball.between(2, 4) ** -2, 1 / 16, 1 / 4),
        (lambda: Ball.between(2, 4) ** -1, 1 / 4, 1 / 2),
        (lambda: Ball.between(-2, 3) ** 0, 1, 1),
        (lambda: np.sqrt(Ball.between(4, 9)), 2, 3),
        (lambda: np.log(np.exp(Ball.between(-1, 2))), -1, 2),
        (lambda: np.arctan(np.tan(Ball.between(-1, 1.5))), -1, 1.5),
        (lambda: np.sin(Ball(1, 1e300)), -1, 1),
        (lambda: Ball([1, 2], [0.5, 1]).sum(), 1.5, 4.5),
        (lambda: Ball([1, -2], [0.5, 0]) @ Ball([3, 4], [1, 0.25]), -8.5, -1.5),
        (lambda: Ball([1, -2], [0.5, 0]) @ np.array([3, 4]), -6.5, -3.5),
        (lambda: np.array([1, -2]) @ Ball([3, 4], [1, 0]), -6, -4),
    ],
)
def test_wide_balls_are_tight(compute, lower, upper):
    result = compute()
    assert lower - 1e-12 < result.lower <= lower
    assert upper <= result.upper < upper + 1e-12


def test_thin_balls_stay_thin():
    x = Ball([0.7, 1e-200, 1e150])
    assert ((x + x).rad <= 1.01 * EPS * x.mid).all()
    assert ((x * 3).rad <= 3.01 * EPS * x.mid).all()
    assert (np.sqrt(x).rad <= 8.1 * EPS * np.sqrt(x.mid)).all()
    assert (np.sin(x).rad <= 41 * EPS * abs(np.sin(x.mid))).all()
    assert 0 < (Ball(0.0) * 0).rad < 1e-305


@pytest.mark.parametrize(
    "make",
    [
        lambda: 1 / Ball(0.0),
        lambda: 1 / Ball(1, 1),
        lambda: 1 / Ball(-1, 2),
        lambda: np.log(Ball(1, 1)),
        lambda: np.sqrt(Ball(1, 1.5)),
        lambda: np.tan(Ball(1.5, 0.1)),
        lambda: np.tan(Ball(0, 3)),
        lambda: np.tan(Ball(2365179868963242.0, 1e-13)),
        lambda: np.exp(Ball(710)),
        lambda: Ball(1e308) + 1e308,
        lambda: Ball(1e200) * 1e200,
        lambda: Ball(1e200) ** 2,
        lambda: Ball([1e308, 1e308]).sum(),
        lambda: Ball(np.nan),
        lambda: Ball(1, np.nan),
        lambda: Ball.between(0, np.inf),
        lambda: Ball.from_arb(arb(10) ** 400),
        lambda: Ball.from_arb(arb(-1).log()),
    ],
)
def test_what_is_undefined_stays_unknown(make):
    ball = make()
    derived = [ball, 0 * ball, ball**0, ball**2, ball - ball, 1 / ball, ball.reshape(1) @ np.zeros(1)]
    for result in derived + [getattr(np, name)(ball) for name in FUNCTIONS]:
        assert (result.mid, result.lower, result.upper) == (0, -np.inf, np.inf)
        assert (result.mignitude, result.magnitude) == (0, np.inf)


def test_one_unknown_entry_leaves_the_others_alone():
    result = 1 / Ball([0.0, 2.0])
    assert result.mid.tolist() == [0, 0.5]
    assert result.rad[0] == np.inf > 1e-14 > result.rad[1]


@given(balls)
@example(Ball(1.0, 1e-30))
@example(Ball(-1.0, 1e-30))
def test_endpoints_are_rounded_outwards(ball):
    lower, upper = ends(ball)
    assert float(ball.lower) <= lower <= upper <= float(ball.upper)
    assert float(ball.magnitude) >= max(-lower, upper)
    assert 0 <= float(ball.mignitude) <= max(lower, -upper, 0)


def test_exact_numbers_have_exact_endpoints():
    ball = Ball(-3)
    assert (ball.lower, ball.upper, ball.magnitude, ball.mignitude) == (-3, -3, 3, 3)
    assert Ball(-3, 1).mignitude == pytest.approx(2)
    assert Ball.between(2, 2).rad == 0


@given(numbers, numbers)
@example(-1e-30, 1.0)
@example(5e-324, 1.5e-323)
def test_between_contains_both_ends(a, b):
    ball = Ball.between(min(a, b), max(a, b))
    assert contains(ball, a)
    assert contains(ball, b)


@pytest.mark.parametrize("scale", [1, 1e-162])
def test_sums_and_products_of_arrays_survive_cancellation_and_underflow(scale):
    rng = np.random.default_rng(4)
    left, right = scale * rng.standard_normal((2, 3, 40)), scale * rng.standard_normal((40, 2))
    left[..., 20:], right[20:] = -left[..., :20], right[:20] * (1 + 1e-15)
    exact = np.vectorize(Fraction)
    for result, truth in [
        (Ball(left) @ right, exact(left) @ exact(right)),
        (Ball(left).sum(2), exact(left).sum(2)),
    ]:
        assert result.shape == truth.shape
        assert result.rad.max() < 1e-12 * scale
        assert all(map(contains, result.reshape(-1), truth.ravel()))


def test_rounding_errors_that_all_point_one_way_are_covered():
    terms = np.array([[1.0, 1.0]] + [[0.49 * EPS] * 2] * 200)
    exact = sum(map(Fraction, terms[:, 0]))
    assert contains(Ball(terms).sum(0)[0], exact)
    assert contains(Ball(0.0, terms).sum(0)[0], exact)
    assert Fraction(float(rounding.inflated(terms.sum(0)[0], 200))) >= exact
    assert contains(
        Ball(np.full(200, 1e-162)) @ np.full(200, 2e-162), 200 * Fraction(1e-162) * Fraction(2e-162)
    )


@pytest.mark.parametrize("value", [2**53 + 1, -(3**50), Fraction(1, 3)])
def test_numbers_that_float64_cannot_hold_are_enclosed(value):
    assert contains(Ball(value), value)
    assert contains(Ball(value, 2), value + 2)
    assert Ball(value).rad < 2 * EPS * abs(value)


def test_conversion_from_arb():
    with arb_precision(200):
        assert abs(arb.pi() - float(PI.mid)) < float(PI.rad) < 1e-15
        assert contains(Ball.from_arb(arb(1) / 3), Fraction(1, 3))
        assert contains(Ball.from_arb(arb(2) ** -1100), Fraction(1, 2**1100))
    matrix = Ball.from_arb(arb_mat([[1, arb(2, 0.5)]]))
    assert matrix.mid.tolist() == [[1, 2]]
    assert matrix.rad == pytest.approx(np.array([[0, 0.5]]), abs=1e-8)
    assert matrix.rad[0, 1] >= 0.5


def test_one_numpy_function_runs_on_floats_and_on_balls():
    def formula(x):
        weights = np.array([2.0, 3.0])
        return (
            (weights - x) * np.power(x, 2) + weights / np.negative(x) + (weights + weights * np.reciprocal(x))
        )

    x = np.array([0.3, -1.7])
    assert formula(Ball(x)).mid == pytest.approx(formula(x), rel=1e-14)


def test_rearranging_keeps_each_radius_with_its_midpoint():
    mid = np.arange(6.0).reshape(2, 3)
    ball = Ball(mid, mid / 8)
    cases = [
        (ball[1, ::2], mid[1, ::2]),
        (ball.reshape(3, 2), mid.reshape(3, 2)),
        (ball.swapaxes(0, 1), mid.T),
        (ball.broadcast_to((2, 2, 3)), np.stack([mid, mid])),
        (Ball.stack([ball, 0.0], axis=2), np.stack([mid, 0 * mid], axis=2)),
        (Ball.stack(list(ball)), mid),
        (Ball.concatenate([ball, ball], axis=1), np.hstack([mid, mid])),
        (Ball.concatenate([ball, ball]), np.vstack([mid, mid])),
    ]
    for result, expected in cases:
        assert (result.shape, result.ndim, len(result)) == (expected.shape, expected.ndim, len(expected))
        assert (result.mid == expected).all()
        assert (result.rad == expected / 8).all()
    assert Ball(1.0, [1, 2]).mid.tolist() == Ball([3.0, 4.0], 1).rad.tolist() == [1, 1]
    assert repr(Ball(1, 2)) == "Ball(array(1.), array(2.))"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Ball(1, -1e-300), "rad"),
        (lambda: Ball(1j), "mid"),
        (lambda: Ball.between([0, 2], 1), "lower"),
        (lambda: Ball(2) ** 0.5, "exponent"),
        (lambda: Ball(2) ** Ball(2), "exponent"),
        (lambda: Ball(2) ** np.array([1, 2]), "exponent"),
        (lambda: Ball(-1) ** (2**53 + 1), "exponent"),
    ],
)
def test_invalid_input_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize("call", [np.floor, np.add.reduce, lambda x: np.sin(x, out=np.zeros(1))])
def test_numpy_never_silently_drops_the_radius(call):
    with pytest.raises(TypeError):
        call(Ball([1.0], 1))
