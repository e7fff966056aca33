"""Feeds a claim's own judgement with cases from Hypothesis."""

from collections import Counter

from hypothesis import event, given, settings
from hypothesis import strategies as st

import rctheory as rc
from rctheory import strategies
from rctheory.claims.case import DEGREES, Case
from rctheory.claims.claim import claim_outcome
from rctheory.claims.stack import Stack


@st.composite
def cases(draw, domain):
    system = draw(strategies.systems(domain.systems))
    (min_size, max_size), (min_radius, max_radius) = domain.sizes(system), domain.radii(system)
    reservoirs = strategies.reservoirs(
        min_size=min_size,
        max_size=max_size,
        min_radius=min_radius,
        max_radius=max_radius,
        families=domain.families,
    )
    observations = strategies.observations(system, min_degree=min(DEGREES), max_degree=max(DEGREES))
    return Case(system, draw(observations), draw(reservoirs), draw(strategies.seeds()))


def stacks(max_size):
    return st.builds(
        Stack.draw, strategies.regular_laws(), st.integers(1, max_size), st.just(20), strategies.seeds()
    )


def check_claim(claim, share=1.0):
    """No case may fail, and at most 2% may be undecided. ``share`` scales the profile's number of examples."""
    outcomes = Counter()

    @settings(max_examples=round(settings().max_examples * share))
    @given(cases(claim.domain))
    def judge(case):
        verdict = claim.judge(case)
        event(f"{claim.id} {verdict.outcome}")
        outcomes[verdict.outcome] += 1
        assert verdict.outcome != "fails", str(verdict)

    judge()
    assert claim_outcome(outcomes.total(), outcomes["fails"], outcomes["undecided"]) == "holds", outcomes


def plain_case(name="north-south", size=4, radius=0.4, observation=None):
    system = rc.systems.get(name)
    reservoir = rc.LinearReservoir.haar(size, spectral_radius=radius, rng=1)
    return Case(system, observation or rc.systems.random_observation(system, rng=2), reservoir, 3)


def spoil_derivative(monkeypatch, order, change):
    """Make every synchronization return ``change(true values)`` for this order."""
    true = rc.Synchronization.derivative

    def spoiled(f, points, order_asked=None, **options):
        order_asked = options.pop("order", order_asked)
        values = true(f, points, order_asked, **options)
        return change(values) if order_asked == order else values

    monkeypatch.setattr(rc.Synchronization, "derivative", spoiled)
