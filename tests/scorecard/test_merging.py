from itertools import combinations

import numpy as np
import pytest
from scipy.stats import binom

from karar.models.scorecard.merging import (
    CELLS,
    CUT_COST,
    FIRST_CUT_COST,
    Merging,
    even_starts,
    weight_of_evidence,
)


def worth(counts, starts, least, monotonic):
    bins = np.add.reduceat(counts, [0, *starts], axis=1)
    rates = bins[1] / bins.sum(axis=0)
    steps = np.diff([rates, -weight_of_evidence(bins, counts.sum(axis=1))])
    if bins.sum(axis=0).min() < least or (monotonic and not (steps > 0).all() | (steps < 0).all()):
        return -np.inf
    by_cell = rates[np.searchsorted(starts, np.arange(counts.shape[1]), side="right")]
    cost = FIRST_CUT_COST + CUT_COST * (len(starts) - 1) if starts else 0
    return binom.logpmf(counts[1], counts.sum(axis=0), by_cell).sum() - cost


@pytest.mark.parametrize("monotonic", [True, False])
@pytest.mark.parametrize("seed", range(10))
def test_no_other_merger_is_better(seed, monotonic):
    counts = np.random.default_rng(seed).integers(1, 30, (2, 8)).astype(float)
    found = Merging(counts.sum(axis=1), 4, 40).best(counts, monotonic)
    every = (starts for cuts in range(4) for starts in combinations(range(1, 8), cuts))
    best = max(worth(counts, starts, 40, monotonic) for starts in every)
    assert worth(counts, found.starts, 40, monotonic) == pytest.approx(best)
    assert found.gain == pytest.approx(best - worth(counts, [], 40, monotonic))


def test_cells_are_even_and_a_heavy_value_stands_alone():
    assert set(np.diff(even_starts(np.ones(10 * CELLS)))) == {10}
    weights = np.ones(1000)
    weights[500] = 1000
    assert {500, 501} <= set(even_starts(weights))
