"""The echo state property of a tanh reservoir: whether it forgets its start under every input."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rctheory.numerics.ball import Ball
from rctheory.numerics.definite import is_positive_definite, singular_value_bounds
from rctheory.numerics.powers import Check, unchecked
from rctheory.reservoirs import Reservoir
from rctheory.theory.echo_state_search import CircleCriterion
from rctheory.validation import Array

MAX_CERTIFICATE_SIZE = 2000


@dataclass(frozen=True, eq=False)
class Contraction:
    """The claim that ‖R(x′ − y′)‖ ≤ rate·‖R(x − y)‖ for any two states and any input. `confirm` proves it."""

    rate: float
    factor: Array
    """R, of shape (N, N)."""
    multipliers: Array
    """The weight, in the proof, of the fact that each unit's slope lies in [0, 1]."""

    @property
    def lower(self) -> float:
        """At most the least singular value of R."""
        return self._singular_values[0]

    @property
    def upper(self) -> float:
        """At least ‖R‖₂."""
        return self._singular_values[1]

    @cached_property
    def _singular_values(self) -> tuple[float, float]:
        return singular_value_bounds(self.factor)


def contraction_certificate(reservoir: Reservoir, *, check: Check = unchecked) -> Contraction | None:
    """A norm in which every step contracts, proved, with a rate as small as is cheap. None if none is found.

    >>> from rctheory import TanhReservoir
    >>> network = TanhReservoir([[0.3, 1.0], [-0.2, 0.3]], [1, 1])
    >>> network.contraction > 1, contraction_certificate(network).rate < 0.6
    (True, True)
    """
    if reservoir.size > MAX_CERTIFICATE_SIZE:
        return None
    criterion = CircleCriterion(reservoir, check)
    criterion.improve(0.5 if criterion.peak >= 1 else 0.01)
    return _first_confirmed(reservoir, criterion)


def confirm(reservoir: Reservoir, contraction: Contraction) -> bool:
    """Whether the claim is proved, with all rounding bounded, and its rate is below 1.

    Two runs that differ by e differ next by e′ = (I − L)e + Lw, where L holds the leaks and each wᵢ lies
    between 0 and (Ae)ᵢ. So wᵀT(Ae − w) ≥ 0 for the diagonal T of multipliers, and it is enough that
    rate²‖Re‖² − ‖Re′‖² − 2wᵀT(Ae − w) is a positive definite form in (e, w).

    >>> from rctheory import TanhReservoir
    >>> network = TanhReservoir([[0.5]], [1])
    >>> [confirm(network, Contraction(rate, np.eye(1), np.ones(1))) for rate in (0.51, 0.49)]
    [True, False]
    """
    size, R, T = reservoir.size, contraction.factor, contraction.multipliers
    if R.shape != (size, size) or T.shape != (size,) or not (0 < contraction.rate < 1 and (T >= 0).all()):
        return False
    P, leak = Ball(R.T) @ R, Ball(np.full(size, reservoir.leak))
    kept = 1 - leak
    corner = -(P * kept[:, None] * leak + Ball(reservoir.dense_A.T) * T)
    top = Ball.concatenate([P * contraction.rate * contraction.rate - P * kept[:, None] * kept, corner], 1)
    bottom = Ball.concatenate([corner.swapaxes(0, 1), Ball(np.diag(T)) * 2 - P * leak[:, None] * leak], 1)
    return is_positive_definite(Ball.concatenate([top, bottom]))


def _first_confirmed(reservoir: Reservoir, criterion: CircleCriterion) -> Contraction | None:
    candidates = (Contraction(*candidate) for candidate in criterion.norms())
    return next((candidate for candidate in candidates if confirm(reservoir, candidate)), None)
