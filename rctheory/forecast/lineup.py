"""All that the search chose, and how a rule is learned from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rctheory.forecast.design import Design
from rctheory.forecast.dynamics import Dynamics
from rctheory.forecast.gaussian_process import GaussianProcess
from rctheory.forecast.patches import fit_patches
from rctheory.forecast.rule import Indices, Rule, joined
from rctheory.forecast.windows import learnable
from rctheory.validation import Array

_DENOISING_RATIO = 0.01
_DENOISED_DAMPING = 1.0


@dataclass(frozen=True)
class Lineup:
    """The members of the team, and what is done with noise."""

    designs: tuple[Design, ...]
    seed: int
    filter_ratio: float | None = None
    denoised: bool = False
    adaptive: bool = False
    trims: bool = False

    def fit(self, series: Array, rows: Indices) -> Dynamics:
        """The team's dynamics, for a series too long to have mirrored or kernel members."""
        rule = self.fit_observed(series, rows)
        return self.launched(self.fit_denoised(rule, series, rows) if self.denoised else rule, series)

    def launched(self, rule: Rule, series: Array) -> Dynamics:
        return Dynamics(rule, series.shape[1], self.filter_ratio, self.adaptive)

    def fit_observed(
        self, series: Array, rows: Indices, damping: float | None = None, zero: float = 0.0
    ) -> Rule:
        members = enumerate(self.designs, start=self.seed)
        rules = [learn(d, series, [rows], [damping or d.damping], seed, zero)[0][0] for seed, d in members]
        return joined(rules, trims=self.trims)

    def fit_denoised(self, rule: Rule, series: Array, rows: Indices, zero: float = 0.0) -> Rule:
        """Fit again, to the series as cleaned by ``rule``."""
        cleaned = Dynamics(rule, series.shape[1], _DENOISING_RATIO).denoise(series)
        return self.fit_observed(cleaned, rows, _DENOISED_DAMPING, zero)


def learn(
    design: Design,
    series: Array,
    row_sets: Sequence[Indices],
    dampings: Sequence[float],
    seed: int,
    zero: float,
) -> list[list[Rule]]:
    """For each damping, the rule learned from each set of rows. A kernel readout has one damping, its own.

    A mirrored design also learns from the reflection of the series in the level ``zero``.
    """
    row_sets, columns = [learnable(series, rows, design.memory) for rows in row_sets], range(series.shape[1])
    if design.readout == "kernel":
        every = np.unique(np.concatenate(row_sets))
        by_column = [GaussianProcess(design, series, every, c, zero).rules(row_sets) for c in columns]
        return [[joined(rules) for rules in zip(*by_column, strict=True)]]
    if design.mirrored:
        row_sets, series = [np.r_[r, r + len(series)] for r in row_sets], np.r_[series, 2 * zero - series]
    fitted = [[fit_patches(design, series, rows, c, dampings, seed) for c in columns] for rows in row_sets]
    return [[joined([rules[k] for rules in by_column]) for by_column in fitted] for k in range(len(dampings))]
