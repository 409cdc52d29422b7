"""Columns as factors of a likelihood, independent within a class. A gap is skipped.

Tables of levels are classes × codes, laid out by `Blueprint.code_starts`. Scores and shares are
classes × rows.
"""

import numpy as np

from karar.numerics.arrays import Flags, Floats, Ints, ratio
from karar.numerics.jit import kernel
from karar.numerics.simd import (
    LANES,
    add_to,
    lane_sum,
    load,
    load_padded,
    padded,
    prefetch,
    splat,
    unless_nan,
)
from karar.numerics.tiles import ROWS_AHEAD, TILE


def are_levels(code_starts: Ints) -> Flags:
    """False at each category's last two codes, which stand for a gap and an unseen level."""
    flags = np.ones(code_starts[-1], bool)
    flags[code_starts[1:] - 1] = flags[code_starts[1:] - 2] = False
    return flags


def level_shares(counts: Floats, code_starts: Ints, laplace: float = 0.0) -> Floats:
    """(count + laplace) / (the class's count + laplace · levels), and 1 for a skipped cell.

    A class with nothing to count takes the shares of all classes together.
    """
    if not counts.size:
        return counts
    known, sizes = are_levels(code_starts), np.diff(code_starts)
    smoothed = (counts + laplace) * known
    totals = np.repeat(np.add.reduceat(smoothed, code_starts[:-1], axis=1), sizes, axis=1)
    overall = ratio(smoothed.sum(axis=0), totals.sum(axis=0))
    return np.where(known, np.where(totals > 0, ratio(smoothed, totals), overall), 1.0)


@kernel
def add_levels(codes: Ints, code_starts: Ints, table: Floats, scores: Floats) -> None:
    """scores[k, i] += table[k, code], for each of row i's codes."""
    for i in range(len(codes)):
        for k in range(len(table)):
            total = 0.0
            for j in range(codes.shape[1]):
                total += table[k, code_starts[j] + codes[i, j]]
            scores[k, i] += total


@kernel
def count_levels(codes: Ints, code_starts: Ints, shares: Floats, counts: Floats) -> None:
    """counts[k, code] += shares[k, i], for each of row i's codes."""
    for i in range(len(codes)):
        for k in range(len(counts)):
            share = shares[k, i]
            for j in range(codes.shape[1]):
                counts[k, code_starts[j] + codes[i, j]] += share


def add_bells(
    values: Floats, means: Floats, deviations: Floats, peaks: Floats, scores: Floats
) -> None:
    """scores[k, i] += Σⱼ peak − ½((x − mean) / deviation)²"""
    if means.size:
        _add_bells(values, _padded(means), _padded(0.5**0.5 / deviations), _padded(peaks), scores)


def powers(values: Floats, means: Floats, shares: Floats) -> Floats:
    """Σ share · (x − mean)ᵐ for m = 0, 1, 2: 3 × classes × numbers."""
    sums = np.zeros((3, len(means), padded(means.shape[1])))
    if means.size:
        _add_powers(values, _padded(means), shares, *sums)
    return sums[:, :, : means.shape[1]]


def _padded(table: Floats) -> Floats:
    wider = np.zeros((len(table), padded(table.shape[1])))
    wider[:, : table.shape[1]] = table
    return wider


@kernel
def _add_bells(
    values: Floats, means: Floats, scales: Floats, peaks: Floats, scores: Floats
) -> None:
    """Two rows at a time, which halves the reads of the tables."""
    for i in range(0, len(values), 2):
        other = min(i + 1, len(values) - 1)
        for j in range(0, 2 * values.shape[1], 2 * LANES):
            prefetch(values, i + ROWS_AHEAD, j)
        for k in range(len(means)):
            first = second = splat(0.0)
            for j in range(0, values.shape[1], LANES):
                mean, scale, peak = load(means, k, j), load(scales, k, j), load(peaks, k, j)
                x, y = load_padded(values, i, j), load_padded(values, other, j)
                u, v = (x - mean) * scale, (y - mean) * scale
                first += unless_nan(x, peak - u * u)
                second += unless_nan(y, peak - v * v)
            scores[k, i] += lane_sum(first)
            if other > i:
                scores[k, other] += lane_sum(second)


@kernel
def _add_powers(
    values: Floats, means: Floats, shares: Floats, zeroth: Floats, first: Floats, second: Floats
) -> None:
    for start in range(0, len(values), TILE):
        for k in range(len(means)):
            for j in range(0, values.shape[1], LANES):
                mean = load(means, k, j)
                present = linear = square = splat(0.0)
                for i in range(start, min(start + TILE, len(values))):
                    x, share = load_padded(values, i, j), splat(shares[k, np.uint64(i)])
                    deviation = unless_nan(x, x - mean)
                    present += unless_nan(x, share)
                    linear += share * deviation
                    square += share * deviation * deviation
                add_to(zeroth, k, j, present)
                add_to(first, k, j, linear)
                add_to(second, k, j, square)
