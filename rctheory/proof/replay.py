"""Repeat a proof from its certificate, without searching."""

from __future__ import annotations

import os

from rctheory.proof.budget import MEMORY_LIMIT, Budget
from rctheory.proof.envelope import Certificate
from rctheory.proof.result import Proof


def recheck(
    certificate: Certificate | str | os.PathLike[str],
    *,
    time_limit: float | None = None,
    memory_limit: float | None = MEMORY_LIMIT,
    jobs: int | None = None,
    progress: bool | None = None,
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
    with Budget(time_limit, memory_limit, jobs, progress) as budget:
        if not isinstance(certificate, Certificate):
            certificate = Certificate.load(certificate)
        return certificate.replay(budget)
