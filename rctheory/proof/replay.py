"""Repeat a proof from its certificate, without searching."""

from __future__ import annotations

import os

import numpy as np

from rctheory.proof import defects, result
from rctheory.proof.budget import Budget, Exhausted
from rctheory.proof.certificate import PARTS, Certificate, RejectedCertificate
from rctheory.proof.cover import Cover
from rctheory.proof.defects import Defect
from rctheory.proof.prove import MEMORY_LIMIT
from rctheory.proof.result import Proof
from rctheory.proof.search import Stopped
from rctheory.proof.series import Series


def recheck(
    certificate: Certificate | str | os.PathLike[str],
    *,
    time_limit: float | None = None,
    memory_limit: float | None = MEMORY_LIMIT,
    jobs: int | None = None,
) -> Proof:
    """The verdict of a certificate, or of its file, once every claim in it has been proved again.

    All enclosures are computed afresh from the stored inputs, on the stored cells. A certificate that is
    damaged or does not prove its claims raises ``RejectedCertificate``, a ``ValueError``.

    >>> import rctheory as rc
    >>> wave = rc.TrigObservation([[1]], [1.0], [0.0])
    >>> f = rc.Synchronization(rc.systems.get("rotation"), wave, rc.LinearReservoir.takens(2))
    >>> proof = rc.prove_embedding(f)
    >>> recheck(proof.certificate) == proof
    True
    """
    budget = Budget(time_limit, memory_limit, jobs)
    if not isinstance(certificate, Certificate):
        certificate = Certificate.load(certificate)
    certificate.validate()
    try:
        cover = Cover(Series(certificate.f, certificate.whitening), budget)
    except ValueError as error:
        raise RejectedCertificate(str(error)) from None
    try:
        _grow(cover, certificate.splits)
        for part, claim in certificate.claims.items():
            if not _holds(cover, part, claim):
                raise RejectedCertificate(f"its cells do not prove its claim about {part}")
    except Exhausted as limit:
        return result.proof(certificate.f, dict.fromkeys(PARTS, Stopped(limit.reason, limit.advice)), None)
    unclaimed = Stopped("the certificate makes no claim about it", "see what prove_embedding says")
    return result.proof(
        certificate.f, {part: certificate.claims.get(part, unclaimed) for part in PARTS}, certificate
    )


def _grow(cover: Cover, splits: list[int]) -> None:
    masks, start = np.array(splits, dtype=np.int64), 0
    while start < len(cover):
        if len(cover) > len(masks):
            raise RejectedCertificate("a cell is missing from its cover")
        halved, start = start + np.flatnonzero(masks[start : len(cover)]), len(cover)
        cover.split(halved, masks[halved])
    if start < len(masks):
        raise RejectedCertificate("its cover lists more cells than its splits make")


def _holds(cover: Cover, part: str, claim: float | Defect) -> bool:
    if isinstance(claim, Defect):
        return defects.encloses(cover.series, claim.boxes, claim.direction, cover.budget)
    crossing, target = part == "injectivity", result.in_series_units(claim, cover.series.exponent)
    pending = cover.root_pairs(crossing=crossing)
    while len(found := cover.bound(pending, target, crossing=crossing)[1]):
        # Other rounding can prefer the other cell of a near tie, so open the one that the search opened.
        others = found.cells.sum(axis=1) - found.leaves
        if not cover.masks[others].all():
            return False
        owners, children = cover.children_of(others)
        pending = np.stack([found.leaves[owners], children], axis=1)
    return True
