"""The optimum of a wide table. A lasso keeps few terms, so Newton's method on those is quick."""

from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np

from karar.encoding.block import Block
from karar.models.design import as_dense
from karar.models.logistic.likelihoods.multinomial import Multinomial
from karar.models.logistic.solvers.newton import newton
from karar.models.logistic.solvers.objective import Objective, Point
from karar.models.logistic.solvers.penalties import ElasticNet
from karar.models.logistic.solvers.quasi_newton import steepest_slope, wide_minimum
from karar.models.slots import Slots
from karar.numerics.arrays import Floats, Ints

MAX_WORKING_SET = 400  # parameters; and slots for codes, all of which are in every Hessian
CANDIDATES = 60  # the terms at zero that join in each round, the most strongly pulled first
MAX_ROUNDS, MAX_STEPS = 10, 30


def penalised_minimum(
    objective: Objective,
    start: Floats,
    gradient_tolerance: float,
    step_tolerance: float | None = None,
) -> tuple[Point, bool, list[float]]:
    """As `wide_minimum`, which has the last word: it checks the gradient of every term."""
    likelihood, l1 = objective.likelihood, objective.penalty.l1
    point = objective.at(start, second_order=False)
    if l1 is None or not _has_small_hessians(likelihood):
        return wide_minimum(objective, point, gradient_tolerance)
    for _ in range(MAX_ROUNDS):
        if np.abs(steepest_slope(point, l1)).max() <= gradient_tolerance:
            break
        is_active = (point.theta != 0) | (l1 == 0)
        pulls = np.where(is_active, np.inf, np.abs(point.gradient) - l1)
        chosen = np.sort(np.argsort(-pulls)[: is_active.sum() + CANDIDATES])
        if len(chosen) > MAX_WORKING_SET:
            break
        found = newton(_among(objective, chosen), point.theta[chosen], MAX_STEPS, step_tolerance)
        theta = np.zeros(len(start))
        theta[chosen] = found.theta
        point = objective.at(theta, second_order=False)
        if not found.converged:
            break
    return wide_minimum(objective, point, gradient_tolerance)


def _has_small_hessians(likelihood: object) -> bool:
    if not isinstance(likelihood, Multinomial):
        return False
    codes, words = likelihood.slots.codes, likelihood.slots.words
    size = (codes.stop - codes.start) * likelihood.scores
    return size <= MAX_WORKING_SET and words.start == words.stop and likelihood.scores <= 2


def _among(objective: Objective, parameters: Ints) -> Objective:
    """With all other parameters at zero, on rows without the numbers that only those read."""
    likelihood, penalty = copy(objective.likelihood), objective.penalty
    assert isinstance(likelihood, Multinomial) and isinstance(penalty, ElasticNet)
    assert penalty.l1 is not None
    whole = likelihood.slots
    basis = as_dense(objective.basis[:, parameters]).reshape(likelihood.scores, whole.size, -1)
    numbers = np.flatnonzero(basis[:, whole.numbers].any(axis=(0, 2)))
    starts = np.append(whole.first_slots, whole.codes.stop).astype(int) - whole.codes.start
    slots = likelihood.slots = Slots(whole.centres[0, numbers], starts)
    kept = np.zeros((likelihood.scores, slots.size, len(parameters)))
    kept[:, : slots.one + 1] = basis[:, [*numbers, whole.one]]
    kept[:, slots.codes] = basis[:, whole.codes]
    return replace(
        objective,
        likelihood=likelihood,
        rows=objective.rows.changed(partial(_with_numbers, numbers)),
        basis=kept.reshape(-1, len(parameters)),
        radii=objective.radii[parameters],
        penalty=ElasticNet(penalty.l2[parameters], penalty.l1[parameters]),
    )


def _with_numbers(numbers: Ints, block: Block) -> Block:
    return replace(block, numbers=block.numbers.take(numbers, axis=1))
