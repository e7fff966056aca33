"""Echo state verdicts against closed forms, simulation and the corners of the box of slopes."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import rctheory as rc
from rctheory.numerics.ball import Ball
from rctheory.theory import echo_state, echo_state_search
from rctheory.theory.echo_state import Contraction, confirm, contraction_certificate
from rctheory.theory.echo_state_witness import _enclosed_jacobian, enclose_cycle

NILPOTENT = np.array([[6.0, -3], [12, -6]])


def verdict(network):
    return rc.check_reservoir(network).part("echo-state")


def gap_after(network, level, states, steps=400):
    """The distance between two runs under a constant input, stepped by the formula."""
    x = np.array(states)
    for _ in range(steps):
        field = x @ network.dense_A.T + network.C @ level + network.bias
        x = (1 - network.leak) * x + network.leak * np.tanh(field)
    return np.ptp(x, axis=0).max()


@pytest.mark.parametrize("density", [1, 0.1])
def test_networks_of_100_are_proved_far_beyond_the_norm(density):
    networks = [rc.TanhReservoir.random(100, density=density, spectral_radius=0.7, rng=s) for s in range(4)]
    assert all(network.contraction > 1.2 for network in networks)
    assert {(part.outcome, part.basis) for part in map(verdict, networks)} == {("holds", "proved")}


@pytest.mark.parametrize("leak", [1, 0.3, [0.2, 0.4, 0.6, 0.8, 1]])
@pytest.mark.parametrize("seed", range(3))
def test_the_rate_bounds_every_corner_of_the_slopes(seed, leak):
    network = rc.TanhReservoir.random(5, spectral_radius=0.4, leak=leak, rng=seed)
    found, leak = contraction_certificate(network), np.full(5, leak)
    R = found.factor
    steps = [
        np.diag(1 - leak) + (leak * on)[:, None] * network.A for on in itertools.product([0, 1], repeat=5)
    ]
    worst = max(np.linalg.norm(R @ step @ np.linalg.inv(R), 2) for step in steps)
    assert found.rate - 0.1 < worst <= found.rate < 1
    assert not confirm(network, replace(found, rate=0.999 * worst))
    assert [found.upper, found.lower] == pytest.approx(np.linalg.svd(R)[1][[0, -1]], rel=1e-5)


@pytest.mark.parametrize(
    ("weight", "leak", "outcome"),
    [
        (0.999, 1, "holds"),
        (1.01, 1, "fails"),
        (-1.01, 1, "fails"),
        (-2.9, 0.5, "holds"),
        (-3.1, 0.5, "fails"),
    ],
)
def test_one_unit_is_decided_up_to_its_true_limits(weight, leak, outcome):
    """It forgets exactly when −(2 − leak)/leak ≤ weight ≤ 1."""
    part = verdict(rc.TanhReservoir([[weight]], [1], leak=leak))
    assert (part.outcome, part.basis) == (outcome, "proved")


@pytest.mark.parametrize(
    ("network", "finding"),
    [
        (rc.TanhReservoir(NILPOTENT, [1, 1]), "two resting states"),
        (rc.TanhReservoir(-NILPOTENT, [1, 1]), "cycle of period 2"),
        (rc.TanhReservoir(NILPOTENT, [1, 2], bias=[30, 60], leak=[0.3, 0.9]), "input -30, it has two"),
        (rc.TanhReservoir([[1, -0.5], [0.5, 1]], [1, 0], bias=[0, 0.01]), "unstable resting state"),
        (rc.TanhReservoir.random(60, density=0.2, spectral_radius=2.5, rng=0), "it has"),
    ],
)
def test_a_failure_has_two_runs_that_stay_apart(network, finding):
    part = verdict(network)
    assert (part.outcome, part.basis) == ("fails", "proved")
    assert finding in part.reason
    assert gap_after(network, part.witness["input"], part.witness["states"]) > 0.01


def test_no_certificate_is_contradicted_by_a_search_for_two_attractors():
    """Each network is put at the edge of what is proved. A little further out, the search does succeed."""
    rng, found_outside = np.random.default_rng(0), 0
    for size in [2, 3, 4] * 4:
        A, leak = 9 * rng.normal(size=(size, size)), rng.choice([1, 0.5])
        scale = verdict(rc.TanhReservoir(A, np.eye(size), leak=leak)).witness["provable_scale"]
        inside, outside = (rc.TanhReservoir(s * scale * A, np.eye(size), leak=leak) for s in (1, 1.5))
        assert verdict(inside).outcome == "holds"
        starts = rng.uniform(-1, 1, (30, size))
        assert gap_after(inside, np.zeros(size), starts, 1500) < 1e-3
        found_outside += gap_after(outside, np.zeros(size), starts) > 0.01
    assert found_outside >= 6


def test_an_undecided_verdict_names_a_radius_that_is_then_proved():
    network = rc.TanhReservoir.random(50, density=0.2, spectral_radius=0.95, leak=0.6, rng=1)
    part = verdict(network)
    radius = part.witness["provable_radius"]
    assert part.outcome == "undecided"
    assert f"spectral radius of {int(radius * 1000) / 1000:g}" in part.advice
    assert 0.6 < radius < 0.95
    assert verdict(network.rescaled(radius)).outcome == "holds"


def test_units_of_very_different_scales_are_balanced():
    drawn, scales = rc.TanhReservoir.random(10, spectral_radius=0.5, rng=0), np.geomspace(1, 1e6, 10)
    assert contraction_certificate(rc.TanhReservoir(drawn.A * scales / scales[:, None], drawn.C)).rate < 0.9
    assert verdict(rc.TanhReservoir(1e30 * np.eye(10, k=-1), drawn.C)).outcome == "holds"


def test_large_networks_take_the_sparse_routes(monkeypatch):
    network = rc.TanhReservoir.random(60, density=0.1, spectral_radius=0.99, rng=0)
    peak = echo_state_search.CircleCriterion(network).peak
    monkeypatch.setattr(echo_state_search, "_DENSE_SIZE", 10)
    assert echo_state_search.CircleCriterion(network).peak == pytest.approx(peak, rel=1e-3)
    monkeypatch.setattr(echo_state, "MAX_CERTIFICATE_SIZE", 10)
    small = network.rescaled(verdict(network).witness["provable_radius"])
    assert sparse.issparse(small.A)
    assert "ρ(|A|) ≤ 0.98" in verdict(small).reason


def test_claims_that_are_false_or_malformed_are_not_confirmed():
    one = np.ones(1)
    assert not confirm(rc.TanhReservoir([[0.5]], [1]), Contraction(0.5, np.eye(1), one))
    assert not confirm(rc.TanhReservoir([[1.1]], [1]), Contraction(1.2, np.eye(1), one))
    assert not confirm(rc.TanhReservoir([[0.1]], [1]), Contraction(0.9, np.eye(2), one))
    assert not confirm(rc.TanhReservoir([[0.1]], [1]), Contraction(0.9, np.nan * np.eye(1), one))


def test_a_resting_state_is_enclosed_only_where_it_exists():
    """x = tanh(2x + b) loses two of its three solutions at |b| = 0.53284."""
    near, past = (rc.TanhReservoir([[2]], [1], bias=bias) for bias in (0.5328, 0.5329))
    rest = enclose_cycle(near, np.zeros(1), np.array([[-0.72]]))
    ends = np.array([rest.lower.item(), rest.upper.item()], np.longdouble)
    assert np.prod(np.tanh(2 * ends + 0.5328) - ends) < 0
    lost = enclose_cycle(past, np.zeros(1), np.array([[-0.72]]))
    assert lost is None or lost.lower > 0


def test_a_point_that_only_nearly_rests_is_not_enclosed(monkeypatch):
    monkeypatch.setattr("rctheory.theory.echo_state_witness._newton", lambda _, level, guess: guess)
    assert enclose_cycle(rc.TanhReservoir([[2]], [1], bias=0.5329), np.zeros(1), np.array([[-0.72]])) is None


def test_the_jacobian_at_a_resting_state_covers_its_whole_enclosure():
    network = rc.TanhReservoir([[2]], [1], leak=0.5)
    middle, error = _enclosed_jacobian(network, np.zeros(1), Ball([0.3], 0.01))
    assert all(abs(network.jacobian([x], 0) - middle) <= error < 0.05 for x in (0.2901, 0.3099))


@pytest.mark.parametrize(("weight", "outcome"), [(0.9, "holds"), (-1.1, "fails")])
def test_a_linear_reservoir_forgets_when_it_is_stable(weight, outcome):
    assert verdict(rc.LinearReservoir([[weight]], [1])).outcome == outcome
