"""Arithmetic on Taylor models that bound a function together with its first derivatives.

A model of g on the cube [−1, 1]^q is a polynomial P and numbers r₀, …, r_q with |g − P| ≤ r₀ and
|∂ᵢ(g − P)| ≤ rᵢ. Its rows are the coefficients of P and then those numbers. The *norm* of a model is the
q + 1 bounds on |g| and |∂ᵢg| that summing moduli gives. Norms multiply by the product rule.

The last axis of every array runs over cells, so that the compiler can vectorise the innermost loops.
An undefined or overflowing result has a remainder that is infinite or NaN.
"""

import math
from typing import Any

import numpy as np

from rctheory.numerics.jit import kernel
from rctheory.numerics.soundness import FLOOR, ROUNDING, SLACK
from rctheory.validation import Array

COMBINE, MULTIPLY, CENTRE, SIN, COS, EXP, ARCTAN, RECIPROCAL, SQRT, LOG = range(10)


_LANES = 64
# Python never calls the helpers, and leaving out the wrappers for that halves the time to compile.
_helper = kernel(error_model="numpy", _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)


@_helper
def _finish(models: Array, norms: Array, out: int, weights: Array, degrees: Any) -> None:
    """Round the remainders up, and take the norm of each degree, of the remainder and of the whole."""
    terms, top, lanes = len(degrees), norms.shape[1] - 2, models.shape[2]
    for i in range(norms.shape[2]):
        for degree in range(top):
            for lane in range(lanes):
                norms[out, degree, i, lane] = 0.0
        for row in range(terms):
            weight, degree = weights[i, row] * SLACK, degrees[row]
            if weight:
                for lane in range(lanes):
                    norms[out, degree, i, lane] += weight * abs(models[out, row, lane])
        for lane in range(lanes):
            remainder = models[out, terms + i, lane] * SLACK + FLOOR
            models[out, terms + i, lane] = remainder
            norms[out, top, i, lane] = remainder
            norms[out, top + 1, i, lane] = remainder * SLACK
        for degree in range(top):
            for lane in range(lanes):
                norms[out, top + 1, i, lane] += norms[out, degree, i, lane]


@_helper
def _accumulate(models: Array, norms: Array, out: int, source: int, factors: Array, k: int) -> None:
    """Add ``source`` times a number within factors[k, 1] of factors[k, 0], which covers the rounding too."""
    bounds, whole, lanes = norms.shape[2], norms.shape[1] - 1, models.shape[2]
    terms = models.shape[1] - bounds
    for row in range(terms):
        for lane in range(lanes):
            models[out, row, lane] += factors[k, 0, lane] * models[source, row, lane]
    for i in range(bounds):
        for lane in range(lanes):
            models[out, terms + i, lane] += (
                abs(factors[k, 0, lane]) * models[source, terms + i, lane]
                + factors[k, 1, lane] * norms[source, whole, i, lane]
            )


@_helper
def _multiply(models: Array, norms: Array, out: int, a: int, b: int, products: Any, high: Array) -> None:
    bounds, top, lanes = norms.shape[2], norms.shape[1] - 2, models.shape[2]
    terms = models.shape[1] - bounds
    for entry in range(len(products)):
        left, right, row = products[entry, 0], products[entry, 1], products[entry, 2]
        for lane in range(lanes):
            models[out, row, lane] += models[a, left, lane] * models[b, right, lane]
    # Degree k of a meets the degrees of b from top − k up, and the rounding error of all of b.
    for i in range(bounds):
        for lane in range(lanes):
            high[i, lane] = ROUNDING * norms[b, top + 1, i, lane]
    for k in range(top + 1):
        for i in range(bounds):
            for lane in range(lanes):
                high[i, lane] += norms[b, top - k, i, lane]
        for lane in range(lanes):
            models[out, terms, lane] += norms[a, k, 0, lane] * high[0, lane]
        for i in range(1, bounds):
            for lane in range(lanes):
                models[out, terms + i, lane] += (
                    norms[a, k, 0, lane] * high[i, lane] + norms[a, k, i, lane] * high[0, lane]
                )


