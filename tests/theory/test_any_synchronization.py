"""Several inputs, a bias, tanh units and systems without an inverse."""

import numpy as np
import pytest
from series_oracle import distance, inverse_map, mp, observe, series

import rctheory as rc

COSINE = rc.TrigObservation([[1]], [1.0], [0.3])


@pytest.mark.parametrize("name", ["skew", "jordan-node", "mixed-periods", "loxodromic"])
@pytest.mark.parametrize("order", [1, 2])
def test_each_term_is_within_its_bound_where_the_inverse_map_outruns_its_rate(name, order):
    """State j of the shift is term j alone. On ``skew`` its slope is about j, though Λ = 1."""
    system = rc.systems.get(name)
    height = rc.PolynomialObservation([[1, 0, 0]], [1.0])
    omega = height if name == "loxodromic" else rc.TrigObservation([[0, 1]], [1.0], [0.0])
    f = rc.Synchronization(system, omega, rc.LinearReservoir.takens(12))
    terms = f.derivative(system.manifold.grid(2500), order).reshape(2500, 12, 2, -1)
    assert (np.linalg.norm(terms, 2, axis=(2, 3)).max(axis=0) <= -np.diff(f.truncation(order).tails)).all()


def test_a_stable_reservoir_whose_float_eigenvalues_are_unstable():
    """The companion matrix of (z − 3/4)²⁰ filters by (1 − 3/(4z))⁻²⁰."""
    A = np.eye(20, k=-1)
    A[0] = -np.poly([0.75] * 20)[1:]
    f = rc.Synchronization(rc.systems.get("rotation"), COSINE, rc.LinearReservoir(A, np.eye(20)[0]), 1e-3)
    exact = mp.re(mp.expj(mp.mpf(2) + 0.3) / (1 - 0.75 * mp.expj(-1)) ** 20)
    assert f.obstacle(1) is None
    assert abs(f([2.0])[0, 0] - exact) <= f.error_bound < 1


def test_several_inputs_and_a_bias_add_up():
    rng = np.random.default_rng(0)
    drawn = rc.LinearReservoir.random(4, inputs=2, spectral_radius=0.4, rng=rng)
    reservoir = rc.LinearReservoir(drawn.A, drawn.C, bias=rng.normal(size=4))
    omega = rc.FormulaObservation(lambda x, y: (np.cos(x), np.cos(x + y + 1)))
    f, point = rc.Synchronization(rc.systems.get("quarter-turn"), omega, reservoir), [0.3, 2.0]
    parts = rc.TrigObservation([[1, 0]], [1], [0]), rc.TrigObservation([[1, 1]], [1], [1])
    exact = (mp.eye(4) - mp.matrix(drawn.A.tolist())) ** -1 * mp.matrix(reservoir.bias.tolist())
    for part, column in zip(parts, drawn.C.T, strict=True):
        exact += series(inverse_map("quarter-turn"), part, rc.LinearReservoir(drawn.A, column), point, 60)
    assert distance(exact, f(point)[0]) <= f.error_bound < 1e-10
    with pytest.raises(ValueError, match="channels"):
        f.truncation()


def contracting(name, leak=1.0):
    system = rc.systems.get(name)
    drawn = rc.TanhReservoir.random(3, bias_scale=0.5, rng=1)
    network = rc.TanhReservoir(
        0.3 * drawn.A / np.linalg.norm(drawn.A, 2), drawn.C, bias=drawn.bias, leak=leak
    )
    return rc.Synchronization(system, rc.systems.random_observation(system, rng=0), network)


def tanh_state(f, name, point):
    psi, network, past = inverse_map(name), f.reservoir, [point]
    for _ in range(90):
        past.append(psi(*past[-1]))
    A, C, bias = (mp.matrix(part.tolist()) for part in (network.A, network.C, network.bias))
    state = mp.zeros(3, 1)
    for visited in reversed(past):
        state += network.leak * (
            (A * state + C * observe(f.observation, visited) + bias).apply(mp.tanh) - state
        )
    return state


@pytest.mark.parametrize(("name", "leak"), [("north-south", 1.0), ("skew", 0.75), ("loxodromic", 1.0)])
def test_a_contracting_tanh_reservoir_has_values_and_slopes_everywhere(name, leak):
    f, step = contracting(name, leak), mp.mpf(10) ** -20
    point = f.system.manifold.sample(1, rng=3)
    along = f.system.manifold.frame(point)[0, :, -1]
    here, there = (
        tanh_state(f, name, [mp.mpf(x) + k * step * d for x, d in zip(point[0], along, strict=True)])
        for k in (0, 1)
    )
    assert distance(here, f(point)[0]) < 1e-12
    assert distance((there - here) / step, f.jacobian(point)[0, :, -1]) < 1e-10


def test_the_states_along_a_run_are_the_values_of_f():
    f = contracting("translation-2")
    points, states = f.along(20, discard=60, rng=0)
    np.testing.assert_allclose(states, f(points), atol=1e-11)


def test_what_is_not_known_is_refused_with_the_check_that_applies():
    x = rc.FormulaObservation(lambda x, y: x)
    in_a_box = rc.Synchronization(rc.systems.get("henon"), x, rc.LinearReservoir.takens(2))
    wild = rc.Synchronization(rc.systems.get("rotation"), COSINE, rc.TanhReservoir([[2.0]], [1.0]))
    for f in (in_a_box, wild):
        with pytest.raises(ValueError, match="check_synchronization"):
            f(f.system.manifold.sample(1, rng=0))
    rough = rc.Synchronization(rc.systems.get("north-south"), COSINE, rc.TanhReservoir([[0.9]], [1.0]))
    assert rough.obstacle(0) is None
    assert "below 0.8" in rough.obstacle(1).advice
    with pytest.raises(ValueError, match="only a linear reservoir"):
        _ = rough.error_bound
    with pytest.raises(ValueError, match="has 2 inputs"):
        rc.Synchronization(rc.systems.get("rotation"), COSINE, rc.LinearReservoir.random(3, inputs=2, rng=0))
