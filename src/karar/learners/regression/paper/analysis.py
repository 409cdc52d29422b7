"""What was done to get a table of odds ratios, kept once the rows are gone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from msgspec import structs

from karar.encoding.blueprint import Blueprint
from karar.encoding.target import Target
from karar.messages import say
from karar.messages.encoding import IncompleteRows, UnlabelledRows
from karar.messages.journal import outcome_name
from karar.models.logistic.fit import Fit
from karar.models.logistic.inference.cases import case_counts
from karar.models.logistic.model import LevelSpread, Method
from karar.models.logistic.settings import Settings
from karar.models.logistic.tables.goodness import Goodness
from karar.models.logistic.tables.odds_ratio_table import Choices
from karar.models.logistic.tables.two_values import two_valued
from karar.passes.cohort import Cohort
from karar.passes.dataset import Dataset
from karar.passes.training import Training
from karar.records.record import Record


@dataclass(frozen=True)
class FitAccount:
    record: Record[Any]
    settings: Settings
    method: Method
    intervals: str | None
    clusters: int | None
    order: list[int] | None
    counts: list[int]  # the cases of each class that were analysed
    incomplete: int  # those left out for a missing value
    unlabelled: int
    weight_kind: str | None
    cohort: Cohort
    extrapolated: list[str]  # the columns that are stated at a value outside their range
    spreads: list[LevelSpread]
    two_valued: list[str]
    crude_only: dict[str, Blueprint]  # the columns that the model lacks, each with its own
    p_remove: float | None  # of a backward selection
    goodness: Goodness
    matched_sets: int | None

    @classmethod
    def of(
        cls,
        fit: Fit,
        whole: Training,
        record: Record[Any],
        data: Dataset,
        choices: Choices,
        crude_only: Sequence[Blueprint],
        p_remove: float | None,
    ) -> "FitAccount":
        """`whole` still has the incomplete rows, unless the model was told to drop them."""
        used, given = (case_counts(t).weights for t in (fit.observed, whole))
        dropped, unlabelled = (
            sum(message.rows for message in record.notes if isinstance(message, kind))
            for kind in (IncompleteRows, UnlabelledRows)
        )
        extrapolated = [
            number.name
            for number in record.blueprint.input_numbers
            for values in [{*choices.at.get(number.name, ())} - {*number.special}]
            if number.span and not all(number.span.low <= x <= number.span.high for x in values)
        ]
        cohort, rows = record.cohort or whole.cohort, fit.observed.statistics.rows
        return cls(
            record,
            fit.settings,
            fit.estimate.method,
            fit.coefficients.intervals,
            fit.uncertainty.clusters,
            fit.order,
            [round(count) for count in used],
            round(given.sum() - used.sum()) + dropped,
            unlabelled,
            whole.weight_kind if data.weight else None,
            structs.replace(
                cohort, analysed=rows, incomplete=cohort.incomplete + cohort.analysed - rows
            ),
            extrapolated,
            fit.spreads,
            list(two_valued(fit.observed)),
            {
                c.name: one
                for one in crude_only
                for c in one.inputs
                if c.name not in one.random_intercepts
            },
            p_remove,
            Goodness.of(fit),
            fit.matched_sets,
        )

    @property
    def blueprint(self) -> Blueprint:
        return self.record.blueprint

    def blueprint_of(self, column: str) -> Blueprint:
        return self.crude_only.get(column, self.blueprint)

    @property
    def target(self) -> Target:
        assert self.record.target is not None
        return self.record.target

    @property
    def cautions(self) -> list[str]:
        return [str(message) for message in self.record.notes if message.is_grave]

    @property
    def is_binary(self) -> bool:
        return len(self.counts) == 2 and not self.order

    @property
    def outcome(self) -> str:
        target, names = self.target, self.target.names
        label = target.name and self.blueprint.label(target.name)
        if self.is_binary:
            return outcome_name(label, names[target.event or 0])
        if self.order:
            return outcome_name(label, " < ".join(names[k] for k in self.order))
        return label or say("the outcome")
