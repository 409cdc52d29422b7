"""A symmetric matrix that is block diagonal but for a border, as one category's levels make it.

No row has two levels of a category, so with the levels first the information is [[D, C], [Cᵀ, A]],
where D has one small block for each level. Eliminating D leaves S = A − CᵀD⁻¹C, so the cost grows
in proportion to the levels, and not as their cube.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpotri, dpotrs

from karar.models.logistic.solvers.steps import SINGULAR_PIVOT, cholesky_of
from karar.models.slots import mirrored
from karar.numerics.arrays import Floats


@dataclass(frozen=True)
class Arrowhead:
    blocks: Floats  # levels × scores × scores
    border: Floats  # levels × scores × rest
    corner: Floats  # rest × rest

    def __add__(self, other: "Arrowhead") -> "Arrowhead":
        return Arrowhead(
            self.blocks + other.blocks, self.border + other.border, self.corner + other.corner
        )

    def __matmul__(self, columns: Floats) -> Floats:
        border = _flat(self.border)
        head, tail = columns[: len(border)], columns[len(border) :]
        by_level = _flat(self.blocks @ head.reshape(*self.blocks.shape[:2], -1))
        return np.vstack([by_level + border @ tail, border.T @ head + self.corner @ tail])

    def factored(self, ties: Floats) -> "Factored | None":
        """Within the directions whose levels d have tiesᵀd = 0. None if it is singular there."""
        try:
            roots = np.linalg.cholesky(self.blocks)
        except np.linalg.LinAlgError:
            return None
        pivots = roots.diagonal(0, 1, 2)
        if not (pivots**2 > SINGULAR_PIVOT * self.blocks.diagonal(0, 1, 2)).all():
            return None
        whitening = np.linalg.inv(roots)
        whitened = _flat(whitening @ self.border)
        held, triangle = np.linalg.qr(_flat(whitening @ ties))
        if held.size:
            whitened -= held @ (held.T @ whitened)
        root = cholesky_of(self.corner - whitened.T @ whitened)
        if root is None or (root.diagonal() ** 2 <= SINGULAR_PIVOT * self.corner.diagonal()).any():
            return None
        diagonal = np.concatenate([pivots.ravel(), root.diagonal(), np.abs(triangle.diagonal())])
        return Factored(whitening, held, whitened, root, float(np.log(diagonal).sum()))


@dataclass(frozen=True)
class Factored:
    """With D = LLᵀ: L⁻¹, a basis of the tied directions, L⁻¹C without them, and S's factor."""

    whitening: Floats
    held: Floats
    whitened: Floats
    root: Floats
    half_log_det: float

    def solve(self, columns: Floats) -> Floats:
        """Of a vector, or of each column of a matrix."""
        matrix, count = columns.reshape(len(columns), -1), len(self.whitened)
        shape = (*self.whitening.shape[:2], matrix.shape[1])
        head = _flat(self.whitening @ matrix[:count].reshape(shape))
        head -= self.held @ (self.held.T @ head)
        tail = dpotrs(self.root, matrix[count:] - self.whitened.T @ head, lower=True)[0]
        head = _flat(self._unwhitening @ (head - self.whitened @ tail).reshape(shape))
        return np.vstack([head, tail]).reshape(columns.shape)

    def inverse(self) -> Arrowhead:
        """The inverse's entries where the matrix has any, which are all that leverages need."""
        corner = mirrored(dpotri(self.root, lower=True)[0])
        pulls = self._unwhitening @ self.whitened.reshape(*self.whitening.shape[:2], -1)
        border = -(_flat(pulls) @ corner).reshape(pulls.shape)
        blocks = self._unwhitening @ self.whitening - border @ pulls.swapaxes(1, 2)
        tied = self._unwhitening @ self.held.reshape(*blocks.shape[:2], self.held.shape[1])
        return Arrowhead(blocks - tied @ tied.swapaxes(1, 2), border, corner)

    @cached_property
    def _unwhitening(self) -> Floats:
        return np.ascontiguousarray(self.whitening.swapaxes(1, 2))


def _flat(by_level: Floats) -> Floats:
    return by_level.reshape(len(by_level) * by_level.shape[1], by_level.shape[2])
