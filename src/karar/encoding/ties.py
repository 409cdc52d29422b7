"""Which scores are equal: 0.7 − 0.4 is 0.5 − 0.2, though their last bits differ."""

import numpy as np

from karar.numerics.arrays import Flags, Floats, Ints

ROUNDING = 1e-11  # of a score's size: what a difference of two five-digit readings can be off by
NEAR_ZERO, CLEAR_OF_ZERO = 1e-14, 1e-6  # of the largest score


def distinct_scores(score: Floats) -> tuple[Floats, Ints]:
    """From highest to lowest, and each row's position among them.

    The lowest of several equal scores stands for them, so `score >= it` holds for all.
    """
    negated, ranks = np.unique(-score, return_inverse=True)
    values = -negated
    if len(values) < 3 or not (same := _same_as_next(values)).any():
        return values, ranks
    return values[np.append(~same, True)], np.append(0, (~same).cumsum())[ranks]


def _same_as_next(values: Floats) -> Flags:
    with np.errstate(invalid="ignore", over="ignore"):
        gaps, span = -np.diff(values), values[0] - values[-1]
    if not np.isfinite(span):
        return np.zeros(len(gaps), bool)
    if values[-1] >= 0 and values[0] <= 1:  # risks of 1e-20 and 1e-30 differ, and so near 1
        return gaps <= ROUNDING * np.minimum(values, 1 - values)[1:]
    sizes = np.abs(values)
    same = gaps <= ROUNDING * np.minimum(sizes[1:], span)
    # 0.1 + 0.2 − 0.3 is 0, unless the scores run through every order of magnitude down to it.
    is_zero = sizes <= NEAR_ZERO * sizes.max()
    if is_zero.sum() > 1 and (~is_zero).sum() > 1:
        same |= is_zero[1:] & is_zero[:-1] & (sizes[~is_zero].min() > CLEAR_OF_ZERO * sizes.max())
    return same
