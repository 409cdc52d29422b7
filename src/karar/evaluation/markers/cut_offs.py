"""Where to cut a marker, and how the test then performs."""

import math
from statistics import NormalDist

import numpy as np

from karar.evaluation.metrics.auc import Ranking
from karar.evaluation.metrics.outcomes import Outcomes
from karar.evaluation.metrics.rates import FEWEST_IN_CELL, Rate, binary_rates, cautious_tally
from karar.models.contrast import Z_95
from karar.numerics.arrays import Flags, Floats

_ROUNDING = 1e-12
_CLEARANCE = 1e-6
_Z_99 = NormalDist().inv_cdf(0.995)
_NAMES = ("sensitivity", "specificity", "ppv", "npv", "lr_positive", "lr_negative")


def rank_of_cut_off(ranking: Ranking, min_sensitivity: float | None) -> int:
    """The position of the lowest score that is called positive."""
    sensitivity, alarms = ranking.flagged_shares[:, 1:]
    if min_sensitivity is None:
        merit = (sensitivity - alarms)[:-1]
    else:
        merit = np.where(sensitivity >= min_sensitivity - _ROUNDING, -alarms, -np.inf)
    # Of equally good cut-offs, the last is the most sensitive.
    return int(np.flatnonzero(merit >= merit.max() - _ROUNDING)[-1])


def cut_off_below(ranking: Ranking, rank: int) -> float:
    """The shortest number between this score and the next, so that no case lies on the cut-off.

    Of equally short ones, it is the nearest to the middle.
    """
    scores = ranking.scores
    high = float(scores[rank])
    low = float(scores[rank + 1]) if rank + 1 < len(scores) else 2 * high - float(scores[rank - 1])
    rounded = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 18))
    clear = _CLEARANCE * (high - low)  # 0.2 does not lie above 0.19999999999999996
    return next((x for x in (0.0, *rounded) if low + clear < x < high - clear), high)


def figures_at(outcomes: Outcomes, positive: Flags, is_chosen: bool) -> dict[str, float]:
    """Rates and likelihood ratios, each with the ends of its 95% interval.

    A cut-off that was chosen on these cases is flattered: plain intervals lie above the true
    sensitivity one time in nine. So the unfavourable end is that of a 99% interval.
    """
    found = _figures(outcomes, positive, 1.0)
    if not is_chosen:
        return found
    wide = _figures(outcomes, positive, (_Z_99 / Z_95) ** 2)
    ends = (name + ("_high" if name == "lr_negative" else "_low") for name in _NAMES)
    return found | {end: wide[end] for end in ends}


def _figures(outcomes: Outcomes, positive: Flags, widening: float) -> dict[str, float]:
    sides = [outcomes.event, 1 - outcomes.event]
    rates = binary_rates(outcomes, np.where(positive, *sides), widening)
    weights, case_weights = (
        table[sides] for table in cautious_tally(outcomes, positive.astype(int))
    )
    found: dict[str, tuple[float, ...]] = {**rates}
    found["lr_positive"] = _likelihood_ratio(weights, widening * case_weights, 1)
    found["lr_negative"] = _likelihood_ratio(weights, widening * case_weights, 0)
    return {
        name + end: value
        for name in _NAMES
        for end, value in zip(("", "_low", "_high"), found[name], strict=True)
    }


def _likelihood_ratio(weights: Floats, case_weights: Floats, result: int) -> tuple[float, ...]:
    """The tables are events and others × negative and positive. The interval is on the log scale.

    A share s of a hits and b misses has var(log s) = (1 − s)² (1 / a + 1 / b). With counts, that is
    Simel's 1 / a − 1 / (a + b).
    """
    totals, squares = weights.sum(axis=1), weights * case_weights
    shares = weights[:, result] / totals
    if not shares.all():
        return (0.0 if shares[1] else math.inf if shares[0] else math.nan), math.nan, math.nan
    if (weights / case_weights).min() < FEWEST_IN_CELL:  # that variance is 0 for 5 events of 5
        cells = [result, 1 - result]
        events, others = map(Rate.weighted, weights[:, cells], case_weights[:, cells])
        return events.against(others)
    variances = squares[:, result] * (1 - shares) ** 2 + squares[:, 1 - result] * shares**2
    margin = Z_95 * math.sqrt((variances / weights[:, result] ** 2).sum())
    return tuple((shares[0] / shares[1] * np.exp([0, -margin, margin])).tolist())
