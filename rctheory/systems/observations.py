"""Observations: trigonometric polynomials on tori and polynomials on the sphere."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rctheory.numerics.ball import Ball
from rctheory.numerics.running_error import roundoff
from rctheory.numerics.soundness import LIBRARY_ROUNDOFFS, SLACK
from rctheory.systems.formula import HIGHEST_BOUNDED_ORDER, Bounds
from rctheory.systems.manifolds import Space, Sphere, Torus
from rctheory.systems.system import System
from rctheory.validation import Array, Seed, real_array, whole_number

MAX_FREQUENCY = 10**5
MAX_DEGREE = 50


class Observation(ABC):
    """ω: M → ℝ. Its jets have shapes (P,), (P, d), (P, d, d), and so on.

    With m > 1 ``outputs`` they have shapes (P, m), (P, m, d), and so on.
    """

    manifold: Space
    outputs = 1

    @property
    def components(self) -> tuple[Observation, ...]:
        """One scalar observation for each output."""
        return (self,)

    def on(self, space: Space) -> Observation:
        """This observation as a function on ``space``, or a ValueError that says why it is none."""
        if space != self.manifold:
            raise ValueError(
                f"observation is defined on {self.manifold}, but the system is on {space}; "
                "use a FormulaObservation, or systems.random_observation(system)"
            )
        return self

    def __call__(self, points: ArrayLike) -> Array:
        return self.jet(self.manifold.points(points), 0)[0]

    @abstractmethod
    def jet(self, points: Any, order: int) -> list[Any]:
        """The value and derivatives up to ``order`` at (P, d) points, given as floats or as a ball."""

    @abstractmethod
    def bounds(self, dtype: type) -> Bounds:
        """Sizes of the derivatives up to the third, and the errors of ``jet`` in this precision."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Plain data from which ``systems.observation_from_dict`` rebuilds this observation exactly."""


def _frozen(name: str, values: ArrayLike, shape: tuple[int, ...] | None = None) -> Array:
    array = real_array(name, values).copy()
    if shape is not None and array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, one entry for each term, not {array.shape}")
    array.flags.writeable = False
    return array


def _integer_rows(name: str, values: ArrayLike, least: int, most: int) -> Array:
    array = _frozen(name, values)
    if array.ndim != 2 or array.size == 0:
        raise ValueError(f"{name} must have one row for each term, but has shape {array.shape}")
    if (array != np.rint(array)).any() or array.min() < least or array.max() > most:
        raise ValueError(f"{name} must be whole numbers from {least} to {most}")
    return array


def _stack(columns: list[Any]) -> Any:
    return Ball.stack(columns, axis=1) if isinstance(columns[0], Ball) else np.stack(columns, axis=1)


class TrigObservation(Observation):
    """ω(θ) = Σ a·cos(k·θ + p), for integer ``frequencies`` (K, q), ``amplitudes`` (K,) and ``phases`` (K,).

    >>> omega = TrigObservation([[2], [1]], [1, 0.1], [0, 0])
    >>> omega([[0.0]])
    array([1.1])
    """

    def __init__(self, frequencies: ArrayLike, amplitudes: ArrayLike, phases: ArrayLike) -> None:
        self.frequencies = _integer_rows("frequencies", frequencies, -MAX_FREQUENCY, MAX_FREQUENCY)
        terms, dimension = self.frequencies.shape
        self.amplitudes = _frozen("amplitudes", amplitudes, (terms,))
        self.phases = _frozen("phases", phases, (terms,))
        self.manifold = Torus(dimension)

    @classmethod
    def random(cls, dimension: int, *, degree: int = 2, rng: Seed = None) -> TrigObservation:
        """Every frequency with 0 < |k|₁ ≤ ``degree``, with Gaussian coefficients of size about 1/|k|."""
        dimension = whole_number("dimension", dimension)
        degree = whole_number("degree", degree, most=MAX_DEGREE)
        lattice = product(range(-degree, degree + 1), repeat=dimension)
        frequencies = np.array([k for k in lattice if k > (0,) * dimension and sum(map(abs, k)) <= degree])
        generator = np.random.default_rng(rng)
        amplitudes = generator.rayleigh(size=len(frequencies)) / np.linalg.norm(frequencies, axis=1)
        return cls(frequencies, amplitudes, generator.uniform(-np.pi, np.pi, len(frequencies)))

    def jet(self, points: Any, order: int) -> list[Any]:
        angles = points @ self.frequencies.T + self.phases
        waves = [wave(angles) * self.amplitudes for wave in (np.cos, np.sin)[: order + 1]]
        terms, dimension = self.frequencies.shape
        jet, factors = [], np.ones((terms, 1))
        for k in range(order + 1):
            if k > 0:
                factors = (factors[:, :, None] * self.frequencies[:, None, :]).reshape(terms, -1)
            if isinstance(points, Ball) and np.abs(factors).max() > 2**53:
                raise ValueError(f"frequencies are too high to enclose derivatives of order {order}")
            derivative = waves[k % 2] @ (factors * (1, -1, -1, 1)[k % 4])
            jet.append(derivative.reshape((points.shape[0], *[dimension] * k)))
        return jet

    def bounds(self, dtype: type) -> Bounds:
        terms, dimension = self.frequencies.shape
        largest_angle = 3.2 * np.abs(self.frequencies).sum(axis=1) + np.abs(self.phases)
        relative = roundoff(dtype) * ((dimension + 2) * largest_angle + LIBRARY_ROUNDOFFS + terms + 2)
        lengths = np.linalg.norm(self.frequencies, axis=1)
        products = (np.abs(self.amplitudes) * lengths**k * SLACK for k in range(HIGHEST_BOUNDED_ORDER + 1))
        # A subnormal product is rounded by more than any relative slack.
        sizes = [np.where(size > 0, np.nextafter(size, np.inf), 0.0) for size in products]
        return Bounds([size.sum() for size in sizes], [size @ relative + terms * 1e-320 for size in sizes])

    def to_dict(self) -> dict[str, Any]:
        names = ("frequencies", "amplitudes", "phases")
        return {"kind": "trigonometric"} | {name: getattr(self, name).tolist() for name in names}


