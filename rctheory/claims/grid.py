"""Proposition 4.4 over laws and sizes: which draws a report makes, and what they show."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rctheory.campaign.claim import Control, Draw
from rctheory.campaign.entry import Plan
from rctheory.campaign.evidence import Curve, Figure, Panel, Table
from rctheory.campaign.runner import Batch
from rctheory.campaign.tally import Tally, total
from rctheory.claims.enumeration import LARGEST_ENUMERATED, failure_probability
from rctheory.claims.stack import Stack, StackClaim
from rctheory.numerics.binomial import binomial_interval, shown_bound, shown_interval, upper_bound
from rctheory.reservoirs import ATOMIC_LAWS, REGULAR_LAWS

# Each size's share of the draws. Large matrices cost N³, so they get few.
_SHARES = {
    2: 0.25,
    3: 0.25,
    4: 0.18,
    5: 0.13,
    7: 0.115,
    10: 0.055,
    20: 0.0175,
    50: 2e-3,
    100: 4e-4,
    200: 1e-4,
}
_ATOMIC_SIZES = (2, 3, 4, 5, 7, 10)
# A report has sixteen such intervals, and a right judge must not miss one by chance.
_ATOMIC_CONFIDENCE = 1 - 1e-6
_SHOWN_LAWS = ("normal", "uniform", "uniform-positive", "cauchy", "lognormal", "cantor")

Counts = Mapping[tuple[str, int], Counter[str]]


def _regular_stack(rng: np.random.Generator, count: int = 20, least: int = 1) -> Stack:
    law = list(REGULAR_LAWS.values())[rng.integers(len(REGULAR_LAWS))]
    return Stack.draw(law, int(rng.integers(least, 31)), count, int(rng.integers(2**63)))


def _cut_off_node(rng: np.random.Generator) -> Stack:
    stack = _regular_stack(rng, 1, 2)
    node = rng.integers(stack.size)
    stack.A[:, node, np.arange(stack.size) != node] = stack.C[:, node] = 0
    return stack


def _twin_nodes(rng: np.random.Generator) -> Stack:
    stack = _regular_stack(rng, 1, 2)
    stack.A[:, -1], stack.C[:, -1] = stack.A[:, 0] / 2, stack.C[:, 0] / 2
    return stack


UNREACHABLE = (
    Control("one node hears only itself", _cut_off_node, 10),
    Control("one node is always half of another", _twin_nodes, 10),
)
_DOMAIN = {
    "laws": f"{', '.join(REGULAR_LAWS)}, in equal shares",
    "N": "2 to 200 (to 50 at quick effort); 98% of the draws have N ≤ 10",
    "the pooled bound": "is an average over these draws, so mostly over small N; a table bounds each law and size",
}


@dataclass(frozen=True, kw_only=True)
class GridClaim(StackClaim):
    trials: Mapping[str, int]
    draw: Draw = _regular_stack
    domain: Mapping[str, Any] = field(default_factory=_DOMAIN.copy)
    resolvents: bool = False
    """Whether this is part (ii), which atomic laws fail more often."""

    def trial_batches(self, plan: Plan) -> Iterator[Batch]:
        per_law = (plan.trials or self.trials[plan.effort]) / len(REGULAR_LAWS)
        for size in _sizes(plan):
            compared = math.ceil((100 if plan.effort == "quick" else 2000) / size)
            for law in REGULAR_LAWS.values():
                yield from self.cell_batches(
                    law, size, math.ceil(per_law * _SHARES[size]), plan.seed, compared
                )
        for size in _ATOMIC_SIZES:
            for law in ATOMIC_LAWS.values():
                yield from self.cell_batches(law, size, math.ceil(max(per_law, 4000) / 4 / size), plan.seed)

    def control_rows(self, plan: Plan, results: Mapping[str, Any]) -> list[tuple[str, int, int]]:
        matches = [row[-1] == "yes" for row in self._atomic_rows(self._counts(plan, results)) if row[-1]]
        atomic = (
            "a law with atoms, which must fail as often as enumeration says",
            len(matches),
            sum(matches),
        )
        return [*super().control_rows(plan, results), atomic]

    def tallied(self, plan: Plan, results: Mapping[str, Any]) -> tuple[Tally, list[Table], list[Figure]]:
        counts, sizes = self._counts(plan, results), _sizes(plan)
        columns = ["draws", "failures", "95% upper bound", "also ranked in float64", "share it gets wrong"]
        by_size = [[n, *_summary(sum((counts[law, n] for law in REGULAR_LAWS), Counter()))] for n in sizes]
        cells = [[law, n, *_summary(counts[law, n])] for law in REGULAR_LAWS for n in sizes]
        atomic = ["law", "N", "draws", "failures", f"{_ATOMIC_CONFIDENCE:.4%} interval", "exact", "inside"]
        tables = [
            Table("All regular laws together, by size.", ["N", *columns], by_size),
            Table("Laws with atoms, which are not counted as trials.", atomic, self._atomic_rows(counts)),
            Table("Every regular law and size.", ["law", "N", *columns], cells),
        ]
        failing = [_share(counts, law, _ATOMIC_SIZES, "fails", "trials") for law in (*ATOMIC_LAWS, "normal")]
        wrong = [_share(counts, law, sizes, "float64 wrong", "compared") for law in _SHOWN_LAWS]
        panels = [
            Panel("Exact failures", "N", "share of draws", failing),
            Panel("Draws that matrix_rank gets wrong", "N", "share of draws", wrong, xscale="log"),
        ]
        caption = "Failures caused by atoms, and failures invented by float64, with 95% intervals."
        tally = total(results[self.cell_key(law, n)] for law in REGULAR_LAWS.values() for n in sizes)
        return tally, tables, [Figure(self.id, caption, panels)]

    def _counts(self, plan: Plan, results: Mapping[str, Tally]) -> Counts:
        cells = [(law, n) for law in REGULAR_LAWS.values() for n in _sizes(plan)]
        cells += [(law, n) for law in ATOMIC_LAWS.values() for n in _ATOMIC_SIZES]
        return {(law.name, n): Counter(results[self.cell_key(law, n)]["counts"]) for law, n in cells}

    def _atomic_rows(self, counts: Counts) -> list[list[Any]]:
        rows = []
        for law in ATOMIC_LAWS:
            for size in _ATOMIC_SIZES:
                trials, failures = counts[law, size]["trials"], counts[law, size]["fails"]
                low, high = binomial_interval(failures, trials, _ATOMIC_CONFIDENCE)
                known: list[Any] = [None, None]
                if size <= LARGEST_ENUMERATED[law]:
                    exact = failure_probability(law, size, resolvents=self.resolvents)
                    known = [float(exact), "yes" if low <= exact <= high else "no"]
                rows.append([law, size, trials, failures, shown_interval(low, high), *known])
        return rows


def _sizes(plan: Plan) -> list[int]:
    return [size for size in _SHARES if plan.effort != "quick" or size <= 50]


def _summary(counts: Counter[str]) -> list[float]:
    trials, failures, compared = counts["trials"], counts["fails"], counts["compared"]
    bound = float(shown_bound(upper_bound(failures, trials)))
    return [trials, failures, bound, compared, counts["float64 wrong"] / compared]


def _share(counts: Counts, law: str, sizes: Sequence[int], event: str, among: str) -> Curve:
    return Curve.of_shares(law, sizes, [(counts[law, n][event], counts[law, n][among]) for n in sizes])
