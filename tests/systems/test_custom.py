import json
import math

import numpy as np
import pytest
import sympy
from series_oracle import distance, mp, series

import rctheory as rc


@pytest.fixture(scope="module")
def arnold():
    """Inside the 1/2 tongue."""
    return rc.systems.from_formula(lambda x: (x + np.pi + 0.02 + 0.6 * np.sin(x)) % (2 * np.pi))


def arnold_inverse(y):
    return [mp.findroot(lambda x: x + np.pi + 0.02 + 0.6 * mp.sin(x) - y, y - np.pi)]


def test_the_orbits_of_a_locked_circle_map_agree_with_mpmath(arnold):
    assert (arnold.census, [orbit.period for orbit in arnold.orbits]) == ("complete", [2, 2])
    for orbit in arnold.orbits:

        def twice(x):
            return arnold_inverse(*arnold_inverse(x))[0]

        point = mp.findroot(lambda x: twice(x) - x + 2 * mp.pi, orbit.point[0])
        assert abs(point - orbit.point[0]) < 1e-12
        assert abs(mp.diff(twice, point) - orbit.multipliers[0]) <= orbit.multiplier_error < 1e-11


def test_every_check_works_on_a_map_without_a_closed_form_inverse(arnold):
    omega, reservoir = (
        rc.systems.random_observation(arnold, rng=0),
        rc.LinearReservoir.random(4, spectral_radius=0.4, rng=0),
    )
    f = rc.Synchronization(arnold, omega, reservoir)
    assert distance(series(arnold_inverse, omega, reservoir, [0.3], 45), f([0.3])[0]) <= f.error_bound < 1e-10
    verdicts = rc.check_hypotheses(arnold, reservoir), rc.check_embedding(f, rng=0), rc.prove_embedding(f)
    assert [(v.outcome, v.basis) for v in verdicts] == [
        ("holds", "proved"),
        ("holds", "sampled"),
        ("holds", "proved"),
    ]


@pytest.mark.parametrize(
    ("forward", "max_period"),
    [
        (lambda x: x + 1, 3),
        (lambda x: x + np.pi + 0.5 * np.sin(x), 1),
        (lambda x, y: (x + np.sin(x) / 4, y + np.sin(y) / 5), 2),
    ],
)
def test_longer_periods_are_not_excluded(forward, max_period):
    system = rc.systems.from_formula(forward, max_period=max_period)
    verdict = rc.check_hypotheses(system, rc.LinearReservoir.random(7, spectral_radius=0.1, rng=0))
    assert verdict.outcome == "undecided"
    assert "longer periods are not excluded" in verdict.reason
    assert verdict.part("size").basis == "sampled"


@pytest.mark.parametrize(
    "forward", [lambda x: x + sympy.pi + sympy.sin(2 * x) ** 2 / 8, lambda x: x + (1 - np.cos(x)) / 4]
)
def test_orbits_that_are_not_isolated_or_not_hyperbolic_are_left_open(forward):
    system = rc.systems.from_formula(forward, max_period=2)
    assert (system.census, system.orbits) == ("partial", ())
    assert "there may be more" in system.census_note


def test_the_cat_map_has_the_known_number_of_orbits():
    system = rc.systems.from_formula(lambda x, y: (2 * x + y, x + y), max_period=4)
    assert np.bincount([orbit.period for orbit in system.orbits]).tolist() == [0, 1, 2, 5, 10]


@pytest.mark.parametrize(
    ("forward", "census"),
    [
        (lambda x, y: (2 * x + y, x + y), "infinite"),
        (lambda x, y: (2 * x + y + np.sin(x) / 5 + 1, x + y), "infinite"),
        (lambda x, y: (y + 1, -x), "infinite"),
        (lambda x: x + 2 * sympy.pi / 7, "infinite"),
        # The last three have no periodic orbit or finitely many, though they wind in the same ways.
        (lambda x, y, z: (2 * x + y, x + y, z + 1), "partial"),
        (lambda x, y: (y + np.sin(y) / 4, -x), "partial"),
        (lambda x: x + 2 * np.pi / 7, "partial"),
    ],
)
def test_infinitely_many_orbits_are_claimed_only_with_proof(forward, census):
    assert rc.systems.from_formula(forward, max_period=0).census == census


def test_multipliers_that_may_repeat_are_undecided():
    system = rc.systems.from_formula(lambda x, y: (x + np.sin(x) / 4, y + np.sin(y) / 4), max_period=1)
    verdict = rc.check_hypotheses(system, rc.LinearReservoir.random(5, spectral_radius=0.1, rng=0))
    assert (
        verdict.part("distinct-multipliers").outcome == verdict.part("resolvent-rank").outcome == "undecided"
    )


