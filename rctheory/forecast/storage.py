"""The model file: a NumPy .npz archive of numeric arrays and one JSON header."""

import json
import os
import re
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from rctheory.atomic import atomic_write
from rctheory.forecast.design import Design
from rctheory.forecast.dynamics import Dynamics
from rctheory.forecast.ensemble import LEVELS, Calibration, Ensemble
from rctheory.forecast.inputs import MAX_COLUMNS, Labels
from rctheory.forecast.lineup import Lineup
from rctheory.forecast.migration import completed, from_version_1
from rctheory.forecast.model import METHODS, Example, Findings, Model
from rctheory.forecast.predictor import Predictor
from rctheory.forecast.rule import AXES, POWERS, Guard, Noise, Rule
from rctheory.forecast.skill import Skill
from rctheory.forecast.units import Root, Units
from rctheory.outputs import require_own
from rctheory.timeline import Timeline
from rctheory.validation import MAX_FILE_BYTES, Array, positive_number, real_array, whole_number

FORMAT = "rctheory-forecaster"
VERSION = 2
_DAMAGE = OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError, LookupError, TypeError, ValueError
_PLAIN_FINDINGS = (
    "method",
    "baseline",
    "relative_errors",
    "samples",
    "held_out",
    "blocks",
    "outliers",
    "filled",
)
_INDEX_TYPE = re.compile(r"(?i)(u?int|float)\d+|(datetime64|timedelta64|period)\[(?!.*dateutil)[\w, /+:-]+\]")


def save(
    path: str | os.PathLike[str],
    model: Model,
    labels: Labels | None,
    parameters: dict[str, Any],
    *,
    force: bool,
) -> None:
    require_own(FORMAT, [path], force=force)
    ensemble, found, predictor = model.ensemble, model.findings, model.ensemble.predictor
    header = {
        "format": FORMAT,
        "version": VERSION,
        "parameters": parameters,
        **{name: getattr(found, name) for name in _PLAIN_FINDINGS},
        "offset": model.units.offset.tolist(),
        "scale": model.units.scale.tolist(),
        "lineup": asdict(found.lineup),
        "root": predictor.root and asdict(predictor.root),
        "wanders": ensemble.wanders,
        "switches": model.switches,
        "horizons": {
            method: [[skill.valid_horizon, skill.horizon_is_lower_bound] for skill in each]
            for method, each in found.skill.items()
        },
        "labels": labels and _plain_labels(labels),
    }
    groups = {
        "fallback": _rule_arrays(ensemble.linear.dynamics.rule),
        "main": _rule_arrays(predictor.dynamics.rule),
        "guard": predictor.guard._asdict(),
        "noise": ensemble.noise._asdict(),
        "calibration": vars(ensemble.calibration),
        "example": vars(found.example) if found.example else {},
        "errors": {
            method: [[skill.band, skill.rmse] for skill in each] for method, each in found.skill.items()
        },
    }
    arrays: dict[str, Any] = {
        f"{group}_{name}": each for group in groups for name, each in groups[group].items()
    }
    arrays |= {
        "tail": model.tail,
        "ordinary": model.ordinary,
        "floor": model.floor,
        "tolerances": found.tolerances,
    }
    with atomic_write(path) as file:
        np.savez_compressed(file, header=json.dumps(header), **arrays)


def _rule_arrays(rule: Rule) -> dict[str, Any]:
    return {name: array for name, array in rule._asdict().items() if name != "trims"}


def _plain_labels(labels: Labels) -> dict[str, Any]:
    def plain(name: Any) -> Any:
        return name if name is None or type(name) in (str, int) else str(name)

    timeline, kind = labels.timeline, str(labels.timeline.like.dtype)
    # A time zone that has no name to store becomes UTC.
    index = [kind if _INDEX_TYPE.fullmatch(kind) else "datetime64[us, UTC]", plain(timeline.like.name)]
    return vars(labels) | {
        "names": list(map(plain, labels.names)),
        "timeline": vars(replace(timeline, like=index)),
    }


def load(path: str | os.PathLike[str]) -> tuple[Model, Labels | None, dict[str, Any]]:
    """The model, its labels and the constructor's parameters, or a ValueError that says what is wrong."""
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            whole_number("its size in bytes", unpacked, most=MAX_FILE_BYTES)
            if damaged := archive.testzip():
                raise ValueError(f"{damaged} is damaged")
        with np.load(path, allow_pickle=False) as arrays:
            header = json.loads(str(arrays["header"]))
            if header["format"] != FORMAT:
                raise ValueError(f"its format is {header['format']!r}")
            if header["version"] not in (1, VERSION):
                raise ValueError(
                    f"it has version {header['version']!r}, and this release reads 1 to {VERSION}"
                )
            parameters = {name: header["parameters"][name] for name in ("effort", "rng")}
            if header["version"] == 1:
                return completed(_model(*from_version_1(header, arrays))), None, parameters
            model = _model(header, arrays)
            return model, header["labels"] and _labels(header["labels"], model.columns), parameters
    except _DAMAGE as error:
        raise ValueError(f"cannot load {os.fspath(path)} as a saved Forecaster: {error}") from None


