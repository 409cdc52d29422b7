"""The fits to several imputed tables, as one fit whose inference follows Rubin's rules."""

import operator
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from karar.encoding.class_statistics import ClassStatistics
from karar.messages import announce, recording
from karar.messages.progress import tracked
from karar.models import rubin
from karar.models.contrast import ChiSquared, Contrast, Imputed, chi_squared_tail
from karar.models.design import as_dense, sandwiched
from karar.models.logistic.estimate import estimate
from karar.models.logistic.fit import Fit
from karar.models.logistic.inference.covariance import Uncertainty, uncertainty_of
from karar.models.logistic.model import Method
from karar.models.logistic.settings import Settings
from karar.models.logistic.solvers.flic import refitted_intercepts
from karar.models.logistic.solvers.mixed import LevelEstimate
from karar.models.logistic.solvers.problem import Problem
from karar.numerics.arrays import Floats
from karar.passes.training import Training


@dataclass(frozen=True)
class PooledFit(Fit):
    """Its `estimate` is the first table's, but with the mean θ. Its covariance is the total one."""

    fits: Sequence[Fit]
    incomplete: Training
    imputed: Imputed

    @classmethod
    def of_tables(
        cls,
        incomplete: Training,
        tables: Sequence[Training],
        settings: Settings,
        order: list[int] | None,
        like: Method | None = None,
    ) -> "PooledFit":
        # One set of centres and scales makes the tables' coefficients comparable.
        statistics = _averaged([table.statistics for table in tables])
        tables = [replace(table, statistics=statistics) for table in tables]
        fits = _by_one_method(tables, replace(settings, intervals="wald"), order, like)
        first = fits[0]
        changes = [_change_of_coordinates(fit.problem, first.problem) for fit in fits]
        thetas = [c @ fit.estimate.final.theta for c, fit in zip(changes, fits, strict=True)]
        within = [sandwiched(_covariance(f), c.T) for c, f in zip(changes, fits, strict=True)]
        theta, total, added = rubin.pooled(np.array(thetas), within)
        final = replace(first.estimate.final, theta=theta)
        found = first.estimate
        found = replace(found, refit=final) if found.refit else replace(found, solution=final)
        if levels := [fit.estimate.levels for fit in fits if fit.estimate.levels]:
            found = replace(found, levels=LevelEstimate.mean(levels))
        df = first.uncertainty.df or max(round(statistics.total_weight) - len(theta), 1)
        uncertainty, imputed = Uncertainty(total, df=df), Imputed(len(fits), added)
        return cls(found, first.settings, order, uncertainty, fits, incomplete, imputed)

    @property
    def observed(self) -> Training:
        return self.incomplete

    @property
    def imputations(self) -> int:
        return len(self.fits)

    @property
    def log_likelihood(self) -> float:
        return float(np.mean([fit.log_likelihood for fit in self.fits]))

    def contrast(self, rows: Floats) -> Contrast:
        return replace(super().contrast(rows), imputed=self.imputed)

    def alone(self, column: str) -> Fit:
        """A complete column's crude fit is the same in every table, so it is made once."""
        if column not in self.incomplete.statistics.missing_by_column(self.incomplete.blueprint):
            return self.fits[0].alone(column)
        with recording():
            tables = [fit.problem.training.only(column) for fit in self.fits]
            how = (self.settings, self.order, self.estimate.method)
            return PooledFit.of_tables(self.incomplete.only(column), tables, *how)

    def among(self, columns: Collection[str]) -> Fit:
        with recording():
            tables = [fit.problem.training.only(*columns) for fit in self.fits]
            return PooledFit.of_tables(
                self.incomplete.only(*columns), tables, self.settings, self.order
            )

    def pooled_test(self, test: Callable[[Fit], ChiSquared | None]) -> ChiSquared | None:
        found = [outcome for fit in self.fits if (outcome := test(fit))]
        if len(found) < len(self.fits):
            return None
        k = found[0].df
        statistic, df = rubin.d2([outcome.statistic for outcome in found], k)
        return ChiSquared(k * statistic, k, chi_squared_tail(k * statistic, k, df))


def _averaged(statistics: Sequence[ClassStatistics]) -> ClassStatistics:
    total, m = reduce(operator.add, statistics), len(statistics)
    sums = {name: getattr(total, name) / m for name in ("present", "squares", "codes")}
    return replace(total, rows=statistics[0].rows, weights=statistics[0].weights, **sums)


def _by_one_method(
    tables: Sequence[Training], settings: Settings, order: list[int] | None, like: Method | None
) -> list[Fit]:
    """Estimates can be pooled only if all have the same terms and the same method.

    So a term that one table cannot estimate is dropped from all, and if one table is separated,
    all get its finite fit.
    """
    fits: list[Fit] = []
    for table in tracked(tables, len(tables)):
        with recording() as notes:
            fits.append(Fit.of(table, settings, order, like))
        announce(said for said in notes if _is_news(fits))
        if fits[-1].estimate.method != "likelihood":
            like = fits[-1].estimate.method
    kept = reduce(np.intersect1d, (fit.problem.coordinates.kept for fit in fits))
    refitted = any(fit.estimate.refit for fit in fits) and like == "firth"
    with recording():
        return [_conformed(fit, kept, like, refitted) for fit in fits]


def _is_news(fits: Sequence[Fit]) -> bool:
    """Whether the last fit's notes tell of a method or of terms that no earlier fit had."""
    *earlier, last = [(fit.estimate.method, fit.problem.coordinates.kept.tolist()) for fit in fits]
    return last not in earlier


def _conformed(fit: Fit, kept: Floats, method: Method | None, refitted: bool) -> Fit:
    problem, found = fit.problem, fit.estimate
    if len(problem.coordinates) > len(kept):
        problem = Problem.of(problem.training, fit.order, penalised=False, rotate=False)
        coordinates = problem.coordinates.only(problem.coordinates.kept.searchsorted(kept))
        problem = replace(problem, coordinates=coordinates, sample=None)
    if problem is not fit.problem or found.method != (method or "likelihood"):
        found = estimate(problem, fit.settings, method)
    if refitted and found.refit is None:
        found = replace(found, refit=refitted_intercepts(problem, found.solution))
    if found is fit.estimate:
        return fit
    return replace(fit, estimate=found, uncertainty=uncertainty_of(found, fit.settings))


def _change_of_coordinates(source: Problem, target: Problem) -> Floats:
    """The identity, unless nearly collinear numbers were rotated, each table's in its own way."""
    if not (source.coordinates.rotated or target.coordinates.rotated):
        return np.eye(len(target.null))
    kept = target.coordinates.kept
    old, new = (as_dense(problem.coordinates.to_terms)[kept] for problem in (source, target))
    spread = target.likelihood.spread
    return np.linalg.solve(as_dense(spread(new)), as_dense(spread(old)))


def _covariance(fit: Fit) -> Floats:
    assert fit.covariance is not None
    return fit.covariance
