"""A tanh network of spectral radius zero that never forgets its start."""

import numpy as np

from rctheory import systems
from rctheory.campaign.evidence import Effort, Evidence, Figure, Panel, Table
from rctheory.campaign.study import Study
from rctheory.claims.experiments.common import curve
from rctheory.embedding.synchronization_check import check_synchronization
from rctheory.reservoirs import TanhReservoir
from rctheory.theory.reservoir_checks import check_reservoir
from rctheory.theory.synchronization import Synchronization
from rctheory.verdict import Basis, Outcome, Verdict

A, C = np.array([[6.0, -3.0], [12.0, -6.0]]), np.array([0.5, 0.2])
_SHRUNK, _STEPS = 1 / 32, 2000


def run(seed: int, effort: Effort) -> Evidence:
    henon, x = systems.get("henon"), systems.load_observation("x")
    networks = {"A": TanhReservoir(A, C), "A/32": TanhReservoir(_SHRUNK * A, C)}
    rows, verdicts = [], []
    for name, network in networks.items():
        always = check_reservoir(network).part("echo-state")
        driven = check_synchronization(Synchronization(henon, x, network), steps=_STEPS, rng=seed)
        answers = [always, driven.part("synchronizes")]
        rows.append([name, network.spectral_radius, *(f"{each.outcome} ({each.basis})" for each in answers)])
        outcomes = {each.outcome for each in answers}
        truth = None if Outcome.UNDECIDED in outcomes else outcomes == {Outcome.FAILS}
        reason = "; ".join(each.reason for each in answers)
        verdicts.append(
            Verdict(name, Outcome.of(truth), Basis.SAMPLED, reason, advice=driven.advice * (not truth))
        )
    inputs = henon.settled_trajectory(30, rng=seed)[:, 0]
    panels = [
        Panel(
            f"The network with {name}",
            "step",
            "first unit",
            [
                curve(f"from {start}", range(31), np.r_[start[0], network.drive(inputs, initial=start)[:, 0]])
                for start in ((1, 1), (-1, -1))
            ],
        )
        for name, network in networks.items()
    ]
    columns = ["matrix", "spectral radius", "echo state for every input", "synchronizes to Hénon"]
    return Evidence(
        verdicts[0],
        [Table("Both matrices have A² = 0", columns, rows)],
        [Figure("nilpotent", "Two starts under one drive. Only the weaker network forgets them.", panels)],
        controls=verdicts[1:],
    )


STUDY = Study(
    id="nilpotent",
    title="Spectral radius zero, and two attractors",
    description="For a tanh network, ρ(A) < 1 does not give the echo state property. A = [[6, −3], [12, −6]] has "
    "A² = 0, yet the network keeps the sign of its start for ever, with no input or driven by Hénon's x. The "
    "control is the same matrix over 32, which contracts.",
    claims=("thm-2.1",),
    run=run,
)
