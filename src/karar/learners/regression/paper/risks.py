"""What `risks` returns: a trial's effect, overall and by subgroup."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from karar.columns.codebook import Entry
from karar.columns.labels import label_text
from karar.encoding.blueprint import Blueprint
from karar.messages import KararError, recording, say
from karar.messages.document import (
    Document,
    Grid,
    Group,
    Indented,
    Picture,
    Plot,
    Prose,
    Section,
    Summarised,
)
from karar.messages.figures import p_value
from karar.messages.journal import estimate, in_full, methods_section, outcome_name, ratio_estimate
from karar.messages.wording import number
from karar.models.logistic.fit import Fit
from karar.models.logistic.kept_effects import column_test
from karar.models.logistic.tables.standardised import arm_rows
from karar.passes.cohort import Cohort
from karar.passes.dataset import Dataset
from karar.passes.preparation import prepare
from karar.passes.training import Recipe

Row = dict[str, Any]

MAX_GROUPS = 10

_ENDS = ("", "_low", "_high")
_FIGURES = [
    name + end for name in ("risk", "risk_ratio", "risk_difference", "nnt") for end in _ENDS
]
_SCHEMA = {
    **dict.fromkeys(["subgroup", "level"], pl.String),
    **dict.fromkeys(["rows", "events"], pl.Int64),
    **dict.fromkeys([*_FIGURES, "p_value", "p_interaction"], pl.Float64),
    **dict.fromkeys(["subgroup_column", "subgroup_level"], pl.String),
}


@dataclass(frozen=True, repr=False)
class Risks(Summarised):
    """`table` has a row for each `level` of the arm, among all cases and in each `subgroup`."""

    table: pl.DataFrame
    arm: str
    labels: Mapping[str, str]  # of the arm and the subgroups' columns
    outcome: str
    adjusted_for: list[str]
    how: list[str]  # what the fit needed: "firth", "imputed", "missing terms", "robust"
    cohort: Cohort

    @classmethod
    def of(cls, fit: Fit, arm: str, by_subgroup: Mapping[str, tuple[Fit, list[str]]]) -> "Risks":
        """Each subgroup's column has a fit with its interaction, and its levels in their order."""
        training = fit.observed
        blueprint, target = training.blueprint, training.classes
        rows, labels = [*_rows(fit, arm, None)], {arm: blueprint.label(arm)}
        for column, (own, levels) in by_subgroup.items():
            labels[column], test = (
                own.observed.blueprint.label(column),
                column_test(own, arm, column),
            )
            for level in levels:
                names = {"subgroup_column": column, "subgroup_level": level}
                names |= {"subgroup": f"{column} = {level}"}
                p = {"p_interaction": test and test.p_value}
                rows += [row | names | p for row in _rows(own, arm, (column, level))]
        fits = [fit, *(own for own, _ in by_subgroup.values())]
        how = {
            "firth": any(one.estimate.method != "likelihood" for one in fits),
            "imputed": fit.imputations,
            "missing terms": not fit.imputations
            and training.statistics.missing_by_column(blueprint),
            "robust": fit.settings.cluster,
        }
        return cls(
            pl.DataFrame(
                [[row.get(n) for n in _SCHEMA] for row in rows], _SCHEMA, orient="row"
            ).fill_nan(None),
            arm,
            labels,
            outcome_name(
                target.name and blueprint.label(target.name), target.names[target.event or 0]
            ),
            [blueprint.label(column.name) for column in blueprint.inputs if column.name != arm],
            [name for name, applies in how.items() if applies],
            training.cohort,
        )

    def summary(self) -> Document:
        return Document(self._title, [*self.cohort.sections(), *self._sections("")])

    def sections(self) -> list[Section]:
        """The same, to stand among a model's other sections."""
        return self._sections(self._title)

    @property
    def arms(self) -> list[str]:
        return self.table["level"].unique(maintain_order=True).to_list()

    def outline(self) -> Iterator[tuple[str, list[Row], float | None]]:
        """Each line's text, its arms' rows and its interaction's p, for the table and the plot."""
        rows, count = self.table.to_dicts(), len(self.arms)
        yield Group(say("All cases")), rows[:count], None
        for column, run in groupby(rows[count:], lambda row: row["subgroup_column"]):
            own = list(run)
            yield Group(self.labels[column]), [], own[0]["p_interaction"]
            for k in range(0, len(own), count):
                yield Indented(own[k]["subgroup_level"]), own[k : k + count], None

    @property
    def _title(self) -> str:
        return say("Risk of {outcome} by {arm}", outcome=self.outcome, arm=self.labels[self.arm])

    def _sections(self, title: str) -> list[Section]:
        sections: list[Section] = [self._overall(title)]
        if len(self.labels) > 1:
            forest = Picture(say("Risk ratios by subgroup"), Plot.RISK_RATIOS, [self], wide=True)
            sections += [self._subgroups(), forest]
        return [*sections, self._methods()]

    def _overall(self, title: str) -> Grid:
        header = [self.labels[self.arm], say("Events/n"), say("Risk, %"), say("RR")]
        header += [say("Difference, points"), say("NNT"), say("p")]
        rows = [
            [
                row["level"],
                counts_text(row),
                _percent(row, "risk"),
                risk_ratio_text(row) if k else say("1 (reference)"),
                _percent(row, "risk_difference"),
                estimate(row["nnt"], row["nnt_low"], row["nnt_high"], ",.1f").replace("inf", "∞"),
                p_value(row["p_value"]),
            ]
            for k, row in enumerate(self.table.head(len(self.arms)).to_dicts())
        ]
        key = say(
            "RR: risk ratio. NNT: number needed to treat, for one event fewer or one more; it has "
            "no interval where the difference may be 0. In brackets: 95% confidence intervals."
        )
        return Grid(title, header, rows, footnotes=[key])

    def _subgroups(self) -> Grid:
        arms, rows = self.arms, []
        for text, own, p in self.outline():
            cells = [*map(counts_text, own), *map(risk_ratio_text, own[1:])] or [""] * (
                2 * len(arms) - 1
            )
            rows.append([text, *cells, p_value(p)])
        spans = [
            ("", 1),
            (say("Events/n"), len(arms)),
            (say("RR (95% CI)"), len(arms) - 1),
            ("", 1),
        ]
        header = [say("Subgroup"), *arms, *arms[1:], say("p for interaction")]
        key = say("RR: risk ratio against {level!r}.", level=arms[0])
        return Grid(say("Subgroups"), header, rows, footnotes=[key], spans=spans)

    def _methods(self) -> Prose:
        arm = self.labels[self.arm]
        sentences = [
            say(
                "Risks were estimated by standardisation: a logistic regression on {arm} gave each "
                "case's risk in each arm, and these were averaged.",
                arm=arm,
            ),
            say("The model adjusted for {variables}.", variables=in_full(self.adjusted_for))
            if self.adjusted_for
            else "",
            say("Intervals are by the delta method, and p is Wald's for the difference."),
        ]
        if len(self.labels) > 1:
            sentences.append(
                say(
                    "For each subgroup variable, its interaction with {arm} was added, and tested "
                    "on the scale of log-odds, with no adjustment for multiple tests.",
                    arm=arm,
                )
            )
        how = {
            "firth": say("Where there was separation, the fit was penalised."),
            "imputed": say("Missing values were imputed, and the results pooled by Rubin's rules."),
            "missing terms": say(
                "Cases with missing covariates were kept, which is valid after randomisation."
            ),
            "robust": say("Standard errors allow for clustering."),
        }
        sentences += [how[name] for name in self.how]
        return methods_section(filter(None, sentences), self.cohort.weight_kind)


