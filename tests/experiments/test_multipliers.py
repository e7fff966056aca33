import numpy as np
import pytest

import rctheory as rc
from rctheory.claims.experiments import multipliers


def test_every_system_s_multipliers_are_learned():
    finding = multipliers.run(0, "default")
    assert finding.verdict.outcome == "holds"
    assert max(row[-2] for row in finding.tables[0].rows) < 1e-5


@pytest.mark.parametrize("name", ["flip", "loxodromic"])
def test_one_readout_for_the_whole_manifold_gives_them_too(name):
    system, rng = rc.systems.get(name), np.random.default_rng(0)
    reservoir = rc.LinearReservoir.haar(9, spectral_radius=0.25, rng=rng)
    f = rc.Synchronization(system, rc.systems.random_observation(system, degree=1, rng=rng), reservoir)
    gradient = multipliers.global_gradient(f, rng)
    for orbit in system.orbits:
        found = multipliers.multipliers_of(orbit, f, [gradient] * orbit.period)
        np.testing.assert_allclose(found, orbit.multipliers, rtol=0.01)


def test_a_readout_that_is_five_percent_off_is_rejected(monkeypatch):
    right = rc.PolynomialReadout.jacobian
    monkeypatch.setattr(rc.PolynomialReadout, "jacobian", lambda self, states: 1.05 * right(self, states))
    assert multipliers.run(0, "quick").verdict.outcome == "fails"
