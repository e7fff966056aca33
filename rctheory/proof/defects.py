"""Double points and rank drops: located by Newton's method, and proved by Brouwer's theorem."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import qr

from rctheory.numerics.ball import Ball
from rctheory.proof import atlas
from rctheory.proof.atlas import Boxes
from rctheory.proof.budget import Budget
from rctheory.proof.enclosed import EnclosedMap
from rctheory.proof.monomials import Monomials
from rctheory.validation import Array

_PROBE = 2.0**-26
_HALF_WIDTHS = 2.0 ** -np.array([30, 26, 22, 18, 14])
_STEPS, _LONGEST_STEP = 40, 0.03
# A weak direction of Df is enough to make the images of close points agree to rounding. So points that are
# nearer than the first distance must agree better in proportion, and those within the second never count.
_NEAR, _TOO_NEAR = 1e-3, 1e-5
_WIDEST_SHARP = 1e-10


@dataclass(frozen=True)
class Defect:
    """A rank drop in one box, near ``direction``, or a double point with one point in each of two boxes."""

    boxes: Boxes
    direction: Array | None
    proved: bool
    sharp: bool = True
    """Whether the enclosures there are as narrow as rounding allows. A wide one holds 0 and says nothing."""

    @property
    def kind(self) -> str:
        return "double point" if self.direction is None else "rank drop"


@dataclass(frozen=True)
class _Equations:
    """For each candidate, F(z) is within ``rest`` of value + slopes·z for every z in [−1, 1]^(2q)."""

    value: Ball
    slopes: Ball
    rest: Array


def _equal_images(basis: Monomials, models: Array) -> _Equations:
    """F(s, t) = g(s) − g(t), for consecutive pairs of models."""
    x, y, linear = models[0::2], models[1::2], slice(1, 1 + basis.dimension)
    others = slice(1 + basis.dimension, basis.terms + 1)
    rest = Ball(abs(np.concatenate([x[..., others], y[..., others]], axis=2))).sum(2)
    slopes = np.concatenate([x[..., linear], -y[..., linear]], axis=2)
    return _Equations(Ball(x[..., 0]) - y[..., 0], Ball(slopes), rest.upper)


def _vanishing_derivative(basis: Monomials, models: Array, directions: Array, turn: Array) -> _Equations:
    """F(t, s) = Dg(t)·v, where v is direction + turn·s except that its largest entry stays as it is."""
    q, unit = basis.dimension, np.eye(basis.dimension, dtype=int)
    first = Ball(models[..., 1 : 1 + q])
    second = Ball(models[..., [[basis.row(a + b) for a in unit] for b in unit]]) * (1 + unit)
    higher = Ball(abs(models[..., : basis.terms])) @ (basis.weights[1:] * (basis.degrees > 2)).T
    higher += models[..., basis.terms + 1 :]
    v, turns = directions[:, None], (turn[:, None] * (1 - unit[abs(directions).argmax(axis=1)]))[:, None]
    rest = higher * (Ball(abs(v)) + turns) + Ball(second.magnitude).sum(3) * turns
    slopes = Ball.concatenate([(second * v[:, :, None]).sum(3), first * turns], axis=2)
    return _Equations((first * v).sum(2), slopes, rest.sum(2).upper)


def _has_zero(equations: _Equations) -> bool:
    """Whether z ↦ z − Y·F(z), on as many unknowns as there are equations, maps their cube into itself.

    It then has a fixed point. That is a zero of F, because ‖I − Y·slopes‖ < 1 makes Y invertible.
    """
    value, slopes, rest = equations.value[0], equations.slopes[0], equations.rest[0]
    count, unknowns = slopes.shape
    if count > unknowns:
        return False
    square = slopes[:, qr(slopes.mid, mode="r", pivoting=True)[1][:count]]
    inverse = np.linalg.pinv(square.mid)
    image = inverse @ (value + Ball(0.0, rest)) + (np.eye(count) - inverse @ square) @ Ball(
        0.0, np.ones(count)
    )
    return bool((image.magnitude < 1).all())


def encloses(source: EnclosedMap, boxes: Boxes, direction: Array | None, budget: Budget) -> bool:
    """Whether f is proved to have a double point in two boxes, or a rank drop in one."""
    whitening = Ball(source.whitening)
    # A zero of W·F is one of F only if W is injective.
    residual = np.eye(whitening.shape[1]) - np.linalg.pinv(whitening.mid) @ whitening
    if not (Ball(residual.magnitude).sum(1).upper < 1).all():
        return False
    models = source.models(boxes, budget)
    if direction is not None:
        equations = _vanishing_derivative(source.basis, models, direction[None], 8 * boxes.halves[:, 0])
        return bool(direction.any()) and _has_zero(equations)
    return atlas.disjoint(boxes) and _has_zero(_equal_images(source.basis, models))


def hunt(source: EnclosedMap, seeds: Boxes, budget: Budget, *, double: bool) -> Defect | None:
    """A defect near the centres of ``seeds``, taken in pairs for a double point; a proved one if possible."""
    sampled = None
    for zero in _zeros(source, seeds, budget, 2 if double else 1):
        boxes, direction = zero.boxes, zero.direction
        for half in _HALF_WIDTHS if len(source.whitening) < 2 * source.basis.dimension + double else ():
            trial = Boxes(boxes.poles, boxes.centres, np.full_like(boxes.centres, half))
            if encloses(source, trial, direction, budget):
                return Defect(trial, direction, proved=True)
        if not double or atlas.distances(boxes)[0] > _TOO_NEAR:
            sampled = sampled if sampled and sampled.sharp else zero
    return sampled


def _zeros(source: EnclosedMap, seeds: Boxes, budget: Budget, width: int) -> list[Defect]:
    """The first few places to which Gauss–Newton converges and where the equations hold to rounding."""
    basis, q = source.basis, source.basis.dimension
    boxes = Boxes(seeds.poles, seeds.centres, np.full_like(seeds.centres, _PROBE))
    best, stalls = np.full(len(seeds) // width, np.inf), np.zeros(len(seeds) // width)
    closest = atlas.distances(boxes) / 16 if width == 2 else best
    zeros: list[Defect] = []
    for _ in range(_STEPS):
        models = source.models(boxes, budget)
        if width == 2:
            equations, distances = _equal_images(basis, models), atlas.distances(boxes)
        else:
            directions = np.linalg.svd(models[..., 1 : 1 + q])[2][:, -1]
            equations, distances = (
                _vanishing_derivative(basis, models, directions, boxes.halves[:, 0]),
                closest,
            )
        value = equations.value.mid / equations.rest
        solved = abs(value).max(axis=1) <= np.minimum(distances / _NEAR, 1)
        sizes = np.linalg.norm(equations.value.mid, axis=1)
        # A pair that closes up is heading for the solution x = y.
        distinct = distances >= closest
        for index in np.flatnonzero(solved & distinct):
            # The equations of a rank drop are per unit of the probe, and include the turn of Df across it.
            rest = equations.rest[index].min() * (1 if width == 2 else 1e-5 / _PROBE)
            place, direction = (
                boxes[width * index : width * (index + 1)],
                None if width == 2 else directions[index],
            )
            zeros.append(Defect(place, direction, proved=False, sharp=bool(rest < _WIDEST_SHARP)))
        stalls += sizes > 0.8 * best
        going = distinct & ~solved & (stalls < 2) & np.isfinite(equations.rest).all(axis=1)
        if len(zeros) >= 3 or not going.any():
            break
        slopes = equations.slopes.mid[going] / equations.rest[going, :, None]
        steps = -_PROBE * (np.linalg.pinv(slopes, rcond=1e-10) @ value[going, :, None])[:, : width * q, 0]
        steps /= np.maximum(abs(steps).max(axis=1, keepdims=True) / _LONGEST_STEP, 1)
        boxes = boxes[going.repeat(width)]
        boxes = Boxes(boxes.poles, boxes.centres + steps.reshape(-1, q), boxes.halves)
        best, stalls, closest = np.minimum(best, sizes)[going], stalls[going], closest[going]
    return zeros[:6]
