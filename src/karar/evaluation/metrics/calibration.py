"""Affine maps of log-probabilities: to measure calibration, and to mend it."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import logit, ndtri, stdtrit

from karar.evaluation.metrics.outcomes import Outcomes
from karar.models.contrast import Z_95
from karar.models.logistic.inference.cases import FEW_EVENTS
from karar.models.logistic.solvers.newton import minimised
from karar.numerics.arrays import Floats
from karar.numerics.elementary import log_softmax
from karar.records.record import Calibration

# Scores that tell nothing are flattened, but never turned round.
LEAST_SLOPE = 1e-3
LEAST_APART = 0.1  # in log-odds: a mean risk that is off by less is not worth a warning


class MeanRisk(NamedTuple):
    label: str
    predicted: float
    observed: float


def risk_apart(outcomes: Outcomes, proba: dict[int, Floats]) -> MeanRisk | None:
    """The class whose mean probability is most clearly off its share, if any is at the 5% level."""
    found, clearest = None, -ndtri(0.025 / len(proba))
    shares = outcomes.class_factors[outcomes.labels] / outcomes.population_weights.sum()
    for k, risks in proba.items():
        errors, observed = risks - (outcomes.labels == k), outcomes.mean(outcomes.labels == k)
        predicted = outcomes.mean(risks)
        # The errors' own spread is too small where few events were seen, and the model's where
        # it is too sure of itself.
        ones = outcomes.case_weights_against(k) * outcomes.class_factors[[k, k - 1]]
        by_model = outcomes.mean(residual_variance(risks, ones)) / outcomes.population_weights.sum()
        variance = max(by_model, outcomes.variance((errors - predicted + observed) * shares), 1e-24)
        z = abs(predicted - observed) / math.sqrt(variance)
        if z > clearest and abs(logit(predicted) - logit(observed)) >= LEAST_APART:
            found, clearest = MeanRisk(outcomes.target.names[k], predicted, observed), z
    return found


def residual_variance(proba: Floats, case_weights: Floats) -> Floats:
    """The variance of y − p for each unit of weight, if p is true. With counts, p (1 − p).

    `case_weights` are those of the events and of the others.
    """
    return proba * (1 - proba) * (case_weights[0] * (1 - proba) + case_weights[1] * proba)


def fitted_calibration(outcomes: Outcomes, scores: Floats) -> Calibration:
    """The map that gives held-out scores (classes × rows) their least log loss.

    Platt's targets, (n + 1) / (n + 2) in place of 1, keep it finite when the scores separate the
    classes. No affine map moves a probability of 0, so it is fitted on the other probabilities.
    """
    classes, rows = scores.shape
    possible = np.isfinite(scores)
    is_class = np.arange(classes)[:, None] == outcomes.labels
    movable = possible[outcomes.labels, np.arange(rows)] & (possible.sum(axis=0) > 1)
    if not movable.any():
        return Calibration(1.0, np.zeros(classes))
    cases = outcomes.class_weights / outcomes.case_weights.min()
    doubt = 1 / (cases[outcomes.labels] + 2)
    targets = np.where(is_class, 1 - doubt, doubt / (classes - 1)) * possible
    targets = targets[:, movable] / targets[:, movable].sum(axis=0)
    problem = (scores[:, movable], targets, outcomes.weights[movable])
    calibration = affine_fit(*problem)
    return calibration if calibration.slope > LEAST_SLOPE else affine_fit(*problem, LEAST_SLOPE)


def reach_of(outcomes: Outcomes) -> float:
    """The standard errors to each end of an interval: t's, if a sandwich rests on few events."""
    cases = (outcomes.class_weights / outcomes.case_weights).min()
    if outcomes.weight_kind != "sampling" or cases >= FEW_EVENTS:
        return Z_95
    return float(stdtrit(max(cases - 2, 1), 0.975))


def likeliest_calibration(
    outcomes: Outcomes, scores: Floats, slope: float | None
) -> Calibration | None:
    """By maximum likelihood, for any number of classes. None if no positive slope is likeliest."""
    movable = np.isfinite(scores[outcomes.labels, np.arange(scores.shape[1])])
    if not movable.any():
        return Calibration(1.0, np.zeros(len(scores)))
    labels, scores = outcomes.labels[movable], scores[:, movable]
    targets = 1.0 * (np.arange(len(scores))[:, None] == labels)
    found = affine_fit(scores, targets, outcomes.weights[movable], slope)
    separated = slope is None and (found.applied(scores).argmax(axis=0) == labels).all()
    return None if separated or found.slope <= LEAST_SLOPE else found


def affine_fit(
    scores: Floats, targets: Floats, weights: Floats, slope: float | None = None
) -> Calibration:
    """Minimise −Σ w · targets · log softmax(slope · scores + shifts), with shifts[0] = 0."""
    barred = np.where(np.isfinite(scores), 0.0, -np.inf)
    scores, weights = np.where(barred, 0.0, scores - scores.max(axis=0)), weights / weights.sum()

    def derivatives(theta: Floats) -> tuple[float, Floats, Floats]:
        """The Hessian is the covariance, under each row's probabilities, of its score and class."""
        logs = log_softmax(theta[0] * scores + theta[1:, None] + barred)
        loss, proba = -(targets * np.where(barred, 0.0, logs)).sum(axis=0) @ weights, np.exp(logs)
        residuals, weighted = (proba - targets) * weights, proba * weights
        centred = scores - (proba * scores).sum(axis=0)
        mixed = (weighted * centred).sum(axis=1)
        shifts = np.diag(weighted.sum(axis=1)) - weighted @ proba.T
        hessian = np.block([[(weighted * centred**2).sum(), mixed], [mixed[:, None], shifts]])
        return loss, np.array([(residuals * centred).sum(), *residuals.sum(axis=1)]), hessian

    start, radii = np.zeros(1 + len(scores)), np.ones(1 + len(scores))  # the slope, then the shifts
    radii[0] = np.abs(scores).max() or 1.0
    # Constant scores, or a class that no row can have, leave directions in which nothing changes.
    moved = np.diag(1 / radii)[:, [slope is None, False, *[True] * (len(scores) - 1)]]
    curvatures, directions = np.linalg.eigh(moved.T @ derivatives(start)[2] @ moved)
    start[0] = slope or 0.0
    theta = minimised(derivatives, start, radii, moved @ directions[:, curvatures > 1e-14])
    return Calibration(float(theta[0]), theta[1:])
