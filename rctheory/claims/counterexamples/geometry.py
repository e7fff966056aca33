"""What the conditions on N and on the multipliers are, and are not, needed for."""

import numpy as np

from rctheory import systems
from rctheory.campaign.evidence import Curve, Evidence, Figure, Panel
from rctheory.campaign.study import Counterexample
from rctheory.claims.proving import prove_repeatably
from rctheory.embedding.checks import check_immersion
from rctheory.reservoirs import LinearReservoir
from rctheory.systems.observations import TrigObservation
from rctheory.theory.hypotheses import check_hypotheses
from rctheory.theory.synchronization import Synchronization
from rctheory.verdict import Basis, Outcome, Verdict


def _expected(verdict: Verdict, outcome: Outcome, setting: str) -> Verdict:
    """Holds when ``verdict`` has this outcome."""
    truth = None if verdict.outcome == Outcome.UNDECIDED else verdict.outcome == outcome
    advice = verdict.advice if truth is None else ""
    reason = f"{setting} {verdict.reason}"
    return Verdict(
        verdict.name, Outcome.of(truth), verdict.basis, reason, verdict.margin, verdict.witness, advice
    )


def _cascade(size: int) -> LinearReservoir:
    """A fixed reachable reservoir of spectral radius 0.4, so that the same cases are proved in every report."""
    return LinearReservoir(0.4 * np.eye(size) + np.eye(size, k=-1), np.eye(size)[0])


def below_2q(seed: int) -> Evidence:
    circle = Synchronization(systems.get("rotation"), TrigObservation([[1]], [1], [0]), _cascade(1))
    waves = TrigObservation([[1, 0], [0, 1]], [1, 1], [0, 0])
    torus = Synchronization(systems.get("translation-2"), waves, _cascade(3))
    parts = [
        _expected(prove_repeatably(f).part("immersion"), Outcome.FAILS, setting)
        for f, setting in ((circle, "on the circle with N = 1,"), (torus, "on the torus with N = 3,"))
    ]
    return Evidence(Verdict.all_of("below-2q", parts))


def at_2q(seed: int) -> Evidence:
    f = Synchronization(systems.get("rotation"), TrigObservation([[2], [1]], [1, 0.1], [0, 0]), _cascade(2))
    immersion, injectivity = map(prove_repeatably(f).part, ("immersion", "injectivity"))
    parts = [_expected(immersion, Outcome.HOLDS, "with N = 2,"), _expected(injectivity, Outcome.FAILS, "but")]
    curves = [Curve("f(circle)", *f(np.linspace(-np.pi, np.pi, 300)).round(3).T)]
    if injectivity.witness:
        x, y = f(injectivity.witness["points"][:1]).round(3).T
        curves.append(Curve("double point", x, y, "marked"))
    panel = Panel("A loop inside a loop", "x₁", "x₂", curves)
    figure = Figure("at-2q", "The image has a tangent everywhere and crosses itself once.", [panel])
    return Evidence(Verdict.all_of("at-2q", parts), figures=[figure])


def repeated(seed: int) -> Evidence:
    system, rng = systems.get("scalar-node"), np.random.default_rng(seed)
    reservoir = LinearReservoir.haar(9, spectral_radius=0.4, rng=rng)
    f = Synchronization(system, systems.random_observation(system, rng=rng), reservoir)
    parts = [
        _expected(check_hypotheses(system, reservoir).part("resolvent-rank"), Outcome.FAILS, "with N = 9,"),
        _expected(check_immersion(f, rng=rng), Outcome.FAILS, "and"),
    ]
    return Evidence(Verdict.all_of("repeated", parts))


def lcm(seed: int) -> Evidence:
    system = systems.get("locked-7")
    f = Synchronization(system, TrigObservation([[1], [2]], [1, 0.3], [0, 1]), _cascade(3))
    size = check_hypotheses(system, f.reservoir).part("size")
    too_small = Verdict("size", Outcome.of(size.outcome == Outcome.FAILS), Basis.PROVED, size.reason)
    return Evidence(Verdict.all_of("lcm", [too_small, _expected(prove_repeatably(f), Outcome.HOLDS, "yet")]))


EXAMPLES = (
    Counterexample(
        id="below-2q",
        belief="N = 2q − 1 is enough for an immersion.",
        explanation="A real function on the circle has a critical point. On the torus, ω = cos x + cos y gives a "
        "sum of two ellipses in space, whose tangents are parallel at isolated points.",
        claim="thm-3.1",
        run=below_2q,
    ),
    Counterexample(
        id="at-2q",
        belief="An immersion does not cross itself.",
        explanation="On the rotation, ω = cos 2θ + 0.1 cos θ goes twice around. With N = 2 the two turns cross, "
        "and no small change of ω or of the reservoir removes the crossing. Only a reservoir that resonates "
        "strongly with cos θ escapes it.",
        claim="thm-4.1",
        run=at_2q,
    ),
    Counterexample(
        id="repeated",
        belief="Multipliers may repeat.",
        explanation="At two fixed points of scalar-node, Dψ is a multiple of the identity. Every term of Df "
        "there is a multiple of Dω, so Df has rank at most 1 for every observation and reservoir.",
        claim="thm-3.1",
        run=repeated,
    ),
    Counterexample(
        id="lcm",
        belief="N > ℓ is necessary for an embedding.",
        explanation="It is only sufficient. All orbits of locked-7 have period 7, and three nodes embed it.",
        claim="thm-4.1",
        run=lcm,
    ),
)
