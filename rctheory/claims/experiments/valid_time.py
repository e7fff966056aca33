"""How long the tanh reservoir of Platt et al. follows Lorenz on its own."""

import numpy as np

from rctheory.campaign.evidence import Effort, Evidence, Figure, Panel, Table
from rctheory.campaign.study import Study
from rctheory.claims.experiments.common import curve, lorenz_run
from rctheory.forecast.closed_loop import closed_loop
from rctheory.numerics.ridge import RidgeProblem
from rctheory.reservoirs.tanh import TanhReservoir
from rctheory.systems.attractors import LORENZ_EXPONENT
from rctheory.validation import Array
from rctheory.verdict import Basis, Outcome, Verdict

LEAST_MEAN = 9.5
PUBLISHED_RIDGE, RIDGE = 8.5e-8, 1e-11
_TRAINING, _SPIN_UP, _HORIZON = 10_000, 200, 2000
_STEP = 0.01 * LORENZ_EXPONENT
_RESERVOIRS_AND_STARTS = {"quick": (1, 10), "default": (4, 40), "thorough": (20, 100)}


def run(seed: int, effort: Effort) -> Evidence:
    rng = np.random.default_rng(seed)
    reservoirs, starts = _RESERVOIRS_AND_STARTS[effort]
    trials = [_forecasts(starts, rng) for _ in range(reservoirs)]
    truths, *forecasts = (np.concatenate(each) for each in zip(*trials, strict=True))
    times = [valid_times(forecast, truths) for forecast in forecasts]
    published = times[0]
    reason = (
        f"with the published ridge, the mean valid time over {len(published)} forecasts is "
        f"{published.mean():.1f} Lyapunov times, against a least of {LEAST_MEAN}"
    )
    margin = float(published.mean() - LEAST_MEAN)
    rows = [
        [name, *np.round([each.mean(), *np.percentile(each, [25, 50, 75])], 2).tolist()]
        for name, each in zip((f"{PUBLISHED_RIDGE:g} (published)", f"{RIDGE:g}"), times, strict=True)
    ]
    caption = f"Valid time in Lyapunov times: {reservoirs} × {starts} starts, one reservoir for each {starts}"
    typical = np.argsort(published)[len(published) // 2]
    return Evidence(
        Verdict("valid-time", Outcome.of(margin >= 0), Basis.SAMPLED, reason, margin),
        [Table(caption, ["ridge", "mean", "lower quartile", "median", "upper quartile"], rows)],
        [_figure(truths[typical, :, 0], forecasts[0][typical, :, 0], times)],
    )


def valid_times(forecasts: Array, truths: Array) -> Array:
    """When the root mean square error, in standard deviations of each coordinate, first passes 0.3."""
    errors = np.sqrt(np.mean(((forecasts - truths) / truths.std(axis=(0, 1))) ** 2, axis=2))
    return _STEP * np.cumprod(errors <= 0.3, axis=1).sum(axis=1)


def _forecasts(starts: int, rng: np.random.Generator) -> list[Array]:
    """The true continuations, and one reservoir's forecasts of them with each ridge."""
    drawn = TanhReservoir.random(
        800, inputs=3, law="uniform", density=0.02, spectral_radius=0.8, input_scale=0.084, rng=rng
    )
    reservoir = TanhReservoir(drawn.A, drawn.C, bias=1.6, leak=0.6)
    training = lorenz_run(_SPIN_UP + _TRAINING + 1, rng)
    problem = RidgeProblem(reservoir.size, 3)
    problem.add(reservoir.drive(training[:-1])[_SPIN_UP:], training[_SPIN_UP + 1 :])
    windows = lorenz_run(starts * (_SPIN_UP + _HORIZON), rng).reshape(starts, -1, 3)
    states = [reservoir.drive(window[:_SPIN_UP])[-1] for window in windows]
    runs = [
        closed_loop(reservoir, problem.solve(ridge).T, states, _HORIZON) for ridge in (PUBLISHED_RIDGE, RIDGE)
    ]
    return [windows[:, _SPIN_UP:], *runs]


def _figure(truth: Array, forecast: Array, times: list[Array]) -> Figure:
    lead, shares = _STEP * np.arange(1, _HORIZON + 1, 3), np.linspace(0, 1, 41)
    example = [curve("Lorenz", lead, truth[::3]), curve("forecast", lead, forecast[::3], "dashed")]
    survival = [
        curve(f"ridge {ridge:g}", np.quantile(each, shares), 1 - shares)
        for ridge, each in zip((PUBLISHED_RIDGE, RIDGE), times, strict=True)
    ]
    panels = [
        Panel("The median forecast, as published", "Lyapunov times", "x", example),
        Panel(
            "All forecasts", "Lyapunov times", "share still valid", survival, thresholds=[(LEAST_MEAN, "9.5")]
        ),
    ]
    return Figure("valid-time", "Closed-loop forecasts from starts not used in training.", panels)


STUDY = Study(
    id="valid-time",
    title="A tanh reservoir in closed loop",
    description="The reservoir of Platt et al. (arXiv:2201.08910), with 800 states, is trained on 10,000 steps "
    "of the full Lorenz state and then runs on its own output. Their ridge is judged. Beside it are the same "
    "reservoirs with the smaller ridge that solving by QR allows.",
    measurement=True,
    run=run,
)
