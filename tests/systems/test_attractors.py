import numpy as np
import pytest
from scipy.integrate import solve_ivp

from rctheory.systems import get
from rctheory.systems.attractors import henon, lorenz, rossler, van_der_pol


@pytest.mark.parametrize(
    ("system", "parameters", "field"),
    [
        (lorenz, {}, lambda x, y, z: [10 * (y - x), x * (28 - z) - y, x * y - 8 * z / 3]),
        (rossler, {"a": 0.1, "b": 0.3, "c": 14}, lambda x, y, z: [-y - z, x + 0.1 * y, 0.3 + z * (x - 14)]),
        (van_der_pol, {"mu": 2}, lambda x, y: [y, 2 * (1 - x * x) * y - x]),
    ],
)
def test_flows_converge_at_fourth_order(system, parameters, field):
    coarse, fine = (system(51, step=0.01, substeps=n, **parameters) for n in (4, 8))
    exact = solve_ivp(lambda _, p: field(*p), (0, 0.5), fine[0], "DOP853", rtol=1e-13, atol=1e-13).y[:, -1]
    assert np.abs(coarse[-1] - exact).max() / np.abs(fine[-1] - exact).max() == pytest.approx(16, rel=0.25)


def test_henon_and_discard():
    x, y = henon(100, discard=7).T
    np.testing.assert_allclose([x[1:], y[1:]], [1 - 1.4 * x[:-1] ** 2 + y[:-1], 0.3 * x[:-1]], atol=1e-15)
    assert np.array_equal(henon(107)[7:, 0], x)


def test_escape_and_a_wrong_start_are_refused():
    with pytest.raises(ValueError, match="escapes"):
        henon(100, start=(9, 9))
    with pytest.raises(ValueError, match="start must have 3"):
        lorenz(5, start=(1, 2))


@pytest.mark.parametrize("array", [henon, lorenz, rossler, van_der_pol])
def test_the_compiled_equations_and_the_catalogue_give_the_same_bits(array):
    path = array(3000)
    assert np.array_equal(get(array.__name__).unchecked_trajectory(path[0], 3000), path)
