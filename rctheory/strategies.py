"""Hypothesis strategies for laws, systems, observations, reservoirs and the cases of a claim.

Hypothesis's own floats are no regular law: they repeat values and favour zero, which makes most Krylov
matrices singular. These strategies draw a law, a size and a seed, and leave the entries to NumPy. Seeds repeat
too, so examples show that a property holds, never how probable it is.

>>> import rctheory as rc
>>> from hypothesis import given
>>> @given(reservoirs())
... def test_reachable(reservoir):
...     assert rc.krylov_rank(reservoir.A, reservoir.C).full
>>> test_reachable()
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
from hypothesis import strategies as st

from rctheory.reservoirs import ATOMIC_LAWS, REGULAR_LAWS, Law, LinearReservoir, as_law, mixture, per_entry
from rctheory.reservoirs.families import family_member
from rctheory.systems import catalogue
from rctheory.systems.generation import GENERATED, generated
from rctheory.systems.observations import Observation, random_observation
from rctheory.systems.recipes import Drifting, Locked, Recipe, Shear, Shift, Wave
from rctheory.systems.system import System

_SCIPY_LAWS = ("gamma({})", "weibull_min({})", "pareto({})", "t({})", "beta({}, 2)")
_LONGEST_PERIODS = {1: 30, 2: 6, 3: 3, 4: 2}
# Past this many choices the seed takes over, so that a loop which draws until it is content comes to an end.
_MOST_CHOICES = 48


class _Drawn(Protocol):
    @property
    def draw(self) -> Callable[[np.random.Generator], Any]: ...


class _Steered(np.random.Generator):
    """Hypothesis makes the single small choices, so it can shrink them. The seed makes all other draws."""

    def __init__(self, seed: int, draw: st.DrawFn) -> None:
        super().__init__(np.random.PCG64(seed))
        self._draw, self.choices_left = draw, _MOST_CHOICES

    def _index(self, count: int) -> int:
        self.choices_left -= 1
        return (
            self._draw(st.integers(0, count - 1)) if self.choices_left >= 0 else int(super().integers(count))
        )

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = np.int64, endpoint: bool = False
    ) -> Any:
        drawn: Any = super().integers(low, high, size, dtype, endpoint)
        if size is not None or np.ndim(drawn):
            return drawn
        start, stop = (0, int(low)) if high is None else (int(low), int(high))
        # A wide range is a seed, and two equal seeds would be a coincidence that no real run meets.
        return type(drawn)(start + self._index(stop + endpoint - start)) if stop - start <= 2**16 else drawn

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        """Hypothesis picks one of sixteen ranges, so the law still has no atoms."""
        if size is not None or np.ndim(low) or np.ndim(high):
            return super().uniform(low, high, size)
        return low + (high - low) * (self._index(16) + self.random()) / 16

    def __reduce__(self) -> Any:
        return np.random.Generator, (self.bit_generator,)


def cases(claim: _Drawn) -> st.SearchStrategy[Any]:
    """The cases of an ``rc.Claim``, from its own ``draw``.

    Single values from ``rng.integers``, ``rng.choice`` and ``rng.uniform`` shrink towards their first option.
    Arrays, and all other laws, come from a seed.

    >>> import rctheory as rc
    >>> from hypothesis import given
    >>> claim = rc.Claim(id="small", statement="n < 40", draw=lambda rng: rng.integers(40), judge=lambda n: n < 40)
    >>> @given(cases(claim))
    ... def test_small(case):
    ...     assert claim.verdict(case).outcome == "holds"
    >>> test_small()
    """
    if not callable(getattr(claim, "draw", None)):
        raise ValueError(f"claim must be an rc.Claim, not a {type(claim).__name__}")
    return _cases(claim.draw)


@st.composite
def _cases(draw: st.DrawFn, case_from: Callable[[np.random.Generator], Any]) -> Any:
    rng = _Steered(draw(seeds()), draw)
    try:
        return case_from(rng)
    finally:
        # A case may keep its generator.
        rng.choices_left = 0


def seeds() -> st.SearchStrategy[int]:
    """Seeds for NumPy."""
    return st.integers(0, 2**64 - 1)


def regular_laws() -> st.SearchStrategy[Law]:
    """The named laws without atoms, SciPy laws of varying shape, and mixtures and per-entry lists of both."""
    named = st.sampled_from(list(REGULAR_LAWS.values()))
    # Much smaller shapes pile values onto single floats, which are atoms.
    shaped = st.builds(str.format, st.sampled_from(_SCIPY_LAWS), st.sampled_from([0.5, 1, 1.5, 3, 8])).map(
        as_law
    )
    several = st.lists(named | shaped, min_size=2, max_size=3)
    return named | shaped | several.map(mixture) | several.map(per_entry)


def atomic_laws() -> st.SearchStrategy[Law]:
    """The controls, under which the almost-sure statements fail."""
    return st.sampled_from(list(ATOMIC_LAWS.values()))


def systems(names: Sequence[str] = (*catalogue.NAMES, GENERATED)) -> st.SearchStrategy[System]:
    """Systems of the catalogue with varying parameters and, under the name "generated", those of `recipes`.

    μ and ν always differ, and "locked-3" varies its period. A failing generated system shrinks to a short formula.

    >>> from hypothesis import given
    >>> @given(systems(["rotation", "flip"]))
    ... def test_on_the_circle(system):
    ...     assert system.dimension == 1
    >>> test_on_the_circle()
    """
    listed = [name for name in names if name != GENERATED]
    made = [recipes().map(generated)] if GENERATED in names else []
    return st.one_of(*([_from_catalogue(listed)] if listed else []), *made)


def recipes(dimensions: Sequence[int] = (1, 2, 3)) -> st.SearchStrategy[Recipe]:
    """Maps of the circle and tori whose periodic orbits are all known. Their multipliers may repeat.

    >>> from hypothesis import given
    >>> @given(recipes(dimensions=[1]))
    ... def test_one_angle(recipe):
    ...     assert len(recipe.angles) == 1
    >>> test_one_angle()
    """
    return _recipes(dimensions)


@st.composite
def _recipes(draw: st.DrawFn, dimensions: Sequence[int]) -> Recipe:
    dimension = draw(st.sampled_from(dimensions))
    twist = draw(st.integers(1, dimension)) if dimension > 1 and draw(st.booleans()) else 1
    angles: list[Locked | Drifting] = []
    for axis in range(dimension):
        if not 0 < axis < twist:
            period = draw(st.integers(1, _LONGEST_PERIODS[dimension]))
            pairs = draw(st.integers(1, 3 if dimension == 1 else 2))
        locked = _locked(axis, period, pairs)
        drifts = twist == 1 and draw(st.integers(0, 7)) == 7
        angles.append(Drifting(draw(_sixteenths(1, 48))) if drifts else draw(locked))
    axes = st.integers(0, dimension - 1)
    moves: st.SearchStrategy[Any] = st.builds(Shift, axes, _sixteenths(0, 100), st.booleans())
    if dimension > 1:
        moves |= st.builds(
            lambda order, *rest: Shear(order[0], order[1], *rest),
            *(st.permutations(range(dimension)), st.integers(-1, 1), _sixteenths(0, 4), _sixteenths(0, 15)),
        )
    return Recipe(angles, twist, draw(st.lists(moves, max_size=2)))


def _sixteenths(least: int, most: int) -> st.SearchStrategy[float]:
    return st.integers(least, most).map(lambda count: count / 16)


def _locked(axis: int, period: int, pairs: int) -> st.SearchStrategy[Locked]:
    frequencies = st.tuples(*[st.integers(-1, 1)] * axis, st.integers(0, period * pairs))
    waves = st.lists(st.builds(Wave, _sixteenths(1, 4), frequencies, _sixteenths(0, 15)), max_size=2)
    turns = st.sampled_from([k for k in range(1, period + 1) if math.gcd(k, period) == 1])
    # The nudge makes two multipliers of an orbit nearly equal.
    strength = st.builds(operator.add, _sixteenths(1, 6), st.sampled_from([0, 2.0**-10, 2.0**-20]))
    flip = st.booleans() if period <= 2 else st.just(False)
    return st.builds(Locked, st.just(period), turns, st.just(pairs), strength, waves, flip)


@st.composite
def _from_catalogue(draw: st.DrawFn, names: Sequence[str]) -> System:
    name = draw(st.sampled_from(names))
    if name == "locked-3":
        name = f"locked-{draw(st.integers(2, 5))}"
    mu = draw(st.floats(0.7, 0.9))
    values = {
        "mu": mu,
        "nu": mu + draw(st.sampled_from([-1, 1])) * draw(st.floats(0.02, 0.08)),
        "alpha": draw(st.floats(0.5, 1.4)),
        "beta": draw(st.floats(0.5, 2.5)),
    }
    return catalogue.get(name, **{key: values[key] for key in catalogue.parameter_names(name)})


def observations(
    system: System, *, min_degree: int = 2, max_degree: int = 3
) -> st.SearchStrategy[Observation]:
    """Random trigonometric observations of this system, or polynomial ones on the sphere."""
    return st.builds(
        random_observation, st.just(system), degree=st.integers(min_degree, max_degree), rng=seeds()
    )


def reservoirs(
    *,
    min_size: int = 1,
    max_size: int = 12,
    min_radius: float = 0.1,
    max_radius: float = 0.95,
    families: Sequence[str] = ("random",),
    laws: st.SearchStrategy[Law] | None = None,
) -> st.SearchStrategy[LinearReservoir]:
    """Reservoirs of the families "random", "haar", "diagonal", "takens" and "cycle", by default from regular laws."""
    return st.builds(
        family_member,
        st.sampled_from(families),
        st.integers(min_size, max_size),
        regular_laws() if laws is None else laws,
        st.floats(min_radius, max_radius),
        seeds(),
    )
