"""Rössler, Van der Pol and Lorenz, rebuilt by principal components of the reservoir's states."""

from dataclasses import replace

import numpy as np

from rctheory.campaign.evidence import Effort, Evidence, Figure, Panel, Table
from rctheory.campaign.study import Study
from rctheory.claims.experiments.common import curve
from rctheory.embedding.injectivity import check_injectivity
from rctheory.numerics.whitening import principal_components
from rctheory.reservoirs.linear import LinearReservoir
from rctheory.systems.attractors import lorenz, rossler, van_der_pol
from rctheory.validation import Array
from rctheory.verdict import Verdict

DAMPINGS = (0.5, 1.0, 1.5, 2.0, 2.5)


def run(seed: int, effort: Effort) -> Evidence:
    """The sizes are the paper's at every effort."""
    rng = np.random.default_rng(seed)
    seven, five = _reservoir(7, rng), _reservoir(5, rng)
    butterfly = lorenz(4000)
    scrolls = {"Rössler": _observed(rossler(12_000, step=0.01, substeps=1, a=0.1, b=0.1, c=14), seven, 6000)}
    cycles = {f"Van der Pol, μ = {mu:g}": _observed(van_der_pol(4000, mu=mu), five, 0) for mu in DAMPINGS}
    wings = {"Lorenz": _observed(butterfly, seven, 2000)}
    control = {"Lorenz through z": _observed(butterfly, seven, 2000, coordinate=2)}
    runs = scrolls | cycles | wings | control
    found = {name: replace(check_injectivity(*run), name=name) for name, run in runs.items()}
    rows = [[name, *runs[name][1].shape[::-1], each.outcome, each.margin] for name, each in found.items()]
    parts = [replace(found[name], reason=f"{name}: injectivity {found[name].outcome}") for name in runs]
    figures = [
        _figure("rossler", "Rössler (0.1, 0.1, 14)", scrolls, slice(None, None, 8), 1),
        _figure("van-der-pol", "Van der Pol's limit cycles", cycles, slice(-860, None, 4), 1),
        _figure("lorenz", "Lorenz", wings, slice(None, None, 2), 2),
    ]
    table = Table("Injectivity on the samples", ["system", "N", "samples", "verdict", "margin"], rows)
    return Evidence(Verdict.all_of("reconstruction", parts[:-1]), [table], figures, controls=parts[-1:])


def _reservoir(size: int, rng: np.random.Generator) -> LinearReservoir:
    A = rng.uniform(-0.5, 0.5, (size, size))
    return LinearReservoir(A / np.linalg.norm(A), rng.uniform(-0.5, 0.5, size))


def _observed(
    path: Array, reservoir: LinearReservoir, washout: int, coordinate: int = 0
) -> tuple[Array, Array]:
    return path[washout:], reservoir.drive(path[:, coordinate])[washout:]


def _figure(name: str, title: str, runs: dict[str, tuple[Array, Array]], shown: slice, up: int) -> Figure:
    labels = [label.rpartition(", ")[2] for label in runs]
    true = [points[shown] for points, _ in runs.values()]
    # One projection for all the runs, so that they can be compared.
    rebuilt = np.split(principal_components(np.vstack([x[shown] for _, x in runs.values()]), 2), len(runs))
    panels = [
        Panel(
            heading,
            *axes,
            [
                curve(label, path[:, 0], path[:, axis], "thin")
                for label, path in zip(labels, paths, strict=True)
            ],
        )
        for heading, axes, paths, axis in (
            ("The system", ("x", "xyz"[up]), true, up),
            ("The reservoir", ("first component", "second component"), rebuilt, 1),
        )
    ]
    return Figure(
        f"reconstruction-{name}", f"{title}, and the principal components of states driven by x.", panels
    )


STUDY = Study(
    id="reconstruction",
    title="Attractors rebuilt from one coordinate",
    description="As in Grigoryeva, Hart and Ortega: the first coordinate drives a linear reservoir whose "
    "entries are uniform on ±0.5, with A divided by its Frobenius norm. Attractors are not compact manifolds, "
    "so the theorems do not cover them, and injectivity is checked on the samples. Lorenz observed through z "
    "is the control, which must fail.",
    run=run,
)
