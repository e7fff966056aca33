"""Counts from batches of trials, as plain data whose size does not grow with the trials."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, TypedDict

from rctheory.numerics.binomial import binomial_interval, upper_bound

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


def failure_limits(trials: int, failures: int, undecided: int) -> dict[str, Any]:
    """Exact limits on the probability of failure. An undecided trial counts against each of them."""
    low, high = binomial_interval(failures, trials)[0], binomial_interval(failures + undecided, trials)[1]
    return {"failure_bound": upper_bound(failures + undecided, trials), "interval": [low, high]}
