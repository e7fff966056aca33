"""A fitted model described for people and for programs."""

from dataclasses import asdict
from typing import Any

from rctheory.forecast.model import METHODS, Model
from rctheory.forecast.skill import COVERAGE, VALID_ERROR, Skill


def as_data(model: Model) -> dict[str, Any]:
    """Plain data. The entries from "reservoirs" on are the search's choice, used or not."""
    return {
        "method": model.method,
        **_horizon(model.skill[model.method]),
        "band_coverage": COVERAGE,
        "samples": model.samples,
        "held_out": model.held_out,
        "min_history": model.predictor.memory,
        "reservoir": _horizon(model.skill["reservoir"]),
        "baselines": {method: _horizon(model.skill[method]) for method in METHODS[1:]},
        "reservoirs": [asdict(design) for design in model.recipe.designs],
        "filter_drift": model.recipe.drift,
        "denoised": model.recipe.denoised,
        "adaptive": model.recipe.adaptive,
    }


def _horizon(skill: Skill) -> dict[str, Any]:
    return {"valid_horizon": skill.valid_horizon, "horizon_is_lower_bound": skill.horizon_is_lower_bound}


def as_text(model: Model) -> str:
    measured = len(model.skill[model.method].band)
    leads = [lead for lead in (1, 10, 100, 1000) if lead <= measured]
    lines = [
        *_choice(model),
        f"Measured on the last {model.held_out:,} of {model.samples:,} samples, which chose no setting:",
        f"  {'':16}{'valid steps':>14}" + "".join(f"{f'error at {lead}':>15}" for lead in leads),
    ]
    for method, skill in model.skill.items():
        horizon = f"{'at least ' if skill.horizon_is_lower_bound else ''}{skill.valid_horizon:,}"
        errors = "".join(f"{skill.band[lead - 1]:15.3g}" for lead in leads)
        lines.append(f"  {method:16}{horizon:>14}{errors}")
    lines += [
        f"Valid steps: the median number before the error passes {VALID_ERROR} standard deviations.",
        f"Error at k: {COVERAGE:.0%} of forecasts k steps ahead were within this of the series.",
    ]
    return "\n".join(lines)


def _choice(model: Model) -> list[str]:
    if model.method != "reservoir":
        used = "persistence" if model.method == "persistence" else "a linear autoregression"
        return [f"No reservoir clearly beat the baselines, so forecasts use {used}."]
    recipe = model.recipe
    count = len(recipe.designs)
    lines = [f"Forecasts use {'one reservoir' if count == 1 else f'the mean of {count} reservoirs'}:"]
    lines += [
        f"  {d.family}, {d.size} states, memory {d.memory}; up to {d.features} Fourier features a patch, "
        f"ridge {d.ridge:g}, damping {d.damping:.2g}"
        for d in recipe.designs
    ]
    if recipe.denoised:
        lines.append("  learned from the denoised series")
    if recipe.drift is not None:
        lines.append("  launched from a Kalman-filtered history")
    if recipe.adaptive:
        lines.append("  corrected at each launch for its errors on the history")
    return lines
