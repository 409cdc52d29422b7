"""The result of a bootstrap validation."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from karar.columns.codebook import Codebook
from karar.encoding.target import Target
from karar.evaluation.metrics.assessment import target_facts
from karar.evaluation.monitoring.side_by_side import figure_looks
from karar.evaluation.resampling.bootstrap import Unit
from karar.evaluation.validation.sample_size import SampleSize
from karar.messages import Note, say
from karar.messages.base import plain_notes
from karar.messages.document import (
    Chapter,
    Document,
    Facts,
    Grid,
    Picture,
    Plot,
    Prose,
    Section,
    Summarised,
    notes_section,
)
from karar.messages.figures import figure, with_interval
from karar.messages.scorecard import BinsChosenBeforehand
from karar.messages.wording import number
from karar.passes.cohort import Cohort


@dataclass(frozen=True, repr=False, eq=False)
class Validation(Summarised):
    table: pl.DataFrame  # figure, apparent, optimism, corrected, low, high
    kept: pl.DataFrame  # column, share (of the resamples), in_model (of the whole sample)
    resamples: pl.DataFrame  # resample, figure, training, test
    bootstrap: int
    failed: int
    method: Literal["optimism", "out-of-bag"]
    unit: Unit
    sample_size: SampleSize | None  # of two classes, for a model that has parameters
    rows: int
    target: Target
    codebook: Codebook
    notes: list[Note]
    cohort: Cohort
    model: Any = None  # the shrunken one, if that was asked for

    @property
    def is_ordinal(self) -> bool:
        """Whether the table opens with the concordance, before the AUC."""
        return bool(self.table["figure"][0] == "concordance")

    def summary(self) -> Document:
        label = self.codebook[self.target.name or ""].label
        facts = Facts("", target_facts(self.target, self.rows, label))
        others = [n for n in self.notes if not isinstance(n, BinsChosenBeforehand)]
        sections = [*self.cohort.sections(), facts, *self.sections(), *notes_section(others)]
        return Document(say("Bootstrap validation"), sections)

    def report_chapters(self, case: Any) -> list[Chapter]:
        """Beside a model, its facts and the notes of its reading have been given already."""
        return (
            [] if case.result is self else [Chapter(say("Bootstrap validation"), self.sections())]
        )

    def sections(self) -> list[Section]:
        """The finding, then the tables."""
        first = self.table.row(0, named=True)
        corrected = with_interval(first["corrected"], first["low"], first["high"])
        figures = {"apparent": first["apparent"], "corrected": corrected}
        if self.is_ordinal:
            title = say("Concordance in each resample")
            finding = say(
                "The concordance (C) is {apparent:.3f} on the training rows. Corrected for "
                "optimism, expect {corrected} on new rows like them.",
                **figures,
            )
        else:
            title = say("AUC in each resample")
            finding = say(
                "The AUC is {apparent:.3f} on the training rows. Corrected for optimism, expect "
                "{corrected} on new rows like them.",
                **figures,
            )
        size = self.sample_size
        caveats = [str(n) for n in self.notes if isinstance(n, BinsChosenBeforehand)]
        opening = Prose("", [finding, *caveats, *([size.statement()] if size else [])])
        sections: list[Section] = [opening, self._figures(), *self._selection()]
        sections.append(Picture(title, Plot.OPTIMISM, [self]))
        return [*sections, *([size.section()] if size else [])]

    def _figures(self) -> Grid:
        looks = figure_looks() | {"concordance": (say("Concordance (C)"), ".3f")}
        rows = [
            [
                looks[name][0],
                *(figure(value, looks[name][1]) for value in (apparent, optimism)),
                with_interval(corrected, low, high, looks[name][1]),
            ]
            for name, apparent, optimism, corrected, low, high in self.table.iter_rows()
            if name in looks and not math.isnan(corrected)
        ]
        counts = {"count": self.bootstrap, "failed": self.failed}
        drawn = {
            "rows": say("Resamples of rows: {count}, of which failed: {failed}.", **counts),
            "cases": say(
                "Resamples of single cases: {count}, of which failed: {failed}.", **counts
            ),
            "groups": say(
                "Resamples of whole groups: {count}, of which failed: {failed}.", **counts
            ),
        }
        methods = {
            "optimism": say("Each repeated the whole fit, and was tested on the original rows."),
            "out-of-bag": say(
                "Each repeated the whole fit, and was tested on the rows it left out."
            ),
        }
        header = ["", say("Apparent"), say("Optimism"), say("Corrected (95% interval)")]
        footnote = f"{drawn[self.unit]} {methods[self.method]}"
        has_ends = self.table["low"].is_finite().fill_null(False)
        if has_ends[0] and not has_ends.all():
            footnote += " " + say(
                "A figure without an interval has too few events for a valid one."
            )
        return Grid(say("Internal validation"), header, rows, footnotes=[footnote])

    def _selection(self) -> list[Section]:
        """A model that always keeps every column selects nothing."""
        if (self.kept["share"].to_numpy() == 1).all():
            return []
        rows = [
            [
                self.codebook[name].label or name,
                number(share, ".0%"),
                say("yes") if own else say("no"),
            ]
            for name, share, own in self.kept.iter_rows()
        ]
        header = [say("Column"), say("Share of resamples"), say("In the model")]
        return [Grid(say("How often each column was kept"), header, rows)]

    def results(self) -> dict[str, Any]:
        """The summary's figures as plain data, as a command gives them in JSON."""
        size, names = self.sample_size, ("rows", "bootstrap", "failed", "method", "unit", "table")
        return {
            **{name: getattr(self, name) for name in (*names, "kept")},
            "cohort": self.cohort.as_data(),
            "sample_size": size and size._asdict() | {"needed": size.needed, "enough": size.enough},
            "notes": plain_notes(self.notes),
        }
