import numpy as np
import pytest

import rctheory as rc
from rctheory.claims.experiments import multipliers


def test_local_readouts_learn_every_multiplier_but_one_readout_is_judged():
    evidence = multipliers.run(0, "default")
    far, near = np.transpose([row[-2:] for row in evidence.tables[0].rows])
    assert np.median(near) < 1e-6
    assert near.max() < 1e-3
    assert evidence.verdict.margin == multipliers.LIMIT - far.max()


@pytest.mark.parametrize("name", ["flip", "loxodromic"])
def test_one_readout_for_the_whole_manifold_gives_them_for_most_draws(name):
    system, errors = rc.systems.get(name), []
    for rng in np.random.default_rng(0).spawn(5):
        reservoir = rc.LinearReservoir.haar(9, spectral_radius=0.25, rng=rng)
        f = rc.Synchronization(system, rc.systems.random_observation(system, degree=1, rng=rng), reservoir)
        gradient = multipliers.global_gradient(f, rng)
        for orbit in system.orbits:
            found = multipliers.multipliers_of(orbit, f, [gradient] * orbit.period)
            errors.append(np.abs(found / orbit.multipliers - 1).max())
    assert np.median(errors) < 0.01


def test_a_readout_that_is_five_percent_off_is_rejected(monkeypatch):
    right = rc.FourierReadout.jacobian
    monkeypatch.setattr(rc.FourierReadout, "jacobian", lambda self, states: 1.05 * right(self, states))
    assert multipliers.run(0, "quick").verdict.outcome == "fails"
