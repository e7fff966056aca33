"""Model files of version 1, which hold one column and its error band, but no noise and no calibration."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rctheory.forecast.ensemble import Calibration, Ensemble
from rctheory.forecast.model import Model
from rctheory.forecast.noise import even_noise
from rctheory.forecast.predictor import ANALOGUES
from rctheory.forecast.skill import COVERAGE, LEAST_ERROR, VALID_ERROR
from rctheory.validation import Array

_NORMAL_EDGE = 1.645
_STARTS = 48


def from_version_1(
    header: dict[str, Any], stored: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The header and arrays as the present version lays them out. `completed` then works out the ensemble."""
    lineup, arrays = dict(header["recipe"]), dict(stored)
    lineup["filter_ratio"] = lineup.pop("drift")
    for rule in ("main", "fallback"):
        taps, amplitudes = arrays[f"{rule}_taps"], arrays[f"{rule}_amplitudes"]
        members, extents = len(taps), taps.shape[1:] + amplitudes.shape[1:]
        arrays |= {f"{rule}_powers": np.zeros(members), f"{rule}_extents": np.tile(extents, (members, 1))}
    middle, reach, leap = arrays["limits"][:, None]
    arrays |= {"guard_low": middle - reach, "guard_high": middle + reach, "guard_leap": leap}
    arrays |= {f"noise_{name}": array for name, array in even_noise(np.ones(1))._asdict().items()}
    arrays |= {f"calibration_{name}": array for name, array in vars(Calibration.none(1)).items()}
    arrays |= {f"errors_{method}": arrays[f"errors_{method}"][None] for method in header["horizons"]}
    arrays |= {"tail": arrays["tail"][:, None], "guard_analogues": [], "tolerances": [VALID_ERROR]}
    arrays |= {"ordinary": [[-np.inf], [np.inf]], "floor": [-np.inf]}
    is_reservoir = header["method"] == "reservoir"
    return header | {
        "baseline": "autoregression" if is_reservoir else header["method"],
        "relative_errors": {},
        "blocks": 1,
        "outliers": 0,
        "filled": 0,
        "offset": [header["offset"]],
        "scale": [header["scale"]],
        "lineup": lineup,
        "root": None,
        "wanders": not is_reservoir and abs(arrays["fallback_taps"].sum()) < 1e-9,
        "switches": is_reservoir,
        "horizons": {method: [horizon] for method, horizon in header["horizons"].items()},
    }, arrays


def completed(model: Model) -> Model:
    """With normal noise, sized and calibrated so that the paths stray from the forecast as the stored band says."""
    ensemble, tail = model.ensemble, model.tail
    skill = model.findings.skill[model.findings.method][0]
    band = np.maximum(skill.band[: 2 * skill.valid_horizon + 100] / model.units.scale[0], LEAST_ERROR)
    ensemble = replace(ensemble, noise=even_noise(band[:1] / _NORMAL_EDGE))
    seen = tail
    if not ensemble.is_linear:
        # The model's own run stands in for the training series, of which the file has only the end.
        seen = np.r_[tail, model.units.remove(model.path(tail, ANALOGUES))]
        predictor = replace(
            ensemble.predictor, guard=ensemble.predictor.guard._replace(analogues=seen.ravel())
        )
        ensemble = replace(ensemble, predictor=predictor)
        ratios = (band / (reached := _reached(ensemble, seen, len(tail), len(band))))[1:][reached[1:] < 0.5]
        feedback = np.clip(np.median(ratios), 0.03, 10) if len(ratios) else 1.0
        ensemble = replace(ensemble, noise=ensemble.noise._replace(feedback=np.full(1, feedback)))
    ratios = band / _reached(ensemble, seen, len(tail), len(band))
    groups = np.array_split(np.arange(len(band)), np.unique(np.round(1.6 ** np.arange(20))).astype(int))
    leads, factors = np.array([(1 + each.mean(), np.median(ratios[each])) for each in groups if len(each)]).T
    # The paths of a filtered model lack the error of their launch, so the tightest of them must not be shrunk much.
    least = 0.05 if ensemble.predictor.dynamics.filter_ratio is None else 0.8
    stretched = np.clip(factors, least, 100)[:, None] * np.ones_like(ensemble.calibration.factors)
    ensemble = replace(ensemble, calibration=replace(ensemble.calibration, leads=leads, factors=stretched))
    is_positive = model.units.restore(seen).min() >= -1e-9 * model.units.scale[0] and band[0] > 1e-9
    return replace(model, ensemble=ensemble, floor=np.full(1, 0.0 if is_positive else -np.inf))


def _reached(ensemble: Ensemble, seen: Array, first: int, steps: int) -> Array:
    """At each lead, the distance from the forecast within which nine in ten noisy paths stay."""
    starts, rng = np.linspace(first, len(seen), _STARTS).astype(int), np.random.default_rng(0)
    count = 16 if ensemble.is_linear else 6
    launches = zip(*ensemble.predictor.launch(seen, starts), strict=True)
    paths = np.array(
        [np.hstack(list(ensemble.paths(*each, steps, count, rng, even=False))) for each in launches]
    )
    distances = np.abs(paths - ensemble.predictor.forecast(seen, starts, steps)[:, None])
    return np.maximum(np.quantile(distances, COVERAGE, axis=(0, 1, 3)), LEAST_ERROR)