@pytest.mark.parametrize(
    ("forward", "message"),
    [
        (lambda x: x + 1.5 * np.sin(x), "not a diffeomorphism.*vanishes"),
        (lambda x: x + np.sin(x), "not a diffeomorphism"),
        (lambda x: x + (1 + 1e-12) * np.sin(x + 0.1), "not a diffeomorphism"),
        (lambda x: 2 * x, "degree is 2"),
        (lambda x, y: (x, np.sin(y)), "degree is 0"),
        (lambda x, y: (10**9 * x + (10**9 + 1) * y, (10**9 - 2) * x + (10**9 - 1) * y), "degree is 2,"),
        (lambda x: x + np.sin(x / 2) / 10, "not periodic in argument 1"),
        (lambda x, y: (x, y + 0.1 * np.sin(2 * np.pi * y)), "not periodic in argument 2"),
        (lambda x: 1.000001 * x, "not periodic"),
        (lambda x: (x + 0.3) % 1, "radians"),
        (lambda x: x + math.sin(x) / 2, "not math's"),
        (lambda x: x + sympy.Abs(sympy.sin(x)) / 2, "but not Abs"),
        (lambda x: x if x == 0 else x + 1, "cannot branch"),
        (lambda x: x + np.log(np.sin(x)), "undefined or unbounded"),
        (lambda x: x + sympy.Symbol("k"), "give every parameter a value"),
        (lambda x, y: x, "must return as many"),
        (3, "must be a function"),
    ],
)
def test_refused_with_the_reason(forward, message):
    with pytest.raises(ValueError, match=message):
        rc.systems.from_formula(forward)


def every_function(m):
    return lambda x, y: (
        m.exp(m.sin(x)) * m.tanh(m.cos(2 * (y + 1)))
        + m.log(2 + m.cos(x - y)) / m.sqrt(3 + m.sin(y))
        + m.atan(m.tan(m.sin(x)) / 2) ** 3
        + (2 + m.cos(y)) ** 0.3
    )


@pytest.mark.parametrize("module", [np, sympy])
def test_a_formula_and_its_derivatives_agree_with_mpmath(module):
    omega = rc.FormulaObservation(every_function(module))
    omega = rc.systems.observation_from_dict(json.loads(json.dumps(omega.to_dict())))
    jet, rounding = omega.jet(np.array([[0.7, -2.0]]), 3), omega.bounds(np.float64).rounding
    for axes in [(), (0,), (1,), (0, 1), (1, 1), (1, 0, 0)]:
        exact = mp.diff(every_function(mp), (0.7, -2.0), (axes.count(0), axes.count(1)))
        assert abs(jet[len(axes)][(0, *axes)] - exact) <= rounding[len(axes)] < 1e-9


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: sympy.cos(x - sympy.sin(y - x + sympy.pi / 8) / 16 + 0.3),
        lambda x, y: np.sin(x / 2) ** 2 + np.sin(2 * (x + np.sin(y)) / 2),
    ],
)
def test_nested_and_half_angles_are_periodic(function):
    assert rc.FormulaObservation(function).on(rc.systems.Torus(2))([1, 2])[0] == pytest.approx(
        float(function(1, 2))
    )


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x,
        lambda x: np.sin(x / 2),
        lambda x: x * np.cos(x),
        lambda x: np.sin(x * x),
        lambda x: np.sin(np.pi * x),
    ],
)
def test_an_observation_must_be_periodic(function):
    with pytest.raises(ValueError, match="not periodic"):
        rc.FormulaObservation(function).on(rc.systems.Torus(1))


def test_the_slope_of_a_subnormal_wave_is_not_rounded_down():
    assert rc.TrigObservation([[1, 1]], [5e-324], [0]).bounds(np.float64).size[1] / 5e-324 >= np.sqrt(2)


NINE, THOUSAND, HUGE = (["/", digits, "1"] for digits in ("9", "1000", "9" * 12))


@pytest.mark.parametrize(
    "tree",
    [
        ["**", NINE, HUGE],
        ["**", ["**", ["**", NINE, THOUSAND], THOUSAND], THOUSAND],
        ["exp", ["+", "x", ["*", HUGE, ["log", NINE]]]],
        ["sin", ["exp", ["exp", ["exp", NINE]]]],
    ],
)
def test_stored_formulas_cannot_ask_for_huge_numbers(tree):
    with pytest.raises(ValueError, match="too large"):
        rc.systems.from_dict({"name": "stored", "forward": [tree], "max_period": 1})


@pytest.mark.parametrize("tree", ["__import__('os')", ["Lambda", "x"], 7, ["sin"], ["exp"], ["**", "x"]])
def test_stored_formulas_are_never_evaluated(tree):
    with pytest.raises(ValueError, match=r"not a known expression|malformed"):
        rc.systems.from_dict({"name": "stored", "forward": [tree], "max_period": 1})


def test_loading_from_a_module_in_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "my_maps.py").write_text(
        "from numpy import sin\ndef push(x): return x + sin(x) / 3\nwave = sin\n"
    )
    monkeypatch.chdir(tmp_path)
    assert rc.systems.load("my_maps:push").name == rc.systems.load("my_maps.py:push").name == "push"
    assert rc.systems.load_observation("my_maps:wave")([1.0]) == pytest.approx(np.sin(1))
    for spec, message in [("my_maps:pull", "defines no 'pull'"), ("no_such_module:f", "could not be loaded")]:
        with pytest.raises(ValueError, match=message):
            rc.systems.load(spec)
