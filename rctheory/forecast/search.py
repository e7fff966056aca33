"""The search for a team of reservoirs and readouts, judged by closed-loop validation and limited by counted work."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import correlate

from rctheory.forecast.design import Design, first_designs, short_designs
from rctheory.forecast.dynamics import Dynamics
from rctheory.forecast.folds import MAX_LEAD, Fold, make_folds
from rctheory.forecast.gaussian_process import EVALUATIONS, MAX_ROWS
from rctheory.forecast.lineup import Lineup, learn
from rctheory.forecast.patches import layout
from rctheory.forecast.rule import Indices, Rule, joined, stepping_work
from rctheory.forecast.skill import resolution
from rctheory.validation import Array

_DAMPING_STEPS = (1 / 6, 1.0, 6.0)
_FIRST_DAMPINGS = (0.1, 0.6, 3.5, 20.0, 120.0)
_FILTER_RATIOS = (None, 0.3, 0.02)
_DENOISED_RATIOS = (0.02, 0.002)
# Denoising relies on a strong filter, so it is tried only where such a filter keeps this share of the score.
_DENOISING_SHARE = 0.9
_NOISELESS_DIGITS = 4
_TEAM_SHARE = 0.15
# Each try of a kind of design lowers that kind's claim to the next try by this factor.
_PATIENCE = 0.96


@dataclass(frozen=True)
class Allowance:
    """What a search may spend. Work is counted, not timed, so that a seed fixes the result."""

    work: float
    """In units of about a second on one core."""
    trials: int
    rows: int
    features: tuple[int, int]
    """For exploring, and for the designs that look best."""
    members: int
    short_trials: int
    tuning_rows: int
    """The samples that choose the settings of a Gaussian process."""


ALLOWANCES = {
    "quick": Allowance(
        4, trials=14, rows=6000, features=(150, 350), members=1, short_trials=9, tuning_rows=300
    ),
    "default": Allowance(
        45, 100, rows=12_000, features=(200, 500), members=8, short_trials=26, tuning_rows=550
    ),
    "thorough": Allowance(
        240, 400, rows=24_000, features=(250, 600), members=8, short_trials=80, tuning_rows=800
    ),
}


@dataclass(frozen=True)
class _Trial:
    design: Design
    score: float
    rules: Sequence[Rule]
    """One for each fold, and for a kernel readout one more from all the rows."""


class Tuner:
    """Hill climbing from a spread of designs, first with few features and then with many.

    ``report`` is called with the share of the search that is done.
    """

    blocks, starts, kept = 4, 48, 8
    tie = 0.95
    """Scores within this ratio are a tie, which goes to the larger team."""
    adapting_share = 0.8
    """An instrument changes after training, so validation sees the cost of adapting but not the gain."""
    trims, zero = False, 0.0

    def __init__(
        self,
        series: Array,
        ends: Indices,
        memory: int,
        allowance: Allowance,
        rng: np.random.Generator,
        report: Callable[[float], object],
    ) -> None:
        self._series, self._memory, self._allowance = series, memory, allowance
        self._rng, self._report = rng, report
        self._floor, self.time_scale = resolution(series), _time_scale(series)
        steps = int(np.clip(50 * self.time_scale, 1000, MAX_LEAD))
        self.folds = make_folds(series, ends, memory, self.blocks, steps, allowance.rows)
        # A shorter series is cheap to fit and its blocks hold few events, so each design meets more folds.
        self._trial_folds = self.folds[: max(1, allowance.rows // len(self.folds[0].rows))]
        self._seed = int(rng.integers(2**62))
        self._leaders: list[_Trial] = []
        self._tried: set[Design] = set()
        self.work = 0.0

    def choose(self, *, briefly: bool = False) -> Lineup:
        """The best lineup found. With ``briefly``, the first design is taken as it is."""
        few, many = self._allowance.features
        designs = first_designs(self.time_scale, len(self.folds[0].rows), few)
        self._try(designs[0])
        if briefly:
            return Lineup((self._leaders[0].design,), self._seed)
        self._climb(designs, until=0.45)
        self._climb([replace(trial.design, features=many) for trial in self._leaders[:4]], until=1.0)
        costs = [self._fitting_work(trial.design, self.folds[0]) for trial in self._leaders]
        affordable = np.count_nonzero(np.cumsum(costs) <= _TEAM_SHARE * self._allowance.work)
        return self._choose_launch(
            self._choose_team(range(np.clip(affordable, 1, self._allowance.members), 0, -1))
        )

    def _spent(self) -> float:
        spent = max(self.work / self._allowance.work, len(self._tried) / self._allowance.trials)
        self._report(min(spent, 1.0))
        return spent

    def _climb(self, designs: Iterable[Design], until: float) -> None:
        """Try ``designs``, and then neighbours of the leaders, until that share of the effort is spent."""
        queue = list(designs)
        for _ in range(20 * self._allowance.trials):
            if self._spent() >= until:
                return
            parent = self._leaders[min(self._rng.geometric(0.5), len(self._leaders)) - 1]
            self._try(queue.pop(0) if queue else parent.design.neighbour(self._rng))

    def _try(self, design: Design, dampings: Sequence[float] = ()) -> _Trial | None:
        design = design.within(self._memory, self._series.shape[1])
        if (key := replace(design, damping=0)) in self._tried:
            return None
        self._tried.add(key)
        dampings = dampings or [design.damping * step for step in _DAMPING_STEPS]
        row_sets = [fold.rows for fold in self._trial_folds]
        row_sets += [np.arange(len(self._series))] * (design.readout == "kernel")
        learned = learn(
            design, self._series, row_sets, dampings, self._seed + self.trims * len(self._tried), self.zero
        )
        self.work += sum(self._fitting_work(design, fold) for fold in self._trial_folds)
        trials = [
            _Trial(replace(design, damping=damping), self._score(self._trial_folds, rules), rules)
            for damping, rules in zip(dampings, learned, strict=False)
        ]
        best = max(trials, key=lambda trial: trial.score)
        self._leaders = sorted([*self._leaders, best], key=lambda trial: -trial.score)[: self.kept]
        return best

    def _score(
        self,
        folds: Sequence[Fold],
        rules: Sequence[Rule],
        ratio: float | None = None,
        *,
        adaptive: bool = False,
    ) -> float:
        results = [
            fold.score(
                Dynamics(rule, len(self._floor), ratio, adaptive), self._series, self.starts, self._floor
            )
            for fold, rule in zip(folds, rules, strict=False)
        ]
        self.work += sum(steps for _, steps in results) * stepping_work(rules[0])
        return float(np.mean([score for score, _ in results]))

    def _joined(self, team: Sequence[_Trial]) -> list[Rule]:
        return [joined([t.rules[k] for t in team], trims=self.trims) for k in range(len(self._trial_folds))]

    def _choose_team(self, sizes: Iterable[int]) -> list[_Trial]:
        """The leaders whose predictions are to be averaged: the first of the sizes that does no harm."""
        teams = [self._leaders[:size] for size in sizes]
        team_scores = np.array([self._score(self._trial_folds, self._joined(team)) for team in teams])
        return teams[np.argmax(team_scores >= self.tie * team_scores.max())]

    def _choose_launch(self, team: list[_Trial]) -> Lineup:
        """What to do with the history of a noisy series: filter it, adapt to it, both or neither."""
        plain = Lineup(tuple(trial.design for trial in team), self._seed, trims=self.trims)
        folds, rules = self._trial_folds, self._joined(team)
        score = self._score(folds, rules)
        if score > _NOISELESS_DIGITS * folds[0].leads(folds[0].starts(self.starts)).mean():
            return plain
        if len(folds) == 1 and len(team) > 1:
            # The options differ by a few percent, which the luck of one fold would hide.
            folds = self.folds[:2]
            rules.append(plain.fit_observed(self._series, folds[1].rows))
            score = self._score(folds, rules)
        best, score = self._choose_filter(plain, score, folds, rules)
        # A rule learned from clean samples errs on noisy ones, and adapting would take that for a change.
        if best.denoised:
            return best
        adapted = self._score(folds, rules, best.filter_ratio, adaptive=True)
        return replace(best, adaptive=adapted >= self.adapting_share * score)

    def _choose_filter(
        self, plain: Lineup, unfiltered: float, folds: list[Fold], rules: list[Rule]
    ) -> tuple[Lineup, float]:
        """The best of no Kalman filter, several filters, and learning from a denoised series; and its score."""
        options = {
            replace(plain, filter_ratio=r): self._score(folds, rules, r) if r else unfiltered
            for r in _FILTER_RATIOS
        }
        if self._may_denoise(plain, list(options.values())[-1] / (unfiltered or 1)):
            self._refits = [
                plain.fit_denoised(r, self._series, f.rows, self.zero)
                for r, f in zip(rules, folds, strict=True)
            ]
            for ratio in _DENOISED_RATIOS:
                options[replace(plain, filter_ratio=ratio, denoised=True)] = self._score(
                    folds, self._refits, ratio
                )
        return max(options.items(), key=lambda option: option[1])

    def _may_denoise(self, plain: Lineup, filtered_share: float) -> bool:
        return filtered_share >= _DENOISING_SHARE

    def _fitting_work(self, design: Design, fold: Fold) -> float:
        columns, samples = self._series.shape[1], len(fold.rows)
        if design.readout == "kernel":
            tuning = EVALUATIONS * (3e-4 + 6e-8 * min(samples, design.patch_samples) ** 2) / self.blocks
            return columns * (1 + design.mirrored / 2) * (tuning + 4e-8 * min(samples, MAX_ROWS) ** 2)
        patches, rows, waves = layout(design, samples * (1 + design.mirrored))
        width, memory = waves + design.size, design.memory * columns
        patch = 5e-4 + 5e-9 * samples + (rows + 3 * width) * width * (width + 200) / 1.6e10
        return columns * (patches * patch + 2e-10 * memory**2 * (2000 + 2 * memory))


class ShortTuner(Tuner):
    """For a series too short to tell good designs apart: a large and varied team, whose extremes are trimmed.

    ``zero`` is the level about which the series may be symmetric, if there is one.
    """

    blocks, starts, kept, tie, adapting_share, trims = 5, 20, 12, 0.85, 1.03, True

    def choose_and_fit(self, zero: float | None, *, briefly: bool = False) -> tuple[Lineup, list[Dynamics]]:
        """The best lineup found, and its dynamics for each fold and last for the whole series."""
        self._trial_folds, self.zero = self.folds, zero or 0.0
        if briefly:
            team = list(filter(None, [self._try(short_designs("patches", self.time_scale, 50)[0])]))
            lineup = Lineup((team[0].design,), self._seed, trims=True)
        else:
            self._survey(may_mirror=zero is not None)
            self._climb([], until=1.0)
            good = sum(trial.score >= 0.6 * self._leaders[0].score for trial in self._leaders)
            team = self._choose_team(sorted({min(size, good) for size in (self.kept, 6, 3, 1)}, reverse=True))
            lineup = self._choose_launch(team)
        rows = np.arange(len(self._series))
        members = [
            t.rules[-1]
            if t.design.readout == "kernel"
            else learn(t.design, self._series, [rows], [t.design.damping], seed, self.zero)[0][0]
            for seed, t in enumerate(team, start=self._seed)
        ]
        rules = [*self._joined(team), joined(members, trims=True)]
        if lineup.denoised:
            rules = [*self._refits, lineup.fit_denoised(rules[-1], self._series, rows, self.zero)]
        return lineup, [lineup.launched(rule, self._series) for rule in rules]

    def _spent(self) -> float:
        spent = max(self.work / self._allowance.work, len(self._tried) / self._allowance.short_trials)
        self._report(min(spent, 1.0))
        return spent

    def _survey(self, *, may_mirror: bool) -> None:
        """Try the prepared designs, mostly of the kind that has done best: either readout, mirrored or not."""
        sizes = self.time_scale, self._allowance.features[0] * 2 // 3, self._allowance.tuning_rows
        queues = {(kind, False): short_designs(kind, *sizes) for kind in ("patches", "kernel")}
        claims, damping = dict.fromkeys(queues, np.inf), 0.0
        while claims and (self._spent() < 1 or np.inf in claims.values()):
            kind = max(claims, key=claims.__getitem__)
            design = replace(queues[kind].pop(0), mirrored=kind[1], damping=damping or 1.0)
            trial = self._try(design, () if damping else _FIRST_DAMPINGS)
            if trial and not damping:
                damping = float(np.clip(trial.design.damping, _FIRST_DAMPINGS[1], _FIRST_DAMPINGS[-2]))
            score = trial.score if trial else 0.0
            claims[kind] = _PATIENCE * (score if claims[kind] == np.inf else max(score, claims[kind]))
            if not queues[kind] or claims[kind] < 0.6 * self._leaders[0].score:
                del claims[kind]
            if may_mirror and len(self._tried) >= 2:
                may_mirror, kind = False, (self._leaders[0].design.readout, True)
                queues[kind], claims[kind] = short_designs(kind[0], *sizes), np.inf

    def _may_denoise(self, plain: Lineup, filtered_share: float) -> bool:
        return filtered_share > 1.03 and all(design.readout == "patches" for design in plain.designs)


def _time_scale(series: Array) -> int:
    """The first lag at which the autocorrelation is below one half. A trend would make it needlessly long."""
    centred = np.nan_to_num(series - np.nanmean(series, axis=0))
    covariance = sum(correlate(column, column, method="fft") for column in centred.T)
    covariance = np.asarray(covariance)[len(series) - 1 :][: max(2, len(series) // 100)]
    return max(1, int(np.logical_and.accumulate(covariance > covariance[0] / 2).sum()))
