"""Is this series chaotic?"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from rctheory.embedding.learned_map import Exponent, largest_exponent
from rctheory.embedding.linearity import FEWEST_WINDOWS, SURROGATES, foresight, surrogate_test
from rctheory.embedding.recording import decorrelation_lag, delay_states, normal_scores, recorded, unbroken
from rctheory.numerics.threads import on_one_thread
from rctheory.progress import progress_bar
from rctheory.validation import Array, Seed

Kind = Literal["chaotic", "regular", "noise", "undecided"]

# For one lag, a smaller exponent cannot be told from the errors of a learned map.
_LEAST_EXPONENT = 0.01
# The nonlinear error as a share of the linear one: a clear gain, and none to speak of.
_CLEAR_GAIN, _NO_GAIN = 0.9, 0.95
_LARGEST_ERROR, _LEAST_PARTING = 0.5, 2.5
_ENOUGH_FOR_NOISE = 200
_BLUR = 0.01
_MOST_LAGS, _MOST_WINDOWS, _MOST_DELAYS = 10_000, 5000, 12


@dataclass(frozen=True)
class Diagnosis:
    """What kind of process made a series, and how fast it forgets its state."""

    kind: Kind
    exponent: float
    """The largest Lyapunov exponent, for one sample. NaN if no map can be trusted, as for noise."""
    interval: tuple[float, float]
    reason: str
    notes: tuple[str, ...] = ()
    """What was done to the series first."""

    def __str__(self) -> str:
        return f"{self.kind} (sampled): {'; '.join([self.reason, *self.notes])}."


@on_one_thread
def diagnose(series: ArrayLike, *, rng: Seed = None) -> Diagnosis:
    """Tell whether an evenly sampled series is "chaotic", "regular", "noise" or "undecided".

    It is regular if its far future is as predictable as its near future. It is noise if a nonlinear model
    predicts it no better than it does linear surrogates. It is chaotic if it is neither, and maps learned from it
    reproduce it and have a positive largest Lyapunov exponent. NaN is a gap, and a pandas index gives the order.

    >>> from rctheory.systems.attractors import henon
    >>> found = diagnose(henon(1000)[:, 0], rng=0)
    >>> found.kind, round(found.exponent, 1)
    ('chaotic', 0.4)
    >>> diagnose(np.sin(np.arange(1000) / 3), rng=0).kind
    'regular'
    >>> diagnose(np.random.default_rng(0).normal(size=1000).cumsum(), rng=0).kind
    'noise'
    """
    generator = np.random.default_rng(rng)
    scaled, outliers = recorded(series)
    notes = [f"{outliers} outlier{'s were' if outliers > 1 else ' was'} left out"] * bool(outliers)

    def answer(kind: Kind, reason: str, found: tuple[float, ...] = (np.nan,) * 3) -> Diagnosis:
        return Diagnosis(kind, float(found[0]), (float(found[1]), float(found[2])), reason, tuple(notes))

    if (level := _without_trend(scaled)) is not None:
        if np.nanstd(level) < 1e-9:
            return answer("regular", "the series is a smooth trend", (0.0, 0.0, 0.0))
        scaled = level / np.nanstd(level)
        notes.append("a trend was taken out")
    values, lag, stride = _at_its_pace(scaled)
    windows = _windows(values, lag)
    if len(windows) < FEWEST_WINDOWS:
        return answer("undecided", "too few stretches have no gap")
    with progress_bar(total=3, desc="diagnosing") as bar:
        # Normal scores undo a distortion that would hide a few pure tones.
        plain, scored = foresight(values, lag), foresight(normal_scores(values), lag)
        ahead = plain if plain.lasts() or not scored.lasts() else scored
        lead = ahead.lead * stride
        foreseen = f"a linear rule predicts it {lead:,} samples ahead, with an error of {ahead.far:.0%} of its spread"
        regular = answer("regular", foreseen, (0.0, -1 / lead, 1 / lead))
        if ahead.lasts(0.0):
            return regular
        bar.update()
        test = surrogate_test(values, lag, generator)
        bar.update()
        found = (
            largest_exponent(values, lag, windows, generator)
            if test.rejected and test.ratio < _NO_GAIN
            else None
        )
        if found and found.error >= _NO_GAIN * plain.near:
            found = None
        if found and found.low > _LEAST_EXPONENT and not found.is_faithful:
            values, found = _relearned(values, lag, generator.spawn(1)[0]) or (values, found)
    if found:
        kind, reason = _judge(
            found, test.ratio, _parting(values, lag, windows.shape[1], found.value), lag * stride
        )
        if kind == "chaotic" and not found.is_faithful:
            reason = (
                "it is nonlinear or spiky, but no learned map reproduces it, so no exponent can be trusted"
            )
            return regular if ahead.lasts() else answer("undecided", reason)
        # Chaos within narrow bands is foreseeable too, but far less well than its next value.
        if ahead.lasts() and (kind == "undecided" or ahead.far < 4 * found.error):
            return regular
        return answer(kind, reason, tuple(each / (lag * stride) for each in found[:3]))
    if ahead.lasts():
        return regular
    reason = "a nonlinear model predicts it no better than a linear one"
    is_beaten = test.rejected and test.ratio < _NO_GAIN
    reason += " with a long memory" if is_beaten else ", beyond what linear surrogates allow"
    if np.count_nonzero(~np.isnan(scaled)) < _ENOUGH_FOR_NOISE or min(test.ratio, plain.far / 0.7) < 0.6:
        return answer("undecided", f"{reason}, but the series is too short or too smooth to show much")
    return answer("noise", reason)


def _relearned(values: Array, lag: int, rng: np.random.Generator) -> tuple[Array, Exponent] | None:
    """The first view of a spiky series whose learned maps are faithful. All views have one true exponent.

    Where delay states crowd together, a map can fit them with any slope across the crowd. Normal scores spread
    the crowd, and a little noise fixes that slope.
    """
    for view in (normal_scores(values), values):
        blurred = view + _BLUR * rng.normal(size=len(view))
        if (found := largest_exponent(blurred, lag, _windows(blurred, lag), rng)).is_faithful:
            return blurred, found
    return None


def _judge(found: Exponent, ratio: float, parting: float, samples: int) -> tuple[Kind, str]:
    """For a series that is not linear noise. One lag is so many ``samples``."""
    nonlinear = f"it is more predictable than all {SURROGATES} linear surrogates"
    exponent = (
        f"{found.value / samples:.3g} a sample ({found.low / samples:.2g} to {found.high / samples:.2g})"
    )
    if found.error > _LARGEST_ERROR or ratio > _CLEAR_GAIN:
        return "undecided", f"{nonlinear}, but too noisy to trust a learned exponent of {exponent}"
    if found.low > _LEAST_EXPONENT and parting > _LEAST_PARTING:
        return "chaotic", f"the largest Lyapunov exponent is {exponent}, and {nonlinear}"
    if found.low > _LEAST_EXPONENT:
        return (
            "undecided",
            f"a learned map has an exponent of {exponent}, but stretches that are alike hardly part",
        )
    if found.high < _LEAST_EXPONENT and found.error < 0.1 and parting < _LEAST_PARTING:
        return (
            "regular",
            f"a learned map predicts it closely, and its largest Lyapunov exponent is {exponent}",
        )
    return "undecided", f"{nonlinear}, but its largest Lyapunov exponent, {exponent}, is not clearly positive"


def _parting(values: Array, lag: int, size: int, exponent: float) -> float:
    """By what factor the most alike stretches of the series part, in five times the time that ``exponent`` gives.

    No model enters this, so it exposes one that has learned a false exponent.
    """
    wait = size + int(min(5 / max(exponent, _LEAST_EXPONENT), len(values) / lag / 5))
    both = delay_states(values, wait + size, lag)[:, np.r_[:size, wait : wait + size]]
    if len(rows := unbroken(both, 1500)) < FEWEST_WINDOWS:
        return 1.0
    later, earlier = np.hsplit(both[rows], 2)
    distances = cdist(earlier, earlier)
    distances[rows[:, None] - rows < size * lag] = np.inf
    closest = np.argsort(distances.min(axis=1))[: max(len(rows) // 15, 10)]
    parted = np.linalg.norm(later[closest] - later[distances[closest].argmin(axis=1)], axis=1)
    return float(np.median(parted) / max(np.median(distances[closest].min(axis=1)), 1e-12))


def _without_trend(scaled: Array) -> Array | None:
    """The series less a quadratic, if that explains more than the chance swings of a stationary series would."""
    known = np.flatnonzero(~np.isnan(scaled))
    known = known[:: len(known) // 100_000 * 2 + 1]
    trend = np.polynomial.Polynomial.fit(known, scaled[known], 2)
    rest = scaled - trend(np.arange(len(scaled)))
    blocks = np.array([block.mean() for block in np.array_split(rest[known], 12)])
    # A straight line leaves less of a false curve behind.
    line = np.polynomial.Polynomial.fit(known, scaled[known], 1)
    if np.var(trend(known) - line(known)) < blocks.var():
        trend, rest = line, scaled - line(np.arange(len(scaled)))
    return rest if np.var(trend(known)) > max(3 * blocks.var(), 1e-3) else None


def _at_its_pace(scaled: Array) -> tuple[Array, int, int]:
    """The end of the series, thinned by a stride, and a lag over which that changes.

    The values are means over one lag, which lose noise but none of the dynamics.
    """
    lag = max(round(0.7 * decorrelation_lag(scaled, max(len(scaled) // 70, 1))), 1)
    recent = scaled[-_MOST_LAGS * lag :]
    stride = max(lag // 16, 1)
    sums = np.r_[0, np.nancumsum(recent)], np.r_[0, np.cumsum(np.isnan(recent))]
    lag -= lag % stride
    means, gaps = ((each[lag:] - each[:-lag]) / lag for each in sums)
    means[gaps > 0] = np.nan
    values = recent if np.mean(gaps > 0) > 0.1 else means
    return values[::stride], lag // stride, stride


def _windows(values: Array, lag: int) -> Array:
    """Each value with as many before it as the gaps allow."""
    for delays in (_MOST_DELAYS, 8, 6, 4, 3, 2):
        windows = delay_states(values, delays + 1, lag)
        if len(rows := unbroken(windows, _MOST_WINDOWS)) > min(len(values) / 3, 1000):
            break
    return windows[rows]
