"""A readout for the forecaster: random Fourier features, fitted separately on patches of the attractor.

A smooth function needs far fewer features on a small patch than on the whole attractor, and the cost of least
squares grows with the square of that number. Thirty readouts of 500 features reach rounding error on Lorenz.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.cluster import vq

from rctheory.forecast.design import Design
from rctheory.forecast.kernels import sine_in_place
from rctheory.forecast.memory import reservoir_taps
from rctheory.forecast.rule import Indices, Rule, single_rule
from rctheory.forecast.windows import windows_before
from rctheory.numerics.ridge import RidgeProblem, row_blocks
from rctheory.validation import Array

_MAX_PATCHES = 256
_OVERLAP = 2.2
_NUDGE = 1e-5
_ROUNDING = 1e-16


def layout(design: Design, samples: int) -> tuple[int, int, int]:
    """The number of patches, the samples that each is fitted to, and the waves that those can support."""
    patches = int(np.clip(round(samples / design.patch_samples), 1, _MAX_PATCHES))
    waves = max(0, min(design.features, 2 * design.patch_samples, samples // 2 - design.size))
    return patches, min(samples, max(round(_OVERLAP * samples / patches), 2 * (waves + design.size))), waves


def fit_patches(
    design: Design, series: Array, rows: Indices, column: int, dampings: Sequence[float], seed: int
) -> list[Rule]:
    """Learn ``series[rows, column]`` from the samples before, once for each of ``dampings``.

    Least squares fixes the readout on the attractor but says nothing of its slope across it, and a steep
    slope makes the closed loop unstable. So each patch also pays for its response to noise in the window,
    as if that noise were ``damping`` times the patch's own residual.
    """
    rng = np.random.default_rng(seed)
    taps = reservoir_taps(design, series, rows, column)
    blocks = row_blocks(len(rows), taps.shape[1])
    states = np.concatenate([windows_before(series, rows[b], design.memory, column) @ taps.T for b in blocks])
    changes = series[rows, column] - series[rows - 1, column]
    patches, patch_rows, waves = layout(design, len(rows))
    basis = _Basis(taps, waves, design.bandwidth, rng)
    centres = _centres(states, patches, rng)
    radii, weights = [], []
    for centre, chosen in zip(centres, _neighbourhoods(states, centres, patch_rows), strict=True):
        offsets = states[chosen] - centre
        radii.append(max(np.linalg.norm(offsets) / np.sqrt(len(offsets)), 1e-8))
        weights.append(_fit_patch(basis, offsets, radii[-1], changes[chosen], design.ridge, dampings, rng))
    shared = taps, basis.frequencies, basis.phases, centres, np.array(radii)
    return [
        single_rule(*shared, each[:, 0], each[:, 1 : 1 + len(taps)], each[:, 1 + len(taps) :])
        for each in np.swapaxes(weights, 0, 1)
    ]


class _Basis:
    """The features 1, v and sin π(v·frequencies + phases) that all patches of one member share."""

    def __init__(self, taps: Array, waves: int, bandwidth: float, rng: np.random.Generator) -> None:
        self.frequencies = rng.standard_normal((len(taps), waves)) / (np.pi * bandwidth)
        self.phases = rng.uniform(0, 2, waves)
        self.width = 1 + len(taps) + waves
        # White noise in the window reaches the state with covariance taps·tapsᵀ, of which this is a root.
        self.noise_root = np.linalg.qr(taps.T, mode="r")

    def __call__(self, points: Array) -> Array:
        waves = points @ self.frequencies + self.phases
        sine_in_place(waves.reshape(-1))
        return np.hstack([np.ones((len(points), 1)), points, waves])

    def noise_response(self, points: Array, rng: np.random.Generator) -> Array:
        """The derivative of the features at each point along one draw of that noise."""
        directions = rng.standard_normal(points.shape) @ self.noise_root
        step = _NUDGE / (np.abs(directions).max() or 1)
        return (self(points + step * directions) - self(points)) / step


def _centres(states: Array, count: int, rng: np.random.Generator) -> Array:
    sample = states[rng.permutation(len(states))[: 150 * count]]
    # SciPy would read a first guess with a single entry as the number of centres.
    if count == 1:
        return sample.mean(axis=0, keepdims=True)
    return vq.kmeans(sample, sample[:count], thresh=1e-3 * sample.std(axis=0).max())[0]


def _neighbourhoods(states: Array, centres: Array, least: int) -> Iterator[Indices]:
    """For each centre, the states nearest to it and a margin of those beyond its border."""
    owners, nearest = vq.vq(states, centres)
    norms = np.einsum("ij,ij->i", states, states)
    for patch, centre in enumerate(centres):
        count = min(len(states), max(least, round(1.5 * np.count_nonzero(owners == patch))))
        distances = np.sqrt(np.abs(norms - 2 * (states @ centre) + centre @ centre))
        yield np.argpartition(distances - nearest, count - 1)[:count]


def _fit_patch(
    basis: _Basis,
    offsets: Array,
    radius: float,
    changes: Array,
    ridge: float,
    dampings: Sequence[float],
    rng: np.random.Generator,
) -> list[Array]:
    points, problem = offsets / radius, RidgeProblem(basis.width, 1)
    for block in row_blocks(len(points), basis.width):
        problem.add(basis(points[block]), changes[block, None])
    residual = max(np.sqrt(problem.residuals()[-1] / max(len(points) - basis.width, 1)), _ROUNDING)
    probes = points[rng.permutation(len(points))[: 3 * basis.width // 2]]
    response = basis.noise_response(probes, rng) * (np.sqrt(len(points) / len(probes)) / radius)
    penalty = problem.ridge_penalty(ridge * basis.width, unpenalised=1)
    penalty.add(response, np.zeros((len(probes), 1)))
    return [problem.solve_with(penalty, damping * residual)[:, 0] for damping in dampings]
