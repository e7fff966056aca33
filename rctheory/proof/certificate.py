"""The certificate of a proof about a manifold: its inputs, its cover and its claims."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rctheory.proof import defects, result
from rctheory.proof.atlas import Boxes, charts
from rctheory.proof.budget import Budget, Exhausted
from rctheory.proof.cover import Cover
from rctheory.proof.defects import Defect
from rctheory.proof.envelope import Certificate, RejectedCertificate
from rctheory.proof.inputs import read_inputs, stored_inputs
from rctheory.proof.network import LARGEST_NETWORK, EnclosedNetwork
from rctheory.proof.result import Proof
from rctheory.proof.search import PARTS, Stopped
from rctheory.proof.series import EnclosedSeries, SeriesMethod
from rctheory.proof.tree import Tree
from rctheory.theory.echo_state import Contraction, confirm
from rctheory.theory.synchronization import Synchronization
from rctheory.theory.truncation import radius_limit
from rctheory.validation import Array, positive_number, real_array, whole_number
from rctheory.verdict import plain

# Far from the middle of a chart, a box could not be shown as a point with a small radius.
_FARTHEST = 8


@dataclass(frozen=True, eq=False)
class EmbeddingCertificate(Certificate):
    """The cells on which f is shown to embed a manifold, or the boxes that hold a defect."""

    kind = "embedding"
    f: Synchronization
    method: SeriesMethod | Contraction
    whitening: Array
    splits: list[int]
    """For each cell, breadth first, the axes along which it is halved as a bit mask; 0 for a leaf."""
    claims: Mapping[str, float | Defect]
    """For each part that is proved, its lower bound or its defect."""
    parts: tuple[str, ...] = PARTS
    """The parts that were asked about."""

    def __repr__(self) -> str:
        return f"<Certificate for {self.f.system.name}, {self.splits.count(0):,} cells>"

    def content(self) -> dict[str, Any]:
        return stored_inputs(self.f) | {
            "method": plain(self.method),
            "parts": list(self.parts),
            "claims": {part: _stored_claim(claim) for part, claim in self.claims.items()},
            "whitening": self.whitening.tolist(),
            "cover": list(self.splits),
        }

    @classmethod
    def from_content(cls, data: Mapping[str, Any]) -> EmbeddingCertificate:
        claims = {part: _read_claim(part, claim) for part, claim in data["claims"].items()}
        whitening = real_array("whitening", data["whitening"], ndim=2)
        f, parts = read_inputs(data), tuple(data.get("parts", PARTS))
        return cls(f, _read_method(data, f), whitening, list(data["cover"]), claims, parts)

    def replay(self, budget: Budget) -> Proof:
        self._validate()
        try:
            source = budget.prepare(partial(self._source, budget), self.f.reservoir.size)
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
            return result.proof(self.f, dict.fromkeys(self.parts, Stopped(limit.reason, limit.advice)), None)
        unclaimed = Stopped("the certificate makes no claim about it", "see what prove_embedding says")
        return result.proof(self.f, {part: self.claims.get(part, unclaimed) for part in self.parts}, self)

    def _source(self, budget: Budget) -> EnclosedSeries | EnclosedNetwork:
        f, method = self.f, self.method
        budget.check_memory(64 * f.reservoir.size**2)
        try:
            if isinstance(method, SeriesMethod):
                if obstacle := f.obstacle(1):
                    raise ValueError("; ".join(obstacle))
                return EnclosedSeries(f, method, budget, self.whitening)
            whole_number("the number of tanh units", f.reservoir.size, most=LARGEST_NETWORK)
            if not (
                method.rate < radius_limit(f.system, 1) and confirm(f.reservoir, method) and method.lower > 0
            ):
                raise ValueError(
                    "its reservoir is not shown to contract fast enough in the norm that it gives"
                )
            return EnclosedNetwork(f, method, budget, self.whitening)
        except ValueError as error:
            raise RejectedCertificate(str(error)) from None

    def _validate(self) -> None:
        """Refuse whatever the argument for soundness takes for granted."""
        size = self.f.reservoir.size
        if self.parts not in (PARTS, PARTS[:1]) or not self.claims or not set(self.claims) <= set(self.parts):
            raise RejectedCertificate(f"it must make a claim about {' or '.join(PARTS)}, and nothing else")
        if self.whitening.shape[1] != size or not 1 <= len(self.whitening) <= 16:
            raise RejectedCertificate(f"its whitening matrix must have {size} columns and 1 to 16 rows")
        for part, claim in self.claims.items():
            if isinstance(claim, Defect) and not _well_formed(claim, part, self.f):
                raise RejectedCertificate(
                    f"its boxes for {part} do not lie in the charts of {self.f.system.name}"
                )


def _read_method(data: Mapping[str, Any], f: Synchronization) -> SeriesMethod | Contraction:
    if data["version"] == 1 and f.reservoir.activation == "identity":
        return SeriesMethod(precise=True, shadowed=False)
    method = data["method"]
    if f.reservoir.activation == "identity":
        return SeriesMethod(bool(method["precise"]), bool(method["shadowed"]))
    arrays = (real_array(name, method[name]) for name in ("factor", "multipliers"))
    return Contraction(positive_number("rate", method["rate"]), *arrays)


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
        and bool(np.isin(boxes.poles, charts(f.system.require_inverse("a defect")).poles).all())
        and bool((boxes.halves > 0).all() and (abs(boxes.centres) + boxes.halves < _FARTHEST).all())
    )
