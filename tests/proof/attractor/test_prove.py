"""``prove_resolution``, and ``prove_embedding`` on an invariant set, as users call them."""

import json

import numpy as np
import pytest
from attractor_cases import CURVED, FIXED, HENON, X, covered, driven, escaping_orbits, gaussian
from scipy.spatial import KDTree

import rctheory as rc
from rctheory.proof.attractor import knowledge, lemma, survey
from rctheory.proof.budget import Budget

LORENZ = rc.systems.get("lorenz", step=0.05)
LOGISTIC = rc.systems.from_map(lambda x: 3.9 * x * (1 - x), [(0, 1)])
HOLMES = rc.systems.from_map(lambda x, y: (y, 2.77 * y - 0.2 * x - y**3), [(-2, 2), (-2, 2)])
DOUBLING = rc.systems.from_map(lambda x: 2 * x, [(-1, 1)])
omega = rc.FormulaObservation


def prove(f, within=None, **options):
    return rc.prove_resolution(f, within=within, jobs=1, **options)


def assert_no_pair_contradicts(proof, points, states):
    assert (proof.outcome, proof.basis) == ("holds", "proved")
    view = states @ proof.certificate.readout.T
    others = KDTree(view).query(view, [2, 3])[1]
    distances, gaps = (np.linalg.norm(x[:, None] - x[others], axis=2) for x in (points, states))
    assert (distances <= proof.gain * (gaps + 1e-14) + proof.resolution).all()


@pytest.mark.parametrize(
    ("system", "observation", "size", "within"),
    [
        (HENON, X, 50, 1e-6),
        (HENON, CURVED, 50, 1e-6),
        (HENON, omega(lambda x, y: (x, 1000 * y)), 80, 1e-4),
        (HENON, omega(lambda x, y: 1e-30 * (x + 100)), 50, 1e-6),
        (rc.systems.get("ikeda"), X, 100, 1e-6),
        (rc.systems.get("rossler"), omega(lambda x, y, z: y), 100, 1e-3),
        (LOGISTIC, omega(lambda x: np.sin(4 * x)), 50, 1e-3),
        (
            rc.systems.from_flow(lambda x, y: (y, (1 - x**2) * y - x), 0.2, 1, region=[(-3, 3)] * 2),
            X,
            40,
            1e-2,
        ),
    ],
    ids=["henon", "curved", "two inputs", "tiny", "ikeda", "rossler", "not invertible", "own flow"],
)
def test_a_gaussian_reservoir_resolves_the_attractor(system, observation, size, within):
    f = driven(gaussian(size, inputs=observation.outputs), observation, system)
    proof, (points, states) = prove(f, within), f.along(5000, rng=0)
    assert_no_pair_contradicts(proof, points, states)
    assert within / 2 < proof.resolution <= within
    assert covered(proof.cover, points[:100]).all()
    assert ("RK4" in proof.reason) == (system.time_step is not None)
    assert json.loads(json.dumps(proof.to_dict()))["gain"] == proof.gain


def test_the_gain_of_a_delay_line_is_about_the_true_one():
    # Its state is (x, y/0.3), so the true gain is 1.
    proof = prove(driven(rc.LinearReservoir.takens(2)), 1e-9)
    assert 1 <= proof.gain < 1.5


def test_the_bound_holds_for_orbits_at_the_edge_of_the_box():
    reservoir, orbits = gaussian(6, 0.3), escaping_orbits(30)
    states = np.array([reservoir.drive(orbit[:, 0])[-1] for orbit in orbits[::4]])
    assert_no_pair_contradicts(prove(driven(reservoir)), orbits[::4, -1], states)


def test_a_coarser_resolution_has_a_smaller_gain_and_the_least_is_least():
    f = driven(gaussian(30))
    least, fine, coarse = (prove(f, within) for within in (None, 1e-3, 1e-1))
    assert least.resolution < fine.resolution < coarse.resolution
    assert least.gain > fine.gain > coarse.gain
    refused = prove(f, least.resolution / 2)
    assert (refused.outcome, refused.gain, refused.certificate) == ("undecided", None, None)
    assert "the reservoir forgets too much" in refused.reason


def test_the_least_resolution_can_mostly_be_asked_for():
    """The two searches choose their delays apart, so now and then one does a tenth better."""
    draws = [driven(rc.LinearReservoir.random(30, rng=seed)) for seed in range(8)]
    assert sum(prove(f, 1.05 * prove(f, None).resolution).outcome == "holds" for f in draws) >= 5


def test_the_system_is_proved_once_and_the_order_of_reservoirs_changes_nothing(monkeypatch):
    reservoirs = [gaussian(50), gaussian(12, 0.5)]
    knowledge.forget()
    proofs = [prove(driven(reservoir, CURVED)) for reservoir in reservoirs]
    knowledge.forget()
    assert [prove(driven(reservoir, CURVED)) for reservoir in reservoirs[::-1]] == proofs[::-1]
    monkeypatch.delattr(lemma, "prove")
    again = omega(lambda x, y: np.sin(x) + y**2 / 2)
    assert prove(driven(reservoirs[0], again, rc.systems.get("henon", max_period=2))) == proofs[0]


