"""Prove that the states of a linear reservoir determine the point of an invariant set."""

from __future__ import annotations

import os
from functools import partial

from rctheory.proof.attractor import verdicts
from rctheory.proof.attractor.certificate import ResolutionCertificate
from rctheory.proof.attractor.choices import ResolutionSearch, embedded
from rctheory.proof.attractor.knowledge import linear_in_a_box, subject
from rctheory.proof.attractor.verdicts import Resolution
from rctheory.proof.budget import MEMORY_LIMIT, TIME_LIMIT, Budget
from rctheory.proof.envelope import Certificate
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import positive_number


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
    linear_in_a_box(f)
    budget = Budget(time_limit, memory_limit, jobs, progress)
    goal = None if within is None else positive_number("within", within)
    search = ResolutionSearch(f, goal, budget)
    attempt = search.anew if certificate is None else partial(search.reusing, _reusable(certificate, f))
    with budget:
        return verdicts.concluded("resolution", f, attempt)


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
    embedding holds (proved): dist(m, m′) ≤ ...·‖x − x′‖ for all orbits of henon whose whole past is in ...
    """
    linear_in_a_box(f)
    with Budget(time_limit, memory_limit, jobs, progress) as budget:
        return verdicts.concluded("embedding", f, partial(embedded, f, budget))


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
