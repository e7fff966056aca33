import pytest
from claim_checks import check_claim

import rctheory as rc
from rctheory.claims.enumeration import LARGEST_ENUMERATED, failure_probability
from rctheory.claims.stack import Stack
from rctheory.claims.statements.prop_4_4_i import CLAIM
from rctheory.numerics.binomial import binomial_interval

pytestmark = pytest.mark.claim("prop-4.4-i")


def test_holds_on_generated_stacks():
    check_claim(CLAIM, kinds=())


@pytest.mark.parametrize(
    ("law", "size"), [(law, n) for law, most in LARGEST_ENUMERATED.items() for n in range(1, most + 1)]
)
def test_atomic_laws_fail_as_often_as_enumeration_says(law, size):
    failures = int((~CLAIM.holds(Stack.draw(rc.as_law(law), size, 20_000, 0))).sum())
    low, high = binomial_interval(failures, 20_000, 1 - 1e-6)
    assert low <= failure_probability(law, size, resolvents=False) <= high


def test_float64_is_right_when_small_and_wrong_when_large():
    small, large = (Stack.draw(rc.as_law("uniform-positive"), size, 20, 0) for size in (2, 30))
    assert CLAIM.holds_in_float64(small).all()
    assert not CLAIM.holds_in_float64(large).any()
