"""Normal rows with gaps (NaN), by the precision matrix P.

With m the missing cells and o the others, the deviations d = x − μ have the conditional mean
E[dₘ] = −Pₘₘ⁻¹ Pₘₒ dₒ and covariance Pₘₘ⁻¹. Filled in so, dᵀPd is the squared distance of the
observed cells alone, and log det Σₒₒ = log det Σ + log det Pₘₘ.
"""

import math
from typing import NamedTuple

import numpy as np

from karar.numerics.arrays import Floats, Ints, read_only
from karar.numerics.jit import kernel, subroutine

LOG_2PI = math.log(2 * math.pi)


class _Room(NamedTuple):
    gaps: Ints
    pulls: Floats  # Pₘₒ dₒ
    inverse: Floats  # Pₘₘ⁻¹
    deviations: Floats


def marginals(values: Floats, means: Floats, precisions: Floats) -> tuple[Floats, Floats]:
    """The squared distances, and how much the gaps raise each density's peak; classes × rows."""
    squares, lifts = np.zeros((2, len(means), len(values)))
    values, room = read_only(values, float), _room(means.shape[1])
    for k, mean in enumerate(means):
        _marginals(values, mean, precisions[k % len(precisions)], room, squares[k], lifts[k])
    return squares, lifts


def expected_moments(values: Floats, means: Floats, precisions: Floats, shares: Floats) -> Floats:
    """Σ share · E[zzᵀ] for z = (d, 1), in the lower triangle, for each class."""
    width = means.shape[1]
    moments = np.zeros((len(means), width + 1, width + 1))
    values, room = read_only(values, float), _room(width)
    for k, mean in enumerate(means):
        precision, weights = precisions[k % len(precisions)], read_only(shares[k], float)
        _add_moments(values, mean, precision, weights, room, moments[k])
    return moments


def _room(width: int) -> _Room:
    inverse = np.zeros((width, width))
    return _Room(np.zeros(width, np.int64), np.zeros(width), inverse, np.ones(width + 1))


@subroutine
def _complete(row: Floats, mean: Floats, precision: Floats, room: _Room) -> tuple[int, float]:
    """Fill the room for one row. Gives the number of gaps, and log det Pₘₘ."""
    gaps, pulls, inverse, deviations = room
    count, log_determinant = 0, 0.0
    for j in range(len(row)):
        deviations[j] = row[j] - mean[j]
        if np.isnan(row[j]):
            deviations[j], gaps[count] = 0.0, j
            count += 1
    for a in range(count):
        pulls[a] = 0.0
        for j in range(len(row)):
            pulls[a] += precision[gaps[a], j] * deviations[j]
        for b in range(count):
            inverse[a, b] = precision[gaps[a], gaps[b]]
    for a in range(count):  # Gauss and Jordan's elimination, in place
        pivot, inverse[a, a] = inverse[a, a], 1.0
        log_determinant += math.log(pivot)
        for c in range(count):
            inverse[a, c] /= pivot
        for b in range(count):
            if b != a:
                factor, inverse[b, a] = inverse[b, a], 0.0
                for c in range(count):
                    inverse[b, c] -= factor * inverse[a, c]
    for a in range(count):
        for b in range(count):
            deviations[gaps[a]] -= inverse[a, b] * pulls[b]
    return count, log_determinant


@kernel
def _marginals(
    values: Floats, mean: Floats, precision: Floats, room: _Room, squares: Floats, lifts: Floats
) -> None:
    deviations = room.deviations
    for i in range(len(values)):
        count, log_determinant = _complete(values[i], mean, precision, room)
        square = 0.0
        for a in range(len(mean)):
            for b in range(len(mean)):
                square += deviations[a] * precision[a, b] * deviations[b]
        squares[i], lifts[i] = square, (count * LOG_2PI - log_determinant) / 2


@kernel
def _add_moments(
    values: Floats, mean: Floats, precision: Floats, shares: Floats, room: _Room, moments: Floats
) -> None:
    gaps, _, inverse, deviations = room
    for i in range(len(values)):
        count, _ = _complete(values[i], mean, precision, room)
        for a in range(len(deviations)):
            for b in range(a + 1):
                moments[a, b] += shares[i] * deviations[a] * deviations[b]
        for a in range(count):
            for b in range(a + 1):
                moments[gaps[a], gaps[b]] += shares[i] * inverse[a, b]
