"""Counts from batches of trials, as plain data whose size does not grow with the trials."""

import shlex
from collections import Counter
from collections.abc import Iterable
from typing import TypedDict

from rctheory.verdict import Verdict

_MOST_REPLAYS = 10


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
    return {
        "counts": dict(counts),
        "replays": sorted(replays, key=lambda replay: replay["outcome"])[:_MOST_REPLAYS],
    }


def replay_entry(claim: str, seed: int, verdict: Verdict, *options: str) -> Replay:
    command = shlex.join(["rctheory", "replay", claim, str(seed), *options])
    return {"outcome": verdict.outcome.value, "seed": str(seed), "reason": verdict.reason, "command": command}
