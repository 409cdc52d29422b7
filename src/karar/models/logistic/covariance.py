"""The covariance of the parameters: the inverse information B, or a sandwich B · M · B.

With gᵢ a row's gradient, wᵢ its weight, n = Σ w and p parameters:

    HC0       M = Σ w g gᵀ              HC1  HC0 · n / (n − p)
    HC2, HC3  M = Σ w g gᵀ / (1 − h)ᵏ   with k = 1 or 2, and h the leverage of one unit of weight
    sampling  M = Σ w² g gᵀ · rows / (rows − 1), as in R's survey package
    cluster   M = Σ s sᵀ · G / (G − 1), where s = Σ w g within each of G clusters
"""

from functools import partial

import numpy as np
from scipy import sparse

from karar.encoding.block import Block
from karar.messages.logistic import TooFewClusters
from karar.models.design import Matrix, sandwiched
from karar.models.logistic.estimate import Estimate
from karar.models.logistic.likelihood import Likelihood
from karar.models.logistic.multinomial import Multinomial
from karar.models.logistic.settings import Settings
from karar.models.logistic.steps import inverted
from karar.models.slots import mirrored
from karar.numerics.arrays import Floats, Ints


def covariance_of(estimate: Estimate, settings: Settings) -> Floats | None:
    """None for shrunken coefficients, and for a descent that has not arrived."""
    point, objective = estimate.solution.point, estimate.problem.objective
    if settings.penalised or (settings.solver and not estimate.solution.converged):
        return None
    curvature = point.hessian if estimate.method == "prior" else point.information
    assert curvature is not None
    bread = inverted(curvature)
    if not settings.is_robust:
        return bread
    likelihood, basis, profile = (
        objective.likelihood,
        objective.basis,
        estimate.problem.training.profile,
    )
    if settings.cluster is not None:
        _, sums = objective.rows.total(
            partial(_cluster_sums, likelihood, estimate.beta, basis), _merged
        )
        if len(sums) < 2:
            raise TooFewClusters
        return sandwiched(sums.T @ sums * len(sums) / (len(sums) - 1), bread)
    kind, n = str(settings.covariance), profile.total_weight
    lowers = likelihood.lowers(sandwiched(bread, basis.T)) if kind in ("HC2", "HC3") else None
    meat = objective.rows.total(partial(_meat, likelihood, estimate.beta, kind, lowers))
    factors = {
        "HC1": n / (n - len(bread)) if n > len(bread) else np.nan,
        "sampling": profile.rows / (profile.rows - 1),
    }
    return sandwiched(sandwiched(meat, basis), bread) * factors.get(kind, 1.0)


def _meat(
    likelihood: Likelihood, beta: Floats, kind: str, lowers: Floats | None, block: Block
) -> Floats:
    if kind == "sampling":
        block = block.reweighted(block.weights)
    if isinstance(likelihood, Multinomial) and likelihood.scores == 1:
        # One score makes g gᵀ = (p − y)² x xᵀ, which needs no dense rows.
        proba = likelihood.proba(beta, block)
        weights = block.weights * proba[1 - block.labels, np.arange(len(block))] ** 2
        if lowers is not None:
            leverage = proba.prod(axis=0) * likelihood.slots.quadratic_forms(block, lowers)[0]
            weights /= np.maximum(1 - leverage, 1e-12) ** (1 if kind == "HC2" else 2)
        return mirrored(likelihood.slots.grams(block, weights[None]))[0]
    meat = np.zeros((len(beta), len(beta)))
    for chunk in likelihood.slots.chunks(block, len(beta) // likelihood.slots.size):
        gradients = likelihood.row_gradients(beta, chunk) * np.sqrt(chunk.weights)[:, None]
        meat += gradients.T @ gradients
    return meat


def _cluster_sums(
    likelihood: Likelihood, beta: Floats, basis: Matrix, block: Block
) -> tuple[Ints, Floats]:
    assert block.clusters is not None
    chunks = likelihood.slots.chunks(block, len(beta) // likelihood.slots.size)
    gradients = np.vstack([likelihood.row_gradients(beta, chunk) @ basis for chunk in chunks])
    return _grouped(block.clusters, gradients * block.weights[:, None])


def _merged(a: tuple[Ints, Floats], b: tuple[Ints, Floats]) -> tuple[Ints, Floats]:
    return _grouped(np.concatenate([a[0], b[0]]), np.vstack([a[1], b[1]]))


def _grouped(clusters: Ints, rows: Floats) -> tuple[Ints, Floats]:
    distinct, group = np.unique(clusters, return_inverse=True)
    cells = (np.ones(len(rows)), (group, np.arange(len(rows))))
    return distinct, sparse.csr_array(cells, (len(distinct), len(rows))) @ rows
