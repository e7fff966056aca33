"""A readout for short series: one Gaussian process, with a linear part, on all the states.

Its length scales and noise have the highest marginal likelihood, so no samples are spent on choosing them.
"""

from collections.abc import Sequence

import numpy as np
from scipy import linalg
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from rctheory.forecast.design import Design
from rctheory.forecast.memory import principal_axes, reservoir_taps
from rctheory.forecast.rule import Indices, Rule, single_rule
from rctheory.forecast.windows import thinned, windows_before
from rctheory.validation import Array

MAX_ROWS = 1200
EVALUATIONS = 20
_LINEAR_AXES = 24
_JITTER = 1e-14
# The logarithms of the inverse length scale, its tilt, the linear part and the noise. The cost has two valleys:
# a smooth kernel that does most of the work, and a sharp one that corrects a linear rule.
_STARTS = (-0.3, 0.0, -2.0, -7.0), (0.5, 0.0, 3.0, -7.0)


class GaussianProcess:
    """Of the change in ``series[rows, column]``. A mirrored design makes it odd about the level ``zero``."""

    def __init__(self, design: Design, series: Array, rows: Indices, column: int, zero: float) -> None:
        self._design, self._rows = design, thinned(rows, MAX_ROWS)
        self._centre = zero if design.mirrored else 0.0
        windows = windows_before(series, self._rows, design.memory, column) - self._centre
        self._changes = series[self._rows, column] - series[self._rows - 1, column]
        taps = reservoir_taps(design, series, rows, column)
        spread = np.sqrt(2 * design.power * (windows @ taps.T).var(axis=0).sum())
        self._taps = taps / (spread or 1)
        spreads, axes = principal_axes(windows - windows.mean(axis=0))
        axes = (axes / np.sqrt(spreads[:, None] + 1e-6))[:_LINEAR_AXES]
        self._axes = axes / max((windows @ axes[0]).std(), 1e-3)
        self._states, self._lines = windows @ self._taps.T, windows @ self._axes.T
        self._tilt = np.linspace(0.5, -0.5, len(taps))
        self._tuned_on = thinned(np.arange(len(windows)), design.patch_samples)
        found = minimize(
            self._cost,
            min(
                (np.r_[start, np.zeros(len(taps))] for start in _STARTS), key=lambda each: self._cost(each)[0]
            ),
            jac=True,
            method="L-BFGS-B",
            bounds=[(-4, 4), (-8, 8), (-12, 7), (-26, 8)] + [(-6, 6)] * len(taps),
            options={"maxfun": EVALUATIONS, "ftol": 1e-4},
        )
        self._settings = found.x
        self.surprise = float(found.fun) / 5
        """Minus the log likelihood of a sample, up to a constant."""

    def rules(self, kept: Sequence[Indices]) -> list[Rule]:
        """For each set of rows, the posterior mean given those alone."""
        scales, (linear, noise) = self._scales(self._settings), np.exp(self._settings[2:4])
        states, lines = self._states * scales, self._lines @ self._lines.T + 1
        covariance = self._kernel(states)[0] + linear * lines
        covariance.flat[:: len(states) + 1] += noise + _JITTER * covariance.trace()
        rules = []
        for rows in kept:
            used, weights = np.flatnonzero(np.isin(self._rows, rows)), np.zeros(len(states))
            factor = linalg.cho_factor(covariance[used][:, used].T, overwrite_a=True, check_finite=False)
            weights[used] = linalg.cho_solve(factor, self._changes[used], check_finite=False)
            taps = np.vstack([linear * weights @ self._lines @ self._axes, self._taps * scales[:, None]])
            points, amplitudes = np.pad(states[used].T, [(1, 0), (0, 0)]), weights[used]
            if self._design.mirrored:
                points, amplitudes = np.c_[points, -points], np.r_[amplitudes, -amplitudes]
            centre, one = self._centre * taps.sum(axis=1), np.ones(1)
            patch = centre[None], one, linear * weights.sum() * one, np.eye(1, len(taps)), amplitudes[None]
            rules.append(single_rule(taps, points, 0 * amplitudes, *patch, power=self._design.power))
        return rules

    def _scales(self, settings: Array) -> Array:
        return np.exp(settings[0] + settings[1] * self._tilt + self._design.relevance * settings[4:])

    def _kernel(self, states: Array) -> tuple[Array, list[Array]]:
        """The covariance, and for the direct and the mirrored part minus its slope in the squared distance."""
        total, slopes = np.zeros((len(states), len(states))), []
        for sign in (1, -1)[: 1 + self._design.mirrored]:
            part = base = 1 / (1 + cdist(states, sign * states, "sqeuclidean"))
            for _ in range(self._design.power.bit_length() - 1):
                part = part * part
            total += sign * part
            slopes.append(sign * self._design.power * part * base)
        return total, slopes

    def _cost(self, settings: Array) -> tuple[float, Array]:
        """Minus the log posterior of the settings, with the overall variance at its best, and the gradient."""
        states, changes = self._states[self._tuned_on] * self._scales(settings), self._changes[self._tuned_on]
        count, (linear, noise) = len(changes), np.exp(settings[2:4])
        lines = linear * (self._lines[self._tuned_on] @ self._lines[self._tuned_on].T + 1)
        covariance, slopes = self._kernel(states)
        covariance += lines
        covariance.flat[:: count + 1] += noise + _JITTER * covariance.trace()
        factor = linalg.cholesky(covariance, lower=True, check_finite=False)
        inverse = lapack.dpotri(factor, lower=1)[0]
        inverse += np.tril(inverse, -1).T
        weights = inverse @ changes
        variance = max(weights @ changes / count, 1e-30)
        pull = (inverse - np.outer(weights, weights / variance)) / 2
        by_scale = np.zeros(states.shape[1])
        for sign, slope in zip((1, -1), slopes, strict=False):
            both = pull * slope
            by_scale -= 4 * (both.sum(axis=1) @ states**2 - sign * ((both @ states) * states).sum(axis=0))
        tilt, own = settings[1], settings[4:]
        cost = count / 2 * np.log(variance) + np.log(factor.diagonal()).sum() + own @ own / 2 + tilt**2 / 8
        shared = by_scale.sum(), by_scale @ self._tilt + tilt / 4, (pull * lines).sum(), noise * pull.trace()
        # The factor sets the length of the optimiser's first step.
        return cost * 5 / count, np.r_[shared, self._design.relevance * by_scale + own] * 5 / count
