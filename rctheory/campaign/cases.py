"""Batches of trials for the claims that are judged a case at a time."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from functools import partial

from rctheory.campaign.runner import Batch
from rctheory.campaign.seeds import derived_seed
from rctheory.campaign.tally import Tally, replay_entry, total
from rctheory.claims.judging import CaseClaim
from rctheory.verdict import Basis, Outcome, Verdict

_CASES_IN_BATCH = 10
BINS_PER_DECADE = 3


def case_batches(claim: CaseClaim, trials: int, seed: int) -> Iterator[Batch]:
    for start in range(0, trials, _CASES_IN_BATCH):
        indices = range(start, min(start + _CASES_IN_BATCH, trials))
        yield Batch(
            claim.id, partial(_judge_cases, claim, [derived_seed(seed, claim.id, i) for i in indices])
        )


def judge_case(claim: CaseClaim, seed: int) -> Verdict:
    try:
        return claim.judge(claim.domain.draw(seed))
    except ValueError as refusal:
        return Verdict(claim.id, Outcome.UNDECIDED, Basis.SAMPLED, str(refusal), advice="report this seed")


def _judge_cases(claim: CaseClaim, seeds: list[int]) -> Tally:
    counts, replays = Counter(trials=len(seeds)), []
    for seed in seeds:
        verdict = judge_case(claim, seed)
        counts[verdict.outcome.value] += 1
        if verdict.margin is not None and verdict.margin > 0:
            counts[f"margin {math.floor(BINS_PER_DECADE * math.log10(verdict.margin))}"] += 1
        if verdict.outcome != Outcome.HOLDS:
            replays.append(replay_entry(claim.id, seed, verdict))
    return total([{"counts": counts, "replays": replays}])
