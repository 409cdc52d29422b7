"""P-values that allow for how many tests were made."""

import numpy as np

from karar.numerics.arrays import Floats


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment of those that are known."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
