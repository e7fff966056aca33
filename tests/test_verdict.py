import dataclasses
import json

import numpy as np
import pytest

from rctheory import Basis, Outcome, Verdict


def verdict(outcome, basis):
    return Verdict(
        outcome, Outcome(outcome), Basis(basis), f"it {outcome}", witness={"of": outcome}, advice="try"
    )


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([("holds", "proved"), ("holds", "proved")], ("holds", "proved")),
        ([("holds", "proved"), ("holds", "sampled")], ("holds", "sampled")),
        ([("holds", "proved"), ("undecided", "sampled")], ("undecided", "sampled")),
        ([("holds", "proved"), ("fails", "sampled"), ("undecided", "sampled")], ("fails", "sampled")),
        ([("fails", "proved"), ("fails", "sampled")], ("fails", "proved")),
    ],
)
def test_conjunction(parts, expected):
    whole = Verdict.all_of("whole", [verdict(*part) for part in parts])
    assert (whole.outcome, whole.basis) == expected
    assert whole.witness == (None if whole.outcome == "holds" else {"of": whole.outcome})


def test_is_frozen_and_has_no_truth_value():
    with pytest.raises(dataclasses.FrozenInstanceError):
        verdict("fails", "proved").outcome = Outcome.HOLDS
    with pytest.raises(TypeError, match="no truth value"):
        bool(verdict("holds", "proved"))


def test_an_undecided_verdict_must_say_what_to_try():
    with pytest.raises(ValueError, match="advice"):
        Verdict("x", Outcome.UNDECIDED, Basis.SAMPLED, "unknown")


def test_becomes_strict_json():
    odd = Verdict("x", Outcome.FAILS, Basis.PROVED, "r", np.inf, {"at": np.array([1j, np.nan])})
    data = json.loads(json.dumps(odd.to_dict(), allow_nan=False))
    assert (data["margin"], data["witness"]) == (None, {"at": [[0, 1], [None, 0]]})
