"""The facts that a report is written from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from karar.columns.codebook import Codebook
from karar.encoding.target import Target
from karar.evaluation.comparison.result import Comparison
from karar.evaluation.metrics.applicants import Unlabelled, as_stated
from karar.evaluation.metrics.assessing import assess_model
from karar.evaluation.metrics.assessment import Assessment
from karar.evaluation.metrics.cut_offs import scale_of
from karar.evaluation.metrics.outcomes import Outcomes, least_probability
from karar.evaluation.monitoring.evaluate import complete_rows
from karar.evaluation.monitoring.result import Evaluation, Holdout
from karar.files.form import Form
from karar.learners.classifier import Classifier
from karar.learners.learner import Learner
from karar.messages import KararError, Note, recording, say
from karar.messages.codebook import SubjectRepeats
from karar.messages.document import Chapter, Document, Section
from karar.messages.encoding import UnlabelledRows
from karar.messages.evaluation import SharedWithDevelopment
from karar.messages.options import NeedsOption
from karar.messages.tables import RowsFiltered
from karar.passes.cohort import Cohort
from karar.plot.kinds import can_draw
from karar.plot.rows import MAX_POINTS, DrawnRows, sample_of
from karar.plot.slices import DrawnModel
from karar.plot.style import MAX_LEGEND_ENTRIES
from karar.records.origin import Origin
from karar.report.drivers import shuffled_ranking
from karar.report.privacy import identifying_columns, public_notes

_ABOUT_THE_ROWS = (RowsFiltered, SubjectRepeats, UnlabelledRows)
MAX_ASSESSED_ROWS = 50_000
MAX_SEARCHED_CELLS = 500_000  # of a kNN model's rows, which each point of a picture would search


@dataclass(frozen=True)
class Provenance:
    """What only an analysis knows. A part of a longer report has no `request`."""

    request: str | None = "karar.write_report"
    origin: Origin | None = None
    form: Form | None = None
    notes: Sequence[Note] = ()


@dataclass(frozen=True, eq=False)
class Case:
    result: Any
    model: Any  # karar's, unless another library's won a comparison; None if the result has none
    comparison: Comparison | None
    evaluation: Evaluation | None
    X: Any
    y: Any
    weights: Any
    sample: DrawnRows | None
    provenance: Provenance
    codebook: Codebook
    extras: Sequence[Any]

    @classmethod
    def of(
        cls,
        result: Any,
        X: Any,
        y: Any,
        weights: Any,
        provenance: Provenance,
        extras: Sequence[Any] = (),
    ) -> "Case":
        comparison = result if isinstance(result, Comparison) else None
        evaluation = result if isinstance(result, Evaluation) else None
        for given in (result, *extras):
            if not (hasattr(given, "summary") or isinstance(given, Document | Chapter | Section)):
                raise KararError(
                    "A report is made from a fitted karar model, or from a result such as that of "
                    "karar.compare, not from this {given}.",
                    given=type(given).__name__,
                )
        model = comparison.best if comparison else evaluation.model if evaluation else None
        codebook = getattr(result, "codebook", Codebook())
        if isinstance(result, Learner):
            model, codebook = result, result.fitted.blueprint.codebook
        case = cls(
            result, model, comparison, evaluation, X, y, weights, None, provenance, codebook, extras
        )
        if X is None and not (y is None and weights is None):
            raise NeedsOption(option="sample_weight" if y is None else "y", needed="X")
        if X is None or model is None or sparse.issparse(X):
            return case
        most, target = MAX_ASSESSED_ROWS if model is result else MAX_POINTS, case.target
        sample = sample_of(model, X, y, weights, most, target.name if target else None)
        if model is result and sample.table_rows < model.fitted.rows:
            raise KararError(
                "This table has {rows} rows, but the model was fitted on {fitted}. To report on "
                "other rows, give write_report the result of karar.evaluate.",
                rows=sample.table_rows,
                fitted=model.fitted.rows,
            )
        if model is result:
            with recording():
                complete = complete_rows(model, sample.features)
            if complete is not None:
                sample = replace(sample, weights=sample.weights * complete)
        return replace(case, sample=sample)

    def label(self, column: str) -> str:
        """The column's variable label, or else its name. A pair, `a:b`, has both columns'."""
        for pair in self._pairs:
            if column == ":".join(pair):
                return " × ".join(map(self.label, pair))
        return self.codebook[column].label or column

    @cached_property
    def _pairs(self) -> list[tuple[str, ...]]:
        return getattr(self.model, "pairs_", [])

    @property
    def is_native(self) -> bool:
        return isinstance(self.model, Learner)

    @property
    def is_card(self) -> bool:
        return self.is_native and self.model.kind == "scorecard"

    @property
    def is_monitoring(self) -> bool:
        return bool(self.evaluation and self.evaluation.monitoring)

    @property
    def cohort(self) -> Cohort | None:
        result = self.comparison or self.evaluation
        return result.cohort if result else self.model.fitted.cohort

    @property
    def keeps_rows(self) -> bool:
        return self.is_native and self.model.traits.keeps_rows

    @property
    def target(self) -> Target | None:
        """None for clusters."""
        return self.comparison.assessment.target if self.comparison else self.model.fitted.target

    @property
    def event(self) -> str | None:
        """The event's name, where there are two classes."""
        target = self.target
        return target.names[target.event or 0] if target and len(target.classes) == 2 else None

    @property
    def has_few_classes(self) -> bool:
        """Few enough for a picture to tell them apart."""
        groups = self.target.classes if self.target else self.model.weights_
        return len(groups) <= MAX_LEGEND_ENTRIES

    @property
    def threshold(self) -> float:
        return (self.comparison or self.model).threshold

    @property
    def own_rows(self) -> bool:
        """Whether the figures are known to come from the rows that their model learned from."""
        return not self.comparison and (not self.evaluation or self.evaluation.is_mostly_training)

    @property
    def basis(self) -> str:
        """Where the figures come from. It stands over every group of them."""
        if self.comparison:
            return say("Held out, by {folds}-fold cross-validation", folds=self.comparison.folds)
        return say("Training data, not held out") if self.own_rows else say("Evaluation data")

    @cached_property
    def test(self) -> "Case | None":
        """This model on other rows with labels, if the extras hold that."""
        for extra in self.extras:
            later = extra.later if isinstance(extra, Holdout) else extra
            is_own = isinstance(later, Evaluation) and later.model is self.model
            if is_own and later.assessment and not later.training_rows:
                return Case.of(later, None, None, None, Provenance())
        return None

    @cached_property
    def assessment(self) -> Assessment | None:
        if result := self.comparison or self.evaluation:
            return result.assessment
        if self.sample is None or not isinstance(self.model, Classifier):
            return None
        # On its own rows, kNN finds each one's label in the row itself.
        return None if self.keeps_rows else _on_own_rows(self.model, self.sample)

    @cached_property
    def drawn(self) -> DrawnRows | None:
        """The rows for pictures, unless the time to score them would grow with the table."""
        if self.sample is None or not self.sample.weights.any():
            return None
        if self.keeps_rows:
            searched = self.model.fitted.rows * self.sample.features.width
            if searched > MAX_SEARCHED_CELLS:
                return None
        return self.sample.thinned()

    @cached_property
    def ranking(self) -> pl.DataFrame | None:
        """Each `column` with any `share` in the model's answers, the largest first."""
        if self.drawn is None:
            return None
        if can_draw("effect", self.model):
            ranking = self.model.importance(self.drawn.features)
        else:
            ranking = shuffled_ranking(DrawnModel.of(self.model, self.X), self.drawn.features)
        ranking = ranking.filter(pl.col("share") > 0)
        return ranking if len(ranking) else None

    @cached_property
    def withheld(self) -> list[str]:
        return identifying_columns(self.model.fitted) if self.is_native else []

    @property
    def shows_values(self) -> bool:
        """Whether all that the model reads may be shown. Of another library's, that is unknown."""
        return self.is_native and not self.withheld

    @cached_property
    def notes(self) -> list[Note]:
        fitted = self.model.notes_ if self.is_native else []
        if self.evaluation:  # These would read as if they counted its rows.
            fitted = [note for note in fitted if not isinstance(note, _ABOUT_THE_ROWS)]
        notes = [*self.provenance.notes, *fitted]
        if self.comparison:
            notes += [*self.comparison.rule.notes, *self.comparison.notes]
        if self.evaluation:
            notes += self.evaluation.notes
        if self.test:
            notes += [n for n in self.test.notes if isinstance(n, SharedWithDevelopment)]
        return public_notes(notes, self.withheld)


def _on_own_rows(model: Classifier[Any], sample: DrawnRows) -> Assessment | None:
    record, target = model.fitted, model.target
    labels = sample.codes(target.classes)
    kept = (labels >= 0) & (sample.weights > 0) if len(labels) else np.zeros(0, bool)
    if not kept.any() or not np.ptp(labels[kept]):
        return None
    labels = np.where(labels < 0, len(target.classes), labels)
    everyone = Outcomes(target, labels, sample.weights, weight_kind=record.weight_kind)
    proba = model.predict_proba(sample.features).T
    decisions = record.decisions(proba, model.threshold)
    unlabelled = Unlabelled.among(everyone, proba, decisions)
    proba, decisions = proba[:, kept], decisions[kept]
    outcomes = as_stated(record, everyone[kept], proba)
    floor = least_probability(record.rows, record.weight)
    policy, codebook = (model.threshold, record.policy.cost), record.blueprint.codebook
    return assess_model(
        outcomes,
        proba,
        decisions,
        *policy,
        floor,
        codebook=codebook,
        own_rows=True,
        scale=scale_of(model),
        unlabelled=unlabelled,
    )