class PolynomialObservation(Observation):
    """ω(x, y, z) = Σ c·xⁱyʲzᵏ on the sphere, for ``exponents`` (K, 3) and ``coefficients`` (K,).

    >>> PolynomialObservation([[0, 0, 2]], [3.0])([[0, 0, -1]])
    array([3.])
    """

    def __init__(self, exponents: ArrayLike, coefficients: ArrayLike) -> None:
        self.exponents = _integer_rows("exponents", exponents, 0, MAX_DEGREE).astype(int)
        if self.exponents.shape[1] != 3:
            raise ValueError(f"exponents must have three columns, not {self.exponents.shape[1]}")
        self.coefficients = _frozen("coefficients", coefficients, (len(self.exponents),))
        self.manifold = Sphere()

    @classmethod
    def random(cls, *, degree: int = 2, rng: Seed = None) -> PolynomialObservation:
        """Every monomial of degree 1 to ``degree``, with standard Gaussian coefficients."""
        degree = whole_number("degree", degree, most=MAX_DEGREE)
        exponents = [powers for powers in product(range(degree + 1), repeat=3) if 0 < sum(powers) <= degree]
        return cls(exponents, np.random.default_rng(rng).standard_normal(len(exponents)))

    def jet(self, points: Any, order: int) -> list[Any]:
        powers = [
            _stack([points[:, axis] ** n for n in range(self.exponents.max() + 1)]) for axis in range(3)
        ]

        def partial(axes: tuple[int, ...]) -> Any:
            counts = np.bincount(axes, minlength=3) if axes else np.zeros(3, int)
            factors = [float(math.prod(map(math.perm, row, counts))) for row in self.exponents]
            i, j, k = np.maximum(self.exponents - counts, 0).T
            terms = powers[0][:, i] * powers[1][:, j] * powers[2][:, k] * np.array(factors)
            return (terms * self.coefficients).sum(axis=1)

        return [
            _stack([partial(axes) for axes in product(range(3), repeat=k)]).reshape(
                (points.shape[0], *[3] * k)
            )
            for k in range(order + 1)
        ]

    def bounds(self, dtype: type) -> Bounds:
        terms, degrees = len(self.exponents), self.exponents.sum(axis=1)
        sizes = [np.abs(self.coefficients) @ degrees**k * SLACK for k in range(HIGHEST_BOUNDED_ORDER + 1)]
        relative = roundoff(dtype) * (3 * LIBRARY_ROUNDOFFS + terms + 5)
        return Bounds(sizes, [size * relative + terms * 1e-320 for size in sizes])

    def to_dict(self) -> dict[str, Any]:
        names = ("exponents", "coefficients")
        return {"kind": "polynomial"} | {name: getattr(self, name).tolist() for name in names}


def random_observation(system: System, *, degree: int = 2, rng: Seed = None) -> Observation:
    """Every term up to ``degree`` with a Gaussian coefficient: waves on a torus, and monomials elsewhere.

    >>> import rctheory as rc
    >>> random_observation(rc.systems.get("henon"), rng=0)([[0.1, 0.2], [0.3, 0.4]]).shape
    (2,)
    """
    if isinstance(system.manifold, Sphere):
        return PolynomialObservation.random(degree=degree, rng=rng)
    if isinstance(system.manifold, Torus):
        return TrigObservation.random(system.dimension, degree=degree, rng=rng)
    from rctheory.systems.custom import random_polynomial

    return random_polynomial(system.manifold, whole_number("degree", degree, most=MAX_DEGREE), rng)
