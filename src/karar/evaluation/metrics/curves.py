"""Curves and tables over all cut-offs. Their size does not grow with the number of rows."""

import numpy as np
import polars as pl

from karar.evaluation.metrics.auc import Ranking
from karar.evaluation.metrics.calibration import residual_variance
from karar.evaluation.metrics.cut_offs import flagged_weights
from karar.evaluation.metrics.outcomes import Outcomes
from karar.evaluation.metrics.rates import Rate, shifted
from karar.models.logistic.inference.hosmer_lemeshow import (
    BINS,
    HosmerLemeshow,
    hosmer_lemeshow,
    tenth_starts,
)
from karar.numerics.arrays import ratio

MAX_POINTS = 500


def cut_off_curve(ranking: Ranking, share: float, cost: float | None) -> pl.DataFrame:
    """The ROC, precision-recall and cost curves, where the event has this share of the rows."""
    sensitivity, alarm_rate = ranking.flagged_shares
    kept = np.arange(min(len(sensitivity), MAX_POINTS))
    if len(sensitivity) > MAX_POINTS:  # evenly spaced along the ROC curve
        travelled = sensitivity + alarm_rate
        marks = travelled.searchsorted(np.linspace(0, travelled[-1], MAX_POINTS - 1))
        kept = np.union1d(marks, [len(travelled) - 1])
    sensitivity, alarm_rate = sensitivity[kept], alarm_rate[kept]
    caught, alarms = share * sensitivity, (1 - share) * alarm_rate
    columns = {
        "threshold": np.where(kept == 0, np.inf, ranking.scores[kept - 1]),
        "sensitivity": sensitivity,
        "specificity": 1 - alarm_rate,
        "precision": np.where(kept == 0, 1.0, ratio(caught, caught + alarms)),
    }
    return pl.DataFrame(
        columns | ({} if cost is None else {"cost": cost * (share - caught) + alarms})
    )


def average_precision(outcomes: Outcomes, ranking: Ranking) -> float:
    """The mean, over the events, of the precision at each one's score."""
    caught, alarms = (side[1:] for side in flagged_weights(outcomes, ranking))
    return float(ranking.events @ ratio(caught, caught + alarms) / ranking.flagged[0, -1])


def kolmogorov_smirnov(ranking: Ranking) -> float:
    if not ranking.flagged[:, -1].all():
        return np.nan
    return float(np.abs(np.subtract(*ranking.flagged_shares)).max())


def gains(outcomes: Outcomes, ranking: Ranking) -> pl.DataFrame:
    """Tenths of the rows, highest scores first. Tied rows share their events evenly."""
    events, others = flagged_weights(outcomes, ranking)
    rows = events[-1] + others[-1]
    marks, passed = np.arange(1, BINS + 1) / BINS, (events + others) / rows
    captured = np.interp(marks, passed, ranking.flagged_shares[0])
    lift = np.diff(captured, prepend=0) * BINS
    return pl.DataFrame(
        {
            "decile": np.arange(1, BINS + 1),
            "lowest_score": ranking.scores[passed[1:].searchsorted(marks - 1e-12)],
            "event_rate": lift * events[-1] / rows,
            "lift": lift,
            "captured": captured,
        }
    )


def calibration_bins(
    outcomes: Outcomes, ranking: Ranking, own_rows: bool
) -> tuple[pl.DataFrame, HosmerLemeshow | None]:
    """Predicted against observed risk by tenths of the rows seen, ties together."""
    proba, weights = ranking.scores[::-1], (ranking.events + ranking.others)[::-1]
    starts = tenth_starts(weights, min(outcomes.case_weights.min(), outcomes.weights.min()))
    bins = np.repeat(np.arange(len(starts))[::-1], np.diff(starts, append=len(proba))[::-1])
    sides, shift = [outcomes.event, 1 - outcomes.event], outcomes.log_odds_shift
    counts, case_weights = (t[sides] for t in outcomes.tally(bins[ranking.ranks], len(starts)))
    rows, observed = counts.sum(axis=0), counts[0]
    expected = np.add.reduceat(weights * shifted(proba, -shift), starts)
    rates = [Rate.weighted(*pair, shift) for pair in zip(counts.T, case_weights.T, strict=True)]
    curve = pl.DataFrame({"rows": rows, "predicted": shifted(expected / rows, shift)}).hstack(
        pl.DataFrame(np.array(rates), ["observed", "low", "high"], orient="row")
    )
    expects = np.array([expected, rows - expected]) / outcomes.case_weights[sides, None]
    # A bin's few sampled events have often missed the heavy ones, so their class sets a floor.
    case_weights = np.maximum(case_weights, outcomes.case_weights[sides, None])
    variances = rows * residual_variance(expected / rows, case_weights)
    return curve, hosmer_lemeshow(observed - expected, variances, expects, own_rows)
