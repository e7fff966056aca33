"""Which cells of an invariant set to split, and when to give up. Any choices here are sound."""

from __future__ import annotations

import math
from typing import cast

import numpy as np

from rctheory.proof.attractor import survey
from rctheory.proof.attractor.invariant import InvariantTree
from rctheory.proof.attractor.window import Window
from rctheory.proof.budget import Exhausted
from rctheory.proof.cover import Cover, OpenPairs
from rctheory.proof.search import Refinement, Stopped
from rctheory.validation import Array

# A proof has stalled when cells this small have a ratio this many times the sampled one.
_SMALL, _SURPRISE = 2.0**-9, 100
_WATCHED, _CROWD, _THINNEST = 128, 100_000, 4


class WindowRefinement(Refinement):
    """Aims a little above the largest ratio seen, keeps the cover graded, and stops if that ratio keeps growing."""

    def __init__(
        self, cover: Cover, window: Window, tree: InvariantTree, sampled: float, patient: bool
    ) -> None:
        super().__init__(cover)
        self._most_cells = math.inf if patient else _CROWD
        self._window, self._tree, self._sampled = window, tree, sampled
        # The bound on a step back limits the spectral radius, so it is worth more cells.
        plane, back = window.basis.dimension <= 2, window.question.known == "end"
        self._slack = (1.02 if plane else 1.2) if back else (1.5 if plane else 2.0)
        self._target, self._tight = 1 / (self._slack * sampled), back and plane
        self.modelled = tree.leaves()
        """The leaves at the last walk, which cover the set and have their models even if the budget ends a round."""

    def stretch(self) -> float:
        """The proved bound. Single cells are far cheaper to settle than pairs, so they come first."""
        for crossing in (False, True):
            found = cast(float, self._settle(crossing=crossing, hunts=math.inf))
            self._target = min(self._target, found)
        return found

    def _allowance(self) -> float:
        return 1.25 * len(self._cover) + 10_000

    def _lower_target(self, loose: OpenPairs) -> None:
        self.modelled = self._tree.leaves()
        # The centres of larger cells may be far from the set, and any are too far for a bound that must be tight.
        loose = loose[self._sizes(loose) <= (0 if self._tight else 2 * _SMALL)]
        if len(weakest := loose[np.argsort(loose.bounds)[:_WATCHED]]):
            self._target = min(self._target, 1 / (self._slack * max(self._centres(weakest)[1].max(), 1e-300)))

    def _hunt(self, hard: OpenPairs, crossing: bool) -> None:
        return None

    def _last_look(self, limit: Exhausted, hard: OpenPairs, crossing: bool) -> Stopped:
        raise limit

    def _split(self, found: OpenPairs) -> None:
        tree = self._tree
        found = found[~tree.dropped[found.cells].any(axis=1)]
        sizes = self._sizes(found)
        if len(small := np.flatnonzero(sizes <= _SMALL)):
            pairs, ratios = self._centres(found[small[np.argsort(sizes[small])[:_WATCHED]]])
            if ratios.max() > _SURPRISE * self._sampled:
                raise survey.Stalled(self._window, pairs[np.argsort(-ratios)[:8]])
        if not found.bounds.all() and len(tree) + len(found) / 4 > self._most_cells:
            raise survey.Crowded(self._window, self._centres(found[:: 1 + len(found) // 4])[0])
        # The slope along a short side varies because of the long ones, so halving it again would never end.
        sides, blame = tree.sizes(found.leaves), found.effects
        longest = sides.max(axis=1, keepdims=True)
        thin = sides <= longest / _THINNEST
        passed_on = np.where(thin, blame, 0.0).max(axis=1, keepdims=True)
        blame[:] = np.where(thin, 0.0, blame + np.where(sides == longest, passed_on, 0.0))
        super()._split(found)
        self._cover.split(*tree.coarse_sources(2 if self._tight else 8))

    def _sizes(self, found: OpenPairs) -> Array:
        return self._tree.sizes(np.arange(len(self._tree))).min(axis=1)[found.cells].max(axis=1)

    def _centres(self, found: OpenPairs) -> tuple[Array, Array]:
        """Pairs of points at the centres of these cells, and their ratios."""
        window, budget, centres = self._window, self._cover.budget, self._tree.boxes.centres
        pairs = np.concatenate(
            [centres[found.cells], survey.close_pairs(window, centres[found.leaves], budget)]
        )
        return pairs, survey.ratios(window, pairs, budget)
