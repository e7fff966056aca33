import json

import numpy as np
import pytest
from click.testing import CliRunner
from reservoirpy.nodes import Reservoir

import rctheory as rc
from rctheory.cli import main
from rctheory.embedding.noise_gain import noise_gain
from rctheory.theory.smoothness import is_on_attractor

HENON = 0.41922, -1.62319
# The stable eigenvalue of Hénon's map at the fixed point on its attractor.
FIXED_X = (-0.7 + np.sqrt(0.49 + 5.6)) / 2.8
STABLE = -1.4 * FIXED_X + np.sqrt((1.4 * FIXED_X) ** 2 + 0.3)


def driven(system, observation, reservoir):
    return rc.Synchronization(rc.systems.get(system), rc.systems.load_observation(observation), reservoir)


def outcomes(verdict):
    return [str(part.outcome) for part in verdict.parts]


def pole(value):
    """Two delays of x, which are the point, and a first-order filter of them."""
    return rc.LinearReservoir([[0, 0, 0], [1, 0, 0], [0, 1, value]], [1, 0, 0])


@pytest.mark.parametrize(
    ("value", "parts"), [(0.14, ["holds", "holds"]), (0.175, ["holds", "fails"]), (0.22, ["fails", "fails"])]
)
def test_smoothness_on_henon_ends_at_the_two_known_poles(value, parts):
    found = rc.check_synchronization(driven("henon", "x", pole(value)), steps=5000, rng=0)
    assert outcomes(found.part("smoothness")) == parts
    assert found.holder == pytest.approx(min(1, np.log(value) / HENON[1]), abs=0.01)
    assert found.worst_holder == pytest.approx(min(1, np.log(value) / np.log(STABLE)), abs=1e-9)
    assert found.dimension == pytest.approx(1 - HENON[0] / max(HENON[1], np.log(value)), abs=0.01)
    assert found.part("injectivity").outcome == "holds"
    assert ("below 0.1559" in found.advice) == ("fails" in parts)


def test_a_slow_state_that_the_input_never_reaches_is_not_called_rough():
    reservoir = rc.LinearReservoir([[0, 0, 0], [1, 0, 0], [0, 0, 0.9]], [1, 0, 0])
    found = rc.check_synchronization(driven("henon", "x", reservoir), steps=2000, rng=0)
    assert found.part("smoothness").outcome == "undecided"
    assert found.holder is found.worst_holder is found.dimension is None


def test_a_map_that_folds_has_no_smoothness():
    logistic = rc.systems.from_map(lambda x: 3.9 * x * (1 - x), region=[(0, 1)])
    f = rc.Synchronization(logistic, rc.FormulaObservation(lambda x: x), rc.LinearReservoir([[0.3]], [1]))
    found = rc.check_synchronization(f, steps=2000, rng=0)
    assert (found.part("smoothness").outcome, found.holder) == ("undecided", None)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("henon", [[0.63, 0.19]]), ("ikeda", [[0.53, 0.25]]), ("lorenz", [[0, 0, 0]]), ("rossler", [])],
)
@pytest.mark.parametrize("seed", range(3))
def test_only_fixed_points_on_the_attractor_count(name, expected, seed):
    system = rc.systems.get(name)
    path = system.settled_trajectory(200_000, rng=seed)
    fixed = [orbit for orbit in system.orbits if orbit.period == 1]
    assert [
        orbit.point.round(2).tolist() for orbit in fixed if is_on_attractor(system, orbit, path)
    ] == expected


@pytest.mark.parametrize(("observation", "injectivity"), [("x", "holds"), ("z", "fails")])
def test_a_reservoirpy_network_on_lorenz(observation, injectivity):
    node = Reservoir(60, sr=0.9, lr=0.5, input_scaling=0.05, input_connectivity=1.0, input_dim=1, seed=0)
    node.initialize(np.zeros((1, 1)))
    found = rc.check_synchronization(driven("lorenz", observation, rc.as_reservoir(node)), rng=0)
    assert outcomes(found)[::2] == ["holds", injectivity]
    assert (found.noise_gain > 50) == (observation == "z")
    assert len(str(found).splitlines()) == 5


@pytest.mark.parametrize(
    ("reservoir", "cause"),
    [
        (rc.TanhReservoir([[6, -3], [12, -6]], [0.01, 0.01]), "two responses coexist"),
        (rc.TanhReservoir.random(150, spectral_radius=4, input_scale=0.01, rng=0), "chaotic"),
    ],
)
def test_a_network_that_keeps_its_start_fails_with_starts_that_stay_apart(reservoir, cause):
    f = driven("henon", "x", reservoir)
    found = rc.check_synchronization(f, steps=2000, rng=0)
    assert outcomes(found) == ["fails", "undecided", "undecided"]
    assert cause in found.reason
    first, second = found.witness["starts"]
    for z in f.system.settled_trajectory(300, rng=1)[:, 0]:
        first, second = (np.tanh(reservoir.A @ x + reservoir.C[:, 0] * z) for x in (first, second))
    assert np.abs(first - second).max() > 0.01


def test_a_strong_drive_synchronizes_a_network_that_has_no_echo_state_property():
    found = rc.check_synchronization(driven("henon", "x", rc.TanhReservoir([[1.5]], [5])), steps=2000, rng=0)
    assert (found.part("synchronizes").outcome, found.part("synchronizes").basis) == ("holds", "sampled")


def test_slow_forgetting_is_not_taken_for_two_responses():
    slow = rc.TanhReservoir([[1.5]], [5], leak=1e-4)
    assert rc.check_synchronization(driven("henon", "x", slow), steps=2000, rng=0).outcome == "undecided"


