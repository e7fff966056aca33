"""The echo state property of a tanh reservoir: whether it forgets its start under every input."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rctheory.numerics.ball import Ball
from rctheory.numerics.definite import is_positive_definite, singular_value_bounds
from rctheory.numerics.powers import Check, unchecked
from rctheory.numerics.radius import radius_bounds
from rctheory.numerics.spectrum import spectral_radius
from rctheory.numerics.threads import on_one_thread
from rctheory.reservoirs import Reservoir
from rctheory.theory.echo_state_search import CircleCriterion
from rctheory.theory.echo_state_witness import refute
from rctheory.theory.radius_conditions import at_least, at_most
from rctheory.validation import Array
from rctheory.verdict import Basis, Outcome, Verdict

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


@on_one_thread
def echo_state(reservoir: Reservoir) -> Verdict:
    """Whether any two runs of a tanh reservoir under the same input converge, whatever that input is.

    A verdict other than "holds" has in its witness the ``provable_scale`` of A, and the ``provable_radius``
    that goes with it, at which the property could be proved.
    """
    name, moduli, scale = "echo-state", abs(reservoir.A), 0.0
    is_small = reservoir.size <= MAX_CERTIFICATE_SIZE
    # Differences shrink at least as fast as the powers of (1 − leak) + leak·|A|. This needs no dense matrix,
    # and is sharp where signs do not cancel, as in a ring. ρ(|A|) is at least the least row sum.
    if not is_small or moduli.sum(axis=1).min() < 1:
        estimate = spectral_radius(moduli)
        if estimate < 1 and (bound := radius_bounds(moduli, [1.0]).upper) < 1:
            reason = f"under every input, differences die out, because ρ(|A|) ≤ {at_most(bound)}"
            return Verdict(
                name, Outcome.HOLDS, Basis.PROVED, reason, (1 - bound) * float(np.min(reservoir.leak))
            )
        scale = 1 / max(estimate, 1.0)
    if is_small:
        criterion = CircleCriterion(reservoir)
        criterion.improve(0.97)
        if found := _first_confirmed(reservoir, criterion):
            reason = f"under every input, each step contracts one norm by a factor of at most {at_most(found.rate)}"
            return Verdict(name, Outcome.HOLDS, Basis.PROVED, reason, 1 - found.rate, {"rate": found.rate})
        scale = max(scale, 1 / max(criterion.peak, 1.0))
    # The search must succeed again on the rescaled matrix, so it is left some room.
    scale, radius = 0.98 * scale, reservoir.spectral_radius
    provable = {"provable_scale": scale, "provable_radius": scale * radius}
    remedy = (
        f"at a spectral radius of {at_least(scale * radius)}" if radius else f"with A times {at_least(scale)}"
    )
    advice = f"the property could be proved {remedy}; check_synchronization tests the drive that you use"
    if refuted := refute(reservoir):
        level = ", ".join(f"{entry:.3g}" for entry in refuted.witness["input"][:4]) + ", …" * (
            reservoir.inputs > 4
        )
        reason = f"under the constant input {level}, {refuted.finding}"
        return Verdict(name, Outcome.FAILS, Basis.PROVED, reason, None, refuted.witness | provable, advice)
    reason = f"with ρ(A) ≈ {radius:.3g}, no norm was found that contracts, and no input with two responses"
    return Verdict(name, Outcome.UNDECIDED, Basis.SAMPLED, reason, None, provable, advice)


@on_one_thread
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
