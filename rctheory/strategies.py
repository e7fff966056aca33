"""Hypothesis strategies for laws, systems, observations and reservoirs.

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

from collections.abc import Sequence

from hypothesis import strategies as st

from rctheory.reservoirs import ATOMIC_LAWS, REGULAR_LAWS, Law, LinearReservoir, as_law, mixture, per_entry
from rctheory.reservoirs.families import family_member
from rctheory.systems import catalogue
from rctheory.systems.observations import Observation, random_observation
from rctheory.systems.system import System

_SCIPY_LAWS = ("gamma({})", "weibull_min({})", "pareto({})", "t({})", "beta({}, 2)")


def seeds() -> st.SearchStrategy[int]:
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


@st.composite
def systems(draw: st.DrawFn, names: Sequence[str] = catalogue.NAMES) -> System:
    """Systems of the catalogue with varying parameters. μ and ν always differ; "locked-3" varies its period."""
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
    """Reservoirs of the families "random", "haar", "diagonal" and "takens", by default from regular laws."""
    return st.builds(
        family_member,
        st.sampled_from(families),
        st.integers(min_size, max_size),
        regular_laws() if laws is None else laws,
        st.floats(min_radius, max_radius),
        seeds(),
    )
