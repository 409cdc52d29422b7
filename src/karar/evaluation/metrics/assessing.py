"""From true classes and scores to an `Assessment`."""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from karar.columns.codebook import Codebook
from karar.columns.labels import label_text
from karar.encoding.target import Target
from karar.evaluation.metrics import curves
from karar.evaluation.metrics.applicants import NO_UNLABELLED, Unlabelled
from karar.evaluation.metrics.assessment import Assessment
from karar.evaluation.metrics.auc import Area, Ranking, mean_area
from karar.evaluation.metrics.calibration import risk_apart
from karar.evaluation.metrics.calibration_curve import smooth_calibration
from karar.evaluation.metrics.calibration_line import CalibrationLine
from karar.evaluation.metrics.cut_offs import cut_off_table, net_benefit
from karar.evaluation.metrics.outcomes import Outcomes, scored_outcomes, unlabelled_scores
from karar.evaluation.metrics.rates import (
    Costs,
    binary_rates,
    cheapest_threshold,
    check_policy,
    confusion_of,
    share_of,
)
from karar.frames.adapters import columns_of, is_frame
from karar.learners.settings import DEFAULT_THRESHOLD
from karar.messages import KararError, announce, note, recording
from karar.messages import evaluation as said
from karar.messages.encoding import ThresholdNeedsTwoClasses
from karar.messages.options import check_range
from karar.models.scorecard.card import Scale
from karar.numerics.arrays import Floats, Ints, ratio
from karar.numerics.threads import in_order
from karar.options.vocabulary import WeightKind
from karar.records.baseline import FEW_CAUGHT
from karar.records.policy import Policy

EPSILON = float(np.finfo(float).eps)
THREADED_ROWS = 50_000

FigureGroup = Callable[[], dict[str, Any]]


def assess(
    y: Any,
    score: Any,
    *,
    event: Any = None,
    threshold: float | None = None,
    cost: float | None = None,
    sample_weight: Any = None,
    weight_kind: WeightKind = "auto",
) -> Assessment:
    """How well scores tell the classes apart and, if they are probabilities, how true they are.

    Parameters
    ----------
    y : the true classes
    score : one value for each row, higher for the event, or one for each class
        That is the result of `predict_proba` or `decide`, or a frame whose columns are named after
        the classes. Scores from 0 to 1 are taken for probabilities.
    event : label
    threshold : float
        The event is predicted from this score. For probabilities it is 0.5, or 1 / (1 + cost).
    cost : float
        How many false alarms one missed event costs.
    sample_weight, weight_kind : as in a model's `fit`
    """
    columns = _score_columns(score)
    by_class = len(columns) > 1
    named = {
        f"score[:, {k}]" if by_class else "score": column
        for k, column in enumerate(columns.values())
    }
    with recording() as notes:
        outcomes, scores = scored_outcomes(y, named, sample_weight, event, weight_kind)
        check_policy(Policy(cost), outcomes.target)
        _check_scores(outcomes, scores)
        scores = scores[_class_order(list(columns), outcomes.target)]
        if len(scores) > 2:
            if threshold is not None:
                raise ThresholdNeedsTwoClasses
            result = _many_classes(outcomes, scores, scores.argmax(axis=0), EPSILON)
        else:
            k = outcomes.event * by_class
            weights, others = np.zeros(0), scores[:, :0]
            if len(outcomes.labels) < len(y):
                weights, others = unlabelled_scores(y, named, sample_weight, outcomes.target)
            risks = others[_class_order(list(columns), outcomes.target)][k]
            result = _given_score(outcomes, scores[k], threshold, cost, Unlabelled(weights, risks))
        note_idle_cut_off(result)
    announce(notes)
    return replace(result, notes=notes)


def assess_model(
    outcomes: Outcomes,
    proba: Floats,
    decisions: Ints,
    threshold: float,
    cost: float | None,
    floor: float,
    *,
    codebook: Codebook,
    own_rows: bool = False,
    scale: Scale | None = None,
    unlabelled: Unlabelled = NO_UNLABELLED,
) -> Assessment:
    """Of a model's probabilities (classes × rows) and decisions. `scale` is a scorecard's."""
    label = codebook[outcomes.target.name or ""].label
    if len(proba) > 2:
        return replace(_many_classes(outcomes, proba, decisions, floor), target_label=label)
    ranking = Ranking.of(outcomes, outcomes.event, proba[outcomes.event])
    parts: list[FigureGroup] = [
        *_of_probabilities(outcomes, ranking, proba, floor, own_rows),
        partial(_ranked, outcomes, ranking, cost),
        partial(_decided, outcomes, decisions, threshold, cost, unlabelled),
        lambda: {"cut_offs": cut_off_table(outcomes, ranking, threshold, scale, unlabelled)},
    ]
    return Assessment(**_gathered(parts, len(decisions)), target_label=label)


