"""The result of `evaluate`."""

import math
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from karar.columns.codebook import Codebook
from karar.evaluation.metrics.assessment import (
    Assessment,
    assessment_sections,
    risk_apart_statement,
    target_facts,
)
from karar.evaluation.metrics.decision_tables import decision_chapters, decision_sections
from karar.evaluation.metrics.decision_words import Words, words_for
from karar.evaluation.metrics.group_tables import group_pictures, group_sections
from karar.evaluation.monitoring.card_checks import CardChecks
from karar.evaluation.monitoring.challenger import Against
from karar.evaluation.monitoring.period_tables import period_sections
from karar.evaluation.monitoring.periods import Monitoring
from karar.evaluation.monitoring.side_by_side import side_by_side, side_by_side_grid
from karar.evaluation.monitoring.summary import drift_sections
from karar.evaluation.monitoring.unjudged import Unjudged
from karar.messages import Note, say
from karar.messages.base import plain_notes
from karar.messages.document import (
    Chapter,
    Document,
    Facts,
    Picture,
    Plot,
    Prose,
    Section,
    Summarised,
    notes_section,
)
from karar.messages.evaluation import FiguresAtPrevalence, SharedWithDevelopment
from karar.messages.figures import figure
from karar.numerics.arrays import Ints
from karar.passes.cohort import Cohort


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Summarised):
    model: Any
    rows: int
    assessment: Assessment | None  # if the rows have labels
    score_psi: float
    score_drift: str  # "stable", "moderate", "major", or "unclear" for want of rows
    drift: pl.DataFrame  # column, psi, p_value, drift, gaps_before, gaps_now, new_levels, ...
    # Whether these were recognised as the training table. A part of it is not.
    training_rows: bool
    codebook: Codebook
    notes: list[Note]
    cohort: Cohort
    by: str | None = None
    groups: pl.DataFrame | None = (
        None  # group, rows, events, auc, predicted, observed, flagged, ...
    )
    against: Against | None = None
    development: "Evaluation | None" = None
    card: CardChecks | None = None  # of a scorecard
    shared_rows: int | None = None  # how many are rows of `development` too, if that can be told
    digests: Ints | None = None  # by which a later evaluation tells that
    monitoring: Monitoring | None = None  # by period
    unjudged: Unjudged | None = None  # if the rows have two classes, but no labels

    @property
    def periods(self) -> pl.DataFrame | None:
        """period, rows, approval_rate, score_psi, predicted; with outcomes, observed and gini."""
        return self.monitoring.periods if self.monitoring else None

    @property
    def approval_rate(self) -> float | None:
        found = self.assessment or self.unjudged
        return found.approval_rate if found else None

    @property
    def cut_offs(self) -> pl.DataFrame | None:
        found = self.assessment or self.unjudged
        return found.cut_offs if found else None

    @property
    def side_by_side(self) -> pl.DataFrame | None:
        """The figures of `development` beside these, if both have labels."""
        before = self.development and self.development.assessment
        return side_by_side(before, self.assessment) if before and self.assessment else None

    @property
    def is_mostly_training(self) -> bool:
        return self.training_rows or 2 * (self.shared_rows or 0) > self.rows

    @property
    def words(self) -> Words:
        return words_for(self.model.fitted.target, self.card is not None)

    def drift_sections(self) -> list[Section]:
        found = (self.score_psi, self.score_drift, self.drift)
        return drift_sections(*found, self.codebook, self.words.lends)

    def _about_samples(self) -> list[str]:
        earlier = self.development.notes if self.development else []
        found: list[Note] = [n for n in earlier if isinstance(n, FiguresAtPrevalence)]
        found += [n for n in self.notes if isinstance(n, SharedWithDevelopment)]
        return [*map(str, found)]

    def chapters(self) -> list[Chapter]:
        """What was asked for beyond the usual figures."""
        chapters, words = [], self.words
        if self.monitoring:
            by_period = [*period_sections(self, self.monitoring, words)]
            chapters.append(Chapter(say("Monitoring by period"), by_period))
        if (table := self.side_by_side) is not None:
            grid = side_by_side_grid(table, words, self._about_samples())
            chapters.append(Chapter(say("Development and test"), [grid]))
        if self.against is not None:
            chapters.append(Chapter(say("Against the other model"), self.against.sections(words)))
        if self.groups is not None and self.by is not None:
            label = self.codebook[self.by].label or self.by
            sections = [
                *group_sections(label, self.groups, words),
                *group_pictures(self, self.groups),
            ]
            chapters.append(Chapter(say("Groups"), sections))
        return chapters

    def report_chapters(self, case: Any) -> list[Chapter]:
        if self.unjudged:
            cut_offs = [replace(self.unjudged.grid(self.words), title="")]
            return [*self.chapters(), Chapter(say("Cut-offs"), cut_offs, after="performance")]
        return [*self.chapters(), *decision_chapters(self.assessment, case.basis)]

    def summary(self, cut_offs: bool = False, net_benefit: bool = False) -> Document:
        """It adds the cut-off table or the decision curve, if asked."""
        target = self.model.fitted.target
        label = self.codebook[target.name].label if target else None
        unjudged, words = self.unjudged, self.words
        approved = [(words.rate, figure(unjudged.approval_rate, ".1%"))] if unjudged else []
        sections = [
            *self.cohort.sections(),
            Facts("", [*target_facts(target, self.rows, label), *approved]),
            *(assessment_sections(self.assessment) if self.assessment else []),
            *(section for chapter in self.chapters() for section in chapter.sections),
            *decision_sections(self.assessment, cut_offs, net_benefit),
            *([unjudged.grid(words)] if unjudged and cut_offs else []),
            *(self.card.sections() if self.card else []),
            *self.drift_sections(),
            *notes_section(self.notes),
        ]
        own, given = say("The model on its own rows"), say("The model on the given rows")
        return Document(own if self.training_rows else given, sections)

    def results(self, cut_offs: bool = False, net_benefit: bool = False) -> dict[str, Any]:
        """The summary's figures as plain data, as a command gives them in JSON."""
        asked: dict[str, Any] = {
            "by": self.by,
            "groups": self.groups,
            "side_by_side": self.side_by_side,
            "shared_rows": self.shared_rows,
        }
        asked["against"] = self.against and self.against.results()
        asked |= self.monitoring.results() if self.monitoring else {}
        if self.unjudged:
            asked |= {"approval_rate": self.approval_rate}
            asked |= {"cut_offs": self.cut_offs} if cut_offs else {}
        return {
            "model": self.model.kind,
            "rows": self.rows,
            "cohort": self.cohort.as_data(),
            "training_rows": self.training_rows,
            "assessment": self.assessment and self.assessment.results(cut_offs, net_benefit),
            **{name: value for name, value in asked.items() if value is not None},
            **(self.card.results() if self.card else {}),
            "score_psi": self.score_psi,
            "score_drift": self.score_drift,
            "drift": self.drift,
            "notes": plain_notes(self.notes),
        }


@dataclass(frozen=True, repr=False, eq=False)
class Holdout(Summarised):
    """What a test sample adds to a model's summary: an evaluation that has a `development`."""

    later: Evaluation

    def summary(self, grades: bool = True) -> Document:
        later, found = self.later, self.later.assessment
        sections = [section for chapter in later.chapters() for section in chapter.sections]
        if found and (warnings := risk_apart_statement(found)):
            sections.append(Prose("", warnings))
        if found and found.calibration_curve is not None and not math.isnan(found.auc):
            sections.append(Picture(say("ROC curve of the test sample"), Plot.ROC, [found]))
            title = say("Calibration of the test sample")
            sections.append(Picture(title, Plot.CALIBRATION, [found]))
        sections += later.card.sections() if later.card and grades else []
        sections += later.drift_sections()
        return Document(say("Development and test"), sections)
