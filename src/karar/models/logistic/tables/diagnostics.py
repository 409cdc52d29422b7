"""Tables that a researcher asks of a fit: tests by column, VIFs and marginal effects."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint
from karar.encoding.columns import Category
from karar.messages import KararError
from karar.messages.logistic import NeedsCovariance, NeedsPlainTerms
from karar.messages.options import DoesNotApply
from karar.messages.progress import tracked
from karar.messages.wording import option
from karar.models import rubin
from karar.models.contrast import Contrast, Imputed, chi_squared_tail, wald
from karar.models.design import sandwiched
from karar.models.logistic.fit import Fit
from karar.models.logistic.inference.cases import FEW_EVENTS, case_counts, effective_events
from karar.models.logistic.inference.likelihood_ratio import ratio_test
from karar.models.logistic.inference.mixed_tests import variance_test
from karar.models.logistic.likelihoods.likelihood import Likelihood
from karar.models.logistic.pooled import PooledFit
from karar.models.logistic.solvers.steps import inverted
from karar.numerics.arrays import Floats

DIFFERENCE = 1e-4  # of a column's standard deviation, for its central difference


def lr_tests(fit: Fit) -> pl.DataFrame:
    """Test each column by holding every term that uses it at zero, on the odds ratios' rows.

    Where values are missing, `n` says how many rows those are.
    """
    if fit.imputations:
        raise KararError(
            "Likelihood-ratio tests do not apply to imputed tables. The table of odds ratios has "
            "a pooled Wald test of each column."
        )
    incomplete = fit.problem.training.statistics.missing_by_column(fit.problem.training.blueprint)
    fit = fit.complete_cases or fit
    design, rows = fit.problem.design, []
    for column in tracked(design.blueprint.inputs, len(design.blueprint.inputs)):
        constraints = fit.problem.holding_at_zero(
            np.array([column.name in t.columns for t in design.terms])
        )
        if df := len(constraints):
            test = ratio_test(fit.estimate, needed_covariance(fit, "lr_tests"), constraints)
            statistic, p_value = test.statistic, test.p_value
            if fit.settings.is_robust:
                statistic, p_value = _rao_scott(fit, constraints, statistic)
            rows.append((column.name, statistic, df, p_value))
    for name in fit.problem.training.blueprint.random_intercepts:
        test = variance_test(fit.estimate, name)
        rows.append((name, test.statistic, test.df, test.p_value))
    schema = {"column": pl.String, "statistic": pl.Float64, "df": pl.Int64, "p_value": pl.Float64}
    tests = pl.DataFrame(rows, schema, orient="row")
    if not incomplete:
        return tests
    cases = round(case_counts(fit.problem.training).total_weight)
    return tests.hstack([pl.Series("n", [cases] * len(rows), pl.Int64)])


def _rao_scott(fit: Fit, constraints: Floats, statistic: float) -> tuple[float, float]:
    """Under a sandwich, the ratio is distributed as Σ λ χ²₁, with λ the design effects.

    Returns it over the mean λ, and its p-value by Satterthwaite's approximation.
    """
    naive = sandwiched(inverted(fit.estimate.curvature), constraints.T)
    robust = sandwiched(needed_covariance(fit, "lr_tests"), constraints.T)
    effects = np.linalg.solve(naive, robust)
    total, squares = float(effects.trace()), float((effects * effects.T).sum())
    p_value = chi_squared_tail(statistic * total / squares, total**2 / squares, fit.uncertainty.df)
    return statistic * len(constraints) / total, p_value


def vif(fit: Fit) -> pl.DataFrame:
    """Fox and Monette's generalised VIF, det(R₁₁) · det((R⁻¹)₁₁), from the slopes' correlation R.

    `adjusted` is vif^(1 / (2 df)), the factor by which collinearity widens an interval.
    """
    problem, kept = fit.problem, fit.problem.coordinates.kept[1:]
    slopes = problem.slope_rows
    covariance = sandwiched(needed_covariance(fit, "vif"), slopes.T)
    correlation = covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))
    inverse = np.linalg.inv(correlation)
    owners = [":".join(problem.design.terms[j].columns) for j in kept]
    owners *= len(slopes) // max(len(kept), 1)
    rows = []
    for column in dict.fromkeys(owners):
        own = np.flatnonzero(np.array(owners) == column)
        log_vif = sum(
            np.linalg.slogdet(m[np.ix_(own, own)]).logabsdet for m in (correlation, inverse)
        )
        rows.append((column, np.exp(log_vif), len(own), np.exp(log_vif / (2 * len(own)))))
    schema = {"column": pl.String, "vif": pl.Float64, "df": pl.Int64, "adjusted": pl.Float64}
    return pl.DataFrame(rows, schema, orient="row")


def marginal_effects(fit: Fit) -> pl.DataFrame:
    """The average change in each class's probability, with delta-method standard errors.

    A number's is per unit, over the rows that have it. A level's is against the reference level.
    """
    if random := fit.problem.training.blueprint.random_intercepts:
        raise NeedsPlainTerms(result="marginal_effects", column=random[0])
    if fit.matched_sets:
        raise DoesNotApply(option=option("marginal_effects"), setting=option("strata"))
    if isinstance(fit, PooledFit):
        return _pooled_effects(fit)
    problem, target = fit.problem, fit.problem.training.classes
    theta = fit.estimate.final.theta
    # The user's own numbers are changed here, so the slots must be the unrotated ones.
    likelihood = problem.likelihood.on(problem.design.slots)
    basis = likelihood.spread(problem.design.contrasts @ problem.coordinates.to_terms)
    totals = partial(proba_totals, likelihood, basis @ theta, problem.design.blueprint)
    shown = [target.event] if len(target.classes) == 2 else fit.order or range(len(target.classes))
    rows = []
    for term, high, low, divisor in _contrasts(fit):
        upper, lower = (
            problem.training.rows.total(partial(totals, change)) for change in (high, low)
        )
        difference = (upper - lower) / divisor
        gradients = difference[:, 1:] @ basis
        variances = (
            np.nan if fit.covariance is None else ((gradients @ fit.covariance) * gradients).sum(1)
        )
        errors = np.broadcast_to(np.sqrt(np.maximum(variances, 0)), len(difference))
        rows += [
            (target.names[k], term, difference[k, 0], errors[k]) for k in shown if k is not None
        ]
    schema = {"class": pl.String, "term": pl.String, "effect": pl.Float64, "std_err": pl.Float64}
    frame = pl.DataFrame(rows, schema, orient="row")
    figures = wald(frame["effect"].to_numpy(), frame["std_err"].to_numpy(), effects_df(fit))
    frame = frame.hstack(list(map(pl.Series, ("p_value", "ci_low", "ci_high"), figures)))
    return frame.fill_nan(None)


def effects_df(fit: Fit) -> float | None:
    """An effect's error shrinks as a risk nears 0, so z rejects 11% of true nulls on 40 rows."""
    events, df = effective_events(fit.problem.training, fit.order), fit.uncertainty.df
    if events >= FEW_EVENTS:
        return df
    left = max(events - (len(fit.problem.coordinates) - 1), 2.0)
    return left if df is None else min(df, left)


