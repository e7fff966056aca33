"""A sampled check that a synchronization is an immersion and is injective."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rctheory.embedding import hunting
from rctheory.embedding.hunting import Low, Survey
from rctheory.embedding.whitened import Whitened
from rctheory.theory.rank import krylov_rank
from rctheory.theory.reservoir_checks import readable_limit
from rctheory.theory.synchronization import Synchronization
from rctheory.theory.truncation import radius_limit
from rctheory.validation import Array, Seed, instance, whole_number
from rctheory.verdict import Basis, Outcome, Verdict

MAX_SAMPLES = 100_000
_SAMPLES = {1: 512, 2: 1296, 3: 2744, 4: 6561}
# Beyond 2q + 1 coordinates, a few more make a chance crossing rare; the rest only bend the image.
_SPARE_COORDINATES = 5


@dataclass(frozen=True)
class _Property:
    name: str
    hunt: Callable[[Survey], Low]
    defect: str
    measure: str
    generic_size: Callable[[int], int]


_IMMERSION = _Property("immersion", hunting.lowest_singular_value, "rank drop", "σ_min(Df)", lambda q: 2 * q)
_INJECTIVITY = _Property(
    "injectivity", hunting.lowest_stretch, "double point", "‖f(x) − f(y)‖ / dist(x, y)", lambda q: 2 * q + 1
)


def check_embedding(f: Synchronization, *, samples: int | None = None, rng: Seed = None) -> Verdict:
    """Hunt for a rank drop of Df and for a double point of f. The verdict is sampled.

    The worst of ``samples`` grid points, and of all their pairs, are refined by least squares. A failure has
    the refined point or pair as its witness. Margins are in whitened coordinates, where f has unit variance.

    >>> import rctheory as rc
    >>> loop = rc.TrigObservation([[2], [1]], [1, 0.1], [0, 0])
    >>> f = rc.Synchronization(rc.systems.get("rotation"), loop, rc.LinearReservoir.takens(2))
    >>> [(part.name, str(part.outcome)) for part in check_embedding(f, rng=0).parts]
    [('immersion', 'holds'), ('injectivity', 'fails')]
    """
    parts = _check(f, [_IMMERSION, _INJECTIVITY], samples, rng)
    margins = [part.margin for part in parts if part.margin is not None]
    return Verdict.all_of("embedding", parts, margin=min(margins, default=None))


def check_immersion(f: Synchronization, *, samples: int | None = None, rng: Seed = None) -> Verdict:
    """The first half of ``check_embedding``."""
    return _check(f, [_IMMERSION], samples, rng)[0]


def _check(
    f: Synchronization, properties: Sequence[_Property], samples: int | None, rng: Seed
) -> list[Verdict]:
    manifold, q = instance("f", f, Synchronization).system.manifold, f.system.dimension
    count = _SAMPLES[q] if samples is None else whole_number("samples", samples, least=16, most=MAX_SAMPLES)
    if f.reservoir.spectral_radius >= (limit := radius_limit(f.system, 1)):
        advice = f"use a spectral radius below {readable_limit(limit)}"
        reason = "f is not known to be differentiable"
        return [Verdict(p.name, Outcome.UNDECIDED, Basis.SAMPLED, reason, advice=advice) for p in properties]
    grid = manifold.grid(count)
    points = manifold.move(grid, np.tile(np.random.default_rng(rng).uniform(-0.1, 0.1, q), (len(grid), 1)))
    whole = Whitened.from_coefficients(f)
    resolved = len(whole.strengths)
    for coordinates in sorted({min(resolved, 2 * q + _SPARE_COORDINATES), resolved}):
        survey = Survey.of(_at_least(whole.strongest(coordinates), q).spread_over(points), points)
        verdicts = [_judge(f, prop, prop.hunt(survey), survey) for prop in properties]
        # If some coordinates of f embed, so does f.
        if all(verdict.outcome == Outcome.HOLDS for verdict in verdicts):
            break
    return verdicts


def _at_least(g: Whitened, count: int) -> Whitened:
    """With zero coordinates added, so that a map to fewer than q dimensions has q singular values."""
    return replace(g, coefficients=np.pad(g.coefficients, [(0, 0), (0, max(0, count - len(g.strengths)))]))


def _judge(f: Synchronization, prop: _Property, low: Low, survey: Survey) -> Verdict:
    strengths, enough = survey.g.strengths, prop.generic_size(f.system.dimension)
    place = " and ".join(_shown(point) for point in low.points)
    witness = {"kind": prop.defect, "points": low.points.tolist()}

    def verdict(outcome: Outcome, reason: str, advice: str = "") -> Verdict:
        found = None if outcome == Outcome.HOLDS else witness
        return Verdict(prop.name, outcome, Basis.SAMPLED, reason, low.value, found, advice)

    # Rounding AʲC to float64 moves each whitened coordinate in inverse proportion to its strength.
    if low.value > 1e-7 + 1e-15 / strengths.min(initial=1):
        reason = f"no {prop.defect} was found; the least whitened {prop.measure} is {low.value:.3g}"
        return verdict(Outcome.HOLDS, reason)
    if low.value > hunting.ZERO:
        return verdict(
            Outcome.UNDECIDED, f"f is within rounding of a {prop.defect} at {place}", "try prove_embedding"
        )
    if len(strengths) < enough and len(strengths) < krylov_rank(f.reservoir.A, f.reservoir.C).rank:
        reason = f"the {len(strengths)} directions of the state that float64 resolves have a {prop.defect} at {place}"
        return verdict(Outcome.UNDECIDED, reason, "use a better conditioned reservoir, such as a Haar one")
    advice = f"use a reachable reservoir with N at least {enough}" if len(strengths) < enough else ""
    return verdict(Outcome.FAILS, f"f has a {prop.defect} at {place}", advice)


def _shown(point: Array) -> str:
    return f"({', '.join(f'{coordinate:.6g}' for coordinate in point.round(9) + 0.0)})"