def test_an_unstable_linear_reservoir_fails_by_proof():
    found = rc.check_synchronization(driven("henon", "x", rc.LinearReservoir([[1.5]], [1])), rng=0)
    assert (found.outcome, found.basis) == ("fails", "proved")
    assert found.conditional.exponents == pytest.approx([np.log(1.5)])


@pytest.mark.parametrize(
    ("size", "radius", "outcome"), [(2, 0.3, "fails"), (5, 0.3, "holds"), (8, 0.9, "holds")]
)
def test_on_a_manifold_the_answer_is_about_all_of_it(size, radius, outcome):
    """Every trajectory of north-south comes to rest. The observation has a loop that two states cannot open."""
    loop = rc.TrigObservation([[2], [1]], [1, 0.3], [0.5, 1])
    reservoir = rc.LinearReservoir.haar(size, spectral_radius=radius, rng=0)
    found = rc.check_synchronization(
        rc.Synchronization(rc.systems.get("north-south"), loop, reservoir), rng=0
    )
    assert found.part("injectivity").outcome == outcome
    assert found.part("smoothness").outcome == ("holds" if radius < 0.8 else "fails")


def test_the_exponents_of_uncoupled_units_are_their_mean_log_slopes():
    gains, leak = np.array([0.9, -0.5, 0.1]), np.array([1, 0.8, 0.5])
    f = driven("lorenz", "x", rc.TanhReservoir(np.diag(gains), [0.05, 0.1, 0.2], leak=leak))
    points, states = f.along(40_000, rng=1)
    field = gains * states[:-1] + points[1:, :1] * f.reservoir.C.T
    exact = np.log(np.abs(1 - leak + leak * gains / np.cosh(field) ** 2)).mean(axis=0) / 0.01
    found = rc.conditional_exponents(f, steps=8000, rng=0)
    assert (np.abs(found.exponents - np.sort(exact)[::-1]) < 6 * found.errors).all()
    assert (found.errors < 0.05 * np.abs(found.exponents)).all()
    assert "dimension" not in str(found)


def test_the_exponents_of_a_large_linear_reservoir_need_no_eigenvalues():
    from scipy import sparse

    diagonal = np.r_[0.9, 0.8, np.linspace(0, 0.5, 1998)]
    f = driven("henon", "x", rc.LinearReservoir(sparse.diags_array(diagonal), np.ones(2000)))
    found = rc.conditional_exponents(f, count=2, steps=2000, rng=0)
    np.testing.assert_allclose(found.exponents, np.log([0.9, 0.8]), rtol=1e-3)


@pytest.mark.parametrize("faint", [1, 0.3, 0.1])
def test_the_noise_gain_of_a_linear_image_is_that_of_its_inverse(faint):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(5000, 2))
    rotation = np.linalg.qr(rng.normal(size=(80, 2)))[0]
    exact = np.sqrt((1 + faint**2) / 80 * (1 + faint**-2) / 2)
    assert noise_gain(points, 1e9 * points * [1, faint] @ rotation.T, rng) == pytest.approx(exact, rel=0.15)


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("r.npz", A=pole(0.4).A, C=pole(0.4).C)

    def run(words):
        return CliRunner().invoke(main, ["check", "r.npz", *words.split()])

    text = run("--system henon --observation x --steps 2e3")
    assert (text.exit_code, len(text.stdout.splitlines())) == (1, 5)
    data = json.loads(run("--system henon --observation x --steps 2e3 --json").stdout)
    assert data["dimension"] == pytest.approx(1.457, abs=0.01)
    for words, message in [
        ("--system henon", "--observation x"),
        ("--observation x", "needs --system"),
        ("--system henon --observation x,y", "1 input"),
    ]:
        assert (run(words).exit_code, message in run(words).stderr) == (2, True)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_units_of_a_coordinate_change_no_answer(unit):
    scaled = rc.systems.from_map(
        lambda x, y: (1 - 1.4 * x**2 + y / unit, 0.3 * unit * x), [(-1.5, 1.5), (-unit / 2, unit / 2)]
    )
    f = rc.Synchronization(scaled, rc.systems.load_observation("x"), rc.LinearReservoir([[0.1]], [1]))
    found, plain = (
        rc.check_synchronization(each, steps=3000, rng=0) for each in (f, driven("henon", "x", f.reservoir))
    )
    assert found.part("smoothness").outcome == "holds"
    assert f"{0.3 * FIXED_X * unit:.4g})" in found.part("smoothness").reason
    assert found.noise_gain == pytest.approx(plain.noise_gain, rel=0.3)


@pytest.mark.parametrize(
    ("name", "options", "dimension"), [("henon", {"a": 1.0}, 0), ("rossler", {"c": 2.5, "substeps": 4}, 1)]
)
def test_a_periodic_drive_has_a_smooth_response_however_slow(name, options, dimension):
    system, x = rc.systems.get(name, **options), rc.systems.load_observation("x")
    found = rc.check_synchronization(rc.Synchronization(system, x, pole(0.95)), steps=2000, rng=0)
    assert (found.part("smoothness").outcome, found.holder, found.dimension) == ("holds", 1, dimension)


def test_a_second_response_away_from_the_attractor_leaves_no_f_to_embed():
    """The input vanishes at the repelling pole, where x ↦ tanh(2x) has two resting states."""
    omega = rc.FormulaObservation(lambda x: 3 * (1 + np.cos(x)))
    f = rc.Synchronization(rc.systems.get("north-south"), omega, rc.TanhReservoir([[2.0]], [1.0]))
    assert (
        "depends on the reservoir's start"
        in rc.check_synchronization(f, steps=2000, rng=0).part("injectivity").reason
    )