def _gathered(parts: list[FigureGroup], rows: int) -> dict[str, Any]:
    each = in_order if rows > THREADED_ROWS else map
    return {name: x for found in each(operator.call, parts) for name, x in found.items()}


def note_idle_cut_off(result: Assessment) -> None:
    """With a rare event, a cut-off that flags nobody has a fine accuracy."""
    caught, event = result.sensitivity, result.target.names[result.target.event or 0]
    if caught is not None and caught < FEW_CAUGHT and result.costs is None:
        note(said.IdleCutOff(event=event, threshold=float(result.threshold or 0)))


def row_log_losses(outcomes: Outcomes, proba: Floats, floor: float) -> Floats:
    """The true class's probability counts as at least `floor`."""
    return -np.log(np.maximum(np.take_along_axis(proba, outcomes.labels[None], 0)[0], floor))


def row_briers(outcomes: Outcomes, proba: Floats) -> Floats:
    """As in scikit-learn, the Brier score adds over the classes, but is halved for two."""
    if len(proba) == 2:
        return (proba[1] - outcomes.labels) ** 2
    return ((proba - (np.arange(len(proba))[:, None] == outcomes.labels)) ** 2).sum(axis=0)


def losses(outcomes: Outcomes, proba: Floats, floor: float) -> dict[str, Any]:
    return {
        "log_loss": outcomes.mean(row_log_losses(outcomes, proba, floor)),
        "brier": outcomes.mean(row_briers(outcomes, proba)),
    }


def _score_columns(score: Any) -> dict[Any, Any]:
    """By name, less the prefix that `decide` gives its probabilities; or else by position."""
    if not is_frame(score):
        return dict(enumerate(np.asarray(score).T if np.ndim(score) == 2 else [score]))
    columns = {label_text(name): column for name, column in columns_of(score).items()}
    return {name[2:]: c for name, c in columns.items() if name.startswith("p_")} or columns


def _class_order(names: list[Any], target: Target) -> list[int]:
    """Columns that are not named after the classes are taken to be in their sorted order."""
    if set(names) == set(target.names):
        return [names.index(name) for name in target.names]
    return list(range(len(names)))


def _check_scores(outcomes: Outcomes, scores: Floats) -> None:
    classes = len(outcomes.target.classes)
    if len(scores) == 1 and classes == 2:
        return
    adds_up = np.allclose(scores.sum(axis=0), 1, atol=0.01 * classes)  # they may be rounded
    if len(scores) != classes or scores.min(initial=0) < 0 or not adds_up:
        raise KararError(
            "The classes are {classes!r}. Give a column of probabilities for each, in that order, "
            "with each row adding up to 1. Two classes may have one score instead, for the event.",
            classes=outcomes.target.names,
        )


def _given_score(
    outcomes: Outcomes,
    score: Floats,
    threshold: float | None,
    cost: float | None,
    unlabelled: Unlabelled,
) -> Assessment:
    if not outcomes.class_weights.all():
        raise KararError(
            "No row of {label!r} has a score, so there is nothing to tell apart.",
            label=outcomes.target.names[outcomes.class_weights.argmin()],
        )
    ranking = Ranking.of(outcomes, outcomes.event, score)
    parts: list[FigureGroup] = [partial(_ranked, outcomes, ranking, cost)]
    if score.min() >= 0 and score.max() <= 1:
        proba = np.array([1 - score, score] if outcomes.event else [score, 1 - score])
        parts[:0] = _of_probabilities(outcomes, ranking, proba, EPSILON, False)
        if threshold is None:
            threshold = DEFAULT_THRESHOLD if cost is None else cheapest_threshold(cost)
    if threshold is not None:
        check_range("threshold", threshold, -np.inf, np.inf)
        decisions = np.where(score >= threshold, outcomes.event, 1 - outcomes.event)
        unlabelled = unlabelled._replace(flagged=unlabelled.risks >= threshold)
        parts.append(partial(_decided, outcomes, decisions, threshold, cost, unlabelled))
    elif cost is not None:
        raise KararError(
            "{option} needs a threshold, since these scores are not probabilities.", option="cost"
        )
    parts.append(
        lambda: {"cut_offs": cut_off_table(outcomes, ranking, threshold, None, unlabelled)}
    )
    found = Assessment(**_gathered(parts, len(score)))
    if found.auc_ci[1] < 0.5:
        note(said.ScoreRunsBackwards(event=outcomes.target.names[outcomes.event]))
    return found


def _overall(outcomes: Outcomes, area: Area) -> dict[str, Any]:
    return {
        "target": outcomes.target,
        "rows": len(outcomes.labels),
        "auc": area.auc,
        "auc_ci": area.interval(outcomes),
        "auc_std_err": area.std_err(outcomes),
        "weight_kind": outcomes.weight_kind,
        "cases": outcomes.class_weights / outcomes.case_weights,
    }


