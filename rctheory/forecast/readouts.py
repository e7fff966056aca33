"""Readouts: ridge regression from reservoir states, or features of them, to any target."""

import math
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.validation import check_is_fitted

from rctheory.forecast.units import Units
from rctheory.numerics.ridge import RidgeProblem, row_blocks
from rctheory.validation import MAX_SIZE, Array, Seed, positive_number, real_array, whole_number

# A narrow block of this height stays in the cache, which halves the time of a fit.
_CACHED_ROWS = 4096


class _Readout(MultiOutputMixin, RegressorMixin, BaseEstimator, ABC):
    """Minimises Σ‖b + Wᵀg(u) − y‖² + ridge·‖W‖² over the rows, with the intercept b unpenalised.

    Here u is the state, centred and divided by the root mean square of the centred training states.
    That is one number for all coordinates, so distances keep their proportions and units do not matter.
    A ``ridge`` of None is chosen for each target by marginal likelihood, so that noise is not fitted.
    """

    ridge: float | None

    @abstractmethod
    def _prepare(self, size: int) -> int:
        """Set up g for states with ``size`` coordinates, and return the number of features."""

    @abstractmethod
    def _features(self, states: Array) -> Array:
        """g(u), (P, features)."""

    @abstractmethod
    def _derivative(self, states: Array) -> Array:
        """The derivative of Wᵀg(u) in u, (P, targets, N)."""

    def fit(self, states: ArrayLike, targets: ArrayLike) -> Self:
        """Fit ``targets``, (T,) or (T, K), to ``states``, (T, N)."""
        states, targets = _training_pair(states, targets)
        ridge = None if self.ridge is None else float(real_array("ridge", self.ridge, ndim=0))
        if ridge is not None and ridge < 0:
            raise ValueError(f"ridge must not be negative, but is {self.ridge!r}")
        width = self._prepare(states.shape[1])
        self.n_features_in_ = states.shape[1]
        self._target_shape = targets.shape[1:]
        self._units = Units.of(states)
        columns = targets.reshape(len(targets), -1)
        magnitude = np.maximum(np.abs(columns).max(axis=0), np.finfo(float).tiny)
        problem = RidgeProblem(1 + width, columns.shape[1])
        for rows in row_blocks(len(states), width, _CACHED_ROWS):
            features = self._features(self._units.remove(states[rows]))
            problem.add(np.insert(features, 0, 1.0, axis=1), columns[rows] / magnitude)
        solution = (
            problem.solve_by_evidence(unpenalised=1) if ridge is None else problem.solve(ridge, unpenalised=1)
        )
        self._intercept, self._weights, self._magnitude = solution[0], solution[1:], magnitude
        return self

    def predict(self, states: ArrayLike) -> Array:
        """The targets for ``states`` (P, N): (P,) or (P, K), as they were given to `fit`."""
        blocks = [self._features(block) @ self._weights for block in self._blocks(states)]
        values = (np.concatenate(blocks) + self._intercept) * self._magnitude
        return values.reshape(len(values), *self._target_shape)

    def jacobian(self, states: ArrayLike) -> Array:
        """The derivative of `predict` in the state: (P, N) for one target, (P, K, N) for K of them."""
        slopes = np.concatenate([self._derivative(block) for block in self._blocks(states)])
        slopes *= (self._magnitude / self._units.scale)[:, None]
        return slopes.reshape(len(slopes), *self._target_shape, self.n_features_in_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_weights")

    def _blocks(self, states: ArrayLike) -> list[Array]:
        check_is_fitted(self)
        states = real_array("states", states, ndim=2)
        if states.shape[1] != self.n_features_in_:
            raise ValueError(f"states must have {self.n_features_in_} columns, not {states.shape[1]}")
        if len(states) == 0:
            raise ValueError("states must not be empty")
        return [self._units.remove(states[rows]) for rows in row_blocks(len(states), len(self._weights))]


def _training_pair(states: Any, targets: Any) -> tuple[Array, Array]:
    states, targets = real_array("states", states, ndim=2), real_array("targets", targets)
    if states.size == 0:
        raise ValueError(f"states must not be empty, but has shape {states.shape}")
    if targets.ndim not in (1, 2) or len(targets) != len(states) or targets.size == 0:
        rows = len(states)
        raise ValueError(f"targets must have shape ({rows},) or ({rows}, K), not {targets.shape}")
    return states, targets


class LinearReadout(_Readout):
    """An affine function of the state, fitted by ridge regression through QR.

    >>> readout = LinearReadout(ridge=0).fit([[0.0], [1.0], [2.0]], [1.0, 3.0, 5.0])
    >>> readout.predict([[10.0]]).round(9), readout.jacobian([[10.0]]).round(9)
    (array([21.]), array([[2.]]))
    """

    def __init__(self, ridge: float | None = 1e-12) -> None:
        self.ridge = ridge

    @property
    def coef_(self) -> Array:
        """The slopes in the units of the data: (N,), or (K, N) for K targets."""
        return self.jacobian(np.zeros((1, self.n_features_in_)))[0]

    @property
    def intercept_(self) -> Array:
        """The prediction at the zero state."""
        return self.predict(np.zeros((1, self.n_features_in_)))[0]

    def _prepare(self, size: int) -> int:
        return whole_number("the number of columns of states", size, most=MAX_SIZE)

    def _features(self, states: Array) -> Array:
        return states

    def _derivative(self, states: Array) -> Array:
        return np.tile(self._weights.T, (len(states), 1, 1))


class PolynomialReadout(_Readout):
    """A polynomial in the state, with every monomial up to total degree ``degree``.

    >>> x = np.linspace(-1, 1, 9)[:, None]
    >>> PolynomialReadout(degree=2, ridge=0).fit(x, x[:, 0] ** 2).predict([[3.0]]).round(9)
    array([9.])
    """

    def __init__(self, degree: int = 2, ridge: float | None = 1e-12) -> None:
        self.degree = degree
        self.ridge = ridge

    def _prepare(self, size: int) -> int:
        degree = whole_number("degree", self.degree, most=100)
        count = math.comb(size + degree, degree) - 1
        whole_number(f"the number of monomials of degree {degree} in {size} variables", count, most=MAX_SIZE)
        self._monomials = PolynomialFeatures(degree).fit(np.zeros((1, size)))
        return count

    def _features(self, states: Array) -> Array:
        return self._monomials.transform(states)[:, 1:]

    def _derivative(self, states: Array) -> Array:
        # The derivative of a monomial is a multiple of another one, so it is a polynomial in the same basis.
        powers = self._monomials.powers_
        place = {power.tobytes(): index for index, power in enumerate(powers)}
        weights = np.zeros((len(powers), self._weights.shape[1], self.n_features_in_))
        for monomial, variable in np.argwhere(powers):
            lowered = powers[monomial].copy()
            lowered[variable] -= 1
            slope = powers[monomial, variable] * self._weights[monomial - 1]
            weights[place[lowered.tobytes()], :, variable] = slope
        return np.tensordot(self._monomials.transform(states), weights, axes=1)


class FourierReadout(_Readout):
    """An affine function plus random Fourier features √(2/M)·cos(ω·u + p) (Rahimi and Recht, 2007).

    The M = ``features`` features approximate a Gaussian kernel whose width is ``bandwidth`` times the
    root mean square distance of the training states from their mean.

    >>> x = np.linspace(-3, 3, 200)[:, None]
    >>> FourierReadout(features=50, rng=0).fit(x, np.sin(x[:, 0])).predict([[np.pi / 2]]).round(5)
    array([1.])
    """

    def __init__(
        self, features: int = 500, bandwidth: float = 1.0, ridge: float | None = None, *, rng: Seed = None
    ) -> None:
        self.features = features
        self.bandwidth = bandwidth
        self.ridge = ridge
        self.rng = rng

    def _prepare(self, size: int) -> int:
        count = whole_number("features", self.features, most=MAX_SIZE)
        width = positive_number("bandwidth", self.bandwidth) * math.sqrt(size)
        rng = np.random.default_rng(self.rng)
        self._frequencies = rng.standard_normal((size, count)) / width
        self._phases = rng.uniform(0, 2 * np.pi, count)
        self._amplitude = math.sqrt(2 / count)
        return size + count

    def _features(self, states: Array) -> Array:
        return np.hstack([states, self._amplitude * np.cos(states @ self._frequencies + self._phases)])

    def _derivative(self, states: Array) -> Array:
        linear, waves = np.split(self._weights, [self.n_features_in_])
        slopes = -self._amplitude * np.sin(states @ self._frequencies + self._phases)
        return linear.T + np.stack([(slopes * weights) @ self._frequencies.T for weights in waves.T], axis=1)
