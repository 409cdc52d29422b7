"""The table that papers print: crude and adjusted odds ratios, by one method on one set of rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, get_args

import numpy as np
import polars as pl
from msgspec import structs

from karar.columns.level_order import natural_order
from karar.encoding.blueprint import Blueprint
from karar.encoding.target import Target
from karar.messages import say
from karar.messages.progress import tracked
from karar.models.logistic.effects.comparisons import (
    OddsComparison,
    Part,
    Value,
    compound_columns,
    default_comparisons,
    is_curved,
    typical_values,
)
from karar.models.logistic.fit import Fit
from karar.models.logistic.inference.cases import case_counts
from karar.models.logistic.kept_effects import estimated, joint_tests, slopes_of
from karar.models.logistic.model import Coefficients
from karar.models.logistic.tables.brant import brant_tests
from karar.models.logistic.tables.diagnostics import needed_covariance
from karar.models.logistic.tables.odds_ratios import (
    OddsRatioLine,
    full_label,
    full_term,
    held_at,
    odds_ratio_lines,
    term_names,
    worded,
)
from karar.models.logistic.tables.two_values import two_valued
from karar.numerics.arrays import Floats
from karar.passes.training import KNOT_SAMPLE_ROWS
from karar.passes.variables import names_in_order

Row = dict[str, Any]
CrudeLines = dict[tuple[str | None, str], OddsRatioLine]  # by class and term

_FIGURES = [k + end for k in ("crude", "adjusted") for end in ("", "_low", "_high", "_p_value")]
_TESTS = [f"{part}_p_value" for part in (*get_args(Part), "crude_column", "crude_nonlinear")]


@dataclass(frozen=True)
class Choices:
    """How the user wants the effects to be stated."""

    per: Mapping[str, float] = field(default_factory=dict)
    at: Mapping[str, list[Value]] = field(default_factory=dict)
    orders: Mapping[str, list[str] | None] = field(default_factory=dict)  # as the data declare


def reported_fit(fit: Fit) -> Fit:
    """Terms for missing values would bias the odds ratios, so this is the complete cases' fit."""
    needed_covariance(fit, "odds_ratio_table")
    training = fit.problem.training
    incomplete = training.statistics.missing_by_column(training.blueprint)
    return fit.on(training.complete_cases()) if incomplete else fit


def chosen_comparisons(fit: Fit, choices: Choices) -> list[OddsComparison]:
    """Each value in `at` is compared with the first, and a curve's step starts at the median."""
    training = fit.problem.training
    blueprint, compound = training.blueprint, compound_columns(training.blueprint)
    medians: dict[str, float] = {}
    points: dict[str, list[Any]] = {}
    if compound:
        medians, points = typical_values(blueprint, training.sample(KNOT_SAMPLE_ROWS))
    compared: dict[str, list[Value]] = {}
    for name in (name for name in points if is_curved(blueprint, name)):
        given = choices.at.get(name, [])
        if name in choices.per:
            start: Any = given[0] if given else medians[name]
            compared[name] = [start, start + choices.per[name]]
        elif given:
            compared[name] = list(dict.fromkeys(given if given[1:] else given + points[name]))
    comparisons = default_comparisons(blueprint, medians, points, choices.at, compared)
    for number in blueprint.input_numbers:
        first, *later = choices.at.get(number.name, [None])
        if number.name not in compound:
            comparisons += [OddsComparison(number.name, value, first, {}) for value in later]
    return comparisons


