"""Which estimate a problem gets: maximum likelihood where that exists, or the one asked for."""

from dataclasses import dataclass, replace

import numpy as np

from karar.messages import note
from karar.messages.logistic import (
    DescentNotConverged,
    DescentSeparation,
    NotConverged,
    OrdinalSeparation,
    Separation,
)
from karar.models.design import as_dense
from karar.models.logistic.descent import descend
from karar.models.logistic.model import Method
from karar.models.logistic.multinomial import Multinomial
from karar.models.logistic.newton import Solution, is_costly
from karar.models.logistic.objective import Objective, Penalty
from karar.models.logistic.penalties import ElasticNet, Jeffreys
from karar.models.logistic.problem import Problem
from karar.models.logistic.separation import (
    is_proved_finite,
    separating_terms,
    terms_that_split_a_class,
)
from karar.models.logistic.settings import Settings
from karar.models.logistic.strength import best_strength
from karar.numerics.arrays import Floats

# How many Newton steps may fail to converge before separation is tested for outright.
PATIENCE, LEAST_PATIENCE = 60, 3
ORDINAL_PRIOR_DEVIATION = 2.5


@dataclass(frozen=True)
class Estimate:
    problem: Problem
    method: Method
    penalty: Penalty
    solution: Solution
    strength: float | None = None
    path: Floats | None = None  # θ at each step of gradient descent

    @property
    def objective(self) -> Objective:
        return self.problem.objective.with_penalty(self.penalty)

    @property
    def beta(self) -> Floats:
        return self.problem.objective.basis @ self.solution.theta


def estimate(problem: Problem, settings: Settings) -> Estimate:
    method: Method = settings.penalty or "likelihood"
    penalty, strength, start = Penalty(), None, None
    if settings.penalty == "firth":
        penalty = Jeffreys()
    elif settings.penalised:
        if isinstance(settings.strength, str):
            strength, start = best_strength(problem, settings.lasso_share)
        else:
            strength = float(settings.strength)
        penalty = problem.elastic_net(strength, settings.lasso_share)
    if settings.solver:
        return _by_descent(problem, method, penalty, strength, settings)
    if settings.penalty:
        result = Estimate(problem, method, penalty, problem.solved(penalty, start), strength)
    else:
        result = _likelihood_or_finite(problem)
    if not result.solution.converged:
        note(NotConverged(steps=len(result.solution.values) - 1))
    return result


def _maximum_likelihood(problem: Problem) -> Solution | list[str]:
    """The solution, or the terms that separate the data."""
    objective = problem.objective
    unordered = isinstance(problem.likelihood, Multinomial)
    if unordered and (terms := terms_that_split_a_class(problem.coordinates)):
        return terms
    solution = problem.solved(Penalty(), None, _patience(objective))
    if is_proved_finite(objective, solution):
        return solution
    if terms := separating_terms(objective, problem.coordinates, problem.null):
        return terms
    continued = problem.solved(Penalty(), solution.theta)
    return replace(continued, values=solution.values + continued.values[1:])


def _patience(objective: Objective) -> int:
    """About as many steps as take the time of the linear programme, which is parameters³."""
    if not is_costly(objective):
        return PATIENCE
    return int(np.clip(len(objective.radii) ** 3 / objective.row_count, LEAST_PATIENCE, PATIENCE))


def _likelihood_or_finite(problem: Problem) -> Estimate:
    found = _maximum_likelihood(problem)
    if isinstance(found, Solution):
        return Estimate(problem, "likelihood", Penalty(), found)
    if not isinstance(problem.likelihood, Multinomial):
        note(OrdinalSeparation(terms=found, deviation=ORDINAL_PRIOR_DEVIATION))
        prior = _ordinal_prior(problem)
        return Estimate(problem, "prior", prior, problem.solved(prior))
    solution = problem.solved(Jeffreys())
    target, weights = problem.training.classes, problem.training.profile.weights
    k = target.rarest if target.event is None else target.event
    # An intercept's gradient is Σ w (p − y), and those of all the classes add up to 0.
    excess = solution.point.loss_gradient[~problem.is_slope]
    excess = np.insert(excess, problem.likelihood.reference, -excess.sum())
    observed, predicted = np.array([weights[k], weights[k] + excess[k]]) / weights.sum()
    note(
        Separation(
            terms=found, label=target.names[k], predicted=float(predicted), observed=float(observed)
        )
    )
    return Estimate(problem, "firth", Jeffreys(), solution)


def _ordinal_prior(problem: Problem) -> ElasticNet:
    design, kept = problem.design, problem.coordinates.kept
    is_level = design.term_slots[kept] > design.slots.one
    per_unit = np.where(is_level, 1 / design.deviations[kept], 1.0) / ORDINAL_PRIOR_DEVIATION
    return ElasticNet(problem.is_slope * per_unit[problem.likelihood.coordinate_of(len(kept))] ** 2)


def _by_descent(
    problem: Problem, method: Method, penalty: Penalty, strength: float | None, settings: Settings
) -> Estimate:
    solver, objective = settings.solver, problem.objective.with_penalty(penalty)
    assert solver is not None
    units = (
        None if solver.standardize else np.linalg.pinv(as_dense(problem.reported.matrix), 1e-300)
    )
    # Equal classes put every intercept at 0, and give thresholds the order that they need.
    start = problem.likelihood.start(
        np.ones(len(problem.training.profile.weights)), len(problem.coordinates)
    )
    solution, path = descend(solver, objective, start, problem.training.profile.total_weight, units)
    if not solution.converged:
        found = None if settings.penalised else _maximum_likelihood(problem)
        if isinstance(found, list):
            note(DescentSeparation(terms=found))
        note(DescentNotConverged(steps=solver.steps, rate=solver.rate))
    return Estimate(problem, method, penalty, solution, strength, path)
