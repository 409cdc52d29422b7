"""The linearised cluster jackknife.

Leaving out cluster g moves θ by about d = (H − H_g)⁻¹ s_g, where H_g and s_g are that cluster's
information and score. The covariance is (G − 1)/G · Σ d dᵀ, for t on G − 1 degrees of freedom.
All is worked in coordinates in which H is the identity.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from karar.encoding.block import Block
from karar.models.logistic.likelihoods.likelihood import Likelihood
from karar.numerics.arrays import Floats, Ints, ratio
from karar.passes.source import Rows

# Past so many cells in all the clusters' H_g, each acts only along its own s_g. That is exact for
# a cluster of equal rows, and tables so large have little leverage in any one cluster.
MAX_INFORMATION_CELLS = 10_000_000
# A direction of which the other clusters hold less than this share is known from one alone.
ALONE = 1e-5
SPARSE = 0.04  # the share of non-zero cells under which a sparse product is the quicker


@dataclass(frozen=True)
class ByCluster:
    """Sums for each cluster. Those of blocks add up."""

    clusters: Ints
    sums: Floats

    @classmethod
    def of(cls, clusters: Ints, rows: Floats) -> "ByCluster":
        distinct, group = np.unique(clusters, return_inverse=True)
        cells = (np.ones(len(rows)), (group, np.arange(len(rows))))
        return cls(distinct, sparse.csr_array(cells, (len(distinct), len(rows))) @ rows)

    @classmethod
    def total(cls, pieces: "list[ByCluster]") -> "ByCluster":
        clusters = np.concatenate([piece.clusters for piece in pieces])
        return cls.of(clusters, np.vstack([piece.sums for piece in pieces]))

    def __add__(self, other: "ByCluster") -> "ByCluster":
        return self.total([self, other])


@dataclass(frozen=True)
class RowTerms:
    """Each row's score and information, in the coordinates that `basis` maps to the slots."""

    likelihood: Likelihood
    beta: Floats
    basis: Floats

    def _chunks(self, block: Block) -> Iterator[Block]:
        return self.likelihood.slots.chunks(block, len(self.beta) // self.likelihood.slots.size)

    def _gradients(self, chunk: Block, label: int | None = None) -> Floats:
        if label is not None:
            chunk = replace(chunk, labels=np.full(len(chunk), label))
        gradients = self.likelihood.row_gradients(self.beta, chunk)
        if np.count_nonzero(gradients[:1]) > SPARSE * gradients.shape[1]:
            return gradients @ self.basis
        rows, slots = np.nonzero(gradients != 0)  # A row has few of a category's many levels.
        cells = (gradients[rows, slots], (rows, slots))
        return sparse.csr_array(cells, gradients.shape) @ self.basis

    def _factors(self, chunk: Block) -> Floats:
        """Rows × classes × θ, whose squares add up to a row's information, Σₖ w pₖ gₖ gₖᵀ."""
        shares = self.likelihood.proba(self.beta, chunk) * chunk.weights
        roots = [np.sqrt(p)[:, None] * self._gradients(chunk, k) for k, p in enumerate(shares)]
        return np.stack(roots, axis=1)

    def scores(self, block: Block) -> list[ByCluster]:
        """With each cluster's weight as a last column."""
        assert block.clusters is not None
        gradients = np.vstack([self._gradients(chunk) for chunk in self._chunks(block)])
        rows = np.column_stack([gradients, np.ones(len(block))]) * block.weights[:, None]
        return [ByCluster.of(block.clusters, rows)]

    def informations(self, block: Block) -> ByCluster:
        pieces = []
        for chunk in self._chunks(block):
            assert chunk.clusters is not None
            order, factors = np.argsort(chunk.clusters), self._factors(chunk)
            clusters, starts, sizes = np.unique(chunk.clusters[order], True, return_counts=True)
            sums = np.empty((len(clusters), factors.shape[2] ** 2))
            for size in np.unique(sizes):  # Clusters of one size are one stack of matrices.
                own = np.flatnonzero(sizes == size)
                stack = factors[order[starts[own, None] + np.arange(size)]]
                stack = stack.reshape(len(own), -1, factors.shape[2])
                sums[own] = (stack.transpose(0, 2, 1) @ stack).reshape(len(own), -1)
            pieces.append(ByCluster(clusters, sums))
        return ByCluster.total(pieces)

    def along(self, scores: ByCluster, block: Block) -> list[ByCluster]:
        """Each cluster's sᵀ H_g s."""
        pieces = []
        for chunk in self._chunks(block):
            assert chunk.clusters is not None
            own = scores.sums[scores.clusters.searchsorted(chunk.clusters)]
            shares = self.likelihood.proba(self.beta, chunk) * chunk.weights
            squares = sum(
                p * np.einsum("ip,ip->i", self._gradients(chunk, k), own) ** 2
                for k, p in enumerate(shares)
            )
            pieces.append(ByCluster.of(chunk.clusters, np.reshape(squares, (-1, 1))))
        return pieces


def cluster_scores(terms: RowTerms, rows: Rows) -> tuple[ByCluster, Floats]:
    """Each cluster's score, and its weight."""
    found = ByCluster.total(rows.total(terms.scores))
    return replace(found, sums=found.sums[:, :-1]), found.sums[:, -1]


def jackknife(terms: RowTerms, rows: Rows, scores: ByCluster, weights: Floats) -> Floats:
    """The covariance, where `terms` are in coordinates that make the information the identity."""
    count, size = scores.sums.shape
    unknown = np.zeros((size, size))
    if count * size**2 > MAX_INFORMATION_CELLS:
        along = ByCluster.total(rows.total(partial(terms.along, scores))).sums[:, 0]
        rest = 1 - ratio(along, np.square(scores.sums).sum(axis=1))
        moves = scores.sums * _inverse(rest)[:, None]
    else:
        own = rows.total(terms.informations).sums.reshape(count, size, size)
        rest, heavy = np.eye(size) - own, np.trace(own, axis1=1, axis2=2) > 0.5
        moves = np.empty_like(scores.sums)
        moves[~heavy] = np.linalg.solve(rest[~heavy], scores.sums[~heavy, :, None])[..., 0]
        shares, axes = np.linalg.eigh(rest[heavy])
        turned = np.einsum("gpq,gp->gq", axes, scores.sums[heavy])
        moves[heavy] = np.einsum("gpq,gq->gp", axes, turned * _inverse(shares))
        # Clusters cannot check a term that only one of them has, so that one counts as one case.
        holders, directions = np.nonzero(shares < ALONE)
        alone = axes[holders, :, directions] * np.sqrt(weights[heavy][holders])[:, None]
        unknown = alone.T @ alone
    return moves.T @ moves * (count - 1) / count + unknown


def _inverse(shares: Floats) -> Floats:
    return np.where(shares < ALONE, 0, 1 / np.maximum(shares, ALONE))
