"""Whether a reservoir forgets its start under one particular drive."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from rctheory.theory.conditional import Run
from rctheory.theory.exponents import Spectrum
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array
from rctheory.verdict import Basis, Outcome, Verdict

NAME = "synchronizes"
STANDARD_ERRORS = 3
FORGOTTEN = 30.0
"""A start counts as forgotten once a difference has had time to shrink by e to this power."""
APART = 1e-4
"""Two states count as different if they differ by this much in some unit."""
_COPIES, _FOLLOWED, _STRIDE, _MOST_STRIDES = 64, 2, 50, 20
_MERGED = 1e-8
# The search for a norm takes longer than all the rest if the reservoir is large, or its radius makes it hard.
_SMALL, _LARGE, _EASY_RADIUS = 100, 500, 0.7
_REMEDY = "lower the spectral radius, or raise the input scaling or the bias"

_verdict = partial(Verdict, NAME, basis=Basis.SAMPLED)


def tanh_forgetting(f: Synchronization, run: Run, conditional: Spectrum, rng: np.random.Generator) -> Verdict:
    """By a contraction if one is at hand, and otherwise by the exponents of each step and by distant starts.

    A negative exponent alone does not do, because two responses can each be stable.
    """
    top, doubt = conditional.exponents[0], STANDARD_ERRORS * conditional.errors[0]
    unit = f.system.time_step or 1.0
    measured = f"the largest conditional exponent is {top / unit:.3g} ± {conditional.errors[0] / unit:.1g}"
    margin = float(-top / unit)
    size = f.reservoir.size
    is_quick = size <= _SMALL or (size <= _LARGE and f.reservoir.spectral_radius <= _EASY_RADIUS)
    if top < 0 and is_quick and f.contraction is not None:
        reason = f"every step contracts by {f.contraction.rate:.4g} or better, for any input; {measured}"
        return _verdict(Outcome.HOLDS, reason=reason, margin=margin, basis=Basis.PROVED)
    stray, gap = _farthest_copy(run, rng)
    if gap <= _MERGED and top + doubt < 0:
        reason = f"{_COPIES} copies started far apart all merge, and {measured}"
        return _verdict(Outcome.HOLDS, reason=reason, margin=margin)
    unsure = _verdict(
        Outcome.UNDECIDED,
        reason=f"{measured}, and after {len(run.states):,} steps two copies differ by {gap:.1g}",
        margin=margin,
        advice=f"raise steps, or {_REMEDY}",
    )
    unstable, had_time = top - doubt > 0, (top + doubt) * len(run.states) < -2 * FORGOTTEN
    if gap < APART or not (unstable or had_time):
        return unsure
    # The witness has to stay apart under a stretch of the drive that had no part in finding it.
    inputs = f.observation(f.system.settled_trajectory(len(run.inputs), rng=rng))
    starts = [run.states[-1], stray]
    first, second = (Run.of(run.reservoir, inputs, start) for start in starts)
    if (gap := _gap(first, second)) < APART:
        return unsure
    if not unstable:
        other = second.exponents(1, rng)
        if -2 * FORGOTTEN / len(inputs) < other.exponents[0] < STANDARD_ERRORS * other.errors[0]:
            return unsure
    cause = "the reservoir is chaotic or unstable under this drive" if unstable else "two responses coexist"
    reason = f"{cause}: two starts still differ by {gap:.2g} after {2 * len(inputs):,} steps, and {measured}"
    witness = {"starts": np.array(starts), "gap": gap, "steps": len(inputs)}
    return replace(unsure, outcome=Outcome.FAILS, reason=reason, witness=witness, advice=_REMEDY)


def _farthest_copy(run: Run, rng: np.random.Generator) -> tuple[Array, float]:
    """The last state and the gap of the copy that ends farthest from the run.

    All copies are stepped together until they have merged or grouped, and the farthest follow the rest alone.
    """
    reservoir, time = run.reservoir, 0
    half = rng.uniform(-1, 1, (_COPIES // 2, reservoir.size))
    half[::2], half[0] = np.sign(half[::2]), 1
    copies, gaps = np.vstack([half, -half]), np.ones(_COPIES)
    for inputs in np.split(run.inputs[1 : len(run.inputs) // 2], _STRIDE * np.arange(1, _MOST_STRIDES))[:-1]:
        for row in inputs:
            copies = reservoir.step(copies, np.tile(row, (len(copies), 1)))
        time += len(inputs)
        gaps = np.abs(copies - run.states[time]).max(axis=1)
        copies, gaps = copies[gaps > _MERGED], gaps[gaps > _MERGED]
        if not len(copies):
            return run.states[-1], 0.0
    rest = Run(reservoir, run.inputs[time + 1 :], run.states[time + 1 :])
    ends = []
    for copy in copies[np.argsort(-gaps)[:_FOLLOWED]]:
        other = Run.of(reservoir, rest.inputs, copy)
        ends.append((other.states[-1].copy(), _gap(rest, other)))
    return max(ends, key=lambda end: end[1])


def _gap(first: Run, second: Run) -> float:
    """The largest difference in any unit over the last tenth, since responses may part only at times."""
    last = -max(1, len(first.states) // 10)
    return float(np.abs(first.states[last:] - second.states[last:]).max())