def test_changing_a_synchronization_does_not_change_what_is_known_of_its_system():
    knowledge.forget()
    f, even = driven(gaussian(4), omega(lambda x: x * x), DOUBLING), omega(lambda x: x * x)
    prove(f, time_limit=1e-9)
    f.observation = omega(lambda x: x).on(DOUBLING.manifold)
    assert prove(f).outcome == "holds"
    assert prove(driven(gaussian(4), even, DOUBLING)).witness["kind"] == "confusion"


@pytest.mark.parametrize("a", [-0.3, -0.05, 0.05, 0.3])
def test_the_bounds_of_a_scalar_reservoir_hold_for_its_closed_form(a):
    # The state is m/(1 − a/2), and every point but 0 is on its way out of the box.
    f = driven(rc.LinearReservoir([[a]], [1.0]), omega(lambda x: x), DOUBLING)
    exact, rough = rc.prove_embedding(f, jobs=1), prove(f)
    assert 1 - a / 2 <= exact.gain
    assert rough.gain * 2 / (1 - a / 2) + rough.resolution >= 2


def test_another_map_or_box_is_not_taken_for_the_same():
    systems = [
        HENON,
        rc.systems.get("henon", b=0.29),
        rc.systems.get("henon", region=[(-1.5, 1.5), (-0.5, 0.6)]),
    ]
    systems += [rc.systems.from_map(lambda x, y: (y, x * 0.5), HENON.manifold.region)]
    systems += [rc.systems.from_map(lambda x, y: (y, x * np.nextafter(0.5, 1)), HENON.manifold.region)]
    assert len({knowledge.subject(driven(gaussian(2), X, system)) for system in systems}) == len(systems)


@pytest.mark.parametrize(
    ("system", "observation", "mirror"),
    [
        (LORENZ, omega(lambda x, y, z: z), [-1, -1, 1]),
        (LORENZ, omega(lambda x, y, z: x * y + z), [-1, -1, 1]),
        (HOLMES, omega(lambda x, y: np.cos(x) + x * y), [-1, -1]),
    ],
)
def test_a_symmetric_observation_confuses_mirror_images(system, observation, mirror):
    proof = prove(driven(gaussian(40), observation, system), 1e-3)
    first, second = np.array(proof.witness["points"])
    assert proof.outcome == "undecided"
    assert "the observation confuses points" in proof.reason
    assert np.allclose(first * mirror, second, atol=1e-3)
    assert np.linalg.norm(first - second) > 1


@pytest.mark.parametrize(
    ("observation", "places"),
    [
        (omega(lambda x, y: (x - FIXED[0]) * (x - FIXED[1])), FIXED),
        (omega(lambda x, y: x + y / 0.3), (0.9758, -0.4758)),
    ],
    ids=["a saddle off the attractor", "the two points of a cycle"],
)
@pytest.mark.parametrize("hinted", [True, False])
def test_a_planted_confusion_is_found(observation, places, hinted, monkeypatch):
    knowledge.forget()
    if not hinted:
        # Without periodic points among the samples, the saddle is met only by a proof that stalls on it.
        monkeypatch.setattr(survey, "_MOST_PERIODIC_POINTS", 0)
    proofs = (
        prove(driven(gaussian(60), observation), 0.1),
        rc.prove_embedding(driven(gaussian(9, 0.01), observation)),
    )
    for proof in proofs:
        assert (proof.outcome, proof.witness["kind"]) == ("undecided", "confusion")
        assert sorted(x for x, _ in proof.witness["points"]) == pytest.approx(sorted(places), abs=1e-3)


@pytest.mark.parametrize(
    ("forward", "observation"),
    [
        (lambda x: x, lambda x: x - 0.8 / (1 + ((x - 0.3137) * 1e7) ** 2)),
        (lambda x: x + 5 * (1 - x * x), lambda x: x * x + 0.3 * x * (x * x - 1)),
    ],
    ids=["a narrow spike", "fixed points on the edge"],
)
def test_a_confusion_that_sampling_misses_is_not_proved_away(forward, observation):
    f = driven(gaussian(9, 0.5), omega(observation), rc.systems.from_map(forward, [(-1, 1)]))
    assert prove(f, 0.1).outcome == "undecided"


def test_a_confusion_outside_the_box_does_no_harm():
    blind = omega(lambda x, y: x**2)
    whole = rc.systems.from_map(lambda x, y: (y, 2.5 * y - y**3 + 0.01 * x), [(-2, 2), (-2, 2)])
    half = rc.systems.from_map(lambda x, y: (y, 2.5 * y - y**3 + 0.01 * x), [(0.1, 2), (0.1, 2)])
    refused, proof = (prove(driven(gaussian(50), blind, s), 1e-3) for s in (whole, half))
    assert (refused.outcome, proof.outcome) == ("undecided", "holds")
    assert proof.reason.endswith("whose whole past is in [0.1, 2] × [0.1, 2]")