def _pooled_effects(fit: PooledFit) -> pl.DataFrame:
    frames = [marginal_effects(one) for one in fit.fits]
    effects = np.array([frame["effect"].to_numpy() for frame in frames])
    within = [np.diag(frame["std_err"].to_numpy() ** 2) for frame in frames]
    mean, total, added = rubin.pooled(effects, within)
    imputed = Imputed(len(frames), added)
    found = Contrast(np.eye(len(mean)), mean, total, fit.uncertainty.df, imputed)
    figures = [mean, found.std_err, *found.wald()]
    named = zip(frames[0].columns[2:], figures, strict=True)
    return frames[0][:, :2].hstack([pl.Series(name, x, nan_to_null=True) for name, x in named])


def needed_covariance(fit: Fit, result: str) -> Floats:
    if fit.covariance is None:
        raise NeedsCovariance(result=result)
    return fit.covariance


Change = tuple[str, int, float]  # "numbers" or "codes", the column, and what to add or to set


def _contrasts(fit: Fit) -> Iterator[tuple[str, Change, Change, float]]:
    """Each effect's name, the two changes that it compares, and what to divide their totals by."""
    design, statistics = fit.problem.design, fit.problem.training.statistics
    used = {column for j in fit.problem.coordinates.kept for column in design.terms[j].columns}
    for column in design.blueprint.inputs:
        if column.name in used and isinstance(column, Category):
            j = design.blueprint.input_categories.index(column)
            for code, term in enumerate(column.terms[1:], start=1):
                yield term, ("codes", j, code), ("codes", j, 0), statistics.total_weight
        elif column.name in used and column in design.blueprint.input_numbers:
            j = design.blueprint.input_numbers.index(column)
            if statistics.varies[j]:
                # A power of two, so that adding it to a large value is exact.
                h = 2.0 ** np.round(np.log2(DIFFERENCE * statistics.deviation[j]))
                yield (
                    column.name,
                    ("numbers", j, h),
                    ("numbers", j, -h),
                    2 * h * statistics.present[:, j].sum(),
                )


def proba_totals(
    likelihood: Likelihood, beta: Floats, blueprint: Blueprint, change: Change, block: Block
) -> Floats:
    """For each class, Σ w p on the changed rows, and then its gradient."""
    field, j, value = change
    changed: Any = getattr(block, field).copy()
    changed[:, j] = value if field == "codes" else changed[:, j] + value
    block = blueprint.expand(replace(block, **{field: changed}))
    rows = []
    for k, p in enumerate(likelihood.proba(beta, block)):
        # ∂p/∂β = −p · the gradient of the loss that the row would have if its class were k.
        as_class = replace(block.reweighted(p), labels=np.full(len(block), k))
        rows.append(
            np.append(as_class.weights.sum(), -likelihood.sums(beta, False, as_class).gradient)
        )
    return np.array(rows)
