"""The laws that reservoir entries are drawn from.

A law is *regular* when it has no atoms; it need not have a density. Proposition 4.4 asks no more of it.
"""

from __future__ import annotations

import hashlib
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from rctheory.reservoirs import distributions
from rctheory.validation import Array, Seed, positive_number, real_array

Shape = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Law:
    """A way to draw mutually independent entries.

    ``draw(rng, shape)`` returns the entries. Make it a module-level function, so that workers can receive it.

    >>> law = as_law("Beta(2, 5)")
    >>> law.name, law.regular, law.sample(0, (4, 3, 3)).shape
    ('beta(2, 5)', True, (4, 3, 3))
    """

    name: str
    regular: bool
    draw: Callable[[Generator, Shape], ArrayLike] = field(repr=False)

    def sample(self, rng: Seed, shape: int | Shape) -> Array:
        """A float64 array of this shape."""
        shape = tuple(np.atleast_1d(shape).tolist())
        return np.asarray(self.draw(np.random.default_rng(rng), shape), dtype=np.float64)

    @cached_property
    def fingerprint(self) -> str:
        """Tells apart laws that share a name, by their parameters and their draws. It is the same in every run.

        >>> sparse(0.1).fingerprint == sparse(0.1).fingerprint != sparse(0.1000001).fingerprint
        True
        """
        with np.errstate(all="ignore"):
            # Single precision hides the last bits, which differ between processors.
            draws = self.sample(0, (16, 4, 4)).astype(np.float32).tolist()
        return hashlib.sha256(repr([self.name, _parameters(self.draw), draws]).encode()).hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Law) and (self.regular, self.fingerprint) == (
            other.regular,
            other.fingerprint,
        )

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return self.name


def as_law(law: Any) -> Law:
    """The law for a name, a ``Law``, or a SciPy distribution with ``rvs`` or ``sample``.

    A name is a key of ``REGULAR_LAWS`` or ``ATOMIC_LAWS``, or a distribution in ``scipy.stats``. It may
    carry parameters, in SciPy's order; ``sparse`` takes its density.

    >>> as_law("gamma(0.5, scale=2)").regular, as_law("poisson(3)").regular, as_law("sparse(0.1)").regular
    (True, False, False)
    """
    if isinstance(law, Law):
        return law
    if isinstance(law, str):
        return _named(law)
    if hasattr(law, "rvs") or hasattr(law, "sample"):
        return _from_scipy(law)
    raise ValueError(f"law must be a name, a Law or a SciPy distribution, not {law!r}")


def mixture(laws: Iterable[Any], weights: ArrayLike | None = None) -> Law:
    """Each entry comes from one of ``laws``, picked at random in proportion to ``weights``.

    >>> mixture(["normal", "cantor"]).regular, mixture(["normal", "bernoulli"], [9, 1]).regular
    (True, False)
    """
    parts = _laws(laws)
    shares = np.ones(len(parts)) if weights is None else real_array("weights", weights, ndim=1)
    if len(shares) != len(parts) or shares.min() < 0 or not shares.any():
        raise ValueError(f"weights must be {len(parts)} non-negative numbers, not all zero")
    shares = shares / shares.sum()
    name = ", ".join(f"{share:.3g} {part}" for share, part in zip(shares, parts, strict=True))
    regular = all(part.regular for share, part in zip(shares, parts, strict=True) if share)
    return Law(f"mixture({name})", regular, partial(_draw_mixture, parts, np.cumsum(shares)[:-1]))


def per_entry(laws: Iterable[Any]) -> Law:
    """The entries of a matrix or vector take ``laws`` in turn, row by row, starting over when they run out.

    Two last axes of equal length are a matrix; otherwise the last axis is a vector. Axes before those
    number independent copies.

    >>> per_entry(["bernoulli(0)", "bernoulli(1)", "bernoulli(1)"]).sample(0, (2, 2))
    array([[0., 1.],
           [1., 0.]])
    """
    parts = _laws(laws)
    name = f"per-entry({', '.join(part.name for part in parts)})"
    return Law(name, all(part.regular for part in parts), partial(_draw_per_entry, parts))


