"""What each cut-off would do. A row is flagged if the event is predicted, and else approved."""

from typing import Any

import numpy as np
import polars as pl
from scipy.special import logit

from karar.evaluation.metrics.applicants import NO_UNLABELLED, Unlabelled
from karar.evaluation.metrics.auc import Ranking
from karar.evaluation.metrics.outcomes import Outcomes
from karar.models.scorecard.card import Card, Scale
from karar.numerics.arrays import Floats, Ints

MAX_CUT_OFFS = 1_000
RARE = 0.05  # below this share of events, the decision curve has thresholds under 1% too


def scale_of(model: Any) -> Scale | None:
    """A scorecard's scale of points, whether or not it has been fitted."""
    if not issubclass(getattr(model, "model_type", object), Card):
        return None
    scale: Scale = model.scale
    return scale


def flagged_weights(outcomes: Outcomes, ranking: Ranking) -> Floats:
    """Of the events and the others, with none, one, ... or all of the distinct scores flagged."""
    if outcomes.prevalence is None:
        return ranking.flagged
    return ranking.flagged * outcomes.class_factors[[outcomes.event, 1 - outcomes.event], None]


def cut_off_table(
    outcomes: Outcomes,
    ranking: Ranking,
    threshold: float | None,
    scale: Scale | None,
    unlabelled: Unlabelled = NO_UNLABELLED,
) -> pl.DataFrame:
    """From approving no row to approving all. One row is at `threshold`, even if thinned.

    The approved and the flagged are of all rows, and the other figures of those with an outcome.
    """
    ranking, unknown = unlabelled.ranked_with(ranking)
    events, others = flagged_weights(outcomes, ranking)
    flagged = events + others + unknown
    kept, thresholds = np.arange(len(flagged)), np.append(np.inf, ranking.scores)
    own = 0 if threshold is None else int(flagged_scores(ranking, np.array(threshold)))
    if len(kept) > MAX_CUT_OFFS + 1:
        marks = flagged.searchsorted(np.linspace(0, 1 - 1e-12, MAX_CUT_OFFS + 1) * flagged[-1])
        kept = np.union1d(marks, [own, kept[-1]])
    kept = kept[::-1]
    caught, alarms = events[kept], others[kept]
    missed, cleared = events[-1] - caught, others[-1] - alarms
    passed = unknown[-1] - unknown[kept]
    columns = {"threshold": thresholds[kept]}
    if threshold is not None:
        columns["threshold"][kept == own] = threshold
    if scale:  # the least score that is approved
        risks = np.clip(np.append(ranking.scores[0], columns["threshold"]), 1e-300, 1 - 1e-16)
        lowest, *points = np.floor(scale.even_score - scale.factor * logit(risks) + 1e-6)
        columns["points"] = np.where(risks[1:] < 1 - 1e-16, np.add(points, 1), lowest).astype(int)
    with np.errstate(invalid="ignore"):
        columns |= {
            "approval_rate": (missed + cleared + passed) / flagged[-1],
            "bad_rate": missed / (missed + cleared),
            "approved": missed + cleared + passed,
            "approved_events": missed,
            "flagged": flagged[kept],
            "flagged_events": caught,
            "sensitivity": caught / events[-1],
            "specificity": cleared / others[-1],
            "ppv": caught / (caught + alarms),
        }
    return pl.DataFrame(columns | ({"approved_unlabelled": passed} if unknown[-1] else {}))


def net_benefit(outcomes: Outcomes, ranking: Ranking) -> pl.DataFrame:
    """Vickers and Elkin's decision curve: (caught − false alarms · t / (1 − t)) / rows."""
    events, others = flagged_weights(outcomes, ranking)
    total, thresholds = events[-1] + others[-1], np.arange(1, 100) / 100
    if events[-1] < RARE * total:
        thresholds = np.append(np.arange(1, 10) / 1000, thresholds)
    odds, reached = thresholds / (1 - thresholds), flagged_scores(ranking, thresholds)
    model, everyone = ((events[k] - odds * others[k]) / total for k in (reached, -1))
    return pl.DataFrame({"threshold": thresholds, "model": model, "all": everyone})


def threshold_approving(
    share: float, outcomes: Outcomes, ranking: Ranking, unlabelled: Unlabelled = NO_UNLABELLED
) -> float:
    """The cut-off whose approval rate is nearest to this share."""
    ranking, unknown = unlabelled.ranked_with(ranking)
    flagged = np.add(*flagged_weights(outcomes, ranking)) + unknown
    return _threshold_flagging(ranking, int(np.abs(1 - flagged / flagged[-1] - share).argmin()))


def threshold_within(bad_rate: float, outcomes: Outcomes, ranking: Ranking) -> float | None:
    """The cut-off that approves most rows within this bad rate; None if none approves any."""
    missed, cleared = (side[-1] - side[:-1] for side in flagged_weights(outcomes, ranking))
    within = missed <= bad_rate * (missed + cleared) * (1 + 1e-12)
    return _threshold_flagging(ranking, int(within.argmax())) if within.any() else None


def _threshold_flagging(ranking: Ranking, scores: int) -> float:
    """Midway to the next risk, so that rounding moves no tied rows across."""
    return float(np.r_[1, ranking.scores, 0][scores : scores + 2].mean())


def flagged_scores(ranking: Ranking, thresholds: Floats) -> Ints:
    return len(ranking.scores) - ranking.scores[::-1].searchsorted(thresholds)
