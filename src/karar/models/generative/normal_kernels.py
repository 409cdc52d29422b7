"""The E and M steps of normal components. Results with a value for each row are k × rows.

A tile holds 128 rows column by column, so that the lanes run over rows and none is wasted on a
narrow table. Each component measures from its own mean: one product of shared quadratic features
takes fewer operations, but loses its digits on clusters that are far apart.
"""

import numpy as np

from karar.numerics.arrays import CACHE_LINE, Floats, aligned_zeros, read_only
from karar.numerics.elementary import exp_of_negative, log_of_positive
from karar.numerics.jit import kernel, subroutine
from karar.numerics.simd import LANES, add_to, load, padded, splat, store, unless_nan

TILE = 128


def log_densities(values: Floats, means: Floats, whiteners: Floats, peaks: Floats) -> Floats:
    """peak − ½‖W(x − μ)‖², which is NaN for a row with a missing value."""
    out = np.empty((len(means), len(values)))
    tiles = (_tile(means.shape[1]), _tile(means.shape[1]), _tile(1))
    _log_densities(read_only(values, float), read_only(means, float), whiteners, peaks, *tiles, out)
    return out


def moments(values: Floats, means: Floats, shares: Floats) -> Floats:
    """Σ share · zzᵀ for z = (x − μ, 1), in the lower triangle. Incomplete rows must weigh 0."""
    count, width = means.shape
    size = padded(width + 1, 4)  # whole corners of `_add_products`
    lanes = np.zeros((count, size, size * LANES))
    _add_moments(read_only(values, float), means, shares, _tile(width), _tile(size), lanes)
    return (lanes.reshape(count, size, size, LANES) @ np.ones(LANES))[:, : width + 1, : width + 1]


def posteriors(scores: Floats, weights: Floats) -> float:
    """Turn log(prior · density) into weight · posterior, in place; give the log-likelihood."""
    return _posteriors(scores, weights, np.empty(2 * TILE), np.empty(2 * TILE))


