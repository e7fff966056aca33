"""The search for a reservoir and readout, judged by closed-loop validation and limited by counted work."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import correlate

from rctheory.forecast.design import MAX_MEMORY, Design, first_designs
from rctheory.forecast.dynamics import Dynamics, average
from rctheory.forecast.folds import Fold, make_folds
from rctheory.forecast.kernels import Indices, Rule
from rctheory.forecast.patches import fit_rules, layout
from rctheory.validation import Array

MAX_LEAD = 5000
_DAMPING_STEPS = (1 / 6, 1.0, 6.0)
_DRIFTS = (None, 0.3, 0.02)
_DENOISED_DRIFTS = (0.02, 0.002)
# Denoising relies on a strong filter, so it is tried only where such a filter keeps this share of the score.
_DENOISING_SHARE = 0.9
_DENOISING_DRIFT = 0.01
_DENOISED_DAMPING = 1.0
_NOISELESS_DIGITS = 4
_TEAM_SHARE = 0.15
# Scores within this ratio are a tie, which goes to the larger team.
_TIE = 0.95
# Drift comes after training, so validation sees the cost of adapting but not the gain. It only has a veto.
_ADAPTING_SHARE = 0.8


@dataclass(frozen=True)
class Effort:
    """What a search may spend. Work is counted, not timed, so that a seed fixes the result."""

    work: float
    """In units of about a second on one core."""
    trials: int
    rows: int
    features: tuple[int, int]
    """For exploring, and for the designs that look best."""
    members: int


EFFORTS = {
    "quick": Effort(work=4, trials=14, rows=6000, features=(150, 350), members=1),
    "default": Effort(work=45, trials=100, rows=12_000, features=(200, 500), members=8),
    "thorough": Effort(work=240, trials=400, rows=24_000, features=(250, 600), members=8),
}


@dataclass(frozen=True)
class Recipe:
    """All that was chosen, so that the model can be fitted again to more data."""

    designs: tuple[Design, ...]
    seed: int
    drift: float | None = None
    denoised: bool = False
    adaptive: bool = False

    def fit(self, series: Array, rows: Indices) -> Dynamics:
        rule = self.fit_observed(series, rows)
        return Dynamics(
            self.fit_denoised(rule, series, rows) if self.denoised else rule, self.drift, self.adaptive
        )

    def fit_observed(self, series: Array, rows: Indices, damping: float | None = None) -> Rule:
        members = enumerate(self.designs, start=self.seed)
        return average([fit_rules(d, series, rows, [damping or d.damping], seed)[0] for seed, d in members])

    def fit_denoised(self, rule: Rule, series: Array, rows: Indices) -> Rule:
        """Fit again, to the series as cleaned by ``rule``."""
        cleaned = Dynamics(rule, _DENOISING_DRIFT).denoise(series)
        return self.fit_observed(cleaned, rows, _DENOISED_DAMPING)


@dataclass(frozen=True)
class _Trial:
    design: Design
    score: float
    rules: Sequence[Rule]
    """One for each fold."""


class Search:
    """Hill climbing from a spread of designs, first with few features and then with many.

    ``report`` is called with the share of the search that is done.
    """

    def __init__(
        self, series: Array, effort: Effort, rng: np.random.Generator, report: Callable[[float], object]
    ) -> None:
        self._series, self._effort, self._rng, self._report = series, effort, rng, report
        self.memory = min(len(series) // 8, MAX_MEMORY)
        self._time_scale = _time_scale(series)
        steps = int(np.clip(50 * self._time_scale, 1000, MAX_LEAD))
        self.folds = make_folds(series, self.memory, steps, effort.rows)
        # A short series is cheap to fit and its blocks hold few events, so each design meets more folds.
        self._trial_folds = self.folds[: max(1, effort.rows // len(self.folds[0].rows))]
        self._seed = int(rng.integers(2**62))
        self._leaders: list[_Trial] = []
        self._tried: set[Design] = set()
        self._work = 0.0

    def choose(self, *, briefly: bool = False) -> Recipe:
        """The best recipe found. With ``briefly``, the first design is taken as it is."""
        few, many = self._effort.features
        designs = first_designs(self._time_scale, len(self.folds[0].rows), few)
        self._try(designs[0])
        if briefly:
            return Recipe((self._leaders[0].design,), self._seed)
        self._climb(designs, until=0.45)
        self._climb([replace(trial.design, features=many) for trial in self._leaders[:4]], until=1.0)
        return self._choose_launch(self._choose_members())

    def _climb(self, designs: Iterable[Design], until: float) -> None:
        """Try ``designs``, and then neighbours of the leaders, until that share of the effort is spent."""
        queue = list(designs)
        for _ in range(20 * self._effort.trials):
            spent = max(self._work / self._effort.work, len(self._tried) / self._effort.trials)
            self._report(min(spent, 1.0))
            if spent >= until:
                return
            parent = self._leaders[min(self._rng.geometric(0.5), len(self._leaders)) - 1]
            self._try(queue.pop(0) if queue else parent.design.neighbour(self._rng))

    def _try(self, design: Design) -> None:
        design = design.within(self.memory)
        if (key := replace(design, damping=0)) in self._tried:
            return
        self._tried.add(key)
        dampings = [design.damping * step for step in _DAMPING_STEPS]
        by_fold = [fit_rules(design, self._series, f.rows, dampings, self._seed) for f in self._trial_folds]
        self._work += sum(_fitting_work(design, len(fold.rows)) for fold in self._trial_folds)
        trials = [
            _Trial(replace(design, damping=damping), self._score(self._trial_folds, rules), rules)
            for damping, rules in zip(dampings, zip(*by_fold, strict=True), strict=True)
        ]
        self._leaders.append(max(trials, key=lambda trial: trial.score))
        self._leaders = sorted(self._leaders, key=lambda trial: -trial.score)[:8]

    def _score(
        self,
        folds: Sequence[Fold],
        rules: Sequence[Rule],
        drift: float | None = None,
        *,
        adaptive: bool = False,
    ) -> float:
        results = [
            fold.score(Dynamics(rule, drift, adaptive)) for fold, rule in zip(folds, rules, strict=True)
        ]
        self._work += sum(steps for _, steps in results) * _stepping_work(rules[0])
        return float(np.mean([score for score, _ in results]))

    def _choose_members(self) -> list[_Trial]:
        """The leaders whose predictions are to be averaged: as many as are affordable and do no harm."""
        costs = [_fitting_work(trial.design, len(self.folds[0].rows)) for trial in self._leaders]
        affordable = np.count_nonzero(np.cumsum(costs) <= _TEAM_SHARE * self._effort.work)
        teams = [
            self._leaders[:count] for count in range(np.clip(affordable, 1, self._effort.members), 0, -1)
        ]
        team_scores = np.array([self._score(self._trial_folds, _joined(team)) for team in teams])
        return teams[np.argmax(team_scores >= _TIE * team_scores.max())]

    def _choose_launch(self, team: list[_Trial]) -> Recipe:
        """What to do with the history of a noisy series: filter it, adapt to it, both or neither."""
        plain = Recipe(tuple(trial.design for trial in team), self._seed)
        folds, rules = self._trial_folds, _joined(team)
        if folds[0].digits(self._score(folds, rules)) > _NOISELESS_DIGITS:
            return plain
        if len(folds) == 1 and len(team) > 1:
            # The options differ by a few percent, which the luck of one fold would hide.
            folds = self.folds[:2]
            rules.append(plain.fit_observed(self._series, folds[1].rows))
        best, score = self._choose_filter(plain, folds, rules)
        # A rule learned from clean samples errs on noisy ones, and adapting would take that for drift.
        if best.denoised:
            return best
        adapted = self._score(folds, rules, best.drift, adaptive=True)
        return replace(best, adaptive=adapted >= _ADAPTING_SHARE * score)

    def _choose_filter(self, plain: Recipe, folds: list[Fold], rules: list[Rule]) -> tuple[Recipe, float]:
        """The best of no Kalman filter, several filters, and learning from a denoised series; and its score."""
        options = {replace(plain, drift=drift): self._score(folds, rules, drift) for drift in _DRIFTS}
        unfiltered, *_, strongest = options.values()
        if strongest >= _DENOISING_SHARE * unfiltered:
            refits = [plain.fit_denoised(r, self._series, f.rows) for r, f in zip(rules, folds, strict=True)]
            for drift in _DENOISED_DRIFTS:
                options[replace(plain, drift=drift, denoised=True)] = self._score(folds, refits, drift)
        return max(options.items(), key=lambda option: option[1])


def _joined(team: Sequence[_Trial]) -> list[Rule]:
    return [average(rules) for rules in zip(*(trial.rules for trial in team), strict=True)]


def _time_scale(series: Array) -> int:
    """The first lag at which the autocorrelation is below one half. A trend would make it needlessly long."""
    centred = series - series.mean()
    covariance = correlate(centred, centred, method="fft")[len(series) - 1 :][: max(2, len(series) // 100)]
    return max(1, int(np.logical_and.accumulate(covariance > covariance[0] / 2).sum()))


def _fitting_work(design: Design, samples: int) -> float:
    patches, rows, waves = layout(design, samples)
    width = waves + design.size
    patch = 5e-4 + 5e-9 * samples + (rows + 3 * width) * width * (width + 200) / 1.6e10
    return patches * patch + 2e-10 * design.memory**2 * (2000 + 2 * design.memory)


def _stepping_work(rule: Rule) -> float:
    members, size, memory = rule.taps.shape
    _, patches, waves = rule.amplitudes.shape
    return members * (3e-7 + 1.5e-9 * waves + 1.5e-10 * size * (waves + memory + 3 * patches))
