"""Tables and figures as plain data, so that a report can be rebuilt from its results file alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import ArrayLike

from rctheory.verdict import Verdict

Effort = Literal["quick", "default", "thorough"]


@dataclass(frozen=True)
class Series:
    label: str
    x: ArrayLike
    y: ArrayLike
    style: Literal["line", "dashed", "marked", "points", "thin"] = "line"
    colour: int | None = None
    """Series with the same number share a colour."""


@dataclass(frozen=True)
class Panel:
    title: str
    xlabel: str
    ylabel: str
    series: Sequence[Series]
    xscale: Literal["linear", "log"] = "linear"
    yscale: Literal["linear", "log"] = "linear"
    thresholds: Sequence[tuple[float, str]] = ()
    """Labelled vertical lines."""


@dataclass(frozen=True)
class Figure:
    id: str
    caption: str
    panels: Sequence[Panel]


@dataclass(frozen=True)
class Table:
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Finding:
    """What one counterexample, study or experiment showed."""

    verdict: Verdict
    tables: Sequence[Table] = ()
    figures: Sequence[Figure] = ()
