"""Decide by computer-assisted proof whether a synchronization is an embedding."""

from __future__ import annotations

from tqdm import tqdm

from rctheory.proof import defects, result
from rctheory.proof.budget import Budget
from rctheory.proof.certificate import PARTS, Certificate
from rctheory.proof.cover import Cover
from rctheory.proof.defects import Defect
from rctheory.proof.result import Proof
from rctheory.proof.search import Finding, Search, Stopped
from rctheory.proof.series import MOST_COORDINATES, Series
from rctheory.theory.rank import krylov_rank
from rctheory.theory.reservoir_checks import readable_limit
from rctheory.theory.synchronization import Synchronization
from rctheory.theory.truncation import radius_limit
from rctheory.validation import instance

TIME_LIMIT, MEMORY_LIMIT = 600.0, 4e9


def prove_embedding(
    f: Synchronization,
    *,
    time_limit: float | None = TIME_LIMIT,
    memory_limit: float | None = MEMORY_LIMIT,
    jobs: int | None = None,
    progress: bool = False,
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
    budget = Budget(time_limit, memory_limit, jobs)
    if f.reservoir.spectral_radius >= (limit := radius_limit(f.system, 1)):
        advice = f"use a spectral radius below {readable_limit(limit)}"
        return result.proof(
            f, dict.fromkeys(PARTS, Stopped("f is not known to be differentiable", advice)), None
        )
    cover = Cover(Series(f), budget)
    with tqdm(unit=" cells", disable=not progress, leave=False, delay=0.5) as bar:

        def report(part: str, cells: int, open_pairs: int) -> None:
            bar.set_description(part, refresh=False)
            bar.set_postfix_str(f"{open_pairs:,} left open", refresh=False)
            bar.update(cells - bar.n)

        search = Search(cover, report)
        immersion = search.immersion()
        injectivity = search.injectivity(immersed=isinstance(immersion, float))
    found = zip(PARTS, (immersion, injectivity), strict=True)
    findings = {part: _for_f(cover.series, finding) for part, finding in found}
    claims = {
        part: x
        for part, x in findings.items()
        if isinstance(x, float) or (isinstance(x, Defect) and x.proved)
    }
    certificate = Certificate(f, cover.series.whitening, cover.splits(), claims) if claims else None
    return result.proof(f, findings, certificate)


def _for_f(series: Series, finding: Finding) -> Finding:
    """What a finding about the linear image says about f itself."""
    if isinstance(finding, float):
        return result.margin(finding, series.exponent)
    resolved, reservoir = len(series.whitening), series.f.reservoir
    if isinstance(finding, Stopped) or finding.proved:
        return finding
    # Too few coordinates have defects of their own, which the coordinates that were dropped may repair.
    if MOST_COORDINATES <= resolved < reservoir.size:
        whole, double = Series(series.f, whole=True), finding.direction is None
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
