"""Synchronizations in mpmath, from the formulas themselves, to hold Taylor models against."""

import mpmath
import numpy as np
import sympy

import rctheory as rc
from rctheory.systems.formula import Formula
from rctheory.systems.program import Primitive

mp = mpmath.mp.clone()
mp.dps = 60
STEP = mp.mpf(10) ** -30
NAMES = [{name: getattr(mp, name) for name in dir(mp)} | {"Grouped": lambda x: x}, "mpmath"]


def assert_encloses(basis, models, function, t):
    """``function`` maps a list of mpmath numbers to one value for each of the models (m, rows).

    Returns the share of each remainder that the true error uses.
    """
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


def function_of(formula):
    exact = {symbol: sympy.Rational(value) for symbol, value in formula.parameters.items()}
    plain = sympy.Tuple(*formula.expressions).replace(lambda x: isinstance(x, Primitive), lambda x: x.value())
    function = sympy.lambdify(formula.variables, list(plain.xreplace(exact)), NAMES, cse=True)
    return lambda point: function(*point)


def inverse_of(system):
    if isinstance(system.psi, Formula):
        return function_of(system.psi)
    phi = function_of(system.phi)
    return lambda point: [mp.findroot(lambda x: phi([x])[0] - point[0], point[0])]


def observation_of(omega):
    if isinstance(omega, rc.PolynomialObservation):
        powers = omega.exponents.tolist()
        return lambda x: [mp.fdot(omega.coefficients.tolist(), [mp.fprod(map(pow, x, k)) for k in powers])]
    if isinstance(omega, rc.TrigObservation):
        terms = [
            *zip(omega.frequencies.tolist(), omega.amplitudes.tolist(), omega.phases.tolist(), strict=True)
        ]
        return lambda x: [mp.fsum(a * mp.cos(mp.fdot(k, x) + p) for k, a, p in terms)]
    return function_of(omega.formula)


def point_of(box, t):
    s = np.multiply(t, box.halves[0].tolist()) + box.centres[0].tolist()
    scale = 2 / (1 + mp.fdot(s, s))
    return [*(s * scale), (scale - 1) * int(box.poles[0])] if box.poles[0] else s * (2 * mp.pi)


def image_of(f, source, box, depth):
    """What ``source`` encloses on one box, as a function of t, from a run of ``depth`` steps."""
    psi, omega, reservoir = inverse_of(f.system), observation_of(f.observation), f.reservoir
    weights = np.hstack([reservoir.dense_A, reservoir.input_matrix]).tolist()
    leaks = np.full(reservoir.size, reservoir.leak).tolist()

    def image(t):
        points, state = [point_of(box, t)], [0] * reservoir.size
        while len(points) < depth:
            points.append(psi(points[-1]))
        for point in reversed(points):
            both = [*state, *omega(point)]
            drive = [mp.fdot(row, both) for row in weights]
            if reservoir.activation == "tanh":
                units = zip(state, drive, reservoir.bias.tolist(), leaks, strict=True)
                drive = [x + leak * (mp.tanh(a + b) - x) for x, a, b, leak in units]
            state = drive
        return [mp.fdot(row, state) / mp.mpf(2) ** source.exponent for row in source.whitening.tolist()]

    return image
