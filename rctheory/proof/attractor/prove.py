"""Prove that the states of a linear reservoir determine the point of an invariant set."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence

import numpy as np

from rctheory.proof.attractor import bounds, verdicts
from rctheory.proof.attractor.certificate import ResolutionCertificate
from rctheory.proof.attractor.knowledge import knowledge_of, linear_in_a_box, subject
from rctheory.proof.attractor.lemma import Proved
from rctheory.proof.attractor.recall import Readout, Recall, converges
from rctheory.proof.attractor.survey import Confused, Crowded
from rctheory.proof.attractor.verdicts import ROOM, Resolution, Unproved
from rctheory.proof.budget import MEMORY_LIMIT, TIME_LIMIT, Budget
from rctheory.proof.envelope import Certificate
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array, positive_number

# The shares of ‖Δ(last d inputs)‖ that the readout of an embedding may lose, of which the best is taken.
_LOSSES = (0.05, 0.2, 0.5)


def prove_resolution(
    f: Synchronization,
    within: float | None = None,
    *,
    certificate: Certificate | str | os.PathLike[str] | None = None,
    time_limit: float | None = TIME_LIMIT,
    memory_limit: float | None = MEMORY_LIMIT,
    jobs: int | None = None,
    progress: bool | None = None,
) -> Resolution:
    """Prove dist(m, m′) ≤ gain·‖x − x′‖ + resolution, with a resolution of at most ``within`` and a small gain.

    Here x and x′ are the states of a linear reservoir at the present points m and m′ of any two orbits whose whole
    past is in the system's box. Without ``within``, the resolution is the least that can be proved.

    The part about the system and observation is proved once in a process, and serves every reservoir. It can also
    be taken from the ``certificate`` of another reservoir, or its file, and is then rechecked. An undecided
    verdict says whether the reservoir forgets too much or the observation confuses points. The limits are those of
    ``prove_embedding``. See docs/attractors.md for the argument.

    >>> import rctheory as rc
    >>> henon, x = rc.systems.get("henon"), rc.FormulaObservation(lambda x, y: x)
    >>> proof = prove_resolution(rc.Synchronization(henon, x, rc.LinearReservoir.random(50, rng=0)), within=1e-6)
    >>> print(proof.outcome, proof.basis, proof.resolution <= 1e-6)
    holds proved True
    >>> print(prove_resolution(rc.Synchronization(henon, x, rc.LinearReservoir.random(5, rng=0)), within=1e-6))
    resolution is undecided: the reservoir forgets too much: ...
    """
    reservoir, budget = linear_in_a_box(f), Budget(time_limit, memory_limit, jobs, progress)
    goal = None if within is None else positive_number("within", within)
    given, known = None if certificate is None else _reusable(certificate, f), knowledge_of(f)

    def fitted(recall: Recall, scales: Array, proved: Proved) -> Resolution:
        spreads, ratio = bounds.rate_and_spreads([proved])[1], float(proved.lemma.ratio.upper)
        readout = recall.closest(spreads) if goal is None else recall.smallest(spreads, goal / ROOM / ratio)
        verdict = _certified(f, scales, [proved], readout)
        if verdict is None or (verdict.resolution or 0.0) > (goal or math.inf):
            raise _forgetful(verdicts.rounded_up(ratio * readout.error), proved.lemma.question.length)
        return verdict

    def from_certificate(stalls: list[Confused]) -> Resolution:
        assert given is not None
        recall = Recall(reservoir, given.scales, 1.0, budget)
        return fitted(recall, given.scales, known.checked(given.scales, given.lemmas[0], budget))

    def from_scratch(stalls: list[Confused]) -> Resolution:
        survey = known.survey(budget)
        windows, scales = survey.delays(stalls, budget), survey.observed.scales
        recall, hopes, failures = Recall(reservoir, scales, 1.0, budget), {}, []
        patient = sum(isinstance(stall, Crowded) for stall in stalls) >= 2
        for question, ratio in windows.items():
            spreads = np.tile(survey.spreads, (question.length + 1, 1))
            hopes[question] = ratio * recall.closest(spreads, (goal or 0.0) / ratio).error
            if goal is not None and hopes[question] <= goal:
                try:
                    return fitted(recall, scales, known.proved(question, budget, patient=patient))
                except Unproved as failure:
                    failures.append(failure)
        best = min(hopes, key=hopes.__getitem__)
        if goal is None:
            return fitted(recall, scales, known.proved(best, budget, patient=patient))
        raise failures[0] if failures else _forgetful(hopes[best], best.length)

    with budget:
        return verdicts.concluded("resolution", f, from_scratch if given is None else from_certificate)


def prove_invariant_embedding(
    f: Synchronization,
    *,
    time_limit: float | None = TIME_LIMIT,
    memory_limit: float | None = MEMORY_LIMIT,
    jobs: int | None = None,
    progress: bool | None = None,
) -> Resolution:
    """What ``prove_embedding`` does for a system in a box: the bound of ``prove_resolution``, with resolution 0.

    >>> import rctheory as rc
    >>> reservoir = rc.LinearReservoir.random(8, spectral_radius=0.04, rng=0)
    >>> f = rc.Synchronization(rc.systems.get("henon"), rc.FormulaObservation(lambda x, y: x), reservoir)
    >>> print(prove_invariant_embedding(f))
    embedding holds (proved): dist(m, m′) ≤ ...·‖x − x′‖ for all orbits in the invariant set of henon.
    """
    reservoir, budget = linear_in_a_box(f), Budget(time_limit, memory_limit, jobs, progress)
    known, advice = knowledge_of(f), "use prove_resolution, which works at any radius below 1"

    def attempt(stalls: list[Confused]) -> Resolution:
        survey = known.survey(budget)
        back = survey.worst(bounds.BACK_STEP, budget)
        if not back.confused and not converges(reservoir, max(back.ratio, 1.0), budget):
            raise _too_slow(max(back.ratio, 1.0), advice)
        questions = bounds.questions(next(iter(survey.delays(stalls, budget))).length, exact=True)
        # The bound on a step back is the cheapest, and the likeliest to end the attempt.
        proved = [known.proved(question, budget) for question in questions[::-1]][::-1]
        (rate, spreads), scales = bounds.rate_and_spreads(proved), survey.observed.scales
        try:
            recall = Recall(reservoir, scales, rate, budget)
        except Unproved:
            raise _too_slow(rate, advice) from None
        closest = recall.closest(spreads, _LOSSES[0])
        readouts = [closest, *(recall.smallest(spreads, loss) for loss in _LOSSES if loss > closest.error)]
        best = min(readouts, key=lambda readout: bounds.gain_and_resolution(proved, readout)[0])
        if (verdict := _certified(f, scales, proved, best)) is None:
            reason = (
                f"the reservoir forgets too much: older inputs can hide {closest.error:.3g} times a difference in "
                f"the last {questions[0].length}, and a proof needs less than 1"
            )
            raise Unproved(reason, f"raise N, lower the spectral radius, or {advice}", {"kind": "forgetting"})
        return verdict

    with budget:
        return verdicts.concluded("embedding", f, attempt)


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


def _reusable(certificate: Certificate | str | os.PathLike[str], f: Synchronization) -> ResolutionCertificate:
    if isinstance(certificate, str | os.PathLike):
        certificate = Certificate.load(certificate)
    if not isinstance(certificate, ResolutionCertificate):
        raise ValueError("certificate must be that of a proof on an invariant set, or the path of one")
    certificate.validate()
    if subject(certificate.f) != subject(f):
        raise ValueError(
            "certificate is about another system, region or observation; leave it out to prove anew"
        )
    return certificate


def _forgetful(least: float, delays: int) -> Unproved:
    reason = (
        f"the reservoir forgets too much: it recalls the last {delays} observations only well enough for a "
        f"resolution of about {least:.2g}"
    )
    advice = "raise N, lower the spectral radius, or ask for a coarser resolution"
    return Unproved(reason, advice, {"kind": "forgetting", "delays": delays, "resolution": least})


def _too_slow(rate: float, advice: str) -> Unproved:
    reason = f"a step back can part two orbits {rate:.3g} times, which the reservoir does not outweigh"
    witness = {"kind": "radius", "limit": 1 / rate}
    return Unproved(reason, f"use a spectral radius well below {1 / rate:.2g}, or {advice}", witness)
