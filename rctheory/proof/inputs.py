"""The system, observation and reservoir of a certificate, to the last bit."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rctheory import systems
from rctheory.reservoirs import LinearReservoir
from rctheory.theory.synchronization import Synchronization


def stored_inputs(f: Synchronization) -> dict[str, Any]:
    return {
        "system": f.system.to_dict(),
        "observation": f.observation.to_dict(),
        "A": f.reservoir.dense_A.tolist(),
        "C": f.reservoir.C.tolist(),
    }


def read_inputs(data: Mapping[str, Any]) -> Synchronization:
    # A proof does not use periodic orbits, so none are searched for.
    system = systems.from_dict({**data["system"], "max_period": 0})
    reservoir = LinearReservoir(data["A"], data["C"])
    return Synchronization(system, systems.observation_from_dict(data["observation"]), reservoir)
