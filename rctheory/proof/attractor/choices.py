"""Which window and which readout to prove a bound with. Any choices here are sound."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from rctheory.proof.attractor import bounds, verdicts
from rctheory.proof.attractor.certificate import ResolutionCertificate
from rctheory.proof.attractor.knowledge import knowledge_of, linear_in_a_box
from rctheory.proof.attractor.lemma import Proved
from rctheory.proof.attractor.recall import Readout, Recall, converges
from rctheory.proof.attractor.survey import Confused, Crowded
from rctheory.proof.attractor.verdicts import ROOM, Resolution, Unproved
from rctheory.proof.budget import Budget
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array

# The shares of ‖Δ(last d inputs)‖ that the readout of an embedding may lose, of which the best is taken.
_LOSSES = (0.05, 0.2, 0.5)
_INSTEAD = "use prove_resolution (--within), which works at any radius below 1"


class ResolutionSearch:
    """For a small gain at a resolution of at most ``goal``, or without a goal for the least resolution."""

    def __init__(self, f: Synchronization, goal: float | None, budget: Budget) -> None:
        self._f, self._goal, self._budget, self._known = f, goal, budget, knowledge_of(f)

    def reusing(self, certificate: ResolutionCertificate, stalls: Sequence[Confused]) -> Resolution:
        recall = Recall(linear_in_a_box(self._f), certificate.scales, 1.0, self._budget)
        return self._fitted(recall, self._known.checked(recall.scales, certificate.lemmas[0], self._budget))

    def anew(self, stalls: Sequence[Confused]) -> Resolution:
        """Prove the most promising window that, going by the samples, the reservoir recalls well enough."""
        goal, budget, survey = self._goal, self._budget, self._known.survey(self._budget)
        windows = survey.delays(stalls, budget)
        recall = Recall(linear_in_a_box(self._f), survey.observed.scales, 1.0, budget)
        patient = sum(isinstance(stall, Crowded) for stall in stalls) >= 2
        hopes, failures = {}, []
        for question, ratio in windows.items():
            spreads = np.tile(survey.spreads, (question.length + 1, 1))
            hopes[question] = ratio * recall.closest(spreads, (goal or 0.0) / ratio).error
            if goal is not None and hopes[question] <= goal:
                try:
                    return self._fitted(recall, self._known.proved(question, budget, patient=patient))
                except Unproved as failure:
                    failures.append(failure)
        best = min(hopes, key=hopes.__getitem__)
        if goal is None:
            return self._fitted(recall, self._known.proved(best, budget, patient=patient))
        raise failures[0] if failures else _forgetful(hopes[best], best.length)

    def _fitted(self, recall: Recall, proved: Proved) -> Resolution:
        goal, spreads, ratio = (
            self._goal,
            bounds.rate_and_spreads([proved])[1],
            float(proved.lemma.ratio.upper),
        )
        readout = recall.closest(spreads) if goal is None else recall.smallest(spreads, goal / ROOM / ratio)
        verdict = _certified(self._f, recall.scales, [proved], readout)
        if verdict is None or (verdict.resolution or 0.0) > (goal or math.inf):
            raise _forgetful(verdicts.rounded_up(ratio * readout.error), proved.lemma.question.length)
        return verdict


def embedded(f: Synchronization, budget: Budget, stalls: Sequence[Confused]) -> Resolution:
    """The bound with resolution 0."""
    known, reservoir = knowledge_of(f), linear_in_a_box(f)
    survey = known.survey(budget)
    back = survey.worst(bounds.BACK_STEP, budget)
    if not back.confused and not converges(reservoir, max(back.ratio, 1.0), budget):
        raise _too_slow(max(back.ratio, 1.0))
    d = next(iter(survey.delays(stalls, budget))).length
    # The bounds on a step back are the cheapest, and the likeliest to end the attempt.
    proved = [known.proved(question, budget) for question in bounds.questions(d, exact=True)[::-1]][::-1]
    rate, spreads = bounds.rate_and_spreads(proved)
    try:
        recall = Recall(reservoir, survey.observed.scales, rate, budget)
    except Unproved:
        raise _too_slow(rate) from None
    closest = recall.closest(spreads, _LOSSES[0])
    readouts = [closest, *(recall.smallest(spreads, loss) for loss in _LOSSES if loss > closest.error)]
    best = min(readouts, key=lambda readout: bounds.gain_and_resolution(proved, readout)[0])
    if (verdict := _certified(f, recall.scales, proved, best)) is None:
        reason = (
            f"the reservoir forgets too much: older inputs can hide {closest.error:.3g} times a difference in "
            f"the last {d}, and a proof needs less than 1"
        )
        raise Unproved(reason, f"raise N, lower the spectral radius, or {_INSTEAD}", {"kind": "forgetting"})
    return verdict


def _certified(
    f: Synchronization, scales: Array, proved: Sequence[Proved], readout: Readout
) -> Resolution | None:
    gain, resolution = bounds.gain_and_resolution(proved, readout)
    gain, resolution = verdicts.rounded_up(gain), verdicts.rounded_up(resolution) if len(proved) == 1 else 0.0
    if not math.isfinite(gain + resolution):
        return None
    lemmas = tuple(each.lemma for each in proved)
    certificate = ResolutionCertificate(f, scales.copy(), lemmas, readout.matrix, gain, resolution)
    return verdicts.holds(certificate, proved[0], gain, resolution)


def _forgetful(least: float, delays: int) -> Unproved:
    reason = (
        f"the reservoir forgets too much: it recalls the last {delays} observation{'s' * (delays > 1)} only "
        f"well enough for a resolution of about {least:.2g}"
    )
    advice = (
        "raise N, lower the spectral radius, ask for a coarser resolution, or fit the region to the attractor"
    )
    return Unproved(reason, advice, {"kind": "forgetting", "delays": delays, "resolution": least})


def _too_slow(rate: float) -> Unproved:
    reason = f"a step back can part two orbits {rate:.3g} times, which the reservoir does not outweigh"
    witness = {"kind": "radius", "limit": 1 / rate}
    return Unproved(reason, f"use a spectral radius well below {1 / rate:.2g}, or {_INSTEAD}", witness)
