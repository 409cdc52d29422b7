"""Choose a penalty's strength by how well each strength predicts rows that it has not seen."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from karar.encoding.block import Block
from karar.models.design import sandwiched
from karar.models.logistic.solvers.newton import newton
from karar.models.logistic.solvers.problem import Problem
from karar.models.logistic.solvers.working_set import penalised_minimum
from karar.numerics.arrays import Floats

FOLDS = 5
PATIENCE = 3  # strengths past the best, before the search ends
RIDGE_RATIO, LASSO_RATIO = 10**-0.5, 10**-0.2
RIDGE_RANGE, LASSO_RANGE = 1e-10, 1e-5
PATH_TOLERANCE = 1e-2
FOLD_TOLERANCE = 1e-2  # on the mean gradient, relative to the strength
FOLD_STEP = 0.1  # the bound on the last Newton step, which is still taken
TIE = 1e-7  # of the loss; a weaker penalty must gain more than this

# From a strength to its held-out loss and its fitted parameters. Each call starts from the last.
Trial = Callable[[float], tuple[float, Floats]]


def best_strength(problem: Problem, l1_ratio: float) -> tuple[float, Floats]:
    """Walk from a strong penalty to weaker ones. Returns the best, and parameters near its own."""
    # With more terms than rows, leaving one out changes which terms a lasso keeps, and the
    # approximation, which holds them fixed, can favour a penalty that is far too weak.
    crowded = l1_ratio and len(problem.coordinates) > problem.training.statistics.rows
    by_folds = problem.is_wide or crowded or problem.training.cohort.subject
    trial = (_cross_validation if by_folds else _leave_one_out)(problem, l1_ratio)
    best, least, since_best = (1.0, problem.null), np.inf, 0
    for strength in _strengths(problem, l1_ratio):
        loss, theta = trial(strength)
        since_best += 1
        if loss < least * (1 - TIE):
            best, least, since_best = (strength, theta), loss, 0
        elif since_best >= PATIENCE * (2 if l1_ratio and not problem.is_wide else 1):
            break
    return best


def _strengths(problem: Problem, l1_ratio: float) -> Iterator[float]:
    if not l1_ratio:
        strongest, ratio, span = 100.0, RIDGE_RATIO, RIDGE_RANGE
    else:  # Start where the lasso leaves every slope at zero.
        pull = problem.objective.at(problem.null, second_order=False).gradient[problem.is_slope]
        strongest = np.abs(pull).max(initial=1e-9) / problem.training.statistics.total_weight
        strongest *= (1 + 1e-6) / max(l1_ratio, 0.01)
        ratio, span = LASSO_RATIO, LASSO_RANGE
    for step in range(round(np.log(span) / np.log(ratio)) + 1):
        yield float(strongest * ratio**step)


def _leave_one_out(problem: Problem, l1_ratio: float) -> Trial:
    """Approximate, from one fit. It needs no folds, so it does not depend on the rows' order."""
    likelihood, basis, theta = problem.likelihood, problem.objective.basis, problem.null
    # One case is left out: a unit of a frequency weight, but all of a sampled row.
    most = np.inf if problem.training.weight_kind == "sampling" else 1.0

    def trial(strength: float) -> tuple[float, Floats]:
        nonlocal theta
        objective = problem.objective.with_penalty(problem.elastic_net(strength, l1_ratio))
        solution = newton(objective, theta, tolerance=PATH_TOLERANCE)
        theta, hessian = solution.theta, solution.point.hessian
        assert hessian is not None
        active = np.flatnonzero((theta != 0) | ~problem.is_slope | (not l1_ratio))
        hessian = hessian[np.ix_(active, active)]
        # The lasso may hold equal columns at once, which leaves its Hessian singular.
        inverse = np.linalg.inv(hessian + np.diag(1e-10 * hessian.diagonal() + 1e-300))
        lowers = likelihood.lowers(sandwiched(inverse, basis[:, active].T))
        step = partial(likelihood.left_out_loss, basis @ theta, lowers, most)
        return objective.rows.total(step), theta

    return trial


def _cross_validation(problem: Problem, l1_ratio: float) -> Trial:
    """It needs no Hessian, which on wide tables is out of reach, and it keeps subjects whole."""
    objective, share = problem.objective, (FOLDS - 1) / FOLDS
    starts = [problem.null] * FOLDS
    folds = [
        [
            replace(objective, rows=objective.rows.map(partial(_fold, k, held)))
            for held in (False, True)
        ]
        for k in range(FOLDS)
    ]

    def trial(strength: float) -> tuple[float, Floats]:
        penalty, loss = problem.elastic_net(strength * share, l1_ratio), 0.0
        tolerance = min(FOLD_TOLERANCE * strength, 1e-4) * problem.training.statistics.total_weight
        for k, (fitted, held_out) in enumerate(folds):
            starts[k] = penalised_minimum(
                fitted.with_penalty(penalty), starts[k], tolerance, FOLD_STEP
            )[0].theta
            loss += held_out.at(starts[k], second_order=False).loss
        return loss, starts[0]

    return trial


def _fold(fold: int, held_out: bool, block: Block) -> Block:
    """Zero weights pick the rows, so no fold copies them. Fibonacci hashing spreads them evenly."""
    folds = (block.positions * 0.6180339887498949 % 1 * FOLDS).astype(int)
    if block.clusters is not None:
        folds = block.clusters % FOLDS
    return block.reweighted(((folds == fold) == held_out).astype(float))
