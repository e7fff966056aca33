"""Taylor models enclose values and derivatives that mpmath computes from the formulas themselves."""

import math

import mpmath
import numba
import numpy as np
import pytest
import sympy
from sympy import atan, cos, exp, log, sin, sqrt, tan, tanh

import rctheory as rc
from rctheory.proof.atlas import Boxes
from rctheory.proof.budget import Budget
from rctheory.proof.monomials import Monomials
from rctheory.proof.series import EnclosedSeries, SeriesMethod
from rctheory.proof.tape import Tape, traced
from rctheory.systems.formula import Formula

x, y = sympy.symbols("x y", real=True)
mp = mpmath.mp.clone()
mp.dps = 50
STEP = mp.mpf(10) ** -20


def assert_encloses(basis, models, function, t):
    """``function`` maps a list of mpmath numbers to one value for each of the models (m, rows)."""
    t = [mp.mpf(entry) for entry in t]
    errors = []
    for axis in range(-1, basis.dimension):
        moved = [entry + STEP * (index == axis) for index, entry in enumerate(t)]
        powers = [mp.fprod(map(pow, moved, row)) for row in basis.exponents.tolist()]
        polynomials = [mp.fdot(model[: basis.terms].tolist(), powers) for model in models]
        errors.append(np.array(function(moved)) - polynomials)
    sizes = np.array([errors[0], *((error - errors[0]) / STEP for error in errors[1:])], dtype=float).T
    assert (abs(sizes) <= models[:, basis.terms :] + 1e-28).all()
    return abs(sizes) / models[:, basis.terms :]


def model_of(expression, order, centres, halves):
    basis = Monomials(2, order)
    tape = Tape(basis, 2, traced(Formula(rc.systems.Torus(2), (x, y), [expression])))
    return basis, tape(basis.coordinates(np.array(centres), np.array(halves)))[0].T


EXPRESSIONS = [
    *(function(x + y / 3) for function in (sin, cos, tan, atan, exp, log, sqrt, tanh)),
    1 / (x + y),
    1 / (y - x - 2),
    atan(-3 * x),
    x**3 * y**4,
    (x + 10**8) * (y + sympy.pi) - 10**8 * y,
    sin(x + 200 * sympy.pi) * exp(-sqrt(2) * cos(x * y)) / (2 + sin(y)),
]


@pytest.mark.parametrize("expression", EXPRESSIONS, ids=str)
@pytest.mark.parametrize("order", [1, 2, 5])
def test_every_operation_on_wide_and_thin_cells(expression, order):
    rng = np.random.default_rng(order)
    centres, halves = (
        rng.uniform(0.5, 0.9, (4, 2)),
        np.array([[0.2, 0.1], [0.02, 0.03], [1e-3, 0.1], [1e-7, 1e-7]]),
    )
    basis, models = model_of(expression, order, centres, halves)
    assert np.isfinite(models).all()
    exact = sympy.lambdify((x, y), expression, [{name: getattr(mp, name) for name in dir(mp)}, "mpmath"])
    for model, centre, half in zip(models, centres.tolist(), halves.tolist(), strict=True):
        for t in [(1, 1), (-1, -1), (1, -1), (0, 0.3)]:
            assert_encloses(
                basis, model[None], lambda t, c=centre, h=half: [exact(*np.multiply(t, h) + c)], t
            )


@pytest.mark.parametrize("function", [exp, log, sqrt, lambda z: 1 / z])
def test_remainders_are_close_to_the_true_error(function):
    basis, models = model_of(function(x), 3, [[1.0, 0]], [[0.01, 0.01]])
    exact = sympy.lambdify(x, function(x), [{name: getattr(mp, name) for name in ("exp", "log", "sqrt")}])
    shares = assert_encloses(basis, models, lambda t: [exact(1 + 0.01 * t[0])], (-1, 0))
    assert (shares[0, :2] > 0.9).all()


@pytest.mark.parametrize(
    "expression", [1 / x, log(x), sqrt(x), tan(x + 1.5), atan(1 / x), sin(exp(10**4 * x))]
)
def test_a_cell_that_reaches_a_singularity_has_no_finite_model(expression):
    basis, models = model_of(sympy.nsimplify(expression), 3, [[0.1, 0]], [[0.1, 0.1]])
    assert not np.isfinite(models[0, basis.terms :]).any()


def test_compiled_functions_are_as_accurate_as_the_models_assume():
    compiled = numba.njit(lambda a: (math.sin(a), math.cos(a), math.atan(a), np.log(a), math.exp(-a % 700)))
    rng = np.random.default_rng(0)
    for a in np.concatenate(
        [10 ** rng.uniform(-20, 20, 200), np.pi / 2 * rng.integers(1, 10**9, 100)]
    ).tolist():
        exact = mp.sin(a), mp.cos(a), mp.atan(a), mp.log(a), mp.exp(-a % 700)
        assert all(abs(x - y) <= 2.0**-49 * abs(y) for x, y in zip(compiled(a), exact, strict=True))


