"""What a law needs to know of a SciPy distribution, in the classic interface (``rvs``) or the newer one."""

from typing import Any

import numpy as np
from numpy.random import Generator

from rctheory.validation import Array


def draw(distribution: Any, rng: Generator, shape: tuple[int, ...]) -> Array:
    if not hasattr(distribution, "rvs"):
        return distribution.sample(shape, rng=rng)
    family: Any = getattr(distribution, "dist", None)
    if not hasattr(family, "pmf"):
        return distribution.rvs(size=shape, random_state=rng)
    # SciPy truncates the draws of a discrete law after shifting them, so the shift is added here.
    shapes, rest = distribution.args[: family.numargs], distribution.args[family.numargs :]
    named = dict(distribution.kwds)
    shift = named.pop("loc", sum(rest))
    return family.rvs(*shapes, **named, size=shape, random_state=rng) + shift


def has_atoms(distribution: Any) -> bool:
    # A scale of zero leaves one point, for which SciPy gives a support of NaN.
    if hasattr(distribution, "support") and not np.less(*distribution.support()):
        return True
    if hasattr(distribution, "rvs"):
        return hasattr(getattr(distribution, "dist", distribution), "pmf")
    # In the newer interface every law has a mass function, and the base class of the discrete ones is private.
    return any(kind.__name__ == "DiscreteDistribution" for kind in type(distribution).__mro__)


def name_of(distribution: Any) -> str:
    if not hasattr(distribution, "rvs"):
        return " ".join(str(distribution).split())
    family = getattr(distribution, "dist", distribution)
    words = [*map(str, getattr(distribution, "args", ()))]
    words += [f"{key}={value}" for key, value in getattr(distribution, "kwds", {}).items()]
    return f"{getattr(family, 'name', type(family).__name__)}({', '.join(words)})"
