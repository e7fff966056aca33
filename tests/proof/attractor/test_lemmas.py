"""The bounds about the system alone, against pairs of points whose ratio is known."""

from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from attractor_cases import CURVED, HENON, X, driven, escaping_orbits, exact, gaussian, observed, unlimited
from scipy.spatial import KDTree

import rctheory as rc
from rctheory.proof.atlas import FLAT, Boxes
from rctheory.proof.attractor import bounds
from rctheory.proof.attractor.knowledge import knowledge_of
from rctheory.proof.attractor.recall import Readout
from rctheory.proof.attractor.window import Question, Window, WindowCover, basis_of
from rctheory.proof.tree import Tree

GRID = np.array(list(product((-1, -0.875, 0, 0.875, 1), repeat=2)))


def pair_bound(forward, order, centres, halves):
    """The bound on ‖Δu‖/‖Δφ(u)‖ for two cells, and its least square at a grid of their points."""
    system = rc.systems.from_map(forward, [(-4, 4), (-4, 4)])
    window = Window(observed(system, X), Question("start", "end", 2), order)
    boxes = Boxes(np.full(2, FLAT), np.array(centres, float), np.array(halves, float))
    found = WindowCover(window, unlimited(), Tree(boxes)).bound(np.array([[0, 1]]), 1e100, crossing=True)[1]
    points = [exact(boxes.centres[side] + GRID * boxes.halves[side]) for side in range(2)]
    images = [np.stack(forward(*side.T), axis=1) for side in points]
    starts, ends = (np.square(first[:, None] - second).sum(axis=2) for first, second in (points, images))
    return Fraction(found.bounds.item()), min(starts[ends > 0] / ends[ends > 0])


MAPS = {
    "the fit": lambda x, y: (3 * x + y, y / 8),
    "the curvature": lambda x, y: (x**2, y / 64),
    "the short side": lambda x, y: (x / 64, 32 * y**2),
    "the remainder": lambda x, y: (x**5, y / 64),
    "the offset": lambda x, y: (8 * x**3 - 6 * x, y / 64),
}
PAIRS = {
    "same": ([(0, 0), (0, 0)], [(1, 0.125), (1, 0.125)]),
    "touching": ([(0.5, 0), (-0.125, 0.125)], [(0.5, 0.125), (0.125, 0.25)]),
    "touching, reversed": ([(-0.125, 0.125), (0.5, 0)], [(0.125, 0.25), (0.5, 0.125)]),
    "near": ([(0.75, 0.5), (0, 0)], [(0.25, 0.125), (0.25, 0.125)]),
    "far": ([(0.5, 1), (-0.5, -1)], [(2.0**-6, 2.0**-6)] * 2),
}


@pytest.mark.parametrize("term", MAPS)
@pytest.mark.parametrize("lie", PAIRS)
def test_the_bound_on_a_pair_is_below_the_exact_ratio_and_near_it(term, lie):
    bound, least_square = pair_bound(MAPS[term], 3, *PAIRS[lie])
    assert least_square / 100 < bound**2 <= least_square


def test_the_fit_makes_the_bound_tight_on_small_cells():
    cells = [(0.75, 0.25), (0.75 + 2.0**-9, 0.25)], [(2.0**-10, 2.0**-10)] * 2
    bound, least_square = pair_bound(lambda x, y: (1 - 3 * x**2 / 2 + y, x / 4), 3, *cells)
    assert 0.9 * least_square < bound**2 <= least_square


