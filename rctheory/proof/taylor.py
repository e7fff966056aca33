"""Arithmetic on Taylor models that bound a function together with its first derivatives.

A model of g on the cube [−1, 1]^q is a polynomial P and numbers r₀, …, r_q with |g − P| ≤ r₀ and
|∂ᵢ(g − P)| ≤ rᵢ. Its rows are the coefficients of P and then those numbers. The *norm* of a model is the
q + 1 bounds on |g| and |∂ᵢg| that summing moduli gives. Norms multiply by the product rule.

The kernels work on one array of slots, whose every entry holds ``LANES`` cells. A slot has the rows of a model,
and then for each of the q + 1 bounds the norm of each degree, of the remainder and of the whole.
An undefined or overflowing result has a remainder that is infinite or NaN.
"""

import math
from typing import Any

import numpy as np

from rctheory.numerics.jit import kernel
from rctheory.numerics.soundness import FLOOR, ROUNDING, SLACK
from rctheory.proof.lanes import LANES, filled, item, load, read, store, write
from rctheory.proof.monomials import Layout
from rctheory.validation import Array

COMBINE, MULTIPLY, CENTRE, SIN, COS, EXP, ARCTAN, RECIPROCAL, SQRT, LOG, TANH = range(11)

# Python never calls the helpers, and leaving out the wrappers for that halves the time to compile.
_helper = kernel(error_model="numpy", _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)


@_helper
def _finish(slots: Array, out: int, weights: Array, starts: Any) -> None:
    """Round the remainders up, and take the norms."""
    (bounds, terms), top = weights.shape, len(starts) - 1
    # Two bounds share each pass over the coefficients. An odd one out is taken twice.
    for i in range(0, bounds, 2):
        k = min(i + 1, bounds - 1)
        first, second = out + terms + bounds + i * (top + 2), out + terms + bounds + k * (top + 2)
        whole, other = (
            load(slots, out + terms + i) * SLACK + FLOOR,
            load(slots, out + terms + k) * SLACK + FLOOR,
        )
        for row, norms, remainder in ((i, first, whole), (k, second, other)):
            store(slots, out + terms + row, remainder)
            store(slots, norms + top, remainder)
        for degree in range(top):
            left, right = filled(0.0), filled(0.0)
            for row in range(item(starts, degree), item(starts, degree + 1)):
                size = abs(load(slots, out + row))
                left += item(weights, i * terms + row) * size
                right += item(weights, k * terms + row) * size
            store(slots, first + degree, left * SLACK)
            store(slots, second + degree, right * SLACK)
            whole, other = whole + left, other + right
        store(slots, first + top + 1, whole * SLACK)
        store(slots, second + top + 1, other * SLACK)


@_helper
def _sum(slots: Array, out: int, first: int, stride: int, count: int, factors: Array, layout: Layout) -> None:
    """Sum slots first + k·stride, each times a number within factors[2k + 1] of factors[2k].

    That radius covers the rounding too.
    """
    (bounds, terms), top = layout.weights.shape, len(layout.starts) - 1
    for degree in range(top):
        # Power k of a model without a constant term starts at degree k.
        used = count if count == 2 else degree + 1
        for row in range(layout.starts[degree], layout.starts[degree + 1]):
            total = filled(0.0)
            for k in range(used):
                total += load(factors, 2 * k) * load(slots, first + k * stride + row)
            store(slots, out + row, total)
    for i in range(bounds):
        total, whole = filled(0.0), terms + bounds + i * (top + 2) + top + 1
        for k in range(count):
            source = first + k * stride
            total += abs(load(factors, 2 * k)) * load(slots, source + terms + i)
            total += load(factors, 2 * k + 1) * load(slots, source + whole)
        store(slots, out + terms + i, total)


