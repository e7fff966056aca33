"""Checking and regressing series, beside SciPy and scikit-learn."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.integrate import odeint
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import rctheory as rc
from benchmarks.harness import Case
from rctheory.systems.attractors import lorenz


def checking_cases(path: np.ndarray) -> Iterator[Case]:
    reservoir = rc.LinearReservoir.random(7, spectral_radius=0.5, rng=0)
    for samples in (4000, 200_000):
        for coordinate in (0, 2):
            work = partial(rc.check_injectivity, path[:samples], reservoir.drive(path[:samples, coordinate]))
            name = f"check_injectivity, Lorenz through {'xyz'[coordinate]}, {samples:,} samples"
            yield Case(name, work, repeats=2, note=work().outcome)
    noise = np.random.default_rng(0).normal(size=len(path))
    for name, series in (("Lorenz", path[:2000, 0]), ("Lorenz", path[:, 0]), ("white noise", noise)):
        work = partial(rc.false_neighbours, series)
        yield Case(
            f"false_neighbours, {name}, {len(series):,} samples", work, repeats=2, note=f"N = {work().size}"
        )


def trajectory_cases() -> Iterator[Case]:
    def field(point: np.ndarray, time: float) -> tuple[float, float, float]:
        x, y, z = point.tolist()
        return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z

    for samples in (1000, 100_000):
        peer = partial(odeint, field, (0, 1, 1.05), 0.01 * np.arange(samples))
        yield Case(
            f"lorenz, {samples:,} samples", partial(lorenz, samples), peer, 2, repeats=3, note="odeint"
        )


def readout_cases(signal: np.ndarray) -> Iterator[Case]:
    # Its default solver forms the normal equations, which lose half the digits.
    ridge = Ridge(1e-12, solver="svd")
    for name, size, rows, ours, peer in (
        ("LinearReadout", 20, 1000, rc.LinearReadout(), ridge),
        ("LinearReadout", 20, 200_000, rc.LinearReadout(), ridge),
        ("LinearReadout", 500, 10_000, rc.LinearReadout(), ridge),
        ("PolynomialReadout", 20, 10_000, rc.PolynomialReadout(), make_pipeline(PolynomialFeatures(), ridge)),
        (
            "FourierReadout",
            20,
            10_000,
            rc.FourierReadout(),
            make_pipeline(RBFSampler(n_components=500), ridge),
        ),
    ):
        data = rc.LinearReservoir.haar(size, rng=0).drive(signal[:rows]), signal[1 : rows + 1]
        name = f"{name}.fit, N = {size}, {rows:,} rows"
        yield Case(
            name, partial(ours.fit, *data), partial(peer.fit, *data), 2, repeats=3, note="Ridge by SVD"
        )


def cases() -> Iterator[Case]:
    path = lorenz(1_000_000, discard=2000)
    yield from checking_cases(path)
    yield from trajectory_cases()
    yield from readout_cases(path[:, 0])
