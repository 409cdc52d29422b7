"""A regression's figures, laid out for a memo."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from karar.learners.regression.effects_summary import effect_sections
from karar.learners.regression.equation import equation_grid, equation_notes
from karar.learners.regression.equation_terms import Equation, precise, term_label
from karar.messages import say
from karar.messages.document import Facts, Grid, Prose, Section, most_shown
from karar.messages.figures import bracketed, chi_squared, figure, interval, odds_ratio, p_value
from karar.messages.logistic import ColumnsRemoved
from karar.messages.wording import number
from karar.models.contrast import chi_squared_tail
from karar.models.design import INTERCEPT, design_terms
from karar.models.logistic.effects.comparisons import compound_terms
from karar.models.logistic.inference.parallel_lines import is_too_sparse
from karar.models.logistic.model import Coefficients, LevelSpread, OrdinalRegression, Regression
from karar.models.logistic.settings import Settings
from karar.records.record import Record

MAX_SHRUNKEN_TERMS = 60


def regression_sections(record: Record[Any], settings: Settings) -> list[Section]:
    model: Regression = record.model
    equation = Equation(record)
    first, *later = _coefficient_sections(record, equation)
    blueprint = record.blueprint
    categories = [c for c in blueprint.input_categories if len(c.terms) > 1]
    categories = [c for c in categories if c.name not in blueprint.random_intercepts]
    if references := "; ".join(f"{blueprint.label(c.name)}: {c.levels[0]}" for c in categories):
        first = replace(first, footnotes=[say("Reference levels. {levels}.", levels=references)])
    *earlier, last = first, *later
    if _is_abridged(model.coefficients):
        remark = say("To compute a risk by hand takes every coefficient. A report lists them.")
        tables = [replace(last, footnotes=[*last.footnotes, remark])]
    elif equation.is_plain:
        tables = [replace(last, footnotes=[*last.footnotes, *equation_notes(record, equation)])]
    else:
        tables = [last, equation_grid(record, equation)]
    sections: list[Section] = [*earlier, *tables, *effect_sections(record)]
    if model.complete_cases:
        sections.append(Prose("", [_complete_case_remark(model)]))
    if any(isinstance(message, ColumnsRemoved) for message in record.notes):
        sections.append(Prose("", [selection_caveat()]))
    if record.calibration:
        remark = say("These coefficients are those before the probabilities were calibrated.")
        sections.append(Prose("", [remark]))
    fit = [*_fit_facts(record, settings), *_statistics(record, settings)]
    return [*sections, Facts(say("Fit"), fit)]


def _is_abridged(coefficients: Coefficients) -> bool:
    pairs = zip(coefficients.keys, coefficients.coef, strict=True)
    nonzero = Counter(label for (label, _), coef in pairs if coef)
    most = most_shown(MAX_SHRUNKEN_TERMS)
    return coefficients.intervals is None and any(count > most for count in nonzero.values())


def selection_caveat() -> str:
    return say(
        "The variables were selected on these data, so the adjusted p-values are too small, the "
        "intervals too narrow, and the ratios too far from 1."
    )


def method_name(method: str, settings: Settings) -> str:
    methods = {
        "likelihood": say("maximum likelihood"),
        "firth": say("Firth's penalised likelihood"),
        "prior": say("likelihood with a weak prior"),
        "l2": say("ridge"),
        "l1": say("lasso"),
        "elasticnet": say("elastic net, l1_ratio {share}", share=settings.lasso_share),
    }
    return methods[method]


def integration_name(spread: LevelSpread) -> str:
    return say("adaptive quadrature") if spread.quadrature else say("Laplace's approximation")


def _fit_facts(record: Record[Any], settings: Settings) -> list[tuple[str, str]]:
    model: Regression = record.model
    facts = [(say("Method"), method_name(model.method, settings))]
    if model.matched_sets:
        sets = say(
            "{column}: {count} with both outcomes",
            column=record.blueprint.strata,
            count=model.matched_sets,
        )
        facts.append((say("Matched sets"), sets))
    for spread in model.random_intercepts:
        stated = say(
            "{column}: SD {deviation:.3f} among {levels} levels ({method})",
            method=integration_name(spread),
            column=record.blueprint.label(spread.column),
            deviation=spread.std_dev,
            levels=spread.levels,
        )
        facts.append((say("Random intercept"), stated))
    if model.intercepts_refitted:
        facts.append((say("Intercept"), say("refitted to the observed rate (FLIC)")))
    if settings.solver:
        steps = say(
            "{steps} steps at the rate {rate}",
            steps=settings.solver.steps,
            rate=settings.solver.rate,
        )
        facts.append((say("Gradient descent"), steps))
    if model.strength is not None:
        chosen = say("{value} (chosen on held-out rows)", value=model.strength)
        facts.append(
            (say("Strength"), chosen if settings.strength == "auto" else number(model.strength))
        )
    if settings.cluster is not None:
        facts.append(
            (
                say("Standard errors"),
                say(
                    "clustered by {column!r} ({count} clusters)",
                    column=settings.cluster,
                    count=model.clusters,
                ),
            )
        )
    elif settings.covariance == "sampling":
        facts.append((say("Standard errors"), say("robust, for sampling weights")))
    elif settings.covariance:
        facts.append((say("Standard errors"), say("robust ({kind})", kind=settings.covariance)))
    if model.coefficients.intervals:
        kinds = {"wald": say("Wald"), "profile": say("profile likelihood")}
        facts.append((say("Intervals"), kinds[model.coefficients.intervals]))
    if record.blueprint.offset is not None:
        facts.append((say("Offset"), record.blueprint.offset))
    return facts


def _coefficient_sections(record: Record[Any], equation: Equation) -> list[Grid]:
    model: Regression = record.model
    target, rows = record.target, _labelled_rows(record, equation)
    assert target is not None
    if isinstance(model, OrdinalRegression):
        cuts = len(model.thresholds)
        thresholds = [
            [
                r["term"],
                r["coef_text"],
                figure(r["std_err"]),
                interval(figure(r["ci_low"]), figure(r["ci_high"])),
            ]
            for r in rows[-cuts:]
        ]
        header = [say("Classes"), say("Estimate"), say("Std. error"), say("95% interval")]
        return [
            _grid(say("Odds of a higher class"), rows[:-cuts], model),
            Grid(say("Thresholds"), header, thresholds),
        ]
    if model.coefficients.classes is None:
        return [_grid(say("Odds of {event!r}", event=target.names[target.event or 0]), rows, model)]
    return [
        _grid(
            say(
                "Odds of {label!r} against {reference!r}",
                label=label,
                reference=target.names[target.reference],
            ),
            [row for row in rows if row["class"] == label],
            model,
        )
        for label in dict.fromkeys(model.coefficients.classes)
    ]


def _labelled_rows(record: Record[Any], equation: Equation) -> list[dict[str, Any]]:
    """A compound term has no odds ratio or test of its own: they would hold only at zero."""
    blueprint, rows = record.blueprint, _rows(record.model.coefficients)
    compound = compound_terms(blueprint)
    columns = {term.name: term.columns for term in design_terms(blueprint)[1:]}
    for row in rows:
        term = row["term"]
        row["label"] = term_label(blueprint, columns[term], term) if term in columns else term
        row["coef_text"] = precise(row["coef"], equation.raw_reaches.get(term, 1))
        if term in compound:
            row |= dict.fromkeys(["p_value", "odds_ratio", "odds_ratio_low", "odds_ratio_high"])
    return rows


def _rows(coefficients: Coefficients) -> list[dict[str, Any]]:
    return coefficients.frame().to_dicts()


def _grid(title: str, rows: list[dict[str, Any]], model: Regression) -> Grid:
    if model.coefficients.intervals is None:
        return _grid_without_errors(title, rows)
    header = [
        say("Term"),
        say("Coefficient"),
        say("Std. error"),
        say("p"),
        say("Odds ratio"),
        say("95% interval"),
    ]
    header += [say("FMI")] * (model.imputation is not None)
    complete = {}
    if model.complete_cases:
        header.append(say("Complete cases"))
        complete = {
            (r.get("class"), r["term"]): r for r in _rows(model.complete_cases.coefficients)
        }
    cells = []
    for row in rows:
        line = [
            _term(row),
            row["coef_text"],
            figure(row["std_err"]),
            p_value(row["p_value"]),
            *_odds(row),
            *[figure(row.get("fmi"), ".2f")] * (model.imputation is not None),
        ]
        if model.complete_cases:
            other = complete.get((row.get("class"), row["term"]))
            line.append(bracketed(*_odds(other)) if other and row["odds_ratio"] is not None else "")
        cells.append(line)
    return Grid(title, header, cells)


def _grid_without_errors(title: str, rows: list[dict[str, Any]]) -> Grid:
    if len(rows) > (most := most_shown(MAX_SHRUNKEN_TERMS)):
        nonzero = [row for row in rows if row["coef"]]
        largest = sorted(nonzero, key=lambda row: (row["term"] != INTERCEPT, -abs(row["coef"])))
        title = say(
            "{title}: the {shown} largest of {nonzero} coefficients that are not zero",
            title=title,
            shown=len(largest[:most]),
            nonzero=len(nonzero),
        )
        rows = largest[:most]
    cells = [[_term(row), row["coef_text"], _odds(row)[0]] for row in rows]
    return Grid(title, [say("Term"), say("Coefficient"), say("Odds ratio")], cells)


def _term(row: dict[str, Any]) -> str:
    return say("(Intercept)") if row["term"] == INTERCEPT else str(row["label"])


def _odds(row: dict[str, Any]) -> tuple[str, str]:
    if row["term"] == INTERCEPT:
        return "", ""
    return odds_ratio(row["odds_ratio"], row["odds_ratio_low"], row["odds_ratio_high"])


def _complete_case_remark(model: Regression) -> str:
    assert model.complete_cases is not None
    remark = say(
        "Terms for missing values predict well, but can bias adjusted odds ratios. To report an "
        "effect, use the complete-case odds ratios, from the {rows} rows with no missing value.",
        rows=model.complete_cases.rows,
    )
    if model.complete_cases.method != model.method and model.method == "likelihood":
        remark += " " + say("Those rows are separated, so their fit is penalised.")
    return remark


def _statistics(record: Record[Any], settings: Settings) -> list[tuple[str, str]]:
    model: Regression = record.model
    labels = {
        "log_likelihood": say("Log-likelihood"),
        "deviance": say("Deviance"),
        "null_deviance": say("Null deviance"),
        "aic": "AIC",
        "bic": "BIC",
        "mcfadden_r2": say("McFadden's R²"),
        "cox_snell_r2": say("Cox-Snell's R²"),
        "nagelkerke_r2": say("Nagelkerke's R²"),
    }
    facts = [
        (labels[key], number(value, ".3f" if key.endswith("r2") else ",.2f"))
        for key, value in model.statistics(record.weight, record.weight_kind == "sampling").items()
    ]
    df = model.parameters - model.null_parameters
    if model.imputation:
        if overall := model.imputation.overall:
            outcome = chi_squared(overall.statistic, overall.df, overall.p_value)
            facts.append((say("Against no features"), outcome))
    elif (
        model.method == "likelihood"
        and model.coefficients.intervals
        and df > 0
        and not settings.is_robust
        and not model.random_intercepts  # A variance of 0 is on the boundary.
    ):
        statistic = 2 * (model.log_likelihood - model.null_log_likelihood)
        outcome = chi_squared(statistic, df, chi_squared_tail(statistic, df))
        facts.append((say("Against no features"), outcome))
    if isinstance(model, OrdinalRegression) and (test := model.proportional_odds):
        outcome = chi_squared(test.statistic, test.df, test.p_value)
        facts.append((say("Proportional odds (score test)"), outcome))
    elif (
        isinstance(model, OrdinalRegression)
        and len(model.order) > 2
        and record.target
        and record.weight_kind != "sampling"
        and is_too_sparse(np.asarray(record.target.weights), df)
    ):
        reason = say("no test: a class has too few cases for so many terms")
        facts.append((say("Proportional odds (score test)"), reason))
    return facts