def as_factors(data: Dataset, columns: Sequence[str]) -> dict[str, Entry]:
    """Entries that make categories of any numbers among them, with the lowest as the reference."""
    entries, recipe = {}, Recipe(features=columns, insists=True, special_terms=False)
    with recording():
        training = prepare(data, recipe)
    block = training.sample(training.rows.table_rows)
    for column, x in zip(training.blueprint.input_numbers, block.numbers.T, strict=True):
        if len(values := np.unique(x[~np.isnan(x)])) > MAX_GROUPS or column.name not in columns:
            raise KararError(
                "{column!r} has too many values to be an arm or a subgroup. Band it first, as with "
                "cut(age, 65).",
                column=column.name,
            )
        reference = data.table.codebook[column.name].reference or label_text(float(values[0]))
        entries[column.name] = Entry(kind="category", reference=reference)
    return entries


def counts_text(row: Row) -> str:
    return f"{number(row['events'])}/{number(row['rows'])}"


def risk_ratio_text(row: Row) -> str:
    return ratio_estimate(*(row[f"risk_ratio{end}"] for end in _ENDS))


def _percent(row: Row, name: str) -> str:
    value, low, high = (row[name + end] and 100 * row[name + end] for end in _ENDS)
    return estimate(value, low, high, ".1f")


def _rows(fit: Fit, arm: str, subgroup: tuple[str, str] | None) -> Iterator[Row]:
    blueprint: Blueprint = fit.problem.training.blueprint
    categories = {c.name: (j, c.levels) for j, c in enumerate(blueprint.input_categories)}
    within = None
    if subgroup:
        position, levels = categories[subgroup[0]]
        within = position, levels.index(subgroup[1])
    position, levels = categories[arm]
    for level, row in zip(levels, arm_rows(fit, position, within), strict=True):
        yield row | {"level": level}