def test_an_empty_invariant_set_proves_nothing():
    drift = rc.systems.from_map(lambda x, y: (x + 0.01, y / 2), [(0, 1), (0, 1)])
    for proof in (
        prove(driven(gaussian(9), X, drift), 0.1),
        rc.prove_embedding(driven(gaussian(9, 0.01), X, drift)),
    ):
        assert (proof.outcome, proof.witness, proof.certificate) == ("undecided", {"kind": "empty"}, None)


@pytest.mark.parametrize(
    ("reservoir", "kind"),
    [
        (gaussian(5, 1.1), "radius"),
        (rc.LinearReservoir([[0.5]], [0.0]), "forgetting"),
        (rc.LinearReservoir(np.eye(40) / 2, np.ones(40)), "forgetting"),
        (rc.LinearReservoir.haar(50, rng=0), "forgetting"),
    ],
)
def test_a_poor_reservoir_is_blamed(reservoir, kind):
    proof = prove(driven(reservoir), 1e-6)
    assert (proof.outcome, proof.witness["kind"]) == ("undecided", kind)


def test_a_bias_changes_nothing_and_a_leak_is_named():
    plain = gaussian(40)
    biased, leaky = (rc.LinearReservoir(plain.A, plain.C, **more) for more in ({"bias": 1.0}, {"leak": 0.9}))
    assert prove(driven(biased), 1e-3) == prove(driven(plain), 1e-3)
    assert "leak" in prove(driven(leaky), 1e-3).reason


def test_henon_embeds_exactly_at_a_small_radius():
    draws = [driven(gaussian(5 + seed % 16, 0.05, rng=seed)) for seed in range(32)]
    proofs = [rc.prove_embedding(f, jobs=1) for f in draws]
    proved = [(f, proof) for f, proof in zip(draws, proofs, strict=True) if proof.outcome == "holds"]
    assert len(proved) >= 29
    for f, proof in proved[:3]:
        assert proof.resolution == 0
        assert proof.margin == pytest.approx(1 / proof.gain)
        assert_no_pair_contradicts(proof, *f.along(5000, rng=0))


@pytest.mark.parametrize(
    ("f", "kind"),
    [
        # Below the limit of 0.156 that the attractor sets, but above that of the second fixed point.
        (driven(gaussian(20, 0.1)), "radius"),
        (driven(rc.LinearReservoir([[0.001]], [1.0])), "forgetting"),
        (driven(gaussian(8, 0.01), omega(lambda x: x), LOGISTIC), "merging"),
    ],
)
def test_an_exact_embedding_is_not_proved_without_its_conditions(f, kind):
    proof = rc.prove_embedding(f, jobs=1)
    assert (proof.outcome, proof.witness["kind"], proof.certificate) == ("undecided", kind, None)
    assert "prove_resolution" in proof.advice


@pytest.mark.parametrize(
    ("limit", "value"), [("time_limit", 1e-9), ("memory_limit", 1e3), ("memory_limit", 3e6)]
)
def test_a_limit_ends_the_proof_and_leaves_no_trace(limit, value):
    f = driven(gaussian(20), CURVED)
    knowledge.forget()
    stopped = prove(f, 1.0, **{limit: value})
    assert stopped.outcome == "undecided"
    assert limit.replace("_", " ") in stopped.reason
    assert prove(f, 1.0).outcome == "holds"


@pytest.mark.parametrize("checks", [3, 100, 400])
def test_an_interrupt_passes_through_and_leaves_no_trace(monkeypatch, checks):
    f, left = driven(gaussian(20), CURVED), [checks]
    expected = prove(f, 1.0)
    knowledge.forget()

    def interrupt(budget):
        left[0] -= 1
        if not left[0]:
            raise KeyboardInterrupt

    monkeypatch.setattr(Budget, "check_time", interrupt)
    with pytest.raises(KeyboardInterrupt):
        prove(f, 1.0)
    assert prove(f, 1.0) == expected


@pytest.mark.parametrize(
    ("f", "within", "message"),
    [
        (driven(gaussian(3)), 0, "within"),
        (driven(gaussian(3)), float("nan"), "within"),
        (driven(rc.TanhReservoir([[0.5]], [1.0])), 1, "check_synchronization"),
        (driven(gaussian(3), omega(lambda x: np.cos(x)), rc.systems.get("rotation")), 1, "prove_embedding"),
        (driven(gaussian(3), X, rc.systems.get("van-der-pol", substeps=1000)), 1, "256 substeps"),
        (
            driven(gaussian(3), omega(lambda x: x), rc.systems.from_map(lambda x: x, [(0, 1e-200)])),
            1,
            "units",
        ),
    ],
)
def test_what_cannot_be_proved_about_is_refused(f, within, message):
    with pytest.raises(ValueError, match=message):
        prove(f, within)
