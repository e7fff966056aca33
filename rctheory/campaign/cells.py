"""A claim's trials, counted by the properties of their cases."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from rctheory.campaign.evidence import Curve, Figure, Panel, Table
from rctheory.campaign.tally import failure_limits
from rctheory.numerics.binomial import shown_interval
from rctheory.verdict import Basis, Outcome, Verdict

CellCounts = Mapping[str, Mapping[str, Counter[str]]]
"""The counts for each value of each property."""

_MOST_BARS = 40


def cell_counts(verdict: Verdict, cells: Mapping[str, Any]) -> list[str]:
    """The counts that one trial adds to."""
    events = [str(verdict.outcome)]
    if verdict.basis == Basis.PROVED and verdict.outcome != Outcome.UNDECIDED:
        events.append(str(Basis.PROVED))
    return events + [json.dumps([str(name), str(cells[name]), event]) for name in cells for event in events]


def tallied_cells(counts: Mapping[str, int]) -> CellCounts:
    cells: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for key in (key for key in counts if key.startswith("[")):
        name, value, event = json.loads(key)
        cells[name][value].update({event: counts[key], "trials": counts[key] * (event != Basis.PROVED)})
    return {
        name: {value: values[value] for value in sorted(values, key=_natural)}
        for name, values in cells.items()
    }


def cell_table(cells: CellCounts) -> Table:
    rows = [
        [
            name,
            value,
            *(cell[key] for key in ("trials", "proved", "fails", "undecided")),
            shown_interval(*_limits(cell)),
        ]
        for name, values in cells.items()
        for value, cell in values.items()
    ]
    columns = ["property", "value", "trials", "proved", "failures", "undecided", "failure probability, 95%"]
    return Table("The trials, counted by each property in turn.", columns, rows)


def cell_figures(claim: str, cells: CellCounts) -> list[Figure]:
    panels = []
    for name, values in cells.items():
        low, high = zip(*map(_limits, values.values()), strict=True)
        shares = [cell["fails"] / cell["trials"] for cell in values.values()]
        bars = Curve(name, shares, list(range(len(values))), "bars", low=low, high=high)
        if len(values) <= _MOST_BARS:
            panels.append(Panel("", "probability of failure", name, [bars], rows=list(values)))
    caption = "The share of trials that failed, with exact 95% intervals."
    return [Figure(claim, caption, panels)] if panels else []


def _limits(cell: Counter[str]) -> list[float]:
    return failure_limits(cell["trials"], cell["fails"], cell["undecided"])["interval"]


def _natural(text: str) -> list[Any]:
    """Sorts "10 to 19" after "2 to 9"."""
    pieces = re.split(r"((?:^-)?\d+\.?\d*)", text)
    return [float(piece) if index % 2 else piece for index, piece in enumerate(pieces)]
