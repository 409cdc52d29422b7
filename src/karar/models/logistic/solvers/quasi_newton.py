"""L-BFGS needs gradients only, so it spares Hessians on long tables and avoids them on wide."""

from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np

from karar.models.lbfgs import Pair, inverse_times
from karar.models.logistic.solvers.objective import Objective, Point
from karar.models.logistic.solvers.steps import Solve, bounded_search, line_search
from karar.numerics.arrays import Floats

MEMORY = 12
MAX_REFINEMENTS = 25
MAX_WIDE_STEPS = 10_000


def refined(
    objective: Objective, point: Point, solve: Solve, tolerance: float
) -> tuple[Floats, list[float]]:
    """Step from a point with a Hessian that is nearly right, until a Newton step should be tiny.

    Returns the parameters, and the objective's values on the way.
    """
    pairs: deque[Pair] = deque(maxlen=MAX_REFINEMENTS)
    values, last_change = [point.value], 0.0
    for _ in range(MAX_REFINEMENTS):
        step = -inverse_times(point.gradient, pairs, solve)
        change = objective.change(point.theta, step)
        # The step after this one should shrink by as much again.
        if change * min(2 * change, last_change) <= tolerance * last_change and last_change:
            return point.theta + step, values
        trial = bounded_search(objective, point, step, second_order=False)
        if trial is None:
            break
        pairs.extend(_pair(point, trial))
        point, last_change = trial, change
        values.append(point.value)
    return point.theta, values


def wide_minimum(
    objective: Objective, point: Point, gradient_tolerance: float
) -> tuple[Point, bool, list[float]]:
    """Minimise with no Hessian at all, and say whether that converged.

    Under a lasso, each step stays in one orthant (Andrew and Gao's OWL-QN), so zeros are exact.
    """
    l1 = objective.penalty.l1
    pairs, values = deque[Pair](maxlen=MEMORY), [point.value]
    while len(values) <= MAX_WIDE_STEPS:
        slope = point.gradient if l1 is None else steepest_slope(point, l1)
        if np.abs(slope).max() <= gradient_tolerance:
            return point, True, values
        if l1 is None:
            trial = line_search(objective, point, _wide_step(slope, pairs), second_order=False)
        else:
            trial = _orthant_search(objective, point, slope, pairs, l1)
        if trial is None and not pairs:
            break
        if trial is None:
            pairs.clear()
            continue
        pairs.extend(_pair(point, trial))
        point = trial
        values.append(point.value)
    return point, False, values


def _orthant_search(
    objective: Objective, point: Point, slope: Floats, pairs: Iterable[Pair], l1: Floats
) -> Point | None:
    """Step in the parameters that are off zero or pulled from it, using their curvature alone."""
    moving = np.flatnonzero((point.theta != 0) | (slope != 0))
    within = [(s[moving], y[moving]) for s, y, _ in pairs]
    usable = [
        (s, y, 1 / float(s @ y))
        for s, y in within
        if s @ y > 1e-10 * (y @ y) ** 0.5 * (s @ s) ** 0.5
    ]
    step = np.zeros_like(slope)
    step[moving] = _wide_step(slope[moving], usable)
    signs = np.where(point.theta != 0, np.sign(point.theta), -np.sign(slope))

    def project(theta: Floats) -> Floats:
        return np.where((theta * signs > 0) | (l1 == 0), theta, 0.0)

    return line_search(objective, point, step, second_order=False, project=project)


def steepest_slope(point: Point, l1: Floats) -> Floats:
    """The subgradient of least size."""
    at_zero = np.sign(point.gradient) * np.maximum(np.abs(point.gradient) - l1, 0)
    return np.where(point.theta == 0, at_zero, point.gradient + l1 * np.sign(point.theta))


def _wide_step(slope: Floats, pairs: Sequence[Pair]) -> Floats:
    if not pairs:
        return -slope / np.linalg.norm(slope)
    _, y, rho = pairs[-1]
    return -inverse_times(slope, pairs, lambda vector: vector / (rho * (y @ y)))


def _pair(point: Point, trial: Point) -> list[Pair]:
    s, y = trial.theta - point.theta, trial.gradient - point.gradient
    return [(s, y, 1 / float(s @ y))] if s @ y > 1e-300 else []
