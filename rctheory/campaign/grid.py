"""Proposition 4.4 over laws and sizes: which draws a report makes, and what they show."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping

from rctheory.campaign.runner import Batch
from rctheory.campaign.stacks import cell_key, stack_batches
from rctheory.campaign.tally import Tally, total
from rctheory.claims.enumeration import LARGEST_ENUMERATED, failure_probability
from rctheory.claims.evidence import Effort, Figure, Panel, Series, Table
from rctheory.claims.stack import StackClaim
from rctheory.numerics.binomial import binomial_interval, upper_bound
from rctheory.reservoirs import ATOMIC_LAWS, REGULAR_LAWS
from rctheory.verdict import Outcome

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
_CONTROL_SIZES = (2, 3, 4, 5, 7, 10)
# Many controls are shown side by side, so each gets an interval that all should meet.
_CONTROL_CONFIDENCE = 0.9999
_SHOWN_LAWS = ("normal", "uniform", "uniform-positive", "cauchy", "lognormal", "cantor")


def _sizes(effort: Effort) -> list[int]:
    return [size for size in _SHARES if effort != "quick" or size <= 50]


def grid_batches(claim: StackClaim, effort: Effort, seed: int) -> Iterator[Batch]:
    per_law = claim.trials[effort] / len(REGULAR_LAWS)
    for size in _sizes(effort):
        compared = math.ceil((100 if effort == "quick" else 4000) / size)
        for law in REGULAR_LAWS.values():
            yield from stack_batches(claim, law, size, math.ceil(per_law * _SHARES[size]), seed, compared)
    for size in _CONTROL_SIZES:
        for law in ATOMIC_LAWS.values():
            yield from stack_batches(claim, law, size, math.ceil(per_law / 4 / size), seed)


class Grid:
    """The tallies of one claim."""

    def __init__(self, claim: StackClaim, effort: Effort, results: Mapping[str, Tally]) -> None:
        self._claim, self._sizes = claim, _sizes(effort)
        cells = [(law, size) for law in REGULAR_LAWS.values() for size in self._sizes]
        self.regular = total(results[cell_key(claim, *cell)] for cell in cells)
        cells += [(law, size) for law in ATOMIC_LAWS.values() for size in _CONTROL_SIZES]
        self._counts = {
            (law.name, size): Counter(results[cell_key(claim, law, size)]["counts"]) for law, size in cells
        }

    def tables(self) -> list[Table]:
        columns = ["draws", "failures", "95% upper bound", "also ranked in float64", "share it gets wrong"]
        by_size = [
            [n, *_summary(sum((self._counts[law, n] for law in REGULAR_LAWS), Counter()))]
            for n in self._sizes
        ]
        cells = [[law, n, *_summary(self._counts[law, n])] for law in REGULAR_LAWS for n in self._sizes]
        controls = [
            "law",
            "N",
            "draws",
            "failures",
            "share",
            f"{_CONTROL_CONFIDENCE:.2%} interval",
            "exact probability",
        ]
        return [
            Table("All regular laws together, by size.", ["N", *columns], by_size),
            Table("Controls: laws with atoms, which are not counted as trials.", controls, self._controls()),
            Table("Every regular law and size.", ["law", "N", *columns], cells),
        ]

    def figure(self) -> Figure:
        def share(law: str, sizes: list[int] | tuple[int, ...], event: str, among: str) -> Series:
            return Series(
                law,
                sizes,
                [self._counts[law, n][event] / self._counts[law, n][among] for n in sizes],
                "marked",
            )

        wrong = [share(law, self._sizes, "float64 wrong", "compared") for law in _SHOWN_LAWS]
        failing = [share(law, _CONTROL_SIZES, Outcome.FAILS, "trials") for law in (*ATOMIC_LAWS, "normal")]
        panels = [
            Panel("Exact failures", "N", "share of draws", failing),
            Panel("Draws that matrix_rank gets wrong", "N", "share of draws", wrong, xscale="log"),
        ]
        return Figure(self._claim.id, "Failures caused by atoms, and failures invented by float64.", panels)

    def _controls(self) -> list[list[object]]:
        rows: list[list[object]] = []
        for law in ATOMIC_LAWS:
            for size in _CONTROL_SIZES:
                trials, failures = (self._counts[law, size][key] for key in ("trials", Outcome.FAILS))
                low, high = binomial_interval(failures, trials, _CONTROL_CONFIDENCE)
                exact = None
                if size <= LARGEST_ENUMERATED[law]:
                    known = failure_probability(law, size, resolvents=self._claim.id.endswith("ii"))
                    exact = (
                        f"{float(known):.4f}, {'inside' if low <= known <= high else 'OUTSIDE'} the interval"
                    )
                rows.append(
                    [law, size, trials, failures, failures / trials, f"{low:.4f} to {high:.4f}", exact]
                )
        return rows


def _summary(counts: Counter[str]) -> list[float]:
    trials, failures, compared = counts["trials"], counts[Outcome.FAILS], counts["compared"]
    return [trials, failures, upper_bound(failures, trials), compared, counts["float64 wrong"] / compared]