def _tile(rows: int) -> Floats:
    """Each row starts on a cache line, and has one to spare so that rows fall in different sets."""
    return aligned_zeros((rows, TILE + CACHE_LINE // 8))


@subroutine
def _transpose(values: Floats, start: int, columns: Floats) -> int:
    rows = min(TILE, len(values) - start)
    for j in range(len(columns)):
        for i in range(rows):
            columns[j, i] = values[np.uint64(start + i), j]
    return rows


@kernel
def _log_densities(
    values: Floats,
    means: Floats,
    whiteners: Floats,
    peaks: Floats,
    columns: Floats,
    deviations: Floats,
    squares: Floats,
    out: Floats,
) -> None:
    for start in range(0, len(values), TILE):
        rows = _transpose(values, start, columns)
        for k in range(len(means)):
            for j in range(len(columns)):
                mean = splat(means[k, j])
                for i in range(0, TILE, LANES):
                    store(deviations, j, i, load(columns, j, i) - mean)
            for i in range(TILE):
                squares[0, i] = 0.0
            _add_squares(deviations, whiteners[k % len(whiteners)], squares)
            scores, peak = out[k, start:], peaks[k]
            for i in range(rows):
                scores[i] = peak - 0.5 * squares[0, i]


@subroutine
def _add_squares(deviations: Floats, whitener: Floats, squares: Floats) -> None:
    """squares += ‖W·d‖², with two rows of W and four registers of the tile at a time."""
    for a in range(0, len(whitener), 2):
        second = min(a + 1, len(whitener) - 1)
        counted = splat(1.0 if second > a else 0.0)
        for i in range(0, TILE, 4 * LANES):
            i1, i2, i3 = i + LANES, i + 2 * LANES, i + 3 * LANES
            y0 = y1 = y2 = y3 = z0 = z1 = z2 = z3 = splat(0.0)
            for b in range(second + 1):
                v, w = splat(whitener[np.uint64(a), b]), splat(whitener[np.uint64(second), b])
                d0, d1 = load(deviations, b, i), load(deviations, b, i1)
                d2, d3 = load(deviations, b, i2), load(deviations, b, i3)
                y0, y1, y2, y3 = y0 + v * d0, y1 + v * d1, y2 + v * d2, y3 + v * d3
                z0, z1, z2, z3 = z0 + w * d0, z1 + w * d1, z2 + w * d2, z3 + w * d3
            add_to(squares, 0, i, y0 * y0 + counted * z0 * z0)
            add_to(squares, 0, i1, y1 * y1 + counted * z1 * z1)
            add_to(squares, 0, i2, y2 * y2 + counted * z2 * z2)
            add_to(squares, 0, i3, y3 * y3 + counted * z3 * z3)


@kernel
def _add_moments(
    values: Floats,
    means: Floats,
    shares: Floats,
    columns: Floats,
    scaled: Floats,
    lanes: Floats,
) -> None:
    width = len(columns)
    for start in range(0, len(values), TILE):
        rows = _transpose(values, start, columns)
        for i in range(rows, TILE):
            scaled[width, i] = 0.0
        for k in range(len(means)):
            weights = shares[k, start:]
            for i in range(rows):
                scaled[width, i] = np.sqrt(weights[i])
            for j in range(width):
                mean = splat(means[k, j])
                for i in range(0, TILE, LANES):
                    x = load(columns, j, i)
                    store(scaled, j, i, unless_nan(x, (x - mean) * load(scaled, width, i)))
            _add_products(scaled, width + 1, lanes[k])


@subroutine
def _add_products(z: Floats, width: int, lanes: Floats) -> None:
    """Add z·zᵀ lane by lane, with a 2 × 4 corner in registers."""
    for a in range(0, width, 2):
        for b in range(0, a + 2, 4):
            p0 = p1 = p2 = p3 = q0 = q1 = q2 = q3 = splat(0.0)
            for i in range(0, TILE, LANES):
                p, q = load(z, a, i), load(z, a + 1, i)
                r, s, t, u = load(z, b, i), load(z, b + 1, i), load(z, b + 2, i), load(z, b + 3, i)
                p0, p1, p2, p3 = p0 + p * r, p1 + p * s, p2 + p * t, p3 + p * u
                q0, q1, q2, q3 = q0 + q * r, q1 + q * s, q2 + q * t, q3 + q * u
            at = b * LANES
            add_to(lanes, a, at, p0)
            add_to(lanes, a, at + LANES, p1)
            add_to(lanes, a, at + 2 * LANES, p2)
            add_to(lanes, a, at + 3 * LANES, p3)
            add_to(lanes, a + 1, at, q0)
            add_to(lanes, a + 1, at + LANES, q1)
            add_to(lanes, a + 1, at + 2 * LANES, q2)
            add_to(lanes, a + 1, at + 3 * LANES, q3)


@kernel
def _posteriors(scores: Floats, weights: Floats, tops: Floats, totals: Floats) -> float:
    log_likelihood = 0.0
    for start in range(0, len(weights), len(tops)):
        rows = min(len(tops), len(weights) - start)
        for i in range(rows):
            tops[i], totals[i] = -np.inf, 0.0
        for k in range(len(scores)):
            part = scores[k, start:]
            for i in range(rows):
                tops[i] = part[i] if part[i] > tops[i] else tops[i]
        for k in range(len(scores)):
            part = scores[k, start:]
            for i in range(rows):
                part[i] = exp_of_negative(part[i] - tops[i])
                totals[i] += part[i]
        weight = weights[start:]
        for i in range(rows):
            log_likelihood += weight[i] * (tops[i] + log_of_positive(totals[i]))
            totals[i] = weight[i] / totals[i]
        for k in range(len(scores)):
            part = scores[k, start:]
            for i in range(rows):
                part[i] *= totals[i]
    return log_likelihood