@dataclass(frozen=True)
class Ratios:
    """One fit's log odds ratios. They get their words when asked, in the language of the moment."""

    blueprint: Blueprint
    choices: Choices
    classes: list[str]
    coefficients: Coefficients
    compared: tuple[list[OddsComparison], Coefficients | None]
    between_values: set[str]  # the columns whose comparisons replace their slope

    @classmethod
    def of(cls, fit: Fit, comparisons: list[OddsComparison], choices: Choices) -> "Ratios":
        training = fit.problem.training
        return cls(
            training.blueprint,
            choices,
            names_in_order(training),
            fit.comparable_coefficients(),
            estimated(fit, slopes_of(fit), comparisons),
            {c.column for c in comparisons if not c.per_unit},
        )

    def lines(self) -> list[OddsRatioLine]:
        lines = [
            _per(line, self.choices.per.get(line.column, 1.0)) if line.level is None else line
            for line in odds_ratio_lines(self.blueprint, self.coefficients, *self.compared)
            if not (line.level is None and line.column in self.between_values)
        ]
        return sorted(lines, key=lambda line: [None, *self.classes].index(line.outcome))

    def rows(self, crude: CrudeLines, tests: Mapping[str, Row]) -> Iterator[Row]:
        for (outcome, column), own in groupby(self.lines(), lambda x: (x.outcome, x.column)):
            first, *later = _column_rows(self.blueprint, list(own), crude, self.choices)
            for row in (first | tests.get(column, {}), *later):
                yield {"class": outcome, "column": column} | row


def odds_ratio_table(fit: Fit, comparisons: list[OddsComparison], adjusted: Ratios) -> pl.DataFrame:
    """A reference level has a row of its own, with ratios of 1 and no interval.

    Beside an interaction, the crude ratio has a row of its own too, above the adjusted ones.
    A column's joint tests are on its first row. So are the counts of a number with two values:
    `rows` and `events` at the `higher`, and `lower_rows` and `lower_events` at the `lower`.
    """
    columns = list(dict.fromkeys(line.column for line in adjusted.lines()))
    tests: dict[str, Row] = {column: {} for column in columns}
    crude: CrudeLines = {}
    for column in tracked(columns, len(columns)):
        alone = fit.alone(column)
        own = {c.value: structs.replace(c, at={}) for c in comparisons if c.column == column}
        ratios = Ratios.of(alone, list(own.values()), adjusted.choices)
        lines = replace(ratios, blueprint=adjusted.blueprint).lines()
        crude |= {(line.outcome, line.term): line for line in lines}
        for kind, source in (("", fit), ("crude_", alone)):
            for test in joint_tests(source, [column]):
                tests[column][f"{kind}{test.part}_p_value"] = test.outcome.p_value
    return _frame(fit, list(adjusted.rows(crude, tests)))


def crude_rows(table: pl.DataFrame) -> pl.DataFrame:
    """A column's own table, to stand below that of a model which lacks it."""
    adjusted = ("adjusted", "column_p", "nonlinear_p", "interaction_p", "brant")
    return table[[name for name in table.columns if not name.startswith(adjusted)]]


def _per(line: OddsRatioLine, units: float) -> OddsRatioLine:
    """A slope and the ends of its interval, Wald's or profile, scale with the unit."""
    if units == 1:
        return line
    level = say("per {units} units", units=worded(units))
    ends = {name: getattr(line, name) * units for name in ("coef", "ci_low", "ci_high")}
    return line._replace(label=f"{line.label}, {level}", level=level, **ends)


def _column_rows(
    blueprint: Blueprint,
    lines: list[OddsRatioLine],
    crude: CrudeLines,
    choices: Choices,
) -> Iterator[Row]:
    column = lines[0].column
    rows = {
        term: [*_term_rows(blueprint, list(same), crude.get((lines[0].outcome, term)))]
        for term, same in groupby(lines, lambda line: line.term)
    }
    for category in blueprint.input_categories:
        if category.name == column:
            term, label, level = term_names(blueprint, column, category.terms[0])
            rows[term] = [{"term": term, "label": label, "level": level, "crude": 1, "adjusted": 1}]
            order = natural_order(category.levels, choices.orders.get(column)) or category.levels
            for level in order:
                yield from rows.pop(f"{column}[{level}]", [])
    for own in rows.values():
        yield from own


def _term_rows(
    blueprint: Blueprint, same: list[OddsRatioLine], crude: OddsRatioLine | None
) -> Iterator[Row]:
    first = same[0]
    head = {"term": first.term, "label": first.label, "level": first.level}
    yield head | _figures("crude", crude) | _figures("adjusted", None if first.at else first)
    for line in same if first.at else ():
        level = held_at(blueprint, line.level or say("per unit"), line.at)
        names = {"term": full_term(line), "label": full_label(blueprint, line), "level": level}
        yield names | _figures("adjusted", line) | {"held": True}


