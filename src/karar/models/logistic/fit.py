"""From training rows to a fitted regression."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import structs

from karar.messages import recording
from karar.messages.logistic import NeedsTwoClasses, TooFewClusters, TooFewCompleteRows
from karar.models.design import as_dense
from karar.models.inference import inference_wanted
from karar.models.ledger import Ledger
from karar.models.logistic.covariance import Uncertainty, uncertainty_of
from karar.models.logistic.cumulative import Cumulative
from karar.models.logistic.estimate import Estimate, estimate
from karar.models.logistic.likelihood_ratio import (
    Z_95,
    chi_squared_tail,
    profile_bound,
    statistic_for_zero,
)
from karar.models.logistic.model import Coefficients, CompleteCases, OrdinalRegression, Regression
from karar.models.logistic.multinomial import Multinomial
from karar.models.logistic.newton import newton
from karar.models.logistic.objective import Objective
from karar.models.logistic.parallel_lines import score_test
from karar.models.logistic.problem import Problem
from karar.models.logistic.settings import Settings
from karar.numerics.arrays import Floats
from karar.passes.training import Training

# Up to this size, a Firth fit gets profile intervals unasked: Wald's are poor near separation.
SMALL_WEIGHT, SMALL_PARAMETERS = 2_000, 30


@dataclass(frozen=True)
class Fit:
    """An estimate with the rows still at hand, from which inference is worked out on demand."""

    estimate: Estimate
    settings: Settings
    order: list[int] | None
    uncertainty: Uncertainty

    @classmethod
    def of(cls, training: Training, settings: Settings, order: list[int] | None = None) -> "Fit":
        """`order` lists the classes of an ordinal fit, lowest first."""
        classes = len(training.classes.classes)
        if settings.covariance in ("HC2", "HC3") and (order or classes > 2):
            raise NeedsTwoClasses(option=f"covariance={settings.covariance!r}")
        if training.blueprint.offset is not None and classes > 2 and not order:
            raise NeedsTwoClasses(option="offset")
        problem = Problem.of(training, order, settings.penalised, rotate=settings.solver is None)
        found = estimate(problem, settings)
        return cls(found, settings, order, uncertainty_of(found, settings))

    @property
    def problem(self) -> Problem:
        return self.estimate.problem

    @property
    def covariance(self) -> Floats | None:
        return self.uncertainty.covariance

    def on(self, training: Training) -> "Fit":
        """The same model on fewer rows or columns. Its notes would only confuse, so it has none."""
        if not training.profile.weights.all():
            raise TooFewCompleteRows(rows=training.profile.rows)
        with recording():
            return Fit.of(training, self.settings, self.order)

    @cached_property
    def coefficients(self) -> Coefficients:
        reported, covariance = self.problem.reported, self.covariance
        coef, names = (
            reported.matrix @ self.estimate.solution.theta,
            (reported.terms, reported.classes),
        )
        if covariance is None:
            unknown = np.full(len(coef), np.nan)
            return Coefficients(*names, coef, unknown, unknown, unknown, unknown, None)
        rows = as_dense(reported.matrix)
        errors = np.sqrt(np.maximum(((rows @ covariance) * rows).sum(axis=1), 0))
        with np.errstate(divide="ignore", invalid="ignore"):
            p_values = np.array([math.erfc(z) for z in np.abs(coef / errors) / math.sqrt(2)])
        if not self._wants_profile or np.isnan(errors).any():
            return Coefficients(
                *names, coef, errors, p_values, coef - Z_95 * errors, coef + Z_95 * errors, "wald"
            )
        bounds = [
            [profile_bound(self.estimate, covariance, row, side) for row in rows]
            for side in (-1, 1)
        ]
        if self.estimate.method == "firth":
            statistics = (statistic_for_zero(self.estimate, covariance, row[None]) for row in rows)
            p_values = np.array([chi_squared_tail(statistic, 1) for statistic in statistics])
        return Coefficients(*names, coef, errors, p_values, *np.array(bounds), "profile")  # type: ignore[call-arg]

    @property
    def _wants_profile(self) -> bool:
        if not inference_wanted() or self.settings.is_robust:
            return False
        weight, parameters = self.problem.training.profile.total_weight, len(self.problem.null)
        scores = len(self.problem.training.classes.classes) - 1
        small = weight <= SMALL_WEIGHT and parameters * scores <= SMALL_PARAMETERS
        by_default = self.settings.intervals == "auto" and self.estimate.method == "firth" and small
        return self.settings.intervals == "profile" or by_default

    def comparable_coefficients(self) -> Coefficients:
        """Without the terms of a category whose reference level these rows lack."""
        design, coefficients = self.problem.design, self.coefficients
        starts = design.blueprint.code_starts
        lacking = {
            category.columns
            for j, category in enumerate(design.blueprint.categories)
            if not design.profile.codes[:, starts[j]].any()
        }
        kept = [
            i
            for i, j in enumerate(self.problem.reported.positions)
            if design.terms[j].columns not in lacking
        ]
        lists: dict[str, Any] = {
            name: value[kept] if isinstance(value, np.ndarray) else [value[i] for i in kept]
            for name, value in structs.asdict(coefficients).items()
            if isinstance(value, np.ndarray | list)
        }
        return structs.replace(coefficients, **lists)

    def model(self) -> Regression:
        problem, solution, likelihood = (
            self.problem,
            self.estimate.solution,
            self.problem.likelihood,
        )
        centred = likelihood.spread(problem.coordinates.to_terms) @ solution.theta
        last_step, path = solution.theta - solution.point.theta, self.estimate.path
        fields: dict[str, Any] = {
            "ledger": self._ledger(likelihood.by_score(centred)),
            "method": self.estimate.method,
            "strength": self.estimate.strength,
            "coefficients": self.coefficients,
            "clusters": self.uncertainty.clusters,
            "complete_cases": self._complete_cases(),
            "log_likelihood": -float(
                solution.point.loss + solution.point.loss_gradient @ last_step
            ),
            "null_log_likelihood": self._null_log_likelihood(),
            "parameters": len(solution.theta),
            "null_parameters": int((~problem.is_slope).sum()),
            "costs": np.array(solution.values) / problem.training.profile.total_weight,
            "path": None if path is None else (problem.reported.matrix @ path.T).T,
        }
        if not isinstance(likelihood, Cumulative):
            return Regression(**fields)
        testable = (
            self.estimate.method == "likelihood"
            and solution.converged
            and not self.settings.is_robust
        )
        test = score_test(self.estimate) if testable and inference_wanted() else None
        thresholds = centred[-likelihood.cuts :]
        return OrdinalRegression(
            **fields, order=likelihood.order, thresholds=thresholds, proportional_odds=test
        )

    def _ledger(self, by_score: Floats) -> Ledger:
        design, likelihood = self.problem.design, self.problem.likelihood
        if not isinstance(likelihood, Multinomial):
            return design.ledger(by_score)
        if likelihood.scores > 1:
            return design.ledger(np.insert(by_score, likelihood.reference, 0, axis=0))
        return design.ledger(-by_score, -1) if likelihood.reference else design.ledger(by_score)

    def _null_log_likelihood(self) -> float:
        problem, weights = self.problem, self.problem.training.profile.weights
        if problem.training.blueprint.offset is None:
            return float(weights @ np.log(weights / weights.sum()))
        objective = Objective.of(problem.likelihood, problem.coordinates.only(np.array([0])))
        return -newton(objective, problem.null[~problem.is_slope]).point.loss

    def _complete_cases(self) -> CompleteCases | None:
        """Terms for gaps predict well, but bias the other terms' adjusted odds ratios."""
        training = self.problem.training
        applies = inference_wanted() and not self.settings.penalised and not self.settings.solver
        if not (applies and training.profile.column_gaps(training.blueprint)):
            return None
        complete = training.complete_cases()
        if complete.profile.rows <= len(self.problem.null):
            return None
        try:
            fit = self.on(complete)
            return CompleteCases(
                complete.profile.rows, fit.estimate.method, fit.comparable_coefficients()
            )
        except (TooFewCompleteRows, TooFewClusters):
            return None