@_helper
def _expand(function: int, centre: float, reach: float, factors: Array, lane: int) -> None:
    """Enclose the Taylor coefficients at ``centre``, and the last one anywhere within ``reach`` of it."""
    top = len(factors) - 1
    if function <= EXP:
        if function == EXP:
            value, following, sign, last = math.exp(centre), math.exp(centre), 1.0, math.exp(centre + reach)
        elif function == SIN:
            value, following, sign, last = math.sin(centre), math.cos(centre), -1.0, 1.0
        else:
            value, following, sign, last = math.cos(centre), -math.sin(centre), -1.0, 1.0
        factorial = 1.0
        for k in range(top):
            factors[k, 0, lane] = value / factorial
            factors[k, 1, lane] = ROUNDING * abs(value / factorial) + FLOOR
            value, following, factorial = following, sign * value, factorial * (k + 1)
        last /= factorial
    elif function == ARCTAN:
        # Coefficient k is the imaginary part of −zᵏ/k, where z = 1/(i − centre).
        factors[0, 0, lane] = math.atan(centre)
        factors[0, 1, lane] = ROUNDING * abs(factors[0, 0, lane]) + FLOOR
        square, nearest = 1 / (1 + centre * centre), max(abs(centre) - reach, 0.0)
        real, imaginary, size, last = 1.0, 0.0, 1.0, 1 / top
        for k in range(1, top + 1):
            real, imaginary = (imaginary - real * centre) * square, -(real + imaginary * centre) * square
            size *= math.sqrt(square)
            last /= math.sqrt(1 + nearest * nearest)
            factors[k, 0, lane], factors[k, 1, lane] = -imaginary / k, ROUNDING * size + FLOOR
    else:
        nearest = (abs(centre) if function == RECIPROCAL else centre) - reach
        if function == RECIPROCAL:
            power, value, last = -1.0, 1 / centre, 1 / nearest
        elif function == SQRT:
            power, value, last = 0.5, np.sqrt(centre), np.sqrt(nearest)
        else:
            power, value, last = 0.0, np.log(centre), 0.0
        for k in range(top):
            factors[k, 0, lane], factors[k, 1, lane] = value, ROUNDING * abs(value) + FLOOR
            if function == LOG and k == 0:
                value, last = 1 / centre, 1 / nearest
            else:
                value *= (power - k) / (k + 1) / centre
                last *= abs(power - k) / (k + 1) / nearest
        if not nearest > 0:
            last = np.inf
    factors[top, 0, lane], factors[top, 1, lane] = 0.0, last * SLACK + FLOOR


@kernel(error_model="numpy", no_cfunc_wrapper=True)
def run(
    steps: Any, numbers: Array, outputs: Any, weights: Array, degrees: Any, products: Any, inputs: Array
) -> Array:
    """The models (outputs, rows, cells) that a tape makes from ``inputs``.

    Slot 0 holds the constant 1, slots 1 to top the powers of the latest argument less its constant term, and
    the next slots the inputs. A step is (operation, result, first, second, first product not known to be 0).
    """
    count, rows, cells = inputs.shape
    top, lanes = degrees[-1] + 1, min(cells, _LANES)
    slots = top + 1 + count
    for index in range(len(steps)):
        slots = max(slots, steps[index, 1] + 1)
    models, results = np.empty((slots, rows, lanes)), np.empty((len(outputs), rows, cells))
    norms, factors = np.empty((slots, top + 2, len(weights), lanes)), np.empty((top + 1, 2, lanes))
    high = np.empty((len(weights), lanes))
    for start in range(0, cells, lanes):
        first = min(start, cells - lanes)
        for index in range(count + 1):
            out = top + 1 + index if index < count else 0
            for row in range(rows):
                for lane in range(lanes):
                    models[out, row, lane] = inputs[index, row, first + lane] if out else 1.0 * (row == 0)
            _finish(models, norms, out, weights, degrees)
        for index in range(len(steps)):
            operation, out, a, b = steps[index, 0], steps[index, 1], steps[index, 2], steps[index, 3]
            for row in range(rows):
                for lane in range(lanes):
                    models[out, row, lane] = 0.0
            if operation == COMBINE:
                for k in range(2):
                    mid, rad = numbers[index, 2 * k], numbers[index, 2 * k + 1]
                    for lane in range(lanes):
                        factors[k, 0, lane], factors[k, 1, lane] = mid, rad + ROUNDING * abs(mid) + FLOOR
                    _accumulate(models, norms, out, b if k else a, factors, k)
            elif operation == MULTIPLY:
                _multiply(models, norms, out, a, b, products[steps[index, 4] :], high)
            elif operation == CENTRE:
                for row in range(1, rows):
                    for lane in range(lanes):
                        models[out, row, lane] = models[a, row, lane]
            else:
                for lane in range(lanes):
                    _expand(operation, models[a, 0, lane], norms[1, top + 1, 0, lane], factors, lane)
                for k in range(top + 1):
                    _accumulate(models, norms, out, k, factors, k)
            _finish(models, norms, out, weights, degrees)
        for index in range(len(outputs)):
            for row in range(rows):
                for lane in range(lanes):
                    results[index, row, first + lane] = models[outputs[index], row, lane]
    return results
