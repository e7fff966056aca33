"""Proved instances of the conjecture that a random contracting tanh network embeds."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from rctheory import systems
from rctheory.campaign.evidence import Effort, Evidence, Table
from rctheory.campaign.study import Study
from rctheory.claims.beyond.instances import COLUMNS, mostly_proved, tally, unproved
from rctheory.proof.prove import prove_embedding
from rctheory.reservoirs import TanhReservoir
from rctheory.systems.observations import Observation, TrigObservation
from rctheory.systems.system import System
from rctheory.theory.synchronization import Synchronization

# Draws on each circle and on each surface.
_DRAWS = {"quick": (1, 0), "default": (25, 3), "thorough": (250, 30)}
_CIRCLES, _SURFACES = ("rotation", "north-south", "locked-3", "flip"), ("translation-2", "loxodromic")
_MOST_CELLS = 30_000
_CONTROLS = {
    "an observation of period π": (7, TrigObservation([[2], [4]], [1, 0.5], [0, 1])),
    "one unit": (1, TrigObservation([[1]], [1], [0])),
}


def _outcome(system: System, observation: Observation, size: int, rng: np.random.Generator) -> str:
    drawn = TanhReservoir.random(size, input_scale=0.5, bias_scale=0.5, rng=rng)
    A = drawn.A * rng.uniform(0.3, 0.8) / (drawn.contraction * system.growth.rate)
    f = Synchronization(system, observation, TanhReservoir(A, drawn.C, bias=drawn.bias))
    limits: dict[str, Any] = {"time_limit": None, "max_cells": _MOST_CELLS, "jobs": 1, "progress": False}
    return prove_embedding(f, tighten=False, **limits).outcome


def _instances(name: str, draws: int, seed: int) -> list[str]:
    system, rng = systems.get(name), np.random.default_rng(seed)
    sizes = rng.integers(2 * system.dimension + 1, 20, draws, endpoint=True)
    return [_outcome(system, systems.random_observation(system, rng=rng), int(size), rng) for size in sizes]


def _control(name: str, seed: int) -> str:
    size, observation = _CONTROLS[name]
    return _outcome(systems.get("rotation"), observation, size, np.random.default_rng(seed))


def parts(effort: Effort) -> Mapping[str, Callable[[int], Any]]:
    draws = {
        name: n for names, n in zip((_CIRCLES, _SURFACES), _DRAWS[effort], strict=True) for name in names
    }
    instances = {name: partial(_instances, name, count) for name, count in draws.items() if count}
    return instances | {name: partial(_control, name) for name in _CONTROLS}


def conclude(data: Mapping[str, Any]) -> Evidence:
    found = {name: outcomes for name, outcomes in data.items() if name not in _CONTROLS}
    every = [outcome for outcomes in found.values() for outcome in outcomes]
    return Evidence(
        mostly_proved("tanh-conjecture", every, 0.9, "an embedding of the whole manifold is proved"),
        [
            Table(
                "Random tanh networks", ["system", *COLUMNS], [[name, *tally(x)] for name, x in found.items()]
            )
        ],
        controls=[unproved(name, data[name]) for name in _CONTROLS],
    )


STUDY = Study(
    id="tanh-conjecture",
    title="Tanh networks that are proved to embed",
    description="Hart, Hook and Dawes (arXiv:1908.05202) conjecture that a random contracting tanh network embeds "
    "almost surely. That is open, but each instance can be decided. Here A is Gaussian with ‖A‖₂·Λ from 0.3 to "
    "0.8, N runs from 2q + 1 to 20, input weights and biases are uniform on ±0.5, and the observation is random "
    "of degree 2. The controls do not embed.",
    claims=("thm-2.1",),
    measurement=True,
    parts=parts,
    conclude=conclude,
)
