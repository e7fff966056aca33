"""Each term of each rigorous bound, in a case where the bound is false without it."""

import numpy as np
import pytest
import sympy
from series_oracle import mp

import rctheory as rc
from rctheory.numerics.ball import Ball
from rctheory.systems import Locked, Recipe, Shear, Torus, Wave, generated
from rctheory.systems.formula import Bounds, Formula, WaveFormula
from rctheory.systems.growth import Growth
from rctheory.systems.implicit import ImplicitInverse
from rctheory.systems.tracing import VARIABLES

x = VARIABLES[0]
HUGE = sympy.Integer(10)


def exactly(number):
    numerator, denominator = number.as_integer_ratio()
    return mp.mpf(numerator) / denominator


def norms_of_powers(system, points, steps):
    product = np.eye(system.dimension)
    for _ in range(steps):
        points, product = system.inverse(points), system.inverse_jacobian(points) @ product
        yield np.linalg.norm(product, 2, axis=(1, 2)).max()


@pytest.mark.parametrize("dtype", [np.float64, np.longdouble])
@pytest.mark.parametrize(
    ("constant", "value", "most"),
    [
        (sympy.Rational(1, 3), mp.mpf(1) / 3, 1e-16),
        (HUGE**50 * (sympy.sqrt(HUGE**100 + 1) - HUGE**50), 0.5, 1e-16),
        (HUGE**60 * sympy.exp(HUGE**-60) - HUGE**60, 1, 1e-16),
        # No precision that is tried resolves this one, so the bound must own up to it.
        (HUGE**770 * sympy.exp(HUGE**-770) - HUGE**770 + sympy.Rational(1, 3), mp.mpf(4) / 3, 100),
    ],
)
def test_the_rounding_of_a_constant(constant, value, most, dtype):
    formula = Formula(Torus(1), [x], [constant])
    computed = formula.jet(np.zeros((1, 1), dtype), 0)[0].item()
    assert abs(exactly(dtype(computed)) - value) - 1e-58 <= formula.bounds(dtype).rounding[0] < most


@pytest.mark.parametrize("cos", [np.cos, sympy.cos])
def test_the_error_bound_of_a_synchronization_holds_when_constants_cancel(cos):
    omega = rc.FormulaObservation(lambda x: HUGE**50 * (sympy.sqrt(HUGE**100 + 1) - HUGE**50) * cos(x))
    f = rc.Synchronization(rc.systems.get("north-south"), omega, rc.LinearReservoir([[0.5]], [1]))
    assert abs(f([0.0])[0, 0] - 1) <= f.error_bound < 1e-10


@pytest.mark.parametrize("kind", [Formula, WaveFormula])
def test_the_rounding_of_an_argument_and_the_sizes_of_a_wave(kind):
    formula, points = (
        kind(Torus(1), [x], [3 * sympy.sin(1001 * x) ** 2 + x]),
        np.linspace(3, 3.14, 200)[:, None],
    )
    bounds, jet = formula.bounds(np.float64), formula.jet(points, 3)
    exact = [3 * mp.sin(1001 * mp.mpf(angle)) ** 2 + angle for angle in points[:, 0]]
    worst = max(abs(value - found) for value, found in zip(exact, jet[0][:, 0], strict=True))
    assert worst <= bounds.rounding[0] <= 30 * worst
    for size, derivative in zip(bounds.size, jet, strict=True):
        assert np.abs(derivative).max() <= size <= 2.1 * np.abs(derivative).max()


@pytest.mark.parametrize(("frequency", "phase"), [(99_999, 0.0), (1, 1e9)])
def test_the_rounding_of_a_trigonometric_observation(frequency, phase):
    omega, points = rc.TrigObservation([[frequency]], [1], [phase]), np.linspace(2, 3, 47)
    worst = max(abs(mp.cos(frequency * mp.mpf(at) + phase) - omega([at])[0]) for at in points)
    assert worst <= omega.bounds(np.float64).rounding[0] <= 30 * worst


@pytest.mark.parametrize(
    ("amplitude", "phase", "around"),
    [pytest.param(1023 / 1024, 0, 1 - np.pi, id="steep"), pytest.param(0.5, 10**6, 0.7, id="noisy")],
)
def test_an_inverse_is_as_uncertain_as_its_residual_times_its_slope(amplitude, phase, around):
    forward = x + 1 + sympy.Rational(amplitude) * sympy.sin(x + phase)
    inverse, targets = (
        ImplicitInverse(Formula(Torus(1), [x], [forward])),
        around + np.linspace(-3e-5, 3e-5, 12),
    )
    found, slopes = inverse.jet(targets[:, None], 1)
    rounding = inverse.bounds(np.float64).rounding
    for target, point, slope in zip(targets, found[:, 0], slopes.ravel(), strict=True):
        aim = target + 2 * mp.pi * (point > 3)
        exact = mp.findroot(lambda t, aim=aim: t + 1 + amplitude * mp.sin(t + phase) - aim, point)
        assert abs(exact - point) <= rounding[0]
        assert abs(1 / (1 + amplitude * mp.cos(exact + phase)) - slope) <= rounding[1]


