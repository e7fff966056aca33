import math

import pytest

from rctheory.claims.studies import STUDIES, conditioning, proofs, thresholds
from rctheory.verdict import plain


@pytest.mark.parametrize("name", STUDIES)
def test_comes_out_as_stated(name):
    study = STUDIES[name]
    measured = study.measurements("quick").items()
    finding = study.conclude({key: plain(measure(seed)) for seed, (key, measure) in enumerate(measured)})
    assert finding.verdict.outcome == "holds", str(finding.verdict)


def test_usable_size_is_where_the_condition_number_meets_the_rank_tolerance():
    def usable(sizes):
        return conditioning.usable_size(sizes, [size / 2 for size in sizes])

    limit = max(n for n in range(1, 100) if n / 2 < -math.log10(n * 2.0**-52))
    assert usable([10, 20, 30, 40]) == str(limit)
    assert usable([2, 4, 6, 8]) == f"about {limit + 1} (extrapolated)"
    assert conditioning.usable_size([2, 4, 6, 8], [0, 0, 0, 0]) == "no limit seen"


def test_a_draw_that_misses_a_promised_embedding_fails_the_thresholds():
    cell = {"system": "rotation", "size": 3, "draws": 5, "immersed": 5, "embedded": 4, "undecided": 0}
    cell |= {"immersed margin": 1.0, "embedded margin": 1.0}
    assert thresholds.STUDY.conclude({"rotation 3": cell}).verdict.outcome == "fails"


def test_only_proofs_count_as_proved_embeddings():
    rows = [
        ["flip", "holds", "proved", 0.1],
        ["flip", "undecided", "sampled", None],
        ["flip", "fails", "sampled", None],
    ]
    verdict = proofs.STUDY.conclude({"flip 0": rows}).verdict
    assert verdict.outcome == "fails"
    assert verdict.reason.startswith("1 of 3 draws")
