"""For each term of the bounds on a synchronization, a case whose true error needs it.

Where the past is cut is free, and so is any model of ψ or tanh that encloses it. These tests cut early, or make
a model wrong by just as much as its remainder says, so that the true error comes close to the bound.
"""

from fractions import Fraction

import numpy as np
import pytest
from model_oracle import assert_encloses, image_of, inverse_of, mp, point_of

import rctheory as rc
from rctheory.numerics.soundness import ROUNDING
from rctheory.proof import maps
from rctheory.proof.atlas import Boxes
from rctheory.proof.budget import Budget
from rctheory.proof.monomials import Monomials, monomials
from rctheory.proof.network import EnclosedNetwork
from rctheory.proof.past import Delays, Past
from rctheory.proof.series import EnclosedSeries, SeriesMethod
from rctheory.proof.tape import Tape
from rctheory.proof.taylor import TANH
from rctheory.theory.echo_state import Contraction, confirm

UNLIMITED = Budget(None, None, 1)
REPELLER, JORDAN = rc.systems.get("north-south"), rc.systems.get("jordan-node")


def box(*centre, half=2.0**-16):
    return Boxes(np.zeros(1), np.array([centre], float), np.full((1, len(centre)), half))


def wave(system, phase, amplitude=1.0):
    """A wave in the last angle."""
    return rc.TrigObservation(np.eye(system.dimension)[-1:], [amplitude], [phase])


def shares(f, source, cell, depth=250):
    model, t = source.models(cell, UNLIMITED)[0], [0] * f.system.dimension
    return assert_encloses(source.basis, model, image_of(f, source, cell, depth), t)


def nudged(function, basis, row, size):
    """Still a model of what ``function`` encloses, but with a coefficient of its first output off by ``size``."""

    def wrong(models):
        result = function(models)
        result[0, row] += size
        result[0, [basis.terms, basis.terms + row]] += size
        return result

    return wrong


def network(f, rate, factor=1.0, delays=None):
    contraction = Contraction(
        rate, np.array([[factor]]), np.array([factor**2 * rate * f.reservoir.leak / f.reservoir.A[0, 0]])
    )
    assert confirm(f.reservoir, contraction)
    source = EnclosedNetwork(f, contraction, UNLIMITED, np.array([[3.0]]))
    source._effects = source._effects[:delays]
    return source


@pytest.mark.parametrize("delays", [1, 4])
@pytest.mark.parametrize(
    ("system", "phase", "row", "least"),
    [(REPELLER, 0, 0, 0.99), (REPELLER, np.pi / 2, 1, 0.85), (JORDAN, np.pi / 2, 1, 0.05)],
    ids=["value", "slope", "overshoot"],
)
def test_the_tail_of_the_series(system, phase, row, least, delays):
    f = rc.Synchronization(system, wave(system, phase, 3.0), rc.LinearReservoir([[0.7]], [1]))
    source = EnclosedSeries.chosen(f, UNLIMITED)
    source._effects = source._effects[:delays]
    assert shares(f, source, box(*[0] * system.dimension), 150)[0, row] > least


def test_the_terms_past_the_last_power_of_each_input():
    both = rc.FormulaObservation(lambda x: (np.cos(x), np.cos(x)))
    f = rc.Synchronization(rc.systems.get("rotation"), both, rc.LinearReservoir([[0.5]], [[1, 1]]))
    source = EnclosedSeries(f, SeriesMethod(), UNLIMITED, np.array([[3.0]]))
    for tails in (source._value_tails[0], source._slope_tails[0]):
        exact = 3 * 2 * 2 * 0.5 ** np.arange(len(tails)) / 2**source.exponent
        assert (exact <= tails).all()
        assert (tails[:20] < 2 * exact[:20]).all()


def test_the_doubt_in_coefficients_that_cancel():
    reservoir = rc.LinearReservoir(np.diag([0.3, 0.3 + 1e-9]), [1, 1])
    f = rc.Synchronization(REPELLER, wave(REPELLER, 1), reservoir)
    source = EnclosedSeries(f, SeriesMethod(precise=True), UNLIMITED, np.array([[1e9, -1e9]]) / 3)
    assert shares(f, source, box(0.3, half=2.0**-30), 70)[0, 0] > 1e-3