def sparse(density: float = 0.1, law: Any = "normal") -> Law:
    """Each entry comes from ``law`` with probability ``density``, and is zero otherwise.

    >>> sparse(0.25, "uniform")
    Law(name='sparse(0.25, uniform)', regular=False)
    """
    density, law = positive_number("density", density), as_law(law)
    if density > 1:
        raise ValueError(f"density must be at most 1, not {density}")
    name = f"sparse({density:g})" if law.name == "normal" else f"sparse({density:g}, {law})"
    return Law(name, law.regular and density == 1, partial(_draw_sparse, density, law))


def _parameters(value: Any, depth: int = 0) -> Any:
    """The numbers inside a law's ``draw``, such as the table of a SciPy distribution, as plain data."""
    if isinstance(value, Law):
        return value.fingerprint
    if isinstance(value, np.ndarray | np.number | int | float):
        return np.asarray(value).tolist()
    if isinstance(value, partial):
        return _parameters([value.args, value.keywords], depth)
    if isinstance(value, list | tuple):
        return [_parameters(item, depth) for item in value]
    if isinstance(value, dict):
        return [(key, _parameters(value[key], depth)) for key in sorted(value, key=str)]
    if hasattr(value, "rvs") and depth < 2:
        # A frozen distribution holds its family, and that holds the table.
        return _parameters(getattr(value, "__dict__", {}), depth + 1)
    return None


def _laws(laws: Iterable[Any]) -> tuple[Law, ...]:
    parts = () if isinstance(laws, str) or not isinstance(laws, Iterable) else tuple(map(as_law, laws))
    if not parts:
        raise ValueError("laws must be a list of at least one law")
    return parts


def _draw_numpy(method: str, parameters: tuple[float, ...], rng: Generator, shape: Shape) -> Array:
    return getattr(rng, method)(*parameters, size=shape)


def _draw_coin(tails: float, rng: Generator, shape: Shape) -> Array:
    return np.array([tails, 1.0]).take(rng.integers(2, size=shape, dtype=np.uint8))


@cache
def _cantor_points() -> Array:
    """Every number with 16 ternary digits, each 0 or 2."""
    digits = np.arange(2**16)[:, None] >> np.arange(16) & 1
    return (digits * 2 * 3 ** np.arange(16)).sum(axis=1) / 3**16


def _draw_cantor(rng: Generator, shape: Shape) -> Array:
    # 48 ternary digits are more than float64 holds.
    high, middle, low = _cantor_points().take(rng.integers(2**16, size=(3, *shape), dtype=np.uint16))
    return high + (middle + low / 3**16) / 3**16


def _draw_mixture(parts: tuple[Law, ...], cuts: Array, rng: Generator, shape: Shape) -> Array:
    entries = rng.random(math.prod(shape))
    picks = sum((entries >= cut for cut in cuts), np.zeros(entries.size, np.int32))
    for index, part in enumerate(parts):
        places = np.flatnonzero(picks == index)
        entries[places] = part.sample(rng, places.size)
    return entries.reshape(shape)


def _entry_shape(shape: Shape) -> Shape:
    return shape[-2:] if len(shape) > 1 and shape[-1] == shape[-2] else shape[-1:]


def _draw_per_entry(parts: tuple[Law, ...], rng: Generator, shape: Shape) -> Array:
    entries = np.empty(shape)
    copies = entries.reshape(-1, math.prod(_entry_shape(shape)) or 1)
    for index, part in enumerate(parts[: copies.shape[1]]):
        places = copies[:, index :: len(parts)]
        places[...] = part.sample(rng, places.size).reshape(places.shape)
    return entries


def _draw_all_different(parts: tuple[Law, ...], rng: Generator, shape: Shape) -> Array:
    """``parts`` in turn, with a scale of its own for each entry, so that no two entries share a law."""
    one = _entry_shape(shape)
    return _draw_per_entry(parts, rng, shape) * np.linspace(0.5, 1.5, math.prod(one)).reshape(one)


def _draw_sparse(density: float, law: Law, rng: Generator, shape: Shape) -> Array:
    entries, kept = np.zeros(shape), rng.random(shape) < density
    entries[kept] = law.sample(rng, int(kept.sum()))
    return entries