def test_the_model_of_a_flow_is_that_of_its_runge_kutta_map():
    flow = rc.systems.from_flow(lambda x, y: (y, x * y - x**3), 0.75, 2, region=[(-2, 2), (-2, 2)])
    window, h = Window(observed(flow, X, [0.1]), Question("inputs", "end", 2), 4), Fraction(3, 8)
    models = window.models(
        Boxes(np.array([FLAT]), np.array([[0.5, 0.25]]), np.full((1, 2), 0.125)), unlimited()
    )
    basis = basis_of(2, 4)

    def field(u):
        return np.array([u[1], u[0] * u[1] - u[0] ** 3])

    for t in exact(GRID[[0, 4, 12, 20]]):
        start = u = exact([0.5, 0.25]) + t / 8
        for _ in range(2):
            first = field(u)
            second = field(u + h / 2 * first)
            third = field(u + h / 2 * second)
            u = u + h / 6 * (first + 2 * second + 2 * third + field(u + h * third))
        values = exact(models[0, :, : basis.terms]) @ (t ** basis.exponents.astype(object)).prod(axis=1)
        truth = np.array([u[0] * Fraction(0.1), start[0] * Fraction(0.1), *u])
        assert (abs(values - truth) <= models[0, :, basis.terms]).all()
    assert models[0, :, basis.terms].max() < 1e-4


def histories(length):
    """Windows of orbits in Hénon's invariant set, the newest point first."""
    path = HENON.settled_trajectory(30_000, rng=0)
    windows = np.lib.stride_tricks.sliding_window_view(path, length, axis=0).swapaxes(1, 2)
    return np.concatenate([windows, escaping_orbits(length)])[:, ::-1]


@pytest.mark.parametrize(("observation", "d", "looseness"), [(X, 2, 1.3), (CURVED, 3, 4), (CURVED, 4, 4)])
def test_the_delays_bound_the_closest_pairs(observation, d, looseness):
    known = knowledge_of(driven(gaussian(3), observation))
    proved, orbits = known.proved(Question("inputs", "end", d), unlimited()), histories(d)
    inputs = observation(orbits.reshape(-1, 2)).reshape(-1, d) * known.survey(unlimited()).observed.scales
    gaps, others = KDTree(inputs).query(inputs, [2, 3, 4])
    ratios = np.linalg.norm(orbits[:, None, 0] - orbits[others, 0], axis=2)[gaps > 1e-9] / gaps[gaps > 1e-9]
    assert 1 / looseness < ratios.max() * proved.lemma.stretch <= 1
    # The orbits that are about to leave the box reach farthest.
    assert np.ptp(inputs) <= proved.spreads.item() < 1.1 * np.ptp(inputs)


def four_lemmas():
    known = knowledge_of(driven(gaussian(3)))
    return [known.proved(question, unlimited()) for question in bounds.questions(2, exact=True)]


def test_older_inputs_differ_by_no_more_than_their_bound():
    (rate, spreads), inputs = bounds.rate_and_spreads(four_lemmas()), histories(6)[:, :, 0]
    gaps, others = KDTree(inputs[:, :2]).query(inputs[:, :2], [2, 3, 4])
    growth = (abs(inputs[:, None] - inputs[others])[gaps > 1e-9] / gaps[gaps > 1e-9, None]).max(axis=0)
    allowed = spreads[np.minimum(np.arange(6), 2), 0] * rate ** np.arange(6)
    assert (growth <= allowed).all()
    assert (growth[:3] > allowed[:3] / 3).all()
    # A step back stretches the stable direction of the second fixed point by 1/0.092.
    assert 10.87 < rate < 13.2


def test_the_lemmas_combine_as_in_exact_arithmetic():
    stretches, readout = (0.3, 0.07, 0.11, 1.7), Readout(np.eye(2), norm=7.1, error=0.6, noisy=False)
    proved = [
        replace(x, lemma=replace(x.lemma, stretch=s)) for x, s in zip(four_lemmas(), stretches, strict=True)
    ]
    (present, start, back, last), (norm, error) = 1 / exact(stretches), exact([7.1, 0.6])
    rate, spreads = bounds.rate_and_spreads(proved)
    gain, resolution = bounds.gain_and_resolution(proved, readout)
    found = [rate, *spreads[:, 0], gain, *bounds.gain_and_resolution(proved[:1], readout)]
    truth = [back, 1, 1 / Fraction(rate), start * last / Fraction(rate) ** 2, present * norm / (1 - error)]
    for bound, value in zip(found, [*truth, present * norm, present * error], strict=True):
        assert value <= bound <= value * (1 + 1e-12)
    assert resolution == 0
    assert bounds.gain_and_resolution(proved, replace(readout, error=1.0))[0] == np.inf