def test_a_sum_of_exact_delays_keeps_their_remainders_and_leaves_room_for_rounding():
    f = rc.Synchronization(REPELLER, wave(REPELLER, 0), rc.LinearReservoir([[0]], [1]))
    source = EnclosedSeries(f, SeriesMethod(precise=True), UNLIMITED, np.array([[1 / 3]]))
    basis, terms = source.basis, np.zeros((1, 1, source.basis.rows, 2))
    terms[0, 0, 1], terms[0, 0, basis.terms :, 1] = 0.1, 1e-6
    models = source._sum(Delays(terms, basis.norms(terms), np.ones(2, int), np.zeros((1, 2))))[0]
    assert (models[basis.terms :, 0] >= ROUNDING * models[1, 0]).all()
    assert (models[basis.terms :, 1] >= 1e-5 * models[1, 1]).all()


@pytest.mark.parametrize(
    ("system", "centre", "nudge", "row", "least"),
    [
        (REPELLER, [0], 0, 0, 0.8),
        (REPELLER, [0], 1, 1, 0.8),
        (REPELLER, [0.2], 0, 1, 0.3),
        (JORDAN, [0, 0], 0, 0, 0.1),
        (JORDAN, [0, 0], 1, 1, 0.1),
    ],
    ids=["growth", "growth of the slope", "bending", "overshoot", "overshoot of the slope"],
)
def test_the_errors_of_a_shadowed_orbit(system, centre, nudge, row, least):
    f = rc.Synchronization(system, wave(system, 0), rc.LinearReservoir([[0]], [1]))
    past, cell, psi = (
        Past(f, np.ones(1), 1.26, UNLIMITED, shadowed=True),
        box(*centre, half=2.0**-10),
        inverse_of(system),
    )
    past._psi, past._omega = nudged(past._psi, past.basis, nudge, 1e-7), lambda points: points[-1:].copy()
    models = past.delays(cell, np.ones((16, 3)), UNLIMITED).terms[:, 0, :, 0]

    def orbit(t):
        points = [point_of(cell, t)]
        while len(points) < 16:
            points.append(psi(points[-1]))
        return [point[-1] for point in points]

    assert assert_encloses(past.basis, models, orbit, [1] * system.dimension)[2:, row].max() > least


@pytest.mark.parametrize(("centre", "row"), [(0.5, 0), (0.4, 1)], ids=["steepest", "bent"])
def test_an_implicit_inverse_carries_the_error_of_its_argument(centre, row):
    system, basis = rc.systems.from_formula(lambda x: x + 0.5 * np.sin(x), max_period=0), monomials(1)
    argument = basis.coordinates(np.array([[2 * np.pi * centre]]), np.array([[1e-3]]))
    argument[0, basis.terms] = 1e-6
    model, psi = maps.inverse_map(system)(argument)[:, :, 0], inverse_of(system)
    used = assert_encloses(basis, model, lambda t: psi([t[0] * 1e-3 + 2 * np.pi * centre + 1e-6]), [0])
    assert used[0, row] > 0.2


@pytest.mark.parametrize("order", [1, 2, 5])
@pytest.mark.parametrize(
    ("centre", "half"), [(0, 0.3), (0.4, 0.1), (-0.9, 0.5), (3, 1), (0.7, 1e-9), (30, 1e-9)]
)
def test_the_expansion_of_tanh(order, centre, half):
    basis = Monomials(1, order)
    tape = Tape(basis, 1, lambda x: [x.tape.expand(TANH, x)])
    model = tape(basis.coordinates(np.array([[centre]], float), np.array([[half]], float)))[:, :, 0]
    used = [assert_encloses(basis, model, lambda t: [mp.tanh(centre + half * t[0])], [t]) for t in (-1, 1)]
    assert (order, centre) != (2, 0) or np.max(used) > 0.7


