"""Tables that a researcher asks of a fit: tests by column, VIFs, marginal effects, odds ratios."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from scipy.special import erfc

from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint
from karar.encoding.columns import Category
from karar.messages.logistic import NeedsCovariance
from karar.messages.progress import tracked
from karar.models.design import INTERCEPT, sandwiched
from karar.models.logistic.fit import Fit
from karar.models.logistic.likelihood import Likelihood
from karar.models.logistic.likelihood_ratio import Z_95, chi_squared_tail, statistic_for_zero
from karar.numerics.arrays import Floats
from karar.passes.training import Training

DIFFERENCE = 1e-4  # of a column's standard deviation, for its central difference


def lr_tests(fit: Fit) -> pl.DataFrame:
    """Test each column by holding every term that uses it at zero."""
    design, rows = fit.problem.design, []
    for column in tracked(design.blueprint.inputs, len(design.blueprint.inputs)):
        constraints = fit.problem.holding_at_zero(
            np.array([column.name in t.columns for t in design.terms])
        )
        if df := len(constraints):
            statistic = statistic_for_zero(fit.estimate, _covariance(fit, "lr_tests"), constraints)
            rows.append((column.name, statistic, df, chi_squared_tail(statistic, df)))
    schema = {"column": pl.String, "statistic": pl.Float64, "df": pl.Int64, "p_value": pl.Float64}
    return pl.DataFrame(rows, schema, orient="row")


def vif(fit: Fit) -> pl.DataFrame:
    """Fox and Monette's generalised VIF, det(R₁₁) · det((R⁻¹)₁₁), from the slopes' correlation R.

    `adjusted` is vif^(1 / (2 df)), the factor by which collinearity widens an interval.
    """
    problem, kept = fit.problem, fit.problem.coordinates.kept[1:]
    slopes = problem.holding_at_zero(np.arange(len(problem.design.terms)) > 0)
    covariance = sandwiched(_covariance(fit, "vif"), slopes.T)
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
    problem, target = fit.problem, fit.problem.training.classes
    theta = fit.estimate.solution.theta
    # The user's own numbers are changed here, so the slots must be the unrotated ones.
    likelihood = problem.likelihood.on(problem.design.slots)
    basis = likelihood.spread(problem.design.contrasts @ problem.coordinates.to_terms)
    totals = partial(_proba_totals, likelihood, basis @ theta, problem.design.blueprint)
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
    effect, error = frame["effect"], frame["std_err"]
    p_value = pl.Series(erfc((effect / error).abs().to_numpy() / np.sqrt(2)))
    frame = frame.with_columns(
        p_value=p_value, ci_low=effect - Z_95 * error, ci_high=effect + Z_95 * error
    )
    return frame.fill_nan(None)


def odds_ratio_table(fit: Fit) -> pl.DataFrame:
    """Crude and adjusted odds ratios side by side, all from the same complete rows.

    A reference level has a row of its own, with ratios of 1 and no interval.
    """
    _covariance(fit, "odds_ratio_table")
    training = fit.problem.training
    if training.profile.column_gaps(training.blueprint):
        training = training.complete_cases()
        fit = fit.on(training)
    columns = tracked(training.blueprint.inputs, len(training.blueprint.inputs))
    crude = pl.concat([_odds_ratios(fit.on(training.only(c.name)), "crude") for c in columns])
    adjusted = _odds_ratios(fit, "adjusted")
    keys = [name for name in ("class", "term") if name in adjusted.columns]
    figures = [*crude.drop(keys).columns, *adjusted.drop(keys).columns]
    counts, rows = _term_counts(training), []
    references = _references(training, set(adjusted["term"]))
    for row in (
        adjusted.join(crude, keys, "left", maintain_order="left").select(*keys, *figures).to_dicts()
    ):
        if reference := references.get(row["term"]):
            unit = dict.fromkeys(figures) | {"crude": 1.0, "adjusted": 1.0}
            rows.append(row | {"term": reference} | unit)
        rows.append(row)
    table = pl.DataFrame(rows, dict.fromkeys(keys, pl.String) | dict.fromkeys(figures, pl.Float64))
    by_class = np.array([counts.get(term, training.profile.weights) for term in table["term"]])
    by_class = by_class.reshape(len(table), len(training.profile.weights))
    tallies = {
        "n": np.full(len(table), training.profile.total_weight),
        "rows": by_class.sum(axis=1),
    }
    if len(training.classes.classes) == 2:
        tallies["events"] = by_class[:, training.classes.event]
    counted = (pl.Series(name, np.rint(tally), pl.Int64) for name, tally in tallies.items())
    return table.select(*keys, *counted, *figures).with_columns(method=pl.lit(fit.estimate.method))


def _term_counts(training: Training) -> dict[str, Floats]:
    """The weight of each class within each level."""
    blueprint, codes = training.blueprint, training.profile.codes
    return {
        term: codes[:, start + code]
        for category, start in zip(
            blueprint.categories, blueprint.code_starts.tolist(), strict=False
        )
        for code, term in enumerate(category.terms)
    }


def _references(training: Training, shown: set[str]) -> dict[str, str]:
    """Each category's reference level, by the first of its terms that is shown."""
    return {
        first: category.terms[0]
        for category in training.blueprint.input_categories
        for first in [term for term in category.terms if term in shown][:1]
    }


def _odds_ratios(fit: Fit, kind: str) -> pl.DataFrame:
    slopes = [name for name in fit.problem.design.names if name != INTERCEPT]
    frame = fit.comparable_coefficients().frame().filter(pl.col("term").is_in(slopes))
    names = {"odds_ratio": kind, "odds_ratio_low": f"{kind}_low", "odds_ratio_high": f"{kind}_high"}
    names["p_value"] = f"{kind}_p_value"
    return frame.select(pl.col("^(class|term)$"), *names).rename(names)


def _covariance(fit: Fit, result: str) -> Floats:
    if fit.covariance is None:
        raise NeedsCovariance(result=result)
    return fit.covariance


Change = tuple[str, int, float]  # "numbers" or "codes", the column, and what to add or to set


def _contrasts(fit: Fit) -> Iterator[tuple[str, Change, Change, float]]:
    """Each effect's name, the two changes that it compares, and what to divide their totals by."""
    design, profile = fit.problem.design, fit.problem.training.profile
    used = {column for j in fit.problem.coordinates.kept for column in design.terms[j].columns}
    for column in design.blueprint.inputs:
        if column.name in used and isinstance(column, Category):
            j = design.blueprint.input_categories.index(column)
            for code, term in enumerate(column.terms[1:], start=1):
                yield term, ("codes", j, code), ("codes", j, 0), profile.total_weight
        elif column.name in used and column in design.blueprint.input_numbers:
            j = design.blueprint.input_numbers.index(column)
            if profile.varies[j]:
                # A power of two, so that adding it to a large value is exact.
                h = 2.0 ** np.round(np.log2(DIFFERENCE * profile.deviation[j]))
                yield (
                    column.name,
                    ("numbers", j, h),
                    ("numbers", j, -h),
                    2 * h * profile.present[:, j].sum(),
                )


def _proba_totals(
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
