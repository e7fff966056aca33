"""A trial of the user's own claim, beside a bare loop and Hypothesis."""

from collections.abc import Iterator

import numpy as np
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import rctheory as rc
from benchmarks.harness import Case

A = 0.9 * np.roll(np.eye(7), 1, axis=0)
RING = rc.Claim(
    id="ring",
    statement="A ring of seven nodes with random input signs is reachable.",
    draw=lambda rng: rng.choice([-1, 1], size=7),
    judge=lambda signs: rc.krylov_rank(A, signs).full,
)


def bare_loop(trials: int) -> int:
    rng = np.random.default_rng(0)
    return sum(not RING.judge(RING.draw(rng)) for _ in range(trials))


def with_hypothesis(trials: int) -> None:
    @settings(max_examples=trials, database=None, deadline=None, phases=[Phase.generate])
    @given(st.integers(0, 2**64))
    def trial(seed: int) -> None:
        RING.judge(RING.draw(np.random.default_rng(seed)))

    trial()


def cases() -> Iterator[Case]:
    peers = (
        ("Hypothesis", with_hypothesis, 1000),
        ("a bare loop", bare_loop, 1000),
        ("a bare loop", bare_loop, 10_000),
    )
    for name, peer, trials in peers:
        yield Case(
            f"ring, {trials:,} trials, beside {name}",
            lambda trials=trials: rc.verify(claims=[RING], trials=trials, jobs=1),
            lambda trials=trials, peer=peer: peer(trials),
            per=trials,
            repeats=2,
        )
