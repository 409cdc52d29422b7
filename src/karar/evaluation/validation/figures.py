"""The figures that are corrected for optimism: those of `assess`, without intervals or curves.

They are taken hundreds of times, so one model's scores are sorted once for all weights.
"""

import math
from collections.abc import Sequence

import numpy as np

from karar.evaluation.metrics.assessing import losses
from karar.evaluation.metrics.auc import area_of
from karar.evaluation.metrics.calibration_line import CalibrationLine
from karar.evaluation.metrics.outcomes import Outcomes
from karar.numerics.arrays import Floats, Ints

OF_ANY_CLASSES = ("auc", "brier", "log_loss")
OF_CALIBRATION = ("calibration_slope", "calibration_intercept", "calibration_in_the_large")


def figure_names(classes: int) -> tuple[str, ...]:
    return OF_ANY_CLASSES + OF_CALIBRATION * (classes == 2)


def figures_under(
    outcomes: Outcomes, proba: Floats, weightings: Sequence[Floats], floor: float
) -> Floats:
    """Weightings × figures, of probabilities that are classes × the rows of `outcomes`."""
    if len(proba) > 2:
        return np.array([_of_many(*_reweighted(outcomes, proba, w), floor) for w in weightings])
    order = proba[outcomes.event].argsort()
    risks, y = proba[outcomes.event].take(order), 1.0 * outcomes.is_event.take(order)
    starts = np.flatnonzero(np.append(True, risks[1:] != risks[:-1]))
    errors = np.abs(y - risks)
    squares, logs = errors * errors, np.log(np.maximum(1 - errors, floor))
    line = CalibrationLine.of(risks, np.ones(len(y)), y)
    found = []
    for given in weightings:
        weights = given.take(order)
        if outcomes.prevalence is not None and 0 < weights @ y < weights.sum():
            share, wanted = weights @ y / weights.sum(), outcomes.prevalence
            weights = weights * np.where(y, wanted / share, (1 - wanted) / (1 - share))
        weights /= weights.sum() or math.nan
        events = weights * y
        auc = _auc(events, weights - events, starts)
        intercept, slope, in_the_large = line._replace(totals=line.totals * weights).figures()
        found.append([auc, weights @ squares, -weights @ logs, slope, intercept, in_the_large])
    return np.array(found)


def concordances(
    labels: Ints, order: Sequence[int], scores: Floats, weightings: Sequence[Floats]
) -> list[float]:
    """Harrell's C: of the pairs in different classes, the share that the model ranks rightly.

    A tie counts half. `scores` are an ordinal model's log-probabilities, so the last class's less
    the first's rises with its linear predictor. A resample may have lacked a class.
    """
    fitted = [k for k in order if np.isfinite(scores[k]).all()]
    ranks = np.unique(scores[fitted[-1]] - scores[fitted[0]], return_inverse=True)[1]
    found = []
    for weights in weightings:
        lower, right, pairs = np.zeros(ranks.max() + 1), 0.0, 0.0
        for k in order:
            own = np.bincount(ranks, weights * (labels == k))
            right += own @ (lower.cumsum() - lower / 2)
            pairs += own.sum() * lower.sum()
            lower += own
        found.append(right / pairs if pairs > 0 else math.nan)
    return found


def _reweighted(outcomes: Outcomes, proba: Floats, weights: Floats) -> tuple[Outcomes, Floats]:
    rows = weights > 0
    some = Outcomes(
        outcomes.target, outcomes.labels[rows], weights[rows], None, outcomes.prevalence
    )
    return some, proba[:, rows]


def _of_many(outcomes: Outcomes, proba: Floats, floor: float) -> list[float]:
    if np.count_nonzero(outcomes.class_weights) < 2:
        return [math.nan] * len(OF_ANY_CLASSES)
    found = {"auc": area_of(outcomes, proba).auc, **losses(outcomes, proba, floor)}
    return [found[name] for name in OF_ANY_CLASSES]


def _auc(events: Floats, others: Floats, starts: np.ndarray) -> float:
    """Of rows in rising order of risk. `starts` are the first rows of each distinct risk."""
    if len(starts) < len(events):
        events, others = np.add.reduceat(events, starts), np.add.reduceat(others, starts)
    below = others.cumsum()
    pairs = events.sum() * below[-1]
    return (
        round(float((events @ below - events @ others / 2) / pairs), 14) if pairs > 0 else math.nan
    )
