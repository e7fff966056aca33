"""A failure is reported only where f has the defect, and hard embeddings are decided."""

import numpy as np
import pytest

import rctheory as rc
from rctheory.proof import prove_embedding, witness
from rctheory.proof.atlas import Boxes
from rctheory.proof.budget import Budget
from rctheory.proof.defects import Defect

UNLIMITED = Budget(None, None, 1)
FLAT_TORUS = rc.TrigObservation(np.eye(2), [1, 1], [0, 0])


@pytest.fixture(scope="module")
def arnold():
    return rc.systems.from_formula(lambda x: x + 2 * np.pi * 0.6066 + 0.5 * np.sin(x), max_period=0)


def defect(turns, direction=None, proved=False):
    centres = np.array(turns, float)
    return Defect(Boxes(np.zeros(len(centres)), centres, np.full_like(centres, 2.0**-26)), direction, proved)


@pytest.mark.parametrize("seed", range(3))
def test_an_arnold_map_with_a_long_memory_embeds(arnold, seed):
    reservoir = rc.LinearReservoir.random(3, spectral_radius=0.9, rng=seed)
    proof = prove_embedding(rc.Synchronization(arnold, rc.TrigObservation([[1]], [1], [1 + seed]), reservoir))
    assert (proof.outcome, proof.basis) == ("holds", "proved")


def test_a_series_for_the_derivative_that_barely_converges():
    outcomes = []
    for seed, name in enumerate(["north-south", "flip", "locked-3"] * 2):
        system, rng = rc.systems.get(name), np.random.default_rng(seed)
        reservoir = rc.LinearReservoir.random(4 + seed, spectral_radius=0.95 / system.growth.rate, rng=rng)
        f = rc.Synchronization(system, rc.systems.random_observation(system, rng=rng), reservoir)
        outcomes.append(prove_embedding(f).outcome)
    assert "fails" not in outcomes
    assert outcomes.count("holds") >= 5


@pytest.mark.parametrize("step", [1e-4, 1e-6, 1e-9])
def test_what_float64_cannot_resolve_is_no_failure(step):
    """Five delays of cos x + cos y are an invertible image of the flat torus, at any step."""
    f = rc.Synchronization(
        rc.systems.get("translation-2", alpha=step), FLAT_TORUS, rc.LinearReservoir.takens(5)
    )
    proof = prove_embedding(f, max_cells=5000)
    assert "fails" not in [part.outcome for part in proof.parts]


def test_a_stable_reservoir_whose_float_eigenvalues_are_wrong():
    A = np.eye(20, k=-1)
    A[0] = -np.poly([0.75] * 20)[1:]
    assert abs(np.linalg.eigvals(A)).max() > 0.9
    f = rc.Synchronization(
        rc.systems.get("north-south", mu=0.9),
        rc.TrigObservation([[1]], [1], [1]),
        rc.LinearReservoir(A, np.eye(20)[0]),
    )
    proof = prove_embedding(f, max_cells=20, parts=["immersion"])
    assert "differentiable" not in proof.reason
    assert proof.outcome != "fails"


@pytest.mark.parametrize("proved", [False, True])
def test_only_a_true_defect_is_confirmed(proved):
    """With one delay f is cos x. Two of cos 2x identify opposite points, and two of cos x identify none."""
    rotation = rc.systems.get("rotation")
    for frequency, size, found, expected in [
        (1, 1, defect([[0.5]], np.ones(1), proved), True),
        (1, 1, defect([[0.499]], np.ones(1), proved), False),
        (1, 2, defect([[0.5]], np.ones(1), proved), False),
        (2, 2, defect([[0.1], [0.6]], None, proved), True),
        (1, 2, defect([[0.1], [0.9]], None, proved), False),
        (1, 2, defect([[0.1], [0.1 + 1e-13]], None, proved), False),
    ]:
        omega = rc.TrigObservation([[frequency]], [1e-30], [0])
        f = rc.Synchronization(rotation, omega, rc.LinearReservoir.takens(size))
        assert witness.confirmed(f, found, UNLIMITED) == expected


def test_a_proved_defect_that_a_second_evaluation_denies_is_not_reported(monkeypatch):
    monkeypatch.setattr(witness, "confirmed", lambda *_: False)
    f = rc.Synchronization(
        rc.systems.get("rotation"), rc.TrigObservation([[1]], [1], [0]), rc.LinearReservoir.takens(1)
    )
    proof = prove_embedding(f)
    assert (proof.outcome, proof.certificate) == ("undecided", None)


@pytest.mark.parametrize("seed", range(3))
def test_a_degenerate_rank_drop_is_confirmed(seed):
    system = rc.systems.get("scalar-node")
    reservoir = rc.LinearReservoir.haar(5, spectral_radius=0.4, rng=seed)
    f = rc.Synchronization(system, rc.systems.random_observation(system, rng=seed), reservoir)
    assert prove_embedding(f, parts=["immersion"]).outcome == "fails"


def test_a_symmetry_of_a_users_map_is_confirmed():
    system = rc.systems.from_formula(lambda x: x + 1 + 0.1 * np.sin(2 * x), max_period=0)
    f = rc.Synchronization(system, rc.TrigObservation([[2]], [1], [0.3]), rc.LinearReservoir.takens(20))
    assert prove_embedding(f).part("injectivity").outcome == "fails"


@pytest.mark.parametrize(
    "reservoir",
    [
        rc.TanhReservoir(np.eye(3, k=-1) / 2, [100, 0, 0]),
        rc.TanhReservoir(np.eye(3, k=-1) / 2, [1, 0, 0], bias=50),
        rc.TanhReservoir(np.eye(3, k=-1) / 2, [1, 0, 0], bias=[900, 0, 0]),
        rc.TanhReservoir(np.eye(3, k=-1) * 1000, [1, 0, 0]),
        rc.LinearReservoir(np.diag([0.5, -0.5]), [1, 1e-40]),
    ],
    ids=["input", "bias", "underflow", "weights", "weak unit"],
)
def test_units_that_hardly_move_are_no_defect(reservoir):
    """Each is an ellipse or a delay map of cos x, followed by an increasing function of each entry."""
    f = rc.Synchronization(rc.systems.get("rotation"), rc.TrigObservation([[1]], [1], [0.3]), reservoir)
    assert "fails" not in [part.outcome for part in prove_embedding(f, max_cells=3000).parts]


def test_a_symmetry_is_confirmed_beside_a_saturated_unit_and_one_that_nothing_reaches():
    A = np.diag([0.3, 0.3, 0], k=-1)
    reservoir = rc.TanhReservoir(A, [1, 0, 0, 0], bias=[0, 0, 60, 1])
    f = rc.Synchronization(rc.systems.get("rotation"), rc.TrigObservation([[2]], [1], [0.3]), reservoir)
    assert witness.confirmed(f, defect([[0.1], [0.6]]), UNLIMITED)


@pytest.mark.parametrize("leak", [1, 0.5])
def test_a_long_run_of_a_network_keeps_its_digits(leak):
    """The run takes over a thousand steps, and neither defect is there."""
    reservoir = rc.TanhReservoir([[0, 0.93], [-0.93, 0]], [1, 0.5], leak=leak)
    f = rc.Synchronization(rc.systems.get("rotation"), rc.TrigObservation([[1]], [1], [0]), reservoir)
    assert np.linalg.norm(f.jacobian([[np.pi / 2]])) > 0.1
    assert not witness.confirmed(f, defect([[0.25]], np.ones(1)), UNLIMITED)
    assert not witness.confirmed(f, defect([[0.1], [0.3]]), UNLIMITED)
