"""What `odds_ratios` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from karar.columns.codebook import listed
from karar.columns.labels import find_column
from karar.encoding.blueprint import Blueprint
from karar.learners.regression.contrasts import checked_cells
from karar.learners.regression.paper.analysis import FitAccount
from karar.learners.regression.paper.journal import journal_grids
from karar.learners.regression.paper.methods import methods
from karar.messages import KararError, say
from karar.messages.document import Document, Picture, Plot, Section, Summarised
from karar.messages.options import check_positive
from karar.messages.wording import option
from karar.models.logistic.effects.comparisons import (
    OddsComparison,
    compound_columns,
    is_curved,
    modifiers,
)
from karar.models.logistic.effects.curves import odds_ratio_curve
from karar.models.logistic.fit import Fit
from karar.models.logistic.kept_effects import slopes_of
from karar.models.logistic.tables.odds_ratio_table import (
    Choices,
    Ratios,
    chosen_comparisons,
    crude_rows,
    odds_ratio_table,
    reported_fit,
)
from karar.passes.dataset import Dataset
from karar.passes.variables import declared_order
from karar.records.record import Record


@dataclass(frozen=True, repr=False)
class OddsRatios(Summarised):
    """`table` has the figures. `summary()` has their journal form, pictures and methods."""

    table: pl.DataFrame
    curves: dict[str, pl.DataFrame]  # value, odds_ratio, low and high, for each curved column
    references: dict[str, OddsComparison]  # what each curve is measured against
    analysis: FitAccount
    ratios: list[Ratios]  # the model's, and then those of each column that is only crude

    @classmethod
    def of(
        cls,
        fit: Fit,
        record: Record[Any],
        data: Dataset,
        choices: Choices,
        crude: Sequence[Fit] = (),
        p_remove: float | None = None,
    ) -> "OddsRatios":
        training = fit.observed
        blueprint, fit = training.blueprint, reported_fit(fit)
        orders = {
            category.name: declared_order(one, data, category.name)
            for one in (training, *(other.observed for other in crude))
            for category in one.blueprint.input_categories
        }
        choices = Choices(choices.per, choices.at, orders)
        comparisons, slopes = chosen_comparisons(fit, choices), slopes_of(fit)
        classes = fit.problem.reported.classes and [*dict.fromkeys(fit.problem.reported.classes)]
        references: dict[str, OddsComparison] = {}
        for compared in comparisons if slopes.covariance is not None else ():
            if is_curved(blueprint, compared.column):
                references.setdefault(compared.column, compared)
        curves = {n: odds_ratio_curve(blueprint, slopes, classes, c) for n, c in references.items()}
        ratios = [Ratios.of(fit, comparisons, choices)]
        table = odds_ratio_table(fit, comparisons, ratios[0])
        for other in crude:
            ratios.append(Ratios.of(other, own := chosen_comparisons(other, choices), choices))
            rows = crude_rows(odds_ratio_table(other, own, ratios[-1]))
            table = pl.concat([table, rows], how="diagonal")
        others = [other.observed.blueprint for other in crude]
        analysis = FitAccount.of(fit, training, record, data, choices, others, p_remove)
        return cls(table, curves, references, analysis, ratios)

    def worded_table(self) -> pl.DataFrame:
        """`table`, with its labels in the present language rather than the one it was made in."""
        rows = [row for ratios in self.ratios for row in ratios.rows({}, {})]
        return self.table.with_columns(
            pl.Series(name, [row[name] for row in rows], pl.String) for name in ("label", "level")
        )

    def cautioned_table(self) -> pl.DataFrame:
        """`table`, with a last column, `caution`, if anything speaks against trusting it."""
        if not (cautions := self.analysis.cautions):
            return self.table
        return self.table.with_columns(caution=pl.lit(" ".join(cautions)))

    def summary(self) -> Document:
        return Document(self._title, [*self.analysis.cohort.sections(), *self._sections("")])

    def sections(self) -> list[Section]:
        """The same, to stand among a model's other sections."""
        return self._sections(self._title)

    @property
    def _title(self) -> str:
        return say("Odds ratios for {outcome}", outcome=self.analysis.outcome)

    def _sections(self, title: str) -> list[Section]:
        label = self.analysis.blueprint.label
        caption = say(
            "Forest plot of the adjusted ratios for {outcome}", outcome=self.analysis.outcome
        )
        pictures = [Picture(caption, Plot.ODDS_RATIOS, (self,), wide=True)]
        for column in self.curves:
            name = say("Odds ratio across {column}", column=label(column))
            pictures.append(Picture(name, Plot.ODDS_RATIO_CURVE, (self, column)))
        grids = journal_grids(self.worded_table(), self.analysis, title)
        return [*grids, methods(self.table, self.analysis), *pictures]


def checked_choices(blueprints: Sequence[Blueprint], per: Any, at: Any) -> Choices:
    if not all(isinstance(given, Mapping | None) for given in (per, at)):
        raise KararError(
            "per and at take dicts, such as per={{'age': 10}} and at={{'age': [25, 35]}}."
        )
    owners = {column.name: one for one in reversed(blueprints) for column in one.inputs}
    numbers = [number.name for one in blueprints for number in one.input_numbers]
    units = {find_column(name, owners): value for name, value in (per or {}).items()}
    values: dict[str, list[Any]] = {}
    for name, given in (at or {}).items():
        blueprint = owners[find_column(name, owners)]
        cells = [checked_cells(blueprint, {name: value}) for value in listed(given)]
        values |= {
            column: [*dict.fromkeys(c[column] for c in cells)] for c in cells for column in c
        }
    for name, step in units.items():
        check_positive(option("per"), step)
        if name not in numbers:
            raise KararError("`per=` is for numbers, and {column!r} is not one.", column=name)
        blueprint = owners[name]
        is_slope = name in compound_columns(blueprint) and not is_curved(blueprint, name)
        if len(values.get(name, [])) > 1 and not (is_slope and modifiers(blueprint, name)):
            raise KararError(
                "Both `per=` and `at=` say which values of {column!r} to compare. Give one.",
                column=name,
            )
    return Choices({name: float(step) for name, step in units.items()}, values)
