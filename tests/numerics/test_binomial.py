import pytest
from scipy.stats import binomtest

from rctheory.numerics.binomial import binomial_interval, upper_bound


@pytest.mark.parametrize(("events", "trials"), [(0, 1), (1, 1), (0, 1000), (3, 10), (9, 10), (375, 1000)])
@pytest.mark.parametrize("confidence", [0.95, 0.5])
def test_agrees_with_inverting_the_binomial_test(events, trials, confidence):
    two_sided, one_sided = (
        binomtest(events, trials, alternative=a).proportion_ci(confidence) for a in ("two-sided", "less")
    )
    assert binomial_interval(events, trials, confidence) == pytest.approx(tuple(two_sided), abs=1e-10)
    assert upper_bound(events, trials, confidence) == pytest.approx(one_sided.high, abs=1e-10)


def test_no_events_in_very_many_trials():
    assert upper_bound(0, 10**11) == pytest.approx(2.995732e-11, rel=1e-6)
