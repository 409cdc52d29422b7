"""From training rows to a fitted regression."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from msgspec import structs

from karar.messages import recording
from karar.messages.logistic import (
    DidNotConverge,
    NeedsTwoClasses,
    TooFewClusters,
    TooFewCompleteRows,
)
from karar.messages.options import DoesNotApply
from karar.models.contrast import ChiSquared, Contrast
from karar.models.design import Matrix, as_dense
from karar.models.inference import inference_wanted
from karar.models.ledger import Ledger
from karar.models.logistic.estimate import Estimate, estimate
from karar.models.logistic.inference.covariance import Uncertainty, uncertainty_of
from karar.models.logistic.inference.likelihood_ratio import profile_bound, ratio_test
from karar.models.logistic.inference.parallel_lines import score_test
from karar.models.logistic.likelihoods.conditional import Conditional
from karar.models.logistic.likelihoods.cumulative import Cumulative
from karar.models.logistic.likelihoods.multinomial import Multinomial
from karar.models.logistic.model import (
    Coefficients,
    CompleteCases,
    LevelSpread,
    Method,
    OrdinalRegression,
    Regression,
)
from karar.models.logistic.settings import Settings
from karar.models.logistic.solvers.newton import newton
from karar.models.logistic.solvers.objective import Objective
from karar.models.logistic.solvers.problem import Problem
from karar.numerics.arrays import Flags, Floats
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
    def of(
        cls,
        training: Training,
        settings: Settings,
        order: list[int] | None = None,
        like: Method | None = None,
    ) -> "Fit":
        """`order` lists the classes of an ordinal fit, lowest first."""
        classes = len(training.classes.classes)
        settings = settings.under(training.weight_kind, training.cohort.subject)
        if settings.covariance in ("HC2", "HC3") and (order or classes > 2):
            raise NeedsTwoClasses(option=f"covariance={settings.covariance!r}")
        if training.blueprint.offset is not None and classes > 2 and not order:
            raise NeedsTwoClasses(option="offset")
        if training.blueprint.random_intercepts and (setting := settings.bar_to_random_intercepts):
            raise DoesNotApply(option="random_intercept", setting=setting)
        if training.blueprint.strata and classes > 2:
            raise NeedsTwoClasses(option="strata")
        problem = Problem.of(training, order, settings.penalised, rotate=settings.solver is None)
        found = estimate(problem, settings, like)
        return cls(found, settings, order, uncertainty_of(found, settings))

    @property
    def problem(self) -> Problem:
        return self.estimate.problem

    @property
    def covariance(self) -> Floats | None:
        return self.uncertainty.covariance

    @property
    def observed(self) -> Training:
        """The rows as they were before any imputation."""
        return self.problem.training

    @property
    def imputations(self) -> int:
        return 0

    @property
    def log_likelihood(self) -> float:
        solution = self.estimate.final
        last_step = solution.theta - solution.point.theta
        return -float(solution.point.loss + solution.point.loss_gradient @ last_step)

    def contrast(self, rows: Floats) -> Contrast:
        assert self.covariance is not None
        return Contrast(rows, self.estimate.final.theta, self.covariance, self.uncertainty.df)

    def pooled_test(self, test: "Callable[[Fit], ChiSquared | None]") -> ChiSquared | None:
        """A test that reads the rows. After imputation, it is run on each table and pooled."""
        return test(self)

    def on(self, training: Training) -> "Fit":
        """The same model on fewer rows or columns. Its notes would only confuse, so it has none."""
        if not training.statistics.weights.all():
            raise TooFewCompleteRows(rows=training.statistics.rows)
        with recording():
            return Fit.of(training, self.settings, self.order)

    def alone(self, column: str) -> "Fit":
        """The crude fit of one column, by this fit's method and with its kind of intervals."""
        settings = replace(self.settings, intervals="profile" if self._wants_profile else "wald")
        with recording():
            training = self.problem.training.only(column)
            return Fit.of(training, settings, self.order, self.estimate.method)

    def among(self, columns: Collection[str]) -> "Fit":
        """The same model with these columns alone, on the same rows."""
        return self.on(self.problem.training.only(*columns))

    @cached_property
    def centred(self) -> Floats:
        """The coefficients of the design's centred terms."""
        to_terms = self.problem.likelihood.spread(self.problem.coordinates.to_terms)
        return to_terms @ self.estimate.final.theta

    @cached_property
    def coefficients(self) -> Coefficients:
        reported = self.problem.reported
        is_intercept, is_matched = np.equal(reported.positions, 0), self.matched_sets is not None
        off_peak = is_intercept & (self.estimate.refit is not None or is_matched)
        found = self.figures(reported.terms, reported.classes, reported.matrix, off_peak)
        for figures in (found.std_err, found.p_value, found.ci_low, found.ci_high) * is_matched:
            figures[is_intercept] = np.nan
        return found

    @property
    def matched_sets(self) -> int | None:
        """How many have both outcomes."""
        if not isinstance(likelihood := self.problem.likelihood, Conditional):
            return None
        return sum(len(shape.rows) for shape in likelihood.shapes)

    def figures(
        self, terms: list[str], classes: list[str] | None, rows: Matrix, wald: Flags | None = None
    ) -> Coefficients:
        """Estimates of rows · θ. Those marked `wald` are off the peak, so they have no profile."""
        theta, covariance = self.estimate.final.theta, self.covariance
        if covariance is None:
            return Coefficients.without_errors(terms, classes, rows @ theta)
        contrast = self.contrast(rows)
        found = Coefficients.of(terms, classes, contrast)
        if not self._wants_profile or np.isnan(contrast.std_err).any():
            return found
        p_values, low, high = found.p_value, found.ci_low, found.ci_high
        for i, row in enumerate(as_dense(rows)):
            if wald is None or not wald[i]:
                low[i], high[i] = (
                    profile_bound(self.estimate, covariance, row, s) for s in (-1, 1)
                )
                if self.estimate.method == "firth":
                    p_values[i] = ratio_test(self.estimate, covariance, row[None]).p_value
        return structs.replace(found, intervals="profile")

    def test_of_zero(self, constraints: Floats) -> ChiSquared | None:
        """Test constraints · θ = 0, by the method that gives each coefficient's p-value."""
        if self.covariance is None or not len(constraints) or np.isnan(self.covariance).any():
            return None
        if self._wants_profile and self.estimate.method == "firth":
            return ratio_test(self.estimate, self.covariance, constraints)
        return self.contrast(constraints).joint_test()

    @property
    def _wants_profile(self) -> bool:
        if not inference_wanted() or self.settings.is_robust:
            return False
        weight, parameters = self.problem.training.statistics.total_weight, len(self.problem.null)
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
            if not design.statistics.codes[:, starts[j]].any()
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
            self.estimate.final,
            self.problem.likelihood,
        )
        centred, complete = self.centred, self.complete_cases
        path = self.estimate.path
        fields: dict[str, Any] = {
            "ledger": self._ledger(likelihood.by_score(centred)),
            "method": self.estimate.method,
            "strength": self.estimate.strength,
            "coefficients": self.coefficients,
            "clusters": self.uncertainty.clusters,
            "complete_cases": complete
            and CompleteCases(
                complete.problem.training.statistics.rows,
                complete.estimate.method,
                complete.comparable_coefficients(),
            ),
            "intercepts_refitted": self.estimate.refit is not None,
            "log_likelihood": self.log_likelihood,
            "null_log_likelihood": self.null_log_likelihood,
            "matched_sets": self.matched_sets,
            "parameters": len(solution.theta) + len(self.spreads) - bool(self.matched_sets),
            "random_intercepts": self.spreads,
            "null_parameters": int((~problem.is_slope).sum()) - bool(self.matched_sets),
            "costs": np.array(self.estimate.solution.values)
            / problem.training.statistics.total_weight,
            "path": None if path is None else (problem.reported.matrix @ path.T).T,
        }
        if not isinstance(likelihood, Cumulative):
            return Regression(**fields)
        testable = (
            self.estimate.method == "likelihood"
            and solution.converged
            and not self.settings.is_robust
        )
        test = None
        if testable and inference_wanted():
            test = self.pooled_test(lambda fit: score_test(fit.estimate))
        thresholds = centred[-likelihood.cuts :]
        return OrdinalRegression(
            **fields, order=likelihood.order, thresholds=thresholds, proportional_odds=test
        )

    def _ledger(self, by_score: Floats) -> Ledger:
        design, likelihood = self.problem.design, self.problem.likelihood
        if not isinstance(likelihood, Multinomial):
            return design.ledger(by_score)
        found = self.estimate.levels
        effects = found.effects.T if found else np.zeros((likelihood.scores, 0))
        if likelihood.scores > 1:
            by_score, effects = (
                np.insert(x, likelihood.reference, 0, 0) for x in (by_score, effects)
            )
        sign: Literal[1, -1] = -1 if likelihood.scores == 1 and likelihood.reference else 1
        ledger = design.ledger(sign * by_score, sign)
        return self._with_levels(ledger, sign * effects) if found else ledger

    def _with_levels(self, ledger: Ledger, effects: Floats) -> Ledger:
        """The ledger of the fixed effects, with the random intercepts put in their places."""
        blueprint, layout = self.problem.training.blueprint, self.estimate.mixed.layout
        random = np.r_[*map(blueprint.code_range, layout.positions)]
        levels = np.zeros((len(effects), blueprint.code_starts[-1]))
        levels[:, random] += effects[:, : len(random)]
        levels[:, np.delete(np.arange(levels.shape[1]), random)] = ledger.levels
        return structs.replace(ledger, code_starts=blueprint.code_starts.tolist(), levels=levels)

    @property
    def spreads(self) -> list[LevelSpread]:
        if (found := self.estimate.levels) is None:
            return []
        training, positions = self.problem.training, self.estimate.mixed.layout.positions
        blueprint, filled = training.blueprint, training.statistics.codes.sum(axis=0) > 0
        return [
            LevelSpread(
                blueprint.categories[j].name,
                int(filled[blueprint.code_range(j)][:-2].sum()),
                sd,
                found.quadrature,
            )
            for j, sd in sorted(zip(positions, found.deviations.tolist(), strict=True))
        ]

    @property
    def null_log_likelihood(self) -> float:
        problem, weights = self.problem, self.problem.training.statistics.weights
        if self.matched_sets:
            return -problem.objective.at(problem.null).loss
        if problem.training.blueprint.offset is None:
            return float(weights @ np.log(weights / weights.sum()))
        objective = Objective.of(problem.likelihood, problem.coordinates.only(np.array([0])))
        return -newton(objective, problem.null[~problem.is_slope]).point.loss

    @cached_property
    def complete_cases(self) -> "Fit | None":
        """Terms for missing values predict well, but bias the other terms' adjusted odds ratios."""
        training = self.problem.training
        applies = inference_wanted() and not self.settings.penalised and not self.settings.solver
        if not (applies and training.statistics.missing_by_column(training.blueprint)):
            return None
        complete = training.complete_cases()
        if complete.statistics.rows <= len(self.problem.null):
            return None
        try:
            return self.on(complete)
        except (TooFewCompleteRows, TooFewClusters, DidNotConverge):
            return None
