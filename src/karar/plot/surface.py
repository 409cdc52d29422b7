"""The surface where a function on a three-dimensional grid is zero, by marching tetrahedra."""

from itertools import permutations

import numpy as np

from karar.numerics.arrays import Floats

# A cube is six tetrahedra, one for each way along its edges from (0, 0, 0) to (1, 1, 1).
_TETRAHEDRA = np.array(
    [np.cumsum([np.zeros(3, int), *path], axis=0) for path in permutations(np.eye(3, dtype=int))]
)
# With corners sorted by value and so many below zero: the edges that the surface cuts, in order.
_CUT_EDGES = {
    1: [(0, 1), (0, 2), (0, 3), (0, 3)],
    2: [(0, 2), (0, 3), (1, 3), (1, 2)],
    3: [(0, 3), (1, 3), (2, 3), (2, 3)],
}


def zero_surface(marks: list[Floats], values: Floats) -> Floats:
    """Facets × 4 corners × 3 coordinates. A triangle repeats its last corner."""
    cubes = np.indices([size - 1 for size in values.shape]).reshape(3, -1).T
    corners = (cubes[:, None, None] + _TETRAHEDRA).reshape(-1, 4, 3)
    heights = values[*np.moveaxis(corners, -1, 0)]
    order = heights.argsort(axis=1)
    heights = np.take_along_axis(heights, order, axis=1)
    corners = np.take_along_axis(corners, order[..., None], axis=1)
    facets = []
    for below, edges in _CUT_EDGES.items():
        cut = (heights < 0).sum(axis=1) == below
        low, high = np.transpose(edges)
        height, corner = heights[cut], corners[cut]
        along = height[:, low] / (height[:, low] - height[:, high])
        facets.append(corner[:, low] + along[..., None] * (corner[:, high] - corner[:, low]))
    origin, step = np.transpose([(m[0], m[1] - m[0]) for m in marks])
    return origin + step * np.concatenate(facets)
