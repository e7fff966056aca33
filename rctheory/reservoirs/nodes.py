"""Reservoirs that were made elsewhere: bare weights, and ReservoirPy's nodes."""

import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rctheory.reservoirs.linear import LinearReservoir
from rctheory.reservoirs.reservoir import Reservoir


def from_weights(
    A: Any, C: Any, *, bias: ArrayLike = 0.0, leak: ArrayLike = 1.0, activation: str = "identity"
) -> Reservoir:
    """The reservoir x_t = (1 − leak)·x_{t−1} + leak·activation(A x_{t−1} + C z_t + bias).

    >>> from_weights([[0.5]], [1.0], leak=0.3, activation="tanh")
    TanhReservoir(size=1, inputs=1, leak=0.3)
    """
    match activation.strip().lower():
        case "identity" | "id" | "linear":
            return LinearReservoir(A, C, bias=bias, leak=leak)
        case "tanh":
            # Not above, since it loads Numba.
            from rctheory.reservoirs.tanh import TanhReservoir

            return TanhReservoir(A, C, bias=bias, leak=leak)
    raise ValueError(f"activation must be tanh or identity, not {activation!r}")


def as_reservoir(node: Any) -> Reservoir:
    """A ReservoirPy ``Reservoir`` node as a `TanhReservoir`, or a `LinearReservoir` if it has no activation.

    The weights, bias and leak are copied, and the node's present state is not. A node that has not run yet is
    initialised as its first run would do, for which it needs ``input_dim``. A reservoir is returned as it is.

    >>> from reservoirpy.nodes import Reservoir
    >>> node, z = Reservoir(50, sr=0.9, lr=0.3, bias=0.1, input_dim=1, seed=0), np.ones((20, 1))
    >>> np.allclose(as_reservoir(node).drive(z), node.run(z))
    True
    """
    if isinstance(node, Reservoir):
        return node
    # Whoever holds a node has imported ReservoirPy, which takes seconds and need not be installed.
    library, kind = sys.modules.get("reservoirpy"), type(node).__name__
    if library is None or not isinstance(node, library.nodes.Reservoir):
        hint = "; pass its reservoir node alone" if hasattr(node, "nodes") else ""
        raise ValueError(f"node must be a reservoirpy.nodes.Reservoir, not a {kind}{hint}")
    if not hasattr(node, "_step"):
        raise ValueError(f"node must come from ReservoirPy 0.4 or later, not {library.__version__}")
    if type(node)._step is not library.nodes.Reservoir._step:
        raise ValueError(f"node is a {kind} with a step of its own, which cannot be represented")
    functions = library.activationsfunc
    names = {functions.tanh: "tanh", np.tanh: "tanh", functions.identity: "identity"}
    if node.activation not in names:
        name = getattr(node.activation, "__name__", node.activation)
        raise ValueError(f'the activation of node must be "tanh" or "identity", not {name}')
    if not node.initialized:
        if node.input_dim is None:
            raise ValueError("node has no input weights yet; give it input_dim, or run it once")
        node.initialize(np.zeros((1, node.input_dim)))
    return from_weights(node.W, node.Win, bias=node.bias, leak=node.lr, activation=names[node.activation])
