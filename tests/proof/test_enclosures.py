"""Whole synchronizations lie in their Taylor models, for any system, reservoir, cell and point of it."""

import math

import numpy as np
import pytest
from hypothesis import given, settings, target
from hypothesis import strategies as st
from model_oracle import assert_encloses, image_of

import rctheory as rc
from rctheory.proof.atlas import Boxes
from rctheory.proof.budget import Budget
from rctheory.proof.network import EnclosedNetwork
from rctheory.proof.series import EnclosedSeries, SeriesMethod
from rctheory.reservoirs.families import FAMILIES, family_member

UNLIMITED = Budget(None, None, 1)
SEEDS = st.integers(0, 2**32)


def quickly(examples):
    """A share of the profile's examples, since each takes thousands of operations in mpmath."""
    return settings(max_examples=max(examples, examples * settings().max_examples // 100), deadline=None)


def check(f, source, data, decay):
    """The largest share of a remainder that is used at one point of one cell."""
    q, on_sphere = f.system.dimension, isinstance(f.system.manifold, rc.systems.Sphere)

    def row(entries, label):
        return np.array([data.draw(st.lists(entries, min_size=q, max_size=q), label=label)])

    pole = data.draw(st.sampled_from([1.0, -1.0]), label="pole") if on_sphere else 0.0
    scale = data.draw(st.integers(4, 22), label="scale")
    box = Boxes(
        np.array([pole]), row(st.floats(0, 1), "centre"), 2.0 ** -(scale + row(st.integers(0, 3), "shape"))
    )
    model = source.models(box, UNLIMITED)[0]
    depth = f.reservoir.size + math.ceil(math.log(1e-26) / math.log(max(decay, 0.1) * f.system.growth.rate))
    t = row(st.sampled_from([1, -1, 0.5, 0]), "point")[0].tolist()
    assert np.isfinite(model).all()
    assert scale < 14 or model[:, source.basis.terms].max() < 1e-3
    return float(assert_encloses(source.basis, model, image_of(f, source, box, depth), t).max())


@pytest.mark.parametrize(
    ("dimension", "sphere", "examples"), [(1, False, 8), (2, False, 15), (2, True, 5), (3, False, 8)]
)
def test_the_series_on_generated_systems(dimension, sphere, examples):
    @quickly(examples)
    @given(
        SEEDS, st.sampled_from(FAMILIES), st.integers(1, 7), st.floats(0.05, 0.5), st.booleans(), st.data()
    )
    def enclosed(seed, family, size, share, shadowed, data):
        rng = np.random.default_rng(seed)
        system = rc.systems.random(dimension, rng=rng, sphere=sphere)
        reservoir = family_member(family, size, "normal", share / system.growth.rate, rng)
        f = rc.Synchronization(system, rc.systems.random_observation(system, rng=rng), reservoir)
        whitening = EnclosedSeries.chosen(f, UNLIMITED).whitening
        source = EnclosedSeries(f, SeriesMethod(shadowed=shadowed), UNLIMITED, whitening)
        target(check(f, source, data, reservoir.spectral_radius))

    enclosed()


@pytest.mark.parametrize(("dimension", "sphere"), [(1, False), (2, False), (2, True), (3, False)])
def test_tanh_reservoirs_on_generated_systems(dimension, sphere):
    @quickly(4)
    @given(SEEDS, st.integers(1, 4), st.sampled_from([1.0, 0.9]), st.data())
    def enclosed(seed, size, leak, data):
        rng = np.random.default_rng(seed)
        system, A = rc.systems.random(dimension, rng=rng, sphere=sphere), rng.normal(size=(size, size))
        A *= 0.3 / np.linalg.norm(A, 2)
        reservoir = rc.TanhReservoir(A, rng.uniform(-1, 1, size), bias=rng.normal(size=size) / 2, leak=leak)
        f = rc.Synchronization(system, rc.systems.random_observation(system, rng=rng), reservoir)
        target(check(f, EnclosedNetwork(f, f.contraction, UNLIMITED), data, 0.37))

    enclosed()


@pytest.mark.parametrize("kind", [rc.LinearReservoir, rc.TanhReservoir])
def test_two_inputs_in_unlike_units_on_a_map_whose_inverse_is_implicit(kind):
    arnold = rc.systems.from_formula(lambda x: x + 0.125 + 0.25 * np.sin(x), max_period=0)
    both = rc.FormulaObservation(lambda x: (np.cos(x), 1000 * np.sin(2 * x)))
    f = rc.Synchronization(arnold, both, kind([[0.1, 0.2], [-0.1, 0]], [[0.5, 1e-4], [-0.2, 3e-4]]))
    linear = kind is rc.LinearReservoir
    source = EnclosedSeries.chosen(f, UNLIMITED) if linear else EnclosedNetwork(f, f.contraction, UNLIMITED)
    for centre, half in [(0.52, 0.02), (0.1, 2.0**-10), (0.3, 2.0**-24)]:
        box = Boxes(np.zeros(1), np.array([[centre]]), np.array([[half]]))
        model = source.models(box, UNLIMITED)[0]
        assert_encloses(source.basis, model, image_of(f, source, box, 40), [1])
    assert model[:, source.basis.terms].max() < 1e-8
