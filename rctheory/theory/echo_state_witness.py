"""Proofs that a tanh reservoir lacks the echo state property, under an input that is constant.

Any of these gives two different responses to one input: two resting states, a cycle, or a resting state
that is unstable, since other responses then leave it in the infinite past.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from rctheory.numerics.ball import Ball
from rctheory.numerics.radius import radius_bounds
from rctheory.progress import progress_bar
from rctheory.reservoirs import Reservoir
from rctheory.reservoirs.shapes import leaky_enclosure, leaky_matrix
from rctheory.validation import Array

# Newton's method and its proof are dense, in period × N unknowns.
_MOST_UNKNOWNS, _LONGEST_PERIOD = 2000, 12
_CHUNK, _CHUNKS = 250, 8
_SAME = 1e-6
_UNSTABLE = 1 + 2.0**-30


class Refutation(NamedTuple):
    finding: str
    witness: dict[str, Any]
    """The constant ``input``, and two ``states`` whose runs under it stay apart."""


def refute(reservoir: Reservoir) -> Refutation | None:
    """A proved failure of the echo state property, if a search over a few constant inputs finds one.

    >>> from rctheory import TanhReservoir
    >>> refute(TanhReservoir([[6, -3], [12, -6]], [1, 1])).finding
    'it has two resting states'
    """
    rng = np.random.default_rng(0)
    for level in progress_bar(_levels(reservoir, rng), desc="looking for two responses"):
        starts = rng.uniform(-1, 1, (int(np.clip(1000 / reservoir.size, 3, 24)), reservoir.size))
        starts[::2] = np.sign(starts[::2])
        tails = [_tail(reservoir, level, start) for start in starts]
        if np.ptp(np.concatenate(tails), axis=0).max() > _SAME:
            found = _refute_at(reservoir, level, tails)
            if found:
                return found
    return None


def enclose_cycle(reservoir: Reservoir, level: Array, guess: Array) -> Ball | None:
    """A ball, shaped (period, N) like ``guess``, that is proved to hold a periodic response to the input.

    It is Krawczyk's test: x ↦ x − Y·F(x) maps the ball into its interior, where F vanishes on cycles.
    """
    states = _newton(reservoir, level, guess) if guess.size <= _MOST_UNKNOWNS else None
    if states is None:
        return None
    leak, before = Ball(reservoir.leak), np.roll(states, 1, axis=0)
    misses = (1 - leak) * before + leak * _fields(reservoir, level, Ball(before)).tanh() - states
    try:
        inverse = np.linalg.inv(_cycle_jacobian(reservoir, level, Ball(states)).mid)
    except np.linalg.LinAlgError:
        return None
    correction = (inverse @ misses.reshape(-1)).magnitude
    ball = Ball(states, radius := 4 * correction.max())
    contraction = np.eye(states.size) - inverse @ _cycle_jacobian(reservoir, level, ball)
    image = contraction @ Ball(np.zeros(states.size), radius) + Ball(0.0, correction)
    return ball if (image.magnitude < radius).all() else None


def _levels(reservoir: Reservoir, rng: np.random.Generator) -> list[Array]:
    """No input, the one that best cancels the bias, and others that move the units by about 0.3, 1 and 5."""
    C = reservoir.input_matrix
    calm = np.linalg.lstsq(C, -reservoir.bias)[0]
    directions = rng.normal(size=(3, reservoir.inputs))
    with np.errstate(all="ignore"):
        moves = directions * (np.array([0.3, 1, 5]) / np.abs(directions @ C.T).max(axis=1))[:, None]
    levels = [np.zeros_like(calm), *[calm] * bool(calm.any()), *(calm + moves), *(calm - moves)]
    return [level for level in levels if np.isfinite(level).all()]


def _tail(reservoir: Reservoir, level: Array, state: Array) -> Array:
    """The last states of a run that is long enough to come to rest, if it soon does."""
    for _ in range(_CHUNKS):
        run = reservoir.drive(np.tile(level, (_CHUNK, 1)), initial=state)
        state = run[-1]
        if np.abs(state - run[-25]).max() < 1e-3 * _SAME:
            break
    return run[-4 * _LONGEST_PERIOD :].copy()


def _refute_at(reservoir: Reservoir, level: Array, tails: list[Array]) -> Refutation | None:
    def found(finding: str, first: Array, second: Array) -> Refutation:
        return Refutation(finding, {"input": level.tolist(), "states": [first.tolist(), second.tolist()]})

    known: list[Ball] = []
    for guess in islice(_guesses(tails), int(np.clip(2000 / reservoir.size, 3, 12))):
        cycle = enclose_cycle(reservoir, level, guess)
        if cycle is None:
            continue
        if len(cycle) > 1 and _apart(cycle[0], cycle[1]):
            return found(f"it has a cycle of period {len(cycle)}", *cycle.mid[:2])
        for other in known:
            if len(cycle) == 1 and _apart(cycle[0], other):
                return found("it has two resting states", cycle.mid[0], other.mid)
        known += [cycle[0]] * (len(cycle) == 1)
    rests = [(rest.mid, *_enclosed_jacobian(reservoir, level, rest)) for rest in known[:1]]
    if not (level.any() or reservoir.bias.any()):
        # Zero is then an exact resting state, which needs no dense matrix.
        rests = [(np.zeros(reservoir.size), *leaky_enclosure(reservoir.A, reservoir.leak))]
    for state, jacobian, error in rests:
        if radius_bounds(jacobian, [_UNSTABLE], error).lower > 1:
            farthest = max((tail[-1] for tail in tails), key=lambda end: np.abs(end - state).max())
            return found("it has an unstable resting state", state, farthest)
    return None


def _guesses(tails: list[Array]) -> Iterator[Array]:
    """Where the runs settle, without repeats; then zero; then the middles of the runs that do not settle."""
    seen: list[Array] = []
    restless = []
    for tail in tails:
        gaps = np.abs(tail[-2 : -2 - _LONGEST_PERIOD : -1] - tail[-1]).max(axis=1)
        if gaps.min() > 1e-3:
            restless.append(tail.mean(axis=0, keepdims=True))
        elif all(np.abs(tail[-1] - other).max() > 1e-3 for other in seen):
            seen.append(tail[-1])
            yield tail[-1 - int((gaps <= 1e-3).argmax()) :]
    yield np.zeros_like(tails[0][:1])
    yield np.concatenate(tails).mean(axis=0, keepdims=True)
    yield from restless


def _apart(first: Ball, second: Ball) -> bool:
    return bool((first - second).mignitude.any())


def _fields(reservoir: Reservoir, level: Array, states: Ball) -> Ball:
    return states @ reservoir.dense_A.T + (Ball(reservoir.input_matrix) @ level + reservoir.bias)


def _step_jacobian(reservoir: Reservoir, level: Array, state: Ball) -> Ball:
    leak, squashed = Ball(np.full(reservoir.size, reservoir.leak)), _fields(reservoir, level, state).tanh()
    return (leak * (1 - squashed * squashed))[:, None] * reservoir.dense_A + (1 - leak) * np.eye(len(leak))


def _enclosed_jacobian(reservoir: Reservoir, level: Array, state: Ball) -> tuple[Array, Array]:
    jacobian = _step_jacobian(reservoir, level, state)
    return jacobian.mid, jacobian.rad


def _cycle_jacobian(reservoir: Reservoir, level: Array, states: Ball) -> Ball:
    """The derivative of F, whose row t is step(x_{t−1}) − x_t, with t counted round the cycle."""
    steps = Ball.stack([_step_jacobian(reservoir, level, state) for state in states])
    return Ball(_round_the_cycle(steps.mid), _round_the_cycle(steps.rad)) - np.eye(states.mid.size)


def _round_the_cycle(steps: Array) -> Array:
    period, size = steps.shape[:2]
    blocks = np.zeros((period, size, period, size))
    blocks[(np.arange(period) + 1) % period, :, np.arange(period)] = steps
    return blocks.reshape(period * size, -1)


def _newton(reservoir: Reservoir, level: Array, states: Array) -> Array | None:
    """A cycle near ``states``, by Newton's method with steps shortened until they help."""
    levels, A = np.tile(level, (len(states), 1)), reservoir.dense_A

    def misses(states: Array) -> Array:
        return (np.roll(reservoir.step(states, levels), 1, axis=0) - states).ravel()

    for _ in range(30):
        if np.abs(residual := misses(states)).max() < 1e-14:
            return states
        steps = [leaky_matrix(A, reservoir.leak, slopes) for slopes in reservoir.slopes(states, levels)]
        try:
            move = np.linalg.solve(np.eye(states.size) - _round_the_cycle(np.array(steps)), residual)
        except np.linalg.LinAlgError:
            return None
        trials = (np.clip(states + move.reshape(states.shape) / 2**k, -1, 1) for k in range(8))
        better = next(
            (trial for trial in trials if np.linalg.norm(misses(trial)) < np.linalg.norm(residual)), None
        )
        if better is None:
            return states if np.abs(residual).max() < 1e-10 else None
        states = better
    return None