def _ranked(outcomes: Outcomes, ranking: Ranking, cost: float | None) -> dict[str, Any]:
    area, average_precision = ranking.area(), np.nan
    if outcomes.class_weights.all():
        average_precision = curves.average_precision(outcomes, ranking)
    return _overall(outcomes, area) | {
        "prevalence": outcomes.mean(outcomes.is_event),
        "gini": 2 * area.auc - 1,
        "ks": curves.kolmogorov_smirnov(ranking),
        "average_precision": float(average_precision),
        "curve": curves.cut_off_curve(ranking, outcomes.mean(outcomes.is_event), cost),
        "gains": curves.gains(outcomes, ranking),
    }


def _of_probabilities(
    outcomes: Outcomes, ranking: Ranking, proba: Floats, floor: float, own_rows: bool
) -> list[FigureGroup]:
    risks = ranking.scores[ranking.ranks]
    return [
        partial(_calibration, outcomes, ranking, risks),
        partial(_mean_risks, outcomes, ranking, risks, own_rows),
        partial(losses, outcomes, proba, floor),
    ]


def _calibration(outcomes: Outcomes, ranking: Ranking, proba: Floats) -> dict[str, Any]:
    line = CalibrationLine.of(proba, outcomes.population_weights, outcomes.is_event)
    intercept, slope, in_the_large = line.figures()
    smooth = None if np.isnan(slope) else smooth_calibration(outcomes, ranking)
    return {
        "smooth_calibration": smooth and smooth.curve,
        "calibration_error": smooth and smooth.mean_error,
        "calibration_intercept": intercept,
        "calibration_slope": slope,
        "calibration_slope_ci": line.interval(outcomes, intercept, slope),
        "calibration_in_the_large": in_the_large,
        "calibration_in_the_large_ci": line.interval(outcomes, in_the_large),
    }


def _mean_risks(
    outcomes: Outcomes, ranking: Ranking, proba: Floats, own_rows: bool
) -> dict[str, Any]:
    curve, test = curves.calibration_bins(outcomes, ranking, own_rows)
    observed_expected = share_of(outcomes, outcomes.is_event).over(outcomes.mean(proba))
    return {
        "predicted": outcomes.mean(proba),
        "observed_expected": observed_expected.value,
        "observed_expected_ci": observed_expected[1:],
        "net_benefit": net_benefit(outcomes, ranking),
        "risk_apart": risk_apart(outcomes, {outcomes.event: proba}),
        "calibration_curve": curve,
        "hosmer_lemeshow": test,
    }


def _decided(
    outcomes: Outcomes,
    decisions: Ints,
    threshold: float,
    cost: float | None,
    unlabelled: Unlabelled,
) -> dict[str, Any]:
    confusion = confusion_of(outcomes, decisions)
    rates = binary_rates(outcomes, decisions)
    return {
        "threshold": threshold,
        "approval_rate": unlabelled.approval_rate(outcomes, decisions == outcomes.event),
        "accuracy": outcomes.mean(decisions == outcomes.labels),
        "balanced_accuracy": (rates["sensitivity"].value + rates["specificity"].value) / 2,
        "f1": float(_f1(confusion * outcomes.class_factors[:, None])[outcomes.event]),
        "confusion": confusion,
        "rates": rates,
        "costs": None if cost is None else Costs.of(outcomes, decisions, cost),
    }


def _many_classes(outcomes: Outcomes, proba: Floats, decisions: Ints, floor: float) -> Assessment:
    names, confusion = outcomes.target.names, confusion_of(outcomes, decisions)
    rankings = [Ranking.of(outcomes, k, p) for k, p in enumerate(proba)]
    areas, rows = [ranking.area() for ranking in rankings], confusion.sum(axis=1)
    with np.errstate(invalid="ignore"):
        sensitivity, precision = (confusion.diagonal() / confusion.sum(axis) for axis in (1, 0))
    f1 = _f1(confusion)
    by_class = {"class": names, "rows": rows, "auc": [area.auc for area in areas]}
    by_class |= {"sensitivity": sensitivity, "precision": precision, "f1": f1}
    by_class |= {"predicted": [*map(outcomes.mean, proba)], "observed": rows / rows.sum()}
    return Assessment(
        **_overall(outcomes, mean_area(areas)),
        **losses(outcomes, proba, floor),
        risk_apart=risk_apart(outcomes, dict(enumerate(proba))),
        accuracy=outcomes.mean(decisions == outcomes.labels),
        balanced_accuracy=float(sensitivity[rows > 0].mean()),
        f1=float(f1[rows > 0].mean()),
        confusion=confusion,
        by_class=pl.DataFrame(by_class),
        class_curves={
            name: curves.cut_off_curve(ranking, share, None)
            for name, ranking, share in zip(names, rankings, rows / rows.sum(), strict=True)
            if share
        },
    )


def _f1(confusion: Floats) -> Floats:
    return ratio(2 * confusion.diagonal(), confusion.sum(axis=0) + confusion.sum(axis=1))
