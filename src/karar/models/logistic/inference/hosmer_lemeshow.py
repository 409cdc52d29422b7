"""Hosmer and Lemeshow's test: observed against expected events, by tenths of the risk."""

from typing import NamedTuple

import numpy as np

from karar.models.contrast import chi_squared_tail
from karar.numerics.arrays import Floats, Ints

BINS = 10
MAX_EXCESS_VARIANCE = 6


class HosmerLemeshow(NamedTuple):
    statistic: float
    df: int
    p_value: float


def tenth_starts(weights: Floats, one_case: float) -> Ints:
    """Among the distinct risks, lowest first. A bin ends at R's default quantile."""
    last = weights.sum() - one_case
    edges = weights.cumsum().searchsorted(last * np.arange(1, BINS) / BINS, side="right")
    return np.union1d([0], edges[edges + 1 < len(weights)] + 1)


def hosmer_lemeshow(
    excess: Floats, variances: Floats, expected_cases: Floats, own_rows: bool
) -> HosmerLemeshow | None:
    """From each bin's observed less expected events, and the cases it expects of each class.

    It loses two degrees of freedom on the rows that a model was fitted on. There is no test where
    the bins expect too few cases for χ².
    """
    df = len(excess) - 2 * own_rows
    # A bin that expects E cases of its rarer class adds about 1 / E to the statistic's variance.
    if df < 1 or (1 / np.maximum(expected_cases.min(axis=0), 1e-9)).sum() > MAX_EXCESS_VARIANCE:
        return None
    statistic = float((excess**2 / np.maximum(variances, np.finfo(float).eps)).sum())
    return HosmerLemeshow(statistic, df, chi_squared_tail(statistic, df))
