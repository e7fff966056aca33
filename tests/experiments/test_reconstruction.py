import numpy as np
import pytest

from rctheory import LinearReservoir
from rctheory.claims.experiments import reconstruction


@pytest.mark.parametrize("seed", [0, 1])
def test_x_rebuilds_every_attractor_and_z_does_not_rebuild_lorenz(seed):
    finding = reconstruction.run(seed, "quick")
    found = {row[0]: row[3] for row in finding.tables[0].rows}
    assert found.pop("Lorenz through z") == "fails"
    assert list(found.values()) == ["holds"] * 7
    assert finding.verdict.outcome == "holds"
    assert [len(figure.panels) for figure in finding.figures] == [2, 2, 2]


def test_the_control_s_witness_is_a_pair_of_mirror_images():
    first, second = reconstruction.run(0, "quick").controls[0].witness["points"]
    np.testing.assert_allclose(first * [-1, -1, 1], second, atol=0.5)


def test_a_reservoir_without_memory_is_rejected(monkeypatch):
    def forgetful(size, rng):
        return LinearReservoir(np.zeros((size, size)), rng.normal(size=size))

    monkeypatch.setattr(reconstruction, "_reservoir", forgetful)
    assert reconstruction.run(0, "quick").verdict.outcome == "fails"
