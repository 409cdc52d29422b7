"""The smooth calibration curve: a logistic regression of the event on a spline of logit(p)."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit, logit

from karar.evaluation.metrics.auc import Ranking
from karar.evaluation.metrics.calibration import reach_of
from karar.evaluation.metrics.outcomes import Outcomes
from karar.models.logistic.solvers.newton import minimised
from karar.numerics.arrays import Floats, weighted_quantiles

# Harrell's knots, by the least number of cases in the rarer class.
KNOTS = {500: (0.05, 0.275, 0.5, 0.725, 0.95), 100: (0.05, 0.35, 0.65, 0.95), 10: (0.1, 0.5, 0.9)}
POINTS = 100
MAX_CELLS = 20_000  # past so many distinct risks, neighbouring ones are fitted at their mean
RIDGE = 1e-7  # toward the diagonal; it only keeps a stretch without events finite


class SmoothCalibration(NamedTuple):
    curve: pl.DataFrame  # predicted, observed, low, high
    mean_error: float  # of the rows' risks against the curve: the integrated calibration index


def smooth_calibration(outcomes: Outcomes, ranking: Ranking) -> SmoothCalibration | None:
    """With Wald's pointwise band. None if there are too few cases or distinct risks."""
    inside = (ranking.scores > 0) & (ranking.scores < 1)
    cases = (outcomes.class_weights / outcomes.case_weights).min()
    shares = next((shares for least, shares in KNOTS.items() if cases >= least), None)
    if shares is None or inside.sum() < 3:
        return None
    firsts = np.flatnonzero(inside)[:: -(-inside.sum() // MAX_CELLS)]
    factors = outcomes.class_factors[[outcomes.event, 1 - outcomes.event]]
    events, others = ranking.events * factors[0], ranking.others * factors[1]
    weights, risks = (events + others) * inside, np.where(inside, ranking.scores, 0.5)
    totals, events, logits = (
        np.add.reduceat(x, firsts)
        for x in (weights, events * inside, weights * np.log(risks / (1 - risks)))
    )
    logits /= totals
    knots = np.unique(weighted_quantiles(logits, totals, np.array(shares)))
    if len(knots) < 2 or not 0 < events.sum() < totals.sum():
        return None
    design = _natural_spline(knots, logits)
    ridge = RIDGE * outcomes.case_weights.min()

    def derivatives(theta: Floats) -> tuple[float, Floats, Floats]:
        scores, apart = theta @ design, theta - knots
        risks = expit(scores)
        loss = totals @ np.logaddexp(0, scores) - events @ scores + ridge * apart @ apart / 2
        hessian = design * (totals * risks * (1 - risks)) @ design.T + ridge * np.eye(len(knots))
        return loss, design @ (totals * risks - events) + ridge * apart, hessian

    theta = minimised(derivatives, np.zeros(len(knots)), np.abs(design).max(axis=1))
    fitted, covariance = expit(theta @ design), np.linalg.pinv(derivatives(theta)[2])
    if not outcomes.is_plain_sample:
        cells = np.maximum(firsts.searchsorted(ranking.ranks, "right") - 1, 0)
        residuals = (outcomes.is_event - fitted[cells]) * outcomes.row_factors
        residuals *= inside[ranking.ranks]
        covariance = covariance @ outcomes.covariance(design[:, cells] * residuals) @ covariance
    ends = expit(weighted_quantiles(logits, totals, np.array([0.005, 0.995])))
    predicted = np.linspace(ends[0], ends[1], POINTS)
    rows = _natural_spline(knots, logit(predicted))
    margin = reach_of(outcomes) * np.sqrt(np.maximum((covariance @ rows * rows).sum(axis=0), 0))
    observed, low, high = (expit(theta @ rows + side * margin) for side in (0, -1, 1))
    curve = pl.DataFrame({"predicted": predicted, "observed": observed, "low": low, "high": high})
    return SmoothCalibration(curve, float(np.average(abs(fitted - expit(logits)), weights=totals)))


def _natural_spline(knots: Floats, x: Floats) -> Floats:
    """Knots × values. A coefficient is the height at its knot. Past the ends it is linear."""
    at = (np.append(knots, x) - knots[0]) / np.ptp(knots)
    cubes = np.maximum(at - at[: len(knots), None], 0) ** 3
    bends = (cubes[:-1] - cubes[-1]) / (1 - at[: len(knots) - 1, None])
    basis = np.vstack([np.ones_like(at), at, bends[:-1] - bends[-1]])
    return np.linalg.solve(*np.hsplit(basis, [len(knots)]))
