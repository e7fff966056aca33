"""Every route to the states against plain stepping in extended precision."""

import numpy as np
import pytest
from scipy import sparse

from rctheory.numerics import recurrence
from rctheory.numerics.recurrence import linear_states


def stepped(A, C, z, state, dtype=np.longdouble):
    A, states = A.astype(dtype), np.empty((len(z), len(C)), dtype)
    for t, value in enumerate(z):
        states[t] = state = A @ state + C.astype(dtype) @ value
    return states


def matrix(kind, size, rng):
    Q = np.linalg.qr(rng.normal(size=(size, size)))[0]
    return {
        "forgetful": 0.2 * Q,
        "near 1": 0.9999 * Q,
        "above 1": 1.01 * Q,
        "non-normal": Q @ (0.5 * np.eye(size) + 0.8 * np.eye(size, k=-1)) @ Q.T,
        "graded": 0.2 * Q * 8.0 ** np.subtract.outer(np.arange(size), np.arange(size)),
        "sparse": 0.9 * np.roll(np.eye(size), 1, axis=0),
    }[kind]


@pytest.mark.parametrize(("size", "inputs"), [(1, 1), (7, 2), (41, 1), (41, 2)])
@pytest.mark.parametrize("signal", ["noise", "silence", "started"])
@pytest.mark.parametrize("kind", ["forgetful", "near 1", "above 1", "non-normal", "graded", "sparse"])
def test_every_row_is_as_accurate_as_stepping(kind, signal, size, inputs):
    rng = np.random.default_rng(size)
    A, C, z = matrix(kind, size, rng), rng.normal(size=(size, inputs)), rng.normal(size=(1100, inputs))
    initial = rng.normal(size=size) * (signal == "started")
    z[600:700] *= signal != "silence"
    exact = stepped(A, C, z, initial)

    def error(states):
        return (np.abs(states - exact).max(axis=1) / np.abs(exact).max(axis=1)).max()

    allowed = 30 * error(stepped(A, C, z, initial, float)) + 1e-13
    assert error(linear_states(A, C, z, initial)) <= allowed
    assert error(linear_states(sparse.csr_array(A), C, z, initial)) <= allowed


@pytest.mark.parametrize(("kind", "most"), [("forgetful", 32), ("near 1", 64)])
@pytest.mark.parametrize("inputs", [1, 2])
def test_the_shortcuts_do_nearly_all_the_steps(monkeypatch, kind, most, inputs):
    rng, steps, step = np.random.default_rng(0), [], recurrence._step_dense
    monkeypatch.setattr(recurrence, "_step_dense", lambda *a: (steps.append(len(a[2])), step(*a)))
    linear_states(
        matrix(kind, 41, rng), rng.normal(size=(41, inputs)), rng.normal(size=(3000, inputs)), np.zeros(41)
    )
    assert sum(steps) <= most * inputs


def test_a_faint_state_that_grows_is_not_cut_off():
    A = np.full((40, 40), 1e-3)
    A[-1], A[:, -1], A[-1, -1] = 0, 0, 1.1
    C, z = np.append(np.ones(39), 1e-30)[:, None], np.ones((800, 1))
    np.testing.assert_allclose(linear_states(A, C, z, np.zeros(40))[-1, -1], 1e-30 * (1.1**800 - 1) / 0.1)
