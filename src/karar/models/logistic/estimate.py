"""Which estimate a problem gets: maximum likelihood where that exists, or the one asked for."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from karar.messages import note
from karar.messages.logistic import (
    DescentNotConverged,
    DescentSeparation,
    DidNotConverge,
    LargeRandomIntercept,
    MatchedRisks,
    MatchedSeparation,
    MixedSeparation,
    OrdinalSeparation,
    QuadratureUsed,
    Separation,
    SeparationWithPrior,
    WeakPrior,
)
from karar.models.design import as_dense
from karar.models.logistic.likelihoods.conditional import Conditional
from karar.models.logistic.likelihoods.multinomial import Multinomial
from karar.models.logistic.model import Method
from karar.models.logistic.settings import Settings
from karar.models.logistic.solvers.descent import descend
from karar.models.logistic.solvers.flic import refitted_intercepts
from karar.models.logistic.solvers.matching import is_finite, with_intercept
from karar.models.logistic.solvers.mixed import LevelEstimate, MixedObjective
from karar.models.logistic.solvers.newton import Solution, is_costly
from karar.models.logistic.solvers.objective import Objective, Penalty
from karar.models.logistic.solvers.penalties import ElasticNet, Jeffreys
from karar.models.logistic.solvers.problem import Problem
from karar.models.logistic.solvers.quasi_newton import steepest_slope
from karar.models.logistic.solvers.separation import (
    is_proved_finite,
    separating_terms,
    terms_that_split_a_class,
)
from karar.models.logistic.solvers.small_firth import for_refits
from karar.models.logistic.solvers.strength import best_strength
from karar.numerics.arrays import Floats

# How many Newton steps may fail to converge before separation is tested for outright.
PATIENCE, LEAST_PATIENCE = 60, 3
PRIOR_DEVIATION = 2.5
LARGE_DEVIATION = 4.0  # of a random intercept, which leaves most levels with one outcome
# A penalised fit whose last steps are lost in rounding has arrived if its mean gradient is this.
FLAT_GRADIENT = 1e-6


@dataclass(frozen=True)
class Estimate:
    problem: Problem
    method: Method
    penalty: Penalty
    solution: Solution
    strength: float | None = None
    path: Floats | None = None  # θ at each step of gradient descent
    refit: Solution | None = None  # of the intercepts, after an automatic switch to Firth's fit
    levels: LevelEstimate | None = None  # with random intercepts

    @property
    def final(self) -> Solution:
        """What the model predicts with. Inference on the slopes rests on `solution`."""
        return self.refit or self.solution

    @property
    def curvature(self) -> Floats:
        """The matrix whose inverse is the model-based covariance."""
        point = self.solution.point
        curvature = point.hessian if self.method == "prior" else point.information
        assert curvature is not None
        return curvature

    @cached_property
    def objective(self) -> Objective:
        return for_refits(self.problem.objective.with_penalty(self.penalty))

    @cached_property
    def mixed(self) -> MixedObjective:
        """What a fit with random intercepts minimises, in place of `objective`."""
        is_plain = not isinstance(self.penalty, ElasticNet)
        precisions = np.zeros(len(self.problem.null)) if is_plain else _precisions(self.problem)
        return MixedObjective(
            self.problem, precisions, bool(self.levels and self.levels.quadrature)
        )

    @property
    def beta(self) -> Floats:
        return self.problem.objective.basis @ self.solution.theta


def estimate(problem: Problem, settings: Settings, like: Method | None = None) -> Estimate:
    """`like` is the method of a fit that this one will be printed beside."""
    if problem.training.blueprint.random_intercepts:
        return _with_random_intercepts(problem, like)
    if isinstance(problem.likelihood, Conditional):
        return _within_sets(problem, problem.likelihood, like)
    if like == "prior":
        return _with_prior(problem)
    method: Method = settings.penalty or ("firth" if like == "firth" else "likelihood")
    penalty, strength, start = Penalty(), None, None
    if method == "firth":
        penalty = Jeffreys()
    elif settings.penalised:
        if isinstance(settings.strength, str):
            strength, start = best_strength(problem, settings.lasso_share)
        else:
            strength = float(settings.strength)
        penalty = problem.elastic_net(strength, settings.lasso_share)
    if settings.solver:
        return _by_descent(problem, method, penalty, strength, settings)
    if method == "likelihood":
        return _likelihood_or_finite(problem)
    return _checked(Estimate(problem, method, penalty, problem.solved(penalty, start), strength))


def _checked(found: Estimate) -> Estimate:
    point, l1 = found.solution.point, found.penalty.l1
    slope = point.gradient if l1 is None else steepest_slope(point, l1)
    flat = np.abs(slope).max() <= FLAT_GRADIENT * found.problem.training.statistics.total_weight
    if not (found.solution.converged or (flat and found.method != "firth")):
        raise DidNotConverge
    return found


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
        if found.converged:
            return Estimate(problem, "likelihood", Penalty(), found)
        note(WeakPrior(deviation=PRIOR_DEVIATION))
    elif isinstance(problem.likelihood, Multinomial):
        firth = problem.solved(Jeffreys())
        if firth.converged and (refit := refitted_intercepts(problem, firth)).converged:
            note(_separation(problem, found, refit))
            return Estimate(problem, "firth", Jeffreys(), firth, refit=refit)
        note(SeparationWithPrior(terms=found, deviation=PRIOR_DEVIATION))
    else:
        note(OrdinalSeparation(terms=found, deviation=PRIOR_DEVIATION))
    return _with_prior(problem)


def _separation(problem: Problem, terms: list[str], solution: Solution) -> Separation:
    assert isinstance(problem.likelihood, Multinomial)
    target, weights = problem.training.classes, problem.training.statistics.weights
    k = target.rarest if target.event is None else target.event
    # An intercept's gradient is Σ w (p − y), and those of all the classes add up to 0.
    excess = solution.point.loss_gradient[~problem.is_slope]
    excess = np.insert(excess, problem.likelihood.reference, -excess.sum())
    observed, predicted = np.array([weights[k], weights[k] + excess[k]]) / weights.sum()
    return Separation(
        terms=terms, label=target.names[k], predicted=float(predicted), observed=float(observed)
    )


def _with_random_intercepts(problem: Problem, like: Method | None) -> Estimate:
    """The fixed effects are separated with the random intercepts exactly if they are without."""
    found = None if like == "prior" else _maximum_likelihood(problem)
    if isinstance(found, Solution) and found.converged:
        plain = Estimate(problem, "likelihood", Penalty(), found)
    else:
        if isinstance(found, list):
            note(MixedSeparation(terms=found, deviation=PRIOR_DEVIATION))
        elif found:
            note(WeakPrior(deviation=PRIOR_DEVIATION))
        plain = _with_prior(problem)
    solution, levels = plain.mixed.solved(plain.solution.theta)
    if levels.quadrature:
        note(QuadratureUsed(column=problem.training.blueprint.random_intercepts[0]))
    elif (deviation := float(levels.deviations.max())) > LARGE_DEVIATION:
        note(LargeRandomIntercept(deviation=deviation))
    return replace(plain, solution=solution, levels=levels)


def _within_sets(problem: Problem, likelihood: Conditional, like: Method | None) -> Estimate:
    found = Estimate(problem, "likelihood", Penalty(), problem.solved(Penalty(), None, PATIENCE))
    if like == "prior" or not is_finite(found.solution):
        note(MatchedSeparation(deviation=PRIOR_DEVIATION))
        found = _with_prior(problem)
    note(MatchedRisks())
    return replace(found, solution=with_intercept(problem.coordinates, likelihood, found.solution))


def _with_prior(problem: Problem) -> Estimate:
    """A normal prior on each slope leaves one optimum, however alike the terms are."""
    prior = ElasticNet(_precisions(problem))
    return _checked(Estimate(problem, "prior", prior, problem.solved(prior)))


def _precisions(problem: Problem) -> Floats:
    design, kept = problem.design, problem.coordinates.kept
    is_level = design.term_slots[kept] > design.slots.one
    per_unit = np.where(is_level, 1 / design.deviations[kept], 1.0) / PRIOR_DEVIATION
    return problem.is_slope * per_unit[problem.likelihood.coordinate_of(len(kept))] ** 2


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
        np.ones(len(problem.training.statistics.weights)), len(problem.coordinates)
    )
    solution, path = descend(
        solver, objective, start, problem.training.statistics.total_weight, units
    )
    if not solution.converged:
        found = None if settings.penalised else _maximum_likelihood(problem)
        if isinstance(found, list):
            note(DescentSeparation(terms=found))
        note(DescentNotConverged(steps=solver.steps, rate=solver.rate))
    return Estimate(problem, method, penalty, solution, strength, path)
