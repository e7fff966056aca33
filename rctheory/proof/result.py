"""What a search or a recheck found, as a verdict."""

from __future__ import annotations

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import Any

import numpy as np

from rctheory.numerics.powers import lengths
from rctheory.proof import atlas
from rctheory.proof.atlas import Boxes
from rctheory.proof.defects import Defect
from rctheory.proof.envelope import Certificate
from rctheory.proof.search import Stopped
from rctheory.theory.synchronization import Synchronization
from rctheory.verdict import Basis, Outcome, Verdict, plain

_MEASURES = {"immersion": "σ_min(Df)", "injectivity": "‖f(x) − f(y)‖ / dist(x, y)"}


@dataclass(frozen=True)
class Proof(Verdict):
    """A verdict with the parts ``immersion`` and ``injectivity``, and a certificate if either is proved."""

    certificate: Certificate | None = field(default=None, compare=False)

    def to_dict(self) -> dict[str, Any]:
        return plain({name: value for name, value in vars(self).items() if name != "certificate"})


def margin(bound: float, exponent: int) -> float:
    """Below bound·2^exponent by at least a hundredth, which leaves a recheck room to round differently."""
    digits = _scaled(0.99 * bound, exponent, Context(3, ROUND_FLOOR))
    return 0.0 if float(digits) < sys.float_info.min else min(float(digits), sys.float_info.max)


def in_series_units(margin: float, exponent: int) -> float:
    """At least margin·2^(−exponent)."""
    return math.nextafter(float(_scaled(margin, -exponent, Context(20, ROUND_CEILING))), math.inf)


def _scaled(value: float, exponent: int, context: Context) -> Decimal:
    """value·2^exponent, rounded once. Operators would round as the caller's decimal context says."""
    operation = context.multiply if exponent >= 0 else context.divide
    return operation(Decimal.from_float(value), 2 ** abs(exponent))


def proof(
    f: Synchronization, findings: Mapping[str, float | Defect | Stopped], certificate: Certificate | None
) -> Proof:
    parts = [_part(f, name, finding) for name, finding in findings.items()]
    if getattr(f.reservoir, "unfolded", None):
        parts[-1] = replace(
            parts[-1], reason=f"{parts[-1].reason} (for A and C as rounded with the leak folded in)"
        )
    holds = all(part.outcome == Outcome.HOLDS for part in parts)
    name = "embedding" if len(parts) > 1 else parts[0].name
    whole = Verdict.all_of(name, parts, margin=min(part.margin or 0.0 for part in parts) if holds else None)
    if len({part.reason for part in parts}) == 1:
        whole = replace(whole, reason=parts[0].reason)
    return Proof(**vars(whole), certificate=certificate)


def _part(f: Synchronization, name: str, finding: float | Defect | Stopped) -> Verdict:
    if isinstance(finding, Stopped):
        witness, reason = None, finding.reason
        if finding.region is not None:
            witness = _witness("undecided region", finding.region)
            reason += f", with the worst cells {_place(witness)}"
        return Verdict(name, Outcome.UNDECIDED, Basis.SAMPLED, reason, None, witness, finding.advice)
    if isinstance(finding, Defect):
        witness = _witness(finding.kind, finding.boxes)
        least = 2 * f.system.dimension + (name == "injectivity")
        advice = f"use N of at least {least}" if f.reservoir.size < least else ""
        if finding.proved:
            reason = f"f has a {finding.kind} {_place(witness)}"
            return Verdict(name, Outcome.FAILS, Basis.PROVED, reason, None, witness, advice)
        del witness["radius"]
        reason = f"to within rounding, f has a {finding.kind} {_place(witness)}"
        return Verdict(name, Outcome.FAILS, Basis.SAMPLED, reason, None, witness, advice)
    # A certificate may claim more than three digits, and showing fewer must not round them up.
    finding = float(Context(3, ROUND_FLOOR).create_decimal(repr(float(finding))))
    bound = f"≥ {finding:.3g}" if finding else "> 0"
    return Verdict(name, Outcome.HOLDS, Basis.PROVED, f"{_MEASURES[name]} {bound} everywhere", finding)


def _witness(kind: str, boxes: Boxes) -> dict[str, Any]:
    """Points of the manifold, and a distance from them within which the boxes lie."""
    radius = (lengths(boxes.halves) * np.where(boxes.poles, 2.0, 6.2832)).max() + 1e-13
    return {"kind": kind, "points": atlas.points(boxes).tolist(), "radius": float(radius)}


def _place(witness: Mapping[str, Any]) -> str:
    shown = [f"({', '.join(f'{x:.6g}' for x in np.round(point, 9) + 0.0)})" for point in witness["points"]]
    return f"near {' and '.join(shown)}"
