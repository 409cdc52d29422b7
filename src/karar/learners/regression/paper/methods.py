"""The methods paragraph of a regression. Each sentence is there only if it was done."""

from collections.abc import Iterator

import polars as pl

from karar.encoding.derived import Product, Radial
from karar.learners.regression.imputation_summary import imputation_methods
from karar.learners.regression.paper.analysis import FitAccount
from karar.learners.regression.summary import integration_name
from karar.messages import say, say_count
from karar.messages.document import Prose
from karar.messages.journal import in_full, methods_section, unknown_outcomes
from karar.models.logistic.effects.comparisons import compound_features, is_curved, spline_knots


def methods(table: pl.DataFrame, analysis: FitAccount) -> Prose:
    sentences = [
        *_model(table, analysis),
        *_cases(analysis),
        *_terms(analysis, {*table["column"]}),
        *_estimation(analysis),
        *_tests(table, analysis),
    ]
    return methods_section(sentences, analysis.weight_kind)


def _model(table: pl.DataFrame, analysis: FitAccount) -> Iterator[str]:
    target, label, outcome = analysis.target, analysis.blueprint.label, analysis.outcome
    if strata := analysis.blueprint.strata:
        yield say(
            "The outcome, {outcome}, was analysed by conditional logistic regression within the "
            "matched sets of {column}.",
            outcome=outcome,
            column=strata,
        )
    elif analysis.is_binary:
        yield say("The outcome, {outcome}, was analysed by logistic regression.", outcome=outcome)
    elif analysis.order:
        yield say(
            "The outcome, {outcome}, was analysed by proportional-odds logistic regression.",
            outcome=outcome,
        )
    else:
        yield say(
            "Multinomial logistic regression compared each class of {outcome} with {reference!r}.",
            outcome=outcome,
            reference=target.names[target.reference],
        )
    shown = [name for name in dict.fromkeys(table["column"]) if name not in analysis.crude_only]
    if shown:
        yield say(
            "Crude odds ratios come from a model for each variable, and adjusted ones from one "
            "model with {variables}.",
            variables=in_full([*map(label, shown)]),
        )
    if analysis.p_remove is not None:
        yield say(
            "Its variables were chosen by backward selection, which removed the least significant "
            "until none had p > {limit}.",
            limit=analysis.p_remove,
        )
    if others := [one.label(name) for name, one in analysis.crude_only.items()]:
        yield say(
            "For {variables}, only crude odds ratios are given, from all the available cases.",
            variables=in_full(others),
        )
    for spread in analysis.spreads:
        yield say(
            "Every model had a random intercept for {column} ({levels} levels). In the adjusted "
            "model its SD was {deviation:.2f} ({method}).",
            method=integration_name(spread),
            column=label(spread.column),
            levels=spread.levels,
            deviation=spread.std_dev,
        )
    told = {*shown, *analysis.blueprint.random_intercepts}
    if lacking := [label(c.name) for c in analysis.blueprint.inputs if c.name not in told]:
        yield say("No odds ratio could be estimated for {variables}.", variables=in_full(lacking))
    if (offset := analysis.blueprint.offset) is not None:
        yield say("Every model had {column} as an offset.", column=offset)


def _cases(analysis: FitAccount) -> Iterator[str]:
    cases = sum(analysis.counts)
    if analysis.is_binary:
        events = analysis.counts[analysis.target.event or 0]
        yield say(
            "There were {cases} cases, {events} with the outcome.", cases=cases, events=events
        )
    else:
        yield say("There were {cases} cases.", cases=cases)
    if analysis.incomplete:
        yield say_count(
            "Another {count} with a missing value was left out (complete-case analysis).",
            "Another {count} with missing values were left out (complete-case analysis).",
            analysis.incomplete,
        )
    yield from unknown_outcomes(analysis.unlabelled)
    if imputed := imputation_methods(analysis.record):
        yield imputed


def _terms(analysis: FitAccount, shown: set[str]) -> Iterator[str]:
    blueprint, label = analysis.blueprint, analysis.blueprint.label
    features, numbers = compound_features(blueprint), [n.name for n in blueprint.input_numbers]
    for name in numbers:
        if knots := spline_knots(blueprint, name):
            yield say(
                "A restricted cubic spline was used for {column}, with knots at {knots}.",
                column=label(name),
                knots=knots,
            )
        powers = (p for f in features if isinstance(f, Product) for p in f.factors)
        if (degree := max((p.degree for p in powers if p.column == name), default=1)) > 1:
            yield say(
                "A polynomial of degree {degree} was used for {column}.",
                degree=degree,
                column=label(name),
            )
    for names in dict.fromkeys(f.columns for f in features if isinstance(f, Radial)):
        yield say("Radial basis functions were used for {columns}.", columns=[*map(label, names)])
    numbers = [name for name in numbers if name in shown and name not in analysis.two_valued]
    if linear := [label(name) for name in numbers if not is_curved(blueprint, name)]:
        yield say("The log-odds were taken as linear in {columns}.", columns=in_full(linear))
    products = (f.columns for f in features if len(f.columns) > 1 and not isinstance(f, Radial))
    for names in dict.fromkeys(products):
        yield say("The model included the interaction of {columns}.", columns=[*map(label, names)])
    if coded := [label(number.name) for number in blueprint.input_numbers if number.special]:
        yield say("Special codes of {columns} were not taken as quantities.", columns=coded)


def _estimation(analysis: FitAccount) -> Iterator[str]:
    settings = analysis.settings
    if analysis.method == "likelihood":
        yield say("Models were fitted by maximum likelihood.")
    elif analysis.method == "prior":
        yield say("To get finite estimates, the slopes had a normal prior with SD 2.5.")
    elif settings.penalty == "firth":
        yield say("Models were fitted by Firth's penalised likelihood.")
    else:
        yield say("Because of separation, models were fitted by Firth's penalised likelihood.")
    if analysis.intervals == "profile":
        yield say("The 95% confidence intervals come from the profile likelihood.")
    else:
        yield say("The 95% confidence intervals are Wald's.")
    if settings.cluster is not None and settings.covariance != "HC0":
        yield say(
            "Standard errors allow for clustering by {column} ({count} clusters), by the "
            "linearised jackknife, and are referred to the t distribution.",
            column=settings.cluster,
            count=analysis.clusters,
        )
    elif settings.cluster is not None:
        yield say(
            "Standard errors are robust to clustering by {column} ({count} clusters).",
            column=settings.cluster,
            count=analysis.clusters,
        )
    elif settings.covariance not in (None, "sampling"):
        yield say("Standard errors are robust ({kind}).", kind=settings.covariance)


def _tests(table: pl.DataFrame, analysis: FitAccount) -> Iterator[str]:
    if analysis.method == "firth" and analysis.intervals == "profile":
        yield say("P-values are two-sided, from penalised likelihood-ratio tests.")
    else:
        yield say("P-values are two-sided, from Wald tests.")
    if analysis.goodness.hosmer_lemeshow:
        yield say("Fit was checked by Hosmer and Lemeshow's test.")
    if "brant_p_value" in table.columns and table["brant_p_value"].count():
        yield say("Proportional odds were checked by Brant's test.")
        if "fmi" in table.columns:
            yield say("Its statistics were pooled by the D2 method.")