class _Arrays:
    """The compiled loops do not check their indices, so the shapes must agree before they see an array."""

    def __init__(self, arrays: Mapping[str, Any], **sizes: int) -> None:
        self._arrays, self.sizes = arrays, {"2": 2, "3": 3, "4": 4} | sizes

    def take(self, name: str, axes: str, *, finite: bool = True) -> Array:
        array = self._arrays[name]
        checked = real_array(name, array if finite else np.nan_to_num(array), ndim=len(axes))
        for axis, size in zip(axes, checked.shape, strict=True):
            if self.sizes.setdefault(axis, size) != size or (size == 0 and axis not in "MAQ"):
                raise ValueError(f"{name} has the wrong shape {checked.shape}")
        return np.ascontiguousarray(array, dtype=float)

    def group(
        self, prefix: str, names: Sequence[str], shapes: Sequence[str], *, finite: bool = True
    ) -> list[Any]:
        return [
            self.take(f"{prefix}_{name}", axes, finite=finite)
            for name, axes in zip(names, shapes, strict=False)
        ]


def _model(header: dict[str, Any], arrays: Mapping[str, Any]) -> Model:
    offset, scale = (real_array(name, header[name], ndim=1) for name in ("offset", "scale"))
    columns = whole_number("the number of columns", len(offset), most=MAX_COLUMNS)
    whole_number("the length of scale", len(scale), least=columns, most=columns)
    positive_number("scale", scale.min())
    taken, findings = _Arrays(arrays, d=columns, V=len(LEVELS)), _findings(header, arrays, columns)
    predictor = linear = Predictor.unguarded(Dynamics(_rule(arrays, "fallback", columns), columns))
    if findings.method == "reservoir":
        lineup, rule = findings.lineup, _rule(arrays, "main", columns)
        ratio = lineup.filter_ratio and positive_number("filter_ratio", lineup.filter_ratio)
        dynamics = Dynamics(rule._replace(trims=bool(lineup.trims)), columns, ratio, bool(lineup.adaptive))
        guard = Guard(*taken.group("guard", Guard._fields, ("d", "d", "d", "A")))
        if 0 < len(guard.analogues) < (dynamics.memory + 1) * columns:
            raise ValueError("guard_analogues is shorter than the rule's memory")
        root = header["root"] and Root(*real_array("root", list(header["root"].values())).tolist())
        predictor = Predictor(dynamics, guard, root)
    lags, *rest = taken.group("noise", Noise._fields, ("G", "dG", "dGP", "dP", "Sd", "d"))
    if not 0 <= lags.min() <= lags.max() <= predictor.memory * columns:
        raise ValueError("noise_lags reach past the rule's memory")
    calibration = Calibration(
        *taken.group("calibration", ("leads", "factors", "caution", "climate"), ("H", "V2Hd", "d", "Qd"))
    )
    ensemble = Ensemble(
        predictor, linear, Noise(lags.astype(np.int64), *rest), calibration, bool(header["wanders"])
    )
    whole_number("the length of tail", len(arrays["tail"]))
    tail, ordinary, floor = (
        taken.take(name, axes, finite=False)
        for name, axes in (("tail", "Td"), ("ordinary", "2d"), ("floor", "d"))
    )
    return Model(Units(offset, scale), ensemble, findings, tail, ordinary, floor, bool(header["switches"]))


def _findings(header: dict[str, Any], arrays: Mapping[str, Any], columns: int) -> Findings:
    for method in (header["method"], header["baseline"]):
        if method not in METHODS or method not in header["horizons"]:
            raise ValueError(f"its method {method!r} is unknown")
    taken, skill, example = _Arrays(arrays, d=columns), {}, None
    for method, horizons in header["horizons"].items():
        errors = taken.take(f"errors_{method}", "d2H", finite=False)
        skill[method] = tuple(Skill(*horizon, *each) for horizon, each in zip(horizons, errors, strict=True))
    if "example_past" in arrays:
        names, shapes = ("past", "truth", "outlook", "baseline"), ("Pd", "Sd", "3Sd", "Sd")
        example = Example(*taken.group("example", names, shapes, finite=False))
    designs = tuple(Design(**design) for design in header["lineup"]["designs"])
    return Findings(
        lineup=Lineup(**{**header["lineup"], "designs": designs}),
        skill=skill,
        tolerances=taken.take("tolerances", "d"),
        example=example,
        **{name: header[name] for name in _PLAIN_FINDINGS},
    )


def _rule(arrays: Mapping[str, Any], prefix: str, columns: int) -> Rule:
    taken = _Arrays(arrays)
    *fields, powers, extents = taken.group(prefix, Rule._fields, (*AXES, "E", "E4"))
    if taken.sizes["E"] % columns or taken.sizes["L"] % columns:
        raise ValueError(f"{prefix}_taps has the wrong shape for {columns} columns")
    fits = (extents >= (1, 1, 1, 0)) & (extents <= [taken.sizes[axis] for axis in "NLKM"])
    if not fits.all() or not np.isin(powers, POWERS).all():
        raise ValueError(f"{prefix}_extents or {prefix}_powers does not match the rule")
    return Rule._make([*fields, powers.astype(np.int64), extents.astype(np.int64), False])


def _labels(plain: dict[str, Any], columns: int) -> Labels:
    import pandas as pd

    kind, name = plain["timeline"]["like"]
    if not _INDEX_TYPE.fullmatch(kind) or len(plain["names"]) != columns:
        raise ValueError("its labels are damaged")
    timeline = Timeline(**plain["timeline"] | {"like": pd.Index([], dtype=kind, name=name)})
    length, calendar = whole_number("length", plain["length"]), plain.get("calendar")
    return Labels(
        tuple(plain["names"]), bool(plain["is_frame"]), timeline, length, calendar and tuple(calendar)
    )
