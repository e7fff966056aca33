import math

import pytest

import rctheory as rc
from rctheory.claims.studies import STUDIES, conditioning, thresholds


@pytest.mark.parametrize("name", STUDIES)
def test_comes_out_as_stated(name):
    (study,) = rc.verify(effort="quick", only=[name], jobs=1)["studies"]
    assert study["outcome"] == "holds", study["reason"]


def test_usable_size_is_where_the_condition_number_meets_the_rank_tolerance():
    def usable(sizes):
        return conditioning.usable_size(sizes, [size / 2 for size in sizes])

    limit = max(n for n in range(1, 100) if n / 2 < -math.log10(n * 2.0**-52))
    assert usable([10, 20, 30, 40]) == str(limit)
    assert usable([2, 4, 6, 8]) == f"≈{limit + 1}"
    assert conditioning.usable_size([2, 4, 6, 8], [0, 0, 0, 0]) == "no limit seen"


@pytest.mark.parametrize(
    ("size", "found", "undecided", "outcome", "control"),
    [
        (3, 5, 0, "holds", []),
        (3, 4, 0, "fails", []),
        (3, 4, 1, "undecided", []),
        (1, 1, 0, "undecided", ["holds"]),
    ],
)
def test_the_thresholds_need_every_promised_embedding(size, found, undecided, outcome, control):
    cell = {"system": "rotation", "size": size, "draws": 5}
    for key in ("immersed", "embedded"):
        cell |= {key: found, f"{key} margin": 1.0, f"{key} undecided": undecided}
    evidence = thresholds.STUDY.conclude({"rotation": cell})
    assert (evidence.verdict.outcome, [each.outcome for each in evidence.controls]) == (outcome, control)
