import numpy as np
import pytest
from reservoirpy import ESN, mat_gen, nodes
from scipy import sparse

import rctheory as rc


@pytest.mark.parametrize("activation", ["tanh", "identity"])
@pytest.mark.parametrize(
    "options",
    [
        {"input_dim": 1},
        {"input_dim": 3, "lr": 0.3, "bias": 0.2},
        {"input_dim": 2, "lr": np.linspace(0.1, 1, 45), "bias": mat_gen.uniform, "rc_connectivity": 1.0},
        {"input_dim": 1, "lr": np.linspace(0.1, 1, 45), "dtype": np.float32},
    ],
)
def test_a_node_and_its_reservoir_run_alike(activation, options):
    node = nodes.Reservoir(45, sr=0.9, activation=activation, seed=0, **options)
    reservoir, z = rc.as_reservoir(node), np.random.default_rng(0).normal(size=(500, node.input_dim))
    np.testing.assert_allclose(reservoir.drive(z), node.run(z), rtol=0, atol=1e-12)
    assert (reservoir.activation, sparse.issparse(reservoir.A)) == (activation, sparse.issparse(node.W))
    assert rc.as_reservoir(reservoir) is reservoir


class Noisy(nodes.Reservoir):
    def _step(self, state, x):
        return {"out": super()._step(state, x)["out"] + 1e-3}


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (lambda: nodes.Reservoir(5, activation="relu", input_dim=1), "not relu"),
        (lambda: nodes.Reservoir(5), "input_dim"),
        (lambda: nodes.Reservoir(5, lr=1.5, input_dim=1, rc_connectivity=1.0), "leak"),
        (lambda: nodes.IPReservoir(5), "not a IPReservoir"),
        (lambda: Noisy(5, input_dim=1), "Noisy with a step of its own"),
        (lambda: ESN(units=5), "reservoir node alone"),
        (lambda: np.eye(2), "not a ndarray"),
    ],
)
def test_what_cannot_be_represented_is_refused_by_name(node, message):
    with pytest.raises(ValueError, match=message):
        rc.as_reservoir(node())