@_helper
def _multiply(slots: Array, out: int, a: int, b: int, ends: Any, layout: Layout) -> None:
    """``ends`` says where the pairs of factors of each row end, in ``layout.products``."""
    (bounds, terms), top, products = layout.weights.shape, len(layout.starts) - 1, layout.products
    for row in range(terms):
        total = filled(0.0)
        for entry in range(item(ends, row), item(ends, row + 1)):
            total += load(slots, a + item(products, 2 * entry)) * load(
                slots, b + item(products, 2 * entry + 1)
            )
        store(slots, out + row, total)
    # Degree k of a meets the degrees of b from top − k up, and the rounding error of all of b.
    left, right = a + terms + bounds, b + terms + bounds
    for i in range(bounds):
        shift, total = i * (top + 2), filled(0.0)
        high, slope = ROUNDING * load(slots, right + top + 1), ROUNDING * load(slots, right + shift + top + 1)
        for k in range(top + 1):
            high += load(slots, right + top - k)
            slope += load(slots, right + shift + top - k)
            total += load(slots, left + shift + k) * high
            if i:
                total += load(slots, left + k) * slope
        store(slots, out + terms + i, total)


@_helper
def _start(function: int, centre: float, reach: float) -> tuple[float, float, float]:
    """What the coefficients of a function at ``centre`` need of the library, for one cell."""
    if function <= COS:
        sine, cosine = math.sin(centre), math.cos(centre)
        return (sine, cosine, 1.0) if function == SIN else (cosine, -sine, 1.0)
    if function == EXP:
        return math.exp(centre), math.exp(centre), math.exp(centre + reach)
    if function == ARCTAN:
        nearest = max(abs(centre) - reach, 0.0)
        return math.atan(centre), 1 / math.sqrt(1 + centre * centre), 1 / math.sqrt(1 + nearest * nearest)
    if function == TANH:
        return math.tanh(centre), 0.0, 1 / math.sqrt(2.46 + max(abs(centre) - reach, 0.0) ** 2)
    nearest = (abs(centre) if function == RECIPROCAL else centre) - reach
    near = 1 / nearest if nearest > 0 else np.inf
    if function == RECIPROCAL:
        return 1 / centre, near, near
    return (np.sqrt(centre), near, np.sqrt(nearest)) if function == SQRT else (np.log(centre), near, near)


@_helper
def _expand(function: int, slots: Array, centre_at: int, reach_at: int, top: int, factors: Array) -> None:
    """Enclose the Taylor coefficients at the centre, and the last one anywhere within reach of it."""
    for lane in range(LANES):
        found = _start(function, slots[centre_at * LANES + lane], slots[reach_at * LANES + lane])
        factors[lane], factors[LANES + lane], factors[2 * LANES + lane] = found
    centre, value, other, last = load(slots, centre_at), load(factors, 0), load(factors, 1), load(factors, 2)
    store(factors, 1, ROUNDING * abs(value) + FLOOR)
    if function <= EXP:
        share, sign = 1.0, 1.0 if function == EXP else -1.0
        for k in range(1, top):
            value, other, share = other, sign * value, share / k
            store(factors, 2 * k, value * share)
            store(factors, 2 * k + 1, ROUNDING * abs(value * share) + FLOOR)
        last = last * (share / top)
    elif function == ARCTAN:
        # Coefficient k is the imaginary part of −zᵏ/k, where z = 1/(i − centre) has modulus ``other``.
        square, near = 1 / (1 + centre * centre), last
        real, imaginary, size = filled(1.0), filled(0.0), filled(1.0)
        for k in range(1, top):
            real, imaginary = (imaginary - real * centre) * square, (real + imaginary * centre) * square * -1
            size, last = size * other, last * near
            store(factors, 2 * k, imaginary * (-1 / k))
            store(factors, 2 * k + 1, ROUNDING * size + FLOOR)
        last = last * (1 / top)
    elif function == TANH:
        # From y′ = 1 − y², whose coefficients are at most 1, so that an error at most doubles with each.
        near, last = last, filled(1.0)
        for k in range(1, top):
            total = filled(1.0 * (k == 1))
            for i in range(k):
                total = total - load(factors, 2 * i) * load(factors, 2 * (k - 1 - i))
            store(factors, 2 * k, total * (1 / k))
            store(factors, 2 * k + 1, ROUNDING * 2**k)
            # Coefficient k + 1 is Σ ±(x − p)^−(k+2) over the poles p, where |p|² > 2.46 and Σ|p|⁻² = 1.
            last = last * near
    else:
        power, inverse = -1.0 if function == RECIPROCAL else 0.5 if function == SQRT else 0.0, 1 / centre
        for k in range(1, top + 1):
            if function == LOG and k == 1:
                value = inverse
            else:
                ratio = (power - k + 1) / k
                value, last = value * inverse * ratio, last * other * abs(ratio)
            store(factors, 2 * k, value)
            store(factors, 2 * k + 1, ROUNDING * abs(value) + FLOOR)
    store(factors, 2 * top, 0.0)
    store(factors, 2 * top + 1, last * SLACK + FLOOR)


