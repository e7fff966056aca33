"""A referee's three questions about any reservoir on any system."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rctheory.embedding.checks import check_embedding
from rctheory.embedding.injectivity import check_injectivity
from rctheory.embedding.noise_gain import NOISE, noise_gain
from rctheory.progress import progress_bar
from rctheory.reservoirs import LinearReservoir
from rctheory.systems.manifolds import Box
from rctheory.systems.system import System
from rctheory.theory import forgetting
from rctheory.theory.conditional import Run, conditional_exponents, in_time, run_length
from rctheory.theory.exponents import Spectrum, lyapunov_spectrum
from rctheory.theory.pullback import pulled_back
from rctheory.theory.reservoir_checks import stability
from rctheory.theory.smoothness import Rates, smoothness, worst_orbit
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array, Seed, instance
from rctheory.verdict import Basis, Outcome, Verdict

_DISCARD, _LONGEST_TRANSIENT = 1000, 10
_FIRST_COUNT, _LARGEST_COUNT = 4, 64
_SPREAD_POINTS, _DEEPEST, _RESTARTED = 4000, 3000, 200
# For each step: a factor of e¹⁰ in a million steps.
_NO_GROWTH = 1e-5


@dataclass(frozen=True)
class SynchronizationVerdict(Verdict):
    """The parts ``synchronizes``, ``smoothness`` and ``injectivity``, and the figures behind them.

    Exponents are in the system's unit of time. A figure is None where it has no meaning.
    """

    conditional: Spectrum | None = None
    """The reservoir's largest conditional exponents."""
    spectrum: Spectrum | None = None
    """The system's Lyapunov exponents, and the dimension of its attractor."""
    holder: float | None = None
    """The Hölder exponent of f on a typical trajectory; 1 if it is differentiable."""
    worst_holder: float | None = None
    """The same at the worst periodic orbit that is known."""
    dimension: float | None = None
    """The Kaplan–Yorke dimension of the system and the reservoir together, which a rough f can raise."""
    noise_gain: float | None = None
    """The error of the recovered point over the noise on the states, each relative to its own spread."""

    def figures(self) -> list[str]:
        """What is not in the parts, in words."""
        lines = []
        if self.dimension is not None and self.spectrum is not None:
            lines.append(
                f"dimension: {self.dimension:.2f} after filtering, and {self.spectrum.dimension:.2f} before."
            )
        if self.noise_gain is not None:
            lines.append(
                f"noise gain: {self.noise_gain:.3g}, so noise of {NOISE:.0%} on the states moves the recovered "
                f"point by {100 * NOISE * self.noise_gain:.3g}% of the attractor's spread."
            )
        return lines

    def __str__(self) -> str:
        return "\n".join([*map(str, self.parts), *self.figures()])


def check_synchronization(
    f: Synchronization, *, steps: int | None = None, rng: Seed = None
) -> SynchronizationVerdict:
    """Does the reservoir synchronize to the system, is the synchronization smooth, and does it embed?

    The answers come from one settled trajectory of ``steps``, by default 20,000, and from the periodic orbits
    that are known. Printing the result gives them, with what to change. docs/synchronization.md has the methods.

    >>> import rctheory as rc
    >>> x = rc.FormulaObservation(lambda x, y: x)
    >>> f = rc.Synchronization(rc.systems.get("henon"), x, rc.LinearReservoir([[0.4, 0], [1, 0]], [1, 0]))
    >>> found = check_synchronization(f, steps=4000, rng=0)
    >>> print(found.part("synchronizes").outcome, found.part("smoothness").outcome, round(found.holder, 1))
    holds fails 0.6
    """
    steps = run_length(instance("f", f, Synchronization).reservoir, steps)
    with progress_bar(total=4, desc="checking", unit="stage") as bar:
        return _check(f, steps, np.random.default_rng(rng), bar.update)


def _check(
    f: Synchronization, steps: int, rng: np.random.Generator, advance: Callable[[], object]
) -> SynchronizationVerdict:
    reservoir = f.reservoir
    stable = (
        replace(stability(reservoir), name=forgetting.NAME)
        if isinstance(reservoir, LinearReservoir)
        else None
    )
    if stable is not None and stable.outcome != Outcome.HOLDS:
        return _without_f(stable, conditional_exponents(f, count=1, steps=steps, rng=rng))
    points, run, conditional = _settled(f, steps, rng)
    advance()
    synchronizes = forgetting.tanh_forgetting(f, run, conditional, rng) if stable is None else stable
    if synchronizes.outcome != Outcome.HOLDS:
        return _without_f(synchronizes, in_time(conditional, f))

    advance()
    spectrum, is_regular = _spectrum(f.system, points, rng)
    unit = f.system.time_step or 1.0
    each_step = Spectrum(spectrum.exponents * unit, spectrum.errors * unit)
    if is_regular:
        typical, worst = Rates.regular(points, run, conditional), None
    else:
        typical = Rates.of(points, run, conditional, each_step)
        worst = worst_orbit(f, typical, rng)
    conditional, dimension = _filtered_dimension(run, conditional, each_step, rng)
    advance()
    injectivity, gain = _recovery(f, typical, worst, spectrum, rng)
    advance()
    parts = [synchronizes, smoothness(f, typical, worst, rng), injectivity]
    holders = {part.name: (part.witness or {})["holder"] for part in parts[1].parts}
    return SynchronizationVerdict(
        **vars(Verdict.all_of("synchronization", parts)),
        conditional=in_time(conditional, f),
        spectrum=spectrum,
        holder=holders.get("typical"),
        worst_holder=holders.get("worst-case"),
        # Only roughness that is really there raises the dimension.
        dimension=None if holders and holders["typical"] is None else dimension,
        noise_gain=gain,
    )


