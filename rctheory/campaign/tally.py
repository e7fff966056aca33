"""Counts from batches of trials, as plain data whose size does not grow with the trials."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from rctheory.campaign.evidence import Table
from rctheory.numerics.binomial import binomial_interval, shown_interval
from rctheory.verdict import Basis, Outcome, Verdict

MOST_REPLAYS = 10
MOST_COUNTS = 10_000


class Replay(TypedDict):
    outcome: str
    seed: str
    """As text, because it has more digits than most JSON readers keep."""
    reason: str
    command: str


class Tally(TypedDict):
    counts: dict[str, int]
    replays: list[Replay]
    """The first few trials that did not hold, failures before undecided ones."""


def total(tallies: Iterable[Tally]) -> Tally:
    counts: Counter[str] = Counter()
    replays: list[Replay] = []
    for tally in tallies:
        counts.update(tally["counts"])
        replays += tally["replays"]
    if len(counts) > MOST_COUNTS:
        raise ValueError("cells gives thousands of different values; round them, or name ranges")
    return {
        "counts": dict(counts),
        "replays": sorted(replays, key=lambda replay: replay["outcome"])[:MOST_REPLAYS],
    }


def cell_counts(verdict: Verdict, cells: Mapping[str, Any]) -> list[str]:
    """The counts that one trial adds to."""
    events = [str(verdict.outcome)]
    if verdict.basis == Basis.PROVED and verdict.outcome != Outcome.UNDECIDED:
        events.append(str(Basis.PROVED))
    return events + [json.dumps([str(name), str(cells[name]), event]) for name in cells for event in events]


def cell_table(counts: Mapping[str, int]) -> Table:
    cells: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for key in (key for key in counts if key.startswith("[")):
        name, value, event = json.loads(key)
        cells[name][value][event] = counts[key]
    rows = []
    for name, values in cells.items():
        for value in sorted(values, key=_natural):
            cell = values[value]
            trials, failures, undecided = (
                sum(map(cell.__getitem__, Outcome)),
                cell["fails"],
                cell["undecided"],
            )
            low, high = (
                binomial_interval(failures, trials)[0],
                binomial_interval(failures + undecided, trials)[1],
            )
            rows.append(
                [name, value, trials, cell[Basis.PROVED], failures, undecided, shown_interval(low, high)]
            )
    columns = ["property", "value", "trials", "proved", "failures", "undecided", "failure probability, 95%"]
    return Table("The trials, counted by each property in turn.", columns, rows)


def _natural(text: str) -> list[Any]:
    """Sorts "10 to 19" after "2 to 9"."""
    return [
        float(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"(\d+\.?\d*)", text))
    ]