@kernel(error_model="numpy", no_cfunc_wrapper=True)
def run(
    steps: Any, numbers: Array, outputs: Any, used: int, weights: Array, tables: Any, inputs: Array
) -> Array:
    """The models (outputs, rows, cells) that a tape makes from ``inputs``, in ``used`` slots.

    Slot 0 holds the constant 1, slots 1 to top the powers of the latest argument less its constant term, and
    the next slots the inputs. A step is (operation, result, first, second, which table of products applies).
    """
    layout, (count, rows, cells) = Layout(weights, *tables), inputs.shape
    top = len(layout.starts) - 1
    size = rows + len(weights) * (top + 2)
    space = np.empty((used * size + 2 * top + 3) * LANES)
    # A load that straddles two cache lines takes twice as long.
    factors = space[(64 - np.int64(space.ctypes.data % 64)) // 8 :]
    slots, results = factors[(2 * top + 2) * LANES :], np.empty((len(outputs), rows, cells))
    for row in range(rows):
        store(slots, row, 1.0 * (row == 0))
    _finish(slots, 0, weights, layout.starts)
    for start in range(0, cells, LANES):
        width = min(LANES, cells - start)
        for index in range(count):
            out = (top + 1 + index) * size
            for row in range(rows):
                if width == LANES:
                    store(slots, out + row, read(inputs, (index * rows + row) * cells + start))
                else:
                    for lane in range(LANES):
                        slots[(out + row) * LANES + lane] = inputs[index, row, start + min(lane, width - 1)]
            _finish(slots, out, weights, layout.starts)
        for index in range(len(steps)):
            operation, out, a, b = (
                steps[index, 0],
                steps[index, 1] * size,
                steps[index, 2] * size,
                steps[index, 3] * size,
            )
            if operation == COMBINE:
                for k in range(2):
                    mid, rad = numbers[index, 2 * k], numbers[index, 2 * k + 1]
                    store(factors, 2 * k, mid)
                    store(factors, 2 * k + 1, rad + ROUNDING * abs(mid) + FLOOR)
                _sum(slots, out, a, b - a, 2, factors, layout)
            elif operation == MULTIPLY:
                _multiply(slots, out, a, b, layout.ends[steps[index, 4]], layout)
            elif operation == CENTRE:
                store(slots, out, 0.0)
                for row in range(1, rows):
                    store(slots, out + row, load(slots, a + row))
            else:
                _expand(operation, slots, a, size + rows + top + 1, top, factors)
                _sum(slots, out, 0, size, top + 1, factors, layout)
            _finish(slots, out, weights, layout.starts)
        for index in range(len(outputs)):
            for row in range(rows):
                if width == LANES:
                    write(
                        results,
                        (index * rows + row) * cells + start,
                        load(slots, outputs[index] * size + row),
                    )
                else:
                    for lane in range(width):
                        results[index, row, start + lane] = slots[
                            (outputs[index] * size + row) * LANES + lane
                        ]
    return results
