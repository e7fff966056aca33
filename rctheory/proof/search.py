"""Which cells to split, and when to look for a defect instead. Any choices here are sound.

The one thing that a proof relies on is that ``_settle`` loses no pair: each is accepted, waits, or is walked again.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from rctheory.proof import defects
from rctheory.proof.atlas import Boxes
from rctheory.proof.budget import Exhausted
from rctheory.proof.cover import Cover, OpenPairs
from rctheory.proof.defects import Defect
from rctheory.validation import Array

PARTS = ("immersion", "injectivity")
TIGHTNESS = 1 / 16
"""The share of the least stretch seen that the proved bound should reach."""
_SOLID_TIGHTNESS = 1 / 64
"""A further share for injectivity past two dimensions, where the pairs are too many to raise them all."""
_SEEDS = 12
_ROUNDS_BETWEEN_HUNTS = 12


@dataclass(frozen=True)
class Stopped:
    """Why the search ended undecided, and the cell or pair of cells that looked worst."""

    reason: str
    advice: str
    region: Boxes | None = None


Settlement = float | Defect | Stopped
"""A float is a proved lower bound, in the units of the enclosed map."""


class Refinement:
    def __init__(self, cover: Cover, *, tighten: bool = True) -> None:
        self._cover, self._source = cover, cover.source
        self._inverse: Any = np.linalg.pinv(cover.source.whitening)
        self._target = np.inf if tighten else 0.0

    def immersion(self) -> Settlement:
        return self._settle(crossing=False, hunts=np.inf)

    def injectivity(self, *, immersed: bool) -> Settlement:
        """Without an immersion no bound is possible, so only a short hunt for a double point is made."""
        if not immersed:
            self._target = 0.0
        elif self._source.basis.dimension > 2:
            self._target *= _SOLID_TIGHTNESS
        return self._settle(crossing=True, hunts=np.inf if immersed else 3)

    def _settle(self, *, crossing: bool, hunts: float) -> Settlement:
        """Split until every pair has a positive bound, and then a little longer to raise the least."""
        cover, q = self._cover, self._source.basis.dimension
        expected = len(self._source.whitening) < 2 * q + crossing or hunts < np.inf
        next_hunt = 8 * 6**q if expected else max(60 * 8**q, 2 * len(cover))
        pending, hard = cover.root_pairs(crossing=crossing), OpenPairs(np.empty((0, 6 + q)))
        waiting, accepted, proved, most_cells, rounds = hard, np.inf, 0.0, np.inf, 0
        try:
            while True:
                least, found = cover.bound(pending, self._target, crossing=crossing)
                accepted, hard = min(accepted, least), found[found.bounds == 0]
                self._lower_target(found[found.bounds > 0])
                waiting += found[found.bounds > 0]
                cover.budget.report(PARTS[crossing], len(cover), f"{len(hard):,} left open")
                if len(hard):
                    rounds += 1
                    due = len(cover) + len(hard) // 2**q > next_hunt
                    if not proved and (due or rounds % _ROUNDS_BETWEEN_HUNTS == 0):
                        next_hunt, hunts = next_hunt * (2 if expected else 4) ** due, hunts - 1
                        if (defect := self._hunt(hard, crossing)) is not None:
                            return defect
                        if hunts == 0:
                            return Stopped("no double point was found", "settle immersion first")
                    splitting = hard
                else:
                    proved = max(proved, waiting.bounds.min(initial=accepted))
                    most_cells = min(most_cells, self._allowance())
                    accepted = waiting.bounds[waiting.bounds >= self._target].min(initial=accepted)
                    waiting = waiting[waiting.bounds < self._target]
                    order, count = np.argsort(waiting.bounds), 100 + len(cover) // 16
                    splitting, waiting = waiting[order[:count]], waiting[order[count:]]
                if not len(splitting) or len(cover) > most_cells:
                    return float(proved)
                self._split(splitting)
                pending = splitting.cells
        except Exhausted as limit:
            return float(proved) if proved else self._last_look(limit, hard, crossing)

    def _allowance(self) -> float:
        """How large the cover may grow to raise a bound that has just become positive."""
        return 1.5 * len(self._cover) + 300

    def _last_look(self, limit: Exhausted, hard: OpenPairs, crossing: bool) -> Settlement:
        try:
            defect = self._hunt(hard, crossing)
        except Exhausted:
            defect = None
        worst = hard.cells[np.argsort(self._stretches(hard, None))[:1]].ravel()
        return defect or Stopped(limit.reason, limit.advice, self._cover.tree.boxes[np.unique(worst)] or None)

    def _stretches(self, found: OpenPairs, matrix: Array | None) -> Array:
        """Estimates, from the centres, of the least stretch of g or of ``matrix``·g over each pair."""
        cover, q = self._cover, self._source.basis.dimension
        matrix = np.eye(len(self._source.whitening)) if matrix is None else matrix
        stretches, apart = np.empty(len(found)), found.apart
        first, second = found.cells[apart].T
        differences = (cover.models[first, :, 0] - cover.models[second, :, 0]) @ matrix.T
        stretches[apart] = np.linalg.norm(differences, axis=1) / found.distances[apart]
        leaves, places = np.unique(found.leaves[~apart], return_inverse=True)
        slopes = matrix @ cover.models[leaves, :, 1 : 1 + q] / cover.tree.boxes.halves[leaves, None]
        least = np.linalg.svd(slopes, compute_uv=False)[:, -1] if len(leaves) else np.empty(0)
        stretches[~apart] = least[places] / cover.tree.boxes[leaves].metric()[places]
        return stretches

    def _lower_target(self, loose: OpenPairs) -> None:
        if not len(loose):
            return
        weakest = loose[np.argsort(loose.bounds)[:256]]
        stretches = np.maximum(self._stretches(weakest, self._inverse), weakest.bounds)
        self._target = min(self._target, TIGHTNESS * stretches.min(initial=np.inf))

    def _hunt(self, hard: OpenPairs, crossing: bool) -> Settlement | None:
        """Start from the worst pairs, and from a spread of the others in case those lead nowhere."""
        candidates = hard[hard.apart] if crossing else hard
        candidates = candidates[:: 1 + len(candidates) // 2**16]
        if not len(candidates):
            return None
        order = np.argsort(self._stretches(candidates, None))
        chosen = np.union1d(order[:_SEEDS], order[:: 1 + len(order) // _SEEDS])
        if crossing:
            # The many close pairs around a weak point would otherwise crowd out a wide crossing.
            chosen = np.union1d(chosen, np.argsort(candidates.distances)[-_SEEDS:])
        cells = candidates.cells[chosen].ravel() if crossing else candidates.leaves[chosen]
        return defects.hunt(self._source, self._cover.tree.boxes[cells], self._cover.budget, double=crossing)

    def _split(self, found: OpenPairs) -> None:
        """Halve each leaf along the axes that its open pairs blame most, or else along its longest."""
        # A pair that has waited may have had its leaf split for another.
        found = found[self._cover.tree.masks[found.leaves] == 0]
        halves = self._cover.tree.boxes.halves[found.leaves]
        known = np.isfinite(found.effects).all(axis=1, keepdims=True)
        blame = np.where(known, found.effects, halves)
        leaves, places = np.unique(found.leaves, return_inverse=True)
        votes = np.zeros((len(leaves), halves.shape[1]))
        np.add.at(votes, places, blame / blame.max(axis=1, keepdims=True))
        halved = votes >= 0.6 * votes.max(axis=1, keepdims=True)
        self._cover.split(leaves, halved @ (1 << np.arange(halves.shape[1])))
