import shlex
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import rctheory as rc


def test_the_interval_holds_the_exact_probability():
    result = rc.estimate("rademacher", 3, 200_000, confidence=0.999)
    assert result.interval[0] < 65 / 128 < result.interval[1]
    assert (result.trials, result.probability) == (200_000, result.failures / 200_000)
    assert "has atoms" in str(result)


@pytest.mark.parametrize("law", ["cantor", stats.laplace(1, 2), stats.Normal()])
@pytest.mark.parametrize("part", ["i", "ii"])
def test_a_regular_law_never_fails(law, part):
    result = rc.estimate(law, 5, 1000, part=part)
    assert (result.failures, result.cause, result.replays) == (0, "", ())
    assert result.interval == pytest.approx((0, 1 - 0.025 ** (1 / 1000)))


@pytest.mark.parametrize(
    ("law", "atom"), [("gamma(0.001)", "0.0"), ("beta(0.01, 0.01)", "1.0"), ("pareto(0.001)", "inf")]
)
def test_atoms_in_float64_are_named_as_the_cause(law, atom):
    result = rc.estimate(law, 2, 1000)
    assert result.failures > 0
    assert "cause is atoms in float64" in result.cause
    assert f"exactly {atom}." in result.cause


def test_a_failure_replays():
    result = rc.estimate("bernoulli", 2, 50, rng=4)
    *_, claim, seed, _, law, _, size, _, draws = shlex.split(result.replays[0]["command"])
    verdict = rc.replay(claim, int(seed), law=law, size=int(size), draws=int(draws))
    assert verdict.reason.startswith(f"{result.failures} of 50 draws fail")
    A, C = verdict.witness["A"], verdict.witness["C"]
    assert np.linalg.det([C, A @ C]) == 0


def test_the_seed_decides_the_draws():
    def failures(rng):
        return rc.estimate("bernoulli", 2, 100_000, rng=rng).failures

    assert failures(1) == failures(1) != failures(2)
    assert failures(np.random.default_rng(1)) == failures(np.random.default_rng(1))


@pytest.mark.parametrize(
    "change",
    [
        {"law": "nonsense"},
        {"size": 0},
        {"size": 10**5},
        {"draws": 10**12},
        {"draws": 2.5},
        {"part": "iii"},
        {"confidence": 1},
        {"jobs": 0},
        {"rng": -1},
    ],
)
def test_bad_arguments_are_named(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        rc.estimate(**{"law": "normal", "size": 2, "draws": 10} | change)


def test_two_laws_of_one_name_do_not_share_a_checkpoint(tmp_path, monkeypatch):
    coin, die = (stats.rv_discrete(values=(np.arange(n), np.full(n, 1 / n))) for n in (2, 4))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", lambda path, missing_ok=False: None)
        first = rc.estimate(coin, 2, 100, checkpoint=tmp_path / "state.json")
    with pytest.raises(ValueError, match=r"unfinished run with .*law"):
        rc.estimate(die, 2, 100, checkpoint=tmp_path / "state.json")
    assert rc.estimate(coin, 2, 100, checkpoint=tmp_path / "state.json") == first


def test_a_law_that_no_command_can_name_replays_from_python():
    law = stats.rv_discrete(name="norm", values=([0, 1], [0.5, 0.5]))
    result = rc.estimate(law, 2, 1e2)
    again = eval(result.replays[0]["command"], {"rc": rc, "law": law})
    assert again.reason.startswith(f"{result.failures} of 100 draws fail")
