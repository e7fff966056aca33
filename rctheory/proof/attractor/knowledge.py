"""What this process has sampled and proved about each system and observation, for any reservoir to use."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import numpy as np

from rctheory.proof.attractor import lemma
from rctheory.proof.attractor.lemma import Lemma, Proved
from rctheory.proof.attractor.survey import MOST_INPUTS, Confused, Stalled, WindowSurvey
from rctheory.proof.attractor.window import Observed, Question, Window
from rctheory.proof.budget import Budget
from rctheory.proof.envelope import digest
from rctheory.reservoirs import LinearReservoir
from rctheory.systems.manifolds import Box
from rctheory.systems.observations import Observation
from rctheory.systems.system import System
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import Array, instance

_LIMITS = {"coordinates": 6, "inputs": MOST_INPUTS // 3, "substeps": 256}
# Squares of distances must stay well above the allowance for underflow.
_SHORTEST_SIDE = 1e-50


@dataclass
class Knowledge:
    """Nothing here depends on the reservoirs that came before, or on a synchronization, which can be changed."""

    system: System
    observation: Observation
    _survey: WindowSurvey | None = None
    _outcomes: dict[tuple[Question, bool], Proved | Callable[[], Stalled]] = field(default_factory=dict)
    _checked: dict[str, Proved] = field(default_factory=dict)

    def survey(self, budget: Budget) -> WindowSurvey:
        if self._survey is None:
            self._survey = WindowSurvey(self.system, self.observation, budget)
        return self._survey

    def proved(self, question: Question, budget: Budget, *, patient: bool = True) -> Proved:
        """The outcome of ``lemma.prove``, which is called only once."""
        survey, key = self.survey(budget), (question, patient)
        if (worst := survey.worst(question, budget)).confused:
            raise Confused(Window(survey.observed, question, 1), worst.pairs)
        if key not in self._outcomes:
            try:
                proved = self._outcomes[key] = lemma.prove(survey, question, patient, budget)
                self._checked[_fingerprint(survey.observed.scales, proved.lemma)] = proved
            except Stalled as stalled:
                # The exception itself would keep the whole cover alive.
                self._outcomes[key] = partial(type(stalled), stalled.window, stalled.pairs)
        if isinstance(outcome := self._outcomes[key], Proved):
            return outcome
        raise outcome()

    def checked(self, scales: Array, claim: Lemma, budget: Budget) -> Proved:
        """``claim``, proved again unless this very claim has been proved in this process."""
        if (key := _fingerprint(scales, claim)) not in self._checked:
            self._checked[key] = lemma.check(Observed(self.system, self.observation, scales), claim, budget)
        return self._checked[key]


def knowledge_of(f: Synchronization) -> Knowledge:
    """Shared by all synchronizations whose system and observation have the same formulas."""
    return _shelf(subject(f)).setdefault("knowledge", Knowledge(f.system, f.observation))


def forget() -> None:
    """Start again as a new process would."""
    _shelf.cache_clear()


@lru_cache(maxsize=32)
def _shelf(subject: str) -> dict[str, Knowledge]:
    return {}


def subject(f: Synchronization) -> str:
    """The system and the observation, exactly."""
    recipe = f.system.to_dict()
    # Only in the catalogue does a name say anything about the map.
    system = recipe.pop("parameters") | recipe if "parameters" in recipe else recipe | {"name": ""}
    system["max_period"] = 0
    return json.dumps([system, f.observation.to_dict()], sort_keys=True)


def _fingerprint(scales: Array, claim: Lemma) -> str:
    return digest(claim.content() | vars(claim.question) | {"scales": np.asarray(scales).tolist()})


def linear_in_a_box(f: Any) -> LinearReservoir:
    """The reservoir of ``f``, or a refusal that names what does apply."""
    instance("f", f, Synchronization)
    if not isinstance(box := f.system.manifold, Box):
        raise ValueError(f"{f.system.name} is on a compact manifold and not in a box; use prove_embedding")
    if not isinstance(f.reservoir, LinearReservoir):
        raise ValueError("a proof on an invariant set needs a linear reservoir; use check_synchronization")
    sizes = f.system.dimension, f.reservoir.inputs, getattr(f.system.phi, "substeps", 1)
    for size, (name, most) in zip(sizes, _LIMITS.items(), strict=True):
        if size > most:
            raise ValueError(
                f"a proof on an invariant set takes at most {most} {name}, not {size}; use check_synchronization"
            )
    if (box.upper - box.lower).min() < _SHORTEST_SIDE:
        raise ValueError(f"each side of region must be at least {_SHORTEST_SIDE:g} long; use smaller units")
    return f.reservoir
