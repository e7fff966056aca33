"""Tables and figures as plain data, so that a report can be rebuilt from its results file alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import ArrayLike

from rctheory.numerics.binomial import binomial_interval
from rctheory.verdict import Verdict

Effort = Literal["quick", "default", "thorough"]
Style = Literal["line", "dashed", "thin", "points", "marked", "marks", "boxes", "bars"]


@dataclass(frozen=True)
class Curve:
    label: str
    x: Any
    y: ArrayLike
    style: Style = "line"
    """Besides lines: small "points", a "marked" line, large lone "marks", filled "boxes" and level "bars"."""
    colour: int | None = None
    """Curves with the same number share a colour."""
    low: ArrayLike | None = None
    """With ``high``, an interval for each y: a band around a line, and error bars otherwise. Bars span x."""
    high: ArrayLike | None = None
    halves: ArrayLike | None = None
    """For boxes, which are centred at (x, y), the half-widths, of shape (K, 2)."""

    @classmethod
    def of_shares(cls, label: str, x: ArrayLike, counts: Sequence[tuple[int, int]]) -> Curve:
        """From (events, trials) at each x, with exact 95% intervals."""
        rows = [(events / trials, *binomial_interval(events, trials)) for events, trials in counts]
        shares, low, high = ([round(value, 4) for value in column] for column in zip(*rows, strict=True))
        return cls(label, x, shares, "marked", low=low, high=high)


@dataclass(frozen=True)
class Panel:
    title: str
    xlabel: str
    ylabel: str
    series: Sequence[Curve]
    xscale: Literal["linear", "log"] = "linear"
    yscale: Literal["linear", "log"] = "linear"
    thresholds: Sequence[tuple[float, str]] = ()
    """Labelled vertical lines."""
    levels: Sequence[tuple[float, str]] = ()
    """Labelled horizontal lines."""
    equal: bool = False
    """Whether both axes have one scale."""
    rows: Sequence[str] = ()
    """Names for y = 0, 1, …, from the top."""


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
class Evidence:
    """What one study or counterexample showed."""

    verdict: Verdict
    tables: Sequence[Table] = ()
    figures: Sequence[Figure] = ()
    controls: Sequence[Verdict] = ()
    """The same method's verdicts on cases where it must fail."""
