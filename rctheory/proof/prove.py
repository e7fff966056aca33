"""Decide by computer-assisted proof whether a synchronization is an embedding."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from rctheory.proof import result, witness
from rctheory.proof.attractor import prove_invariant_embedding
from rctheory.proof.budget import MEMORY_LIMIT, TIME_LIMIT, Budget, Exhausted
from rctheory.proof.certificate import EmbeddingCertificate
from rctheory.proof.cover import Cover, OpenPairs
from rctheory.proof.defects import Defect
from rctheory.proof.network import LARGEST_NETWORK, EnclosedNetwork
from rctheory.proof.result import Proof
from rctheory.proof.search import PARTS, Refinement, Settlement, Stopped
from rctheory.proof.series import EnclosedSeries
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import instance


def prove_embedding(
    f: Synchronization,
    *,
    parts: Sequence[str] = PARTS,
    tighten: bool = True,
    time_limit: float | None = TIME_LIMIT,
    memory_limit: float | None = MEMORY_LIMIT,
    max_cells: int | None = None,
    jobs: int | None = None,
    progress: bool | None = None,
) -> Proof:
    """Prove that f is an embedding of the whole manifold, or that it is not.

    The reservoir is linear, or a tanh one that is proved to contract. For a system in a box, the statement is
    about its invariant set. See docs/soundness.md for the argument.

    The parts ``immersion`` and ``injectivity`` have as margins proved lower bounds on σ_min(Df) and on
    ‖f(x) − f(y)‖ / dist(x, y). A failure is proved where it is stable, and otherwise has a sampled witness.
    ``parts=["immersion"]`` asks only that, and ``tighten=False`` takes the first positive bounds, however small.

    The verdict is undecided if ``time_limit`` seconds, ``memory_limit`` bytes or ``max_cells`` cells do not
    suffice. ``jobs`` threads share the work, by default one for each core.

    >>> import rctheory as rc
    >>> loop = rc.TrigObservation([[2], [1]], [1, 0.1], [0, 1])
    >>> for size in (2, 3):
    ...     f = rc.Synchronization(rc.systems.get("rotation"), loop, rc.LinearReservoir.takens(size))
    ...     print([f"{part.name} {part.outcome} ({part.basis})" for part in prove_embedding(f).parts])
    ['immersion holds (proved)', 'injectivity fails (proved)']
    ['immersion holds (proved)', 'injectivity holds (proved)']
    """
    instance("f", f, Synchronization)
    if (parts := tuple(parts)) not in (PARTS, PARTS[:1]):
        raise ValueError(f"parts must be {list(PARTS)} or {list(PARTS[:1])}, not {list(parts)!r:.60}")
    if f.system.psi is None:
        if parts != PARTS or max_cells is not None:
            raise ValueError("parts and max_cells apply to systems on a manifold, and not in a box")
        return prove_invariant_embedding(
            f, time_limit=time_limit, memory_limit=memory_limit, jobs=jobs, progress=progress
        )
    # What f has cached may be about a reservoir that has been replaced, and the certificate must not change with f.
    f = Synchronization(f.system, f.observation, f.reservoir, f.tol)
    with Budget(time_limit, memory_limit, jobs, progress, max_cells) as budget:
        try:
            source = budget.prepare(partial(_enclosed, f, budget, tighten), f.reservoir.size)
        except Exhausted as limit:
            return result.proof(f, dict.fromkeys(parts, Stopped(limit.reason, limit.advice)), None)
        cover = Cover(source, budget)
        refinement = _ConfirmingRefinement(f, cover, tighten=tighten)
        found = {"immersion": refinement.immersion()}
        if "injectivity" in parts and budget.spent and isinstance(stop := found["immersion"], Stopped):
            found["injectivity"] = Stopped("it needs an immersion", stop.advice)
        elif "injectivity" in parts:
            found["injectivity"] = refinement.injectivity(immersed=isinstance(found["immersion"], float))
    found |= {part: result.margin(x, source.exponent) for part, x in found.items() if isinstance(x, float)}
    claims = {
        part: x for part, x in found.items() if isinstance(x, float) or (isinstance(x, Defect) and x.proved)
    }
    certificate = EmbeddingCertificate(f, source.method, source.whitening, cover.tree.splits(), claims, parts)
    return result.proof(f, found, certificate if claims else None)


def _enclosed(f: Synchronization, budget: Budget, tighten: bool) -> EnclosedSeries | EnclosedNetwork:
    linear = f.reservoir.activation == "identity"
    if not linear and f.reservoir.size > LARGEST_NETWORK:
        raise Exhausted(f"a proof follows at most {LARGEST_NETWORK} tanh units", "use check_synchronization")
    budget.check_memory(64 * f.reservoir.size**2)
    if obstacle := f.obstacle(1):
        raise Exhausted(*obstacle)
    if linear:
        return EnclosedSeries.chosen(f, budget, strongest=tighten)
    assert f.contraction is not None
    return EnclosedNetwork(f, f.contraction, budget)


class _ConfirmingRefinement(Refinement):
    """Reports a defect of the linear image only if f itself is found to have it."""

    def __init__(self, f: Synchronization, cover: Cover, *, tighten: bool) -> None:
        super().__init__(cover, tighten=tighten)
        self._f = f

    def _hunt(self, hard: OpenPairs, crossing: bool) -> Settlement | None:
        defect = super()._hunt(hard, crossing)
        if not isinstance(defect, Defect) or witness.confirmed(self._f, defect, self._cover.budget):
            return defect
        if not defect.sharp:
            return None
        # No smaller cell can say more here.
        followed = f"{len(self._source.whitening)} of {self._f.reservoir.size}"
        reason = (
            f"the directions of the state that the proof follows ({followed}) have a {defect.kind} to within rounding, "
            "which higher precision does not confirm for f"
        )
        advice = (
            "if units saturate, centre the observation and scale down C and the bias; otherwise use a longer step"
            if self._f.reservoir.activation == "tanh"
            else "use a better conditioned reservoir, such as a Haar one, or a longer step between observations"
        )
        return Stopped(reason, advice, defect.boxes)
