"""McNemar's test: whether two tests of the same cases are positive equally often."""

import math

import numpy as np
from scipy.special import bdtr

from karar.evaluation.metrics.outcomes import Outcomes
from karar.models.contrast import chi_squared_tail
from karar.numerics.arrays import Flags

FEWEST_FOR_CHI_SQUARED = 25  # discordant cases, as in SPSS


def mcnemar(outcomes: Outcomes, first: Flags, second: Flags) -> float:
    """Exact for few discordant cases, and else with Edwards's correction, as R's `mcnemar.test`.

    Sampled rows or a subject's rows are draws whose differences have the variance Σ d².
    """
    differences = outcomes.weights * (first * 1.0 - second)
    b, c = differences.clip(0).sum(), -differences.clip(None, 0).sum()
    if not b + c:
        return math.nan
    if outcomes.groups is not None or outcomes.weight_kind == "sampling":
        draws = (
            differences if outcomes.groups is None else np.bincount(outcomes.groups, differences)
        )
        return chi_squared_tail((b - c) ** 2 / (draws @ draws), 1) if draws.any() else 1.0
    if b + c < FEWEST_FOR_CHI_SQUARED:
        return min(2 * float(bdtr(round(min(b, c)), round(b + c), 0.5)), 1.0)
    return chi_squared_tail(max(abs(b - c) - 1, 0) ** 2 / (b + c), 1)
