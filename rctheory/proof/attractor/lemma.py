"""A bound ‖Δ wanted‖ ≤ ratio·‖Δ known‖ for all pairs of orbits in the invariant set: its proof and its check."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rctheory.numerics.ball import Ball
from rctheory.proof import result
from rctheory.proof.atlas import Boxes
from rctheory.proof.attractor import survey
from rctheory.proof.attractor.invariant import InvariantTree, compile_kernels
from rctheory.proof.attractor.refinement import WindowRefinement
from rctheory.proof.attractor.window import Observed, Question, Window, WindowCover, extent
from rctheory.proof.budget import Budget
from rctheory.proof.envelope import RejectedCertificate
from rctheory.proof.tree import Indices
from rctheory.validation import Array, positive_number, whole_number

_MOST_ORDER = 7


@dataclass(frozen=True, eq=False)
class Lemma:
    """The claim ‖Δ known‖ ≥ stretch·‖Δ wanted‖, and the cells on which to prove it."""

    question: Question
    stretch: float
    order: int
    stride: int
    rounds: tuple[Indices, ...]
    """The leaves that are halved at once, above their masks. Leaves are dropped after each round."""

    @property
    def ratio(self) -> Ball:
        return 1 / Ball(self.stretch)

    def content(self) -> dict[str, Any]:
        rounds = [halved.tolist() for halved in self.rounds]
        return {"stretch": self.stretch, "order": self.order, "stride": self.stride, "rounds": rounds}

    @classmethod
    def from_content(cls, question: Question, data: Mapping[str, Any]) -> Lemma:
        rounds = tuple(map(np.array, data["rounds"]))
        return cls(question, data["stretch"], data["order"], data["stride"], rounds)


@dataclass(frozen=True, eq=False)
class Proved:
    """A lemma that this process has proved, with what its cover shows."""

    lemma: Lemma
    cover: Boxes
    spreads: Array
    """For each scaled input, at least the length of its range on the invariant set, if the inputs are known."""


def prove(sampled: survey.WindowSurvey, question: Question, patient: bool, budget: Budget) -> Proved:
    """Aim a little above the sampled ratio. Raises ``Stalled``, ``Empty`` or ``Exhausted``.

    Unless it is ``patient``, the proof also stalls when it needs very many cells.
    """
    observed, q = sampled.observed, sampled.observed.box.dimension
    window = Window(observed, question, 5 if q <= 2 else 4 if q == 3 else 3)
    tree = InvariantTree(observed, sampled.stride, question.length - 1)
    tree.refine_evenly(budget)
    cover = WindowCover(window, budget, tree)
    search = WindowRefinement(cover, window, tree, sampled.worst(question, budget).ratio, patient)
    stretch = search.stretch()
    tree.require_points()
    rounds = tuple(np.stack([leaves, tree.masks[leaves]]) for leaves, _, _ in tree.generations)
    lemma = Lemma(question, result.margin(min(stretch, 1e150), 0), window.basis.order, tree.stride, rounds)
    return Proved(lemma, tree.boxes[tree.leaves()], _spreads(window, cover.models, search.modelled))


def check(observed: Observed, lemma: Lemma, budget: Budget) -> Proved:
    """Prove ``lemma`` again on its own cells. Raises ``RejectedCertificate`` or ``Exhausted``."""
    try:
        stretch = positive_number("stretch", lemma.stretch)
        window = Window(observed, lemma.question, whole_number("order", lemma.order, most=_MOST_ORDER))
        stride = whole_number("stride", lemma.stride, most=survey.MOST_STRIDE)
    except (ValueError, TypeError) as error:
        raise RejectedCertificate(str(error)) from None
    compile_kernels(budget)
    tree = InvariantTree(observed, stride, lemma.question.length - 1)
    for halved in lemma.rounds:
        if not _can_halve(tree, halved):
            raise RejectedCertificate("its cover halves a cell that is not a leaf, or along no axis")
        budget.report("covering", len(tree))
        tree.split(halved[0].astype(np.int64), halved[1].astype(np.int64), budget)
    if not len(leaves := tree.leaves()):
        raise RejectedCertificate("its invariant set is empty")
    budget.report("pairs", len(tree))
    cover = WindowCover(window, budget, tree)
    if not cover.proves(stretch, crossing=True):
        raise RejectedCertificate("its cells do not prove its claim about the system")
    return Proved(lemma, tree.boxes[leaves], _spreads(window, cover.models, leaves))


def _can_halve(tree: InvariantTree, halved: Indices) -> bool:
    if halved.dtype.kind != "i" or halved.ndim != 2 or len(halved) != 2:
        return False
    leaves, masks = halved
    in_range = (leaves >= 0) & (leaves < len(tree)) & (masks > 0) & (masks < 2**tree.observed.box.dimension)
    return bool(in_range.all()) and len(np.unique(leaves)) == len(leaves) and not tree.masks[leaves].any()


def _spreads(window: Window, models: Array, leaves: Indices) -> Array:
    """Every point of the invariant set is one of the points of a window that starts in S."""
    p = len(window.observed.scales)
    least, most = np.full(p, np.inf), np.full(p, -np.inf)
    if window.question.known != "inputs":
        return least
    with np.errstate(all="ignore"):
        for row in range(len(window.whitening)):
            lower, upper = extent(window.basis, models[leaves, row, :, None])
            least[row % p] = np.minimum(least[row % p], lower.min())
            most[row % p] = np.maximum(most[row % p], upper.max())
    return (Ball(most) - least).upper
