import numpy as np
import pytest

from rctheory import Forecaster
from rctheory.systems import attractors


@pytest.fixture(scope="session")
def henon():
    return attractors.henon(6000, discard=100)[:, 0]


@pytest.fixture(scope="session")
def henon_model(henon):
    return Forecaster("quick").fit(henon[:500])


@pytest.fixture(scope="session")
def noisy_henon(henon):
    return henon + 0.02 * np.random.default_rng(0).normal(size=len(henon))


@pytest.fixture(scope="session")
def noisy_model(noisy_henon):
    return Forecaster("quick").fit(noisy_henon[:600])
