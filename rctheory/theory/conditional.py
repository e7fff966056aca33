"""Conditional exponents: how fast a driven reservoir forgets a small change of its state."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rctheory.progress import progress_bar
from rctheory.reservoirs import LinearReservoir, Reservoir
from rctheory.theory.exponents import ConditionalSpectrum, Spectrum
from rctheory.theory.synchronization import Synchronization
from rctheory.theory.truncation import radius_under
from rctheory.validation import MAX_SERIES_LENGTH, Array, Seed, instance, whole_number

_STEPS, _MOST_STATES, _FEWEST_STEPS = 20_000, 5 * 10**7, 200
_COUNT, _LARGEST_FOR_EIGENVALUES = 10, 1500
_BATCHES, _LONGEST_BLOCK = 20, 16
# Between two orthonormalisations, vectors may grow apart by about e to this power without losing the weakest.
_SPREAD = 12.0
_VANISHED = 1e-300


@dataclass(frozen=True)
class Run:
    """A reservoir's response: row t of ``states`` follows row t of ``inputs``."""

    reservoir: Reservoir
    inputs: Array
    states: Array

    @classmethod
    def of(cls, reservoir: Reservoir, inputs: Array, initial: Array | None = None) -> Run:
        return cls(reservoir, inputs, reservoir.drive(inputs, initial=initial))

    @cached_property
    def slopes(self) -> Array:
        """Row t belongs to the step from state t to state t + 1."""
        return self.reservoir.slopes(self.states[:-1], self.inputs[1:])

    def exponents(self, count: int, rng: np.random.Generator) -> Spectrum:
        """The largest ``count``, for each step. The first twentieth of the run only aligns the vectors."""
        if isinstance(self.reservoir, LinearReservoir) and self.reservoir.size <= _LARGEST_FOR_EIGENVALUES:
            return _linear_exponents(self.reservoir, count)
        basis, block, means = np.linalg.qr(rng.normal(size=(self.reservoir.size, count)))[0], 1, []
        for batch in progress_bar(np.array_split(self.slopes, _BATCHES + 1), desc="conditional exponents"):
            total, done = np.zeros(count), 0
            while done < len(batch):
                basis, triangle = np.linalg.qr(self.reservoir.push(batch[done : done + block], basis))
                logs = np.log(np.maximum(np.abs(triangle.diagonal()), _VANISHED))
                total, done = total + logs, done + block
                block = int(
                    np.clip(block * _SPREAD / (np.ptp(logs) + abs(logs[0]) / 10 + 1), 1, _LONGEST_BLOCK)
                )
            means.append(total / len(batch))
        exponents, errors = np.mean(means[1:], axis=0), np.std(means[1:], axis=0, ddof=1) / _BATCHES**0.5
        order = np.argsort(-exponents)
        return Spectrum(exponents[order], errors[order])


def _linear_exponents(reservoir: LinearReservoir, count: int) -> Spectrum:
    """ln|μ| over the eigenvalues μ of A, none above what is known of the spectral radius."""
    largest = radius_under(reservoir, 1.0) or np.inf
    moduli = np.sort(np.abs(np.linalg.eigvals(reservoir.dense_A)))[::-1][:count]
    with np.errstate(divide="ignore"):
        return Spectrum(np.log(moduli.clip(max=largest)), np.zeros(len(moduli)))


def run_length(reservoir: Reservoir, steps: int | None) -> int:
    """The steps asked for or, by default, as many as keep the states to a few hundred megabytes."""
    if steps is None:
        return min(_STEPS, _MOST_STATES // reservoir.size)
    return whole_number("steps", steps, least=_FEWEST_STEPS, most=MAX_SERIES_LENGTH // 10)


def in_time(spectrum: Spectrum, f: Synchronization) -> Spectrum:
    """From exponents for each step to exponents for each of the system's units of time."""
    step = f.system.time_step or 1.0
    return ConditionalSpectrum(spectrum.exponents / step, spectrum.errors / step)


def conditional_exponents(
    f: Synchronization, *, count: int | None = None, steps: int | None = None, rng: Seed = None
) -> Spectrum:
    """The Lyapunov exponents of the reservoir alone while the system drives it, largest first.

    They are in the system's unit of time. If the largest is negative, nearby states merge. A linear reservoir
    has ln|μ| for each eigenvalue μ of A, whatever drives it. For a tanh reservoir the largest ``count``, by
    default ten, are averaged over a run of ``steps``, and ``errors`` are their standard errors.

    >>> import rctheory as rc
    >>> x = rc.FormulaObservation(lambda x, y: x)
    >>> f = rc.Synchronization(rc.systems.get("henon"), x, rc.LinearReservoir([[0.4]], [1]))
    >>> conditional_exponents(f).exponents.round(3)
    array([-0.916])
    """
    reservoir, rng = instance("f", f, Synchronization).reservoir, np.random.default_rng(rng)
    count = None if count is None else whole_number("count", count, most=reservoir.size)
    steps, usual = run_length(reservoir, steps), _COUNT
    if isinstance(reservoir, LinearReservoir):
        # Its slopes are the same under any drive, and at rest even an unstable one cannot overflow.
        run = Run(reservoir, np.zeros((steps, reservoir.inputs)), np.zeros((steps, reservoir.size)))
        usual = reservoir.size if reservoir.size <= _LARGEST_FOR_EIGENVALUES else _COUNT
    else:
        points, states = f.along(steps, rng=rng)
        run = Run(reservoir, f.observation(points), states)
    return in_time(run.exponents(count or min(usual, reservoir.size), rng), f)
