"""Which cells the image of a cell can meet."""

from typing import Any

import numpy as np

from rctheory.numerics.jit import kernel
from rctheory.numerics.soundness import FLOOR, ROUNDING, SLACK
from rctheory.proof.attractor.window import extent
from rctheory.proof.monomials import Monomials
from rctheory.validation import Array


def slabs(basis: Monomials, image: Array, widths: Array) -> Array:
    """For each cell, 2q rows (n, lower, upper) such that lower ≤ n·y ≤ upper for every y of its ``image``.

    The normals n are the axes and a frame that follows the image, which is often thin and slanted.
    """
    q, terms = basis.dimension, basis.terms
    slopes = np.nan_to_num(image[:, 1 : 1 + q].transpose(2, 0, 1) / widths[:, None], posinf=0.0, neginf=0.0)
    frame = np.linalg.qr(slopes)[0].swapaxes(1, 2) / widths
    normals = np.concatenate([np.broadcast_to(np.eye(q), frame.shape), frame], axis=1)
    doubt = image[:, terms] + ROUNDING * basis.norms(image)[:, 0]
    parts = normals @ image[:, :terms].transpose(2, 0, 1), abs(normals) @ doubt.T[:, :, None]
    lower, upper = extent(basis, np.concatenate(parts, axis=2).transpose(1, 2, 0))
    return np.concatenate([normals, lower.T[:, :, None], upper.T[:, :, None]], axis=2)


@kernel(error_model="numpy", no_cfunc_wrapper=True)
def refined(
    edges: Any, first: Any, counts: Any, images: Array, centres: Array, halves: Array, out: Any
) -> int:
    """Write to ``out`` the edges between the pieces of each edge's ends that no slab rules out, and count them.

    The pieces of cell c are the ``counts[c]`` cells from ``first[c]`` on. NaN rules nothing out.
    """
    q, found = centres.shape[1], 0
    for edge in range(len(edges)):
        a, b = edges[edge, 0], edges[edge, 1]
        for source in range(first[a], first[a] + counts[a]):
            for target in range(first[b], first[b] + counts[b]):
                for slab in range(2 * q):
                    middle = reach = 0.0
                    for axis in range(q):
                        normal, centre = images[source, slab, axis], centres[target, axis]
                        middle += normal * centre
                        reach += abs(normal) * (halves[target, axis] + ROUNDING * abs(centre))
                    reach = reach * SLACK + FLOOR
                    if (
                        middle + reach < images[source, slab, q]
                        or middle - reach > images[source, slab, q + 1]
                    ):
                        break
                else:
                    out[found, 0], out[found, 1] = source, target
                    found += 1
    return found
