"""A sampled check that a synchronization is an immersion and is injective."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rctheory.embedding import hunting
from rctheory.embedding.hunting import Low
from rctheory.embedding.survey import Survey
from rctheory.embedding.whitened import Whitened
from rctheory.reservoirs import LinearReservoir
from rctheory.theory.rank import krylov_rank
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array, Seed, instance, whole_number
from rctheory.verdict import Basis, Outcome, Verdict

MAX_SAMPLES = 100_000
_SAMPLES = {1: 512, 2: 1296, 3: 2744, 4: 6561}
# Beyond 2q + 1 coordinates, a few more make a chance crossing rare; the rest only bend the image.
_SPARE_COORDINATES = 5
# Spreads of a direction of f: one in which a zero is trusted, a plainly present one, and mere rounding.
_RESOLVED, _PRESENT, _ABSENT = 1e-6, 1e-4, 1e-14
_SATURATED = 1e-6


@dataclass(frozen=True)
class _Property:
    name: str
    hunt: Callable[..., Low]
    defect: str
    measure: str
    generic_size: Callable[[int], int]


_RANK_DROPS = _Property("immersion", hunting.lowest_singular_value, "rank drop", "σ_min(Df)", lambda q: 2 * q)
_DOUBLE_POINTS = _Property(
    "injectivity", hunting.lowest_stretch, "double point", "‖f(x) − f(y)‖ / dist(x, y)", lambda q: 2 * q + 1
)


def check_embedding(f: Synchronization, *, samples: int | None = None, rng: Seed = None) -> Verdict:
    """Hunt for a rank drop of Df and for a double point of f. The verdict is sampled.

    f is linear or a contracting tanh reservoir, with any number of inputs, on a manifold. The worst of
    ``samples`` grid points, and of their pairs, are refined by least squares. A failure has the refined point or
    pair as its witness, and a second evaluation of f confirms it. Margins are in whitened coordinates, where f
    has unit variance.

    >>> import rctheory as rc
    >>> loop = rc.TrigObservation([[2], [1]], [1, 0.1], [0, 0])
    >>> f = rc.Synchronization(rc.systems.get("rotation"), loop, rc.LinearReservoir.takens(2))
    >>> [(part.name, str(part.outcome)) for part in check_embedding(f, rng=0).parts]
    [('immersion', 'holds'), ('injectivity', 'fails')]
    """
    parts = _check(f, [_RANK_DROPS, _DOUBLE_POINTS], samples, rng)
    margins = [part.margin for part in parts if part.margin is not None]
    return Verdict.all_of("embedding", parts, margin=min(margins, default=None))


def check_immersion(f: Synchronization, *, samples: int | None = None, rng: Seed = None) -> Verdict:
    """The first half of ``check_embedding``: hunt only for a rank drop of Df.

    >>> import rctheory as rc
    >>> circle = rc.systems.get("rotation"), rc.TrigObservation([[1]], [1], [0])
    >>> [str(check_immersion(rc.Synchronization(*circle, rc.LinearReservoir.takens(n))).outcome) for n in (1, 2)]
    ['fails', 'holds']
    """
    return _check(f, [_RANK_DROPS], samples, rng)[0]


def _check(
    f: Synchronization, properties: Sequence[_Property], samples: int | None, rng: Seed
) -> list[Verdict]:
    instance("f", f, Synchronization).system.require_inverse("a sampled check of f at every point")
    manifold, q = f.system.manifold, f.system.dimension
    count = _SAMPLES[q] if samples is None else whole_number("samples", samples, least=16, most=MAX_SAMPLES)
    if obstacle := f.obstacle(1):
        reason, advice = obstacle
        return [Verdict(p.name, Outcome.UNDECIDED, Basis.SAMPLED, reason, advice=advice) for p in properties]
    grid = manifold.grid(count)
    points = manifold.move(grid, np.tile(np.random.default_rng(rng).uniform(-0.1, 0.1, q), (len(grid), 1)))
    whole = Whitened.of(f)
    resolved = len(whole.strengths)
    lows: dict[str, Low] = {}
    held: dict[str, Verdict] = {}
    for coordinates in sorted({min(resolved, 2 * q + _SPARE_COORDINATES), resolved}):
        survey = Survey.of(whole.strongest(coordinates).spread_over(points), points)
        for prop in (prop for prop in properties if prop.name not in held):
            leads = [lows[prop.name].points] if prop.name in lows else []
            lows[prop.name] = low = prop.hunt(survey, *leads)
            # If some coordinates of f have the property, so does f. Rounding AʲC to float64 moves each whitened
            # coordinate in inverse proportion to its strength.
            if low.value > 1e-7 + 1e-15 / survey.g.strengths.min(initial=1):
                reason = f"no {prop.defect} was found; the least whitened {prop.measure} is {low.value:.3g}"
                held[prop.name] = Verdict(prop.name, Outcome.HOLDS, Basis.SAMPLED, reason, low.value)
        if len(held) == len(properties):
            break
    return [held[p.name] if p.name in held else _judge_defect(f, p, lows[p.name], whole) for p in properties]


def _judge_defect(f: Synchronization, prop: _Property, low: Low, whole: Whitened) -> Verdict:
    place = " and ".join(_shown(point) for point in low.points)
    witness = {"kind": prop.defect, "points": low.points.tolist()}

    def verdict(outcome: Outcome, reason: str, advice: str = "") -> Verdict:
        return Verdict(prop.name, outcome, Basis.SAMPLED, reason, low.value, witness, advice)

    if low.value > hunting.ZERO or not _is_confirmed(f, low.points):
        return verdict(
            Outcome.UNDECIDED, f"f is within rounding of a {prop.defect} at {place}", "try prove_embedding"
        )
    if _saturates(f, low.points):
        reason = (
            f"tanh is flat to within rounding for some units, which may cause the {prop.defect} at {place}"
        )
        return verdict(Outcome.UNDECIDED, reason, "use a smaller input scale")
    enough = prop.generic_size(f.system.dimension)
    if (seen := _too_few_directions(f, whole, enough)) is not None:
        reason = f"the {seen} directions of the state that float64 resolves have a {prop.defect} at {place}"
        advice = (
            "use a better conditioned reservoir, such as a Haar one, or a system that moves further in a step"
        )
        return verdict(Outcome.UNDECIDED, reason, advice)
    advice = f"use a reachable reservoir with N at least {enough}" if len(whole.strengths) < enough else ""
    return verdict(Outcome.FAILS, f"f has a {prop.defect} at {place}", advice)


def _is_confirmed(f: Synchronization, witness: Array) -> bool:
    """Whether f itself, neither whitened nor shortened, has the defect in every one of its states."""
    manifold, order = f.system.manifold, int(len(witness) == 1)
    found = f.derivative(np.vstack([witness, manifold.sample(16, rng=0)]), order)
    # Divided by this, a state has size 1 at most, and its truncation is below the tolerance.
    sizes = np.abs(found).max(axis=(0, 2)[: order + 1]) + 1e8 * f.tol
    if order == 0:
        return bool(
            np.abs((found[0] - found[1]) / sizes).max() < 1e-7 * max(float(manifold.distance(*witness)), 0.5)
        )
    singular = np.linalg.svd(found[0] / sizes[:, None], compute_uv=False)
    return len(singular) < manifold.dimension or bool(singular.min() < 1e-7 * np.sqrt(len(sizes)))


def _saturates(f: Synchronization, witness: Array) -> bool:
    """Whether some unit of a tanh reservoir is driven so hard that it hides what it is given."""
    if isinstance(f.reservoir, LinearReservoir):
        return False
    points, leak = np.vstack([witness, f.system.manifold.sample(64, rng=0)]), f.reservoir.leak
    now, before = (f.derivative(each, 0) for each in (points, f.system.inverse(points)))
    return bool(np.abs((now - (1 - leak) * before) / leak).max() > 1 - _SATURATED)


def _too_few_directions(f: Synchronization, whole: Whitened, enough: int) -> int | None:
    """How many directions float64 resolves, if they are so few that losing the others could cause a defect."""
    kept, reservoir = len(whole.strengths), f.reservoir
    is_linear = isinstance(reservoir, LinearReservoir)
    if is_linear and kept < min(enough, reservoir.size) and kept < krylov_rank(reservoir.A, reservoir.C).rank:
        return kept
    spreads = whole.principal_axes()[0] if kept else np.empty(0)
    seen = int(np.count_nonzero(spreads > _RESOLVED))
    if seen >= min(enough, kept):
        return None
    # Directions that fade go on fading below rounding. After a sheer drop there are none, unless the system
    # itself moves by no more than rounding.
    manifold = f.system.manifold
    points = manifold.sample(16, rng=0)
    moves = np.abs(manifold.in_space(f.system.inverse(points)) - manifold.in_space(points)).max(axis=0)
    is_sheer = not ((spreads > _ABSENT) & (spreads < _PRESENT)).any()
    return None if is_sheer and moves.min() > 1e-10 else seen


def _shown(point: Array) -> str:
    return f"({', '.join(f'{coordinate:.6g}' for coordinate in point.round(9) + 0.0)})"
