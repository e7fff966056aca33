import mpmath
import numpy as np
import pytest
from scipy import sparse

from rctheory.forecast.closed_loop import closed_loop
from rctheory.reservoirs.tanh import TanhReservoir


def literal_step(reservoir, x, u):
    field = reservoir.A @ x + reservoir.C @ np.atleast_1d(u) + reservoir.bias
    return (1 - reservoir.leak) * x + reservoir.leak * np.tanh(field)


def literal_drive(reservoir, z, x):
    return np.array([x := literal_step(reservoir, x, u) for u in z])


def drawn(size, density=1.0, **options):
    options = {"inputs": 2, "leak": 0.7, "bias_scale": 0.5, "rng": 0} | options
    return TanhReservoir.random(size, density=density, **options)


@pytest.mark.parametrize(("size", "density"), [(1, 1), (7, 1), (41, 0.1), (30, 0.6), (101, 1)])
def test_drive_and_step_follow_the_formula(size, density):
    reservoir, rng = drawn(size, density), np.random.default_rng(1)
    z, start = rng.normal(size=(203, 2)), rng.normal(size=size)
    states = reservoir.drive(z, initial=start)
    np.testing.assert_allclose(states, literal_drive(reservoir, z, start), rtol=0, atol=1e-13)
    np.testing.assert_allclose(reservoir.step(states[:-1], z[1:]), states[1:], rtol=0, atol=1e-13)
    np.testing.assert_allclose(reservoir.step(start, z[0]), states[0], rtol=0, atol=1e-13)


def test_tanh_is_accurate_at_every_scale():
    z = np.r_[
        np.linspace(-22, 22, 1501), np.geomspace(1e-300, 1e300, 300), np.geomspace(1e-3, 1, 500), 5e-324
    ]
    with mpmath.workprec(100):
        exact = [float(mpmath.tanh(value)) for value in z]
    np.testing.assert_allclose(TanhReservoir([[0]], [1]).drive(z).ravel(), exact, rtol=6e-16)


def test_contraction_is_a_sharp_lipschitz_constant():
    reservoir = TanhReservoir(sparse.csr_array([[0.25, 3], [0, 0.25]]), [1, 1], leak=0.5)
    assert reservoir.contraction == pytest.approx(0.5 + 0.5 * (3 + 9.25**0.5) / 2, rel=1e-13)
    x, y = np.random.default_rng(0).normal(size=(2, 500, 2)) / 10
    gaps = reservoir.step(x, np.zeros(500)) - reservoir.step(y, np.zeros(500))
    assert (np.linalg.norm(gaps, axis=1) <= reservoir.contraction * np.linalg.norm(x - y, axis=1)).all()


def test_random_has_what_was_asked_for():
    reservoir = drawn(100, 0.1, spectral_radius=0.8, input_scale=0.2)
    assert np.abs(np.linalg.eigvals(reservoir.A.toarray())).max() == pytest.approx(0.8)
    assert 850 < reservoir.A.nnz < 1150
    assert 0.19 < np.abs(reservoir.C).max() <= 0.2
    assert (reservoir.A != drawn(100, 0.1, spectral_radius=0.8).A).nnz == 0


@pytest.mark.parametrize(("size", "density", "starts"), [(9, 1, 1), (50, 0.1, 5), (70, 1, 2), (300, 1, 16)])
def test_closed_loop_feeds_the_output_back(size, density, starts):
    reservoir, rng = drawn(size, density), np.random.default_rng(2)
    readout, states = rng.normal(size=(2, size)) / size, rng.normal(size=(starts, size))
    outputs = closed_loop(reservoir, readout, states, 20, intercept=[0.1, -0.2])
    for x, run in zip(states, outputs, strict=True):
        for output in run:
            u = readout @ x + [0.1, -0.2]
            np.testing.assert_allclose(output, u, rtol=0, atol=1e-12)
            x = literal_step(reservoir, x, u)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: TanhReservoir(np.eye(2), [1, 2, 3]), "C must"),
        (lambda: TanhReservoir(np.eye(2), [1, 2], leak=1.5), "leak"),
        (lambda: TanhReservoir(np.eye(2), [1, 2], bias=[1, 2, 3]), "bias"),
        (lambda: drawn(3, 2), "density"),
        (lambda: drawn(3).drive(np.ones(4)), "z must have 2 columns"),
        (lambda: drawn(3).drive(np.ones((4, 2)), initial=[1]), "initial"),
        (lambda: drawn(3).step(np.ones((4, 3)), np.ones((1, 2))), "one row for each"),
        (lambda: TanhReservoir([[1e300]], [1e300]).drive([-1e300, 0], initial=[1e300]), "overflow"),
        (lambda: closed_loop(drawn(3), np.ones(3), np.ones(3), 5), "readout"),
        (lambda: closed_loop(drawn(3), np.ones((2, 3)), np.ones(4), 5), "states"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
