"""The likelihood of matched sets, given how many events each has. A set's own risk cancels out.

A set with m events contributes exp(Σ of their scores) / e_m(exp of all its scores), where e_m is
the elementary symmetric polynomial. That is `survival::clogit` with method "exact".
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from karar.encoding.block import Block
from karar.messages import KararError
from karar.models.logistic.likelihoods.likelihood import Sums
from karar.models.logistic.likelihoods.multinomial import Multinomial
from karar.models.slots import Slots
from karar.numerics.arrays import Floats, Ints

MAX_WORK = 2e9  # Σ size · events · min(size, slots)², for one pass
_CHUNK_CELLS = 4_000_000


@dataclass(frozen=True)
class SetShape:
    """The sets of one size that have the same number of rows in their smaller class."""

    rows: Ints  # sets × size, with the rows of the smaller class first
    fewer: int
    sign: int  # −1 if those rows are not the events


def set_shapes(sets: Ints, is_event: np.ndarray) -> list[SetShape]:
    """Of the sets that have both classes. The others say nothing."""
    sets = np.unique(sets, return_inverse=True)[1]
    sizes, events = np.bincount(sets), np.bincount(sets, is_event).astype(int)
    order, starts, shapes = np.lexsort((~is_event, sets)), sizes.cumsum() - sizes, []
    for size, count in np.unique(np.c_[sizes, events], axis=0).tolist():
        if 0 < count < size:
            rows = order[starts[(sizes == size) & (events == count), None] + np.arange(size)]
            sign = 1 if 2 * count <= size else -1
            shapes.append(SetShape(rows[:, ::sign], min(count, size - count), sign))
    return shapes


class Conditional(Multinomial):
    """Its rows are one block. The intercept cancels out, so it is held where `mean` scores 0."""

    def __init__(self, slots: Slots, reference: int, block: Block) -> None:
        super().__init__(slots, 2, reference)
        assert block.clusters is not None
        self.shapes = set_shapes(block.clusters, block.labels != reference)
        self.x = slots.dense(block)
        self.mean = block.weights @ self.x / block.weights.sum()
        work = sum(
            s.rows.size * s.fewer * min(s.rows.shape[1], slots.size) ** 2 for s in self.shapes
        )
        if work > MAX_WORK and max(shape.fewer for shape in self.shapes) > 1:
            raise KararError(
                "These sets are too large to condition on, and do not need it. Leave out "
                "`strata=`, and use their column as a category."
            )

    def start(self, class_weights: Floats, coordinates: int, offset: float = 0.0) -> Floats:
        return np.zeros(coordinates)

    def sums(self, beta: Floats, second_order: bool, block: Block) -> Sums:
        scores = self.x @ beta + (0 if block.offsets is None else block.offsets)
        level = self.mean @ beta
        total = Sums(level**2 / 2, level * self.mean, np.outer(self.mean, self.mean))
        for shape in self.shapes:
            size = shape.rows.shape[1]
            cells = min(size, len(beta)) ** 2 * (shape.fewer + 1) * (shape.fewer > 1)
            step = max(_CHUNK_CELLS // max(cells, size * len(beta)), 1)
            for rows in np.split(shape.rows, range(step, len(shape.rows), step)):
                eta, x = shape.sign * scores[rows], shape.sign * self.x[rows]
                weights, chosen = block.weights[rows[:, 0]], slice(shape.fewer)
                moments = _of_one if shape.fewer == 1 else _of_several
                log_total, mean, curvature = moments(eta, x, weights, shape.fewer)
                loss = weights @ (log_total - eta[:, chosen].sum(axis=1))
                total += Sums(loss, weights @ (mean - x[:, chosen].sum(axis=1)), curvature)
        return total

    def hessian(self, curvature: Floats) -> Floats:
        return curvature


def _of_one(eta: Floats, x: Floats, weights: Floats, _: int) -> tuple[Floats, Floats, Floats]:
    """Each set's log e₁ and the mean x of one row drawn by its score; and the summed covariance."""
    log_total = np.logaddexp.reduce(eta, axis=1)
    shares = np.exp(eta - log_total[:, None])
    mean = np.einsum("sr,srp->sp", shares, x)
    spread = (x - mean[:, None]) * np.sqrt(shares * weights[:, None])[..., None]
    spread = spread.reshape(-1, x.shape[2])
    return log_total, mean, spread.T @ spread


def _of_several(eta: Floats, x: Floats, weights: Floats, m: int) -> tuple[Floats, Floats, Floats]:
    """The same for m rows. A small set's moments are first taken of which rows are drawn."""
    sets, size, width = x.shape
    if size >= width:
        log_total, mean, covariance = _moments_of_draws(eta, x, m)
        return log_total, mean, np.tensordot(weights, covariance, 1)
    indicators = np.broadcast_to(np.eye(size), (sets, size, size))
    log_total, shares, covariance = _moments_of_draws(eta, indicators, m)
    pulled = (weights[:, None, None] * covariance @ x).reshape(-1, width)
    return log_total, np.einsum("sr,srp->sp", shares, x), x.reshape(-1, width).T @ pulled


def _moments_of_draws(eta: Floats, x: Floats, m: int) -> tuple[Floats, Floats, Floats]:
    """Row by row, a draw of k either has the new row or has not."""
    sets, size, width = x.shape
    log_total = np.zeros((sets, m + 1))
    log_total[:, 1:] = -np.inf
    mean, covariance = np.zeros((sets, m + 1, width)), np.zeros((sets, m + 1, width, width))
    for i in range(size):
        k, less = slice(1, min(i + 1, m) + 1), slice(min(i + 1, m))
        with_it = log_total[:, less] + eta[:, i, None]
        share = expit(with_it - log_total[:, k])[..., None]
        change = mean[:, less] + x[:, i, None] - mean[:, k]
        between = (1 - share[..., None]) * change[..., None] * change[..., None, :]
        covariance[:, k] += share[..., None] * (covariance[:, less] - covariance[:, k] + between)
        mean[:, k] += share * change
        log_total[:, k] = np.logaddexp(log_total[:, k], with_it)
    return log_total[:, m], mean[:, m], covariance[:, m]