def test_the_derivatives_of_an_inverse_also_carry_their_own_rounding(monkeypatch):
    inverse = ImplicitInverse(Formula(Torus(1), [x], [x + 1]))
    monkeypatch.setattr(
        inverse._at_preimage, "bounds", lambda dtype: Bounds([4, 1, 0, 0], [0, 1e-3, 1e-2, 0])
    )
    assert inverse.bounds(np.float64).rounding[1:] == [1e-3, 1e-2]


def test_a_wide_ball_about_the_steepest_place_of_an_inverse():
    inverse = ImplicitInverse(Formula(Torus(1), [x], [x + 1 + sympy.Rational(15, 16) * sympy.sin(x)]), 64)
    ball, ends = inverse.jet(Ball([[-2.1]], 0.1), 0)[0], inverse.jet(np.array([[-2.2], [-2.0]]), 0)[0]
    assert (np.abs(Torus(1).wrap(ends - ball.mid)) <= ball.rad).all()


def test_the_rounding_of_a_sum_of_terms():
    constant = rc.TrigObservation([[0], [0]], [0.1, 0.2], [0, 0])
    assert 0 < abs(mp.mpf(0.1) + 0.2 - constant([0.0])[0]) <= constant.bounds(np.float64).rounding[0]
    flat = rc.PolynomialObservation([[0, 0, 0]] * 2, [0.1, 0.2])
    assert 0 < abs(mp.mpf(0.1) + 0.2 - flat([0, 0, 1])[0]) <= flat.bounds(np.float64).rounding[0]


@pytest.mark.parametrize(
    "recipe",
    [
        pytest.param(Recipe([Locked(waves=[Wave(0.5, [1])])]), id="a wave adds to the strength"),
        pytest.param(Recipe([Locked(strength=0.125, waves=[Wave(0.5, [12])])]), id="a wave's own slope"),
        pytest.param(Recipe([Locked(), Locked(waves=[Wave(0.25, [30, 0])])]), id="coupling"),
        pytest.param(Recipe([Locked(strength=0.5), Locked(strength=2**-6)], twist=2), id="twist"),
        pytest.param(Recipe([Locked(strength=0.5), Locked()], moves=[Shear(0, 1, 3)]), id="winding"),
        pytest.param(Recipe([Locked(strength=0.5), Locked()], moves=[Shear(1, 0, 0, 2)]), id="amplitude"),
    ],
)
def test_the_growth_of_a_generated_system(recipe):
    system = generated(recipe)
    points = np.vstack([system.manifold.sample(2000, rng=0), [orbit.point for orbit in system.orbits]])
    growth, norms = system.growth, list(norms_of_powers(system, points, 12))
    rate = growth.rate * 1.01
    assert norms[0] <= growth.lipschitz
    assert growth.rate <= 1.1 * norms[-1] ** (1 / 12) or len(recipe.angles) == 1
    assert all(norm <= growth.overshoot(rate) * rate**k for k, norm in enumerate(norms, 1))


def test_growth_holds_where_rounding_keeps_a_disguise_from_cancelling():
    """Dh⁻¹·Dh is then a shear by a rounding error, which grows faster than either diagonal."""
    coupled = [Locked(), Locked(strength=0.2, waves=[Wave(0.25, [4, 0])])]
    plain, bent = (generated(Recipe(coupled, moves=moves)).growth for moves in ([], [Shear(0, 1, 0, 1)]))
    assert np.abs(np.linalg.eigvals(plain.majorant @ [[1, 1e-10], [0, 1]])).max() <= bent.rate


def test_early_powers_may_overshoot_the_rate():
    growth = Growth((4.0, 1.0))
    assert growth.rate == pytest.approx(1)
    assert growth.overshoot(1.25) >= 4 / 1.25


def test_growth_from_iterates_covers_orbits_that_rounding_has_moved():
    class Coarse:
        """The identity with the slope 2^(±cos x), computed so badly that a point can land anywhere."""

        slopes, calls = np.full((1, 1, 1), 2.0), 0

        def jet(self, cells, order):
            self.calls += 1
            return [cells, (cells.cos() * (np.log(2) * (-1) ** self.calls)).exp()[:, :, None]]

        def bounds(self, dtype):
            return Bounds([], [np.pi])

    assert Growth.from_iterates(Coarse(), Torus(1)).rate >= 2 - 1e-9


def test_the_multipliers_of_a_generated_system_are_enclosed():
    for index, orbit in enumerate(generated(Recipe([Locked(7, waves=[Wave(0.5, [7], 0.125)])])).orbits):
        sign = (-1) ** index
        exact = (1 + sign * (1 + sign * mp.cos(mp.pi / 4) / 2) / 4) ** 7
        assert 0 < abs(exact - orbit.multipliers[0]) <= orbit.multiplier_error < 1e-14