def _spectrum(system: System, points: Array, rng: np.random.Generator) -> tuple[Spectrum, bool]:
    """The system's exponents, and whether it is in a box and has come to a point, a cycle or a torus."""
    spectrum = lyapunov_spectrum(system, start=points[0], steps=max(len(points), 10**5), rng=rng)
    unit = system.time_step or 1.0
    if system.psi is not None or spectrum.exponents[0] * unit > 10 * _NO_GROWTH:
        return spectrum, False
    # Weak chaos, or a short time step, needs a longer orbit to show.
    spectrum = lyapunov_spectrum(system, start=points[0], rng=rng)
    return spectrum, bool(spectrum.exponents[0] * unit < _NO_GROWTH)


def _without_f(synchronizes: Verdict, conditional: Spectrum) -> SynchronizationVerdict:
    reason = "the state is not known to be a function of the point"
    parts = [
        Verdict(name, Outcome.UNDECIDED, Basis.SAMPLED, reason, advice="make the reservoir synchronize first")
        for name in ("smoothness", "injectivity")
    ]
    whole = Verdict.all_of("synchronization", [synchronizes, *parts])
    return SynchronizationVerdict(**vars(whole), conditional=conditional)


def _settled(f: Synchronization, steps: int, rng: np.random.Generator) -> tuple[Array, Run, Spectrum]:
    """A run and its leading exponents. It is begun again, earlier, if they show that its start still counts."""
    discard = _DISCARD
    while True:
        points, states = f.along(steps, discard=discard, rng=rng)
        run = Run(f.reservoir, f.observation(points), states)
        conditional = run.exponents(min(_FIRST_COUNT, f.reservoir.size), rng)
        needed = _transient(float(conditional.exponents[0]))
        if discard > _DISCARD or not discard < needed <= _LONGEST_TRANSIENT * steps:
            return points, run, conditional
        discard = math.ceil(needed)


def _transient(top: float) -> float:
    return -forgetting.FORGOTTEN / top if top < 0 else math.inf


def _filtered_dimension(
    run: Run, conditional: Spectrum, system: Spectrum, rng: np.random.Generator
) -> tuple[Spectrum, float | None]:
    """Kaplan–Yorke on both spectra together, with as many conditional exponents as that takes."""
    while True:
        both = Spectrum(
            np.r_[system.exponents, conditional.exponents], np.r_[system.errors, conditional.errors]
        )
        count = len(conditional.exponents)
        # Those not yet found are below the last, and matter only if the sum is still positive there.
        if (
            count == run.reservoir.size
            or both.exponents[both.exponents >= conditional.exponents[-1]].sum() < 0
        ):
            return conditional, both.dimension
        if count >= _LARGEST_COUNT:
            return conditional, None
        conditional = run.exponents(min(4 * count, run.reservoir.size), rng)


def _recovery(
    f: Synchronization, typical: Rates, worst: Rates | None, spectrum: Spectrum, rng: np.random.Generator
) -> tuple[Verdict, float | None]:
    """Injectivity and the noise gain: on the attractor in a box, and on the whole of a manifold."""
    space, points, states = f.system.manifold, typical.points, typical.run.states
    if f.obstacle(1) is None:
        points = space.sample(_SPREAD_POINTS, rng=rng)
        gain = noise_gain(space.in_space(points), f(points), rng)
        return check_embedding(f, rng=rng).part("injectivity"), gain
    undecided = partial(Verdict, "injectivity", Outcome.UNDECIDED, Basis.SAMPLED)
    if (needed := _transient(typical.forgetting)) > _LONGEST_TRANSIENT * len(points):
        return undecided(
            f"the reservoir takes {needed:,.0f} steps to forget its start", advice="raise steps"
        ), None
    if f.system.psi is not None and spectrum.dimension < space.dimension - 0.01:
        # The trajectory leaves most of the manifold out, so each of many points is given its own past.
        if (needed := _transient(max(typical.forgetting, (worst or typical).forgetting))) > _DEEPEST:
            reason = "the reservoir forgets too slowly for f to be found away from the attractor"
            return undecided(reason, advice="use a smaller spectral radius"), None
        points, depth = space.sample(_SPREAD_POINTS, rng=rng), math.ceil(needed) + min(f.reservoir.size, 50)
        run_to = partial(pulled_back, f.system, f.observation, f.reservoir, order=0, depth=depth)
        states, starts = run_to(points), rng.choice([-1.0, 1.0], (_RESTARTED, f.reservoir.size))
        if not isinstance(f.reservoir, LinearReservoir):
            again = run_to(points[:_RESTARTED], initial=starts)
            if np.abs(again - states[:_RESTARTED]).max() > forgetting.APART:
                reason = "away from the attractor the state still depends on the reservoir's start"
                return undecided(reason, advice="use a smaller spectral radius"), None
    elif isinstance(space, Box) and (np.ptp(points, axis=0) < 1e-9 * (space.upper - space.lower)).all():
        return undecided("the trajectory comes to rest", advice="use a system with a moving attractor"), None
    points, extent = space.in_space(points), space.upper - space.lower if isinstance(space, Box) else 1.0
    return check_injectivity(points, states, synchronized=True), noise_gain(points, states, rng, extent)
