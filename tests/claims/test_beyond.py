import numpy as np
import pytest

import rctheory as rc
from rctheory.claims.beyond import BEYOND, instances, nilpotent, resolution, rough_henon


@pytest.mark.parametrize("entry", BEYOND, ids=lambda entry: entry.id)
def test_each_entry_never_fails_and_holds_at_most_seeds(entry):
    """A proof or a sampled check may be undecided for one draw, so two seeds of three must settle it."""
    settled = 0
    for seed in range(3):
        [found] = rc.verify(effort="quick", only=[entry.id], rng=seed, jobs=1)["beyond"]
        assert found["measurement"] or found["outcome"] != "fails"
        rejected = found["controls"]["rejected"] == found["controls"]["trials"]
        settled += rejected and (found["measurement"] or found["outcome"] == "holds")
        if settled == 2:
            break
    assert settled == 2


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


def test_an_exponent_that_was_not_measured_is_not_shown_as_zero():
    data = {"0.3": [0.3, "undecided", "undecided", None, None, None], "picture": []}
    assert np.isnan(rough_henon.conclude(data).figures[0].panels[0].series[0].y).all()
