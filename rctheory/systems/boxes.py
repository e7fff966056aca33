"""Maps and flows in a box, each written once as a formula."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from rctheory.systems.box_orbits import equilibria, short_orbits
from rctheory.systems.faithful import confirm
from rctheory.systems.flows import RungeKutta
from rctheory.systems.formula import Formula
from rctheory.systems.manifolds import Box
from rctheory.systems.system import System
from rctheory.systems.tracing import Trace, name_for, to_tree, trace
from rctheory.validation import whole_number

MAX_BOX_PERIOD = 16


def from_map(
    forward: Callable[..., Any], region: ArrayLike, *, name: str | None = None, max_period: int = 6
) -> System:
    """The system whose map is ``forward``: a function of q coordinates that returns q, and need not be invertible.

    ``region`` is a (lower, upper) pair for each coordinate, and must hold the attractor. Periodic orbits up to
    ``max_period`` are looked for when ``orbits`` is first read.

    >>> henon = from_map(lambda x, y: (1 - 1.4 * x**2 + y, 0.3 * x), region=[(-1.5, 1.5), (-0.5, 0.5)])
    >>> henon.trajectory([0, 0], 3).round(3).tolist()
    [[0.0, 0.0], [1.0, 0.0], [-0.4, 0.3]]
    >>> henon.trajectory([1.4, -0.4], 3)
    Traceback (most recent call last):
    ValueError: the orbit of custom leaves the box [-1.5, 1.5] × [-0.5, 0.5] at step 1, at (-2.144, 0.42); ...
    """
    return from_trace(
        trace("forward", forward), Box(region), name_for(forward, name), {"max_period": max_period}
    )


def from_flow(
    field: Callable[..., Any], step: float, substeps: int = 4, *, region: ArrayLike, name: str | None = None
) -> System:
    """The system that follows ``field`` for the time ``step``, by ``substeps`` equal steps of RK4.

    ``field`` takes q coordinates and returns their q rates of change. Every statement about the system is about
    that Runge–Kutta map. Its ``orbits`` are the equilibria in ``region``.

    >>> pendulum = from_flow(lambda x, y: (y, -x - y / 2), step=0.1, region=[(-1, 1), (-1, 1)])
    >>> pendulum.forward([0.5, 0]).round(4).tolist(), len(pendulum.orbits)
    ([[0.4975, -0.0487]], 1)
    """
    options = {"step": step, "substeps": substeps}
    return from_trace(trace("field", field), Box(region), name_for(field, name), options)


def from_trace(traced: Trace, box: Box, name: str, options: Mapping[str, Any]) -> System:
    taken, returned = len(traced.variables), len(traced.expressions)
    if not taken == returned == box.dimension:
        raise ValueError(
            f"region has {box.dimension} coordinates, so {traced.name} must take and return as many, one argument "
            f"each; it takes {taken} and returns {returned}"
        )
    confirm(traced, box)
    formula = Formula(box, traced.variables, traced.expressions)
    recipe = {
        "name": name,
        "field" if "step" in options else "forward": list(map(to_tree, traced.expressions)),
    }
    return box_system(formula, name, options, lambda checked: recipe | checked)


def box_system(
    formula: Formula,
    name: str,
    options: Mapping[str, Any],
    recipe: Callable[[dict[str, Any]], Mapping[str, Any]],
) -> System:
    """A flow if ``options`` has a step, and otherwise a map. ``recipe`` is given the checked options and region."""
    box = formula.manifold
    assert isinstance(box, Box)
    region = {"region": [list(ends) for ends in box.region]}
    if "step" in options:
        flow = RungeKutta(formula, options["step"], options["substeps"])
        stored = recipe(region | {"step": flow.step, "substeps": flow.substeps})
        note = "the equilibria that Newton's method finds in the box; closed orbits are not looked for"
        return System(
            name, box, flow, stored, "partial", note, partial(equilibria, flow), time_step=flow.step
        )
    max_period = whole_number("max_period", options["max_period"], least=0, most=MAX_BOX_PERIOD)
    stored = recipe(region | {"max_period": max_period})
    note = f"the orbits of period up to {max_period} that Newton's method finds in the box; there may be more"
    return System(name, box, formula, stored, "partial", note, partial(short_orbits, formula, max_period))
