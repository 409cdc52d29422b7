"""The likelihood of one random intercept by adaptive Gauss-Hermite quadrature, as glmer's nAGQ.

It is for two classes. Each level's nodes stand around its mode, spaced by its curvature.
One node would be Laplace's.
"""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from karar.encoding.block import Block
from karar.models.logistic.solvers.laplace import LevelMode, LevelScores
from karar.numerics.arrays import Floats

NODES = 25


def integrated(mode: LevelMode) -> tuple[float, Floats, Floats]:
    """The loss, and its gradients in β and σ, which are the means over each level's posterior."""
    points, weights = _rule()
    widths = (1 + mode.scales[:, 0] ** 2 * mode.curvatures[:, 0, 0]) ** -0.5
    nodes = mode.v[:, 0] + np.outer(points, widths)
    at_nodes = [replace(mode.scores, effects=mode.scales * v[:, None]) for v in nodes]
    losses, residuals = mode.rows.total(partial(_by_level, at_nodes))
    logs = (np.log(weights / weights.sum()) + points**2 / 2)[:, None] - nodes**2 / 2 - losses
    totals = np.logaddexp.reduce(logs)
    posterior = np.exp(logs - totals)
    by_slot = mode.rows.total(partial(_by_slot, at_nodes, posterior))
    by_deviation = (posterior * nodes * residuals).sum(axis=0) @ mode.scores.layout.membership
    return -float((totals + np.log(widths)).sum()), by_slot, by_deviation


@cache
def _rule() -> tuple[Floats, Floats]:
    return np.polynomial.hermite_e.hermegauss(NODES)


def _by_level(at_nodes: list[LevelScores], block: Block) -> Floats:
    """The losses and the residuals, each as nodes × codes."""
    terms = [scores.by_row(block) for scores in at_nodes]
    values = np.array([(rows.loss, rows.residuals[0]) for rows in terms])
    return at_nodes[0].layout.totals(terms[0].codes, values).T


def _by_slot(at_nodes: list[LevelScores], posterior: Floats, block: Block) -> Floats:
    terms = [scores.by_row(block) for scores in at_nodes]
    residuals = np.vstack([rows.residuals for rows in terms])
    mean = (posterior[:, terms[0].codes[0]] * residuals).sum(axis=0)
    return at_nodes[0].slots.sums(terms[0].fixed, mean[None])[0]