@pytest.mark.parametrize("factor", [0.1, 10])
@pytest.mark.parametrize(("leak", "delays"), [(1, 1), (0.5, 3)])
@pytest.mark.parametrize(
    ("system", "phase", "bias", "row", "least"),
    [
        (REPELLER, 0, 0, 0, 0.8),
        (REPELLER, 0, 0.01, 0, 0.8),
        (REPELLER, np.pi / 2, 0, 1, 0.7),
        (JORDAN, np.pi / 2, 0, 1, 0.05),
    ],
    ids=["value", "bias", "slope", "overshoot"],
)
def test_the_forgotten_past_of_a_network(system, phase, bias, row, least, leak, delays, factor):
    reservoir = rc.TanhReservoir([[1 - 0.3 / leak]], [1], bias=bias, leak=leak)
    f = rc.Synchronization(system, wave(system, phase, 1e-3), reservoir)
    assert shares(f, network(f, 0.7001, factor, delays), box(*[0] * system.dimension), 60)[0, row] > least


def test_a_saturated_network_forgets_a_state_of_size_one():
    f = rc.Synchronization(REPELLER, wave(REPELLER, 0), rc.TanhReservoir([[0.5]], [1], bias=9))
    assert shares(f, network(f, 0.5001, 10), box(0, half=0.5), 20)[0, 0] > 0.99


@pytest.mark.parametrize("factor", [0.1, 10])
@pytest.mark.parametrize(
    ("bias", "nudge", "row", "least"),
    [(0, 0, 0, 0.9), (0, 1, 1, 0.5), (0.3, 0, 1, 0.3)],
    ids=["value", "slope", "curvature"],
)
def test_the_errors_of_each_step_of_a_network(bias, nudge, row, least, factor):
    f = rc.Synchronization(REPELLER, wave(REPELLER, np.pi / 2), rc.TanhReservoir([[0.6]], [1], bias=bias))
    source = network(f, 0.6001, factor)
    source._tanh = nudged(source._tanh, source.basis, nudge, 1e-8)
    assert shares(f, source, box(0.5, half=2.0**-20), 90)[0, row] > least


def test_a_network_is_steeper_at_the_edge_of_a_cell_than_at_its_centre():
    f = rc.Synchronization(REPELLER, wave(REPELLER, np.pi / 2), rc.TanhReservoir([[0.6]], [1], bias=0.4))
    source, cell = network(f, 0.6001), box(0.5, half=0.02)
    source._tanh = nudged(source._tanh, source.basis, 0, 1e-4)
    model, image = source.models(cell, UNLIMITED)[0], image_of(f, source, cell, 90)
    assert max(assert_encloses(source.basis, model, image, [t])[0, 0] for t in (-1, 1)) > 0.7


def test_a_network_whose_polynomial_saturates_where_the_true_state_does_not():
    """The Jacobian at the polynomial is nearly 0, so only the doubt about the slope carries the error."""
    f = rc.Synchronization(REPELLER, wave(REPELLER, 0, 1e-3), rc.TanhReservoir([[0.7]], [1]))
    source, calls = network(f, 0.7001, delays=2), iter([4.0, 0.0])
    tanh = source._tanh
    source._tanh = lambda models: nudged(tanh, source.basis, 0, next(calls))(models)
    assert shares(f, source, box(0), 60)[0, 0] > 0.3


def test_the_products_of_a_network_carry_their_rounding():
    f = rc.Synchronization(REPELLER, wave(REPELLER, 0), rc.TanhReservoir([[0.5]], [1]))
    source = network(f, 0.5001)
    models = np.zeros((source.basis.rows, 2, 1))
    models[0, :, 0] = 0.1, 0.7
    combined = source._combined(np.array([[7e8, -1e8]]), models)[:, 0, 0]
    error = Fraction(combined[0]) - Fraction(0.1) * 7 * 10**8 + Fraction(0.7) * 10**8
    assert 0 < abs(error) <= combined[source.basis.terms]