def _from_scipy(distribution: Any, name: str | None = None) -> Law:
    name = name or distributions.name_of(distribution)
    try:
        with np.errstate(all="ignore"):
            probe = distributions.draw(distribution, np.random.default_rng(0), (2, 3))
            if np.shape(probe) != (2, 3) or np.isnan(probe).any():
                raise ValueError("it does not give one number for each entry")
            regular = not distributions.has_atoms(distribution)
    except (TypeError, ValueError, AttributeError) as error:
        raise ValueError(f"law {name} cannot be drawn from: {' '.join(str(error).split())}") from None
    return Law(name, regular, partial(distributions.draw, distribution))


def _named(text: str) -> Law:
    match = re.fullmatch(r"\s*([\w -]+?)\s*(?:\((.*)\))?\s*", text.lower())
    family = re.sub("[ _]", "-", match[1]) if match else ""
    family = _SPELLINGS.get(family, family)
    words = [word.strip() for word in (match[2] or "").split(",") if word.strip()] if match else []
    known = REGULAR_LAWS | ATOMIC_LAWS
    if not words and family in known:
        return known[family]
    if family == "sparse":
        density, *law = words
        return sparse(_number(text, density.removeprefix("density=")), ", ".join(law) or "normal")
    return _named_in_scipy(text, family, words)


def _named_in_scipy(text: str, family: str, words: list[str]) -> Law:
    from scipy import stats

    distribution = getattr(stats, _SCIPY_NAMES.get(family, family.replace("-", "_")), None)
    if not isinstance(distribution, stats.rv_continuous | stats.rv_discrete):
        known = REGULAR_LAWS | ATOMIC_LAWS
        if family in known:
            raise ValueError(f"law {family} takes no parameters, but got {text!r}")
        raise ValueError(f"law must be one of {', '.join(known)} or a name in scipy.stats, not {text!r}")
    pairs = [word.rpartition("=") for word in words]
    positional = [_number(text, value) for key, _, value in pairs if not key]
    keywords = {key.strip(): _number(text, value) for key, _, value in pairs if key}
    try:
        frozen = distribution(*positional, **keywords)
    except TypeError:
        wanted = distribution.shapes or "none but loc and scale"
        raise ValueError(f"law {text!r} has the wrong parameters: {family} needs {wanted}") from None
    return _from_scipy(frozen, f"{family}({', '.join(words)})" if words else family)


def _number(text: str, word: str) -> float:
    try:
        number = float(real_array("parameter", word))
    except ValueError:
        raise ValueError(f"law {text!r} must have finite numbers as parameters, not {word!r}") from None
    # Discrete laws insist on integers for their counts.
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _numpy_law(name: str, method: str, *parameters: float) -> Law:
    return Law(name, True, partial(_draw_numpy, method, parameters))


_SPELLINGS = {"gaussian": "normal", "log-normal": "lognormal", "student": "student-t"}
_SCIPY_NAMES = {"normal": "norm", "exponential": "expon", "lognormal": "lognorm", "student-t": "t"}
_BASIC = {
    law.name: law
    for law in (
        _numpy_law("normal", "standard_normal"),
        _numpy_law("uniform", "uniform", -1, 1),
        _numpy_law("uniform-positive", "random"),
        _numpy_law("cauchy", "standard_cauchy"),
        _numpy_law("laplace", "laplace"),
        _numpy_law("exponential", "standard_exponential"),
        _numpy_law("lognormal", "lognormal"),
        _numpy_law("student-t", "standard_t", 3),
        _numpy_law("beta", "beta", 2, 5),
        Law("cantor", True, _draw_cantor),
    )
}

REGULAR_LAWS = _BASIC | {
    "mixture": Law("mixture", True, mixture(_BASIC[name] for name in ("normal", "uniform", "cantor")).draw),
    "per-entry": Law("per-entry", True, partial(_draw_all_different, tuple(_BASIC.values()))),
}
"""Laws without atoms, by name."""

ATOMIC_LAWS = {
    "rademacher": Law("rademacher", False, partial(_draw_coin, -1.0)),
    "bernoulli": Law("bernoulli", False, partial(_draw_coin, 0.0)),
    "sparse": Law("sparse", False, sparse(0.1, _BASIC["normal"]).draw),
}
"""Controls, to which Proposition 4.4 does not apply: ±1, 0 or 1, and normal with density 0.1."""
