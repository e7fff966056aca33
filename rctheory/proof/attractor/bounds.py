"""How the lemmas about the system and the recall of a reservoir combine into one bound."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from rctheory.numerics.ball import Ball
from rctheory.proof.attractor.lemma import Proved
from rctheory.proof.attractor.recall import Readout
from rctheory.proof.attractor.window import Question
from rctheory.validation import Array

BACK_STEP, LAST_INPUT = Question("end", "start", 2), Question("end", "first input", 2)


def questions(delays: int, *, exact: bool) -> list[Question]:
    """What a proof needs to know of the system, in the order in which the functions here take it."""
    present = Question("inputs", "end", delays)
    return [present, Question("inputs", "start", delays), BACK_STEP, LAST_INPUT] if exact else [present]


def rate_and_spreads(proved: Sequence[Proved]) -> tuple[float, Array]:
    """What ``Recall`` needs to know of how far the inputs of two orbits can differ.

    With one lemma, that is their range. With four it is in units of ‖Δ(last d inputs)‖: at most 1 for those inputs,
    and G′·L·Λ^(j − d) for the input j ≥ d steps back.
    """
    d, spreads = proved[0].lemma.question.length, proved[0].spreads
    if len(proved) == 1:
        return 1.0, np.tile(spreads, (d + 1, 1))
    start, back, last = (each.lemma.ratio for each in proved[1:])
    rate = max(float(back.upper), 1.0)
    rows = [*(Ball(rate) ** -j for j in range(d)), start * last * Ball(rate) ** -d]
    return rate, np.tile(Ball.stack(rows).upper[:, None], len(spreads))


def gain_and_resolution(proved: Sequence[Proved], readout: Readout) -> tuple[float, float]:
    """Upper bounds on both."""
    ratio = proved[0].lemma.ratio
    if len(proved) == 1:
        return float((ratio * readout.norm).upper), float((ratio * readout.error).upper)
    if not readout.error < 1:
        return math.inf, 0.0
    return float((ratio * readout.norm / (1 - Ball(readout.error))).upper), 0.0
