"""The system, observation and reservoir of a certificate, to the last bit."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rctheory import systems
from rctheory.reservoirs import from_weights
from rctheory.theory.synchronization import Synchronization
from rctheory.verdict import plain


def stored_inputs(f: Synchronization) -> dict[str, Any]:
    reservoir = f.reservoir
    return {
        "system": f.system.to_dict(),
        "observation": f.observation.to_dict(),
        "activation": reservoir.activation,
        "A": reservoir.dense_A.tolist(),
        "C": (reservoir.input_matrix if reservoir.inputs > 1 else reservoir.input_matrix[:, 0]).tolist(),
        "bias": reservoir.bias.tolist(),
        "leak": plain(reservoir.leak),
    }


def read_inputs(data: Mapping[str, Any]) -> Synchronization:
    # A proof does not use periodic orbits, so none are searched for.
    system = systems.from_dict({**data["system"], "max_period": 0})
    options = {key: data[key] for key in ("activation", "bias", "leak") if key in data}
    reservoir = from_weights(data["A"], data["C"], **{"activation": "identity"} | options)
    return Synchronization(system, systems.observation_from_dict(data["observation"]), reservoir)