def test_a_polynomial_that_overflows_has_no_finite_remainder():
    omega = rc.TrigObservation([[1], [1], [1]], [0.33] * 3, [0, 0, 0])
    f = rc.Synchronization(rc.systems.get("rotation", alpha=1e-3), omega, rc.LinearReservoir.takens(8))
    series = EnclosedSeries(f, SeriesMethod(), Budget(None, None, 1), np.full((1, 8), 1e307 * 6))
    model = series.models(Boxes(np.zeros(1), np.zeros((1, 1)), np.full((1, 1), 1e-6)), Budget(None, None, 1))
    assert np.isinf(model[0, 0, 0])
    assert np.isinf(model[0, 0, series.basis.terms :]).all()


def mobius(slope, angle):
    return angle + 2 * mp.atan((slope - 1) * mp.sin(angle) / (1 + slope + (1 - slope) * mp.cos(angle)))


def spiral(point):
    w = mp.mpc(*point[:2]) / (1 - point[2]) / (mp.mpf(0.8) * mp.expj(1))
    return [entry / (abs(w) ** 2 + 1) for entry in (2 * w.real, 2 * w.imag, abs(w) ** 2 - 1)]


def arnold_inverse(point):
    angle = point[0]
    for _ in range(8):
        angle -= (angle + 0.125 + 0.25 * mp.sin(angle) - point[0]) / (1 + 0.25 * mp.cos(angle))
    return [angle]


INVERSES = {
    "north-south": lambda p: [mobius(1 / mp.mpf(0.8), p[0])],
    "quarter-turn": lambda p: [mobius(1 / mp.mpf(0.8), p[1]), -p[0]],
    "skew": lambda p: [p[0] - 1, p[1] - p[0]],
    "loxodromic": spiral,
    "arnold": arnold_inverse,
}


def observed(omega, point):
    if isinstance(omega, rc.PolynomialObservation):
        return mp.fdot(
            omega.coefficients.tolist(), [mp.fprod(map(pow, point, k)) for k in omega.exponents.tolist()]
        )
    terms = zip(omega.frequencies.tolist(), omega.amplitudes.tolist(), omega.phases.tolist(), strict=True)
    return mp.fsum(a * mp.cos(mp.fdot(k, point) + p) for k, a, p in terms)


@pytest.mark.parametrize("name", INVERSES)
def test_the_whole_series_with_its_tail(name):
    custom = name == "arnold"
    arnold = lambda z: z + 0.125 + 0.25 * np.sin(z)  # noqa: E731
    system = rc.systems.from_formula(arnold, max_period=0) if custom else rc.systems.get(name)
    rng, q = np.random.default_rng(5), system.dimension
    reservoir = rc.LinearReservoir.random(3, spectral_radius=0.3, rng=rng)
    omega = rc.systems.random_observation(system, rng=rng)
    series = EnclosedSeries.chosen(rc.Synchronization(system, omega, reservoir), Budget(None, None, 1))
    vectors = [mp.matrix(reservoir.C.tolist()) / mp.mpf(2) ** series.exponent]
    for _ in range(50):
        vectors.append(mp.matrix(reservoir.A.tolist()) * vectors[-1])
    coefficients = np.array([list(mp.matrix(series.whitening.tolist()) * vector) for vector in vectors])
    # The first cells hold a point that ψ repels, where the tail is largest.
    halves = np.array([0.1, 0.02, 2.0**-10, 2.0**-24])[:, None] * np.ones(q)
    centres = np.vstack([np.zeros((2, q)), rng.uniform(0, 1, (2, q))]) + 0.01
    boxes = Boxes(np.array([1.0, -1, 1, -1]) * (name == "loxodromic"), centres, halves)
    models = series.models(boxes, Budget(None, None, 1))

    def g(cell, t):
        s = np.multiply(t, halves[cell].tolist()) + centres[cell].tolist()
        scale = 2 / (1 + mp.fdot(s, s))
        point = [*(s * scale), (scale - 1) * int(boxes.poles[cell])] if boxes.poles[cell] else s * (2 * mp.pi)
        values = []
        for _ in vectors:
            values.append(observed(omega, point))
            point = INVERSES[name](point)
        return np.array(values) @ coefficients

    for cell, model in enumerate(models):
        assert_encloses(series.basis, model, lambda t, cell=cell: g(cell, t), [(-1) ** cell] * q)
    assert models[-1, :, series.basis.terms].max() < 1e-8
