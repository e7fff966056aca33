"""Taylor models enclose values and derivatives that mpmath computes from the formulas themselves."""

import math

import numba
import numpy as np
import pytest
import sympy
from model_oracle import assert_encloses, mp
from sympy import atan, cos, exp, log, sin, sqrt, tan, tanh

import rctheory as rc
from rctheory.proof.atlas import Boxes
from rctheory.proof.budget import Budget
from rctheory.proof.monomials import Monomials
from rctheory.proof.series import EnclosedSeries, SeriesMethod
from rctheory.proof.tape import Tape, traced
from rctheory.systems.formula import Formula

x, y = sympy.symbols("x y", real=True)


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
    compiled = numba.njit(
        lambda a: (math.sin(a), math.cos(a), math.atan(a), np.log(a), math.exp(-a % 700), math.tanh(a))
    )
    rng = np.random.default_rng(0)
    for a in np.concatenate(
        [10 ** rng.uniform(-20, 20, 200), np.pi / 2 * rng.integers(1, 10**9, 100)]
    ).tolist():
        exact = mp.sin(a), mp.cos(a), mp.atan(a), mp.log(a), mp.exp(-a % 700), mp.tanh(a)
        assert all(abs(x - y) <= 2.0**-49 * abs(y) for x, y in zip(compiled(a), exact, strict=True))


def test_a_polynomial_that_overflows_has_no_finite_remainder():
    omega = rc.TrigObservation([[1], [1], [1]], [0.33] * 3, [0, 0, 0])
    f = rc.Synchronization(rc.systems.get("rotation", alpha=1e-3), omega, rc.LinearReservoir.takens(8))
    series = EnclosedSeries(f, SeriesMethod(), Budget(None, None, 1), np.full((1, 8), 1e307 * 6))
    model = series.models(Boxes(np.zeros(1), np.zeros((1, 1)), np.full((1, 1), 1e-6)), Budget(None, None, 1))
    assert np.isinf(model[0, 0, 0])
    assert np.isinf(model[0, 0, series.basis.terms :]).all()
