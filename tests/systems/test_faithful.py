"""A formula is the user's own function on the whole space, or it is refused."""

import pickle

import numpy as np
import pytest
import sympy

import rctheory as rc
from rctheory.systems import Box, Sphere, Torus, from_flow, from_formula, from_map

WAYS = {
    "observation on a circle": lambda g: rc.FormulaObservation(g).on(Torus(1)),
    "observation in a box": lambda g: (
        rc.FormulaObservation(lambda x: (x, g(x))).components[1].on(Box([(-4, 4)]))
    ),
    "circle map": lambda g: from_formula(lambda x: x + 1 + g(x) / 8, max_period=0),
    "map": lambda g: from_map(g, [(-4, 4)]),
    "flow": lambda g: from_flow(g, step=0.1, region=[(-4, 4)]),
}
NOISE = np.random.default_rng(0)
UNFAITHFUL = {
    "imag": lambda x: np.imag(np.exp(1j * x)),
    "real": lambda x: np.real(np.exp(1j * x)),
    "conj": lambda x: np.exp(1j * x) * np.conj(np.exp(1j * x)),
    "abs": lambda x: np.abs(np.sin(x)),
    "tiny imag": lambda x: np.cos(x) + 1e-14 * np.imag(np.array([x]) * np.complex64(1j))[0],
    "root of a negative": lambda x: np.sqrt(np.cos(x)) ** 2,
    "on a sliver": lambda x: np.sqrt(np.cos(x - 0.3) + 1 - 1e-9) ** 2,
    "power on a sliver": lambda x: ((np.cos(x - 0.3) + 1 - 1e-9) ** 0.25) ** 4,
    "log on a sliver": lambda x: np.exp(np.log(np.cos(x - 0.3) + 1 - 1e-9)),
    "at one point": lambda x: np.sin(x - 0.3) / np.sin(x - 0.3),
    "times zero": lambda x: np.cos(x) + 0 * np.tan(x),
    "cleaned": lambda x: np.nan_to_num(np.log(np.cos(x))),
    "overflow": lambda x: np.log(np.exp(2000 * np.cos(x))) / 2000,
    "absorbed": lambda x: (np.cos(x) + 1e17) - 1e17,
    "noise": lambda x: np.cos(x) + NOISE.normal(scale=1e-6),
    "by type": lambda x: np.float32(np.cos(x)) if isinstance(x, float) else np.cos(x),
    "on a part": lambda x: np.cos(x) * (1 + (isinstance(x, float) and 2 < x < 3)),
    "nan": lambda x: np.cos(x) + np.nan,
}
FAITHFUL = {
    "float32 constant": lambda x: np.float32(0.1) * np.cos(x),
    "root that cancels": lambda x: np.sqrt(np.cos(x) + 1.001) ** 2,
    "quotient that cancels": lambda x: np.sin(x) * (2 + np.cos(x)) / (2 + np.cos(x)),
    "real of a real": lambda x: np.real(np.cos(x)),
    "sympy": lambda x: 0.1 * sympy.sin(x + 0.2) * 3,
    "arrays": lambda x: np.sum(np.array([0.3, 0.1]) * np.cos(np.array([x, 2 * x]))),
    "fast and faint": lambda x: 1e-200 * np.sin(100_000 * x),
    "zero": lambda x: np.sin(x) ** 2 + np.cos(x) ** 2 - 1,
}


@pytest.mark.parametrize("name", UNFAITHFUL)
def test_refused_wherever_it_is_given(name):
    for way in WAYS.values():
        with pytest.raises(ValueError, match=r"complex|not the same|undefined|a formula"):
            way(UNFAITHFUL[name])


@pytest.mark.parametrize("name", FAITHFUL)
def test_accepted_with_its_own_values(name):
    function = FAITHFUL[name]
    expected = pytest.approx(float(function(np.float64(0.5))), rel=1e-9, abs=1e-15)
    assert WAYS["observation on a circle"](function)([0.5])[0] == expected
    assert WAYS["map"](function).forward([0.5])[0, 0] == expected


def test_a_domain_is_asked_of_the_space_that_is_met():
    root = rc.FormulaObservation(lambda x: np.sqrt(x) ** 2)
    assert root.on(Box([(1e-6, 9)]))([4.0])[0] == root([4.0])[0] == 4
    for misuse in (lambda: root.on(Box([(-1e-6, 9)])), lambda: root([1.0] * 99 + [-1.0])):
        with pytest.raises(ValueError, match="undefined"):
            misuse()
    # This is undefined at the centre of the sphere alone.
    assert rc.FormulaObservation(lambda x, y, z: z / (x * x + y * y + z * z)).on(Sphere())([0, 0, 1])[0] == 1


def test_observations_made_in_a_loop_keep_their_own_formulas():
    made = [rc.FormulaObservation(lambda x: np.cos(k * x)) for k in (1, 2)]  # noqa: B023
    values = [pickle.loads(pickle.dumps(omega)).on(Torus(1))([1.0])[0] for omega in made]
    assert values == [omega.on(Torus(1))([1.0])[0] for omega in made] == pytest.approx(np.cos([1, 2]))
