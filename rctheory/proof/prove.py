"""Decide by computer-assisted proof whether a synchronization is an embedding."""

from __future__ import annotations

from rctheory.proof import defects, result
from rctheory.proof.budget import MEMORY_LIMIT, TIME_LIMIT, Budget
from rctheory.proof.certificate import EmbeddingCertificate
from rctheory.proof.cover import Cover
from rctheory.proof.defects import Defect
from rctheory.proof.result import Proof
from rctheory.proof.search import PARTS, Refinement, Settlement, Stopped
from rctheory.proof.series import MOST_COORDINATES, EnclosedSeries
from rctheory.theory.rank import krylov_rank
from rctheory.theory.reservoir_checks import readable_limit
from rctheory.theory.synchronization import Synchronization
from rctheory.theory.truncation import radius_limit
from rctheory.validation import instance


def prove_embedding(
    f: Synchronization,
    *,
    time_limit: float | None = TIME_LIMIT,
    memory_limit: float | None = MEMORY_LIMIT,
    jobs: int | None = None,
    progress: bool | None = None,
) -> Proof:
    """Prove that f is an embedding of the whole manifold, or that it is not.

    The parts ``immersion`` and ``injectivity`` have as margins proved lower bounds on σ_min(Df) and on
    ‖f(x) − f(y)‖ / dist(x, y). A failure is proved where it is stable, and otherwise has a sampled witness.
    The verdict is undecided if ``time_limit`` seconds or ``memory_limit`` bytes of cells do not suffice.
    ``jobs`` threads share the work, by default one for each core. See docs/soundness.md for the argument.

    >>> import rctheory as rc
    >>> loop = rc.TrigObservation([[2], [1]], [1, 0.1], [0, 1])
    >>> for size in (2, 3):
    ...     f = rc.Synchronization(rc.systems.get("rotation"), loop, rc.LinearReservoir.takens(size))
    ...     print([f"{part.name} {part.outcome} ({part.basis})" for part in prove_embedding(f).parts])
    ['immersion holds (proved)', 'injectivity fails (proved)']
    ['immersion holds (proved)', 'injectivity holds (proved)']
    """
    instance("f", f, Synchronization)
    budget = Budget(time_limit, memory_limit, jobs, progress)
    if f.reservoir.spectral_radius >= (limit := radius_limit(f.system, 1)):
        advice = f"use a spectral radius below {readable_limit(limit)}"
        return result.proof(
            f, dict.fromkeys(PARTS, Stopped("f is not known to be differentiable", advice)), None
        )
    series = EnclosedSeries(f)
    with budget:
        cover = Cover(series, budget)
        refinement = Refinement(cover)
        immersion = refinement.immersion()
        injectivity = refinement.injectivity(immersed=isinstance(immersion, float))
    found = zip(PARTS, (immersion, injectivity), strict=True)
    findings = {part: _for_f(series, finding) for part, finding in found}
    claims = {
        part: x
        for part, x in findings.items()
        if isinstance(x, float) or (isinstance(x, Defect) and x.proved)
    }
    certificate = EmbeddingCertificate(f, series.whitening, cover.tree.splits(), claims) if claims else None
    return result.proof(f, findings, certificate)


def _for_f(series: EnclosedSeries, finding: Settlement) -> Settlement:
    """What a finding about the linear image says about f itself."""
    if isinstance(finding, float):
        return result.margin(finding, series.exponent)
    resolved, reservoir = len(series.whitening), series.f.reservoir
    if isinstance(finding, Stopped) or finding.proved:
        return finding
    # Too few coordinates have defects of their own, which the coordinates that were dropped may repair.
    if MOST_COORDINATES <= resolved < reservoir.size:
        whole, double = EnclosedSeries(series.f, whole=True), finding.direction is None
        reason = f"the {resolved} directions of the state that a proof follows have a {finding.kind}, but f may not"
        confirmed = defects.hunt(whole, finding.boxes, Budget(None, None, 1), double=double)
        return (
            finding
            if confirmed
            else Stopped(reason, "try check_embedding, which uses them all", finding.boxes)
        )
    if (
        resolved < min(reservoir.size, 2 * series.basis.dimension + 1)
        and resolved < krylov_rank(reservoir.A, reservoir.C).rank
    ):
        reason = f"the {resolved} directions of the state that float64 resolves have a {finding.kind}"
        return Stopped(reason, "use a better conditioned reservoir, such as a Haar one", finding.boxes)
    return finding
