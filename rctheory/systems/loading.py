"""Systems and observations from command-line names and from stored data."""

from __future__ import annotations

import importlib
import runpy
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rctheory.systems import catalogue
from rctheory.systems.boxes import from_trace
from rctheory.systems.custom import FormulaObservation, coordinate_observation
from rctheory.systems.generation import GENERATED, generated
from rctheory.systems.manifolds import Box
from rctheory.systems.observations import Observation, PolynomialObservation, TrigObservation
from rctheory.systems.recipes import Recipe
from rctheory.systems.system import System
from rctheory.systems.torus_maps import from_expressions, from_formula
from rctheory.systems.tracing import MAX_COORDINATES, MAX_DIMENSION, from_tree, name_for, trace_of
from rctheory.validation import whole_number


def load(spec: str) -> System:
    """A name from the catalogue, or ``module:name`` for a ``System`` or a map in the user's own code."""
    if ":" not in spec:
        return catalogue.get(spec)
    found = load_attribute(spec)
    return found if isinstance(found, System) else from_formula(found)


def load_observation(spec: str) -> Observation:
    """A coordinate's name, a list of names, or ``module:name`` for an ``Observation`` or a function.

    >>> load_observation("x,z")([[1.0, 2.0, 3.0]]).tolist()
    [[1.0, 3.0]]
    """
    if ":" not in spec:
        return coordinate_observation([name.strip().lower() for name in spec.split(",")])
    found = load_attribute(spec)
    return found if isinstance(found, Observation) else FormulaObservation(found)


def load_attribute(spec: str) -> Any:
    """What ``module:name`` or ``file.py:name`` names. This runs the user's code."""
    module, _, name = spec.rpartition(":")
    if not module:
        raise ValueError(f"expected module:name or file.py:name, not {spec!r}")
    # An installed command does not look in the working folder by itself.
    sys.path.insert(0, folder := str(Path.cwd()))
    try:
        names = runpy.run_path(module) if module.endswith(".py") else vars(importlib.import_module(module))
    except Exception as error:
        raise ValueError(f"{module} could not be loaded: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(folder)
    if name not in names:
        raise ValueError(f"{module} defines no {name!r}")
    return names[name]


def from_dict(data: Mapping[str, Any]) -> System:
    """The inverse of ``System.to_dict``."""
    try:
        if "parameters" in data and "forward" not in data:
            if data["name"] == GENERATED:
                return generated(Recipe.from_dict(data["parameters"]))
            return catalogue.get(data["name"], **data["parameters"])
        name, trees = name_for(None, data["name"]), data["field" if "field" in data else "forward"]
        most = MAX_COORDINATES if "region" in data else MAX_DIMENSION
        dimension = whole_number("the dimension of the system", len(trees), most=most)
        traced = trace_of("the stored system", dimension, [from_tree(tree) for tree in trees])
        if "region" not in data and "field" not in data:
            return from_expressions(traced.expressions, name, data["max_period"])
        options = {key: data[key] for key in (("step", "substeps") if "field" in data else ("max_period",))}
        return from_trace(traced, Box(data["region"]), name, options)
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"the stored system is malformed: {error!r}") from None


def observation_from_dict(data: Mapping[str, Any]) -> Observation:
    """The inverse of ``Observation.to_dict``."""
    match data:
        case {
            "kind": "trigonometric",
            "frequencies": frequencies,
            "amplitudes": amplitudes,
            "phases": phases,
        }:
            return TrigObservation(frequencies, amplitudes, phases)
        case {"kind": "polynomial", "exponents": exponents, "coefficients": coefficients}:
            return PolynomialObservation(exponents, coefficients)
        case {"kind": "formula", "dimension": int(dimension)} if "formula" in data or "formulas" in data:
            whole_number("dimension", dimension, most=MAX_COORDINATES)
            try:
                trees = data["formulas"] if "formulas" in data else [data["formula"]]
                return FormulaObservation.of(trace_of("observation", dimension, list(map(from_tree, trees))))
            except TypeError as error:
                raise ValueError(f"the stored observation is malformed: {error}") from None
    raise ValueError("the stored observation is malformed")
