"""Is each hypothesis of Theorems 3.1 and 4.1 needed? A search among small cases that lack just that one."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from rctheory import systems
from rctheory.campaign.evidence import Effort, Evidence, Table
from rctheory.campaign.search import Choices, smallest_failure
from rctheory.campaign.study import Study
from rctheory.claims.proving import CONCLUSIONS, prove_repeatably
from rctheory.reservoirs import LinearReservoir
from rctheory.reservoirs.families import family_member
from rctheory.systems.recipes import Locked, Recipe, Wave
from rctheory.systems.system import System
from rctheory.theory.hypotheses import check_hypotheses
from rctheory.theory.synchronization import Synchronization
from rctheory.verdict import Basis, Outcome, Verdict

_ON_CIRCLES = {"quick": 6, "default": 60, "thorough": 400}
_ON_SURFACES = {"quick": 3, "default": 30, "thorough": 100}
_CIRCLES = ("rotation", "north-south", "flip", "locked-3")
_OPTIONS: dict[str, Sequence[Any]] = {
    "system": _CIRCLES,
    "N": (),
    "family": ("takens", "haar", "diagonal", "random"),
    "ρΛ²": (0.25, 0.5),
    "degree of ω": (1, 2, 3),
    "seed": range(16),
}


@dataclass(frozen=True, kw_only=True)
class _Edge:
    id: str
    title: str
    dropped: tuple[str, ...]
    """The parts of ``check_hypotheses`` of which the first must fail, and all others may."""
    options: Mapping[str, Sequence[Any]]
    theorem: Literal["3.1", "4.1"] = "4.1"
    cases: Mapping[str, int] = field(default_factory=_ON_CIRCLES.copy)
    known: bool = False
    """Whether a counterexample is known, so that finding none is a fault of the search."""
    note: str = ""
    reservoir: Callable[[Choices, LinearReservoir], LinearReservoir] = lambda _, drawn: drawn

    def judge(self, choices: Choices) -> Verdict | None:
        system, rng = _system(choices["system"]), np.random.default_rng(choices["seed"])
        order = 1 if "ρΛ" in choices else 2
        radius = choices.get("ρΛ", choices.get("ρΛ²")) / system.growth.rate**order
        observation = systems.random_observation(system, degree=choices["degree of ω"], rng=rng)
        reservoir = self.reservoir(
            choices, family_member(choices["family"], choices["N"], "normal", radius, rng)
        )
        hypotheses = check_hypotheses(system, reservoir, theorem=self.theorem)
        others = (part for part in hypotheses.parts if part.name not in self.dropped)
        if hypotheses.part(self.dropped[0]).outcome != "fails" or any(
            part.outcome != "holds" for part in others
        ):
            return None
        return prove_repeatably(Synchronization(system, observation, reservoir), CONCLUSIONS[self.theorem])

    def run(self, seed: int, effort: Effort) -> Evidence:
        hunt = smallest_failure(
            self.searched, self.judge, self.cases["default" if self.known else effort], seed
        )
        outcomes = [verdict.outcome for _, verdict in hunt.verdicts]
        counts = [len(outcomes), *map(outcomes.count, Outcome)]
        columns = ["cases", "conclusion proved", "conclusion fails", "undecided"]
        tables = [Table("The different cases that were tried.", columns, [counts])]
        if hunt.smallest is not None:
            found = next(verdict for choices, verdict in hunt.verdicts if choices == hunt.smallest)
            words = ", ".join(f"{name} = {value}" for name, value in hunt.smallest.items())
            reason = f"It is needed. The smallest counterexample has {words}: {found.reason}"
            witness = {"choices": hunt.smallest, **(found.witness or {})}
            return Evidence(Verdict(self.id, Outcome.HOLDS, found.basis, reason, witness=witness), tables)
        reason = (
            f"Of {counts[0]} cases without it, the conclusion is proved in {counts[1]}, and fails in none"
        )
        settled = not self.known and 2 * counts[1] > counts[0]
        advice = "" if settled else "search longer, with a higher effort"
        return Evidence(
            Verdict(self.id, Outcome.of(settled or None), Basis.SAMPLED, reason, advice=advice), tables
        )

    @property
    def searched(self) -> dict[str, Sequence[Any]]:
        return {name: values for name, values in {**_OPTIONS, **self.options}.items() if values}

    def study(self) -> Study:
        ranges = "; ".join(
            f"{name}: {values[0]} to {values[-1]}"
            if isinstance(values, range)
            else f"{name}: {', '.join(map(str, values))}"
            for name, values in self.searched.items()
        )
        description = (
            f"{self.note} The choices are {ranges}. The seed draws the observation and the reservoir.".strip()
        )
        return Study(
            id=self.id,
            title=self.title,
            description=description,
            claims=(f"thm-{self.theorem}",),
            run=self.run,
        )


def _system(name: str) -> System:
    """Besides the catalogue, "torus-n": a generated map of the torus, all of whose orbits have period n."""
    if not name.startswith("torus-"):
        return systems.get(name)
    coupled = Locked(strength=0.125, waves=(Wave(0.25, (1, 0), 0.125),))
    return systems.generated(
        Recipe([Locked(period=int(name.removeprefix("torus-")), strength=0.0625), coupled])
    )


def _with_idle_nodes(choices: Choices, drawn: LinearReservoir) -> LinearReservoir:
    idle = (0, choices["idle nodes"])
    return LinearReservoir(np.pad(drawn.A, idle), np.pad(drawn.C, idle))


_EDGES = (
    _Edge(
        id="edge-dimension",
        title="Is N ≥ 2q needed for an immersion?",
        theorem="3.1",
        dropped=("dimension",),
        options={"system": (*_CIRCLES, "translation-2", "quarter-turn"), "N": range(1, 4)},
        known=True,
    ),
    _Edge(
        id="edge-crossing",
        title="Is N > 2q needed for an embedding?",
        dropped=("size",),
        options={"system": _CIRCLES[:3], "N": (2,)},
        known=True,
    ),
    _Edge(
        id="edge-lcm",
        title="Is N > ℓ needed?",
        dropped=("size",),
        options={"system": [f"locked-{n}" for n in (5, 6, 7, 12)], "N": range(3, 6)},
        note="N > 2q is kept.",
    ),
    _Edge(
        id="edge-smoothness",
        title="Is ρΛ² < 1 needed?",
        dropped=("smoothness",),
        options={
            **{"system": _CIRCLES[1:], "N": range(4, 8), "family": ("haar", "diagonal", "random")},
            **{"ρΛ²": (), "ρΛ": (0.82, 0.86, 0.9, 0.94)},
        },
        note="ρΛ < 1 is kept, so f is C¹. Without that it need have no derivative: see the counterexample rough.",
    ),
    _Edge(
        id="edge-multipliers",
        title="Are distinct multipliers needed?",
        theorem="3.1",
        dropped=("distinct-multipliers", "resolvent-rank"),
        options={
            "system": ("jordan-node", "scalar-node"),
            "N": (4, 5),
            "family": ("takens", "haar"),
            "seed": range(2),
        },
        known=True,
        note="A repeated multiplier also repeats a resolvent vector.",
    ),
    _Edge(
        id="edge-resolvent",
        title="Must the resolvent vectors be independent?",
        theorem="3.1",
        dropped=("resolvent-rank",),
        options={"system": ("torus-4",), "N": (4,), "family": ("takens", "cycle")},
        cases=_ON_SURFACES,
        note="On torus-4, a generated map of the torus, every orbit has period 4. The fourth power of a shift or ring "
        "of four nodes is a multiple of the identity, so the vectors are parallel.",
    ),
    _Edge(
        id="edge-reachability",
        title="Must the pair be reachable?",
        theorem="3.1",
        dropped=("reachability",),
        options={"N": range(1, 5), "idle nodes": (1, 2)},
        reservoir=_with_idle_nodes,
        known=True,
        note="Beside its N nodes, the reservoir has idle ones that the input never reaches. They count towards "
        "the 2q nodes that the theorem asks for.",
    ),
    _Edge(
        id="edge-orbits",
        title="Must the periodic orbits be finitely many?",
        theorem="3.1",
        dropped=("finite-orbits",),
        options={"system": ("cat",), "N": range(4, 7), "family": ("haar", "random"), "degree of ω": (1, 2)},
        cases=_ON_SURFACES,
        note="The other hypotheses are checked at the fixed point.",
    ),
)
EDGES = tuple(edge.study() for edge in _EDGES)
