"""Feeds a claim's own judge with cases from Hypothesis."""

import math
from collections import Counter

import numpy as np
from hypothesis import Phase, event, given, settings, target

import rctheory as rc
from rctheory import strategies
from rctheory.campaign.claim import Control
from rctheory.claims.case import Case

EXAMPLES = 200
KINDS = {(1, "catalogue"), (1, "generated"), (2, "catalogue"), (2, "generated"), (2, "loxodromic")}
KINDS |= {(3, "catalogue"), (3, "generated")}
# Other proofs in three dimensions take seconds each, and are left to the report.
PROVED_KINDS = {kind for kind in KINDS if kind[0] < 3} | {(3, "translation-3")}


def check_claim(claim, kinds=KINDS):
    """No example may fail, on any kind of system, and every control must.

    Examples repeat and are steered towards small margins, so their undecided share is no probability.
    """
    outcomes = Counter()

    def judge(case):
        verdict = claim.verdict(case)
        outcomes[verdict.outcome] += 1
        assert verdict.outcome != "fails", f"{verdict} {case}"
        return verdict

    @settings(max_examples=max(EXAMPLES, settings().max_examples), phases=set(Phase) - {Phase.explain})
    @given(strategies.cases(claim))
    def steered(case):
        verdict = judge(case)
        event(f"{claim.id} {verdict.outcome}")
        if verdict.margin:
            target(-math.log(verdict.margin))

    steered()
    assert outcomes.total() >= EXAMPLES
    for case in one_of_each(claim, kinds):
        judge(case)
    assert outcomes["undecided"] <= outcomes.total() / 10, outcomes
    controls = [kind for kind in claim.kinds().values() if isinstance(kind, Control)]
    assert controls
    assert [kind.name for kind in controls if claim.trial(0, kind)[1].outcome != "fails"] == []


def one_of_each(claim, kinds):
    missing, draws = set(kinds), [stratum.draw for stratum in claim.strata] or [claim.draw]
    for seed in range(3000):
        if not missing:
            return
        case = draws[seed % len(draws)](np.random.default_rng(seed))
        name = case.system.name
        names = {name} if name in ("generated", "loxodromic") else {name, "catalogue"}
        if found := missing & {(case.system.dimension, each) for each in names}:
            missing -= found
            yield case
    raise AssertionError(f"{claim.id} never draws {missing}")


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