def _figures(kind: str, line: OddsRatioLine | None) -> Row:
    if line is None:
        return {}
    with np.errstate(over="ignore"):
        ratio, low, high = np.exp([line.coef, line.ci_low, line.ci_high]).tolist()
    ends = {"": ratio, "_low": low, "_high": high, "_p_value": line.p_value}
    fmi = {"fmi": line.fmi} if kind == "adjusted" else {}
    return {kind + end: value for end, value in ends.items()} | fmi


def _frame(fit: Fit, rows: list[Row]) -> pl.DataFrame:
    training = fit.observed
    target, blueprint, statistics = training.classes, training.blueprint, case_counts(training)
    counts: dict[str, Floats] = {
        number.name: statistics.present[:, j] for j, number in enumerate(blueprint.input_numbers)
    }
    for category, start in zip(blueprint.categories, blueprint.code_starts.tolist(), strict=False):
        counts |= {term: statistics.codes[:, start + k] for k, term in enumerate(category.terms)}
    pairs, paired = two_valued(training), set()
    counts = {name: cases for name, cases in counts.items() if name not in pairs}
    brant = brant_tests(fit)
    brant_p_values = {column: test and test.p_value for column, test in brant.items()}
    for row in rows:
        row |= {"n": round(statistics.total_weight), "method": fit.estimate.method}
        row |= _outcomes(fit, row["class"])
        row["brant_p_value"] = brant_p_values.pop(row["column"], None)
        row["brant_overall_p_value"] = brant_p_values.pop(None, None)
        by_class = counts.get(row["term"], counts.get(row["column"]))
        if by_class is not None and "held" not in row:
            row["rows"], row["events"] = _tally(target, row["class"], by_class)
        elif (pair := pairs.get(row["column"])) and (row["class"], row["column"]) not in paired:
            paired.add((row["class"], row["column"]))
            row["lower"], row["higher"] = pair.values
            row["lower_rows"], row["lower_events"] = _tally(target, row["class"], pair.cases[0])
            row["rows"], row["events"] = _tally(target, row["class"], pair.cases[1])
    keys = ["class"] * (fit.problem.reported.classes is not None) + ["term"]
    tallies = ["n", "rows"] + ["events"] * (len(target.classes) == 2 or not fit.order)
    tests = _TESTS + ["brant_p_value", "brant_overall_p_value"] * bool(fit.order)
    schema = {
        **dict.fromkeys(keys, pl.String),
        **dict.fromkeys(tallies, pl.Int64),
        **dict.fromkeys([*_FIGURES, *tests, *["fmi"] * bool(fit.imputations)], pl.Float64),
        **dict.fromkeys(["method", "event", "against", "column", "label", "level"], pl.String),
    }
    if paired:
        schema |= dict.fromkeys(["lower", "higher"], pl.Float64)
        schema |= {f"lower_{name}": pl.Int64 for name in tallies[1:]}
    cells = [[row.get(name) for name in schema] for row in rows]
    return pl.DataFrame(cells, schema, orient="row").fill_nan(None)


def _tally(target: Target, outcome: str | None, by_class: Floats) -> tuple[int, int]:
    """Rows and events: of only the two classes compared, so that they give the crude ratio."""
    event = (target.event or 0) if outcome is None else target.names.index(outcome)
    counted = by_class if outcome is None else by_class[[event, target.reference]]
    return round(counted.sum()), round(by_class[event])


def _outcomes(fit: Fit, outcome: str | None) -> Row:
    """Whose odds these are."""
    target = fit.problem.training.classes
    if fit.order:
        order = " < ".join(target.names[k] for k in fit.order)
        return {"event": say("a higher class ({order})", order=order)}
    if outcome is not None:
        return {"event": outcome, "against": target.names[target.reference]}
    event = target.event or 0
    return {"event": target.names[event], "against": target.names[1 - event]}
