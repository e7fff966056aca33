"""What a proof on an invariant set found, or why it stopped, as a verdict."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from decimal import ROUND_CEILING, Context, Decimal
from itertools import islice
from typing import Any

import numpy as np

from rctheory.proof.atlas import Boxes
from rctheory.proof.attractor.invariant import Empty
from rctheory.proof.attractor.knowledge import linear_in_a_box
from rctheory.proof.attractor.lemma import Proved
from rctheory.proof.attractor.survey import Confused, Stalled
from rctheory.proof.budget import Budget, Exhausted
from rctheory.proof.envelope import Certificate
from rctheory.proof.result import Proof
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array
from rctheory.verdict import Basis, Outcome, Verdict

ROOM = 1.025
"""More than ``rounded_up`` multiplies by."""
_ATTEMPTS = 5


@dataclass(frozen=True)
class Resolution(Proof):
    """A verdict on dist(m, m′) ≤ gain·‖x − x′‖ + resolution. Its figures are None unless it holds.

    >>> import rctheory as rc
    >>> x = rc.FormulaObservation(lambda x, y: x)
    >>> f = rc.Synchronization(rc.systems.get("henon"), x, rc.LinearReservoir.takens(2))
    >>> proof = rc.prove_resolution(f, within=1e-9)
    >>> proof.delays, proof.cover.centres.shape[1]
    (2, 2)
    """

    resolution: float | None = None
    gain: float | None = None
    delays: int | None = None
    """How many of the latest inputs the proof reads back from the state."""
    cover: Boxes | None = field(default=None, compare=False, repr=False)
    """Boxes, ``centres`` ± ``halves``, that hold every orbit that stays in the region for all time."""

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in super().to_dict().items() if name != "cover"}


class Unproved(Exception):
    """The bound is out of reach, for a reason that has a witness."""

    def __init__(self, reason: str, advice: str, witness: dict[str, Any]) -> None:
        self.reason, self.advice, self.witness = reason, advice, witness


def rounded_up(value: float) -> float:
    """Three digits, above ``value`` by at least a hundredth, which leaves a recheck room to round differently."""
    if not math.isfinite(padded := 1.01 * value):
        return math.inf
    return float(Context(3, ROUND_CEILING).create_decimal(Decimal.from_float(max(padded, 1e-300))))


def holds(certificate: Certificate, proved: Proved, gain: float, resolution: float) -> Resolution:
    f = certificate.f
    reason = f"dist(m, m′) ≤ {_shown(gain)}·‖x − x′‖" + (f" + {_shown(resolution)}" if resolution else "")
    name = "the RK4 map of " * bool(f.system.time_step) + f.system.name
    reason += f" for all orbits of {name} whose whole past is in {f.system.manifold}"
    if linear_in_a_box(f).unfolded is not None:
        reason += ", with the leak folded into A and C in float64"
    name, margin = ("resolution", None) if resolution else ("embedding", (1 - 1e-15) / gain)
    parts = () if resolution else (Verdict("injectivity", Outcome.HOLDS, Basis.PROVED, reason, margin),)
    figures = resolution, gain, proved.lemma.question.length, proved.cover
    return Resolution(
        name, Outcome.HOLDS, Basis.PROVED, reason, margin, None, "", parts, certificate, *figures
    )


def _shown(bound: float) -> str:
    """A certificate may claim more than three digits, and showing fewer must not round them down."""
    return f"{float(Context(3, ROUND_CEILING).create_decimal(repr(float(bound)))):.3g}"


def concluded(name: str, f: Synchronization, attempt: Callable[[list[Confused]], Resolution]) -> Resolution:
    """The verdict of ``attempt``, which is made again with each proof that has stalled, to try other delays."""
    witness = None
    stalls: list[Confused] = []
    try:
        while True:
            try:
                return attempt(stalls)
            except Stalled as stalled:
                stalls.append(stalled)
                if len(stalls) == _ATTEMPTS or stalled.window.question.known != "inputs":
                    raise
    except Confused as confused:
        reason, advice, witness = _confusion(confused)
    except Unproved as unproved:
        reason, advice, witness = unproved.reason, unproved.advice, unproved.witness
    except Exhausted as limit:
        reason, advice = limit.reason, limit.advice
    except Empty:
        reason = f"the invariant set is empty: every orbit of {f.system.name} leaves {f.system.manifold}"
        advice, witness = "give a region that holds the attractor", {"kind": "empty"}
    part = Verdict("injectivity", Outcome.UNDECIDED, Basis.SAMPLED, reason, None, witness, advice)
    return Resolution(**vars(replace(part, name=name, parts=(part,) if name == "embedding" else ())))


def _confusion(confused: Confused) -> tuple[str, str, dict[str, Any]]:
    window, starts, free = confused.window, confused.pairs[0], Budget(None, None, 1)
    question, observed = window.question, window.observed
    path = np.array([jets[:, 0].T for jets in islice(observed.tangents(starts, free), question.length)])
    witness: dict[str, Any] = {"starts": starts.tolist(), "steps": question.length - 1}
    if question.known != "inputs":
        reason = (
            f"the map takes the points {_pair(starts)} to one point, or nearly, so the past is not determined"
        )
        witness |= {"kind": "merging", "points": starts.tolist()}
        return reason, "use prove_resolution (--within), which needs no inverse", witness
    inputs = [observed.observation(path[:, side]) for side in range(2)]
    gap, distances = (
        float(np.linalg.norm(inputs[0] - inputs[1])),
        np.linalg.norm(path[:, 0] - path[:, 1], axis=1),
    )
    # Orbits that merge are shown where they are still apart.
    step = -1 if distances[-1] > 0.01 * distances[0] else 0
    reason = (
        f"the observation confuses points: the orbits through {_pair(path[step])}, which are {distances[step]:.2g} "
        f"apart, give the same {question.length} observations to within {gap:.1g}"
    )
    advice = "use an observation that tells them apart, add a second one, or give a region without them"
    witness |= {
        "kind": "confusion",
        "points": path[step].tolist(),
        "distance": float(distances[step]),
        "gap": gap,
    }
    return reason, advice + "; a longer step may also help" * bool(observed.system.time_step), witness


def _pair(points: Array) -> str:
    return " and ".join(f"({', '.join(f'{x:.7g}' for x in point)})" for point in points)
