"""The inverse of a torus diffeomorphism that has no closed form."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import sympy
from numpy.typing import NDArray

from rctheory.numerics.ball import PI, Ball
from rctheory.numerics.powers import lengths
from rctheory.numerics.running_error import roundoff
from rctheory.numerics.soundness import SLACK
from rctheory.systems.formula import Apply, Bounds, Formula
from rctheory.systems.growth import Growth
from rctheory.systems.program import Frame
from rctheory.validation import Array

_NEWTON_STEPS = 200
_TOO_SINGULAR = "the map is too nearly singular for Newton's method to invert it"


class ImplicitInverse:
    """ψ = φ⁻¹, modulo 2π: values by Newton's method, derivatives by the inverse function theorem."""

    def __init__(self, phi: Formula, starts: int = 2**14) -> None:
        self._phi, self._manifold = phi, phi.manifold
        self._start_count = starts

    @cached_property
    def _at_preimage(self) -> Formula:
        """Differentiating x along the columns of Dφ(x)⁻¹ gives the derivatives of ψ at φ(x)."""
        phi = self._phi
        frame: Frame = phi.expressions
        if not phi.parameters:
            # SymPy is slow, but with plain numbers it cancels terms of the determinant, which tightens enclosures.
            jacobian = sympy.Matrix(phi.expressions).jacobian(phi.variables)
            frame = sympy.ImmutableMatrix(jacobian.adjugate("berkowitz") / jacobian.det("berkowitz"))
        return Formula(phi.manifold, phi.variables, phi.variables, phi.parameters, frame)

    @property
    def slopes(self) -> Array:
        return self._at_preimage.slopes

    def jet(self, points: Any, order: int) -> list[Any]:
        preimages = self._enclose(points) if isinstance(points, Ball) else self._solve(points)
        return [preimages, *self._at_preimage.jet(preimages, order)[1:]] if order else [preimages]

    def run(self, inputs: Sequence[Any], constant: Callable[[Ball], Any], apply: Apply) -> list[Any]:
        raise ValueError("this map is known only through its inverse, so it runs on floats and balls alone")

    def iterate(self, start: Array, path: Array, discard: int = 0) -> None:
        from rctheory.systems.stepping import iterate_inverse

        if not iterate_inverse(self._phi, self._guesses, start, path, discard):
            raise ValueError(_TOO_SINGULAR)

    def bounds(self, dtype: type) -> Bounds:
        inner = self._at_preimage.bounds(dtype)
        # The true residual is the accepted one plus the error of computing it.
        residual = 3 * self._residual_error(dtype)
        return Bounds(inner.size, [inner.size[k + 1] * residual + inner.rounding[k] for k in range(3)])

    def _residual_error(self, dtype: type) -> float:
        phi, turn = self._phi.bounds(dtype), 2 * np.pi * self._manifold.dimension
        return phi.rounding[0] + roundoff(dtype) * (4 * (phi.size[0] + turn) + turn * phi.size[1])

    @cached_property
    def _lipschitz(self) -> float:
        return Growth.from_slopes(self.slopes).lipschitz

    @cached_property
    def _starts(self) -> tuple[Array, Any]:
        from scipy.spatial import KDTree

        points = self._manifold.grid(self._start_count)
        return points, KDTree(_turns(self._phi.jet(points, 0)[0]), boxsize=1)

    @cached_property
    def _guesses(self) -> Array:
        starts, images = self._starts
        return starts[images.query(_turns(self._manifold.grid(self._start_count // 4)))[1]]

    def _solve(self, targets: NDArray) -> NDArray:
        wrap, tolerance = self._manifold.wrap, 2 * self._residual_error(targets.dtype.type)
        targets = wrap(targets)
        starts, images = self._starts
        points = starts[images.query(_turns(targets))[1]].astype(targets.dtype)
        misses = wrap(targets - self._phi.jet(points, 0)[0])
        damping = np.ones((len(points), 1))
        for _ in range(_NEWTON_STEPS):
            sizes = np.linalg.norm(misses, axis=1, keepdims=True)
            settled = (sizes <= tolerance).all()
            steps = np.einsum("pab,pb->pa", self._at_preimage.jet(points, 1)[1], misses)
            trials = wrap(points + damping * steps)
            trial_misses = wrap(targets - self._phi.jet(trials, 0)[0])
            better = np.linalg.norm(trial_misses, axis=1, keepdims=True) < sizes
            points, misses = np.where(better, trials, points), np.where(better, trial_misses, misses)
            damping = np.where(better, np.minimum(2 * damping, 1), damping / 2)
            if settled:
                return points
        raise ValueError(_TOO_SINGULAR)

    def _enclose(self, targets: Ball) -> Ball:
        centres = self._solve(self._manifold.points(targets.mid))
        misses = targets - self._phi.jet(Ball(centres), 0)[0]
        misses = misses - 2 * np.rint(misses.mid / (2 * np.pi)) * PI
        # The lift of ψ is Lipschitz, which gives a first box; the mean value theorem on that box a better one.
        rough = Ball(centres, (self._lipschitz * SLACK * lengths(misses.magnitude))[:, None])
        fine = centres + (self._at_preimage.jet(rough, 1)[1] @ misses[:, :, None])[:, :, 0]
        tighter = fine.rad < rough.rad
        return Ball(np.where(tighter, fine.mid, rough.mid), np.where(tighter, fine.rad, rough.rad))


def _turns(angles: NDArray) -> Array:
    # The second reduction takes the 1.0 that a tiny negative angle rounds to back to 0.
    return angles.astype(np.float64) / (2 * np.pi) % 1 % 1
