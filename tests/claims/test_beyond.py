import numpy as np
import pytest

import rctheory as rc
from rctheory.claims.beyond import BEYOND, instances, nilpotent, resolution, rough_henon


@pytest.mark.parametrize("entry", BEYOND, ids=lambda entry: entry.id)
def test_each_entry_comes_out_as_stated_and_rejects_its_controls(entry):
    [found] = rc.verify(effort="quick", only=[entry.id], jobs=1)["beyond"]
    assert found["controls"]["rejected"] == found["controls"]["trials"]
    assert found["measurement"] or found["outcome"] == "holds"


@pytest.mark.parametrize(
    ("outcomes", "expected"),
    [
        (["holds"] * 9 + ["undecided"], "holds"),
        (["holds"] * 8 + ["undecided"] * 2, "undecided"),
        (["holds"] * 99 + ["fails"], "fails"),
    ],
)
def test_instances_need_enough_proofs_and_no_failure(outcomes, expected):
    assert instances.mostly_proved("name", outcomes, 0.9, "proved").outcome == expected


def test_a_bound_that_is_too_good_is_contradicted():
    """Two delays of x are (x, y/0.3), so the true gain is 1."""
    f = rc.Synchronization(
        rc.systems.get("henon"), rc.systems.load_observation("x"), rc.LinearReservoir.takens(2)
    )
    rng = np.random.default_rng(0)
    assert [resolution.is_contradicted(f, gain, 0, rng) for gain in (0.9, 1.01)] == [True, False]


def test_a_network_that_forgets_is_no_counterexample(monkeypatch):
    monkeypatch.setattr(nilpotent, "A", nilpotent.A / 32)
    assert nilpotent.run(0, "quick").verdict.outcome == "fails"


@pytest.mark.parametrize(
    ("typical", "expected"), [("holds", "holds"), ("fails", "fails"), ("undecided", "undecided")]
)
def test_smoothness_must_change_at_the_known_poles(typical, expected):
    data = {"0.18": [0.18, typical, "fails", 1, 0.9, 1.26], "picture": []}
    assert rough_henon.conclude(data).verdict.outcome == expected
