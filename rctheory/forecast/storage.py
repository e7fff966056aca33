"""The model file: a NumPy .npz archive of float arrays and one JSON header."""

import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from rctheory.atomic import atomic_write
from rctheory.forecast.design import Design
from rctheory.forecast.dynamics import Dynamics
from rctheory.forecast.kernels import AXES, Rule
from rctheory.forecast.model import METHODS, Model, Predictor
from rctheory.forecast.search import Recipe
from rctheory.forecast.skill import Skill
from rctheory.forecast.units import Units
from rctheory.validation import MAX_FILE_BYTES, Array, positive_number, real_array, whole_number

FORMAT = "rctheory-forecaster"
VERSION = 1
_DAMAGE = OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError, LookupError, TypeError, ValueError


def save(path: str | os.PathLike[str], model: Model, parameters: dict[str, Any]) -> None:
    predictor = model.predictor
    header = {
        "format": FORMAT,
        "version": VERSION,
        "parameters": parameters,
        "method": model.method,
        "samples": model.samples,
        "held_out": model.held_out,
        "offset": float(model.units.offset),
        "scale": model.units.scale,
        "drift": predictor.main.drift,
        "adaptive": predictor.main.adaptive,
        "recipe": asdict(model.recipe),
        "horizons": {name: [s.valid_horizon, s.horizon_is_lower_bound] for name, s in model.skill.items()},
    }
    arrays: dict[str, Any] = {
        "tail": model.tail,
        "limits": [predictor.middle, predictor.reach, predictor.leap],
        **{f"main_{name}": array for name, array in predictor.main.rule._asdict().items()},
        **{f"fallback_{name}": array for name, array in predictor.fallback.rule._asdict().items()},
        **{f"errors_{name}": [skill.band, skill.rmse] for name, skill in model.skill.items()},
    }
    with atomic_write(path) as file:
        np.savez_compressed(file, header=json.dumps(header), **arrays)


def load(path: str | os.PathLike[str]) -> tuple[Model, dict[str, Any]]:
    """The model and the constructor's parameters, or a ValueError that says what is wrong with the file."""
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
            if header["version"] != VERSION:
                raise ValueError(f"it has version {header['version']!r}, and this release reads {VERSION}")
            return _model(header, arrays), {name: header["parameters"][name] for name in ("effort", "rng")}
    except _DAMAGE as error:
        raise ValueError(f"cannot load {os.fspath(path)} as a saved Forecaster: {error}") from None


def _model(header: dict[str, Any], arrays: Mapping[str, Array]) -> Model:
    drift = None if header["drift"] is None else positive_number("drift", header["drift"])
    middle, reach, leap = map(float, arrays["limits"])
    main, fallback = (
        Dynamics(_rule(arrays, "main"), drift, bool(header["adaptive"])),
        Dynamics(_rule(arrays, "fallback")),
    )
    predictor = Predictor(main, fallback, middle, reach, leap)
    tail = real_array("tail", arrays["tail"], ndim=1)
    whole_number("the length of tail", len(tail), least=predictor.memory)
    if header["method"] not in METHODS:
        raise ValueError(f"its method {header['method']!r} is unknown")
    designs = tuple(Design(**design) for design in header["recipe"]["designs"])
    return Model(
        units=Units(
            real_array("offset", header["offset"], ndim=0), positive_number("scale", header["scale"])
        ),
        method=header["method"],
        predictor=predictor,
        recipe=Recipe(**{**header["recipe"], "designs": designs}),
        skill={name: Skill(*header["horizons"][name], *arrays[f"errors_{name}"]) for name in METHODS},
        samples=header["samples"],
        held_out=header["held_out"],
        tail=tail,
    )


def _rule(arrays: Mapping[str, Array], prefix: str) -> Rule:
    """The compiled loops do not check their indices, so the shapes must agree before they see a rule."""
    sizes: dict[str, int] = {}
    fields = []
    for field, axes in zip(Rule._fields, AXES, strict=True):
        name = f"{prefix}_{field}"
        fields.append(np.ascontiguousarray(real_array(name, arrays[name], ndim=len(axes))))
        for axis, size in zip(axes, fields[-1].shape, strict=True):
            if sizes.setdefault(axis, size) != size or (size == 0 and axis != "M"):
                raise ValueError(f"{name} has the wrong shape {fields[-1].shape}")
    return Rule(*fields)
