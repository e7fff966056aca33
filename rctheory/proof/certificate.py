"""The certificate of a proof about a manifold: its inputs, its cover and its claims."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rctheory.proof import defects, result
from rctheory.proof.atlas import Boxes, charts
from rctheory.proof.budget import Budget, Exhausted
from rctheory.proof.cover import Cover
from rctheory.proof.defects import Defect
from rctheory.proof.envelope import Certificate, RejectedCertificate
from rctheory.proof.inputs import read_inputs, stored_inputs
from rctheory.proof.result import Proof
from rctheory.proof.search import PARTS, Stopped
from rctheory.proof.series import EnclosedSeries
from rctheory.proof.tree import Tree
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array, positive_number, real_array

# Far from the middle of a chart, a box could not be shown as a point with a small radius.
_FARTHEST = 8


@dataclass(frozen=True, eq=False)
class EmbeddingCertificate(Certificate):
    """The cells on which f is shown to embed a manifold, or the boxes that hold a defect."""

    kind = "embedding"
    f: Synchronization
    whitening: Array
    splits: list[int]
    """For each cell, breadth first, the axes along which it is halved as a bit mask; 0 for a leaf."""
    claims: Mapping[str, float | Defect]
    """For each part that is proved, its lower bound or its defect."""

    def __repr__(self) -> str:
        return f"<Certificate for {self.f.system.name}, {self.splits.count(0):,} cells>"

    def content(self) -> dict[str, Any]:
        return stored_inputs(self.f) | {
            "claims": {part: _stored_claim(claim) for part, claim in self.claims.items()},
            "whitening": self.whitening.tolist(),
            "cover": list(self.splits),
        }

    @classmethod
    def from_content(cls, data: Mapping[str, Any]) -> EmbeddingCertificate:
        claims = {part: _read_claim(part, claim) for part, claim in data["claims"].items()}
        whitening = real_array("whitening", data["whitening"], ndim=2)
        return cls(read_inputs(data), whitening, list(data["cover"]), claims)

    def replay(self, budget: Budget) -> Proof:
        self._validate()
        try:
            source = self._source()
            cover = Cover(source, budget, Tree.from_splits(source.charts, self.splits, budget))
            for part, claim in self.claims.items():
                budget.report(part, len(cover))
                if isinstance(claim, Defect):
                    holds = defects.encloses(source, claim.boxes, claim.direction, budget)
                else:
                    target = result.in_series_units(claim, source.exponent)
                    holds = cover.proves(target, crossing=part == "injectivity")
                if not holds:
                    raise RejectedCertificate(f"its cells do not prove its claim about {part}")
        except Exhausted as limit:
            return result.proof(self.f, dict.fromkeys(PARTS, Stopped(limit.reason, limit.advice)), None)
        unclaimed = Stopped("the certificate makes no claim about it", "see what prove_embedding says")
        return result.proof(self.f, {part: self.claims.get(part, unclaimed) for part in PARTS}, self)

    def _source(self) -> EnclosedSeries:
        try:
            return EnclosedSeries(self.f, self.whitening)
        except ValueError as error:
            raise RejectedCertificate(str(error)) from None

    def _validate(self) -> None:
        """Refuse whatever the argument for soundness takes for granted."""
        size = self.f.reservoir.size
        if not self.claims or not set(self.claims) <= set(PARTS):
            raise RejectedCertificate(f"it must make a claim about {' or '.join(PARTS)}, and nothing else")
        if self.whitening.shape[1] != size or not 1 <= len(self.whitening) <= 16:
            raise RejectedCertificate(f"its whitening matrix must have {size} columns and 1 to 16 rows")
        for part, claim in self.claims.items():
            if isinstance(claim, Defect) and not _well_formed(claim, part, self.f):
                raise RejectedCertificate(
                    f"its boxes for {part} do not lie in the charts of {self.f.system.name}"
                )


def _stored_claim(claim: float | Defect) -> dict[str, Any]:
    if not isinstance(claim, Defect):
        return {"outcome": "holds", "bound": claim}
    arrays = vars(claim.boxes) | ({} if claim.direction is None else {"direction": claim.direction})
    return {"outcome": "fails"} | {name: array.tolist() for name, array in arrays.items()}


def _read_claim(part: str, claim: Mapping[str, Any]) -> float | Defect:
    if claim["outcome"] == "holds":
        return 0.0 if claim["bound"] == 0 else positive_number("bound", claim["bound"])
    boxes = Boxes(*(real_array(name, claim[name]) for name in ("poles", "centres", "halves")))
    return Defect(
        boxes, real_array("direction", claim["direction"]) if part == "immersion" else None, proved=True
    )


def _well_formed(defect: Defect, part: str, f: Synchronization) -> bool:
    boxes, q, count = defect.boxes, f.system.dimension, 1 + PARTS.index(part)
    direction = () if defect.direction is None else defect.direction.shape
    shapes = boxes.poles.shape, boxes.centres.shape, boxes.halves.shape, direction
    return (
        shapes == ((count,), (count, q), (count, q), (q,) if count == 1 else ())
        and bool(np.isin(boxes.poles, charts(f.system.manifold).poles).all())
        and bool((boxes.halves > 0).all() and (abs(boxes.centres) + boxes.halves < _FARTHEST).all())
    )
