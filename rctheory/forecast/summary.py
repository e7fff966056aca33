"""A fitted model described for people and for programs."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from rctheory.forecast.design import Design
from rctheory.forecast.model import Findings, Model
from rctheory.forecast.skill import COVERAGE, VALID_ERROR, Skill

_PHRASES = {"autoregression": "a linear autoregression", "persistence": "persistence", "mean": "the mean"}


def as_data(model: Model, names: Sequence[str]) -> dict[str, Any]:
    """Plain data. The entries from "reservoirs" on are the search's choice, used or not."""
    found = model.findings
    methods = {
        method: _horizon(Skill.of_columns(skill)) | {"relative_error": found.relative_errors.get(method)}
        for method, skill in found.skill.items()
    }
    return {
        "method": found.method,
        **methods[found.method],
        "band_coverage": COVERAGE,
        "samples": found.samples,
        "held_out": found.held_out,
        "held_out_blocks": found.blocks,
        "outliers": found.outliers,
        "filled": found.filled,
        "min_history": model.ensemble.memory,
        "columns": [
            {"name": name, **_horizon(skill), "tolerance": float(tolerance)}
            for name, skill, tolerance in zip(names, found.skill[found.method], found.tolerances, strict=True)
        ],
        "reservoir": methods.pop("reservoir"),
        "baselines": methods,
        "best_baseline": found.baseline,
        "reservoirs": [asdict(design) for design in found.lineup.designs],
        "filter_ratio": found.lineup.filter_ratio,
        "denoised": found.lineup.denoised,
        "adaptive": found.lineup.adaptive,
    }


def _horizon(skill: Skill) -> dict[str, Any]:
    return {"valid_horizon": skill.valid_horizon, "horizon_is_lower_bound": skill.horizon_is_lower_bound}


def as_text(model: Model, names: Sequence[str]) -> str:
    found = model.findings
    lines = _reservoirs(model) if found.method == "reservoir" else [_why_a_baseline(found)]
    for count, kind in (
        (found.outliers, "far outside the others"),
        (found.filled, "on a line or a spline, as if filled in"),
    ):
        if count:
            lines.append(
                f"{count:,} {'value' if count == 1 else 'values'} lay {kind}: neither learned nor scored."
            )
    if found.blocks == 1:
        lines.append(
            f"Measured on the last {found.held_out:,} of {found.samples:,} samples, which chose no setting:"
        )
    else:
        lines.append(
            f"Measured on each fifth of {found.samples:,} samples, trained without it; all chose the settings:"
        )
    for column, name in enumerate(names):
        lines += _table(found, column, name if len(names) > 1 else "")
    tolerances = ", ".join(dict.fromkeys(f"{each:.2g}" for each in found.tolerances))
    tighter = ", tightened for heavy tails" * bool(found.tolerances.min() < VALID_ERROR)
    lines += [
        f"Valid steps: the median number before the error passes {tolerances} standard deviations{tighter}.",
        f"Error at k: {COVERAGE:.0%} of single paths k steps ahead were within this of the series.",
    ]
    if found.relative_errors:
        errors = ", ".join(f"{method} {error:.3g}" for method, error in found.relative_errors.items())
        lines.append(
            f"The choice goes by the error relative to the mean's, while any method has skill: {errors}."
        )
        if (
            found.relative_errors[unsuited := "mean" if model.ensemble.wanders else "persistence"]
            < found.relative_errors[found.method]
        ):
            reason = "has a trend or wanders" if model.ensemble.wanders else "returns to its mean"
            lines.append(f"The series {reason}, so {_PHRASES[unsuited]} is no candidate.")
    return "\n".join(lines)


def _table(found: Findings, column: int, title: str) -> list[str]:
    leads = [lead for lead in (1, 10, 100, 1000) if lead <= len(found.skill[found.method][column].band)]
    title = "".join(filter(str.isprintable, title))[:16]
    lines = [f"  {title:16}{'valid steps':>14}" + "".join(f"{f'error at {lead}':>15}" for lead in leads)]
    for method, skills in found.skill.items():
        skill = skills[column]
        horizon = f"{'at least ' if skill.horizon_is_lower_bound else ''}{skill.valid_horizon:,}"
        errors = "".join(f"{skill.band[lead - 1]:15.3g}" for lead in leads)
        lines.append(f"{'*' if method == found.method else ' '} {method:16}{horizon:>14}{errors}")
    return lines


def _why_a_baseline(found: Findings) -> str:
    errors = found.relative_errors
    ahead = bool(errors) and errors["reservoir"] < errors[found.method]
    doubt = " The reservoir's lead may be chance." * ahead
    return f"No reservoir clearly beat the baselines, so forecasts use {_PHRASES[found.method]}.{doubt}"


def _reservoirs(model: Model) -> list[str]:
    lineup, count = model.findings.lineup, len(model.findings.lineup.designs)
    mean = "trimmed mean" if lineup.trims and count > 2 else "mean"
    options = {
        "learned from the square root of the series": model.ensemble.predictor.root,
        "learned from the denoised series": lineup.denoised,
        "launched from a Kalman-filtered history": lineup.filter_ratio,
        "corrected at each launch for its errors on the history": lineup.adaptive,
    }
    return [
        f"Forecasts use {'one reservoir' if count == 1 else f'the {mean} of {count} reservoirs'}:",
        *(f"  {d.family}, {d.size} states, memory {d.memory}; {_readout(d)}" for d in lineup.designs),
        *(f"  {words}" for words, used in options.items() if used),
    ]


def _readout(design: Design) -> str:
    waves = f"up to {design.features} Fourier features a patch, ridge {design.ridge:g}, damping {design.damping:.2g}"
    return ("a Gaussian process" if design.readout == "kernel" else waves) + ", mirrored" * design.mirrored
