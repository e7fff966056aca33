"""A learned rule for the next sample, as the plain arrays that the compiled loops read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rctheory.validation import Array

Indices = NDArray[np.int64]

AXES = ("ENL", "ENM", "EM", "EKN", "EK", "EK", "EKN", "EKM")
"""The shapes of a rule's first arrays, for E members, N states, L past values, K patches and M features."""
POWERS = (0, 1, 8)


class Rule(NamedTuple):
    """The next value as a function of the window w of the last L: the mean of its members' predictions.

    A member has the state u = taps·w, picks the nearest of its K centres, sets v = (u − centre)/radius, and
    predicts the change constant + slopes·v + amplitudes·features. The features are sin π(v·frequencies + phases)
    if its power is 0, and otherwise (1 + |v − frequencies|²)^−power, without the first state.
    Of d columns, member i·d + c predicts column c.
    """

    taps: Array
    frequencies: Array
    phases: Array
    centres: Array
    radii: Array
    constants: Array
    slopes: Array
    amplitudes: Array
    powers: Indices
    extents: Indices
    """Each member's own N, L, K and M. The rest of its arrays is padding."""
    trims: bool = False
    """Whether the highest and the lowest third of the predictions are left out of the mean."""


class Guard(NamedTuple):
    """The plausible values and changes of each column. A run that leaves them goes on from the most similar
    stretch of ``analogues``, a flat piece of the training series."""

    low: Array
    high: Array
    leap: Array
    analogues: Array


class Noise(NamedTuple):
    """One-step errors, whose size depends on the situation: ``weights`` times the values ``lags`` back."""

    lags: Indices
    """In the flat sequence. Lag 0 is the prediction itself."""
    weights: Array
    points: Array
    """Known situations, as (column, lag, point)."""
    scales: Array
    """The mean absolute error around each of those."""
    shocks: Array
    """Held-out errors over their scales, in time order, as (time, column)."""
    feedback: Array
    """How much of a shock the path carries on. Observation noise is not carried on."""


def single_rule(*arrays: Array, power: int = 0) -> Rule:
    """A rule of one member, from the first arrays of `Rule` without their first axis."""
    extents = np.array([[*arrays[0].shape, *arrays[-1].shape]], dtype=np.int64)
    fields = [np.array(array[None], dtype=float, order="C") for array in arrays]
    return Rule._make([*fields, np.array([power], dtype=np.int64), extents, False])


def linear_rule(coefficients: Array, constant: float = 0.0, columns: int = 1) -> Rule:
    """The rule constant + coefficients·window for one of ``columns``, with the newest value last."""
    taps = np.pad([coefficients], [(0, 0), (-len(coefficients) % columns, 0)]).astype(float)
    taps[0, -columns] -= 1
    none, one = np.zeros((1, 0)), np.ones(1)
    return single_rule(taps, none, none[0], np.zeros((1, 1)), one, constant * one, one[None], none)


def joined(rules: Sequence[Rule], *, trims: bool = False) -> Rule:
    """One rule with the members of all, padded to a common shape."""
    extents = np.concatenate([rule.extents for rule in rules])
    common = dict(zip("ENLKM", [len(extents), *extents.max(axis=0)], strict=True))
    fields = [np.zeros([common[axis] for axis in axes]) for axes in AXES]
    first = 0
    for rule in rules:
        for field, array in zip(fields, map(np.asarray, rule), strict=False):
            place = [slice(first, first + len(array)), *map(slice, array.shape[1:])]
            if field is fields[0]:
                place[-1] = slice(-array.shape[-1], None)
            field[tuple(place)] = array
        first += len(rule.taps)
    return Rule._make([*fields, np.concatenate([rule.powers for rule in rules]), extents, trims])


def stepping_work(rule: Rule, members: float | None = None) -> float:
    """The work of one step by all members, or by so many of them."""
    size, memory, patches, waves = rule.extents.T
    each = 3e-7 + 1.5e-9 * waves + 1.5e-10 * size * (waves + memory + 3 * patches)
    return float(each.mean() * (members or len(each)))
