"""Proofs for contracting tanh reservoirs, and for several inputs."""

import json

import numpy as np
import pytest

import rctheory as rc
from rctheory.proof import Certificate, RejectedCertificate, prove_embedding, recheck
from rctheory.proof.envelope import digest

pytestmark = pytest.mark.filterwarnings("error")
ROTATION = rc.systems.get("rotation")


def network(name, size, seed=0, radius=0.3, omega=None, **options):
    system, rng = rc.systems.get(name), np.random.default_rng(seed)
    options = {"bias_scale": 0.3, "input_scale": 0.5} | options
    reservoir = rc.TanhReservoir.random(size, spectral_radius=radius, rng=rng, **options)
    return rc.Synchronization(system, omega or rc.systems.random_observation(system, rng=rng), reservoir)


def from_file(proof):
    return recheck(Certificate.from_dict(json.loads(json.dumps(proof.certificate.to_dict()))))


def assert_below_samples(f, proof):
    points = f.system.manifold.grid(300)
    values, (first, second) = f(points), np.triu_indices(len(points), 1)
    distances = f.system.manifold.distance(points[first], points[second])
    assert (proof.outcome, proof.basis) == ("holds", "proved")
    assert 0 < proof.part("immersion").margin <= np.linalg.svd(f.jacobian(points), compute_uv=False).min()
    assert 0 < proof.margin <= (np.linalg.norm(values[first] - values[second], axis=1) / distances).min()


@pytest.mark.parametrize(
    ("name", "size", "options"),
    [
        ("north-south", 5, {}),
        ("locked-3", 20, {}),
        ("rotation", 4, {"leak": 0.6}),
        ("translation-2", 8, {"input_scale": 0.2}),
    ],
)
def test_a_contracting_network_is_proved_to_embed(name, size, options):
    f = network(name, size, **options)
    proof = prove_embedding(f)
    assert_below_samples(f, proof)
    assert from_file(proof) == proof


@pytest.mark.parametrize("seed", range(3))
def test_one_unit_cannot_hold_a_circle(seed):
    f = network("flip", 1, seed, input_scale=0.2)
    proof = prove_embedding(f)
    assert [(part.outcome, part.basis) for part in proof.parts] == [("fails", "proved")] * 2
    assert abs(f.jacobian(proof.part("immersion").witness["points"])).max() < 1e-7
    assert np.ptp(f(proof.part("injectivity").witness["points"])) < 1e-7
    assert from_file(proof) == proof


@pytest.mark.parametrize("seed", range(3))
def test_a_network_cannot_tell_apart_what_its_observation_does_not(seed):
    f = network("rotation", 6 + 5 * seed, seed, omega=rc.TrigObservation([[2], [4]], [1, 0.2], [seed, 1]))
    verdict = prove_embedding(f).part("injectivity")
    assert verdict.outcome == "fails"
    assert ROTATION.manifold.distance(*np.array(verdict.witness["points"])) == pytest.approx(np.pi)


def test_a_network_that_may_not_contract_fast_enough_is_undecided():
    for radius, reason in [(0.85, "contraction is only"), (1.5, "no contraction")]:
        reservoir = rc.TanhReservoir(radius * np.roll(np.eye(3), 1, axis=0), [1, 0, 0])
        f = rc.Synchronization(rc.systems.get("flip"), rc.TrigObservation([[1]], [1], [1]), reservoir)
        proof = prove_embedding(f)
        assert (proof.outcome, proof.certificate) == ("undecided", None)
        assert reason in proof.reason


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d["method"].update(rate=0.1), "contract"),
        (lambda d: d["method"].update(rate=0.9), "contract"),
        (lambda d: d["method"].update(factor=np.zeros((4, 4)).tolist()), "contract"),
        (lambda d: d["method"].update(multipliers=[1.0]), "contract"),
        (lambda d: d.update(A=(3 * np.array(d["A"])).tolist()), "contract"),
        (lambda d: d.update(bias=[30.0] * 4), "do not prove"),
        (lambda d: d.update(activation="identity"), "malformed"),
        (lambda d: d.update(activation="relu"), "activation"),
    ],
)
def test_a_forged_network_is_rejected(change, message):
    data = prove_embedding(network("north-south", 4)).certificate.to_dict()
    change(data)
    with pytest.raises(RejectedCertificate, match=message):
        recheck(Certificate.from_dict(data | {"sha256": digest(data)}))


@pytest.mark.parametrize("kind", [rc.LinearReservoir, rc.TanhReservoir])
def test_a_second_input_repairs_a_symmetric_first(kind):
    rng = np.random.default_rng(0)
    A, C, both = (
        rng.normal(size=(4, 4)) / 8,
        rng.normal(size=(4, 2)) / 3,
        rc.FormulaObservation(lambda x: (np.cos(2 * x), np.sin(x))),
    )
    f = rc.Synchronization(ROTATION, both, kind(A, C, bias=0.2))
    proof = prove_embedding(f)
    assert_below_samples(f, proof)
    assert from_file(proof) == proof
    deaf = rc.Synchronization(ROTATION, both, kind(A, C * [1, 0], bias=0.2))
    assert prove_embedding(deaf).part("injectivity").outcome == "fails"


def test_a_bias_only_shifts_a_linear_reservoir():
    omega, A = rc.TrigObservation([[1]], [1], [0]), np.eye(2, k=-1)
    plain, shifted = (
        rc.Synchronization(ROTATION, omega, rc.LinearReservoir(A, [1, 0], bias=b)) for b in (0, 7)
    )
    assert prove_embedding(plain) == prove_embedding(shifted)
    assert from_file(prove_embedding(shifted)).certificate.f.reservoir.bias.tolist() == [7, 7]


def test_a_proof_for_a_leaky_linear_reservoir_names_the_numbers_that_it_is_about():
    leaky = rc.LinearReservoir(np.eye(2, k=-1), [1, 0], leak=0.7)
    assert (
        "leak folded in"
        in prove_embedding(rc.Synchronization(ROTATION, rc.TrigObservation([[1]], [1], [0]), leaky)).reason
    )


def test_a_proof_is_about_the_reservoir_that_f_has_at_the_time():
    f = network("rotation", 4)
    proof = prove_embedding(f)
    assert f.contraction.rate < 0.9
    f.reservoir = f.reservoir.rescaled(1.5)
    assert "no contraction" in prove_embedding(f).reason
    assert from_file(proof) == proof


def test_a_delay_line_that_amplifies_is_proved_in_a_norm_that_float64_can_use():
    line = rc.TanhReservoir(1.5 * np.eye(10, k=-1), np.eye(10)[0])
    f = rc.Synchronization(rc.systems.get("north-south"), rc.TrigObservation([[1]], [1], [0.3]), line)
    assert_below_samples(f, prove_embedding(f, max_cells=10_000))
